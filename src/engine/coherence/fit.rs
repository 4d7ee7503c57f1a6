//! Fits T(s) to the votes of a span, by phase, by interpolation or by least squares (§4.4.5).
//!
//! All three fits work on the residual t − ρs, in which an undistorted pattern is a constant.

use smallvec::{SmallVec, smallvec};

use super::FittedBrushPath;
use super::banded::{Column, Pentadiagonal};
use super::context::PathContext;
use super::cover::CoverSpan;
use super::samples::SAMPLE_SPACING;
use super::votes::Vote;
use crate::base::random;
use crate::engine::lines::Path;
use crate::engine::look::{Coherence, Fit};
use crate::engine::mesh::MeshPrimitive;

/// The distance between knots, in points. It is three samples, as in the thesis.
pub const KNOT_SPACING: f32 = 3.0 * SAMPLE_SPACING;
/// How far a path without votes looks for a neighbour's pattern to continue, in points.
const ADOPTION_RADIUS: f32 = 60.0;
/// The factor of stretch or squeeze beyond which a pattern relaxes faster.
const STRAIN_LIMIT: f64 = 1.25;
/// How many times faster the strain beyond `STRAIN_LIMIT` relaxes.
const STRAIN_RELIEF: f64 = 60.0;
/// The speed at which `motion` is added to ω_ρ exactly once, in points a second (§4.4.6).
const MOTION_REFERENCE_SPEED: f32 = 600.0;
/// The votes of a fit that need no allocation. Most paths in a scene are that short.
const INLINE_VOTES: usize = 12;
/// Keeps the linear system nonsingular when ω_ρ is 0.
const MIN_SCALE_WEIGHT: f64 = 1e-7;
/// The compounded ω_ρ beyond which the result equals a phase fit to the last digit.
const MAX_SCALE_WEIGHT: f64 = 1e7;

impl PathContext<'_> {
    /// ω_ρ for this step. One frame keeps 1/(1 + ω_ρ) of a distortion, so a longer step compounds.
    pub fn scale_weight(&self) -> f64 {
        let Coherence { scale, motion, .. } = self.settings.coherence;
        let relative_speed = self.screen_speed / MOTION_REFERENCE_SPEED;
        let per_frame = f64::from(scale + motion * relative_speed.powi(2));
        let compounded = (1.0 + per_frame).powf(self.relax_frames) - 1.0;
        compounded.clamp(MIN_SCALE_WEIGHT, MAX_SCALE_WEIGHT)
    }

    /// ω_b for this step.
    pub fn bend_weight(&self) -> f64 {
        f64::from(self.settings.coherence.bend) * self.relax_frames
    }
}

/// A point that T(s) should pass through.
#[derive(Clone, Copy)]
pub struct FitPoint {
    pub s: f32,
    pub t: f64,
}

/// Starts a pattern on a path that got no votes: T(s) = ρs, rounded to whole repeats on a loop.
pub fn start_without_votes(path: &Path, context: &PathContext) -> FittedBrushPath {
    let period = context.settings.period;
    let length = f64::from(path.length());
    let mut pattern_length = context.rate.mean * length;
    if path.closed {
        pattern_length = (pattern_length / period).round().max(1.0) * period;
    }
    let whole_path = FittedBrushPath::by_arc_length(path);
    let (start_t, prototype) = adopt_nearby_pattern(path, context).unwrap_or_else(|| {
        let seed = path.points[0].site.map_or(0, MeshPrimitive::number);
        let random_t = f64::from(random::unit(seed, 0)) * period;
        (random_t, whole_path.prototype)
    });
    let intervals = if context.rate.is_constant() {
        1
    } else {
        knot_count(path.length(), context) - 1
    };
    let knot_t = |knot: usize| {
        let s = length * knot as f64 / intervals as f64;
        start_t + pattern_length * context.rate.uniform_s(s) / length
    };
    FittedBrushPath {
        prototype,
        knots: (0..=intervals).map(knot_t).collect(),
        is_loop: path.closed,
        ..whole_path
    }
}

/// The T(0) and the prototype seed that put `path` in step with a longer path near one of its ends.
fn adopt_nearby_pattern(path: &Path, context: &PathContext) -> Option<(f64, u64)> {
    let rate = context.rate.mean;
    let near_end = |s: f32| {
        let pattern = context.nearby.pattern_at(path, s, ADOPTION_RADIUS, rate)?;
        Some((s, pattern))
    };
    let (s, nearest) = [0.0, path.length()]
        .into_iter()
        .filter_map(near_end)
        .min_by(|(_, a), (_, b)| a.distance.total_cmp(&b.distance))?;
    Some((nearest.t - rate * f64::from(s), nearest.prototype))
}

