//! The normals that surfaces are shaded and hatched by.
//!
//! They start as the file's normals where there are any, and are low-pass filtered to remove the
//! noise of a scan. Contours use the unfiltered normals of the geometry, in [`Wedges`].

use glam::Vec3;
use rayon::prelude::*;

use super::components::Components;
use super::creases::{FaceShading, FileNormals};
use super::normals::{FACES_PER_TASK, Wedges};
use super::topology::Topology;

/// Bumps smaller than this, in radii of their component, do not show in the smoothed normals.
const SMOOTHING_RADIUS: f32 = 0.03;
const MAX_SMOOTHING_PASSES: f32 = 24.0;
/// A file's normal is not believed if its cosine to the geometry's normal is under this.
const MIN_PLAUSIBLE_COSINE: f32 = 0.3;
/// Of the flat faces at a wedge, those with less than this fraction of the largest one's area do not
/// count. A panel thus stays flat beside the narrow strips of its bevel.
const MIN_FLAT_AREA_FRACTION: f32 = 0.2;

/// A wedge's normal before the filter.
#[derive(Clone, Copy, Default)]
pub struct GivenNormal {
    /// A unit vector, or zero where the geometry's normal is to be used.
    direction: Vec3,
    /// Whether the wedge is a corner of a flat face, which the filter must leave flat.
    is_pinned: bool,
}

/// The given normal of each wedge. Empty if all faces have computed normals.
pub fn given_normals(
    wedges: &Wedges,
    file: &FileNormals,
    shading: &[FaceShading],
) -> Vec<GivenNormal> {
    if shading
        .iter()
        .all(|&shading| shading == FaceShading::Computed)
    {
        return Vec::new();
    }
    let topology = file.topology;
    let mut largest_flat_areas = vec![0.0_f32; wedges.vertices.len()];
    for corner in topology.edges() {
        if shading[corner.face().0 as usize] == FaceShading::Flat {
            let largest = &mut largest_flat_areas[wedges.of_corner[corner.index()] as usize];
            *largest = largest.max(topology.area_vector(corner.face()).length());
        }
    }

    let mut given = vec![GivenNormal::default(); wedges.vertices.len()];
    for corner in topology.edges() {
        let wedge = wedges.of_corner[corner.index()] as usize;
        let sum = &mut given[wedge];
        sum.is_pinned = largest_flat_areas[wedge] > 0.0;
        match shading[corner.face().0 as usize] {
            FaceShading::Flat => {
                let area_vector = topology.area_vector(corner.face());
                if area_vector.length() > MIN_FLAT_AREA_FRACTION * largest_flat_areas[wedge] {
                    sum.direction += area_vector;
                }
            }
            FaceShading::FromFile if !sum.is_pinned => {
                let normal = file.at(corner).unwrap_or_default();
                // The sign is that of the repaired surface, which may have been turned over.
                let cosine = normal.dot(wedges.normal(corner));
                if cosine.abs() > MIN_PLAUSIBLE_COSINE {
                    sum.direction += cosine.signum() * normal;
                }
            }
            _ => {}
        }
    }
    for normal in &mut given {
        normal.direction = normal.direction.normalize_or_zero();
    }
    given
}

/// Each wedge's normal, diffused over [`SMOOTHING_RADIUS`].
pub fn smoothed(
    topology: &Topology,
    wedges: &Wedges,
    components: &Components,
    given: &[GivenNormal],
) -> Vec<Vec3> {
    let mut normals = wedges.unit_normals();
    let mut passes = passes_of_wedges(topology, wedges, components);
    for (wedge, given) in given.iter().enumerate() {
        if given.direction != Vec3::ZERO {
            normals[wedge] = given.direction;
        }
        if given.is_pinned {
            passes[wedge] = 0;
        }
    }

    for pass in 0..passes.iter().copied().max().unwrap_or(0) {
        let sums = wedges.sum_over_faces(|_, wedges| {
            let face_sum = wedges.iter().map(|&wedge| normals[wedge as usize]).sum();
            [face_sum; 3]
        });
        let updates = (&mut normals, sums, &passes).into_par_iter();
        updates
            .with_min_len(FACES_PER_TASK)
            .for_each(|(normal, sum, &passes)| {
                if pass < passes {
                    *normal = sum.normalize_or_zero();
                }
            });
    }
    normals
}

/// For each wedge, how many passes of diffusion its component needs.
fn passes_of_wedges(topology: &Topology, wedges: &Wedges, components: &Components) -> Vec<u8> {
    let groups = &components.groups;
    let mut total_lengths = vec![0.0_f32; groups.count];
    let mut face_counts = vec![0_u32; groups.count];
    for face in topology.faces() {
        total_lengths[groups.of(face)] += topology.mean_edge_length(face);
        face_counts[groups.of(face)] += 1;
    }

    let mut passes = vec![0; wedges.vertices.len()];
    for corner in topology.edges() {
        let group = groups.of(corner.face());
        let edge_length = total_lengths[group] / face_counts[group] as f32;
        let radius_in_edges = SMOOTHING_RADIUS * components.radius_at(corner.face()) / edge_length;
        // Diffusion spreads with the square root of its steps.
        let count = radius_in_edges.powi(2).min(MAX_SMOOTHING_PASSES);
        passes[wedges.of_corner[corner.index()] as usize] = count as u8;
    }
    passes
}
