//! BVH traversal: any-hit queries for a ray, and overlap queries for a box or a convex region.

use std::cell::Cell;

use glam::{Vec3, Vec4};
use wide::f32x4;

use super::ray::Ray;
use super::{Bvh, BvhBranch, LANES, NO_FACE, Vec3x4};
use crate::base::bits::set_bits;
use crate::engine::mesh::{Face, Topology};

/// How many branches, and how many leaves, can wait to be tested.
const QUEUE_CAPACITY: usize = 32;

/// The small subtree that held the last ray's occluder. The next ray is likely to be blocked there
/// too, so that subtree is searched first. It saves time and changes no answer.
#[derive(Default)]
pub struct OccluderCache {
    treelet: Cell<Option<u32>>,
}

/// A ring buffer of the indices of branches or of leaves.
#[derive(Default)]
struct NodeQueue {
    ring: [u32; QUEUE_CAPACITY],
    taken: usize,
    added: usize,
}

impl NodeQueue {
    /// Whether all the children of one more branch would fit.
    fn has_room(&self) -> bool {
        self.added - self.taken + LANES <= QUEUE_CAPACITY
    }

    /// Adds the indices whose bits are set in `mask`, with no jump that the processor could
    /// mispredict.
    fn add(&mut self, indices: [u32; LANES], mask: u32) {
        for (lane, index) in indices.into_iter().enumerate() {
            self.ring[self.added % QUEUE_CAPACITY] = index;
            self.added += (mask >> lane & 1) as usize;
        }
    }
}

impl Iterator for NodeQueue {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        if self.taken >= self.added {
            return None;
        }
        let index = self.ring[self.taken % QUEUE_CAPACITY];
        self.taken += 1;
        Some(index)
    }
}

impl Bvh {
    fn root(&self) -> Option<u32> {
        self.branches.len().checked_sub(1).map(|root| root as u32)
    }

    /// Whether the ray hits a face, with 0 < t < `t_max`, for which `accept(face, t)` holds.
    ///
    /// Hits come in no order, and those in the cached subtree may come twice.
    pub fn any_hit(
        &self,
        topology: &Topology,
        [origin, direction]: [Vec3; 2],
        t_max: f32,
        cache: &OccluderCache,
        accept: &dyn Fn(Face, f32) -> bool,
    ) -> bool {
        let Some(root) = self.root() else {
            return false;
        };
        if !origin.is_finite() || !direction.is_finite() {
            return false;
        }
        let ray = Ray::new(origin, direction, t_max);
        let search = |top: u32| self.find_occluder_under(top, topology, &ray, accept);
        let leaf = cache
            .treelet
            .get()
            .and_then(search)
            .or_else(|| search(root));
        cache
            .treelet
            .set(leaf.map(|leaf| self.treelet_of_leaf[leaf as usize]));
        leaf.is_some()
    }

    /// A leaf under the branch `top` with an accepted hit.
    ///
    /// The search is breadth first, so that the processor can wait for several branches to come
    /// from memory at once.
    fn find_occluder_under(
        &self,
        top: u32,
        topology: &Topology,
        ray: &Ray,
        accept: &dyn Fn(Face, f32) -> bool,
    ) -> Option<u32> {
        let mut branches = NodeQueue::default();
        let mut leaves = NodeQueue::default();
        branches.add([top; LANES], 1);
        while let Some(index) = branches.next() {
            if !leaves.has_room()
                && let Some(leaf) = self.find_occluder_among(&mut leaves, topology, ray, accept)
            {
                return Some(leaf);
            }
            // When the queue is full, recursion takes over with a fresh one.
            if branches.has_room() {
                let BvhBranch { corners, children } = &self.branches[index as usize];
                let entered = ray.intersect_boxes(corners);
                branches.add(children.indices, entered & children.branch_mask);
                leaves.add(children.indices, entered & children.leaf_mask);
            } else if let Some(leaf) = self.find_occluder_under(index, topology, ray, accept) {
                return Some(leaf);
            }
        }
        self.find_occluder_among(&mut leaves, topology, ray, accept)
    }

