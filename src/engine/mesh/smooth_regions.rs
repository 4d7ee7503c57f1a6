//! Divides a mesh into *smooth regions*: sets of faces that are connected across smooth edges.
//!
//! A row of hatching ends at a hard edge, so each region can be hatched, or left out, by itself.

use glam::Vec3;

use super::components::FaceGroups;
use super::{Face, Mesh, MeshPrimitive};

/// A face is shaded flat if its corners' normals have at least this cosine with its own.
const FLAT_COSINE: f32 = 0.9999;

/// One smooth region, as it is at rest.
#[derive(Clone, Copy)]
pub struct SmoothRegion {
    /// The low and the high corner of its bounding box.
    pub bounds: [Vec3; 2],
    /// Its unit normal, if it is all alike: in one plane, shaded flat, and of one material.
    pub flat_normal: Option<Vec3>,
    first_face: Face,
}

/// The smooth regions of one mesh.
pub struct SmoothRegions {
    groups: FaceGroups,
    pub regions: Vec<SmoothRegion>,
}

impl SmoothRegions {
    pub(super) fn new(mesh: &Mesh) -> Self {
        let topology = &mesh.topology;
        let groups = FaceGroups::new(topology, |edge| mesh.smooth_twin(edge).is_some());
        let surfaces = mesh.flat_surfaces();
        let kind_of = |face: Face| {
            let patch = mesh.patch_at(MeshPrimitive::Face(face));
            (
                surfaces.surface_of(face),
                patch,
                mesh.fronts[face.0 as usize],
            )
        };

        let mut regions: Vec<SmoothRegion> = Vec::with_capacity(groups.count);
        for face in topology.faces() {
            // Groups are numbered in the order of their first faces.
            if groups.of(face) == regions.len() {
                regions.push(SmoothRegion {
                    bounds: [Vec3::MAX, Vec3::MIN],
                    flat_normal: surfaces.surface(face).area_vector.try_normalize(),
                    first_face: face,
                });
            }
            let region = &mut regions[groups.of(face)];
            for corner in topology.triangle(face) {
                let [low, high] = region.bounds;
                region.bounds = [low.min(corner), high.max(corner)];
            }
            if let Some(normal) = region.flat_normal {
                let agrees = |corner| mesh.smoothed_normal(corner).dot(normal) >= FLAT_COSINE;
                if kind_of(face) != kind_of(region.first_face)
                    || !face.edges().into_iter().all(agrees)
                {
                    region.flat_normal = None;
                }
            }
        }
        Self { groups, regions }
    }

    /// The index of the region that holds `face`.
    #[inline]
    pub fn index_of(&self, face: Face) -> usize {
        self.groups.of(face)
    }
}
