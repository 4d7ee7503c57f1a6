//! Ray queries against one mesh.
//!
//! `obvhs` builds the tree. It is walked here, four boxes or four triangles at a time: the crate's
//! own wide tree is packed for GPUs, and unpacking it took most of a ray's time.

use std::time::Duration;

use glam::{Vec3, Vec3A};
use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::bvh2::{Bvh2, builder::build_bvh2};
use wide::f32x4;

use super::topology::{Face, Topology};

const LANES: usize = 4;
/// Triangles are widened by this share, so that no ray slips between two of them. Symmetric
/// models seen head-on send many rays exactly along edges.
const OVERLAP: f32 = 1e-4;
/// Widens the boxes to match, in radii.
const BOX_MARGIN: f32 = 1e-5;

/// Four vectors, by coordinate.
type Vectors = [f32x4; 3];

#[derive(Clone, Copy)]
enum Child {
    Branch(u32),
    Leaf(u32),
}

struct Branch {
    /// The low and the high corners of the children's boxes. Unused lanes are inside out.
    corners: [Vectors; 2],
    children: [Child; LANES],
}

struct Leaf {
    /// A corner of each triangle, and the two edges from it. Unused lanes are zero.
    triangles: [Vectors; 3],
    faces: [Face; LANES],
}

#[derive(Default)]
pub struct RayTree {
    /// The root is the last.
    branches: Vec<Branch>,
    leaves: Vec<Leaf>,
}

fn by_coordinate(lane: impl Fn(usize) -> Vec3) -> Vectors {
    let vectors: [Vec3; LANES] = std::array::from_fn(lane);
    [0, 1, 2].map(|axis| f32x4::from_array(vectors.map(|vector| vector[axis])))
}

impl RayTree {
    pub fn new(topology: &Topology) -> Self {
        let bounds =
            |[a, b, c]: [Vec3A; 3]| Aabb::new(a.min(b).min(c) - BOX_MARGIN, a.max(b).max(c) + BOX_MARGIN);
        let boxes: Vec<Aabb> =
            topology.faces().map(|face| bounds(topology.triangle(face).map(Vec3A::from))).collect();
        // With triangles this cheap to test, the builder fills its leaves.
        let settings = BvhBuildParams {
            max_prims_per_leaf: LANES as u32,
            collapse_traversal_cost: 8.0,
            ..BvhBuildParams::fast_build()
        };
        let mut tree = Self::default();
        tree.add_branch(&build_bvh2(&boxes, settings, &mut Duration::default()), 0, topology);
        tree
    }

    /// Makes one branch of the binary `node` and those below it, opening the largest first.
    fn add_branch(&mut self, binary: &Bvh2, node: usize, topology: &Topology) -> Child {
        let mut nodes = vec![node];
        while nodes.len() < LANES {
            let area = |&slot: &usize| binary.nodes[nodes[slot]].aabb().half_area();
            let inner = (0..nodes.len()).filter(|&slot| !binary.nodes[nodes[slot]].is_leaf());
            let Some(slot) = inner.max_by(|a, b| area(a).total_cmp(&area(b))) else { break };
            let first = binary.nodes[nodes.swap_remove(slot)].first_index as usize;
            nodes.extend([first, first + 1]);
        }
        let children = std::array::from_fn(|lane| match nodes.get(lane) {
            Some(&node) if binary.nodes[node].is_leaf() => self.add_leaf(binary, node, topology),
            Some(&node) => self.add_branch(binary, node, topology),
            None => Child::Leaf(0),
        });
        let bounds = |lane: usize| {
            nodes
                .get(lane)
                .map_or(Aabb::new(Vec3A::INFINITY, Vec3A::NEG_INFINITY), |&node| *binary.nodes[node].aabb())
        };
        let corners =
            [by_coordinate(|lane| bounds(lane).min.into()), by_coordinate(|lane| bounds(lane).max.into())];
        self.branches.push(Branch { corners, children });
        Child::Branch(self.branches.len() as u32 - 1)
    }

