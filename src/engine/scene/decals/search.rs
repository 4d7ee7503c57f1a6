//! Finds the faces of a frame that lie on a larger surface, of their own object or of another.

use std::sync::Arc;

use glam::{Affine3A, DAffine3, DMat3};
use rayon::prelude::*;

use crate::engine::mesh::{Face, FaceOverlap, MAX_DRIFT, Mesh, PlacedSurfaces};
use crate::engine::scene::{Occluders, PosedMesh};

/// An object is tested against at most this many neighbours that are not much smaller than itself.
/// More than that are a heap of copies in one place, whose pairs would take quadratic time.
const MAX_LARGE_NEIGHBOURS: usize = 64;

/// The overlaps of one object's faces on one other object, in scene space.
#[derive(Clone)]
pub(super) struct PairOverlaps {
    /// The index of the other object.
    pub base_object: usize,
    pub overlaps: Arc<[FaceOverlap]>,
    candidates: Arc<OverlapCandidates>,
}

/// The result of the broad phase for two objects, with their transforms at that time.
struct OverlapCandidates {
    faces: Vec<[Face; 2]>,
    transforms: [DAffine3; 2],
}

impl OverlapCandidates {
    /// Whether the objects have since moved as one rigid body, near enough.
    fn are_valid_for(&self, [now, base_now]: [DAffine3; 2]) -> bool {
        let [then, base_then] = self.transforms;
        let base_motion = base_now * base_then.inverse();
        let drift = then.inverse() * base_motion.inverse() * now;
        let stretch = base_motion.matrix3.transpose() * base_motion.matrix3;
        drift.abs_diff_eq(DAffine3::IDENTITY, MAX_DRIFT.into())
            && stretch.abs_diff_eq(DMat3::IDENTITY, MAX_DRIFT.into())
    }
}

impl PairOverlaps {
    /// Searches a pair of objects, given by their indices. `previous` is the last frame's result for
    /// the same meshes.
    fn new(
        pair: [usize; 2],
        objects: &[PosedMesh],
        placed: &[PlacedSurfaces],
        previous: Option<&Self>,
    ) -> Self {
        let [surfaces, base] = pair.map(|index| &placed[index]);
        let transforms = pair.map(|index| objects[index].scene_from_mesh.as_daffine3());
        let candidates = match previous {
            Some(previous) if previous.candidates.are_valid_for(transforms) => {
                previous.candidates.clone()
            }
            _ => Arc::new(OverlapCandidates {
                faces: surfaces.candidates_on(base),
                transforms,
            }),
        };
        Self {
            base_object: pair[1],
            overlaps: surfaces.overlaps_among(&candidates.faces, base).into(),
            candidates,
        }
    }
}

/// The overlaps between the objects of one frame.
///
/// The next frame reuses those of every pair that has not moved, and the candidates of every pair
/// that has moved together. That does not change its result.
#[derive(Clone, Default)]
pub struct SceneOverlaps {
    /// The mesh and the transform of each object.
    placements: Arc<[(Arc<Mesh>, Affine3A)]>,
    /// For each object, a pair with each of its neighbours, in their order.
    pub(super) by_object: Arc<[Vec<PairOverlaps>]>,
}

impl SceneOverlaps {
    pub fn new(occluders: &Occluders, previous: &Self) -> Self {
        let objects = &occluders.objects;
        let is_still: Vec<bool> = (0..objects.len())
            .map(|index| previous.has_placement(index, &objects[index]))
            .collect();
        if objects.len() == previous.placements.len() && !is_still.contains(&false) {
            return previous.clone();
        }

        // Each mesh is analysed once, and not by several threads at the same time.
        let mut meshes: Vec<&Mesh> = objects.iter().map(|posed| &*posed.mesh).collect();
        meshes.sort_by_key(|mesh| mesh.id);
        meshes.dedup_by_key(|mesh| mesh.id);
        meshes.par_iter().for_each(|mesh| {
            mesh.own_overlaps();
        });

        let placed: Vec<PlacedSurfaces> = objects
            .iter()
            .enumerate()
            .map(|(index, posed)| PlacedSurfaces::new(&posed.mesh, posed.scene_from_mesh, index))
            .collect();
        let pairs_of = |object: usize| {
            let mut pairs = Vec::new();
            for base_object in neighbours(object, occluders) {
                let pair = [object, base_object];
                if pair.iter().any(|&index| objects[index].mesh.is_transient()) {
                    continue;
                }
                let has_meshes = pair
                    .iter()
                    .all(|&index| previous.has_mesh(index, &objects[index]));
                let known = if has_meshes {
                    previous.pair(object, base_object)
                } else {
                    None
                };
                pairs.push(match known {
                    Some(known) if is_still[object] && is_still[base_object] => known.clone(),
                    _ => PairOverlaps::new(pair, objects, &placed, known),
                });
            }
            pairs
        };
        let by_object: Vec<_> = (0..objects.len()).into_par_iter().map(pairs_of).collect();
        Self {
            placements: objects
                .iter()
                .map(|posed| (posed.mesh.clone(), posed.scene_from_mesh))
                .collect(),
            by_object: by_object.into(),
        }
    }

    fn has_mesh(&self, object: usize, posed: &PosedMesh) -> bool {
        let placement = self.placements.get(object);
        placement.is_some_and(|(mesh, _)| Arc::ptr_eq(mesh, &posed.mesh))
    }

    fn has_placement(&self, object: usize, posed: &PosedMesh) -> bool {
        self.has_mesh(object, posed) && self.placements[object].1 == posed.scene_from_mesh
    }

    fn pair(&self, object: usize, base_object: usize) -> Option<&PairOverlaps> {
        let pairs = &self.by_object[object];
        let index = pairs.binary_search_by_key(&base_object, |pair| pair.base_object);
        Some(&pairs[index.ok()?])
    }
}

/// The other objects whose boxes come near that of `object`, in ascending order.
fn neighbours(object: usize, occluders: &Occluders) -> Vec<usize> {
    /// The padding of the box, in the object's radii. It is wider than any gap that counts.
    const MARGIN: f32 = 0.01;
    let posed = &occluders.objects[object];
    let Some([low, high]) = posed.mesh.bvh.bounds() else {
        return Vec::new();
    };
    let radius = occluders.spheres[object].radius;
    let centre = posed.scene_from_mesh.transform_point3(low.midpoint(high));
    let half_size = posed.scene_from_mesh.matrix3.abs() * (high - low) / 2.0 + MARGIN * radius;
    let corners = [centre - half_size, centre + half_size];

    let mut found = Vec::new();
    let mut large_count = 0;
    occluders.bvh.any_near_box(corners, &mut |other| {
        if other != object {
            found.push(other);
            large_count += usize::from(2.0 * occluders.spheres[other].radius > radius);
        }
        large_count >= MAX_LARGE_NEIGHBOURS
    });
    found.sort_unstable();
    found
}
