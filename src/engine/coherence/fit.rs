//! The three ways to fit T(s) to a group's votes (§4.4.5).
//!
//! All work on the residual t − ρs, in which an even pattern is a constant.

use super::banded::Pentadiagonal;
use super::cover::Share;
use super::samples::SAMPLE_SPACING;
use super::{BrushPath, Stage};

use crate::base::random;
use crate::engine::lines::Path;
use crate::engine::look::{Coherence, Fit};
use crate::engine::mesh::Site;

/// In points: three samples, as in the thesis.
pub const KNOT_SPACING: f32 = 3.0 * SAMPLE_SPACING;
/// How far, in points, a new path looks for a pattern to continue.
const ADOPTION_REACH: f32 = 60.0;
/// A pattern that is stretched or squeezed by more than this factor relaxes this many times as fast.
const STRAIN_LIMIT: f64 = 1.25;
const STRAIN_RELIEF: f64 = 60.0;
/// In points a second: the speed at which `motion` is added to ω_ρ once (§4.4.6).
const FAST: f32 = 600.0;
/// Keeps the system regular when ω_ρ is 0.
const LEAST_SCALE_WEIGHT: f64 = 1e-7;
/// ω_ρ after compounding, past which the fit is a phase fit to the last digit.
const GREATEST_SCALE_WEIGHT: f64 = 1e7;

impl Stage<'_> {
    /// ω_ρ for this step. One frame keeps 1/(1 + ω_ρ) of a distortion, so a longer step compounds.
    pub fn scale_weight(&self) -> f64 {
        let Coherence { scale, motion, .. } = self.settings.weights;
        let weight = f64::from(scale + motion * (self.speed / FAST).powi(2));
        ((1.0 + weight).powf(self.frames) - 1.0).clamp(LEAST_SCALE_WEIGHT, GREATEST_SCALE_WEIGHT)
    }

    pub fn bend_weight(&self) -> f64 {
        f64::from(self.settings.weights.bend) * self.frames
    }
}

/// The least-squares problem of equation 4.8, over evenly spaced knots.
pub struct Problem {
    pub knots: usize,
    /// Pairs of a place, counted in knots, and a residual. In order, and never empty.
    pub votes: Vec<(f64, f64)>,
    /// The residuals that healing asks for at the two ends.
    pub healing: [Option<f64>; 2],
    pub scale: f64,
    pub bend: f64,
    pub heal: f64,
}

/// A pattern for a path that got no votes: T(s) = ρs, in step with a neighbour if it has one.
pub fn afresh(path: &Path, stage: &Stage) -> BrushPath {
    let (rate, period, length) = (stage.pace.mean, stage.settings.period, path.length());
    let even = rate * f64::from(length);
    let extent = if path.closed {
        (even / period).round().max(1.0) * period
    } else {
        even
    };
    let from_end = |s: f32| {
        Some((
            s,
            stage.neighbours.continued(path, s, ADOPTION_REACH, rate)?,
        ))
    };
    let nearest = [0.0, length]
        .into_iter()
        .filter_map(from_end)
        .min_by(|a, b| a.1.distance.total_cmp(&b.1.distance));
    let plain = BrushPath::plain(path);
    let own = (
        f64::from(random::unit(path.points[0].site.map_or(0, Site::number), 0)) * period,
        plain.prototype,
    );
    let (start, prototype) = nearest.map_or(own, |(s, theirs)| {
        (theirs.t - rate * f64::from(s), theirs.prototype)
    });
    let last = if stage.pace.is_even() {
        1
    } else {
        knot_count(length, stage) - 1
    };
    let length = f64::from(length);
    let knot = |knot: usize| {
        start + extent * stage.pace.evened(length * knot as f64 / last as f64) / length
    };
    BrushPath {
        prototype,
        knots: (0..=last).map(knot).collect(),
        is_loop: path.closed,
        ..plain
    }
}

pub fn fit_share(share: &Share, stage: &Stage) -> BrushPath {
    let rate = stage.pace.mean;
    let mut votes: Vec<(f32, f64)> = share.votes.iter().map(|vote| (vote.s, vote.t)).collect();
    let ends = [
        (share.from, share.t_at_start(rate)),
        (share.to, share.t_at_end(rate)),
    ];
    fill_unvoted(&mut votes, ends);
    let healing = [0, 1].map(|end| share.pulls[end].map(|pull| ends[end].1 + pull));
    let knots = fit(
        &votes,
        [share.from, share.to],
        knot_count(share.length(), stage),
        healing,
        rate,
        stage,
    );
    share.with_knots(knots, false)
}

/// Made-up votes on the straight way from one to another, and at that other.
pub fn filler(
    (from, t_from): (f32, f64),
    (to, t_to): (f32, f64),
) -> impl DoubleEndedIterator<Item = (f32, f64)> {
    let count = ((to - from).abs() / SAMPLE_SPACING) as usize;
    (1..=count)
        .map(move |i| i as f32 / count as f32)
        .map(move |share| {
            (
                from + (to - from) * share,
                t_from + (t_to - t_from) * f64::from(share),
            )
        })
}

/// Adds votes where a share reaches far past its own, so that the fit has something to hold there.
fn fill_unvoted(votes: &mut Vec<(f32, f64)>, [start, end]: [(f32, f64); 2]) {
    votes.extend(filler(votes[votes.len() - 1], end));
    votes.splice(0..0, filler(votes[0], start).rev());
}

pub fn knot_count(length: f32, stage: &Stage) -> usize {
    let spacing = if stage.settings.weights.fit == Fit::Interpolate {
        SAMPLE_SPACING / 2.0
    } else {
        KNOT_SPACING
    };
    (length / spacing).round().max(1.0) as usize + 1
}

