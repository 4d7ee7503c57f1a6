//! Covering (§4.4.4): divides a path among its vote groups, by one of the policies of figure 4.9.

use std::cmp::Reverse;

use smallvec::{SmallVec, smallvec};

use super::FittedBrushPath;
use super::context::PathContext;
use super::groups::{VoteGroup, VoteGroups};
use super::votes::Vote;
use crate::engine::lines::Path;
use crate::engine::look::Cover;

/// The least distance between the votes of two trimmed spans, in points. It keeps a span from
/// having no length.
const MIN_CLEARANCE: f32 = 0.5;
/// One-to-one brush paths total at most this many times the length of their path. Without a limit
/// they would pile up without end.
const MAX_OVERLAP_LAYERS: f32 = 6.0;

/// A range of a path, with the votes that will be fitted to make it one brush path.
#[derive(Clone)]
pub struct CoverSpan<'a> {
    /// The id that the brush path inherits.
    pub id: u64,
    /// The prototype seed that the brush path inherits.
    pub prototype: u64,
    pub from: f32,
    pub to: f32,
    /// The votes in order of `s`. Never empty.
    pub votes: Vec<Vote<'a>>,
    /// The change in `t` that healing asks for, at the start and at the end.
    pub heal_pulls: [Option<f64>; 2],
}

/// The spans of one path. Most paths have just one.
pub type CoverSpans<'a> = SmallVec<[CoverSpan<'a>; 1]>;

impl<'a> CoverSpan<'a> {
    /// A span from the first of `votes` to the last.
    fn from_votes(votes: Vec<Vote<'a>>) -> Self {
        let first = votes[0];
        Self {
            id: first.sample.brush_path_id,
            prototype: first.sample.prototype,
            from: first.s,
            to: votes[votes.len() - 1].s,
            votes,
            heal_pulls: [None; 2],
        }
    }

    pub fn first_vote(&self) -> &Vote<'a> {
        &self.votes[0]
    }

    pub fn last_vote(&self) -> &Vote<'a> {
        &self.votes[self.votes.len() - 1]
    }

    pub fn length(&self) -> f32 {
        self.to - self.from
    }

    /// The `t` at the start of the span, extrapolated from the first vote at `rate`.
    pub fn t_at_start(&self, rate: f64) -> f64 {
        self.first_vote().extrapolate(self.from, rate)
    }

    /// The `t` at the end of the span, extrapolated from the last vote at `rate`.
    pub fn t_at_end(&self, rate: f64) -> f64 {
        self.last_vote().extrapolate(self.to, rate)
    }

    pub fn to_brush_path(&self, knots: Vec<f64>, is_loop: bool) -> FittedBrushPath {
        FittedBrushPath {
            id: self.id,
            prototype: self.prototype,
            from: self.from,
            to: self.to,
            knots,
            is_loop,
        }
    }

    /// The length around the seam between this span and `next` that no vote represents.
    pub fn unvoted_gap_to(&self, next: &Self) -> f32 {
        let last = self.last_vote();
        let first = next.first_vote();
        let before_seam = self.to - last.s - last.sample.half_length;
        let after_seam = first.s - first.sample.half_length - next.from;
        (before_seam + after_seam).max(0.0)
    }

    /// Moves the span and its votes along the path by `delta_s`, and along the pattern by
    /// `delta_t`.
    pub fn shift(&mut self, delta_s: f32, delta_t: f64) {
        self.from += delta_s;
        self.to += delta_s;
        for vote in &mut self.votes {
            vote.s += delta_s;
            vote.t += delta_t;
        }
    }
}

/// Covers all of `path` with spans, in the order of their starts. With no groups there are no
/// spans.
pub fn cover<'a>(mut groups: VoteGroups<'a>, path: &Path, context: &PathContext) -> CoverSpans<'a> {
    if groups.is_empty() {
        return CoverSpans::new();
    }
    groups.sort_by_key(|group| Reverse(group.len()));
    let policy = context.settings.coherence.cover;
    if path.closed {
        cut_loop_open(&mut groups, path.length(), policy);
    }
    let spans = match policy {
        Cover::Trimmed => trimmed(groups),
        Cover::OneToOne => one_to_one(groups, path),
        Cover::Majority => smallvec![CoverSpan::from_votes(groups.swap_remove(0))],
        Cover::Mixed => smallvec![mixed(groups, context)],
    };
    close_gaps(spans, path)
}

/// Moves the votes on a closed path onto the lap that starts at the first vote of the largest
/// group.
///
/// Only in the one-to-one cover may a group run on past the end of that lap.
fn cut_loop_open(groups: &mut [VoteGroup], path_length: f32, policy: Cover) {
    let cut = groups[0][0].s;
    let onto_lap = |s: f32| cut + (s - cut).rem_euclid(path_length);
    for group in groups {
        let group_start = group[0].s;
        for vote in group {
            vote.s = if policy == Cover::OneToOne {
                onto_lap(group_start) + (vote.s - group_start)
            } else {
                onto_lap(vote.s)
            };
        }
    }
}

