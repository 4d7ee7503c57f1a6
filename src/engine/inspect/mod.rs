//! The inspectors: measure how steady a frame is, explain its pops, and draw overlays of the
//! pipeline's stages.
//!
//! Start at [`Inspection`]. Everything is computed from a finished `View`, and only on demand.

mod canvas;
mod coherence_overlays;
mod details;
mod events;
mod line_overlays;
mod overlays;
mod pops;
mod rank_overlay;
mod slide;
mod steadiness;

use std::cell::OnceCell;
use std::sync::Arc;

use glam::Vec2;
use rayon::prelude::*;

pub use details::PathDetails;
pub use events::BrushPathEvent;
pub use overlays::{OVERLAYS, OverlayInputs, is_any_on};
pub use pops::{Pop, PopCause};
pub use steadiness::{Steadiness, SteadinessRecord};

use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::coherence::report::CoherenceReport;
use crate::engine::coherence::{FittedBrushPath, PatternedPath};
use crate::engine::lines::SegmentGrid;
use crate::engine::pipeline::{EyeView, TrackedLines};
use slide::SlideSample;

/// A finished frame, with the analyses of it. Each is computed when first asked for, and then
/// cached.
pub struct Inspection {
    /// The frame's view. In stereo it is the left eye's.
    pub view: Arc<EyeView>,
    right_eye: Option<Box<Self>>,
    /// The size of a pixel. Slide is measured in pixels, as in the trace.
    points_per_pixel: f32,
    reports: OnceCell<Vec<CoherenceReport>>,
    slide_samples: OnceCell<Vec<SlideSample>>,
    summary: OnceCell<Arc<InspectionSummary>>,
}

/// The results of inspecting a frame that are small enough to keep after the frame is dropped.
pub struct InspectionSummary {
    pub steadiness: Steadiness,
    /// The visible pops first, and among those the longest first.
    pub pops: Vec<Pop>,
    /// Each event, with the id of the brush path that it happened to.
    pub events: Vec<(u64, BrushPathEvent)>,
}

impl Inspection {
    /// Inspects one view, for a picture that is `height` pixels high.
    pub fn new(view: Arc<EyeView>, height: u32) -> Self {
        Self {
            view,
            right_eye: None,
            points_per_pixel: HEIGHT_POINTS / height as f32,
            reports: OnceCell::new(),
            slide_samples: OnceCell::new(),
            summary: OnceCell::new(),
        }
    }

    /// Inspects the one or two views of a frame, for an output of `size` pixels.
    pub fn of_eyes(views: Vec<EyeView>, size: [u32; 2]) -> Self {
        let [_, height] = views[0].drawing.eye_setup.unwarped_size(size);
        let mut eyes = views.into_iter().map(|view| Self::new(view.into(), height));
        let mut left = eyes.next().expect("a frame has an eye");
        left.right_eye = eyes.next().map(Box::new);
        left
    }

    /// This inspection, and then in stereo the right eye's.
    pub fn eyes(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.right_eye.as_deref())
    }

    /// A report for each entry of the view's `lines`.
    fn reports(&self) -> &[CoherenceReport] {
        self.reports.get_or_init(|| {
            self.view
                .lines
                .par_iter()
                .map(|lines| CoherenceReport::new(lines.previous.as_ref(), &lines.track))
                .collect()
        })
    }

    fn slide_samples(&self) -> &[SlideSample] {
        self.slide_samples
            .get_or_init(|| slide::measure(&self.view, self.points_per_pixel))
    }

    /// The frame's steadiness, pops and events.
    pub fn summary(&self) -> &Arc<InspectionSummary> {
        self.summary.get_or_init(|| {
            let pops = pops::find_pops(self);
            Arc::new(InspectionSummary {
                steadiness: Steadiness::new(
                    &self.view,
                    self.slide_samples(),
                    &pops,
                    self.points_per_pixel,
                ),
                pops,
                events: events::find_events(self),
            })
        })
    }
}

/// The indices that lead from a view to one of its brush paths.
#[derive(Clone, Copy, PartialEq)]
struct BrushPathIndex {
    lines: usize,
    path: usize,
    brush_path: usize,
}

/// A brush path of a view, with the path and the lines that it belongs to.
#[derive(Clone, Copy)]
struct BrushPathRef<'a> {
    index: BrushPathIndex,
    lines: &'a TrackedLines,
    patterned: &'a PatternedPath,
    brush_path: &'a FittedBrushPath,
}

impl BrushPathIndex {
    fn resolve(self, view: &EyeView) -> BrushPathRef<'_> {
        let lines = &view.lines[self.lines];
        let patterned = &lines.track.patterned_paths[self.path];
        BrushPathRef {
            index: self,
            lines,
            patterned,
            brush_path: &patterned.brush_paths[self.brush_path],
        }
    }
}

fn all_brush_paths(view: &EyeView) -> Vec<BrushPathRef<'_>> {
    let mut all = Vec::new();
    for (lines_index, lines) in view.lines.iter().enumerate() {
        for (path_index, patterned) in lines.track.patterned_paths.iter().enumerate() {
            for brush_path_index in 0..patterned.brush_paths.len() {
                let index = BrushPathIndex {
                    lines: lines_index,
                    path: path_index,
                    brush_path: brush_path_index,
                };
                all.push(index.resolve(view));
            }
        }
    }
    all
}

fn find_brush_path(view: &EyeView, id: u64) -> Option<BrushPathRef<'_>> {
    all_brush_paths(view)
        .into_iter()
        .find(|entry| entry.brush_path.id == id)
}

/// The paths of all objects and all kinds of line in a view.
fn all_paths(view: &EyeView) -> impl Iterator<Item = &PatternedPath> {
    view.lines
        .iter()
        .flat_map(|lines| &lines.track.patterned_paths)
}

/// Picking: the id of the brush path nearest to `screen`, within `radius`. Both are in points.
pub fn pick_brush_path(view: &EyeView, screen: Vec2, radius: f32) -> Option<u64> {
    let paths: Vec<&PatternedPath> = all_paths(view).collect();
    let grid = SegmentGrid::new(paths.iter().map(|patterned| &patterned.path));
    let nearest = grid.nearest(screen, radius)?;
    let patterned = paths[nearest.path];
    let (index, _) = patterned.brush_path_at(nearest.s);
    Some(patterned.brush_paths[index].id)
}

/// The ids of all brush paths in a view, with the longest first.
pub fn brush_path_ids(view: &EyeView) -> Vec<u64> {
    let mut all: Vec<&FittedBrushPath> = all_paths(view)
        .flat_map(|patterned| &patterned.brush_paths)
        .collect();
    all.sort_by(|a, b| b.length().total_cmp(&a.length()));
    all.into_iter().map(|brush_path| brush_path.id).collect()
}

#[cfg(test)]
mod tests;
