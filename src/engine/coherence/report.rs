//! A report for the inspectors: what became of each sample in a frame, and the energy of each fit.
//!
//! The coherence stages are pure, so the report is made by running them again. A frame that is not
//! inspected pays nothing for it.

use std::sync::Arc;

use glam::Vec2;

use super::context::{CoherenceStep, PathContext};
use super::cover::{self, CoverSpan};
use super::neighbours::NearbyPatterns;
use super::votes::{Propagator, Vote};
use super::{CoherenceState, FittedBrushPath, PatternSample, PatternedPath, groups, heal};

/// The stage at which a sample was rejected, if it was.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SampleOutcome {
    /// No line was within the search radius.
    NoLine,
    /// The lines within the radius run in another direction, or an accelerated search missed them.
    WrongWay,
    /// Its vote was out of order or wrongly spaced, and the group that split off was too small.
    Split,
    /// A larger group claimed the range that its vote was in.
    Trimmed,
    /// Its vote went into a fit.
    Counted,
}

/// The place on this frame's paths where a sample voted.
#[derive(Clone, Copy)]
pub struct VoteLocation {
    pub path_index: usize,
    pub s: f32,
}

/// What became of one sample of the previous frame.
pub struct SampleRecord {
    pub sample: PatternSample,
    /// The position on screen to which the surface moved it. `None` if that is behind the eye.
    pub reprojected: Option<Vec2>,
    pub vote: Option<VoteLocation>,
    /// The index of its group, among the groups of the path that it voted on.
    pub group_index: Option<usize>,
    /// The index of the brush path that counted it, among the brush paths of that path.
    pub brush_path_index: Option<usize>,
    pub outcome: SampleOutcome,
}

/// One term of the fit's energy (Kalnins, equation 4.8).
#[derive(Clone, Copy, Debug)]
pub struct EnergyTerm {
    pub name: &'static str,
    /// The weight as set on `coherence()`, which is for a frame of 1/60 s.
    pub setting: f64,
    /// The weight that was used in this frame.
    pub weight: f64,
    /// The value before weighting, in squared points of the pattern.
    pub energy: f64,
}

/// The inputs and the energy of the fit of one brush path.
#[derive(Clone)]
pub struct FitRecord {
    /// Pairs of `s` and `t`.
    pub votes: Vec<(f32, f64)>,
    /// The change in `t` that healing asked for, at the start and at the end.
    pub heal_pulls: [Option<f64>; 2],
    /// The mean ρ.
    pub rate: f64,
    pub terms: [EnergyTerm; 4],
    /// How long the pattern relaxed in this frame, in sixtieths of a second.
    pub relax_frames: f64,
}

/// What the coherence stages did in one frame, for one kind of line on one object.
#[derive(Default)]
pub struct CoherenceReport {
    /// A record for each sample of the previous frame. Empty if nothing voted or nothing moved.
    pub samples: Vec<SampleRecord>,
    /// For each path, a record for each of its brush paths. A path that got no votes has none.
    pub fits: Vec<Vec<FitRecord>>,
}

impl CoherenceReport {
    /// Repeats the step from `previous` to `current`, and records what happens.
    pub fn new(previous: Option<&Arc<CoherenceState>>, current: &Arc<CoherenceState>) -> Self {
        let previous = previous.filter(|previous| !Arc::ptr_eq(previous, current));
        let step = CoherenceStep::new(
            previous.map(Arc::as_ref),
            current.paths(),
            current.step_seconds,
            &current.settings,
        );
        let Some(source) = step.vote_source else {
            return Self::default();
        };
        let observation = current.observation();
        let coherence = &current.settings.coherence;
        let propagator = Propagator::new(source, current.paths(), &observation, coherence);
        let votes_by_path = propagator.cast_votes();
        let nearby = NearbyPatterns::new(observation.kind, &votes_by_path, current.paths());

        let mut report = Self::default();
        for sample in &source.samples {
            let record = SampleRecord::without_vote(sample, &propagator);
            report.samples.push(record);
        }
        for (index, (patterned, votes)) in current
            .patterned_paths
            .iter()
            .zip(votes_by_path)
            .enumerate()
        {
            let context = step.path_context(&patterned.path, &votes, &nearby);
            report.record_path(index, patterned, votes, &context);
        }
        report
    }

