//! Converts the materials of an FBX file. ufbx maps every kind of shader to one set of PBR properties.

use std::collections::BTreeMap;
use std::path::Path;

use glam::Vec3;
use image::{ImageFormat, RgbaImage};

use crate::assets::import::ImportContext;
use crate::assets::import::emission::{Emission, srgb_from_linear};
use crate::assets::import::images::{decode_texture, with_alpha_from};
use crate::assets::import::names::single_name_list;
use crate::assets::import::transparency::mode_of_undeclared_alpha;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::scene::asset::{AlphaMode, Patch, PatchAlpha, PatchTexture, TextureWrap};

/// The picture of a property. Of a layered or a procedural texture, the first picture stands for all.
fn texture_of(map: &ufbx::MaterialMap) -> Option<&ufbx::Texture> {
    let texture = map.texture.as_deref().filter(|_| map.texture_enabled)?;
    texture.file_textures.first().map(|it| &**it)
}

pub fn color_texture(material: &ufbx::Material) -> Option<&ufbx::Texture> {
    texture_of(&material.pbr.base_color)
}

fn color_of(map: &ufbx::MaterialMap) -> Option<Vec3> {
    let value = map.value_vec4;
    let color = Vec3::new(value.x as f32, value.y as f32, value.z as f32);
    (map.has_value && color.is_finite()).then_some(color)
}

fn number_of(map: &ufbx::MaterialMap) -> Option<f32> {
    Some(color_of(map)?.x)
}

/// The model's patches: a blank one for faces without a material, then one for each material.
pub fn read_patches(scene: &ufbx::Scene, path: &Path, context: &mut ImportContext) -> Vec<Patch> {
    let mut reader = FbxMaterialReader {
        path,
        context,
        textures: BTreeMap::new(),
    };
    let patches = scene
        .materials
        .iter()
        .map(|material| reader.read_patch(material));
    std::iter::once(Patch::default()).chain(patches).collect()
}

/// How much of the light a material stops, from 0 to 1.
fn opacity_of(material: &ufbx::Material) -> f32 {
    let stated =
        ufbx::find_prop(&material.element.props, "Opacity").map(|it| it.value_vec4.x as f32);
    let from_transparency = || {
        let color = color_of(&material.fbx.transparency_color)?;
        Some(1.0 - number_of(&material.fbx.transparency_factor)? * color.element_sum() / 3.0)
    };
    let opacity = number_of(&material.pbr.opacity)
        .or(stated)
        .or_else(from_transparency);
    // Exporters disagree on the sense of these properties, and nobody models what is wholly invisible.
    opacity
        .filter(|&opacity| opacity > 0.0)
        .map_or(1.0, |opacity| opacity.min(1.0))
}

/// Whether a map of transparency has an alpha channel, or is a white shape on black. Greys mean opacity in
/// 3ds Max and its opposite in Maya.
fn has_clear_meaning(map: &RgbaImage) -> bool {
    let has_alpha = map.pixels().any(|pixel| pixel[3] < u8::MAX);
    has_alpha || mode_of_undeclared_alpha(&with_alpha_from(None, map)) != AlphaMode::Opaque
}

struct FbxMaterialReader<'a> {
    path: &'a Path,
    context: &'a mut ImportContext,
    /// The textures so far, by ufbx's index of their file. `None` marks one that failed to load.
    textures: BTreeMap<u32, Option<PatchTexture>>,
}

impl FbxMaterialReader<'_> {
    fn read_patch(&mut self, material: &ufbx::Material) -> Patch {
        let pbr = &material.pbr;
        let texture = color_texture(material).and_then(|it| self.texture(it));
        // A texture takes the place of the colour.
        let color = match texture {
            Some(_) => Some(Vec3::ONE),
            None => color_of(&pbr.base_color),
        };
        let mut patch = Patch {
            names: single_name_list(self.context.names.script_name(&material.element.name)),
            color: color.map(|color| srgb_from_linear(color.into())),
            texture,
            ..Patch::default()
        };
        let emission = Emission {
            factor: number_of(&pbr.emission_factor).unwrap_or(1.0)
                * color_of(&pbr.emission_color).unwrap_or_default(),
            texture: texture_of(&pbr.emission_color).and_then(|it| self.texture(it)),
        };
        let finished = self
            .add_alpha(material, &mut patch)
            .and_then(|()| emission.add_to(&mut patch, self.context));
        if let Err(error) = finished {
            self.warn(
                format!("a texture of the material {:?}", &*material.element.name),
                &error,
            );
        }
        patch
    }

    fn add_alpha(&mut self, material: &ufbx::Material, patch: &mut Patch) -> Result<()> {
        let fbx = &material.fbx;
        let maps = [
            &material.pbr.opacity,
            &fbx.transparency_factor,
            &fbx.transparency_color,
        ];
        let alphas = maps
            .into_iter()
            .find_map(texture_of)
            .and_then(|it| self.texture(it));
        let alphas = alphas.filter(|it| has_clear_meaning(&it.picture));
        let factor = opacity_of(material);
        let mode = match (&alphas, &patch.texture) {
            (None, Some(colors)) if factor == 1.0 => mode_of_undeclared_alpha(&colors.picture),
            (None, None) if factor == 1.0 => AlphaMode::Opaque,
            _ => AlphaMode::Blend,
        };
        patch.alpha = PatchAlpha {
            mode,
            factor,
            ..PatchAlpha::default()
        };
        // The colours' own picture has its alpha already.
        if let Some(alphas) = alphas
            && patch.texture.as_ref() != Some(&alphas)
        {
            let colors = patch.texture.as_ref().map(|it| &*it.picture);
            let picture = self
                .context
                .admit_texture(with_alpha_from(colors, &alphas.picture))?;
            patch.texture = Some(PatchTexture {
                picture,
                wraps: alphas.wraps,
            });
        }
        Ok(())
    }

    /// Loads a texture's picture, once for each file. A failure is a warning.
    fn texture(&mut self, texture: &ufbx::Texture) -> Option<PatchTexture> {
        if !self.textures.contains_key(&texture.file_index) {
            let loaded = self.load(texture);
            if let Err(error) = &loaded {
                self.warn(format!("the texture {:?}", file_name(texture)), error);
            }
            self.textures.insert(texture.file_index, loaded.ok());
        }
        let wraps = [texture.wrap_u, texture.wrap_v].map(|mode| match mode {
            ufbx::WrapMode::Repeat => TextureWrap::Repeat,
            ufbx::WrapMode::Clamp => TextureWrap::Clamp,
        });
        let loaded = self.textures[&texture.file_index].clone()?;
        Some(PatchTexture { wraps, ..loaded })
    }

    /// Decodes the picture that the FBX file embeds, or else reads the one that it names.
    fn load(&mut self, texture: &ufbx::Texture) -> Result<PatchTexture> {
        let name = file_name(texture);
        if texture.content.is_empty() {
            let path = self.context.references.resolve(self.path, name);
            return self.context.read_texture(&path);
        }
        let picture = decode_texture(&texture.content, ImageFormat::from_path(name).ok())?;
        Ok(PatchTexture {
            picture: self.context.admit_texture(picture)?,
            wraps: [TextureWrap::Repeat; 2],
        })
    }

    fn warn(&mut self, subject: String, error: &Diagnostic) {
        let message = format!("{subject} is left out: {}", error.summary());
        self.context
            .warn_once(&message, || Diagnostic::error(&message).in_file(self.path));
    }
}

fn file_name(texture: &ufbx::Texture) -> &str {
    match &*texture.relative_filename {
        "" => &texture.absolute_filename,
        relative => relative,
    }
}
