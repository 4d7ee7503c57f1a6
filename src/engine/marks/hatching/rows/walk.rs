//! Follows one row from face to face, through the faces on which it can show and a little beyond.

use std::ops::Range;

use super::field::{Row, RowField};
use super::strokes::{RowSample, TracedRow};
use crate::engine::marks::hatching::layout::Tile;
use crate::engine::mesh::{Face, HalfEdge};

/// A row is followed this many stroke lengths past the last face on which it can show. That holds
/// the rest of the stroke there, which therefore does not depend on the light or the view.
const EXTENSION_LENGTHS: f64 = 1.6;
/// Where the other field takes over, a stroke ends, and only its overlap leads on. That is shorter
/// than this many stroke lengths.
const OVERLAP_LENGTHS: f64 = 0.2;

/// What is known of a face while one row is laid.
#[derive(Clone, Copy, PartialEq)]
enum FaceState {
    /// The row cannot show here.
    Blank,
    Pending,
    Traced,
}

#[derive(Clone, Copy, PartialEq)]
enum WalkDirection {
    Backwards,
    Forwards,
}

/// Lays rows on one mesh, one after the other.
pub struct RowWalker {
    /// For each face. All are blank between two rows.
    states: Vec<FaceState>,
    isoline: TracedRow,
}

/// One row of one field.
#[derive(Clone, Copy)]
struct RowPlane<'a> {
    field: &'a RowField<'a>,
    row: &'a Row,
}

impl RowPlane<'_> {
    /// How far the field is above the row at the corner where `edge` starts.
    #[inline]
    fn height(self, edge: HalfEdge) -> f64 {
        let topology = &self.field.mesh.topology;
        let position = topology.positions[topology.vertex(edge)];
        self.field.value_at(position.as_dvec3()) - self.row.value
    }

    /// The edge of a face along which the field falls below the row. The row enters the face there.
    fn entry_of(self, face: Face) -> Option<HalfEdge> {
        let falls = |edge: &HalfEdge| self.height(*edge) >= 0.0 && self.height(edge.next()) < 0.0;
        face.edges().into_iter().find(falls)
    }

    /// The other edge that the row crosses in the face of `edge`. That is the exit when walking
    /// forwards, and the entry when walking backwards.
    #[inline]
    fn other_edge(self, edge: HalfEdge, direction: WalkDirection) -> HalfEdge {
        let from_apex = edge.next().next();
        let is_apex_below = self.height(from_apex) < 0.0;
        if is_apex_below == (direction == WalkDirection::Forwards) {
            from_apex
        } else {
            edge.next()
        }
    }

    /// Where the row crosses `edge`.
    #[inline]
    fn sample_on(self, edge: HalfEdge) -> RowSample {
        let mesh = self.field.mesh;
        let ends = [edge, edge.next()];
        let from = mesh.topology.start(ends[0]).as_dvec3();
        let to = mesh.topology.start(ends[1]).as_dvec3();
        let start = self.field.value_at(from);
        let fraction = (start - self.row.value) / (start - self.field.value_at(to));
        let normal = mesh.smoothed_normal(ends[0]);
        RowSample {
            position: from.lerp(to, fraction),
            normal: normal.lerp(mesh.smoothed_normal(ends[1]), fraction as f32),
            face: edge.face(),
            arc: 0.0,
        }
    }
}

impl RowWalker {
    pub fn new(face_count: usize) -> Self {
        Self {
            states: vec![FaceState::Blank; face_count],
            isoline: TracedRow::default(),
        }
    }

    /// Adds to `tile` each stroke of `row` that touches one of `faces`.
    pub fn lay_row(&mut self, field: &RowField, row: &Row, faces: &[Face], tile: &mut Tile) {
        for face in faces {
            self.states[face.0 as usize] = FaceState::Pending;
        }
        let plane = RowPlane { field, row };
        for &face in faces {
            if self.states[face.0 as usize] == FaceState::Pending
                && let Some(entry) = plane.entry_of(face)
            {
                self.trace(plane, entry);
                let states = &self.states;
                let can_show = |line: &[RowSample], arc: Range<f64>| {
                    let first = line.partition_point(|sample| sample.arc <= arc.start);
                    let from_first = line[first.saturating_sub(1)..].iter();
                    from_first
                        .take_while(|sample| sample.arc < arc.end)
                        .any(|sample| states[sample.face.0 as usize] != FaceState::Blank)
                };
                field.lay_isoline(row, &mut self.isoline, can_show, tile);
            }
        }
        for face in faces {
            self.states[face.0 as usize] = FaceState::Blank;
        }
    }

    /// Replaces the isoline with the one that enters a face by `entry`.
    fn trace(&mut self, plane: RowPlane, entry: HalfEdge) {
        self.states[entry.face().0 as usize] = FaceState::Traced;
        self.isoline.samples.clear();
        self.isoline.samples.push(plane.sample_on(entry));
        self.isoline.is_closed = self.walk(plane, entry, WalkDirection::Backwards);
        self.isoline.samples.reverse();
        if !self.isoline.is_closed {
            let exit = plane.other_edge(entry, WalkDirection::Forwards);
            self.isoline.samples.push(plane.sample_on(exit));
            self.walk(plane, exit, WalkDirection::Forwards);
        }
    }

    /// Leaves a face by `edge`, and adds a sample for each face that follows. Returns whether the row
    /// has led back to the face that it left.
    fn walk(&mut self, plane: RowPlane, mut edge: HalfEdge, direction: WalkDirection) -> bool {
        let first_face = edge.face();
        let samples = &mut self.isoline.samples;
        let full_allowance = EXTENSION_LENGTHS * plane.row.length;
        // How much farther the row is followed through blank faces, in points.
        let mut allowance = full_allowance;
        while let Some(twin) = plane.field.mesh.smooth_twin(edge) {
            let face = twin.face();
            let state = &mut self.states[face.0 as usize];
            if *state == FaceState::Traced || allowance < 0.0 {
                return face == first_face;
            }
            edge = plane.other_edge(twin, direction);
            let sample = plane.sample_on(edge);
            let last = samples.len() - 1;
            if direction == WalkDirection::Forwards {
                // A sample has the face of the segment that starts there.
                samples[last].face = face;
            }
            if *state == FaceState::Pending {
                *state = FaceState::Traced;
                allowance = full_allowance;
            } else {
                let step = sample.position - samples[last].position;
                allowance -= (plane.field.view_from_mesh * step).length();
                if plane.field.is_unused(sample.normal) {
                    allowance = allowance.min(OVERLAP_LENGTHS * plane.row.length);
                }
            }
            samples.push(sample);
        }
        false
    }
}
