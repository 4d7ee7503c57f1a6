//! Evaluates settings into plain structs, and has the macros that declare those structs.

use std::path::PathBuf;

use glam::{DVec3, Vec2};

use super::param::clamp_and_report;
use super::{
    Color, Formula, Group, ItemSelector, Moment, Name, Number, Param, ParamKind, PointLists,
    Profile, Ramp, Setting, Shape, Value,
};
use crate::base::diagnostic::{Diagnostic, Result};

/// The values of one node at one moment, as a plain struct.
pub trait Style: Clone + Send + Sync + 'static {
    const GROUP: Group;
    fn read(settings: &[Setting], moment: Moment) -> Self;
    /// Evaluates only the fields with these `indices`, which are in ascending order.
    fn read_again(&mut self, settings: &[Setting], indices: &[usize], moment: Moment);
}

/// A Rust type that a field of a [`Style`] can have.
pub trait FromValue: Sized {
    /// Evaluates `value`. The result is `None` if the setting is off, or its closure has never
    /// worked.
    fn from_value(value: &Value, kind: &ParamKind, moment: Moment) -> Option<Self>;

    /// Evaluates a setting, with the parameter's default as the fallback. Warns if the value had to
    /// be clamped.
    fn read(setting: &Setting, param: &Param, moment: Moment) -> Self {
        let read = |value: &Value| Self::from_value(value, &param.kind, moment);
        let value = read(setting.value.step(moment)).or_else(|| read(&param.default_value()));
        if let Some(context) = moment.context
            && let Some(out_of_range) = context.out_of_range.take()
        {
            moment.warn(
                param
                    .range_warning(out_of_range)
                    .or_at(setting.span.as_ref()),
            );
        }
        value.expect("the table gives each field a default of its type")
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: &Value, kind: &ParamKind, moment: Moment) -> Option<Self> {
        Some(T::from_value(value, kind, moment))
    }
}

impl<const N: usize> FromValue for [f64; N] {
    fn from_value(value: &Value, kind: &ParamKind, moment: Moment) -> Option<Self> {
        let ParamKind::Numbers(numbers) = kind else {
            return None;
        };
        let mut components = [0.0; N];
        for (index, component) in components.iter_mut().enumerate() {
            *component = numbers.component_at(value, index, moment)?;
        }
        Some(components)
    }
}

impl FromValue for f64 {
    fn from_value(value: &Value, kind: &ParamKind, moment: Moment) -> Option<Self> {
        <[f64; 1]>::from_value(value, kind, moment).map(|[number]| number)
    }
}

impl FromValue for DVec3 {
    fn from_value(value: &Value, kind: &ParamKind, moment: Moment) -> Option<Self> {
        <[f64; 3]>::from_value(value, kind, moment).map(Self::from)
    }
}

impl FromValue for ItemSelector {
    fn from_value(value: &Value, _: &ParamKind, moment: Moment) -> Option<Self> {
        match value {
            Value::Flag(true) => Some(Self::All),
            Value::Text(name) => Some(Self::Named(name.clone())),
            Value::Numbers(numbers) => numbers[0].at(moment).map(Self::Numbered),
            _ => None,
        }
    }
}

impl FromValue for f32 {
    fn from_value(value: &Value, kind: &ParamKind, moment: Moment) -> Option<Self> {
        f64::from_value(value, kind, moment).map(|number| number as f32)
    }
}

/// An azimuth and an elevation in degrees. They are wrapped before they lose precision.
impl FromValue for Vec2 {
    fn from_value(value: &Value, kind: &ParamKind, moment: Moment) -> Option<Self> {
        <[f64; 2]>::from_value(value, kind, moment)
            .map(|angles| angles.map(|angle| (angle % 360.0) as f32).into())
    }
}

impl FromValue for Color {
    fn from_value(value: &Value, _: &ParamKind, moment: Moment) -> Option<Self> {
        match value {
            Value::Color(color) => Some(*color),
            Value::ColorClosure(closure) => closure.color(moment),
            _ => None,
        }
    }
}

impl FromValue for bool {
    fn from_value(value: &Value, _: &ParamKind, _: Moment) -> Option<Self> {
        Some(!value.is_off())
    }
}

impl FromValue for Name {
    fn from_value(value: &Value, _: &ParamKind, _: Moment) -> Option<Self> {
        value.text().cloned()
    }
}

impl FromValue for PathBuf {
    fn from_value(value: &Value, _: &ParamKind, _: Moment) -> Option<Self> {
        if let Value::File(path) = value {
            Some(path.clone())
        } else {
            None
        }
    }
}

impl FromValue for Vec<Name> {
    fn from_value(value: &Value, _: &ParamKind, _: Moment) -> Option<Self> {
        Some(value.texts().to_vec())
    }
}

