//! The meshes of one frame, deformed and placed in the scene.

use std::sync::Arc;

use glam::{Affine3A, Mat3, Mat4, Vec3};

use super::MeshMaterials;
use super::object_bvh::ObjectBvh;
use crate::engine::camera::Eye;
use crate::engine::mesh::{Mesh, ROUNDING};

/// The factor that widens a mesh's bounding sphere past any rounding.
const BOUNDS_MARGIN: f32 = 1.001;

/// A mesh in its shape for one frame, with its transform and its materials.
#[derive(Clone)]
pub struct PosedMesh {
    pub mesh: Arc<Mesh>,
    pub scene_from_mesh: Affine3A,
    pub materials: MeshMaterials,
}

/// An upper bound on the factor by which `matrix` lengthens a vector (Gershgorin's bound on MᵀM).
/// It is exact unless the matrix shears.
pub fn max_scale_factor(matrix: Mat3) -> f32 {
    let row_sums = (matrix.transpose() * matrix).abs() * Vec3::ONE;
    row_sums.max_element().sqrt()
}

impl PosedMesh {
    /// Whether `other` has the very same mesh, in the same place and with the same materials.
    pub fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.mesh, &other.mesh)
            && self.scene_from_mesh == other.scene_from_mesh
            && self.materials == other.materials
    }

    /// The centre of this pose's bounding sphere, in the scene.
    pub fn centre(&self) -> Vec3 {
        self.scene_from_mesh
            .transform_point3(self.mesh.bounds.centre.as_vec3())
    }

    /// The radius of this pose's bounding sphere, in the scene.
    pub fn radius(&self) -> f32 {
        BOUNDS_MARGIN * self.rest_radius() * self.mesh.bounds.radius as f32
    }

    /// The radius in the scene of the mesh at rest. Sizes are based on this, so that lines do not
    /// swell and shrink with a pose.
    pub fn rest_radius(&self) -> f32 {
        max_scale_factor(self.scene_from_mesh.matrix3.into())
    }

    /// An upper bound on the rounding error of the mesh's positions, in the scene's units.
    pub fn rounding(&self) -> f32 {
        ROUNDING as f32 * (2.0 * self.centre().length() + self.radius())
    }

    /// Whether `eye` can see back faces, also because its near plane cuts the mesh open.
    pub fn shows_inside(&self, eye: &Eye) -> bool {
        let mesh_from_scene = Mat4::from(self.scene_from_mesh.inverse());
        eye.near_plane_may_cut(self.centre(), self.radius())
            || self.shows_back_faces(mesh_from_scene * eye.centre_of_projection())
    }

    /// The normal matrix. The normals that it gives are not of unit length.
    pub fn scene_from_normal(&self) -> Mat3 {
        let inverse_transpose = Mat3::from(self.scene_from_mesh.matrix3)
            .inverse()
            .transpose();
        inverse_transpose * self.rest_radius()
    }
}

/// The parts of an object's style that affect the lines of other objects.
#[derive(Clone, Copy, Default)]
pub struct OccluderRole {
    /// Objects with the same number share one outer outline. `None` if it has no outline.
    pub figure: Option<u32>,
    pub is_see_through: bool,
    pub draws_intersections: bool,
    pub draws_creases: bool,
    pub draws_borders: bool,
    /// Whether the object has no line where another face continues its surface.
    pub drops_seams: bool,
}

/// The bounding sphere of one occluder in the scene, for culling.
#[derive(Clone, Copy)]
pub struct OccluderSphere {
    pub centre: Vec3,
    pub radius: f32,
}

impl OccluderSphere {
    pub fn overlaps(self, other: Self) -> bool {
        self.centre.distance(other.centre) <= self.radius + other.radius
    }
}

/// Everything that can hide a line, cut an object or cast a shadow. The three lists are parallel.
pub struct Occluders {
    pub objects: Vec<PosedMesh>,
    pub roles: Vec<OccluderRole>,
    pub spheres: Vec<OccluderSphere>,
    pub bvh: Arc<ObjectBvh>,
}

impl Occluders {
    pub fn new(objects: impl Iterator<Item = (PosedMesh, OccluderRole)>) -> Self {
        Self::reusing(objects, None)
    }

    /// Like [`Self::new`], but keeps the `previous` frame's BVH if no box has changed.
    pub fn reusing(
        objects: impl Iterator<Item = (PosedMesh, OccluderRole)>,
        previous: Option<&Arc<ObjectBvh>>,
    ) -> Self {
        let (objects, roles): (Vec<PosedMesh>, Vec<OccluderRole>) = objects.unzip();
        let spheres = objects
            .iter()
            .map(|posed| OccluderSphere {
                centre: posed.centre(),
                radius: posed.radius(),
            })
            .collect();
        Self {
            bvh: ObjectBvh::new(&objects, previous),
            objects,
            roles,
            spheres,
        }
    }

    /// The centre and the radius of a bounding sphere around all the objects.
    pub fn bounding_sphere(&self) -> (Vec3, f32) {
        const MIN_RADIUS: f32 = 1e-6;
        let [min, max] = self
            .spheres
            .iter()
            .map(|sphere| [sphere.centre - sphere.radius, sphere.centre + sphere.radius])
            .reduce(|[min_a, max_a], [min_b, max_b]| [min_a.min(min_b), max_a.max(max_b)])
            .unwrap_or_default();
        let centre = min.midpoint(max);
        let radius = self
            .spheres
            .iter()
            .map(|sphere| sphere.centre.distance(centre) + sphere.radius)
            .fold(MIN_RADIUS, f32::max);
        (centre, radius)
    }
}
