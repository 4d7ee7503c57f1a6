//! A depth buffer for occlusion culling, with a 16-bit sample at every point of the grid.
//!
//! A sample holds the farthest depth that its triangle has within a point of it, so no face hides
//! its own edges. A test therefore errs only towards "visible", or about what shows through a gap
//! that is narrower than a point.

use glam::{IVec2, Vec2, Vec2Swizzles, Vec3A, Vec3Swizzles};
use rayon::prelude::*;
use wide::{f32x4, i16x8};

use super::depth_band::DepthBand;
use super::view_space::{GridBox, ViewSpace};

/// The SIMD width. It is also the side of a tile, in samples.
pub(super) const LANES: usize = 8;
const LANE_NUMBERS: i16x8 = i16x8::from_array([0, 1, 2, 3, 4, 5, 6, 7]);
/// The rows that one task draws.
const BAND_ROWS: usize = 64;
/// The value of a sample that nothing covers. Nearer samples have greater values.
pub(super) const UNCOVERED: i16 = i16::MIN;
/// In perspective, all that is nearer than this fraction of the farthest depth has the same value.
const MIN_DEPTH_FRACTION: f32 = 1.0 / 256.0;
/// A test brings its box this many points nearer, for lines that are sunk into a surface.
const DEPTH_PADDING_POINTS: f32 = 1.5;
/// It also brings it nearer by this much in the scene's units, for rounding.
const DEPTH_PADDING: f32 = 2e-6;
/// A box with more samples than this is tested by tiles, if those are ready.
const MAX_FINE_SAMPLES: i32 = 1024;
/// A long segment is tested in pieces whose boxes are no larger than this, in points.
const PIECE_POINTS: f32 = 6.0;

/// The corners of a triangle on the grid, with their depths as z.
pub type GridTriangle = [Vec3A; 3];

/// Maps depths to the values of samples. The values are linear across the picture on any plane.
#[derive(Clone, Copy)]
pub(super) struct DepthScale {
    space: ViewSpace,
    values_per_nearness: f32,
    /// The nearness that has the value 0.
    middle: f32,
}

impl DepthScale {
    fn new(space: ViewSpace, mut nearest: f32, farthest: f32) -> Self {
        if !space.is_parallel {
            nearest = nearest.max(MIN_DEPTH_FRACTION * farthest);
        }
        let greatest = space.nearness(nearest);
        let least = space.nearness(farthest);
        // A flat scene that faces the eye has no range of depth.
        let range = (greatest - least).max(1e-3 * greatest.abs());
        Self {
            space,
            values_per_nearness: f32::from(u16::MAX) / range,
            middle: least.midpoint(greatest),
        }
    }

    #[inline]
    pub fn value(&self, depth: f32) -> f32 {
        (self.space.nearness(depth) - self.middle) * self.values_per_nearness
    }
}

/// The depth of the occluders in one view.
pub struct DepthBuffer {
    scale: DepthScale,
    /// The column and the row on the grid of the first sample.
    origin: IVec2,
    /// The number of columns and rows.
    size: IVec2,
    /// Takes the left, top, right and bottom of a box to the samples just outside it, before rounding
    /// down.
    query_offset: f32x4,
    /// The last column and the last row, twice.
    last_sample: f32x4,
    /// The distance from one row to the next. A row can be read a whole vector past its end.
    stride: usize,
    samples: Vec<i16>,
    /// The least value in each tile, row by row. It is empty until [`Self::finish`].
    tiles: Vec<i16>,
}

impl DepthBuffer {
    /// An empty buffer for occluders that lie within `bounds`.
    pub fn new(space: ViewSpace, bounds: GridBox) -> Self {
        // A rim of uncovered samples stands for the rest of the grid.
        let rim = bounds.padded(2.0);
        let origin = rim.low.max(Vec2::ZERO).as_ivec2();
        let size = (rim.high.min(space.size).as_ivec2() - origin).max(IVec2::ONE);
        let stride = (size.x as usize).next_multiple_of(LANES) + LANES;
        let twice = |pair: IVec2| f32x4::from_array(pair.as_vec2().xyxy().into());
        Self {
            query_offset: f32x4::from_array([-0.5, -0.5, 0.5, 0.5]) - twice(origin),
            last_sample: twice(size - 1),
            scale: DepthScale::new(space, bounds.nearest, bounds.farthest),
            origin,
            size,
            stride,
            samples: vec![UNCOVERED; stride * size.y as usize],
            tiles: Vec::new(),
        }
    }

    /// Draws groups of triangles, each with its bounds.
    pub fn draw(&mut self, groups: &[(GridBox, Vec<GridTriangle>)]) {
        let bands = self.samples.par_chunks_mut(BAND_ROWS * self.stride);
        bands
            .enumerate()
            .with_max_len(1)
            .for_each(|(index, samples)| {
                let corner = self.origin.as_vec2() + Vec2::Y * (index * BAND_ROWS) as f32;
                let row_count = (samples.len() / self.stride) as f32;
                let mut band = DepthBand {
                    scale: &self.scale,
                    first_sample: corner + 0.5,
                    size: Vec2::new(self.size.x as f32, row_count),
                    stride: self.stride,
                    samples,
                };
                for (bounds, triangles) in groups {
                    if bounds.high.y >= corner.y && bounds.low.y < corner.y + row_count {
                        for triangle in triangles {
                            band.draw(triangle);
                        }
                    }
                }
            });
    }

