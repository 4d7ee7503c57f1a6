//! The meshes of one frame, at their places in the scene.

use std::sync::Arc;

use glam::{Affine3A, Mat3, Vec3};

use crate::engine::mesh::Mesh;

/// Widens a mesh's bounds past any rounding.
const BOUNDS_MARGIN: f32 = 1.001;

#[derive(Clone)]
pub struct PosedMesh {
    pub mesh: Arc<Mesh>,
    pub scene_from_mesh: Affine3A,
}

/// No vector grows by more than this. It is exact unless the matrix shears (Gershgorin's bound on MᵀM).
pub fn largest_stretch(matrix: Mat3) -> f32 {
    ((matrix.transpose() * matrix).abs() * Vec3::ONE)
        .max_element()
        .sqrt()
}

impl PosedMesh {
    pub fn centre(&self) -> Vec3 {
        self.scene_from_mesh
            .transform_point3(self.mesh.bounds.centre.as_vec3())
    }

    /// The radius that the mesh has at rest. Sizes go by this, so that lines do not breathe with a pose.
    pub fn rest_radius(&self) -> f32 {
        largest_stretch(self.scene_from_mesh.matrix3.into())
    }

    /// The radius of a sphere around `centre` that holds this pose.
    pub fn radius(&self) -> f32 {
        BOUNDS_MARGIN * self.rest_radius() * self.mesh.bounds.radius as f32
    }

    /// The result is not of unit length.
    pub fn scene_from_normal(&self) -> Mat3 {
        Mat3::from(self.scene_from_mesh.matrix3)
            .inverse()
            .transpose()
            * self.rest_radius()
    }
}

/// What an object's style means for the lines of the others.
#[derive(Clone, Copy, Default)]
pub struct Role {
    pub is_see_through: bool,
    pub draws_intersections: bool,
}

/// Everything that can hide a line, cut an object or cast a shadow.
pub struct Occluders {
    pub objects: Vec<PosedMesh>,
    pub roles: Vec<Role>,
    /// The centre and the radius of each.
    pub spheres: Vec<(Vec3, f32)>,
}

impl Occluders {
    pub fn new(objects: impl Iterator<Item = (PosedMesh, Role)>) -> Self {
        let (objects, roles): (Vec<PosedMesh>, _) = objects.unzip();
        Self {
            spheres: objects
                .iter()
                .map(|posed| (posed.centre(), posed.radius()))
                .collect(),
            objects,
            roles,
        }
    }

    /// The centre and the radius of a sphere around them all.
    pub fn sphere(&self) -> (Vec3, f32) {
        let boxes = self
            .spheres
            .iter()
            .map(|&(centre, radius)| (centre - radius, centre + radius));
        let (low, high) = boxes
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or_default();
        let middle = low.midpoint(high);
        (
            middle,
            self.spheres
                .iter()
                .map(|(centre, radius)| centre.distance(middle) + radius)
                .fold(1e-6, f32::max),
        )
    }
}
