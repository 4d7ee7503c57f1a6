//! The exact meshes of balls, boxes and the other simple solids, for when they are not melted or cut.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, TAU};

use foldhash::HashMap;
use glam::{DAffine3, DQuat, DVec2, DVec3, dvec2};

use super::ShapeBuilder;
use super::grid::even_fractions;
use super::sweeps::LatheProfile;
use crate::base::diagnostic::Result;
use crate::engine::look::{Shape, ShapeOp};
use crate::engine::mesh::GeneratedMesh;

/// A box's rounded edge has twice this many steps.
const ROUNDING_STEPS: usize = 5;
/// A box keeps this fraction of its sides flat however round it is, so that no face loses its area.
const MIN_FLAT_FRACTION: f64 = 1e-3;

/// The numbers of a simple solid. Sizes may be zero or negative, which leaves nothing to draw.
#[derive(Clone, Copy)]
pub enum Primitive {
    /// A ball is a capsule whose ends are at one point.
    Capsule {
        from: DVec3,
        to: DVec3,
        radius: f64,
    },
    Box {
        half_size: DVec3,
        rounding: f64,
    },
    Torus {
        radius: f64,
        thickness: f64,
    },
    /// A cylinder is a cone with equal radii.
    Cone {
        bottom: f64,
        top: f64,
        half_height: f64,
    },
}

impl Primitive {
    pub fn of(shape: &Shape) -> Result<Self> {
        let number = |index: usize| shape.number(index);
        Ok(match shape.call.op {
            ShapeOp::Ball => Self::Capsule {
                from: DVec3::ZERO,
                to: DVec3::ZERO,
                radius: number(0)?,
            },
            ShapeOp::Capsule => {
                let to = DVec3::Y * number(1)? / 2.0;
                Self::Capsule {
                    from: -to,
                    to,
                    radius: number(0)?,
                }
            }
            ShapeOp::Rod => Self::Capsule {
                from: shape.point(0)?,
                to: shape.point(1)?,
                radius: number(2)?,
            },
            ShapeOp::Box if shape.arguments.len() == 1 => Self::Box {
                half_size: DVec3::splat(number(0)? / 2.0),
                rounding: 0.0,
            },
            ShapeOp::Box => {
                let half_size = shape.vector(0)? / 2.0;
                let most = (1.0 - MIN_FLAT_FRACTION) * half_size.min_element();
                Self::Box {
                    half_size,
                    rounding: number(3)?.min(most).max(0.0),
                }
            }
            ShapeOp::Torus => Self::Torus {
                radius: number(0)?.abs(),
                thickness: number(1)?,
            },
            op => Self::Cone {
                bottom: number(0)?.max(0.0),
                top: number(if op == ShapeOp::Cone { 2 } else { 0 })?.max(0.0),
                half_height: number(1)? / 2.0,
            },
        })
    }

    /// Its least width, which is not positive if it is empty.
    pub fn thickness(self) -> f64 {
        2.0 * match self {
            Self::Capsule { radius, .. } => radius,
            Self::Box { half_size, .. } => half_size.min_element(),
            Self::Torus { thickness, .. } => thickness,
            Self::Cone {
                bottom,
                top,
                half_height,
            } => bottom.max(top).min(half_height),
        }
    }
}

/// The points of an arc around `centre`, between two angles in radians.
fn arc(
    centre: DVec2,
    radius: f64,
    [start, end]: [f64; 2],
    steps: usize,
) -> impl Iterator<Item = DVec2> {
    even_fractions(steps.max(2))
        .map(move |it| centre + radius * DVec2::from_angle(start + it * (end - start)))
}

