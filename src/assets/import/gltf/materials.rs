//! Converts the materials of a glTF file. Their colours and textures make the patches.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use glam::{Affine2, Vec2};
use rayon::prelude::*;

use super::buffers::{GltfBuffers, read_uri};
use super::emission::{emissive_factor, emissive_texture, is_unlit};
use super::schema::{GltfMaterial, GltfPaint, GltfRoot, GltfTextureUse, JsonUint};
use crate::assets::import::ImportContext;
use crate::assets::import::emission::{Emission, srgb_from_linear};
use crate::assets::import::images::decode_texture;
use crate::assets::import::names::single_name_list;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::Sides;
use crate::engine::scene::Material;
use crate::engine::scene::asset::{AlphaMode, Patch, PatchAlpha, PatchTexture, TextureWrap};

/// The number of images that are decoded in parallel. It bounds their memory at full size.
const DECODE_BATCH_SIZE: usize = 8;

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
#[derive(Default, PartialEq)]
pub struct UvMapping {
    /// The n of `TEXCOORD_n`.
    pub set: usize,
    pub transform: Affine2,
}

impl UvMapping {
    /// The mapping of the base colour's texture or, without one, that of the emissive texture.
    pub fn of(material: &GltfMaterial) -> Self {
        let base_texture = base_color(material).base_color_texture.as_ref();
        let texture = base_texture.or(emissive_texture(material));
        texture.map(Self::of_texture).unwrap_or_default()
    }

    fn of_texture(texture: &GltfTextureUse) -> Self {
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
            // glTF's default base colour is white.
            color: Some(srgb_from_linear(factor.copied().unwrap_or([1.0; 3]))),
            texture: texture.cloned(),
            alpha: read_alpha(material, &textures),
            material: Material {
                sides: if material.double_sided {
                    Sides::Both
                } else {
                    Sides::Front
                },
                ..Material::SOLID
            },
            ..Patch::default()
        });
    }
    for (index, patch) in patches[1..].iter_mut().enumerate() {
        if is_unlit(index, root) {
            patch.unlit = 1.0;
        } else if let Some(emission) = read_emission(&root.materials[index], &textures)
            && let Err(error) = emission.add_to(patch, context)
        {
            let cause = error.summary();
            let message = format!("the emission of materials[{index}] is left out: {cause}");
            context.warn_once(&cause, || Diagnostic::error(message).in_file(path));
        }
    }
    patches
}

fn read_alpha(material: &GltfMaterial, textures: &BTreeMap<JsonUint, PatchTexture>) -> PatchAlpha {
    const DEFAULT_CUTOFF: f32 = 0.5;
    let mode = match material.alpha_mode.as_str() {
        "MASK" => AlphaMode::Mask {
            cutoff: material.alpha_cutoff.unwrap_or(DEFAULT_CUTOFF),
        },
        "BLEND" => AlphaMode::Blend,
        _ => AlphaMode::Opaque,
    };
    let factor = match base_color(material).base_color_factor.get(3) {
        Some(factor) if mode != AlphaMode::Opaque => factor.clamp(0.0, 1.0),
        _ => 1.0,
    };
    let transmission = &material.extensions.transmission;
    let texture = transmission_texture_index(material).and_then(|index| textures.get(&index));
    PatchAlpha {
        mode,
        factor,
        transmission: transmission.transmission_factor.clamp(0.0, 1.0),
        transmission_texture: texture.cloned(),
    }
}

/// The transmission's texture, if the one set of texture coordinates that a mesh keeps fits it.
fn transmission_texture_index(material: &GltfMaterial) -> Option<JsonUint> {
    let transmission = &material.extensions.transmission;
    let texture = transmission.transmission_texture.as_ref()?;
    (UvMapping::of_texture(texture) == UvMapping::of(material)).then_some(texture.index)
}

/// A material's emission, or `None` if its emissive texture failed to load.
fn read_emission(
    material: &GltfMaterial,
    textures: &BTreeMap<JsonUint, PatchTexture>,
) -> Option<Emission> {
    let mut emission = Emission {
        factor: emissive_factor(material),
        texture: None,
    };
    if let Some(texture) = emissive_texture(material) {
        emission.texture = Some(textures.get(&texture.index)?.clone());
        // A mesh keeps only one set of texture coordinates.
        if UvMapping::of_texture(texture) != UvMapping::of(material) {
            emission = emission.averaged();
        }
    }
    Some(emission)
}

/// Loads the base colour, emissive and transmission textures, by their index. One that fails is
/// left out with a warning.
fn load_textures(
    root: &GltfRoot,
    buffers: &GltfBuffers,
    path: &Path,
    context: &mut ImportContext,
) -> BTreeMap<JsonUint, PatchTexture> {
    let mut used = BTreeSet::new();
    for material in &root.materials {
        used.extend(base_texture_index(material));
        used.extend(emissive_texture(material).map(|texture| texture.index));
        used.extend(transmission_texture_index(material));
    }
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
