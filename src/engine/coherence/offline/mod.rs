//! Offline coherence: optimizes the patterns of a whole film at once (Kalnins §4.5).
//!
//! The live stages decide what the brush paths are. One least-squares problem then corrects every
//! knot of every frame. Each vote constrains two frames to agree, in both directions of time and
//! whether or not it was counted live. Each seam constrains two brush paths in one frame. So a line
//! that will merge, or be trimmed away, is in step long before that happens.

mod energy;
mod sparse;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::fit::KNOT_SPACING;
use super::rate::RateProfile;
use super::samples::SAMPLE_SPACING;
use super::votes::{MIN_DIRECTION_COSINE, Propagator, Vote};
use super::{CoherenceState, FittedBrushPath, PatternedPath, REFERENCE_FPS, StoredPattern};
use crate::engine::lines::{SegmentGrid, SegmentMatch};
use crate::engine::look::Fit;
use crate::engine::mesh::DisjointSets;
use energy::{FilmEnergy, KnotPosition, PhaseConstraint};

/// The search distance at which a vote has half its weight, in points. A distant vote may come from
/// a line that has vanished.
const HALF_WEIGHT_DISTANCE: f32 = 3.0;
/// Multiplies the weight of a vote that lands on another brush path. Such a vote would be a pop,
/// which is worse than the same amount of slide.
const HANDOVER_WEIGHT: f32 = 3.0;
/// The weight of a seam relative to one vote, when ω_h is large.
const SEAM_WEIGHT: f64 = 1.0;
/// The weight of a path's tip that touches another path, relative to one vote, when ω_h is large.
const TIP_WEIGHT: f64 = 0.3;
/// A tip touches a path that is within this many points.
const TIP_RADIUS: f32 = 4.0;

/// The patterns of one kind of line on one object through a film, and the constraints between them.
///
/// Call `push` for each frame, then `close_loop` if the film loops, and then `solve`.
#[derive(Default)]
pub struct LineHistory {
    /// The number and the patterns of each frame.
    patterns: Vec<(usize, Vec<StoredPattern>)>,
    energy: FilmEnergy,
    /// Frame 0, if the line was in it.
    first: Option<IndexedFrame>,
    /// The frame that was pushed last.
    last: Option<IndexedFrame>,
    /// The pairs of different prototype seeds that meet where a looping film closes.
    meeting_prototypes: Vec<[u64; 2]>,
}

/// One frame's state, with the indices of its brush paths in the [`FilmEnergy`].
#[derive(Clone)]
struct IndexedFrame {
    state: Arc<CoherenceState>,
    /// For each path, the index in the film of its first brush path.
    first_brush_paths: Vec<usize>,
}

/// A point on one of a frame's brush paths.
#[derive(Clone, Copy)]
struct BrushPathPoint {
    path_index: usize,
    /// The index among the brush paths of that path.
    brush_path_index: usize,
    s: f32,
}

/// The constraint that one vote makes between two frames.
struct VoteConstraint {
    constraint: PhaseConstraint,
    /// The path that the vote landed on.
    path_index: usize,
    /// The prototype seeds of the brush path that the vote came from, and of the one it landed on.
    prototypes: [u64; 2],
    is_same_pattern: bool,
}

impl IndexedFrame {
    fn point_at(&self, path_index: usize, s: f32) -> BrushPathPoint {
        let (brush_path_index, s) = self.state.patterned_paths[path_index].brush_path_at(s);
        BrushPathPoint {
            path_index,
            brush_path_index,
            s,
        }
    }

    fn brush_path(&self, point: BrushPathPoint) -> &FittedBrushPath {
        &self.state.patterned_paths[point.path_index].brush_paths[point.brush_path_index]
    }

    fn knot_position(&self, point: BrushPathPoint, energy: &FilmEnergy) -> KnotPosition {
        let brush_path = self.brush_path(point);
        let index_in_film = self.first_brush_paths[point.path_index] + point.brush_path_index;
        let fraction = (point.s - brush_path.from) / brush_path.length();
        energy.knot_position(index_in_film, fraction)
    }

