//! Sorts faces so that consecutive ones form compact clusters.
//!
//! The order is that of a k-d tree over six coordinates: each face's centroid and its normal.

use glam::Vec3;
use rayon::prelude::*;

use super::topology::Face;

/// The faces in one cluster: one for each bit of a mask.
pub const CLUSTER_FACES: usize = u32::BITS as usize;
/// The scale of normals against positions, in radii: it weighs facing one way against lying close.
const NORMAL_WEIGHT: f32 = 0.25;

/// A face, and the coordinates that it is sorted by.
struct KeyedFace {
    /// The centroid, and then the weighted normal.
    coordinates: [f32; 6],
    face: Face,
}

/// An order of the faces in which each run of [`CLUSTER_FACES`] lies close together and faces one
/// way.
pub fn compact_order(positions: &[Vec3], corners: &[[u32; 3]]) -> Vec<Face> {
    let keyed = |(face, corners): (usize, &[u32; 3])| {
        let [a, b, c] = corners.map(|vertex| positions[vertex as usize]);
        let centroid = (a + b + c) / 3.0;
        let normal = NORMAL_WEIGHT * (b - a).cross(c - a).normalize_or_zero();
        KeyedFace {
            coordinates: [
                centroid.x, centroid.y, centroid.z, normal.x, normal.y, normal.z,
            ],
            face: Face(face as u32),
        }
    };
    let mut faces: Vec<KeyedFace> = corners.par_iter().enumerate().map(keyed).collect();
    split_at_medians(&mut faces);
    faces.iter().map(|keyed| keyed.face).collect()
}

/// The index at which [`compact_order`] divides a run of `count` faces into two compact halves.
pub fn split_index(count: usize) -> usize {
    (count / 2).next_multiple_of(CLUSTER_FACES)
}

fn split_at_medians(faces: &mut [KeyedFace]) {
    if faces.len() <= CLUSTER_FACES {
        return;
    }
    let axis = widest_axis(faces);
    let middle = split_index(faces.len());
    faces.select_nth_unstable_by(middle, |a, b| {
        a.coordinates[axis].total_cmp(&b.coordinates[axis])
    });
    let (left, right) = faces.split_at_mut(middle);
    rayon::join(|| split_at_medians(left), || split_at_medians(right));
}

/// The coordinate in which the faces are spread the widest.
fn widest_axis(faces: &[KeyedFace]) -> usize {
    // One box for the centroids, and one for the normals.
    let mut low = [Vec3::MAX; 2];
    let mut high = [Vec3::MIN; 2];
    for face in faces {
        for part in 0..2 {
            let point = Vec3::from_slice(&face.coordinates[3 * part..]);
            low[part] = low[part].min(point);
            high[part] = high[part].max(point);
        }
    }
    let extent = |axis: usize| (high[axis / 3] - low[axis / 3])[axis % 3];
    (0..6)
        .max_by(|&a, &b| extent(a).total_cmp(&extent(b)))
        .unwrap_or_default()
}
