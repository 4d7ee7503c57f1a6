//! Finds every face on the contour. Normal cones skip whole clusters of faces, and groups of clusters.
//!
//! Within a cluster each wedge is tested once, four at a time. It knows its faces as a mask, and a face is on the
//! contour if it is in the mask of a wedge that faces the eye and in that of one that does not.

use std::ops::Range;
use std::sync::Arc;

use glam::{Vec3, Vec4};
use rayon::prelude::*;
use wide::{f32x4, u32x4};

use super::normals::Wedges;
use super::order::CLUSTER_FACES;
use super::set_bits;
use super::topology::{Face, Topology};

const GROUP_CLUSTERS: usize = 16;
const ALL_CLUSTERS: u32 = (1 << GROUP_CLUSTERS) - 1;
/// Fewer groups than this are not worth handing to another thread.
const GROUPS_PER_TASK: usize = 32;
/// Widens the cone test past any rounding error.
const CONE_SLACK: f32 = 1e-3;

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
        let centre =
            corners.iter().map(|(position, _)| position).sum::<Vec3>() / corners.len() as f32;
        let axis = corners
            .iter()
            .map(|(_, normal)| normal)
            .sum::<Vec3>()
            .normalize_or_zero();
        let radius = corners
            .iter()
            .map(|(position, _)| position.distance(centre))
            .fold(0.0, f32::max);
        let cosine = corners
            .iter()
            .map(|(_, normal)| normal.dot(axis))
            .fold(1.0, f32::min)
            .max(0.0);
        Self {
            centre,
            radius,
            axis,
            cosine,
            sine: (1.0 - cosine * cosine).sqrt(),
        }
    }

    /// With θ between the axis and the eye, and α the cone's half angle, every normal has
    /// |n·(eye − centre)| ≥ d·cos(θ + α). If that exceeds the radius, g has one sign throughout.
    fn may_hold_contour(&self, eye: Vec4) -> bool {
        let to_eye = eye.truncate() - eye.w * self.centre;
        let along = self.axis.dot(to_eye).abs();
        let across = self.axis.cross(to_eye).length();
        along * self.cosine - across * self.sine
            <= eye.w * self.radius + CONE_SLACK * (along + across)
    }
}

/// Four wedges of a cluster, each with a bit for each of the cluster's faces that it is a corner of.
struct Quartet {
    wedges: [u32; 4],
    faces: u32x4,
}

/// Some clusters that follow each other.
struct Group {
    quartets: Box<[Quartet]>,
    /// Where those of each cluster start, and where the last ones end.
    starts: [u16; GROUP_CLUSTERS + 1],
}

impl Group {
    /// `of_corner` has the wedge at each corner of its faces.
    fn new(of_corner: &[u32]) -> Self {
        let (mut quartets, mut starts, mut members) =
            (Vec::new(), [0; GROUP_CLUSTERS + 1], Vec::new());
        for (cluster, of_corner) in of_corner.chunks(3 * CLUSTER_FACES).enumerate() {
            members.clear();
            members.extend(
                of_corner
                    .iter()
                    .enumerate()
                    .map(|(corner, &wedge)| (wedge, 1_u32 << (corner / 3))),
            );
            members.sort_unstable_by_key(|&(wedge, _)| wedge);
            members.dedup_by(|next, kept| {
                kept.1 |= if next.0 == kept.0 { next.1 } else { 0 };
                next.0 == kept.0
            });
            quartets.extend(members.chunks(4).map(|members| {
                let lanes = [0, 1, 2, 3].map(|lane| members[lane.min(members.len() - 1)]);
                Quartet {
                    wedges: lanes.map(|lane| lane.0),
                    faces: lanes.map(|lane| lane.1).into(),
                }
            }));
            starts[cluster + 1..].fill(quartets.len() as u16);
        }
        Self {
            quartets: quartets.into(),
            starts,
        }
    }

    fn quartets_of(&self, clusters: Range<usize>) -> &[Quartet] {
        &self.quartets[self.starts[clusters.start].into()..self.starts[clusters.end].into()]
    }

    fn cones(&self, topology: &Topology, wedges: &Wedges) -> Cones {
        let corner = |wedge: u32| {
            let wedge = wedge as usize;
            (
                topology.positions[wedges.vertices[wedge] as usize],
                wedges.planes[wedge].truncate(),
            )
        };
        let around = |clusters: Range<usize>| {
            Cone::around(
                &self
                    .quartets_of(clusters)
                    .iter()
                    .flat_map(|it| it.wedges)
                    .map(corner)
                    .collect::<Vec<_>>(),
            )
        };
        Cones {
            whole: around(0..GROUP_CLUSTERS),
            parts: std::array::from_fn(|cluster| around(cluster..cluster + 1)),
        }
    }

