//! A mesh together with all that can change its shape.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rayon::prelude::*;

use super::asset::{MorphTarget, Sculpt};
use super::deform::Deformer;
use crate::mesh::{Descent, Finish, Geometry, Mesh, Repairs};

/// A vertex is held within this many radii, whatever its joints and deformers do.
const FARTHEST: f32 = 1e6;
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
pub struct Shaping {
    pub weights: Vec<f64>,
    /// Within the mesh's own space.
    pub joints: Vec<Affine3A>,
    pub deformers: Vec<Deformer>,
}

impl Body {
    /// `starting` is told each step of building the first mesh.
    pub fn new(sculpt: Sculpt, finish: &Finish, starting: &dyn Fn(usize)) -> Self {
        let Sculpt { geometry, influences, targets, later_frames, .. } = sculpt;
        let (fit, vertex_count) = (geometry.sphere(), geometry.positions.len());
        let (first, repairs, descent) = Mesh::build(geometry, fit, finish, starting);
        // With one fit for all, patterns and hatching keep their place from frame to frame.
        let later = |geometry: Geometry| Arc::new(Mesh::build(geometry, fit, finish, &|_| ()).0);
        let mut frames = vec![Arc::new(first)];
        frames.par_extend(later_frames.into_par_iter().map(later));
        let rig = (!influences.is_empty() || !targets.is_empty())
            .then(|| Rig::new(descent, vertex_count, &influences, targets, fit.radius));
        Self { frames, repairs, rig }
    }

    pub fn rest(&self) -> &Arc<Mesh> {
        &self.frames[0]
    }

    pub fn is_empty(&self) -> bool {
        self.frames.iter().all(|frame| frame.topology.positions.is_empty())
    }

    /// A frame whose faces differ from the next one's holds until that is due.
    fn frame(&self, shaping: &Shaping) -> &Arc<Mesh> {
        const ALMOST_DUE: f64 = 1e-6;
        let number = shaping.weights.iter().position(|&weight| weight > ALMOST_DUE);
        number.and_then(|number| self.frames.get(number)).unwrap_or(self.rest())
    }

    /// `None` if they are where its frame has them.
    fn moved_positions(&self, shaping: &Shaping) -> Option<Vec<Vec3>> {
        let is_posed = !shaping.joints.is_empty() || shaping.weights.iter().any(|&weight| weight != 0.0);
        let mut positions = match self.rig.as_ref().filter(|_| is_posed) {
            Some(rig) => rig.posed(shaping),
            None if shaping.deformers.is_empty() => return None,
            None => self.frame(shaping).topology.positions.to_vec(),
        };
        let deformers: Vec<_> = shaping.deformers.iter().map(Deformer::as_function).collect();
        positions.par_iter_mut().with_min_len(VERTICES_PER_TASK).for_each(|position| {
            let moved = deformers.iter().fold(*position, |position, deform| deform(position));
            *position = if moved.is_finite() { moved.clamp_length_max(FARTHEST) } else { Vec3::ZERO };
        });
        Some(positions)
    }

    pub fn positions(&self, shaping: &Shaping) -> Arc<[Vec3]> {
        self.moved_positions(shaping)
            .map_or_else(|| self.frame(shaping).topology.positions.clone(), Arc::from)
    }

    pub fn shaped(&self, shaping: &Shaping) -> Arc<Mesh> {
        let frame = self.frame(shaping);
        self.moved_positions(shaping)
            .map_or_else(|| frame.clone(), |positions| Arc::new(frame.deformed(positions)))
    }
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
        (0..).zip(&descent.origins).for_each(|(vertex, &origin)| in_cage[origin as usize] = Some(vertex));
        let carried = |&(origin, offset): &(u32, Vec3)| {
            Some((in_cage[origin as usize]?, (offset.as_dvec3() / radius).as_vec3()))
        };
        targets.iter_mut().for_each(|target| *target = target.iter().filter_map(carried).collect());
        let each = influences.len() / source_count.max(1);
        let influences =
            descent.origins.iter().flat_map(|&origin| &influences[origin as usize * each..][..each]);
        Self { influences: influences.copied().collect(), descent, targets }
    }

    /// Morphs, then the skin, then subdivision.
    fn posed(&self, shaping: &Shaping) -> Vec<Vec3> {
        let mut positions = self.descent.cage.to_vec();
        for (target, &weight) in
            self.targets.iter().zip(&shaping.weights).filter(|(_, weight)| **weight != 0.0)
        {
            target.iter().for_each(|&(vertex, offset)| positions[vertex as usize] += weight as f32 * offset);
        }
        if !shaping.joints.is_empty() && !self.influences.is_empty() {
            let influences = self.influences.par_chunks(self.influences.len() / positions.len());
            positions.par_iter_mut().zip(influences).with_min_len(VERTICES_PER_TASK).for_each(
                |(position, influences)| {
                    let pull = |&(joint, weight): &(u16, f32)| {
                        weight * (shaping.joints[usize::from(joint)].transform_point3(*position) - *position)
                    };
                    *position +=
                        influences.iter().filter(|(_, weight)| *weight != 0.0).map(pull).sum::<Vec3>();
                },
            );
        }
        self.descent.refine(positions)
    }
}
