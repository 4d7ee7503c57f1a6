//! Merges lines that run side by side, by sharing the ink of one line among them.
//!
//! A sample's share is a softmax of the priorities: 1 / Σ cⱼ · exp(k · (pⱼ − p)). The sum is over
//! the lines j near it and its own, and cⱼ falls from 1 on the same spot to 0 a few widths away. So
//! two equal lines each get half, and a lesser line gives way to a greater one.
//!
//! A line that runs right along the edge of something nearer can vanish behind it within one frame,
//! over its whole length. So it gives up most of its ink as it comes close, whatever its rank.

use glam::{FloatExt, Vec2};
use rayon::prelude::*;
use wide::f32x4;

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
/// A line starts to give way to a nearer one this many points away from it, and gives up at most the fraction.
const GRAZING_PT: f32 = 2.0;
const MAX_GRAZING_LOSS: f32 = 0.8;
/// A line counts as nearer as the difference in depth grows from this many points to twice as many.
const NEARER_PT: f32 = 6.0;
/// Where a row of cells has more batches of samples than this, only an even selection is looked at.
const MAX_ROW_BATCHES: usize = 12;
const LANES: usize = 4;
const CELL_PT: f32 = 7.0;

/// What four samples do to those near them. Lanes that are not in use have no length.
#[derive(Clone, Copy, Default)]
struct SourceBatch {
    x: f32x4,
    y: f32x4,
    direction_x: f32x4,
    direction_y: f32x4,
    length: f32x4,
    depth: f32x4,
    presence: f32x4,
    /// exp(k · p).
    strength: f32x4,
    /// The path's number, which a float holds exactly up to 16 million.
    path: f32x4,
}

impl SourceBatch {
    /// Gathers the samples with these indices, of which there are at most four.
    fn new(samples: &[InkSample], indices: &[u32]) -> Self {
        let gather = |field: fn(&InkSample) -> f32| {
            let lane = |lane: usize| {
                indices
                    .get(lane)
                    .map_or(0.0, |&index| field(&samples[index as usize]))
            };
            f32x4::from_array(std::array::from_fn(lane))
        };
        Self {
            x: gather(|it| it.screen.x),
            y: gather(|it| it.screen.y),
            direction_x: gather(|it| it.direction.x),
            direction_y: gather(|it| it.direction.y),
            length: gather(|it| it.length),
            depth: gather(|it| it.depth),
            presence: gather(|it| it.presence),
            strength: gather(strength_of),
            path: gather(|it| it.path as f32),
        }
    }
}

fn strength_of(sample: &InkSample) -> f32 {
    (CONTRAST * sample.priority).exp()
}

/// The fraction of its ink that each sample keeps. Nearly all lie within `bounds`.
pub fn shares(samples: &[InkSample], bounds: [Vec2; 2]) -> Vec<f32> {
    let mut cells = GridCells::new(bounds, CELL_PT);
    let entry =
        |(index, sample): (u32, &InkSample)| (cells.index_of(cells.cell_at(sample.screen)), index);
    let entries: Vec<_> = (0..).zip(samples).map(entry).collect();
    let sorted = cells.sort(&entries);
    let batches = sorted.par_chunks(LANES).with_min_len(SAMPLES_PER_TASK);
    let sources: Vec<_> = batches
        .map(|indices| SourceBatch::new(samples, indices))
        .collect();
    let samples = samples.par_iter().with_min_len(SAMPLES_PER_TASK);
    samples
        .map(|sample| share_of(sample, &cells, &sources))
        .collect()
}

fn share_of(sample: &InkSample, cells: &GridCells, sources: &[SourceBatch]) -> f32 {
    let reach = REACH_WIDTHS * sample.width * sample.amount;
    if reach <= 0.0 {
        return 1.0;
    }
    let tent = TENT_SPACINGS * spacing_for(sample.width);
    let mut sums = NeighbourSums::new(sample, tent, reach);
    let mut next_batch = 0;
    for range in cells.ranges_near(sample.screen, tent) {
        if range.is_empty() {
            continue;
        }
        // A batch can hold the end of one row and the start of the next, and must count only once.
        let first_batch = (range.start / LANES).max(next_batch);
        next_batch = range.end.div_ceil(LANES);
        let row = &sources[first_batch..next_batch];
        let stride = row.len() / MAX_ROW_BATCHES + 1;
        for batch in row.iter().step_by(stride) {
            sums.add(batch, stride as f32);
        }
    }

    let scale = (tent * (1.0 - MIN_COSINE_SQUARED)).recip();
    let line_count = (scale * sums.line_count.reduce_add()).max(1.0);
    let rivalry = (scale * sums.rivalry.reduce_add()).max(SUM_TOLERANCE);
    let [start, end] = LEFT_OUT_RANGE;
    let left_out = (rivalry / line_count).smoothstep(start, end);
    let grazing_loss = MAX_GRAZING_LOSS * (scale * sums.grazed_count.reduce_add()).min(1.0);
    SUM_TOLERANCE / rivalry * (1.0 - left_out) * (1.0 - grazing_loss)
}

/// Sums over the lines beside one sample, not yet divided by the area of the kernel.
struct NeighbourSums<'a> {
    sample: &'a InkSample,
    /// The reciprocals of the kernel's reach along the line and across it, of the depth at which a line
    /// starts to count as nearer, and of the sample's strength.
    along_scale: f32,
    across_scale: f32,
    depth_scale: f32,
    strength_scale: f32,
    /// The number of lines here.
    line_count: f32x4,
    /// The same, with each weighted by its strength over this one's.
    rivalry: f32x4,
    /// The number of nearer lines that this one grazes.
    grazed_count: f32x4,
}

impl<'a> NeighbourSums<'a> {
    fn new(sample: &'a InkSample, tent: f32, reach: f32) -> Self {
        Self {
            sample,
            along_scale: tent.recip(),
            across_scale: reach.recip(),
            depth_scale: (NEARER_PT * sample.point_size).recip(),
            strength_scale: strength_of(sample).recip(),
            line_count: f32x4::ZERO,
            rivalry: f32x4::ZERO,
            grazed_count: f32x4::ZERO,
        }
    }

    /// Adds four samples, each of which stands for `count` of its like.
    #[inline]
    fn add(&mut self, others: &SourceBatch, count: f32) {
        let positive = |value: f32x4| value.fast_max(f32x4::ZERO);
        let sample = self.sample;
        let direction = sample.direction;
        let x = others.x - sample.screen.x;
        let y = others.y - sample.screen.y;
        let along_pt = (x * direction.x + y * direction.y).abs();
        let across_pt = (x * direction.y - y * direction.x).abs();
        let cosine = others.direction_x * direction.x + others.direction_y * direction.y;
        let alignment = positive(cosine * cosine - MIN_COSINE_SQUARED);
        let beside =
            positive(1.0 - along_pt * self.along_scale) * alignment * others.length * count;

        let nearness =
            positive((sample.depth - others.depth) * self.depth_scale - 1.0).fast_min(f32x4::ONE);
        self.grazed_count += beside * nearness * positive(1.0 - across_pt * GRAZING_PT.recip());

        let across = across_pt * self.across_scale;
        let falloff = positive(1.0 - across * across);
        let is_own = others.path.simd_eq(f32x4::splat(sample.path as f32));
        let lines = beside * falloff * falloff * is_own.select(f32x4::ONE, others.presence);
        self.line_count += lines;
        self.rivalry += lines * is_own.select(f32x4::ONE, others.strength * self.strength_scale);
    }
}
