//! Equation 4.8 for all frames at once, as a function of a correction to each knot.

use super::sparse::System;
use crate::engine::coherence::BrushPath;
use crate::engine::coherence::fit::KNOT_SPACING;
use crate::engine::look::{Coherence, Fit};

/// Ties wrap and weights depend on the result, so the problem is set up anew this often.
const ROUNDS: usize = 8;
const STEPS_PER_ROUND: usize = 24;
/// Holds what nothing else holds. A correction dies out over about 1/√ANCHOR frames.
const ANCHOR: f64 = 1e-5;
/// The live weights are rates of relaxation, and over a whole film a rate goes as the root of its weight.
/// These multiply ω_ρ² and ω_b².
const EVENNESS: f64 = 75.0;
const BENDING: f64 = 0.15;
/// Past a factor in this range, stretch and squeeze meet a weight of so many times ω_ρ, up to the most.
const STRAIN_LIMITS: [f64; 2] = [1.08, 1.6];
/// That factor is this share of what the live patterns came to, since it is not held exactly.
const MARGIN: f64 = 0.96;
const STRAIN: f64 = 400.0;
const MOST_STRAIN: f64 = 30.0;
/// Keeps the correction itself smooth where the style asks for no evenness. Where it interpolates, the
/// knots are closer than the votes, and need more.
const SMOOTHNESS: [f64; 2] = [0.01, 0.1];
/// A stiffer pattern looks no different, and would slow the solver.
const STIFFEST: f64 = 1e3;
/// A tie that is off by more than this, in points, pulls no harder (Huber's loss).
const OUTLIER: f64 = 2.0;

/// A place on a run: between this knot and the next.
#[derive(Clone, Copy)]
pub struct Tap {
    knot: u32,
    share: f32,
}

/// Two places whose patterns should agree, to within whole repeats.
#[derive(Clone, Copy)]
pub struct Tie {
    pub taps: [Tap; 2],
    /// How far the second is ahead of the first before any correction.
    pub gap: f32,
    pub period: f32,
    /// ρ, which turns that into points on screen.
    pub rate: f32,
    pub weight: f32,
}

/// One brush path in one frame.
pub struct Run {
    first_knot: usize,
    knots: usize,
    is_loop: bool,
    /// Whether it can only move as a whole.
    is_rigid: bool,
    /// The weights of evenness, bending, strain and smoothness.
    weights: [f64; 4],
}

#[derive(Default)]
pub struct Energy {
    pub ties: Vec<Tie>,
    /// Ties whose gaps keep their whole repeats in the first round.
    windings: Vec<Tie>,
    runs: Vec<Run>,
    /// For each knot: its unknown, and the rise to the next knot as it is and as it would be if even.
    knots: Vec<(u32, [f32; 2])>,
    unknowns: u32,
    /// The first knot of the frame that is being added.
    frame_start: usize,
    /// The 95th percentile of the live patterns' slope over the 5th, in their worst frame.
    live_stretch: f64,
}

impl Run {
    /// `frames` is the length of its frame at the reference rate, and `rate` is ρ.
    pub fn new(brush_path: &BrushPath, weights: &Coherence, frames: f64, rate: f64) -> Self {
        let (scale, bend) = if weights.fit == Fit::Optimize {
            (f64::from(weights.scale), f64::from(weights.bend))
        } else {
            (0.0, 0.0)
        };
        let smoothness = SMOOTHNESS[usize::from(weights.fit == Fit::Interpolate)];
        let stiffness = [
            EVENNESS * scale * scale,
            BENDING * bend * bend,
            (STRAIN * scale).min(MOST_STRAIN),
            smoothness,
        ];
        let shortness = f64::from(KNOT_SPACING / brush_path.knot_spacing().max(1.0));
        Self {
            first_knot: 0,
            knots: brush_path.knots.len(),
            is_loop: brush_path.is_loop,
            is_rigid: matches!(weights.fit, Fit::Phase | Fit::Off),
            weights: stiffness
                .map(|weight| (weight * frames).min(STIFFEST) * shortness / (rate * rate)),
        }
    }
}

impl Energy {
    pub fn run_count(&self) -> usize {
        self.runs.len()
    }

    /// `evens` is what its `knots` would be if the pattern were not distorted.
    pub fn add_run(&mut self, run: Run, knots: &[f64], evens: &[f64]) {
        let last = run.knots - 1;
        let free = if run.is_rigid {
            1
        } else {
            run.knots - usize::from(run.is_loop)
        } as u32;
        // A loop keeps its number of repeats.
        let fitting = if run.is_loop {
            (knots[last] - knots[0]) / (evens[last] - evens[0])
        } else {
            1.0
        };
        let rise = |values: &[f64], i: usize| values[(i + 1).min(last)] - values[i];
        self.runs.push(Run {
            first_knot: self.knots.len(),
            ..run
        });
        let knot = |i: usize| {
            (
                self.unknowns + i as u32 % free,
                [rise(knots, i) as f32, (fitting * rise(evens, i)) as f32],
            )
        };
        self.knots.extend((0..=last).map(knot));
        self.unknowns += free;
    }

