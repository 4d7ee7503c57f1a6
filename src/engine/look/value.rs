//! The values that a setting can hold.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use glam::Vec4;

use super::{Coordinate, Moment, Name, PointLists, Ramp, ShapeCode, Signal, signal};
use crate::base::diagnostic::Diagnostic;

/// A colour in sRGB with straight (not premultiplied) alpha. Each component is from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Color(pub [f32; 4]);

impl Color {
    /// Parses a CSS colour.
    pub fn parse(css: &str) -> Result<Self, Diagnostic> {
        let error = || {
            let names = csscolorparser::NAMED_COLORS
                .keys()
                .map(|name| name.as_str());
            Diagnostic::error(format!("{css:?} is not a CSS colour"))
                .hint("try \"#1b1b2f\" or \"tomato\"")
                .suggest(css, names)
        };
        let components = csscolorparser::parse(css).map_err(|_| error())?.to_array();
        if !components.iter().all(|component| component.is_finite()) {
            return Err(error());
        }
        Ok(Self(components.map(|component| component.clamp(0.0, 1.0))))
    }

    pub fn premultiplied(self) -> Vec4 {
        Vec4::from(self.0).with_w(1.0) * self.0[3]
    }

    /// The components, each rounded to a byte.
    #[inline]
    pub fn bytes(self) -> [u8; 4] {
        // Every point of every stroke comes through here, and casts are slow. Adding 2²³ rounds a
        // number into its lowest bits.
        const ROUNDER: f32 = (1 << 23) as f32;
        let scaled = Vec4::from(self.0).clamp(Vec4::ZERO, Vec4::ONE) * 255.0;
        (scaled + ROUNDER).to_array().map(|sum| sum.to_bits() as u8)
    }
}

/// A value that is computed by a script's closure. A closure that fails reports its error to the
/// moment, and gives its last good answer.
pub trait Closure: Send + Sync {
    fn number(&self, moment: Moment) -> Option<f64>;
    fn color(&self, moment: Moment) -> Option<Color>;
    /// The closure's source text, and the values that it captured.
    fn text(&self) -> String;
    /// A copy that later changes to captured variables do not reach.
    fn frozen(&self) -> Arc<dyn Closure>;
}

/// A number that may change from moment to moment.
#[derive(Clone)]
pub enum Number {
    Signal(Signal),
    Closure(Arc<dyn Closure>),
}

impl Number {
    pub fn constant(value: f64) -> Self {
        Self::Signal(Signal::Constant(value))
    }

    pub fn as_constant(&self) -> Option<f64> {
        if let Self::Signal(Signal::Constant(value)) = self {
            Some(*value)
        } else {
            None
        }
    }

    /// The number as it could be typed.
    pub fn text(&self) -> String {
        match self {
            Self::Signal(signal) => signal.to_string(),
            Self::Closure(closure) => closure.text(),
        }
    }

    /// See [`Value::frozen`].
    pub fn frozen(&self) -> Self {
        match self {
            Self::Closure(closure) => Self::Closure(closure.frozen()),
            signal => signal.clone(),
        }
    }

    /// Fails if the number depends on a coordinate that is not among the `allowed` ones.
    pub fn check_coordinates(&self, allowed: &[Coordinate]) -> Result<(), Diagnostic> {
        use Coordinate::{U, V, X, Y, Z};
        let Self::Signal(signal) = self else {
            return Ok(());
        };
        let is_stray =
            |it: &Coordinate| signal.coordinates() >> *it as u8 & 1 == 1 && !allowed.contains(it);
        let Some(stray) = [X, Y, Z, U, V].into_iter().find(is_stray) else {
            return Ok(());
        };
        let name = stray.name();
        let error = Diagnostic::error(format!("`{name}` has no value here"));
        Err(match allowed {
            [] => error.hint(format!("unless you define it with `let`, `{name}` is a coordinate for the formulas of shapes")),
            _ => error.hint(format!("this formula can use {}", comma_separated(allowed, |it| it.name().into()))),
        })
    }

    /// Evaluates the number. It is `None` for a closure that has never worked.
    pub fn at(&self, moment: Moment) -> Option<f64> {
        match self {
            Self::Signal(signal) => Some(signal.at(moment)),
            Self::Closure(closure) => closure.number(moment),
        }
    }
}