    /// Maps the id of each brush path to the index of its path, and its own index within that path.
    fn indices_by_id(&self) -> BTreeMap<u64, (usize, usize)> {
        let mut indices = BTreeMap::new();
        for (path_index, patterned) in self.state.patterned_paths.iter().enumerate() {
            for (index, brush_path) in patterned.brush_paths.iter().enumerate() {
                indices.insert(brush_path.id, (path_index, index));
            }
        }
        indices
    }
}

impl LineHistory {
    /// Adds the live result of a frame. Frames must come in order, but some may be missing.
    pub fn push(&mut self, frame_number: usize, state: &Arc<CoherenceState>, is_cut: bool) {
        let mut patterns = Vec::with_capacity(state.patterned_paths.len());
        let mut first_brush_paths = Vec::with_capacity(state.patterned_paths.len());
        for patterned in &state.patterned_paths {
            first_brush_paths.push(self.energy.brush_path_count());
            patterns.push(self.add_path(patterned, state));
        }
        self.energy.end_frame();
        let frame = IndexedFrame {
            state: state.clone(),
            first_brush_paths,
        };
        self.constrain_seams(&frame);
        self.constrain_tips(&frame);

        if let Some(previous) = self.last.take()
            && !is_cut
            && self.ends_just_before(frame_number)
        {
            self.constrain_votes(&previous, &frame);
            self.constrain_votes(&frame, &previous);
        }
        if frame_number == 0 && self.first.is_none() {
            self.first = Some(frame.clone());
        }
        self.last = Some(frame);
        self.patterns.push((frame_number, patterns));
    }

    /// Constrains the last frame of a looping film to lead into the first.
    pub fn close_loop(&mut self, frame_count: usize) {
        let (Some(last), Some(first)) = (&self.last, &self.first) else {
            return;
        };
        if !self.ends_just_before(frame_count) {
            return;
        }
        let votes = self.vote_constraints(last, first, 1.0);
        self.meeting_prototypes = votes
            .iter()
            .filter(|vote| !vote.is_same_pattern)
            .map(|vote| vote.prototypes)
            .collect();
        for on_one_path in votes.chunk_by(|a, b| a.path_index == b.path_index) {
            let constraints = on_one_path.iter().map(|vote| vote.constraint);
            self.energy.add_loop_constraints(constraints);
        }
    }

    /// Returns the number and the corrected patterns of each frame.
    ///
    /// `progress` is called with each further fraction of the work that is done.
    pub fn solve(mut self, progress: &(dyn Fn(f64) + Sync)) -> Vec<(usize, Vec<StoredPattern>)> {
        let mut corrections = self.energy.minimize(progress).into_iter();
        let unified = unify_prototypes(&self.meeting_prototypes);
        let patterns = self.patterns.iter_mut().flat_map(|(_, patterns)| patterns);
        for brush_path in patterns.flat_map(|pattern| &mut pattern.brush_paths) {
            for (knot, correction) in brush_path.knots.iter_mut().zip(&mut corrections) {
                *knot += correction;
            }
            if let Some(&prototype) = unified.get(&brush_path.prototype) {
                brush_path.prototype = prototype;
            }
        }
        self.patterns
    }

    /// Whether the frame that was pushed last is the one before `frame_number`.
    fn ends_just_before(&self, frame_number: usize) -> bool {
        self.patterns
            .last()
            .is_some_and(|(last_number, _)| last_number + 1 == frame_number)
    }

    /// Adds the brush paths of one path to the energy, and returns the pattern to be corrected.
    fn add_path(&mut self, patterned: &PatternedPath, state: &CoherenceState) -> StoredPattern {
        let rate = RateProfile::along(&patterned.path, &state.settings.pattern_rate);
        let mut pattern = patterned.to_stored();
        for brush_path in &mut pattern.brush_paths {
            ensure_enough_knots(brush_path);
            let ideal_knots: Vec<f64> = (0..brush_path.knots.len())
                .map(|knot| rate.undistorted_t(brush_path.knot_s(knot)))
                .collect();
            self.energy.add_brush_path(
                brush_path,
                &ideal_knots,
                &state.settings.coherence,
                reference_frames(state),
                rate.mean,
            );
        }
        pattern
    }

