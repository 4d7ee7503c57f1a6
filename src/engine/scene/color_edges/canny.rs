//! Traces the sharp edges in a texture, by Canny's detector with Devernay's sub-texel positions.
//!
//! An edge's contrast is the height of its step, less what a gradient or the grain around it
//! explains. Where three colours meet, a line may stop a texel or two short.

use glam::{IVec2, Vec2, Vec3, ivec2};

use super::contrast::{self, MIN_CONTRAST};
use crate::engine::mesh::{Turning, link_edges};
use crate::engine::scene::asset::PatchTexture;
use crate::engine::scene::surface_color::rgb;

/// The texture is continued by this many samples on each side, so that lines run across its repeats.
const MARGIN: i32 = 16;
/// Filters read no farther than this from a sample.
const FILTER_REACH: i32 = 7;
/// A binomial filter, close to a Gaussian of one sample.
const BLUR: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];
/// The steepest slope of a blurred step of height 1, by central differences.
const STEP_SLOPE: f32 = 0.3125;
/// The colours on the two sides of an edge are read this many samples from it.
const SIDE_DISTANCE: f32 = 2.5;
/// Grain is measured in squares of this many samples a side.
const GRAIN_BLOCK: i32 = 16;
/// The slopes of noise seldom reach this multiple of their lower quartile.
const GRAIN_FACTOR: f32 = 4.0;
/// A contour of the first length, in samples, is dropped. From the second it has its whole contrast.
const LENGTH_FADE: [f32; 2] = [7.0, 16.0];
/// The passes of Taubin's filter over a contour, which flatten staircases without shrinking loops.
const SMOOTHING_PASSES: usize = 24;
/// Smoothing moves no point farther than this, in samples, so that corners stay.
const MAX_SMOOTHING_SHIFT: f32 = 0.6;
/// Contrast is averaged over this many points on each side, so that a line does not break up.
const CONTRAST_WINDOW: usize = 8;

/// A point on an edge.
#[derive(Clone, Copy)]
pub struct Edgel {
    /// In samples from the texture's top left. It may lie a little outside the texture.
    pub position: Vec2,
    pub contrast: f32,
    tangent: Vec2,
}

/// The samples along each side of a texture. Each texel has one, unless the texture is so small
/// that its texels are meant as squares.
pub fn sample_counts(texture: &PatchTexture) -> IVec2 {
    const MAX_BLOCKY_SIDE: i32 = 16;
    const BLOCKY_SAMPLES: i32 = 128;
    texture.size().as_ivec2().map(|side| match side {
        1..=MAX_BLOCKY_SIDE => side * (BLOCKY_SAMPLES / side),
        _ => side,
    })
}

/// The contours of a texture. With `has_alpha`, there are none beside transparent texels.
pub fn trace(texture: &PatchTexture, has_alpha: bool) -> Vec<Vec<Edgel>> {
    let picture = BlurredPicture::new(texture, has_alpha);
    let slopes: Vec<f32> = picture.cells(0).map(|cell| picture.slope(cell)).collect();
    let grain = picture.grain(&slopes);
    let mut edgels = Vec::new();
    let mut edgel_of_cell = vec![u32::MAX; slopes.len()];
    let mut cells = Vec::new();
    for cell in picture.cells(FILTER_REACH) {
        if let Some(edgel) = picture.edgel(cell, &slopes, &grain) {
            edgel_of_cell[picture.index(cell)] = edgels.len() as u32;
            edgels.push(edgel);
            cells.push(cell);
        }
    }

    let neighbours_of = |(edgel, &cell): (&Edgel, &IVec2)| {
        nearest_each_way(edgel, &edgels, |step| {
            edgel_of_cell[picture.index(cell + step)]
        })
    };
    let neighbours: Vec<[u32; 2]> = edgels.iter().zip(&cells).map(neighbours_of).collect();
    // Only edgels that choose each other are linked, so no contour branches.
    let mut pairs = Vec::new();
    for (index, chosen) in (0..).zip(&neighbours) {
        for &other in chosen {
            let theirs = neighbours.get(other as usize);
            if index < other && theirs.is_some_and(|theirs| theirs.contains(&index)) {
                pairs.push([index, other]);
            }
        }
    }
    let positions: Vec<Vec3> = edgels.iter().map(|it| it.position.extend(0.0)).collect();
    let mut contours = Vec::new();
    for chain in link_edges(&positions, &pairs, |pair| pair, Turning::IfForced) {
        let first = chain.links[0];
        let mut contour = vec![edgels[first.edge[usize::from(first.reversed)] as usize]];
        for link in &chain.links {
            contour.push(edgels[link.edge[usize::from(!link.reversed)] as usize]);
        }
        if settle_contrast(&mut contour) {
            smooth(&mut contour, chain.closed);
            contours.push(contour);
        }
    }
    contours
}

