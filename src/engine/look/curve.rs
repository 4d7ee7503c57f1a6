//! Values that are given at keys in time. Clips and keyframed settings both use them.

use std::fmt;

use super::style::Choice;
use super::{Ease, Repeat};
use crate::base::diagnostic::{Diagnostic, Result};

/// glTF's three kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Interpolation {
    Step,
    #[default]
    Linear,
    /// Each key holds its slope coming in, its value, and its slope going out.
    CubicSpline,
}

pub struct Curve {
    /// In seconds. There is at least one, and none is before the one before it.
    pub times: Vec<f64>,
    pub values: Vec<f64>,
    pub interpolation: Interpolation,
}

impl Curve {
    pub fn end(&self) -> f64 {
        self.times[self.times.len() - 1]
    }

    /// The keys on each side of `time`, and the share of the way between them. The ends hold.
    pub fn around(&self, time: f64) -> (usize, usize, f64) {
        /// Files round their times to `f32`, so a frame that should fall on a key may just miss it.
        const ROUNDING: f64 = 1e-7;
        match self
            .times
            .partition_point(|&key| key * (1.0 - ROUNDING) <= time)
        {
            0 => (0, 0, 0.0),
            next if next == self.times.len() || self.interpolation == Interpolation::Step => {
                (next - 1, next - 1, 0.0)
            }
            next => {
                let (from, to) = (self.times[next - 1], self.times[next]);
                (next - 1, next, ((time - from) / (to - from)).max(0.0))
            }
        }
    }

    /// All that one key holds.
    pub fn key(&self, index: usize) -> &[f64] {
        let length = self.values.len() / self.times.len();
        &self.values[index * length..][..length]
    }

    pub fn at(&self, time: f64) -> Vec<f64> {
        let (from, to, s) = self.around(time);
        let (a, b) = (self.key(from), self.key(to));
        if self.interpolation != Interpolation::CubicSpline {
            return a.iter().zip(b).map(|(a, b)| a + (b - a) * s).collect();
        }
        let (width, seconds) = (a.len() / 3, self.times[to] - self.times[from]);
        let hermite = |i: usize| {
            let (start, end, leaving, arriving) =
                (a[width + i], b[width + i], a[2 * width + i], b[i]);
            start
                + s * s * (3.0 - 2.0 * s) * (end - start)
                + seconds * s * (1.0 - s) * ((1.0 - s) * leaving - s * arriving)
        };
        (0..width).map(hermite).collect()
    }
}

impl Repeat {
    /// The time within something that lasts `seconds`.
    pub fn fold(self, time: f64, seconds: f64) -> f64 {
        match self {
            _ if seconds <= 0.0 => 0.0,
            Self::Loop => time.rem_euclid(seconds),
            Self::Once => time.clamp(0.0, seconds),
            Self::Bounce => seconds - (time.rem_euclid(2.0 * seconds) - seconds).abs(),
        }
    }
}

/// One keyframed number.
pub struct Keys {
    curve: Curve,
    ease: Ease,
    repeat: Repeat,
}

impl Keys {
    /// One for each part of the values, from pairs of a time and a value.
    pub fn for_each_part(
        keys: &[(f64, Vec<f64>)],
        ease: Option<&str>,
        repeat: Option<&str>,
    ) -> Result<Vec<Self>> {
        let (ease, repeat) = (
            ease.map_or(Ok(Ease::Smooth), Ease::parse)?,
            repeat.map_or(Ok(Repeat::Once), Repeat::parse)?,
        );
        let fail = |cause: &str| Err(Diagnostic::error(cause));
        let Some((_, first)) = keys.first() else {
            return fail("there must be at least one key");
        };
        if keys.iter().any(|(_, value)| value.len() != first.len()) {
            return fail("every key must have as many numbers as the first");
        }
        if !keys
            .iter()
            .flat_map(|(time, value)| value.iter().chain([time]))
            .all(|number| number.is_finite())
        {
            return fail("a key's time and value must be finite");
        }
        if keys[0].0 < 0.0 || !keys.is_sorted_by(|a, b| a.0 < b.0) {
            return fail("the times of keys must rise, from 0 or later");
        }
        let times: Vec<f64> = keys.iter().map(|(time, _)| *time).collect();
        let part = |index: usize| {
            let values: Vec<f64> = keys.iter().map(|(_, value)| value[index]).collect();
            let (values, interpolation) = match ease {
                Ease::Step => (values, Interpolation::Step),
                Ease::Linear => (values, Interpolation::Linear),
                Ease::Smooth => (with_slopes(&times, &values), Interpolation::CubicSpline),
            };
            Self {
                curve: Curve {
                    times: times.clone(),
                    values,
                    interpolation,
                },
                ease,
                repeat,
            }
        };
        Ok((0..first.len()).map(part).collect())
    }

    pub fn at(&self, time: f64) -> f64 {
        self.curve.at(self.repeat.fold(time, self.curve.end()))[0]
    }
}

/// The harmonic mean of the two sides' slopes never overshoots a key (Fritsch and Butland, 1984).
/// The curve comes to rest at its ends and its turns.
fn with_slopes(times: &[f64], values: &[f64]) -> Vec<f64> {
    let after = |i: usize| {
        values
            .get(i + 1)
            .map_or(0.0, |next| (next - values[i]) / (times[i + 1] - times[i]))
    };
    let key = |i: usize| {
        let (before, after) = (i.checked_sub(1).map_or(0.0, after), after(i));
        let slope = if before * after > 0.0 {
            2.0 * before * after / (before + after)
        } else {
            0.0
        };
        [slope, values[i], slope]
    };
    (0..values.len()).flat_map(key).collect()
}

/// As a script would give it.
impl fmt::Display for Keys {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let pair = |(index, time): (usize, &f64)| {
            let key = self.curve.key(index);
            format!("[{time}, {}]", key[key.len() / 2])
        };
        let pairs: Vec<String> = self.curve.times.iter().enumerate().map(pair).collect();
        write!(
            out,
            "keys([{}], {:?}, {:?})",
            pairs.join(", "),
            self.ease.word(),
            self.repeat.word()
        )
    }
}
