//! Stereo coherence: copies the first eye's pattern to the second, so that a wiggle fuses instead
//! of shimmering.
//!
//! The first eye's samples vote on the second eye's paths along epipolar planes, which hold both
//! eyes. Nothing is fitted or relaxed: T(s) interpolates the votes. Parts that only the second eye
//! sees keep the pattern that they carried over from that eye's own previous frame.

use std::cmp::Reverse;
use std::sync::Arc;

use super::samples::SAMPLE_SPACING;
use super::votes::{self, Propagator, Vote};
use super::{CoherenceState, FittedBrushPath, LineObservation, PatternedPath, assign_ids};
use crate::engine::lines::Path;
use crate::engine::look::{Coherence, LineKind, Propagation};

/// The longest gap without votes that the patterns on its two sides extend across, in points.
const MAX_BRIDGED_GAP: f32 = 3.0 * SAMPLE_SPACING;
const KNOT_SPACING: f32 = SAMPLE_SPACING / 2.0;
/// Two votes of one run are at most this many times as far apart in the second eye as in the first.
const MAX_STRETCH: f32 = 4.0;

/// A range of `s` on the second eye's path, with the run of votes that gives it its pattern.
struct ClaimedRange<'a> {
    from: f32,
    to: f32,
    run: &'a [Vote<'a>],
}

/// Orients paths that have no direction of their own, so that they run as the first eye's do.
pub fn orient_like_first_eye(
    first_eye: &CoherenceState,
    paths: &mut [Path],
    observation: &LineObservation,
) {
    if observation.kind == LineKind::ApparentRidge {
        votes::orient_paths(first_eye, paths, observation);
    }
}

/// Returns the second eye's state with the first eye's pattern, wherever both eyes see a line.
///
/// `second_eye` is the state that the second eye would have on its own.
pub fn copy_from_first_eye(
    first_eye: &CoherenceState,
    second_eye: &CoherenceState,
) -> Arc<CoherenceState> {
    let observation = second_eye.observation();
    let settings = &second_eye.settings;
    let coherence = Coherence {
        propagate: Propagation::Epipolar,
        accelerated: false,
        ..settings.coherence.clone()
    };
    let propagator = Propagator::new(first_eye, second_eye.paths(), &observation, &coherence);
    let mut patterned_paths = Vec::with_capacity(second_eye.patterned_paths.len());
    for (own, votes) in second_eye
        .patterned_paths
        .iter()
        .zip(propagator.cast_votes())
    {
        let runs = consecutive_runs(votes, &own.path);
        patterned_paths.push(PatternedPath {
            path: own.path.clone(),
            brush_paths: cover_with_runs(own, &runs),
            lag: own.lag.clone(),
        });
    }
    let next_id = assign_ids(&mut patterned_paths, second_eye.next_id);
    let mut state = CoherenceState::settled(patterned_paths, &observation, settings, next_id);
    state.still_seconds = second_eye.still_seconds;
    Arc::new(state)
}

/// Splits the votes into runs that follow one another in both eyes, with the longest run first.
///
/// On a closed path, the `s` of a run may pass the path's end.
fn consecutive_runs<'a>(votes: Vec<Vote<'a>>, path: &Path) -> Vec<Vec<Vote<'a>>> {
    let mut runs: Vec<Vec<Vote>> = Vec::new();
    for vote in votes {
        let Some(run) = runs.last_mut() else {
            runs.push(vec![vote]);
            continue;
        };
        let last = run[run.len() - 1];
        let first_eye_spacing = vote.sample.s - last.sample.s;
        let s = vote.s + lap_offset(vote.s, last.s, path);
        let continues_run = vote.sample.brush_path_id == last.sample.brush_path_id
            && (s - last.s).abs() <= MAX_STRETCH * first_eye_spacing
            && first_eye_spacing <= 2.0 * MAX_BRIDGED_GAP;
        // A vote that belongs to the run but steps backwards is dropped.
        if !continues_run {
            runs.push(vec![vote]);
        } else if s > last.s {
            run.push(Vote { s, ..vote });
        }
    }
    runs.sort_by_key(|run| Reverse(run.len()));
    runs
}

/// The multiple of a closed path's length that brings `s` nearest to `target`. 0 on an open path.
fn lap_offset(s: f32, target: f32, path: &Path) -> f32 {
    if path.closed {
        ((target - s) / path.length()).round() * path.length()
    } else {
        0.0
    }
}

/// The range of `s` that the votes of a run represent.
fn range_of(run: &[Vote]) -> [f32; 2] {
    let first = &run[0];
    let last = &run[run.len() - 1];
    [
        first.s - first.sample.half_length,
        last.s + last.sample.half_length,
    ]
}

