//! Ray queries against one mesh.

use std::time::Duration;

use glam::{Vec3, Vec3A};
use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::cwbvh::{CwBvh, builder::build_cwbvh};
use obvhs::ray::Ray;

use super::topology::{Face, Topology};

/// Triangles are widened by this share, so that no ray slips between two of them. Symmetric
/// models seen head-on send many rays exactly along edges.
const OVERLAP: f32 = 1e-4;
/// Widens the boxes to match, in radii.
const BOX_MARGIN: f32 = 1e-5;

pub struct RayTree {
    tree: CwBvh,
    /// A corner and the two edges from it, in the order of the tree's leaves.
    triangles: Vec<[Vec3A; 3]>,
}

impl RayTree {
    pub fn new(topology: &Topology) -> Self {
        let corners = |face: Face| topology.triangle(face).map(Vec3A::from);
        let bounds =
            |[a, b, c]: [Vec3A; 3]| Aabb::new(a.min(b).min(c) - BOX_MARGIN, a.max(b).max(c) + BOX_MARGIN);
        let boxes: Vec<Aabb> = topology.faces().map(corners).map(bounds).collect();
        let tree = build_cwbvh(&boxes, BvhBuildParams::medium_build(), &mut Duration::default());
        let triangles =
            tree.primitive_indices.iter().map(|&face| corners(Face(face))).map(|[a, b, c]| [a, b - a, c - a]);
        Self { triangles: triangles.collect(), tree }
    }

    pub fn hits(
        &self,
        origin: Vec3,
        direction: Vec3,
        reach: f32,
        counts: impl Fn(Face, f32) -> bool,
    ) -> bool {
        let ray = Ray::new(origin.into(), direction.into(), 0.0, reach);
        !self.tree.ray_traverse_miss(ray, |ray, leaf| {
            let hit = intersect(ray, self.triangles[leaf])
                .filter(|&t| counts(Face(self.tree.primitive_indices[leaf]), t));
            hit.unwrap_or(f32::INFINITY)
        })
    }
}

/// Möller and Trumbore's test. The crate's own has no tolerance at the edges.
fn intersect(ray: &Ray, [corner, first, second]: [Vec3A; 3]) -> Option<f32> {
    let across = ray.direction.cross(second);
    let inverse = first.dot(across).recip();
    let offset = ray.origin - corner;
    let lifted = offset.cross(first);
    let (u, v, t) =
        (offset.dot(across) * inverse, ray.direction.dot(lifted) * inverse, second.dot(lifted) * inverse);
    (u >= -OVERLAP && v >= -OVERLAP && u + v <= 1.0 + OVERLAP && t > 0.0 && t < ray.tmax).then_some(t)
}
