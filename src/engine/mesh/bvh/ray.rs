//! SIMD intersection tests of one ray against four boxes, or four triangles.

use glam::Vec3;
use wide::f32x4;

use super::{LANES, Vec3x4};

/// Triangles are widened by this much in barycentric coordinates, so that no ray slips between two
/// of them. Symmetric models seen head-on send many rays exactly along edges.
const EDGE_TOLERANCE: f32 = 1e-4;
/// The limit on the inverse of a direction. A finite inverse keeps 0 × ∞ out of the box test.
const MAX_INVERSE: f32 = 1e30;

/// One ray, repeated in every SIMD lane.
pub struct Ray {
    origin: Vec3x4,
    direction: Vec3x4,
    inverse_direction: Vec3x4,
    /// For each axis, whether the ray runs backwards, and so passes a box's high corner first.
    is_negative: [bool; 3],
    t_max: f32x4,
}

fn dot(a: &Vec3x4, b: &Vec3x4) -> f32x4 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: &Vec3x4, b: &Vec3x4) -> Vec3x4 {
    [
        a[1] * b[2] - a[2] * b[1],
        a[2] * b[0] - a[0] * b[2],
        a[0] * b[1] - a[1] * b[0],
    ]
}

fn difference(a: &Vec3x4, b: &Vec3x4) -> Vec3x4 {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

impl Ray {
    pub fn new(origin: Vec3, direction: Vec3, t_max: f32) -> Self {
        let splat = |vector: Vec3| {
            [
                f32x4::splat(vector.x),
                f32x4::splat(vector.y),
                f32x4::splat(vector.z),
            ]
        };
        let inverse = direction
            .recip()
            .clamp(Vec3::splat(-MAX_INVERSE), Vec3::splat(MAX_INVERSE));
        Self {
            origin: splat(origin),
            direction: splat(direction),
            inverse_direction: splat(inverse),
            is_negative: [inverse.x < 0.0, inverse.y < 0.0, inverse.z < 0.0],
            t_max: f32x4::splat(t_max),
        }
    }

    /// The slab test. Returns the mask of the boxes that the ray enters.
    #[inline]
    pub fn intersect_boxes(&self, corners: &[Vec3x4; 2]) -> u32 {
        let mut t_entry = f32x4::ZERO;
        let mut t_exit = self.t_max;
        for (axis, is_negative) in self.is_negative.into_iter().enumerate() {
            let near = corners[usize::from(is_negative)][axis];
            let far = corners[usize::from(!is_negative)][axis];
            t_entry = t_entry.fast_max((near - self.origin[axis]) * self.inverse_direction[axis]);
            t_exit = t_exit.fast_min((far - self.origin[axis]) * self.inverse_direction[axis]);
        }
        t_entry.simd_le(t_exit).to_bitmask()
    }

    /// The Möller–Trumbore test. Returns the mask of the triangles that the ray hits, and t for
    /// each.
    #[inline]
    pub fn intersect_triangles(&self, [a, b, c]: &[Vec3x4; 3]) -> (u32, [f32; LANES]) {
        let edge1 = difference(b, a);
        let edge2 = difference(c, a);
        let offset = difference(&self.origin, a);
        let p = cross(&self.direction, &edge2);
        let q = cross(&offset, &edge1);
        let inverse_determinant = f32x4::ONE / dot(&edge1, &p);
        let u = dot(&offset, &p) * inverse_determinant;
        let v = dot(&self.direction, &q) * inverse_determinant;
        let t = dot(&edge2, &q) * inverse_determinant;
        let is_inside = u.simd_ge(-EDGE_TOLERANCE)
            & v.simd_ge(-EDGE_TOLERANCE)
            & (u + v).simd_le(1.0 + EDGE_TOLERANCE);
        let is_hit = is_inside & t.simd_gt(0.0) & t.simd_lt(self.t_max);
        (is_hit.to_bitmask(), t.to_array())
    }
}
