//! Mesh repair: makes one clean surface of whatever a file holds. The file itself is never changed.
//!
//! [`repair`] welds vertices, drops degenerate and duplicate faces, closes cracks and T-junctions,
//! and orients the faces outwards.

mod cracks;
mod kd_tree;
mod overlaps;
mod winding;

use std::fmt;

use glam::Vec3;
use rayon::prelude::*;

pub use winding::FrontSide;

use super::geometry::{FacePaint, Geometry, Sphere};
use super::topology::{Face, HalfEdge, for_each_edge_fan};

/// A triangle has no area if it is lower than this fraction of its coordinates: its normal would be
/// rounding error.
const MIN_TRIANGLE_HEIGHT: f32 = 5e-7;

/// How often the repair found each fault.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Repairs {
    pub welded_vertices: usize,
    pub unused_vertices: usize,
    pub zero_area_faces: usize,
    pub doubled_faces: usize,
    pub t_junctions: usize,
    pub turned_faces: usize,
}

impl fmt::Display for Repairs {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let counts = [
            ("vertices welded", self.welded_vertices),
            ("unused vertices ignored", self.unused_vertices),
            ("zero-area faces ignored", self.zero_area_faces),
            ("doubled faces ignored", self.doubled_faces),
            ("T-junctions closed", self.t_junctions),
            ("faces turned over", self.turned_faces),
        ];
        let mut found = Vec::new();
        for (what, count) in counts {
            if count > 0 {
                found.push(format!("{what}: {count}"));
            }
        }
        write!(out, "{}", found.join(", "))
    }
}

/// A mesh under repair, fitted to the unit sphere. Its vertices keep the source's indices until
/// [`Self::reorder`].
pub struct RepairMesh {
    pub positions: Vec<Vec3>,
    pub corners: Vec<[u32; 3]>,
    pub paint: Vec<FacePaint>,
    pub fronts: Vec<FrontSide>,
    pub wires: Vec<[u32; 2]>,
    pub repairs: Repairs,
    weld_groups: Vec<u32>,
    /// The radius of the region that holds most of the vertices, and at most 1. It is the size of
    /// the props, where those are in one mesh with a vast floor.
    detail_radius: f32,
}

/// Repairs `source`, scaled so that `fit` becomes the unit sphere.
pub fn repair(source: Geometry, fit: Sphere) -> RepairMesh {
    let Geometry {
        positions,
        corners,
        paint,
        wires,
        weld_groups,
    } = source;
    // Adding zero turns −0 into 0, so that equal positions have equal bits.
    let fitted: Vec<Vec3> = positions
        .iter()
        .map(|&position| fit.to_unit(position) + 0.0)
        .collect();
    drop(positions);
    let mut mesh = RepairMesh {
        detail_radius: detail_radius(&fitted),
        positions: fitted,
        fronts: vec![FrontSide::AsWound; corners.len()],
        corners,
        paint,
        wires,
        weld_groups,
        repairs: Repairs::default(),
    };
    mesh.weld_equal_vertices();
    let mut open_edges = mesh.drop_redundant_faces();
    if mesh.weld_near_vertices(&open_edges) {
        open_edges = mesh.drop_redundant_faces();
    }
    if mesh.close_t_junctions(&open_edges) {
        mesh.drop_redundant_faces();
    }
    mesh.orient_outwards();
    mesh
}

/// The value of [`RepairMesh::detail_radius`]: a multiple of the median distance between vertices.
fn detail_radius(positions: &[Vec3]) -> f32 {
    const SAMPLE_COUNT: usize = 32;
    /// With this factor, the result is 1 for any model whose vertices are spread over it.
    const MEDIAN_DISTANCES: f32 = 8.0;
    let samples = positions.iter().step_by(positions.len() / SAMPLE_COUNT + 1);
    let mut distances = Vec::new();
    for a in samples.clone() {
        let to_others = samples.clone().map(|b| a.distance(*b));
        distances.extend(to_others.filter(|&distance| distance > 0.0));
    }
    distances.sort_by(f32::total_cmp);
    let median = distances.get(distances.len() / 2).unwrap_or(&1.0);
    (MEDIAN_DISTANCES * median).min(1.0)
}

impl RepairMesh {
    /// The weld group of a vertex. A rigid model has only group 0.
    fn weld_group(&self, vertex: u32) -> u32 {
        self.weld_groups
            .get(vertex as usize)
            .copied()
            .unwrap_or_default()
    }

    fn triangle(&self, corners: [u32; 3]) -> [Vec3; 3] {
        corners.map(|vertex| self.positions[vertex as usize])
    }

    /// Welds the vertices that have the very same position and weld group.
    fn weld_equal_vertices(&mut self) {
        let vertex_count = self.positions.len();
        let mut is_used = vec![false; vertex_count];
        for &vertex in self
            .corners
            .as_flattened()
            .iter()
            .chain(self.wires.as_flattened())
        {
            is_used[vertex as usize] = true;
        }
        let key = |vertex: u32| {
            let position_bits = self.positions[vertex as usize].to_array().map(f32::to_bits);
            (position_bits, self.weld_group(vertex))
        };
        let used = (0..vertex_count as u32).filter(|&vertex| is_used[vertex as usize]);
        let mut sorted: Vec<_> = used.map(|vertex| (key(vertex), vertex)).collect();
        sorted.par_sort_unstable();

        let mut welded_to: Vec<u32> = (0..vertex_count as u32).collect();
        for equals in sorted.chunk_by(|(a, _), (b, _)| a == b) {
            let (_, first) = equals[0];
            for &(_, vertex) in equals {
                welded_to[vertex as usize] = first;
            }
            self.repairs.welded_vertices += equals.len() - 1;
        }
        self.repairs.unused_vertices = vertex_count - sorted.len();
        self.remap_vertices(|vertex| welded_to[vertex as usize]);
    }

