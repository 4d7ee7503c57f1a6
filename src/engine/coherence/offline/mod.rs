//! Coherence over a whole film (Kalnins §4.5).
//!
//! The live stages decide what the brush paths are. Then every knot of every frame is corrected at
//! once. Each vote ties two frames, in both directions and whether or not it counted, and each seam
//! ties two brush paths. So a line that will merge, or be trimmed away, is in step long before.

mod energy;
mod sparse;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::fit::KNOT_SPACING;
use super::pace::Pace;
use super::samples::SAMPLE_SPACING;
use super::votes::{LEAST_AGREEMENT, Poll, Vote};
use super::{BrushPath, Pattern, REFERENCE_RATE, Strand, Track};
use crate::engine::lines::SegmentGrid;
use crate::engine::look::Fit;
use crate::engine::mesh::DisjointSets;
use energy::{Energy, Run, Tap, Tie};

/// A vote from this far away, in points, counts half: it may come from a line that has gone.
const HALF_TRUST: f32 = 3.0;
/// A vote on another brush path is a pop in the making, which is worse than as much slide.
const HANDOVER_WEIGHT: f32 = 3.0;
/// The weight of a seam against that of one vote, when ω_h is large.
const SEAM_WEIGHT: f64 = 1.0;
/// The same for the tip of a line that is within so many points of another.
const TIP_WEIGHT: f64 = 0.3;
const TIP_REACH: f32 = 4.0;

/// One frame of a track, while its neighbours are being tied to it.
#[derive(Clone)]
struct Cut {
    track: Arc<Track>,
    /// For each strand, the index of its first run.
    first_runs: Vec<usize>,
}

/// One kind of line on one object, through a film.
#[derive(Default)]
pub struct LineHistory {
    /// By the number of the frame.
    patterns: Vec<(usize, Vec<Pattern>)>,
    energy: Energy,
    first: Option<Cut>,
    last: Option<Cut>,
    /// Pairs of prototypes that meet where a looping film closes.
    meetings: Vec<[u64; 2]>,
}

impl Cut {
    fn tap(&self, energy: &Energy, strand: usize, brush_path: usize, s: f32) -> Tap {
        let BrushPath { from, to, .. } = self.track.strands[strand].brush_paths[brush_path];
        energy.tap(
            self.first_runs[strand] + brush_path,
            (s - from) / (to - from),
        )
    }
}

/// A pattern that was laid out afresh has knots at its ends only, and could not bend.
fn with_knots(brush_path: &BrushPath) -> BrushPath {
    let last = (brush_path.length() / KNOT_SPACING).round() as usize;
    if brush_path.knots.len() > last {
        return brush_path.clone();
    }
    let knot = |i: usize| {
        brush_path
            .at(brush_path.from + brush_path.length() * i as f32 / last as f32)
            .0
    };
    let mut knots: Vec<f64> = (0..last).map(knot).collect();
    knots.extend(brush_path.knots.last());
    BrushPath {
        knots,
        ..brush_path.clone()
    }
}

impl LineHistory {
    /// Frames must come in order. Some may be missing.
    pub fn push(&mut self, frame: usize, track: &Arc<Track>) {
        let mut patterns: Vec<Pattern> = track.strands.iter().map(Strand::pattern).collect();
        let first_runs = track
            .strands
            .iter()
            .zip(&mut patterns)
            .map(|(strand, pattern)| self.add_runs(strand, pattern, track));
        let cut = Cut {
            first_runs: first_runs.collect(),
            track: track.clone(),
        };
        self.energy.end_frame();
        self.tie_seams(&cut);
        self.tie_tips(&cut);
        if let Some(last) = self
            .last
            .replace(cut.clone())
            .filter(|_| self.patterns.last().is_some_and(|it| it.0 + 1 == frame))
        {
            for (from, to) in [(&last, &cut), (&cut, &last)] {
                let ties = self
                    .votes(from, to, 0.5)
                    .into_iter()
                    .filter(|it| it.is_one_pattern)
                    .map(|it| it.tie);
                self.energy.ties.extend(ties.collect::<Vec<_>>());
            }
        }
        self.first = self.first.take().or((frame == 0).then_some(cut));
        self.patterns.push((frame, patterns));
    }