    /// Runs the stages after voting on one path.
    ///
    /// A vote that passes a stage is marked as rejected by the next, until it passes that one too.
    fn record_path(
        &mut self,
        path_index: usize,
        patterned: &PatternedPath,
        votes: Vec<Vote>,
        context: &PathContext,
    ) {
        let path = &patterned.path;
        for vote in &votes {
            let record = &mut self.samples[vote.sample_index];
            record.outcome = SampleOutcome::Split;
            record.vote = Some(VoteLocation {
                path_index,
                s: vote.s,
            });
        }

        let groups = groups::coherent_groups(votes, path, context);
        for (group_index, group) in groups.iter().enumerate() {
            for vote in group {
                let record = &mut self.samples[vote.sample_index];
                record.outcome = SampleOutcome::Trimmed;
                record.group_index = Some(group_index);
            }
        }

        let mut spans = cover::cover(groups, path, context);
        heal::heal(&mut spans, path, context);
        for (span_index, span) in spans.iter().enumerate() {
            for vote in &span.votes {
                let record = &mut self.samples[vote.sample_index];
                record.outcome = SampleOutcome::Counted;
                record.brush_path_index = Some(span_index);
            }
        }

        let fits = spans
            .iter()
            .zip(&patterned.brush_paths)
            .map(|(span, fitted)| FitRecord::new(span, fitted, context));
        self.fits.push(fits.collect());
    }

    pub fn fit(&self, path_index: usize, brush_path_index: usize) -> Option<&FitRecord> {
        self.fits.get(path_index)?.get(brush_path_index)
    }

    /// The record of the sample that was nearest to `s`, on a brush path of the previous frame.
    pub fn sample_near(&self, brush_path_id: u64, s: f32) -> Option<&SampleRecord> {
        let distance = |record: &SampleRecord| (record.sample.s - s).abs();
        self.samples
            .iter()
            .filter(|record| record.sample.brush_path_id == brush_path_id)
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}

impl SampleRecord {
    /// The record that a sample keeps if it casts no vote.
    fn without_vote(sample: &PatternSample, propagator: &Propagator) -> Self {
        let reprojected = propagator.reproject(sample);
        let outcome = match reprojected {
            Some(screen) if propagator.has_line_near(screen) => SampleOutcome::WrongWay,
            _ => SampleOutcome::NoLine,
        };
        Self {
            sample: *sample,
            reprojected,
            vote: None,
            group_index: None,
            brush_path_index: None,
            outcome,
        }
    }
}

impl FitRecord {
    fn new(span: &CoverSpan, fitted: &FittedBrushPath, context: &PathContext) -> Self {
        Self {
            votes: span.votes.iter().map(|vote| (vote.s, vote.t)).collect(),
            heal_pulls: span.heal_pulls,
            rate: context.rate.mean,
            terms: energy_terms(span, fitted, context),
            relax_frames: context.relax_frames,
        }
    }
}

/// Evaluates equations 4.9 to 4.12 for the brush path that was drawn.
fn energy_terms(
    span: &CoverSpan,
    fitted: &FittedBrushPath,
    context: &PathContext,
) -> [EnergyTerm; 4] {
    let squared_error = |s: f32, t: f64| (fitted.t_at(s) - t).powi(2);
    let vote_errors = span.votes.iter().map(|vote| squared_error(vote.s, vote.t));
    let vote_energy = vote_errors.sum::<f64>() / span.votes.len() as f64;

    let knot_count = fitted.knots.len() as f64;
    let residuals: Vec<f64> = (0..fitted.knots.len())
        .map(|knot| fitted.knots[knot] - context.rate.undistorted_t(fitted.knot_s(knot)))
        .collect();
    let mean = residuals.iter().sum::<f64>() / knot_count;
    let deviations = residuals.iter().map(|residual| (residual - mean).powi(2));
    let scale_energy = deviations.sum::<f64>() / knot_count;
    let bends = residuals
        .array_windows()
        .map(|&[a, b, c]| (a - 2.0 * b + c).powi(2));
    let bend_energy = bends.sum::<f64>() / knot_count;

    let mut heal_energy = 0.0;
    let [start_pull, end_pull] = span.heal_pulls;
    if let Some(pull) = start_pull {
        heal_energy += squared_error(span.from, span.t_at_start(context.rate.mean) + pull);
    }
    if let Some(pull) = end_pull {
        heal_energy += squared_error(span.to, span.t_at_end(context.rate.mean) + pull);
    }

    let term = |name: &'static str, setting: f32, weight: f64, energy: f64| EnergyTerm {
        name,
        setting: setting.into(),
        weight,
        // An empty sum is −0, which would be printed with its sign.
        energy: energy.abs(),
    };
    let coherence = &context.settings.coherence;
    [
        term("votes", 1.0, 1.0, vote_energy),
        term(
            "scale",
            coherence.scale,
            context.scale_weight(),
            scale_energy,
        ),
        term("bend", coherence.bend, context.bend_weight(), bend_energy),
        term("heal", coherence.heal, coherence.heal.into(), heal_energy),
    ]
}
