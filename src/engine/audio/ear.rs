//! Listens to samples as they come. It never looks ahead, so a file is heard just as a microphone would be.

use std::collections::VecDeque;
use std::f32::consts::TAU;
use std::sync::Arc;

use realfft::{RealFftPlanner, RealToComplex};

use super::StereoSample;
use crate::engine::look::Feeds;
use crate::engine::look::feeds::{self, BANDS};

/// The window is the power of two nearest to this many seconds, and moves on by an eighth of itself.
const WINDOW_SECONDS: f32 = 0.04;
const HOPS: usize = 8;
/// The bands are evenly spaced in pitch between these, in Hz. Bass is the first four, and treble the last five.
const LOWEST: f32 = 40.0;
const HIGHEST: f32 = 16_000.0;
const NAMED: [(&str, std::ops::Range<usize>); 4] = [
    ("level", 0..16),
    ("bass", 0..4),
    ("mid", 4..11),
    ("treble", 11..16),
];
const LEVELS: usize = NAMED.len() + BANDS as usize;
/// The seconds in which these fall to a share of 1/e: a level, its peak, the usual flux, and `onset`.
const RELEASE: f32 = 0.08;
const PEAK_MEMORY: f32 = 8.0;
const FLUX_MEMORY: f32 = 0.4;
const ONSET_FALL: f32 = 0.12;
/// Automatic gain raises nothing that is quieter than this, or than this share of the whole: that is hiss.
const QUIETEST: f32 = 0.003;
const FAINTEST_SHARE: f32 = 0.05;
/// An onset is a flux of so many times the usual and this much more, at least so many seconds after the last.
const ONSET_RATIO: f32 = 2.0;
const ONSET_MARGIN: f32 = 0.08;
const ONSET_GAP: f32 = 0.07;

#[derive(Clone, Copy, Default)]
pub struct AudioLevels {
    /// The amplitude of the named ranges and then of each band, and the recent peak of each.
    levels: [f32; LEVELS],
    peaks: [f32; LEVELS],
    onset: f32,
}

impl AudioLevels {
    /// With no `gain`, each level is a share of its peak.
    pub fn feed(&self, gain: Option<f32>, feeds: &mut Feeds) {
        let names = NAMED
            .iter()
            .map(|(name, _)| (*name).into())
            .chain((0..BANDS).map(feeds::band));
        let floor = QUIETEST.max(FAINTEST_SHARE * self.peaks[0]);
        let scaled = |(level, peak): (&f32, &f32)| {
            (level * gain.unwrap_or(peak.max(floor).recip())).min(1.0)
        };
        let values = self
            .levels
            .iter()
            .zip(&self.peaks)
            .map(scaled)
            .chain([self.onset]);
        // Three digits are plenty, and keep a take small.
        feeds.extend(
            names
                .chain(["onset".into()])
                .zip(values.map(|value| (f64::from(value) * 1e3).round() / 1e3)),
        );
    }

    /// The same, with any onset that `earlier` had. A slow frame then misses none.
    pub fn with_onset_of(self, earlier: &Self) -> Self {
        Self {
            onset: self.onset.max(earlier.onset),
            ..self
        }
    }
}

pub struct AudioAnalyzer {
    rate: f32,
    fft: Arc<dyn RealToComplex<f32>>,
    hann: Vec<f32>,
    /// The last window of samples, and how many of them are new.
    samples: VecDeque<f32>,
    fresh: usize,
    /// Each band's amplitude in the last hops, the oldest first.
    history: VecDeque<[f32; BANDS as usize]>,
    usual_flux: f32,
    since_onset: f32,
    heard: AudioLevels,
}