    /// Replaces every vertex index, and drops the wires that collapse or repeat.
    fn remap_vertices(&mut self, mut new_index: impl FnMut(u32) -> u32) {
        for vertex in self.corners.as_flattened_mut() {
            *vertex = new_index(*vertex);
        }
        for ends in &mut self.wires {
            *ends = ends.map(&mut new_index);
            ends.sort_unstable();
        }
        self.wires.retain(|[a, b]| a != b);
        self.wires.sort_unstable();
        self.wires.dedup();
    }

    /// Drops the faces that are degenerate, duplicated or covered by others. Returns the boundary
    /// edges that are left.
    fn drop_redundant_faces(&mut self) -> Vec<[u32; 2]> {
        let has_area: Vec<bool> = self
            .corners
            .par_iter()
            .map(|&corners| self.has_area(corners))
            .collect();
        self.repairs.zero_area_faces += self.keep_faces(&has_area);

        let mut is_kept = vec![true; self.corners.len()];
        let mut folded = Vec::new();
        let mut two_fronted = Vec::new();
        let mut open_edges = Vec::new();
        let apex = |edge: &HalfEdge| edge.apex(&self.corners);
        for_each_edge_fan(&self.corners, self.positions.len(), |fan| {
            self.find_folds(fan, &mut folded);
            // Faces that share an edge and its apex have the same three vertices.
            for duplicates in fan.chunk_by(|a, b| apex(a) == apex(b)) {
                for edge in &duplicates[1..] {
                    is_kept[edge.face().0 as usize] = false;
                    let is_opposed = edge.ends(&self.corners) != duplicates[0].ends(&self.corners);
                    if is_opposed || self.fronts[edge.face().0 as usize] == FrontSide::Both {
                        two_fronted.push(duplicates[0].face());
                    }
                }
            }
            if let [only] = fan {
                open_edges.push(only.ends(&self.corners));
            }
        });
        for face in two_fronted {
            self.fronts[face.0 as usize] = FrontSide::Both;
        }
        self.mark_covered(folded, &mut is_kept);
        let doubled = self.keep_faces(&is_kept);
        self.repairs.doubled_faces += doubled;
        if doubled > 0 {
            self.open_edges()
        } else {
            open_edges
        }
    }

    fn open_edges(&self) -> Vec<[u32; 2]> {
        let mut edges = Vec::new();
        for_each_edge_fan(&self.corners, self.positions.len(), |fan| {
            if let [only] = fan {
                edges.push(only.ends(&self.corners));
            }
        });
        edges
    }

    /// Whether a face has area at rest, or may get some as the model deforms.
    fn has_area(&self, corners: [u32; 3]) -> bool {
        let [a, b, c] = self.triangle(corners);
        let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
        let groups = corners.map(|vertex| self.weld_group(vertex));
        let has_three_vertices = (0..3).all(|i| corners[i] != corners[(i + 1) % 3]);
        let may_open = has_three_vertices && groups != [groups[0]; 3];
        let magnitude = a.length().max(self.detail_radius);
        may_open || (b - a).cross(c - a).length() > MIN_TRIANGLE_HEIGHT * magnitude * longest
    }

    /// Drops the faces that are not `is_kept`, and returns how many those were.
    fn keep_faces(&mut self, is_kept: &[bool]) -> usize {
        let mut for_corners = is_kept.iter();
        let mut for_paint = is_kept.iter();
        let mut for_fronts = is_kept.iter();
        self.fronts.retain(|_| for_fronts.next() == Some(&true));
        self.corners.retain(|_| for_corners.next() == Some(&true));
        self.paint.retain(|_| for_paint.next() == Some(&true));
        is_kept.len() - self.corners.len()
    }

    /// Puts the faces in `order`, and the vertices in the order of their first use. Returns the
    /// index that each vertex had in the source.
    pub fn reorder(&mut self, order: &[Face]) -> Vec<u32> {
        self.corners = order
            .iter()
            .map(|face| self.corners[face.0 as usize])
            .collect();
        self.paint = order
            .iter()
            .filter_map(|face| self.paint.get(face.0 as usize))
            .copied()
            .collect();
        self.fronts = order
            .iter()
            .map(|face| self.fronts[face.0 as usize])
            .collect();
        let mut origins = Vec::new();
        let mut new_indices = vec![None; self.positions.len()];
        self.remap_vertices(|vertex| {
            *new_indices[vertex as usize].get_or_insert_with(|| {
                origins.push(vertex);
                origins.len() as u32 - 1
            })
        });
        self.positions = origins
            .iter()
            .map(|&vertex| self.positions[vertex as usize])
            .collect();
        origins
    }
}

#[cfg(test)]
mod tests;
