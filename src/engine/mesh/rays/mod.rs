//! Ray queries against one mesh.
//!
//! `obvhs` builds the tree. It is walked here, four boxes or four triangles at a time: the crate's
//! own wide tree is packed for GPUs, and unpacking it took most of a ray's time.

mod outline;
mod ray;
mod search;

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A};
use obvhs::aabb::Aabb;
use rayon::prelude::*;
use wide::f32x4;

use super::set_bits;
use super::topology::{Face, Topology};
use outline::Outline;
pub use search::OccluderCache;

const LANES: usize = 4;
/// Widens the boxes, in radii, since rays count triangles as a little wider than they are.
pub const BOX_MARGIN: f32 = 1e-5;
/// Fills the unused lanes of a leaf.
const NO_FACE: Face = Face(u32::MAX);
const BRANCHES_PER_TASK: usize = 1024;
/// A branch this far over the leaves has some hundreds of faces.
const DISTRICT_HEIGHT: usize = 3;

/// Four vectors, by coordinate.
type Vectors = [f32x4; 3];

#[derive(Clone, Copy)]
enum Child {
    Branch(u32),
    Leaf(u32),
    Unused,
}

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
struct Children {
    indices: [u32; LANES],
    /// The lanes that hold branches, and those that hold leaves, as masks.
    branches: u32,
    leaves: u32,
    padding: [u32; 2],
}

impl From<&[Child; LANES]> for Children {
    fn from(given: &[Child; LANES]) -> Self {
        let mut children = Self::default();
        for (lane, child) in given.iter().enumerate() {
            let (index, mask) = match *child {
                Child::Branch(index) => (index, &mut children.branches),
                Child::Leaf(index) => (index, &mut children.leaves),
                Child::Unused => continue,
            };
            *mask |= 1 << lane;
            children.indices[lane] = index;
        }
        children
    }
}

/// It fills two lines of the cache. `shaping.wgsl` has the same layout.
#[repr(C, align(64))]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Branch {
    /// The low and the high corners of the children's boxes. Unused lanes are inside out.
    corners: [Vectors; 2],
    children: Children,
}

impl Branch {
    /// Only its leaves have their boxes yet.
    fn around_leaves(children: Children, leaves: &[[Face; LANES]], topology: &Topology) -> Self {
        let mut branch = Self {
            corners: [
                [f32x4::splat(f32::INFINITY); 3],
                [f32x4::splat(f32::NEG_INFINITY); 3],
            ],
            children,
        };
        for lane in set_bits(children.leaves) {
            let faces = leaves[children.indices[lane] as usize];
            let triangle =
                |face: Face| topology.triangle(if face == NO_FACE { faces[0] } else { face });
            let boxes = faces.into_iter().map(|face| box_of(triangle(face)));
            branch.set_box(lane, boxes.fold(Aabb::INVALID, |all, one| all.union(&one)));
        }
        branch
    }

    fn set_box(&mut self, lane: usize, Aabb { min, max }: Aabb) {
        for axis in 0..3 {
            self.corners[0][axis].as_mut_array()[lane] = min[axis];
            self.corners[1][axis].as_mut_array()[lane] = max[axis];
        }
    }

    fn whole_box(&self) -> Aabb {
        let [low, high] = self
            .corners
            .map(|corner| corner.map(|lanes| glam::Vec4::from(lanes.to_array())));
        Aabb::new(
            low.map(|lanes| lanes.min_element()).into(),
            high.map(|lanes| lanes.max_element()).into(),
        )
    }
}

fn box_of([a, b, c]: [Vec3; 3]) -> Aabb {
    let (a, b, c) = (Vec3A::from(a), Vec3A::from(b), Vec3A::from(c));
    Aabb::new(a.min(b).min(c) - BOX_MARGIN, a.max(b).max(c) + BOX_MARGIN)
}

/// Each branch comes after its children, so the root is the last.
pub struct Bvh {
    pub branches: Vec<Branch>,
    pub leaves: Arc<[[Face; LANES]]>,
    /// For each leaf, a branch not far over it.
    districts: Arc<[u32]>,
}

impl Bvh {
    pub fn new(topology: &Topology) -> Self {
        let Outline { branches, leaves } = Outline::new(topology, 0..topology.corners.len());
        let branches = Self::fitted(branches.par_iter().map(Children::from), &leaves, topology);
        let tree = Self {
            branches,
            leaves: leaves.into(),
            districts: Arc::default(),
        };
        Self {
            districts: tree.districts(),
            ..tree
        }
    }

    /// The same tree around another pose of its mesh.
    pub fn refitted(&self, topology: &Topology) -> Self {
        let outline = self.branches.par_iter().map(|branch| branch.children);
        self.with_branches(Self::fitted(outline, &self.leaves, topology))
    }

    pub fn with_branches(&self, branches: Vec<Branch>) -> Self {
        Self {
            branches,
            leaves: self.leaves.clone(),
            districts: self.districts.clone(),
        }
    }

    /// A district is a branch of at most `DISTRICT_HEIGHT` whose parent is higher, with all that is under it.
    fn districts(&self) -> Arc<[u32]> {
        let (mut of_branch, mut of_leaf) =
            (vec![None; self.branches.len()], vec![0; self.leaves.len()]);
        for (height, tier) in self.tiers().iter().enumerate().rev() {
            for &index in tier {
                let Children {
                    indices,
                    branches,
                    leaves,
                    ..
                } = self.branches[index as usize].children;
                let district = of_branch[index as usize].unwrap_or(index);
                let handed_down = Some(district).filter(|_| height <= DISTRICT_HEIGHT);
                set_bits(branches).for_each(|lane| of_branch[indices[lane] as usize] = handed_down);
                set_bits(leaves).for_each(|lane| of_leaf[indices[lane] as usize] = district);
            }
        }
        of_leaf.into()
    }

    fn fitted(
        outline: impl IndexedParallelIterator<Item = Children>,
        leaves: &[[Face; LANES]],
        topology: &Topology,
    ) -> Vec<Branch> {
        let outline = outline.with_min_len(BRANCHES_PER_TASK);
        let mut branches: Vec<Branch> = outline
            .map(|children| Branch::around_leaves(children, leaves, topology))
            .collect();
        for index in 0..branches.len() {
            let children = branches[index].children;
            for lane in set_bits(children.branches) {
                let whole = branches[children.indices[lane] as usize].whole_box();
                branches[index].set_box(lane, whole);
            }
        }
        branches
    }

    /// The branches by their height over the leaves. Those of one tier can be fitted at once.
    pub fn tiers(&self) -> Vec<Vec<u32>> {
        let (mut heights, mut tiers) = (Vec::<usize>::new(), Vec::new());
        for (index, Branch { children, .. }) in (0..).zip(&self.branches) {
            let over = |lane: usize| heights[children.indices[lane] as usize] + 1;
            let height = set_bits(children.branches).map(over).max().unwrap_or(0);
            tiers.resize(tiers.len().max(height + 1), Vec::new());
            tiers[height].push(index);
            heights.push(height);
        }
        tiers
    }
}
