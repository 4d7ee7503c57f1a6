//! Finds every face on the contour. Normal cones cull whole clusters of faces, and groups of
//! clusters.
//!
//! Within a cluster each wedge is tested once, four at a time with SIMD. A wedge has a mask of the
//! faces that it is a corner of. A face is on the contour if it is in the mask of a front-facing
//! wedge and in the mask of a back-facing one.

use std::ops::Range;
use std::sync::Arc;

use glam::{Vec3, Vec4};
use rayon::prelude::*;
use wide::{f32x4, u32x4};

use super::MeshLifetime;
use super::face_order::CLUSTER_FACES;
use super::normals::Wedges;
use super::topology::{Face, Topology};
use crate::base::bits::set_bits;

const CLUSTERS_PER_GROUP: usize = 16;
/// The mask of every cluster in a group.
const ALL_CLUSTERS: u32 = (1 << CLUSTERS_PER_GROUP) - 1;
/// Fewer groups than this are not worth handing to another thread.
const GROUPS_PER_TASK: usize = 32;
/// Widens the cone test past any rounding error.
const CONE_SLACK: f32 = 1e-3;

/// Bounds the positions of a cluster by a sphere, and its normals by a cone.
struct NormalCone {
    centre: Vec3,
    radius: f32,
    axis: Vec3,
    cos_half_angle: f32,
    sin_half_angle: f32,
}

impl NormalCone {
    fn around(positions: &[Vec3], normals: &[Vec3]) -> Self {
        let centre = positions.iter().sum::<Vec3>() / positions.len() as f32;
        let distances = positions.iter().map(|position| position.distance(centre));
        let radius = distances.fold(0.0, f32::max);

        let axis = normals.iter().sum::<Vec3>().normalize_or_zero();
        let cosines = normals.iter().map(|normal| normal.dot(axis));
        let cos_half_angle = cosines.fold(1.0, f32::min).max(0.0);
        let sin_half_angle = (1.0 - cos_half_angle * cos_half_angle).sqrt();
        Self {
            centre,
            radius,
            axis,
            cos_half_angle,
            sin_half_angle,
        }
    }

    /// Whether the contour function g may change sign within these bounds.
    ///
    /// With θ between the axis and the eye, α the cone's half angle and d the eye's distance, every
    /// normal has |n·(eye − centre)| ≥ d·cos(θ + α). If that exceeds the radius, g has one sign.
    fn may_hold_contour(&self, eye: Vec4) -> bool {
        let to_eye = eye.truncate() - eye.w * self.centre;
        let along = self.axis.dot(to_eye).abs();
        let across = self.axis.cross(to_eye).length();
        let lower_bound = along * self.cos_half_angle - across * self.sin_half_angle;
        lower_bound <= eye.w * self.radius + CONE_SLACK * (along + across)
    }
}

/// Four wedges of a cluster, one in each SIMD lane.
struct WedgePacket {
    wedges: [u32; 4],
    /// For each wedge, a bit for each of the cluster's faces that it is a corner of.
    face_masks: u32x4,
}

/// Up to [`CLUSTERS_PER_GROUP`] consecutive clusters.
struct ClusterGroup {
    packets: Box<[WedgePacket]>,
    /// The index of each cluster's first packet, and then the number of packets.
    starts: [u16; CLUSTERS_PER_GROUP + 1],
}

impl ClusterGroup {
    /// `corner_wedges` has the wedge at each corner of the group's faces.
    fn new(corner_wedges: &[u32]) -> Self {
        let mut packets = Vec::new();
        let mut starts = [0; CLUSTERS_PER_GROUP + 1];
        let mut members: Vec<(u32, u32)> = Vec::new();
        for (cluster, corner_wedges) in corner_wedges.chunks(3 * CLUSTER_FACES).enumerate() {
            members.clear();
            for (corner, &wedge) in corner_wedges.iter().enumerate() {
                let face_mask = 1 << (corner / 3);
                members.push((wedge, face_mask));
            }
            // Keep one entry for each wedge, with the union of its masks.
            members.sort_unstable_by_key(|&(wedge, _)| wedge);
            members.dedup_by(|(wedge, mask), (kept_wedge, kept_mask)| {
                let is_repeat = wedge == kept_wedge;
                if is_repeat {
                    *kept_mask |= *mask;
                }
                is_repeat
            });
            for four in members.chunks(4) {
                // Spare lanes repeat the last wedge.
                let lanes = [0, 1, 2, 3].map(|lane| four[lane.min(four.len() - 1)]);
                packets.push(WedgePacket {
                    wedges: lanes.map(|(wedge, _)| wedge),
                    face_masks: lanes.map(|(_, mask)| mask).into(),
                });
            }
            starts[cluster + 1..].fill(packets.len() as u16);
        }
        Self {
            packets: packets.into(),
            starts,
        }
    }

    fn packets_of(&self, clusters: Range<usize>) -> &[WedgePacket] {
        &self.packets[self.starts[clusters.start].into()..self.starts[clusters.end].into()]
    }

