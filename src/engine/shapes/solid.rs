//! Solids as trees of signed distance fields, with what a mesher needs to know of them.
//!
//! A field is negative inside its solid. `distance` evaluates it.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DVec2, DVec3, UVec3, dvec2};

use super::arrange::{RepeatGrid, transform_of};
use super::grid::even_fractions;
use super::primitives::Primitive;
use super::{ShapeBuilder, displace};
use crate::base::diagnostic::Result;
use crate::engine::look::{Formula, Shape, ShapeOp};
use crate::engine::mesh::bounding_box;

/// A displacement is sampled at this many steps along each axis, to learn how far it reaches.
const SURVEY_STEPS: usize = 9;
/// It is then limited to this many times the most that was found.
const REACH_MARGIN: f64 = 1.6;
/// The thickness of the strokes of letters that are one unit high.
const LETTER_THICKNESS: f64 = 0.1;
/// A field of the user's own is taken to have the area of a ball of this fraction of its reach.
const FIELD_FILL: f64 = 0.7;
/// The bounds of nothing.
const NOWHERE: [DVec3; 2] = [DVec3::MAX, DVec3::MIN];

/// How two fields are combined.
#[derive(Clone, Copy, PartialEq)]
pub enum BooleanOp {
    Union,
    Intersection,
    Difference,
}

