//! Cuts the isolines of a field into strokes.
//!
//! Where a row is cut depends only on the place, and not on where its tracing began.

use std::ops::Range;

use glam::{DVec3, Vec3};
use smallvec::{SmallVec, smallvec};

use super::field::{Row, RowField, ceil, floor};
use crate::base::random;
use crate::engine::marks::hatching::layout::Tile;
use crate::engine::marks::stroke_set::StrokeVertex;
use crate::engine::mesh::{Face, MeshPrimitive};

/// The distance between cuts along an axis, in stroke lengths. It is below 1 because most rows run
/// at an angle to that axis.
const CUT_PERIOD: f64 = 0.9;
/// Each cut strays from its even place by up to this fraction of the period.
const CUT_JITTER: f64 = 0.2;
/// No cut leaves a stroke shorter than this many stroke lengths.
const MIN_LENGTH: f64 = 0.3;
/// A stroke that is shorter than this, in points, would not be seen.
const SPECK_PT: f64 = 0.7;

/// A segment of a curved stroke may cut its corner by this many points, at magnification 1.
const MAX_SAG_PT: f64 = 0.06;
/// The range of the distance between the vertices of such a stroke, in points.
const MIN_STEP_PT: f64 = 4.0;
const MAX_STEP_PT: f64 = 16.0;
/// The distance on a stroke that may bend anywhere, or that must end where a material does.
const DENSE_STEP_PT: f64 = 6.0;

/// A list along one row. On a flat face it is short enough to need no allocation.
pub type RowList<T> = SmallVec<[T; 8]>;

/// A point on an isoline.
#[derive(Clone, Copy)]
pub struct RowSample {
    pub position: DVec3,
    pub normal: Vec3,
    /// The face under the segment that starts here.
    pub face: Face,
    /// The arc length from the isoline's start, in points.
    pub arc: f64,
}

/// A traced part of a row.
#[derive(Default)]
pub struct TracedRow {
    /// Where it enters each face, and then where it ends, unless it is closed.
    pub samples: Vec<RowSample>,
    pub is_closed: bool,
    /// Whether every stroke on it stays straight and alike all along, so that its ends describe it.
    pub is_flat: bool,
}

/// A place on an isoline where a stroke starts.
#[derive(Clone, Copy)]
struct RowCut {
    arc: f64,
    seed: u64,
}

/// The jittered lines at which one row is cut, along one axis of its plane.
struct CutGrid {
    seed: u64,
    periods_from_mesh: DVec3,
    phase: f64,
}

impl CutGrid {
    fn periods_at(&self, position: DVec3) -> f64 {
        self.periods_from_mesh.dot(position) + self.phase
    }

    /// The place of the line with this number, in periods, and the seed of the stroke that starts there.
    fn line(&self, number: i64) -> (f64, u64) {
        let seed = random::mix(self.seed, number as u64);
        (
            number as f64 + CUT_JITTER * f64::from(random::signed(seed, 0)),
            seed,
        )
    }

    /// The places of the two lines on either side of a place.
    fn gap_around(&self, periods: f64) -> Range<f64> {
        let nearest = floor(periods + 0.5);
        let place = |number: i64| self.line(number).0;
        if periods < place(nearest) {
            place(nearest - 1)..place(nearest)
        } else {
            place(nearest)..place(nearest + 1)
        }
    }
}

impl RowSample {
    #[inline]
    pub fn lerp(self, next: Self, fraction: f64) -> Self {
        Self {
            position: self.position.lerp(next.position, fraction),
            normal: self.normal.lerp(next.normal, fraction as f32),
            face: self.face,
            arc: self.arc + (next.arc - self.arc) * fraction,
        }
    }
}

/// The point at arc length `arc` on `line`.
pub fn sample_at(line: &[RowSample], arc: f64) -> RowSample {
    let next = line.partition_point(|sample| sample.arc < arc);
    sample_before(line, next.clamp(1, line.len() - 1), arc)
}

/// The point at arc length `arc` on the segment of `line` that ends at the sample `next`.
#[inline]
fn sample_before(line: &[RowSample], next: usize, arc: f64) -> RowSample {
    let from = line[next - 1];
    let to = line[next];
    let fraction = (arc - from.arc) / (to.arc - from.arc).max(f64::EPSILON);
    from.lerp(to, fraction.clamp(0.0, 1.0))
}

