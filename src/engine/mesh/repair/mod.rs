//! Makes one clean surface of whatever a file holds. The file itself is never changed.

mod cracks;
mod nearby;
mod overlaps;
mod winding;

use std::fmt;

use glam::Vec3;
use rayon::prelude::*;

use super::geometry::{FacePaint, Geometry, Sphere};
use super::topology::{Face, HalfEdge, for_each_sheaf};

/// A triangle that is lower than this, in radii, has no area: its normal would be rounding error.
const LEAST_HEIGHT: f32 = 5e-7;

/// How often each fault was found.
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
        let found = counts.iter().filter(|(_, count)| *count > 0);
        write!(
            out,
            "{}",
            found
                .map(|(what, count)| format!("{what}: {count}"))
                .collect::<Vec<_>>()
                .join(", ")
        )
    }
}

/// A mesh under repair, fitted to the unit sphere. Its vertices still have the numbers of the source.
pub struct Draft {
    pub positions: Vec<Vec3>,
    pub corners: Vec<[u32; 3]>,
    pub paint: Vec<FacePaint>,
    pub wires: Vec<[u32; 2]>,
    pub repairs: Repairs,
    kinships: Vec<u32>,
}

pub fn repair(source: Geometry, fit: Sphere) -> Draft {
    let Geometry {
        positions,
        corners,
        paint,
        wires,
        kinships,
    } = source;
    // Adding zero turns −0 into 0, so that equal positions have equal bits.
    let fitted = positions
        .iter()
        .map(|&position| fit.fitted(position) + 0.0)
        .collect();
    drop(positions);
    let mut draft = Draft {
        positions: fitted,
        corners,
        paint,
        wires,
        kinships,
        repairs: Repairs::default(),
    };
    draft.weld_equal_vertices();
    let mut open_edges = draft.drop_needless_faces();
    if draft.weld_near_vertices(&open_edges) {
        open_edges = draft.drop_needless_faces();
    }
    if draft.close_t_junctions(&open_edges) {
        draft.drop_needless_faces();
    }
    draft.wind_outwards();
    draft
}

impl Draft {
    fn kinship(&self, vertex: u32) -> u32 {
        self.kinships
            .get(vertex as usize)
            .copied()
            .unwrap_or_default()
    }

    fn triangle(&self, corners: [u32; 3]) -> [Vec3; 3] {
        corners.map(|vertex| self.positions[vertex as usize])
    }

    fn weld_equal_vertices(&mut self) {
        let mut is_used = vec![false; self.positions.len()];
        let used = self
            .corners
            .as_flattened()
            .iter()
            .chain(self.wires.as_flattened());
        used.for_each(|&vertex| is_used[vertex as usize] = true);
        let key = |vertex: u32| {
            (
                self.positions[vertex as usize].to_array().map(f32::to_bits),
                self.kinship(vertex),
            )
        };
        let mut stand_ins: Vec<u32> = (0..self.positions.len() as u32).collect();
        let mut sorted: Vec<_> = stand_ins
            .iter()
            .filter(|&&vertex| is_used[vertex as usize])
            .map(|&vertex| (key(vertex), vertex))
            .collect();
        sorted.par_sort_unstable();
        for equals in sorted.chunk_by(|a, b| a.0 == b.0) {
            equals
                .iter()
                .for_each(|&(_, vertex)| stand_ins[vertex as usize] = equals[0].1);
            self.repairs.welded_vertices += equals.len() - 1;
        }
        self.repairs.unused_vertices = self.positions.len() - sorted.len();
        self.renumber(|vertex| stand_ins[vertex as usize]);
    }

    fn renumber(&mut self, mut number: impl FnMut(u32) -> u32) {
        let vertices = self
            .corners
            .as_flattened_mut()
            .iter_mut()
            .chain(self.wires.as_flattened_mut());
        vertices.for_each(|vertex| *vertex = number(*vertex));
        self.wires.iter_mut().for_each(|ends| ends.sort_unstable());
        self.wires.retain(|[a, b]| a != b);
        self.wires.sort_unstable();
        self.wires.dedup();
    }

    /// Drops the faces without area and those that others repeat. Returns the edges that are left open.
    fn drop_needless_faces(&mut self) -> Vec<[u32; 2]> {
        let has_area: Vec<bool> = self
            .corners
            .par_iter()
            .map(|&corners| self.has_area(corners))
            .collect();
        self.repairs.zero_area_faces += self.keep_faces(&has_area);
        let (mut is_kept, mut folded, mut open_edges) =
            (vec![true; self.corners.len()], Vec::new(), Vec::new());
        for_each_sheaf(&self.corners, self.positions.len(), |sheaf| {
            self.find_folds(sheaf, &mut folded);
            let apex = |edge: &HalfEdge| edge.apex(&self.corners);
            for alike in sheaf.chunk_by(|a, b| apex(a) == apex(b)) {
                alike[1..]
                    .iter()
                    .for_each(|edge| is_kept[edge.face().0 as usize] = false);
            }
            open_edges.extend((sheaf.len() == 1).then(|| sheaf[0].ends(&self.corners)));
        });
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
        for_each_sheaf(&self.corners, self.positions.len(), |sheaf| {
            edges.extend((sheaf.len() == 1).then(|| sheaf[0].ends(&self.corners)));
        });
        edges
    }

    fn has_area(&self, corners: [u32; 3]) -> bool {
        let [a, b, c] = self.triangle(corners);
        let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
        let kinships = corners.map(|vertex| self.kinship(vertex));
        let may_open =
            (0..3).all(|i| corners[i] != corners[(i + 1) % 3]) && kinships != [kinships[0]; 3];
        may_open || (b - a).cross(c - a).length() > LEAST_HEIGHT * longest
    }

    /// Returns how many were dropped.
    fn keep_faces(&mut self, is_kept: &[bool]) -> usize {
        let (mut for_corners, mut for_paint) = (is_kept.iter(), is_kept.iter());
        self.corners.retain(|_| for_corners.next() == Some(&true));
        self.paint.retain(|_| for_paint.next() == Some(&true));
        is_kept.len() - self.corners.len()
    }

    /// Puts the faces in `order`, and the vertices in the order that those use them. Returns the
    /// number that each vertex had in the source.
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
        let (mut origins, mut numbers) = (Vec::new(), vec![None; self.positions.len()]);
        self.renumber(|vertex| {
            *numbers[vertex as usize].get_or_insert_with(|| {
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
