//! Keeps the live beat. It never jumps: a tap, a nudge or an outside clock only speeds it up or slows
//! it down for a while.

use std::time::{Duration, Instant};

use crate::app::live::control_inputs::midi_clock::ClockReading;

/// The loop gain, per second: a step of `dt` seconds corrects `CORRECTION_RATE * dt` of the phase
/// error, and at most all of it.
const CORRECTION_RATE: f64 = 4.0;
/// A correction never changes the beat's speed by more than this fraction.
const MAX_SPEED_CHANGE: f64 = 0.5;
const MIN_TAPS: usize = 3;
const MAX_TAPS: usize = 8;
/// After a pause this long, tapping starts over.
const TAP_TIMEOUT: Duration = Duration::from_secs(2);

/// A phase-locked loop that turns seconds into beats.
pub struct Metronome {
    /// In beats a minute.
    pub tempo: f64,
    /// The correction still to be applied, in beats. It is positive when the metronome is behind.
    phase_error: f64,
    /// The sum of all nudges, in beats. The metronome stays this far ahead of an outside clock.
    nudged: f64,
    /// Whether `phase_error` is exact, so that the next step may correct all of it.
    is_error_exact: bool,
    taps: Vec<Instant>,
}

impl Default for Metronome {
    fn default() -> Self {
        Self {
            tempo: 120.0,
            phase_error: 0.0,
            nudged: 0.0,
            is_error_exact: false,
            taps: Vec::new(),
        }
    }
}

impl Metronome {
    /// The beats that [`Self::advance`] would return for `seconds`, without advancing.
    pub fn beats_in(&self, seconds: f64) -> f64 {
        let steady = seconds * self.tempo / 60.0;
        let gain = if self.is_error_exact {
            1.0
        } else {
            (CORRECTION_RATE * seconds).min(1.0)
        };
        let correction = self.phase_error * gain;
        steady + correction.clamp(-MAX_SPEED_CHANGE * steady, MAX_SPEED_CHANGE * steady)
    }

    /// Advances by `seconds`, and returns the beats that passed, including the phase correction.
    pub fn advance(&mut self, seconds: f64) -> f64 {
        let beats = self.beats_in(seconds);
        self.phase_error -= beats - seconds * self.tempo / 60.0;
        self.is_error_exact = false;
        beats
    }

    pub fn nudge(&mut self, beats: f64) {
        self.phase_error += beats;
        self.nudged += beats;
    }

    /// Tap tempo. Corrects the phase so that this tap, made at `beat`, falls on a whole beat. From
    /// the third tap on, it returns the tapped tempo, rounded to 0.1 BPM.
    pub fn tap(&mut self, at: Instant, beat: f64) -> Option<f64> {
        if let Some(&last) = self.taps.last()
            && at.saturating_duration_since(last) > TAP_TIMEOUT
        {
            self.taps.clear();
        }
        self.taps.push(at);
        if self.taps.len() > MAX_TAPS {
            self.taps.remove(0);
        }
        self.phase_error = beat.round() - beat;
        if self.taps.len() < MIN_TAPS {
            return None;
        }
        let seconds = at.saturating_duration_since(self.taps[0]).as_secs_f64();
        let tempo = 60.0 * (self.taps.len() - 1) as f64 / seconds;
        Some((10.0 * tempo.clamp(1.0, 1000.0)).round() / 10.0)
    }

    /// Locks to an outside clock: to its bars if the clock has reported where they begin, and otherwise
    /// to its beats. `beat` is the metronome's position at the reading. `meter` is beats per bar.
    pub fn follow(&mut self, clock: &ClockReading, beat: f64, meter: f64) {
        let cycle = if clock.knows_bars { meter } else { 1.0 };
        let lag = clock.beat.map_or(0.0, |theirs| theirs + self.nudged - beat);
        self.tempo = clock.tempo;
        self.is_error_exact = clock.is_exact;
        self.phase_error = lag - cycle * (lag / cycle).round();
    }
}
