//! Keeps the live beat. It never jumps: a tap, a nudge or a MIDI clock only hastens or slows it for a while.

use std::time::{Duration, Instant};

use super::desk::Pace;

/// A shift of the phase is made up at this rate a second, but never changes the beat's speed by more than this share.
const CATCHING_UP: f64 = 4.0;
const MOST_HASTE: f64 = 0.5;
const MOST_TAPS: usize = 8;
/// After a pause this long, tapping starts over.
const TAP_PATIENCE: Duration = Duration::from_secs(2);

pub struct Metronome {
    pub tempo: f64,
    /// In beats: what it has yet to make up, and how far it has been nudged ahead of a MIDI clock.
    owed: f64,
    ahead: f64,
    taps: Vec<Instant>,
}

impl Default for Metronome {
    fn default() -> Self {
        Self {
            tempo: 120.0,
            owed: 0.0,
            ahead: 0.0,
            taps: Vec::new(),
        }
    }
}

impl Metronome {
    /// How far the beat would go in so many seconds.
    pub fn beats_in(&self, seconds: f64) -> f64 {
        let steady = seconds * self.tempo / 60.0;
        steady
            + (self.owed * (CATCHING_UP * seconds).min(1.0))
                .clamp(-MOST_HASTE * steady, MOST_HASTE * steady)
    }

    pub fn advance(&mut self, seconds: f64) -> f64 {
        let beats = self.beats_in(seconds);
        self.owed -= beats - seconds * self.tempo / 60.0;
        beats
    }

    pub fn nudge(&mut self, beats: f64) {
        (self.owed, self.ahead) = (self.owed + beats, self.ahead + beats);
    }

    /// `beat` is where it was at that instant. From the third tap on, returns their tempo.
    pub fn tap(&mut self, at: Instant, beat: f64) -> Option<f64> {
        if self
            .taps
            .last()
            .is_some_and(|last| at.saturating_duration_since(*last) > TAP_PATIENCE)
        {
            self.taps.clear();
        }
        self.taps
            .drain(..self.taps.len().saturating_sub(MOST_TAPS - 1));
        self.taps.push(at);
        self.owed = beat.round() - beat;
        let tempo = 60.0 * (self.taps.len() - 1) as f64
            / at.saturating_duration_since(self.taps[0]).as_secs_f64();
        (self.taps.len() >= 3).then(|| (10.0 * tempo.clamp(1.0, 1000.0)).round() / 10.0)
    }

    /// `beat` is its own at the instant of `pace`.
    pub fn follow(&mut self, pace: &Pace, beat: f64, meter: f64) {
        let (cycle, lead) = (
            if pace.knows_bars { meter } else { 1.0 },
            pace.beat.map_or(0.0, |theirs| theirs + self.ahead - beat),
        );
        (self.tempo, self.owed) = (pace.tempo, lead - cycle * (lead / cycle).round());
    }
}
