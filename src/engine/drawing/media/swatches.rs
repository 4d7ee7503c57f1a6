//! The built-in textures of brushes. Each repeats along the stroke without a seam.

use std::sync::{LazyLock, OnceLock};

use image::{Rgba, RgbaImage};

use crate::base::random;
use crate::engine::look::TEXTURES;
use crate::engine::scene::asset::{Texture, Wrap};

const SIZE: [u32; 2] = [1024, 96];

/// A place on a stroke: `along` from 0 to 1, and `across` from −1 to 1.
#[derive(Clone, Copy)]
struct Place {
    along: f32,
    across: f32,
}

/// A `shade` over a half lightens the colour, as a ridge of paint does.
pub(super) fn texel(pigment: f32, shade: f32) -> Rgba<u8> {
    Rgba([shade, 0.0, 0.0, pigment].map(|part| (255.0 * part).round() as u8))
}

pub(super) fn of_pigments(picture: RgbaImage) -> Texture {
    Texture {
        picture: picture.into(),
        wraps: [Wrap::Repeat, Wrap::Clamp],
    }
}

/// The one that changes nothing.
pub fn solid() -> Texture {
    static SOLID: LazyLock<Texture> =
        LazyLock::new(|| of_pigments(RgbaImage::from_pixel(1, 1, texel(1.0, 0.5))));
    SOLID.clone()
}

/// `name` is one of [`TEXTURES`].
pub fn built_in(name: &str) -> Option<Texture> {
    const PAINTERS: [fn(Place) -> Rgba<u8>; TEXTURES.len()] =
        [double, wash, dry, bristle, ragged, arrow];
    static PAINTED: [OnceLock<Texture>; TEXTURES.len()] =
        [const { OnceLock::new() }; TEXTURES.len()];
    let index = TEXTURES.iter().position(|known| *known == name)?;
    let [width, height] = SIZE;
    let place = |x: u32, y: u32| Place {
        along: (x as f32 + 0.5) / width as f32,
        across: (2 * y + 1) as f32 / height as f32 - 1.0,
    };
    Some(
        PAINTED[index]
            .get_or_init(|| {
                of_pigments(RgbaImage::from_fn(width, height, |x, y| {
                    PAINTERS[index](place(x, y))
                }))
            })
            .clone(),
    )
}

fn ramp(value: f32, from: f32, to: f32) -> f32 {
    ((value - from) / (to - from)).clamp(0.0, 1.0)
}

impl Place {
    /// From −1 to 1, with so many features along the stroke and across it.
    fn noise(self, seed: u64, along: u32, across: f32) -> f32 {
        2.0 * random::smooth(
            seed,
            [self.along * along as f32, self.across * across / 2.0],
            along,
        ) - 1.0
    }

    /// Noise for the edge on this side of the stroke, over three scales.
    fn edge_noise(self, seed: u64, along: u32) -> f32 {
        let edge = Self {
            across: self.across.signum(),
            ..self
        };
        0.55 * edge.noise(seed, along, 8.0)
            + 0.3 * edge.noise(seed + 1, 3 * along + 1, 8.0)
            + 0.15 * edge.noise(seed + 2, 11 * along, 8.0)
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

fn double(at: Place) -> Rgba<u8> {
    texel(ramp(at.across.abs(), 0.45, 0.5), 0.5)
}

/// Pigment drifts to the edge of a wash as it dries.
fn wash(at: Place) -> Rgba<u8> {
    let inside = 0.8 + 0.22 * at.edge_noise(1, 5) - at.across.abs();
    let body = 0.52 + 0.2 * at.noise(4, 4, 1.3) + 0.08 * at.noise(5, 17, 3.0);
    let rim = (0.34 + 0.16 * at.edge_noise(6, 3)) * (-inside.max(0.0) / 0.13).exp();
    texel(ramp(inside, -0.02, 0.03) * (body + rim), 0.5)
}

/// A brush that runs out of ink and is loaded again.
fn dry(at: Place) -> Rgba<u8> {
    let load = 0.4 + 0.62 * at.noise(7, 3, 0.9) - 0.55 * at.across.abs().powi(3);
    texel(
        ramp(load + 0.9 * at.streaks(8), 0.0, 0.25)
            * ramp(
                0.93 + 0.07 * at.edge_noise(11, 9) - at.across.abs(),
                0.0,
                0.05,
            ),
        0.5,
    )
}

fn bristle(at: Place) -> Rgba<u8> {
    let inside = 0.86 + 0.12 * at.edge_noise(12, 4) + 0.12 * at.streaks(15) - at.across.abs();
    texel(
        ramp(inside, 0.0, 0.08) * (0.95 + 0.25 * at.streaks(18)),
        0.5 + 0.5 * at.streaks(15) + 0.1 * at.across,
    )
}

fn ragged(at: Place) -> Rgba<u8> {
    texel(
        ramp(
            0.74 + 0.28 * at.edge_noise(21, 23) - at.across.abs(),
            -0.1,
            0.1,
        ),
        0.5,
    )
}

fn arrow(at: Place) -> Rgba<u8> {
    let half_width = if at.along < 0.6 {
        0.22
    } else {
        (0.92 - at.along) / 0.32
    };
    texel(ramp(half_width - at.across.abs(), 0.0, 0.02), 0.5)
}