/// Fits a brush path with two ends to the votes of a span.
pub fn fit_span(span: &CoverSpan, context: &PathContext) -> FittedBrushPath {
    let rate = context.rate.mean;
    let start = FitPoint {
        s: span.from,
        t: span.t_at_start(rate),
    };
    let end = FitPoint {
        s: span.to,
        t: span.t_at_end(rate),
    };
    let point = |vote: &Vote| FitPoint {
        s: vote.s,
        t: vote.t,
    };
    // Where the span reaches far past its votes, the fit needs something to hold it.
    let mut points: SmallVec<[FitPoint; INLINE_VOTES]> = SmallVec::new();
    points.extend(filler_points(point(span.first_vote()), start).rev());
    points.extend(span.votes.iter().map(point));
    points.extend(filler_points(point(span.last_vote()), end));

    let [start_pull, end_pull] = span.heal_pulls;
    let heal_targets = [
        start_pull.map(|pull| start.t + pull),
        end_pull.map(|pull| end.t + pull),
    ];
    let count = knot_count(span.length(), context);
    let range = [span.from, span.to];
    let knots = fit_knots(&points, range, count, heal_targets, rate, context);
    span.to_brush_path(knots, false)
}

/// Points on the straight line between two others, about a sample apart. They exclude `from` and
/// include `to`, and there are none if those two are less than a sample apart.
pub fn filler_points(from: FitPoint, to: FitPoint) -> impl DoubleEndedIterator<Item = FitPoint> {
    let count = ((to.s - from.s).abs() / SAMPLE_SPACING) as usize;
    (1..=count).map(move |i| {
        let fraction = i as f32 / count as f32;
        FitPoint {
            s: from.s + (to.s - from.s) * fraction,
            t: from.t + (to.t - from.t) * f64::from(fraction),
        }
    })
}

/// The number of knots for a brush path of `length`. Interpolation needs them closer than the
/// votes.
pub fn knot_count(length: f32, context: &PathContext) -> usize {
    let spacing = if context.settings.coherence.fit == Fit::Interpolate {
        SAMPLE_SPACING / 2.0
    } else {
        KNOT_SPACING
    };
    ((length / spacing + 0.5) as usize).max(1) + 1
}

/// Fits T(s) to `points`, and returns its values at `count` evenly spaced knots over a range of
/// `s`.
///
/// `heal_targets` holds the `t` that healing asks for at each end.
pub fn fit_knots(
    points: &[FitPoint],
    [from, to]: [f32; 2],
    count: usize,
    heal_targets: [Option<f64>; 2],
    rate: f64,
    context: &PathContext,
) -> Vec<f64> {
    let coherence = &context.settings.coherence;
    let last_knot = (count - 1) as f64;
    let spacing = f64::from(to - from).max(f64::EPSILON) / last_knot;
    // A position is a distance from `from`, counted in knots.
    let uniform_s = |position: f64| context.rate.uniform_s(f64::from(from) + spacing * position);
    let undistorted_t = |position: f64| points[0].t + rate * (uniform_s(position) - uniform_s(0.0));
    let to_residual = |point: &FitPoint| {
        let position = f64::from(point.s - from) / spacing;
        ResidualVote {
            position,
            residual: point.t - undistorted_t(position),
        }
    };
    let [start_target, end_target] = heal_targets;
    let problem = FitProblem {
        knot_count: count,
        votes: points.iter().map(to_residual).collect(),
        heal_targets: [
            start_target.map(|t| t - undistorted_t(0.0)),
            end_target.map(|t| t - undistorted_t(last_knot)),
        ],
        scale_weight: context.scale_weight(),
        bend_weight: context.bend_weight(),
        heal_weight: coherence.heal.into(),
    };
    let mut knots = match coherence.fit {
        Fit::Optimize => relieve_strain(problem.optimize(), rate * spacing, problem.scale_weight),
        Fit::Interpolate => problem.interpolate(),
        Fit::Phase | Fit::Off => problem.fit_phase(),
    };
    // The residuals become values of t.
    for (index, knot) in knots.iter_mut().enumerate() {
        *knot += undistorted_t(index as f64);
    }
    knots
}

/// Relaxes only the strain beyond `STRAIN_LIMIT`, in one sweep forwards and one backwards.
///
/// Equation 4.8 resists a large distortion no more, for its size, than a small one. So an ω_ρ that
/// bounded the worst stretch would make everything else slide.
fn relieve_strain(mut residuals: Vec<f64>, undistorted_rise: f64, scale_weight: f64) -> Vec<f64> {
    let min_rise = undistorted_rise * (STRAIN_LIMIT.recip() - 1.0);
    let max_rise = undistorted_rise * (STRAIN_LIMIT - 1.0);
    let relief_per_knot = (STRAIN_RELIEF * scale_weight).min(1.0) / 2.0;
    let intervals = 0..residuals.len() - 1;
    for i in intervals.clone().chain(intervals.rev()) {
        let rise = residuals[i + 1] - residuals[i];
        let excess = rise - rise.clamp(min_rise, max_rise);
        residuals[i] += relief_per_knot * excess;
        residuals[i + 1] -= relief_per_knot * excess;
    }
    residuals
}

/// A vote in the coordinates of a [`FitProblem`].
#[derive(Clone, Copy)]
pub struct ResidualVote {
    /// The distance from the first knot, counted in knots.
    pub position: f64,
    /// The vote's `t`, less that of an undistorted pattern.
    pub residual: f64,
}

