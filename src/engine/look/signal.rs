//! Signals: numbers that change with time, as expression trees that need no script engine.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use super::operators::OperatorRule;
use super::{Coordinate, KeyframedNumber, Moment, Name, Operator};
use crate::base::random;

/// The most terms in one signal. `s = s + s` in a loop doubles them each time.
const MAX_TERMS: usize = 1000;

/// The most values that can take turns in one setting or signal.
pub const MAX_STEPS: usize = 256;

/// The range of the sizes that scripts see. It is the range of a LOD's factors, so `|size| size` stays
/// valid while an object grows from nothing or dwindles into the distance.
pub const MIN_SIZE: f64 = 1e-3;
pub const MAX_SIZE: f64 = 1e3;

/// A built-in signal that scripts use by its name, such as `time`.
pub struct BuiltInSignal {
    pub name: &'static str,
    pub help: &'static str,
    source: SignalSource,
}

enum SignalSource {
    Moment(fn(Moment) -> f64),
    /// The feed that has the signal's name.
    Feed,
    Coordinate(Coordinate),
}

const fn coordinate(coordinate: Coordinate, help: &'static str) -> BuiltInSignal {
    BuiltInSignal {
        name: coordinate.name(),
        help,
        source: SignalSource::Coordinate(coordinate),
    }
}

const fn variable(
    name: &'static str,
    help: &'static str,
    read: fn(Moment) -> f64,
) -> BuiltInSignal {
    BuiltInSignal {
        name,
        help,
        source: SignalSource::Moment(read),
    }
}

const fn sound_feed(name: &'static str, help: &'static str) -> BuiltInSignal {
    BuiltInSignal {
        name,
        help,
        source: SignalSource::Feed,
    }
}

static BEAT: BuiltInSignal = variable(
    "beat",
    "The number of beats since the start. It rises smoothly, so it is 2.5 halfway through the third beat.",
    |moment| moment.clock.beat,
);
static TIME: BuiltInSignal = variable(
    "time",
    "The number of seconds since the start, for example `orbit(time * 30, 15)`.",
    |moment| moment.clock.time,
);
pub static VARIABLES: &[&BuiltInSignal] = &[
    &TIME,
    &BEAT,
    &variable(
        "bar",
        "The number of bars since the start. `stage().meter` sets how many beats make a bar.",
        |moment| moment.clock.beat / moment.clock.meter,
    ),
    &variable("bpm", "The tempo, in beats a minute.", |moment| {
        moment.clock.tempo
    }),
    &variable(
        "index",
        "The number of this copy in a row, ring or grid, counted from 0. For example, `rotation(30 * index)` turns each copy further.",
        |moment| moment.instance.index.into(),
    ),
    &variable(
        "copies",
        "The number of copies in this object's row, ring or grid.",
        |moment| moment.instance.copies.into(),
    ),
    &variable(
        "distance",
        "The object's distance from the camera, in the models' units, for example `lod().alpha(min(1, 20 / distance))`. In a `local` level of detail, it is that of each point.",
        |moment| moment.placement.distance.max(f32::MIN_POSITIVE).into(),
    ),
    &variable(
        "shot_size",
        "The object's size on screen, relative to its size at the latest cut. Until the first cut, it is the `size` that closures are given.",
        |moment| f64::from(moment.placement.size).clamp(MIN_SIZE, MAX_SIZE),
    ),
    &sound_feed(
        "level",
        "The loudness of the sound, from 0 to 1, for example `width(2 + 10 * level)`.",
    ),
    &sound_feed(
        "bass",
        "The loudness of the sound below 180 Hz, from 0 to 1.",
    ),
    &sound_feed(
        "mid",
        "The loudness of the sound between 180 and 2,600 Hz, from 0 to 1.",
    ),
    &sound_feed(
        "treble",
        "The loudness of the sound above 2,600 Hz, from 0 to 1.",
    ),
    &sound_feed(
        "onset",
        "Jumps to 1 when a sound such as a drum hit begins, and soon falls back to 0.",
    ),
    &coordinate(
        Coordinate::U,
        "In a shape, runs from 0 to 1 along a curve or across a surface.",
    ),
    &coordinate(
        Coordinate::V,
        "In a shape, runs from 0 to 1 across a surface, at right angles to `u`.",
    ),
    &coordinate(
        Coordinate::X,
        "In a shape or a displacement, each point's position to the right.",
    ),
    &coordinate(
        Coordinate::Y,
        "In a shape or a displacement, each point's position upwards.",
    ),
    &coordinate(
        Coordinate::Z,
        "In a shape or a displacement, each point's position to the front.",
    ),
];

