//! Sorts the votes on one path into coherent groups (§4.4.4).

use super::Stage;
use super::samples::SAMPLE_SPACING;
use super::votes::Vote;
use crate::engine::lines::Path;

/// Two votes belong together if their distance changed by less than this share.
const SPACING_TOLERANCE: f32 = 0.5;
/// Groups of fewer votes than this are dropped, and each pops. The thesis has 3. On a short path one must do.
const FEWEST_VOTES: usize = 2;
/// A path must have room for this many samples for each vote that it demands of a group.
const ROOM_PER_VOTE: f32 = 3.0;

/// Votes from one brush path, in their old order and at about their old spacing. Never empty.
pub type Group = Vec<Vote>;

pub fn coherent_groups(mut votes: Vec<Vote>, path: &Path, stage: &Stage) -> Vec<Group> {
    votes.sort_by(|a, b| {
        a.sample
            .brush_path
            .cmp(&b.sample.brush_path)
            .then(a.s.total_cmp(&b.s))
    });
    let mut groups = Vec::new();
    for votes in votes.chunk_by(|a, b| a.sample.brush_path == b.sample.brush_path) {
        let mut runs: Vec<Group> = votes.chunk_by(follows).map(<[Vote]>::to_vec).collect();
        if path.closed {
            join_across_start(&mut runs, path.length());
        }
        groups.append(&mut runs);
    }
    let fewest = ((path.length() / SAMPLE_SPACING / ROOM_PER_VOTE) as usize).clamp(1, FEWEST_VOTES);
    groups.retain(|group| group.len() >= fewest);
    groups.iter_mut().for_each(unwrap_laps);
    groups
        .iter_mut()
        .for_each(|group| follow_settings(group, stage));
    groups
}

fn follows(a: &Vote, b: &Vote) -> bool {
    let before = b.sample.s - a.sample.s;
    let before = a
        .sample
        .lap
        .map_or(before, |(length, _)| before.rem_euclid(length));
    before > 0.0 && (b.s - a.s - before).abs() <= SPACING_TOLERANCE * before
}

fn join_across_start(runs: &mut Vec<Group>, length: f32) {
    let next_lap = |vote: &Vote| Vote {
        s: vote.s + length,
        ..*vote
    };
    if let [first, .., last] = &mut runs[..]
        && follows(&last[last.len() - 1], &next_lap(&first[0]))
    {
        last.extend(first.iter().map(next_lap));
        runs.remove(0);
    }
}

/// Keeps t rising where a group runs across the start of the loop that it came from.
fn unwrap_laps(group: &mut Group) {
    let Some((_, lap)) = group[0].sample.lap else {
        return;
    };
    let mut added = 0.0;
    for i in 1..group.len() {
        if group[i].sample.s < group[i - 1].sample.s {
            added += lap;
        }
        group[i].t += added;
    }
}

/// Applies a change of period at once, and one of ρ too if no motion explains it. The middle of
/// the group keeps its place in the pattern.
fn follow_settings(group: &mut Group, stage: &Stage) {
    let Some(before) = stage.before.filter(|before| *before != stage.settings) else {
        return;
    };
    let middle = group[group.len() / 2].t;
    let stretch = if stage.is_still {
        stage.settings.pacing.rate() / before.pacing.rate()
    } else {
        1.0
    };
    for vote in group {
        vote.t = middle * (stage.settings.period / before.period) + (vote.t - middle) * stretch;
        vote.sample.slope *= stretch;
    }
}
