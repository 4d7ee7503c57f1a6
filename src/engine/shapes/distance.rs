//! Evaluates a solid's distance field at many points at once.
//!
//! Each node of the tree is one loop over arrays of coordinates, which is compiled to vector
//! instructions. The numbers are `f64`, so that a gradient can be taken over a tiny step, and is sharp
//! right up to a crease.

use glam::{DVec2, DVec3, UVec3, Vec3Swizzles};

use super::arrange::RepeatGrid;
use super::primitives::Primitive;
use super::solid::{BooleanOp, Solid, SolidForm, cone_section};
use crate::engine::look::Formula;

/// The step over which a gradient is taken, as a fraction of the mesh's cell size.
const GRADIENT_STEP: f64 = 1e-5;

/// Points as a structure of arrays.
#[derive(Default)]
pub struct PointBatch {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    pub z: Vec<f64>,
}

impl PointBatch {
    pub fn new(points: impl Iterator<Item = DVec3> + Clone) -> Self {
        Self {
            x: points.clone().map(|point| point.x).collect(),
            y: points.clone().map(|point| point.y).collect(),
            z: points.map(|point| point.z).collect(),
        }
    }

    #[inline]
    fn iter(&self) -> impl Iterator<Item = DVec3> + Clone {
        let components = self.x.iter().zip(&self.y).zip(&self.z);
        components.map(|((&x, &y), &z)| DVec3::new(x, y, z))
    }

    #[inline]
    fn map(&self, function: impl Fn(DVec3) -> f64) -> Vec<f64> {
        self.iter().map(function).collect()
    }

    fn values_of(&self, formula: &Formula) -> Vec<f64> {
        formula.values([&self.x, &self.y, &self.z, &[], &[]])
    }
}

/// The tangent plane of a solid's surface at one point.
#[derive(Clone, Copy)]
pub struct SurfaceSample {
    pub position: DVec3,
    /// A unit vector, or zero where the field is level.
    pub normal: DVec3,
}

/// The lesser of two numbers, or `b` if either is NaN. Unlike `f64::min`, it is one instruction.
#[inline]
fn min(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline]
fn max(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The quadratic smooth minimum, which differs from the minimum where `a` and `b` are within `blend`.
#[inline]
fn smooth_min(a: f64, b: f64, blend: f64, quarter_over_blend: f64) -> f64 {
    let overlap = max(blend - (a - b).abs(), 0.0);
    min(a, b) - overlap * overlap * quarter_over_blend
}

#[inline]
fn update(values: &mut [f64], others: Vec<f64>, rule: impl Fn(f64, f64) -> f64) {
    for (value, other) in values.iter_mut().zip(others) {
        *value = rule(*value, other);
    }
}

impl Solid<'_> {
    /// The field at each point. It is never NaN.
    pub fn distances(&self, points: &PointBatch) -> Vec<f64> {
        match &self.form {
            SolidForm::Primitive(primitive) => primitive_distances(*primitive, points),
            SolidForm::Extrusion { rings, half_depth } => {
                let mut distances = polygon_distances(rings, &points.x, &points.y);
                update(
                    &mut distances,
                    points.map(|point| point.z.abs() - half_depth),
                    max,
                );
                distances
            }
            // Where a formula has no value, there is no solid.
            SolidForm::Formula(formula) => {
                let limit = f64::from(f32::MAX);
                points
                    .values_of(formula)
                    .into_iter()
                    .map(|it| max(min(it, limit), -limit))
                    .collect()
            }
            SolidForm::Boolean { op, parts, blend } => {
                let scale = if *blend > 0.0 { 0.25 / blend } else { 0.0 };
                let least = |a: f64, b: f64| smooth_min(a, b, *blend, scale);
                let mut distances = parts[0].distances(points);
                for part in &parts[1..] {
                    let others = part.distances(points);
                    match op {
                        BooleanOp::Union => update(&mut distances, others, least),
                        BooleanOp::Intersection => {
                            update(&mut distances, others, |a, b| -least(-a, -b))
                        }
                        BooleanOp::Difference => {
                            update(&mut distances, others, |a, b| -least(-a, b))
                        }
                    }
                }
                distances
            }
            SolidForm::Transformed {
                part,
                part_from_whole,
                scale,
            } => {
                let in_part =
                    PointBatch::new(points.iter().map(|it| part_from_whole.transform_point3(it)));
                part.distances(&in_part)
                    .into_iter()
                    .map(|it| it * scale)
                    .collect()
            }
            SolidForm::Repeated(part, grid) => repeated_distances(part, *grid, points),
            SolidForm::Shell(part, thickness) => part
                .distances(points)
                .into_iter()
                .map(|it| max(it, -it - thickness))
                .collect(),
            SolidForm::Swollen {
                part,
                formula,
                reach,
            } => {
                let mut distances = part.distances(points);
                update(&mut distances, points.values_of(formula), |it, swell| {
                    it - min(max(swell, -reach), *reach)
                });
                distances
            }
        }
    }

    /// Takes one step of Newton's method from each point towards the surface, of at most one `cell_size`.
    pub fn step_to_surface(&self, points: &[DVec3], cell_size: f64) -> Vec<SurfaceSample> {
        let step = GRADIENT_STEP * cell_size;
        let mut probes = PointBatch::default();
        for offset in [
            DVec3::ZERO,
            step * DVec3::X,
            step * DVec3::Y,
            step * DVec3::Z,
        ] {
            probes
                .x
                .extend(points.iter().map(|point| point.x + offset.x));
            probes
                .y
                .extend(points.iter().map(|point| point.y + offset.y));
            probes
                .z
                .extend(points.iter().map(|point| point.z + offset.z));
        }
        let values = self.distances(&probes);
        let sample = |(index, &point): (usize, &DVec3)| {
            let [own, x, y, z] = [0, 1, 2, 3].map(|probe| values[probe * points.len() + index]);
            let rises = DVec3::new(x, y, z) - own;
            let inverse_rise = rises.length_recip();
            if !inverse_rise.is_finite() {
                return SurfaceSample {
                    position: point,
                    normal: DVec3::ZERO,
                };
            }
            let normal = rises * inverse_rise;
            let distance = min(max(own * step * inverse_rise, -cell_size), cell_size);
            SurfaceSample {
                position: point - distance * normal,
                normal,
            }
        };
        points.iter().enumerate().map(sample).collect()
    }
}

