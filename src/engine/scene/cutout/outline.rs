//! The outline of a texture's opaque region: marching squares over its alpha, then simplification.
//!
//! Positions are in texels. The outline is traced once, on one *tile*: the period of the wrapped
//! texture. Lines that leave a tile end exactly where the next tile's lines start.

use std::collections::BTreeMap;

use glam::{DVec2, Vec2, dvec2, vec2};
use rstar::primitives::Line;
use rstar::{AABB, RTree};

use crate::base::polygon::{crosses_to_the_left, signed_area};
use crate::base::polyline;
use crate::engine::scene::asset::{PatchTexture, TextureWrap};

/// How far a clamped texture's tile reaches past the picture, in texels.
const CLAMPED_REACH: f32 = 1e6;
/// A crossing stays this far from a texel's centre, so that no two crossings coincide.
const MIN_CROSSING_FRACTION: f32 = 0.01;
/// The most passes of binomial smoothing, which take the stairs out of an alpha that is only 0 or 1.
const MAX_SMOOTHING_PASSES: usize = 40;
/// Smoothing may move even an anti-aliased edge by this many texels, which evens out its noise.
const MIN_UNCERTAINTY: f32 = 0.2;
/// Two successive crossings are nearer than this, in texels, except past a clamped edge.
const MAX_CROSSING_GAP: f32 = 3.0;
/// A speck or a pinhole is dropped if its area is under this many squares of the tolerance.
const MIN_RING_AREA: f32 = 4.0;

/// A straight piece of an outline. The opaque side is on its left, with y taken as up.
pub type OutlineSegment = [DVec2; 2];

/// The grid of samples along one axis of a tile.
#[derive(Clone)]
struct TileAxis {
    /// Each sample's position, and the index of its texel before wrapping.
    samples: Vec<(f32, i64)>,
    /// The distance between tiles. A clamped axis has only one tile.
    period: Option<f64>,
}

impl TileAxis {
    fn new(size: u32, wrap: TextureWrap) -> Self {
        let size = i64::from(size);
        let period = match wrap {
            TextureWrap::Repeat => Some(size),
            TextureWrap::Mirror => Some(2 * size),
            TextureWrap::Clamp => None,
        };
        let last = period.unwrap_or(size - 1);
        let mut samples: Vec<_> = (0..=last).map(|i| (i as f32 + 0.5, i)).collect();
        if period.is_none() {
            samples.insert(0, (-CLAMPED_REACH, 0));
            samples.push((CLAMPED_REACH, last));
        }
        Self {
            samples,
            period: period.map(|period| period as f64),
        }
    }

    fn start(&self) -> f32 {
        let (position, _) = self.samples[0];
        position
    }

    /// The number of the tile that holds `position`.
    fn tile_at(&self, position: f64) -> i64 {
        let from_start = position - f64::from(self.start());
        self.period
            .map_or(0, |period| (from_start / period).floor() as i64)
    }

    fn offset_of(&self, tile: i64) -> f64 {
        tile as f64 * self.period.unwrap_or_default()
    }
}

/// A side of a cell of the grid: the indices of its two samples, in ascending order.
type CellSide = [[usize; 2]; 2];

/// The isolines of a texture's alpha, before simplification.
pub struct AlphaContours {
    axes: [TileAxis; 2],
    /// Each is a ring that repeats its first point, or runs from one edge of the tile to another.
    lines: Vec<Vec<Vec2>>,
    /// Whether the tile's first sample is opaque.
    starts_opaque: bool,
}

