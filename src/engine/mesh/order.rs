//! Puts faces in an order in which runs of them make compact clusters.

use glam::Vec3;
use rayon::prelude::*;

use super::topology::Face;

/// As many as a mask has bits.
pub const CLUSTER_FACES: usize = u32::BITS as usize;
/// How far apart, in radii, two faces with perpendicular normals count as being when clustering.
const NORMAL_WEIGHT: f32 = 0.25;

/// An order of the faces in which each run of `CLUSTER_FACES` lies close together and faces one way.
pub fn compact_order(positions: &[Vec3], corners: &[[u32; 3]]) -> Vec<Face> {
    let features = |(face, corners): (usize, &[u32; 3])| {
        let [a, b, c] = corners.map(|vertex| positions[vertex as usize]);
        let normal = (b - a).cross(c - a).normalize_or_zero();
        (
            [(a + b + c) / 3.0, NORMAL_WEIGHT * normal].map(|part| part.to_array()),
            Face(face as u32),
        )
    };
    let mut faces: Vec<([[f32; 3]; 2], Face)> =
        corners.par_iter().enumerate().map(features).collect();
    split_at_medians(&mut faces);
    faces.iter().map(|&(_, face)| face).collect()
}

/// Where that order divides a run of `count` faces into two compact halves.
pub fn middle_of(count: usize) -> usize {
    (count / 2).next_multiple_of(CLUSTER_FACES)
}

fn split_at_medians(faces: &mut [([[f32; 3]; 2], Face)]) {
    if faces.len() <= CLUSTER_FACES {
        return;
    }
    let ranges = faces
        .iter()
        .fold([[Vec3::MAX, Vec3::MIN]; 2], |ranges, (features, _)| {
            [0, 1].map(|part| {
                [
                    ranges[part][0].min(features[part].into()),
                    ranges[part][1].max(features[part].into()),
                ]
            })
        });
    let extent = |&axis: &usize| (ranges[axis / 3][1] - ranges[axis / 3][0])[axis % 3];
    let axis = (0..6)
        .max_by(|a, b| extent(a).total_cmp(&extent(b)))
        .unwrap_or_default();
    let middle = middle_of(faces.len());
    faces.select_nth_unstable_by(middle, |a, b| {
        a.0.as_flattened()[axis].total_cmp(&b.0.as_flattened()[axis])
    });
    let (left, right) = faces.split_at_mut(middle);
    rayon::join(|| split_at_medians(left), || split_at_medians(right));
}