/// One node of the tree.
#[derive(Clone)]
pub enum SolidForm<'a> {
    Primitive(Primitive),
    /// Rings in the plane z = 0, filled by the even-odd rule.
    Extrusion {
        rings: Vec<&'a [DVec2]>,
        half_depth: f64,
    },
    Formula(&'a Formula),
    /// The first part, combined with each of the others in turn, and blended over a distance.
    Boolean {
        op: BooleanOp,
        parts: Vec<Solid<'a>>,
        blend: f64,
    },
    /// `scale` is the least factor by which the transform lengthens a vector.
    Transformed {
        part: Box<Solid<'a>>,
        part_from_whole: DAffine3,
        scale: f64,
    },
    Repeated(Box<Solid<'a>>, RepeatGrid),
    Shell(Box<Solid<'a>>, f64),
    /// The surface moves outwards by the formula, up to `reach` either way.
    Swollen {
        part: Box<Solid<'a>>,
        formula: &'a Formula,
        reach: f64,
    },
}

/// A distance field, with bounds and estimates.
#[derive(Clone)]
pub struct Solid<'a> {
    pub form: SolidForm<'a>,
    /// The low and the high corner of a box around it. They are inside out if it is empty.
    pub bounds: [DVec3; 2],
    /// An estimate of the area of its surface.
    pub area: f64,
    /// The width of its thinnest wall or rod.
    pub thinnest: f64,
    /// The field differs between two points by no more than their distance plus this.
    pub slack: f64,
    /// About how many simple operations it takes for one point.
    pub cost: usize,
}

/// The corners of the section of a cone through its axis.
pub fn cone_section(bottom: f64, top: f64, half_height: f64) -> [DVec2; 4] {
    [
        dvec2(-bottom, -half_height),
        dvec2(bottom, -half_height),
        dvec2(top, half_height),
        dvec2(-top, half_height),
    ]
}

fn padded([low, high]: [DVec3; 2], margin: impl Into<DVec3> + Copy) -> [DVec3; 2] {
    [low - margin.into(), high + margin.into()]
}

impl<'a> Solid<'a> {
    pub fn is_empty(&self) -> bool {
        !self.bounds[0].cmple(self.bounds[1]).all()
    }

    fn primitive(primitive: Primitive) -> Self {
        let around_origin = |half_size: DVec3| [-half_size, half_size];
        let mut thinnest = primitive.thickness();
        let (bounds, area, cost) = match primitive {
            Primitive::Capsule { from, to, radius } => {
                let radius = radius.max(0.0);
                if from == to {
                    // A ball that shrinks to nothing should not make the whole mesh finer.
                    thinnest = f64::INFINITY;
                }
                let area = TAU * radius * (2.0 * radius + from.distance(to));
                (
                    padded([from.min(to), from.max(to)], DVec3::splat(radius)),
                    area,
                    10,
                )
            }
            Primitive::Box { half_size, .. } => {
                let half_size = half_size.max(DVec3::ZERO);
                let DVec3 { x, y, z } = half_size;
                (around_origin(half_size), 8.0 * (x * y + y * z + z * x), 15)
            }
            Primitive::Torus { radius, thickness } => {
                let thickness = thickness.max(0.0);
                (
                    around_origin(DVec3::new(radius, 0.0, radius) + thickness),
                    TAU * TAU * radius * thickness,
                    15,
                )
            }
            Primitive::Cone {
                bottom,
                top,
                half_height,
            } => {
                let widest = bottom.max(top);
                let half_height = half_height.max(0.0);
                let side = PI * (bottom + top) * (bottom - top).hypot(2.0 * half_height);
                (
                    around_origin(DVec3::new(widest, half_height, widest)),
                    side + PI * (bottom * bottom + top * top),
                    60,
                )
            }
        };
        Self {
            form: SolidForm::Primitive(primitive),
            bounds,
            area,
            thinnest: if thinnest > 0.0 {
                thinnest
            } else {
                f64::INFINITY
            },
            slack: 0.0,
            cost,
        }
    }

    fn extrusion(rings: Vec<&'a [DVec2]>, depth: f64) -> Self {
        let points = rings.iter().flat_map(|ring| ring.iter());
        let corners =
            points.flat_map(|point| [point.extend(-depth / 2.0), point.extend(depth / 2.0)]);
        let sides = rings.iter().flat_map(|ring| ring.array_windows());
        let perimeter: f64 = sides.map(|[a, b]| a.distance(*b)).sum();
        Self {
            bounds: bounding_box(corners),
            area: perimeter * (depth + LETTER_THICKNESS),
            thinnest: LETTER_THICKNESS.min(depth),
            slack: 0.0,
            cost: 15 * rings.iter().map(|ring| ring.len()).sum::<usize>(),
            form: SolidForm::Extrusion {
                rings,
                half_depth: depth / 2.0,
            },
        }
    }

    /// The inside of `formula`, within a cube.
    fn field(formula: &'a Formula, reach: f64) -> Self {
        let cube = Self::primitive(Primitive::Box {
            half_size: DVec3::splat(reach),
            rounding: 0.0,
        });
        let unbounded = Self {
            form: SolidForm::Formula(formula),
            area: 2.0 * TAU * (FIELD_FILL * reach).powi(2),
            // Nothing is known of how steep a formula is.
            slack: f64::INFINITY,
            cost: formula.cost(),
            ..cube.clone()
        };
        Self::boolean(BooleanOp::Intersection, vec![unbounded, cube], 0.0)
    }

    fn boolean(op: BooleanOp, parts: Vec<Self>, blend: f64) -> Self {
        let [mut low, mut high] = parts[0].bounds;
        let mut area = parts[0].area;
        for part in &parts[1..] {
            let [other_low, other_high] = part.bounds;
            match op {
                BooleanOp::Union => {
                    // A blend moves the surface out by at most a quarter of its distance.
                    [low, high] = padded(
                        [low.min(other_low), high.max(other_high)],
                        DVec3::splat(blend / 4.0),
                    );
                    area += part.area;
                }
                BooleanOp::Intersection => {
                    [low, high] = [low.max(other_low), high.min(other_high)];
                    area = area.min(part.area);
                }
                BooleanOp::Difference => area += area.min(part.area) / 2.0,
            }
        }
        Self {
            bounds: [low, high],
            area,
            thinnest: parts
                .iter()
                .map(|part| part.thinnest)
                .fold(f64::INFINITY, f64::min),
            slack: parts.iter().map(|part| part.slack).fold(0.0, f64::max),
            cost: parts
                .iter()
                .map(|part| part.cost.saturating_add(5))
                .fold(0, usize::saturating_add),
            form: SolidForm::Boolean { op, parts, blend },
        }
    }

    /// A solid with this one's bounds and estimates, whose form holds this one.
    fn wrapped(self, form: impl FnOnce(Box<Self>) -> SolidForm<'a>) -> Self {
        let Self {
            bounds,
            area,
            thinnest,
            slack,
            cost,
            ..
        } = self;
        Self {
            form: form(self.into()),
            bounds,
            area,
            thinnest,
            slack,
            cost: cost.saturating_add(8),
        }
    }

    /// `transform` must be a rotation, a translation or a scaling along the axes.
    fn transformed(self, transform: DAffine3) -> Self {
        let matrix = transform.matrix3;
        let scales = DVec3::new(
            matrix.x_axis.length(),
            matrix.y_axis.length(),
            matrix.z_axis.length(),
        );
        let scale = scales.min_element();
        if !matrix.determinant().is_normal() {
            let far_away = Primitive::Capsule {
                from: DVec3::ZERO,
                to: DVec3::ZERO,
                radius: -Shape::MAX_MAGNITUDE,
            };
            return Self {
                bounds: NOWHERE,
                ..Self::primitive(far_away)
            };
        }
        // Balls are the usual parts of a melting shape, and are quicker without a transform of their own.
        if let SolidForm::Primitive(Primitive::Capsule { from, to, radius }) = self.form
            && scales.max_element() == scale
        {
            let [from, to] = [from, to].map(|end| transform.transform_point3(end));
            return Self::primitive(Primitive::Capsule {
                from,
                to,
                radius: scale * radius,
            });
        }

        let is_empty = self.is_empty();
        let part_from_whole = transform.inverse();
        let mut whole = self.wrapped(|part| SolidForm::Transformed {
            part,
            part_from_whole,
            scale,
        });
        if !is_empty {
            let [low, high] = whole.bounds;
            let centre = transform.transform_point3(low.midpoint(high));
            whole.bounds = padded([centre; 2], matrix.abs() * (high - low) / 2.0);
        }
        whole.area *= scales.dot(DVec3::new(scales.y, scales.z, scales.x)) / 3.0;
        whole.thinnest *= scale;
        whole.slack *= scale;
        whole
    }

    fn repeated(self, grid: RepeatGrid) -> Self {
        if grid.spacing == 0.0 || self.is_empty() {
            return self;
        }
        let mut whole = self.wrapped(|part| SolidForm::Repeated(part, grid));
        whole.bounds = padded(whole.bounds, grid.reach());
        whole.area *= grid.count() as f64;
        let neighbour_count = grid.counts.min(UVec3::splat(2)).element_product();
        whole.cost = whole.cost.saturating_mul(neighbour_count as usize);
        whole
    }

    fn shell(self, thickness: f64) -> Self {
        let mut whole = self.wrapped(|part| SolidForm::Shell(part, thickness));
        whole.area *= 2.0;
        whole.thinnest = whole.thinnest.min(thickness.abs());
        whole
    }

    fn swollen(self, formula: &'a Formula) -> Self {
        if self.is_empty() {
            return self;
        }
        let [low, high] = self.bounds;
        let mut samples = Vec::new();
        for x in even_fractions(SURVEY_STEPS) {
            for y in even_fractions(SURVEY_STEPS) {
                // The shear keeps the samples from lining up with a regular pattern.
                let sheared = |z: f64| DVec3::new(x + 0.031 * y, y + 0.043 * z, z + 0.057 * x);
                samples
                    .extend(even_fractions(SURVEY_STEPS).map(|z| low + (high - low) * sheared(z)));
            }
        }
        let [x, y, z] = displace::components(&samples);
        let values = formula.values([&x, &y, &z, &[], &[]]);
        let finite = values
            .into_iter()
            .map(f64::abs)
            .filter(|value| *value < Shape::MAX_MAGNITUDE);
        let reach = REACH_MARGIN * finite.fold(0.0, f64::max);

        let mut whole = self.wrapped(|part| SolidForm::Swollen {
            part,
            formula,
            reach,
        });
        whole.bounds = padded(whole.bounds, DVec3::splat(reach));
        whole.slack += 2.0 * reach;
        whole.cost = whole.cost.saturating_add(formula.cost());
        whole
    }
}

impl<'a> ShapeBuilder<'a> {
    pub(super) fn solid(self, shape: &'a Shape) -> Result<Solid<'a>> {
        let (builder, shape) = self.with_options_of(shape)?;
        let part = || builder.solid(shape.part());
        let boolean = |op: BooleanOp| {
            let parts = shape.parts().map(|part| builder.solid(part));
            Ok(Solid::boolean(
                op,
                parts.collect::<Result<_>>()?,
                shape.last_number()?.max(0.0),
            ))
        };
        match shape.call.op {
            ShapeOp::Melt => boolean(BooleanOp::Union),
            ShapeOp::Cut => boolean(BooleanOp::Difference),
            ShapeOp::Intersect => boolean(BooleanOp::Intersection),
            ShapeOp::Field => Ok(Solid::field(shape.formula(0), shape.number(1)?)),
            ShapeOp::Text | ShapeOp::Svg => {
                let rings = builder.asset(shape).regions.iter().flatten();
                Ok(Solid::extrusion(
                    rings.map(Vec::as_slice).collect(),
                    builder.depth,
                ))
            }
            ShapeOp::At | ShapeOp::Rotate | ShapeOp::Scale => {
                Ok(part()?.transformed(transform_of(shape)?))
            }
            ShapeOp::Mirror => {
                let original = part()?;
                // Each mirror doubles the tree, so that is paid for.
                builder.budget.spend(original.cost)?;
                let image = original.clone().transformed(transform_of(shape)?);
                Ok(Solid::boolean(BooleanOp::Union, vec![original, image], 0.0))
            }
            ShapeOp::Repeat => Ok(part()?.repeated(RepeatGrid::of(shape)?)),
            ShapeOp::Shell => Ok(part()?.shell(shape.number(1)?)),
            ShapeOp::Swell => Ok(part()?.swollen(shape.formula(1))),
            _ => Ok(Solid::primitive(Primitive::of(shape)?)),
        }
    }
}
