//! Folds the light that a material emits into its patch.
//!
//! A drawing has one colour at each point of a surface, so the emission is added to the base colour
//! as the model loads. What remains of it is [`Patch::unlit`], which lifts the shading.

use glam::{Vec3, Vec4};
use image::{Rgba, RgbaImage, imageops};
use rayon::prelude::*;

use super::ImportContext;
use crate::base::diagnostic::Result;
use crate::engine::look::Color;
use crate::engine::scene::asset::{Patch, PatchTexture};

/// The light that a material emits: a factor, times a texture if there is one.
pub struct Emission {
    /// In linear light. It may be over 1.
    pub factor: Vec3,
    /// It has the same texture coordinates as the patch's own texture.
    pub texture: Option<PatchTexture>,
}

/// Converts a colour in linear light to opaque sRGB.
pub fn srgb_from_linear(linear: [f32; 3]) -> Color {
    let [red, green, blue] = linear.map(|channel| channel.clamp(0.0, 1.0));
    Color(csscolorparser::Color::from_linear_rgba(red, green, blue, 1.0).to_array())
}

/// Converts an sRGB colour to linear light, without its alpha.
pub fn linear_from_srgb(color: Color) -> Vec3 {
    Vec4::from(csscolorparser::Color::from(color.0).to_linear_rgba()).truncate()
}

/// The linear light of each of the 256 values of an sRGB channel.
struct SrgbTable([f32; 256]);

impl SrgbTable {
    fn new() -> Self {
        Self(std::array::from_fn(|byte| {
            linear_from_srgb(Color([byte as f32 / 255.0; 4])).x
        }))
    }

    fn linear(&self, Rgba([red, green, blue, _]): Rgba<u8>) -> Vec3 {
        Vec3::from([red, green, blue].map(|byte| self.0[usize::from(byte)]))
    }
}

/// The colour of a fully lit point that reflects `base` and emits `emitted`. A sum that is too
/// bright is scaled down, since clipping each channel would turn every strong lamp white.
fn combined_color(base: Vec3, emitted: Vec3) -> Color {
    let sum = base + emitted;
    srgb_from_linear((sum / sum.max_element().max(1.0)).into())
}

/// How far the emission makes up for a lack of light, from 0 to 1. `None` for a black point.
///
/// A point shows `base · light + emitted`, as if it had `emitted / base` more light.
fn unlit_fraction(base: Vec3, emitted: Vec3) -> Option<f32> {
    let brightest = base.max(emitted).max_element();
    (brightest > 0.0).then(|| emitted.max_element() / brightest)
}

impl Emission {
    /// Replaces the texture with its mean, for one that the patch's coordinates do not fit.
    pub fn averaged(self) -> Self {
        let Some(texture) = &self.texture else {
            return self;
        };
        let table = SrgbTable::new();
        let texels = texture.picture.pixels();
        let count = texels.len() as f64;
        let sum: glam::DVec3 = texels.map(|&texel| table.linear(texel).as_dvec3()).sum();
        Self {
            factor: self.factor * (sum / count).as_vec3(),
            texture: None,
        }
    }

    /// Adds the emission to the colour or the texture of `patch`, and keeps their alpha. It fails
    /// if the model has no room for another texture.
    pub fn add_to(self, patch: &mut Patch, context: &mut ImportContext) -> Result<()> {
        /// The greatest factor that is told from a greater one. It keeps the sums finite.
        const MAX_FACTOR: f32 = 1e12;
        let factor = self.factor.max(Vec3::ZERO).min(Vec3::splat(MAX_FACTOR));
        if factor == Vec3::ZERO {
            return Ok(());
        }
        let Color(base_color) = patch.color.unwrap_or(Color([1.0; 4]));
        let base_factor = linear_from_srgb(Color(base_color));
        let alpha = base_color[3];

        let Some(first_texture) = patch.texture.as_ref().or(self.texture.as_ref()) else {
            let Color([red, green, blue, _]) = combined_color(base_factor, factor);
            patch.color = Some(Color([red, green, blue, alpha]));
            patch.unlit = unlit_fraction(base_factor, factor).unwrap_or_default();
            return Ok(());
        };
        let base = ColorLayer::new(base_factor, patch.texture.as_ref());
        let emitted = ColorLayer::new(factor, self.texture.as_ref());
        let (picture, unlit) = bake(&base, &emitted);
        patch.texture = Some(PatchTexture {
            picture: context.admit_texture(picture)?,
            wraps: first_texture.wraps,
        });
        patch.color = Some(Color([1.0, 1.0, 1.0, alpha]));
        patch.unlit = unlit;
        Ok(())
    }
}

/// One of the two terms of a baked texture: a factor in linear light, times an optional picture.
struct ColorLayer<'a> {
    factor: Vec3,
    picture: Option<&'a RgbaImage>,
}

impl<'a> ColorLayer<'a> {
    fn new(factor: Vec3, texture: Option<&'a PatchTexture>) -> Self {
        let picture = texture.map(|texture| &*texture.picture);
        Self { factor, picture }
    }

    fn size(&self) -> (u32, u32) {
        self.picture.map_or((1, 1), RgbaImage::dimensions)
    }

    /// The picture at another size. A layer without one is white.
    fn resized(&self, width: u32, height: u32) -> RgbaImage {
        match self.picture {
            Some(picture) => imageops::resize(picture, width, height, imageops::Triangle),
            None => RgbaImage::from_pixel(width, height, Rgba([u8::MAX; 4])),
        }
    }
}

/// The picture of both layers together, with the base's alpha, and its mean [`unlit_fraction`].
fn bake(base: &ColorLayer, emitted: &ColorLayer) -> (RgbaImage, f32) {
    let width = base.size().0.max(emitted.size().0);
    let height = base.size().1.max(emitted.size().1);
    let mut picture = base.resized(width, height);
    let emitted_picture = emitted.resized(width, height);
    let table = SrgbTable::new();

    let (texels, _) = picture.as_chunks_mut::<4>();
    let (emitted_texels, _) = emitted_picture.as_chunks::<4>();
    let fractions: Vec<f32> = texels
        .par_iter_mut()
        .zip(emitted_texels)
        .filter_map(|(texel, &emitted_texel)| {
            let reflected = base.factor * table.linear(Rgba(*texel));
            let emitted = emitted.factor * table.linear(Rgba(emitted_texel));
            texel[..3].copy_from_slice(&combined_color(reflected, emitted).bytes()[..3]);
            unlit_fraction(reflected, emitted)
        })
        .collect();
    let sum: f64 = fractions.iter().copied().map(f64::from).sum();
    (picture, (sum / fractions.len().max(1) as f64) as f32)
}
