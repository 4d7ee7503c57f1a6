//! The tile of noise from which dabs take their texture.

use std::sync::LazyLock;

use glam::{FloatExt, IVec2, Vec2, vec2};
use image::RgbaImage;

use crate::base::random;
use crate::engine::scene::asset::{PatchTexture, TextureWrap};

/// In texels. `painting.wgsl` has the same number.
const SIDE: u32 = 256;
/// For each channel, its octaves: how many features fit across the tile, and their amplitude. Red and green
/// displace edges, blue is the mottling of a wash, and alpha is grain.
const OCTAVES: [&[(i32, f32)]; 4] = [
    &[(11, 0.55), (29, 0.3), (71, 0.15)],
    &[(11, 0.55), (29, 0.3), (71, 0.15)],
    &[(7, 0.6), (17, 0.35), (43, 0.2), (89, 0.1)],
    &[(59, 0.35), (113, 0.6)],
];

/// Gradient noise from about −0.7 to 0.7, which repeats after `period` units.
fn tiling_noise(at: Vec2, period: i32, seed: u64) -> f32 {
    let cell = at.floor();
    let from_corner = |x: f32, y: f32| {
        let corner = cell + vec2(x, y);
        let wrapped = corner.as_ivec2().rem_euclid(IVec2::splat(period));
        let turn = random::unit(seed, (wrapped.x + period * wrapped.y) as u64);
        Vec2::from_angle(std::f32::consts::TAU * turn).dot(at - corner)
    };
    let blend = (at - cell).map(|t| t.smoothstep(0.0, 1.0));
    let row = |y: f32| from_corner(0.0, y).lerp(from_corner(1.0, y), blend.x);
    row(0.0).lerp(row(1.0), blend.y)
}

/// Each channel has a mean of one half.
pub static NOISE_TILE: LazyLock<PatchTexture> = LazyLock::new(|| {
    let texel = |x: u32, y: u32| {
        let uv = vec2(x as f32, y as f32) / SIDE as f32;
        let channel = |index: usize| {
            let octave = |&(period, amplitude): &(i32, f32)| {
                amplitude
                    * tiling_noise(
                        uv * period as f32,
                        period,
                        random::mix(index as u64, period as u64),
                    )
            };
            (255.0 * (0.5 + OCTAVES[index].iter().map(octave).sum::<f32>())).round() as u8
        };
        image::Rgba(std::array::from_fn(channel))
    };
    PatchTexture {
        picture: RgbaImage::from_fn(SIDE, SIDE, texel).into(),
        wraps: [TextureWrap::Repeat; 2],
    }
});
