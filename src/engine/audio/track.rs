//! A sound file, decoded and listened to once. It goes round in a loop.

use super::{AudioAnalyzer, AudioLevels, StereoSample};

pub struct SoundTrack {
    pub rate: u32,
    samples: Vec<StereoSample>,
    /// After each `hop` samples.
    heard: Vec<AudioLevels>,
    hop: usize,
}

impl SoundTrack {
    /// Analyses `samples`, of which there is at least one.
    pub fn new(rate: u32, samples: Vec<StereoSample>) -> Self {
        let mut ear = AudioAnalyzer::new(rate);
        let heard = [AudioLevels::default()]
            .into_iter()
            .chain(samples.iter().filter_map(|&pair| ear.listen(pair)))
            .collect();
        Self {
            hop: ear.hop(),
            rate,
            samples,
            heard,
        }
    }

    fn index(&self, seconds: f64) -> usize {
        (seconds * f64::from(self.rate)).round() as usize % self.samples.len()
    }

    pub fn heard_at(&self, seconds: f64) -> &AudioLevels {
        &self.heard[self.index(seconds) / self.hop]
    }

    /// Its samples from `seconds` on, at any `rate`, without end.
    pub fn played_from(&self, seconds: f64, rate: u32) -> impl Iterator<Item = StereoSample> {
        let (first, stride) = (self.index(seconds), f64::from(self.rate) / f64::from(rate));
        (0_u64..).map(move |number| {
            let place = number as f64 * stride;
            let [from, to] = [0, 1].map(|next| {
                self.samples[(first + place as usize + next) % self.samples.len()].map(f64::from)
            });
            [0, 1].map(|channel| {
                (from[channel] + (to[channel] - from[channel]) * place.fract()) as i16
            })
        })
    }
}