/// A number as a function of the [`Moment`].
#[derive(Clone)]
pub enum Signal {
    Constant(f64),
    /// A built-in signal, such as `time`.
    BuiltIn(&'static str, fn(Moment) -> f64),
    /// A value from sound, MIDI or OSC.
    Feed(Name),
    /// A coordinate of a shape. It has a value only in a [`Formula`](super::Formula).
    Coordinate(Coordinate),
    Keyed(Arc<KeyframedNumber>),
    /// An operator with its arguments. `terms` is the size of the tree.
    Applied {
        operator: &'static Operator,
        arguments: Arc<[Signal]>,
        terms: usize,
        /// See [`Signal::coordinates`].
        coordinates: u8,
        /// A hash of the signal's text, which equal signals share. Only a signal that keeps state
        /// has one.
        identity: Option<u64>,
    },
    /// A choice among items. The first argument is the position that chooses one of the others.
    Steps {
        arguments: Arc<[Signal]>,
        terms: usize,
    },
}

impl BuiltInSignal {
    pub fn signal(&self) -> Signal {
        match self.source {
            SignalSource::Moment(read) => Signal::BuiltIn(self.name, read),
            SignalSource::Feed => Signal::Feed(self.name.into()),
            SignalSource::Coordinate(coordinate) => Signal::Coordinate(coordinate),
        }
    }
}

/// The item at the whole part of `position`, wrapping around. `items` must not be empty.
pub fn stepped<T>(items: &[T], position: f64) -> &T {
    /// Keeps a frame that falls on a beat from missing it by a rounding error.
    const ROUNDING: f64 = 1e-9;
    let index = (position + ROUNDING).floor().rem_euclid(items.len() as f64) as usize;
    &items[index.min(items.len() - 1)]
}

/// The size of a tree with these `arguments` under its root, or an error if it is too large.
fn count_terms(arguments: &[Signal]) -> Result<usize, String> {
    let terms = 1 + arguments.iter().map(Signal::term_count).sum::<usize>();
    if terms > MAX_TERMS {
        return Err(format!("a signal may have at most {MAX_TERMS} terms"));
    }
    Ok(terms)
}

/// A hash of the text of `operator` applied to `arguments`.
fn hash_of_text(operator: &Operator, arguments: &[Signal]) -> u64 {
    let mut text = operator.name.to_owned();
    for argument in arguments {
        text += &format!(",{argument}");
    }
    text.bytes()
        .fold(0, |hash, byte| random::mix(hash, byte.into()))
}

impl Signal {
    pub fn beat() -> Self {
        BEAT.signal()
    }

    pub fn time() -> Self {
        TIME.signal()
    }

    /// The size of its tree.
    pub fn term_count(&self) -> usize {
        match self {
            Self::Applied { terms, .. } | Self::Steps { terms, .. } => *terms,
            _ => 1,
        }
    }

    /// A bit for each [`Coordinate`] that it depends on.
    pub fn coordinates(&self) -> u8 {
        match self {
            Self::Coordinate(coordinate) => 1 << *coordinate as u8,
            Self::Applied { coordinates, .. } => *coordinates,
            _ => 0,
        }
    }

    /// Whether `holds` is true of the signal or of any term within it.
    pub fn any_term(&self, holds: &impl Fn(&Self) -> bool) -> bool {
        match self {
            _ if holds(self) => true,
            Self::Applied { arguments, .. } | Self::Steps { arguments, .. } => {
                arguments.iter().any(|argument| argument.any_term(holds))
            }
            _ => false,
        }
    }

    /// Whether it depends on nothing but coordinates.
    pub fn is_constant_in_time(&self) -> bool {
        !self.any_term(&|term| match term {
            Self::Constant(_) | Self::Coordinate(_) | Self::Steps { .. } => false,
            Self::Applied { operator, .. } => !matches!(operator.rule, OperatorRule::Math(_)),
            _ => true,
        })
    }

