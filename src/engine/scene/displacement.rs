//! The setting `displace`: moves the surface of any model by formulas of its position at rest.

use glam::{DAffine3, DVec3, Vec3};

use crate::engine::look::{self, Formula};
use crate::engine::mesh::Topology;
use crate::engine::shapes;

/// The displacement of one object, at one moment.
#[derive(Clone, Debug, PartialEq)]
pub struct Displacement {
    /// One for the distance along the normal, or one for each axis.
    formulas: Vec<Formula>,
    /// Takes the mesh to the space of the formulas: the model's, with Y up.
    model_from_mesh: DAffine3,
}

impl Displacement {
    /// `None` if `settings` ask for none.
    pub fn new(settings: &look::Object, model_from_mesh: DAffine3) -> Option<Self> {
        (!settings.displace.is_empty()).then(|| Self {
            formulas: settings.displace.clone(),
            model_from_mesh,
        })
    }

    /// Moves the `posed` vertices of a mesh. The formulas read the positions at `rest`, so that bumps stay on
    /// the skin of a figure that moves.
    pub fn apply(&self, rest: &Topology, posed: &mut [Vec3]) {
        let in_model = |positions: &[Vec3]| -> Vec<DVec3> {
            positions
                .iter()
                .map(|it| self.model_from_mesh.transform_point3(it.as_dvec3()))
                .collect()
        };
        let normals = || {
            // A mirrored mesh has its faces wound the other way.
            let side = self.model_from_mesh.matrix3.determinant().signum();
            let normals = shapes::vertex_normals(&in_model(posed), &rest.corners);
            normals.into_iter().map(|normal| side * normal).collect()
        };
        let offsets =
            shapes::displacement_offsets(&self.formulas, &in_model(&rest.positions), normals);
        let mesh_from_model = self.model_from_mesh.matrix3.inverse();
        for (position, offset) in posed.iter_mut().zip(offsets) {
            let offset = (mesh_from_model * offset).as_vec3();
            if offset.is_finite() {
                *position += offset;
            }
        }
    }
}
