//! What a declaration in the table of parameters says, and what follows from it.

use std::path::PathBuf;

use glam::{DVec3, Vec2};

use super::{Color, Content, Group, Moment, Name, Number, Pick, Setting, Value};
use crate::diagnostic::{Diagnostic, Result};

pub struct Param {
    pub name: &'static str,
    pub help: &'static str,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub struct Numbers {
    /// What each number is called.
    pub parts: &'static [&'static str],
    /// Empty where the setting starts as `false`.
    pub default: &'static [f64],
    pub low: f64,
    pub high: f64,
    pub unit: &'static str,
    /// For each part, whether a number that is given alone sets it. Empty if all must be given.
    /// If it sets only the first, any of the last may be left out.
    pub alone_sets: &'static [bool],
}

#[derive(Clone, Copy)]
pub enum Kind {
    Numbers(Numbers),
    Color(&'static str),
    /// A colour, or `false`, which is the default.
    ColorOrOff,
    Flag(bool),
    /// One of these words. The first is the default.
    Choice(&'static [&'static str]),
    /// One of these words, or `false`, which is the default.
    ChoiceOrOff(&'static [&'static str]),
    /// The name of a node in this group, or `false`.
    Name(Group),
    /// The name or number of something in a model, `true` for all, or `false`. The default is number 0 or `false`.
    Pick {
        of: Content,
        starts_on: bool,
    },
    File,
}

impl Numbers {
    fn range(&self) -> String {
        let unit = if self.unit.is_empty() { String::new() } else { format!(" {}", self.unit) };
        if self.high >= 1e9 {
            format!("up to ±{:e}{unit}", self.high)
        } else {
            format!("{} to {}{unit}", self.low, self.high)
        }
    }

    fn accept(&self, name: &str, mut given: Vec<Number>) -> Result<Value> {
        if let ([alone], [_, ..]) = (&given[..], self.alone_sets) {
            let part = |(&is_set, &default): (&bool, &f64)| {
                if is_set { alone.clone() } else { Number::constant(default) }
            };
            given = self.alone_sets.iter().zip(self.default).map(part).collect();
        }
        if let [true, false, ..] = self.alone_sets {
            given.extend(self.default.iter().skip(given.len().max(1)).copied().map(Number::constant));
        }
        if given.len() != self.parts.len() {
            return Err(Diagnostic::error(format!(
                "`{name}` takes ({}), not {} numbers",
                self.parts.join(", "),
                given.len()
            )));
        }
        match given
            .iter()
            .filter_map(Number::as_constant)
            .find(|value| !(self.low..=self.high).contains(value))
        {
            Some(value) => Err(Diagnostic::error(format!("`{name}` cannot be {value:?}"))
                .hint(format!("it takes {}", self.range()))),
            None => Ok(Value::Numbers(given)),
        }
    }

    /// Signals and closures cannot be checked ahead, so they are held to the range.
    fn part(&self, value: &Value, index: usize, moment: Moment) -> Option<f64> {
        let Value::Numbers(numbers) = value else { return None };
        let now = numbers[index].at(moment).filter(|now| !now.is_nan());
        now.or(self.default.get(index).copied()).map(|now| now.clamp(self.low, self.high))
    }
}

impl Param {
    pub fn default_value(&self) -> Value {
        match self.kind {
            Kind::Numbers(Numbers { default: [], .. })
            | Kind::ChoiceOrOff(_)
            | Kind::Name(_)
            | Kind::ColorOrOff
            | Kind::Pick { starts_on: false, .. }
            | Kind::File => Value::OFF,
            Kind::Pick { .. } => Value::Numbers(vec![Number::constant(0.0)]),
            Kind::Numbers(numbers) => {
                Value::Numbers(numbers.default.iter().copied().map(Number::constant).collect())
            }
            Kind::Color(css) => Value::Color(Color::parse(css).expect("the table's colours are valid")),
            Kind::Flag(flag) => Value::Flag(flag),
            Kind::Choice(words) => Value::Text(words[0].into()),
        }
    }

