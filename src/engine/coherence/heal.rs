//! Healing (§4.4.5): neighbours that agree merge, and the others are drawn towards each other.
//!
//! Every pattern repeats exactly, so neighbours are compared modulo the period. Those with different
//! prototypes never agree: their strokes are cross-faded, and a scrap gives way to its neighbour.

use super::cover::Share;
use super::votes::Vote;
use super::{BrushPath, Stage};
use crate::engine::lines::Path;
use crate::engine::look::Cover;

/// Neighbours whose patterns differ by less than this, in points on screen, merge.
const MERGE_MISMATCH: f64 = 2.0;
/// A stretch without votes can take up this share of its length as well: nothing there can jump.
pub const GAP_STRETCH: f64 = 0.5;
/// In a frame, healing closes a seam by at most ω_h/(1 + ω_h) times this, in points on screen. The
/// thesis pulls both sides to their mean at once, which is itself a pop.
const HEALING_SPEED: f64 = 3.5;
/// At a low frame rate it would then be a pop itself, so no step is longer than this.
const LONGEST_STEP: f64 = 2.8;
/// A free end this close to a longer path, in points, is healed towards it ahead of their joining...
const APPROACH: f32 = 24.0;
/// ...until that has stretched or squeezed its pattern by this share.
const MOST_STRAIN: f64 = 0.2;
/// A stretch within this many points of a longer path is healed towards it too, at up to this share of the speed.
const ESCORT_REACH: f32 = 16.0;
const ESCORT_SPEED: f64 = 0.75;

/// A brush path shorter than this, in points, loses so many points a frame to one with another prototype.
const SCRAP: f32 = 120.0;
const CREEP: f32 = 0.25;

/// Only the trimmed cover heals, as in the thesis.
pub fn heal(shares: &mut Vec<Share>, path: &Path, stage: &Stage) {
    if stage.settings.weights.cover != Cover::Trimmed {
        return;
    }
    merge_agreeing(shares, path, stage);
    let (weight, rate) = (f64::from(stage.settings.weights.heal), stage.pace.mean);
    let Some(last) = shares.len().checked_sub(1).filter(|_| weight > 0.0) else {
        return;
    };
    let limit = (HEALING_SPEED * weight / (1.0 + weight) * stage.frames).min(LONGEST_STEP) * rate;
    let seams = if path.closed && last > 0 {
        last + 1
    } else {
        last
    };
    for (i, j) in (0..seams).map(|i| (i, (i + 1) % (last + 1))) {
        if !stage.is_one_pattern(shares[i].prototype, shares[j].prototype) {
            let creep = creep(shares[i].length(), shares[j].length(), stage);
            (shares[i].to, shares[j].from) = (shares[i].to + creep, shares[j].from + creep);
            continue;
        }
        let pull = Seam::between(&shares[i], &shares[j], stage)
            .mismatch
            .clamp(-limit, limit);
        // The shorter side gives way, since less of the picture then moves.
        let yielding = f64::from(shares[j].length() / (shares[i].length() + shares[j].length()));
        shares[i].pulls[1] = Some(pull * yielding);
        shares[j].pulls[0] = Some(pull * (yielding - 1.0));
    }
    if !path.closed {
        shares
            .iter_mut()
            .for_each(|share| escort(share, path, limit, stage));
        shares[0].pulls[0] = pull_on_tip(&shares[0], false, path, limit, stage);
        shares[last].pulls[1] = pull_on_tip(&shares[last], true, path, limit, stage);
    }
}

/// How far the pattern `own` at `s` should move towards that of a longer path within `reach`, and how far off that is.
fn towards_neighbour(
    share: &Share,
    (s, own): (f32, f64),
    path: &Path,
    reach: f32,
    stage: &Stage,
) -> Option<(f64, f32)> {
    let theirs = stage
        .neighbours
        .continued(path, s, reach, stage.pace.mean)?;
    stage
        .is_one_pattern(theirs.prototype, share.prototype)
        .then(|| (within_half_period(theirs.t - own, stage), theirs.distance))
}

fn pull_on_tip(share: &Share, is_end: bool, path: &Path, limit: f64, stage: &Stage) -> Option<f64> {
    let rate = stage.pace.mean;
    let (tip, vote, outward) = if is_end {
        ((share.to, share.t_at_end(rate)), share.last(), 1.0)
    } else {
        ((share.from, share.t_at_start(rate)), share.first(), -1.0)
    };
    let pull = towards_neighbour(share, tip, path, APPROACH, stage)?
        .0
        .clamp(-limit, limit);
    // An end that slides along its neighbour would otherwise be dragged out without limit.
    let strain = (vote.sample.slope / rate - 1.0) * (pull * outward).signum();
    Some(pull * (1.0 - strain / MOST_STRAIN).clamp(0.0, 1.0))
}

