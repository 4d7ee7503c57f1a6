//! The stochastic search for silhouettes (Kalnins §4.3.1). It needs no acceleration structure, but
//! it may miss a small loop for some frames.

use std::collections::BTreeSet;

use glam::Vec4;

use crate::base::random;
use crate::engine::mesh::{Face, Mesh};

/// Of n faces, this many times √n are tried at random.
const TRIAL_FACTOR: f32 = 4.0;

/// The faces, sorted, of each contour that passes through one of `seed_faces` or a random face.
pub fn faces_on_contour(mesh: &Mesh, eye: Vec4, seed_faces: &[Face]) -> Vec<Face> {
    let face_count = mesh.topology.corners.len() as u64;
    let trial_count = (TRIAL_FACTOR * (face_count as f32).sqrt()) as u64;
    // Seeded by the view, so that a still scene stays still.
    let mut seed = 0;
    for coordinate in eye.to_array() {
        seed = random::mix(seed, coordinate.to_bits().into());
    }

    let mut stack = seed_faces.to_vec();
    stack.retain(|face| u64::from(face.0) < face_count);
    for trial in 0..trial_count {
        stack.push(Face((random::mix(seed, trial) % face_count) as u32));
    }

    // Flood fill across the edges on which n·v changes sign.
    let mut found = BTreeSet::new();
    while let Some(face) = stack.pop() {
        let edges = face.edges();
        let is_front = edges.map(|corner| mesh.contour_function(corner, eye) >= 0.0);
        let is_on_contour = is_front != [is_front[0]; 3];
        if !is_on_contour || !found.insert(face) {
            continue;
        }
        for (i, edge) in edges.into_iter().enumerate() {
            if is_front[i] != is_front[(i + 1) % 3]
                && let Some(twin) = mesh.smooth_twin(edge)
            {
                stack.push(twin.face());
            }
        }
    }
    found.into_iter().collect()
}
