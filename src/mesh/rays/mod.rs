//! Ray queries against one mesh.
//!
//! `obvhs` builds the tree. It is walked here, four boxes or four triangles at a time: the crate's
//! own wide tree is packed for GPUs, and unpacking it took most of a ray's time.

mod outline;
mod ray;

use std::cell::Cell;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A};
use obvhs::aabb::Aabb;
use rayon::prelude::*;
use wide::f32x4;

use super::set_bits;
use super::topology::{Face, Topology};
use outline::Outline;
use ray::Ray;

const LANES: usize = 4;
/// Widens the boxes, in radii, since rays count triangles as a little wider than they are.
pub const BOX_MARGIN: f32 = 1e-5;
/// Fills the unused lanes of a leaf.
const NO_FACE: Face = Face(u32::MAX);
const BRANCHES_PER_TASK: usize = 1024;
/// The room for branches, and for leaves, that a ray has entered and that have not been looked into.
const WAITING: usize = 32;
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
            corners: [[f32x4::splat(f32::INFINITY); 3], [f32x4::splat(f32::NEG_INFINITY); 3]],
            children,
        };
        for lane in set_bits(children.leaves) {
            let faces = leaves[children.indices[lane] as usize];
            let triangle = |face: Face| topology.triangle(if face == NO_FACE { faces[0] } else { face });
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
        let [low, high] = self.corners.map(|corner| corner.map(|lanes| glam::Vec4::from(lanes.to_array())));
        Aabb::new(low.map(|lanes| lanes.min_element()).into(), high.map(|lanes| lanes.max_element()).into())
    }
}

fn box_of([a, b, c]: [Vec3; 3]) -> Aabb {
    let (a, b, c) = (Vec3A::from(a), Vec3A::from(b), Vec3A::from(c));
    Aabb::new(a.min(b).min(c) - BOX_MARGIN, a.max(b).max(c) + BOX_MARGIN)
}

/// Each branch comes after its children, so the root is the last.
pub struct RayTree {
    pub branches: Vec<Branch>,
    pub leaves: Arc<[[Face; LANES]]>,
    /// For each leaf, a branch not far over it.
    districts: Arc<[u32]>,
}

/// Where the last ray was stopped. The next one is likely to be stopped near there, so that is searched first.
/// It saves time and changes no answer.
#[derive(Default)]
pub struct Hunch(Cell<Option<u32>>);

/// A queue of branches or leaves. Adding to it takes no jump that the processor could guess wrong.
#[derive(Default)]
struct Queue {
    ring: [u32; WAITING],
    taken: usize,
    added: usize,
}

impl Queue {
    fn has_room(&self) -> bool {
        self.added - self.taken + LANES <= WAITING
    }

    fn add(&mut self, indices: [u32; LANES], mask: u32) {
        for (lane, index) in indices.into_iter().enumerate() {
            self.ring[self.added % WAITING] = index;
            self.added += (mask >> lane & 1) as usize;
        }
    }
}

impl Iterator for Queue {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        (self.taken < self.added).then(|| {
            self.taken += 1;
            self.ring[(self.taken - 1) % WAITING]
        })
    }
}

impl RayTree {
    pub fn new(topology: &Topology) -> Self {
        let Outline { branches, leaves } = Outline::new(topology, 0..topology.corners.len());
        let branches = Self::fitted(branches.par_iter().map(Children::from), &leaves, topology);
        let tree = Self { branches, leaves: leaves.into(), districts: Arc::default() };
        Self { districts: tree.districts(), ..tree }
    }

    /// The same tree around another pose of its mesh.
    pub fn refitted(&self, topology: &Topology) -> Self {
        let outline = self.branches.par_iter().map(|branch| branch.children);
        self.with_branches(Self::fitted(outline, &self.leaves, topology))
    }

    pub fn with_branches(&self, branches: Vec<Branch>) -> Self {
        Self { branches, leaves: self.leaves.clone(), districts: self.districts.clone() }
    }

