//! Fits one brush path to a whole closed path, with a whole number of repeats and so without a
//! seam.
//!
//! A loop that grows or shrinks too far *slips*: it gains or loses one repeat, where its pattern is most
//! stretched or squeezed.

use super::FittedBrushPath;
use super::context::PathContext;
use super::cover::CoverSpan;
use super::fit::{FitPoint, filler_points, fit_knots, knot_count};
use super::heal::GAP_STRETCH;
use crate::engine::look::Fit;

/// A loop slips only if its number of repeats is wrong by more than this.
const SLIP_MIN_REPEATS: f64 = 0.75;
/// A loop slips only if its number of repeats is also wrong by more than this fraction.
const SLIP_MIN_FRACTION: f64 = 0.2;
/// A slip turns this many repeats into one fewer, or the other way round. The rest of the loop stays in
/// place.
const SLIP_WINDOW_PERIODS: f64 = 3.0;
/// The loop is fitted unrolled, with this many extra knots at each end. A vote's influence dies out
/// well within that distance.
const OVERLAP_KNOTS: usize = 8;

/// Fits a brush path to a span that covers all of a closed path.
pub fn fit_loop(span: &CoverSpan, context: &PathContext) -> FittedBrushPath {
    let period = context.settings.period;
    let rate = context.rate.mean;
    let length = span.length();

    let voted_length = span.t_at_end(rate) - span.t_at_start(rate);
    let repeats = (voted_length / period).round().max(1.0);
    let mut pattern_length = period * repeats;

    // The gap without votes takes up as much of the shortfall as it can.
    let shortfall = pattern_length - voted_length;
    let slack = GAP_STRETCH * rate * f64::from(span.unvoted_gap_to(span));
    let shortfall = shortfall - shortfall.clamp(-slack, slack);

    let mut lap = one_lap(span, pattern_length, shortfall);

    let ideal_repeats = (rate * f64::from(length) / period).max(1.0);
    let repeat_error = ideal_repeats - repeats;
    if repeat_error.abs() > SLIP_MIN_REPEATS.max(SLIP_MIN_FRACTION * repeats) {
        let change = period * repeat_error.signum();
        slip(&mut lap, length, pattern_length, change);
        pattern_length += change;
    }
    let knots = fit_periodic(&lap, span, pattern_length, context);
    span.to_brush_path(knots, true)
}

/// Adds `change`, which is one period or its negative, to the pattern of a lap of this `length`.
fn slip(lap: &mut [FitPoint], length: f32, pattern_length: f64, change: f64) {
    let periods_before = if change > 0.0 {
        SLIP_WINDOW_PERIODS - 1.0
    } else {
        SLIP_WINDOW_PERIODS
    };
    let extent = (periods_before * change.abs()).min(pattern_length);
    let on_next_lap = |point: &FitPoint| FitPoint {
        s: point.s + length,
        t: point.t + pattern_length,
    };
    let two_laps: Vec<FitPoint> = lap
        .iter()
        .copied()
        .chain(lap.iter().map(on_next_lap))
        .collect();
    // The range of `s` that holds `extent` of the pattern, from each point on.
    let window_from = |start: &FitPoint| {
        let end = two_laps.partition_point(|point| point.t < start.t + extent);
        let window_length = two_laps[end.min(two_laps.len() - 1)].s - start.s;
        (start.s, window_length.max(f32::EPSILON).min(length))
    };
    let strain = |&(_, window_length): &(f32, f32)| f64::from(window_length) * change;
    let windows = lap.iter().map(window_from);
    let Some((start, window_length)) = windows.max_by(|a, b| strain(a).total_cmp(&strain(b)))
    else {
        return;
    };
    let progress = |s: f32| f64::from(((s - start) / window_length).clamp(0.0, 1.0));
    for point in lap {
        // The window may run on into the start of the next lap.
        point.t += change * (progress(point.s) + progress(point.s + length));
    }
}

/// The points to fit for one trip round the loop.
///
/// Half of `shortfall` is made up on each side of the seam. Filler points bridge
/// the gap from the last vote to the first.
fn one_lap(span: &CoverSpan, pattern_length: f64, shortfall: f64) -> Vec<FitPoint> {
    let falloff = |distance: f32| f64::from((0.5 - distance / span.length()).max(0.0));
    let shift = |s: f32| shortfall * (falloff(span.to - s) - falloff(s - span.from));
    let mut points: Vec<FitPoint> = span
        .votes
        .iter()
        .map(|vote| FitPoint {
            s: vote.s,
            t: vote.t + shift(vote.s),
        })
        .collect();
    let first_of_next_lap = FitPoint {
        s: points[0].s + span.length(),
        t: points[0].t + pattern_length,
    };
    let last = points[points.len() - 1];
    let mut filler: Vec<FitPoint> = filler_points(last, first_of_next_lap).collect();
    filler.pop();
    points.append(&mut filler);
    points
}

/// Fits knots to `lap` as if it repeated without end. They rise by exactly `pattern_length`.
fn fit_periodic(
    lap: &[FitPoint],
    span: &CoverSpan,
    pattern_length: f64,
    context: &PathContext,
) -> Vec<f64> {
    /// Keeps the points that rounding has put just outside the fitted range, in points.
    const ROUNDING: f32 = 1e-2;
    let length = span.length();
    let count = knot_count(length, context);
    let overlap = if context.settings.coherence.fit == Fit::Phase {
        0
    } else {
        OVERLAP_KNOTS.min(count - 1)
    };
    let margin = overlap as f32 * length / (count - 1) as f32;
    let from = span.from - margin;
    let to = span.to + margin;

    let mut unrolled = Vec::new();
    for laps in -1_i8..=1 {
        for point in lap {
            let s = point.s + f32::from(laps) * length;
            let t = point.t + f64::from(laps) * pattern_length;
            if (from - ROUNDING..=to + ROUNDING).contains(&s) {
                unrolled.push(FitPoint { s, t });
            }
        }
    }
    let rate = pattern_length / f64::from(length);
    let total = count + 2 * overlap;
    let unrolled_knots = fit_knots(&unrolled, [from, to], total, [None; 2], rate, context);

    let mut knots = unrolled_knots[overlap..][..count].to_vec();
    let excess = knots[count - 1] - knots[0] - pattern_length;
    for (i, t) in knots.iter_mut().enumerate() {
        *t -= excess * (i as f64 / (count - 1) as f64 - 0.5);
    }
    knots
}
