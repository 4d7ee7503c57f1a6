//! The functions that scripts can apply to numbers and signals alike.

use std::f64::consts::TAU;

use glam::{DVec3, FloatExt};

use super::Moment;
use super::noise::{DEFAULT_OCTAVES, fractal_noise, gradient_noise};
use crate::base::random;

/// A rise by this much from one frame to the next is a trigger.
pub const TRIGGER_RISE: f64 = 0.1;

pub(super) const MAX_OPERANDS: usize = 5;

/// The values of an operator's arguments. Those that it does not take are 0.
type Operands = [f64; MAX_OPERANDS];

/// A function or an arithmetic symbol that can be a node in a [`Signal`](super::Signal).
#[derive(Debug)]
pub struct Operator {
    pub name: &'static str,
    pub arguments: &'static [&'static str],
    pub help: &'static str,
    pub(super) rule: OperatorRule,
}

/// How an operator computes its value.
#[derive(Clone, Copy, Debug)]
pub(super) enum OperatorRule {
    /// A pure function of the arguments.
    Math(fn(Operands) -> f64),
    /// An oscillator: a function of its phase in turns, and of the second argument.
    Wave(fn(f64, f64) -> f64),
    /// A function that keeps state from frame to frame.
    Stateful(fn(Operands, Moment) -> f64),
}

type ArgumentNames = &'static [&'static str];

const fn math(
    name: &'static str,
    arguments: ArgumentNames,
    help: &'static str,
    rule: fn(Operands) -> f64,
) -> Operator {
    Operator {
        name,
        arguments,
        help,
        rule: OperatorRule::Math(rule),
    }
}

const fn wave(name: &'static str, help: &'static str, rule: fn(f64, f64) -> f64) -> Operator {
    Operator {
        name,
        arguments: &["hz"],
        help,
        rule: OperatorRule::Wave(rule),
    }
}

const fn stateful(
    name: &'static str,
    arguments: ArgumentNames,
    help: &'static str,
    rule: fn(Operands, Moment) -> f64,
) -> Operator {
    Operator {
        name,
        arguments,
        help,
        rule: OperatorRule::Stateful(rule),
    }
}

