//! Solves the coherence of a whole film, before any of it is drawn.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::state::{Levels, TrackKey};
use super::{FrameMode, Request, Show, State, work};
use crate::base::diagnostic::Diagnostic;
use crate::engine::coherence::Pattern;
use crate::engine::coherence::offline::LineHistory;
use crate::engine::lines::SegmentGrid;

/// The share of the progress that goes to finding the lines.
const SURVEY_SHARE: f64 = 0.7;

/// The frames from 0 of a film.
#[derive(Clone, Copy)]
pub struct Film {
    pub frames: u64,
    pub fps: f64,
    pub size: [u32; 2],
    /// Whether its first frame follows its last.
    pub loops: bool,
}

/// All that one frame would take from the others, so that it can be drawn alone.
#[derive(Serialize, Deserialize)]
pub struct SolvedFrame {
    lines: Vec<CelLines>,
    /// As the frame before left them.
    pub(super) levels: Levels,
}

#[derive(Serialize, Deserialize)]
struct CelLines {
    of: TrackKey,
    period: f64,
    patterns: Vec<Pattern>,
}

pub struct Solution {
    pub cels: Vec<SolvedFrame>,
    /// Whether it should loop, but its lines do not come back to where they began.
    pub is_open: bool,
}

impl SolvedFrame {
    pub(super) fn patterns(&self, key: &TrackKey, period: f64) -> Option<&[Pattern]> {
        let found = &self.lines[self
            .lines
            .binary_search_by(|lines| lines.of.cmp(key))
            .ok()?];
        ((found.period / period - 1.0).abs() < 1e-4).then_some(&found.patterns)
    }
}

/// `progress` is told each share of the work that is done. The errors are those of closures.
pub fn solve(
    show: &Show,
    film: Film,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Solution, Vec<Diagnostic>> {
    let laps = 1 + u64::from(film.loops);
    let survey = |number: u64, state: &State| {
        let frame = work(
            FrameMode::Survey,
            show,
            &Request::of_film(show, number, film.fps, film.size),
            state,
        );
        progress(SURVEY_SHARE / (laps * film.frames) as f64);
        if frame.faults.is_empty() {
            Ok(frame.state)
        } else {
            Err(frame.faults)
        }
    };
    // A loop goes round once first, so that tapers and levels of detail begin as they end.
    let mut state = (0..film.frames * (laps - 1))
        .try_fold(State::default(), |state, number| survey(number, &state))?;
    let (mut sheets, mut cels, mut first) =
        (BTreeMap::<TrackKey, LineHistory>::new(), Vec::new(), None);
    for number in 0..film.frames {
        let levels = state.levels.clone();
        state = survey(number, &state)?;
        let lines = state.tracks.iter().map(|(key, track)| CelLines {
            of: key.clone(),
            period: track.settings.period,
            patterns: Vec::new(),
        });
        cels.push(SolvedFrame {
            lines: lines.collect(),
            levels,
        });
        let mut jobs: Vec<_> = state
            .tracks
            .iter()
            .map(|(key, track)| (key.clone(), sheets.remove(key).unwrap_or_default(), track))
            .collect();
        jobs.par_iter_mut()
            .for_each(|(_, sheet, track)| sheet.push(number as usize, track));
        sheets.extend(jobs.into_iter().map(|(key, sheet, _)| (key, sheet)));
        first.get_or_insert_with(|| state.clone());
    }
    if film.loops {
        sheets
            .values_mut()
            .for_each(|sheet| sheet.close(cels.len()));
    }
    let share = (1.0 - SURVEY_SHARE) / sheets.len() as f64;
    let solved: Vec<_> = sheets
        .into_par_iter()
        .map(|(key, sheet)| (key, sheet.solve(&|done| progress(done * share))))
        .collect();
    for (key, frames) in solved {
        for (number, patterns) in frames {
            let lines = &mut cels[number].lines;
            let index = lines.partition_point(|lines| lines.of < key);
            lines[index].patterns = patterns;
        }
    }
    let is_open = film.loops
        && !has_the_same_lines(&survey(film.frames, &state)?, &first.unwrap_or_default());
    Ok(Solution { cels, is_open })
}

fn has_the_same_lines(one: &State, other: &State) -> bool {
    /// Rounding may change a few: this share must have a line within so many points.
    const LEAST_SHARE: f32 = 0.95;
    const REACH: f32 = 1.0;
    let (mut count, mut matched) = (0, 0);
    for (key, track) in &one.tracks {
        let grid = SegmentGrid::new(
            other
                .tracks
                .get(key)
                .into_iter()
                .flat_map(|track| track.paths()),
        );
        count += track.samples.len();
        matched += track
            .samples
            .iter()
            .filter(|sample| grid.nearest(sample.screen, REACH).is_some())
            .count();
    }
    matched as f32 >= LEAST_SHARE * count as f32
}