    pub fn end_frame(&mut self) {
        let added = &self.knots[std::mem::replace(&mut self.frame_start, self.knots.len())..];
        let mut slopes: Vec<f32> = added
            .iter()
            .map(|(_, [rise, wanted])| rise / wanted)
            .filter(|slope| *slope > 0.0)
            .collect();
        slopes.sort_by(f32::total_cmp);
        let percentile = |percent: usize| {
            slopes
                .get(slopes.len() * percent / 100)
                .copied()
                .unwrap_or(1.0)
        };
        self.live_stretch = self
            .live_stretch
            .max((percentile(95) / percentile(5)).into());
    }

    /// At `share` of the way along a run.
    pub fn tap(&self, run: usize, share: f32) -> Tap {
        let Run {
            first_knot, knots, ..
        } = self.runs[run];
        let place = share.clamp(0.0, 1.0) * (knots - 1) as f32;
        let knot = (place as usize).min(knots - 2);
        Tap {
            knot: (first_knot + knot) as u32,
            share: place - knot as f32,
        }
    }

    /// Ties along one line between two patterns that have nothing in common. Their gap is made to
    /// change smoothly, so that a repeat too many is pushed out at the line's ends and not in its middle.
    pub fn add_winding(&mut self, ties: impl Iterator<Item = Tie>) {
        let (first, mut before) = (self.windings.len(), 0.0);
        for tie in ties {
            before += within_half_period(tie.gap - before, tie.period);
            self.windings.push(Tie { gap: before, ..tie });
        }
        let added = &mut self.windings[first..];
        let mean = added.iter().map(|tie| tie.gap).sum::<f32>() / added.len() as f32;
        added
            .iter_mut()
            .for_each(|tie| tie.gap -= mean - within_half_period(mean, tie.period));
    }

    /// The correction of each knot.
    pub fn minimize(&self, progress: &dyn Fn(f64)) -> Vec<f64> {
        let mut x = vec![0.0; self.unknowns as usize];
        for round in 0..ROUNDS {
            let mut system = System::new(x.len(), ANCHOR);
            self.ties
                .iter()
                .for_each(|tie| self.add_tie(tie, true, &x, &mut system));
            self.windings
                .iter()
                .for_each(|tie| self.add_tie(tie, round > 1, &x, &mut system));
            self.runs
                .iter()
                .filter(|run| !run.is_rigid)
                .for_each(|run| self.add_shape(run, &x, &mut system));
            system.improve(&mut x, STEPS_PER_ROUND);
            progress(1.0 / ROUNDS as f64);
        }
        self.knots
            .iter()
            .map(|&(unknown, _)| x[unknown as usize])
            .collect()
    }

    fn add_tie(&self, tie: &Tie, wraps: bool, x: &[f64], system: &mut System) {
        let terms = [(tie.taps[0], -1.0), (tie.taps[1], 1.0)].map(|(Tap { knot, share }, sign)| {
            [(knot, 1.0 - share), (knot + 1, share)]
                .map(|(knot, part)| (self.knots[knot as usize].0, f64::from(sign * part)))
        });
        let moved: f64 = terms
            .as_flattened()
            .iter()
            .map(|&(unknown, part)| part * x[unknown as usize])
            .sum();
        let left = tie.gap + moved as f32;
        let left = f64::from(if wraps {
            within_half_period(left, tie.period)
        } else {
            left
        });
        let rate = f64::from(tie.rate);
        // A tie that cannot be met must not drag its whole line along.
        let trust = if wraps {
            (OUTLIER * rate / left.abs()).min(1.0)
        } else {
            1.0
        };
        system.add(
            terms.as_flattened(),
            moved - left,
            trust * f64::from(tie.weight) / (rate * rate),
        );
    }

    fn add_shape(&self, run: &Run, x: &[f64], system: &mut System) {
        let (knots, [even, bend, strain, smooth]) =
            (&self.knots[run.first_knot..][..run.knots], run.weights);
        let limit = (MARGIN * self.live_stretch.sqrt()).clamp(STRAIN_LIMITS[0], STRAIN_LIMITS[1]);
        for pair in knots.windows(2) {
            let ([from, to], [rise, wanted]) = ([pair[0].0, pair[1].0], pair[0].1.map(f64::from));
            system.add(&[(from, -1.0), (to, 1.0)], wanted - rise, even);
            system.add(&[(from, -1.0), (to, 1.0)], 0.0, smooth);
            let now = rise + x[to as usize] - x[from as usize];
            let allowed = now.min(wanted * limit).max(wanted / limit);
            if allowed != now {
                system.add(&[(from, -1.0), (to, 1.0)], allowed - rise, strain);
            }
        }
        for three in knots.windows(3) {
            let [before, after] =
                [three[0].1, three[1].1].map(|[rise, wanted]| f64::from(rise - wanted));
            system.add(
                &[(three[0].0, 1.0), (three[1].0, -2.0), (three[2].0, 1.0)],
                before - after,
                bend,
            );
        }
    }
}

fn within_half_period(difference: f32, period: f32) -> f32 {
    difference - (difference / period).round() * period
}
