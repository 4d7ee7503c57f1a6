//! Normals that are smooth everywhere but across creases.

use std::f32::consts::TAU;
use std::sync::{Arc, OnceLock};

use glam::{Mat3, Vec3, Vec4};

use super::topology::{DisjointSets, Face, HalfEdge, Topology};

/// A vertex is the tip of a cone if at least this many faces meet there...
const TIP_FACES: u32 = 8;
/// ...and the mean of their normals is shorter than this.
const TIP_AGREEMENT: f32 = 0.85;
/// Bumps smaller than this, in radii, do not show in the broad normals.
const BROAD_REACH: f32 = 0.03;
const MOST_BROADENING_PASSES: f32 = 24.0;

/// A wedge is the corners around a vertex that no crease separates. They share one normal.
pub struct Wedges {
    pub of_corner: Arc<[u32]>,
    pub vertices: Arc<[u32]>,
    /// The tangent planes, as (n, −n·p).
    pub(super) planes: Vec<Vec4>,
    /// The angle at each corner. Only a mesh that deforms needs them again.
    angles: OnceLock<Vec<f32>>,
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
        if is_tip { Vec3::ZERO } else { self.normal.normalize_or_zero() }
    }
}

/// Weighting by angle makes a normal independent of how polygons were triangulated.
fn angles_of(topology: &Topology, face: Face) -> [f32; 3] {
    let [a, b, c] = topology.triangle(face);
    let doubled_area = (b - a).cross(c - a).length();
    [(b - a).dot(c - a), (c - b).dot(a - b), (a - c).dot(b - c)].map(|dot| doubled_area.atan2(dot))
}

fn planes(topology: &Topology, vertices: &[u32], normals: impl Iterator<Item = Vec3>) -> Vec<Vec4> {
    let plane =
        |(normal, &vertex): (Vec3, &u32)| normal.extend(-normal.dot(topology.positions[vertex as usize]));
    normals.zip(vertices).map(plane).collect()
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
                let wedge = of_corner.get(sets.root(edge.index())).copied().unwrap_or_else(|| {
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
        let planes = planes(topology, &vertices, fans.iter().map(Fan::normal));
        Self { of_corner: of_corner.into(), vertices: vertices.into(), planes, angles: OnceLock::new() }
    }

    /// These wedges of `rest`, on another pose. Weights and tips stay as at rest, so that no normal jumps.
    pub fn moved(&self, rest: &Topology, posed: &Topology) -> Self {
        /// A face that has no area at rest still counts once it opens.
        const LEAST_ANGLE: f32 = 1e-3;
        let angles =
            self.angles.get_or_init(|| rest.faces().flat_map(|face| angles_of(rest, face)).collect());
        let mut sums = vec![Vec3::ZERO; self.planes.len()];
        for face in posed.faces() {
            let normal = posed.normal(face);
            for corner in face.edges().map(HalfEdge::index) {
                sums[self.of_corner[corner] as usize] += angles[corner].max(LEAST_ANGLE) * normal;
            }
        }
        let normals = sums.iter().zip(&self.planes).map(|(sum, plane)| {
            let is_tip = plane.truncate() == Vec3::ZERO && sum.length() > 1.0;
            if is_tip { Vec3::ZERO } else { sum.normalize_or_zero() }
        });
        Self {
            planes: planes(posed, &self.vertices, normals),
            of_corner: self.of_corner.clone(),
            vertices: self.vertices.clone(),
            angles: OnceLock::new(),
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
        let passes =
            (BROAD_REACH / topology.usual_edge_length()).powi(2).min(MOST_BROADENING_PASSES) as usize;
        let mut normals: Vec<Vec3> = self.planes.iter().map(|plane| plane.truncate()).collect();
        for _ in 0..passes {
            let mut sums = vec![Vec3::ZERO; normals.len()];
            for wedges in self.of_corner.as_chunks::<3>().0 {
                let sum: Vec3 = wedges.iter().map(|&wedge| normals[wedge as usize]).sum();
                wedges.iter().for_each(|&wedge| sums[wedge as usize] += sum);
            }
            normals = sums.into_iter().map(Vec3::normalize_or_zero).collect();
        }
        normals
    }

    /// `normals` of the wedges at `rest`, carried along with their faces. That is one pass, where
    /// broadening them again would be many.
    pub fn carried(&self, normals: &[Vec3], rest: &Topology, posed: &Topology) -> Vec<Vec3> {
        let mut sums = vec![Vec3::ZERO; normals.len()];
        for (face, wedges) in rest.faces().zip(self.of_corner.chunks_exact(3)) {
            // A normal goes by the cofactors of the map from one basis to the other.
            let Mat3 { x_axis: x, y_axis: y, z_axis: z } = posed.basis(face);
            let turn = Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * rest.basis(face).transpose();
            wedges.iter().for_each(|&wedge| sums[wedge as usize] += turn * normals[wedge as usize]);
        }
        sums.iter().zip(&self.planes).map(|(sum, plane)| sum.normalize_or(plane.truncate())).collect()
    }
}
