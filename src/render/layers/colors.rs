//! The layers of colour, which give the picture again when each is laid over those before it.
//!
//! The picture is rendered as it stands after each layer. A layer is then solved from the pictures before
//! and after it. That holds for washes, which multiply, and in linear light, in which inkloop does not blend.

use std::sync::LazyLock;

use glam::{Vec3, Vec4};
use image::{GrayImage, Luma, Rgba, RgbaImage};

use super::{Rasterize, only_strokes};
use crate::assets::import::linear_from_srgb;
use crate::engine::drawing::Drawing;
use crate::engine::drawing::media::Painting;
use crate::engine::look::Color;

/// The names of the layers, from the lowest up.
pub const COLOR_LAYERS: [&str; 4] = ["paper", "paint", "hatching", "lines"];
const HATCHING: usize = 2;
const LINES: usize = 3;
/// Near white, a rise of one level would call for any alpha. So that much is put down to rounding.
const ROUNDING: f32 = 1.0 / 255.0;

/// The values in which a compositor blends.
#[derive(Clone, Copy)]
pub enum BlendSpace {
    Srgb,
    LinearLight,
}

impl BlendSpace {
    fn premultiplied(self, Rgba([red, green, blue, alpha]): Rgba<u8>) -> Vec4 {
        static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
            std::array::from_fn(|byte| linear_from_srgb(Color([byte as f32 / 255.0; 4])).x)
        });
        let color = [red, green, blue].map(|byte| match self {
            Self::Srgb => f32::from(byte) / 255.0,
            Self::LinearLight => LINEAR[usize::from(byte)],
        });
        Vec3::from(color).extend(1.0) * f32::from(alpha) / 255.0
    }
}

pub struct ColorLayers {
    /// The picture after each layer.
    stages: [RgbaImage; 4],
    /// The alpha of each layer but the paper, when it is drawn alone.
    own_alphas: [GrayImage; 3],
}

impl ColorLayers {
    pub(super) fn new(
        drawing: &Drawing,
        picture: RgbaImage,
        rasterize: &mut Rasterize,
    ) -> anyhow::Result<Self> {
        let mut hatched = drawing.clone();
        hatched.retain_strokes(|medium| medium.is_hatching);
        let painted = Drawing {
            strokes: Vec::new(),
            ..hatched.clone()
        };
        let paper = Drawing {
            surfaces: Vec::new(),
            decals: Default::default(),
            painting: Painting::default(),
            ..painted.clone()
        };
        let stages = [
            rasterize(&paper)?,
            rasterize(&painted)?,
            rasterize(&hatched)?,
            picture,
        ];

        let mut only_paint = painted;
        only_paint.clear_page();
        let mut alpha_of = |drawing: &Drawing| -> anyhow::Result<GrayImage> {
            let picture = rasterize(drawing)?;
            let (width, height) = picture.dimensions();
            Ok(GrayImage::from_fn(width, height, |x, y| {
                Luma([picture[(x, y)][3]])
            }))
        };
        let own_alphas = [
            alpha_of(&only_paint)?,
            alpha_of(&only_strokes(drawing, |medium| medium.is_hatching))?,
            alpha_of(&only_strokes(drawing, |medium| !medium.is_hatching))?,
        ];
        Ok(Self { stages, own_alphas })
    }

    pub fn picture(&self) -> &RgbaImage {
        &self.stages[LINES]
    }

    fn own_alpha(&self, layer: usize, x: u32, y: u32) -> f32 {
        f32::from(self.own_alphas[layer - 1][(x, y)][0]) / 255.0
    }

    /// How much of a pixel the lines and the hatching cover together.
    pub(super) fn ink_alpha(&self, x: u32, y: u32) -> f32 {
        1.0 - (1.0 - self.own_alpha(HATCHING, x, y)) * (1.0 - self.own_alpha(LINES, x, y))
    }

    /// The premultiplied colour of a pixel of the finished picture.
    pub fn picture_at(&self, space: BlendSpace, x: u32, y: u32) -> Vec4 {
        space.premultiplied(self.picture()[(x, y)])
    }

    /// The premultiplied colour of a pixel of the layer with this index in [`COLOR_LAYERS`].
    pub fn layer_at(&self, layer: usize, space: BlendSpace, x: u32, y: u32) -> Vec4 {
        let after = space.premultiplied(self.stages[layer][(x, y)]);
        if layer == 0 {
            return after;
        }
        let before = space.premultiplied(self.stages[layer - 1][(x, y)]);
        let own_alpha = self.own_alpha(layer, x, y);
        let top = solve_over(before, after, own_alpha);
        // Over a transparent page, the picture's alpha limits the layer's. Only an EXR can hold the
        // slightly negative colours that then do the darkening.
        let max_alpha = ((after.w + ROUNDING - before.w) / (1.0 - before.w)).max(own_alpha);
        if matches!(space, BlendSpace::LinearLight) && top.w > max_alpha {
            return (after - (1.0 - max_alpha) * before).with_w(max_alpha);
        }
        top
    }
}

/// Solves `after = top + (1 − alpha) · before` for the premultiplied `top`. Its alpha is `own_alpha`, or
/// more if no colour from 0 to 1 would do with that.
fn solve_over(before: Vec4, after: Vec4, own_alpha: f32) -> Vec4 {
    let tiny = Vec4::splat(1e-6);
    let for_darkening = (before - after) / before.max(tiny);
    let for_lightening = (after - before - ROUNDING) / (1.0 - before).max(tiny);
    let alpha = for_darkening
        .max(for_lightening)
        .max_element()
        .clamp(own_alpha, 1.0);
    let color = (after - (1.0 - alpha) * before).truncate();
    color.clamp(Vec3::ZERO, Vec3::splat(alpha)).extend(alpha)
}