/// The indices of the nearest edgels behind and ahead of `edgel`, or `u32::MAX` for none.
fn nearest_each_way(edgel: &Edgel, edgels: &[Edgel], index_at: impl Fn(IVec2) -> u32) -> [u32; 2] {
    /// A neighbour lies within 60° of the tangent.
    const MIN_COSINE: f32 = 0.5;
    let mut nearest = [(f32::MAX, u32::MAX); 2];
    for step in (-2..=2).flat_map(|y| (-2..=2).map(move |x| ivec2(x, y))) {
        let index = index_at(step);
        let Some(other) = edgels.get(index as usize) else {
            continue;
        };
        let offset = other.position - edgel.position;
        let ahead = offset.dot(edgel.tangent);
        let distance = offset.length();
        let best = &mut nearest[usize::from(ahead > 0.0)];
        if ahead.abs() > MIN_COSINE * distance && distance < best.0 {
            *best = (distance, index);
        }
    }
    nearest.map(|(_, index)| index)
}

/// Evens out a contour's contrast, and lowers that of a short one. Returns whether any is left.
fn settle_contrast(contour: &mut [Edgel]) -> bool {
    let steps = contour.array_windows();
    let length: f32 = steps.map(|[a, b]| a.position.distance(b.position)).sum();
    let [shortest, full] = LENGTH_FADE;
    let fade = ((length - shortest) / (full - shortest)).clamp(0.0, 1.0);
    let own: Vec<f32> = contour.iter().map(|edgel| edgel.contrast).collect();
    for (i, edgel) in contour.iter_mut().enumerate() {
        let window =
            &own[i.saturating_sub(CONTRAST_WINDOW)..own.len().min(i + CONTRAST_WINDOW + 1)];
        edgel.contrast = fade * window.iter().sum::<f32>() / window.len() as f32;
    }
    contour.iter().any(|edgel| edgel.contrast >= MIN_CONTRAST)
}

fn smooth(contour: &mut [Edgel], closed: bool) {
    /// Taubin's λ and μ.
    const FACTORS: [f32; 2] = [0.6, -0.5];
    let last = contour.len() - 1;
    let mut points: Vec<Vec2> = contour.iter().map(|edgel| edgel.position).collect();
    let mut before = points.clone();
    for factor in FACTORS.into_iter().cycle().take(2 * SMOOTHING_PASSES) {
        before.copy_from_slice(&points);
        for i in 1..last {
            points[i] = before[i].lerp(before[i - 1].midpoint(before[i + 1]), factor);
        }
        if closed {
            points[0] = before[0].lerp(before[last - 1].midpoint(before[1]), factor);
            points[last] = points[0];
        }
    }
    for (edgel, point) in contour.iter_mut().zip(points) {
        edgel.position += (point - edgel.position).clamp_length_max(MAX_SMOOTHING_SHIFT);
    }
}

/// A texture with its margin, in perceptual colours.
struct BlurredPicture {
    size: IVec2,
    colors: Vec<Vec3>,
    is_opaque: Vec<bool>,
}

impl BlurredPicture {
    fn new(texture: &PatchTexture, has_alpha: bool) -> Self {
        let counts = sample_counts(texture);
        let samples_per_texel = counts / texture.size().as_ivec2();
        let mut picture = Self {
            size: counts + 2 * MARGIN,
            colors: Vec::new(),
            is_opaque: Vec::new(),
        };
        // Most texels of a drawn texture repeat the one before.
        let mut previous = ([0; 4], contrast::perceptual(Vec3::ZERO));
        for cell in picture.cells(0) {
            let position = (cell - MARGIN).div_euclid(samples_per_texel);
            let texel = texture.texel(position.as_i64vec2().into());
            if texel != previous.0 {
                previous = (texel, contrast::perceptual(rgb(texel)));
            }
            picture.colors.push(previous.1);
            picture.is_opaque.push(!has_alpha || texel[3] >= 128);
        }
        for stride in [1, picture.size.x as usize] {
            let sharp = picture.colors.clone();
            for i in 2 * stride..sharp.len() - 2 * stride {
                picture.colors[i] = BLUR[0] * (sharp[i - 2 * stride] + sharp[i + 2 * stride])
                    + BLUR[1] * (sharp[i - stride] + sharp[i + stride])
                    + BLUR[2] * sharp[i];
            }
        }
        picture
    }