impl AlphaContours {
    /// Traces the edge of the region whose alpha, from 0 to 1, is at least `cutoff`.
    pub fn new(texture: &PatchTexture, cutoff: f32) -> Self {
        let (width, height) = texture.picture.dimensions();
        let [wrap_u, wrap_v] = texture.wraps;
        let axes = [TileAxis::new(width, wrap_u), TileAxis::new(height, wrap_v)];
        let excess = |[i, j]: [usize; 2]| {
            let [.., alpha] = texture.texel([axes[0].samples[i].1, axes[1].samples[j].1]);
            f32::from(alpha) - cutoff * 255.0
        };
        let position = |[i, j]: [usize; 2]| vec2(axes[0].samples[i].0, axes[1].samples[j].0);
        let crossing = |[from, to]: CellSide| {
            let fraction = excess(from) / (excess(from) - excess(to));
            let fraction = fraction.clamp(MIN_CROSSING_FRACTION, 1.0 - MIN_CROSSING_FRACTION);
            let jump = (excess(from) - excess(to)).abs() / 255.0;
            SideCrossing {
                // This form leaves the coordinate that both samples share exactly as it is.
                position: position(from) + fraction * (position(to) - position(from)),
                uncertainty: (jump / 2.0).max(MIN_UNCERTAINTY),
            }
        };

        let mut next_side = BTreeMap::new();
        for j in 1..axes[1].samples.len() {
            for i in 1..axes[0].samples.len() {
                let corners = [[i - 1, j - 1], [i, j - 1], [i, j], [i - 1, j]];
                march_cell(corners, corners.map(excess), &mut next_side);
            }
        }
        let mut lines = Vec::new();
        for sides in link_sides(next_side) {
            lines.push(smoothed(&Vec::from_iter(sides.into_iter().map(crossing))));
        }
        Self {
            starts_opaque: excess([0, 0]) >= 0.0,
            axes,
            lines,
        }
    }

    /// The outline that stays within `tolerance` texels of these contours.
    pub fn simplified(&self, tolerance: f32) -> AlphaOutline {
        let mut segments = Vec::new();
        let mut left_crossings = Vec::new();
        for line in &self.lines {
            let points = polyline::simplify(line, tolerance);
            let ends = [points[0], points[points.len() - 1]];
            if ends[0] != ends[1] {
                let on_left = ends.iter().filter(|end| end.x == self.axes[0].start());
                left_crossings.extend(on_left.map(|end| f64::from(end.y)));
            } else {
                let area = signed_area(points.iter().map(|point| point.as_dvec2())).abs() as f32;
                if area < MIN_RING_AREA * tolerance * tolerance {
                    continue;
                }
            }
            for [from, to] in points.array_windows() {
                segments.push(Line::new(from.as_dvec2().into(), to.as_dvec2().into()));
            }
        }
        left_crossings.sort_by(f64::total_cmp);
        AlphaOutline {
            axes: self.axes.clone(),
            segments: RTree::bulk_load(segments),
            left_crossings,
            starts_opaque: self.starts_opaque,
        }
    }
}

/// Records the contours across one cell, as the side where each starts and the side where it ends.
///
/// The `corners` run anticlockwise. `excess` is the alpha above the cutoff at each.
fn march_cell(
    corners: [[usize; 2]; 4],
    excess: [f32; 4],
    next_side: &mut BTreeMap<CellSide, CellSide>,
) {
    let is_opaque = |corner: usize| excess[corner % 4] >= 0.0;
    let side = |index: usize| {
        let from = corners[index % 4];
        let to = corners[(index + 1) % 4];
        [from.min(to), from.max(to)]
    };
    for start in (0..4).filter(|&index| is_opaque(index) && !is_opaque(index + 1)) {
        // A saddle has two possible ends. The next one joins its two opaque corners.
        let is_centre_opaque = excess.iter().sum::<f32>() >= 0.0;
        let steps = if is_centre_opaque {
            [1, 2, 3]
        } else {
            [3, 2, 1]
        };
        let end = steps
            .into_iter()
            .map(|step| start + step)
            .find(|&index| !is_opaque(index) && is_opaque(index + 1));
        next_side.extend(end.map(|end| (side(start), side(end))));
    }
}

/// Links the pieces of contour into lines. A ring repeats its first side.
fn link_sides(mut next_side: BTreeMap<CellSide, CellSide>) -> Vec<Vec<CellSide>> {
    let mut ends: Vec<CellSide> = next_side.values().copied().collect();
    ends.sort_unstable();
    // The open lines go first, so that none is entered in its middle.
    let mut starts: Vec<CellSide> = next_side.keys().copied().collect();
    starts.sort_by_cached_key(|side| ends.binary_search(side).is_ok());

    let mut lines = Vec::new();
    for start in starts {
        let mut line = vec![start];
        while let Some(next) = next_side.remove(&line[line.len() - 1]) {
            line.push(next);
        }
        if line.len() > 1 {
            lines.push(line);
        }
    }
    lines
}

