//! Offset lists (Kalnins §3.1): a drawn motif that is repeated along a baseline.
//!
//! A list may break into several strokes, and may run backwards.

use glam::{FloatExt, vec2};

use super::baseline::Baseline;
use super::sample::{SAMPLE_STEP, StrokeSample, arc_lengths, taper_shape};
use crate::engine::coherence::{FittedBrushPath, StrokePosition};

/// How far a list runs on past a seam while it thins out, in points.
const SEAM_OVERLAP: f32 = 10.0;
/// A list with this many of its points for each point of line is a blur, and is drawn as a plain
/// line.
const MAX_POINT_DENSITY: f32 = 64.0;
/// A list with this much sideways travel for each point of line is drawn as a plain line too.
const MAX_TRAVEL_DENSITY: f32 = 64.0;
/// Samples that are closer than this, in points, are merged, since they give no reliable direction.
const MIN_SAMPLE_DISTANCE: f32 = 0.4;

/// One point of an offset list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OffsetPoint {
    /// The position along the baseline, in repeats.
    pub along: f32,
    /// The distance to the right of the baseline, in points.
    pub offset: f32,
    pub pressure: f32,
    /// Whether the pen is lifted on its way to this point.
    pub starts_stroke: bool,
}

impl OffsetPoint {
    /// Reads a brush's list, whose entries are `[along, offset]`, `[along, offset, pressure]`, or
    /// `[]` for a break.
    ///
    /// The list joins up with its next repeat, unless a break ends or starts it.
    pub fn parse_list(list: &[Vec<f64>]) -> Vec<Self> {
        let mut points = Vec::new();
        for (index, entry) in list.iter().enumerate() {
            let Some((&[along, offset], rest)) = entry.split_first_chunk() else {
                continue;
            };
            let previous_entry = &list[(index + list.len() - 1) % list.len()];
            points.push(Self {
                along: along as f32,
                offset: offset as f32,
                pressure: rest.first().map_or(1.0, |&pressure| pressure as f32),
                starts_stroke: previous_entry.is_empty(),
            });
        }
        points
    }
}

/// One repeat of an offset list, ready to be drawn.
#[derive(Clone)]
pub struct OffsetList {
    /// If the list has breaks, it is rotated so that the first point starts a stroke.
    points: Vec<OffsetPoint>,
    pub max_offset: f32,
    /// The length of a repeat on screen at which the list has flattened into the plain line.
    min_repeat_length: f32,
}

/// The strokes of an offset list along one brush path.
pub struct TracedList {
    pub strokes: Vec<Vec<StrokeSample>>,
    /// Whether they are one closed stroke.
    pub closed: bool,
}

/// A point of a list in one particular repeat.
#[derive(Clone, Copy)]
struct PlacedOffset {
    s: f32,
    /// The position in the pattern, in repeats.
    phase: f64,
    point: OffsetPoint,
}

impl OffsetList {
    pub fn new(mut points: Vec<OffsetPoint>) -> Self {
        if let Some(first_start) = points.iter().position(|point| point.starts_stroke) {
            for point in &mut points[..first_start] {
                point.along += 1.0;
            }
            points.rotate_left(first_start);
        }
        let successors = points.iter().cycle().skip(1);
        let sideways_travel: f32 = points
            .iter()
            .zip(successors)
            .map(|(point, next)| (point.offset - next.offset).abs())
            .sum();
        let length_for_points = points.len() as f32 / MAX_POINT_DENSITY;
        let offsets = points.iter().map(|point| point.offset.abs());
        Self {
            max_offset: offsets.fold(0.0, f32::max),
            min_repeat_length: length_for_points.max(sideways_travel / MAX_TRAVEL_DENSITY),
            points,
        }
    }

    /// The factor on the offsets when a repeat is `repeat_length` points long on screen.
    ///
    /// It falls to 0 as the list becomes a blur, so the change to a plain line is gradual.
    pub fn amplitude(&self, repeat_length: f32) -> f32 {
        (2.0 - 2.0 * self.min_repeat_length / repeat_length).clamp(0.0, 1.0)
    }

