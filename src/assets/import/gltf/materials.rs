//! Converts the materials of a glTF file. Only base colours and their textures are read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use glam::{Affine2, Vec2};
use rayon::prelude::*;

use super::buffers::{GltfBuffers, read_uri};
use super::schema::{GltfMaterial, GltfPaint, GltfRoot, JsonUint};
use crate::assets::import::ImportContext;
use crate::assets::import::images::decode_texture;
use crate::assets::import::names::single_name_list;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::Color;
use crate::engine::scene::asset::{Patch, PatchTexture, TextureWrap};

/// The number of images that are decoded in parallel. It bounds their memory at full size.
const DECODE_BATCH_SIZE: usize = 8;

/// Converts one of glTF's linear colours to opaque sRGB.
pub fn srgb_from_linear(linear: [f32; 3]) -> Color {
    let [red, green, blue] = linear.map(|channel| channel.clamp(0.0, 1.0));
    Color(csscolorparser::Color::from_linear_rgba(red, green, blue, 1.0).to_array())
}

/// A material's base colour. The specular-glossiness extension takes precedence.
fn base_color(material: &GltfMaterial) -> &GltfPaint {
    let specular_glossiness = material.extensions.glossy.as_ref();
    specular_glossiness.unwrap_or(&material.pbr_metallic_roughness)
}

fn base_texture_index(material: &GltfMaterial) -> Option<JsonUint> {
    let texture = base_color(material).base_color_texture.as_ref()?;
    Some(texture.index)
}

/// Which UVs a material's texture uses, and how `KHR_texture_transform` moves them.
#[derive(Default)]
pub struct UvMapping {
    /// The n of `TEXCOORD_n`.
    pub set: usize,
    pub transform: Affine2,
}

impl UvMapping {
    pub fn of(material: &GltfMaterial) -> Self {
        let Some(texture) = &base_color(material).base_color_texture else {
            return Self::default();
        };
        let extension = &texture.extensions.transform;
        let scale = extension.scale.map_or(Vec2::ONE, Vec2::from);
        // The rotation is anticlockwise in a space whose v runs down.
        let angle = -extension.rotation;
        Self {
            set: extension.tex_coord.unwrap_or(texture.tex_coord).0,
            transform: Affine2::from_scale_angle_translation(scale, angle, extension.offset.into()),
        }
    }
}

/// The model's patches: a blank one for primitives without a material, then one for each material.
pub fn read_patches(
    root: &GltfRoot,
    buffers: &GltfBuffers,
    path: &Path,
    context: &mut ImportContext,
) -> Vec<Patch> {
    let textures = load_textures(root, buffers, path, context);
    let mut patches = vec![Patch::default()];
    for material in &root.materials {
        let factor = base_color(material).base_color_factor.first_chunk();
        let texture = base_texture_index(material).and_then(|index| textures.get(&index));
        patches.push(Patch {
            names: single_name_list(context.names.script_name(&material.name)),
            color: factor.copied().map(srgb_from_linear),
            texture: texture.cloned(),
            ..Patch::default()
        });
    }
    patches
}

/// Loads the base colour textures, by their index. One that fails is left out with a warning.
fn load_textures(
    root: &GltfRoot,
    buffers: &GltfBuffers,
    path: &Path,
    context: &mut ImportContext,
) -> BTreeMap<JsonUint, PatchTexture> {
    let used: BTreeSet<JsonUint> = root
        .materials
        .iter()
        .filter_map(base_texture_index)
        .collect();
    let mut textures = BTreeMap::new();
    for batch in Vec::from_iter(used).chunks(DECODE_BATCH_SIZE) {
        let files: Vec<_> = batch
            .iter()
            .map(|&index| read_image_file(index, root, buffers, path, context))
            .collect();
        let images: Vec<_> = files
            .into_par_iter()
            .map(|bytes| decode_texture(&bytes?, None))
            .collect();
        for (&index, image) in batch.iter().zip(images) {
            match image.and_then(|image| context.admit_texture(image)) {
                Ok(picture) => {
                    let wraps = wrap_modes(index, root);
                    textures.insert(index, PatchTexture { picture, wraps });
                }
                Err(error) => {
                    let cause = error.summary();
                    let message = format!("textures[{index}] is left out: {cause}");
                    context.warn_once(&cause, || Diagnostic::error(message).in_file(path));
                }
            }
        }
    }
    textures
}

/// The encoded bytes of a texture's image, from a URI or a buffer view.
fn read_image_file(
    texture: JsonUint,
    root: &GltfRoot,
    buffers: &GltfBuffers,
    path: &Path,
    context: &mut ImportContext,
) -> Result<Vec<u8>> {
    let no_image = || Diagnostic::error("it has no picture in PNG, JPEG or WebP");
    let texture = texture.look_up(&root.textures, "textures")?;
    let source = texture.source.or(texture.extensions.webp.source);
    let image = source
        .ok_or_else(no_image)?
        .look_up(&root.images, "images")?;
    if let Some(uri) = &image.uri {
        return read_uri(uri, path, context);
    }
    let view = image.buffer_view.ok_or_else(no_image)?;
    Ok(buffers.view_bytes(view)?.to_vec())
}

/// A texture's wrap modes along u and v. It repeats unless its sampler says otherwise.
fn wrap_modes(texture: JsonUint, root: &GltfRoot) -> [TextureWrap; 2] {
    const CLAMP_TO_EDGE: usize = 33071;
    const MIRRORED_REPEAT: usize = 33648;
    let sampler = root.textures[texture.0].sampler;
    let Some(sampler) = sampler.and_then(|index| root.samplers.get(index.0)) else {
        return [TextureWrap::Repeat; 2];
    };
    [sampler.wrap_s, sampler.wrap_t].map(|code| match code.0 {
        CLAMP_TO_EDGE => TextureWrap::Clamp,
        MIRRORED_REPEAT => TextureWrap::Mirror,
        _ => TextureWrap::Repeat,
    })
}