impl AudioAnalyzer {
    pub fn new(rate: u32) -> Self {
        let window = ((rate as f32 * WINDOW_SECONDS).log2().round().exp2() as usize).max(64);
        Self {
            rate: rate as f32,
            fft: RealFftPlanner::new().plan_fft_forward(window),
            hann: (0..window)
                .map(|i| 0.5 - 0.5 * (TAU * i as f32 / window as f32).cos())
                .collect(),
            samples: vec![0.0; window].into(),
            fresh: 0,
            history: vec![Default::default(); HOPS / 2].into(),
            usual_flux: 0.0,
            since_onset: f32::MAX,
            heard: AudioLevels::default(),
        }
    }

    /// In samples.
    pub fn hop(&self) -> usize {
        self.hann.len() / HOPS
    }

    /// Gives what is heard, once in each hop.
    pub fn listen(&mut self, [left, right]: StereoSample) -> Option<AudioLevels> {
        self.samples.pop_front();
        self.samples
            .push_back(f32::from(left).midpoint(right.into()) / f32::from(i16::MAX));
        self.fresh = (self.fresh + 1) % self.hop();
        (self.fresh == 0).then(|| self.hear())
    }

    /// A sine of amplitude 1 gives 1 in its band.
    fn bands(&self) -> [f32; BANDS as usize] {
        let mut windowed: Vec<f32> = self
            .samples
            .iter()
            .zip(&self.hann)
            .map(|(sample, weight)| sample * weight)
            .collect();
        let (mut spectrum, window) = (self.fft.make_output_vec(), self.hann.len() as f32);
        self.fft
            .process(&mut windowed, &mut spectrum)
            .expect("the buffers have the plan's lengths");
        let bin = |edge: usize| {
            let hertz = LOWEST * (HIGHEST / LOWEST).powf(edge as f32 / f32::from(BANDS));
            ((hertz * window / self.rate).round() as usize).min(spectrum.len())
        };
        // By Parseval, with the Hann window's mean square of 3/8, such a sine's bins add up to 3N²/32.
        std::array::from_fn(|band| {
            (spectrum[bin(band)..bin(band + 1)]
                .iter()
                .map(|it| it.norm_sqr())
                .sum::<f32>()
                * 32.0
                / 3.0)
                .sqrt()
                / window
        })
    }

    fn hear(&mut self) -> AudioLevels {
        let (bands, seconds) = (self.bands(), self.hop() as f32 / self.rate);
        let left_after = |memory: f32| (-seconds / memory).exp();
        let named = NAMED.map(|(_, range)| {
            bands[range]
                .iter()
                .map(|band| band * band)
                .sum::<f32>()
                .sqrt()
        });
        for (i, now) in named.into_iter().chain(bands).enumerate() {
            self.heard.levels[i] = now.max(self.heard.levels[i] * left_after(RELEASE));
            self.heard.peaks[i] = now.max(self.heard.peaks[i] * left_after(PEAK_MEMORY));
        }
        let flux = self.flux(bands);
        let is_onset =
            flux > ONSET_RATIO * self.usual_flux + ONSET_MARGIN && self.since_onset > ONSET_GAP;
        self.since_onset = if is_onset {
            0.0
        } else {
            self.since_onset + seconds
        };
        self.usual_flux = flux + (self.usual_flux - flux) * left_after(FLUX_MEMORY);
        self.heard.onset = (-self.since_onset / ONSET_FALL).exp();
        self.heard
    }

    /// The mean rise of the bands above their last few values, on a scale of loudness.
    fn flux(&mut self, bands: [f32; BANDS as usize]) -> f32 {
        let hiss = QUIETEST.max(0.02 * self.heard.peaks[0]);
        let rise = |band: usize| {
            let before = self
                .history
                .iter()
                .map(|earlier| earlier[band])
                .fold(0.0, f32::max);
            ((hiss + bands[band]) / (hiss + before)).ln().max(0.0)
        };
        let flux = (0..bands.len()).map(rise).sum::<f32>() / f32::from(BANDS);
        self.history.pop_front();
        self.history.push_back(bands);
        flux
    }
}
