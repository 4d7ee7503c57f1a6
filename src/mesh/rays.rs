//! Ray queries against one mesh.
//!
//! `obvhs` builds the tree. It is walked here, four boxes or four triangles at a time: the crate's
//! own wide tree is packed for GPUs, and unpacking it took most of a ray's time.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use glam::{Vec3, Vec3A};
use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::bvh2::{Bvh2, builder::build_bvh2};
use rayon::prelude::*;
use wide::f32x4;

use super::clusters::middle_of;
use super::topology::{Face, Topology};

const LANES: usize = 4;
/// Triangles are widened by this share, so that no ray slips between two of them. Symmetric
/// models seen head-on send many rays exactly along edges.
const OVERLAP: f32 = 1e-4;
/// Widens the boxes to match, in radii.
const BOX_MARGIN: f32 = 1e-5;

/// A larger mesh is built in pieces of at most this many faces, on all cores. That also bounds the
/// builder's memory, which is several times that of the tree.
const PIECE_FACES: usize = 1 << 17;
/// Fills the unused lanes of a leaf.
const NO_FACE: Face = Face(u32::MAX);
const LEAVES_PER_TASK: usize = 4096;

/// Four vectors, by coordinate.
type Vectors = [f32x4; 3];

#[derive(Clone, Copy)]
enum Child {
    Branch(u32),
    Leaf(u32),
    Unused,
}

struct Branch {
    /// The low and the high corners of the children's boxes. Unused lanes are inside out.
    corners: [Vectors; 2],
    children: [Child; LANES],
}

/// What holds what, without any boxes. Each branch comes after its children, so the root is the last.
#[derive(Default)]
struct Outline {
    branches: Vec<[Child; LANES]>,
    leaves: Vec<[Face; LANES]>,
}

pub struct RayTree {
    branches: Vec<Branch>,
    leaves: Arc<[[Face; LANES]]>,
}

fn by_coordinate(vectors: [Vec3; LANES]) -> Vectors {
    [0, 1, 2].map(|axis| f32x4::from_array(vectors.map(|vector| vector[axis])))
}

fn box_of(topology: &Topology, face: Face) -> Aabb {
    let [a, b, c] = topology.triangle(face).map(Vec3A::from);
    Aabb::new(a.min(b).min(c) - BOX_MARGIN, a.max(b).max(c) + BOX_MARGIN)
}

fn union(boxes: impl IntoIterator<Item = Aabb>) -> Aabb {
    boxes.into_iter().fold(Aabb::new(Vec3A::INFINITY, Vec3A::NEG_INFINITY), |all, one| all.union(&one))
}

impl Outline {
    fn new(topology: &Topology, faces: Range<usize>) -> Self {
        let mut outline = Self::default();
        if faces.len() > PIECE_FACES {
            let halves = |faces: Range<usize>| {
                let middle = faces.start + middle_of(faces.len());
                [faces.start..middle, middle..faces.end]
            };
            let quarters = halves(faces).map(halves).concat().into_par_iter();
            let mut pieces = quarters.map(|faces| Self::new(topology, faces)).collect::<Vec<_>>().into_iter();
            let children =
                std::array::from_fn(|_| pieces.next().map_or(Child::Unused, |piece| outline.graft(piece)));
            outline.branches.push(children);
        } else if !faces.is_empty() {
            let boxes: Vec<Aabb> = faces.clone().map(|face| box_of(topology, Face(face as u32))).collect();
            // With triangles this cheap to test, the builder fills its leaves.
            let settings = BvhBuildParams {
                max_prims_per_leaf: LANES as u32,
                collapse_traversal_cost: 8.0,
                ..BvhBuildParams::fast_build()
            };
            outline.add_branch(
                &build_bvh2(&boxes, settings, &mut Duration::default()),
                0,
                faces.start as u32,
            );
        }
        outline
    }

    /// Takes in another tree, and returns its root.
    fn graft(&mut self, other: Self) -> Child {
        let (branches, leaves) = (self.branches.len() as u32, self.leaves.len() as u32);
        let moved = |child: Child| match child {
            Child::Branch(index) => Child::Branch(index + branches),
            Child::Leaf(index) => Child::Leaf(index + leaves),
            Child::Unused => child,
        };
        self.branches.extend(other.branches.iter().map(|children| children.map(moved)));
        self.leaves.extend(other.leaves);
        Child::Branch(self.branches.len() as u32 - 1)
    }

    /// Makes one branch of the binary `node` and those below it, opening the largest first.
    fn add_branch(&mut self, binary: &Bvh2, node: usize, first_face: u32) -> Child {
        let mut nodes = vec![node];
        while nodes.len() < LANES {
            let area = |&slot: &usize| binary.nodes[nodes[slot]].aabb().half_area();
            let inner = (0..nodes.len()).filter(|&slot| !binary.nodes[nodes[slot]].is_leaf());
            let Some(slot) = inner.max_by(|a, b| area(a).total_cmp(&area(b))) else { break };
            let first = binary.nodes[nodes.swap_remove(slot)].first_index as usize;
            nodes.extend([first, first + 1]);
        }
        let children = std::array::from_fn(|lane| match nodes.get(lane) {
            Some(&node) if binary.nodes[node].is_leaf() => self.add_leaf(binary, node, first_face),
            Some(&node) => self.add_branch(binary, node, first_face),
            None => Child::Unused,
        });
        self.branches.push(children);
        Child::Branch(self.branches.len() as u32 - 1)
    }

