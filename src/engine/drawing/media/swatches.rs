//! The built-in procedural textures of brushes. Each repeats along the stroke without a seam.
//!
//! A texel's alpha channel is the amount of pigment. Its red channel is the *shade*, which darkens
//! or lightens the brush's colour.

use std::sync::{LazyLock, OnceLock};

use image::{Rgba, RgbaImage};

use crate::base::random;
use crate::engine::look::TEXTURES;
use crate::engine::scene::asset::{PatchTexture, TextureWrap};

/// The size of a built-in texture, along the stroke and across it.
const LENGTH_PX: u32 = 1024;
const WIDTH_PX: u32 = 96;
/// The shade that leaves the colour as it is. A higher one lightens it, as a ridge of paint does.
const NEUTRAL_SHADE: f32 = 0.5;

/// The function that gives each texel of a texture, in the order of [`TEXTURES`].
const GENERATORS: [fn(StrokeUv) -> Rgba<u8>; TEXTURES.len()] =
    [double, wash, dry, bristle, ragged, arrow];

fn texel(pigment: f32, shade: f32) -> Rgba<u8> {
    Rgba([shade, 0.0, 0.0, pigment].map(|channel| (255.0 * channel).round() as u8))
}

/// A texel that does not change the colour.
pub(super) fn flat_texel(pigment: f32) -> Rgba<u8> {
    texel(pigment, NEUTRAL_SHADE)
}

/// A texture that repeats along the stroke.
pub(super) fn brush_texture(texels: RgbaImage) -> PatchTexture {
    PatchTexture {
        picture: texels.into(),
        wraps: [TextureWrap::Repeat, TextureWrap::Clamp],
    }
}

/// The texture of a brush that has none: full pigment everywhere.
pub fn solid() -> PatchTexture {
    static SOLID: LazyLock<PatchTexture> =
        LazyLock::new(|| brush_texture(RgbaImage::from_pixel(1, 1, flat_texel(1.0))));
    SOLID.clone()
}

/// The texture called `name`, if that is one of [`TEXTURES`]. Each is generated on first use.
pub fn built_in(name: &str) -> Option<PatchTexture> {
    static GENERATED: [OnceLock<PatchTexture>; TEXTURES.len()] =
        [const { OnceLock::new() }; TEXTURES.len()];
    let index = TEXTURES.iter().position(|known| *known == name)?;
    let generate = || {
        let texel_at = |x, y| GENERATORS[index](StrokeUv::of_texel(x, y));
        brush_texture(RgbaImage::from_fn(LENGTH_PX, WIDTH_PX, texel_at))
    };
    Some(GENERATED[index].get_or_init(generate).clone())
}

/// Rises linearly from 0 at `from` to 1 at `to`.
fn linear_step(value: f32, from: f32, to: f32) -> f32 {
    ((value - from) / (to - from)).clamp(0.0, 1.0)
}

/// Texture coordinates on a stroke.
#[derive(Clone, Copy)]
struct StrokeUv {
    /// From 0 to 1.
    along: f32,
    /// From −1 to 1.
    across: f32,
}

impl StrokeUv {
    fn of_texel(x: u32, y: u32) -> Self {
        Self {
            along: (x as f32 + 0.5) / LENGTH_PX as f32,
            across: (2 * y + 1) as f32 / WIDTH_PX as f32 - 1.0,
        }
    }

    /// Value noise from −1 to 1, with this many cells along the stroke and across it.
    fn noise(self, seed: u64, cells_along: u32, cells_across: f32) -> f32 {
        let x = self.along * cells_along as f32;
        let y = self.across * cells_across / 2.0;
        2.0 * random::value_noise(seed, [x, y], cells_along) - 1.0
    }

    /// Three octaves of noise for the edge on this side of the stroke.
    fn edge_noise(self, seed: u64, cells_along: u32) -> f32 {
        let edge = Self {
            across: self.across.signum(),
            ..self
        };
        0.55 * edge.noise(seed, cells_along, 8.0)
            + 0.3 * edge.noise(seed + 1, 3 * cells_along + 1, 8.0)
            + 0.15 * edge.noise(seed + 2, 11 * cells_along, 8.0)
    }

    /// The marks of single hairs, which wander a little.
    fn streaks(self, seed: u64) -> f32 {
        let wandered = Self {
            across: self.across + 0.05 * self.noise(seed, 5, 2.0),
            ..self
        };
        0.6 * wandered.noise(seed + 1, 5, 13.0) + 0.4 * wandered.noise(seed + 2, 13, 31.0)
    }
}

/// Two parallel lines.
fn double(uv: StrokeUv) -> Rgba<u8> {
    flat_texel(linear_step(uv.across.abs(), 0.45, 0.5))
}

/// Watercolour, whose pigment drifts to the edge as it dries.
fn wash(uv: StrokeUv) -> Rgba<u8> {
    let inside = 0.8 + 0.22 * uv.edge_noise(1, 5) - uv.across.abs();
    let body = 0.52 + 0.2 * uv.noise(4, 4, 1.3) + 0.08 * uv.noise(5, 17, 3.0);
    let rim = (0.34 + 0.16 * uv.edge_noise(6, 3)) * (-inside.max(0.0) / 0.13).exp();
    flat_texel(linear_step(inside, -0.02, 0.03) * (body + rim))
}

/// Dry brush: streaks that break up where the ink runs low.
fn dry(uv: StrokeUv) -> Rgba<u8> {
    let load = 0.4 + 0.62 * uv.noise(7, 3, 0.9) - 0.55 * uv.across.abs().powi(3);
    let ink = linear_step(load + 0.9 * uv.streaks(8), 0.0, 0.25);
    let inside = 0.93 + 0.07 * uv.edge_noise(11, 9) - uv.across.abs();
    flat_texel(ink * linear_step(inside, 0.0, 0.05))
}

/// Thick paint, in which the bristles leave ridges.
fn bristle(uv: StrokeUv) -> Rgba<u8> {
    let ridges = uv.streaks(15);
    let inside = 0.86 + 0.12 * uv.edge_noise(12, 4) + 0.12 * ridges - uv.across.abs();
    let pigment = linear_step(inside, 0.0, 0.08) * (0.95 + 0.25 * uv.streaks(18));
    texel(pigment, NEUTRAL_SHADE + 0.5 * ridges + 0.1 * uv.across)
}

/// Solid ink with rough edges.
fn ragged(uv: StrokeUv) -> Rgba<u8> {
    let inside = 0.74 + 0.28 * uv.edge_noise(21, 23) - uv.across.abs();
    flat_texel(linear_step(inside, -0.1, 0.1))
}

/// A shaft and a head that point along the stroke.
fn arrow(uv: StrokeUv) -> Rgba<u8> {
    let is_shaft = uv.along < 0.6;
    let half_width = if is_shaft {
        0.22
    } else {
        (0.92 - uv.along) / 0.32
    };
    flat_texel(linear_step(half_width - uv.across.abs(), 0.0, 0.02))
}