    /// Prepares the tiles, which make the test of a large box quick. Nothing is drawn after this.
    pub fn finish(&mut self) {
        let columns = self.stride / LANES;
        let width = self.size.x as usize;
        let rows_of_tiles = self.samples.par_chunks(LANES * self.stride);
        self.tiles = vec![UNCOVERED; columns * rows_of_tiles.len()];
        let outputs = self.tiles.par_chunks_mut(columns);
        let rows = outputs.zip(rows_of_tiles).with_min_len(BAND_ROWS / LANES);
        rows.for_each(|(tiles, samples)| {
            for (tile, first) in tiles.iter_mut().zip((0..width).step_by(LANES)) {
                let rows = samples.chunks_exact(self.stride);
                let vectors = rows.map(|row| load(&row[first..]));
                let least = vectors.fold(i16x8::splat(i16::MAX), i16x8::min);
                let is_used = lanes_before((width - first) as i32);
                *tile = is_used.select(least, i16x8::splat(i16::MAX)).reduce_min();
            }
        });
    }

    /// Whether all that is within `bounds` is hidden.
    #[inline]
    pub fn hides(&self, bounds: &GridBox) -> bool {
        let space = &self.scale.space;
        let padding = DEPTH_PADDING_POINTS * space.point_size(bounds.nearest).abs();
        let depth = bounds.nearest - padding - DEPTH_PADDING;
        if depth <= space.near {
            return false;
        }
        // Both values are rounded, each by less than 1.
        let limit = i16x8::splat((self.scale.value(depth) + 2.0) as i16);
        // These are the samples just outside the box.
        let corners = f32x4::from_array([bounds.low.x, bounds.low.y, bounds.high.x, bounds.high.y]);
        let in_samples = (corners + self.query_offset)
            .fast_max(f32x4::ZERO)
            .fast_min(self.last_sample);
        let [left, top, right, bottom] = in_samples.fast_trunc_int().to_array();
        let first = IVec2::new(left, top);
        let last = IVec2::new(right, bottom);
        if (last - first).element_product() > MAX_FINE_SAMPLES && !self.tiles.is_empty() {
            let tile = |sample: IVec2| sample / LANES as i32;
            return are_all_above(
                &self.tiles,
                self.stride / LANES,
                [tile(first), tile(last)],
                limit,
            );
        }
        are_all_above(&self.samples, self.stride, [first, last], limit)
    }

    /// Whether all within `padding` points of a segment is hidden. Its ends are on the grid, with
    /// their depths as z.
    #[inline]
    pub fn hides_segment(&self, [start, end]: [Vec3A; 2], padding: f32) -> bool {
        let around = |a: Vec3A, b: Vec3A| GridBox::between(a.min(b), a.max(b)).padded(padding);
        let thickness = (end - start).xy().abs().min_element();
        if thickness <= PIECE_POINTS {
            return self.hides(&around(start, end));
        }
        let space = &self.scale.space;
        let count = (thickness.min(space.size.max_element()) / PIECE_POINTS) as u32 + 1;
        // Nearness is what varies linearly along the segment, and it is its own inverse.
        let [from, to] = [start, end].map(|end| end.with_z(space.nearness(end.z)));
        let mut previous = start;
        (1..count + 1).all(|step| {
            let linear = from.lerp(to, step as f32 / count as f32);
            let next = linear.with_z(space.nearness(linear.z));
            self.hides(&around(std::mem::replace(&mut previous, next), next))
        })
    }
}

/// The first values of a slice as a vector. Lanes past its end are uncovered.
#[inline]
pub(super) fn load(values: &[i16]) -> i16x8 {
    match values.first_chunk() {
        Some(&values) => i16x8::from_array(values),
        None => i16x8::from_array(std::array::from_fn(|lane| {
            values.get(lane).copied().unwrap_or(UNCOVERED)
        })),
    }
}

/// The mask of the first `count` lanes.
#[inline]
pub(super) fn lanes_before(count: i32) -> i16x8 {
    i16x8::splat(count.min(LANES as i32) as i16).simd_gt(LANE_NUMBERS)
}

/// Whether all values in a rectangle of an image are above `limit`. Both corners are included.
#[inline]
fn are_all_above(values: &[i16], stride: usize, [first, last]: [IVec2; 2], limit: i16x8) -> bool {
    let mut x = first.x;
    while x <= last.x {
        let is_used = lanes_before(last.x + 1 - x);
        for row in first.y..last.y + 1 {
            let is_above = load(&values[row as usize * stride + x as usize..]).simd_gt(limit);
            if (is_used & !is_above).any() {
                return false;
            }
        }
        x += LANES as i32;
    }
    true
}