impl RowField<'_> {
    /// Cuts an isoline into strokes, and adds those that are wanted. `is_wanted` gets the samples
    /// and the range of arc length that a stroke covers.
    pub fn lay_isoline(
        &self,
        row: &Row,
        isoline: &mut TracedRow,
        is_wanted: impl Fn(&[RowSample], Range<f64>) -> bool,
        tile: &mut Tile,
    ) {
        let own_lap = self.unroll(isoline);
        let line = &isoline.samples[..];
        let cuts = self.cuts(row, line);
        let min_length = MIN_LENGTH * row.length;
        for run in self.runs_in_use(line) {
            let mut starts: RowList<RowCut> = smallvec![RowCut {
                arc: run.start,
                seed: self.seed_of_start(row, line, run.start),
            }];
            let inner = run.start + min_length..run.end - min_length;
            starts.extend(cuts.iter().filter(|cut| inner.contains(&cut.arc)).copied());

            let mut end = run.end;
            let is_uncut_loop = starts.len() == 1 && run.start < own_lap.start && end > own_lap.end;
            if is_uncut_loop {
                starts[0].arc = own_lap.start;
                end = own_lap.end;
            }
            for (index, start) in starts.iter().enumerate() {
                let to = starts.get(index + 1).map_or(end, |next| next.arc);
                if own_lap.contains(&start.arc)
                    && to - start.arc > SPECK_PT
                    && is_wanted(line, start.arc..to)
                {
                    self.add_stroke(row, isoline, start.arc..to, start.seed, tile);
                }
            }
        }
    }

    /// Measures the arc length along an isoline, and returns the range in which its strokes start.
    ///
    /// A loop is unrolled three times, and its strokes are those that start in the middle lap.
    fn unroll(&self, isoline: &mut TracedRow) -> Range<f64> {
        let line = &mut isoline.samples;
        let count = line.len();
        let mut own_lap = [0, count - 1];
        if isoline.is_closed {
            let start = self.start_of_loop(line);
            line.rotate_left(start);
            line.extend_from_within(..);
            line.extend_from_within(..=count);
            own_lap = [count, 2 * count];
        }
        for i in 1..line.len() {
            let step = self.view_from_mesh * (line[i].position - line[i - 1].position);
            line[i].arc = line[i - 1].arc + step.length();
        }
        line[own_lap[0]].arc..line[own_lap[1]].arc
    }

    /// The sample at which a loop starts, from whichever face it was found. That is in its lowest face,
    /// or, where faces do not last, at one side.
    fn start_of_loop(&self, line: &[RowSample]) -> usize {
        let start = if self.mesh.is_remeshed {
            let sideways = self.view_from_mesh.transpose() * self.axes[0];
            let side = |i: usize| sideways.dot(line[i].position);
            (0..line.len()).min_by(|&a, &b| side(a).total_cmp(&side(b)))
        } else {
            (0..line.len()).min_by_key(|&i| line[i].face)
        };
        start.unwrap_or(0)
    }

    fn cut_grid(&self, row: &Row, axis: usize) -> CutGrid {
        let seed = random::mix(row.seed, !(axis as u64));
        let periods_from_mesh =
            self.view_from_mesh.transpose() * self.axes[axis] / (CUT_PERIOD * row.length);
        let phase =
            f64::from(random::unit(seed, u64::MAX >> 1)) + periods_from_mesh.dot(self.layout.drift);
        CutGrid {
            seed,
            periods_from_mesh,
            phase,
        }
    }

    /// The seed of a stroke that starts at `arc`, where its row begins and no cut is.
    ///
    /// The faces of a mesh that is remeshed do not last. There the stroke takes the seed of the cut that the row
    /// would have passed last, so it stays the same stroke as the row's end moves.
    fn seed_of_start(&self, row: &Row, line: &[RowSample], arc: f64) -> u64 {
        let start = sample_at(line, arc);
        if !self.mesh.is_remeshed {
            return random::mix(row.seed, start.face.0.into());
        }
        let grid = self.cut_grid(row, self.nearest_axis(start.normal));
        let here = grid.periods_at(start.position);
        let ahead = grid.periods_at(sample_at(line, arc + MIN_STEP_PT).position);
        let nearest = here.round() as i64;
        let (place, seed) = grid.line(nearest);
        match (ahead > here, place > here) {
            (true, true) => grid.line(nearest - 1).1,
            (false, false) => grid.line(nearest + 1).1,
            _ => seed,
        }
    }

    /// The places where `line` is cut, in order.
    ///
    /// The row's plane has a jittered grid, and the line is cut where it crosses one of the grid's
    /// lines more nearly at a right angle than not.
    fn cuts(&self, row: &Row, line: &[RowSample]) -> RowList<RowCut> {
        let mut candidates = RowList::new();
        for axis in 0..2 {
            let grid = self.cut_grid(row, axis);
            // Most segments stay between the same two lines as the one before.
            let mut gap = 0.0..0.0;
            for &[from, to] in line.array_windows() {
                let end = grid.periods_at(to.position);
                if gap.contains(&end) {
                    continue;
                }
                gap = grid.gap_around(end);
                let start = grid.periods_at(from.position);
                let first = ceil(start.min(end) - CUT_JITTER);
                let last = floor(start.max(end) + CUT_JITTER);
                for number in first..=last {
                    let (place, seed) = grid.line(number);
                    if (start < place) == (end < place) {
                        continue;
                    }
                    let sample = from.lerp(to, (place - start) / (end - start));
                    if self.nearest_axis(sample.normal) == axis {
                        let arc = sample.arc;
                        candidates.push(RowCut { arc, seed });
                    }
                }
            }
        }
        candidates.sort_by(|a, b| a.arc.total_cmp(&b.arc));
        let is_spaced = |&i: &usize| {
            i == 0 || candidates[i].arc - candidates[i - 1].arc >= MIN_LENGTH * row.length
        };
        (0..candidates.len())
            .filter(is_spaced)
            .map(|i| candidates[i])
            .collect()
    }

    /// The ranges of arc length in which this field is in use.
    fn runs_in_use(&self, line: &[RowSample]) -> RowList<Range<f64>> {
        // Starts and ends alternate. The line's end is left over unless a run reaches it.
        let mut bounds = RowList::new();
        if !self.is_unused(line[0].normal) {
            bounds.push(0.0);
        }
        for &[from, to] in line.array_windows() {
            let was_unused = bounds.len() % 2 == 0;
            if self.is_unused(to.normal) != was_unused {
                let margin = self.margin(from.normal);
                let fraction = margin / (margin - self.margin(to.normal));
                let fraction = if fraction > 0.0 {
                    fraction.min(1.0)
                } else {
                    0.0
                };
                bounds.push(from.lerp(to, fraction).arc);
            }
        }
        bounds.push(line[line.len() - 1].arc);
        bounds.chunks_exact(2).map(|run| run[0]..run[1]).collect()
    }

    /// How many segments it takes to describe the stroke along the range `arc` of `line`.
    fn step_count(&self, line: &[RowSample], arc: Range<f64>) -> usize {
        let length = arc.end - arc.start;
        let first = line.partition_point(|sample| sample.arc <= arc.start);
        let end = line.partition_point(|sample| sample.arc < arc.end);
        let samples = &line[first.saturating_sub(1)..line.len().min(end + 1)];
        let patch = |sample: &RowSample| self.mesh.patch_at(MeshPrimitive::Face(sample.face));
        let has_one_patch = self.mesh.patches.len() == 1
            || samples
                .iter()
                .all(|sample| patch(sample) == patch(&samples[0]));
        let step = if self.layout.is_deformed || !has_one_patch {
            DENSE_STEP_PT
        } else {
            let turns = samples
                .array_windows()
                .map(|[a, b]| a.normal.distance(b.normal));
            let angle = f64::from(turns.sum::<f32>());
            // A chord of length c on an arc of radius r sags by c² / 8r.
            (8.0 * MAX_SAG_PT * length / angle)
                .sqrt()
                .clamp(MIN_STEP_PT, MAX_STEP_PT)
        };
        // An even count gives the stroke a middle vertex.
        2 * ceil(length / step / 2.0).max(1) as usize
    }

    /// Samples the range `arc` of an isoline evenly, as one stroke that overlaps its neighbours.
    fn add_stroke(
        &self,
        row: &Row,
        isoline: &TracedRow,
        arc: Range<f64>,
        seed: u64,
        tile: &mut Tile,
    ) {
        let line = &isoline.samples[..];
        let shrink = row.length / f64::from(self.layout.length);
        let overlap = f64::from(self.layout.overlap) * shrink;
        let extension = overlap.min(arc.end - arc.start) / 2.0;
        let start = (arc.start - extension).max(0.0);
        let length = (arc.end + extension).min(line[line.len() - 1].arc) - start;

        let steps = if isoline.is_flat {
            1
        } else {
            self.step_count(line, start..start + length)
        };
        let step = length / steps as f64;
        let strokes = &mut tile.strokes;
        let first = strokes.vertices.len();
        let mut next = line
            .partition_point(|sample| sample.arc < start)
            .clamp(1, line.len() - 1);
        for i in 0..=steps {
            let arc = start + step * i as f64;
            while next + 1 < line.len() && line[next].arc < arc {
                next += 1;
            }
            let sample = sample_before(line, next, arc);
            let normal = sample.normal.normalize_or_zero();
            let vertex = StrokeVertex {
                position: sample.position.as_vec3(),
                normal,
                across: self.across(normal),
            };
            strokes.push_vertex(vertex, sample.face);
        }
        strokes.finish_stroke(first, row.rank, (step / shrink) as f32, seed);
        tile.handovers.push(row.handover);
    }
}
