//! The functions that scripts can apply to numbers and signals alike.

use std::f64::consts::TAU;

use glam::FloatExt;

use super::Moment;
use crate::base::random;

/// A rise by this much from one frame to the next is a trigger.
pub const TRIGGER_RISE: f64 = 0.1;

/// A function or an arithmetic symbol that can be a node in a [`Signal`](super::Signal).
pub struct Operator {
    pub name: &'static str,
    pub arguments: &'static [&'static str],
    pub help: &'static str,
    pub(super) rule: OperatorRule,
}

/// How an operator computes its value. Arguments that it does not take are 0.
#[derive(Clone, Copy)]
pub(super) enum OperatorRule {
    /// A pure function of the arguments.
    Math(fn([f64; 3]) -> f64),
    /// An oscillator: a function of its phase in turns, and of the second argument.
    Wave(fn(f64, f64) -> f64),
    /// A function that keeps state from frame to frame.
    Stateful(fn([f64; 3], Moment) -> f64),
}

type ArgumentNames = &'static [&'static str];

const fn math(
    name: &'static str,
    arguments: ArgumentNames,
    help: &'static str,
    rule: fn([f64; 3]) -> f64,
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
    rule: fn([f64; 3], Moment) -> f64,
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
    wave("sine", "A sine wave from -1 to 1.", |turns, _| {
        (TAU * turns).sin()
    }),
    wave("triangle", "A triangle wave from -1 to 1.", |turns, _| {
        4.0 * ((turns - 0.25).fract_gl() - 0.5).abs() - 1.0
    }),
    wave(
        "saw",
        "A ramp from -1 to 1 that starts over.",
        |turns, _| 2.0 * turns.fract_gl() - 1.0,
    ),
    wave("square", "1 and -1 in turn.", |turns, _| {
        if turns.fract_gl() < 0.5 { 1.0 } else { -1.0 }
    }),
    wave(
        "noise",
        "A smooth wander between -1 and 1, the same in every run.",
        noise,
    ),
    Operator {
        arguments: &["hz", "seed"],
        ..wave("noise", "Another such wander for each seed.", noise)
    },
    math(
        "pulse",
        &["x"],
        "1 at each whole x, falling to 0 by the next: pulse(beat).",
        |[x, ..]| (1.0 - x.fract_gl()).powi(3),
    ),
    math(
        "wave",
        &["x"],
        "0 at each whole x, and smoothly up to 1 in between: wave(bar).",
        |[x, ..]| 0.5 - 0.5 * (TAU * x).cos(),
    ),
    math(
        "fract",
        &["x"],
        "x without its whole part: a ramp from 0 to 1.",
        |[x, ..]| x.fract_gl(),
    ),
    math(
        "ease",
        &["x"],
        "x, slowed down around each whole number: ease(beat) moves in steps.",
        |[x, ..]| x.floor() + x.fract_gl().smoothstep(0.0, 1.0),
    ),
    math(
        "ease_in",
        &["x"],
        "The same, slow after each whole number.",
        |[x, ..]| x.floor() + x.fract_gl().powi(3),
    ),
    math(
        "ease_out",
        &["x"],
        "The same, slow before each whole number.",
        |[x, ..]| x.floor() + 1.0 - (1.0 - x.fract_gl()).powi(3),
    ),
    math(
        "random",
        &["x"],
        "A number from 0 to 1 for each whole x, the same in every run: random(beat).",
        random_step,
    ),
    math(
        "random",
        &["x", "seed"],
        "Other such numbers for each seed.",
        random_step,
    ),
    stateful(
        "travel",
        &["rate"],
        "Grows by so much a second. Unlike `time * rate`, it never jumps when the rate changes.",
        |[rate, ..], moment| moment.integrate(rate),
    ),
    stateful(
        "smooth",
        &["x", "seconds"],
        "Follows x, and covers 95% of a jump in so many seconds.",
        |[x, seconds, _], moment| envelope([x, seconds, seconds], moment),
    ),
    stateful(
        "envelope",
        &["x", "attack", "release"],
        "The same, with one time for rising and one for falling.",
        envelope,
    ),
    stateful(
        "count",
        &["x"],
        "How often x has jumped up: count(onset). Of `osc` or `note`, it counts every message that is not 0.",
        count_rises,
    ),
    math("+", &["a", "b"], "", |[a, b, _]| a + b),
    math("-", &["a", "b"], "", |[a, b, _]| a - b),
    math("-", &["a"], "", |[a, ..]| -a),
    math("*", &["a", "b"], "", |[a, b, _]| a * b),
    math("/", &["a", "b"], "", |[a, b, _]| a / b),
    math("%", &["a", "b"], "", |[a, b, _]| a % b),
    math("**", &["a", "b"], "", |[a, b, _]| a.powf(b)),
    math(
        "min",
        &["a", "b"],
        "The smaller of two numbers.",
        |[a, b, _]| a.min(b),
    ),
    math(
        "max",
        &["a", "b"],
        "The larger of two numbers.",
        |[a, b, _]| a.max(b),
    ),
    math(
        "clamp",
        &["x", "low", "high"],
        "x, held between low and high.",
        |[x, low, high]| x.max(low).min(high),
    ),
    math(
        "mix",
        &["a", "b", "share"],
        "a at share 0, and b at share 1.",
        |[a, b, share]| a + (b - a) * share,
    ),
    math("abs", &["x"], "x without its sign.", |[x, ..]| x.abs()),
    math("floor", &["x"], "x rounded down.", |[x, ..]| x.floor()),
    math("ceil", &["x"], "x rounded up.", |[x, ..]| x.ceil()),
    math(
        "round",
        &["x"],
        "x rounded to the nearest whole number.",
        |[x, ..]| x.round(),
    ),
    math("sqrt", &["x"], "The square root.", |[x, ..]| x.sqrt()),
    math("exp", &["x"], "e to the power x.", |[x, ..]| x.exp()),
    math("ln", &["x"], "The natural logarithm.", |[x, ..]| x.ln()),
    math(
        "sin",
        &["radians"],
        "The sine, of radians as everywhere in Rhai.",
        |[x, ..]| x.sin(),
    ),
    math("cos", &["radians"], "The cosine.", |[x, ..]| x.cos()),
    math("tan", &["radians"], "The tangent.", |[x, ..]| x.tan()),
];

/// A hash of the whole part of `x`, from 0 to 1.
fn random_step([x, seed, _]: [f64; 3]) -> f64 {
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

/// An envelope stateful: exponential smoothing with one time for rising and one for falling.
fn envelope([x, attack, release]: [f64; 3], moment: Moment) -> f64 {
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
fn count_rises([x, ..]: [f64; 3], moment: Moment) -> f64 {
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

impl Operator {
    /// Whether the operator is written as a symbol, such as `+`, and not as a call.
    pub fn is_symbol(&self) -> bool {
        !self.name.starts_with(char::is_alphabetic)
    }

    /// Whether the operator filters or accumulates its input over frames. A wave does not count.
    pub fn is_stateful(&self) -> bool {
        matches!(self.rule, OperatorRule::Stateful(_))
    }

    pub(super) fn apply(&self, values: [f64; 3], moment: Moment) -> f64 {
        match self.rule {
            OperatorRule::Math(rule) => rule(values),
            OperatorRule::Wave(rule) => rule(moment.integrate(values[0]), values[1]),
            // The name keeps this state apart from that of a wave that was in this place before.
            OperatorRule::Stateful(rule) => rule(values, moment.within_name(self.name)),
        }
    }
}
