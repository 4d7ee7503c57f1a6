//! The stochastic search for silhouettes (Kalnins §4.3.1). It needs no structure beside the mesh,
//! and it may miss a small loop for some frames.

use std::collections::BTreeSet;

use glam::Vec4;

use crate::base::random;
use crate::engine::mesh::{Face, Mesh};

/// Of n faces, this many times √n are tried.
const TRIALS: f32 = 4.0;

/// In order, the faces of each loop that passes through one of `known`, or through a random face.
pub fn faces_on_contour(mesh: &Mesh, eye: Vec4, known: &[Face]) -> Vec<Face> {
    let count = mesh.topology.corners.len() as u64;
    // Seeded by the view, so that a still scene stays still.
    let seed = eye
        .to_array()
        .into_iter()
        .fold(0, |seed, part| random::mix(seed, part.to_bits().into()));
    let trials = (0..(TRIALS * (count as f32).sqrt()) as u64)
        .map(|i| Face((random::mix(seed, i) % count) as u32));
    let mut waiting: Vec<Face> = known
        .iter()
        .copied()
        .filter(|face| u64::from(face.0) < count)
        .chain(trials)
        .collect();
    let mut found = BTreeSet::new();
    while let Some(face) = waiting.pop() {
        let is_front = face.edges().map(|corner| mesh.facing(corner, eye) >= 0.0);
        if is_front != [is_front[0]; 3] && found.insert(face) {
            let crossed = (0..3).filter(|&i| is_front[i] != is_front[(i + 1) % 3]);
            waiting.extend(
                crossed
                    .filter_map(|i| mesh.smooth_twin(face.edges()[i]))
                    .map(|twin| twin.face()),
            );
        }
    }
    found.into_iter().collect()
}