    fn add_leaf(&mut self, binary: &Bvh2, node: usize, first_face: u32) -> Child {
        let node = &binary.nodes[node];
        let held = &binary.primitive_indices[node.first_index as usize..][..node.prim_count as usize];
        assert!(held.len() <= LANES, "the builder keeps to `max_prims_per_leaf`");
        self.leaves
            .push(std::array::from_fn(|lane| held.get(lane).map_or(NO_FACE, |face| Face(first_face + face))));
        Child::Leaf(self.leaves.len() as u32 - 1)
    }
}

impl RayTree {
    pub fn new(topology: &Topology) -> Self {
        let Outline { branches, leaves } = Outline::new(topology, 0..topology.corners.len());
        Self::fitted(branches.into_iter(), leaves.into(), topology)
    }

    /// The same tree around another pose of its mesh.
    pub fn refitted(&self, topology: &Topology) -> Self {
        Self::fitted(self.branches.iter().map(|branch| branch.children), self.leaves.clone(), topology)
    }

    fn fitted(
        outline: impl ExactSizeIterator<Item = [Child; LANES]>,
        leaves: Arc<[[Face; LANES]]>,
        topology: &Topology,
    ) -> Self {
        let leaf_box = |faces: &[Face; LANES]| {
            union(faces.iter().filter(|&&face| face != NO_FACE).map(|&face| box_of(topology, face)))
        };
        let leaf_boxes: Vec<Aabb> = leaves.par_iter().with_min_len(LEAVES_PER_TASK).map(leaf_box).collect();
        let mut branch_boxes: Vec<Aabb> = Vec::with_capacity(outline.len());
        let branch = |children: [Child; LANES]| {
            let boxes = children.map(|child| match child {
                Child::Branch(index) => branch_boxes[index as usize],
                Child::Leaf(index) => leaf_boxes[index as usize],
                Child::Unused => union([]),
            });
            branch_boxes.push(union(boxes));
            let corners = [boxes.map(|bounds| bounds.min.into()), boxes.map(|bounds| bounds.max.into())];
            Branch { corners: corners.map(by_coordinate), children }
        };
        Self { branches: outline.map(branch).collect(), leaves }
    }

    pub fn hits(
        &self,
        topology: &Topology,
        [origin, direction]: [Vec3; 2],
        reach: f32,
        counts: impl Fn(Face, f32) -> bool,
    ) -> bool {
        let Some(root) = self.branches.len().checked_sub(1) else { return false };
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
            && self.hits_within(Child::Branch(root as u32), topology, &ray, &counts)
    }

    /// Whether `counts` holds for any face in a leaf that overlaps the box from `low` to `high`.
    pub fn any_near(&self, [low, high]: [Vec3; 2], counts: &mut impl FnMut(Face) -> bool) -> bool {
        let root = self.branches.len().checked_sub(1);
        root.is_some_and(|root| self.any_within(Child::Branch(root as u32), [low, high], counts))
    }

    fn any_within(
        &self,
        child: Child,
        [low, high]: [Vec3; 2],
        counts: &mut impl FnMut(Face) -> bool,
    ) -> bool {
        match child {
            Child::Branch(index) => {
                let Branch { corners: [lows, highs], children } = &self.branches[index as usize];
                let [x, y, z] =
                    [0, 1, 2].map(|axis| lows[axis].simd_le(high[axis]) & highs[axis].simd_ge(low[axis]));
                lanes(x & y & z).any(|lane| self.any_within(children[lane], [low, high], counts))
            }
            Child::Leaf(index) => {
                self.leaves[index as usize].into_iter().any(|face| face != NO_FACE && counts(face))
            }
            Child::Unused => false,
        }
    }

    fn hits_within(
        &self,
        child: Child,
        topology: &Topology,
        ray: &Ray,
        counts: &impl Fn(Face, f32) -> bool,
    ) -> bool {
        match child {
            Child::Branch(index) => {
                let branch = &self.branches[index as usize];
                lanes(ray.enters(&branch.corners))
                    .any(|lane| self.hits_within(branch.children[lane], topology, ray, counts))
            }
            Child::Leaf(index) => {
                let faces = self.leaves[index as usize];
                let (is_hit, t) = ray.meets(&gathered(topology, faces));
                lanes(is_hit).any(|lane| counts(faces[lane], t.to_array()[lane]))
            }
            Child::Unused => false,
        }
    }
}

/// A corner of each triangle, and the two edges from it. Unused lanes are zero.
fn gathered(topology: &Topology, faces: [Face; LANES]) -> [Vectors; 3] {
    let mut corners = [[[0.0; LANES]; 3]; 3];
    for (lane, &face) in faces.iter().enumerate().filter(|(_, face)| **face != NO_FACE) {
        for (corner, position) in corners.iter_mut().zip(topology.triangle(face)) {
            (corner[0][lane], corner[1][lane], corner[2][lane]) = position.into();
        }
    }
    let [a, b, c] = corners.map(|corner| corner.map(f32x4::from_array));
    [a, [b[0] - a[0], b[1] - a[1], b[2] - a[2]], [c[0] - a[0], c[1] - a[1], c[2] - a[2]]]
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
