//! What became of each sample in one frame, and what each fit was up against.
//!
//! The stages are pure, so an account is had by running them again. A frame pays nothing for it.

use std::sync::Arc;

use glam::Vec2;

use super::cover::{self, Share};
use super::neighbours::Neighbours;
use super::votes::{Poll, Vote};
use super::{BrushPath, Passage, Sample, Stage, Track, groups, heal};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SampleOutcome {
    /// No line was within reach.
    NoLine,
    /// The lines within reach run another way, or an accelerated search passed them by.
    WrongWay,
    /// It voted out of order or off its spacing, and what was split off with it was too small to keep.
    Split,
    /// A larger group took its stretch.
    Trimmed,
    Counted,
}

/// One sample of the last frame.
pub struct SampleRecord {
    pub sample: Sample,
    /// Where the surface has taken it, unless that is behind the eye.
    pub landing: Option<Vec2>,
    /// The strand and the s of its vote.
    pub vote: Option<(usize, f32)>,
    /// Among the groups of that strand.
    pub group: Option<usize>,
    /// Among the brush paths of that strand.
    pub counted_in: Option<usize>,
    pub fate: SampleOutcome,
}

/// One term of equation 4.8, in squared points of the pattern.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub name: &'static str,
    /// The weight as `coherence()` has it, which is for a frame of 1/60 s.
    pub setting: f64,
    /// The weight in this frame.
    pub weight: f64,
    pub energy: f64,
}

/// What one brush path was fitted to.
#[derive(Clone)]
pub struct Fitting {
    /// Pairs of s and t.
    pub votes: Vec<(f32, f64)>,
    /// How far healing pulled at its start and its end, in points of the pattern.
    pub pulls: [Option<f64>; 2],
    /// The mean ρ.
    pub rate: f64,
    pub terms: [Term; 4],
    /// How many sixtieths of a second this frame lasted.
    pub frames: f64,
}

#[derive(Default)]
pub struct CoherenceReport {
    /// In the order of the samples. There are none if nothing voted, or nothing moved.
    pub ballots: Vec<SampleRecord>,
    /// For each strand, one for each brush path, or none if it was laid out afresh.
    pub fittings: Vec<Vec<Fitting>>,
}

impl CoherenceReport {
    pub fn new(previous: Option<&Arc<Track>>, track: &Arc<Track>) -> Self {
        let previous = previous.filter(|previous| !Arc::ptr_eq(previous, track));
        let (passage, sighting) = (
            Passage::new(
                previous.map(|it| &**it),
                track.paths(),
                track.step,
                &track.settings,
            ),
            track.sighting(),
        );
        let Some(voters) = passage.voters else {
            return Self::default();
        };
        let poll = Poll::new(voters, track.paths(), &sighting, &track.settings.weights);
        let votes = poll.cast();
        let neighbours = Neighbours::new(&votes, track.paths());
        let mut account = Self {
            ballots: voters
                .samples
                .iter()
                .map(|sample| SampleRecord::uncast(sample, &poll))
                .collect(),
            fittings: Vec::new(),
        };
        for (index, (strand, votes)) in track.strands.iter().zip(votes).enumerate() {
            let stage = passage.stage(&strand.path, &votes, &neighbours);
            account.note(&votes, SampleOutcome::Split, |ballot, vote| {
                ballot.vote = Some((index, vote.s))
            });
            let groups = groups::coherent_groups(votes, &strand.path, &stage);
            for (number, group) in groups.iter().enumerate() {
                account.note(group, SampleOutcome::Trimmed, |ballot, _| {
                    ballot.group = Some(number)
                });
            }
            let mut shares = cover::cover(groups, &strand.path, &stage);
            heal::heal(&mut shares, &strand.path, &stage);
            for (number, share) in shares.iter().enumerate() {
                account.note(&share.votes, SampleOutcome::Counted, |ballot, _| {
                    ballot.counted_in = Some(number)
                });
            }
            let fittings = shares
                .iter()
                .zip(&strand.brush_paths)
                .map(|(share, fitted)| Fitting::new(share, fitted, &stage));
            account.fittings.push(fittings.collect());
        }
        account
    }

