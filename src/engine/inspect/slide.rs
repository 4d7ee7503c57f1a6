//! Measures slide: how far the pattern has moved along its line since the previous frame.
//!
//! Each pixel of the previous frame's lines moves with its surface, and is matched to the nearest
//! pixel of a line of the same kind, on any object. The measurement does not use the votes.

use glam::Vec2;
use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::{BrushPathIndex, all_brush_paths};
use crate::engine::coherence::{CoherenceState, FittedBrushPath, PatternedPath};
use crate::engine::lines::PathPoint;
use crate::engine::pipeline::EyeView;

/// A slide of more than this is a pop.
pub const POP_THRESHOLD_PX: f32 = 3.0;
/// A pixel with no line this near has vanished, and is not measured.
const MATCH_RADIUS_PX: f32 = 2.0;
/// The least dt/ds that a change in `t` is divided by. In a pattern that is stretched further, any
/// change would look like a long slide.
const MIN_SLOPE: f64 = 0.25;

/// A pixel of the previous frame's lines (the source), and its match in this frame (the target).
#[derive(Clone, Copy)]
pub struct SlideSample {
    /// The index in the view's `lines` of the line that the source belongs to.
    pub source_lines: usize,
    /// The id of the source's brush path.
    pub source_id: u64,
    pub source_s: f32,
    pub target: BrushPathIndex,
    pub target_s: f32,
    /// The position of the target, in points.
    pub screen: Vec2,
    /// The cosine between the directions of the two lines.
    pub direction_cosine: f32,
    pub slide_px: f32,
}

/// Values of `s` about `step` apart, from end to end. A brush path under two steps long has none.
pub fn spaced_along(brush_path: &FittedBrushPath, step: f32) -> impl Iterator<Item = f32> + Clone {
    let intervals = (brush_path.length() / step) as usize;
    let count = if intervals > 1 {
        intervals.saturating_add(1)
    } else {
        0
    };
    (0..count).map(move |i| brush_path.from + brush_path.length() * i as f32 / intervals as f32)
}

/// dt/ds at `s`, as a central difference over `radius` on each side, within the brush path.
pub fn slope_around(brush_path: &FittedBrushPath, s: f32, radius: f32) -> f64 {
    let from = (s - radius).max(brush_path.from);
    let to = (s + radius).min(brush_path.to);
    (brush_path.t_at(to) - brush_path.t_at(from)) / f64::from(to - from)
}

/// Measures every pixel of the previous frame's lines, in order along each of its brush paths.
pub fn measure(view: &EyeView, points_per_pixel: f32) -> Vec<SlideSample> {
    let kind_of = |&index: &usize| (view.lines[index].kind, view.lines[index].is_hidden);
    let mut lines_indices: Vec<usize> = (0..view.lines.len()).collect();
    lines_indices.sort_by_key(kind_of);

    let mut samples = Vec::new();
    for same_kind in lines_indices.chunk_by(|a, b| kind_of(a) == kind_of(b)) {
        let matcher = SlideMatcher::new(view, same_kind, points_per_pixel);
        let mut sources = Vec::new();
        for &lines_index in same_kind {
            if let Some(state) = &view.lines[lines_index].previous {
                sources.extend(state.patterned_paths.iter().map(|patterned| SourcePath {
                    lines_index,
                    state,
                    patterned,
                }));
            }
        }
        let measured = sources
            .into_par_iter()
            .flat_map_iter(|source| matcher.measure_path(source));
        samples.par_extend(measured);
    }
    samples
}

/// A path of the previous frame.
#[derive(Clone, Copy)]
struct SourcePath<'a> {
    lines_index: usize,
    state: &'a CoherenceState,
    patterned: &'a PatternedPath,
}

/// An R-tree of the pixels of this frame's lines of one kind, on all objects.
struct SlideMatcher<'a> {
    view: &'a EyeView,
    /// The position of each pixel in points, with its brush path and its `s`.
    pixels: RTree<GeomWithData<[f32; 2], (BrushPathIndex, f32)>>,
    points_per_pixel: f32,
}

impl<'a> SlideMatcher<'a> {
    fn new(view: &'a EyeView, lines_indices: &[usize], points_per_pixel: f32) -> Self {
        let mut pixels = Vec::new();
        for entry in all_brush_paths(view) {
            if !lines_indices.contains(&entry.index.lines) {
                continue;
            }
            for s in spaced_along(entry.brush_path, points_per_pixel) {
                let screen = entry.patterned.path.at(s).screen;
                pixels.push(GeomWithData::new(screen.to_array(), (entry.index, s)));
            }
        }
        Self {
            view,
            pixels: RTree::bulk_load(pixels),
            points_per_pixel,
        }
    }

    fn measure_path(&self, source: SourcePath) -> impl Iterator<Item = SlideSample> {
        let brush_paths = source.patterned.brush_paths.iter();
        brush_paths.flat_map(move |brush_path| {
            spaced_along(brush_path, self.points_per_pixel)
                .filter_map(move |s| self.measure_pixel(source, brush_path, s))
        })
    }

    /// Measures the pixel at `s` on a brush path of `source`. Returns `None` if it has vanished.
    fn measure_pixel(
        &self,
        source: SourcePath,
        brush_path: &FittedBrushPath,
        s: f32,
    ) -> Option<SlideSample> {
        let pixel = self.points_per_pixel;
        let source_path = &source.patterned.path;
        let current = &self.view.lines[source.lines_index].track;
        let moved = reproject(source_path.at(s), source.state, current);
        if !moved.is_finite() {
            return None;
        }
        let nearest = self.pixels.nearest_neighbor(moved.into())?;
        let screen = Vec2::from(*nearest.geom());
        let is_matched = screen.distance(moved) < MATCH_RADIUS_PX * pixel;
        if !is_matched {
            return None;
        }
        let (target_index, target_s) = nearest.data;
        let target = target_index.resolve(self.view);

        // The new pattern is extrapolated from the matched pixel to the exact reprojected point.
        let slope = slope_around(target.brush_path, target_s, pixel);
        let direction = target.patterned.path.heading(target_s, pixel);
        let past_target = f64::from(direction.dot(moved - screen));
        let new_t = target.brush_path.t_at(target_s) + slope * past_target;
        let period = f64::from(target.lines.period);
        let phase_change = new_t / period - brush_path.t_at(s) / source.state.settings.period;
        let t_change = (phase_change - phase_change.round()).abs() * period;
        let slide = t_change / slope.abs().max(MIN_SLOPE);
        Some(SlideSample {
            source_lines: source.lines_index,
            source_id: brush_path.id,
            source_s: s,
            target: target_index,
            target_s,
            screen,
            direction_cosine: direction.dot(source_path.heading(s, pixel)),
            slide_px: slide as f32 / pixel,
        })
    }
}

/// The position on this frame's screen of the surface under a point of the previous frame's line.
fn reproject(point: PathPoint, previous: &CoherenceState, current: &CoherenceState) -> Vec2 {
    let deforms = previous.mesh.id == current.mesh.id
        && (previous.mesh.is_deformed() || current.mesh.is_deformed());
    let position = match point.site {
        Some(site) if deforms => {
            let on_surface = previous.mesh.locate(site, point.position);
            current.mesh.position(on_surface)
        }
        _ => point.position,
    };
    current.view.project(position).screen
}
