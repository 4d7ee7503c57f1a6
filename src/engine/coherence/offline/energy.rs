//! The fit's energy (Kalnins, equation 4.8) over all frames at once, as a function of a correction
//! to each knot.
//!
//! It is minimized by iteratively reweighted least squares.

use super::sparse::NormalEquations;
use crate::engine::coherence::FittedBrushPath;
use crate::engine::coherence::fit::KNOT_SPACING;
use crate::engine::look::{Coherence, Fit};

/// How often the linear problem is set up. Its wrapped gaps and its weights depend on the result.
const ROUNDS: usize = 8;
const ITERATIONS_PER_ROUND: usize = 24;
/// How many rounds the loop constraints keep their whole repeats for.
const UNWRAPPED_ROUNDS: usize = 2;
/// Pulls every correction towards 0. A correction dies out over about 1/√REGULARIZATION frames.
const REGULARIZATION: f64 = 1e-5;
/// Multiplies ω_ρ². The live weights are rates of relaxation, and over a whole film a rate goes as
/// the square root of its weight.
const SCALE_GAIN: f64 = 75.0;
/// Multiplies ω_b², for the same reason.
const BEND_GAIN: f64 = 0.15;
/// The bounds on the strain limit: the factor of stretch or squeeze beyond which strain is
/// resisted.
const MIN_STRAIN_LIMIT: f64 = 1.08;
const MAX_STRAIN_LIMIT: f64 = 1.6;
/// The strain limit as a fraction of the live patterns' strain. It is below 1 because the limit is
/// soft.
const STRAIN_LIMIT_MARGIN: f64 = 0.96;
/// Multiplies ω_ρ to give the weight of strain beyond the limit.
const STRAIN_GAIN: f64 = 400.0;
const MAX_STRAIN_WEIGHT: f64 = 30.0;
/// Keeps the correction itself smooth, even where the style does not resist stretch.
const SMOOTHNESS: f64 = 0.01;
/// The smoothness for the interpolating fit, whose knots are closer than its votes and need more.
const INTERPOLATED_SMOOTHNESS: f64 = 0.1;
/// A stiffer pattern looks no different, and would slow the solver.
const MAX_SHAPE_WEIGHT: f64 = 1e3;
/// The threshold of the Huber loss, in points. A constraint that is off by more pulls no harder.
const HUBER_THRESHOLD: f64 = 2.0;

/// A point on a brush path in some frame, between two of the film's knots.
#[derive(Clone, Copy)]
pub struct KnotPosition {
    knot: u32,
    /// The fraction of the way to the next knot.
    fraction: f32,
}

/// A soft constraint that the pattern agrees at two points, up to whole repeats.
#[derive(Clone, Copy)]
pub struct PhaseConstraint {
    pub points: [KnotPosition; 2],
    /// The `t` at the second point less that at the first, before any correction.
    pub gap: f32,
    pub period: f32,
    /// ρ, which converts the gap to points on screen.
    pub rate: f32,
    pub weight: f32,
}

/// The weights of the terms that resist distortion of one brush path.
#[derive(Clone, Copy)]
struct ShapeWeights {
    /// Resists any stretch or squeeze.
    scale: f64,
    /// Resists changes of slope.
    bend: f64,
    /// Resists stretch or squeeze beyond the strain limit.
    strain: f64,
    /// Resists differences between the corrections of adjacent knots.
    smoothness: f64,
}

/// One brush path in one frame, as a range of the film's knots.
struct KnotRange {
    first_knot: usize,
    knot_count: usize,
    /// Whether the pattern can only move as a whole.
    is_rigid: bool,
    weights: ShapeWeights,
}

#[derive(Clone, Copy)]
struct FilmKnot {
    /// The index of its correction. The knots of a rigid brush path share one, as do a loop's ends.
    unknown: u32,
    /// The change in `t` to the next knot, in the live pattern.
    rise: f32,
    /// The change in `t` to the next knot, in an undistorted pattern.
    ideal_rise: f32,
}

/// The least-squares energy of one kind of line on one object, through a whole film.
#[derive(Default)]
pub struct FilmEnergy {
    pub constraints: Vec<PhaseConstraint>,
    /// The constraints from the last frame of a looping film to its first.
    loop_constraints: Vec<PhaseConstraint>,
    brush_paths: Vec<KnotRange>,
    knots: Vec<FilmKnot>,
    unknown_count: u32,
    /// The index of the first knot of the frame that is being added.
    frame_start: usize,
    /// The 95th percentile of the live patterns' slope over the 5th, in their worst frame.
    live_stretch: f64,
}

