//! A mesh at rest, with the skin, morph targets, sequence frames or code that change its shape.

use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec4};
use rayon::prelude::*;

use super::asset::{MeshAsset, MorphTarget};
use super::deform_plan::{DeformBackend, DeformPlan};
use super::deformers::Deformer;
use super::displacement::Displacement;
use super::shape_mesh::{ShapeAtRest, ShapeFrame, ShapeMotion};
use crate::base::diagnostic::Result;
use crate::engine::look::Shape;
use crate::engine::mesh::{Geometry, Mesh, MeshOptions, Repairs, VertexMapping};

/// The CPU deforms a mesh with fewer triangles than this before a [`DeformBackend`] could answer.
const MIN_BACKEND_TRIANGLES: usize = 50_000;

/// A built mesh that can be posed. A [`DeformState`] selects one of its shapes.
pub struct DeformableMesh {
    /// One mesh at rest, or one for each frame of a sequence whose topology changes.
    frames: Vec<Arc<Mesh>>,
    /// What had to be repaired in the first frame.
    pub repairs: Repairs,
    rig: Option<CageRig>,
    /// Set for a shape from code that moves.
    motion: Option<ShapeMotion>,
}

/// An asset's skinning weights and morph targets, carried over to the vertices of the control cage
/// and into the mesh's space.
struct CageRig {
    /// The cage, and the subdivisions that lead from it to the mesh.
    descent: VertexMapping,
    influences: Vec<(u16, f32)>,
    targets: Vec<MorphTarget>,
}

/// Everything that decides a mesh's shape at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DeformState {
    /// The weight of each morph target, or of each frame of a sequence.
    pub weights: Vec<f64>,
    /// The skinning matrices, within the mesh's space.
    pub joints: Vec<Affine3A>,
    /// A moving shape from code, as it is now. `None` leaves it at rest.
    pub shape: Option<Shape>,
    pub displacements: Vec<Displacement>,
    pub deformers: Vec<Deformer>,
}

impl DeformableMesh {
    /// Builds the meshes of an asset. `on_step` is called as each step of the first one starts.
    pub fn new(asset: MeshAsset, options: &MeshOptions, on_step: &dyn Fn(usize)) -> Self {
        let MeshAsset {
            geometry,
            influences,
            targets,
            later_frames,
            ..
        } = asset;
        let fit = geometry.bounding_sphere();
        let vertex_count = geometry.positions.len();
        let (mut first, repairs, descent) = Mesh::build(geometry, fit, options, on_step);
        first.is_remeshed = !later_frames.is_empty();

        // All frames share one fit, so that patterns and hatching keep their place between them.
        let build_later_frame = |geometry: Geometry| {
            let (mut mesh, ..) = Mesh::build(geometry, fit, options, &|_| ());
            mesh.is_remeshed = true;
            Arc::new(mesh)
        };
        let mut frames = vec![Arc::new(first)];
        frames.par_extend(later_frames.into_par_iter().map(build_later_frame));

        let is_rigged = !influences.is_empty() || !targets.is_empty();
        let rig = is_rigged
            .then(|| CageRig::new(descent, vertex_count, &influences, targets, fit.radius));
        Self {
            frames,
            repairs,
            rig,
            motion: None,
        }
    }

    pub fn of_shape(shape: ShapeAtRest) -> Self {
        Self {
            frames: vec![shape.mesh.into()],
            repairs: Repairs::default(),
            rig: None,
            motion: shape.motion,
        }
    }

    /// Some of the positions that the vertices of a moving shape take. `None` for any other mesh.
    pub fn surveyed_positions(&self) -> Option<&Arc<[Vec3]>> {
        self.motion
            .as_ref()
            .map(|motion| &motion.surveyed_positions)
    }

    /// The mesh at rest, which for a sequence is the first frame.
    pub fn rest(&self) -> &Arc<Mesh> {
        &self.frames[0]
    }

    pub fn is_empty(&self) -> bool {
        let has_no_vertices = |frame: &Arc<Mesh>| frame.topology.positions.is_empty();
        self.motion.is_none() && self.frames.iter().all(has_no_vertices)
    }

    /// The frame of a sequence that `state` selects. Frames of different topology cannot be
    /// blended, so each holds until the next has all the weight.
    fn frame(&self, state: &DeformState) -> &Arc<Mesh> {
        const NEGLIGIBLE_WEIGHT: f64 = 1e-6;
        let index = state
            .weights
            .iter()
            .position(|&weight| weight > NEGLIGIBLE_WEIGHT);
        index
            .and_then(|index| self.frames.get(index))
            .unwrap_or(self.rest())
    }

    /// The mesh at rest that `state` starts from, and where a moving shape has put its vertices.
    fn base(&self, state: &DeformState) -> Result<(Arc<Mesh>, Option<Vec<Vec3>>)> {
        let (Some(motion), Some(shape)) = (&self.motion, &state.shape) else {
            return Ok((self.frame(state).clone(), None));
        };
        Ok(match motion.frame(shape, self.rest())? {
            ShapeFrame::Posed(positions) => (self.rest().clone(), Some(positions)),
            ShapeFrame::Remeshed(mesh) => (mesh, None),
        })
    }

