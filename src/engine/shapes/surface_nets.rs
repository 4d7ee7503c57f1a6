//! Meshes a solid by surface nets (Gibson, 1998): a vertex in each cell of a grid that the surface
//! crosses, and a quad for each edge of the grid that it crosses.
//!
//! An octree finds the blocks of cells that are near the surface, and only those are sampled. Each vertex
//! is then moved onto the exact surface, and takes its exact normal. So contours and hatching hardly depend
//! on the grid, and stay still while the faces change. The grid is fixed in space, so a part of the solid
//! that does not move keeps its very vertices.

use std::f64::consts::PI;

use foldhash::HashMap;
use glam::{DVec3, IVec3};
use rayon::prelude::*;

use super::cell_sheets::{self, CellEdges};
use super::distance::{PointBatch, SurfaceSample};
use super::solid::Solid;
use super::{ShapeBudget, sharp_edges};
use crate::base::bits::set_bits;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::mesh::GeneratedMesh;

/// The cells across a ball that has the solid's area. That gives about 30,000 triangles.
const DEFAULT_RESOLUTION: f64 = 56.0;
/// Cells shrink to this fraction of the thinnest part, but by no more than the factor.
const CELLS_IN_THINNEST: f64 = 2.2;
const MAX_REFINEMENT: f64 = 3.0;
/// The cell size changes in this many steps for each doubling, so that it seldom changes.
const SIZES_PER_OCTAVE: f64 = 4.0;
/// A surface of one square cell has this many triangles, on average over its directions.
const TRIANGLES_PER_CELL: f64 = 3.0;
/// The grid's origin, in cells. It keeps the faces of boxes at round positions off the grid's planes.
const GRID_OFFSET: DVec3 = DVec3::new(0.2113, 0.4597, 0.7321);
const MAX_CELL_INDEX: f64 = 1e6;
/// The cells along each side of a block, and the corners of those cells.
const BLOCK_CELLS: usize = 8;
const BLOCK_CORNERS: usize = BLOCK_CELLS + 1;
/// The most blocks that are sampled, for each triangle that the budget allows.
const BLOCKS_PER_TRIANGLE: f64 = 0.04;
/// The first step to the surface goes this far past it, in cells. Outside a box's edge, the field leads to
/// the edge itself, which has no one normal. From just inside, it leads to one of the faces.
const OVERSHOOT_CELLS: f64 = 0.02;
/// A vertex is on the surface once a step has moved it by less than this, in cells.
const SETTLED_CELLS: f64 = 0.06;
const MAX_STEPS: usize = 4;

/// The grid that a solid is sampled on.
#[derive(Clone, Copy)]
struct SampleGrid {
    cell_size: f64,
}

impl SampleGrid {
    fn new(solid: &Solid, resolution: Option<usize>) -> Self {
        let diameter = (solid.area / PI).sqrt();
        let size = match resolution {
            Some(resolution) => diameter / resolution as f64,
            None => {
                let usual = diameter / DEFAULT_RESOLUTION;
                (solid.thinnest / CELLS_IN_THINNEST)
                    .min(usual)
                    .max(usual / MAX_REFINEMENT)
            }
        };
        Self {
            cell_size: ((size.log2() * SIZES_PER_OCTAVE).round() / SIZES_PER_OCTAVE).exp2(),
        }
    }

    /// The position of a point that is given in cells.
    fn position(self, cells: DVec3) -> DVec3 {
        (cells + GRID_OFFSET) * self.cell_size
    }
}

/// The vertices in one block.
struct NetBlock {
    /// Its position, in blocks.
    index: IVec3,
    /// For each cell that the surface crosses, the place of its first sheet among `cells`.
    slots: Box<[u16; BLOCK_CELLS.pow(3)]>,
    cells: Vec<NetCell>,
    vertices: Vec<SurfaceSample>,
}

/// A cell, with one sheet of the surface that crosses it. Each gets a vertex.
#[derive(Clone, Copy)]
struct NetCell {
    /// Its position in the block.
    index: IVec3,
    /// A bit for each corner that is inside the solid. The bits of a corner's number are its x, y and z.
    inside: u8,
    /// The edges that this sheet crosses.
    edges: CellEdges,
}

