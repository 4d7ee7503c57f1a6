//! Descriptions of shapes: trees of calls such as `ball(1).melt(ball(0.6).at(time, 0, 0), 0.4)`.
//!
//! A script builds a [`ShapeCode`], whose numbers are signals. Reading it at a moment gives a
//! [`Shape`], from which `engine::shapes` makes a mesh. `calls` declares every call.

mod arguments;
mod calls;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use calls::{ArgumentKind, SHAPE_CALLS, ShapeCall, ShapeOp};

use super::value::comma_separated;
use super::{Coordinate, Formula, Moment, Name, Number, Signal};
use crate::base::diagnostic::{Diagnostic, Result};

/// The most calls, points and terms of signals in one shape. A part that is used twice counts twice.
const MAX_TERMS: usize = 200_000;
/// The most calls that can be nested. Shapes are built by recursion.
const MAX_DEPTH: usize = 500;

/// What a shape is, which decides the calls that take it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ShapeKind {
    /// Something with an inside, which can be melted and cut.
    Solid,
    Surface,
    Curve,
    /// Positions and directions for copies of an object.
    Places,
}

impl ShapeKind {
    /// The kind in a message, with an example.
    pub fn described(self) -> &'static str {
        match self {
            Self::Solid => "a solid, such as ball(1)",
            Self::Surface => "a surface, such as heights(sin(x))",
            Self::Curve => "a curve, such as curve(u, u * u, 0)",
            Self::Places => "places, such as flock(50)",
        }
    }

    pub fn noun(self) -> &'static str {
        let described = self.described();
        described
            .split_once(',')
            .map_or(described, |(noun, _)| noun)
    }
}

/// A shape as a script describes it.
pub type ShapeCode = ShapeTree<Number>;
/// A shape at one moment.
pub type Shape = ShapeTree<Formula>;

/// A call with its arguments, whose numbers are of type `N`. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct ShapeTree<N> {
    pub call: &'static ShapeCall,
    /// One for each of the call's arguments.
    pub arguments: Arc<[ShapeArgument<N>]>,
    pub kind: ShapeKind,
    facts: ShapeFacts,
}

/// One argument of a call.
#[derive(Clone, Debug, PartialEq)]
pub enum ShapeArgument<N> {
    Number(N),
    Shape(ShapeTree<N>),
    Shapes(Vec<ShapeTree<N>>),
    Text(Name),
    File(PathBuf),
    Points(Vec<[N; 3]>),
    /// The indices of the vertices of each polygon.
    Faces(Arc<[Vec<u32>]>),
    /// What each letter of an L-system is replaced by.
    Rules(Arc<BTreeMap<char, String>>),
}

/// What holds for a whole tree.
#[derive(Clone, Copy, Debug, Default)]
struct ShapeFacts {
    terms: usize,
    depth: usize,
    moves: bool,
    differs_by_copy: bool,
}

impl ShapeFacts {
    fn add_number(&mut self, number: &Number) {
        let Number::Signal(signal) = number else {
            self.terms += 1;
            self.moves = true;
            self.differs_by_copy |= number.text().contains("index");
            return;
        };
        self.terms += signal.term_count();
        self.moves |= !signal.is_constant_in_time();
        self.differs_by_copy |= signal.any_term(&|it| matches!(it, Signal::BuiltIn("index", _)));
    }

    fn add_shape(&mut self, shape: &ShapeCode) {
        self.terms += shape.facts.terms;
        self.depth = self.depth.max(shape.facts.depth + 1);
        self.moves |= shape.facts.moves;
        self.differs_by_copy |= shape.facts.differs_by_copy;
    }
}

impl<N> ShapeArgument<N> {
    fn numbers(&self) -> &[N] {
        match self {
            Self::Number(number) => std::slice::from_ref(number),
            Self::Points(points) => points.as_flattened(),
            _ => &[],
        }
    }

    fn shapes(&self) -> &[ShapeTree<N>] {
        match self {
            Self::Shape(shape) => std::slice::from_ref(shape),
            Self::Shapes(shapes) => shapes,
            _ => &[],
        }
    }
}

impl<N> ShapeTree<N> {
    /// The shapes among the call's arguments.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        self.arguments.iter().flat_map(ShapeArgument::shapes)
    }

    /// Whether it has a number that is not constant.
    pub fn moves(&self) -> bool {
        self.facts.moves
    }

    /// Whether it reads `index`, so that each copy of an object has a shape of its own.
    pub fn differs_by_copy(&self) -> bool {
        self.facts.differs_by_copy
    }

    /// The same tree with each number converted. Files are taken as relative to `folder`.
    fn converted<M>(&self, convert: &mut impl FnMut(&N) -> M, folder: &Path) -> ShapeTree<M> {
        let convert_argument = |argument: &ShapeArgument<N>| match argument {
            ShapeArgument::Number(number) => ShapeArgument::Number(convert(number)),
            ShapeArgument::Shape(shape) => ShapeArgument::Shape(shape.converted(convert, folder)),
            ShapeArgument::Shapes(shapes) => ShapeArgument::Shapes(
                shapes
                    .iter()
                    .map(|it| it.converted(convert, folder))
                    .collect(),
            ),
            ShapeArgument::Points(points) => ShapeArgument::Points(
                points
                    .iter()
                    .map(|it| it.each_ref().map(&mut *convert))
                    .collect(),
            ),
            ShapeArgument::Text(text) => ShapeArgument::Text(text.clone()),
            ShapeArgument::File(path) => ShapeArgument::File(folder.join(path)),
            ShapeArgument::Faces(faces) => ShapeArgument::Faces(faces.clone()),
            ShapeArgument::Rules(rules) => ShapeArgument::Rules(rules.clone()),
        };
        ShapeTree {
            call: self.call,
            arguments: self.arguments.iter().map(convert_argument).collect(),
            kind: self.kind,
            facts: self.facts,
        }
    }
}