/// The least-squares problem of equation 4.8. Its unknowns are the residuals at evenly spaced
/// knots.
pub struct FitProblem {
    pub knot_count: usize,
    /// The votes in order of position. Never empty.
    pub votes: SmallVec<[ResidualVote; INLINE_VOTES]>,
    /// The residuals that healing asks for at the first knot and at the last.
    pub heal_targets: [Option<f64>; 2],
    /// ω_ρ, which resists stretch and squeeze.
    pub scale_weight: f64,
    /// ω_b, which resists sudden changes of slope.
    pub bend_weight: f64,
    /// ω_h, which pulls the ends towards `heal_targets`.
    pub heal_weight: f64,
}

impl FitProblem {
    /// How far an end moves when healing pulls it by `pull`, against votes of weight 1.
    fn healed(&self, pull: f64) -> f64 {
        pull * self.heal_weight / (1.0 + self.heal_weight)
    }

    /// The phase fit: an undistorted pattern, shifted to suit the votes and healing best.
    fn fit_phase(&self) -> Vec<f64> {
        let end_votes = [self.votes[0], self.votes[self.votes.len() - 1]];
        let pull: f64 = (0..2)
            .filter_map(|end| Some(self.heal_targets[end]? - end_votes[end].residual))
            .sum();
        let phase = mean(self.votes.iter().map(|vote| vote.residual)) + self.healed(pull);
        vec![phase; self.knot_count]
    }

    /// The interpolating fit: the polyline through the votes. Healing tilts it as a whole.
    fn interpolate(&self) -> Vec<f64> {
        let last_knot = (self.knot_count - 1) as f64;
        let shift_at = |position: f64, target: Option<f64>| {
            target.map_or(0.0, |target| {
                self.healed(target - self.interpolate_votes(position))
            })
        };
        let start_shift = shift_at(0.0, self.heal_targets[0]);
        let end_shift = shift_at(last_knot, self.heal_targets[1]);
        (0..self.knot_count)
            .map(|knot| {
                let position = knot as f64;
                let tilt = (end_shift - start_shift) * position / last_knot;
                self.interpolate_votes(position) + start_shift + tilt
            })
            .collect()
    }

    /// The residual at `position`: linear between two votes, and constant beyond the outermost.
    fn interpolate_votes(&self, position: f64) -> f64 {
        let next = self.votes.partition_point(|vote| vote.position < position);
        let a = self.votes[next.saturating_sub(1)];
        let b = self.votes[next.min(self.votes.len() - 1)];
        if b.position > a.position {
            let rise = b.residual - a.residual;
            a.residual + rise * (position - a.position) / (b.position - a.position)
        } else {
            a.residual
        }
    }

    /// The optimizing fit: minimizes equation 4.8 in linear time.
    ///
    /// The mean in equation 4.10 would make the normal equations dense. Taking it as one more
    /// unknown, φ, leaves the banded system A·τ = b + φ·ω_ρ/m for the m knots τ. Two solves give
    /// τ = x + φ·y, and then φ = mean(τ) gives φ.
    pub fn optimize(&self) -> Vec<f64> {
        let m = self.knot_count;
        let mut matrix = Pentadiagonal::zero(m);
        let mut rhs: Column = smallvec![0.0; m];
        // Adds weight·(Σ coefficient·τ − target)² to the energy, for the knots from `first` on.
        let mut add_term = |first: usize, coefficients: &[f64], target: f64, weight: f64| {
            matrix.add_outer_product(first, coefficients, weight);
            for (coefficient, sum) in coefficients.iter().zip(&mut rhs[first..]) {
                *sum += weight * coefficient * target;
            }
        };

        let weight_per_vote = 1.0 / self.votes.len() as f64;
        for vote in &self.votes {
            let knot = (vote.position.max(0.0) as usize).min(m - 2);
            let fraction = vote.position - knot as f64;
            let coefficients = [1.0 - fraction, fraction];
            add_term(knot, &coefficients, vote.residual, weight_per_vote);
        }
        let scale_per_knot = self.scale_weight / m as f64;
        for knot in 0..m {
            add_term(knot, &[1.0], 0.0, scale_per_knot);
        }
        let bend_per_knot = self.bend_weight / m as f64;
        for knot in 0..m - 2 {
            add_term(knot, &[1.0, -2.0, 1.0], 0.0, bend_per_knot);
        }
        for (knot, target) in [0, m - 1].into_iter().zip(self.heal_targets) {
            if let Some(target) = target {
                add_term(knot, &[1.0], target, self.heal_weight);
            }
        }

        let factors = matrix.factorize();
        let x = factors.solve(rhs);
        let y = factors.solve(smallvec![scale_per_knot; m]);
        let phase = mean(x.iter().copied()) / (1.0 - mean(y.iter().copied()));
        x.iter().zip(&y).map(|(x, y)| x + phase * y).collect()
    }
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}
