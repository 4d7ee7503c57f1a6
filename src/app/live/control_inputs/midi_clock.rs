//! Tempo and song position from MIDI clocks.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

const TICKS_PER_BEAT: f64 = 24.0;
const TICKS_PER_SIXTEENTH: u64 = 6;
/// The tempo is the mean over this many ticks.
const TEMPO_WINDOW_TICKS: usize = 48;
/// A clock that is silent for this long has stopped.
const SILENCE_TIMEOUT: Duration = Duration::from_millis(500);

const TICK: u8 = 0xf8;
const START: u8 = 0xfa;
const CONTINUE: u8 = 0xfb;
const STOP: u8 = 0xfc;
const SONG_POSITION: u8 = 0xf2;

/// The tempo and position of an outside clock at an instant.
pub struct ClockReading {
    pub tempo: f64,
    /// `None` while it is silent.
    pub beat: Option<f64>,
    /// Whether it has said where its bars begin.
    pub knows_bars: bool,
    /// Whether `beat` comes from time tags, and so has no jitter to smooth.
    pub is_exact: bool,
}

/// The clocks of all ports, of which one is followed. Many devices send a clock whether or not
/// anyone wants it.
#[derive(Default)]
pub struct MidiClocks {
    by_port: BTreeMap<usize, PortClock>,
    followed: Option<usize>,
}

/// The clock of one port.
#[derive(Default)]
struct PortClock {
    ticks: VecDeque<Instant>,
    tempo: Option<f64>,
    /// The number of the next tick, in the song.
    position: u64,
    knows_bars: bool,
    is_stopped: bool,
}

impl MidiClocks {
    /// Takes a system message from `port`. `sixteenths` is the value of its data bytes.
    pub fn read(&mut self, port: usize, status: u8, sixteenths: u16, at: Instant) {
        let clock = self.by_port.entry(port).or_default();
        match status {
            TICK => clock.tick(at),
            START => {
                clock.position = 0;
                clock.knows_bars = true;
                clock.is_stopped = false;
            }
            CONTINUE => clock.is_stopped = false,
            STOP => clock.is_stopped = true,
            SONG_POSITION => {
                clock.position = TICKS_PER_SIXTEENTH * u64::from(sixteenths);
                clock.knows_bars = true;
            }
            _ => {}
        }
        let rank = clock.rank(at);
        if self
            .followed
            .is_none_or(|followed| rank > self.by_port[&followed].rank(at))
        {
            self.followed = Some(port);
        }
    }

    /// Reads the clock that is followed, extrapolated from its last tick to `now`.
    pub fn reading(&self, now: Instant) -> Option<ClockReading> {
        let clock = &self.by_port[&self.followed?];
        let tempo = clock.tempo?;
        let since = now.saturating_duration_since(*clock.ticks.back()?);
        let beat =
            (clock.position as f64 - 1.0) / TICKS_PER_BEAT + since.as_secs_f64() * tempo / 60.0;
        Some(ClockReading {
            beat: (!clock.is_stopped && since < SILENCE_TIMEOUT).then_some(beat),
            knows_bars: clock.knows_bars,
            is_exact: false,
            tempo,
        })
    }
}

impl PortClock {
    /// Only a clock of a higher rank takes over: one that ticks, then one that runs, then one that
    /// was started.
    fn rank(&self, now: Instant) -> [bool; 3] {
        let is_ticking = self
            .ticks
            .back()
            .is_some_and(|last| now.saturating_duration_since(*last) < SILENCE_TIMEOUT);
        let is_running = is_ticking && !self.is_stopped;
        [is_ticking, is_running, is_running && self.knows_bars]
    }

    fn tick(&mut self, at: Instant) {
        if self
            .ticks
            .back()
            .is_some_and(|last| at - *last > SILENCE_TIMEOUT)
        {
            self.ticks.clear();
        }
        self.ticks
            .drain(..self.ticks.len().saturating_sub(TEMPO_WINDOW_TICKS));
        self.ticks.push_back(at);
        self.position += u64::from(!self.is_stopped);
        let beats = (self.ticks.len() - 1) as f64 / TICKS_PER_BEAT;
        let tempo = 60.0 * beats / (at - self.ticks[0]).as_secs_f64();
        if beats >= 0.25 && (1.0..=1000.0).contains(&tempo) {
            self.tempo = Some(tempo);
        }
    }
}
