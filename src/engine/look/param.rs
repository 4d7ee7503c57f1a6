//! What a declaration in the table of parameters says, and what follows from it.

use std::path::PathBuf;
use std::sync::Arc;

use super::profiles::MAX_ENTRIES;
use super::{Color, Content, Group, Moment, Number, Ramp, Value};
use crate::base::diagnostic::{Diagnostic, Result};

/// The settings that say what there is, and not how it looks.
const READ_ONCE: [&str; 9] = [
    "key", "address", "shape", "present", "like", "on", "mark", "unmark", "strokes",
];

/// The same for so many of the first numbers of these.
const PLAIN: [(&str, usize); 4] = [("row", 1), ("ring", 1), ("grid", 3), ("note", 1)];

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
    /// Any text, or `false`.
    Text,
    /// Up to so many names of nodes in this group, or `false`.
    Names(Group, usize),
    /// One of these words, a file, or `false`.
    Picture(&'static [&'static str]),
    /// Numbers that are spread evenly over an input from 0 to 1, or `false`.
    Profile {
        low: f64,
        high: f64,
    },
    /// The same with colours.
    Ramp,
    /// Lists of `[along, offset]` or `[along, offset, pressure]`, or `false`.
    Offsets,
    /// Lists of `[x, y, z]`, or `false`.
    Places,
}

impl Numbers {
    fn range(&self) -> String {
        let unit = if self.unit.is_empty() {
            String::new()
        } else {
            format!(" {}", self.unit)
        };
        if self.high >= 1e9 {
            format!("up to ±{:e}{unit}", self.high)
        } else {
            format!("{} to {}{unit}", self.low, self.high)
        }
    }

