//! A mesh together with all that can change its shape.

use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec4};
use rayon::prelude::*;

use super::asset::{MeshAsset, MorphTarget};
use super::deform::Deformer;
use super::shaper::{DeformBackend, DeformPlan, FARTHEST};
use crate::engine::mesh::{Descent, Geometry, Mesh, MeshOptions, Repairs};

/// A smaller mesh is shaped sooner than a [`DeformBackend`] could answer.
const LARGE_TRIANGLES: usize = 50_000;
const VERTICES_PER_TASK: usize = 2048;

pub struct Body {
    /// One mesh at rest, or one for each frame of a sequence whose faces change.
    frames: Vec<Arc<Mesh>>,
    pub repairs: Repairs,
    rig: Option<Rig>,
}

/// As in the sculpt, but for the vertices of the cage and in the mesh's own space.
struct Rig {
    descent: Descent,
    influences: Vec<(u16, f32)>,
    targets: Vec<MorphTarget>,
}

/// All that decides a body's shape at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DeformState {
    pub weights: Vec<f64>,
    /// Within the mesh's own space.
    pub joints: Vec<Affine3A>,
    pub deformers: Vec<Deformer>,
}

impl Body {
    /// `starting` is told each step of building the first mesh.
    pub fn new(sculpt: MeshAsset, finish: &MeshOptions, starting: &dyn Fn(usize)) -> Self {
        let MeshAsset {
            geometry,
            influences,
            targets,
            later_frames,
            ..
        } = sculpt;
        let (fit, vertex_count) = (geometry.sphere(), geometry.positions.len());
        let (first, repairs, descent) = Mesh::build(geometry, fit, finish, starting);
        // With one fit for all, patterns and hatching keep their place from frame to frame.
        let later = |geometry: Geometry| Arc::new(Mesh::build(geometry, fit, finish, &|_| ()).0);
        let mut frames = vec![Arc::new(first)];
        frames.par_extend(later_frames.into_par_iter().map(later));
        let rig = (!influences.is_empty() || !targets.is_empty())
            .then(|| Rig::new(descent, vertex_count, &influences, targets, fit.radius));
        Self {
            frames,
            repairs,
            rig,
        }
    }

    pub fn rest(&self) -> &Arc<Mesh> {
        &self.frames[0]
    }

    pub fn is_empty(&self) -> bool {
        self.frames
            .iter()
            .all(|frame| frame.topology.positions.is_empty())
    }

    /// A frame whose faces differ from the next one's holds until that is due.
    fn frame(&self, shaping: &DeformState) -> &Arc<Mesh> {
        const ALMOST_DUE: f64 = 1e-6;
        let number = shaping
            .weights
            .iter()
            .position(|&weight| weight > ALMOST_DUE);
        number
            .and_then(|number| self.frames.get(number))
            .unwrap_or(self.rest())
    }

    /// `None` if nothing moves from where its frame has it.
    fn plan<'a>(&'a self, shaping: &'a DeformState, eyes: &'a [Vec4]) -> Option<DeformPlan<'a>> {
        let is_posed =
            !shaping.joints.is_empty() || shaping.weights.iter().any(|&weight| weight != 0.0);
        let (rest, rig) = (self.frame(shaping), self.rig.as_ref().filter(|_| is_posed));
        (rig.is_some() || !shaping.deformers.is_empty()).then(|| DeformPlan {
            cage: rig.map_or(&rest.topology.positions, |rig| &rig.descent.cage),
            morphed: rig.and_then(|rig| rig.morphed(&shaping.weights)),
            influences: rig.map_or(&[], |rig| &rig.influences),
            joints: &shaping.joints,
            subdivisions: rig.map_or(&[], |rig| &rig.descent.levels),
            deformers: &shaping.deformers,
            rest,
            eyes,
        })
    }

    pub fn positions(&self, shaping: &DeformState) -> Arc<[Vec3]> {
        self.plan(shaping, &[])
            .map_or_else(|| self.frame(shaping).topology.positions.clone(), carry_out)
    }

    /// The `shaper` also looks for the contours from `eyes`.
    pub fn shaped(
        &self,
        shaper: Option<&dyn DeformBackend>,
        shaping: &DeformState,
        eyes: &[Vec4],
    ) -> Arc<Mesh> {
        let frame = self.frame(shaping);
        let Some(plan) = self.plan(shaping, eyes) else {
            return frame.clone();
        };
        Arc::new(match shaper.and_then(|shaper| shaper.shape(&plan)) {
            Some(deformation) => frame.with_deformation(deformation),
            None => frame.deformed(carry_out(plan)),
        })
    }

    /// A sequence whose faces change does not, since each frame would have to be sent anew.
    pub fn suits_a_shaper(&self) -> bool {
        self.frames.len() == 1 && self.rest().topology.corners.len() >= LARGE_TRIANGLES
    }
}

