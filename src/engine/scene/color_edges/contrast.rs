//! The measure of a step in colour: a distance in Oklab (Ottosson, 2020), adapted to drawing.

use glam::{Mat3, Vec3};

/// No fainter step is kept. It is about five levels of 8-bit grey.
pub const MIN_CONTRAST: f32 = 0.015;
/// Light that is added to every colour, without which two near blacks would lie far apart.
const FLARE: f32 = 0.01;
/// Hue and chroma count this much more than lightness, whose steps are often only painted shade.
const CHROMA_WEIGHT: f32 = 2.0;

const CONES_FROM_LINEAR: Mat3 = Mat3::from_cols(
    Vec3::new(0.412_221, 0.211_903, 0.088_302),
    Vec3::new(0.536_333, 0.680_700, 0.281_719),
    Vec3::new(0.051_446, 0.107_397, 0.629_979),
);
const LAB_FROM_CONES: Mat3 = Mat3::from_cols(
    Vec3::new(0.210_454, 1.977_998, 0.025_904),
    Vec3::new(0.793_618, -2.428_592, 0.782_772),
    Vec3::new(-0.004_072, 0.450_594, -0.808_676),
);

/// Converts sRGB to the space in which the distance between two colours is their contrast.
pub fn perceptual(srgb: Vec3) -> Vec3 {
    let linear = srgb.max(Vec3::ZERO).powf(2.2) + FLARE;
    let cones = (CONES_FROM_LINEAR * linear).map(f32::cbrt);
    LAB_FROM_CONES * cones * Vec3::new(1.0, CHROMA_WEIGHT, CHROMA_WEIGHT)
}

/// The value that `fraction` of `values` lie below, rounded down. It is 0 if there are none.
pub fn quantile(values: &mut [f32], fraction: f32) -> f32 {
    let Some(last) = values.len().checked_sub(1) else {
        return 0.0;
    };
    let index = (fraction * last as f32) as usize;
    *values.select_nth_unstable_by(index, f32::total_cmp).1
}
