//! Normals that are smooth everywhere but across creases.

use std::f32::consts::TAU;
use std::sync::{Arc, OnceLock};

use glam::{Mat3, Vec3, Vec4};
use rayon::prelude::*;

use super::subdivide::Stencils;
use super::topology::{DisjointSets, Face, HalfEdge, Topology};

/// A vertex is the tip of a cone if at least this many faces meet there...
const TIP_FACES: u32 = 8;
/// ...and the mean of their normals is shorter than this.
const TIP_AGREEMENT: f32 = 0.85;
/// Bumps smaller than this, in radii, do not show in the broad normals.
const BROAD_REACH: f32 = 0.03;
const MOST_BROADENING_PASSES: f32 = 24.0;
/// A face that has no area at rest still counts once it opens.
const LEAST_ANGLE: f32 = 1e-3;
const FACES_PER_TASK: usize = 1 << 15;

/// A wedge is the corners around a vertex that no crease separates. They share one normal.
pub struct Wedges {
    pub of_corner: Arc<[u32]>,
    pub vertices: Arc<[u32]>,
    /// The tangent planes, as (n, −n·p).
    pub(super) planes: Vec<Vec4>,
    /// Wedges are numbered as the faces come to them. These many are new in the faces of each task.
    new_in_task: Arc<[usize]>,
    /// The weight of each corner's face in its normal. Only a mesh that deforms needs them again.
    weights: OnceLock<Vec<[f32; 3]>>,
}

/// The wedges at the corners of some faces, and the sums of those that are new in them, from the `first` on.
struct Task<'a> {
    faces: &'a [[u32; 3]],
    first: usize,
    own: &'a mut [Vec3],
}

#[derive(Clone, Copy, Default)]
struct Fan {
    normal: Vec3,
    angle: f32,
    faces: u32,
}

impl Fan {
    /// The tip of a cone has no normal. Zero makes g vanish there, so contours run into the tip.
    fn normal(&self) -> Vec3 {
        let is_tip = self.faces >= TIP_FACES
            && self.angle < TIP_AGREEMENT * TAU
            && self.normal.length() < TIP_AGREEMENT * self.angle;
        if is_tip {
            Vec3::ZERO
        } else {
            self.normal.normalize_or_zero()
        }
    }
}

/// Weighting by angle makes a normal independent of how polygons were triangulated.
fn angles_of(topology: &Topology, face: Face) -> [f32; 3] {
    let [a, b, c] = topology.triangle(face);
    let doubled_area = (b - a).cross(c - a).length();
    [(b - a).dot(c - a), (c - b).dot(a - b), (a - c).dot(b - c)].map(|dot| doubled_area.atan2(dot))
}

fn plane(normal: Vec3, position: Vec3) -> Vec4 {
    normal.extend(-normal.dot(position))
}

impl Wedges {
    pub fn new(topology: &Topology, sharp: &[bool]) -> Self {
        let mut sets = DisjointSets::new(sharp.len());
        for edge in topology.edges().filter(|edge| !sharp[edge.index()]) {
            if let Some(twin) = topology.twin(edge) {
                sets.merge(edge.index(), twin.next().index());
            }
        }
        let (mut of_corner, mut vertices, mut fans) =
            (Vec::with_capacity(sharp.len()), Vec::new(), Vec::new());
        for face in topology.faces() {
            let normal = topology.normal(face);
            for (edge, angle) in face.edges().into_iter().zip(angles_of(topology, face)) {
                let wedge = of_corner
                    .get(sets.root(edge.index()))
                    .copied()
                    .unwrap_or_else(|| {
                        vertices.push(topology.vertex(edge) as u32);
                        fans.push(Fan::default());
                        fans.len() as u32 - 1
                    });
                of_corner.push(wedge);
                let fan = &mut fans[wedge as usize];
                *fan = Fan {
                    normal: fan.normal + angle * normal,
                    angle: fan.angle + angle,
                    faces: fan.faces + 1,
                };
            }
        }
        drop(sets);
        let at_vertex =
            |(fan, &vertex): (&Fan, &u32)| plane(fan.normal(), topology.positions[vertex as usize]);
        let count_new = |known: &mut usize, wedges: &[u32]| {
            let end = wedges
                .iter()
                .fold(*known, |end, &wedge| end.max(wedge as usize + 1));
            Some(end - std::mem::replace(known, end))
        };
        Self {
            planes: fans.iter().zip(&vertices).map(at_vertex).collect(),
            new_in_task: of_corner
                .chunks(3 * FACES_PER_TASK)
                .scan(0, count_new)
                .collect(),
            of_corner: of_corner.into(),
            vertices: vertices.into(),
            weights: OnceLock::new(),
        }
    }

