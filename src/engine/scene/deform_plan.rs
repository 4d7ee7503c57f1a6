//! The recipe for one deformed shape of a mesh, which either the CPU or a GPU carries out.
//!
//! The steps are morph targets, linear blend skinning, subdivision, displacements and deformers, in that order.

use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec4};
use rayon::prelude::*;

use super::deformers::Deformer;
use super::displacement::Displacement;
use crate::engine::mesh::{Deformation, Mesh, Stencils};

/// A vertex is clamped to this many mesh radii from the origin, whatever its joints and deformers
/// do.
pub const MAX_VERTEX_DISTANCE: f32 = 1e6;
const VERTICES_PER_TASK: usize = 2048;

/// The inputs of the steps from a mesh at rest to one of its poses.
pub struct DeformPlan<'a> {
    pub rest: &'a Arc<Mesh>,
    /// The control cage: the vertices at rest, before subdivision.
    pub cage: &'a [Vec3],
    /// The cage with morph targets applied, if any has a weight, or as a shape from code has moved it.
    pub morphed: Option<Vec<Vec3>>,
    /// The skinning joints and their weights: equally many for each vertex of the cage, or none.
    pub influences: &'a [(u16, f32)],
    /// The skinning matrices, within the mesh's space.
    pub joints: &'a [Affine3A],
    pub subdivisions: &'a [Stencils],
    /// A backend is never given a plan that has any.
    pub displacements: &'a [Displacement],
    pub deformers: &'a [Deformer],
    /// The eyes, in the mesh's space, for which a backend also searches for the contour.
    pub eyes: &'a [Vec4],
}

/// Carries out a [`DeformPlan`] in place of the CPU.
pub trait DeformBackend: Send + Sync {
    /// The deformed mesh's data. `None` leaves the work to the CPU.
    fn deform(&self, plan: &DeformPlan) -> Option<Deformation>;
}

impl DeformPlan<'_> {
    /// The deformed vertex positions, computed on the CPU.
    pub(super) fn run_on_cpu(self) -> Arc<[Vec3]> {
        let mut positions: Arc<[Vec3]> = self.morphed.as_deref().unwrap_or(self.cage).into();
        apply_skinning(Arc::make_mut(&mut positions), self.influences, self.joints);
        for level in self.subdivisions {
            positions = level.apply(&positions).into();
        }
        for displacement in self.displacements {
            displacement.apply(&self.rest.topology, Arc::make_mut(&mut positions));
        }
        apply_deformers(Arc::make_mut(&mut positions), self.deformers);
        positions
    }
}

/// Linear blend skinning, as a sum of displacements: p + Σ wᵢ·(Mᵢ·p − p).
fn apply_skinning(positions: &mut [Vec3], influences: &[(u16, f32)], joints: &[Affine3A]) {
    if joints.is_empty() || influences.is_empty() {
        return;
    }
    let influences_per_vertex = influences.len() / positions.len();
    positions
        .par_iter_mut()
        .zip(influences.par_chunks(influences_per_vertex))
        .with_min_len(VERTICES_PER_TASK)
        .for_each(|(position, influences)| {
            let rest = *position;
            let displacement: Vec3 = influences
                .iter()
                .filter(|(_, weight)| *weight != 0.0)
                .map(|&(joint, weight)| {
                    weight * (joints[usize::from(joint)].transform_point3(rest) - rest)
                })
                .sum();
            *position += displacement;
        });
}

/// Applies the deformers in turn, and then makes every position finite and bounded.
fn apply_deformers(positions: &mut [Vec3], deformers: &[Deformer]) {
    let functions: Vec<_> = deformers.iter().map(Deformer::as_function).collect();
    positions
        .par_iter_mut()
        .with_min_len(VERTICES_PER_TASK)
        .for_each(|position| {
            let mut moved = *position;
            for deform in &functions {
                moved = deform(moved);
            }
            *position = if moved.is_finite() {
                moved.clamp_length_max(MAX_VERTEX_DISTANCE)
            } else {
                Vec3::ZERO
            };
        });
}
