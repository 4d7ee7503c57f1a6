//! The shape of a ray tree. `obvhs` builds binary trees, which are made four wide here.

use std::ops::Range;
use std::time::Duration;

use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::bvh2::{Bvh2, builder::build_bvh2};
use rayon::prelude::*;

use super::{Child, LANES, NO_FACE, box_of};
use crate::engine::mesh::order::middle_of;
use crate::engine::mesh::{Face, Topology};

/// A larger mesh is built in pieces of at most this many faces, on all cores. That also bounds the
/// builder's memory, which is several times that of the tree.
const PIECE_FACES: usize = 1 << 17;

/// What holds what, without any boxes. Each branch comes after its children, so the root is the last.
#[derive(Default)]
pub struct Outline {
    pub branches: Vec<[Child; LANES]>,
    pub leaves: Vec<[Face; LANES]>,
}

impl Outline {
    pub fn new(topology: &Topology, faces: Range<usize>) -> Self {
        let mut outline = Self::default();
        if faces.len() > PIECE_FACES {
            let halves = |faces: Range<usize>| {
                let middle = faces.start + middle_of(faces.len());
                [faces.start..middle, middle..faces.end]
            };
            let quarters = halves(faces).map(halves).concat().into_par_iter();
            let mut pieces = quarters
                .map(|faces| Self::new(topology, faces))
                .collect::<Vec<_>>()
                .into_iter();
            let children = std::array::from_fn(|_| {
                pieces
                    .next()
                    .map_or(Child::Unused, |piece| outline.graft(piece))
            });
            outline.branches.push(children);
        } else if !faces.is_empty() {
            let boxes: Vec<Aabb> = faces
                .clone()
                .map(|face| box_of(topology.triangle(Face(face as u32))))
                .collect();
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
        self.branches
            .extend(other.branches.iter().map(|children| children.map(moved)));
        self.leaves.extend(other.leaves);
        Child::Branch(self.branches.len() as u32 - 1)
    }

    /// Makes one branch of the binary `node` and those below it, opening the largest first.
    fn add_branch(&mut self, binary: &Bvh2, node: usize, first_face: u32) -> Child {
        let mut nodes = vec![node];
        while nodes.len() < LANES {
            let area = |&slot: &usize| binary.nodes[nodes[slot]].aabb().half_area();
            let inner = (0..nodes.len()).filter(|&slot| !binary.nodes[nodes[slot]].is_leaf());
            let Some(slot) = inner.max_by(|a, b| area(a).total_cmp(&area(b))) else {
                break;
            };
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
        let held =
            &binary.primitive_indices[node.first_index as usize..][..node.prim_count as usize];
        assert!(
            held.len() <= LANES,
            "the builder keeps to `max_prims_per_leaf`"
        );
        self.leaves.push(std::array::from_fn(|lane| {
            held.get(lane)
                .map_or(NO_FACE, |face| Face(first_face + face))
        }));
        Child::Leaf(self.leaves.len() as u32 - 1)
    }
}
