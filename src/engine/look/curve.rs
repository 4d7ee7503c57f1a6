//! Keyframe curves, for animation clips and keyframed settings alike.

use std::fmt;

use super::style::Choice;
use super::{Ease, Repeat};
use crate::base::diagnostic::{Diagnostic, Result};

/// The interpolation between keyframes, as in glTF.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Interpolation {
    Step,
    #[default]
    Linear,
    /// A cubic Hermite spline. Each key holds its slope coming in, its value, and its slope going
    /// out.
    CubicSpline,
}

/// A vector that is keyframed in time.
pub struct KeyframeCurve {
    /// The time of each key in seconds, in ascending order with ties allowed. There is at least
    /// one.
    pub times: Vec<f64>,
    /// The numbers of each key in turn. All keys have equally many.
    pub values: Vec<f64>,
    pub interpolation: Interpolation,
}

impl KeyframeCurve {
    /// The time of the last key.
    pub fn end(&self) -> f64 {
        self.times[self.times.len() - 1]
    }

    /// The indices of the keys on each side of `time`, and the fraction of the way between them.
    /// Outside the keys, both indices are that of the nearest.
    pub fn bracket(&self, time: f64) -> (usize, usize, f64) {
        /// Files round their times to `f32`, so a frame that should fall on a key may just miss it.
        const ROUNDING: f64 = 1e-7;
        let next = self
            .times
            .partition_point(|&key| key * (1.0 - ROUNDING) <= time);
        if next == 0 {
            return (0, 0, 0.0);
        }
        let previous = next - 1;
        if next == self.times.len() || self.interpolation == Interpolation::Step {
            return (previous, previous, 0.0);
        }
        let fraction = (time - self.times[previous]) / (self.times[next] - self.times[previous]);
        (previous, next, fraction.max(0.0))
    }

    /// The numbers of one key, with its slopes if it has any.
    pub fn key(&self, index: usize) -> &[f64] {
        let length = self.values.len() / self.times.len();
        &self.values[index * length..][..length]
    }

    pub fn at(&self, time: f64) -> Vec<f64> {
        let (from, to, s) = self.bracket(time);
        let a = self.key(from);
        let b = self.key(to);
        if self.interpolation != Interpolation::CubicSpline {
            return a.iter().zip(b).map(|(a, b)| a + (b - a) * s).collect();
        }
        let width = a.len() / 3;
        let seconds = self.times[to] - self.times[from];
        let hermite = |i: usize| {
            let start = a[width + i];
            let start_slope = a[2 * width + i];
            let end_slope = b[i];
            let end = b[width + i];
            start
                + s * s * (3.0 - 2.0 * s) * (end - start)
                + seconds * s * (1.0 - s) * ((1.0 - s) * start_slope - s * end_slope)
        };
        (0..width).map(hermite).collect()
    }
}

impl Repeat {
    /// Maps `time` into an animation that lasts `seconds`.
    pub fn local_time(self, time: f64, seconds: f64) -> f64 {
        match self {
            _ if seconds <= 0.0 => 0.0,
            Self::Loop => time.rem_euclid(seconds),
            Self::Once => time.clamp(0.0, seconds),
            Self::Bounce => seconds - (time.rem_euclid(2.0 * seconds) - seconds).abs(),
        }
    }
}

/// One keyframed number.
pub struct KeyframedNumber {
    curve: KeyframeCurve,
    ease: Ease,
    repeat: Repeat,
}

impl KeyframedNumber {
    /// One keyframed number for each component of the values, from pairs of a time and a value.
    pub fn per_component(
        keys: &[(f64, Vec<f64>)],
        ease: Option<&str>,
        repeat: Option<&str>,
    ) -> Result<Vec<Self>> {
        let ease = ease.map_or(Ok(Ease::Smooth), Ease::parse)?;
        let repeat = repeat.map_or(Ok(Repeat::Once), Repeat::parse)?;
        let component_count = check_keys(keys)?;
        let times: Vec<f64> = keys.iter().map(|(time, _)| *time).collect();
        let component = |index: usize| {
            let values: Vec<f64> = keys.iter().map(|(_, value)| value[index]).collect();
            let (values, interpolation) = match ease {
                Ease::Step => (values, Interpolation::Step),
                Ease::Linear => (values, Interpolation::Linear),
                Ease::Smooth => (
                    with_monotone_slopes(&times, &values),
                    Interpolation::CubicSpline,
                ),
            };
            Self {
                curve: KeyframeCurve {
                    times: times.clone(),
                    values,
                    interpolation,
                },
                ease,
                repeat,
            }
        };
        Ok((0..component_count).map(component).collect())
    }

    pub fn at(&self, time: f64) -> f64 {
        let time = self.repeat.local_time(time, self.curve.end());
        self.curve.at(time)[0]
    }
}

/// Checks pairs of a time and a value, and returns how many components each value has.
fn check_keys(keys: &[(f64, Vec<f64>)]) -> Result<usize> {
    let fail = |cause: &str| Err(Diagnostic::error(cause));
    let Some((first_time, first_value)) = keys.first() else {
        return fail("there must be at least one key");
    };
    if keys
        .iter()
        .any(|(_, value)| value.len() != first_value.len())
    {
        return fail("every key must have as many numbers as the first");
    }
    let mut numbers = keys
        .iter()
        .flat_map(|(time, value)| value.iter().chain([time]));
    if !numbers.all(|number| number.is_finite()) {
        return fail("a key's time and value must be finite");
    }
    if *first_time < 0.0 || !keys.is_sorted_by(|(a, _), (b, _)| a < b) {
        return fail("the times of keys must rise, from 0 or later");
    }
    Ok(first_value.len())
}

/// The keys of a monotone cubic spline through `values`.
///
/// Each slope is the harmonic mean of those on both sides, so it never overshoots a key (Fritsch
/// and Butland, 1984). The curve comes to rest at its ends and its turns.
fn with_monotone_slopes(times: &[f64], values: &[f64]) -> Vec<f64> {
    let slope_after = |i: usize| {
        values
            .get(i + 1)
            .map_or(0.0, |next| (next - values[i]) / (times[i + 1] - times[i]))
    };
    let key = |i: usize| {
        let before = if i == 0 { 0.0 } else { slope_after(i - 1) };
        let after = slope_after(i);
        let slope = if before * after > 0.0 {
            2.0 * before * after / (before + after)
        } else {
            0.0
        };
        [slope, values[i], slope]
    };
    (0..values.len()).flat_map(key).collect()
}

/// Writes the `keys(...)` call that a script would use.
impl fmt::Display for KeyframedNumber {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let pair = |(index, time): (usize, &f64)| {
            let key = self.curve.key(index);
            // In a spline, the value lies between its two slopes.
            let value = key[key.len() / 2];
            format!("[{time}, {value}]")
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
