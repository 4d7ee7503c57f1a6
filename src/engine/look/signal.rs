//! Numbers that change with time, as expression trees that need no script engine.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use super::operators::Rule;
use super::{Keys, Moment, Name, Operator};
use crate::base::random;

/// The most terms in one signal. `s = s + s` in a loop doubles them each time.
const MAX_TERMS: usize = 1000;

pub const MAX_STEPS: usize = 256;

/// A signal that has a name of its own.
pub struct Variable {
    pub name: &'static str,
    pub help: &'static str,
    /// With none, it is the feed of that name.
    read: Option<fn(Moment) -> f64>,
}

const fn variable(name: &'static str, help: &'static str, read: fn(Moment) -> f64) -> Variable {
    Variable {
        name,
        help,
        read: Some(read),
    }
}

const fn heard(name: &'static str, help: &'static str) -> Variable {
    Variable {
        name,
        help,
        read: None,
    }
}

static BEAT: Variable = variable("beat", "Beats since the start.", |moment| moment.clock.beat);
pub static VARIABLES: &[&Variable] = &[
    &variable("time", "Seconds since the start.", |moment| {
        moment.clock.time
    }),
    &BEAT,
    &variable("bar", "Bars since the start.", |moment| {
        moment.clock.beat / moment.clock.meter
    }),
    &variable("bpm", "The tempo, in beats a minute.", |moment| {
        moment.clock.tempo
    }),
    &variable(
        "index",
        "Which copy of a row, ring or grid this is, from 0.",
        |moment| moment.instance.index.into(),
    ),
    &variable("copies", "How many copies there are.", |moment| {
        moment.instance.copies.into()
    }),
    &heard("level", "How loud the sound is, from 0 to 1."),
    &heard("bass", "The same below 180 Hz."),
    &heard("mid", "The same from there to 2,600 Hz."),
    &heard("treble", "The same above that."),
    &heard("onset", "1 as a sound begins, and soon 0 again."),
];

#[derive(Clone)]
pub enum Signal {
    Constant(f64),
    Named(&'static str, fn(Moment) -> f64),
    Feed(Name),
    Keyed(Arc<Keys>),
    Applied {
        operator: &'static Operator,
        arguments: Arc<[Signal]>,
        terms: usize,
        /// For a signal that remembers earlier frames: a hash of its text, which equal signals share.
        identity: Option<u64>,
    },
    /// The first says which of the others it is.
    Steps {
        arguments: Arc<[Signal]>,
        terms: usize,
    },
}

impl Variable {
    pub fn signal(&self) -> Signal {
        self.read.map_or_else(
            || Signal::Feed(self.name.into()),
            |read| Signal::Named(self.name, read),
        )
    }
}

/// The item at the whole part of `position`, going round. There must be one.
pub fn stepped<T>(items: &[T], position: f64) -> &T {
    /// A frame that falls on a beat is not to miss it by a rounding.
    const HAIR: f64 = 1e-9;
    &items[((position + HAIR).floor().rem_euclid(items.len() as f64) as usize).min(items.len() - 1)]
}

fn terms_with(arguments: &[Signal]) -> Result<usize, String> {
    let count = |signal: &Signal| match signal {
        Signal::Applied { terms, .. } | Signal::Steps { terms, .. } => *terms,
        _ => 1,
    };
    Some(1 + arguments.iter().map(count).sum::<usize>())
        .filter(|&terms| terms <= MAX_TERMS)
        .ok_or_else(|| format!("a signal may have at most {MAX_TERMS} terms"))
}

fn identity_of(operator: &Operator, arguments: &[Signal]) -> u64 {
    let text = arguments
        .iter()
        .fold(operator.name.to_owned(), |text, argument| {
            format!("{text},{argument}")
        });
    text.bytes()
        .fold(0, |hash, byte| random::mix(hash, byte.into()))
}

impl Signal {
    pub fn beat() -> Self {
        BEAT.signal()
    }

    /// Gives a constant where it can.
    pub fn apply(operator: &'static Operator, arguments: Vec<Signal>) -> Result<Self, String> {
        let is_constant = matches!(operator.rule, Rule::Math(_))
            && arguments
                .iter()
                .all(|argument| matches!(argument, Self::Constant(_)));
        let terms = terms_with(&arguments)?;
        let identity =
            (!matches!(operator.rule, Rule::Math(_))).then(|| identity_of(operator, &arguments));
        let signal = Self::Applied {
            operator,
            terms,
            identity,
            arguments: arguments.into(),
        };
        Ok(if is_constant {
            Self::Constant(signal.at(Moment::new(0.0, &RefCell::default())))
        } else {
            signal
        })
    }

    /// There must be an item.
    pub fn steps(items: Vec<Signal>, position: Signal) -> Result<Self, String> {
        let arguments: Vec<Signal> = [position].into_iter().chain(items).collect();
        Ok(Self::Steps {
            terms: terms_with(&arguments)?,
            arguments: arguments.into(),
        })
    }

    pub fn at(&self, moment: Moment) -> f64 {
        match self {
            Self::Constant(value) => *value,
            Self::Named(_, read) => read(moment),
            Self::Feed(name) => moment.feed(name),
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
                if let ("count", [Self::Feed(name)]) = (operator.name, &arguments[..]) {
                    value = moment.messages(name).unwrap_or(value);
                }
                identity.map_or(value, |identity| moment.as_in_picture(identity, value))
            }
            Self::Steps { arguments, .. } => {
                // All are read, so that each remembers while it waits for its turn.
                let values: Vec<f64> = (0..)
                    .zip(&**arguments)
                    .map(|(i, item)| item.at(moment.within(i)))
                    .collect();
                *stepped(&values[1..], values[0])
            }
        }
    }
}

/// As it would be typed.
impl fmt::Display for Signal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (operator, arguments) = match self {
            Self::Constant(value) => return write!(out, "{value}"),
            Self::Named(name, _) => return write!(out, "{name}"),
            Self::Feed(name) => return write!(out, "{name}"),
            Self::Steps { arguments, .. } => {
                let items: Vec<String> = arguments[1..].iter().map(Self::to_string).collect();
                return write!(out, "steps([{}], {})", items.join(", "), arguments[0]);
            }
            Self::Keyed(keys) => return write!(out, "{keys}"),
            Self::Applied {
                operator,
                arguments,
                ..
            } => (operator, arguments),
        };
        let shown = |argument: &Signal| match argument {
            Self::Applied {
                operator: inner, ..
            } if inner.is_symbol() && operator.is_symbol() => {
                format!("({argument})")
            }
            _ => argument.to_string(),
        };
        match &arguments.iter().map(shown).collect::<Vec<_>>()[..] {
            [a] if operator.is_symbol() => write!(out, "{}{a}", operator.name),
            [a, b] if operator.is_symbol() => write!(out, "{a} {} {b}", operator.name),
            all => write!(out, "{}({})", operator.name, all.join(", ")),
        }
    }
}
