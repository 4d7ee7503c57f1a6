//! The inspectors: how steady a frame was, why not, and overlays of the pipeline's stages.
//!
//! All of it is worked out from a finished `View`, and only when it is asked for.

mod canvas;
mod dossier;
mod events;
mod overlays;
mod steadiness;
mod voting;

use std::cell::OnceCell;
use std::sync::Arc;

use glam::Vec2;
use rayon::prelude::*;

pub use dossier::PathDetails;
pub use events::{Cause, Event, Pop};
pub use overlays::{OVERLAYS, OverlayInputs, is_any_on};
pub use steadiness::{Figures, Steadiness};

use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::coherence::account::CoherenceReport;
use crate::engine::coherence::{BrushPath, Strand};
use crate::engine::lines::SegmentGrid;
use crate::engine::pipeline::{Lines, View};
use steadiness::Probe;

/// One frame, as far as it has been looked into.
pub struct Inspection {
    pub view: Arc<View>,
    /// In stereo, `view` is the left eye's.
    right_eye: Option<Box<Self>>,
    /// The length of a pixel, in points. Slide is measured in pixels, as in the trace.
    pixel: f32,
    accounts: OnceCell<Vec<CoherenceReport>>,
    probes: OnceCell<Vec<Probe>>,
    reading: OnceCell<Arc<Reading>>,
}

/// What is worth keeping of it.
pub struct Reading {
    pub steadiness: Steadiness,
    /// The largest first.
    pub pops: Vec<Pop>,
    /// By the id of the brush path.
    pub events: Vec<(u64, Event)>,
}

/// A brush path, by its indices in a view.
#[derive(Clone, Copy, PartialEq)]
struct Address {
    lines: usize,
    strand: usize,
    brush_path: usize,
}

impl Address {
    fn all(view: &View) -> impl Iterator<Item = Self> {
        let strands = view.lines.iter().enumerate().flat_map(|(lines, it)| {
            it.track
                .strands
                .iter()
                .enumerate()
                .map(move |(strand, it)| (lines, strand, it))
        });
        strands.flat_map(|(lines, strand, it)| {
            (0..it.brush_paths.len()).map(move |brush_path| Self {
                lines,
                strand,
                brush_path,
            })
        })
    }

    fn of(id: u64, view: &View) -> Option<Self> {
        Self::all(view).find(|address| address.within(view).2.id == id)
    }

    fn within(self, view: &View) -> (&Lines, &Strand, &BrushPath) {
        let (lines, strand) = (
            &view.lines[self.lines],
            &view.lines[self.lines].track.strands[self.strand],
        );
        (lines, strand, &strand.brush_paths[self.brush_path])
    }
}

impl Inspection {
    /// For a picture that is `height` pixels high.
    pub fn new(view: Arc<View>, height: u32) -> Self {
        Self {
            view,
            right_eye: None,
            pixel: HEIGHT_POINTS / height as f32,
            accounts: OnceCell::new(),
            probes: OnceCell::new(),
            reading: OnceCell::new(),
        }
    }

    /// For the eyes of a frame, in an output of `size`.
    pub fn of_eyes(views: Vec<View>, size: [u32; 2]) -> Self {
        let height = views[0].drawing.seat.unwarped_size(size)[1];
        let mut eyes = views.into_iter().map(|view| Self::new(view.into(), height));
        let left = eyes.next().expect("a frame has an eye");
        Self {
            right_eye: eyes.next().map(Box::new),
            ..left
        }
    }

    pub fn eyes(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.right_eye.as_deref())
    }

    /// One for each of the view's lines.
    fn accounts(&self) -> &[CoherenceReport] {
        self.accounts.get_or_init(|| {
            self.view
                .lines
                .par_iter()
                .map(|lines| CoherenceReport::new(lines.previous.as_ref(), &lines.track))
                .collect()
        })
    }

    fn probes(&self) -> &[Probe] {
        self.probes
            .get_or_init(|| steadiness::probes(&self.view, self.pixel))
    }

    pub fn reading(&self) -> &Arc<Reading> {
        self.reading.get_or_init(|| {
            let (steadiness, pops) = (
                Steadiness::new(&self.view, self.probes(), self.pixel),
                events::pops(self),
            );
            Reading {
                steadiness,
                pops,
                events: events::events(self),
            }
            .into()
        })
    }
}

/// The id of the brush path that is nearest to a place, within `reach`. Both are in points.
pub fn brush_path_near(view: &View, place: Vec2, reach: f32) -> Option<u64> {
    let strands: Vec<&Strand> = view
        .lines
        .iter()
        .flat_map(|lines| &lines.track.strands)
        .collect();
    let nearest =
        SegmentGrid::new(strands.iter().map(|strand| &strand.path)).nearest(place, reach)?;
    let strand = strands[nearest.path];
    Some(strand.brush_paths[strand.brush_path_at(nearest.s).0].id)
}

/// The ids of all brush paths, the longest first.
pub fn brush_paths(view: &View) -> Vec<u64> {
    let mut all: Vec<&BrushPath> = Address::all(view)
        .map(|address| address.within(view).2)
        .collect();
    all.sort_by(|a, b| b.length().total_cmp(&a.length()));
    all.into_iter().map(|brush_path| brush_path.id).collect()
}

#[cfg(test)]
mod tests;
