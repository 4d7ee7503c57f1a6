//! The births, splits and merges of brush paths in one frame.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::Inspection;
use crate::engine::coherence::CoherenceState;
use crate::engine::coherence::ShortId;
use crate::engine::coherence::report::CoherenceReport;

/// Something that happened to a brush path. Each id is that of the other brush path involved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BrushPathEvent {
    /// It is new, and got no votes.
    Began,
    /// It is new, and split off from the other.
    SplitFrom(u64),
    /// The other split off from it.
    Shed(u64),
    /// The other merged into it.
    Absorbed(u64),
}

impl fmt::Display for BrushPathEvent {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Began => write!(out, "began, with no votes"),
            Self::SplitFrom(id) => write!(out, "split off from path {}", ShortId(*id)),
            Self::Shed(id) => write!(out, "path {} split off", ShortId(*id)),
            Self::Absorbed(id) => write!(out, "healed with path {}", ShortId(*id)),
        }
    }
}

/// The events of a frame, each with the id of the brush path that it happened to.
pub fn find_events(inspection: &Inspection) -> Vec<(u64, BrushPathEvent)> {
    let mut events = Vec::new();
    for (lines, report) in inspection.view.lines.iter().zip(inspection.reports()) {
        let previous_ids: BTreeSet<u64> = match &lines.previous {
            Some(previous) => brush_path_ids(previous).collect(),
            None => BTreeSet::new(),
        };
        let sources_by_id = vote_sources(&lines.track, report);
        for (&id, sources) in &sources_by_id {
            if previous_ids.contains(&id) {
                for &source in sources {
                    let has_ended = !sources_by_id.contains_key(&source);
                    if has_ended {
                        events.push((id, BrushPathEvent::Absorbed(source)));
                    }
                }
            } else if let Some(&parent) = sources.first() {
                events.push((id, BrushPathEvent::SplitFrom(parent)));
                events.push((parent, BrushPathEvent::Shed(id)));
            } else {
                events.push((id, BrushPathEvent::Began));
            }
        }
    }
    events
}

fn brush_path_ids(state: &CoherenceState) -> impl Iterator<Item = u64> {
    state
        .patterned_paths
        .iter()
        .flat_map(|patterned| &patterned.brush_paths)
        .map(|brush_path| brush_path.id)
}

/// Maps the id of each brush path to the ids of the previous frame's brush paths whose votes it
/// counted.
fn vote_sources(state: &CoherenceState, report: &CoherenceReport) -> BTreeMap<u64, BTreeSet<u64>> {
    let mut sources_by_id: BTreeMap<u64, BTreeSet<u64>> = brush_path_ids(state)
        .map(|id| (id, BTreeSet::new()))
        .collect();
    for record in &report.samples {
        if let Some(vote) = record.vote
            && let Some(index) = record.brush_path_index
            && let Some(brush_path) = state.patterned_paths[vote.path_index]
                .brush_paths
                .get(index)
        {
            let sources = sources_by_id.entry(brush_path.id).or_default();
            sources.insert(record.sample.brush_path_id);
        }
    }
    sources_by_id
}
