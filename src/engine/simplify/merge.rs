//! Merges lines that run side by side, by sharing the ink of one line among them.
//!
//! A sample's share is a softmax of the priorities: 1 / Σ cⱼ · exp(k · (pⱼ − p)). The sum is over
//! the lines j near it and its own, and cⱼ falls from 1 on the same spot to 0 a few widths away. So
//! two equal lines each get half, and a lesser line gives way to a greater one.

use glam::{FloatExt, Vec2};
use rayon::prelude::*;

use super::SAMPLES_PER_TASK;
use super::samples::{InkSample, spacing_for};
use crate::engine::lines::GridCells;

/// The k above.
const CONTRAST: f32 = 6.0;
/// Lines stop affecting each other this many widths apart.
const REACH_WIDTHS: f32 = 2.2;
/// Along the line, samples count within this many spacings, by a tent function.
const TENT_SPACINGS: f32 = 1.67;
/// Over the samples of one line the tent sums to 1, give or take their spacing. This allows for that.
const SUM_TOLERANCE: f32 = 1.15;
/// Lines count as side by side from this squared cosine of their angle on.
const MIN_COSINE_SQUARED: f32 = 0.7;
/// A line is left out as it is outranked by a factor in this range.
const LEFT_OUT_RANGE: [f32; 2] = [2.0, 6.0];
/// Where a row of cells has more samples than this, only an even selection is looked at.
const MAX_ROW_SAMPLES: usize = 48;
const CELL_PT: f32 = 7.0;

/// What a sample does to those near it.
#[derive(Clone, Copy, Default)]
struct MergeSource {
    screen: Vec2,
    direction: Vec2,
    length: f32,
    presence: f32,
    /// exp(k · p).
    strength: f32,
    path: u32,
}

fn strength_of(sample: &InkSample) -> f32 {
    (CONTRAST * sample.priority).exp()
}

/// The fraction of its ink that each sample keeps. Nearly all lie within `bounds`.
pub fn shares(samples: &[InkSample], bounds: [Vec2; 2]) -> Vec<f32> {
    let mut cells = GridCells::new(bounds, CELL_PT);
    let entry = |sample: &InkSample| {
        let source = MergeSource {
            screen: sample.screen,
            direction: sample.direction,
            length: sample.length,
            presence: sample.presence,
            strength: strength_of(sample),
            path: sample.path,
        };
        (cells.index_of(cells.cell_at(sample.screen)), source)
    };
    let entries: Vec<_> = samples.par_iter().with_min_len(SAMPLES_PER_TASK).map(entry).collect();
    let sources = cells.sort(&entries);
    let samples = samples.par_iter().with_min_len(SAMPLES_PER_TASK);
    samples.map(|sample| share_of(sample, &cells, &sources)).collect()
}

fn share_of(sample: &InkSample, cells: &GridCells, sources: &[MergeSource]) -> f32 {
    let reach = REACH_WIDTHS * sample.width * sample.amount;
    if reach <= 0.0 {
        return 1.0;
    }
    let tent = TENT_SPACINGS * spacing_for(sample.width);
    let scales = Vec2::new(tent, reach).recip();
    let own_weakness = strength_of(sample).recip();

    // The number of lines here, and the same with each weighted by its strength over this one's.
    let mut line_count = 0.0;
    let mut rivalry = 0.0;
    for range in cells.ranges_near(sample.screen, tent) {
        let stride = range.len() / MAX_ROW_SAMPLES + 1;
        for other in sources[range].iter().step_by(stride) {
            let offset = other.screen - sample.screen;
            let along = offset.dot(sample.direction).abs() * scales.x;
            let across = offset.perp_dot(sample.direction) * scales.y;
            let alignment = sample.direction.dot(other.direction).powi(2) - MIN_COSINE_SQUARED;
            let closeness = (1.0 - along).max(0.0) * (1.0 - across * across).max(0.0).powi(2);
            let lines = closeness * alignment.max(0.0) * other.length * stride as f32;
            let is_own = other.path == sample.path;
            let presence = if is_own { 1.0 } else { other.presence };
            let strength = if is_own { 1.0 } else { other.strength * own_weakness };
            line_count += lines * presence;
            rivalry += lines * presence * strength;
        }
    }
    let scale = scales.x / (1.0 - MIN_COSINE_SQUARED);
    let line_count = (scale * line_count).max(1.0);
    let rivalry = (scale * rivalry).max(SUM_TOLERANCE);
    let [start, end] = LEFT_OUT_RANGE;
    SUM_TOLERANCE / rivalry * (1.0 - (rivalry / line_count).smoothstep(start, end))
}