impl ShapeWeights {
    /// `frames` is the length of the frame at the reference rate, and `rate` is ρ.
    fn new(brush_path: &FittedBrushPath, settings: &Coherence, frames: f64, rate: f64) -> Self {
        let (scale, bend) = match settings.fit {
            Fit::Optimize => (f64::from(settings.scale), f64::from(settings.bend)),
            _ => (0.0, 0.0),
        };
        let smoothness = match settings.fit {
            Fit::Interpolate => INTERPOLATED_SMOOTHNESS,
            _ => SMOOTHNESS,
        };
        let knot_density = f64::from(KNOT_SPACING / brush_path.knot_spacing().max(1.0));
        let per_knot =
            |weight: f64| (weight * frames).min(MAX_SHAPE_WEIGHT) * knot_density / (rate * rate);
        Self {
            scale: per_knot(SCALE_GAIN * scale * scale),
            bend: per_knot(BEND_GAIN * bend * bend),
            strain: per_knot((STRAIN_GAIN * scale).min(MAX_STRAIN_WEIGHT)),
            smoothness: per_knot(smoothness),
        }
    }
}

impl FilmEnergy {
    /// The number of brush paths in all frames so far, which is also the index of the next.
    pub fn brush_path_count(&self) -> usize {
        self.brush_paths.len()
    }

    /// Adds the knots of a brush path to the current frame.
    ///
    /// `ideal_knots` is what they would be without distortion. `frames` is the length of the frame
    /// at the reference rate, and `rate` is ρ.
    pub fn add_brush_path(
        &mut self,
        brush_path: &FittedBrushPath,
        ideal_knots: &[f64],
        settings: &Coherence,
        frames: f64,
        rate: f64,
    ) {
        let knots = &brush_path.knots;
        let last = knots.len() - 1;
        let is_rigid = matches!(settings.fit, Fit::Phase | Fit::Off);
        self.brush_paths.push(KnotRange {
            first_knot: self.knots.len(),
            knot_count: knots.len(),
            is_rigid,
            weights: ShapeWeights::new(brush_path, settings, frames, rate),
        });

        let unknown_count = if is_rigid {
            1
        } else if brush_path.is_loop {
            last as u32
        } else {
            knots.len() as u32
        };
        // A loop keeps its number of repeats.
        let ideal_scale = if brush_path.is_loop {
            brush_path.extent() / (ideal_knots[last] - ideal_knots[0])
        } else {
            1.0
        };
        for i in 0..=last {
            let next = (i + 1).min(last);
            self.knots.push(FilmKnot {
                unknown: self.unknown_count + i as u32 % unknown_count,
                rise: (knots[next] - knots[i]) as f32,
                ideal_rise: (ideal_scale * (ideal_knots[next] - ideal_knots[i])) as f32,
            });
        }
        self.unknown_count += unknown_count;
    }

    /// Ends the current frame, and measures how far its live patterns are stretched.
    pub fn end_frame(&mut self) {
        let mut slopes: Vec<f32> = self.knots[self.frame_start..]
            .iter()
            .map(|knot| knot.rise / knot.ideal_rise)
            .filter(|slope| *slope > 0.0)
            .collect();
        self.frame_start = self.knots.len();
        slopes.sort_by(f32::total_cmp);
        let percentile = |percent: usize| {
            let index = slopes.len() * percent / 100;
            slopes.get(index).copied().unwrap_or(1.0)
        };
        let stretch = percentile(95) / percentile(5);
        self.live_stretch = self.live_stretch.max(stretch.into());
    }

    /// The point at `fraction` of the way along the brush path with this index in the film.
    pub fn knot_position(&self, brush_path: usize, fraction: f32) -> KnotPosition {
        let range = &self.brush_paths[brush_path];
        let position = fraction.clamp(0.0, 1.0) * (range.knot_count - 1) as f32;
        let knot = (position as usize).min(range.knot_count - 2);
        KnotPosition {
            knot: (range.first_knot + knot) as u32,
            fraction: position - knot as f32,
        }
    }

    /// Adds the constraints that close a looping film, for one path and in order along it.
    ///
    /// The last frame's pattern and the first's are unrelated. Their gap is phase-unwrapped along
    /// the path, so that a surplus repeat is pushed out at the path's ends and not in its middle.
    pub fn add_loop_constraints(&mut self, constraints: impl Iterator<Item = PhaseConstraint>) {
        let first = self.loop_constraints.len();
        let mut gap = 0.0;
        for constraint in constraints {
            gap += wrap_to_half_period(constraint.gap - gap, constraint.period);
            self.loop_constraints
                .push(PhaseConstraint { gap, ..constraint });
        }
        let added = &mut self.loop_constraints[first..];
        let total_gap: f32 = added.iter().map(|constraint| constraint.gap).sum();
        let mean_gap = total_gap / added.len() as f32;
        for constraint in added {
            let whole_periods = mean_gap - wrap_to_half_period(mean_gap, constraint.period);
            constraint.gap -= whole_periods;
        }
    }

