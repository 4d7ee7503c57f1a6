//! Shares a path out among its vote groups (§4.4.4).

use super::groups::Group;
use super::votes::Vote;
use super::{BrushPath, Stage};
use crate::engine::lines::Path;
use crate::engine::look::Cover;

/// No share is shorter than this, in points.
const SHORTEST_SHARE: f32 = 0.5;
/// Untrimmed brush paths would pile up without end, so together they are at most this many times as long as their path.
const MOST_LAYERS: f32 = 6.0;

/// The stretch of a path that will be one brush path.
#[derive(Clone)]
pub struct Share {
    pub id: u64,
    pub prototype: u64,
    pub from: f32,
    pub to: f32,
    /// In order, and never empty.
    pub votes: Vec<Vote>,
    /// How far healing wants to move the pattern at the start and at the end.
    pub pulls: [Option<f64>; 2],
}

impl Share {
    /// From its first vote to its last.
    fn of(votes: Vec<Vote>) -> Self {
        let (first, to) = (votes[0], votes[votes.len() - 1].s);
        Self {
            id: first.sample.brush_path,
            prototype: first.sample.prototype,
            from: first.s,
            to,
            votes,
            pulls: [None; 2],
        }
    }

    pub fn first(&self) -> &Vote {
        &self.votes[0]
    }

    pub fn last(&self) -> &Vote {
        &self.votes[self.votes.len() - 1]
    }

    pub fn length(&self) -> f32 {
        self.to - self.from
    }

    /// Where the votes put the pattern at the start, if it runs on from them at `rate`.
    pub fn t_at_start(&self, rate: f64) -> f64 {
        self.first().extended_to(self.from, rate)
    }

    pub fn t_at_end(&self, rate: f64) -> f64 {
        self.last().extended_to(self.to, rate)
    }

    pub fn with_knots(&self, knots: Vec<f64>, is_loop: bool) -> BrushPath {
        BrushPath {
            id: self.id,
            prototype: self.prototype,
            from: self.from,
            to: self.to,
            knots,
            is_loop,
        }
    }

    /// The length around its seam with `after` that no vote stands for.
    pub fn unvoted_before(&self, after: &Self) -> f32 {
        let (last, first) = (self.last(), after.first());
        ((self.to - last.s - last.sample.reach) + (first.s - first.sample.reach - after.from))
            .max(0.0)
    }

    /// Moves it along the path's arc length, and along the pattern.
    pub fn shift(&mut self, s: f32, t: f64) {
        (self.from, self.to) = (self.from + s, self.to + s);
        self.votes
            .iter_mut()
            .for_each(|vote| (vote.s, vote.t) = (vote.s + s, vote.t + t));
    }
}

/// The shares of figure 4.9, in the order of their starts.
pub fn cover(mut groups: Vec<Group>, path: &Path, stage: &Stage) -> Vec<Share> {
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    let Some(start) = groups.first().map(|largest| largest[0].s) else {
        return Vec::new();
    };
    let cover = stage.settings.weights.cover;
    if path.closed {
        // A loop is cut where its largest group starts. Only an untrimmed group may run on across the cut.
        for group in &mut groups {
            let (first, onto_lap) = (group[0].s, |s: f32| {
                start + (s - start).rem_euclid(path.length())
            });
            for vote in group {
                vote.s = if cover == Cover::OneToOne {
                    onto_lap(first) + (vote.s - first)
                } else {
                    onto_lap(vote.s)
                };
            }
        }
    }
    let shares = match cover {
        Cover::Trimmed => trimmed(&groups),
        Cover::OneToOne => one_to_one(groups, path),
        Cover::Majority => vec![Share::of(groups.swap_remove(0))],
        Cover::Mixed => vec![mixed(groups, stage)],
    };
    extended(shares, path)
}