    /// Applies `operator` to `arguments`, and folds the result into a constant where it can.
    pub fn apply(
        mut operator: &'static Operator,
        mut arguments: Vec<Signal>,
    ) -> Result<Self, String> {
        let coordinates = arguments.iter().fold(0, |all, it| all | it.coordinates());
        if coordinates != 0 && operator.name == "noise" {
            operator = Operator::spatial_noise();
            arguments.resize(operator.arguments.len(), Self::Constant(0.0));
        }
        let is_pure = matches!(operator.rule, OperatorRule::Math(_));
        if coordinates != 0 && !is_pure {
            return Err(format!(
                "`{}` changes over time, and cannot take a coordinate; for a wave along a shape, write sin(10 * u - time)",
                operator.name
            ));
        }
        let is_constant = is_pure
            && arguments
                .iter()
                .all(|argument| matches!(argument, Self::Constant(_)));
        let terms = count_terms(&arguments)?;
        let identity = if is_pure {
            None
        } else {
            Some(hash_of_text(operator, &arguments))
        };
        let signal = Self::Applied {
            operator,
            terms,
            coordinates,
            identity,
            arguments: arguments.into(),
        };
        Ok(if is_constant {
            Self::Constant(signal.at(Moment::new(0.0, &RefCell::default())))
        } else {
            signal
        })
    }

    /// A signal that steps through `items` by the whole part of `position`. `items` must not be
    /// empty.
    pub fn steps(items: Vec<Signal>, position: Signal) -> Result<Self, String> {
        let arguments: Vec<Signal> = [position].into_iter().chain(items).collect();
        if arguments.iter().any(|it| it.coordinates() != 0) {
            return Err(
                "a list of steps cannot depend on a coordinate; use `mix` and `step`".into(),
            );
        }
        Ok(Self::Steps {
            terms: count_terms(&arguments)?,
            arguments: arguments.into(),
        })
    }

    pub fn at(&self, moment: Moment) -> f64 {
        match self {
            Self::Constant(value) => *value,
            Self::BuiltIn(_, read) => read(moment),
            Self::Feed(name) => moment.feed(name),
            Self::Coordinate(_) => f64::NAN,
            Self::Keyed(keys) => keys.at(moment.clock.time),
            Self::Applied {
                operator,
                arguments,
                identity,
                ..
            } => {
                let argument = |i: usize| {
                    arguments
                        .get(i)
                        .map_or(0.0, |argument| argument.at(moment.within(i)))
                };
                let mut value = operator.apply(std::array::from_fn(argument), moment);
                // Counting a feed's messages also catches those that repeat a value.
                if let ("count", [Self::Feed(name)]) = (operator.name, &arguments[..]) {
                    value = moment.messages(name).unwrap_or(value);
                }
                match identity {
                    Some(identity) => moment.record_or_recall(*identity, value),
                    None => value,
                }
            }
            Self::Steps { arguments, .. } => {
                // Every item is evaluated, so that each keeps its state while it waits for its
                // turn.
                let values: Vec<f64> = (0..)
                    .zip(&**arguments)
                    .map(|(i, item)| item.at(moment.within(i)))
                    .collect();
                *stepped(&values[1..], values[0])
            }
        }
    }
}

/// Writes the signal as it would be typed.
impl fmt::Display for Signal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (operator, arguments) = match self {
            Self::Constant(value) => return write!(out, "{value}"),
            Self::BuiltIn(name, _) => return write!(out, "{name}"),
            Self::Feed(name) => return write!(out, "{name}"),
            Self::Steps { arguments, .. } => {
                let items: Vec<String> = arguments[1..].iter().map(Self::to_string).collect();
                return write!(out, "steps([{}], {})", items.join(", "), arguments[0]);
            }
            Self::Coordinate(coordinate) => return write!(out, "{}", coordinate.name()),
            Self::Keyed(keys) => return write!(out, "{keys}"),
            Self::Applied {
                operator,
                arguments,
                ..
            } => (operator, arguments),
        };
        let argument_text = |argument: &Signal| match argument {
            Self::Applied {
                operator: inner, ..
            } if inner.is_symbol() && operator.is_symbol() => {
                format!("({argument})")
            }
            _ => argument.to_string(),
        };
        match &arguments.iter().map(argument_text).collect::<Vec<_>>()[..] {
            [a] if operator.is_symbol() => write!(out, "{}{a}", operator.name),
            [a, b] if operator.is_symbol() => write!(out, "{a} {} {b}", operator.name),
            all => write!(out, "{}({})", operator.name, all.join(", ")),
        }
    }
}
