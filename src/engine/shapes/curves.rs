//! Curves in space, as strands of points.

use glam::{DAffine3, DVec3, FloatExt};

use super::arrange::Arrangeable;
use super::grid::even_fractions;
use super::{ShapeBuilder, displace};
use crate::base::diagnostic::Result;
use crate::engine::look::{Shape, ShapeOp};
use crate::engine::mesh::GeneratedMesh;

const CURVE_STEPS: usize = 400;
const STEPS_PER_SPAN: usize = 16;
const FLOW_STEPS: usize = 4000;
/// Evaluating a formula at a single point costs this many times as much as at one of many.
const LONE_POINT_COST: usize = 100;
/// A curve is closed if its ends are this near, in lengths of its first step.
const CLOSING_STEPS: f64 = 0.5;
/// A growing branch opens its tip over this much of the turtle's length.
const BUDDING_LENGTH: f64 = 0.15;

/// One point of a [`Strand`].
#[derive(Clone, Copy)]
pub struct StrandPoint {
    pub position: DVec3,
    /// The curve's `u`, from 0 to 1.
    pub along: f64,
    /// A factor on the radius of a tube or the width of a ribbon. It is below 1 on a turtle's branches.
    pub girth: f64,
}

/// One unbranched piece of a curve. It has at least one point.
#[derive(Clone)]
pub struct Strand {
    /// A closed strand repeats its first point.
    pub points: Vec<StrandPoint>,
    pub is_closed: bool,
    /// Whether it is a turtle's branch, which thickens as it grows.
    pub is_branch: bool,
    /// The size of whatever sits on its end, from 0 to 1. It is 0 until the strand has grown.
    pub tip_scale: f64,
}

/// The pieces of a curve.
#[derive(Clone, Default)]
pub struct Strands(pub Vec<Strand>);

impl Strand {
    /// The unit direction at each point.
    pub fn tangents(&self) -> Vec<DVec3> {
        let mut direction = DVec3::Y;
        let mut direction_of = |[from, to]: &[StrandPoint; 2]| {
            direction = (to.position - from.position).normalize_or(direction);
            direction
        };
        let steps: Vec<DVec3> = self.points.array_windows().map(&mut direction_of).collect();
        let (Some(&first), Some(&last)) = (steps.first(), steps.last()) else {
            return vec![DVec3::Y];
        };
        let [before_start, after_end] = if self.is_closed {
            [last, first]
        } else {
            [first, last]
        };
        let incoming = [before_start].into_iter().chain(steps.iter().copied());
        let outgoing = steps.iter().copied().chain([after_end]);
        incoming
            .zip(outgoing)
            .map(|(a, b)| (a + b).normalize_or(b))
            .collect()
    }

    /// Keeps the part up to the `u` of `fraction`.
    fn grow_to(&mut self, fraction: f64) {
        let end = self.points[self.points.len() - 1].along;
        self.tip_scale *= (fraction * (1.0 + BUDDING_LENGTH)).smoothstep(end, end + BUDDING_LENGTH);
        let grown = self.points.partition_point(|point| point.along < fraction);
        if fraction < end {
            self.is_closed = false;
            self.points.truncate(grown + 1);
            if let [.., from, to] = &mut self.points[..] {
                let within = (fraction - from.along) / (to.along - from.along);
                to.position = from.position.lerp(to.position, within);
                to.girth = from.girth.lerp(to.girth, within);
                to.along = fraction;
            }
        }
        if self.is_branch && fraction < 1.0 {
            for point in &mut self.points {
                // The part beyond a point is this fraction of what it will be.
                point.girth *= ((fraction - point.along) / (1.0 - point.along))
                    .max(0.0)
                    .sqrt();
            }
        }
    }
}

impl Strands {
    /// The curve through `positions`, with an even `u`. It has gaps where a position is not finite.
    fn through(positions: &[DVec3]) -> Self {
        let fractions = even_fractions(positions.len().max(2) - 1);
        let to_point = |(&position, along)| StrandPoint {
            position,
            along,
            girth: 1.0,
        };
        let points: Vec<StrandPoint> = positions.iter().zip(fractions).map(to_point).collect();
        let to_strand = |points: &[StrandPoint]| Strand {
            points: points.to_vec(),
            is_closed: match points {
                [first, second, _, .., last] => {
                    first.position.distance(last.position)
                        < CLOSING_STEPS * first.position.distance(second.position)
                }
                _ => false,
            },
            is_branch: false,
            tip_scale: 1.0,
        };
        let pieces = points.split(|point| !point.position.is_finite());
        Self(
            pieces
                .filter(|piece| !piece.is_empty())
                .map(to_strand)
                .collect(),
        )
    }

    fn points_mut(&mut self) -> impl Iterator<Item = &mut StrandPoint> {
        self.0.iter_mut().flat_map(|strand| &mut strand.points)
    }

