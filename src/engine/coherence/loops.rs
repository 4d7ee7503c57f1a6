//! A closed path under one brush path: a whole number of repeats, and no seam.

use super::cover::Share;
use super::fit::{filler, fit, knot_count};
use super::heal::GAP_STRETCH;
use super::{BrushPath, Stage};
use crate::engine::look::Fit;

/// A loop gains or loses a repeat once it is off by this many, and by this share of all it has.
const SLIP_REPEATS: f64 = 0.75;
const SLIP_SHARE: f64 = 0.2;
/// A repeat is squeezed in or out over this many periods, so that the rest of the loop stays put.
const SLIP_PERIODS: f64 = 3.0;
/// The loop is fitted unrolled, with this many knots of overlap at each end. A vote's influence
/// dies out well within that.
const OVERLAP_KNOTS: usize = 8;

pub fn fit_loop(share: &Share, stage: &Stage) -> BrushPath {
    let (period, rate, length) = (stage.settings.period, stage.pace.mean, share.length());
    let voted = share.t_at_end(rate) - share.t_at_start(rate);
    let (held, wanted) = (
        (voted / period).round().max(1.0),
        (rate * f64::from(length) / period).max(1.0),
    );
    let slips = (wanted - held).abs() > SLIP_REPEATS.max(SLIP_SHARE * held);
    let extent = period
        * if slips {
            held + (wanted - held).signum()
        } else {
            held
        };
    let window = if slips {
        length.min((SLIP_PERIODS * period / rate) as f32)
    } else {
        length
    };
    // What the votes lack of a whole number of repeats is made up where there are none, as far as that can
    // stretch, and the rest on both sides of the seam.
    let slack = GAP_STRETCH * rate * f64::from(share.unvoted_before(share));
    let lacking = (extent - voted) - (extent - voted).clamp(-slack, slack);
    let closing = |s: f32| {
        let near = |distance: f32| f64::from((0.5 - distance / window).max(0.0));
        lacking * (near(share.to - s) - near(s - share.from))
    };
    let count = knot_count(length, stage);
    let overlap = if stage.settings.weights.fit == Fit::Phase {
        0
    } else {
        OVERLAP_KNOTS.min(count - 1)
    };
    let margin = overlap as f32 * length / (count - 1) as f32;
    let range = [share.from - margin, share.to + margin];
    let mut once_round: Vec<(f32, f64)> = share
        .votes
        .iter()
        .map(|vote| (vote.s, vote.t + closing(vote.s)))
        .collect();
    let mut gap: Vec<(f32, f64)> = filler(
        once_round[once_round.len() - 1],
        (once_round[0].0 + length, once_round[0].1 + extent),
    )
    .collect();
    gap.pop();
    once_round.append(&mut gap);
    let lap = |lap: i8| {
        once_round
            .iter()
            .map(move |&(s, t)| (s + f32::from(lap) * length, t + f64::from(lap) * extent))
    };
    let votes: Vec<(f32, f64)> = (-1..=1)
        .flat_map(lap)
        .filter(|(s, _)| (range[0] - 1e-2..=range[1] + 1e-2).contains(s))
        .collect();
    let mut knots = fit(
        &votes,
        range,
        count + 2 * overlap,
        [None; 2],
        extent / f64::from(length),
        stage,
    )[overlap..][..count]
        .to_vec();
    let excess = knots[count - 1] - knots[0] - extent;
    knots
        .iter_mut()
        .enumerate()
        .for_each(|(i, t)| *t -= excess * (i as f64 / (count - 1) as f64 - 0.5));
    share.with_knots(knots, true)
}
