//! Every call that makes a shape, declared once. The script functions, their errors, completion and
//! help all come from here.

use super::ShapeKind::{self, Curve, Places, Solid, Surface};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::Coordinate::{self, U, V, X, Z};
use crate::engine::look::Signal;
use ArgumentKind::*;

/// What a call does. Calls with several forms share one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ShapeOp {
    Ball,
    Box,
    Capsule,
    Rod,
    Torus,
    Cone,
    Cylinder,
    Field,
    Text,
    Svg,
    Melt,
    Cut,
    Intersect,
    Shell,
    Surface,
    Heights,
    Lathe,
    LatheOfFormulas,
    Tube,
    Ribbon,
    Mesh,
    Model,
    Together,
    Curve,
    Spline,
    Polyline,
    Flow,
    Turtle,
    Grow,
    Along,
    Scatter,
    Tips,
    Flock,
    Stream,
    At,
    Rotate,
    Scale,
    Mirror,
    Repeat,
    Swell,
    Displace,
    Resolution,
    Scroll,
    Depth,
    Font,
}

/// What one argument may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ArgumentKind {
    Number,
    /// A number with this default.
    NumberOr(f64),
    /// A number whose default is `time`.
    Phase,
    /// A number that is constant.
    Count,
    /// A number that may depend on these coordinates.
    Formula(&'static [Coordinate]),
    /// The same, with a default.
    FormulaOr(&'static [Coordinate], f64),
    /// A shape of one of these kinds.
    Shape(&'static [ShapeKind]),
    /// A list of them.
    Shapes(&'static [ShapeKind]),
    Text,
    Word(&'static [&'static str]),
    File,
    Point,
    Points,
    Faces,
    Rules,
}

impl ArgumentKind {
    pub(super) fn default(self) -> Option<Signal> {
        match self {
            NumberOr(value) | FormulaOr(_, value) => Some(Signal::Constant(value)),
            Phase => Some(Signal::time()),
            _ => None,
        }
    }
}

/// One form of a script function that makes a shape.
#[derive(Debug)]
pub struct ShapeCall {
    pub name: &'static str,
    pub op: ShapeOp,
    pub arguments: &'static [(&'static str, ArgumentKind)],
    pub help: &'static str,
}

impl ShapeCall {
    /// Whether it is usually called on its first argument, as in `ball(1).at(0, 1, 0)`.
    pub fn is_method(&self) -> bool {
        matches!(self.arguments[0], (_, Shape(_)))
    }

    /// Whether it can be called with this many arguments.
    pub fn takes(&self, count: usize) -> bool {
        let rest = self.arguments.get(count..);
        rest.is_some_and(|rest| rest.iter().all(|(_, kind)| kind.default().is_some()))
    }

    /// How it is written, with the defaults of its arguments.
    pub fn usage(&self) -> String {
        let describe = |(name, kind): &(&str, ArgumentKind)| match kind.default() {
            Some(default) => format!("{name} = {default}"),
            None => name.to_string(),
        };
        let shown = &self.arguments[usize::from(self.is_method())..];
        let arguments: Vec<String> = shown.iter().map(describe).collect();
        let dot = if self.is_method() { "." } else { "" };
        format!("{dot}{}({})", self.name, arguments.join(", "))
    }

    /// What messages call one of its arguments.
    pub fn describe_argument(&self, name: &str) -> String {
        format!("the {name} of `{}`", self.name)
    }

    /// The kind of shape that it makes of parts of these kinds.
    pub(super) fn result(&self, parts: &[ShapeKind]) -> Result<ShapeKind> {
        use ShapeOp as Op;
        let are_all = |kind: ShapeKind| parts.iter().all(|&part| part == kind);
        Ok(match self.op {
            Op::Ball
            | Op::Box
            | Op::Capsule
            | Op::Rod
            | Op::Torus
            | Op::Cone
            | Op::Cylinder
            | Op::Field
            | Op::Text
            | Op::Svg
            | Op::Melt
            | Op::Cut
            | Op::Intersect
            | Op::Shell => Solid,
            Op::Surface
            | Op::Heights
            | Op::Lathe
            | Op::LatheOfFormulas
            | Op::Tube
            | Op::Ribbon
            | Op::Mesh
            | Op::Model => Surface,
            Op::Curve | Op::Spline | Op::Polyline | Op::Flow | Op::Turtle | Op::Grow => Curve,
            Op::Along | Op::Scatter | Op::Tips | Op::Flock | Op::Stream => Places,
            Op::Together | Op::Displace if are_all(Curve) => Curve,
            Op::Together if are_all(Places) => Places,
            Op::Together if parts.contains(&Places) => {
                return Err(Diagnostic::error(
                    "`together` cannot mix places with shapes that are drawn",
                ));
            }
            Op::Together | Op::Displace => Surface,
            Op::At
            | Op::Rotate
            | Op::Scale
            | Op::Mirror
            | Op::Repeat
            | Op::Swell
            | Op::Resolution
            | Op::Scroll
            | Op::Depth
            | Op::Font => parts[0],
        })
    }
}