    pub fn into_wires(self) -> GeneratedMesh {
        let mut mesh = GeneratedMesh::default();
        for strand in self.0.iter().filter(|strand| strand.points.len() > 1) {
            let first = mesh.positions.len() as u32;
            let segment_count = strand.points.len() as u32 - 1;
            let vertex_count = segment_count + u32::from(!strand.is_closed);
            mesh.positions.extend(
                strand
                    .points
                    .iter()
                    .take(vertex_count as usize)
                    .map(|it| it.position),
            );
            mesh.wires.extend(
                (0..segment_count).map(|index| [first + index, first + (index + 1) % vertex_count]),
            );
        }
        mesh
    }
}

impl Arrangeable for Strands {
    fn move_by(&mut self, transform: DAffine3) {
        for point in self.points_mut() {
            point.position = transform.transform_point3(point.position);
        }
    }

    fn join(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    fn size(&self) -> usize {
        self.0.iter().map(|strand| strand.points.len()).sum()
    }
}

impl<'a> ShapeBuilder<'a> {
    pub(super) fn strands(self, shape: &'a Shape) -> Result<Strands> {
        let (builder, shape) = self.with_options_of(shape)?;
        match shape.call.op {
            ShapeOp::Curve => {
                let steps = builder.resolution.unwrap_or(CURVE_STEPS);
                builder.budget.spend(steps)?;
                let u: Vec<f64> = even_fractions(steps).collect();
                Ok(Strands::through(&builder.evaluate_vectors(
                    shape.formulas(0),
                    [&[], &[], &[], &u, &[]],
                )?))
            }
            ShapeOp::Spline => builder.spline(&shape.points(0)?),
            ShapeOp::Polyline => {
                let points = shape.points(0)?;
                builder.budget.spend(points.len())?;
                let mut strands = Strands::through(&points);
                // A gap that is small beside the first side is still a gap.
                strands.0[0].is_closed &= points.first() == points.last();
                Ok(strands)
            }
            ShapeOp::Flow => builder.flow(shape),
            ShapeOp::Turtle => builder.turtle(shape),
            ShapeOp::Grow => {
                let fraction = shape.number(1)?.clamp(0.0, 1.0);
                let mut strands = builder.strands(shape.part())?;
                for strand in &mut strands.0 {
                    strand.grow_to(fraction);
                }
                Ok(strands)
            }
            ShapeOp::Displace => {
                let mut strands = builder.strands(shape.part())?;
                let positions: Vec<DVec3> =
                    strands.points_mut().map(|point| point.position).collect();
                let formulas = builder.displacement(shape, positions.len())?;
                for (point, offset) in
                    strands
                        .points_mut()
                        .zip(displace::offsets(&formulas, &positions, Vec::new))
                {
                    point.position += offset;
                }
                Ok(strands)
            }
            _ => builder.arrange(shape, &mut Self::strands),
        }
    }

    /// The Catmull-Rom spline through at least two points.
    fn spline(self, points: &[DVec3]) -> Result<Strands> {
        let spans = points.len() - 1;
        let steps = self
            .resolution
            .map_or(STEPS_PER_SPAN, |total| total.div_ceil(spans));
        self.budget.spend(steps * spans)?;
        let is_closed = spans > 2 && points[0] == points[spans];
        let velocity = |index: usize| match index {
            _ if is_closed && index.is_multiple_of(spans) => (points[1] - points[spans - 1]) / 2.0,
            0 => points[1] - points[0],
            _ if index == spans => points[spans] - points[spans - 1],
            _ => (points[index + 1] - points[index - 1]) / 2.0,
        };
        let mut positions = Vec::with_capacity(steps * spans + 1);
        for (index, &[from, to]) in points.array_windows().enumerate() {
            // The span as a cubic Bézier curve.
            let leaving = from + velocity(index) / 3.0;
            let arriving = to - velocity(index + 1) / 3.0;
            positions.extend(even_fractions(steps).take(steps).map(|t| {
                let s = 1.0 - t;
                s * s * (s * from + 3.0 * t * leaving) + t * t * (3.0 * s * arriving + t * to)
            }));
        }
        positions.push(points[spans]);
        Ok(Strands::through(&positions))
    }

    /// Follows a field of velocities by the classical Runge-Kutta method.
    fn flow(self, shape: &Shape) -> Result<Strands> {
        let steps = self.resolution.unwrap_or(FLOW_STEPS);
        let formulas = shape.formulas(0);
        self.budget.spend(steps)?;
        let cost: usize = formulas.iter().map(|formula| formula.cost()).sum();
        self.budget
            .spend_operations(4 * steps, LONE_POINT_COST * cost)?;
        let velocity = |DVec3 { x, y, z }: DVec3| {
            DVec3::from(formulas.map(|formula| formula.values([&[x], &[y], &[z], &[], &[]])[0]))
        };
        let seconds = shape.number(4)? / steps as f64;
        let advance = |&position: &DVec3| {
            let first = velocity(position);
            let second = velocity(position + seconds / 2.0 * first);
            let third = velocity(position + seconds / 2.0 * second);
            let fourth = velocity(position + seconds * third);
            Some(position + seconds / 6.0 * (first + 2.0 * (second + third) + fourth))
        };
        let positions = std::iter::successors(Some(shape.point(3)?), advance);
        Ok(Strands::through(
            &positions.take(steps + 1).collect::<Vec<_>>(),
        ))
    }
}
