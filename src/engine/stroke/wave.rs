//! The unevenness of a hand over one repeat of a pattern, baked into a table.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use crate::base::random;

const ENTRIES: usize = 256;
const HARMONICS: usize = 16;
/// Waves shorter than about this many points are left out: a hand does not tremble that fast.
const SHORTEST_WAVE: f32 = 26.0;
/// The amplitude of the kth harmonic falls as k to this power.
const FALLOFF: f32 = -0.55;

static SINE: LazyLock<[f32; ENTRIES]> =
    LazyLock::new(|| std::array::from_fn(|i| (TAU * i as f32 / ENTRIES as f32).sin()));

#[derive(Clone)]
pub struct Wave([f32; ENTRIES]);

impl Wave {
    /// A smooth, repeating wave that reaches exactly `amplitude` on one side.
    pub fn new(seed: u64, period: f32, amplitude: f32) -> Self {
        let mut values = [0.0_f32; ENTRIES];
        for k in 1..=HARMONICS {
            let damping = (-((k - 1) as f32 * SHORTEST_WAVE / period).powi(2) * 2.0).exp();
            let strength =
                (k as f32).powf(FALLOFF) * damping * (0.5 + random::unit(seed, k as u64));
            let shift = random::mix(seed, (k + HARMONICS) as u64) as usize % ENTRIES;
            values
                .iter_mut()
                .enumerate()
                .for_each(|(i, value)| *value += strength * SINE[(k * i + shift) % ENTRIES]);
        }
        let peak = values
            .iter()
            .fold(0.0_f32, |peak, value| peak.max(value.abs()));
        Self(values.map(|value| value * amplitude / peak))
    }

    /// `phase` runs from 0 to 1.
    pub fn at(&self, phase: f32) -> f32 {
        let place = phase * ENTRIES as f32;
        let index = place as i32;
        let (a, b) = (
            self.0[index as usize % ENTRIES],
            self.0[(index + 1) as usize % ENTRIES],
        );
        a + (b - a) * (place - index as f32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reaches_its_amplitude_and_repeats_without_a_step() {
        for period in [1.0, 60.0, 900.0] {
            let wave = Wave::new(3, period, 2.5);
            let peak = (0..1024)
                .map(|i| wave.at(i as f32 / 1024.0).abs())
                .fold(0.0, f32::max);
            assert!((peak - 2.5).abs() < 1e-4);
            assert!((wave.at(0.9999) - wave.at(0.0)).abs() < 0.02);
        }
    }
}
