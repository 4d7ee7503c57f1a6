//! Construction lines: strokes that stop at corners, run straight, and overshoot their ends.
//!
//! Each effect grows gradually with the sharpness of a corner, so that a corner which forms in an
//! animation does not pop.

use glam::{FloatExt, Vec2};

use super::Pen;
use super::sample::{SAMPLE_STEP, SampledStroke, StrokeSample, arc_lengths};
use crate::engine::drawing::StrokePoint;

/// A stroke whose chord is at least this fraction of its length is straightened fully.
const STRAIGHT_CHORD_RATIO: f32 = 0.94;
/// A stroke whose chord is at most this fraction of its length is not straightened, since a
/// straight line says nothing about a tight curl.
const CURLED_CHORD_RATIO: f32 = 0.75;
/// An overshoot continues in the direction of the last so many samples.
const OVERSHOOT_DIRECTION_SAMPLES: usize = 4;

impl Pen {
    /// Draws a stroke with the brush's `straighten` and `overshoot`, as one piece between each two
    /// corners.
    ///
    /// `taper_length` is the greatest `to_end` that the samples have.
    pub(super) fn draw_constructed(
        &self,
        stroke: SampledStroke,
        taper_length: f32,
        output: &mut Vec<StrokePoint>,
    ) {
        let brush = &self.brush;
        if brush.overshoot == 0.0 && brush.straighten == 0.0 {
            self.emit_vertices(stroke, output);
            return;
        }
        let cuts = cut_indices(stroke);
        if cuts.is_empty() {
            self.emit_vertices(stroke, output);
            return;
        }
        let samples = stroke.samples;
        let last = samples.len() - 1;

        // The result blends from one straight stroke to straight pieces, as the corners sharpen.
        let mut straightened_whole = samples.to_vec();
        straighten(&mut straightened_whole, brush.straighten);
        let sharpnesses = samples.iter().map(|sample| sample.corner_sharpness);
        let max_sharpness = sharpnesses.fold(0.0, f32::max);

        for &[from, to] in cuts.array_windows() {
            let indices = (from..=to).map(|i| if i > last { i - last } else { i });
            let mut piece: Vec<StrokeSample> = indices.clone().map(|i| samples[i]).collect();
            taper_at_corners(&mut piece, taper_length);
            straighten(&mut piece, brush.straighten);
            for (sample, i) in piece.iter_mut().zip(indices) {
                sample.screen = straightened_whole[i]
                    .screen
                    .lerp(sample.screen, max_sharpness);
            }
            let piece = add_overshoot(piece, brush.overshoot, taper_length);
            self.emit_vertices(SampledStroke::open(&piece), output);
        }
    }
}

/// The indices of the corners and ends at which a stroke is cut into pieces.
///
/// On a closed stroke, the last cut is the first one again, a lap later. A closed stroke without
/// corners has no cuts.
fn cut_indices(stroke: SampledStroke) -> Vec<usize> {
    let last = stroke.samples.len() - 1;
    let is_corner = |i: usize| stroke.samples[i].corner_sharpness > 0.0;
    if !stroke.closed {
        return (0..=last)
            .filter(|&i| i == 0 || i == last || is_corner(i))
            .collect();
    }
    let mut cuts: Vec<usize> = (0..last).filter(|&i| is_corner(i)).collect();
    if let Some(&first) = cuts.first() {
        cuts.push(first + last);
    }
    cuts
}

/// Makes the corners at the two ends of a piece count as ends of a stroke, the more so the sharper
/// they are.
fn taper_at_corners(piece: &mut [StrokeSample], taper_length: f32) {
    let arcs = arc_lengths(piece.iter().map(|sample| sample.screen));
    let length = arcs[arcs.len() - 1];
    // A blunt corner acts like an end that lies some way past it.
    let distance_past = |end: &StrokeSample| {
        if end.corner_sharpness > 0.0 {
            (1.0 - end.corner_sharpness) * taper_length
        } else {
            f32::MAX
        }
    };
    let before_start = distance_past(&piece[0]);
    let after_end = distance_past(&piece[piece.len() - 1]);
    for (sample, arc) in piece.iter_mut().zip(arcs) {
        let to_end = &mut sample.stroke_position.to_end;
        *to_end = to_end
            .min(before_start + arc)
            .min(after_end + (length - arc));
    }
}

