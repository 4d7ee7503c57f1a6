//! The pixel method on one core: the reference for the GPU, and the thesis's baseline (§5.3.1).

use glam::{UVec2, uvec2};
use image::{Rgba, RgbaImage, imageops};

use super::ProjectionWarp;

const BLACK: Rgba<u8> = Rgba([0, 0, 0, u8::MAX]);

#[derive(Clone, Copy)]
pub enum Sampling {
    /// As the thesis has it.
    Nearest,
    Bilinear,
}

pub fn warp(
    throw: &ProjectionWarp,
    source: &RgbaImage,
    size: [u32; 2],
    sampling: Sampling,
) -> RgbaImage {
    RgbaImage::from_fn(size[0], size[1], |x, y| {
        let place = throw.source_of((uvec2(x, y).as_vec2() + 0.5) / UVec2::from(size).as_vec2());
        let sample = match sampling {
            Sampling::Nearest => imageops::sample_nearest,
            Sampling::Bilinear => imageops::sample_bilinear,
        };
        place
            .and_then(|place| sample(source, place.x, place.y))
            .unwrap_or(BLACK)
    })
}
