//! How the slant of the surface affects a mark: its foreshortening, its tilt in depth, and the
//! depth bias that keeps it in front of the surface.

use super::stroke_set::StrokeVertex;
use crate::engine::camera::{ObjectView, Projected};

/// The fraction of a vertex's `across` that is projected to measure the slant, small enough to be
/// linear.
const PROBE_FRACTION: f32 = 0.25;
/// Strokes tilt with the surface up to this slope.
const MAX_SLOPE: f32 = 5.0;
/// The depth bias that clears the surface's bumps: a constant, and a fraction of the brush's reach.
/// Both grow where the surface is steep.
const MIN_BIAS_PT: f32 = 2.0;
const BIAS_PER_REACH: f32 = 0.2;

/// The surface under a vertex, as one eye sees it.
#[derive(Clone, Copy)]
pub struct Slant {
    /// How far the vertex's `across` leads to the side of the stroke on screen, in points.
    pub across_pt: f32,
    /// How much deeper the surface lies one point to the stroke's right.
    pub tilt: f32,
}

impl Slant {
    /// Measures the slant at `vertex`, from its own projection `at` and those of its two
    /// neighbours.
    #[inline]
    pub fn measure(
        view: &ObjectView,
        vertex: &StrokeVertex,
        at: Projected,
        [before, after]: [Projected; 2],
    ) -> Self {
        let (tangent, length) = (after.screen - before.screen).normalize_and_length();
        let probe = view.project(vertex.position + PROBE_FRACTION * vertex.across);
        let across = probe.screen - at.screen;
        let sideways = tangent.perp_dot(across);
        // On screen the probe also moves along the stroke, and that part of its depth is not tilt.
        let depth_along = (after.depth - before.depth) * tangent.dot(across) / length;
        let tilt = (probe.depth - at.depth - depth_along) / sideways;
        let max_tilt = MAX_SLOPE * at.point_size;
        Self {
            across_pt: sideways.abs() / PROBE_FRACTION,
            tilt: if tilt.is_finite() {
                tilt.min(max_tilt).max(-max_tilt)
            } else {
                0.0
            },
        }
    }
}

/// The indices before and after `index` in a stroke of `count` vertices. An end is its own
/// neighbour.
#[inline]
pub fn neighbour_indices(index: usize, count: usize) -> [usize; 2] {
    [index.saturating_sub(1), (index + 1).min(count - 1)]
}

/// The depth of a mark, a little in front of its surface.
pub fn biased_depth(at: Projected, tilt: f32, magnification: f32, brush_reach: f32) -> f32 {
    let bias_pt = MIN_BIAS_PT * magnification.max(1.0) + BIAS_PER_REACH * brush_reach;
    at.depth - bias_pt * (at.point_size + tilt.abs() / 2.0)
}