fn corner_offset(corner: usize) -> IVec3 {
    IVec3::new(
        corner as i32 & 1,
        corner as i32 >> 1 & 1,
        corner as i32 >> 2,
    )
}

/// The place of a point in an array of a cube with this side.
fn flat_index(index: IVec3, side: usize) -> usize {
    (index.z as usize * side + index.y as usize) * side + index.x as usize
}

/// The mesh of a solid. With no `resolution`, it suits the solid's area and its thinnest part.
pub fn mesh(
    solid: &Solid,
    resolution: Option<usize>,
    budget: &ShapeBudget,
) -> Result<GeneratedMesh> {
    let grid = SampleGrid::new(solid, resolution);
    if solid.is_empty() || !grid.cell_size.is_normal() {
        return Ok(GeneratedMesh::default());
    }
    // The area is only an estimate, so half of its triangles are paid for now, and the rest once they are known.
    let advance = (TRIANGLES_PER_CELL * solid.area / grid.cell_size.powi(2) / 2.0) as usize;
    budget.spend(advance)?;
    let indices = blocks_near_surface(solid, grid, budget)?;
    budget.spend_operations(indices.len() * 2 * BLOCK_CORNERS.pow(3), solid.cost)?;

    let sample = |&index: &IVec3| NetBlock::new(solid, grid, index);
    let blocks: Vec<NetBlock> = indices.par_iter().filter_map(sample).collect();
    let vertex_count: usize = blocks.iter().map(|block| block.cells.len()).sum();
    budget.spend((2 * vertex_count).saturating_sub(advance))?;

    let vertices: Vec<SurfaceSample> = blocks
        .iter()
        .flat_map(|block| &block.vertices)
        .copied()
        .collect();
    let corners = connect(&blocks, &vertices);
    Ok(sharp_edges::sharpened(
        solid,
        vertices,
        corners,
        grid.cell_size,
    ))
}

/// The blocks that the surface may pass through, in Z order.
fn blocks_near_surface(
    solid: &Solid,
    grid: SampleGrid,
    budget: &ShapeBudget,
) -> Result<Vec<IVec3>> {
    let [low, high] = solid
        .bounds
        .map(|corner| corner / grid.cell_size - GRID_OFFSET);
    if low.abs().max(high.abs()).max_element() > MAX_CELL_INDEX {
        return Err(Diagnostic::error(
            "the parts of this solid are too far from its origin for their size",
        )
        .hint("use `together` for parts that are far apart"));
    }
    let [first, last] =
        [low - 1.0, high + 1.0].map(|cells| (cells / BLOCK_CELLS as f64).floor().as_ivec3());

    let mut size = ((last - first).max_element() as u32 + 1).next_power_of_two() as i32;
    let mut nodes = vec![first];
    while size > 1 {
        size /= 2;
        let children =
            |&node: &IVec3| (0..8).map(move |corner| node + size * corner_offset(corner));
        nodes = nodes
            .iter()
            .flat_map(children)
            .filter(|node| node.cmple(last).all())
            .collect();
        budget.spend_operations(nodes.len(), solid.cost)?;

        let half_size = f64::from(size) / 2.0;
        let centre =
            |node: &IVec3| grid.position((node.as_dvec3() + half_size) * BLOCK_CELLS as f64);
        let radius = 3_f64.sqrt() * half_size * BLOCK_CELLS as f64 * grid.cell_size;
        let mut distances = solid
            .distances(&PointBatch::new(nodes.iter().map(centre)))
            .into_iter();
        nodes.retain(|_| {
            distances
                .next()
                .is_some_and(|it| it.abs() <= radius + solid.slack)
        });
        if nodes.len() as f64 > BLOCKS_PER_TRIANGLE * budget.max_size as f64 {
            return Err(budget.too_large());
        }
    }
    Ok(nodes)
}

