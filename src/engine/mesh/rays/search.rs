//! Walks a ray tree, for a ray or for a box.

use std::cell::Cell;

use glam::Vec3;
use wide::f32x4;

use super::ray::Ray;
use super::{Branch, Bvh, LANES, NO_FACE, Vectors};
use crate::engine::mesh::{Face, Topology, set_bits};

/// The room for branches, and for leaves, that a ray has entered and that have not been looked into.
const WAITING: usize = 32;

/// Where the last ray was stopped. The next one is likely to be stopped near there, so that is searched first.
/// It saves time and changes no answer.
#[derive(Default)]
pub struct OccluderCache(Cell<Option<u32>>);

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

impl Bvh {
    fn root(&self) -> Option<u32> {
        self.branches.len().checked_sub(1).map(|root| root as u32)
    }

    /// The hits come in no order, and with a `hunch` some may come twice.
    pub fn hits(
        &self,
        topology: &Topology,
        [origin, direction]: [Vec3; 2],
        reach: f32,
        OccluderCache(district): &OccluderCache,
        counts: &dyn Fn(Face, f32) -> bool,
    ) -> bool {
        let Some(root) = self
            .root()
            .filter(|_| origin.is_finite() && direction.is_finite())
        else {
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
        self.root()
            .is_some_and(|root| self.any_within(root, [low, high], counts))
    }

    fn any_within(
        &self,
        index: u32,
        [low, high]: [Vec3; 2],
        counts: &mut impl FnMut(Face) -> bool,
    ) -> bool {
        let Branch {
            corners: [lows, highs],
            children,
        } = &self.branches[index as usize];
        let [x, y, z] =
            [0, 1, 2].map(|axis| lows[axis].simd_le(high[axis]) & highs[axis].simd_ge(low[axis]));
        set_bits((x & y & z).to_bitmask() & (children.branches | children.leaves)).any(|lane| {
            let child = children.indices[lane];
            if children.branches >> lane & 1 == 1 {
                self.any_within(child, [low, high], counts)
            } else {
                self.leaves[child as usize]
                    .into_iter()
                    .any(|face| face != NO_FACE && counts(face))
            }
        })
    }
}

/// The three corners of each triangle. Unused lanes have the mesh's last.
#[inline]
fn gathered(
    Topology {
        corners, positions, ..
    }: &Topology,
    faces: &[Face; LANES],
) -> [Vectors; 3] {
    let vertices = |lane: usize| &corners[(faces[lane].0 as usize).min(corners.len() - 1)];
    let triangles = [vertices(0), vertices(1), vertices(2), vertices(3)];
    let corner = |corner: usize| {
        let position = |lane: usize| {
            f32x4::from_array(
                positions[triangles[lane][corner] as usize]
                    .extend(0.0)
                    .to_array(),
            )
        };
        let [x, y, z, _] = f32x4::transpose([position(0), position(1), position(2), position(3)]);
        [x, y, z]
    };
    [corner(0), corner(1), corner(2)]
}
