//! The density of ink on screen, by rank, and the thinning that holds it to a limit.
//!
//! Density is the fraction of the paper that ink covers, in a window a few line widths across. A
//! mipmap gives wider pens larger windows.

use glam::{FloatExt, IVec2, Vec2, Vec4};
use rayon::prelude::*;

use super::samples::InkSample;

/// The side of a cell in the finest level, in points. With the blur, its window is three times that.
const CELL_PT: f32 = 8.0;
/// The widest pen that the finest level is for. One line of this width has a density of 0.22.
const FINEST_WIDTH_PT: f32 = 4.0;
const LEVEL_COUNT: usize = 4;
/// Lines are thinned where the lines of their rank and above are denser than this.
const MAX_DENSITY: f32 = 0.27;
/// Lines are left out as those well above their rank reach this range of the limit.
const LEFT_OUT_RANGE: [f32; 2] = [0.9, 1.6];
/// Tapers go as the density of all lines rises through this range.
const BLUNT_RANGE: [f32; 2] = [0.22, 0.4];
/// Hatching gives way as the density of all lines rises through this range, by up to the fraction.
const HATCHING_RANGE: [f32; 2] = [0.25, 0.55];
const MAX_HATCHING_LOSS: f32 = 0.85;
/// The steps from a priority of 0 to one of 1. A cell has a sum for each end of each step.
const PRIORITY_STEPS: f32 = 3.0;

/// The densities around one place. Lane i has the ink from a priority of i / 3 up.
#[derive(Clone, Copy)]
pub struct Crowding(Vec4);

impl Crowding {
    pub fn total(self) -> f32 {
        self.0.x
    }

    /// The density of the ink that has at least this priority.
    fn at_or_above(self, priority: f32) -> f32 {
        let position = PRIORITY_STEPS * priority.max(0.0);
        let distances = (Vec4::new(0.0, 1.0, 2.0, 3.0) - position).abs();
        self.0.dot((1.0 - distances).max(Vec4::ZERO))
    }

    /// How far a line gives up its tapers, from 0 to 1. The short lines of a crowd join and part all
    /// the time, so their tapers would twinkle, and would leave every corner open.
    pub fn bluntness(self, sample: &InkSample) -> f32 {
        let [start, end] = BLUNT_RANGE;
        (sample.amount * self.total() / sample.fineness)
            .smoothstep(start, end)
            .max(1.0 - sample.fineness)
    }

    /// The fraction of a sample's ink that there is room for.
    pub fn thinning(self, sample: &InkSample) -> f32 {
        let priority = sample.priority.min(1.0);
        let scale = sample.amount / MAX_DENSITY;
        let excess = (scale * self.at_or_above(priority)).max(1.0);
        let of_greater = scale * self.at_or_above(priority + 1.0 / PRIORITY_STEPS);
        let [start, end] = LEFT_OUT_RANGE;
        // Each rank has a limit of its own, so the power is above 1 to keep their sum down.
        (1.0 - of_greater.smoothstep(start, end)) / (excess * excess.sqrt().sqrt())
    }
}

/// One level of the mipmap.
struct DensityLevel {
    cells_per_point: f32,
    /// The column and the row of the first cell, counted from the picture's corner.
    first_cell: Vec2,
    size: IVec2,
    cells: Vec<Vec4>,
}

impl DensityLevel {
    /// The grid covers `bounds` and a rim, past which the density is 0. Its cells keep their places on
    /// screen whatever the bounds are.
    fn new([low, high]: [Vec2; 2], cell_size: f32) -> Self {
        const RIM_CELLS: f32 = 3.0;
        let first_cell = (low / cell_size).floor() - RIM_CELLS;
        let size = (high / cell_size + RIM_CELLS - first_cell).as_ivec2() + 3;
        Self {
            cells_per_point: cell_size.recip(),
            first_cell,
            size,
            cells: vec![Vec4::ZERO; size.element_product() as usize],
        }
    }