/// T at `count` knots over a range of s, from votes of (s, t) and the t that healing asks for.
pub fn fit(
    votes: &[(f32, f64)],
    [from, to]: [f32; 2],
    count: usize,
    healing: [Option<f64>; 2],
    rate: f64,
    stage: &Stage,
) -> Vec<f64> {
    let weights = &stage.settings.weights;
    let spacing = f64::from(to - from).max(f64::EPSILON) / (count - 1) as f64;
    let evened = |place: f64| stage.pace.evened(f64::from(from) + spacing * place);
    let even = |place: f64| votes[0].1 + rate * (evened(place) - evened(0.0));
    let placed = votes
        .iter()
        .map(|&(s, t)| (f64::from(s - from) / spacing, t));
    let problem = Problem {
        knots: count,
        votes: placed.map(|(place, t)| (place, t - even(place))).collect(),
        healing: [
            healing[0].map(|t| t - even(0.0)),
            healing[1].map(|t| t - even((count - 1) as f64)),
        ],
        scale: stage.scale_weight(),
        bend: stage.bend_weight(),
        heal: weights.heal.into(),
    };
    let residuals = match weights.fit {
        Fit::Optimize => relieve_strain(problem.optimize(), rate * spacing, problem.scale),
        Fit::Interpolate => problem.interpolate(),
        Fit::Phase | Fit::Off => problem.phase(),
    };
    residuals
        .iter()
        .enumerate()
        .map(|(knot, residual)| even(knot as f64) + residual)
        .collect()
}

/// Equation 4.8 resists a large distortion no more, for its size, than a small one. So a weight
/// that bounds the worst stretch makes everything else slide. This relaxes only the excess.
fn relieve_strain(mut residuals: Vec<f64>, even_rise: f64, scale: f64) -> Vec<f64> {
    let (least, most) = (
        even_rise * (STRAIN_LIMIT.recip() - 1.0),
        even_rise * (STRAIN_LIMIT - 1.0),
    );
    let relief = (STRAIN_RELIEF * scale).min(1.0) / 2.0;
    let intervals = 0..residuals.len() - 1;
    for i in intervals.clone().chain(intervals.rev()) {
        let rise = residuals[i + 1] - residuals[i];
        let excess = rise - rise.clamp(least, most);
        residuals[i] += relief * excess;
        residuals[i + 1] -= relief * excess;
    }
    residuals
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

impl Problem {
    /// An even pattern, whose phase minimizes the energy of the votes and of healing.
    fn phase(&self) -> Vec<f64> {
        let ends = [self.votes[0].1, self.votes[self.votes.len() - 1].1];
        let pull: f64 = (0..2)
            .filter_map(|end| Some(self.healing[end]? - ends[end]))
            .sum();
        vec![
            mean(self.votes.iter().map(|vote| vote.1)) + pull * self.heal / (1.0 + self.heal);
            self.knots
        ]
    }

    /// The polyline through the votes. Healing tilts it as a whole.
    fn interpolate(&self) -> Vec<f64> {
        let through = |place: f64| {
            let next = self.votes.partition_point(|vote| vote.0 < place);
            let (a, b) = (
                self.votes[next.saturating_sub(1)],
                self.votes[next.min(self.votes.len() - 1)],
            );
            if b.0 > a.0 {
                a.1 + (b.1 - a.1) * (place - a.0) / (b.0 - a.0)
            } else {
                a.1
            }
        };
        let last = (self.knots - 1) as f64;
        let pull = |end: usize| {
            self.healing[end].map_or(0.0, |wanted| {
                (wanted - through(end as f64 * last)) * self.heal / (1.0 + self.heal)
            })
        };
        let (start, end) = (pull(0), pull(1));
        (0..self.knots)
            .map(|knot| through(knot as f64) + start + (end - start) * knot as f64 / last)
            .collect()
    }

    /// Minimizes equation 4.8. The mean in equation 4.10 is taken as one more unknown, φ, which
    /// leaves a banded system A·τ = b + φ·ω_ρ/m. Then τ = x + φ·y, and φ = mean(τ) gives φ.
    pub fn optimize(&self) -> Vec<f64> {
        let m = self.knots;
        let (mut matrix, mut right) = (Pentadiagonal::zero(m), vec![0.0; m]);
        let mut add = |first: usize, coefficients: &[f64], target: f64, weight: f64| {
            matrix.add_square(first, coefficients, weight);
            coefficients
                .iter()
                .zip(&mut right[first..])
                .for_each(|(coefficient, sum)| *sum += weight * coefficient * target);
        };
        for &(place, residual) in &self.votes {
            let knot = (place.max(0.0) as usize).min(m - 2);
            let share = place - knot as f64;
            add(
                knot,
                &[1.0 - share, share],
                residual,
                1.0 / self.votes.len() as f64,
            );
        }
        (0..m).for_each(|knot| add(knot, &[1.0], 0.0, self.scale / m as f64));
        (0..m - 2).for_each(|knot| add(knot, &[1.0, -2.0, 1.0], 0.0, self.bend / m as f64));
        for (knot, wanted) in [0, m - 1].into_iter().zip(self.healing) {
            wanted
                .into_iter()
                .for_each(|wanted| add(knot, &[1.0], wanted, self.heal));
        }
        let factors = matrix.factorize();
        let (x, y) = (
            factors.solve(right),
            factors.solve(vec![self.scale / m as f64; m]),
        );
        let phase = mean(x.iter().copied()) / (1.0 - mean(y.iter().copied()));
        x.iter().zip(&y).map(|(x, y)| x + phase * y).collect()
    }
}
