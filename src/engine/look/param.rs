//! The declaration of a parameter, and what follows from it: its default, its help, and the checks
//! on its values.

use std::path::PathBuf;
use std::sync::Arc;

use super::profiles::MAX_ENTRIES;
use super::value::comma_separated;
use super::{
    Color, Coordinate, Group, ModelItemKind, Moment, Name, Number, Ramp, ShapeKind, Value,
};
use crate::base::diagnostic::{Diagnostic, Result};

/// The parameters that say what exists, and not how it looks. They are read once, when the look is
/// made.
const READ_ONCE: [&str; 13] = [
    "places", "group", "parent", "start", "key", "address", "shape", "present", "like", "on",
    "mark", "unmark", "strokes",
];

/// The parameters whose first few numbers are read once, and how many those are.
const LEADING_CONSTANTS: [(&str, usize); 5] = [
    ("start", 1),
    ("row", 1),
    ("ring", 1),
    ("grid", 3),
    ("note", 1),
];

/// The limit of a number that is unbounded in practice. Help shows an example in place of this
/// range.
pub(super) const ANY: f64 = 1e15;

/// The declaration of one parameter of a [`Group`].
pub struct Param {
    pub name: &'static str,
    pub help: &'static str,
    pub kind: ParamKind,
}

/// The declaration of a numeric parameter, which has one or more components.
#[derive(Clone, Copy)]
pub struct Numbers {
    /// The name of each component.
    pub components: &'static [&'static str],
    /// The default of each component. Empty if the setting starts as `false`.
    pub default: &'static [f64],
    pub low: f64,
    pub high: f64,
    pub unit: &'static str,
    /// For each component, whether a number that is given alone sets it. Empty if all must be
    /// given. If such a number sets only the first, any trailing components may be left out.
    pub alone_sets: &'static [bool],
    /// The arguments of a typical call. Only numbers whose range is ±[`ANY`] have an example.
    pub example: &'static str,
}

/// The type of a parameter: which values it takes, and its default.
#[derive(Clone, Copy)]
pub enum ParamKind {
    Numbers(Numbers),
    /// A colour, with this CSS colour as the default.
    Color(&'static str),
    /// A colour, or `false`, which is the default.
    ColorOrOff,
    /// `true` or `false`, with this default.
    Flag(bool),
    /// One of these words. The first is the default.
    Choice(&'static [&'static str]),
    /// One of these words, or `false`, which is the default.
    ChoiceOrOff(&'static [&'static str]),
    /// The name of a node in this group, or `false`.
    Name(Group),
    /// The name of an object, a group, or a part or a node of a model, or `false`.
    Anchor,
    /// The name or number of something in a model, `true` for all, or `false`. The default is
    /// number 0 or `false`.
    ModelItem {
        of: ModelItemKind,
        starts_on: bool,
    },
    /// A file name, or `false`.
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
    /// Colours that are spread evenly over an input from 0 to 1, or `false`.
    Ramp,
    /// Lists of `[along, offset]` or `[along, offset, pressure]`, or `false`.
    Offsets,
    /// Lists of `[x, y, z]`, or `false`.
    Positions,
    /// A shape from code, one of these built-in shapes, or `false`.
    Shape(&'static [&'static str]),
    /// A shape that gives places, or `false`.
    Places,
    /// One formula of a position or three, or `false`.
    Displacement,
}

impl ParamKind {
    /// This kind of numbers, with the arguments of a typical call for the help.
    pub(super) const fn example(self, example: &'static str) -> Self {
        match self {
            Self::Numbers(numbers) => Self::Numbers(Numbers { example, ..numbers }),
            _ => panic!("only numbers have an example"),
        }
    }
}

impl Numbers {
    fn is_unbounded(&self) -> bool {
        self.high >= ANY
    }

    /// The range and the unit, in words.
    fn range(&self) -> String {
        let unit = if self.unit.is_empty() {
            String::new()
        } else {
            format!(" {}", self.unit)
        };
        if self.is_unbounded() {
            format!("up to ±{:e}{unit}", self.high)
        } else {
            format!("{} to {}{unit}", self.low, self.high)
        }
    }

