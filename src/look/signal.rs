//! Numbers that change with time, as expression trees that need no script engine.

use std::f64::consts::TAU;
use std::fmt;
use std::sync::Arc;

use super::Keys;
use crate::random;

const BEATS_PER_SECOND: f64 = 2.0;
/// The most terms in one signal. `s = s + s` in a loop doubles them each time.
const MAX_TERMS: usize = 1000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    pub time: f64,
    pub beat: f64,
}

impl Clock {
    pub fn at(time: f64) -> Self {
        Self { time, beat: time * BEATS_PER_SECOND }
    }
}

/// A function that scripts can apply to numbers and signals alike.
pub struct Operator {
    pub name: &'static str,
    pub arguments: &'static [&'static str],
    /// Whether it depends on time even when its arguments do not.
    pub is_wave: bool,
    pub help: &'static str,
    apply: fn([f64; 3], f64) -> f64,
}

const fn math(
    name: &'static str,
    arguments: &'static [&'static str],
    help: &'static str,
    apply: fn([f64; 3], f64) -> f64,
) -> Operator {
    Operator { name, arguments, is_wave: false, help, apply }
}

const fn wave(name: &'static str, help: &'static str, apply: fn([f64; 3], f64) -> f64) -> Operator {
    Operator { name, arguments: &["hz"], is_wave: true, help, apply }
}

pub static OPERATORS: &[Operator] = &[
    wave("sine", "A sine wave from -1 to 1.", |[hz, ..], time| (TAU * hz * time).sin()),
    wave("triangle", "A triangle wave from -1 to 1.", |[hz, ..], time| {
        4.0 * ((hz * time - 0.25).rem_euclid(1.0) - 0.5).abs() - 1.0
    }),
    wave("saw", "A ramp from -1 to 1 that starts over.", |[hz, ..], time| {
        2.0 * (hz * time).rem_euclid(1.0) - 1.0
    }),
    wave(
        "square",
        "1 and -1 in turn.",
        |[hz, ..], time| if (hz * time).rem_euclid(1.0) < 0.5 { 1.0 } else { -1.0 },
    ),
    wave("noise", "A smooth wander between -1 and 1, the same in every run.", |[hz, ..], time| {
        noise(hz * time)
    }),
    math("+", &["a", "b"], "", |[a, b, _], _| a + b),
    math("-", &["a", "b"], "", |[a, b, _], _| a - b),
    math("-", &["a"], "", |[a, ..], _| -a),
    math("*", &["a", "b"], "", |[a, b, _], _| a * b),
    math("/", &["a", "b"], "", |[a, b, _], _| a / b),
    math("%", &["a", "b"], "", |[a, b, _], _| a % b),
    math("**", &["a", "b"], "", |[a, b, _], _| a.powf(b)),
    math("min", &["a", "b"], "The smaller of two numbers.", |[a, b, _], _| a.min(b)),
    math("max", &["a", "b"], "The larger of two numbers.", |[a, b, _], _| a.max(b)),
    math("clamp", &["x", "low", "high"], "x, held between low and high.", |[x, low, high], _| {
        x.max(low).min(high)
    }),
    math("mix", &["a", "b", "share"], "a at share 0, and b at share 1.", |[a, b, share], _| {
        a + (b - a) * share
    }),
    math("abs", &["x"], "x without its sign.", |[x, ..], _| x.abs()),
    math("floor", &["x"], "x rounded down.", |[x, ..], _| x.floor()),
    math("ceil", &["x"], "x rounded up.", |[x, ..], _| x.ceil()),
    math("round", &["x"], "x rounded to the nearest whole number.", |[x, ..], _| x.round()),
    math("sqrt", &["x"], "The square root.", |[x, ..], _| x.sqrt()),
    math("exp", &["x"], "e to the power x.", |[x, ..], _| x.exp()),
    math("ln", &["x"], "The natural logarithm.", |[x, ..], _| x.ln()),
    math("sin", &["radians"], "The sine, of radians as everywhere in Rhai.", |[x, ..], _| x.sin()),
    math("cos", &["radians"], "The cosine.", |[x, ..], _| x.cos()),
    math("tan", &["radians"], "The tangent.", |[x, ..], _| x.tan()),
];

fn noise(x: f64) -> f64 {
    let level = |step: f64| f64::from(random::signed(0, step as i64 as u64));
    let share = x - x.floor();
    level(x.floor()) + (level(x.floor() + 1.0) - level(x.floor())) * share * share * (3.0 - 2.0 * share)
}

impl Operator {
    pub fn is_symbol(&self) -> bool {
        !self.name.starts_with(char::is_alphabetic)
    }
}

#[derive(Clone)]
pub enum Signal {
    Constant(f64),
    Time,
    Beat,
    Keyed(Arc<Keys>),
    Applied { operator: &'static Operator, arguments: Arc<[Signal]>, terms: usize },
}

impl Signal {
    /// Gives a constant where it can.
    pub fn apply(operator: &'static Operator, arguments: Vec<Signal>) -> Result<Self, String> {
        let count = |signal: &Signal| if let Self::Applied { terms, .. } = signal { *terms } else { 1 };
        let terms = 1 + arguments.iter().map(count).sum::<usize>();
        if terms > MAX_TERMS {
            return Err(format!("a signal may have at most {MAX_TERMS} terms"));
        }
        let is_constant =
            !operator.is_wave && arguments.iter().all(|argument| matches!(argument, Self::Constant(_)));
        let signal = Self::Applied { operator, arguments: arguments.into(), terms };
        Ok(if is_constant { Self::Constant(signal.at(Clock::default())) } else { signal })
    }

    pub fn at(&self, clock: Clock) -> f64 {
        match self {
            Self::Constant(value) => *value,
            Self::Time => clock.time,
            Self::Beat => clock.beat,
            Self::Keyed(keys) => keys.at(clock.time),
            Self::Applied { operator, arguments, .. } => {
                let values =
                    std::array::from_fn(|i| arguments.get(i).map_or(0.0, |argument| argument.at(clock)));
                (operator.apply)(values, clock.time)
            }
        }
    }
}

/// As it would be typed.
impl fmt::Display for Signal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (operator, arguments) = match self {
            Self::Constant(value) => return write!(out, "{value}"),
            Self::Time => return write!(out, "time"),
            Self::Beat => return write!(out, "beat"),
            Self::Keyed(keys) => return write!(out, "{keys}"),
            Self::Applied { operator, arguments, .. } => (operator, arguments),
        };
        let shown = |argument: &Signal| match argument {
            Self::Applied { operator: inner, .. } if inner.is_symbol() && operator.is_symbol() => {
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