/// The mixed cover: one span with all the votes.
///
/// Each group is first shifted by whole repeats, to agree best with the largest.
fn mixed<'a>(groups: VoteGroups<'a>, context: &PathContext) -> CoverSpan<'a> {
    let largest = &groups[0];
    let period = context.settings.period;
    let mut votes = Vec::new();
    for group in &groups {
        let middle = group[group.len() / 2];
        let next = largest.partition_point(|vote| vote.s < middle.s);
        let expected_t = largest[next.saturating_sub(1)].extrapolate(middle.s, context.rate.mean);
        let shift = ((expected_t - middle.t) / period).round() * period;
        votes.extend(group.iter().map(|vote| Vote {
            t: vote.t + shift,
            ..*vote
        }));
    }
    votes.sort_by(|a, b| a.s.total_cmp(&b.s));
    CoverSpan {
        id: largest[0].sample.brush_path_id,
        prototype: largest[0].sample.prototype,
        ..CoverSpan::from_votes(votes)
    }
}

/// The one-to-one cover: a span for each group, however they overlap, up to `MAX_OVERLAP_LAYERS`.
fn one_to_one<'a>(groups: VoteGroups<'a>, path: &Path) -> CoverSpans<'a> {
    let mut length_left = MAX_OVERLAP_LAYERS * path.length();
    let mut spans = CoverSpans::new();
    for group in groups {
        let span = CoverSpan::from_votes(group);
        length_left -= span.length()
            + span.first_vote().sample.half_length
            + span.last_vote().sample.half_length;
        if length_left > 0.0 {
            spans.push(span);
        } else {
            break;
        }
    }
    spans
}

/// The trimmed cover: larger groups claim their range first, and smaller ones keep what is left.
fn trimmed(groups: VoteGroups) -> CoverSpans {
    let mut spans = CoverSpans::new();
    for group in groups {
        if let Some(span) = longest_unclaimed_run(group, &spans) {
            spans.push(span);
        }
    }
    spans
}

/// The longest run of a group's votes that lies within one gap between the `claimed` spans.
fn longest_unclaimed_run<'a>(group: VoteGroup<'a>, claimed: &[CoverSpan]) -> Option<CoverSpan<'a>> {
    let is_unclaimed = |from: f32, to: f32| {
        let misses =
            |span: &CoverSpan| to < span.from - MIN_CLEARANCE || from > span.to + MIN_CLEARANCE;
        from <= to && claimed.iter().all(misses)
    };
    let longest = group
        .chunk_by(|a, b| is_unclaimed(a.s, b.s))
        .filter(|run| is_unclaimed(run[0].s, run[0].s))
        .max_by_key(|run| run.len())?;
    // A single vote that is left of a larger group is most likely an outlier.
    if longest.len() == 1 && group.len() > 1 {
        return None;
    }
    let is_whole = longest.len() == group.len();
    Some(CoverSpan::from_votes(if is_whole {
        group
    } else {
        longest.to_vec()
    }))
}

/// Sorts the spans, and extends them until they meet each other and the ends of the path.
///
/// An end that overlaps another span grows only by the length that its outermost vote represents.
fn close_gaps<'a>(mut spans: CoverSpans<'a>, path: &Path) -> CoverSpans<'a> {
    if spans.is_empty() {
        return spans;
    }
    spans.sort_by(|a, b| a.from.total_cmp(&b.from));
    let max_s = if path.closed { f32::MAX } else { path.length() };
    for span in &mut spans {
        span.from = (span.from - span.first_vote().sample.half_length).max(0.0);
        span.to = (span.to + span.last_vote().sample.half_length).min(max_s);
    }

    // The index of the span whose votes reach farthest so far.
    let mut farthest = 0;
    for next in 1..spans.len() {
        let before = *spans[farthest].last_vote();
        let after = *spans[next].first_vote();
        if before.s < after.s {
            let seam = seam_between(&before, &after, 0.0);
            spans[farthest].to = seam;
            spans[next].from = seam;
        }
        if before.s < spans[next].last_vote().s {
            farthest = next;
        }
    }

    let end = if path.closed {
        let last = spans[farthest].last_vote();
        seam_between(last, spans[0].first_vote(), path.length())
    } else {
        path.length()
    };
    spans[0].from = end - path.length();
    spans[farthest].to = end;
    spans
}

/// The `s` of the seam between two votes. `lap` is added to the `s` of the second.
///
/// The gap is divided in proportion to the lengths that the votes represent, so that a seam stays
/// where it was in the previous frame.
fn seam_between(before: &Vote, after: &Vote, lap: f32) -> f32 {
    let fraction =
        before.sample.half_length / (before.sample.half_length + after.sample.half_length);
    before.s + (after.s + lap - before.s) * fraction.clamp(0.1, 0.9)
}
