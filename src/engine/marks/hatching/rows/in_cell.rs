//! Lays the strokes that are centred in one cell. They join those of its neighbours without a seam.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::ops::Range;

use glam::{DVec3, Vec3};
use smallvec::smallvec;

use super::field::{Row, RowField};
use super::strokes::{RowList, RowSample, TracedRow, sample_at};
use crate::engine::marks::hatching::layout::{HatchLayout, Tile, TileKey};
use crate::engine::mesh::{Face, HalfEdge, Mesh};

/// A field is not traced from a face whose corners all miss its range of cosines by this much.
const POLE_SLACK: f64 = 0.1;
/// A row is followed this many stroke lengths past its cell. That holds half of the longest
/// stroke, which is one that turns from one axis to the other.
const TRACED_LENGTHS: f32 = 2.5;

/// One piece of the surface in a cell, which is what rows are laid on.
#[derive(Clone, Copy)]
pub struct RowGround<'a> {
    /// The mesh at rest.
    pub mesh: &'a Mesh,
    /// The piece's faces that may reach into the cell, in order.
    pub faces: &'a [Face],
    /// Whether every stroke on it stays straight and alike all along, so that its ends describe it.
    pub is_flat: bool,
}

/// Adds to `tile` the strokes that `key` has on `ground`, from the highest rank down, but for those
/// that it has from `laid_doublings`. Returns the work that this took, in the steps of an allowance.
pub fn lay(
    ground: RowGround,
    layout: &HatchLayout,
    key: &TileKey,
    laid_doublings: Option<i8>,
    tile: &mut Tile,
) -> usize {
    /// The steps that it takes to set up the fields, and the faces that one step looks at.
    const SET_UP_STEPS: usize = 6;
    const FACES_PER_STEP: usize = 4;
    let fields = RowField::both(ground.mesh, layout, *key);
    let tracers = fields.map(|field| CellTracer::new(field, ground));
    let mut crossings = Vec::new();
    for tracer in &tracers {
        tracer.add_crossings(&mut crossings);
    }
    if let Some(laid) = laid_doublings {
        crossings.retain(|crossing| crossing.halvings.0 < -i32::from(laid));
    }
    crossings.sort_unstable();

    let count_before = tile.strokes.vertices.len();
    let mut faces = Vec::new();
    let mut scratch = TracingScratch::default();
    for of_row in crossings.chunk_by(|a, b| a.is_main == b.is_main && a.number == b.number) {
        let RowCrossing {
            is_main, number, ..
        } = of_row[0];
        let tracer = &tracers[usize::from(!is_main)];
        faces.clear();
        faces.extend(of_row.iter().map(|crossing| crossing.face));
        tracer.lay_row(&tracer.field.row(number), &faces, &mut scratch, tile);
    }
    tile.strokes.finish();
    let new_vertices = tile.strokes.vertices.len() - count_before;
    let steps = SET_UP_STEPS + ground.faces.len() / FACES_PER_STEP + crossings.len() + new_vertices;
    // A straight row is traced, cut and sampled about twice as fast.
    if ground.is_flat { steps / 2 } else { steps }
}

/// The step from one of a tile's rows of rank 1 to the next, wherever the surface has this unit normal.
pub fn across_at(ground: RowGround, layout: &HatchLayout, key: &TileKey, normal: Vec3) -> Vec3 {
    let [main, second] = RowField::both(ground.mesh, layout, *key);
    let field = if main.margin(normal) >= 0.0 {
        main
    } else {
        second
    };
    field.across(normal)
}

/// A face that a row crosses. The order is that in which rows are laid.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RowCrossing {
    halvings: Reverse<i32>,
    is_main: bool,
    number: i64,
    face: Face,
}

/// Traces the rows of one field through one cell.
struct CellTracer<'a> {
    field: RowField<'a>,
    ground: RowGround<'a>,
    cell: [DVec3; 2],
    /// The box within which rows are followed.
    traced_box: [DVec3; 2],
}

/// Buffers that the rows of one tile share.
#[derive(Default)]
struct TracingScratch {
    segments: VecDeque<RowSegment>,
    isoline: TracedRow,
}

/// The part of an isoline that is in one face and in the traced box.
#[derive(Clone, Copy)]
struct RowSegment {
    ends: [RowSample; 2],
    /// The faces in which the isoline goes on, before the start and after the end.
    neighbours: [Option<Face>; 2],
}

/// The fractions of the way from `from` to `to` between which that segment is inside a box.
fn clip_to_box(from: DVec3, to: DVec3, [low, high]: [DVec3; 2]) -> Option<[f64; 2]> {
    let is_inside = |point: DVec3| point.cmpge(low).all() && point.cmple(high).all();
    if is_inside(from) && is_inside(to) {
        return Some([0.0, 1.0]);
    }
    let [at_low, at_high] = [low, high].map(|corner| (corner - from) / (to - from));
    let entry = at_low.min(at_high).max_element().max(0.0);
    let exit = at_low.max(at_high).min_element().min(1.0);
    (entry < exit).then_some([entry, exit])
}