    /// For each wedge, the sum of what its faces give it, in their order whatever the number of threads.
    ///
    /// A task adds to the wedges that are new in it. What it has for earlier ones is added at the end.
    fn sums(&self, shares: impl Fn(Face, [u32; 3]) -> [Vec3; 3] + Sync) -> Vec<Vec3> {
        let mut sums = vec![Vec3::ZERO; self.vertices.len()];
        let (mut rest, mut tasks) = (&mut sums[..], Vec::new());
        for (&count, faces) in self
            .new_in_task
            .iter()
            .zip(self.of_corner.as_chunks().0.chunks(FACES_PER_TASK))
        {
            let first = self.vertices.len() - rest.len();
            tasks.push(Task {
                faces,
                first,
                own: rest.split_off_mut(..count).unwrap_or_default(),
            });
        }
        let add = |(task, Task { faces, first, own }): (usize, Task)| {
            let mut for_earlier = Vec::new();
            for (face, &wedges) in ((task * FACES_PER_TASK) as u32..).zip(faces) {
                for (wedge, share) in wedges.into_iter().zip(shares(Face(face), wedges)) {
                    match own.get_mut((wedge as usize).wrapping_sub(first)) {
                        Some(sum) => *sum += share,
                        None => for_earlier.push((wedge, share)),
                    }
                }
            }
            for_earlier
        };
        let late: Vec<Vec<(u32, Vec3)>> = tasks.into_par_iter().enumerate().map(add).collect();
        late.iter()
            .flatten()
            .for_each(|&(wedge, share)| sums[wedge as usize] += share);
        sums
    }

    fn weights(&self, rest: &Topology) -> &[[f32; 3]] {
        let of_face = |face: Face| angles_of(rest, face).map(|angle| angle.max(LEAST_ANGLE));
        self.weights
            .get_or_init(|| rest.faces().map(of_face).collect())
    }

    /// Each wedge's normal, but for its length, as a weighted sum of the faces' normals.
    pub fn fans(&self, rest: &Topology) -> Stencils {
        let terms = (0..)
            .map(|corner: u32| corner / 3)
            .zip(self.weights(rest).as_flattened().iter().copied());
        Stencils::gathered(self.vertices.len(), &self.of_corner, terms)
    }

    /// Whether a wedge has no normal at rest. It has none in any pose either, unless it is a sliver that has opened.
    pub fn is_blank(&self, wedge: usize) -> bool {
        self.planes[wedge].truncate() == Vec3::ZERO
    }

    /// These wedges of `rest`, on another pose. Weights and tips stay as at rest, so that no normal jumps.
    pub fn moved(&self, rest: &Topology, posed: &Topology) -> Self {
        let weights = self.weights(rest);
        let sums = self.sums(|face, _| {
            let (normal, [a, b, c]) = (posed.normal(face), weights[face.0 as usize]);
            [a * normal, b * normal, c * normal]
        });
        let tangent = |(wedge, sum): (usize, &Vec3)| {
            let is_tip = self.is_blank(wedge) && sum.length() > 1.0;
            let normal = if is_tip {
                Vec3::ZERO
            } else {
                sum.normalize_or_zero()
            };
            plane(normal, posed.positions[self.vertices[wedge] as usize])
        };
        self.with_planes(
            sums.par_iter()
                .enumerate()
                .with_min_len(FACES_PER_TASK)
                .map(tangent)
                .collect(),
        )
    }

    pub(super) fn with_planes(&self, planes: Vec<Vec4>) -> Self {
        Self {
            planes,
            of_corner: self.of_corner.clone(),
            vertices: self.vertices.clone(),
            new_in_task: self.new_in_task.clone(),
            weights: OnceLock::new(),
        }
    }

    pub(super) fn plane(&self, corner: HalfEdge) -> Vec4 {
        self.planes[self.of_corner[corner.index()] as usize]
    }

    pub fn normal(&self, corner: HalfEdge) -> Vec3 {
        self.plane(corner).truncate()
    }

    /// The normals, diffused over `BROAD_REACH`. Diffusion spreads with the root of its steps.
    pub fn broadened(&self, topology: &Topology) -> Vec<Vec3> {
        let passes = (BROAD_REACH / topology.usual_edge_length())
            .powi(2)
            .min(MOST_BROADENING_PASSES) as usize;
        let mut normals: Vec<Vec3> = self.planes.iter().map(|plane| plane.truncate()).collect();
        for _ in 0..passes {
            normals = self
                .sums(|_, wedges| [wedges.iter().map(|&wedge| normals[wedge as usize]).sum(); 3]);
            normals
                .par_iter_mut()
                .with_min_len(FACES_PER_TASK)
                .for_each(|sum| *sum = sum.normalize_or_zero());
        }
        normals
    }

    /// `normals` of the wedges at `rest`, carried along with their faces. That is one pass, where
    /// broadening them again would be many.
    pub fn carried(&self, normals: &[Vec3], rest: &Topology, posed: &Topology) -> Vec<Vec3> {
        let mut sums = self.sums(|face, [a, b, c]| {
            // A normal goes by the cofactors of the map from one basis to the other.
            let Mat3 {
                x_axis: x,
                y_axis: y,
                z_axis: z,
            } = posed.basis(face);
            let turn =
                Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * rest.basis(face).transpose();
            [
                turn * normals[a as usize],
                turn * normals[b as usize],
                turn * normals[c as usize],
            ]
        });
        let finish = |(sum, plane): (&mut Vec3, &Vec4)| *sum = sum.normalize_or(plane.truncate());
        sums.par_iter_mut()
            .zip(&self.planes)
            .with_min_len(FACES_PER_TASK)
            .for_each(finish);
        sums
    }
}
