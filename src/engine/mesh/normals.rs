//! Vertex normals that are smooth everywhere but across hard edges.

use std::f32::consts::TAU;
use std::iter::successors;
use std::sync::{Arc, OnceLock};

use glam::{Mat3, Vec3, Vec4};
use rayon::prelude::*;

use super::topology::{Face, HalfEdge, Topology};
use super::{DisjointSets, EdgeKind, Stencils};

/// The fewest faces that meet at the tip of a cone.
const MIN_TIP_FACES: u32 = 8;
/// At the tip of a cone, the mean of the faces' normals is shorter than this, and their angles add
/// up to less than this fraction of a full turn.
const MAX_TIP_FLATNESS: f32 = 0.85;
/// The least weight of a corner, in radians, so that a face with no area at rest counts once it
/// opens.
const MIN_CORNER_WEIGHT: f32 = 1e-3;
pub const FACES_PER_TASK: usize = 1 << 15;

/// The wedges of a mesh, and their normals in one pose.
///
/// A wedge is a set of corners around a vertex that no hard edge separates. They share one normal.
/// Wedges are numbered in the order in which the faces first use them.
pub struct Wedges {
    /// The wedge of each corner, indexed by half edge.
    pub of_corner: Arc<[u32]>,
    /// The vertex of each wedge.
    pub vertices: Arc<[u32]>,
    /// The tangent plane of each wedge, as (n, −n·p).
    pub(super) planes: Vec<Vec4>,
    /// For each run of [`FACES_PER_TASK`] faces, how many wedges it is the first to use.
    new_wedges_per_task: Arc<[usize]>,
    /// The weight of each corner's face in its wedge's normal. Only a mesh that deforms needs them.
    weights: OnceLock<Vec<[f32; 3]>>,
}

/// One thread's part of [`Wedges::sum_over_faces`].
struct SumTask<'a> {
    /// The wedges at the corners of this task's faces.
    face_wedges: &'a [[u32; 3]],
    /// The first wedge that no earlier task uses.
    first_wedge: usize,
    /// The sums of the wedges from `first_wedge` on that these faces use.
    sums: &'a mut [Vec3],
}

/// Accumulates the faces around one wedge.
#[derive(Clone, Copy, Default)]
struct NormalSum {
    /// The sum of the faces' normals, each weighted by its angle at the wedge.
    weighted_normal: Vec3,
    angle: f32,
    face_count: u32,
}

impl NormalSum {
    /// The unit normal, or zero at the tip of a cone, which has none. Zero makes the contour
    /// function vanish there, so contours run into the tip.
    fn normal(&self) -> Vec3 {
        let is_tip = self.face_count >= MIN_TIP_FACES
            && self.angle < MAX_TIP_FLATNESS * TAU
            && self.weighted_normal.length() < MAX_TIP_FLATNESS * self.angle;
        if is_tip {
            Vec3::ZERO
        } else {
            self.weighted_normal.normalize_or_zero()
        }
    }
}

/// The interior angles of a face. As weights, they make a normal independent of how polygons were
/// triangulated.
fn corner_angles(topology: &Topology, face: Face) -> [f32; 3] {
    let [a, b, c] = topology.triangle(face);
    let doubled_area = (b - a).cross(c - a).length();
    [(b - a).dot(c - a), (c - b).dot(a - b), (a - c).dot(b - c)].map(|dot| doubled_area.atan2(dot))
}

fn tangent_plane(normal: Vec3, position: Vec3) -> Vec4 {
    normal.extend(-normal.dot(position))
}

/// Puts the corners that meet across a smooth edge in one set.
fn join_smooth_corners(topology: &Topology, edge_kinds: &[EdgeKind]) -> DisjointSets {
    let mut sets = DisjointSets::new(edge_kinds.len());
    for edge in topology.edges() {
        if edge_kinds[edge.index()] == EdgeKind::Smooth
            && let Some(twin) = topology.twin(edge)
        {
            sets.merge(edge.index(), twin.next().index());
        }
    }
    sets
}

fn count_new_wedges_per_task(of_corner: &[u32]) -> Arc<[usize]> {
    let mut counts = Vec::new();
    let mut known = 0;
    for wedges in of_corner.chunks(3 * FACES_PER_TASK) {
        let known_before = known;
        for &wedge in wedges {
            known = usize::max(known, wedge as usize + 1);
        }
        counts.push(known - known_before);
    }
    counts.into()
}