    fn add_leaf(&mut self, binary: &Bvh2, node: usize, topology: &Topology) -> Child {
        let node = &binary.nodes[node];
        let held = &binary.primitive_indices[node.first_index as usize..][..node.prim_count as usize];
        assert!(held.len() <= LANES, "the builder keeps to `max_prims_per_leaf`");
        let triangle = |lane: usize| {
            held.get(lane)
                .map(|&face| topology.triangle(Face(face)))
                .map_or([Vec3::ZERO; 3], |[a, b, c]| [a, b - a, c - a])
        };
        let triangles = [0, 1, 2].map(|part| by_coordinate(|lane| triangle(lane)[part]));
        self.leaves
            .push(Leaf { triangles, faces: std::array::from_fn(|lane| Face(held[lane % held.len()])) });
        Child::Leaf(self.leaves.len() as u32 - 1)
    }

    pub fn hits(
        &self,
        origin: Vec3,
        direction: Vec3,
        reach: f32,
        counts: impl Fn(Face, f32) -> bool,
    ) -> bool {
        let splat = |vector: Vec3| [f32x4::splat(vector.x), f32x4::splat(vector.y), f32x4::splat(vector.z)];
        // A finite inverse keeps 0 × ∞ out of the box test.
        let inverse = direction.recip().clamp(Vec3::splat(-1e30), Vec3::splat(1e30));
        let near_corner = [inverse.x < 0.0, inverse.y < 0.0, inverse.z < 0.0].map(usize::from);
        let ray = Ray {
            origin: splat(origin),
            direction: splat(direction),
            inverse: splat(inverse),
            near_corner,
            reach: f32x4::splat(reach),
        };
        origin.is_finite()
            && direction.is_finite()
            && self.hits_within(Child::Branch(self.branches.len() as u32 - 1), &ray, &counts)
    }

    fn hits_within(&self, child: Child, ray: &Ray, counts: &impl Fn(Face, f32) -> bool) -> bool {
        match child {
            Child::Branch(index) => {
                let branch = &self.branches[index as usize];
                lanes(ray.enters(&branch.corners))
                    .any(|lane| self.hits_within(branch.children[lane], ray, counts))
            }
            Child::Leaf(index) => {
                let leaf = &self.leaves[index as usize];
                let (is_hit, t) = ray.meets(&leaf.triangles);
                lanes(is_hit).any(|lane| counts(leaf.faces[lane], t.to_array()[lane]))
            }
        }
    }
}

/// The lanes in which a comparison held.
fn lanes(mask: f32x4) -> impl Iterator<Item = usize> {
    let mut bits = mask.to_bitmask();
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

/// The same in every lane.
struct Ray {
    origin: Vectors,
    direction: Vectors,
    inverse: Vectors,
    /// For each axis, which of a box's two corners the ray passes first.
    near_corner: [usize; 3],
    reach: f32x4,
}

fn dot(a: &Vectors, b: &Vectors) -> f32x4 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: &Vectors, b: &Vectors) -> Vectors {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

impl Ray {
    fn enters(&self, corners: &[Vectors; 2]) -> f32x4 {
        let (mut entry, mut exit) = (f32x4::ZERO, self.reach);
        for (axis, near) in self.near_corner.into_iter().enumerate() {
            entry = entry.fast_max((corners[near][axis] - self.origin[axis]) * self.inverse[axis]);
            exit = exit.fast_min((corners[1 - near][axis] - self.origin[axis]) * self.inverse[axis]);
        }
        entry.simd_le(exit)
    }

    /// Möller and Trumbore's test: which triangles are hit, and how far along.
    fn meets(&self, [corner, first, second]: &[Vectors; 3]) -> (f32x4, f32x4) {
        let across = cross(&self.direction, second);
        let inverse = f32x4::ONE / dot(first, &across);
        let offset = [self.origin[0] - corner[0], self.origin[1] - corner[1], self.origin[2] - corner[2]];
        let lifted = cross(&offset, first);
        let (u, v, t) = (
            dot(&offset, &across) * inverse,
            dot(&self.direction, &lifted) * inverse,
            dot(second, &lifted) * inverse,
        );
        let is_inside = u.simd_ge(-OVERLAP) & v.simd_ge(-OVERLAP) & (u + v).simd_le(1.0 + OVERLAP);
        (is_inside & t.simd_gt(0.0) & t.simd_lt(self.reach), t)
    }
}