/// Every operator. A name comes once for each number of arguments that it takes.
pub static OPERATORS: &[Operator] = &[
    wave(
        "sine",
        "A sine wave from -1 to 1, with `hz` cycles a second. For example, `4 + sine(2)` swings between 3 and 5.",
        |turns, _| (TAU * turns).sin(),
    ),
    wave(
        "triangle",
        "A triangle wave from -1 to 1, with `hz` cycles a second.",
        |turns, _| 4.0 * ((turns - 0.25).fract_gl() - 0.5).abs() - 1.0,
    ),
    wave(
        "saw",
        "A sawtooth wave, which rises from -1 to 1 and jumps back, `hz` times a second.",
        |turns, _| 2.0 * turns.fract_gl() - 1.0,
    ),
    wave(
        "square",
        "A square wave, which is 1 for the first half of each cycle and -1 for the second half.",
        |turns, _| {
            if turns.fract_gl() < 0.5 { 1.0 } else { -1.0 }
        },
    ),
    wave(
        "noise",
        "Smooth noise from -1 to 1, which reaches a new random value `hz` times a second. It is the same in every run.",
        noise,
    ),
    Operator {
        arguments: &["hz", "seed"],
        ..wave(
            "noise",
            "Smooth noise from -1 to 1. Each `seed` gives different noise, for example `noise(1, index)`.",
            noise,
        )
    },
    math(
        "pulse",
        &["x"],
        "Jumps to 1 at each whole number of `x`, and falls to 0 by the next. `pulse(beat)` flashes on every beat.",
        |[x, ..]| (1.0 - x.fract_gl()).powi(3),
    ),
    math(
        "wave",
        &["x"],
        "Rises smoothly from 0 to 1 and back between whole numbers of `x`. `wave(bar)` swells once in each bar.",
        |[x, ..]| 0.5 - 0.5 * (TAU * x).cos(),
    ),
    math(
        "fract",
        &["x"],
        "The fractional part of `x`. `fract(beat)` rises from 0 to 1 during each beat.",
        |[x, ..]| x.fract_gl(),
    ),
    math(
        "ease",
        &["x"],
        "Follows `x`, but slows to a stop at each whole number. `90 * ease(beat)` makes a quarter turn on each beat.",
        |[x, ..]| x.floor() + x.fract_gl().smoothstep(0.0, 1.0),
    ),
    math(
        "ease_in",
        &["x"],
        "Follows `x`, but starts slowly from each whole number and then speeds up.",
        |[x, ..]| x.floor() + x.fract_gl().powi(3),
    ),
    math(
        "ease_out",
        &["x"],
        "Follows `x`, but starts quickly from each whole number and then slows down.",
        |[x, ..]| x.floor() + 1.0 - (1.0 - x.fract_gl()).powi(3),
    ),
    math(
        "random",
        &["x"],
        "A random number from 0 to 1 that changes at each whole number of `x`, for example `random(beat)`. It is the same in every run.",
        random_step,
    ),
    math(
        "random",
        &["x", "seed"],
        "A random number from 0 to 1. Each `seed` gives different numbers, for example `random(beat, index)`.",
        random_step,
    ),
    stateful(
        "travel",
        &["rate"],
        "Grows by `rate` each second, for example `orbit(travel(20), 15)`. Unlike `time * rate`, it never jumps when the rate changes.",
        |[rate, ..], moment| moment.integrate(rate),
    ),
    stateful(
        "smooth",
        &["x", "seconds"],
        "Follows `x` smoothly, and covers 95% of a jump in `seconds`, for example `smooth(cc(7), 0.3)`.",
        |[x, seconds, ..], moment| envelope([x, seconds, seconds, 0.0, 0.0], moment),
    ),
    stateful(
        "envelope",
        &["x", "attack", "release"],
        "Follows `x` smoothly, taking `attack` seconds to rise and `release` seconds to fall, for example `envelope(onset, 0, 0.4)`.",
        envelope,
    ),
    stateful(
        "count",
        &["x"],
        "Counts how often `x` has jumped up, for example `count(onset)`. If `x` is a plain `osc`, `tidal` or `note`, it counts every message that is not 0.",
        count_rises,
    ),
    math("+", &["a", "b"], "", |[a, b, ..]| a + b),
    math("-", &["a", "b"], "", |[a, b, ..]| a - b),
    math("-", &["a"], "", |[a, ..]| -a),
    math("*", &["a", "b"], "", |[a, b, ..]| a * b),
    math("/", &["a", "b"], "", |[a, b, ..]| a / b),
    math("%", &["a", "b"], "", |[a, b, ..]| a % b),
    math("**", &["a", "b"], "", |[a, b, ..]| a.powf(b)),
    math(
        "min",
        &["a", "b"],
        "The smaller of two numbers.",
        |[a, b, ..]| a.min(b),
    ),
    math(
        "max",
        &["a", "b"],
        "The larger of two numbers.",
        |[a, b, ..]| a.max(b),
    ),
    math(
        "clamp",
        &["x", "low", "high"],
        "Limits `x` to the range from `low` to `high`.",
        |[x, low, high, ..]| x.max(low).min(high),
    ),
    math(
        "mix",
        &["a", "b", "fraction"],
        "Blends two numbers. The result is `a` when `fraction` is 0, and `b` when it is 1. It also blends two CSS colours.",
        |[a, b, fraction, ..]| a + (b - a) * fraction,
    ),
    math("abs", &["x"], "The absolute value of `x`.", |[x, ..]| {
        x.abs()
    }),
    math(
        "floor",
        &["x"],
        "Rounds `x` down to a whole number.",
        |[x, ..]| x.floor(),
    ),
    math(
        "ceil",
        &["x"],
        "Rounds `x` up to a whole number.",
        |[x, ..]| x.ceil(),
    ),
    math(
        "round",
        &["x"],
        "Rounds `x` to the nearest whole number.",
        |[x, ..]| x.round(),
    ),
    math("sqrt", &["x"], "The square root of `x`.", |[x, ..]| {
        x.sqrt()
    }),
    math("exp", &["x"], "Raises e to the power `x`.", |[x, ..]| {
        x.exp()
    }),
    math("ln", &["x"], "The natural logarithm of `x`.", |[x, ..]| {
        x.ln()
    }),
    math(
        "sin",
        &["radians"],
        "The sine of an angle in radians. For a wave that moves with time, use `sine`.",
        |[x, ..]| x.sin(),
    ),
    math(
        "cos",
        &["radians"],
        "The cosine of an angle in radians.",
        |[x, ..]| x.cos(),
    ),
    math(
        "tan",
        &["radians"],
        "The tangent of an angle in radians.",
        |[x, ..]| x.tan(),
    ),
    math(
        "asin",
        &["x"],
        "The angle in radians whose sine is `x`.",
        |[x, ..]| x.asin(),
    ),
    math(
        "acos",
        &["x"],
        "The angle in radians whose cosine is `x`.",
        |[x, ..]| x.acos(),
    ),
    math(
        "atan",
        &["x"],
        "The angle in radians whose tangent is `x`.",
        |[x, ..]| x.atan(),
    ),
    math(
        "atan2",
        &["y", "x"],
        "The angle in radians from +X to the point (x, y), from -π to π.",
        |[y, x, ..]| y.atan2(x),
    ),
    math(
        "tanh",
        &["x"],
        "The hyperbolic tangent, which squeezes any number into the range from -1 to 1.",
        |[x, ..]| x.tanh(),
    ),
    math(
        "pow",
        &["x", "power"],
        "Raises `x` to a power. It is the same as `x ** power`.",
        |[x, power, ..]| x.powf(power),
    ),
    math(
        "hypot",
        &["x", "y"],
        "The length of the vector (x, y).",
        length,
    ),
    math(
        "hypot",
        &["x", "y", "z"],
        "The length of the vector (x, y, z).",
        length,
    ),
    math(
        "sign",
        &["x"],
        "1 if `x` is positive, -1 if it is negative, and otherwise 0.",
        |[x, ..]| f64::from(x > 0.0) - f64::from(x < 0.0),
    ),
    math(
        "step",
        &["edge", "x"],
        "0 while `x` is below `edge`, and 1 from there on.",
        |[edge, x, ..]| f64::from(x >= edge),
    ),
    math(
        "smoothstep",
        &["low", "high", "x"],
        "Rises smoothly from 0 to 1 as `x` goes from `low` to `high`.",
        |[low, high, x, ..]| x.smoothstep(low, high),
    ),
    math(
        "remap",
        &["x", "from_low", "from_high", "to_low", "to_high"],
        "Takes `x` from one range to another, for example `remap(sine(1), -1, 1, 2, 8)`. It does not clamp.",
        |[x, from_low, from_high, to_low, to_high]| x.remap(from_low, from_high, to_low, to_high),
    ),
    math(
        "noise",
        &["x", "y", "z"],
        "Smooth noise in space, from -1 to 1, with about one bump in each unit. With coordinates, `noise(x, z)` and `noise(u)` work too.",
        |[x, y, z, ..]| gradient_noise(DVec3::new(x, y, z)),
    ),
    math(
        "fbm",
        &["x", "y"],
        "Fractal noise in a plane, from -1 to 1, for example `heights(fbm(x, z))`.",
        fractal,
    ),
    math(
        "fbm",
        &["x", "y", "z"],
        "Fractal noise in space, with four octaves.",
        fractal,
    ),
    math(
        "fbm",
        &["x", "y", "z", "octaves"],
        "Fractal noise with 1 to 8 octaves. Each adds finer detail.",
        |[x, y, z, octaves, _]| fractal_noise(DVec3::new(x, y, z), octaves),
    ),
];

