//! Draws triangles into some rows of the depth buffer, eight samples at a time.

use glam::{Vec2, Vec3A, Vec3Swizzles, Vec4, Vec4Swizzles};
use wide::{f32x4, f32x8, i16x8, i32x4};

use super::depth_buffer::{DepthScale, GridTriangle, LANES, UNCOVERED, lanes_before, load};

const COLUMNS: f32x8 = f32x8::from_array([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
const ROWS: f32x4 = f32x4::from_array([0.0, 1.0, 2.0, 3.0]);
/// A triangle that fits one vector and this many rows is drawn flat, at its farthest depth.
const MAX_SMALL_ROWS: i32 = 6;

/// The rows that one task draws.
pub struct DepthBand<'a> {
    pub scale: &'a DepthScale,
    /// The position on the grid of the band's first sample.
    pub first_sample: Vec2,
    /// The number of columns and rows.
    pub size: Vec2,
    pub stride: usize,
    pub samples: &'a mut [i16],
}

/// For each lane, the index of the first sample at or after `position`, from 0 to `count`.
#[inline]
fn first_samples_from(position: f32x4, count: f32x4) -> i32x4 {
    // Rounding up is a slow call on many processors, so this rounds down from the other end.
    let from_end = (count - position).fast_max(f32x4::ZERO).fast_min(count);
    count.fast_trunc_int() - from_end.fast_trunc_int()
}

impl DepthBand<'_> {
    #[inline]
    pub fn draw(&mut self, &[a, b, c]: &GridTriangle) {
        let low = a.min(b).min(c);
        let high = a.max(b).max(c);
        let [left, top] = (low.xy() - self.first_sample).into();
        let [right, bottom] = (high.xy() - self.first_sample).into();
        let counts = f32x4::from_array([self.size.x, self.size.y, self.size.x, self.size.y]);
        let limits = first_samples_from(f32x4::from_array([left, top, right, bottom]), counts);
        let [first_column, first_row, end_column, end_row] = limits.to_array();
        if (first_row >= end_row) | (first_column >= end_column) {
            return;
        }
        let is_small =
            (right - left <= LANES as f32 - 1.0) & (bottom - top <= MAX_SMALL_ROWS as f32);
        if is_small {
            self.draw_small([a, b, c], high.z, first_column, [first_row, end_row]);
        } else {
            self.draw_large([a, b, c], [first_row, end_row]);
        }
    }

    /// Keeps the nearer of each of the eight samples from a column on, and of its value in `drawn`.
    #[inline]
    fn merge(&mut self, row: i32, column: i32, drawn: i16x8) {
        let samples = &mut self.samples[row as usize * self.stride + column as usize..][..LANES];
        let nearest = load(samples).max(drawn);
        samples.copy_from_slice(nearest.as_array());
    }

    /// Tests one vector of each row against the three edge functions.
    #[inline]
    fn draw_small(
        &mut self,
        [a, b, c]: GridTriangle,
        depth: f32,
        column: i32,
        [first_row, end_row]: [i32; 2],
    ) {
        let corner = self.first_sample + Vec2::new(column as f32, first_row as f32);
        let x = Vec4::new(a.x, b.x, c.x, a.x) - corner.x;
        let y = Vec4::new(a.y, b.y, c.y, a.y) - corner.y;
        // Lanes 0 to 2 are the edges. Their functions add up to twice the signed area.
        let at_corner = x * y.yzxy() - y * x.yzxy();
        let orientation = 1_f32.copysign(at_corner.x + at_corner.y + at_corner.z);
        let at_corner = orientation * at_corner;
        let per_column = orientation * (y - y.yzxy());
        let per_row = orientation * (x.yzxy() - x);

        let along_row = |edge: usize| COLUMNS * per_column[edge] + at_corner[edge];
        let mut inside = [along_row(0), along_row(1), along_row(2)];
        let value = i16x8::splat(self.scale.value(depth) as i16);
        for row in first_row..end_row {
            let is_inside = inside[0]
                .fast_min(inside[1])
                .fast_min(inside[2])
                .simd_ge(0.0);
            let is_inside = i16x8::from_i32x8_saturate(bytemuck::cast(is_inside));
            self.merge(
                row,
                column,
                is_inside.select(value, i16x8::splat(UNCOVERED)),
            );
            for (edge, function) in inside.iter_mut().enumerate() {
                *function += per_row[edge];
            }
        }
    }

    /// Finds the two ends of each row, four rows at a time, and fills what is between them.
    fn draw_large(&mut self, [a, b, c]: GridTriangle, [first_row, end_row]: [i32; 2]) {
        // From here on, a corner is counted in samples, and has its value as z.
        let in_band = |corner: Vec3A| {
            let position = corner.xy() - self.first_sample;
            Vec3A::new(position.x, position.y, self.scale.value(corner.z))
        };
        let by_height = |a: Vec3A, b: Vec3A| if a.y <= b.y { (a, b) } else { (b, a) };
        let (a, b) = by_height(in_band(a), in_band(b));
        let (b, bottom) = by_height(b, in_band(c));
        let (top, middle) = by_height(a, b);

        let normal = (middle - top).cross(bottom - top);
        let gradient = -normal.xy() / normal.z;
        if !gradient.is_finite() {
            return;
        }
        // The plane is lowered to the least that it has within a point of each sample.
        let at_top = top.z - gradient.abs().element_sum();
        let least = f32x8::splat(top.min(middle).min(bottom).z);
        let ceiling = f32x8::splat(i16::MAX.into());
        let along_vector = COLUMNS * gradient.x;
        let vector_step = f32x8::splat(LANES as f32 * gradient.x);
        let width = f32x4::splat(self.size.x);

        let slope = |from: Vec3A, to: Vec3A| (to.x - from.x) / (to.y - from.y);
        let [long_slope, upper_slope, lower_slope] = [
            slope(top, bottom),
            slope(top, middle),
            slope(middle, bottom),
        ];
        for first in (first_row..end_row).step_by(4) {
            let y = ROWS + first as f32;
            let on_long = (y - top.y) * long_slope + top.x;
            let on_upper = (y - top.y) * upper_slope + top.x;
            let on_lower = (y - middle.y) * lower_slope + middle.x;
            let on_short = y.simd_lt(middle.y).select(on_upper, on_lower);
            let starts = first_samples_from(on_long.fast_min(on_short), width);
            let ends = first_samples_from(on_long.fast_max(on_short), width).to_array();
            let at_starts = (y - top.y) * gradient.y
                + (f32x4::from_i32x4(starts) - top.x) * gradient.x
                + at_top;

            for (lane, row) in (0..4).zip(first..end_row) {
                let mut column = starts.as_array()[lane];
                let mut values = along_vector + at_starts.as_array()[lane];
                // An empty row is drawn too, with no lanes, which spares a mispredicted jump.
                loop {
                    let rounded = values.fast_max(least).fast_min(ceiling).fast_trunc_int();
                    let drawn = i16x8::from_i32x8_saturate(rounded);
                    let is_inside = lanes_before(ends[lane] - column);
                    self.merge(
                        row,
                        column,
                        is_inside.select(drawn, i16x8::splat(UNCOVERED)),
                    );
                    column += LANES as i32;
                    if column >= ends[lane] {
                        break;
                    }
                    values += vector_step;
                }
            }
        }
    }
}
