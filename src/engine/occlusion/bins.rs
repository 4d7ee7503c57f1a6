//! Bins: for each cell of the grid, the things that reach into it.
//!
//! An entry holds bounds in 16-bit numbers, so one SIMD comparison tests eight entries. Bounds are
//! rounded outwards, so a search may find too much, but never too little.

use glam::{IVec2, Vec2, vec2};
use rayon::prelude::*;
use wide::{f32x4, i16x8};

use super::triangle::{BandRanges, ViewTriangle};
use super::view_space::{GridBox, ViewSpace};
use crate::base::bits::set_bits;

/// A cell has the area of this many items, if they are spread evenly.
const ITEMS_PER_CELL: f32 = 3.0;
/// The range of a cell's side, in points.
const CELL_SIZES: [f32; 2] = [3.0, 24.0];
/// The rows of cells that one task fills.
const BAND_ROWS: usize = 8;
const LANES: usize = 8;
/// Triangles grow by this many points, to cover rounding.
const GROWTH_POINTS: f32 = 0.02;
/// A quantized depth keeps the bits of an `f32` from this one up. Its 16 bits then span 16 octaves.
const DEPTH_SHIFT: u32 = 11;
/// A search remembers this many of the items that it has found, so as not to give them again.
const RECENT_ITEMS: usize = 64;
/// A search hands on its items in batches of up to this many.
const BATCH_ITEMS: usize = 32;

/// The least and the greatest x, the least and the greatest y, the nearest depth, and the low and
/// the high half of the item's number. The last lane is unused.
type BinEntry = [i16; LANES];
/// Eight entries, transposed: each vector holds one of their fields.
type EntryBlock = [i16x8; LANES];

/// The cells of the bins, and the conversion of positions and depths to 16 bits.
#[derive(Clone, Copy)]
struct BinLayout {
    /// The top left corner of the first cell.
    origin: Vec2,
    cell_size: f32,
    cells_per_point: f32,
    /// The number of columns and rows.
    size: IVec2,
    steps_per_point: f32,
    /// The bits of the greatest depth.
    farthest_bits: u32,
}

impl BinLayout {
    /// The column or the row that holds a coordinate, or else the nearest one.
    #[inline]
    fn cell(self, axis: usize, coordinate: f32) -> usize {
        let cell = ((coordinate - self.origin[axis]) * self.cells_per_point) as i32;
        cell.max(0).min(self.size[axis] - 1) as usize
    }

    #[inline]
    fn top_of(self, row: usize) -> f32 {
        self.origin.y + row as f32 * self.cell_size
    }

    #[inline]
    fn position(self, coordinate: f32) -> i16 {
        (coordinate * self.steps_per_point) as i16
    }

    /// The left, top, right and bottom of a rectangle, each in all the lanes of a vector.
    #[inline]
    fn splat_rectangle(self, [low, high]: [Vec2; 2]) -> [i16x8; 4] {
        let steps = f32x4::from_array([low.x, low.y, high.x, high.y]) * self.steps_per_point;
        let clamped = steps
            .fast_max(f32x4::splat(i16::MIN.into()))
            .fast_min(f32x4::splat(i16::MAX.into()));
        let [left, top, right, bottom] = clamped.fast_trunc_int().to_array();
        let splat = |step: i32| i16x8::splat(step as i16);
        [splat(left), splat(top), splat(right), splat(bottom)]
    }

    #[inline]
    fn depth(self, depth: f32) -> i16 {
        let steps = self.farthest_bits.saturating_sub(depth.max(0.0).to_bits()) >> DEPTH_SHIFT;
        i16::MAX.saturating_sub_unsigned(steps.min(u16::MAX.into()) as u16)
    }
}

/// The entries of some rows of cells, sorted by cell.
#[derive(Default)]
struct BinBand {
    /// Where each cell's entries start, row by row. One more number ends the last cell. It is empty
    /// if there are no entries.
    cell_starts: Vec<u32>,
    blocks: Vec<EntryBlock>,
}

/// Collects the entries of one band.
pub struct BandBuilder<'a> {
    space: &'a ViewSpace,
    layout: BinLayout,
    first_row: usize,
    /// The y of the band's upper and lower edge.
    edges: [f32; 2],
    /// Each entry with the first and the last of the cells in one row that get it.
    runs: Vec<([u32; 2], BinEntry)>,
}

/// A spatial index of triangles and boxes, by their place in the picture.
pub struct Bins {
    layout: BinLayout,
    bands: Vec<BinBand>,
}

