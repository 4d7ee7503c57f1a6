//! Thins dense marks out as their object recedes.
//!
//! Each stroke has a clearance: a distance that most of it keeps from all the strokes that outlast
//! it. It fades when that gets too small on screen. So the same strokes always go first, and those
//! that stay are evenly spread. Lengths are in points of the view that the marks were drawn in.

use glam::Mat3;

use crate::base::random;
use crate::engine::marks::sampling::SpacingGrid;
use crate::engine::marks::stroke_set::{StrokeSet, StrokeVertex, SurfaceStroke};

/// Clearances are tried from the largest down to the smallest, in steps of this factor.
const MAX_CLEARANCE: f32 = 512.0;
const MIN_CLEARANCE: f32 = 1.0;
const CLEARANCE_STEP: f32 = 0.707;
/// A stroke's clearance is tested at this many vertices.
const PROBES: usize = 3;
/// At most this many of a stroke's vertices keep other strokes away.
const MAX_OBSTACLES: f32 = 64.0;
/// A stroke is gone once its clearance is this fraction of what it needs.
const FADE_END: f32 = 0.7;

/// The order in which the strokes of one level fade. The default never fades any.
#[derive(Default)]
pub struct Thinning {
    strokes: Vec<ThinnedStroke>,
}

struct ThinnedStroke {
    clearance: f32,
    length: f32,
}

fn length_of(stroke: &SurfaceStroke) -> f32 {
    stroke.step * (stroke.vertices.len() - 1) as f32
}

/// About `count` of a stroke's vertices, evenly spread.
fn pick_vertices(
    set: &StrokeSet,
    index: usize,
    count: usize,
) -> impl Iterator<Item = &StrokeVertex> {
    let vertices = &set.vertices[set.strokes[index].vertices.clone()];
    let count = count.clamp(1, vertices.len());
    (0..count).map(move |i| &vertices[(2 * i + 1) * vertices.len() / (2 * count)])
}

impl Thinning {
    /// Finds each stroke's clearance greedily. `radius_pt` is the mesh's radius on screen as the
    /// marks were drawn.
    pub fn new(set: &StrokeSet, radius_pt: f32) -> Self {
        // Long strokes carry a drawing, so they are the last to go.
        let importance = |index: usize| {
            let stroke = &set.strokes[index];
            length_of(stroke) * (1.0 + 0.3 * random::unit(stroke.seed, 5))
        };
        let mut waiting: Vec<usize> = (0..set.strokes.len()).collect();
        waiting.sort_by(|&a, &b| importance(b).total_cmp(&importance(a)));
        let strokes = set.strokes.iter().map(|stroke| ThinnedStroke {
            clearance: MIN_CLEARANCE,
            length: length_of(stroke),
        });
        let mut strokes: Vec<ThinnedStroke> = strokes.collect();

        let mut accepted = Vec::new();
        let mut clearance = MAX_CLEARANCE;
        while clearance > MIN_CLEARANCE && !waiting.is_empty() {
            let obstacles = |index: usize| {
                let count = (2.0 * length_of(&set.strokes[index]) / clearance).ceil();
                pick_vertices(set, index, count.min(MAX_OBSTACLES) as usize)
            };
            let taken = accepted.iter().copied().flat_map(obstacles);
            let mut grid = SpacingGrid::new(Mat3::IDENTITY * radius_pt, clearance, taken);
            for index in std::mem::take(&mut waiting) {
                let stroke = &set.strokes[index];
                let probes = pick_vertices(set, index, PROBES);
                let clear_count = probes.filter(|it| grid.is_clear(it, clearance)).count();
                let is_mostly_clear = 2 * clear_count > PROBES.min(stroke.vertices.len());
                if !is_mostly_clear {
                    waiting.push(index);
                    continue;
                }
                for vertex in obstacles(index) {
                    grid.insert(vertex);
                }
                accepted.push(index);
                // Without the jitter, the strokes of one step would all fade at once.
                let jitter = CLEARANCE_STEP.powf(random::unit(stroke.seed, 6));
                strokes[index].clearance = clearance / jitter;
            }
            clearance *= CLEARANCE_STEP;
        }
        Self { strokes }
    }

    /// The factor on a stroke's width, from 0 to 1, when the object has this relative `size`.
    ///
    /// Strokes keep `min_gap_pt` between them on screen, or as much as they had when they were
    /// drawn.
    pub fn weight(&self, index: usize, size: f32, min_gap_pt: f32) -> f32 {
        let Some(stroke) = self.strokes.get(index) else {
            return 1.0;
        };
        let relative_clearance = size * (stroke.clearance / min_gap_pt).max(1.0);
        ((relative_clearance - FADE_END) / (1.0 - FADE_END)).clamp(0.0, 1.0)
    }

    /// The fraction of the strokes' total length that is left at `size`. It is never 0.
    pub fn remaining_fraction(&self, size: f32, min_gap_pt: f32) -> f32 {
        if size >= 1.0 || self.strokes.is_empty() {
            return 1.0;
        }
        let mut remaining = 0.0_f32;
        let mut total = 0.0_f32;
        for (index, stroke) in self.strokes.iter().enumerate() {
            remaining += stroke.length * self.weight(index, size, min_gap_pt);
            total += stroke.length;
        }
        (remaining / total).max(1e-3)
    }
}
