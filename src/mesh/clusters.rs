//! Finds every face on the contour. Normal cones skip whole clusters of faces.

use glam::{Vec3, Vec4};
use rayon::prelude::*;

use super::normals::Wedges;
use super::topology::{Face, Topology};

const CLUSTER_FACES: usize = 32;
/// Fewer clusters than this are not worth handing to another thread.
const CLUSTERS_PER_TASK: usize = 1024;
/// Widens the cone test past any rounding error.
const CONE_SLACK: f32 = 1e-3;
/// How far apart, in radii, two faces with perpendicular normals count as being when clustering.
const NORMAL_WEIGHT: f32 = 0.25;

/// An order of the faces in which each run of `CLUSTER_FACES` lies close together and faces one way.
pub fn compact_order(positions: &[Vec3], corners: &[[u32; 3]]) -> Vec<Face> {
    let features = |(face, corners): (usize, &[u32; 3])| {
        let [a, b, c] = corners.map(|vertex| positions[vertex as usize]);
        let normal = (b - a).cross(c - a).normalize_or_zero();
        ([(a + b + c) / 3.0, NORMAL_WEIGHT * normal].map(|part| part.to_array()), Face(face as u32))
    };
    let mut faces: Vec<([[f32; 3]; 2], Face)> = corners.par_iter().enumerate().map(features).collect();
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
    let ranges = faces.iter().fold([[Vec3::MAX, Vec3::MIN]; 2], |ranges, (features, _)| {
        [0, 1].map(|part| {
            [ranges[part][0].min(features[part].into()), ranges[part][1].max(features[part].into())]
        })
    });
    let extent = |&axis: &usize| (ranges[axis / 3][1] - ranges[axis / 3][0])[axis % 3];
    let axis = (0..6).max_by(|a, b| extent(a).total_cmp(&extent(b))).unwrap_or_default();
    let middle = middle_of(faces.len());
    faces
        .select_nth_unstable_by(middle, |a, b| a.0.as_flattened()[axis].total_cmp(&b.0.as_flattened()[axis]));
    let (left, right) = faces.split_at_mut(middle);
    rayon::join(|| split_at_medians(left), || split_at_medians(right));
}

/// Bounds the positions of a cluster by a sphere, and its normals by a cone.
struct Cone {
    centre: Vec3,
    radius: f32,
    axis: Vec3,
    cosine: f32,
    sine: f32,
}

impl Cone {
    fn around(corners: &[(Vec3, Vec3)]) -> Self {
        let centre = corners.iter().map(|(position, _)| position).sum::<Vec3>() / corners.len() as f32;
        let axis = corners.iter().map(|(_, normal)| normal).sum::<Vec3>().normalize_or_zero();
        let radius = corners.iter().map(|(position, _)| position.distance(centre)).fold(0.0, f32::max);
        let cosine = corners.iter().map(|(_, normal)| normal.dot(axis)).fold(1.0, f32::min).max(0.0);
        Self { centre, radius, axis, cosine, sine: (1.0 - cosine * cosine).sqrt() }
    }

    /// With θ between the axis and the eye, and α the cone's half angle, every normal has
    /// |n·(eye − centre)| ≥ d·cos(θ + α). If that exceeds the radius, g has one sign throughout.
    fn may_hold_contour(&self, eye: Vec4) -> bool {
        let to_eye = eye.truncate() - eye.w * self.centre;
        let along = self.axis.dot(to_eye).abs();
        let across = self.axis.cross(to_eye).length();
        along * self.cosine - across * self.sine <= eye.w * self.radius + CONE_SLACK * (along + across)
    }
}

pub struct Clusters(Vec<Cone>);

impl Clusters {
    pub fn new(topology: &Topology, wedges: &Wedges) -> Self {
        let cone = |scratch: &mut Vec<(Vec3, Vec3)>, (faces, of_corner): (&[[u32; 3]], &[u32])| {
            scratch.clear();
            scratch.extend(faces.as_flattened().iter().zip(of_corner).map(|(&vertex, &wedge)| {
                (topology.positions[vertex as usize], wedges.planes[wedge as usize].truncate())
            }));
            Cone::around(scratch)
        };
        let clusters =
            topology.corners.par_chunks(CLUSTER_FACES).zip(wedges.of_corner.par_chunks(3 * CLUSTER_FACES));
        Self(clusters.with_min_len(CLUSTERS_PER_TASK).map_init(Vec::new, cone).collect())
    }

    pub fn faces_on_contour(&self, wedges: &Wedges, eye: Vec4) -> Vec<Face> {
        let (of_face, _) = wedges.of_corner.as_chunks::<3>();
        let is_mixed = |&face: &usize| {
            let [a, b, c] = of_face[face].map(|wedge| wedges.planes[wedge as usize].dot(eye) < 0.0);
            (a ^ b) | (b ^ c)
        };
        let search = |(task, cones): (usize, &[Cone])| {
            let mut found = Vec::new();
            for (i, _) in cones.iter().enumerate().filter(|(_, cone)| cone.may_hold_contour(eye)) {
                let first = (task * CLUSTERS_PER_TASK + i) * CLUSTER_FACES;
                let faces = first..of_face.len().min(first + CLUSTER_FACES);
                found.extend(faces.filter(is_mixed).map(|face| Face(face as u32)));
            }
            found
        };
        self.0.par_chunks(CLUSTERS_PER_TASK).enumerate().map(search).collect::<Vec<_>>().concat()
    }
}