impl NetBlock {
    /// Samples the block at `index`. `None` if the surface misses it.
    fn new(solid: &Solid, grid: SampleGrid, index: IVec3) -> Option<Self> {
        let origin = (index * BLOCK_CELLS as i32).as_dvec3();
        let values = solid.distances(&corner_positions(grid, origin));
        let cells = crossed_cells(&values);
        if cells.is_empty() {
            return None;
        }
        let mut slots = Box::new([u16::MAX; BLOCK_CELLS.pow(3)]);
        for (slot, cell) in cells.iter().enumerate().rev() {
            slots[flat_index(cell.index, BLOCK_CELLS)] = slot as u16;
        }
        let estimate = |cell: &NetCell| grid.position(origin + cell.mean_crossing(&values));
        let estimates: Vec<DVec3> = cells.iter().map(estimate).collect();
        Some(Self {
            index,
            slots,
            cells,
            vertices: settle(solid, &estimates, grid.cell_size),
        })
    }
}

/// The corners of the cells of a block whose first corner is at `origin`, in cells.
fn corner_positions(grid: SampleGrid, origin: DVec3) -> PointBatch {
    let diagonal: [DVec3; BLOCK_CORNERS] =
        std::array::from_fn(|step| grid.position(origin + step as f64));
    let mut points = PointBatch {
        x: diagonal.map(|point| point.x).repeat(BLOCK_CORNERS.pow(2)),
        y: diagonal
            .map(|point| [point.y; BLOCK_CORNERS])
            .as_flattened()
            .repeat(BLOCK_CORNERS),
        z: Vec::with_capacity(BLOCK_CORNERS.pow(3)),
    };
    for point in diagonal {
        points.z.extend([point.z; BLOCK_CORNERS.pow(2)]);
    }
    points
}

/// The cells of a block that have corners on both sides of the surface, in Z order.
fn crossed_cells(values: &[f64]) -> Vec<NetCell> {
    // For each row along X, a bit for each corner that is inside.
    let to_mask = |row: &[f64; BLOCK_CORNERS]| {
        row.iter()
            .rev()
            .fold(0, |mask, &it| mask << 1 | u32::from(it < 0.0))
    };
    let masks: Vec<u32> = values.as_chunks().0.iter().map(to_mask).collect();
    let mut cells = Vec::new();
    for z in 0..BLOCK_CELLS {
        for y in 0..BLOCK_CELLS {
            let first = z * BLOCK_CORNERS + y;
            let [a, b, c, d] =
                [0, 1, BLOCK_CORNERS, BLOCK_CORNERS + 1].map(|step| masks[first + step]);
            let any = a | b | c | d;
            let all = a & b & c & d;
            let crossed = (any | any >> 1) & !(all & all >> 1) & ((1 << BLOCK_CELLS) - 1);
            for x in set_bits(crossed) {
                let index = IVec3::new(x as i32, y as i32, z as i32);
                let inside =
                    ((a >> x & 3) | (b >> x & 3) << 2 | (c >> x & 3) << 4 | (d >> x & 3) << 6)
                        as u8;
                let sheets = cell_sheets::sheets(inside).iter();
                cells.extend(sheets.map(|&edges| NetCell {
                    index,
                    inside,
                    edges,
                }));
            }
        }
    }
    let spread = |bits: i32| (bits & 1) | (bits & 2) << 2 | (bits & 4) << 4;
    cells.sort_unstable_by_key(|cell| {
        spread(cell.index.x) | spread(cell.index.y) << 1 | spread(cell.index.z) << 2
    });
    cells
}

impl NetCell {
    /// The mean of the points at which the sheet crosses the cell's edges, in the block's cells.
    fn mean_crossing(self, values: &[f64]) -> DVec3 {
        let value_at =
            |corner: usize| values[flat_index(self.index + corner_offset(corner), BLOCK_CORNERS)];
        let mut sum = DVec3::ZERO;
        let mut count = 0.0;
        for (axis, start) in self.edges.iter() {
            let fraction = value_at(start) / (value_at(start) - value_at(start + (1 << axis)));
            sum += corner_offset(start).as_dvec3() + fraction * DVec3::AXES[axis];
            count += 1.0;
        }
        self.index.as_dvec3() + sum / count
    }
}

