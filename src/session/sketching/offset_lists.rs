//! Turns what was drawn against lines into the offset lists of a brush (Kalnins §4.2.2 and §4.3.2).

use glam::{DVec3, dvec3};

use crate::engine::look::{MAX_LISTS, MAX_OFFSET, MAX_POINTS, PointLists};
use crate::engine::scene::sketches::{Sketch, SketchKind, SketchPart, SketchPoint};

const MIN_PERIOD_POINTS: f64 = 8.0;
const MAX_PERIOD_POINTS: f64 = 10_000.0;
/// A single stroke is an unbroken line if its ends are at least this fraction of its extent apart.
const MIN_UNBROKEN_ADVANCE: f64 = 0.6;
/// The fraction of an unbroken line, at its end, over which it is eased towards its own start.
const SEAM_FRACTION: f64 = 0.15;
/// The most strokes of one example, so that each keeps a few points.
const MAX_STROKES: usize = MAX_POINTS / 8;
const MAX_PRESSURE: f64 = 10.0;

/// A stroke in the line's own frame: x runs along the line and y to its right, both in points of
/// the pattern. z is the pressure.
type OffsetStroke = Vec<DVec3>;

/// The pattern that a sketch on lines gives to its brush.
pub struct SketchedPattern {
    /// The mean length of the examples, in points.
    pub period: f64,
    /// An offset list for each of the latest examples.
    pub offsets: PointLists,
}

impl SketchedPattern {
    /// `None` if nothing of `sketch` is drawn against a line.
    pub fn of(sketch: &Sketch) -> Option<Self> {
        // Each part is an example, except that parts drawn over one line in a row belong together.
        let is_one_example = |a: &SketchPart, b: &SketchPart| {
            let a_places = a.line.as_ref().map(|line| &line.places);
            let b_places = b.line.as_ref().map(|line| &line.places);
            sketch.kind == SketchKind::Lines && a_places == b_places
        };
        let mut examples: Vec<PatternExample> = sketch
            .parts
            .chunk_by(is_one_example)
            .filter_map(offset_strokes)
            .map(PatternExample::new)
            .collect();
        examples.drain(..examples.len().saturating_sub(MAX_LISTS));
        let total_length: f64 = examples.iter().map(|example| example.length).sum();
        let period = total_length / examples.len() as f64;
        if !period.is_finite() {
            return None;
        }
        let lists = examples.into_iter().map(|example| example.offsets);
        Some(Self {
            period: rounded(period, 10.0),
            offsets: PointLists(lists.collect()),
        })
    }
}

/// The strokes of `parts` in the frame of their line. All run forwards, and they are sorted by where they start.
fn offset_strokes(parts: &[SketchPart]) -> Option<Vec<OffsetStroke>> {
    let line = parts[0].line.as_ref()?;
    let is_loop = line.places.len() > 1 && line.places.first() == line.places.last();
    let [first_along, ..] = parts[0].strokes[0][0];
    let lap = if line.kind.is_static() && line.places.len() > 2 {
        1.0
    } else {
        line.length
    };
    let [period_factor, offset_factor] = line.lod;
    let convert = |stroke: &Vec<SketchPoint>| {
        // Strokes on a loop are brought into the lap of the first.
        let shift = if is_loop {
            let [middle_along, ..] = stroke[stroke.len() / 2];
            lap * ((first_along - middle_along) / lap).round()
        } else {
            0.0
        };
        let mut points = OffsetStroke::with_capacity(stroke.len());
        for &[along, right, ahead, pressure] in stroke {
            let x = ((along + shift) * line.pace + ahead) / period_factor;
            let y = (right / offset_factor).clamp(-MAX_OFFSET, MAX_OFFSET);
            points.push(dvec3(x, y, pressure));
        }
        if points[0].x > points[points.len() - 1].x {
            points.reverse();
        }
        points
    };
    let drawn = parts.iter().flat_map(|part| &part.strokes);
    let mut strokes: Vec<OffsetStroke> = drawn.take(MAX_STROKES).map(convert).collect();
    strokes.sort_by(|a, b| {
        StrokeExtent::of(a)
            .start
            .total_cmp(&StrokeExtent::of(b).start)
    });
    Some(strokes)
}

