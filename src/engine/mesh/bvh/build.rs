//! BVH construction. `obvhs` builds binary trees, which are collapsed into four-wide ones here.

use std::ops::Range;
use std::time::Duration;

use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::bvh2::{Bvh2, builder::build_bvh2};
use rayon::prelude::*;

use super::{Child, LANES, NO_FACE, triangle_box};
use crate::engine::mesh::face_order::split_index;
use crate::engine::mesh::{Face, Topology};

/// A larger mesh is built in pieces of at most this many faces, on all cores. That also bounds the
/// builder's memory, which is several times that of the tree.
const MAX_PIECE_FACES: usize = 1 << 17;

/// The nodes of a BVH, without their boxes. Each branch comes after its children, so the root is
/// the last.
#[derive(Default)]
pub struct BvhStructure {
    pub branches: Vec<[Child; LANES]>,
    pub leaves: Vec<[Face; LANES]>,
}

impl BvhStructure {
    pub fn new(topology: &Topology, faces: Range<usize>) -> Self {
        if faces.is_empty() {
            Self::default()
        } else if faces.len() > MAX_PIECE_FACES {
            Self::from_quarters(topology, faces)
        } else {
            Self::from_one_piece(topology, faces)
        }
    }

    /// A balanced tree over runs of consecutive faces. It takes next to no time, and is as good as the
    /// faces' order.
    pub fn in_face_order(face_count: usize) -> Self {
        let face = |index: usize| {
            if index < face_count {
                Face(index as u32)
            } else {
                NO_FACE
            }
        };
        let leaf = |first: usize| std::array::from_fn(|lane| face(first + lane));
        let leaves: Vec<[Face; LANES]> = (0..face_count).step_by(LANES).map(leaf).collect();
        let mut level: Vec<Child> = (0..leaves.len() as u32).map(Child::Leaf).collect();
        let mut branches = Vec::new();
        while !matches!(level[..], [] | [Child::Branch(_)]) {
            let first = branches.len() as u32;
            for children in level.chunks(LANES) {
                branches.push(std::array::from_fn(|lane| {
                    *children.get(lane).unwrap_or(&Child::Unused)
                }));
            }
            level = (first..branches.len() as u32).map(Child::Branch).collect();
        }
        Self { branches, leaves }
    }

    /// Builds a tree for each quarter of `faces` in parallel, and joins them under one root.
    fn from_quarters(topology: &Topology, faces: Range<usize>) -> Self {
        let halves = |faces: Range<usize>| {
            let middle = faces.start + split_index(faces.len());
            [faces.start..middle, middle..faces.end]
        };
        let quarters = halves(faces).map(halves).concat();
        let subtrees: Vec<Self> = quarters
            .into_par_iter()
            .map(|faces| Self::new(topology, faces))
            .collect();

        let mut structure = Self::default();
        let mut children = [Child::Unused; LANES];
        for (child, subtree) in children.iter_mut().zip(subtrees) {
            *child = structure.append(subtree);
        }
        structure.branches.push(children);
        structure
    }

    fn from_one_piece(topology: &Topology, faces: Range<usize>) -> Self {
        let first_face = faces.start as u32;
        let boxes: Vec<Aabb> = faces
            .map(|face| triangle_box(topology.triangle(Face(face as u32))))
            .collect();
        // With triangles this cheap to test, the builder fills its leaves.
        let settings = BvhBuildParams {
            max_prims_per_leaf: LANES as u32,
            collapse_traversal_cost: 8.0,
            ..BvhBuildParams::fast_build()
        };
        let binary = build_bvh2(&boxes, settings, &mut Duration::default());
        let mut structure = Self::default();
        structure.add_branch(&binary, 0, first_face);
        structure
    }

    /// Appends the nodes of another tree, and returns its root.
    fn append(&mut self, other: Self) -> Child {
        let branch_offset = self.branches.len() as u32;
        let leaf_offset = self.leaves.len() as u32;
        let renumbered = |child: Child| match child {
            Child::Branch(index) => Child::Branch(index + branch_offset),
            Child::Leaf(index) => Child::Leaf(index + leaf_offset),
            Child::Unused => child,
        };
        self.branches.extend(
            other
                .branches
                .iter()
                .map(|children| children.map(renumbered)),
        );
        self.leaves.extend(other.leaves);
        Child::Branch(self.branches.len() as u32 - 1)
    }

    /// Collapses the binary `node` and its nearest descendants into one branch. The descendant with
    /// the largest surface area is opened first.
    fn add_branch(&mut self, binary: &Bvh2, node: usize, first_face: u32) -> Child {
        let mut nodes = vec![node];
        while nodes.len() < LANES {
            let area = |&slot: &usize| binary.nodes[nodes[slot]].aabb().half_area();
            let inner = (0..nodes.len()).filter(|&slot| !binary.nodes[nodes[slot]].is_leaf());
            let Some(slot) = inner.max_by(|a, b| area(a).total_cmp(&area(b))) else {
                break;
            };
            let left_child = binary.nodes[nodes.swap_remove(slot)].first_index as usize;
            nodes.extend([left_child, left_child + 1]);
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
        let faces =
            &binary.primitive_indices[node.first_index as usize..][..node.prim_count as usize];
        assert!(
            faces.len() <= LANES,
            "the builder keeps to `max_prims_per_leaf`"
        );
        self.leaves.push(std::array::from_fn(|lane| {
            faces
                .get(lane)
                .map_or(NO_FACE, |face| Face(first_face + face))
        }));
        Child::Leaf(self.leaves.len() as u32 - 1)
    }
}
