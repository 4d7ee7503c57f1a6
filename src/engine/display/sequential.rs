//! The pixel method on one core: the reference for the GPU, and the thesis's baseline (§5.3.1).

use glam::{UVec2, uvec2};
use image::{Rgba, RgbaImage, imageops};

use super::ProjectionWarp;

const BLACK: Rgba<u8> = Rgba([0, 0, 0, u8::MAX]);

/// The filter with which the source picture is read.
#[derive(Clone, Copy)]
pub enum Sampling {
    /// The filter that the thesis uses.
    Nearest,
    Bilinear,
}

/// Warps `source` into a picture of `size` pixels.
pub fn warp(
    projection: &ProjectionWarp,
    source: &RgbaImage,
    size: [u32; 2],
    sampling: Sampling,
) -> RgbaImage {
    RgbaImage::from_fn(size[0], size[1], |x, y| {
        let uv = (uvec2(x, y).as_vec2() + 0.5) / UVec2::from(size).as_vec2();
        let Some(source_uv) = projection.source_uv(uv) else {
            return BLACK;
        };
        let color = match sampling {
            Sampling::Nearest => imageops::sample_nearest(source, source_uv.x, source_uv.y),
            Sampling::Bilinear => imageops::sample_bilinear(source, source_uv.x, source_uv.y),
        };
        color.unwrap_or(BLACK)
    })
}