    /// The steps from a [`Self::base`] to the shape for `state`. `None` if it has that shape already.
    fn plan<'a>(
        &'a self,
        rest: &'a Arc<Mesh>,
        moved: Option<Vec<Vec3>>,
        state: &'a DeformState,
        eyes: &'a [Vec4],
    ) -> Option<DeformPlan<'a>> {
        let is_changed =
            moved.is_some() || !state.displacements.is_empty() || !state.deformers.is_empty();
        let unrigged = DeformPlan {
            rest,
            cage: &rest.topology.positions,
            morphed: moved,
            influences: &[],
            joints: &state.joints,
            subdivisions: &[],
            displacements: &state.displacements,
            deformers: &state.deformers,
            eyes,
        };
        let is_posed =
            !state.joints.is_empty() || state.weights.iter().any(|&weight| weight != 0.0);
        match &self.rig {
            Some(rig) if is_posed => Some(DeformPlan {
                cage: &rig.descent.cage,
                morphed: rig.morphed_cage(&state.weights),
                influences: &rig.influences,
                subdivisions: &rig.descent.levels,
                ..unrigged
            }),
            _ if is_changed => Some(unrigged),
            _ => None,
        }
    }

    /// The vertex positions for `state`, without the cost of making a whole mesh. A shape that cannot be
    /// built has those at rest.
    pub fn positions(&self, state: &DeformState) -> Arc<[Vec3]> {
        let (rest, moved) = self
            .base(state)
            .unwrap_or_else(|_| (self.rest().clone(), None));
        match self.plan(&rest, moved, state, &[]) {
            Some(plan) => plan.run_on_cpu(),
            None => rest.topology.positions.clone(),
        }
    }

    /// The mesh in the shape for `state`. A `backend` also searches for the contours from `eyes`.
    pub fn deformed(
        &self,
        backend: Option<&dyn DeformBackend>,
        state: &DeformState,
        eyes: &[Vec4],
    ) -> Result<Arc<Mesh>> {
        let (frame, moved) = self.base(state)?;
        let Some(plan) = self.plan(&frame, moved, state, eyes) else {
            return Ok(frame);
        };
        // Formulas are evaluated only on the CPU.
        let backend = backend.filter(|_| state.displacements.is_empty());
        let mesh = match backend.and_then(|backend| backend.deform(&plan)) {
            Some(deformation) => frame.with_deformation(deformation),
            None => frame.deformed(plan.run_on_cpu()),
        };
        Ok(Arc::new(mesh))
    }

    /// Whether a [`DeformBackend`] is likely to beat the CPU. For a sequence whose topology changes
    /// it is not, since every frame would have to be uploaded.
    pub fn suits_backend(&self) -> bool {
        self.frames.len() == 1
            && self.motion.is_none()
            && self.rest().topology.corners.len() >= MIN_BACKEND_TRIANGLES
    }
}

impl CageRig {
    /// `influences` and `targets` refer to the asset's `source_count` vertices. `radius` is the
    /// length of the mesh's unit in the asset's.
    fn new(
        descent: VertexMapping,
        source_count: usize,
        influences: &[(u16, f32)],
        mut targets: Vec<MorphTarget>,
        radius: f64,
    ) -> Self {
        let mut cage_vertex_of = vec![None; source_count];
        for (vertex, &source) in descent.source_vertices.iter().enumerate() {
            cage_vertex_of[source as usize] = Some(vertex as u32);
        }
        let to_cage = |&(source, offset): &(u32, Vec3)| {
            let vertex = cage_vertex_of[source as usize]?;
            Some((vertex, (offset.as_dvec3() / radius).as_vec3()))
        };
        for target in &mut targets {
            *target = target.iter().filter_map(to_cage).collect();
        }

        let per_vertex = influences.len() / source_count.max(1);
        let mut cage_influences = Vec::with_capacity(per_vertex * descent.source_vertices.len());
        for &source in descent.source_vertices.iter() {
            let first = source as usize * per_vertex;
            cage_influences.extend_from_slice(&influences[first..first + per_vertex]);
        }
        Self {
            descent,
            influences: cage_influences,
            targets,
        }
    }

    /// The cage with the morph targets (blend shapes) applied. `None` if none has a weight.
    fn morphed_cage(&self, weights: &[f64]) -> Option<Vec<Vec3>> {
        let mut morphed: Option<Vec<Vec3>> = None;
        for (target, &weight) in self.targets.iter().zip(weights) {
            if weight == 0.0 {
                continue;
            }
            let cage = morphed.get_or_insert_with(|| self.descent.cage.to_vec());
            for &(vertex, offset) in target {
                cage[vertex as usize] += weight as f32 * offset;
            }
        }
        morphed
    }
}
