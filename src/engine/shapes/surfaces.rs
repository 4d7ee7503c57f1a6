//! Builds the mesh of any shape, and holds the surfaces that are given by formulas or by lists.

use glam::{DVec2, DVec3};

use super::arrange::RepeatGrid;
use super::grid::{QuadGrid, even_fractions, spread_over_grid};
use super::{ShapeBuilder, extrude, surface_nets};
use crate::base::diagnostic::Result;
use crate::engine::look::{Formula, FormulaInputs, Shape, ShapeKind, ShapeOp};
use crate::engine::mesh::{GeneratedMesh, Triangulator};

const SURFACE_STEPS: usize = 96;
const HEIGHT_STEPS: usize = 128;
/// Two sides of a surface are joined if they are this near, in steps of the grid. It allows for a turn
/// that is written as 6.28.
const SEAM_STEPS: f64 = 0.25;
/// The outermost strip of a scrolling landscape is at least this wide, in steps.
const MIN_STRIP_STEPS: f64 = 0.02;

impl<'a> ShapeBuilder<'a> {
    pub(super) fn mesh(self, shape: &'a Shape) -> Result<GeneratedMesh> {
        let (builder, shape) = self.with_options_of(shape)?;
        if shape.kind == ShapeKind::Curve {
            return Ok(builder.strands(shape)?.into_wires());
        }
        match shape.call.op {
            ShapeOp::Repeat | ShapeOp::Mirror if builder.copies_may_meet(shape)? => {
                builder.mesh_of_field(shape)
            }
            ShapeOp::At
            | ShapeOp::Rotate
            | ShapeOp::Scale
            | ShapeOp::Mirror
            | ShapeOp::Repeat
            | ShapeOp::Together => builder.arrange(shape, &mut Self::mesh),
            ShapeOp::Ball
            | ShapeOp::Box
            | ShapeOp::Capsule
            | ShapeOp::Rod
            | ShapeOp::Torus
            | ShapeOp::Cone
            | ShapeOp::Cylinder => builder.primitive_mesh(shape),
            ShapeOp::Text | ShapeOp::Svg => {
                extrude::mesh(&builder.asset(shape).regions, builder.depth, builder.budget)
            }
            ShapeOp::Surface => builder.parametric_surface(shape),
            ShapeOp::Heights => builder.height_field(shape),
            ShapeOp::Lathe | ShapeOp::LatheOfFormulas => builder.lathe(shape),
            ShapeOp::Tube => builder.tube(shape),
            ShapeOp::Ribbon => builder.ribbon(shape),
            ShapeOp::Mesh => builder.listed_mesh(shape),
            ShapeOp::Model => builder.model_mesh(shape),
            ShapeOp::Swell | ShapeOp::Displace if shape.kind == ShapeKind::Surface => {
                builder.displaced_mesh(shape)
            }
            _ => builder.mesh_of_field(shape),
        }
    }

    fn mesh_of_field(self, shape: &'a Shape) -> Result<GeneratedMesh> {
        surface_nets::mesh(&self.solid(shape)?, self.resolution, self.budget)
    }

    /// Whether the copies of a repeated or mirrored solid may touch, and so must be joined as solids.
    fn copies_may_meet(self, shape: &'a Shape) -> Result<bool> {
        if shape.kind != ShapeKind::Solid {
            return Ok(false);
        }
        let [low, high] = self.solid(shape.part())?.bounds;
        if shape.call.op == ShapeOp::Mirror {
            let axis = usize::from(shape.text(1).as_bytes()[0] - b'x');
            return Ok(low[axis] <= 0.0 && high[axis] >= 0.0);
        }
        let grid = RepeatGrid::of(shape)?;
        Ok((0..3).any(|axis| grid.counts[axis] > 1 && high[axis] - low[axis] >= grid.spacing))
    }

    /// The value of `formula` at each of some points.
    pub(super) fn evaluate(self, formula: &Formula, inputs: FormulaInputs) -> Result<Vec<f64>> {
        let count = inputs.iter().map(|values| values.len()).max().unwrap_or(0);
        self.budget.spend_operations(count, formula.cost())?;
        Ok(formula.values_in_parallel(inputs))
    }

    /// The vector that three formulas give at each of some points.
    pub(super) fn evaluate_vectors(
        self,
        formulas: [&Formula; 3],
        inputs: FormulaInputs,
    ) -> Result<Vec<DVec3>> {
        let [x, y, z] = formulas.map(|formula| self.evaluate(formula, inputs));
        let components = x?.into_iter().zip(y?).zip(z?);
        Ok(components.map(|((x, y), z)| DVec3::new(x, y, z)).collect())
    }

    fn parametric_surface(self, shape: &Shape) -> Result<GeneratedMesh> {
        let steps = self.resolution.unwrap_or(SURFACE_STEPS);
        self.budget.spend(2 * steps * steps)?;
        let fractions: Vec<f64> = even_fractions(steps).collect();
        let [u, v] = spread_over_grid(&fractions, &fractions);
        let points = self.evaluate_vectors(shape.formulas(0), [&[], &[], &[], &u, &v])?;
        let mut grid = QuadGrid::new(points, steps + 1);

        let lines = [0, 1, steps - 1, steps];
        let rows = lines.map(|row| grid.row(row));
        let columns = lines.map(|column| grid.column(column));
        let closes_along = close_sides(&mut grid, rows);
        let closes_around = close_sides(&mut grid, columns);
        let mut mesh = grid.into_mesh();
        if closes_along && closes_around && mesh.signed_volume() < 0.0 {
            mesh.turn_over();
        }
        Ok(mesh)
    }