/// Moves each point onto the surface, and finds the normal there.
fn settle(solid: &Solid, estimates: &[DVec3], cell_size: f64) -> Vec<SurfaceSample> {
    let mut samples = solid.step_to_surface(estimates, cell_size);
    for (sample, estimate) in samples.iter_mut().zip(estimates) {
        let side = (sample.position - *estimate).dot(sample.normal).signum();
        sample.position += side * OVERSHOOT_CELLS * cell_size * sample.normal;
    }
    let mut unsettled: Vec<usize> = (0..samples.len()).collect();
    for _ in 1..MAX_STEPS {
        let points: Vec<DVec3> = unsettled
            .iter()
            .map(|&index| samples[index].position)
            .collect();
        for (&index, sample) in unsettled
            .iter()
            .zip(solid.step_to_surface(&points, cell_size))
        {
            samples[index] = sample;
        }
        let mut starts = points.iter();
        let has_moved = |index: usize, start: &DVec3| {
            samples[index].position.distance_squared(*start) > (SETTLED_CELLS * cell_size).powi(2)
        };
        unsettled.retain(|&index| starts.next().is_some_and(|start| has_moved(index, start)));
        if unsettled.is_empty() {
            break;
        }
    }
    samples
}

/// Two triangles for each crossed edge of the grid, between the vertices of the four cells around it.
fn connect(blocks: &[NetBlock], vertices: &[SurfaceSample]) -> Vec<[u32; 3]> {
    let mut by_index: HashMap<IVec3, (&NetBlock, u32)> = HashMap::default();
    let mut first_vertex = 0;
    for block in blocks {
        by_index.insert(block.index, (block, first_vertex));
        first_vertex += block.cells.len() as u32;
    }

    let triangles_of = |block: &NetBlock| {
        // The block itself, and those before it along each combination of the axes.
        let neighbours: [_; 8] =
            std::array::from_fn(|corner| by_index.get(&(block.index - corner_offset(corner))));
        // The vertex of the sheet that crosses the edge from the corner `start` of a cell along `axis`.
        let vertex_in = |cell: IVec3, axis: usize, start: usize| {
            let (block, first) = neighbours[cell.is_negative_bitmask() as usize]?;
            let slot = block.slots[flat_index(cell & (BLOCK_CELLS as i32 - 1), BLOCK_CELLS)];
            let mut sheets = block.cells.get(usize::from(slot)..)?.iter();
            let sheet = sheets.position(|it| it.edges.contains(axis, start))?;
            Some(first + u32::from(slot) + sheet as u32)
        };
        let mut triangles = Vec::with_capacity(2 * block.cells.len() + 16);
        for cell in &block.cells {
            let starts_inside = cell.inside & 1 == 1;
            for axis in (0..3).filter(|&axis| cell.edges.contains(axis, 0)) {
                let right = 1 << ((axis + 1) % 3);
                let up = 1 << ((axis + 2) % 3);
                let around = [right + up, up, 0, right]
                    .map(|start| vertex_in(cell.index - corner_offset(start), axis, start));
                if let [Some(a), Some(b), Some(c), Some(d)] = around {
                    let quad = if starts_inside {
                        [a, b, c, d]
                    } else {
                        [a, d, c, b]
                    };
                    triangles.extend(split_quad(quad, vertices));
                }
            }
        }
        triangles
    };
    blocks
        .par_iter()
        .map(triangles_of)
        .collect::<Vec<_>>()
        .concat()
}

/// Splits a quad along its shorter diagonal.
fn split_quad([a, b, c, d]: [u32; 4], vertices: &[SurfaceSample]) -> [[u32; 3]; 2] {
    let position = |vertex: u32| vertices[vertex as usize].position;
    if position(a).distance_squared(position(c)) <= position(b).distance_squared(position(d)) {
        [[a, b, c], [a, c, d]]
    } else {
        [[a, b, d], [b, c, d]]
    }
}
