//! The way by which something other than the CPU can shape a body.

use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec4};

use super::deform::Deformer;
use crate::engine::mesh::{Deformation, Mesh, Stencils};

/// A vertex is held within this many radii, whatever its joints and deformers do.
pub const FARTHEST: f32 = 1e6;

/// The steps from a mesh at rest to one of its poses, in their order.
pub struct DeformPlan<'a> {
    pub rest: &'a Arc<Mesh>,
    /// The vertices to start from, and what morph targets have made of them.
    pub cage: &'a [Vec3],
    pub morphed: Option<Vec<Vec3>>,
    /// Joints and their weights: equally many for each vertex of the cage, or none.
    pub influences: &'a [(u16, f32)],
    pub joints: &'a [Affine3A],
    pub subdivisions: &'a [Stencils],
    pub deformers: &'a [Deformer],
    /// In the mesh's space. The contour is looked for from each.
    pub eyes: &'a [Vec4],
}

/// Works out a pose in place of the CPU.
pub trait DeformBackend: Send + Sync {
    /// `None` if it cannot. The CPU then does the work.
    fn shape(&self, plan: &DeformPlan) -> Option<Deformation>;
}
