//! One ray against four boxes, or four triangles.

use glam::Vec3;
use wide::f32x4;

use super::{LANES, Vectors};

/// Triangles are widened by this share, so that no ray slips between two of them. Symmetric
/// models seen head-on send many rays exactly along edges.
const OVERLAP: f32 = 1e-4;

/// The same in every lane.
pub struct Ray {
    origin: Vectors,
    direction: Vectors,
    inverse: Vectors,
    /// For each axis, whether the ray passes a box's high corner first.
    near_corner: [bool; 3],
    reach: f32x4,
}

fn dot(a: &Vectors, b: &Vectors) -> f32x4 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: &Vectors, b: &Vectors) -> Vectors {
    [
        a[1] * b[2] - a[2] * b[1],
        a[2] * b[0] - a[0] * b[2],
        a[0] * b[1] - a[1] * b[0],
    ]
}

fn difference(a: &Vectors, b: &Vectors) -> Vectors {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

impl Ray {
    pub fn new(origin: Vec3, direction: Vec3, reach: f32) -> Self {
        let splat = |vector: Vec3| {
            [
                f32x4::splat(vector.x),
                f32x4::splat(vector.y),
                f32x4::splat(vector.z),
            ]
        };
        // A finite inverse keeps 0 × ∞ out of the box test.
        let inverse = direction
            .recip()
            .clamp(Vec3::splat(-1e30), Vec3::splat(1e30));
        Self {
            origin: splat(origin),
            direction: splat(direction),
            inverse: splat(inverse),
            near_corner: [inverse.x < 0.0, inverse.y < 0.0, inverse.z < 0.0],
            reach: f32x4::splat(reach),
        }
    }

    /// The boxes that it enters, as a mask.
    #[inline]
    pub fn enters(&self, corners: &[Vectors; 2]) -> u32 {
        let (mut entry, mut exit) = (f32x4::ZERO, self.reach);
        for (axis, near) in self.near_corner.into_iter().enumerate() {
            entry = entry.fast_max(
                (corners[usize::from(near)][axis] - self.origin[axis]) * self.inverse[axis],
            );
            exit = exit.fast_min(
                (corners[usize::from(!near)][axis] - self.origin[axis]) * self.inverse[axis],
            );
        }
        entry.simd_le(exit).to_bitmask()
    }

    /// Möller and Trumbore's test: the triangles that it hits, as a mask, and how far along.
    #[inline]
    pub fn meets(&self, [a, b, c]: &[Vectors; 3]) -> (u32, [f32; LANES]) {
        let (first, second, offset) = (
            difference(b, a),
            difference(c, a),
            difference(&self.origin, a),
        );
        let (across, lifted) = (cross(&self.direction, &second), cross(&offset, &first));
        let inverse = f32x4::ONE / dot(&first, &across);
        let (u, v, t) = (
            dot(&offset, &across) * inverse,
            dot(&self.direction, &lifted) * inverse,
            dot(&second, &lifted) * inverse,
        );
        let is_inside = u.simd_ge(-OVERLAP) & v.simd_ge(-OVERLAP) & (u + v).simd_le(1.0 + OVERLAP);
        (
            (is_inside & t.simd_gt(0.0) & t.simd_lt(self.reach)).to_bitmask(),
            t.to_array(),
        )
    }
}