    /// What the parameter takes, in words.
    pub fn takes(&self) -> String {
        let quoted =
            |words: &[&str]| words.iter().map(|word| format!("{word:?}")).collect::<Vec<_>>().join(", ");
        let main = match self.kind {
            Kind::Numbers(numbers @ Numbers { parts: [_], .. }) => numbers.range(),
            Kind::Numbers(numbers) => format!("{}: {}", numbers.parts.join(", "), numbers.range()),
            Kind::Color(_) | Kind::ColorOrOff => "a CSS colour".into(),
            Kind::Pick { of, .. } => return format!("a {}'s name or number, true or false", of.word()),
            Kind::Flag(_) => return "true or false".into(),
            Kind::Choice(words) | Kind::ChoiceOrOff(words) => quoted(words),
            Kind::Name(group) => format!("the name of a {}", group.call()),
            Kind::File => "a file name".into(),
        };
        if self.default_value().is_off() { main + ", or false" } else { main }
    }

    /// Checks a value as a script or a scene gave it, and puts it in its stored form.
    pub fn accept(&self, given: Value) -> Result<Value> {
        let mismatch = |given: &Value| {
            Diagnostic::error(format!("`{}` cannot be {given}", self.name))
                .hint(format!("it takes {}", self.takes()))
        };
        match (self.kind, given) {
            (Kind::Flag(_) | Kind::Pick { .. }, flag @ Value::Flag(_)) => Ok(flag),
            (Kind::Pick { .. }, Value::Numbers(given)) if given.len() == 1 => Ok(Value::Numbers(given)),
            (_, off) if off.is_off() && self.default_value().is_off() => Ok(off),
            (Kind::Numbers(numbers), Value::Numbers(given)) => numbers.accept(self.name, given),
            (Kind::Color(_) | Kind::ColorOrOff, Value::Text(css)) => Color::parse(&css).map(Value::Color),
            (Kind::Color(_) | Kind::ColorOrOff, Value::Numbers(given)) => match &given[..] {
                [Number::Closure(closure)] => Ok(Value::ColorClosure(closure.clone())),
                _ => Err(mismatch(&Value::Numbers(given))),
            },
            (Kind::Choice(words) | Kind::ChoiceOrOff(words), Value::Text(word))
                if !words.contains(&&*word) =>
            {
                Err(mismatch(&Value::Text(word.clone())).suggest(&word, words.iter().copied()))
            }
            (
                Kind::Choice(_) | Kind::ChoiceOrOff(_) | Kind::Name(_) | Kind::Pick { .. },
                text @ Value::Text(_),
            ) => Ok(text),
            (Kind::File, Value::Text(path)) => Ok(Value::File(PathBuf::from(&*path))),
            (_, other) => Err(mismatch(&other)),
        }
    }
}

/// The values of one node at one moment, as a plain struct.
pub trait Style {
    const GROUP: Group;
    fn read(settings: &[Setting], moment: Moment) -> Self;
}

/// A Rust type that a field of a [`Style`] can have.
pub trait FromValue: Sized {
    /// `None` where the setting is off, or its closure has never worked.
    fn from_value(value: &Value, kind: &Kind, moment: Moment) -> Option<Self>;

    fn read(value: &Value, param: &Param, moment: Moment) -> Self {
        let read = |value: &Value| Self::from_value(value, &param.kind, moment);
        read(value)
            .or_else(|| read(&param.default_value()))
            .expect("the table gives each field a default of its type")
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: &Value, kind: &Kind, moment: Moment) -> Option<Self> {
        Some(T::from_value(value, kind, moment))
    }
}

impl<const N: usize> FromValue for [f64; N] {
    fn from_value(value: &Value, kind: &Kind, moment: Moment) -> Option<Self> {
        let Kind::Numbers(numbers) = kind else { return None };
        let mut parts = [0.0; N];
        for (index, part) in parts.iter_mut().enumerate() {
            *part = numbers.part(value, index, moment)?;
        }
        Some(parts)
    }
}

