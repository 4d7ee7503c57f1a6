//! Keystone correction (corner pinning): moving the four corners of the output by a homography.

use glam::{DVec2, Mat3, Vec2, vec2};

use super::InvalidSetting;
use crate::engine::look::Screen;

/// The setting for each corner, and the corner's uv before it is moved. They run clockwise.
pub const CORNERS: [(&str, Vec2); 4] = [
    ("top_left", Vec2::ZERO),
    ("top_right", Vec2::X),
    ("bottom_right", Vec2::ONE),
    ("bottom_left", Vec2::Y),
];

/// The uvs to which the settings move the output's corners, in the order of [`CORNERS`].
pub fn keystone_corners(screen: &Screen) -> [Vec2; 4] {
    let shifts = [
        screen.top_left,
        screen.top_right,
        screen.bottom_right,
        screen.bottom_left,
    ];
    std::array::from_fn(|i| {
        let (_, unmoved) = CORNERS[i];
        // In the settings y is up, and in a uv it is down.
        unmoved + DVec2::from(shifts[i]).as_vec2() * vec2(1.0, -1.0)
    })
}

/// The homography that the settings ask for. If there is none, the last corner that was moved is
/// reported as invalid, and the result is the identity.
pub(super) fn from_settings(screen: &Screen, invalid: &mut Vec<InvalidSetting>) -> Mat3 {
    let corners = keystone_corners(screen);
    let last_moved = CORNERS
        .into_iter()
        .zip(corners)
        .rfind(|((_, unmoved), corner)| unmoved != corner);
    let Some(((param, _), _)) = last_moved else {
        return Mat3::IDENTITY;
    };
    if !is_convex(corners) {
        invalid.push(InvalidSetting::new(
            param,
            "the corners fold the picture over",
            "the four corners must make a convex shape",
        ));
        return Mat3::IDENTITY;
    }
    homography(corners)
}

/// Whether a quadrilateral turns clockwise on screen at every corner.
fn is_convex(corners: [Vec2; 4]) -> bool {
    const MIN_CROSS_PRODUCT: f32 = 1e-3;
    let side = |i: usize| corners[(i + 1) % 4] - corners[i % 4];
    (0..4).all(|i| side(i).perp_dot(side(i + 1)) > MIN_CROSS_PRODUCT)
}

/// The homography that takes the unit square to a convex quadrilateral.
fn homography(corners: [Vec2; 4]) -> Mat3 {
    let [origin, right, far, down] = corners.map(|corner| corner.extend(1.0));
    // The weights make right + down − origin, the image of (1, 1, 1), equal to the far corner.
    let weights = Mat3::from_cols(right, down, -origin).inverse() * far;
    let origin = weights.z * origin;
    Mat3::from_cols(
        weights.x * right - origin,
        weights.y * down - origin,
        origin,
    )
}
