//! A four-wide bounding volume hierarchy (BVH) over the faces of one mesh, for ray and box queries.
//!
//! `obvhs` builds the tree. It is traversed here, four boxes or four triangles at a time with SIMD:
//! the crate's own wide tree is packed for GPUs, and unpacking it took most of a ray's time.

mod build;
mod ray;
mod traverse;

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A};
use obvhs::aabb::Aabb;
use rayon::prelude::*;
use wide::f32x4;

use super::MeshLifetime;
use super::topology::{Face, Topology};
use crate::base::bits::set_bits;
use build::BvhStructure;
pub use traverse::OccluderCache;

/// The SIMD width: the children of a branch, and the faces of a leaf.
const LANES: usize = 4;
/// The padding of the boxes, in radii. The ray test counts triangles as a little wider than they
/// are.
pub const BOX_MARGIN: f32 = 1e-5;
/// Fills the unused lanes of a leaf.
const NO_FACE: Face = Face(u32::MAX);
const BRANCHES_PER_TASK: usize = 1024;
/// The height of the subtrees that an [`OccluderCache`] remembers. Each has some hundreds of faces.
const TREELET_HEIGHT: usize = 3;

/// Four vectors, as a structure of arrays: all x, all y and all z.
type Vec3x4 = [f32x4; 3];

/// One child of a branch, as an index into the branches or the leaves.
#[derive(Clone, Copy)]
enum Child {
    Branch(u32),
    Leaf(u32),
    Unused,
}

/// The four children of a branch, packed for traversal.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
struct Children {
    indices: [u32; LANES],
    /// A bit for each lane that holds a branch.
    branch_mask: u32,
    /// A bit for each lane that holds a leaf.
    leaf_mask: u32,
    padding: [u32; 2],
}

impl From<&[Child; LANES]> for Children {
    fn from(lanes: &[Child; LANES]) -> Self {
        let mut children = Self::default();
        for (lane, child) in lanes.iter().enumerate() {
            let (index, mask) = match *child {
                Child::Branch(index) => (index, &mut children.branch_mask),
                Child::Leaf(index) => (index, &mut children.leaf_mask),
                Child::Unused => continue,
            };
            *mask |= 1 << lane;
            children.indices[lane] = index;
        }
        children
    }
}

/// An inner node of the BVH. It fills two cache lines, and `deform.wgsl` has the same layout.
#[repr(C, align(64))]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct BvhBranch {
    /// The low and the high corners of the children's boxes. Unused lanes are inside out.
    corners: [Vec3x4; 2],
    children: Children,
}

impl BvhBranch {
    /// A branch in which only the children that are leaves have their boxes yet.
    fn with_leaf_boxes(children: Children, leaves: &[[Face; LANES]], topology: &Topology) -> Self {
        let mut branch = Self {
            corners: [
                [f32x4::splat(f32::INFINITY); 3],
                [f32x4::splat(f32::NEG_INFINITY); 3],
            ],
            children,
        };
        for lane in set_bits(children.leaf_mask) {
            let faces = leaves[children.indices[lane] as usize];
            let mut bounds = Aabb::INVALID;
            for face in faces {
                let face = if face == NO_FACE { faces[0] } else { face };
                bounds = bounds.union(&triangle_box(topology.triangle(face)));
            }
            branch.set_box(lane, bounds);
        }
        branch
    }

    fn set_box(&mut self, lane: usize, Aabb { min, max }: Aabb) {
        for axis in 0..3 {
            self.corners[0][axis].as_mut_array()[lane] = min[axis];
            self.corners[1][axis].as_mut_array()[lane] = max[axis];
        }
    }

    /// The box around all the children.
    fn bounds(&self) -> Aabb {
        let [low, high] = self
            .corners
            .map(|corner| corner.map(|lanes| glam::Vec4::from(lanes.to_array())));
        Aabb::new(
            low.map(|lanes| lanes.min_element()).into(),
            high.map(|lanes| lanes.max_element()).into(),
        )
    }
}

fn triangle_box([a, b, c]: [Vec3; 3]) -> Aabb {
    let a = Vec3A::from(a);
    let b = Vec3A::from(b);
    let c = Vec3A::from(c);
    Aabb::new(a.min(b).min(c) - BOX_MARGIN, a.max(b).max(c) + BOX_MARGIN)
}

