//! The functions that scripts can apply to numbers and signals alike.

use std::f64::consts::TAU;

use glam::FloatExt;

use super::Moment;
use crate::base::random;

/// A rise by this much from one frame to the next is a trigger.
pub const JUMP: f64 = 0.1;

pub struct Operator {
    pub name: &'static str,
    pub arguments: &'static [&'static str],
    pub help: &'static str,
    pub(super) rule: Rule,
}

#[derive(Clone, Copy)]
pub(super) enum Rule {
    Math(fn([f64; 3]) -> f64),
    /// Of the turns so far, and the second argument.
    Wave(fn(f64, f64) -> f64),
    /// It goes by earlier frames.
    Follower(fn([f64; 3], Moment) -> f64),
}

type Names = &'static [&'static str];

const fn math(
    name: &'static str,
    arguments: Names,
    help: &'static str,
    rule: fn([f64; 3]) -> f64,
) -> Operator {
    Operator {
        name,
        arguments,
        help,
        rule: Rule::Math(rule),
    }
}

const fn wave(name: &'static str, help: &'static str, rule: fn(f64, f64) -> f64) -> Operator {
    Operator {
        name,
        arguments: &["hz"],
        help,
        rule: Rule::Wave(rule),
    }
}

const fn follower(
    name: &'static str,
    arguments: Names,
    help: &'static str,
    rule: fn([f64; 3], Moment) -> f64,
) -> Operator {
    Operator {
        name,
        arguments,
        help,
        rule: Rule::Follower(rule),
    }
}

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
        chance,
    ),
    math(
        "random",
        &["x", "seed"],
        "Other such numbers for each seed.",
        chance,
    ),
    follower(
        "travel",
        &["rate"],
        "Grows by so much a second. Unlike `time * rate`, it never jumps when the rate changes.",
        |[rate, ..], moment| moment.travelled(rate),
    ),
    follower(
        "smooth",
        &["x", "seconds"],
        "Follows x, and covers 95% of a jump in so many seconds.",
        |[x, seconds, _], moment| follow([x, seconds, seconds], moment),
    ),
    follower(
        "envelope",
        &["x", "attack", "release"],
        "The same, with one time for rising and one for falling.",
        follow,
    ),
    follower(
        "count",
        &["x"],
        "How often x has jumped up: count(onset). Of `osc` or `note`, it counts every message that is not 0.",
        count,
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

fn chance([x, seed, _]: [f64; 3]) -> f64 {
    random::unit(random::mix(seed.to_bits(), 1), x.floor() as i64 as u64).into()
}

fn noise(x: f64, seed: f64) -> f64 {
    let level = |step: f64| f64::from(random::signed(seed.to_bits(), step as i64 as u64));
    level(x.floor())
        + (level(x.floor() + 1.0) - level(x.floor())) * x.fract_gl().smoothstep(0.0, 1.0)
}

fn follow([x, attack, release]: [f64; 3], moment: Moment) -> f64 {
    /// So that the way back from one wild value is short.
    const FARTHEST: f64 = 1e9;
    let x = x.clamp(-FARTHEST, FARTHEST);
    let [value, _] = moment.remember(|before, step| {
        let last = before.map_or(x, |[last, _]| last);
        let seconds = if x > last { attack } else { release };
        // e⁻³ is 5%.
        [
            if seconds > 0.0 {
                x + (last - x) * (-3.0 * step / seconds).exp()
            } else {
                x
            },
            0.0,
        ]
    });
    value
}

fn count([x, ..]: [f64; 3], moment: Moment) -> f64 {
    let next = |before: Option<[f64; 2]>, _: f64| match before {
        // A half marks a rise that has been counted, and may go on.
        Some([count, last]) if x - last > JUMP => [
            if count.fract() > 0.0 {
                count
            } else {
                count + 1.5
            },
            x,
        ],
        _ => [before.map_or(0.0, |[count, _]| count.floor()), x],
    };
    moment.remember(next)[0].floor()
}

impl Operator {
    pub fn is_symbol(&self) -> bool {
        !self.name.starts_with(char::is_alphabetic)
    }

    pub fn remembers(&self) -> bool {
        matches!(self.rule, Rule::Follower(_))
    }

    pub(super) fn apply(&self, values: [f64; 3], moment: Moment) -> f64 {
        match self.rule {
            Rule::Math(rule) => rule(values),
            Rule::Wave(rule) => rule(moment.travelled(values[0]), values[1]),
            // Apart from a wave that stood here before.
            Rule::Follower(rule) => rule(values, moment.within_name(self.name)),
        }
    }
}
