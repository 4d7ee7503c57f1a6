//! Healing (§4.4.5): merges adjacent spans whose patterns match, and pulls the others towards a
//! match.
//!
//! Every pattern repeats exactly, so patterns are compared modulo the period. Spans with different
//! prototypes never match. Their strokes are cross-faded, and a short one slowly loses its range to
//! its neighbour.
//!
//! Beyond the thesis, a contour is also healed towards a longer path that it comes close to.

use super::FittedBrushPath;
use super::context::PathContext;
use super::cover::{CoverSpan, CoverSpans};
use super::votes::Vote;
use crate::engine::lines::Path;
use crate::engine::look::Cover;

/// Adjacent spans merge if their patterns differ by at most this, in points on screen.
const MERGE_TOLERANCE: f64 = 2.0;
/// The fraction of its length by which a gap without votes may stretch. Nothing there can pop.
pub const GAP_STRETCH: f64 = 0.5;
/// In one frame, healing closes a seam by at most ω_h/(1 + ω_h) times this, in points on screen.
/// The thesis pulls both sides to their mean at once, which is itself a pop.
const HEALING_SPEED: f64 = 3.5;
/// The limit on one step of healing, in points on screen. It prevents pops at low frame rates.
const MAX_HEALING_STEP: f64 = 2.8;
/// A free end within this many points of a longer path is healed towards it before the two join.
const TIP_HEALING_RADIUS: f32 = 24.0;
/// Healing a free end stops once it has stretched or squeezed the pattern by this fraction.
const MAX_TIP_STRAIN: f64 = 0.2;
/// Votes within this many points of a longer path are healed towards it.
const PARALLEL_HEALING_RADIUS: f32 = 16.0;
/// The fraction of the full healing speed for a vote that lies right on the longer path.
const PARALLEL_HEALING_SPEED: f64 = 0.75;
/// A span shorter than this, in points, is taken over by a neighbour with another prototype.
const TAKEOVER_LENGTH: f32 = 120.0;
/// The speed of that takeover, in points a frame.
const TAKEOVER_SPEED: f32 = 0.25;

/// Merges the spans that match, and sets the `heal_pulls` of the rest.
///
/// Only the trimmed cover heals, as in the thesis.
pub fn heal(spans: &mut CoverSpans, path: &Path, context: &PathContext) {
    if context.settings.coherence.cover != Cover::Trimmed {
        return;
    }
    merge_matching(spans, path, context);
    let weight = f64::from(context.settings.coherence.heal);
    let is_healing = weight > 0.0;
    if spans.is_empty() || !is_healing {
        return;
    }
    let screen_step = HEALING_SPEED * weight / (1.0 + weight) * context.relax_frames;
    let max_pull = screen_step.min(MAX_HEALING_STEP) * context.rate.mean;

    let count = spans.len();
    let last = count - 1;
    let seam_count = if path.closed && count > 1 {
        count
    } else {
        last
    };
    for before in 0..seam_count {
        heal_seam(spans, before, (before + 1) % count, max_pull, context);
    }

    if !path.closed && context.nearby.has_longer_path(path) {
        for span in spans.iter_mut() {
            heal_towards_parallel_path(span, path, max_pull, context);
        }
        spans[0].heal_pulls[0] = tip_pull(&spans[0], SpanEnd::Start, path, max_pull, context);
        spans[last].heal_pulls[1] = tip_pull(&spans[last], SpanEnd::End, path, max_pull, context);
    }
}