/// The stretch of the line that a stroke covers.
struct StrokeExtent {
    start: f64,
    end: f64,
}

impl StrokeExtent {
    fn of(stroke: &[DVec3]) -> Self {
        let along = stroke.iter().map(|point| point.x);
        Self {
            start: along.clone().fold(f64::MAX, f64::min),
            end: along.fold(f64::MIN, f64::max),
        }
    }
}

/// One repeat of a pattern.
struct PatternExample {
    /// In points, with the gap to the next repeat.
    length: f64,
    /// Each point has its fraction of the length, its offset and its pressure. An empty one lifts the pen.
    offsets: Vec<Vec<f64>>,
}

impl PatternExample {
    fn new(mut strokes: Vec<OffsetStroke>) -> Self {
        let extents: Vec<_> = strokes
            .iter()
            .map(|stroke| StrokeExtent::of(stroke))
            .collect();
        let start = extents[0].start;
        let end = extents
            .iter()
            .map(|extent| extent.end)
            .fold(f64::MIN, f64::max);
        let covered = end - start;
        let first = &strokes[0];
        let advance = first[first.len() - 1].x - first[0].x;
        let min_advance = (MIN_UNBROKEN_ADVANCE * covered).max(MIN_PERIOD_POINTS);
        let is_unbroken = strokes.len() == 1 && advance >= min_advance;
        let length = if is_unbroken {
            close_seam(&mut strokes[0]);
            advance
        } else {
            let gap = mean_gap(&extents).unwrap_or(covered.max(MIN_PERIOD_POINTS));
            (covered + gap).max(covered / 2.0).max(MIN_PERIOD_POINTS)
        };

        // Each stroke may add its first point, its last point and a lift of the pen to its share.
        let point_budget = MAX_POINTS - 3 * strokes.len();
        let point_count: usize = strokes.iter().map(Vec::len).sum();
        let stride = point_count.div_ceil(point_budget);
        let mut offsets = Vec::new();
        for stroke in &strokes {
            let all_but_last = &stroke[..stroke.len() - 1];
            for point in all_but_last.iter().step_by(stride).chain(stroke.last()) {
                offsets.push(vec![
                    rounded((point.x - start) / length, 1e4),
                    rounded(point.y, 100.0),
                    rounded(point.z, 100.0),
                ]);
            }
            if !is_unbroken {
                offsets.push(Vec::new());
            }
        }
        Self {
            length: length.min(MAX_PERIOD_POINTS),
            offsets,
        }
    }
}

/// The mean gap between neighbouring strokes, which is negative if they overlap. `None` for a single stroke.
fn mean_gap(extents: &[StrokeExtent]) -> Option<f64> {
    if extents.len() < 2 {
        return None;
    }
    let gaps = extents.windows(2).map(|pair| pair[1].start - pair[0].end);
    Some(gaps.sum::<f64>() / (extents.len() - 1) as f64)
}

/// Eases the offset and the pressure at the end of `stroke` to those at its start, with a smoothstep.
fn close_seam(stroke: &mut [DVec3]) {
    let last = stroke.len() - 1;
    let mismatch = (stroke[0] - stroke[last]).with_x(0.0);
    for (index, point) in stroke.iter_mut().enumerate() {
        let t = ((index as f64 / last as f64 - 1.0) / SEAM_FRACTION + 1.0).max(0.0);
        *point += mismatch * t * t * (3.0 - 2.0 * t);
        point.z = point.z.clamp(0.0, MAX_PRESSURE);
    }
}

/// `value` rounded to a multiple of `1 / steps_per_unit`.
fn rounded(value: f64, steps_per_unit: f64) -> f64 {
    (value * steps_per_unit).round() / steps_per_unit
}
