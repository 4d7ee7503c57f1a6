//! Surfaces that are swept: lathes around the Y axis, and tubes and ribbons along a curve.

use std::f64::consts::TAU;

use glam::{DQuat, DVec2, DVec3, Vec3Swizzles};

use super::ShapeBuilder;
use super::curves::Strand;
use super::grid::{QuadGrid, even_fractions, spread_over_grid};
use crate::base::diagnostic::Result;
use crate::engine::look::{Shape, ShapeArgument, ShapeOp};
use crate::engine::mesh::GeneratedMesh;

const STEPS_AROUND: usize = 64;
const PROFILE_STEPS: usize = 96;
const MAX_SIDES: usize = 256;
/// A tube of this many sides or fewer has a crease along each edge.
const MAX_FACETED_SIDES: usize = 5;
/// A profile that is given as points has a crease where it turns by more than this, in degrees.
const CORNER_DEGREES: f64 = 30.0;
/// Each straight part of a short profile is divided into this many, so that it can bend and be shaded evenly.
const STEPS_PER_SIDE: usize = 4;
const MAX_DIVIDED_POINTS: usize = 16;
/// A profile's point is on the axis, or on its other end, within this fraction of the profile's size.
const CLOSING_FRACTION: f64 = 1e-3;
const RIBBON_STEPS_ACROSS: usize = 4;
/// The thinnest that a tube or a ribbon gets, so that its faces keep a direction.
const MIN_GIRTH: f64 = 1e-5;

/// The outline that a lathe turns: points of (radius, y), and the indices of those that are sharp.
pub struct LatheProfile {
    points: Vec<DVec2>,
    corners: Vec<usize>,
}

impl LatheProfile {
    pub fn smooth(points: Vec<DVec2>) -> Self {
        Self {
            points,
            corners: Vec::new(),
        }
    }

    /// Straight sides, with a corner wherever they turn by more than `degrees`.
    pub fn with_corners(given: &[DVec2], degrees: f64) -> Self {
        let steps = if given.len() <= MAX_DIVIDED_POINTS {
            STEPS_PER_SIDE
        } else {
            1
        };
        let last = given.len() - 1;
        let mut profile = Self::smooth(Vec::new());
        for (index, &[from, to]) in given.array_windows().enumerate() {
            // If the profile is not closed, its first point is on a border or a pole, and cannot be a crease.
            let before = given[index.checked_sub(1).unwrap_or(last - 1)];
            if (from - before).angle_to(to - from).abs() > degrees.to_radians() {
                profile.corners.push(profile.points.len());
            }
            profile.points.extend(
                even_fractions(steps)
                    .take(steps)
                    .map(|it| from.lerp(to, it)),
            );
        }
        profile.points.push(given[last]);
        profile
    }
}

/// The direction of a strand at one of its points, and a direction at right angles to that.
#[derive(Clone, Copy)]
struct StrandFrame {
    tangent: DVec3,
    normal: DVec3,
}

impl StrandFrame {
    /// The direction at `radians` around the strand from the normal.
    fn around(self, radians: f64) -> DVec3 {
        let (sine, cosine) = radians.sin_cos();
        cosine * self.normal + sine * self.tangent.cross(self.normal)
    }
}

/// Frames that twist as little as possible along a strand (parallel transport).
fn frames_along(strand: &Strand) -> Vec<StrandFrame> {
    /// Nearly up, and along no axis that a curve is likely to start in.
    const FIRST_NORMAL: DVec3 = DVec3::new(0.0007, 1.0, 0.0013);
    let mut frames: Vec<StrandFrame> = Vec::with_capacity(strand.points.len());
    for tangent in strand.tangents() {
        let carried = match frames.last() {
            Some(last) => DQuat::from_rotation_arc(last.tangent, tangent) * last.normal,
            None => FIRST_NORMAL,
        };
        let normal = carried.reject_from_normalized(tangent).try_normalize();
        frames.push(StrandFrame {
            tangent,
            normal: normal.unwrap_or(tangent.any_orthonormal_vector()),
        });
    }
    // Around a loop the normal comes back turned, which is undone evenly along the way.
    if strand.is_closed
        && let [first, .., last] = frames[..]
    {
        let mismatch = first
            .normal
            .dot(last.around(TAU / 4.0))
            .atan2(first.normal.dot(last.normal));
        let fractions = even_fractions(frames.len() - 1);
        for (frame, fraction) in frames.iter_mut().zip(fractions) {
            frame.normal = frame.around(fraction * mismatch);
        }
    }
    frames
}