impl BandBuilder<'_> {
    #[inline]
    pub fn overlaps(&self, bounds: &GridBox) -> bool {
        let [top, bottom] = self.edges;
        (bounds.high.y >= top) & (bounds.low.y <= bottom)
    }

    pub fn add_box(&mut self, item: u32, bounds: &GridBox) {
        self.add(item, bounds, |_| [bounds.low.x, bounds.high.x]);
    }

    #[inline]
    pub fn add_triangle(&mut self, item: u32, triangle: &ViewTriangle) {
        let bounds = &triangle.bounds;
        let cell_size = self.layout.cell_size;
        let is_small = (bounds.high - bounds.low).min_element() < cell_size;
        if is_small {
            return self.add_box(item, bounds);
        }
        let ranges = BandRanges::new(triangle, self.space, GROWTH_POINTS);
        self.add(item, bounds, |top| {
            let [left, right] = ranges.in_band(top, top + cell_size);
            [left.max(bounds.low.x), right.min(bounds.high.x)]
        });
    }

    /// `range_in_row` is given the top of a row of cells, and gives the item's range of x there.
    #[inline]
    fn add(&mut self, item: u32, bounds: &GridBox, range_in_row: impl Fn(f32) -> [f32; 2]) {
        let layout = self.layout;
        let first_row = layout.cell(1, bounds.low.y).max(self.first_row);
        let end_row = (layout.cell(1, bounds.high.y) + 1).min(self.first_row + BAND_ROWS);
        let top = layout.position(bounds.low.y);
        let bottom = layout.position(bounds.high.y);
        let depth = layout.depth(bounds.nearest);
        for row in first_row..end_row {
            let [left, right] = range_in_row(layout.top_of(row));
            if left > right {
                continue;
            }
            let entry = [
                layout.position(left),
                layout.position(right),
                top,
                bottom,
                depth,
                item as i16,
                (item >> u16::BITS) as i16,
                0,
            ];
            let row_start = (row - self.first_row) * layout.size.x as usize;
            let cell = |x: f32| (row_start + layout.cell(0, x)) as u32;
            let cells = [cell(left), cell(right)];
            self.runs.push((cells, entry));
        }
    }

    /// Sorts the entries by cell, with a counting sort that keeps their order within a cell.
    fn finish(self) -> BinBand {
        /// Fills the last block. Its box is inside out, so no search finds it.
        const NO_ENTRY: BinEntry = [i16::MAX, i16::MIN, i16::MAX, i16::MIN, i16::MAX, 0, 0, 0];
        if self.runs.is_empty() {
            return BinBand::default();
        }
        let mut cell_starts = vec![0_u32; BAND_ROWS * self.layout.size.x as usize + 1];
        for &([first, last], _) in &self.runs {
            for cell in first..last + 1 {
                cell_starts[cell as usize] += 1;
            }
        }
        // The prefix sum gives each cell's end. Filling backwards then moves that to its start.
        let mut total = 0;
        for start in &mut cell_starts {
            total += *start;
            *start = total;
        }
        let mut blocks = vec![[i16x8::from(NO_ENTRY); LANES]; (total as usize).div_ceil(LANES)];
        let entries = blocks.as_flattened_mut();
        for &([first, last], entry) in self.runs.iter().rev() {
            for cell in first..last + 1 {
                let start = &mut cell_starts[cell as usize];
                *start -= 1;
                entries[*start as usize] = entry.into();
            }
        }
        for block in &mut blocks {
            *block = i16x8::transpose(*block);
        }
        BinBand {
            cell_starts,
            blocks,
        }
    }
}

impl Bins {
    /// Bins for `count` items within `bounds`. `fill` adds those that overlap one band.
    pub fn new(
        space: &ViewSpace,
        bounds: GridBox,
        count: usize,
        fill: impl Fn(&mut BandBuilder) + Sync,
    ) -> Self {
        let origin = bounds.low.clamp(Vec2::ZERO, space.size);
        let extent = (bounds.high.min(space.size) - origin).max(Vec2::ZERO);
        let cell_area = ITEMS_PER_CELL * extent.element_product() / count.max(1) as f32;
        let cell_size = cell_area.sqrt().clamp(CELL_SIZES[0], CELL_SIZES[1]);
        let layout = BinLayout {
            origin,
            cell_size,
            cells_per_point: cell_size.recip(),
            size: (extent / cell_size).as_ivec2() + 1,
            steps_per_point: f32::from(i16::MAX - 1) / space.size.max_element(),
            farthest_bits: bounds.farthest.max(0.0).to_bits(),
        };
        let build_band = |band: usize| {
            let first_row = band * BAND_ROWS;
            let mut builder = BandBuilder {
                space,
                layout,
                first_row,
                edges: [first_row, first_row + BAND_ROWS].map(|row| layout.top_of(row)),
                runs: Vec::new(),
            };
            fill(&mut builder);
            builder.finish()
        };
        let bands = (0..(layout.size.y as usize).div_ceil(BAND_ROWS)).into_par_iter();
        Self {
            layout,
            bands: bands.with_max_len(1).map(build_band).collect(),
        }
    }