    /// Repeats the list along one brush path of a baseline.
    ///
    /// `has_seam` says whether another brush path adjoins its start, and its end.
    pub fn trace(
        &self,
        baseline: &Baseline,
        brush_path: &FittedBrushPath,
        has_seam: [bool; 2],
        amplitude: f32,
    ) -> TracedList {
        let [before, after] = has_seam.map(|is_seam| if is_seam { SEAM_OVERLAP } else { 0.0 });
        let range = if brush_path.is_loop {
            [f32::MIN, f32::MAX]
        } else {
            [brush_path.from - before, brush_path.to + after]
        };
        let has_breaks = self.points[0].starts_stroke;
        let mut tracer = ListTracer {
            baseline,
            amplitude,
            range,
            has_seam,
            has_breaks,
            // A large offset magnifies the wobble of its normal, so it gets a smoother one.
            normal_radius: 2 + (self.max_offset / SAMPLE_STEP).min(12.0) as isize,
            strokes: Vec::new(),
        };
        let placed = self.place_repeats(brush_path, range, baseline.period);
        for unbroken in placed.chunk_by(|_, next| !next.point.starts_stroke) {
            tracer.trace_unbroken(unbroken);
        }

        let mut strokes = tracer.strokes;
        strokes.retain(|stroke| stroke.len() > 1);
        let closed = brush_path.is_loop && !has_breaks;
        if closed {
            for stroke in &mut strokes {
                let last = stroke.len() - 1;
                stroke[last].screen = stroke[0].screen;
            }
        }
        TracedList { strokes, closed }
    }

    /// The number of the first repeat that may reach into a range of `s`, and how many repeats may.
    fn repeats_in(
        &self,
        brush_path: &FittedBrushPath,
        [from, to]: [f32; 2],
        period: f64,
    ) -> (f64, usize) {
        if brush_path.is_loop {
            let first = (brush_path.knots[0] / period).floor();
            return (first, (brush_path.extent() / period).round() as usize);
        }
        // A list may extend beyond its own repeat on either side.
        let alongs = self.points.iter().map(|point| f64::from(point.along));
        let max_along = alongs.clone().fold(1.0, f64::max);
        let min_along = alongs.fold(0.0, f64::min);
        let first = (brush_path.t_at(from) / period - max_along).floor();
        let last = (brush_path.t_at(to) / period - min_along).ceil();
        (first, (last + 1.0 - first) as usize)
    }

    /// The points of every repeat that may reach into `range`, and the first point of the next.
    fn place_repeats(
        &self,
        brush_path: &FittedBrushPath,
        range: [f32; 2],
        period: f64,
    ) -> Vec<PlacedOffset> {
        let (first_repeat, repeat_count) = self.repeats_in(brush_path, range, period);
        let point_count = self.points.len();
        let place = |index: usize| {
            let point = self.points[index % point_count];
            let phase = first_repeat + (index / point_count) as f64 + f64::from(point.along);
            let t = phase * period;
            let laps = if brush_path.is_loop {
                ((t - brush_path.knots[0]) / brush_path.extent()).floor()
            } else {
                0.0
            };
            let s_within_lap = brush_path.s_at(t - laps * brush_path.extent());
            PlacedOffset {
                s: s_within_lap + laps as f32 * brush_path.length(),
                phase,
                point,
            }
        };
        (0..=repeat_count * point_count).map(place).collect()
    }
}

/// A place on a segment of a list that gets a sample.
struct SegmentStop {
    fraction: f32,
    corner_sharpness: f32,
}

/// Builds the strokes of an offset list along one brush path.
struct ListTracer<'a> {
    baseline: &'a Baseline<'a>,
    amplitude: f32,
    /// The range of `s` to which the strokes are clipped.
    range: [f32; 2],
    /// Whether each end of `range` lies past a seam, and so thins out.
    has_seam: [bool; 2],
    /// Whether the list has breaks. Each of its strokes then has tapers of its own.
    has_breaks: bool,
    /// The baseline's normal is taken over this many samples on each side.
    normal_radius: isize,
    strokes: Vec<Vec<StrokeSample>>,
}