    /// Returns the index of the first.
    fn add_runs(&mut self, strand: &Strand, pattern: &mut Pattern, track: &Track) -> usize {
        let (pace, first) = (
            Pace::along(&strand.path, &track.settings.pacing),
            self.energy.run_count(),
        );
        for brush_path in &mut pattern.brush_paths {
            *brush_path = with_knots(brush_path);
            let even = |knot: usize| {
                pace.mean
                    * pace
                        .evened((brush_path.from + knot as f32 * brush_path.knot_spacing()).into())
            };
            let evens: Vec<f64> = (0..brush_path.knots.len()).map(even).collect();
            self.energy.add_run(
                Run::new(
                    brush_path,
                    &track.settings.weights,
                    frames_of(track),
                    pace.mean,
                ),
                &brush_path.knots,
                &evens,
            );
        }
        first
    }

    fn tie_seams(&mut self, cut: &Cut) {
        for (index, strand) in cut.track.strands.iter().enumerate() {
            for [i, j] in strand.seams() {
                let (end, start) = (
                    (index, i, strand.brush_paths[i].to),
                    (index, j, strand.brush_paths[j].from),
                );
                self.tie_within(cut, [end, start], 0.0, SEAM_WEIGHT);
            }
        }
    }

    /// Where a line runs into another that goes the same way, the eye reads on from one to the other.
    fn tie_tips(&mut self, cut: &Cut) {
        let (strands, grid) = (&cut.track.strands, SegmentGrid::new(cut.track.paths()));
        let tips = strands
            .iter()
            .enumerate()
            .filter(|(_, it)| !it.path.closed)
            .flat_map(|(index, it)| [(index, 0.0), (index, it.path.length())]);
        for (index, s) in tips {
            let (screen, heading) = (
                strands[index].path.screen_at(s),
                strands[index].path.heading(s, TIP_REACH),
            );
            let others = grid.near(screen, TIP_REACH).filter(|it| {
                (it.path != index || (it.s - s).abs() > 2.0 * TIP_REACH)
                    && it.direction.dot(heading) > LEAST_AGREEMENT
            });
            let Some(other) = others.min_by(|a, b| a.distance.total_cmp(&b.distance)) else {
                continue;
            };
            let place = |strand: usize, s: f32| {
                let (brush_path, s) = strands[strand].brush_path_at(s);
                (strand, brush_path, s)
            };
            let ahead = other
                .direction
                .dot(strands[other.path].path.screen_at(other.s) - screen);
            self.tie_within(
                cut,
                [place(index, s), place(other.path, other.s)],
                ahead,
                TIP_WEIGHT,
            );
        }
    }

    /// Each place is a strand, a brush path and an s. The second lies so many points `ahead` of the first.
    fn tie_within(&mut self, cut: &Cut, places: [(usize, usize, f32); 2], ahead: f32, weight: f64) {
        let (settings, heal) = (
            &cut.track.settings,
            f64::from(cut.track.settings.weights.heal),
        );
        let [first, second] =
            places.map(|(strand, index, _)| &cut.track.strands[strand].brush_paths[index]);
        if settings.weights.fit == Fit::Off
            || (settings.has_prototypes && first.prototype != second.prototype)
        {
            return;
        }
        let gap = second.at(places[1].2).0
            - first.at(places[0].2).0
            - settings.pacing.rate() * f64::from(ahead);
        self.energy.ties.push(Tie {
            taps: places.map(|(strand, index, s)| cut.tap(&self.energy, strand, index, s)),
            gap: gap.rem_euclid(settings.period) as f32,
            period: settings.period as f32,
            rate: settings.pacing.rate() as f32,
            weight: (weight * heal / (1.0 + heal) * frames_of(&cut.track)) as f32,
        });
    }