/// The BVH of one pose of a mesh.
pub struct Bvh {
    /// The inner nodes. Each comes after its children, so the root is the last.
    pub branches: Vec<BvhBranch>,
    /// The faces of each leaf.
    pub leaves: Arc<[[Face; LANES]]>,
    /// For each leaf, the root of the small subtree that holds it.
    treelet_of_leaf: Arc<[u32]>,
}

impl Bvh {
    pub fn new(topology: &Topology, lifetime: MeshLifetime) -> Self {
        let face_count = topology.corners.len();
        let structure = match lifetime {
            MeshLifetime::Lasting => BvhStructure::new(topology, 0..face_count),
            MeshLifetime::OneFrame => BvhStructure::in_face_order(face_count),
        };
        let children = structure.branches.par_iter().map(Children::from);
        let mut bvh = Self {
            branches: Self::fit_boxes(children, &structure.leaves, topology),
            leaves: structure.leaves.into(),
            treelet_of_leaf: Arc::default(),
        };
        bvh.treelet_of_leaf = bvh.find_treelets();
        bvh
    }

    /// The same tree, with its boxes refitted to another pose of its mesh.
    pub fn refitted(&self, topology: &Topology) -> Self {
        let structure = self.branches.par_iter().map(|branch| branch.children);
        self.with_branches(Self::fit_boxes(structure, &self.leaves, topology))
    }

    /// The same tree, with boxes that were refitted on the GPU.
    pub fn with_branches(&self, branches: Vec<BvhBranch>) -> Self {
        Self {
            branches,
            leaves: self.leaves.clone(),
            treelet_of_leaf: self.treelet_of_leaf.clone(),
        }
    }

    /// The root of each leaf's treelet: the highest branch over it whose height is at most
    /// [`TREELET_HEIGHT`], or else the leaf's parent.
    fn find_treelets(&self) -> Arc<[u32]> {
        let mut treelet_of_branch = vec![None; self.branches.len()];
        let mut treelet_of_leaf = vec![0; self.leaves.len()];
        for (height, branches) in self.branches_by_height().iter().enumerate().rev() {
            for &index in branches {
                let children = self.branches[index as usize].children;
                let treelet = treelet_of_branch[index as usize].unwrap_or(index);
                if height <= TREELET_HEIGHT {
                    for lane in set_bits(children.branch_mask) {
                        treelet_of_branch[children.indices[lane] as usize] = Some(treelet);
                    }
                }
                for lane in set_bits(children.leaf_mask) {
                    treelet_of_leaf[children.indices[lane] as usize] = treelet;
                }
            }
        }
        treelet_of_leaf.into()
    }

    /// Computes all boxes: those of the leaves in parallel, and then the others from the bottom up.
    fn fit_boxes(
        structure: impl IndexedParallelIterator<Item = Children>,
        leaves: &[[Face; LANES]],
        topology: &Topology,
    ) -> Vec<BvhBranch> {
        let structure = structure.with_min_len(BRANCHES_PER_TASK);
        let mut branches: Vec<BvhBranch> = structure
            .map(|children| BvhBranch::with_leaf_boxes(children, leaves, topology))
            .collect();
        for index in 0..branches.len() {
            let children = branches[index].children;
            for lane in set_bits(children.branch_mask) {
                let bounds = branches[children.indices[lane] as usize].bounds();
                branches[index].set_box(lane, bounds);
            }
        }
        branches.shrink_to_fit();
        branches
    }

    /// The indices of the branches, grouped by their height over the leaves. The branches of one
    /// height can be refitted in parallel.
    pub fn branches_by_height(&self) -> Vec<Vec<u32>> {
        let mut heights: Vec<usize> = Vec::new();
        let mut by_height = Vec::new();
        for (index, BvhBranch { children, .. }) in (0..).zip(&self.branches) {
            let child_heights =
                set_bits(children.branch_mask).map(|lane| heights[children.indices[lane] as usize]);
            let height = child_heights.max().map_or(0, |highest| highest + 1);
            if by_height.len() <= height {
                by_height.resize(height + 1, Vec::new());
            }
            by_height[height].push(index);
            heights.push(height);
        }
        by_height
    }
}