    fn constrain_seams(&mut self, frame: &IndexedFrame) {
        for (path_index, patterned) in frame.state.patterned_paths.iter().enumerate() {
            for [before, after] in patterned.seams() {
                let end = BrushPathPoint {
                    path_index,
                    brush_path_index: before,
                    s: patterned.brush_paths[before].to,
                };
                let start = BrushPathPoint {
                    path_index,
                    brush_path_index: after,
                    s: patterned.brush_paths[after].from,
                };
                self.constrain_within_frame(frame, [end, start], 0.0, SEAM_WEIGHT);
            }
        }
    }

    /// Constrains each tip that runs into a path with the same direction. The viewer sees the two
    /// as one line.
    fn constrain_tips(&mut self, frame: &IndexedFrame) {
        let grid = SegmentGrid::new(frame.state.paths());
        for (path_index, path) in frame.state.paths().enumerate() {
            if path.closed {
                continue;
            }
            for s in [0.0, path.length()] {
                let screen = path.screen_at(s);
                let direction = path.heading(s, TIP_RADIUS);
                let is_elsewhere = |other: &SegmentMatch| {
                    other.path != path_index || (other.s - s).abs() > 2.0 * TIP_RADIUS
                };
                let nearest = grid
                    .near(screen, TIP_RADIUS)
                    .filter(is_elsewhere)
                    .filter(|other| other.direction.dot(direction) > MIN_DIRECTION_COSINE)
                    .min_by(|a, b| a.distance.total_cmp(&b.distance));
                let Some(other) = nearest else {
                    continue;
                };
                let offset = grid.path(other.path).screen_at(other.s) - screen;
                let points = [
                    frame.point_at(path_index, s),
                    frame.point_at(other.path, other.s),
                ];
                self.constrain_within_frame(frame, points, other.direction.dot(offset), TIP_WEIGHT);
            }
        }
    }

    /// Constrains the pattern to continue from one point to another, which is `distance` points
    /// farther along the line.
    fn constrain_within_frame(
        &mut self,
        frame: &IndexedFrame,
        points: [BrushPathPoint; 2],
        distance: f32,
        weight: f64,
    ) {
        let settings = &frame.state.settings;
        let [first, second] = points.map(|point| frame.brush_path(point));
        if settings.coherence.fit == Fit::Off
            || !settings.is_same_pattern(first.prototype, second.prototype)
        {
            return;
        }
        let rate = settings.pattern_rate.rate();
        let gap = second.t_at(points[1].s) - first.t_at(points[0].s) - rate * f64::from(distance);
        let heal = f64::from(settings.coherence.heal);
        let constraint = PhaseConstraint {
            points: points.map(|point| frame.knot_position(point, &self.energy)),
            gap: gap.rem_euclid(settings.period) as f32,
            period: settings.period as f32,
            rate: rate as f32,
            weight: (weight * heal / (1.0 + heal) * reference_frames(&frame.state)) as f32,
        };
        self.energy.constraints.push(constraint);
    }

    /// Adds the votes of one frame on an adjacent one. They get half weight, as both directions
    /// vote.
    fn constrain_votes(&mut self, from: &IndexedFrame, to: &IndexedFrame) {
        for vote in self.vote_constraints(from, to, 0.5) {
            if vote.is_same_pattern {
                self.energy.constraints.push(vote.constraint);
            }
        }
    }