/// Pulls the patterns on the two sides of a seam together. If their prototypes differ, it moves the
/// seam instead.
fn heal_seam(
    spans: &mut [CoverSpan],
    before: usize,
    after: usize,
    max_pull: f64,
    context: &PathContext,
) {
    let before_length = spans[before].length();
    let after_length = spans[after].length();
    let settings = context.settings;
    if !settings.is_same_pattern(spans[before].prototype, spans[after].prototype) {
        let shift = takeover_shift(before_length, after_length, context);
        spans[before].to += shift;
        spans[after].from += shift;
        return;
    }
    let seam = Seam::between(&spans[before], &spans[after], context);
    let pull = seam.mismatch.clamp(-max_pull, max_pull);
    // The shorter side moves more, so that less of the picture moves.
    let before_fraction = f64::from(after_length / (before_length + after_length));
    spans[before].heal_pulls[1] = Some(pull * before_fraction);
    spans[after].heal_pulls[0] = Some(pull * (before_fraction - 1.0));
}

/// How far along the path to move the seam between two spans with different prototypes.
fn takeover_shift(before_length: f32, after_length: f32, context: &PathContext) -> f32 {
    let shorter = before_length.min(after_length);
    if shorter < TAKEOVER_LENGTH {
        let distance = (TAKEOVER_SPEED * context.relax_frames as f32).min(shorter / 4.0);
        distance.copysign(before_length - after_length)
    } else {
        0.0
    }
}

/// How a span's pattern differs from that of a longer path nearby.
struct NearbyMismatch {
    /// The least change in `t` that puts the two in step.
    delta_t: f64,
    /// The distance to the other path, in points.
    distance: f32,
}

/// Compares the value `t` at `s` with the pattern of a longer path within `radius`, if that path
/// has the same prototype.
fn nearby_mismatch(
    span: &CoverSpan,
    s: f32,
    t: f64,
    path: &Path,
    radius: f32,
    context: &PathContext,
) -> Option<NearbyMismatch> {
    let settings = context.settings;
    let rate = context.rate.mean;
    let other = context.nearby.pattern_at(path, s, radius, rate)?;
    if !settings.is_same_pattern(other.prototype, span.prototype) {
        return None;
    }
    Some(NearbyMismatch {
        delta_t: wrap_to_half_period(other.t - t, settings.period),
        distance: other.distance,
    })
}

#[derive(Clone, Copy)]
enum SpanEnd {
    Start,
    End,
}

/// The pull on a free end of a path, towards the pattern of a longer path nearby.
fn tip_pull(
    span: &CoverSpan,
    end: SpanEnd,
    path: &Path,
    max_pull: f64,
    context: &PathContext,
) -> Option<f64> {
    let rate = context.rate.mean;
    let (s, vote, outwards) = match end {
        SpanEnd::Start => (span.from, span.first_vote(), -1.0),
        SpanEnd::End => (span.to, span.last_vote(), 1.0),
    };
    let t = vote.extrapolate(s, rate);
    let mismatch = nearby_mismatch(span, s, t, path, TIP_HEALING_RADIUS, context)?;
    let pull = mismatch.delta_t.clamp(-max_pull, max_pull);
    // An end that slides along its neighbour would otherwise be stretched without limit.
    let strain = (vote.slope / rate - 1.0) * (pull * outwards).signum();
    Some(pull * (1.0 - strain / MAX_TIP_STRAIN).clamp(0.0, 1.0))
}

/// Shifts the votes that lie beside a longer path towards that path's pattern.
///
/// On a noisy mesh, either of two close lines may replace the other in any frame. That is the
/// commonest cause of pops.
fn heal_towards_parallel_path(
    span: &mut CoverSpan,
    path: &Path,
    max_pull: f64,
    context: &PathContext,
) {
    let pull_on = |vote: &Vote| {
        let radius = PARALLEL_HEALING_RADIUS;
        let Some(mismatch) = nearby_mismatch(span, vote.s, vote.t, path, radius, context) else {
            return 0.0;
        };
        let closeness = f64::from(1.0 - mismatch.distance / radius);
        PARALLEL_HEALING_SPEED * closeness * mismatch.delta_t.clamp(-max_pull, max_pull)
    };
    let pulls: Vec<f64> = span.votes.iter().map(pull_on).collect();
    // Half of the pull moves the span as a whole, which stretches nothing.
    let mean_pull = pulls.iter().sum::<f64>() / pulls.len() as f64;
    for (vote, pull) in span.votes.iter_mut().zip(pulls) {
        vote.t += pull.midpoint(mean_pull);
    }
}