/// Gives each run the part of its range that longer runs have left, if that is more than half.
///
/// The result is in order of `s`, and lies between `start` and one path length after it.
fn claim_ranges<'a>(runs: &'a [Vec<Vote>], path: &Path, start: f32) -> Vec<ClaimedRange<'a>> {
    let end = start + path.length();
    let mut claims: Vec<ClaimedRange> = Vec::new();
    for run in runs {
        let [from, to] = range_of(run);
        let offset = lap_offset(from.midpoint(to), start.midpoint(end), path);
        let middle = from.midpoint(to) + offset;
        let next = claims.partition_point(|claim| claim.to <= middle);
        let free_from = claims[..next].last().map_or(start, |before| before.to);
        let free_to = claims.get(next).map_or(end, |after| after.from);
        let claim = ClaimedRange {
            from: (from + offset).max(free_from),
            to: (to + offset).min(free_to),
            run,
        };
        if claim.to - claim.from > 0.5 * (to - from).min(path.length()) {
            claims.insert(next, claim);
        }
    }
    claims
}

/// Covers a path with the first eye's pattern where there are runs, and with its `own` elsewhere.
fn cover_with_runs(own: &PatternedPath, runs: &[Vec<Vote>]) -> Vec<FittedBrushPath> {
    let path = &own.path;
    let start = match runs.first() {
        Some(longest) if path.closed => range_of(longest)[0].rem_euclid(path.length()),
        _ => 0.0,
    };
    let end = start + path.length();
    let claims = claim_ranges(runs, path, start);
    if claims.is_empty() {
        return own.brush_paths.clone();
    }

    let mut brush_paths = Vec::new();
    let mut covered_to = start;
    for (i, claim) in claims.iter().enumerate() {
        if claim.from - covered_to > MAX_BRIDGED_GAP {
            brush_paths.extend(own_pattern_between(own, covered_to, claim.from));
            covered_to = claim.from;
        }
        let next_from = claims.get(i + 1).map(|next| next.from);
        let gap_after = next_from.unwrap_or(end) - claim.to;
        let to = if gap_after > MAX_BRIDGED_GAP {
            claim.to
        } else {
            next_from.map_or(end, |next_from| claim.to.midpoint(next_from))
        };
        brush_paths.push(interpolate_run(claim.run, path, covered_to, to));
        covered_to = to;
    }
    brush_paths.extend(own_pattern_between(own, covered_to, end));

    if path.closed
        && let [only] = &mut brush_paths[..]
        && let Some(lap) = claims[0].run[0].sample.lap
    {
        try_close_loop(only, lap.pattern_length);
    }
    brush_paths
}

/// Evaluates `t_at` at evenly spaced knots from `from` to `to`.
fn sample_knots(from: f32, to: f32, t_at: impl Fn(f32) -> f64) -> Vec<f64> {
    let intervals = ((to - from) / KNOT_SPACING).ceil().max(1.0);
    (0..=intervals as usize)
        .map(|i| t_at(from + (to - from) * i as f32 / intervals))
        .collect()
}

/// A brush path from `from` to `to` that passes through the votes of `run`.
fn interpolate_run(run: &[Vote], path: &Path, from: f32, to: f32) -> FittedBrushPath {
    let [run_from, run_to] = range_of(run);
    let offset = lap_offset(from.midpoint(to), run_from.midpoint(run_to), path);
    let t_at = |s: f32| {
        let s = s + offset;
        let next = run.partition_point(|vote| vote.s < s);
        match (run[..next].last(), run.get(next)) {
            (Some(a), Some(b)) => a.t + (b.t - a.t) * f64::from((s - a.s) / (b.s - a.s)),
            (Some(end), None) | (None, Some(end)) => end.extrapolate(s, end.sample.slope),
            (None, None) => 0.0,
        }
    };
    FittedBrushPath {
        id: run[0].sample.brush_path_id,
        prototype: run[0].sample.prototype,
        from,
        to,
        knots: sample_knots(from, to, t_at),
        is_loop: false,
    }
}

/// Makes a brush path a loop of exactly `pattern_length`, if moving its two end knots is enough.
fn try_close_loop(brush_path: &mut FittedBrushPath, pattern_length: f64) {
    let excess = brush_path.extent() - pattern_length;
    let knots = &mut brush_path.knots;
    let last = knots.len() - 1;
    let smaller_end_rise = (knots[1] - knots[0]).min(knots[last] - knots[last - 1]);
    if last > 1 && excess.abs() < smaller_end_rise {
        knots[0] += excess / 2.0;
        knots[last] -= excess / 2.0;
        brush_path.is_loop = true;
    }
}

/// The pieces of the second eye's own brush paths that lie between two values of `s`.
fn own_pattern_between(own: &PatternedPath, mut from: f32, end: f32) -> Vec<FittedBrushPath> {
    /// The shortest piece, in points. Looking this far ahead also steps past a seam.
    const MIN_PIECE: f32 = 0.25;
    let mut pieces = Vec::new();
    while from < end {
        let (index, s_in_range) = own.brush_path_at(from + MIN_PIECE);
        let source = &own.brush_paths[index];
        let offset = s_in_range - from - MIN_PIECE;
        let source_end = (source.to - offset).max(from + MIN_PIECE);
        let to = if source_end < end - MIN_PIECE {
            source_end
        } else {
            end
        };
        pieces.push(FittedBrushPath {
            from,
            to,
            knots: sample_knots(from, to, |s| source.t_at(s + offset)),
            is_loop: false,
            ..*source
        });
        from = to;
    }
    pieces
}
