//! A mesh at rest, with the skin, morph targets or sequence frames that change its shape.

use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec4};
use rayon::prelude::*;

use super::asset::{MeshAsset, MorphTarget};
use super::deform_plan::{DeformBackend, DeformPlan};
use super::deformers::Deformer;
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
        let (first, repairs, descent) = Mesh::build(geometry, fit, options, on_step);

        // All frames share one fit, so that patterns and hatching keep their place between them.
        let build_later_frame = |geometry: Geometry| {
            let (mesh, ..) = Mesh::build(geometry, fit, options, &|_| ());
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
        }
    }

    /// The mesh at rest, which for a sequence is the first frame.
    pub fn rest(&self) -> &Arc<Mesh> {
        &self.frames[0]
    }

    pub fn is_empty(&self) -> bool {
        self.frames
            .iter()
            .all(|frame| frame.topology.positions.is_empty())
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

    /// The steps that give the shape for `state`. `None` if its frame has that shape already.
    fn plan<'a>(&'a self, state: &'a DeformState, eyes: &'a [Vec4]) -> Option<DeformPlan<'a>> {
        let rest = self.frame(state);
        let unrigged = DeformPlan {
            rest,
            cage: &rest.topology.positions,
            morphed: None,
            influences: &[],
            joints: &state.joints,
            subdivisions: &[],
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
            _ if !state.deformers.is_empty() => Some(unrigged),
            _ => None,
        }
    }

    /// The vertex positions for `state`, without the cost of making a whole mesh.
    pub fn positions(&self, state: &DeformState) -> Arc<[Vec3]> {
        match self.plan(state, &[]) {
            Some(plan) => plan.run_on_cpu(),
            None => self.frame(state).topology.positions.clone(),
        }
    }

    /// The mesh in the shape for `state`. A `backend` also searches for the contours from `eyes`.
    pub fn deformed(
        &self,
        backend: Option<&dyn DeformBackend>,
        state: &DeformState,
        eyes: &[Vec4],
    ) -> Arc<Mesh> {
        let frame = self.frame(state);
        let Some(plan) = self.plan(state, eyes) else {
            return frame.clone();
        };
        let mesh = match backend.and_then(|backend| backend.deform(&plan)) {
            Some(deformation) => frame.with_deformation(deformation),
            None => frame.deformed(plan.run_on_cpu()),
        };
        Arc::new(mesh)
    }

    /// Whether a [`DeformBackend`] is likely to beat the CPU. For a sequence whose topology changes
    /// it is not, since every frame would have to be uploaded.
    pub fn suits_backend(&self) -> bool {
        self.frames.len() == 1 && self.rest().topology.corners.len() >= MIN_BACKEND_TRIANGLES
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