impl ShapeBuilder<'_> {
    pub(super) fn primitive_mesh(self, shape: &Shape) -> Result<GeneratedMesh> {
        let primitive = Primitive::of(shape)?;
        if primitive.thickness() <= 0.0 {
            return Ok(GeneratedMesh::default());
        }
        let steps = self.steps_around();
        match primitive {
            Primitive::Capsule { from, to, radius } => {
                let (direction, length) = (to - from).normalize_and_length();
                let mut points: Vec<DVec2> =
                    arc(DVec2::ZERO, radius, [-FRAC_PI_2, 0.0], steps / 4).collect();
                let is_ball = length == 0.0;
                points.extend(
                    arc(length * DVec2::Y, radius, [0.0, FRAC_PI_2], steps / 4)
                        .skip(is_ball.into()),
                );
                let mut mesh = self.revolve(&LatheProfile::smooth(points))?;
                let rotation = if is_ball {
                    DQuat::IDENTITY
                } else {
                    DQuat::from_rotation_arc(DVec3::Y, direction)
                };
                mesh.transform(DAffine3::from_rotation_translation(rotation, from));
                Ok(mesh)
            }
            Primitive::Torus { radius, thickness } => {
                let circle = arc(radius * DVec2::X, thickness, [0.0, TAU], (steps / 2).max(3));
                self.revolve(&LatheProfile::smooth(circle.collect()))
            }
            Primitive::Cone {
                bottom,
                top,
                half_height,
            } => {
                let mut points = vec![
                    dvec2(0.0, -half_height),
                    dvec2(bottom, -half_height),
                    dvec2(top, half_height),
                    dvec2(0.0, half_height),
                ];
                points.dedup();
                self.revolve(&LatheProfile::with_corners(&points, 0.0))
            }
            Primitive::Box {
                half_size,
                rounding,
            } => {
                let flat_steps = self.resolution.unwrap_or(1);
                let lines = half_size
                    .to_array()
                    .map(|half| box_lines(half, rounding, flat_steps));
                self.budget.spend(12 * (lines[0].len() - 1).pow(2))?;
                Ok(rounded_box(&lines, half_size - rounding, rounding))
            }
        }
    }
}

/// The grid lines along one axis of a box, before its edges are rounded.
fn box_lines(half_size: f64, rounding: f64, flat_steps: usize) -> Vec<f64> {
    let inner = half_size - rounding;
    let steps = if rounding > 0.0 { ROUNDING_STEPS } else { 0 };
    // Lines at the tangents of even angles are evenly spaced once they are rounded.
    let rim =
        (1..=steps).map(|step| inner + rounding * (FRAC_PI_4 * step as f64 / steps as f64).tan());
    let flat = even_fractions(flat_steps).map(|fraction| inner * (2.0 * fraction - 1.0));
    rim.clone()
        .rev()
        .map(|line| -line)
        .chain(flat)
        .chain(rim)
        .collect()
}

/// The box on a grid of `lines`, with each vertex moved to the distance `rounding` from an `inner` box.
fn rounded_box(lines: &[Vec<f64>; 3], inner: DVec3, rounding: f64) -> GeneratedMesh {
    let last = lines[0].len() - 1;
    let mut mesh = GeneratedMesh::default();
    let mut numbers: HashMap<[usize; 3], u32> = HashMap::default();
    let mut vertex_at = |cell: [usize; 3]| {
        *numbers.entry(cell).or_insert_with(|| {
            let on_box = DVec3::from([0, 1, 2].map(|axis| lines[axis][cell[axis]]));
            let nearest = on_box.clamp(-inner, inner);
            mesh.positions
                .push(nearest + rounding * (on_box - nearest).normalize_or_zero());
            mesh.positions.len() as u32 - 1
        })
    };
    for (axis, side) in (0..3).flat_map(|axis| [(axis, 0), (axis, last)]) {
        for (row, column) in (0..last).flat_map(|row| (0..last).map(move |column| (row, column))) {
            let [a, b, c, d] = [[0, 0], [1, 0], [1, 1], [0, 1]].map(|[right, up]| {
                let mut cell = [side, column + right, row + up];
                cell.rotate_right(axis);
                vertex_at(cell)
            });
            mesh.corners.extend(if side == last {
                [[a, b, c], [a, c, d]]
            } else {
                [[a, c, b], [a, d, c]]
            });
            if rounding == 0.0 {
                let edges = [
                    (row == 0, [a, b]),
                    (column + 1 == last, [b, c]),
                    (row + 1 == last, [c, d]),
                    (column == 0, [d, a]),
                ];
                mesh.creases.extend(
                    edges
                        .iter()
                        .filter(|(is_rim, _)| *is_rim)
                        .map(|(_, ends)| ends),
                );
            }
        }
    }
    mesh
}
