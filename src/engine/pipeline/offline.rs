//! Solves the coherence of a whole film, before any of it is drawn.
//!
//! A survey finds the lines of every frame. Each set of lines is then solved over all frames at
//! once. The serde names in this file are the format of solution files.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::state::{MarksKey, TrackKey};
use super::{FrameMode, FrameState, Request, Show, compute_frame};
use crate::base::diagnostic::Diagnostic;
use crate::engine::coherence::StoredPattern;
use crate::engine::coherence::offline::LineHistory;
use crate::engine::lines::SegmentGrid;
use crate::engine::look::SignalMemory;
use crate::engine::marks::LodFades;

/// The fraction of the progress bar that goes to finding the lines.
const SURVEY_FRACTION: f64 = 0.7;

/// The length, rate and size of a film that starts at frame 0.
#[derive(Clone, Copy)]
pub struct Film {
    pub frames: u64,
    pub fps: f64,
    pub size: [u32; 2],
    /// Whether the first frame follows the last.
    pub loops: bool,
}

/// The solved frames of a film.
pub struct Solution {
    pub frames: Vec<SolvedFrame>,
    /// Whether the film should loop, but its lines do not come back to where they began.
    pub is_open: bool,
}

/// All that one frame would take from the others, so that it can be drawn alone.
#[derive(Serialize, Deserialize)]
pub struct SolvedFrame {
    /// Sorted by key.
    lines: Vec<SolvedLines>,
    #[serde(rename = "levels")]
    pub(super) carried: CarriedState,
}

/// The patterns of one set of lines in one frame.
#[derive(Serialize, Deserialize)]
struct SolvedLines {
    #[serde(rename = "of")]
    key: TrackKey,
    period: f64,
    patterns: Vec<StoredPattern>,
}

/// The part of the previous frame's state that the solver does not replace: the levels of detail of
/// sketches, and the signals' memory. JSON's keys are strings, so each [`MarksKey`] is stored as a
/// label.
#[derive(Serialize, Deserialize)]
pub(super) struct CarriedState {
    #[serde(rename = "presences")]
    lod_fades: BTreeMap<String, LodFades>,
    pub memory: SignalMemory,
    #[serde(rename = "frames")]
    pub frame_count: u64,
}

impl CarriedState {
    fn new(state: &FrameState) -> Self {
        let lod_fades = state.lod_fades.iter();
        Self {
            lod_fades: lod_fades
                .map(|(key, fades)| (sketch_label(key), fades.clone()))
                .collect(),
            memory: state.signal_memory.clone(),
            frame_count: state.frame_count,
        }
    }

    pub fn lod_fades(&self, key: &MarksKey) -> Option<&LodFades> {
        self.lod_fades.get(&sketch_label(key))
    }
}

/// A label such as `bricks on wall`.
fn sketch_label(key: &MarksKey) -> String {
    let sketch = key.source.name.as_deref().unwrap_or_default();
    format!("{sketch} on {}", key.object)
}

impl SolvedFrame {
    /// A frame with the lines of `state`, whose patterns are still to be solved.
    fn unsolved(state: &FrameState, carried: CarriedState) -> Self {
        let lines = state.tracks.iter().map(|(key, track)| SolvedLines {
            key: key.clone(),
            period: track.settings.period,
            patterns: Vec::new(),
        });
        Self {
            lines: lines.collect(),
            carried,
        }
    }

    /// The patterns of a set of lines, unless they are missing or were solved for another period.
    pub(super) fn patterns(&self, key: &TrackKey, period: f64) -> Option<&[StoredPattern]> {
        const PERIOD_TOLERANCE: f64 = 1e-4;
        let index = self.lines.binary_search_by(|it| it.key.cmp(key)).ok()?;
        let lines = &self.lines[index];
        let has_same_period = (lines.period / period - 1.0).abs() < PERIOD_TOLERANCE;
        has_same_period.then_some(&lines.patterns)
    }
}

/// Solves a film. `progress` is called with each further fraction of the work that is done.
///
/// The errors are those of the first frame in which a closure fails.
pub fn solve(
    show: &Show,
    film: Film,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Solution, Vec<Diagnostic>> {
    let laps = 1 + u64::from(film.loops);
    let survey = |number: u64, previous: &FrameState| {
        let request = Request::of_film(show, number, film.fps, film.size);
        let frame = compute_frame(FrameMode::Survey, show, &request, previous);
        progress(SURVEY_FRACTION / (laps * film.frames) as f64);
        if frame.errors.is_empty() {
            Ok(frame.state)
        } else {
            Err(frame.errors)
        }
    };

    let mut state = FrameState::default();
    if film.loops {
        // A loop goes round once first, so that tapers and levels of detail begin as they end.
        for number in 0..film.frames {
            state = survey(number, &state)?;
        }
    }

    let mut histories = BTreeMap::new();
    let mut frames = Vec::new();
    let mut first_state = FrameState::default();
    for number in 0..film.frames {
        let carried = CarriedState::new(&state);
        state = survey(number, &state)?;
        frames.push(SolvedFrame::unsolved(&state, carried));
        extend_histories(&mut histories, number as usize, &state);
        if number == 0 {
            first_state = state.clone();
        }
    }
    if film.loops {
        for history in histories.values_mut() {
            history.close_loop(frames.len());
        }
    }
    solve_patterns(histories, &mut frames, progress);

    let is_open = film.loops && !has_same_lines(&survey(film.frames, &state)?, &first_state);
    Ok(Solution { frames, is_open })
}

/// Appends one frame's tracks to the history of each set of lines.
fn extend_histories(
    histories: &mut BTreeMap<TrackKey, LineHistory>,
    frame: usize,
    state: &FrameState,
) {
    let mut jobs = Vec::new();
    for (key, track) in &state.tracks {
        jobs.push((key, histories.remove(key).unwrap_or_default(), track));
    }
    jobs.par_iter_mut()
        .for_each(|(_, history, track)| history.push(frame, track, state.is_cut));
    for (key, history, _) in jobs {
        histories.insert(key.clone(), history);
    }
}

/// Solves each set of lines on its own, and stores the patterns in `frames`.
fn solve_patterns(
    histories: BTreeMap<TrackKey, LineHistory>,
    frames: &mut [SolvedFrame],
    progress: &(dyn Fn(f64) + Sync),
) {
    let fraction_each = (1.0 - SURVEY_FRACTION) / histories.len() as f64;
    let solved: Vec<_> = histories
        .into_par_iter()
        .map(|(key, history)| (key, history.solve(&|done| progress(done * fraction_each))))
        .collect();
    for (key, patterns_by_frame) in solved {
        for (number, patterns) in patterns_by_frame {
            let lines = &mut frames[number].lines;
            let index = lines.partition_point(|lines| lines.key < key);
            lines[index].patterns = patterns;
        }
    }
}

/// Whether nearly all the samples of `state` lie on a line of `other`. Rounding may move a few.
fn has_same_lines(state: &FrameState, other: &FrameState) -> bool {
    const MIN_MATCHED_FRACTION: f32 = 0.95;
    const MAX_DISTANCE_PT: f32 = 1.0;
    let mut total = 0;
    let mut matched = 0;
    for (key, track) in &state.tracks {
        let other_track = other.tracks.get(key);
        let grid = SegmentGrid::new(other_track.into_iter().flat_map(|track| track.paths()));
        total += track.samples.len();
        for sample in track.samples.iter() {
            if grid.nearest(sample.screen, MAX_DISTANCE_PT).is_some() {
                matched += 1;
            }
        }
    }
    matched as f32 >= MIN_MATCHED_FRACTION * total as f32
}