    fn accept(&self, name: &str, mut given: Vec<Number>) -> Result<Value> {
        if let ([alone], [_, ..]) = (&given[..], self.alone_sets) {
            let part = |(&is_set, &default): (&bool, &f64)| {
                if is_set {
                    alone.clone()
                } else {
                    Number::constant(default)
                }
            };
            given = self.alone_sets.iter().zip(self.default).map(part).collect();
        }
        if let [true, false, ..] = self.alone_sets {
            given.extend(
                self.default
                    .iter()
                    .skip(given.len().max(1))
                    .copied()
                    .map(Number::constant),
            );
        }
        let plain = PLAIN
            .iter()
            .find(|(param, _)| *param == name)
            .map_or(0, |(_, count)| *count);
        if let Some((part, _)) = self
            .parts
            .iter()
            .zip(&given)
            .take(plain)
            .find(|(_, number)| number.as_constant().is_none())
        {
            let error = Diagnostic::error(format!(
                "`{name}` reads its {part} when the look is made, so that must be a plain number"
            ));
            return Err(error.hint("a cue can change it"));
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
    pub(super) fn part(&self, value: &Value, index: usize, moment: Moment) -> Option<f64> {
        let Value::Numbers(numbers) = value else {
            return None;
        };
        within_range(
            numbers[index].at(moment.within(index)),
            self.low,
            self.high,
            moment,
        )
        .or(self.default.get(index).copied())
    }
}

/// `None` for what is no number. The frame is told of anything that had to be changed.
pub(super) fn within_range(value: Option<f64>, low: f64, high: f64, moment: Moment) -> Option<f64> {
    let value = value?;
    if let Some(present) = moment.present.filter(|_| !(low..=high).contains(&value)) {
        present.stray.set(Some(value));
    }
    (!value.is_nan()).then(|| value.clamp(low, high))
}

impl Param {
    /// It does not give the value, so that it reads the same on every frame.
    pub(super) fn stray(&self, value: f64) -> Diagnostic {
        let fate = if value.is_nan() {
            "is not a number at times, and then takes its default"
        } else {
            "leaves its range at times, and is held to it"
        };
        Diagnostic::warning(format!("`{}` {fate}", self.name))
            .hint(format!("it takes {}", self.takes()))
    }

    /// Whether one value will do. A list is then taken for steps, and not for its parts.
    pub fn takes_one(&self) -> bool {
        match self.kind {
            Kind::Numbers(numbers) => numbers.parts.len() == 1 || !numbers.alone_sets.is_empty(),
            Kind::Names(..) | Kind::Profile { .. } | Kind::Ramp | Kind::Offsets | Kind::Places => {
                false
            }
            _ => true,
        }
    }

    fn accept_steps(&self, values: &[Value]) -> Result<Arc<[Value]>> {
        let accepted: Arc<[Value]> = values
            .iter()
            .map(|value| self.accept(value.clone()))
            .collect::<Result<_>>()?;
        if READ_ONCE.contains(&self.name)
            || accepted
                .iter()
                .any(|value| matches!(value, Value::File(_) | Value::Steps(..)))
        {
            let error = Diagnostic::error(format!(
                "`{}` is read when the look is made, so it cannot step",
                self.name
            ));
            return Err(
                error.hint("a cue can change it, and scale([1, 0]) shows and hides an object")
            );
        }
        Ok(accepted)
    }

    pub fn default_value(&self) -> Value {
        match self.kind {
            Kind::Numbers(Numbers { default: [], .. })
            | Kind::ChoiceOrOff(_)
            | Kind::Name(_)
            | Kind::ColorOrOff
            | Kind::Pick {
                starts_on: false, ..
            }
            | Kind::Names(..)
            | Kind::Picture(_)
            | Kind::Profile { .. }
            | Kind::Ramp
            | Kind::Offsets
            | Kind::Places
            | Kind::Text
            | Kind::File => Value::OFF,
            Kind::Pick { .. } => Value::Numbers(vec![Number::constant(0.0)]),
            Kind::Numbers(numbers) => Value::Numbers(
                numbers
                    .default
                    .iter()
                    .copied()
                    .map(Number::constant)
                    .collect(),
            ),
            Kind::Color(css) => {
                Value::Color(Color::parse(css).expect("the table's colours are valid"))
            }
            Kind::Flag(flag) => Value::Flag(flag),
            Kind::Choice(words) => Value::Text(words[0].into()),
        }
    }

    /// What the parameter takes, in words.
    pub fn takes(&self) -> String {
        let quoted = |words: &[&str]| {
            words
                .iter()
                .map(|word| format!("{word:?}"))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let main = match self.kind {
            Kind::Numbers(numbers @ Numbers { parts: [_], .. }) => numbers.range(),
            Kind::Numbers(numbers) => format!("{}: {}", numbers.parts.join(", "), numbers.range()),
            Kind::Color(_) | Kind::ColorOrOff => "a CSS colour".into(),
            Kind::Pick { of, .. } => {
                return format!("a {}'s name or number, true or false", of.word());
            }
            Kind::Flag(_) => return "true or false".into(),
            Kind::Choice(words) | Kind::ChoiceOrOff(words) => quoted(words),
            Kind::Name(group) => format!("the name of a {}", group.call()),
            Kind::File => "a file name".into(),
            Kind::Text => "a text".into(),
            Kind::Names(group, most) => format!("the names of up to {most} of {}()", group.call()),
            Kind::Picture(words) => format!("{}, a picture's file name", quoted(words)),
            Kind::Profile { low, high } => {
                format!("numbers from {low} to {high}, or a closure of 0 to 1")
            }
            Kind::Ramp => "CSS colours, or a closure of 0 to 1".into(),
            Kind::Offsets => {
                "lists of [along, offset] or [along, offset, pressure], or closures of 0 to 1"
                    .into()
            }
            Kind::Places => "a list of [x, y, z]".into(),
        };
        if self.default_value().is_off() {
            main + ", or false"
        } else {
            main
        }
    }

    /// Checks a value as a script or a scene gave it, and puts it in its stored form.
    pub fn accept(&self, given: Value) -> Result<Value> {
        let mismatch = |given: &Value| {
            let shown = if given.is_long() {
                "such a list".into()
            } else {
                given.to_string()
            };
            Diagnostic::error(format!("`{}` cannot be {shown}", self.name))
                .hint(format!("it takes {}", self.takes()))
        };
        match (self.kind, given) {
            (_, Value::Steps(values, position)) => {
                Ok(Value::Steps(self.accept_steps(&values)?, position))
            }
            (Kind::Flag(_) | Kind::Pick { .. }, flag @ Value::Flag(_)) => Ok(flag),
            (Kind::Pick { .. }, Value::Numbers(given)) if given.len() == 1 => {
                Ok(Value::Numbers(given))
            }
            (_, off) if off.is_off() && self.default_value().is_off() => Ok(off),
            (Kind::Numbers(numbers), Value::Numbers(given)) => numbers.accept(self.name, given),
            (Kind::Color(_) | Kind::ColorOrOff, Value::Text(css)) => {
                Color::parse(&css).map(Value::Color)
            }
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
                Kind::Choice(_)
                | Kind::ChoiceOrOff(_)
                | Kind::Name(_)
                | Kind::Pick { .. }
                | Kind::Text,
                text @ Value::Text(_),
            ) => Ok(text),
            (Kind::File, Value::Text(path)) => Ok(Value::File(PathBuf::from(&*path))),
            (Kind::Names(_, most), names) if (1..=most).contains(&names.texts().len()) => Ok(names),
            (Kind::Picture(words), Value::Text(word)) => match PathBuf::from(&*word) {
                _ if words.contains(&&*word) => Ok(Value::Text(word)),
                path if path.extension().is_some() => Ok(Value::File(path)),
                _ => {
                    Err(mismatch(&Value::Text(word.clone())).suggest(&word, words.iter().copied()))
                }
            },
            (Kind::Profile { low, high }, Value::Numbers(given))
                if (1..=MAX_ENTRIES).contains(&given.len()) =>
            {
                match given
                    .iter()
                    .filter_map(Number::as_constant)
                    .find(|value| !(low..=high).contains(value))
                {
                    Some(value) => Err(mismatch(&Value::Numbers(vec![Number::constant(value)]))),
                    None => Ok(Value::Numbers(given)),
                }
            }
            (Kind::Ramp, css) if (1..=MAX_ENTRIES).contains(&css.texts().len()) => css
                .texts()
                .iter()
                .map(|css| Color::parse(css))
                .collect::<Result<_>>()
                .map(Ramp)
                .map(Value::Ramp),
            (Kind::Offsets, Value::Lists(lists)) => {
                lists.check_offsets().map(|()| Value::Lists(lists))
            }
            (Kind::Places, Value::Lists(lists)) => {
                lists.check_places().map(|()| Value::Lists(lists))
            }
            (_, other) => Err(mismatch(&other)),
        }
    }
}