impl ListTracer<'_> {
    /// Traces points between which the pen stays down. Clipping may still make several strokes of
    /// them.
    fn trace_unbroken(&mut self, points: &[PlacedOffset]) {
        let arcs = arc_lengths(
            points
                .iter()
                .map(|placed| vec2(placed.s, placed.point.offset)),
        );
        let length = arcs[arcs.len() - 1];
        self.strokes.push(Vec::new());
        for (&[a, b], &[arc_a, arc_b]) in points.array_windows().zip(arcs.array_windows()) {
            let Some([from, to]) = self.clip_segment(a.s, b.s) else {
                continue;
            };
            let enters_range = from > 0.0;
            if enters_range {
                self.strokes.push(Vec::new());
            }
            for stop in self.segment_stops(a, b, [from, to]) {
                let mut sample = self.sample_between(a, b, stop.fraction);
                sample.corner_sharpness = stop.corner_sharpness;
                if self.has_breaks {
                    let arc = arc_a.lerp(arc_b, stop.fraction);
                    let in_line = sample.stroke_position;
                    sample.stroke_position = StrokePosition {
                        to_end: arc.min(length - arc).min(in_line.to_end),
                        along: arc / length,
                        length: length.min(in_line.length),
                    };
                }
                self.push_sample(sample);
            }
        }
    }

    /// The part of the segment from `s = a` to `s = b` that lies in range, as two fractions of it.
    fn clip_segment(&self, a: f32, b: f32) -> Option<[f32; 2]> {
        if a == b {
            let is_in_range = (self.range[0]..=self.range[1]).contains(&a);
            return is_in_range.then_some([0.0, 1.0]);
        }
        let [at_start, at_end] = self.range.map(|bound| (bound - a) / (b - a));
        let from = at_start.min(at_end).max(0.0);
        let to = at_start.max(at_end).min(1.0);
        (from < to).then_some([from, to])
    }

    /// Evenly spaced stops between two fractions of a segment, and one at each corner of the
    /// baseline.
    fn segment_stops(
        &self,
        a: PlacedOffset,
        b: PlacedOffset,
        [from, to]: [f32; 2],
    ) -> Vec<SegmentStop> {
        /// A sideways move is straight, so it is sampled as if it were at most this many points
        /// long, which is enough for its taper.
        const MAX_SIDEWAYS: f32 = 24.0;
        let forwards = (b.s - a.s).abs();
        let sideways = (b.point.offset - a.point.offset).abs().min(MAX_SIDEWAYS);
        let length = forwards.max(sideways) * (to - from);
        let steps = (length / SAMPLE_STEP).ceil().max(1.0);
        let mut stops: Vec<SegmentStop> = (0..=steps as usize)
            .map(|step| SegmentStop {
                fraction: from.lerp(to, step as f32 / steps),
                corner_sharpness: 0.0,
            })
            .collect();
        let [from_s, to_s] = [from, to].map(|fraction| a.s.lerp(b.s, fraction));
        for (s, corner_sharpness) in self.baseline.corners_between(from_s, to_s) {
            stops.push(SegmentStop {
                fraction: (s - a.s) / (b.s - a.s),
                corner_sharpness,
            });
        }
        stops.sort_by(|a, b| a.fraction.total_cmp(&b.fraction));
        stops
    }

    /// The baseline's sample at `fraction` of the way from `a` to `b`, displaced by the list.
    fn sample_between(&self, a: PlacedOffset, b: PlacedOffset, fraction: f32) -> StrokeSample {
        let s = a.s.lerp(b.s, fraction);
        let (mut sample, right) = self.baseline.at(s, self.normal_radius);
        let list_offset = a.point.offset.lerp(b.point.offset, fraction);
        sample.offset += self.amplitude * sample.offset_scale * list_offset;
        sample.apply_offset(right);
        sample.pressure *= a.point.pressure.lerp(b.point.pressure, fraction);
        sample.set_phase(a.phase.lerp(b.phase, fraction.into()));
        for (end_s, has_seam) in self.range.into_iter().zip(self.has_seam) {
            if has_seam {
                sample.width *= taper_shape((s - end_s).abs() / (2.0 * SEAM_OVERLAP));
            }
        }
        sample
    }

    /// Appends a sample to the current stroke, unless it nearly coincides with the one before.
    fn push_sample(&mut self, sample: StrokeSample) {
        let Some(stroke) = self.strokes.last_mut() else {
            return;
        };
        match stroke.last_mut() {
            Some(last) if last.screen.distance(sample.screen) < MIN_SAMPLE_DISTANCE => {
                last.corner_sharpness = last.corner_sharpness.max(sample.corner_sharpness);
            }
            _ => stroke.push(sample),
        }
    }
}