    /// The components and the unit, in words.
    fn describe_without_range(&self) -> String {
        let components = match self.components {
            [_] => "a number".into(),
            several => several.join(", "),
        };
        if self.unit.is_empty() {
            components
        } else {
            format!("{components} in {}", self.unit)
        }
    }

    /// Fills in the components that a short call leaves out.
    fn complete(&self, mut given: Vec<Number>) -> Vec<Number> {
        if let [alone] = &given[..]
            && !self.alone_sets.is_empty()
        {
            let component = |(&is_set, &default): (&bool, &f64)| {
                if is_set {
                    alone.clone()
                } else {
                    Number::constant(default)
                }
            };
            given = self
                .alone_sets
                .iter()
                .zip(self.default)
                .map(component)
                .collect();
        }
        if let [true, false, ..] = self.alone_sets {
            let missing = self.default.iter().skip(given.len().max(1));
            given.extend(missing.copied().map(Number::constant));
        }
        given
    }

    /// Completes and checks the numbers that were `given` for the parameter `name`.
    fn accept(&self, name: &str, given: Vec<Number>) -> Result<Value> {
        let given = self.complete(given);
        let constant_count = LEADING_CONSTANTS
            .iter()
            .find(|(param, _)| *param == name)
            .map_or(0, |(_, count)| *count);
        for (part, number) in self.components.iter().zip(&given).take(constant_count) {
            if number.as_constant().is_none() {
                let error = Diagnostic::error(format!(
                    "`{name}` reads its {part} only once, when the look is made, so that must be a plain number, not a signal or closure"
                ));
                return Err(error.hint("to change it during a show, set it in a cue"));
            }
        }
        if given.len() != self.components.len() {
            return Err(Diagnostic::error(format!(
                "`{name}` takes ({}), not {} numbers",
                self.components.join(", "),
                given.len()
            )));
        }
        if let Some(value) = constant_out_of_range(&given, self.low, self.high) {
            let error = Diagnostic::error(format!("`{name}` cannot be {value:?}"));
            return Err(error.hint(format!("it takes {}", self.range())));
        }
        Ok(Value::Numbers(given))
    }

    /// Evaluates one component of `value`. Signals and closures cannot be checked ahead, so the
    /// result is clamped to the range, and NaN becomes the default.
    pub(super) fn component_at(&self, value: &Value, index: usize, moment: Moment) -> Option<f64> {
        let Value::Numbers(numbers) = value else {
            return None;
        };
        let number = numbers[index].at(moment.within(index));
        let default = self.default.get(index).copied();
        clamp_and_report(number, self.low, self.high, moment).or(default)
    }
}

/// The first constant among `numbers` that lies outside the range.
fn constant_out_of_range(numbers: &[Number], low: f64, high: f64) -> Option<f64> {
    numbers
        .iter()
        .filter_map(Number::as_constant)
        .find(|value| !(low..=high).contains(value))
}

/// Clamps `value`, or gives `None` for NaN. The frame is told of any value that was out of range.
pub(super) fn clamp_and_report(
    value: Option<f64>,
    low: f64,
    high: f64,
    moment: Moment,
) -> Option<f64> {
    let value = value?;
    if !(low..=high).contains(&value)
        && let Some(context) = moment.context
    {
        context.out_of_range.set(Some(value));
    }
    (!value.is_nan()).then(|| value.clamp(low, high))
}

impl Param {
    /// The warning for a signal or closure that gave `value`, which is out of range. The text
    /// leaves the value out, so that it is the same on every frame.
    pub(super) fn range_warning(&self, value: f64) -> Diagnostic {
        let problem = if value.is_nan() {
            "is not a number (NaN) at times, and then takes its default value"
        } else {
            "leaves its range at times, and is then clamped to that range"
        };
        Diagnostic::warning(format!("`{}` {problem}", self.name))
            .hint(format!("it takes {}", self.describe_with_range()))
    }

