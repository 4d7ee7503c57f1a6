//! A sound file that is decoded and analysed once, and plays in a loop.

use super::{AudioAnalyzer, AudioLevels, StereoSample};

/// The samples of a sound file, and its levels at every time.
pub struct SoundTrack {
    /// Samples a second.
    pub sample_rate: u32,
    samples: Vec<StereoSample>,
    /// The levels at the start, and after each `hop_length` samples.
    levels: Vec<AudioLevels>,
    hop_length: usize,
}

impl SoundTrack {
    /// Analyses `samples`, which must not be empty.
    pub fn new(rate: u32, samples: Vec<StereoSample>) -> Self {
        let mut analyzer = AudioAnalyzer::new(rate);
        let mut levels = vec![AudioLevels::default()];
        for &sample in &samples {
            levels.extend(analyzer.push_sample(sample));
        }
        Self {
            hop_length: analyzer.hop_length(),
            sample_rate: rate,
            samples,
            levels,
        }
    }

    fn sample_index(&self, seconds: f64) -> usize {
        (seconds * f64::from(self.sample_rate)).round() as usize % self.samples.len()
    }

    pub fn levels_at(&self, seconds: f64) -> &AudioLevels {
        &self.levels[self.sample_index(seconds) / self.hop_length]
    }

    /// The endless loop of samples from `seconds` on, linearly resampled to `rate`.
    pub fn samples_from(&self, seconds: f64, rate: u32) -> impl Iterator<Item = StereoSample> {
        let first = self.sample_index(seconds);
        let stride = f64::from(self.sample_rate) / f64::from(rate);
        (0_u64..).map(move |number| {
            let position = number as f64 * stride;
            let index = first + position as usize;
            let from = self.samples[index % self.samples.len()].map(f64::from);
            let to = self.samples[(index + 1) % self.samples.len()].map(f64::from);
            let interpolate =
                |channel: usize| from[channel] + (to[channel] - from[channel]) * position.fract();
            [interpolate(0) as i16, interpolate(1) as i16]
        })
    }
}
