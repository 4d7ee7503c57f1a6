//! A face as one eye sees it: the four planes that bound all that it hides.
//!
//! Three planes each hold one edge and the eye, and the fourth is the face's own. They work for
//! any part of a face that is in front of the eye, so nothing needs to be clipped.

use glam::{DVec3, Mat4, Vec3A, Vec4};

use super::view_space::{GridBox, ViewSpace};
use crate::engine::mesh::Face;

/// A face in view space.
pub struct ViewTriangle {
    /// The x, y and z of the planes' unit normals, and their offsets. Lanes 0 to 2 are the planes of
    /// the edges, and lane 3 is the face's. All are positive where the face hides things.
    planes: [Vec4; 4],
    pub(super) bounds: GridBox,
    pub face: Face,
    /// Whether the near plane cuts off a part of the face that is in view. Such a part hides
    /// nothing, which the planes do not tell.
    pub meets_near_plane: bool,
}

/// The planes of a face before they are normalized, in the order of [`ViewTriangle::planes`].
pub(super) struct TrianglePlanes([Vec4; 4]);

/// Writes a constructor of [`TrianglePlanes`] for one precision.
macro_rules! planes_in_precision {
    ($(#[$doc:meta])* $name:ident, $vector:ty, $to_single:expr) => {
        $(#[$doc])*
        #[inline]
        pub fn $name(space: &ViewSpace, [a, b, c]: [$vector; 3]) -> Self {
            let ray = |corner: $vector| if space.is_parallel { <$vector>::Z } else { corner };
            let normal = (b - a).cross(c - b);
            // The planes face into the triangle, and away from the eye, however it is wound.
            let orientation = normal.dot(ray(a)).signum();
            let side = |from: $vector, to: $vector| {
                let inward = orientation * ray(from).cross(to - from);
                let offset = if space.is_parallel { -inward.dot(from) } else { 0.0 };
                $to_single(inward.extend(offset))
            };
            let own = $to_single(orientation * normal.extend(-normal.dot(a)));
            Self([side(a, b), side(b, c), side(c, a), own])
        }
    };
}

impl TrianglePlanes {
    planes_in_precision!(
        /// For a face whose corners, in view space, are all in or near the view.
        near_view, Vec3A, Vec4::from
    );
    planes_in_precision!(
        /// For any face. A floor's corners can be a million times as far away as the part of it
        /// that is seen, which takes double precision.
        anywhere, DVec3, |plane: glam::DVec4| plane.as_vec4()
    );
}

impl ViewTriangle {
    #[inline]
    pub(super) fn new(
        space: &ViewSpace,
        face: Face,
        planes: TrianglePlanes,
        bounds: GridBox,
    ) -> Self {
        /// Covers the rounding of a corner that was clipped to the near plane.
        const NEAR_SLACK: f32 = 1.0001;
        let [a, b, c, d] = planes.0;
        let rows = Mat4::from_cols(a, b, c, d).transpose();
        let [x, y, z, offsets] = [rows.x_axis, rows.y_axis, rows.z_axis, rows.w_axis];
        let lengths = (x * x + y * y + z * z).sqrt();
        let scale = lengths.max(Vec4::splat(f32::MIN_POSITIVE)).recip();
        Self {
            planes: [x * scale, y * scale, z * scale, offsets * scale],
            bounds,
            face,
            meets_near_plane: bounds.nearest
                <= NEAR_SLACK * space.near + f32::EPSILON * bounds.farthest,
        }
    }

    /// How far a position in view space lies inside each edge, and behind the face.
    #[inline]
    pub fn distances(&self, position: Vec3A) -> Vec4 {
        let [x, y, z, offsets] = self.planes;
        (x * position.x + y * position.y) + (z * position.z + offsets)
    }
}

/// Gives the range of x in which a triangle crosses a horizontal band of the grid. Lanes 0 to 2 are
/// its edges, and lane 3 bounds nothing.
pub(super) struct BandRanges {
    per_y: Vec4,
    offset: Vec4,
    /// An edge crosses a row at x = (per_y · y + offset) · `x_per_distance`.
    x_per_distance: Vec4,
    /// 0 for an edge that bounds the triangle on the left, and otherwise hugely negative.
    left_bias: Vec4,
    /// 0 for an edge that bounds the triangle on the right, and otherwise hugely positive.
    right_bias: Vec4,
}

impl BandRanges {
    /// For the triangle grown by at least `growth` points.
    #[inline]
    pub fn new(triangle: &ViewTriangle, space: &ViewSpace, growth: f32) -> Self {
        /// A horizontal edge is given this slope, which moves it by less than rounding does.
        const MIN_SLOPE: f32 = 1e-9;
        const HUGE: Vec4 = Vec4::splat(1e30);
        let [x, y, z, offsets] = triangle.planes;
        let on_axis = if space.is_parallel { offsets } else { z };
        let offset = on_axis / space.unit_point_size - x * space.origin.x - y * space.origin.y;
        let per_x = x.with_w(0.0);
        let is_left = per_x.cmpge(Vec4::ZERO);
        let magnitude = per_x.abs().max(Vec4::splat(MIN_SLOPE));
        Self {
            per_y: y.with_w(0.0),
            offset: offset.with_w(1.0) + growth,
            x_per_distance: Vec4::select(is_left, -magnitude, magnitude).recip(),
            left_bias: Vec4::select(is_left, Vec4::ZERO, -HUGE),
            right_bias: Vec4::select(is_left, HUGE, Vec4::ZERO),
        }
    }

    /// A range of x that holds all of the triangle between two values of y. It may be inside out.
    #[inline]
    pub fn in_band(&self, top: f32, bottom: f32) -> [f32; 2] {
        let distance = (self.per_y * top).max(self.per_y * bottom) + self.offset;
        let x = distance * self.x_per_distance;
        [
            (x + self.left_bias).max_element(),
            (x + self.right_bias).min_element(),
        ]
    }
}
