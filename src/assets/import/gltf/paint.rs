//! The base colours and textures of glTF materials.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use glam::{Affine2, Vec2};
use rayon::prelude::*;

use super::data::{Data, resource};
use super::schema::{Material, Paint, Root, Whole};
use crate::assets::import::Reading;
use crate::assets::import::pictures::decode;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::Color;
use crate::engine::scene::asset::{Patch, Texture, Wrap};

/// Pictures are decoded this many at a time, which bounds the memory that they take at full size.
const PICTURES_AT_ONCE: usize = 8;

/// glTF's colours are linear.
pub fn srgb([red, green, blue]: [f32; 3]) -> Color {
    let [red, green, blue] = [red, green, blue].map(|part| part.clamp(0.0, 1.0));
    Color(csscolorparser::Color::from_linear_rgba(red, green, blue, 1.0).to_array())
}

fn paint_of(material: &Material) -> &Paint {
    material
        .extensions
        .glossy
        .as_ref()
        .unwrap_or(&material.pbr_metallic_roughness)
}

/// Which texture coordinates a material uses, and how it moves them.
pub fn mapping(material: &Material) -> (usize, Affine2) {
    let Some(texture) = &paint_of(material).base_color_texture else {
        return (0, Affine2::IDENTITY);
    };
    let transform = &texture.extensions.transform;
    let scale = transform.scale.map_or(Vec2::ONE, Vec2::from);
    // The rotation is anticlockwise in a space whose v runs down.
    let moved =
        Affine2::from_scale_angle_translation(scale, -transform.rotation, transform.offset.into());
    (transform.tex_coord.unwrap_or(texture.tex_coord).0, moved)
}

/// A blank one for the primitives without a material, and then one for each material.
pub fn patches(root: &Root, data: &Data, path: &Path, reading: &mut Reading) -> Vec<Patch> {
    let texture_of = |material: &Material| {
        paint_of(material)
            .base_color_texture
            .as_ref()
            .map(|texture| texture.index)
    };
    let used: BTreeSet<Whole> = root.materials.iter().filter_map(texture_of).collect();
    let mut textures: BTreeMap<Whole, Texture> = BTreeMap::new();
    for batch in Vec::from_iter(used).chunks(PICTURES_AT_ONCE) {
        let files: Vec<_> = batch
            .iter()
            .map(|&index| picture_file(index, root, data, path, reading))
            .collect();
        let pictures: Vec<_> = files
            .into_par_iter()
            .map(|bytes| decode(&bytes?, None))
            .collect();
        for (&index, picture) in batch.iter().zip(pictures) {
            match picture.and_then(|picture| reading.keep_picture(picture)) {
                Ok(picture) => {
                    _ = textures.insert(
                        index,
                        Texture {
                            picture,
                            wraps: wraps(index, root),
                        },
                    )
                }
                Err(error) => {
                    let message = format!("textures[{}] is left out: {}", index.0, error.summary());
                    reading.warn(&error.summary(), || {
                        Diagnostic::error(message).in_file(path)
                    });
                }
            }
        }
    }
    let patch = |material: &Material| Patch {
        names: Some(reading.names.name(&material.name))
            .filter(|name| !name.is_empty())
            .into_iter()
            .collect(),
        color: paint_of(material)
            .base_color_factor
            .first_chunk()
            .map(|&factor| srgb(factor)),
        texture: texture_of(material)
            .and_then(|index| textures.get(&index))
            .cloned(),
    };
    [Patch::default()]
        .into_iter()
        .chain(root.materials.iter().map(patch))
        .collect()
}

fn picture_file(
    texture: Whole,
    root: &Root,
    data: &Data,
    path: &Path,
    reading: &mut Reading,
) -> Result<Vec<u8>> {
    let texture = texture.of(&root.textures, "textures")?;
    let unreadable = || Diagnostic::error("it has no picture in PNG, JPEG or WebP");
    let image = texture
        .source
        .or(texture.extensions.webp.source)
        .ok_or_else(unreadable)?
        .of(&root.images, "images")?;
    match &image.uri {
        Some(uri) => resource(uri, path, reading),
        None => data
            .view(image.buffer_view.ok_or_else(unreadable)?)
            .map(Vec::from),
    }
}

fn wraps(texture: Whole, root: &Root) -> [Wrap; 2] {
    let sampler = root.textures[texture.0]
        .sampler
        .and_then(|sampler| root.samplers.get(sampler.0));
    sampler
        .map_or([0; 2], |sampler| [sampler.wrap_s.0, sampler.wrap_t.0])
        .map(|code| match code {
            33071 => Wrap::Clamp,
            33648 => Wrap::Mirror,
            _ => Wrap::Repeat,
        })
}
