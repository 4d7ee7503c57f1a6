//! Healing (§4.4.5): neighbours that agree merge, and the others are drawn towards each other.
//!
//! Every pattern here repeats exactly, so neighbours are compared modulo the period.

use super::cover::Share;
use super::{BrushPath, Stage};
use crate::lines::Path;

/// Neighbours whose patterns differ by less than this, in points on screen, merge.
const MERGE_MISMATCH: f64 = 2.0;
/// A stretch without votes can take up this share of its length as well: nothing there can jump.
const GAP_STRETCH: f64 = 0.25;
/// In a frame, healing closes a seam by at most ω_h/(1 + ω_h) times this, in points on screen. The
/// thesis pulls both sides to their mean at once, which is itself a pop.
const HEALING_SPEED: f64 = 2.0;

pub fn heal(shares: &mut Vec<Share>, path: &Path, stage: &Stage) {
    merge_agreeing(shares, path, stage);
    let weight = f64::from(stage.settings.weights.heal);
    if weight == 0.0 {
        return;
    }
    let seams = if path.closed && shares.len() > 1 { shares.len() } else { shares.len().saturating_sub(1) };
    for i in 0..seams {
        let j = (i + 1) % shares.len();
        let limit = HEALING_SPEED * weight / (1.0 + weight) * stage.settings.rate * stage.frames;
        let pull = Seam::between(&shares[i], &shares[j], stage).mismatch.clamp(-limit, limit);
        // The shorter side gives way, since less of the picture then moves.
        let yielding = f64::from(shares[j].length() / (shares[i].length() + shares[j].length()));
        shares[i].pulls[1] = Some(pull * yielding);
        shares[j].pulls[0] = Some(pull * (yielding - 1.0));
    }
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
        let (last, first, period) = (before.last(), after.first(), stage.settings.period);
        let step = after.t_at_start(stage.settings.rate) - before.t_at_end(stage.settings.rate);
        let repeats = (step / period).round() * period;
        let unvoted = (before.to - last.s - last.sample.reach) + (first.s - first.sample.reach - after.from);
        let tolerance = (MERGE_MISMATCH + GAP_STRETCH * f64::from(unvoted.max(0.0))) * stage.settings.rate;
        Self { mismatch: step - repeats, repeats, is_closed: (step - repeats).abs() <= tolerance }
    }
}

fn merge_agreeing(shares: &mut Vec<Share>, path: &Path, stage: &Stage) {
    for share in std::mem::take(shares) {
        match shares.last_mut() {
            Some(before) if Seam::between(before, &share, stage).is_closed => absorb(before, share, stage),
            _ => shares.push(share),
        }
    }
    if !path.closed {
        return;
    }
    match &mut shares[..] {
        // A loop under one brush path has no seam, so until its seam heals it needs two.
        [only] if only.first().sample.lap.is_none() && !Seam::between(only, only, stage).is_closed => {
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
        before.id = after.id;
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
    Some(Share { id, from: seam, to, votes, pulls: [None; 2] })
}