fn primitive_distances(primitive: Primitive, points: &PointBatch) -> Vec<f64> {
    match primitive {
        Primitive::Capsule { from, to, radius } if from == to => {
            points.map(|point| point.distance(from) - radius)
        }
        Primitive::Capsule { from, to, radius } => {
            let axis = to - from;
            let fraction_per_step = axis / axis.length_squared();
            points.map(|point| {
                let fraction = min(max((point - from).dot(fraction_per_step), 0.0), 1.0);
                point.distance(from + fraction * axis) - radius
            })
        }
        Primitive::Box {
            half_size,
            rounding,
        } => points.map(|point| {
            let beyond = point.abs() - half_size + rounding;
            let outside = beyond.map(|it| max(it, 0.0)).length();
            let inside = min(max(beyond.x, max(beyond.y, beyond.z)), 0.0);
            outside + inside - rounding
        }),
        Primitive::Torus { radius, thickness } => points
            .map(|point| DVec2::new(point.xz().length() - radius, point.y).length() - thickness),
        Primitive::Cone {
            bottom,
            top,
            half_height,
        } => {
            let radii = points.map(|point| point.xz().length());
            polygon_distances(
                &[&cone_section(bottom, top, half_height.max(0.0))],
                &radii,
                &points.y,
            )
        }
    }
}

/// The signed distance in a plane from each point to some rings, which are filled by the even-odd rule.
fn polygon_distances(rings: &[&[DVec2]], x: &[f64], y: &[f64]) -> Vec<f64> {
    let mut squares = vec![f64::from(f32::MAX); x.len()];
    let mut signs = vec![1.0; x.len()];
    for ring in rings {
        for (&from, &to) in ring.iter().zip(ring.iter().cycle().skip(1)) {
            let side = to - from;
            let fraction_per_step = side / side.length_squared().max(f64::MIN_POSITIVE);
            let states = squares.iter_mut().zip(&mut signs);
            for ((square, sign), (&x, &y)) in states.zip(x.iter().zip(y)) {
                let offset = DVec2::new(x, y) - from;
                let fraction = min(max(offset.dot(fraction_per_step), 0.0), 1.0);
                *square = min(offset.distance_squared(fraction * side), *square);
                // A ray to the right crosses a side that spans its height and has the point on its left.
                let crosses = ((from.y > y) != (to.y > y)) & (side.perp_dot(offset) * side.y > 0.0);
                *sign = if crosses { -*sign } else { *sign };
            }
        }
    }
    squares
        .into_iter()
        .zip(signs)
        .map(|(square, sign)| sign * square.sqrt())
        .collect()
}

/// The least distance to the two nearest copies along each axis of a grid.
fn repeated_distances(part: &Solid, grid: RepeatGrid, points: &PointBatch) -> Vec<f64> {
    let first_centre = part.bounds[0].midpoint(part.bounds[1]) - grid.reach();
    let last_pair = grid.counts.saturating_sub(UVec3::splat(2)).as_dvec3();
    let to_first_of_pair = |point: DVec3| {
        let cell = ((point - first_centre) / grid.spacing)
            .floor()
            .clamp(DVec3::ZERO, last_pair);
        point + grid.reach() - cell * grid.spacing
    };
    let in_first = PointBatch::new(points.iter().map(to_first_of_pair));
    let mut distances = vec![f64::MAX; points.x.len()];
    for corner in 0..8 {
        let neighbour = UVec3::new(corner & 1, corner >> 1 & 1, corner >> 2);
        if neighbour.cmplt(grid.counts).all() {
            let offset = neighbour.as_dvec3() * grid.spacing;
            update(
                &mut distances,
                part.distances(&PointBatch::new(in_first.iter().map(|it| it - offset))),
                min,
            );
        }
    }
    distances
}
