//! Streaming audio analysis: band levels from a short-time Fourier transform, and onsets from
//! spectral flux.
//!
//! The analysis never looks ahead, so a file gives the same levels as a microphone would.

use std::collections::VecDeque;
use std::f32::consts::TAU;
use std::sync::Arc;

use realfft::{RealFftPlanner, RealToComplex};

use super::StereoSample;
use crate::engine::look::Feeds;
use crate::engine::look::feeds::{self, BANDS};

/// The FFT window is the power of two of samples that is nearest to this duration.
const WINDOW_SECONDS: f32 = 0.04;
const MIN_WINDOW_SAMPLES: usize = 64;
const HOPS_PER_WINDOW: usize = 8;
/// The bands are evenly spaced in pitch from this frequency to [`HIGHEST_HZ`].
const LOWEST_HZ: f32 = 40.0;
const HIGHEST_HZ: f32 = 16_000.0;
/// The feeds that cover several bands. The first is the whole sound.
const NAMED_RANGES: [(&str, std::ops::Range<usize>); 4] = [
    ("level", 0..16),
    ("bass", 0..4),
    ("mid", 4..11),
    ("treble", 11..16),
];
const LEVEL_COUNT: usize = NAMED_RANGES.len() + BANDS as usize;

// Time constants: each quantity falls to 1/e in so many seconds.
const LEVEL_DECAY_SECONDS: f32 = 0.08;
const PEAK_DECAY_SECONDS: f32 = 8.0;
const MEAN_FLUX_DECAY_SECONDS: f32 = 0.4;
const ONSET_DECAY_SECONDS: f32 = 0.12;

/// Amplitudes below this are hiss, which neither automatic gain nor onset detection should raise.
const NOISE_FLOOR: f32 = 0.003;
/// For automatic gain, anything below this fraction of the whole sound's peak is hiss too.
const GAIN_FLOOR_FRACTION: f32 = 0.05;
/// For onset detection, anything below this fraction of the whole sound's peak is hiss too.
const FLUX_FLOOR_FRACTION: f32 = 0.02;

/// An onset needs a flux of this many times its mean, plus [`ONSET_FLUX_MARGIN`].
const ONSET_FLUX_RATIO: f32 = 2.0;
const ONSET_FLUX_MARGIN: f32 = 0.08;
const MIN_ONSET_GAP_SECONDS: f32 = 0.07;

/// The amplitude in each frequency band.
type BandAmplitudes = [f32; BANDS as usize];

/// The result of the analysis at one instant.
#[derive(Clone, Copy, Default)]
pub struct AudioLevels {
    /// The amplitude of each of the [`NAMED_RANGES`], and then of each band.
    levels: [f32; LEVEL_COUNT],
    /// The recent peak of each level.
    peaks: [f32; LEVEL_COUNT],
    /// 1 at an onset, from where it decays.
    onset: f32,
}

impl AudioLevels {
    /// Writes the levels to the feeds that signals read. With no `gain`, each level is a fraction
    /// of its own recent peak.
    pub fn write_feeds(&self, gain: Option<f32>, feeds: &mut Feeds) {
        // Three digits are plenty, and keep a take small.
        let rounded = |value: f32| (f64::from(value) * 1e3).round() / 1e3;
        let range_names = NAMED_RANGES.iter().map(|(name, _)| (*name).into());
        let names = range_names.chain((0..BANDS).map(feeds::band));
        let floor = NOISE_FLOOR.max(GAIN_FLOOR_FRACTION * self.peaks[0]);
        for (index, name) in names.enumerate() {
            let gain = gain.unwrap_or(self.peaks[index].max(floor).recip());
            feeds.insert(name, rounded((self.levels[index] * gain).min(1.0)));
        }
        feeds.insert("onset".into(), rounded(self.onset));
    }

    /// These levels, with any stronger onset that `earlier` had. A slow frame then misses none.
    pub fn with_onset_of(self, earlier: &Self) -> Self {
        Self {
            onset: self.onset.max(earlier.onset),
            ..self
        }
    }
}

/// Turns a stream of samples into [`AudioLevels`].
pub struct AudioAnalyzer {
    sample_rate: f32,
    fft: Arc<dyn RealToComplex<f32>>,
    hann_window: Vec<f32>,
    /// The latest window of mono samples.
    samples: VecDeque<f32>,
    samples_since_hop: usize,
    /// The bands of the last few hops, the oldest first.
    history: VecDeque<BandAmplitudes>,
    /// The exponential moving average of the spectral flux.
    mean_flux: f32,
    seconds_since_onset: f32,
    current: AudioLevels,
}