    /// Takes leaves from the queue until one has an accepted hit, and returns that leaf.
    fn find_occluder_among(
        &self,
        leaves: &mut NodeQueue,
        topology: &Topology,
        ray: &Ray,
        accept: &dyn Fn(Face, f32) -> bool,
    ) -> Option<u32> {
        leaves.find(|&leaf| {
            let faces = &self.leaves[leaf as usize];
            let (hit, t) = ray.intersect_triangles(&gather_triangles(topology, faces));
            set_bits(hit).any(|lane| faces[lane] != NO_FACE && accept(faces[lane], t[lane]))
        })
    }

    /// The lowest and the highest corner of the box around all faces, if there are any.
    pub fn bounds(&self) -> Option<[Vec3; 2]> {
        let bounds = self.branches.last()?.bounds();
        Some([bounds.min.into(), bounds.max.into()])
    }

    /// Whether `accept` holds for any face in a leaf that overlaps the box from `low` to `high`. To
    /// visit all such faces, return `false` for each.
    pub fn any_near_box(
        &self,
        [low, high]: [Vec3; 2],
        accept: &mut impl FnMut(Face) -> bool,
    ) -> bool {
        let overlaps = |[lows, highs]: &[Vec3x4; 2]| {
            let along =
                |axis: usize| lows[axis].simd_le(high[axis]) & highs[axis].simd_ge(low[axis]);
            (along(0) & along(1) & along(2)).to_bitmask()
        };
        self.root()
            .is_some_and(|root| self.any_under(root, &overlaps, accept))
    }

    /// Like [`Self::any_near_box`], for the convex region on the positive side of all the `planes`.
    pub fn any_near_region<const N: usize>(
        &self,
        planes: &[Vec4; N],
        accept: &mut impl FnMut(Face) -> bool,
    ) -> bool {
        let overlaps = |corners: &[Vec3x4; 2]| {
            let mut lowest = f32x4::ZERO;
            for plane in planes {
                // The corner of each box that lies farthest on the plane's positive side.
                let term =
                    |axis: usize| corners[usize::from(plane[axis] > 0.0)][axis] * plane[axis];
                lowest = lowest.fast_min(term(0) + term(1) + (term(2) + plane.w));
            }
            lowest.simd_ge(0.0).to_bitmask()
        };
        self.root()
            .is_some_and(|root| self.any_under(root, &overlaps, accept))
    }

    /// A depth-first search of the boxes whose bits are set in the mask that `overlaps` gives.
    fn any_under(
        &self,
        index: u32,
        overlaps: &impl Fn(&[Vec3x4; 2]) -> u32,
        accept: &mut impl FnMut(Face) -> bool,
    ) -> bool {
        let BvhBranch { corners, children } = &self.branches[index as usize];
        let overlapping = overlaps(corners) & (children.branch_mask | children.leaf_mask);
        set_bits(overlapping).any(|lane| {
            let child = children.indices[lane];
            if children.branch_mask >> lane & 1 == 1 {
                self.any_under(child, overlaps, accept)
            } else {
                self.leaves[child as usize]
                    .into_iter()
                    .any(|face| face != NO_FACE && accept(face))
            }
        })
    }
}

/// Loads the three corners of a leaf's triangles into SIMD lanes. Unused lanes get the mesh's last
/// triangle.
#[inline]
fn gather_triangles(topology: &Topology, faces: &[Face; LANES]) -> [Vec3x4; 3] {
    let Topology {
        corners, positions, ..
    } = topology;
    let vertices = |lane: usize| &corners[(faces[lane].0 as usize).min(corners.len() - 1)];
    let triangles = [vertices(0), vertices(1), vertices(2), vertices(3)];
    let corner = |corner: usize| {
        let position = |lane: usize| {
            let vertex = triangles[lane][corner];
            f32x4::from_array(positions[vertex as usize].extend(0.0).to_array())
        };
        let [x, y, z, _] = f32x4::transpose([position(0), position(1), position(2), position(3)]);
        [x, y, z]
    };
    [corner(0), corner(1), corner(2)]
}