    /// These votes have come through one more stage, and end with `fate` unless they pass the next.
    fn note(
        &mut self,
        votes: &[Vote],
        fate: SampleOutcome,
        mark: impl Fn(&mut SampleRecord, &Vote),
    ) {
        for vote in votes {
            self.ballots[vote.voter].fate = fate;
            mark(&mut self.ballots[vote.voter], vote);
        }
    }

    pub fn fitting(&self, strand: usize, brush_path: usize) -> Option<&Fitting> {
        self.fittings.get(strand)?.get(brush_path)
    }

    /// That of the sample which stood for `s` on a brush path of the last frame.
    pub fn ballot_for(&self, brush_path: u64, s: f32) -> Option<&SampleRecord> {
        let own = self
            .ballots
            .iter()
            .filter(|ballot| ballot.sample.brush_path == brush_path);
        own.min_by(|a, b| (a.sample.s - s).abs().total_cmp(&(b.sample.s - s).abs()))
    }
}

impl SampleRecord {
    fn uncast(sample: &Sample, poll: &Poll) -> Self {
        let landing = poll.landing(sample);
        let has_line =
            landing.is_some_and(|landing| poll.grid.near(landing, poll.reach()).next().is_some());
        Self {
            sample: *sample,
            landing,
            vote: None,
            group: None,
            counted_in: None,
            fate: if has_line {
                SampleOutcome::WrongWay
            } else {
                SampleOutcome::NoLine
            },
        }
    }
}

impl Fitting {
    /// Equations 4.9 to 4.12, at the pattern that was drawn.
    fn new(share: &Share, fitted: &BrushPath, stage: &Stage) -> Self {
        let (rate, count) = (stage.pace.mean, fitted.knots.len() as f64);
        let miss = |(s, t): (f32, f64)| (fitted.at(s).0 - t).powi(2);
        let votes: Vec<(f32, f64)> = share.votes.iter().map(|vote| (vote.s, vote.t)).collect();
        let even = |knot: usize| {
            rate * stage
                .pace
                .evened((fitted.from + knot as f32 * fitted.knot_spacing()).into())
        };
        let residuals: Vec<f64> = fitted
            .knots
            .iter()
            .enumerate()
            .map(|(knot, t)| t - even(knot))
            .collect();
        let mean = residuals.iter().sum::<f64>() / count;
        let ends = [
            (share.from, share.t_at_start(rate)),
            (share.to, share.t_at_end(rate)),
        ];
        let healing = ends
            .into_iter()
            .zip(share.pulls)
            .filter_map(|((s, t), pull)| Some((s, t + pull?)));
        let weights = &stage.settings.weights;
        let term = |name: &'static str, setting: f32, weight: f64, energy: f64| Term {
            name,
            setting: setting.into(),
            weight,
            energy: energy.abs(),
        };
        let terms = [
            term(
                "votes",
                1.0,
                1.0,
                votes.iter().copied().map(miss).sum::<f64>() / votes.len() as f64,
            ),
            term(
                "scale",
                weights.scale,
                stage.scale_weight(),
                residuals.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / count,
            ),
            term(
                "bend",
                weights.bend,
                stage.bend_weight(),
                residuals
                    .windows(3)
                    .map(|it| (it[0] - 2.0 * it[1] + it[2]).powi(2))
                    .sum::<f64>()
                    / count,
            ),
            term(
                "heal",
                weights.heal,
                weights.heal.into(),
                healing.map(miss).sum(),
            ),
        ];
        Self {
            votes,
            pulls: share.pulls,
            rate,
            terms,
            frames: stage.frames,
        }
    }
}