fn carry_out(plan: DeformPlan) -> Arc<[Vec3]> {
    let mut positions: Arc<[Vec3]> = plan.morphed.as_deref().unwrap_or(plan.cage).into();
    skin(Arc::make_mut(&mut positions), plan.influences, plan.joints);
    let mut positions = plan
        .subdivisions
        .iter()
        .fold(positions, |coarse, level| level.apply(&coarse).into());
    let deformers: Vec<_> = plan.deformers.iter().map(Deformer::as_function).collect();
    Arc::make_mut(&mut positions)
        .par_iter_mut()
        .with_min_len(VERTICES_PER_TASK)
        .for_each(|position| {
            let moved = deformers
                .iter()
                .fold(*position, |position, deform| deform(position));
            *position = if moved.is_finite() {
                moved.clamp_length_max(FARTHEST)
            } else {
                Vec3::ZERO
            };
        });
    positions
}

fn skin(positions: &mut [Vec3], influences: &[(u16, f32)], joints: &[Affine3A]) {
    if joints.is_empty() || influences.is_empty() {
        return;
    }
    let influences = influences.par_chunks(influences.len() / positions.len());
    let follow = |(position, influences): (&mut Vec3, &[(u16, f32)])| {
        let pull = |&(joint, weight): &(u16, f32)| {
            weight * (joints[usize::from(joint)].transform_point3(*position) - *position)
        };
        *position += influences
            .iter()
            .filter(|(_, weight)| *weight != 0.0)
            .map(pull)
            .sum::<Vec3>();
    };
    positions
        .par_iter_mut()
        .zip(influences)
        .with_min_len(VERTICES_PER_TASK)
        .for_each(follow);
}

impl Rig {
    fn new(
        descent: Descent,
        source_count: usize,
        influences: &[(u16, f32)],
        mut targets: Vec<MorphTarget>,
        radius: f64,
    ) -> Self {
        let mut in_cage = vec![None; source_count];
        (0..)
            .zip(&descent.origins)
            .for_each(|(vertex, &origin)| in_cage[origin as usize] = Some(vertex));
        let carried = |&(origin, offset): &(u32, Vec3)| {
            Some((
                in_cage[origin as usize]?,
                (offset.as_dvec3() / radius).as_vec3(),
            ))
        };
        targets
            .iter_mut()
            .for_each(|target| *target = target.iter().filter_map(carried).collect());
        let each = influences.len() / source_count.max(1);
        let influences = descent
            .origins
            .iter()
            .flat_map(|&origin| &influences[origin as usize * each..][..each]);
        Self {
            influences: influences.copied().collect(),
            descent,
            targets,
        }
    }

    /// The cage, if any target moves it.
    fn morphed(&self, weights: &[f64]) -> Option<Vec<Vec3>> {
        let mut morphed = None;
        for (target, &weight) in self
            .targets
            .iter()
            .zip(weights)
            .filter(|(_, weight)| **weight != 0.0)
        {
            let cage: &mut Vec<Vec3> = morphed.get_or_insert_with(|| self.descent.cage.to_vec());
            target
                .iter()
                .for_each(|&(vertex, offset)| cage[vertex as usize] += weight as f32 * offset);
        }
        morphed
    }
}