    /// Whether `accept` holds for any batch of the items that come within `padding` of a segment on
    /// the grid, and are no deeper than `farthest`. An item may come more than once.
    #[inline]
    pub fn any_near_segment(
        &self,
        [a, b]: [Vec2; 2],
        padding: f32,
        farthest: f32,
        mut accept: impl FnMut(&mut [u32]) -> bool,
    ) -> bool {
        let low = a.min(b) - padding;
        let high = a.max(b) + padding;
        let layout = self.layout;
        let first_row = layout.cell(1, low.y);
        let last_row = layout.cell(1, high.y);
        let x_per_y = (b.x - a.x) / (b.y - a.y);
        let depth = i16x8::splat(layout.depth(farthest));
        let mut found = ItemBatch::default();

        for row in first_row..last_row + 1 {
            let mut part = [low, high];
            if first_row < last_row && x_per_y.is_finite() {
                let top = layout.top_of(row);
                let bottom = top + layout.cell_size;
                let from = a.x + (top - padding - a.y) * x_per_y;
                let to = a.x + (bottom + padding - a.y) * x_per_y;
                part = [
                    low.max(vec2(from.min(to) - padding, top)),
                    high.min(vec2(from.max(to) + padding, bottom)),
                ];
            }
            let rectangle = layout.splat_rectangle(part);
            for block in self.blocks_in_row(row, part) {
                found.add(block, lanes_that_overlap(block, rectangle, depth));
                if found.count + LANES > BATCH_ITEMS && accept(found.take()) {
                    return true;
                }
            }
        }
        accept(found.take())
    }

    /// Whether `accept` holds for any of the items that may lie over a position on the grid, and are
    /// no deeper than `farthest`. An item may come more than once.
    #[inline]
    pub fn any_at(
        &self,
        position: Vec2,
        farthest: f32,
        mut accept: impl FnMut(u32) -> bool,
    ) -> bool {
        let layout = self.layout;
        let rectangle = layout.splat_rectangle([position; 2]);
        let depth = i16x8::splat(layout.depth(farthest));
        let blocks = self.blocks_in_row(layout.cell(1, position.y), [position; 2]);
        blocks.iter().any(|block| {
            set_bits(lanes_that_overlap(block, rectangle, depth))
                .any(|lane| accept(item_in_lane(block, lane)))
        })
    }

    /// The blocks that hold the entries of those cells of a row that overlap a rectangle. The cells
    /// are adjacent, so their entries are one run.
    #[inline]
    fn blocks_in_row(&self, row: usize, [low, high]: [Vec2; 2]) -> &[EntryBlock] {
        let band = &self.bands[row / BAND_ROWS];
        if band.blocks.is_empty() {
            return &[];
        }
        let row_start = row % BAND_ROWS * self.layout.size.x as usize;
        let cell = |corner: Vec2| row_start + self.layout.cell(0, corner.x);
        let start = band.cell_starts[cell(low)] as usize / LANES;
        let end = (band.cell_starts[cell(high) + 1] as usize).div_ceil(LANES);
        &band.blocks[start.min(end)..end]
    }
}

/// A bit for each entry of a block that overlaps a rectangle, and is no deeper than `depth`.
#[inline]
fn lanes_that_overlap(
    block: &EntryBlock,
    [left, top, right, bottom]: [i16x8; 4],
    depth: i16x8,
) -> u32 {
    let &[lefts, rights, tops, bottoms, depths, ..] = block;
    let is_apart = lefts.simd_gt(right)
        | left.simd_gt(rights)
        | tops.simd_gt(bottom)
        | top.simd_gt(bottoms)
        | depths.simd_gt(depth);
    (!is_apart).to_bitmask()
}

#[inline]
fn item_in_lane(block: &EntryBlock, lane: usize) -> u32 {
    let [.., low_halves, high_halves, _] = block;
    let half = |halves: &i16x8| u32::from(halves.as_array()[lane % LANES] as u16);
    half(low_halves) | half(high_halves) << u16::BITS
}

/// The items that a search has found, and not yet handed on.
struct ItemBatch {
    items: [u32; BATCH_ITEMS],
    count: usize,
    /// A small hash table of earlier items. A long triangle is in many cells.
    recent: [u32; RECENT_ITEMS],
}

impl Default for ItemBatch {
    fn default() -> Self {
        Self {
            items: [0; BATCH_ITEMS],
            count: 0,
            recent: [u32::MAX; RECENT_ITEMS],
        }
    }
}

impl ItemBatch {
    /// Adds the items in those lanes of a block whose bits are set, unless they have just been found.
    #[inline]
    fn add(&mut self, block: &EntryBlock, lanes: u32) {
        for lane in set_bits(lanes) {
            let item = item_in_lane(block, lane);
            let slot = &mut self.recent[(item ^ item >> 7) as usize % RECENT_ITEMS];
            self.items[self.count % BATCH_ITEMS] = item;
            self.count += usize::from(std::mem::replace(slot, item) != item);
        }
    }

    #[inline]
    fn take(&mut self) -> &mut [u32] {
        &mut self.items[..std::mem::take(&mut self.count)]
    }
}