    /// The faces of a cluster whose corners disagree about facing `eye`, as a mask.
    fn mixed_faces(&self, cluster: usize, planes: &[Vec4], eye: Vec4) -> u32 {
        let (mut back, mut front) = (u32x4::ZERO, u32x4::ZERO);
        for Quartet {
            wedges: [a, b, c, d],
            faces,
        } in self.quartets_of(cluster..cluster + 1)
        {
            let terms = |wedge: &u32| f32x4::from_array((planes[*wedge as usize] * eye).to_array());
            let [x, y, z, w] = f32x4::transpose([terms(a), terms(b), terms(c), terms(d)]);
            // In the same order as in `Mesh::facing`, since the two must round alike.
            let is_back: u32x4 = bytemuck::cast(((x + z) + (y + w)).simd_lt(0.0));
            (back, front) = (back | (*faces & is_back), front | (*faces & !is_back));
        }
        let union = |masks: u32x4| masks.to_array().into_iter().fold(0, |all, mask| all | mask);
        union(back) & union(front)
    }
}

/// Those of a group, and of each of its clusters.
struct Cones {
    whole: Cone,
    parts: [Cone; GROUP_CLUSTERS],
}

impl Cones {
    /// The clusters that may hold some of the contour, as a mask.
    fn candidates(&self, eye: Vec4) -> u32 {
        if !self.whole.may_hold_contour(eye) {
            return 0;
        }
        self.parts.iter().rev().fold(0, |mask, cone| {
            mask << 1 | u32::from(cone.may_hold_contour(eye))
        })
    }
}

/// The clusters in which another search has found the contour for one eye. It may take too many, but never too few.
pub struct ContourCandidates {
    pub eye: Vec4,
    /// A word for each cluster, which is 0 if it has none of the contour.
    pub flags: Vec<u32>,
}

impl ContourCandidates {
    fn candidates(&self, group: usize) -> u32 {
        let flags = self
            .flags
            .chunks(GROUP_CLUSTERS)
            .nth(group)
            .unwrap_or_default();
        flags
            .iter()
            .rev()
            .fold(0, |mask, &flag| mask << 1 | u32::from(flag != 0))
    }
}

pub struct Clusters {
    groups: Arc<[Group]>,
    /// One for each group, or none at all.
    cones: Vec<Cones>,
    suspects: Vec<ContourCandidates>,
}

impl Clusters {
    pub fn new(topology: &Topology, wedges: &Wedges) -> Self {
        let groups: Vec<Group> = wedges
            .of_corner
            .par_chunks(3 * CLUSTER_FACES * GROUP_CLUSTERS)
            .map(Group::new)
            .collect();
        Self {
            cones: groups
                .par_iter()
                .map(|group| group.cones(topology, wedges))
                .collect(),
            groups: groups.into(),
            suspects: Vec::new(),
        }
    }

    /// For a pose that lasts one frame: fitting its cones would cost far more than they save.
    pub fn without_cones(&self, suspects: Vec<ContourCandidates>) -> Self {
        Self {
            groups: self.groups.clone(),
            cones: Vec::new(),
            suspects,
        }
    }

    pub fn faces_on_contour(&self, wedges: &Wedges, eye: Vec4) -> Vec<Face> {
        let suspects = self.suspects.iter().find(|suspects| suspects.eye == eye);
        let candidates = |group: usize| match (suspects, self.cones.get(group)) {
            (Some(suspects), _) => suspects.candidates(group),
            (None, Some(cones)) => cones.candidates(eye),
            (None, None) => ALL_CLUSTERS,
        };
        let search = |mut found: Vec<Face>, (number, group): (usize, &Group)| {
            for cluster in set_bits(candidates(number)) {
                let first = (number * GROUP_CLUSTERS + cluster) * CLUSTER_FACES;
                let faces = set_bits(group.mixed_faces(cluster, &wedges.planes, eye));
                found.extend(faces.map(|face| Face((first + face) as u32)));
            }
            found
        };
        let groups = self
            .groups
            .par_iter()
            .enumerate()
            .with_min_len(GROUPS_PER_TASK);
        groups.fold(Vec::new, search).collect::<Vec<_>>().concat()
    }
}