impl Wedges {
    pub fn new(topology: &Topology, edge_kinds: &[EdgeKind]) -> Self {
        let mut sets = join_smooth_corners(topology, edge_kinds);
        let mut of_corner: Vec<u32> = Vec::with_capacity(edge_kinds.len());
        let mut vertices = Vec::new();
        let mut sums = Vec::new();
        for face in topology.faces() {
            let normal = topology.normal(face);
            for (corner, angle) in face.edges().into_iter().zip(corner_angles(topology, face)) {
                // The root of a set is its first corner, which starts a new wedge.
                let root = sets.root(corner.index());
                let wedge = if root < corner.index() {
                    of_corner[root]
                } else {
                    vertices.push(topology.vertex(corner) as u32);
                    sums.push(NormalSum::default());
                    sums.len() as u32 - 1
                };
                of_corner.push(wedge);
                let sum = &mut sums[wedge as usize];
                sum.weighted_normal += angle * normal;
                sum.angle += angle;
                sum.face_count += 1;
            }
        }
        drop(sets);

        let plane = |(sum, &vertex): (&NormalSum, &u32)| {
            tangent_plane(sum.normal(), topology.positions[vertex as usize])
        };
        Self {
            planes: sums.iter().zip(&vertices).map(plane).collect(),
            new_wedges_per_task: count_new_wedges_per_task(&of_corner),
            of_corner: of_corner.into(),
            vertices: vertices.into(),
            weights: OnceLock::new(),
        }
    }

    /// Wedges that take the given normal of their vertex. Where that is zero, or where an edge splits
    /// the vertex, they take the mean normal of their faces.
    pub fn with_vertex_normals(
        topology: &Topology,
        edge_kinds: &[EdgeKind],
        normals: &[Vec3],
    ) -> Self {
        const UNASSIGNED: u32 = u32::MAX;
        let smooth_twin = |edge: HalfEdge| {
            topology
                .twin(edge)
                .filter(|_| edge_kinds[edge.index()] == EdgeKind::Smooth)
        };
        let mut is_given: Vec<bool> = normals.iter().map(|&normal| normal != Vec3::ZERO).collect();
        for edge in topology
            .edges()
            .filter(|edge| edge_kinds[edge.index()] != EdgeKind::Smooth)
        {
            is_given[topology.vertex(edge)] = false;
        }

        let mut wedge_of_vertex = vec![UNASSIGNED; normals.len()];
        let mut of_corner = vec![UNASSIGNED; edge_kinds.len()];
        let mut vertices = Vec::with_capacity(normals.len());
        let mut planes = Vec::with_capacity(normals.len());
        for (corner, &vertex) in topology.edges().zip(topology.corners.as_flattened()) {
            let index = vertex as usize;
            if wedge_of_vertex[index] != UNASSIGNED {
                of_corner[corner.index()] = wedge_of_vertex[index];
            }
            if of_corner[corner.index()] != UNASSIGNED {
                continue;
            }
            let wedge = vertices.len() as u32;
            let mut normal = normals[index];
            if is_given[index] {
                wedge_of_vertex[index] = wedge;
                of_corner[corner.index()] = wedge;
            } else {
                // The wedge reaches around the vertex in both directions, as far as the edges are smooth.
                let is_new = |other: &HalfEdge| *other != corner;
                let forwards = successors(Some(corner), |edge| {
                    smooth_twin(edge.next().next()).filter(is_new)
                });
                let backwards = successors(Some(corner), |&edge| {
                    smooth_twin(edge).map(HalfEdge::next).filter(is_new)
                });
                let mut sum = Vec3::ZERO;
                for member in forwards.chain(backwards) {
                    if of_corner[member.index()] == UNASSIGNED {
                        of_corner[member.index()] = wedge;
                        sum += topology.area_vector(member.face());
                    }
                }
                normal = sum.normalize_or_zero();
            }
            vertices.push(vertex);
            planes.push(tangent_plane(normal, topology.positions[index]));
        }
        Self {
            planes,
            new_wedges_per_task: count_new_wedges_per_task(&of_corner),
            of_corner: of_corner.into(),
            vertices: vertices.into(),
            weights: OnceLock::new(),
        }
    }

    /// The normal of each wedge.
    pub(super) fn unit_normals(&self) -> Vec<Vec3> {
        self.planes.iter().map(|plane| plane.truncate()).collect()
    }

