//! Finds every face on the contour: normal cones skip whole clusters, and the rest are tested
//! eight at a time.

use glam::Vec3;
use rayon::prelude::*;
use wide::f32x8;

use super::normals::Wedges;
use super::topology::{Face, Topology};

const LANES: usize = 8;
const CLUSTER_FACES: usize = 4 * LANES;
/// Fewer clusters than this are not worth handing to another thread.
const CLUSTERS_PER_TASK: usize = 1024;
/// Widens the cone test past any rounding error.
const CONE_SLACK: f32 = 1e-3;
/// How far apart, in radii, two faces with perpendicular normals count as being when clustering.
const NORMAL_WEIGHT: f32 = 0.25;

/// An order of the faces in which each run of `CLUSTER_FACES` lies close together and faces one way.
pub fn compact_order(topology: &Topology) -> Vec<Face> {
    let features =
        |face: Face| [topology.centroid(face), NORMAL_WEIGHT * topology.normal(face)].map(|v| v.to_array());
    let mut faces: Vec<([[f32; 3]; 2], Face)> = topology.faces().map(|face| (features(face), face)).collect();
    split_at_medians(&mut faces);
    faces.into_iter().map(|(_, face)| face).collect()
}

fn split_at_medians(faces: &mut [([[f32; 3]; 2], Face)]) {
    if faces.len() <= CLUSTER_FACES {
        return;
    }
    let extent = |axis: usize| {
        let values = faces.iter().map(|(features, _)| features.as_flattened()[axis]);
        let (low, high) =
            values.fold((f32::MAX, f32::MIN), |(low, high), value| (low.min(value), high.max(value)));
        (high - low, axis)
    };
    let axis = (0..6).map(extent).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, axis)| axis);
    let middle = (faces.len() / 2).next_multiple_of(CLUSTER_FACES);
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
    fn may_hold_contour(&self, eye: Vec3) -> bool {
        let to_eye = eye - self.centre;
        let along = self.axis.dot(to_eye).abs();
        let across = self.axis.cross(to_eye).length();
        along * self.cosine - across * self.sine <= self.radius + CONE_SLACK * (along + across)
    }
}

/// The tangent planes (nx, ny, nz, n·p) at the three corners of eight faces.
type Planes = [[f32x8; 4]; 3];

pub struct Clusters {
    cones: Vec<Cone>,
    planes: Vec<Planes>,
}

impl Clusters {
    pub fn new(topology: &Topology, wedges: &Wedges) -> Self {
        let corners: Vec<(Vec3, Vec3)> =
            topology.edges().map(|edge| (topology.start(edge), wedges.normal(edge))).collect();
        let planes = corners.chunks(3 * LANES).map(|corners| {
            // Lanes past the last face hold zeros, whose signs agree.
            let plane =
                |index: usize| corners.get(index).map_or([0.0; 4], |&(p, n)| n.extend(n.dot(p)).to_array());
            [0, 1, 2].map(|corner| {
                [0, 1, 2, 3]
                    .map(|term| f32x8::from_array(std::array::from_fn(|lane| plane(3 * lane + corner)[term])))
            })
        });
        Self {
            planes: planes.collect(),
            cones: corners.chunks(3 * CLUSTER_FACES).map(Cone::around).collect(),
        }
    }

    pub fn faces_on_contour(&self, eye: Vec3) -> Vec<Face> {
        let search = |(task, cones): (usize, &[Cone])| {
            let mut faces = Vec::new();
            for (i, _) in cones.iter().enumerate().filter(|(_, cone)| cone.may_hold_contour(eye)) {
                self.search_cluster(task * CLUSTERS_PER_TASK + i, eye, &mut faces);
            }
            faces
        };
        self.cones.par_chunks(CLUSTERS_PER_TASK).enumerate().map(search).collect::<Vec<_>>().concat()
    }

    fn search_cluster(&self, cluster: usize, eye: Vec3, faces: &mut Vec<Face>) {
        let [x, y, z] = eye.to_array().map(f32x8::splat);
        let first = cluster * CLUSTER_FACES / LANES;
        for (block, planes) in self.planes.iter().enumerate().skip(first).take(CLUSTER_FACES / LANES) {
            let [a, b, c] = planes.map(|[nx, ny, nz, offset]| {
                (nx * x + ny * y + nz * z - offset).simd_lt(f32x8::ZERO).to_bitmask()
            });
            let mut mixed = (a ^ b) | (b ^ c);
            while mixed != 0 {
                faces.push(Face((block * LANES) as u32 + mixed.trailing_zeros()));
                mixed &= mixed - 1;
            }
        }
    }
}