    /// Whether a single value is enough for this parameter. A list then means steps, and not
    /// components.
    pub fn takes_one(&self) -> bool {
        match self.kind {
            ParamKind::Numbers(numbers) => {
                numbers.components.len() == 1 || !numbers.alone_sets.is_empty()
            }
            ParamKind::Names(..)
            | ParamKind::Profile { .. }
            | ParamKind::Ramp
            | ParamKind::Offsets
            | ParamKind::Displacement
            | ParamKind::Positions => false,
            _ => true,
        }
    }

    /// Whether a scene file's `text` for this parameter is code, which a script engine must evaluate.
    pub fn reads_as_code(&self, text: &str) -> bool {
        match self.kind {
            ParamKind::Shape(_) => text.contains('('),
            ParamKind::Places | ParamKind::Displacement => true,
            _ => false,
        }
    }

    /// Checks values that are to take turns.
    fn accept_steps(&self, values: &[Value]) -> Result<Arc<[Value]>> {
        let accepted: Arc<[Value]> = values
            .iter()
            .map(|value| self.accept(value.clone()))
            .collect::<Result<_>>()?;
        let cannot_step = |value: &Value| matches!(value, Value::File(_) | Value::Steps(..));
        if READ_ONCE.contains(&self.name) || accepted.iter().any(cannot_step) {
            let error = Diagnostic::error(format!(
                "`{}` is read only once, when the look is made, so it cannot step through a list of values",
                self.name
            ));
            return Err(
                error.hint("to change it during a show, set it in a cue; scale([1, 0]) shows and hides an object")
            );
        }
        Ok(accepted)
    }

    pub fn default_value(&self) -> Value {
        match self.kind {
            ParamKind::Numbers(Numbers { default: [], .. })
            | ParamKind::ChoiceOrOff(_)
            | ParamKind::Name(_)
            | ParamKind::Anchor
            | ParamKind::ColorOrOff
            | ParamKind::ModelItem {
                starts_on: false, ..
            }
            | ParamKind::Names(..)
            | ParamKind::Picture(_)
            | ParamKind::Profile { .. }
            | ParamKind::Ramp
            | ParamKind::Offsets
            | ParamKind::Positions
            | ParamKind::Shape(_)
            | ParamKind::Places
            | ParamKind::Displacement
            | ParamKind::Text
            | ParamKind::File => Value::OFF,
            ParamKind::ModelItem { .. } => Value::Numbers(vec![Number::constant(0.0)]),
            ParamKind::Numbers(numbers) => Value::Numbers(
                numbers
                    .default
                    .iter()
                    .copied()
                    .map(Number::constant)
                    .collect(),
            ),
            ParamKind::Color(css) => {
                Value::Color(Color::parse(css).expect("the table's colours are valid"))
            }
            ParamKind::Flag(flag) => Value::Flag(flag),
            ParamKind::Choice(words) => Value::Text(words[0].into()),
        }
    }

    /// What the parameter takes, in words. Unbounded numbers get an example call in place of a
    /// range.
    pub fn takes(&self) -> String {
        match self.kind {
            ParamKind::Numbers(numbers) if numbers.is_unbounded() => {
                let values = self.or_false(numbers.describe_without_range());
                format!("{values}, for example `{}({})`", self.name, numbers.example)
            }
            _ => self.describe_with_range(),
        }
    }

