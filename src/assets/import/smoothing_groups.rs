//! Turns OBJ's smoothing groups into normals, which is the form in which the engine reads them.
//!
//! The faces of one group share a normal wherever they meet. A face in no group is flat.

use std::collections::HashMap;

use glam::DVec3;

use super::polygons::PolygonMesh;
use crate::engine::mesh::PackedNormal;

/// The group of the faces after `s off` or `s 0`.
pub const NO_GROUP: u32 = 0;

/// The faces from one `s` statement up to the next.
pub struct SmoothingRun {
    pub first_face: usize,
    pub group: u32,
}

/// The normal at each corner of `mesh`. Empty if no face is in a group: exporters write `s off` by
/// default, so it says nothing of what the artist wanted.
pub fn corner_normals(mesh: &PolygonMesh, runs: &[SmoothingRun]) -> Vec<PackedNormal> {
    if runs.iter().all(|run| run.group == NO_GROUP) {
        return Vec::new();
    }
    // Corners meet by their position, since exporters repeat a vertex along a texture's seam.
    let mut slot_of_key: HashMap<([u64; 3], u32), usize> = HashMap::new();
    let mut sums: Vec<DVec3> = Vec::new();
    let mut slot_of_corner = Vec::with_capacity(mesh.corners.len());
    let mut start = 0;
    for (face, &end) in mesh.face_ends.iter().enumerate() {
        let run_count = runs.partition_point(|run| run.first_face <= face);
        let group = runs[..run_count].last().map_or(NO_GROUP, |run| run.group);
        let polygon = &mesh.corners[start..end as usize];
        let normal = polygon_normal(polygon, &mesh.positions);
        for &vertex in polygon {
            // Adding zero turns −0 into 0.
            let position_bits = (mesh.positions[vertex as usize] + 0.0)
                .to_array()
                .map(f64::to_bits);
            let slot = match group {
                NO_GROUP => sums.len(),
                _ => *slot_of_key
                    .entry((position_bits, group))
                    .or_insert(sums.len()),
            };
            sums.resize(sums.len().max(slot + 1), DVec3::ZERO);
            sums[slot] += normal;
            slot_of_corner.push(slot);
        }
        start = end as usize;
    }
    let pack = |slot: usize| PackedNormal::new(sums[slot].as_vec3());
    slot_of_corner.into_iter().map(pack).collect()
}

/// The unit normal of a polygon's best plane, or zero if it has no area.
fn polygon_normal(polygon: &[u32], positions: &[DVec3]) -> DVec3 {
    let offset = |vertex: u32| positions[vertex as usize] - positions[polygon[0] as usize];
    let sides = polygon.array_windows();
    let doubled_area: DVec3 = sides.map(|&[a, b]| offset(a).cross(offset(b))).sum();
    doubled_area.normalize_or_zero()
}