    /// The votes of one frame's samples on another's paths, path by path and in order along each.
    fn vote_constraints(
        &self,
        from: &IndexedFrame,
        to: &IndexedFrame,
        weight: f32,
    ) -> Vec<VoteConstraint> {
        let old = &from.state.settings;
        let new = &to.state.settings;
        if old.coherence.fit == Fit::Off
            || new.coherence.fit == Fit::Off
            || !old.pattern_rate.has_same_mode(&new.pattern_rate)
        {
            return Vec::new();
        }
        let source_indices = from.indices_by_id();
        let observation = to.state.observation();
        let propagator =
            Propagator::new(&from.state, to.state.paths(), &observation, &new.coherence);

        let mut constraints = Vec::new();
        for (path_index, mut votes) in propagator.cast_votes().into_iter().enumerate() {
            votes.sort_by(|a, b| a.s.total_cmp(&b.s));
            for vote in &votes {
                let sample = &vote.sample;
                let (source_path, source_brush_path) = source_indices[&sample.brush_path_id];
                let source_point = BrushPathPoint {
                    path_index: source_path,
                    brush_path_index: source_brush_path,
                    s: sample.s,
                };
                let target_point = to.point_at(path_index, vote.s);
                let target = to.brush_path(target_point);
                let is_handover = target.id != sample.brush_path_id;
                let gap = if old.period == new.period {
                    target.t_at(target_point.s) - sample.t
                } else if is_handover {
                    continue;
                } else {
                    // A change of period moves the pattern on purpose.
                    0.0
                };
                let constraint = PhaseConstraint {
                    points: [
                        from.knot_position(source_point, &self.energy),
                        to.knot_position(target_point, &self.energy),
                    ],
                    gap: gap.rem_euclid(new.period) as f32,
                    period: new.period as f32,
                    rate: new.pattern_rate.rate() as f32,
                    weight: vote_weight(vote, weight, is_handover)
                        / reference_frames(&to.state) as f32,
                };
                constraints.push(VoteConstraint {
                    constraint,
                    path_index,
                    prototypes: [sample.prototype, target.prototype],
                    is_same_pattern: new.is_same_pattern(sample.prototype, target.prototype),
                });
            }
        }
        constraints
    }
}

/// Scales `weight` by the length that a vote represents, and down with its search distance.
fn vote_weight(vote: &Vote, mut weight: f32, is_handover: bool) -> f32 {
    if is_handover {
        weight *= HANDOVER_WEIGHT;
    }
    let by_length = weight * 2.0 * vote.sample.half_length / SAMPLE_SPACING;
    by_length / (1.0 + (vote.distance / HALF_WEIGHT_DISTANCE).powi(2))
}

/// Resamples a brush path that has too few knots to bend. One that got no votes has only two.
fn ensure_enough_knots(brush_path: &mut FittedBrushPath) {
    let intervals = (brush_path.length() / KNOT_SPACING).round() as usize;
    if brush_path.knots.len() > intervals {
        return;
    }
    let knot_s = |i: usize| brush_path.from + brush_path.length() * i as f32 / intervals as f32;
    let mut knots: Vec<f64> = (0..intervals).map(|i| brush_path.t_at(knot_s(i))).collect();
    knots.extend(brush_path.knots.last());
    brush_path.knots = knots;
}

/// The length of a frame, in frames at the reference rate.
///
/// A longer frame counts as 1, because the same relaxation in fewer steps would pop.
fn reference_frames(state: &CoherenceState) -> f64 {
    (state.step_seconds * REFERENCE_FPS).min(1.0).into()
}

/// Maps each prototype seed in `pairs` to one seed for its connected component, by union-find.
fn unify_prototypes(pairs: &[[u64; 2]]) -> BTreeMap<u64, u64> {
    let mut seeds = pairs.as_flattened().to_vec();
    seeds.sort();
    seeds.dedup();
    let index_of = |seed: u64| seeds.partition_point(|&other| other < seed);
    let mut components = DisjointSets::new(seeds.len());
    for &[a, b] in pairs {
        components.merge(index_of(a), index_of(b));
    }
    (0..seeds.len())
        .map(|i| (seeds[i], seeds[components.root(i)]))
        .collect()
}

#[cfg(test)]
mod tests;