const fn call(
    name: &'static str,
    op: ShapeOp,
    arguments: &'static [(&'static str, ArgumentKind)],
    help: &'static str,
) -> ShapeCall {
    ShapeCall {
        name,
        op,
        arguments,
        help,
    }
}

const SOLID: ArgumentKind = Shape(&[Solid]);
const SOLIDS: ArgumentKind = Shapes(&[Solid]);
const CURVE: ArgumentKind = Shape(&[Curve]);
const DRAWN: ArgumentKind = Shape(&[Solid, Surface, Curve]);
const ANY: ArgumentKind = Shape(&[Solid, Surface, Curve, Places]);
const OF_U: ArgumentKind = Formula(&[U]);
const OF_UV: ArgumentKind = Formula(&[U, V]);
const OF_GROUND: ArgumentKind = Formula(&[X, Z, U, V]);
const OF_POSITION: ArgumentKind = Formula(Coordinate::POSITION);

/// Where a name has several forms, a script gets the first that its arguments fit.
pub static SHAPE_CALLS: &[ShapeCall] = &[
    // Solids
    call(
        "ball",
        ShapeOp::Ball,
        &[("radius", NumberOr(1.0))],
        "A solid ball around the origin.",
    ),
    call(
        "box",
        ShapeOp::Box,
        &[("size", NumberOr(1.0))],
        "A solid cube around the origin.",
    ),
    call(
        "box",
        ShapeOp::Box,
        &[
            ("width", Number),
            ("height", Number),
            ("depth", Number),
            ("rounding", NumberOr(0.0)),
        ],
        "A solid box. Its edges are rounded with the radius `rounding`.",
    ),
    call(
        "capsule",
        ShapeOp::Capsule,
        &[("radius", Number), ("height", Number)],
        "An upright rod with round ends. `height` is the distance between the centres of the ends.",
    ),
    call(
        "capsule",
        ShapeOp::Rod,
        &[("from", Point), ("to", Point), ("radius", Number)],
        "A rod with round ends, from one [x, y, z] to another.",
    ),
    call(
        "torus",
        ShapeOp::Torus,
        &[("radius", Number), ("thickness", Number)],
        "A level ring. `thickness` is the radius of its tube.",
    ),
    call(
        "cone",
        ShapeOp::Cone,
        &[
            ("radius", Number),
            ("height", Number),
            ("top", NumberOr(0.0)),
        ],
        "An upright cone around the origin. `top` is its radius at the top.",
    ),
    call(
        "cylinder",
        ShapeOp::Cylinder,
        &[("radius", Number), ("height", Number)],
        "An upright cylinder around the origin.",
    ),
    call(
        "field",
        ShapeOp::Field,
        &[("distance", OF_POSITION), ("reach", NumberOr(2.0))],
        "The solid in which a formula of `x`, `y` and `z` is negative, up to `reach` from the origin along each axis.",
    ),
    call(
        "text",
        ShapeOp::Text,
        &[("string", Text)],
        "Solid letters, whose capitals are one unit high. A line break starts another line.",
    ),
    call(
        "svg",
        ShapeOp::Svg,
        &[("file", File)],
        "The filled and stroked paths of an SVG file as a solid, one unit high.",
    ),
    call(
        "melt",
        ShapeOp::Melt,
        &[
            ("shape", SOLID),
            ("other", SOLID),
            ("distance", NumberOr(0.3)),
        ],
        "Joins two solids, and blends them over this distance.",
    ),
    call(
        "melt",
        ShapeOp::Melt,
        &[("shapes", SOLIDS), ("distance", NumberOr(0.3))],
        "Joins a list of solids, and blends them over this distance.",
    ),
    call(
        "union",
        ShapeOp::Melt,
        &[("shape", SOLID), ("other", SOLID), ("blend", NumberOr(0.0))],
        "Joins two solids, with a crease where they meet.",
    ),
    call(
        "union",
        ShapeOp::Melt,
        &[("shapes", SOLIDS), ("blend", NumberOr(0.0))],
        "Joins a list of solids, with creases where they meet.",
    ),
    call(
        "cut",
        ShapeOp::Cut,
        &[("shape", SOLID), ("other", SOLID), ("blend", NumberOr(0.0))],
        "Takes another solid away. The edge is sharp, or rounded over the distance `blend`.",
    ),
    call(
        "intersect",
        ShapeOp::Intersect,
        &[("shape", SOLID), ("other", SOLID), ("blend", NumberOr(0.0))],
        "Keeps what is also in another solid. The edge is sharp, or rounded over the distance `blend`.",
    ),
    call(
        "shell",
        ShapeOp::Shell,
        &[("shape", SOLID), ("thickness", Number)],
        "Hollows a solid out, and leaves a wall of this thickness inside its surface.",
    ),
    // Surfaces
    call(
        "surface",
        ShapeOp::Surface,
        &[("x", OF_UV), ("y", OF_UV), ("z", OF_UV)],
        "A surface from three formulas of `u` and `v`, which run from 0 to 1. Sides that meet are joined.",
    ),
    call(
        "heights",
        ShapeOp::Heights,
        &[("height", OF_GROUND), ("size", NumberOr(4.0))],
        "A square landscape whose height is a formula of `x` and `z`.",
    ),
    call(
        "heights",
        ShapeOp::Heights,
        &[("height", OF_GROUND), ("width", Number), ("depth", Number)],
        "A landscape of this width and depth.",
    ),
    call(
        "lathe",
        ShapeOp::Lathe,
        &[("profile", Points)],
        "Turns a list of [radius, y] around the Y axis.",
    ),
    call(
        "lathe",
        ShapeOp::Lathe,
        &[("curve", CURVE)],
        "Turns a curve around the Y axis. Its x is the radius.",
    ),
    call(
        "lathe",
        ShapeOp::LatheOfFormulas,
        &[("radius", OF_U), ("y", OF_U)],
        "Turns a profile of two formulas of `u` around the Y axis.",
    ),
    call(
        "tube",
        ShapeOp::Tube,
        &[
            ("curve", CURVE),
            ("radius", OF_UV),
            ("sides", NumberOr(16.0)),
        ],
        "A tube along a curve, or through a list of points. In the radius, `u` runs along it and `v` around it.",
    ),
    call(
        "ribbon",
        ShapeOp::Ribbon,
        &[
            ("curve", CURVE),
            ("width", OF_U),
            ("twist", FormulaOr(&[U], 0.0)),
        ],
        "A flat band along a curve, turned about it by `twist` degrees. `u` runs along it.",
    ),
    call(
        "mesh",
        ShapeOp::Mesh,
        &[("vertices", Points), ("faces", Faces)],
        "A mesh from a list of [x, y, z], and a list of polygons whose vertices are counted from 0.",
    ),
    call(
        "model",
        ShapeOp::Model,
        &[("file", File)],
        "The faces of a model file, without its colours and its animation.",
    ),
    call(
        "together",
        ShapeOp::Together,
        &[("shapes", Shapes(&[Solid, Surface, Curve, Places]))],
        "Several shapes as one, each with its own faces. It is much quicker than `union`.",
    ),
    // Curves
    call(
        "curve",
        ShapeOp::Curve,
        &[("x", OF_U), ("y", OF_U), ("z", OF_U)],
        "A curve from three formulas of `u`, which runs from 0 to 1. It is drawn with the `polyline` brush.",
    ),
    call(
        "spline",
        ShapeOp::Spline,
        &[("points", Points)],
        "A smooth curve through a list of [x, y, z]. It is closed if the last point is the first.",
    ),
    call(
        "polyline",
        ShapeOp::Polyline,
        &[("points", Points)],
        "Straight lines through a list of [x, y, z].",
    ),
    call(
        "flow",
        ShapeOp::Flow,
        &[
            ("dx", OF_POSITION),
            ("dy", OF_POSITION),
            ("dz", OF_POSITION),
            ("start", Point),
            ("seconds", Number),
        ],
        "The path of a point whose velocity is three formulas of `x`, `y` and `z`, such as a strange attractor.",
    ),
    call(
        "turtle",
        ShapeOp::Turtle,
        &[
            ("axiom", Text),
            ("rules", Rules),
            ("generations", Number),
            ("angle", NumberOr(25.0)),
            ("wobble", NumberOr(0.0)),
        ],
        "The branching curve of an L-system. Its longest branch is two units long. `wobble` varies the turns by that many degrees.",
    ),
    call(
        "grow",
        ShapeOp::Grow,
        &[("curve", CURVE), ("fraction", Number)],
        "Keeps only the first fraction of a curve, or grows a turtle from its root.",
    ),
    // Places
    call(
        "along",
        ShapeOp::Along,
        &[("curve", CURVE), ("count", Count), ("shift", NumberOr(0.0))],
        "Places that are evenly spaced along a curve, with +Z ahead. `shift` moves them on by that fraction of the curve.",
    ),
    call(
        "scatter",
        ShapeOp::Scatter,
        &[
            ("shape", Shape(&[Surface, Solid])),
            ("count", Count),
            ("lean", NumberOr(1.0)),
        ],
        "Places that are spread over a surface. Their +Y is its normal, or with a `lean` of 0 is upright.",
    ),
    call(
        "tips",
        ShapeOp::Tips,
        &[("curve", CURVE)],
        "A place at the end of each branch of a turtle, with +Y ahead.",
    ),
    call(
        "flock",
        ShapeOp::Flock,
        &[("count", Count), ("size", NumberOr(5.0)), ("phase", Phase)],
        "Places that wheel about the origin like birds, with +Z ahead. `phase` is `time` unless it is given.",
    ),
    call(
        "stream",
        ShapeOp::Stream,
        &[
            ("count", Count),
            ("x", OF_UV),
            ("y", OF_UV),
            ("z", OF_UV),
            ("phase", Phase),
        ],
        "Particles at three formulas of their age `u` and their own random number `v`. Each lives for one unit of `phase`.",
    ),
    // Changes to any shape
    call(
        "at",
        ShapeOp::At,
        &[("shape", ANY), ("x", Number), ("y", Number), ("z", Number)],
        "Moves a shape.",
    ),
    call(
        "rotate",
        ShapeOp::Rotate,
        &[("shape", ANY), ("degrees", Number)],
        "Turns a shape around the Y axis.",
    ),
    call(
        "rotate",
        ShapeOp::Rotate,
        &[("shape", ANY), ("x", Number), ("y", Number), ("z", Number)],
        "Turns a shape around X, then Y, then Z, in degrees.",
    ),
    call(
        "scale",
        ShapeOp::Scale,
        &[("shape", ANY), ("factor", Number)],
        "Scales a shape about the origin.",
    ),
    call(
        "scale",
        ShapeOp::Scale,
        &[("shape", ANY), ("x", Number), ("y", Number), ("z", Number)],
        "Scales a shape along each axis.",
    ),
    call(
        "mirror",
        ShapeOp::Mirror,
        &[("shape", ANY), ("axis", Word(&["x", "y", "z"]))],
        "Adds the mirror image along \"x\", \"y\" or \"z\".",
    ),
    call(
        "repeat",
        ShapeOp::Repeat,
        &[
            ("shape", ANY),
            ("columns", Count),
            ("rows", Count),
            ("layers", Count),
            ("spacing", Number),
        ],
        "Repeats a shape in a grid around the origin, along X, Y and Z.",
    ),
    call(
        "displace",
        ShapeOp::Swell,
        &[
            ("shape", Shape(&[Solid, Surface])),
            ("distance", OF_POSITION),
        ],
        "Moves the surface outwards by a formula of `x`, `y` and `z`.",
    ),
    call(
        "displace",
        ShapeOp::Displace,
        &[
            ("shape", DRAWN),
            ("dx", OF_POSITION),
            ("dy", OF_POSITION),
            ("dz", OF_POSITION),
        ],
        "Moves each point by three formulas of `x`, `y` and `z`. A solid becomes a surface.",
    ),
    call(
        "resolution",
        ShapeOp::Resolution,
        &[("shape", ANY), ("steps", Number)],
        "How many steps a shape is made of: across a solid, along each side of a surface, or along a curve.",
    ),
    call(
        "scroll",
        ShapeOp::Scroll,
        &[("shape", DRAWN), ("x", Number), ("z", Number)],
        "Shows the part of `heights` around this position. Lines and hatching travel with the land.",
    ),
    call(
        "depth",
        ShapeOp::Depth,
        &[("shape", DRAWN), ("depth", Number)],
        "How thick `text` and `svg` are. The default is 0.3.",
    ),
    call(
        "font",
        ShapeOp::Font,
        &[("shape", DRAWN), ("file", File)],
        "The TrueType or OpenType file that `text` is set in.",
    ),
];