impl FromValue for f64 {
    fn from_value(value: &Value, kind: &Kind, moment: Moment) -> Option<Self> {
        <[f64; 1]>::from_value(value, kind, moment).map(|[number]| number)
    }
}

impl FromValue for DVec3 {
    fn from_value(value: &Value, kind: &Kind, moment: Moment) -> Option<Self> {
        <[f64; 3]>::from_value(value, kind, moment).map(Self::from)
    }
}

impl FromValue for Pick {
    fn from_value(value: &Value, _: &Kind, moment: Moment) -> Option<Self> {
        match value {
            Value::Flag(true) => Some(Self::All),
            Value::Text(name) => Some(Self::Named(name.clone())),
            Value::Numbers(numbers) => numbers[0].at(moment).map(Self::Numbered),
            _ => None,
        }
    }
}

impl FromValue for f32 {
    fn from_value(value: &Value, kind: &Kind, moment: Moment) -> Option<Self> {
        f64::from_value(value, kind, moment).map(|number| number as f32)
    }
}

/// An azimuth and an elevation in degrees. They are wrapped before they lose precision.
impl FromValue for Vec2 {
    fn from_value(value: &Value, kind: &Kind, moment: Moment) -> Option<Self> {
        <[f64; 2]>::from_value(value, kind, moment)
            .map(|angles| angles.map(|angle| (angle % 360.0) as f32).into())
    }
}

impl FromValue for Color {
    fn from_value(value: &Value, _: &Kind, moment: Moment) -> Option<Self> {
        match value {
            Value::Color(color) => Some(*color),
            Value::ColorClosure(closure) => closure.color(moment),
            _ => None,
        }
    }
}

impl FromValue for bool {
    fn from_value(value: &Value, _: &Kind, _: Moment) -> Option<Self> {
        Some(!value.is_off())
    }
}

impl FromValue for Name {
    fn from_value(value: &Value, _: &Kind, _: Moment) -> Option<Self> {
        value.text().cloned()
    }
}

impl FromValue for PathBuf {
    fn from_value(value: &Value, _: &Kind, _: Moment) -> Option<Self> {
        if let Value::File(path) = value { Some(path.clone()) } else { None }
    }
}

/// An enum whose variants are chosen by words.
pub trait Choice: Copy + PartialEq + 'static {
    const WORDS: &[&str];
    const ALL: &[(Self, &str)];

    fn parse(word: &str) -> Result<Self> {
        Self::ALL.iter().find(|(_, known)| *known == word).map(|(choice, _)| *choice).ok_or_else(|| {
            Diagnostic::error(format!("{word:?} is none of {:?}", Self::WORDS))
                .suggest(word, Self::WORDS.iter().copied())
        })
    }

    fn word(self) -> &'static str {
        Self::ALL.iter().find(|(choice, _)| *choice == self).map_or("", |(_, word)| word)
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
            fn from_value(value: &Value, _: &Kind, _: Moment) -> Option<Self> {
                Self::parse(value.text()?).ok()
            }
        }
    };
}

/// Declares a group's parameters, and the [`Style`] that holds their values.
macro_rules! parameters {
    ($name:ident in $group:ident { $(#[doc = $help:literal] $field:ident: $type:ty = $kind:expr,)+ }) => {
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name { $(#[doc = $help] pub $field: $type,)+ }

        impl $name {
            const PARAMS: &[Param] = &[$(Param { name: stringify!($field), help: $help.trim_ascii(), kind: $kind }),+];
        }

        impl Style for $name {
            const GROUP: Group = Group::$group;

            fn read(settings: &[Setting], moment: Moment) -> Self {
                let mut next = settings.iter().zip(Self::PARAMS);
                Self { $($field: {
                    let (setting, param) = next.next().expect("a node has a setting for each parameter");
                    FromValue::read(&setting.value, param, moment)
                },)+ }
            }
        }
    };
}

pub(super) use {choices, parameters};