    /// What the parameter takes, in words that state the limits of its numbers.
    fn describe_with_range(&self) -> String {
        let quoted = |words: &[&str]| comma_separated(words, |word| format!("{word:?}"));
        let values = match self.kind {
            ParamKind::Numbers(
                numbers @ Numbers {
                    components: [_], ..
                },
            ) => numbers.range(),
            ParamKind::Numbers(numbers) => {
                format!("{}: {}", numbers.components.join(", "), numbers.range())
            }
            ParamKind::Color(_) | ParamKind::ColorOrOff => "a CSS colour".into(),
            ParamKind::ModelItem { of, .. } => {
                return format!("a {}'s name or number, true or false", of.word());
            }
            ParamKind::Flag(_) => return "true or false".into(),
            ParamKind::Choice(words) | ParamKind::ChoiceOrOff(words) => quoted(words),
            ParamKind::Name(Group::Object) => "the name of an object".into(),
            ParamKind::Name(group) => format!("the name of a {}", group.call()),
            ParamKind::Anchor => "the name of an object, a group, a part or a node".into(),
            ParamKind::File => "a file name".into(),
            ParamKind::Text => "a text".into(),
            ParamKind::Names(group, most) => {
                format!("the names of up to {most} of {}()", group.call())
            }
            ParamKind::Picture(words) => format!("{}, a picture's file name", quoted(words)),
            ParamKind::Profile { low, high } => {
                format!("numbers from {low} to {high}, or a closure of 0 to 1")
            }
            ParamKind::Ramp => "CSS colours, or a closure of 0 to 1".into(),
            ParamKind::Offsets => {
                "lists of [along, offset] or [along, offset, pressure], or closures of 0 to 1"
                    .into()
            }
            ParamKind::Positions => "a list of [x, y, z]".into(),
            ParamKind::Shape(words) => format!("a shape such as `ball(1)`, {}", quoted(words)),
            ParamKind::Places => "places such as `flock(50)`".into(),
            ParamKind::Displacement => "one formula of x, y and z, or three".into(),
        };
        self.or_false(values)
    }

    /// Adds `false` to a description of `values`, if the parameter can be turned off.
    fn or_false(&self, values: String) -> String {
        if self.default_value().is_off() {
            values + ", or false"
        } else {
            values
        }
    }

    /// The error for a value that this parameter cannot take.
    fn mismatch(&self, given: &Value) -> Diagnostic {
        let shown = if given.is_too_long_to_quote() {
            "such a list".into()
        } else {
            given.to_string()
        };
        Diagnostic::error(format!("`{}` cannot be {shown}", self.name))
            .hint(format!("it takes {}", self.takes()))
    }

    /// The error for a `word` that is none of the `known` ones.
    fn unknown_word(&self, word: &Name, known: &[&str]) -> Diagnostic {
        self.mismatch(&Value::Text(word.clone()))
            .suggest(word, known.iter().copied())
    }