impl<'a> ShapeBuilder<'a> {
    pub(super) fn steps_around(self) -> usize {
        self.resolution.unwrap_or(STEPS_AROUND).max(3)
    }

    pub(super) fn lathe(self, shape: &'a Shape) -> Result<GeneratedMesh> {
        if shape.call.op == ShapeOp::LatheOfFormulas {
            let u: Vec<f64> = even_fractions(self.resolution.unwrap_or(PROFILE_STEPS)).collect();
            let [radii, heights] =
                [0, 1].map(|index| self.evaluate(shape.formula(index), [&[], &[], &[], &u, &[]]));
            let points = radii?.into_iter().zip(heights?).map(DVec2::from);
            return self.revolve(&LatheProfile::smooth(points.collect()));
        }
        let profiles: Vec<Vec<DVec2>> = match &shape.arguments[0] {
            ShapeArgument::Shape(curve) => {
                let builder = Self {
                    resolution: self.resolution.or(Some(PROFILE_STEPS)),
                    ..self
                };
                let flattened =
                    |strand: &Strand| strand.points.iter().map(|it| it.position.xy()).collect();
                builder.strands(curve)?.0.iter().map(flattened).collect()
            }
            _ => vec![shape.points(0)?.iter().map(|point| point.xy()).collect()],
        };
        let mut mesh = GeneratedMesh::default();
        for mut points in profiles {
            points.dedup();
            if points.len() > 1 {
                mesh.append(self.revolve(&LatheProfile::with_corners(&points, CORNER_DEGREES))?);
            }
        }
        Ok(mesh)
    }

    /// Turns a profile around the Y axis. An end on the axis becomes a pole.
    pub(super) fn revolve(self, profile: &LatheProfile) -> Result<GeneratedMesh> {
        let steps = self.steps_around();
        let points = &profile.points;
        self.budget.spend(2 * steps * points.len())?;
        let directions: Vec<(f64, f64)> = even_fractions(steps)
            .map(|it| (TAU * it).sin_cos())
            .collect();
        let ring = |&DVec2 { x: radius, y }: &DVec2| {
            directions.iter().map(move |&(sine, cosine)| {
                DVec3::new(radius.abs() * sine, y, radius.abs() * cosine)
            })
        };
        let mut grid = QuadGrid::new(points.iter().flat_map(ring).collect(), steps + 1);
        grid.close_around();

        let last = points.len() - 1;
        let size = points
            .iter()
            .map(|it| it.distance(points[0]))
            .fold(0.0, f64::max);
        let tolerance = CLOSING_FRACTION * size;
        if points[0].distance(points[last]) < tolerance {
            grid.close_along();
        }
        for end in [0, last] {
            if points[end].x.abs() < tolerance {
                grid.collapse(&grid.row(end));
            }
        }
        for &corner in &profile.corners {
            grid.crease(&grid.row(corner));
        }
        let mut mesh = grid.into_mesh();
        // The volume is in proportion to ∫ radius² dy, which is negative for a profile that runs downwards.
        let slices = points
            .array_windows()
            .map(|[a, b]| (a.x + b.x).powi(2) * (b.y - a.y));
        if slices.sum::<f64>() < 0.0 {
            mesh.turn_over();
        }
        Ok(mesh)
    }

