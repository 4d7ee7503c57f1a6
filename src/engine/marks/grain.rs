//! The direction in which a form bends most, averaged over a coarse grid so that small bumps do not count.

use glam::{Mat3, UVec3, Vec2, Vec3};

use crate::engine::mesh::Mesh;

/// Nodes along each side of the cube around a mesh at rest.
const NODES: u32 = 14;
/// The fallback's vote is this share of the lesser bend, and this much besides.
const ROUNDNESS: f32 = 0.2;
const FLATNESS: f32 = 0.1;

/// Sums over the area near a node.
#[derive(Clone, Copy)]
struct Node {
    /// d·dᵀ for each principal direction d, times the root of its curvature.
    bending: Mat3,
    fallback: f32,
}

pub struct Grain(Vec<Node>);

/// The eight nodes around a place, with their weights.
fn around(position: Vec3) -> impl Iterator<Item = (usize, f32)> {
    let place =
        (position.clamp(Vec3::splat(-0.999), Vec3::splat(0.999)) + 1.0) / 2.0 * (NODES - 1) as f32;
    (0..8).map(move |corner| {
        let node = place.as_uvec3() + UVec3::new(corner & 1, corner >> 1 & 1, corner >> 2);
        (
            ((node.z * NODES + node.y) * NODES + node.x) as usize,
            (1.0 - (node.as_vec3() - place).abs()).element_product(),
        )
    })
}

impl Grain {
    pub fn new(mesh: &Mesh) -> Self {
        let mut nodes = vec![
            Node {
                bending: Mat3::ZERO,
                fallback: 0.0
            };
            NODES.pow(3) as usize
        ];
        let square = |d: Vec3| Mat3::from_cols(d * d.x, d * d.y, d * d.z);
        for face in mesh.topology.faces() {
            let (at, [a, b, c]) = (
                mesh.curvatures()[mesh.wedges_of(face)[0]],
                mesh.topology.triangle(face),
            );
            // The root keeps one sharp bead from outvoting the broad surface beside it.
            let [most, least] = [at.most, at.least].map(|curvature| curvature.abs().sqrt());
            let (bending, area) = (
                most * square(at.steepest) + least * square(at.flattest()),
                (b - a).cross(c - a).length(),
            );
            for (index, weight) in around((a + b + c) / 3.0) {
                nodes[index].bending += area * weight * bending;
                nodes[index].fallback += area * weight * (FLATNESS + ROUNDNESS * most.min(least));
            }
        }
        Self(nodes)
    }

    /// In either sense, and in the plane of the two unit `axes`. `fallback` wins where the form is flat or evenly round.
    pub fn direction(&self, position: Vec3, (u, v): (Vec3, Vec3), fallback: Vec3) -> Vec3 {
        // A direction without a sense is a vector at twice its angle, and those can be added.
        let fallback = Vec2::new(fallback.dot(u), fallback.dot(v));
        let vote = |(index, weight): (usize, f32)| {
            let Node {
                bending,
                fallback: share,
            } = self.0[index];
            weight
                * (Vec2::new(
                    u.dot(bending * u) - v.dot(bending * v),
                    2.0 * u.dot(bending * v),
                ) + share * fallback.rotate(fallback))
        };
        let way = Vec2::from_angle(around(position).map(vote).sum::<Vec2>().to_angle() / 2.0);
        way.x * u + way.y * v
    }
}