    /// Checks a value as a script or a scene gave it, and puts it in its stored form.
    pub fn accept(&self, given: Value) -> Result<Value> {
        if let Value::Numbers(numbers) = &given {
            let is_formula = matches!(self.kind, ParamKind::Displacement);
            let allowed = if is_formula {
                Coordinate::POSITION
            } else {
                &[]
            };
            for number in numbers {
                number.check_coordinates(allowed)?;
            }
        }
        match (self.kind, given) {
            (ParamKind::Shape(_), Value::Shape(shape)) if shape.kind == ShapeKind::Places => {
                let error = Diagnostic::error("places have no shape of their own");
                Err(error.hint(
                    "put copies of an object there: add(\"bird\", ball(0.1)).places(flock(50))",
                ))
            }
            (ParamKind::Places, Value::Shape(shape)) if shape.differs_by_copy() => Err(
                Diagnostic::error("all copies share their places, so those cannot use `index`"),
            ),
            (ParamKind::Places, Value::Shape(shape)) if shape.kind == ShapeKind::Places => {
                Ok(Value::Shape(shape))
            }
            (ParamKind::Shape(_), shape @ Value::Shape(_)) => Ok(shape),
            (ParamKind::Displacement, Value::Numbers(given)) if matches!(given.len(), 1 | 3) => {
                Ok(Value::Numbers(given))
            }
            (ParamKind::Color(_) | ParamKind::ColorOrOff, color @ Value::ColorClosure(_)) => {
                Ok(color)
            }
            (_, Value::Steps(values, position)) => {
                Ok(Value::Steps(self.accept_steps(&values)?, position))
            }
            (ParamKind::Flag(_) | ParamKind::ModelItem { .. }, flag @ Value::Flag(_)) => Ok(flag),
            (ParamKind::ModelItem { .. }, Value::Numbers(given)) if given.len() == 1 => {
                Ok(Value::Numbers(given))
            }
            (_, off) if off.is_off() && self.default_value().is_off() => Ok(off),
            (ParamKind::Numbers(numbers), Value::Numbers(given)) => {
                numbers.accept(self.name, given)
            }
            (ParamKind::Color(_) | ParamKind::ColorOrOff, Value::Text(css)) => {
                Color::parse(&css).map(Value::Color)
            }
            (ParamKind::Color(_) | ParamKind::ColorOrOff, Value::Numbers(given)) => {
                match &given[..] {
                    [Number::Closure(closure)] => Ok(Value::ColorClosure(closure.clone())),
                    _ => Err(self.mismatch(&Value::Numbers(given))),
                }
            }
            (
                ParamKind::Choice(words) | ParamKind::ChoiceOrOff(words) | ParamKind::Shape(words),
                Value::Text(word),
            ) if !words.contains(&&*word) => Err(self.unknown_word(&word, words)),
            (
                ParamKind::Choice(_)
                | ParamKind::ChoiceOrOff(_)
                | ParamKind::Name(_)
                | ParamKind::Anchor
                | ParamKind::ModelItem { .. }
                | ParamKind::Shape(_)
                | ParamKind::Text,
                text @ Value::Text(_),
            ) => Ok(text),
            (ParamKind::File, Value::Text(path)) => Ok(Value::File(PathBuf::from(&*path))),
            (ParamKind::Names(_, most), names) if (1..=most).contains(&names.texts().len()) => {
                Ok(names)
            }
            (ParamKind::Picture(words), Value::Text(word)) => {
                let path = PathBuf::from(&*word);
                if words.contains(&&*word) {
                    Ok(Value::Text(word))
                } else if path.extension().is_some() {
                    Ok(Value::File(path))
                } else {
                    Err(self.unknown_word(&word, words))
                }
            }
            (ParamKind::Profile { low, high }, Value::Numbers(given))
                if (1..=MAX_ENTRIES).contains(&given.len()) =>
            {
                match constant_out_of_range(&given, low, high) {
                    Some(value) => {
                        Err(self.mismatch(&Value::Numbers(vec![Number::constant(value)])))
                    }
                    None => Ok(Value::Numbers(given)),
                }
            }
            (ParamKind::Ramp, css) if (1..=MAX_ENTRIES).contains(&css.texts().len()) => {
                let colors = css.texts().iter().map(|css| Color::parse(css));
                Ok(Value::Ramp(Ramp(colors.collect::<Result<_>>()?)))
            }
            (ParamKind::Offsets, Value::Lists(lists)) => {
                lists.check_offsets()?;
                Ok(Value::Lists(lists))
            }
            (ParamKind::Positions, Value::Lists(lists)) => {
                lists.check_positions()?;
                Ok(Value::Lists(lists))
            }
            (_, other) => Err(self.mismatch(&other)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unbounded_parameter_has_an_example_and_no_other_does() {
        for param in Group::ALL.into_iter().flat_map(Group::params) {
            if let ParamKind::Numbers(numbers) = param.kind {
                assert_eq!(
                    numbers.is_unbounded(),
                    !numbers.example.is_empty(),
                    "{}",
                    param.name
                );
            }
        }
    }

    #[test]
    fn help_gives_an_example_where_range_errors_give_the_limit() {
        let noise = &Group::Object.params()[Group::Object.index_of("noise").unwrap()];
        assert_eq!(
            noise.takes(),
            "height, size, phase, for example `noise(0.08, 0.4, time / 3)`"
        );
        let too_large = Value::Numbers(vec![Number::constant(1e16)]);
        let error = noise.accept(too_large).err().unwrap();
        for diagnostic in [error, noise.range_warning(1e16)] {
            assert!(format!("{diagnostic:?}").contains("up to ±1e15"));
        }
    }
}