/// The value of a setting.
#[derive(Clone)]
pub enum Value {
    Flag(bool),
    Numbers(Vec<Number>),
    Text(Name),
    File(PathBuf),
    Color(Color),
    ColorClosure(Arc<dyn Closure>),
    Texts(Vec<Name>),
    Ramp(Ramp),
    Lists(PointLists),
    Shape(ShapeCode),
    /// Values that take turns, chosen by the whole part of a signal. There is at least one.
    Steps(Arc<[Value]>, Signal),
}

impl Value {
    /// What `false` means wherever a setting can be turned off.
    pub const OFF: Self = Self::Flag(false);

    /// Whether this is made of no signal, closure or steps, and so is the same in every frame.
    pub fn is_constant(&self) -> bool {
        match self {
            Self::Numbers(numbers) => numbers.iter().all(|it| it.as_constant().is_some()),
            Self::ColorClosure(_) | Self::Ramp(_) | Self::Steps(..) => false,
            Self::Shape(shape) => !shape.moves(),
            _ => true,
        }
    }

    /// The step that is current at `moment`. A value without steps is returned as it is.
    pub fn step(&self, moment: Moment) -> &Self {
        let Self::Steps(values, position) = self else {
            return self;
        };
        signal::stepped(values, position.at(moment))
    }

    /// Every value that [`Self::step`] can return.
    pub fn alternatives(&self) -> &[Self] {
        if let Self::Steps(values, _) = self {
            values
        } else {
            std::slice::from_ref(self)
        }
    }

    pub fn text(&self) -> Option<&Name> {
        if let Self::Text(text) = self {
            Some(text)
        } else {
            None
        }
    }

    pub fn texts(&self) -> &[Name] {
        match self {
            Self::Text(text) => std::slice::from_ref(text),
            Self::Texts(texts) => texts,
            _ => &[],
        }
    }

    /// Whether the value is too long to quote in a message.
    pub fn is_too_long_to_quote(&self) -> bool {
        const MAX_QUOTED_BYTES: usize = 200;
        let is_list = matches!(
            self,
            Self::Lists(_) | Self::Texts(_) | Self::Numbers(_) | Self::Steps(..) | Self::Shape(_)
        );
        is_list && self.to_string().len() > MAX_QUOTED_BYTES
    }

    pub fn is_off(&self) -> bool {
        matches!(self, Self::Flag(false))
    }

    /// A copy whose closures no later change to a captured variable can reach.
    pub fn frozen(&self) -> Self {
        match self {
            Self::Numbers(numbers) => Self::Numbers(numbers.iter().map(Number::frozen).collect()),
            Self::Shape(shape) => Self::Shape(shape.frozen()),
            Self::ColorClosure(closure) => Self::ColorClosure(closure.frozen()),
            other => other.clone(),
        }
    }
}

/// Writes the arguments that would set the value. Two values count as equal if their texts are.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Flag(flag) => write!(out, "{flag}"),
            Self::Numbers(numbers) => write!(out, "{}", comma_separated(numbers, Number::text)),
            Self::Shape(shape) => write!(out, "{shape}"),
            Self::Text(text) => write!(out, "{text:?}"),
            Self::Texts(texts) => write!(out, "{texts:?}"),
            Self::Ramp(ramp) => {
                let css = |color: &Color| Self::Color(*color).to_string();
                write!(out, "{}", comma_separated(&ramp.0, css))
            }
            Self::Lists(lists) => write!(out, "{lists}"),
            Self::Steps(values, position) => {
                let item = |value: &Self| match value {
                    Self::Numbers(several) if several.len() > 1 => format!("[{value}]"),
                    Self::Ramp(_) => format!("[{value}]"),
                    _ => value.to_string(),
                };
                write!(
                    out,
                    "steps([{}], {position})",
                    comma_separated(values, item)
                )
            }
            Self::File(path) => write!(out, "{path:?}"),
            Self::Color(color) => write!(
                out,
                "\"{}\"",
                csscolorparser::Color::from(color.0).to_css_hex()
            ),
            Self::ColorClosure(closure) => write!(out, "{}", closure.text()),
        }
    }
}

pub(super) fn comma_separated<T>(items: &[T], text: impl Fn(&T) -> String) -> String {
    let texts: Vec<String> = items.iter().map(text).collect();
    texts.join(", ")
}