impl<'a> CellTracer<'a> {
    fn new(field: RowField<'a>, ground: RowGround<'a>) -> Self {
        let layout = field.layout;
        let cell = field.key.cell;
        let [low, high] = layout.cell_bounds(cell);
        let margin = TRACED_LENGTHS * layout.length * layout.point_extent(cell.generation);
        Self {
            field,
            ground,
            cell: [low.as_dvec3(), high.as_dvec3()],
            traced_box: [(low - margin).as_dvec3(), (high + margin).as_dvec3()],
        }
    }

    /// Adds the faces that each row crosses, for the rows that pass through the cell.
    fn add_crossings(&self, crossings: &mut Vec<RowCrossing>) {
        let [low, high] = self.cell;
        let middle = self.field.value_at(low.midpoint(high));
        let half_range = self.field.gradient.abs().dot(high - low) / 2.0;

        for &face in self.ground.faces {
            let values = self.field.values_at(self.field.corners_of(face));
            let rows = self.field.rows_between(
                values.min_element().max(middle - half_range),
                values.max_element().min(middle + half_range),
            );
            let is_unused =
                |corner| self.field.margin(self.ground.mesh.smoothed_normal(corner)) < -POLE_SLACK;
            if rows.is_empty() || face.edges().into_iter().all(is_unused) {
                continue;
            }
            crossings.extend(rows.map(|number| RowCrossing {
                halvings: Reverse(self.field.halvings(number)),
                is_main: self.field.is_main,
                number,
                face,
            }));
        }
    }

    /// Adds the strokes of one row that are centred in the cell. The row crosses `faces`.
    fn lay_row(&self, row: &Row, faces: &[Face], scratch: &mut TracingScratch, tile: &mut Tile) {
        let TracingScratch { segments, isoline } = scratch;
        let mut is_traced: RowList<bool> = smallvec![false; faces.len()];
        for (index, &face) in faces.iter().enumerate() {
            if is_traced[index] {
                continue;
            }
            let is_closed = self.trace(row, face, segments);
            for segment in &*segments {
                if let Ok(index) = faces.binary_search(&segment.ends[0].face) {
                    is_traced[index] = true;
                }
            }
            let Some(last) = segments.back() else {
                continue;
            };
            isoline.is_closed = is_closed;
            isoline.is_flat = self.ground.is_flat;
            isoline.samples.clear();
            isoline
                .samples
                .extend(segments.iter().map(|segment| segment.ends[0]));
            if !is_closed {
                isoline.samples.push(last.ends[1]);
            }
            self.field
                .lay_isoline(row, isoline, |line, arc| self.owns(line, arc), tile);
        }
    }

    /// Replaces `segments` with the isoline of `row` through `first`, as far as it stays in the traced
    /// box, and returns whether it is closed. It ends at creases and borders.
    fn trace(&self, row: &Row, first: Face, segments: &mut VecDeque<RowSegment>) -> bool {
        segments.clear();
        segments.extend(self.segment_in(row, first));
        let follow = |segment: Option<&RowSegment>, side: usize| {
            self.segment_in(row, segment?.neighbours[side]?)
        };
        let max_segments = self.ground.mesh.topology.corners.len();
        while let Some(next) = follow(segments.back(), 1) {
            if next.ends[0].face == first || segments.len() >= max_segments {
                return true;
            }
            segments.push_back(next);
        }
        while segments.len() < max_segments
            && let Some(previous) = follow(segments.front(), 0)
        {
            segments.push_front(previous);
        }
        false
    }

    fn segment_in(&self, row: &Row, face: Face) -> Option<RowSegment> {
        let edges = face.edges();
        let corners = self.field.corners_of(face);
        let values = self.field.values_at(corners) - row.value;
        // The isoline enters by the edge along which the field falls below 0.
        let crossing = |falls: bool| -> Option<(RowSample, HalfEdge)> {
            let is_below = |corner: usize| values[corner % 3] < 0.0;
            let from = (0..3).find(|&i| is_below(i) != falls && is_below(i + 1) == falls)?;
            let to = (from + 1) % 3;
            let at_corner = |corner: usize| RowSample {
                position: corners[corner],
                normal: self.ground.mesh.smoothed_normal(edges[corner]),
                face,
                arc: 0.0,
            };
            let fraction = values[from] / (values[from] - values[to]);
            Some((at_corner(from).lerp(at_corner(to), fraction), edges[from]))
        };
        let (entry, entry_edge) = crossing(true)?;
        let (exit, exit_edge) = crossing(false)?;

        let [from, to] = clip_to_box(entry.position, exit.position, self.traced_box)?;
        let beyond = |edge: HalfEdge, reaches_edge: bool| match self.ground.mesh.smooth_twin(edge) {
            Some(twin) if reaches_edge => Some(twin.face()),
            _ => None,
        };
        Some(RowSegment {
            ends: [entry.lerp(exit, from), entry.lerp(exit, to)],
            neighbours: [
                beyond(entry_edge, from == 0.0),
                beyond(exit_edge, to == 1.0),
            ],
        })
    }

    /// Whether the stroke along the range `arc` of `line` is centred in the cell, and on no other piece
    /// of it.
    fn owns(&self, line: &[RowSample], arc: Range<f64>) -> bool {
        let [low, high] = self.cell;
        let middle = sample_at(line, arc.start.midpoint(arc.end));
        middle.position.cmpge(low).all()
            && middle.position.cmplt(high).all()
            && self.ground.faces.binary_search(&middle.face).is_ok()
    }
}