/// Moves the votes of a stretch that runs beside a longer path into step with it. On a noisy mesh
/// either may take the other's place at any frame, and that is the commonest cause of pops.
fn escort(share: &mut Share, path: &Path, limit: f64, stage: &Stage) {
    let pull = |vote: &Vote| {
        let (pull, distance) =
            towards_neighbour(share, (vote.s, vote.t), path, ESCORT_REACH, stage)?;
        Some(ESCORT_SPEED * f64::from(1.0 - distance / ESCORT_REACH) * pull.clamp(-limit, limit))
    };
    let pulls: Vec<f64> = share
        .votes
        .iter()
        .map(|vote| pull(vote).unwrap_or_default())
        .collect();
    // Half of it moves the brush path as a whole, which stretches nothing.
    let mean = pulls.iter().sum::<f64>() / pulls.len() as f64;
    share
        .votes
        .iter_mut()
        .zip(pulls)
        .for_each(|(vote, pull)| vote.t += pull.midpoint(mean));
}

/// How far the seam between two brush paths of these lengths moves on.
fn creep(before: f32, after: f32, stage: &Stage) -> f32 {
    let shorter = before.min(after);
    if shorter < SCRAP {
        (CREEP * stage.frames as f32)
            .min(shorter / 4.0)
            .copysign(before - after)
    } else {
        0.0
    }
}

fn within_half_period(difference: f64, stage: &Stage) -> f64 {
    difference - (difference / stage.settings.period).round() * stage.settings.period
}

struct Seam {
    /// How far the second pattern is ahead of the first, less any whole repeats.
    mismatch: f64,
    /// Those whole repeats, as a length.
    repeats: f64,
    is_closed: bool,
}

impl Seam {
    fn between(before: &Share, after: &Share, stage: &Stage) -> Self {
        let step = after.t_at_start(stage.pace.mean) - before.t_at_end(stage.pace.mean);
        let mismatch = within_half_period(step, stage);
        let tolerance = (MERGE_MISMATCH + GAP_STRETCH * f64::from(before.unvoted_before(after)))
            * stage.pace.mean;
        let is_closed =
            mismatch.abs() <= tolerance && stage.is_one_pattern(before.prototype, after.prototype);
        Self {
            mismatch,
            repeats: step - mismatch,
            is_closed,
        }
    }
}

fn merge_agreeing(shares: &mut Vec<Share>, path: &Path, stage: &Stage) {
    for share in std::mem::take(shares) {
        match shares.last_mut() {
            Some(before) if Seam::between(before, &share, stage).is_closed => {
                absorb(before, share, stage)
            }
            _ => shares.push(share),
        }
    }
    if !path.closed {
        return;
    }
    match &mut shares[..] {
        // A loop under one brush path has no seam, so until its seam heals it needs two.
        [only]
            if only.first().sample.lap.is_none() && !Seam::between(only, only, stage).is_closed =>
        {
            let second = split(only);
            shares.extend(second);
        }
        [first, .., last] if Seam::between(last, first, stage).is_closed => {
            first.shift(path.length(), 0.0);
            absorb(last, first.clone(), stage);
            shares.remove(0);
            merge_agreeing(shares, path, stage);
        }
        _ => {}
    }
}

/// The longer of the two keeps its id and its values of t.
fn absorb(before: &mut Share, mut after: Share, stage: &Stage) {
    let repeats = Seam::between(before, &after, stage).repeats;
    if after.length() > before.length() {
        (before.id, before.prototype) = (after.id, after.prototype);
        before.shift(0.0, repeats);
    } else {
        after.shift(0.0, -repeats);
    }
    before.to = after.to;
    before.votes.append(&mut after.votes);
}

/// Cuts off the second half of a share, if it has the votes for that.
fn split(share: &mut Share) -> Option<Share> {
    let middle = Some(share.votes.len() / 2).filter(|&middle| middle > 1)?;
    let votes = share.votes.split_off(middle);
    let seam = share.last().s.midpoint(votes[0].s);
    let to = std::mem::replace(&mut share.to, seam);
    let id = Some(votes[votes.len() - 1].sample.brush_path)
        .filter(|&id| id != share.id)
        .unwrap_or(BrushPath::UNNUMBERED);
    Some(Share {
        id,
        prototype: share.prototype,
        from: seam,
        to,
        votes,
        pulls: [None; 2],
    })
}