    fn fit_cones(&self, topology: &Topology, wedges: &Wedges) -> GroupCones {
        let position = |wedge: u32| topology.positions[wedges.vertices[wedge as usize] as usize];
        let normal = |wedge: u32| wedges.planes[wedge as usize].truncate();
        let cone_around = |clusters: Range<usize>| {
            let members = self
                .packets_of(clusters)
                .iter()
                .flat_map(|packet| packet.wedges);
            let positions: Vec<Vec3> = members.clone().map(position).collect();
            let normals: Vec<Vec3> = members.map(normal).collect();
            NormalCone::around(&positions, &normals)
        };
        GroupCones {
            group: cone_around(0..CLUSTERS_PER_GROUP),
            clusters: std::array::from_fn(|cluster| cone_around(cluster..cluster + 1)),
        }
    }

    /// The mask of a cluster's faces that have both a front-facing and a back-facing corner.
    fn contour_faces(&self, cluster: usize, planes: &[Vec4], eye: Vec4) -> u32 {
        let terms = |wedge: u32| f32x4::from_array((planes[wedge as usize] * eye).to_array());
        let mut back = u32x4::ZERO;
        let mut front = u32x4::ZERO;
        for packet in self.packets_of(cluster..cluster + 1) {
            let [a, b, c, d] = packet.wedges;
            let [x, y, z, w] = f32x4::transpose([terms(a), terms(b), terms(c), terms(d)]);
            // In the same order as in `Mesh::contour_function`, since the two must round alike.
            let facing = (x + z) + (y + w);
            let is_back: u32x4 = bytemuck::cast(facing.simd_lt(0.0));
            back |= packet.face_masks & is_back;
            front |= packet.face_masks & !is_back;
        }
        let union = |masks: u32x4| masks.to_array().into_iter().fold(0, |all, mask| all | mask);
        union(back) & union(front)
    }
}

/// The normal cone of a whole group, and of each of its clusters.
struct GroupCones {
    group: NormalCone,
    clusters: [NormalCone; CLUSTERS_PER_GROUP],
}

impl GroupCones {
    /// The mask of the clusters that may hold some of the contour.
    fn candidates(&self, eye: Vec4) -> u32 {
        if !self.group.may_hold_contour(eye) {
            return 0;
        }
        let mut mask = 0;
        for (cluster, cone) in self.clusters.iter().enumerate() {
            mask |= u32::from(cone.may_hold_contour(eye)) << cluster;
        }
        mask
    }
}

/// The clusters in which the GPU has found the contour for one eye. It may flag too many, but never
/// too few.
pub struct ContourCandidates {
    pub eye: Vec4,
    /// A word for each cluster, which is 0 if the cluster has none of the contour.
    pub flags: Vec<u32>,
}

impl ContourCandidates {
    /// The mask of the flagged clusters in one group.
    fn candidates(&self, group: usize) -> u32 {
        let flags = self
            .flags
            .chunks(CLUSTERS_PER_GROUP)
            .nth(group)
            .unwrap_or_default();
        let mut mask = 0;
        for (cluster, &flag) in flags.iter().enumerate() {
            mask |= u32::from(flag != 0) << cluster;
        }
        mask
    }
}

/// The acceleration structure for finding the contour of one pose.
pub struct Clusters {
    groups: Arc<[ClusterGroup]>,
    /// The cones of each group. Empty for a mesh or a pose that lasts one frame.
    cones: Box<[GroupCones]>,
    precomputed: Vec<ContourCandidates>,
}

impl Clusters {
    pub fn new(topology: &Topology, wedges: &Wedges, lifetime: MeshLifetime) -> Self {
        let corners_by_group = wedges
            .of_corner
            .par_chunks(3 * CLUSTER_FACES * CLUSTERS_PER_GROUP);
        let groups: Vec<ClusterGroup> = corners_by_group.map(ClusterGroup::new).collect();
        let fit = |group: &ClusterGroup| group.fit_cones(topology, wedges);
        let cones = match lifetime {
            MeshLifetime::Lasting => groups.par_iter().map(fit).collect(),
            MeshLifetime::OneFrame => Box::default(),
        };
        Self {
            groups: groups.into(),
            cones,
            precomputed: Vec::new(),
        }
    }

    /// The same clusters for a pose that lasts one frame, where fitting cones would cost far more
    /// than it saves.
    pub fn without_cones(&self, precomputed: Vec<ContourCandidates>) -> Self {
        Self {
            groups: self.groups.clone(),
            cones: Box::default(),
            precomputed,
        }
    }

    pub fn faces_on_contour(&self, wedges: &Wedges, eye: Vec4) -> Vec<Face> {
        let precomputed = self.precomputed.iter().find(|found| found.eye == eye);
        let candidates = |group: usize| match (precomputed, self.cones.get(group)) {
            (Some(precomputed), _) => precomputed.candidates(group),
            (None, Some(cones)) => cones.candidates(eye),
            (None, None) => ALL_CLUSTERS,
        };
        let search_group = |mut found: Vec<Face>, (index, group): (usize, &ClusterGroup)| {
            for cluster in set_bits(candidates(index)) {
                let first_face = (index * CLUSTERS_PER_GROUP + cluster) * CLUSTER_FACES;
                let faces = set_bits(group.contour_faces(cluster, &wedges.planes, eye));
                found.extend(faces.map(|face| Face((first_face + face) as u32)));
            }
            found
        };
        let groups = self
            .groups
            .par_iter()
            .enumerate()
            .with_min_len(GROUPS_PER_TASK);
        let found_by_task: Vec<Vec<Face>> = groups.fold(Vec::new, search_group).collect();
        found_by_task.concat()
    }
}
