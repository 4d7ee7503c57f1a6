//! What a setting can hold.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use glam::Vec4;

use super::{Lists, Moment, Name, Ramp, Signal, signal};
use crate::base::diagnostic::Diagnostic;

/// sRGB and alpha, each from 0 to 1, not premultiplied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Color(pub [f32; 4]);

impl Color {
    pub fn parse(css: &str) -> Result<Self, Diagnostic> {
        let error = || {
            let names = csscolorparser::NAMED_COLORS
                .keys()
                .map(|name| name.as_str());
            Diagnostic::error(format!("{css:?} is not a CSS colour"))
                .hint("try \"#1b1b2f\" or \"tomato\"")
                .suggest(css, names)
        };
        let color = csscolorparser::parse(css)
            .ok()
            .map(|color| color.to_array());
        color
            .filter(|parts| parts.iter().all(|part| part.is_finite()))
            .map(|parts| Self(parts.map(|part| part.clamp(0.0, 1.0))))
            .ok_or_else(error)
    }

    pub fn premultiplied(self) -> Vec4 {
        Vec4::from(self.0).with_w(1.0) * self.0[3]
    }

    #[inline]
    pub fn bytes(self) -> [u8; 4] {
        // Every point of every stroke comes through here, and casts are slow. Adding 2²³ rounds a number into its lowest bits.
        const ROUNDER: f32 = (1 << 23) as f32;
        (Vec4::from(self.0).clamp(Vec4::ZERO, Vec4::ONE) * 255.0 + ROUNDER)
            .to_array()
            .map(|part| part.to_bits() as u8)
    }
}

/// A script's closure. One that fails reports to the moment, and gives its last good answer.
pub trait Closure: Send + Sync {
    fn number(&self, moment: Moment) -> Option<f64>;
    fn color(&self, moment: Moment) -> Option<Color>;
    /// Its text, and the values that it captured.
    fn text(&self) -> String;
    /// A copy that later changes to captured variables do not reach.
    fn frozen(&self) -> Arc<dyn Closure>;
}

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

    pub fn at(&self, moment: Moment) -> Option<f64> {
        match self {
            Self::Signal(signal) => Some(signal.at(moment)),
            Self::Closure(closure) => closure.number(moment),
        }
    }
}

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
    Lists(Lists),
    /// Values that take turns, as the whole part of a signal says. There is at least one.
    Steps(Arc<[Value]>, Signal),
}

impl Value {
    /// What `false` means wherever a setting can be turned off.
    pub const OFF: Self = Self::Flag(false);

    /// What it is at `moment`.
    pub fn step(&self, moment: Moment) -> &Self {
        let Self::Steps(values, position) = self else {
            return self;
        };
        signal::stepped(values, position.at(moment))
    }

    /// All that it can be.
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

    /// Whether it is too long to quote in a message.
    pub fn is_long(&self) -> bool {
        matches!(
            self,
            Self::Lists(_) | Self::Texts(_) | Self::Numbers(_) | Self::Steps(..)
        ) && self.to_string().len() > 200
    }

    pub fn is_off(&self) -> bool {
        matches!(self, Self::Flag(false))
    }

    pub fn frozen(&self) -> Self {
        let freeze = |number: &Number| match number {
            Number::Closure(closure) => Number::Closure(closure.frozen()),
            signal => signal.clone(),
        };
        match self {
            Self::Numbers(numbers) => Self::Numbers(numbers.iter().map(freeze).collect()),
            Self::ColorClosure(closure) => Self::ColorClosure(closure.frozen()),
            other => other.clone(),
        }
    }
}

/// The arguments that would set it. Two values are the same if they read the same.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let number = |number: &Number| match number {
            Number::Signal(signal) => signal.to_string(),
            Number::Closure(closure) => closure.text(),
        };
        match self {
            Self::Flag(flag) => write!(out, "{flag}"),
            Self::Numbers(numbers) => {
                write!(
                    out,
                    "{}",
                    numbers.iter().map(number).collect::<Vec<_>>().join(", ")
                )
            }
            Self::Text(text) => write!(out, "{text:?}"),
            Self::Texts(texts) => write!(out, "{texts:?}"),
            Self::Ramp(ramp) => {
                write!(
                    out,
                    "{}",
                    ramp.0
                        .iter()
                        .map(|&color| Self::Color(color).to_string())
                        .collect::<Vec<_>>()
                        .join(", ")
                )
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
                    values.iter().map(item).collect::<Vec<_>>().join(", ")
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
