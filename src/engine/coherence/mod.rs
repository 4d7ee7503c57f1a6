//! Temporal coherence: carries each line's pattern from one frame to the next (Kalnins §4.4).
//!
//! The thesis's symbols are used throughout:
//!
//! - `s` is arc length along a path on screen, in points.
//! - `t` is the position in the brush's pattern, in points of the pattern. It repeats every `period`.
//! - T(s) is the parameterization that this module solves for. It gives `t` at each `s`.
//! - ρ, or `rate`, is the slope dt/ds of an undistorted pattern.
//!
//! Start at [`advance`], which runs these stages:
//!
//! 1. `votes` moves the previous frame's samples onto the new paths, where each votes for its `t`.
//! 2. `groups` sorts the votes on a path into groups that agree.
//! 3. `cover` divides the path into spans, one for each group that survives.
//! 4. `heal` merges spans whose patterns match, and pulls the others towards a match.
//! 5. `fit` and `loops` fit T(s) to the votes of each span, which makes it a brush path.
//! 6. `samples` samples the brush paths for the next frame.

mod banded;
mod brush_path;
mod context;
mod cover;
mod fit;
mod groups;
mod heal;
mod loops;
#[cfg(test)]
mod measures_for_tests;
mod neighbours;
pub mod offline;
mod path_id;
mod patterned_path;
mod rate;
pub mod report;
mod samples;
mod state;
pub mod stereo;
mod taper;
mod votes;

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;

pub use brush_path::FittedBrushPath;
pub use path_id::{IDS_PER_TRACK, ShortId};
pub use patterned_path::{PatternedPath, StoredPattern};
pub use rate::PatternRate;
pub use samples::PatternSample;
pub use state::{CoherenceSettings, CoherenceState, LineObservation};
pub use taper::{StrokePosition, TaperLengths};
pub use votes::MIN_DIRECTION_COSINE;

use crate::engine::lines::Path;
use crate::engine::look::{Fit, LineKind};
use context::{CoherenceStep, PathContext};
use cover::CoverSpan;
use neighbours::NearbyPatterns;
use taper::TaperLag;
use votes::{Propagator, Vote};

/// The time over which a pattern comes to rest once its lines stop moving. After that it is frozen.
const SETTLING_SECONDS: f32 = 0.5;
/// The frame rate at which the weights of `coherence()` are defined.
const REFERENCE_FPS: f32 = 60.0;

/// Parameterizes this frame's `paths` so that they continue the pattern of the `previous` frame.
///
/// Brush paths are numbered from `first_id` if there is no previous frame. If nothing has changed
/// and the pattern has settled, the result is the same `Arc` as `previous`.
pub fn advance(
    previous: Option<&Arc<CoherenceState>>,
    mut paths: Vec<Path>,
    observation: &LineObservation,
    settings: &CoherenceSettings,
    first_id: u64,
) -> Arc<CoherenceState> {
    if let Some(previous) = previous
        && observation.kind == LineKind::ApparentRidge
    {
        votes::orient_paths(previous, &mut paths, observation);
    }
    let step = CoherenceStep::new(
        previous.map(Arc::as_ref),
        paths.iter(),
        observation.step_seconds,
        settings,
    );
    if let Some(previous) = previous
        && step.is_still
        && previous.settings == *settings
        && previous.has_settled()
    {
        return previous.clone();
    }

    let votes = match step.vote_source {
        Some(source) => {
            Propagator::new(source, paths.iter(), observation, &settings.coherence).cast_votes()
        }
        None => vec![Vec::new(); paths.len()],
    };
    let nearby = NearbyPatterns::new(observation.kind, &votes, &paths);
    let mut patterned_paths: Vec<PatternedPath> = paths
        .into_par_iter()
        .zip(votes)
        .map(|(path, votes)| {
            let context = step.path_context(&path, &votes, &nearby);
            parameterize(path, votes, &context)
        })
        .collect();

    let first_free_id = previous.map_or(first_id, |previous| previous.next_id);
    let next_id = assign_ids(&mut patterned_paths, first_free_id);
    let mut state = CoherenceState::settled(patterned_paths, observation, settings, next_id);
    // A pattern that started without votes is undistorted, so it has nothing to relax.
    if step.vote_source.is_some() {
        state.still_seconds = step.still_seconds;
    }
    Arc::new(state)
}

/// Puts the patterns of an offline solution on `paths`. Returns `None` if they were solved for
/// other paths, or are damaged.
pub fn from_solution(
    patterns: &[StoredPattern],
    paths: Vec<Path>,
    observation: &LineObservation,
    settings: &CoherenceSettings,
) -> Option<Arc<CoherenceState>> {
    if patterns.len() != paths.len() {
        return None;
    }
    let patterned_paths = patterns
        .iter()
        .zip(paths)
        .map(|(pattern, path)| pattern.apply_to(path))
        .collect::<Option<_>>()?;
    let state = CoherenceState::settled(patterned_paths, observation, settings, 0);
    Some(Arc::new(state))
}

/// Runs the stages from grouping to fitting on one path.
fn parameterize(path: Path, votes: Vec<Vote>, context: &PathContext) -> PatternedPath {
    if context.settings.coherence.fit == Fit::Off {
        return PatternedPath {
            brush_paths: vec![FittedBrushPath::by_arc_length(&path)],
            lag: TaperLag::default(),
            path,
        };
    }
    let groups = groups::coherent_groups(votes, &path, context);
    let mut spans = cover::cover(groups, &path, context);
    let lag = TaperLag::new(&spans, &path, context);
    heal::heal(&mut spans, &path, context);
    PatternedPath {
        brush_paths: fit_spans(&spans, &path, context),
        lag,
        path,
    }
}

fn fit_spans(spans: &[CoverSpan], path: &Path, context: &PathContext) -> Vec<FittedBrushPath> {
    match spans {
        [] => vec![fit::start_without_votes(path, context)],
        [only] if path.closed => vec![loops::fit_loop(only, context)],
        spans => spans
            .iter()
            .map(|span| fit::fit_span(span, context))
            .collect(),
    }
}

/// Makes the ids of the brush paths unique, and returns the next free id.
///
/// When a brush path splits, all its pieces inherit its id. The longest piece keeps that id.
fn assign_ids(patterned_paths: &mut [PatternedPath], mut next_id: u64) -> u64 {
    let mut brush_paths: Vec<&mut FittedBrushPath> = patterned_paths
        .iter_mut()
        .flat_map(|patterned| &mut patterned.brush_paths)
        .collect();
    let mut longest: HashMap<u64, usize> = HashMap::with_capacity(brush_paths.len());
    for (index, brush_path) in brush_paths.iter().enumerate() {
        let keeper = longest.entry(brush_path.id).or_insert(index);
        if brush_path.length() > brush_paths[*keeper].length() {
            *keeper = index;
        }
    }
    for (index, brush_path) in brush_paths.iter_mut().enumerate() {
        if brush_path.id == FittedBrushPath::NO_ID || longest[&brush_path.id] != index {
            brush_path.id = next_id;
            next_id += 1;
        }
    }
    next_id
}

#[cfg(test)]
mod method_tests;
#[cfg(test)]
mod style_tests;
#[cfg(test)]
mod tests;