/// Pulls a piece towards its chord, by an `amount` from 0 to 1. The chord is first moved so that
/// the two have the same centroid.
fn straighten(piece: &mut [StrokeSample], amount: f32) {
    let arcs = arc_lengths(piece.iter().map(|sample| sample.screen));
    let length = arcs[arcs.len() - 1].max(f32::EPSILON);
    let from = piece[0].screen;
    let to = piece[piece.len() - 1].screen;
    let chord_ratio = from.distance(to) / length;
    let straightness = chord_ratio.remap(CURLED_CHORD_RATIO, STRAIGHT_CHORD_RATIO, 0.0, 1.0);
    let amount = amount * straightness.clamp(0.0, 1.0);

    let weighted_midpoints = piece
        .array_windows()
        .zip(arcs.array_windows())
        .map(|([a, b], [arc_a, arc_b])| a.screen.midpoint(b.screen) * (arc_b - arc_a));
    let centroid = weighted_midpoints.sum::<Vec2>() / length;
    let shift = centroid - from.midpoint(to);
    for (sample, arc) in piece.iter_mut().zip(arcs) {
        let on_chord = from.lerp(to, arc / length) + shift;
        sample.screen = sample.screen.lerp(on_chord, amount);
    }
}

/// Extends a piece past both its ends by up to `overshoot` points, and moves its tapers out with
/// them.
fn add_overshoot(
    mut piece: Vec<StrokeSample>,
    overshoot: f32,
    taper_length: f32,
) -> Vec<StrokeSample> {
    if overshoot == 0.0 {
        return piece;
    }
    let piece_length: f32 = piece
        .array_windows()
        .map(|[a, b]| a.screen.distance(b.screen))
        .sum();
    // A short piece overshoots by no more than its own length.
    let overshoot_at =
        |sample: &StrokeSample| (overshoot * sample.offset_scale.abs()).min(piece_length);
    let extend = |end: StrokeSample, inner: StrokeSample| {
        overshoot_samples(end, inner, overshoot_at(&end), taper_length)
    };
    let last = piece.len() - 1;
    let inwards = OVERSHOOT_DIRECTION_SAMPLES.min(last);
    let before_start = extend(piece[0], piece[inwards]);
    let after_end = extend(piece[last], piece[last - inwards]);
    for sample in &mut piece {
        sample.stroke_position.to_end += overshoot_at(sample);
    }
    before_start.rev().chain(piece).chain(after_end).collect()
}

/// The samples that continue a stroke outwards from `end`, on the line from `inner` through `end`.
///
/// An end that has only just formed, where a path split, grows its overshoot as it grows its taper.
fn overshoot_samples(
    end: StrokeSample,
    inner: StrokeSample,
    full_length: f32,
    taper_length: f32,
) -> impl DoubleEndedIterator<Item = StrokeSample> {
    let (direction, distance) = (end.screen - inner.screen).normalize_and_length();
    let length = full_length * (1.0 - end.stroke_position.to_end / taper_length);
    let phase_per_point = (end.phase_in - inner.phase_in) / f64::from(distance.max(1.0));
    let steps = (length / SAMPLE_STEP).round();
    (1..=steps as usize).map(move |step| {
        let past_end = length * step as f32 / steps;
        let mut sample = end;
        sample.screen += direction * past_end;
        sample.set_phase(end.phase_in + phase_per_point * f64::from(past_end));
        sample.stroke_position.to_end += full_length - past_end;
        sample
    })
}
