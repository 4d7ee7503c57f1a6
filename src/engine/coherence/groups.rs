//! Sorts the votes on one path into coherent groups (§4.4.4).

use smallvec::{SmallVec, smallvec};

use super::context::PathContext;
use super::samples::SAMPLE_SPACING;
use super::votes::Vote;
use crate::engine::lines::Path;

/// Two votes stay in one group if the distance between them changed by at most this fraction.
const SPACING_TOLERANCE: f32 = 0.5;
/// Groups with fewer votes are dropped, and each dropped group pops. The thesis has 3.
const MIN_GROUP_VOTES: usize = 2;
/// A path demands one vote of a group for each so many samples that fit on it. So on a short
/// path, one vote is enough.
const SAMPLES_PER_REQUIRED_VOTE: f32 = 3.0;

/// Votes from one brush path that kept their order and roughly their spacing. Never empty.
pub type VoteGroup<'a> = Vec<Vote<'a>>;
/// The groups on one path. Most paths have just one.
pub type VoteGroups<'a> = SmallVec<[VoteGroup<'a>; 1]>;

/// Splits the votes on `path` into groups, and drops the groups that are too small.
pub fn coherent_groups<'a>(
    votes: Vec<Vote<'a>>,
    path: &Path,
    context: &PathContext,
) -> VoteGroups<'a> {
    let mut groups = consistent_runs(votes, path);
    let required_votes = (path.length() / SAMPLE_SPACING / SAMPLES_PER_REQUIRED_VOTE) as usize;
    let required_votes = required_votes.clamp(1, MIN_GROUP_VOTES);
    groups.retain(|group| group.len() >= required_votes);
    for group in &mut groups {
        unwrap_laps(group);
        apply_settings_change(group, context);
    }
    groups
}

/// Splits votes into runs that come from one brush path, and have kept their order and spacing.
fn consistent_runs<'a>(mut votes: Vec<Vote<'a>>, path: &Path) -> VoteGroups<'a> {
    let source = |vote: &Vote| vote.sample.brush_path_id;
    let belong_together = |[a, b]: &[Vote; 2]| source(a) == source(b) && are_consistent(a, b);
    if votes.array_windows().all(belong_together) {
        return smallvec![votes];
    }
    votes.sort_by(|a, b| source(a).cmp(&source(b)).then(a.s.total_cmp(&b.s)));
    let mut groups = VoteGroups::new();
    for same_source in votes.chunk_by(|a, b| source(a) == source(b)) {
        let mut runs: Vec<VoteGroup> = same_source
            .chunk_by(are_consistent)
            .map(<[Vote]>::to_vec)
            .collect();
        if path.closed {
            join_across_start(&mut runs, path.length());
        }
        groups.extend(runs);
    }
    groups
}

/// Whether `b` also followed `a` in the previous frame, and at about the same distance.
fn are_consistent(a: &Vote, b: &Vote) -> bool {
    let mut old_spacing = b.sample.s - a.sample.s;
    if let Some(lap) = a.sample.lap {
        old_spacing = old_spacing.rem_euclid(lap.length);
    }
    let new_spacing = b.s - a.s;
    old_spacing > 0.0 && (new_spacing - old_spacing).abs() <= SPACING_TOLERANCE * old_spacing
}

/// Appends the first run to the last, if only the start of their closed path separates them.
fn join_across_start<'a>(runs: &mut Vec<VoteGroup<'a>>, path_length: f32) {
    let on_next_lap = |vote: &Vote<'a>| Vote {
        s: vote.s + path_length,
        ..*vote
    };
    if let [first, .., last] = &mut runs[..]
        && are_consistent(&last[last.len() - 1], &on_next_lap(&first[0]))
    {
        last.extend(first.iter().map(on_next_lap));
        runs.remove(0);
    }
}

/// Keeps `t` rising where a group runs across the start of the loop that it came from.
fn unwrap_laps(group: &mut VoteGroup) {
    let Some(lap) = group[0].sample.lap else {
        return;
    };
    let mut added = 0.0;
    for i in 1..group.len() {
        if group[i].sample.s < group[i - 1].sample.s {
            added += lap.pattern_length;
        }
        group[i].t += added;
    }
}

/// Applies a change of period to the votes at once, and also a change of ρ if no motion explains
/// it.
///
/// The middle vote keeps its phase.
fn apply_settings_change(group: &mut VoteGroup, context: &PathContext) {
    let new = context.settings;
    let Some(old) = context.previous_settings else {
        return;
    };
    if old.period == new.period && !context.is_still || old == new {
        return;
    }
    let middle_t = group[group.len() / 2].t;
    let period_ratio = new.period / old.period;
    let rate_ratio = if context.is_still {
        new.pattern_rate.rate() / old.pattern_rate.rate()
    } else {
        1.0
    };
    for vote in group {
        vote.t = middle_t * period_ratio + (vote.t - middle_t) * rate_ratio;
        vote.slope *= rate_ratio;
    }
}
