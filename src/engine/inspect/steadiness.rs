//! The statistics that say how steady the silhouettes are: slide, pops and stretch.

use std::fmt;

use serde::Serialize;

use super::Pop;
use super::slide::{POP_THRESHOLD_PX, SlideSample, slope_around, spaced_along};
use crate::engine::coherence::FittedBrushPath;
use crate::engine::look::LineKind;
use crate::engine::pipeline::{EyeView, TrackedLines};

/// Statistics of the visible silhouettes in one frame. Summing them gives those of several frames.
#[derive(Clone, Copy, Debug, Default)]
pub struct Steadiness {
    frame_count: u32,
    /// The number of pixels whose slide was measured.
    sample_count: u64,
    total_slide_px: f64,
    /// The number of those pixels that popped.
    popped_count: u64,
    brush_path_count: usize,
    /// The 95th percentile of dt/ds over the 5th, in the worst frame.
    pub stretch: f64,
    /// The pixels of the pops that can be seen. This alone counts every kind of line.
    pub visible_pops_px: usize,
}

/// The steadiness of a frame as a trace stores it. The field names are part of that format.
#[derive(Serialize)]
pub struct SteadinessRecord {
    /// The mean slide, in pixels.
    slide: f64,
    /// The percentage of pixels that popped.
    pops: f64,
    stretch: f64,
}

fn is_visible_silhouette(lines: &TrackedLines) -> bool {
    lines.kind == LineKind::Silhouette && !lines.is_hidden
}

impl Steadiness {
    pub(super) fn new(
        view: &EyeView,
        samples: &[SlideSample],
        pops: &[Pop],
        points_per_pixel: f32,
    ) -> Self {
        let visible_pops = pops.iter().filter(|pop| pop.is_visible);
        let brush_paths: Vec<&FittedBrushPath> = view
            .lines
            .iter()
            .filter(|lines| is_visible_silhouette(lines))
            .flat_map(|lines| &lines.track.patterned_paths)
            .flat_map(|patterned| &patterned.brush_paths)
            .collect();
        let mut steadiness = Self {
            frame_count: 1,
            brush_path_count: brush_paths.len(),
            stretch: measure_stretch(&brush_paths, points_per_pixel),
            visible_pops_px: visible_pops.map(|pop| pop.length_px).sum(),
            ..Self::default()
        };
        for sample in samples {
            if is_visible_silhouette(&view.lines[sample.source_lines]) {
                steadiness.sample_count += 1;
                steadiness.total_slide_px += f64::from(sample.slide_px);
                steadiness.popped_count += u64::from(sample.slide_px > POP_THRESHOLD_PX);
            }
        }
        steadiness
    }

    /// The mean slide, in pixels a frame.
    pub fn mean_slide_px(&self) -> f64 {
        self.total_slide_px / self.sample_count.max(1) as f64
    }

    /// The percentage of the measured pixels that popped.
    pub fn pop_percent(&self) -> f64 {
        100.0 * self.popped_count as f64 / self.sample_count.max(1) as f64
    }

    /// The mean number of brush paths in a frame.
    pub fn mean_brush_paths(&self) -> f64 {
        self.brush_path_count as f64 / f64::from(self.frame_count.max(1))
    }

    /// The form that a trace stores.
    pub fn to_record(self) -> SteadinessRecord {
        SteadinessRecord {
            slide: self.mean_slide_px(),
            pops: self.pop_percent(),
            stretch: self.stretch,
        }
    }
}

/// The 95th percentile of dt/ds over the 5th, among all pixels of `brush_paths`.
fn measure_stretch(brush_paths: &[&FittedBrushPath], points_per_pixel: f32) -> f64 {
    let mut slopes = Vec::new();
    for brush_path in brush_paths {
        for s in spaced_along(brush_path, points_per_pixel) {
            slopes.push(slope_around(brush_path, s, points_per_pixel).abs());
        }
    }
    slopes.sort_by(f64::total_cmp);
    let percentile = |percent: usize| {
        let index = slopes.len() * percent / 100;
        slopes.get(index).map_or(1.0, |slope| slope.max(1e-9))
    };
    percentile(95) / percentile(5)
}

impl std::iter::Sum for Steadiness {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        for part in parts {
            total.frame_count += part.frame_count;
            total.sample_count += part.sample_count;
            total.total_slide_px += part.total_slide_px;
            total.popped_count += part.popped_count;
            total.brush_path_count += part.brush_path_count;
            total.visible_pops_px += part.visible_pops_px;
            total.stretch = total.stretch.max(part.stretch);
        }
        total
    }
}

impl fmt::Display for Steadiness {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "slide {:.3} px, pops {:.3}%, stretch {:.2}, {:.1} paths",
            self.mean_slide_px(),
            self.pop_percent(),
            self.stretch,
            self.mean_brush_paths()
        )
    }
}
