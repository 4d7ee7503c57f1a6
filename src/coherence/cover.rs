//! Shares a path out among its vote groups (§4.4.4).

use super::groups::Group;
use super::votes::Vote;
use crate::lines::Path;

/// No share is shorter than this, in points.
const SHORTEST_SHARE: f32 = 0.5;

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

    /// Moves it along the path's arc length, and along the pattern.
    pub fn shift(&mut self, s: f32, t: f64) {
        (self.from, self.to) = (self.from + s, self.to + s);
        self.votes.iter_mut().for_each(|vote| (vote.s, vote.t) = (vote.s + s, vote.t + t));
    }
}

/// The trimmed one-to-one cover: larger groups claim their stretch first, the others keep what is
/// left of theirs, and all are extended until they meet. The result is in order.
pub fn trimmed(mut groups: Vec<Group>, path: &Path) -> Vec<Share> {
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    let Some(start) = groups.first().map(|largest| largest[0].s) else { return Vec::new() };
    let mut shares: Vec<Share> = Vec::new();
    for mut group in groups {
        if path.closed {
            // A loop is cut where its largest group starts.
            group.iter_mut().for_each(|vote| vote.s = start + (vote.s - start).rem_euclid(path.length()));
        }
        shares.extend(unclaimed(&group, &shares));
    }
    shares.sort_by(|a, b| a.from.total_cmp(&b.from));
    let last = shares.len() - 1;
    for i in 0..last {
        let seam = seam(shares[i].last(), shares[i + 1].first(), 0.0);
        (shares[i].to, shares[i + 1].from) = (seam, seam);
    }
    let end =
        if path.closed { seam(shares[last].last(), shares[0].first(), path.length()) } else { path.length() };
    (shares[0].from, shares[last].to) = (end - path.length(), end);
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
    let runs = group.chunk_by(|a, b| is_clear(a.s, b.s)).filter(|run| is_clear(run[0].s, run[0].s));
    // A single vote that is left of a trimmed group is more likely a stray.
    let votes = runs.max_by_key(|run| run.len()).filter(|run| run.len() > 1 || group.len() == 1)?;
    let (from, to) = (votes[0].s, votes[votes.len() - 1].s);
    Some(Share {
        id: votes[0].sample.brush_path,
        prototype: votes[0].sample.prototype,
        from,
        to,
        votes: votes.to_vec(),
        pulls: [None; 2],
    })
}

/// Divides the gap in proportion to what each vote stood for, so that a seam stays where it was.
fn seam(before: &Vote, after: &Vote, lap: f32) -> f32 {
    let share = before.sample.reach / (before.sample.reach + after.sample.reach);
    before.s + (after.s + lap - before.s) * share.clamp(0.1, 0.9)
}