impl ShapeCode {
    /// Checks a call. Each argument must have the variant that the call declares, and those that have
    /// a default may be left out.
    pub fn new(
        call: &'static ShapeCall,
        mut arguments: Vec<ShapeArgument<Number>>,
    ) -> Result<Self> {
        let missing = call.arguments[arguments.len()..].iter();
        let defaults = missing.filter_map(|(_, kind)| kind.default());
        arguments.extend(defaults.map(|signal| ShapeArgument::Number(Number::Signal(signal))));

        let mut facts = ShapeFacts {
            terms: 1,
            ..ShapeFacts::default()
        };
        for (argument, &(name, kind)) in arguments.iter().zip(call.arguments) {
            for number in argument.numbers() {
                check_number(number, kind)
                    .map_err(|error| error.within(call.describe_argument(name)))?;
                facts.add_number(number);
            }
            for shape in argument.shapes() {
                check_part(call, shape, kind)?;
                facts.add_shape(shape);
            }
        }
        if facts.terms > MAX_TERMS {
            return Err(Diagnostic::error(format!(
                "a shape may have at most {MAX_TERMS} parts, points and terms"
            )));
        }
        if facts.depth > MAX_DEPTH {
            let error = Diagnostic::error(format!(
                "a shape may be nested at most {MAX_DEPTH} calls deep"
            ));
            return Err(
                error.hint("put many parts in one list, as in melt(parts, 0.3) or together(parts)")
            );
        }
        let kinds: Vec<ShapeKind> = arguments
            .iter()
            .flat_map(ShapeArgument::shapes)
            .map(|it| it.kind)
            .collect();
        Ok(Self {
            call,
            kind: call.result(&kinds)?,
            arguments: arguments.into(),
            facts,
        })
    }

    /// The shape as it is at `moment`.
    pub fn at(&self, moment: Moment) -> Shape {
        let mut count = 0;
        let mut read = |number: &Number| {
            count += 1;
            Formula::new(number, moment.within(count))
        };
        self.converted(&mut read, Path::new(""))
    }

    /// The same shape, with its files taken as relative to `folder`.
    pub fn in_folder(&self, folder: &Path) -> Self {
        self.converted(&mut Number::clone, folder)
    }

    /// A copy whose closures no later change to a captured variable can reach.
    pub fn frozen(&self) -> Self {
        if !self.moves() {
            return self.clone();
        }
        self.converted(&mut Number::frozen, Path::new(""))
    }
}

fn check_number(number: &Number, kind: ArgumentKind) -> Result<()> {
    let allowed: &[Coordinate] = match kind {
        ArgumentKind::Formula(coordinates) | ArgumentKind::FormulaOr(coordinates, _) => coordinates,
        _ => &[],
    };
    number.check_coordinates(allowed)?;
    match number.as_constant() {
        None if kind == ArgumentKind::Count => Err(Diagnostic::error(
            "a count is read only once, so it must be a plain number",
        )),
        Some(value) if !value.is_finite() => {
            Err(Diagnostic::error(format!("it cannot be {value}")))
        }
        _ => Ok(()),
    }
}

fn check_part(call: &ShapeCall, part: &ShapeCode, kind: ArgumentKind) -> Result<()> {
    let (ArgumentKind::Shape(allowed) | ArgumentKind::Shapes(allowed)) = kind else {
        return Ok(());
    };
    if allowed.contains(&part.kind) {
        return Ok(());
    }
    let error = Diagnostic::error(format!("`{}` cannot take {}", call.name, part.kind.noun()));
    Err(error.hint(format!("it takes {}", allowed[0].described())))
}

impl<N: PartialEq> PartialEq for ShapeTree<N> {
    fn eq(&self, other: &Self) -> bool {
        let is_shared = Arc::ptr_eq(&self.arguments, &other.arguments);
        self.call.op == other.call.op && (is_shared || self.arguments == other.arguments)
    }
}

/// Writes the shape as it could be typed.
impl fmt::Display for ShapeCode {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut arguments = &self.arguments[..];
        if let [ShapeArgument::Shape(first), rest @ ..] = arguments
            && self.call.is_method()
        {
            write!(out, "{first}.")?;
            arguments = rest;
        }
        write!(out, "{}(", self.call.name)?;
        for (index, argument) in arguments.iter().enumerate() {
            let separator = if index == 0 { "" } else { ", " };
            write!(out, "{separator}{argument}")?;
        }
        write!(out, ")")
    }
}

impl fmt::Display for ShapeArgument<Number> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => write!(out, "{}", number.text()),
            Self::Shape(shape) => write!(out, "{shape}"),
            Self::Shapes(shapes) => {
                write!(out, "[{}]", comma_separated(shapes, ShapeCode::to_string))
            }
            Self::Text(text) => write!(out, "{text:?}"),
            Self::File(path) => write!(out, "{path:?}"),
            Self::Points(points) => {
                let point =
                    |point: &[Number; 3]| format!("[{}]", comma_separated(point, Number::text));
                write!(out, "[{}]", comma_separated(points, point))
            }
            Self::Faces(faces) => write!(out, "{faces:?}"),
            Self::Rules(rules) => {
                let texts = rules
                    .iter()
                    .map(|(letter, rule)| (letter.to_string(), rule));
                write!(out, "#{:?}", texts.collect::<BTreeMap<_, _>>())
            }
        }
    }
}