/// Removes whole periods from a difference in `t`, which leaves at most half a period either way.
fn wrap_to_half_period(difference: f64, period: f64) -> f64 {
    difference - (difference / period).round() * period
}

/// The jump in `t` where one span ends and the next starts.
struct Seam {
    /// The part of the jump that is visible: at most half a period either way.
    mismatch: f64,
    /// The rest of the jump, which is a multiple of the period.
    whole_periods: f64,
    can_merge: bool,
}

impl Seam {
    fn between(before: &CoverSpan, after: &CoverSpan, context: &PathContext) -> Self {
        let settings = context.settings;
        let rate = context.rate.mean;
        let jump = after.t_at_start(rate) - before.t_at_end(rate);
        let mismatch = wrap_to_half_period(jump, settings.period);
        let gap_slack = GAP_STRETCH * f64::from(before.unvoted_gap_to(after));
        let tolerance = (MERGE_TOLERANCE + gap_slack) * rate;
        Self {
            mismatch,
            whole_periods: jump - mismatch,
            can_merge: mismatch.abs() <= tolerance
                && settings.is_same_pattern(before.prototype, after.prototype),
        }
    }
}

/// Merges each pair of adjacent spans whose patterns match, also across the start of a closed path.
fn merge_matching(spans: &mut CoverSpans, path: &Path, context: &PathContext) {
    let can_merge =
        |before: &CoverSpan, after: &CoverSpan| Seam::between(before, after, context).can_merge;
    for span in std::mem::take(spans) {
        match spans.last_mut() {
            Some(before) if can_merge(before, &span) => merge(before, span, context),
            _ => spans.push(span),
        }
    }
    if !path.closed {
        return;
    }
    match &mut spans[..] {
        // A loop under one brush path cannot have a seam, so it needs two until its seam has
        // healed.
        [only] if only.first_vote().sample.lap.is_none() && !can_merge(only, only) => {
            let second_half = split_in_half(only);
            spans.extend(second_half);
        }
        [first, .., last] if can_merge(last, first) => {
            first.shift(path.length(), 0.0);
            merge(last, first.clone(), context);
            spans.remove(0);
            merge_matching(spans, path, context);
        }
        _ => {}
    }
}

/// Appends `after` to `before`. The longer of the two keeps its id and its values of `t`.
fn merge<'a>(before: &mut CoverSpan<'a>, mut after: CoverSpan<'a>, context: &PathContext) {
    let whole_periods = Seam::between(before, &after, context).whole_periods;
    if after.length() > before.length() {
        before.id = after.id;
        before.prototype = after.prototype;
        before.shift(0.0, whole_periods);
    } else {
        after.shift(0.0, -whole_periods);
    }
    before.to = after.to;
    before.votes.append(&mut after.votes);
}

/// Cuts off and returns the second half of a span, if each half would have at least two votes.
fn split_in_half<'a>(span: &mut CoverSpan<'a>) -> Option<CoverSpan<'a>> {
    let middle = span.votes.len() / 2;
    if middle < 2 {
        return None;
    }
    let votes = span.votes.split_off(middle);
    let seam = span.last_vote().s.midpoint(votes[0].s);
    let to = std::mem::replace(&mut span.to, seam);
    let inherited_id = votes[votes.len() - 1].sample.brush_path_id;
    let id = if inherited_id == span.id {
        FittedBrushPath::NO_ID
    } else {
        inherited_id
    };
    Some(CoverSpan {
        id,
        prototype: span.prototype,
        from: seam,
        to,
        votes,
        heal_pulls: [None; 2],
    })
}
