//! Gives the second eye the first one's pattern, so that a wiggle fuses instead of shimmering.
//!
//! The first eye's samples vote on the second one's paths along epipolar planes, which hold both eyes.
//! Nothing is fitted or relaxed: the pattern passes through the votes. Stretches that only the second
//! eye sees keep the pattern that they carried over from its own last frame.

use std::sync::Arc;

use super::samples::SAMPLE_SPACING;
use super::votes::{self, Poll, Vote};
use super::{BrushPath, LineObservation, Strand, Track, number};
use crate::engine::lines::Path;
use crate::engine::look::{Coherence, LineKind, Propagation};

/// In points. A shorter stretch without votes is covered by the patterns beside it.
const LONGEST_BRIDGE: f32 = 3.0 * SAMPLE_SPACING;
const KNOT_SPACING: f32 = SAMPLE_SPACING / 2.0;
/// Between two votes of a run, the second eye's line is at most this many times as long as the first one's.
const MOST_STRETCH: f32 = 4.0;

/// A range of s, and what covers it.
struct Claim<'a> {
    from: f32,
    to: f32,
    run: &'a [Vote],
}

/// Turns lines that have no direction of their own to run as the first eye's do.
pub fn align(leader: &Track, paths: &mut [Path], sighting: &LineObservation) {
    if sighting.kind == LineKind::ApparentRidge {
        votes::orient(leader, paths, sighting);
    }
}

/// `own` is what the second eye would have alone.
pub fn follow(leader: &Track, own: &Track) -> Arc<Track> {
    let sighting = own.sighting();
    let weights = Coherence {
        propagate: Propagation::Epipolar,
        accelerated: false,
        ..own.settings.weights.clone()
    };
    let votes = Poll::new(leader, own.paths(), &sighting, &weights).cast();
    let strand = |(strand, votes): (&Strand, Vec<Vote>)| Strand {
        brush_paths: covered(strand, &runs(votes, &strand.path)),
        path: strand.path.clone(),
        lag: strand.lag.clone(),
    };
    let mut strands: Vec<Strand> = own.strands.iter().zip(votes).map(strand).collect();
    let next_id = number(&mut strands, own.next_id);
    Arc::new(Track {
        still_seconds: own.still_seconds,
        ..Track::new(strands, &sighting, &own.settings, next_id)
    })
}

/// Votes that follow one another in both eyes, the longest run first. On a loop their s may pass its end.
fn runs(votes: Vec<Vote>, path: &Path) -> Vec<Vec<Vote>> {
    let mut runs: Vec<Vec<Vote>> = Vec::new();
    for mut vote in votes {
        let Some((run, last)) = runs
            .last_mut()
            .and_then(|run| run.last().copied().map(|last| (run, last)))
        else {
            runs.push(vec![vote]);
            continue;
        };
        let (own_s, theirs) = (vote.s, vote.sample.s - last.sample.s);
        vote.s += laps_between(vote.s, last.s, path);
        let is_near = vote.sample.brush_path == last.sample.brush_path
            && (vote.s - last.s).abs() <= MOST_STRETCH * theirs;
        match is_near && theirs <= 2.0 * LONGEST_BRIDGE {
            true if vote.s > last.s => run.push(vote),
            true => {}
            false => runs.push(vec![Vote { s: own_s, ..vote }]),
        }
    }
    runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
    runs
}

/// The whole laps of a loop that bring `s` nearest to `target`, as a length.
fn laps_between(s: f32, target: f32, path: &Path) -> f32 {
    if path.closed {
        ((target - s) / path.length()).round() * path.length()
    } else {
        0.0
    }
}

fn reach_of(run: &[Vote]) -> [f32; 2] {
    let (first, last) = (run[0], run[run.len() - 1]);
    [first.s - first.sample.reach, last.s + last.sample.reach]
}

/// Each run takes what longer ones have left of its reach, between `start` and one length on.
fn claims<'a>(runs: &'a [Vec<Vote>], path: &Path, start: f32) -> Vec<Claim<'a>> {
    let (mut claims, end) = (Vec::<Claim>::new(), start + path.length());
    for run in runs {
        let [from, to] = reach_of(run);
        let laps = laps_between(from.midpoint(to), start.midpoint(end), path);
        let middle = from.midpoint(to) + laps;
        let next = claims.partition_point(|claim| claim.to <= middle);
        let low = next
            .checked_sub(1)
            .map_or(start, |before| claims[before].to);
        let high = claims.get(next).map_or(end, |after| after.from);
        let claim = Claim {
            from: (from + laps).max(low),
            to: (to + laps).min(high),
            run,
        };
        if claim.to - claim.from > 0.5 * (to - from).min(path.length()) {
            claims.insert(next, claim);
        }
    }
    claims
}