/// A point where a contour crosses the side of a cell.
#[derive(Clone, Copy)]
struct SideCrossing {
    position: Vec2,
    /// How far the true edge may be from `position`. An alpha that jumps from 0 to 1 only tells
    /// between which two texels it lies.
    uncertainty: f32,
}

/// Smooths a line, and keeps each point within its uncertainty (Gibson's constrained surface nets).
/// The ends of an open line stay, so that it still meets the next tile's.
fn smoothed(crossings: &[SideCrossing]) -> Vec<Vec2> {
    /// A line gets a pass for each so many of its points, so that a small ring does not shrink.
    const POINTS_PER_PASS: usize = 12;
    let mut line: Vec<Vec2> = crossings.iter().map(|it| it.position).collect();
    let last = line.len() - 1;
    let is_ring = line[0] == line[last];
    let mut before = line.clone();
    for _ in 0..MAX_SMOOTHING_PASSES.min(line.len() / POINTS_PER_PASS) {
        before.copy_from_slice(&line);
        for index in usize::from(!is_ring)..last {
            let previous = before[(index + last - 1) % last];
            let own = before[index];
            let next = before[index + 1];
            if own.distance(previous).max(own.distance(next)) < MAX_CROSSING_GAP {
                let crossing = crossings[index];
                let offset = (previous + 2.0 * own + next) / 4.0 - crossing.position;
                line[index] = crossing.position + offset.clamp_length_max(crossing.uncertainty);
            }
        }
        if is_ring {
            line[last] = line[0];
        }
    }
    line
}

/// The simplified outline of a texture's opaque region, repeated over the whole plane.
pub struct AlphaOutline {
    axes: [TileAxis; 2],
    /// The segments of one tile.
    segments: RTree<Line<[f64; 2]>>,
    /// The heights at which the outline meets the tile's left edge, in ascending order.
    left_crossings: Vec<f64>,
    starts_opaque: bool,
}

impl AlphaOutline {
    /// Whether `point` is in the opaque region. This counts the crossings on the way from the tile's
    /// first sample: along its left edge, and then across.
    pub fn contains(&self, point: DVec2) -> bool {
        let tile = [0, 1].map(|axis| self.axes[axis].tile_at(point[axis]));
        let point = point - self.offset_of(tile);
        let along_edge = self.left_crossings.partition_point(|&y| y < point.y);
        let row_start = point.with_x(self.axes[0].start().into());
        let across = self
            .segments_in_tile([row_start, point])
            .filter(|&segment| crosses_to_the_left(segment, point))
            .count();
        self.starts_opaque != ((along_edge + across) % 2 == 1)
    }

    /// For each tile that the box between two corners touches, the segments that may be in the box.
    pub fn segments_by_tile(
        &self,
        [low, high]: [DVec2; 2],
    ) -> impl Iterator<Item = impl Iterator<Item = OutlineSegment>> {
        let tiles = move |axis: usize| {
            self.axes[axis].tile_at(low[axis])..=self.axes[axis].tile_at(high[axis])
        };
        let rows = (self.segments.size() > 0).then(|| tiles(1));
        rows.into_iter()
            .flatten()
            .flat_map(move |row| tiles(0).map(move |column| self.offset_of([column, row])))
            .map(move |offset| {
                self.segments_in_tile([low - offset, high - offset])
                    .map(move |segment| segment.map(|end| end + offset))
            })
    }

    fn offset_of(&self, [column, row]: [i64; 2]) -> DVec2 {
        dvec2(self.axes[0].offset_of(column), self.axes[1].offset_of(row))
    }

    fn segments_in_tile(&self, [a, b]: [DVec2; 2]) -> impl Iterator<Item = OutlineSegment> {
        self.segments
            .locate_in_envelope_intersecting(AABB::from_corners(a.into(), b.into()))
            .map(|line| [line.from.into(), line.to.into()])
    }
}