    /// Returns the correction to each knot, in the order in which the knots were added.
    pub fn minimize(&self, progress: &dyn Fn(f64)) -> Vec<f64> {
        let mut corrections = vec![0.0; self.unknown_count as usize];
        for round in 0..ROUNDS {
            let mut equations = NormalEquations::new(corrections.len(), REGULARIZATION);
            for constraint in &self.constraints {
                self.add_constraint_term(constraint, true, &corrections, &mut equations);
            }
            let wraps = round >= UNWRAPPED_ROUNDS;
            for constraint in &self.loop_constraints {
                self.add_constraint_term(constraint, wraps, &corrections, &mut equations);
            }
            for range in &self.brush_paths {
                if !range.is_rigid {
                    self.add_shape_terms(range, &corrections, &mut equations);
                }
            }
            equations.conjugate_gradients(&mut corrections, ITERATIONS_PER_ROUND);
            progress(1.0 / ROUNDS as f64);
        }
        self.knots
            .iter()
            .map(|knot| corrections[knot.unknown as usize])
            .collect()
    }

    /// Adds a constraint, linearized at the current `corrections`. If it `wraps`, it aims for the
    /// nearest whole number of repeats, and otherwise for a gap of 0.
    fn add_constraint_term(
        &self,
        constraint: &PhaseConstraint,
        wraps: bool,
        corrections: &[f64],
        equations: &mut NormalEquations,
    ) {
        let term = |knot: u32, coefficient: f32| {
            (self.knots[knot as usize].unknown, f64::from(coefficient))
        };
        let [first, second] = constraint.points;
        let terms = [
            term(first.knot, -(1.0 - first.fraction)),
            term(first.knot + 1, -first.fraction),
            term(second.knot, 1.0 - second.fraction),
            term(second.knot + 1, second.fraction),
        ];
        let gap_change: f64 = terms
            .iter()
            .map(|&(unknown, coefficient)| coefficient * corrections[unknown as usize])
            .sum();
        let mut error = constraint.gap + gap_change as f32;
        if wraps {
            error = wrap_to_half_period(error, constraint.period);
        }
        let error = f64::from(error);
        let rate = f64::from(constraint.rate);
        // A constraint that cannot be met must not drag its whole line along.
        let huber_weight = if wraps {
            (HUBER_THRESHOLD * rate / error.abs()).min(1.0)
        } else {
            1.0
        };
        let weight = huber_weight * f64::from(constraint.weight) / (rate * rate);
        equations.add(&terms, gap_change - error, weight);
    }

    /// Adds the terms that resist distortion of one brush path.
    fn add_shape_terms(
        &self,
        range: &KnotRange,
        corrections: &[f64],
        equations: &mut NormalEquations,
    ) {
        let knots = &self.knots[range.first_knot..][..range.knot_count];
        let weights = range.weights;
        let strain_limit = (STRAIN_LIMIT_MARGIN * self.live_stretch.sqrt())
            .clamp(MIN_STRAIN_LIMIT, MAX_STRAIN_LIMIT);
        for [from, to] in knots.array_windows() {
            let rise = f64::from(from.rise);
            let ideal_rise = f64::from(from.ideal_rise);
            let difference = [(from.unknown, -1.0), (to.unknown, 1.0)];
            equations.add(&difference, ideal_rise - rise, weights.scale);
            equations.add(&difference, 0.0, weights.smoothness);

            let corrected_rise =
                rise + corrections[to.unknown as usize] - corrections[from.unknown as usize];
            let allowed_rise = corrected_rise
                .min(ideal_rise * strain_limit)
                .max(ideal_rise / strain_limit);
            if allowed_rise != corrected_rise {
                equations.add(&difference, allowed_rise - rise, weights.strain);
            }
        }
        let excess_rise = |knot: &FilmKnot| f64::from(knot.rise - knot.ideal_rise);
        for [a, b, c] in knots.array_windows() {
            let second_difference = [(a.unknown, 1.0), (b.unknown, -2.0), (c.unknown, 1.0)];
            let target = excess_rise(a) - excess_rise(b);
            equations.add(&second_difference, target, weights.bend);
        }
    }
}

/// Removes whole periods from a difference in `t`, which leaves at most half a period either way.
fn wrap_to_half_period(difference: f32, period: f32) -> f32 {
    difference - (difference / period).round() * period
}