    /// Sweeps a cross-section of `steps` along each strand of a call's curve.
    fn sweep(
        self,
        shape: &'a Shape,
        steps: usize,
        mut along_strand: impl FnMut(&Strand, &[StrandFrame], &[f64]) -> Result<QuadGrid>,
    ) -> Result<GeneratedMesh> {
        let mut mesh = GeneratedMesh::default();
        for strand in self
            .strands(shape.part())?
            .0
            .iter()
            .filter(|it| it.points.len() > 1)
        {
            self.budget.spend(2 * steps * strand.points.len())?;
            let u: Vec<f64> = strand.points.iter().map(|point| point.along).collect();
            mesh.append(along_strand(strand, &frames_along(strand), &u)?.into_mesh());
        }
        Ok(mesh)
    }

    pub(super) fn tube(self, shape: &'a Shape) -> Result<GeneratedMesh> {
        let sides = shape.count(2, 3, MAX_SIDES)?;
        let around: Vec<f64> = even_fractions(sides).collect();
        self.sweep(shape, sides, |strand, frames, along| {
            let [v, u] = spread_over_grid(&around, along);
            let radii = self.evaluate(shape.formula(1), [&[], &[], &[], &u, &v])?;
            let mut points = Vec::with_capacity(radii.len() + 2 * around.len());
            // The cap at each end is one more ring, which has shrunk to a point.
            let cap = |index: usize| {
                let count = if strand.is_closed { 0 } else { around.len() };
                std::iter::repeat_n(strand.points[index].position, count)
            };
            points.extend(cap(0));
            for ((point, frame), radii) in strand
                .points
                .iter()
                .zip(frames)
                .zip(radii.chunks(around.len()))
            {
                let on_ring = |(v, radius): (&f64, &f64)| {
                    point.position + (radius * point.girth).max(MIN_GIRTH) * frame.around(TAU * v)
                };
                points.extend(around.iter().zip(radii).map(on_ring));
            }
            points.extend(cap(strand.points.len() - 1));

            let mut grid = QuadGrid::new(points, around.len());
            grid.close_around();
            let last = grid.rows() - 1;
            let cap_rows = usize::from(!strand.is_closed);
            if strand.is_closed {
                grid.close_along();
            } else {
                for (centre, rim) in [(0, 1), (last, last - 1)] {
                    grid.collapse(&grid.row(centre));
                    grid.crease(&grid.row(rim));
                }
            }
            if sides <= MAX_FACETED_SIDES {
                for side in 0..sides {
                    grid.crease(&grid.column(side)[cap_rows..=last - cap_rows]);
                }
            }
            Ok(grid)
        })
    }

    pub(super) fn ribbon(self, shape: &'a Shape) -> Result<GeneratedMesh> {
        self.sweep(shape, RIBBON_STEPS_ACROSS, |strand, frames, u| {
            let [widths, twists] =
                [1, 2].map(|index| self.evaluate(shape.formula(index), [&[], &[], &[], u, &[]]));
            let mut points = Vec::new();
            for (((point, frame), width), twist) in
                strand.points.iter().zip(frames).zip(widths?).zip(twists?)
            {
                let across = (width * point.girth).max(MIN_GIRTH)
                    * frame.around(TAU / 4.0 + twist.to_radians());
                points.extend(
                    even_fractions(RIBBON_STEPS_ACROSS)
                        .map(|it| point.position + (it - 0.5) * across),
                );
            }
            let mut grid = QuadGrid::new(points, RIBBON_STEPS_ACROSS + 1);
            if strand.is_closed {
                // The ends meet after a whole number of half turns.
                let first = grid.row(0);
                let mut last = grid.row(grid.rows() - 1);
                if grid.distance(first[0], last[0])
                    > grid.distance(first[0], last[RIBBON_STEPS_ACROSS])
                {
                    last.reverse();
                }
                if grid.distance(first[0], last[0]) < grid.distance(first[0], first[1]) {
                    grid.weld(&first, &last);
                }
            }
            Ok(grid)
        })
    }
}