    /// The cells that are at least `inset` from the border, row by row.
    fn cells(&self, inset: i32) -> impl Iterator<Item = IVec2> + use<> {
        let end = self.size - inset;
        (inset..end.y).flat_map(move |y| (inset..end.x).map(move |x| ivec2(x, y)))
    }

    fn index(&self, cell: IVec2) -> usize {
        (cell.y * self.size.x + cell.x) as usize
    }

    /// The change of colour for a step along x, and for one along y. The border has none.
    fn derivatives(&self, cell: IVec2) -> [Vec3; 2] {
        if cell.min_element() == 0 || (self.size - cell).min_element() == 1 {
            return [Vec3::ZERO; 2];
        }
        let i = self.index(cell);
        let along = |stride: usize| (self.colors[i + stride] - self.colors[i - stride]) / 2.0;
        [along(1), along(self.size.x as usize)]
    }

    fn slope(&self, cell: IVec2) -> f32 {
        let [dx, dy] = self.derivatives(cell);
        (dx.length_squared() + dy.length_squared()).sqrt()
    }

    /// For each block, the height of the steps that its grain makes. A few edges leave most of a
    /// block flat, and grain does not.
    fn grain(&self, slopes: &[f32]) -> Vec<f32> {
        let block_count = self.block_of(self.size - 1) + 1;
        let mut by_block = vec![Vec::new(); block_count];
        for (cell, &slope) in self.cells(0).zip(slopes) {
            by_block[self.block_of(cell)].push(slope);
        }
        let height = |mut slopes: Vec<f32>| {
            GRAIN_FACTOR * contrast::quantile(&mut slopes, 0.25) / STEP_SLOPE
        };
        by_block.into_iter().map(height).collect()
    }

    fn block_of(&self, cell: IVec2) -> usize {
        let columns = (self.size.x - 1) / GRAIN_BLOCK + 1;
        (cell.y / GRAIN_BLOCK * columns + cell.x / GRAIN_BLOCK) as usize
    }

    /// The edgel in a cell, if the slope peaks there and belongs to a step.
    fn edgel(&self, cell: IVec2, slopes: &[f32], grain: &[f32]) -> Option<Edgel> {
        let i = self.index(cell);
        if slopes[i] < STEP_SLOPE * MIN_CONTRAST {
            return None;
        }
        // The direction of the fastest change, from Di Zenzo's structure tensor.
        let [dx, dy] = self.derivatives(cell);
        let doubled = Vec2::new(dx.length_squared() - dy.length_squared(), 2.0 * dx.dot(dy));
        let (axis, stride) = if doubled.x >= 0.0 {
            (Vec2::X, 1)
        } else {
            (Vec2::Y, self.size.x as usize)
        };
        let [before, peak, after] = [slopes[i - stride], slopes[i], slopes[i + stride]];
        if peak <= before || peak < after {
            return None;
        }
        let normal = Vec2::from_angle(doubled.to_angle() / 2.0);
        let shift = 0.5 * (after - before) / ((peak - before) + (peak - after));
        let position = cell.as_vec2() + shift * axis;

        let sides = |distance: f32| {
            [distance, -distance].map(|it| self.index((position + it * normal).round().as_ivec2()))
        };
        let change = |[a, b]: [usize; 2]| self.colors[a] - self.colors[b];
        let near_sides = sides(SIDE_DISTANCE);
        if !near_sides.iter().all(|&side| self.is_opaque[side]) {
            return None;
        }
        // Over twice the distance a gradient changes twice as much, and a step no more.
        let near = change(near_sides);
        let without_gradient = 2.0 * near - change(sides(2.0 * SIDE_DISTANCE));
        let height = near.length().min(without_gradient.length());
        let contrast = height - grain[self.block_of(cell)];
        (contrast >= MIN_CONTRAST).then(|| Edgel {
            position: position + 0.5 - MARGIN as f32,
            contrast,
            tangent: normal.perp(),
        })
    }
}
