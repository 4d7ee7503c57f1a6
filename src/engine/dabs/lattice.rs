//! Points that are fixed to a plane, of which every zoom shows about the same number on screen.
//!
//! Each point has a *rank*: the spacing below which it is needed. Points lie in grids whose cells are powers of
//! two wide. They depend on nothing but their cell, so they stay where they are however a surface is split into
//! triangles.

use std::ops::{Range, RangeInclusive};

use glam::{DVec2, I64Vec2, Vec3, dvec2, i64vec2};

use crate::base::random;

/// A scattered point is in use while the spacing is between its rank and this fraction of it.
pub const LOWEST_SPACING: f64 = 0.25;

/// How the points of a plane are arranged.
#[derive(Clone, Copy, PartialEq)]
pub enum Lattice {
    /// Each grid has one point at a random place in each cell.
    Scattered,
    /// The corners of the cells, ranked so that those in use make a square grid, upright or diagonal.
    Regular,
}

/// One point within a triangle.
pub struct LatticePoint {
    /// The barycentric coordinates.
    pub weights: Vec3,
    pub rank: f64,
    pub seed: u64,
}

/// The lowest and the highest x of the part of a triangle that lies between two heights.
fn extent_between(corners: [DVec2; 3], bottom: f64, top: f64) -> [f64; 2] {
    let mut extent = [f64::MAX, f64::MIN];
    for index in 0..3 {
        let (from, to) = (corners[index], corners[(index + 1) % 3]);
        if from.y.max(to.y) < bottom || from.y.min(to.y) > top || from.y == to.y {
            continue;
        }
        for height in [from.y, to.y] {
            let along = (height.clamp(bottom, top) - from.y) / (to.y - from.y);
            let x = from.x + along * (to.x - from.x);
            extent = [extent[0].min(x), extent[1].max(x)];
        }
    }
    extent
}

/// Calls `visit` with every cell of the unit grid that a triangle may touch.
fn each_cell(corners: [DVec2; 3], mut visit: impl FnMut(I64Vec2)) {
    let [a, b, c] = corners;
    let low = a.min(b).min(c).floor().as_i64vec2();
    let high = a.max(b).max(c).floor().as_i64vec2();
    for row in low.y..=high.y {
        let mut columns = low.x..=high.x;
        if high.x - low.x > 1 {
            let [left, right] = extent_between(corners, row as f64, row as f64 + 1.0);
            columns = left.floor() as i64..=right.floor() as i64;
        }
        for column in columns {
            visit(i64vec2(column, row));
        }
    }
}

/// The barycentric coordinates of `point`, if it is inside the triangle.
fn weights_within([a, b, c]: [DVec2; 3], point: DVec2) -> Option<Vec3> {
    let areas = [(b, c), (c, a), (a, b)].map(|(from, to)| (from - point).perp_dot(to - point));
    let is_inside = areas.iter().all(|&area| area >= 0.0) || areas.iter().all(|&area| area <= 0.0);
    let total: f64 = areas.iter().sum();
    (is_inside && total != 0.0).then(|| Vec3::from(areas.map(|area| (area / total) as f32)))
}

/// One of the four numbers from 0 to 1 that a seed holds.
pub fn fraction_of(seed: u64, which: u32) -> f64 {
    f64::from((seed >> (16 * which)) as u16) / 65536.0
}

impl Lattice {
    /// The grids, by the logarithm of their cells' width, that have the points for these spacings.
    fn levels(self, spacings: &Range<f64>) -> RangeInclusive<i32> {
        let finest = spacings.start.log2().floor() as i32;
        match self {
            Self::Scattered => finest..=(spacings.end / LOWEST_SPACING).log2().floor() as i32,
            Self::Regular => finest..=finest,
        }
    }

    /// Calls `take` with each point in a triangle that one of `spacings` may need.
    pub fn each_point(
        self,
        corners: [DVec2; 3],
        spacings: Range<f64>,
        seed: u64,
        mut take: impl FnMut(LatticePoint),
    ) {
        /// Moves the regular points off the round coordinates on which models have their edges.
        const SHIFT: DVec2 = dvec2(1.37e-5, 0.61e-5);
        for level in self.levels(&spacings) {
            let cell_width = 2.0_f64.powi(level);
            let corners = corners.map(|corner| (corner + SHIFT) / cell_width);
            each_cell(corners, |cell| {
                let (offset, seed) = match self {
                    Self::Scattered => {
                        let row_seed = random::mix(seed.wrapping_add(level as u64), cell.y as u64);
                        let seed = random::mix(row_seed, cell.x as u64);
                        (dvec2(fraction_of(seed, 0), fraction_of(seed, 1)), seed)
                    }
                    Self::Regular => (DVec2::ZERO, 0),
                };
                if let Some(weights) = weights_within(corners, cell.as_dvec2() + offset) {
                    let octaves = match self {
                        Self::Scattered => fraction_of(seed, 2),
                        Self::Regular => regular_octaves(cell),
                    };
                    take(LatticePoint {
                        weights,
                        rank: cell_width * octaves.exp2(),
                        seed,
                    });
                }
            });
        }
    }
}

/// How many octaves the rank of a cell's corner is above the cell's width. As a grid is refined, the middles of
/// its cells come in first, and then the middles of their sides.
fn regular_octaves(cell: I64Vec2) -> f64 {
    let coarsest = (cell.x | cell.y).trailing_zeros().min(32);
    let is_middle_of_cell = (cell.x & cell.y) >> coarsest & 1 == 1;
    f64::from(coarsest) + if is_middle_of_cell { 1.0 } else { 0.5 }
}