    fn height_field(self, shape: &Shape) -> Result<GeneratedMesh> {
        let size = DVec2::new(shape.number(1)?, shape.last_number()?);
        if size.min_element() <= 0.0 {
            return Ok(GeneratedMesh::default());
        }
        let longest_steps = self.resolution.unwrap_or(HEIGHT_STEPS) as f64;
        let steps = (longest_steps * size / size.max_element())
            .round()
            .max(DVec2::ONE)
            .as_usizevec2();
        self.budget.spend(2 * steps.element_product())?;

        let scroll = self.scroll.unwrap_or_default();
        let [columns, mut rows] = [0, 1].map(|axis| {
            grid_lines_of_land(size[axis], steps[axis], self.scroll.map(|it| it[axis]))
        });
        // Rows that run towards −Z make the upper side the front.
        rows.reverse();
        let [x, z] = spread_over_grid(&columns, &rows);
        let mapped = |values: &[f64], scale: f64, offset: f64| {
            Vec::from_iter(values.iter().map(|it| it * scale + offset))
        };
        let land_x = mapped(&x, 1.0, scroll.x);
        let land_z = mapped(&z, 1.0, scroll.y);
        let u = mapped(&x, size.x.recip(), 0.5);
        let v = mapped(&z, size.y.recip(), 0.5);
        let heights = self.evaluate(shape.formula(0), [&land_x, &[], &land_z, &u, &v])?;

        let points = (0..heights.len()).map(|index| DVec3::new(x[index], heights[index], z[index]));
        Ok(GeneratedMesh {
            drift: DVec3::new(scroll.x, 0.0, scroll.y),
            ..QuadGrid::new(points.collect(), columns.len()).into_mesh()
        })
    }

    fn listed_mesh(self, shape: &Shape) -> Result<GeneratedMesh> {
        let positions = shape.points(0)?;
        let mut corners = Vec::new();
        let mut triangulator = Triangulator::default();
        for (number, polygon) in shape.faces(1).iter().enumerate() {
            if let Some(vertex) = polygon
                .iter()
                .find(|&&vertex| vertex as usize >= positions.len())
            {
                let count = positions.len();
                let message = format!(
                    "face {number} has the vertex {vertex}, but the {count} vertices are counted from 0"
                );
                return Err(shape.error_in(1, message));
            }
            self.budget.spend(polygon.len() - 2)?;
            triangulator.triangulate(polygon, &positions, |triangle| {
                corners.push(triangle.map(|corner| polygon[corner]))
            });
        }
        Ok(GeneratedMesh {
            positions,
            corners,
            needs_repair: true,
            ..GeneratedMesh::default()
        })
    }

    fn model_mesh(self, shape: &Shape) -> Result<GeneratedMesh> {
        let geometry = &self.asset(shape).geometry;
        self.budget.spend(geometry.corners.len())?;
        Ok(GeneratedMesh {
            positions: geometry.positions.clone(),
            corners: geometry.corners.clone(),
            needs_repair: true,
            ..GeneratedMesh::default()
        })
    }
}

/// Closes the poles and the seam on two opposite sides of a grid. Returns whether both sides are closed.
///
/// `lines` holds the first line, the one after it, the one before the last, and the last.
fn close_sides(grid: &mut QuadGrid, lines: [Vec<usize>; 4]) -> bool {
    let [first, second, before_last, last] = lines;
    let reach = |side: &[usize], inner: &[usize], index: usize| {
        SEAM_STEPS * grid.distance(side[index], inner[index])
    };
    let is_pole = |side: &[usize], inner: &[usize]| {
        (0..side.len()).all(|index| grid.distance(side[index], side[0]) < reach(side, inner, index))
    };
    let poles = [is_pole(&first, &second), is_pole(&last, &before_last)];
    // A seam that ends in a pole has no steps there, so it is judged by its widest step.
    let widest_reach = (0..first.len())
        .map(|index| reach(&first, &second, index))
        .fold(0.0, f64::max);
    let meets_first = |other: &Vec<usize>| {
        first
            .iter()
            .zip(other)
            .all(|(&a, &b)| grid.distance(a, b) < widest_reach)
    };
    // The ends of a Möbius strip meet in opposite directions.
    let reversed: Vec<usize> = last.iter().rev().copied().collect();
    let seam = [&last, &reversed]
        .into_iter()
        .find(|other| meets_first(other));

    for (side, is_pole) in [&first, &last].into_iter().zip(poles) {
        if is_pole {
            grid.collapse(side);
        }
    }
    if poles == [false; 2]
        && let Some(other) = seam
    {
        grid.weld(&first, other);
        return true;
    }
    poles == [true; 2]
}

/// The positions of a landscape's grid lines along one axis.
///
/// In one that scrolls, the inner lines travel with the land. Otherwise its hills would be sampled
/// anew in each frame, and would shimmer.
fn grid_lines_of_land(size: f64, steps: usize, scroll: Option<f64>) -> Vec<f64> {
    let Some(scroll) = scroll else {
        return even_fractions(steps)
            .map(|fraction| (fraction - 0.5) * size)
            .collect();
    };
    let step = size / steps as f64;
    let shift = (scroll / step).rem_euclid(1.0);
    let mut lines: Vec<f64> = (0..steps + 2)
        .map(|index| (index as f64 - shift) * step - size / 2.0)
        .collect();
    lines[0] = (-size / 2.0).min(lines[1] - MIN_STRIP_STEPS * step);
    lines[steps + 1] = (size / 2.0).max(lines[steps] + MIN_STRIP_STEPS * step);
    lines
}
