//! The direction of greatest principal curvature, averaged over a coarse grid so that small bumps
//! do not count.

use glam::{Mat3, UVec3, Vec2, Vec3};

use crate::engine::mesh::Mesh;

/// The grid spans the cube from −1 to 1, which holds a mesh at rest.
const NODES_PER_SIDE: u32 = 14;
/// The weight of the fallback direction is a constant, which wins where the surface is flat, plus a
/// fraction of the lesser curvature's weight, which wins where it is evenly round.
const FLAT_FALLBACK_WEIGHT: f32 = 0.1;
const ROUND_FALLBACK_WEIGHT: f32 = 0.2;

/// A smooth field of unsigned directions around a mesh.
pub struct DirectionField {
    nodes: Vec<CurvatureSums>,
}

/// Sums over the surface near one node of the grid, weighted by area.
#[derive(Clone, Copy)]
struct CurvatureSums {
    /// d·dᵀ for each principal direction d, times the square root of its curvature.
    tensor: Mat3,
    fallback_weight: f32,
}

/// The indices of the eight nodes around `position`, with their trilinear weights.
fn nodes_around(position: Vec3) -> impl Iterator<Item = (usize, f32)> {
    let inside = position.clamp(Vec3::splat(-0.999), Vec3::splat(0.999));
    let in_grid = (inside + 1.0) / 2.0 * (NODES_PER_SIDE - 1) as f32;
    (0..8).map(move |corner| {
        let node = in_grid.as_uvec3() + UVec3::new(corner & 1, (corner >> 1) & 1, corner >> 2);
        let index = (node.z * NODES_PER_SIDE + node.y) * NODES_PER_SIDE + node.x;
        let weight = (1.0 - (node.as_vec3() - in_grid).abs()).element_product();
        (index as usize, weight)
    })
}

fn outer_product(direction: Vec3) -> Mat3 {
    let [x, y, z] = direction.to_array();
    Mat3::from_cols(direction * x, direction * y, direction * z)
}

impl DirectionField {
    pub fn new(mesh: &Mesh) -> Self {
        let zero = CurvatureSums {
            tensor: Mat3::ZERO,
            fallback_weight: 0.0,
        };
        let mut nodes = vec![zero; NODES_PER_SIDE.pow(3) as usize];
        for face in mesh.topology.faces() {
            let curvature = mesh.curvatures()[mesh.wedges_of(face)[0]];
            // The root keeps one sharp bead from outweighing the broad surface beside it.
            let major = curvature.max.abs().sqrt();
            let minor = curvature.min.abs().sqrt();
            let tensor = major * outer_product(curvature.max_direction)
                + minor * outer_product(curvature.min_direction());
            let fallback_weight = FLAT_FALLBACK_WEIGHT + ROUND_FALLBACK_WEIGHT * major.min(minor);
            let [a, b, c] = mesh.topology.triangle(face);
            let double_area = (b - a).cross(c - a).length();
            for (index, weight) in nodes_around((a + b + c) / 3.0) {
                nodes[index].tensor += double_area * weight * tensor;
                nodes[index].fallback_weight += double_area * weight * fallback_weight;
            }
        }
        Self { nodes }
    }

    /// The direction at `position`, with either sign, in the plane of the orthonormal `u` and `v`.
    ///
    /// `fallback` wins where the surface is flat or evenly round.
    pub fn direction(&self, position: Vec3, u: Vec3, v: Vec3, fallback: Vec3) -> Vec3 {
        // An unsigned direction is a vector at twice its angle, and such vectors can be added.
        let fallback = Vec2::new(fallback.dot(u), fallback.dot(v));
        let doubled_fallback = fallback.rotate(fallback);
        let contribution = |(index, weight): (usize, f32)| {
            let node = self.nodes[index];
            let uu = u.dot(node.tensor * u);
            let uv = u.dot(node.tensor * v);
            let vv = v.dot(node.tensor * v);
            weight * (Vec2::new(uu - vv, 2.0 * uv) + node.fallback_weight * doubled_fallback)
        };
        let doubled: Vec2 = nodes_around(position).map(contribution).sum();
        // A large face is only counted at its centre, so the nodes around most of it are empty.
        let doubled = if doubled == Vec2::ZERO {
            doubled_fallback
        } else {
            doubled
        };
        let in_plane = Vec2::from_angle(doubled.to_angle() / 2.0);
        in_plane.x * u + in_plane.y * v
    }
}