    /// The indices of the four cells around a position, with their bilinear weights.
    #[inline]
    fn around(&self, screen: Vec2) -> [(usize, f32); 4] {
        let last = (self.size - 2).as_vec2();
        let position = (screen * self.cells_per_point - self.first_cell)
            .max(Vec2::ZERO)
            .min(last);
        let cell = position.as_ivec2();
        let [x, y] = (position - cell.as_vec2()).to_array();
        let width = self.size.x as usize;
        let index = cell.y as usize * width + cell.x as usize;
        [
            (index, (1.0 - x) * (1.0 - y)),
            (index + 1, x * (1.0 - y)),
            (index + width, (1.0 - x) * y),
            (index + width + 1, x * y),
        ]
    }

    /// Adds an area of ink, in square points.
    #[inline]
    fn add(&mut self, screen: Vec2, area: Vec4) {
        for (index, weight) in self.around(screen) {
            self.cells[index] += area * (weight * self.cells_per_point.powi(2));
        }
    }

    /// Blurs by the kernel (¼, ½, ¼), along the rows and then along the columns.
    fn blur(&mut self) {
        for step in [1, self.size.x as usize] {
            // The kernel is a mean with the next cell, and then one with the cell before.
            let count = self.cells.len();
            for index in 0..count - step {
                self.cells[index] = 0.5 * (self.cells[index] + self.cells[index + step]);
            }
            for index in (step..count).rev() {
                self.cells[index] = 0.5 * (self.cells[index] + self.cells[index - step]);
            }
        }
    }

    #[inline]
    fn at(&self, screen: Vec2) -> Vec4 {
        let weighted = |(index, weight): (usize, f32)| self.cells[index] * weight;
        let [a, b, c, d] = self.around(screen);
        weighted(a) + weighted(b) + weighted(c) + weighted(d)
    }
}

/// The level of the mipmap for a pen's width. It lies between two levels unless it is whole.
#[inline]
fn level_for(width: f32) -> f32 {
    if width <= FINEST_WIDTH_PT {
        return 0.0;
    }
    (width / FINEST_WIDTH_PT)
        .log2()
        .min((LEVEL_COUNT - 1) as f32)
}

/// The density of the lines' ink over one picture.
pub struct InkDensity {
    /// As many as the widest pen needs.
    levels: Vec<DensityLevel>,
}

impl InkDensity {
    /// Measures `samples`, each of which keeps its share of its ink.
    pub(super) fn new(samples: &[InkSample], shares: &[f32], bounds: [Vec2; 2]) -> Self {
        let widest = samples.iter().map(|it| it.width).fold(0.0, f32::max);
        let measure = |level: usize| {
            let mut grid = DensityLevel::new(bounds, CELL_PT * (1 << level) as f32);
            for (sample, share) in samples.iter().zip(shares) {
                let area = sample.length * sample.width * sample.presence * share;
                let steps = PRIORITY_STEPS * sample.priority + Vec4::new(f32::MAX, 0.0, -1.0, -2.0);
                grid.add(sample.screen, area * steps.clamp(Vec4::ZERO, Vec4::ONE));
            }
            grid.blur();
            grid
        };
        let last_level = level_for(widest).ceil() as usize;
        Self {
            levels: (0..=last_level).into_par_iter().map(measure).collect(),
        }
    }

    /// The densities around a position, in the window for a pen of this width.
    #[inline]
    pub(super) fn at(&self, screen: Vec2, width: f32) -> Crowding {
        let level = level_for(width).min((self.levels.len() - 1) as f32);
        let below = level as usize;
        let mut densities = self.levels[below].at(screen);
        if level > below as f32 {
            densities = densities.lerp(self.levels[below + 1].at(screen), level - below as f32);
        }
        Crowding(densities)
    }

    /// The fraction of its ink that hatching gives up at a position, among lines of this width.
    #[inline]
    pub fn hatching_loss(&self, screen: Vec2, line_width: f32) -> f32 {
        let [start, end] = HATCHING_RANGE;
        MAX_HATCHING_LOSS * self.at(screen, line_width).total().smoothstep(start, end)
    }
}
