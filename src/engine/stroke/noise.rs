//! Periodic 1D noise, which imitates the wobble of a hand-drawn line over one repeat of a pattern.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use crate::base::random;

const TABLE_SIZE: usize = 256;
const HARMONICS: usize = 16;
/// Wavelengths below about this many points are damped out, since a hand does not tremble that
/// fast.
const MIN_WAVELENGTH: f32 = 26.0;
/// The amplitude of harmonic k is proportional to k to this power.
const SPECTRUM_EXPONENT: f32 = -0.55;

static SINE_TABLE: LazyLock<[f32; TABLE_SIZE]> =
    LazyLock::new(|| std::array::from_fn(|i| (TAU * i as f32 / TABLE_SIZE as f32).sin()));

/// One period of a sum of harmonics with random amplitudes and phases, baked into a table.
#[derive(Clone)]
pub struct PeriodicNoise {
    table: Box<[f32; TABLE_SIZE]>,
}

impl PeriodicNoise {
    /// Makes noise whose largest absolute value is exactly `amplitude`. `period` is in points.
    pub fn new(seed: u64, period: f32, amplitude: f32) -> Self {
        let mut table = [0.0_f32; TABLE_SIZE];
        for k in 1..=HARMONICS {
            let relative_frequency = (k - 1) as f32 * MIN_WAVELENGTH / period;
            let damping = (-relative_frequency.powi(2) * 2.0).exp();
            let jitter = 0.5 + random::unit(seed, k as u64);
            let strength = (k as f32).powf(SPECTRUM_EXPONENT) * damping * jitter;
            let shift = random::mix(seed, (k + HARMONICS) as u64) as usize % TABLE_SIZE;
            for (i, value) in table.iter_mut().enumerate() {
                *value += strength * SINE_TABLE[(k * i + shift) % TABLE_SIZE];
            }
        }
        let peak = table.iter().map(|value| value.abs()).fold(0.0, f32::max);
        Self {
            table: table.map(|value| value * amplitude / peak).into(),
        }
    }

    /// The value at a `phase` from 0 to 1, interpolated linearly.
    pub fn at(&self, phase: f32) -> f32 {
        let position = phase * TABLE_SIZE as f32;
        let index = position as i32;
        let a = self.table[index as usize % TABLE_SIZE];
        let b = self.table[(index + 1) as usize % TABLE_SIZE];
        a + (b - a) * (position - index as f32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reaches_its_amplitude_and_repeats_without_a_step() {
        for period in [1.0, 60.0, 900.0] {
            let wave = PeriodicNoise::new(3, period, 2.5);
            let peak = (0..1024)
                .map(|i| wave.at(i as f32 / 1024.0).abs())
                .fold(0.0, f32::max);
            assert!((peak - 2.5).abs() < 1e-4);
            assert!((wave.at(0.9999) - wave.at(0.0)).abs() < 0.02);
        }
    }
}
