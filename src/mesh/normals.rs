//! Normals that are smooth everywhere but across creases.

use std::f32::consts::TAU;

use glam::Vec3;

use super::topology::{DisjointSets, HalfEdge, Topology};

/// A vertex is the tip of a cone if at least this many faces meet there...
const TIP_FACES: u32 = 8;
/// ...and the mean of their normals is shorter than this.
const TIP_AGREEMENT: f32 = 0.85;
/// Bumps smaller than this, in radii, do not show in the broad normals.
const BROAD_REACH: f32 = 0.03;
const MOST_BROADENING_PASSES: f32 = 24.0;

/// A wedge is the corners around a vertex that no crease separates. They share one normal.
pub struct Wedges {
    pub of_corner: Vec<u32>,
    pub vertices: Vec<u32>,
    normals: Vec<Vec3>,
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
        for edge in topology.edges() {
            let wedge = of_corner.get(sets.root(edge.index())).copied().unwrap_or_else(|| {
                vertices.push(topology.vertex(edge) as u32);
                fans.push(Fan::default());
                fans.len() as u32 - 1
            });
            of_corner.push(wedge);
            // Weighting by angle makes the normal independent of how polygons were triangulated.
            let (out, back) = (topology.vector(edge), -topology.vector(edge.next().next()));
            let angle = out.cross(back).length().atan2(out.dot(back));
            let fan = &mut fans[wedge as usize];
            *fan = Fan {
                normal: fan.normal + angle * topology.normal(edge.face()),
                angle: fan.angle + angle,
                faces: fan.faces + 1,
            };
        }
        Self { of_corner, vertices, normals: fans.iter().map(Fan::normal).collect() }
    }

    pub fn normal(&self, corner: HalfEdge) -> Vec3 {
        self.normals[self.of_corner[corner.index()] as usize]
    }

    /// The normals, diffused over `BROAD_REACH`. Diffusion spreads with the root of its steps.
    pub fn broadened(&self, topology: &Topology) -> Vec<Vec3> {
        let edge_length = topology.faces().map(|face| topology.mean_edge_length(face)).sum::<f32>()
            / topology.corners.len() as f32;
        let passes = (BROAD_REACH / edge_length).powi(2).min(MOST_BROADENING_PASSES) as usize;
        let mut normals = self.normals.clone();
        for _ in 0..passes {
            let mut sums = vec![Vec3::ZERO; normals.len()];
            for wedges in self.of_corner.chunks_exact(3) {
                let sum: Vec3 = wedges.iter().map(|&wedge| normals[wedge as usize]).sum();
                wedges.iter().for_each(|&wedge| sums[wedge as usize] += sum);
            }
            normals = sums.iter().map(|sum| sum.normalize_or_zero()).collect();
        }
        normals
    }
}