fn covered(strand: &Strand, runs: &[Vec<Vote>]) -> Vec<BrushPath> {
    let path = &strand.path;
    let start = runs
        .first()
        .filter(|_| path.closed)
        .map_or(0.0, |run| reach_of(run)[0].rem_euclid(path.length()));
    let (claims, end) = (claims(runs, path, start), start + path.length());
    if claims.is_empty() {
        return strand.brush_paths.clone();
    }
    let (mut brush_paths, mut reached) = (Vec::new(), start);
    for (i, claim) in claims.iter().enumerate() {
        if claim.from - reached > LONGEST_BRIDGE {
            brush_paths.extend(own_pattern(strand, reached, claim.from));
            reached = claim.from;
        }
        let to = match claims.get(i + 1).map(|next| next.from) {
            next if next.unwrap_or(end) - claim.to > LONGEST_BRIDGE => claim.to,
            next => next.map_or(end, |next| claim.to.midpoint(next)),
        };
        brush_paths.push(through_votes(claim.run, path, reached, to));
        reached = to;
    }
    brush_paths.extend(own_pattern(strand, reached, end));
    if let ([only], true, Some((_, extent))) = (
        &mut brush_paths[..],
        path.closed,
        claims[0].run[0].sample.lap,
    ) {
        close(only, extent);
    }
    brush_paths
}

fn knots(from: f32, to: f32, pattern: impl Fn(f32) -> f64) -> Vec<f64> {
    let spans = ((to - from) / KNOT_SPACING).ceil().max(1.0);
    (0..=spans as usize)
        .map(|i| pattern(from + (to - from) * i as f32 / spans))
        .collect()
}

fn through_votes(run: &[Vote], path: &Path, from: f32, to: f32) -> BrushPath {
    let [first, last] = reach_of(run);
    let laps = laps_between(from.midpoint(to), first.midpoint(last), path);
    let pattern = |s: f32| {
        let next = run.partition_point(|vote| vote.s < s + laps);
        match (run[..next].last(), run.get(next)) {
            (Some(a), Some(b)) => a.t + (b.t - a.t) * f64::from((s + laps - a.s) / (b.s - a.s)),
            (a, b) => a
                .or(b)
                .map_or(0.0, |end| end.extended_to(s + laps, end.sample.slope)),
        }
    };
    let sample = run[0].sample;
    BrushPath {
        id: sample.brush_path,
        prototype: sample.prototype,
        from,
        to,
        knots: knots(from, to, pattern),
        is_loop: false,
    }
}

/// Makes a loop of it, if it holds nearly as much pattern as the first eye's loop.
fn close(brush_path: &mut BrushPath, extent: f64) {
    let (excess, last) = (brush_path.extent() - extent, brush_path.knots.len() - 1);
    let end_spans = (brush_path.knots[1] - brush_path.knots[0])
        .min(brush_path.knots[last] - brush_path.knots[last - 1]);
    if last > 1 && excess.abs() < end_spans {
        brush_path.knots[0] += excess / 2.0;
        brush_path.knots[last] -= excess / 2.0;
        brush_path.is_loop = true;
    }
}

/// The pieces of the strand's own brush paths between two values of s.
fn own_pattern(strand: &Strand, mut from: f32, end: f32) -> Vec<BrushPath> {
    /// In points. It steps past a seam, and is the shortest piece.
    const STEP: f32 = 0.25;
    let mut pieces = Vec::new();
    while from < end {
        let (index, inside) = strand.brush_path_at(from + STEP);
        let (own, laps) = (&strand.brush_paths[index], inside - from - STEP);
        let to = Some((own.to - laps).max(from + STEP))
            .filter(|to| *to < end - STEP)
            .unwrap_or(end);
        pieces.push(BrushPath {
            from,
            to,
            knots: knots(from, to, |s| own.at(s + laps).0),
            is_loop: false,
            ..*own
        });
        from = to;
    }
    pieces
}