    /// A district is a branch of at most `DISTRICT_HEIGHT` whose parent is higher, with all that is under it.
    fn districts(&self) -> Arc<[u32]> {
        let (mut of_branch, mut of_leaf) = (vec![None; self.branches.len()], vec![0; self.leaves.len()]);
        for (height, tier) in self.tiers().iter().enumerate().rev() {
            for &index in tier {
                let Children { indices, branches, leaves, .. } = self.branches[index as usize].children;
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
        let mut branches: Vec<Branch> =
            outline.map(|children| Branch::around_leaves(children, leaves, topology)).collect();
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

    fn root(&self) -> Option<u32> {
        self.branches.len().checked_sub(1).map(|root| root as u32)
    }

    /// The hits come in no order, and with a `hunch` some may come twice.
    pub fn hits(
        &self,
        topology: &Topology,
        [origin, direction]: [Vec3; 2],
        reach: f32,
        Hunch(district): &Hunch,
        counts: &dyn Fn(Face, f32) -> bool,
    ) -> bool {
        let Some(root) = self.root().filter(|_| origin.is_finite() && direction.is_finite()) else {
            return false;
        };
        let ray = Ray::new(origin, direction, reach);
        let leaf = district
            .get()
            .into_iter()
            .chain([root])
            .find_map(|top| self.stopper_within(top, topology, &ray, counts));
        district.set(leaf.map(|leaf| self.districts[leaf as usize]));
        leaf.is_some()
    }

    /// A leaf with a hit that counts. Breadth first, so that the processor can wait for several branches to come from memory at once.
    fn stopper_within(
        &self,
        top: u32,
        topology: &Topology,
        ray: &Ray,
        counts: &dyn Fn(Face, f32) -> bool,
    ) -> Option<u32> {
        let (mut branches, mut leaves) = (Queue::default(), Queue::default());
        branches.add([top; LANES], 1);
        while let Some(index) = branches.next() {
            if !leaves.has_room()
                && let Some(leaf) = self.stopper_among(&mut leaves, topology, ray, counts)
            {
                return Some(leaf);
            }
            if branches.has_room() {
                let Branch { corners, children } = &self.branches[index as usize];
                let entered = ray.enters(corners);
                branches.add(children.indices, entered & children.branches);
                leaves.add(children.indices, entered & children.leaves);
            } else if let Some(leaf) = self.stopper_within(index, topology, ray, counts) {
                return Some(leaf);
            }
        }
        self.stopper_among(&mut leaves, topology, ray, counts)
    }

    fn stopper_among(
        &self,
        leaves: &mut Queue,
        topology: &Topology,
        ray: &Ray,
        counts: &dyn Fn(Face, f32) -> bool,
    ) -> Option<u32> {
        leaves.find(|&leaf| {
            let faces = &self.leaves[leaf as usize];
            let (hit, t) = ray.meets(&gathered(topology, faces));
            set_bits(hit).any(|lane| faces[lane] != NO_FACE && counts(faces[lane], t[lane]))
        })
    }

    /// Whether `counts` holds for any face in a leaf that overlaps the box from `low` to `high`.
    pub fn any_near(&self, [low, high]: [Vec3; 2], counts: &mut impl FnMut(Face) -> bool) -> bool {
        self.root().is_some_and(|root| self.any_within(root, [low, high], counts))
    }

    fn any_within(&self, index: u32, [low, high]: [Vec3; 2], counts: &mut impl FnMut(Face) -> bool) -> bool {
        let Branch { corners: [lows, highs], children } = &self.branches[index as usize];
        let [x, y, z] = [0, 1, 2].map(|axis| lows[axis].simd_le(high[axis]) & highs[axis].simd_ge(low[axis]));
        set_bits((x & y & z).to_bitmask() & (children.branches | children.leaves)).any(|lane| {
            let child = children.indices[lane];
            if children.branches >> lane & 1 == 1 {
                self.any_within(child, [low, high], counts)
            } else {
                self.leaves[child as usize].into_iter().any(|face| face != NO_FACE && counts(face))
            }
        })
    }
}

/// The three corners of each triangle. Unused lanes have the mesh's last.
#[inline]
fn gathered(Topology { corners, positions, .. }: &Topology, faces: &[Face; LANES]) -> [Vectors; 3] {
    let vertices = |lane: usize| &corners[(faces[lane].0 as usize).min(corners.len() - 1)];
    let triangles = [vertices(0), vertices(1), vertices(2), vertices(3)];
    let corner = |corner: usize| {
        let position = |lane: usize| {
            f32x4::from_array(positions[triangles[lane][corner] as usize].extend(0.0).to_array())
        };
        let [x, y, z, _] = f32x4::transpose([position(0), position(1), position(2), position(3)]);
        [x, y, z]
    };
    [corner(0), corner(1), corner(2)]
}