/// All votes in one share. Each group is first moved by whole repeats to be nearest to the largest.
fn mixed(groups: Vec<Group>, stage: &Stage) -> Share {
    let (largest, period) = (Share::of(groups[0].clone()), stage.settings.period);
    let aligned = |group: Group| {
        let middle = group[group.len() / 2];
        let nearest = largest.votes[largest
            .votes
            .partition_point(|vote| vote.s < middle.s)
            .saturating_sub(1)];
        let shift =
            ((nearest.extended_to(middle.s, stage.pace.mean) - middle.t) / period).round() * period;
        group.into_iter().map(move |vote| Vote {
            t: vote.t + shift,
            ..vote
        })
    };
    let mut votes: Vec<Vote> = groups.into_iter().flat_map(aligned).collect();
    votes.sort_by(|a, b| a.s.total_cmp(&b.s));
    Share {
        id: largest.id,
        prototype: largest.prototype,
        ..Share::of(votes)
    }
}

/// A share for each group, however they overlap, up to the limit.
fn one_to_one(groups: Vec<Group>, path: &Path) -> Vec<Share> {
    let mut room = MOST_LAYERS * path.length();
    let share = |group: Group| {
        let share = Share::of(group);
        room -= share.length() + share.first().sample.reach + share.last().sample.reach;
        (room > 0.0).then_some(share)
    };
    groups.into_iter().map_while(share).collect()
}

/// Extends the shares until they meet, and to the ends of the path. One that overlaps another
/// only takes what its last votes stood for.
fn extended(mut shares: Vec<Share>, path: &Path) -> Vec<Share> {
    shares.sort_by(|a, b| a.from.total_cmp(&b.from));
    for share in &mut shares {
        share.from = (share.from - share.first().sample.reach).max(0.0);
        share.to = (share.to + share.last().sample.reach).min(if path.closed {
            f32::MAX
        } else {
            path.length()
        });
    }
    let mut farthest = 0;
    for next in 1..shares.len() {
        let (before, after) = (*shares[farthest].last(), *shares[next].first());
        if before.s < after.s {
            let seam = seam(&before, &after, 0.0);
            (shares[farthest].to, shares[next].from) = (seam, seam);
        }
        if before.s < shares[next].last().s {
            farthest = next;
        }
    }
    let Some(first) = shares.first().map(Share::first) else {
        return shares;
    };
    let end = if path.closed {
        seam(shares[farthest].last(), first, path.length())
    } else {
        path.length()
    };
    (shares[0].from, shares[farthest].to) = (end - path.length(), end);
    shares
}

/// Larger groups claim their stretch first, and the others keep what is left of theirs.
fn trimmed(groups: &[Group]) -> Vec<Share> {
    let mut shares: Vec<Share> = Vec::new();
    for group in groups {
        shares.extend(unclaimed(group, &shares));
    }
    shares
}

/// The longest run of a group's votes that lies in one gap between the stretches claimed so far.
fn unclaimed(group: &Group, claimed: &[Share]) -> Option<Share> {
    let is_clear = |from: f32, to: f32| {
        from <= to
            && claimed
                .iter()
                .all(|share| to < share.from - SHORTEST_SHARE || from > share.to + SHORTEST_SHARE)
    };
    let runs = group
        .chunk_by(|a, b| is_clear(a.s, b.s))
        .filter(|run| is_clear(run[0].s, run[0].s));
    // A single vote that is left of a trimmed group is more likely a stray.
    let votes = runs
        .max_by_key(|run| run.len())
        .filter(|run| run.len() > 1 || group.len() == 1)?;
    Some(Share::of(votes.to_vec()))
}

/// Divides the gap in proportion to what each vote stood for, so that a seam stays where it was.
fn seam(before: &Vote, after: &Vote, lap: f32) -> f32 {
    let share = before.sample.reach / (before.sample.reach + after.sample.reach);
    before.s + (after.s + lap - before.s) * share.clamp(0.1, 0.9)
}