impl FromValue for Profile {
    fn from_value(value: &Value, kind: &ParamKind, moment: Moment) -> Option<Self> {
        let (Value::Numbers(numbers), &ParamKind::Profile { low, high }) = (value, kind) else {
            return None;
        };
        let entry = |(index, number): (usize, &Number)| {
            let value = number.at(moment.within(index));
            clamp_and_report(value, low, high, moment).unwrap_or(1.0) as f32
        };
        Some(Self(numbers.iter().enumerate().map(entry).collect()))
    }
}

impl FromValue for Ramp {
    fn from_value(value: &Value, _: &ParamKind, _: Moment) -> Option<Self> {
        if let Value::Ramp(ramp) = value {
            Some(ramp.clone())
        } else {
            None
        }
    }
}

impl FromValue for PointLists {
    fn from_value(value: &Value, _: &ParamKind, _: Moment) -> Option<Self> {
        if let Value::Lists(lists) = value {
            Some(lists.clone())
        } else {
            None
        }
    }
}

impl FromValue for Shape {
    fn from_value(value: &Value, _: &ParamKind, moment: Moment) -> Option<Self> {
        if let Value::Shape(code) = value {
            Some(code.at(moment))
        } else {
            None
        }
    }
}

impl FromValue for Vec<Formula> {
    fn from_value(value: &Value, _: &ParamKind, moment: Moment) -> Option<Self> {
        let Value::Numbers(numbers) = value else {
            return Some(Vec::new());
        };
        let read = |(index, number)| Formula::new(number, moment.within(index));
        Some(numbers.iter().enumerate().map(read).collect())
    }
}

/// The shape of an object that has no model file.
#[derive(Clone, Debug, PartialEq)]
pub enum ObjectShape {
    BuiltIn(Name),
    FromCode(Shape),
}

impl FromValue for ObjectShape {
    fn from_value(value: &Value, kind: &ParamKind, moment: Moment) -> Option<Self> {
        match value {
            Value::Text(name) => Some(Self::BuiltIn(name.clone())),
            _ => Shape::from_value(value, kind, moment).map(Self::FromCode),
        }
    }
}

/// The texture of a brush.
#[derive(Clone, Debug, PartialEq)]
pub enum BrushTexture {
    BuiltIn(Name),
    File(PathBuf),
}

impl FromValue for BrushTexture {
    fn from_value(value: &Value, _: &ParamKind, _: Moment) -> Option<Self> {
        match value {
            Value::Text(name) => Some(Self::BuiltIn(name.clone())),
            Value::File(path) => Some(Self::File(path.clone())),
            _ => None,
        }
    }
}

/// An enum whose variants are chosen by words.
pub trait Choice: Copy + PartialEq + 'static {
    const WORDS: &[&str];
    const ALL: &[(Self, &str)];

    fn parse(word: &str) -> Result<Self> {
        for &(choice, known) in Self::ALL {
            if known == word {
                return Ok(choice);
            }
        }
        let error = Diagnostic::error(format!("{word:?} must be one of {:?}", Self::WORDS));
        Err(error.suggest(word, Self::WORDS.iter().copied()))
    }

    fn word(self) -> &'static str {
        Self::ALL
            .iter()
            .find(|(choice, _)| *choice == self)
            .map_or("", |(_, word)| word)
    }
}

/// Declares an enum whose variants are chosen by words.
macro_rules! choices {
    ($name:ident { $($variant:ident = $word:literal),+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum $name { $($variant),+ }

        impl Choice for $name {
            const WORDS: &[&str] = &[$($word),+];
            const ALL: &[(Self, &str)] = &[$((Self::$variant, $word)),+];
        }

        impl FromValue for $name {
            fn from_value(value: &Value, _: &ParamKind, _: Moment) -> Option<Self> {
                Self::parse(value.text()?).ok()
            }
        }
    };
}

/// Declares a group's parameters, and the [`Style`] that holds their values.
///
/// Each field is `name: RustType = kind`, and its one-line doc comment is the help that users see.
macro_rules! parameters {
    ($name:ident in $group:ident { $(#[doc = $help:literal] $field:ident: $type:ty = $kind:expr,)+ }) => {
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name { $(#[doc = $help] pub $field: $type,)+ }

        impl $name {
            pub(super) const PARAMS: &[Param] = &[$(Param { name: stringify!($field), help: $help.trim_ascii(), kind: $kind }),+];
        }

        impl Style for $name {
            const GROUP: Group = Group::$group;

            fn read(settings: &[Setting], moment: Moment) -> Self {
                let mut next = settings.iter().zip(Self::PARAMS).enumerate();
                Self { $($field: {
                    let (index, (setting, param)) = next.next().expect("a node has a setting for each parameter");
                    FromValue::read(setting, param, moment.within(index))
                },)+ }
            }

            fn read_again(&mut self, settings: &[Setting], indices: &[usize], moment: Moment) {
                let mut wanted = indices.iter().copied().peekable();
                let mut all = 0..;
                $(if let Some(index) = all.next().and_then(|index| wanted.next_if_eq(&index)) {
                    self.$field = FromValue::read(&settings[index], &Self::PARAMS[index], moment.within(index));
                })+
            }
        }
    };
}

pub(super) use {choices, parameters};