fn length([x, y, z, ..]: Operands) -> f64 {
    DVec3::new(x, y, z).length()
}

fn fractal([x, y, z, ..]: Operands) -> f64 {
    fractal_noise(DVec3::new(x, y, z), DEFAULT_OCTAVES)
}

/// A hash of the whole part of `x`, from 0 to 1.
fn random_step([x, seed, ..]: Operands) -> f64 {
    let seed = random::mix(seed.to_bits(), 1);
    random::unit(seed, x.floor() as i64 as u64).into()
}

/// Value noise from −1 to 1.
fn noise(x: f64, seed: f64) -> f64 {
    let value_at = |whole: f64| f64::from(random::signed(seed.to_bits(), whole as i64 as u64));
    let from = value_at(x.floor());
    let to = value_at(x.floor() + 1.0);
    from + (to - from) * x.fract_gl().smoothstep(0.0, 1.0)
}

/// An envelope follower: exponential smoothing with one time for rising and one for falling.
fn envelope([x, attack, release, ..]: Operands, moment: Moment) -> f64 {
    /// The limit on the input, so that the way back from one wild value is short.
    const MAX_INPUT: f64 = 1e9;
    let x = x.clamp(-MAX_INPUT, MAX_INPUT);
    let [value, _] = moment.remember(|before, step_seconds| {
        let last = before.map_or(x, |[last, _]| last);
        let seconds = if x > last { attack } else { release };
        // After `seconds`, e⁻³ of a jump is left, which is 5%.
        let value = if seconds > 0.0 {
            x + (last - x) * (-3.0 * step_seconds / seconds).exp()
        } else {
            x
        };
        [value, 0.0]
    });
    value
}

/// Counts the rises of `x`. A rise that goes on for several frames counts once.
fn count_rises([x, ..]: Operands, moment: Moment) -> f64 {
    // The state is the count, plus a half while a counted rise goes on, and the last input.
    let [count, _] = moment.remember(|before, _| {
        let Some([count, last]) = before else {
            return [0.0, x];
        };
        let is_rising = x - last > TRIGGER_RISE;
        let was_rising = count.fract() > 0.0;
        let count = match (is_rising, was_rising) {
            (true, true) => count,
            (true, false) => count + 1.5,
            (false, _) => count.floor(),
        };
        [count, x]
    });
    count.floor()
}

impl PartialEq for Operator {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Operator {
    /// The form of `noise` that takes a position.
    pub(super) fn spatial_noise() -> &'static Self {
        let mut forms = OPERATORS.iter().filter(|operator| operator.name == "noise");
        forms.next_back().expect("the table has it")
    }

    /// Whether the operator is written as a symbol, such as `+`, and not as a call.
    pub fn is_symbol(&self) -> bool {
        !self.name.starts_with(char::is_alphabetic)
    }

    /// Whether the operator filters or accumulates its input over frames. A wave does not count.
    pub fn is_stateful(&self) -> bool {
        matches!(self.rule, OperatorRule::Stateful(_))
    }

    pub(super) fn apply(&self, values: Operands, moment: Moment) -> f64 {
        match self.rule {
            OperatorRule::Math(rule) => rule(values),
            OperatorRule::Wave(rule) => rule(moment.integrate(values[0]), values[1]),
            // The name keeps this state apart from that of a wave that was in this place before.
            OperatorRule::Stateful(rule) => rule(values, moment.within_name(self.name)),
        }
    }
}