    /// For each wedge, the sum of its faces' terms. `terms_of(face, wedges)` gives one for each
    /// corner.
    ///
    /// Terms are added in the order of the faces, whatever the number of threads. A task adds to
    /// the wedges that it is the first to use, and its terms for earlier wedges are added at the
    /// end.
    pub(super) fn sum_over_faces(
        &self,
        terms_of: impl Fn(Face, [u32; 3]) -> [Vec3; 3] + Sync,
    ) -> Vec<Vec3> {
        let mut sums = vec![Vec3::ZERO; self.vertices.len()];
        let mut unassigned = &mut sums[..];
        let mut tasks = Vec::new();
        let (face_wedges, _) = self.of_corner.as_chunks();
        for (&count, face_wedges) in self
            .new_wedges_per_task
            .iter()
            .zip(face_wedges.chunks(FACES_PER_TASK))
        {
            let first_wedge = self.vertices.len() - unassigned.len();
            let sums = unassigned.split_off_mut(..count).unwrap_or_default();
            tasks.push(SumTask {
                face_wedges,
                first_wedge,
                sums,
            });
        }

        let run = |(index, task): (usize, SumTask)| {
            let first_face = (index * FACES_PER_TASK) as u32;
            let mut deferred = Vec::new();
            for (face, &wedges) in (first_face..).zip(task.face_wedges) {
                for (wedge, term) in wedges.into_iter().zip(terms_of(Face(face), wedges)) {
                    // The index of an earlier wedge wraps around, and so is out of range.
                    match task
                        .sums
                        .get_mut((wedge as usize).wrapping_sub(task.first_wedge))
                    {
                        Some(sum) => *sum += term,
                        None => deferred.push((wedge, term)),
                    }
                }
            }
            deferred
        };
        let deferred: Vec<Vec<(u32, Vec3)>> = tasks.into_par_iter().enumerate().map(run).collect();
        for &(wedge, term) in deferred.iter().flatten() {
            sums[wedge as usize] += term;
        }
        sums
    }

    fn weights(&self, rest: &Topology) -> &[[f32; 3]] {
        let of_face =
            |face: Face| corner_angles(rest, face).map(|angle| angle.max(MIN_CORNER_WEIGHT));
        self.weights
            .get_or_init(|| rest.faces().map(of_face).collect())
    }

    /// The stencils that give each wedge's unnormalized normal from the faces' normals.
    pub fn normal_stencils(&self, rest: &Topology) -> Stencils {
        let faces = (0..).map(|corner: u32| corner / 3);
        let weights = self.weights(rest).as_flattened().iter().copied();
        Stencils::from_unsorted(self.vertices.len(), &self.of_corner, faces.zip(weights))
    }

    /// Whether a wedge has no normal. One that has none at rest has none in any pose, unless it is
    /// a sliver that has opened.
    pub fn has_no_normal(&self, wedge: usize) -> bool {
        self.planes[wedge].truncate() == Vec3::ZERO
    }

    /// These wedges of `rest`, with the normals of another pose. Weights and cone tips stay as at
    /// rest, so that no normal jumps.
    pub fn posed(&self, rest: &Topology, posed: &Topology) -> Self {
        let weights = self.weights(rest);
        let sums = self.sum_over_faces(|face, _| {
            let normal = posed.normal(face);
            let [a, b, c] = weights[face.0 as usize];
            [a * normal, b * normal, c * normal]
        });
        let plane = |(wedge, sum): (usize, &Vec3)| {
            // A sliver has no normal at rest either, but its weights are tiny.
            let is_tip = self.has_no_normal(wedge) && sum.length() > 1.0;
            let normal = if is_tip {
                Vec3::ZERO
            } else {
                sum.normalize_or_zero()
            };
            tangent_plane(normal, posed.positions[self.vertices[wedge] as usize])
        };
        let sums = sums.par_iter().enumerate().with_min_len(FACES_PER_TASK);
        self.with_planes(sums.map(plane).collect())
    }

    pub(super) fn with_planes(&self, planes: Vec<Vec4>) -> Self {
        Self {
            planes,
            of_corner: self.of_corner.clone(),
            vertices: self.vertices.clone(),
            new_wedges_per_task: self.new_wedges_per_task.clone(),
            weights: OnceLock::new(),
        }
    }

    pub(super) fn plane(&self, corner: HalfEdge) -> Vec4 {
        self.planes[self.of_corner[corner.index()] as usize]
    }

    /// The unit normal at a corner, or zero where there is none.
    pub fn normal(&self, corner: HalfEdge) -> Vec3 {
        self.plane(corner).truncate()
    }

    /// Carries the `normals` of the wedges at `rest` along with their faces to another pose. That
    /// takes one pass, where smoothing them again would take many.
    pub fn carried(&self, normals: &[Vec3], rest: &Topology, posed: &Topology) -> Vec<Vec3> {
        let mut sums = self.sum_over_faces(|face, [a, b, c]| {
            // A normal transforms by the cofactor matrix of the map from one basis to the other.
            let Mat3 {
                x_axis: x,
                y_axis: y,
                z_axis: z,
            } = posed.basis(face);
            let cofactors = Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
            let posed_from_rest = cofactors * rest.basis(face).transpose();
            let carry = |wedge: u32| posed_from_rest * normals[wedge as usize];
            [carry(a), carry(b), carry(c)]
        });
        sums.par_iter_mut()
            .zip(&self.planes)
            .with_min_len(FACES_PER_TASK)
            .for_each(|(sum, plane)| *sum = sum.normalize_or(plane.truncate()));
        sums
    }
}
