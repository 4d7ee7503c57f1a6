//! Makes meshes, and places for copies, from the shapes that scripts describe.
//!
//! A shape is a tree of calls. Each of the four kinds of shape has a function that walks such a tree:
//!
//! | Kind | Becomes | In |
//! | --- | --- | --- |
//! | Solid | A distance field, which `surface_nets` and `sharp_edges` turn into a mesh | `solid` |
//! | Surface | A mesh, mostly by way of a `grid` of quads | `surfaces` |
//! | Curve | Strands of points | `curves` |
//! | Places | Transforms | `places` |
//!
//! `arrange` holds the calls that apply to every kind, such as `at` and `repeat`. A shape depends on
//! nothing but its numbers at one moment, so any frame can be built alone.

mod arrange;
mod assets;
mod cell_sheets;
mod curves;
mod displace;
mod distance;
mod extrude;
mod grid;
mod places;
mod primitives;
mod scatter;
mod sharp_edges;
mod solid;
mod surface_nets;
mod surfaces;
mod sweeps;
mod turtle;

use std::cell::Cell;
use std::path::Path;

use glam::{DVec2, DVec3};

pub use assets::{FlatRegion, ShapeAsset, ShapeAssetKey, ShapeAssets};
pub use displace::{offsets as displacement_offsets, vertex_normals};
pub use places::PlaceMaker;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{Clock, Moment, Shape, ShapeCode, ShapeOp};
use crate::engine::mesh::GeneratedMesh;

/// The most triangles, or points of curves, in a shape that stands still, and in one that moves.
const MAX_STILL_SIZE: usize = 2_000_000;
pub const MAX_MOVING_SIZE: usize = 600_000;
/// For each of those, this many simple operations may be spent on formulas and distance fields.
const OPERATIONS_PER_TRIANGLE: usize = 2500;
const MAX_RESOLUTION: usize = 100_000;
const DEFAULT_DEPTH: f64 = 0.3;

/// The times, in seconds, at which a moving shape is looked at to learn how large it gets.
const SURVEY_SECONDS: [f64; 6] = [0.0, 1.0, 2.2, 3.9, 6.3, 10.1];

/// A shape at time 0 and, if it moves, at some later times. `start` is a moment outside any frame.
pub fn surveys(code: &ShapeCode, start: Moment) -> Vec<Shape> {
    let count = if code.moves() {
        SURVEY_SECONDS.len()
    } else {
        1
    };
    let at = |&seconds: &f64| {
        code.at(Moment {
            clock: Clock::at(seconds),
            ..start
        })
    };
    SURVEY_SECONDS[..count].iter().map(at).collect()
}

/// The mesh of a solid, a surface or a curve.
pub fn build(shape: &Shape, assets: &ShapeAssets) -> Result<GeneratedMesh> {
    let budget = ShapeBudget::new(shape);
    let mut mesh = ShapeBuilder::new(assets, &budget).mesh(shape)?;
    // Where a formula has no value, such as the root of a negative number, the surface has a hole.
    let is_usable = |position: &DVec3| {
        position
            .abs()
            .cmple(DVec3::splat(Shape::MAX_MAGNITUDE))
            .all()
    };
    if !mesh.positions.iter().all(is_usable) {
        let is_kept: Vec<bool> = mesh.positions.iter().map(is_usable).collect();
        mesh.retain_vertices(&is_kept);
    }
    Ok(mesh)
}

/// Which of the surveyed forms of a shape stands for it, given their sizes: the first, unless the shape
/// has yet to grow.
pub fn typical_survey(sizes: &[f64]) -> usize {
    const GROWN_FRACTION: f64 = 0.5;
    let largest = (0..sizes.len()).max_by(|&a, &b| sizes[a].total_cmp(&sizes[b]));
    match largest {
        Some(largest) if sizes[0] < GROWN_FRACTION * sizes[largest] => largest,
        _ => 0,
    }
}

/// What one shape may still cost. Each step is paid for before it is taken, so a shape that is too large
/// is refused quickly.
struct ShapeBudget {
    max_size: usize,
    size: Cell<usize>,
    operations: Cell<usize>,
}

impl ShapeBudget {
    fn new(shape: &Shape) -> Self {
        Self {
            max_size: if shape.moves() {
                MAX_MOVING_SIZE
            } else {
                MAX_STILL_SIZE
            },
            size: Cell::new(0),
            operations: Cell::new(0),
        }
    }

    fn too_large(&self) -> Diagnostic {
        let subject = if self.max_size == MAX_MOVING_SIZE {
            "a shape that moves"
        } else {
            "a shape"
        };
        Diagnostic::error(format!(
            "{subject} may have at most {} triangles and points",
            self.max_size
        ))
        .hint("lower its `resolution`, or give it fewer parts")
    }

    /// Pays for this many triangles, or points of curves.
    fn spend(&self, size: usize) -> Result<()> {
        self.size.update(|spent| spent.saturating_add(size));
        if self.size.get() > self.max_size {
            return Err(self.too_large());
        }
        Ok(())
    }

    /// Pays for evaluating something of this `cost` at so many points.
    fn spend_operations(&self, points: usize, cost: usize) -> Result<()> {
        self.operations
            .update(|spent| spent.saturating_add(points.saturating_mul(cost)));
        if self.operations.get() / OPERATIONS_PER_TRIANGLE > self.max_size {
            return Err(Diagnostic::error("this shape would take too long to work out")
                .hint("lower its `resolution`, shorten its formulas, or use `together` for parts that need not melt"));
        }
        Ok(())
    }
}

/// What the walk through a shape carries down from the calls around the present one.
#[derive(Clone, Copy)]
struct ShapeBuilder<'a> {
    assets: &'a ShapeAssets,
    budget: &'a ShapeBudget,
    resolution: Option<usize>,
    depth: f64,
    font: Option<&'a Path>,
    scroll: Option<DVec2>,
}

impl<'a> ShapeBuilder<'a> {
    fn new(assets: &'a ShapeAssets, budget: &'a ShapeBudget) -> Self {
        Self {
            assets,
            budget,
            resolution: None,
            depth: DEFAULT_DEPTH,
            font: None,
            scroll: None,
        }
    }

    /// Steps past the calls that only set an option. Returns the builder with those options, and the shape
    /// that they are for.
    fn with_options_of(mut self, mut shape: &'a Shape) -> Result<(Self, &'a Shape)> {
        loop {
            match shape.call.op {
                ShapeOp::Resolution => self.resolution = Some(shape.count(1, 1, MAX_RESOLUTION)?),
                ShapeOp::Depth => self.depth = shape.number(1)?.abs(),
                ShapeOp::Font => self.font = Some(shape.file(1)),
                ShapeOp::Scroll => {
                    self.scroll = Some(DVec2::new(shape.number(1)?, shape.number(2)?))
                }
                _ => return Ok((self, shape)),
            }
            shape = shape.part();
        }
    }
}

#[cfg(test)]
mod tests;