    /// The votes of one frame's samples on another's paths, strand by strand and in order along each.
    fn votes(&self, from: &Cut, to: &Cut, weight: f32) -> Vec<Voted> {
        let (old, new, sighting) = (
            &from.track.settings,
            &to.track.settings,
            to.track.sighting(),
        );
        if [old, new].iter().any(|it| it.weights.fit == Fit::Off)
            || !old.pacing.is_like(&new.pacing)
        {
            return Vec::new();
        }
        let places = from
            .track
            .strands
            .iter()
            .enumerate()
            .flat_map(|(strand, it)| {
                it.brush_paths
                    .iter()
                    .enumerate()
                    .map(move |(index, it)| (it.id, (strand, index)))
            });
        let places: BTreeMap<u64, (usize, usize)> = places.collect();
        let voted = |strand: usize,
                     Vote {
                         s,
                         sample,
                         distance,
                         ..
                     }: Vote| {
            let ((index, s), source) = (
                to.track.strands[strand].brush_path_at(s),
                places[&sample.brush_path],
            );
            let target = &to.track.strands[strand].brush_paths[index];
            // A change of period moves the pattern on purpose.
            let gap = if old.period == new.period {
                target.at(s).0 - sample.t
            } else {
                (target.id == sample.brush_path).then_some(0.0)?
            };
            let tie = Tie {
                taps: [
                    from.tap(&self.energy, source.0, source.1, sample.s),
                    to.tap(&self.energy, strand, index, s),
                ],
                gap: gap.rem_euclid(new.period) as f32,
                period: new.period as f32,
                rate: new.pacing.rate() as f32,
                weight: weight
                    * if target.id == sample.brush_path {
                        1.0
                    } else {
                        HANDOVER_WEIGHT
                    }
                    * 2.0
                    * sample.reach
                    / SAMPLE_SPACING
                    / (1.0 + (distance / HALF_TRUST).powi(2))
                    / frames_of(&to.track) as f32,
            };
            let prototypes = [sample.prototype, target.prototype];
            Some(Voted {
                tie,
                strand,
                prototypes,
                is_one_pattern: !new.has_prototypes || prototypes[0] == prototypes[1],
            })
        };
        let mut votes = Poll::new(&from.track, to.track.paths(), &sighting, &new.weights).cast();
        votes
            .iter_mut()
            .for_each(|votes| votes.sort_by(|a, b| a.s.total_cmp(&b.s)));
        votes
            .into_iter()
            .enumerate()
            .flat_map(|(strand, votes)| {
                votes
                    .into_iter()
                    .filter_map(move |vote| voted(strand, vote))
            })
            .collect()
    }

    /// Ties the last of so many frames to the first.
    pub fn close(&mut self, frames: usize) {
        let is_there = self
            .patterns
            .last()
            .is_some_and(|(frame, _)| frame + 1 == frames);
        let Some((last, first)) = self
            .last
            .as_ref()
            .zip(self.first.as_ref())
            .filter(|_| is_there)
        else {
            return;
        };
        let votes = self.votes(last, first, 1.0);
        self.meetings = votes
            .iter()
            .filter(|it| !it.is_one_pattern)
            .map(|it| it.prototypes)
            .collect();
        for run in votes.chunk_by(|a, b| a.strand == b.strand) {
            self.energy.add_winding(run.iter().map(|it| it.tie));
        }
    }

    /// The patterns by the number of the frame. `progress` is told each share of the work that is done.
    pub fn solve(mut self, progress: &(dyn Fn(f64) + Sync)) -> Vec<(usize, Vec<Pattern>)> {
        let (mut corrections, heirs) = (
            self.energy.minimize(progress).into_iter(),
            heirs(&self.meetings),
        );
        for brush_path in self
            .patterns
            .iter_mut()
            .flat_map(|(_, patterns)| patterns)
            .flat_map(|it| &mut it.brush_paths)
        {
            brush_path
                .knots
                .iter_mut()
                .zip(&mut corrections)
                .for_each(|(knot, correction)| *knot += correction);
            brush_path.prototype = *heirs
                .get(&brush_path.prototype)
                .unwrap_or(&brush_path.prototype);
        }
        self.patterns
    }
}

struct Voted {
    tie: Tie,
    strand: usize,
    prototypes: [u64; 2],
    is_one_pattern: bool,
}

/// The length of a track's frame, in frames of the reference rate. A longer one counts as 1: the same
/// relaxation in fewer steps would pop.
fn frames_of(track: &Track) -> f64 {
    (track.step * REFERENCE_RATE).min(1.0).into()
}

/// One prototype for each set of those that meet.
fn heirs(meetings: &[[u64; 2]]) -> BTreeMap<u64, u64> {
    let mut all = meetings.as_flattened().to_vec();
    all.sort();
    all.dedup();
    let (mut sets, index) = (DisjointSets::new(all.len()), |prototype: u64| {
        all.partition_point(|&it| it < prototype)
    });
    meetings
        .iter()
        .for_each(|&[a, b]| sets.merge(index(a), index(b)));
    (0..all.len())
        .map(|i| (all[i], all[sets.root(i)]))
        .collect()
}

#[cfg(test)]
mod tests;