impl AudioAnalyzer {
    pub fn new(sample_rate: u32) -> Self {
        let sample_rate = sample_rate as f32;
        let nearest_power = (sample_rate * WINDOW_SECONDS).log2().round().exp2() as usize;
        let length = nearest_power.max(MIN_WINDOW_SAMPLES);
        let hann = |i: usize| 0.5 - 0.5 * (TAU * i as f32 / length as f32).cos();
        Self {
            sample_rate,
            fft: RealFftPlanner::new().plan_fft_forward(length),
            hann_window: (0..length).map(hann).collect(),
            samples: vec![0.0; length].into(),
            samples_since_hop: 0,
            history: vec![BandAmplitudes::default(); HOPS_PER_WINDOW / 2].into(),
            mean_flux: 0.0,
            seconds_since_onset: f32::MAX,
            current: AudioLevels::default(),
        }
    }

    /// The number of samples from one analysis to the next.
    pub fn hop_length(&self) -> usize {
        self.hann_window.len() / HOPS_PER_WINDOW
    }

    /// Takes the next sample. Returns new levels once in each hop.
    pub fn push_sample(&mut self, [left, right]: StereoSample) -> Option<AudioLevels> {
        let mono = f32::from(left).midpoint(right.into()) / f32::from(i16::MAX);
        self.samples.pop_front();
        self.samples.push_back(mono);
        self.samples_since_hop = (self.samples_since_hop + 1) % self.hop_length();
        (self.samples_since_hop == 0).then(|| self.analyze_window())
    }

    fn analyze_window(&mut self) -> AudioLevels {
        let bands = self.band_amplitudes();
        let hop_seconds = self.hop_length() as f32 / self.sample_rate;
        let decay = |time_constant: f32| (-hop_seconds / time_constant).exp();

        let ranges = NAMED_RANGES.map(|(_, range)| {
            let power: f32 = bands[range].iter().map(|band| band * band).sum();
            power.sqrt()
        });
        let AudioLevels { levels, peaks, .. } = &mut self.current;
        for (i, amplitude) in ranges.into_iter().chain(bands).enumerate() {
            levels[i] = amplitude.max(levels[i] * decay(LEVEL_DECAY_SECONDS));
            peaks[i] = amplitude.max(peaks[i] * decay(PEAK_DECAY_SECONDS));
        }

        let flux = self.spectral_flux(&bands);
        self.history.pop_front();
        self.history.push_back(bands);
        let threshold = ONSET_FLUX_RATIO * self.mean_flux + ONSET_FLUX_MARGIN;
        if flux > threshold && self.seconds_since_onset > MIN_ONSET_GAP_SECONDS {
            self.seconds_since_onset = 0.0;
        } else {
            self.seconds_since_onset += hop_seconds;
        }
        self.mean_flux = flux + (self.mean_flux - flux) * decay(MEAN_FLUX_DECAY_SECONDS);
        self.current.onset = (-self.seconds_since_onset / ONSET_DECAY_SECONDS).exp();
        self.current
    }

    /// The bands of the latest window. A sine of amplitude 1 gives 1 in its band.
    fn band_amplitudes(&self) -> BandAmplitudes {
        let weighted = self.samples.iter().zip(&self.hann_window);
        let mut windowed: Vec<f32> = weighted.map(|(sample, weight)| sample * weight).collect();
        let mut spectrum = self.fft.make_output_vec();
        self.fft
            .process(&mut windowed, &mut spectrum)
            .expect("the buffers have the plan's lengths");

        let length = self.hann_window.len() as f32;
        let first_bin = |band: usize| {
            let hertz = LOWEST_HZ * (HIGHEST_HZ / LOWEST_HZ).powf(band as f32 / f32::from(BANDS));
            ((hertz * length / self.sample_rate).round() as usize).min(spectrum.len())
        };
        std::array::from_fn(|band| {
            let bins = &spectrum[first_bin(band)..first_bin(band + 1)];
            let energy: f32 = bins.iter().map(|bin| bin.norm_sqr()).sum();
            // By Parseval, with the Hann window's mean square of 3/8, a unit sine's energy is
            // 3N²/32.
            (energy * 32.0 / 3.0).sqrt() / length
        })
    }

    /// The mean rise of the bands above their highest recent values, on a logarithmic scale.
    fn spectral_flux(&self, bands: &BandAmplitudes) -> f32 {
        let floor = NOISE_FLOOR.max(FLUX_FLOOR_FRACTION * self.current.peaks[0]);
        let rise = |band: usize| {
            let recent = self.history.iter().map(|earlier| earlier[band]);
            let before = recent.fold(0.0, f32::max);
            ((floor + bands[band]) / (floor + before)).ln().max(0.0)
        };
        (0..bands.len()).map(rise).sum::<f32>() / f32::from(BANDS)
    }
}
