//! The events and the clock of TidalCycles and Strudel.
//!
//! Both send each event to `/dirt/play`, as pairs of a name and a value. `cycle` and `cps` say where in the music
//! it falls and how fast that goes, and the time tag of its bundle says when.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rosc::{OscMessage, OscType};

use super::midi_clock::ClockReading;
use super::osc_values::{named_values, number};
use crate::engine::look::{Name, feeds};

const ADDRESS: &str = "/dirt/play";
const MAX_MARKS: usize = 1024;
/// Two events are in the same run of the music if their cycles differ as their tempos say, within this.
const CYCLE_TOLERANCE: f64 = 0.01;
/// An event without a pattern's id is taken for a one-off if one with an id came within this time.
const PATTERN_MEMORY: Duration = Duration::from_secs(30);

/// What inkloop uses of one message to `/dirt/play`.
pub struct TidalEvent<'a> {
    sound: Option<&'a str>,
    orbit: i64,
    position: Option<CyclePosition>,
    /// Whether it is part of a running pattern of Tidal's. The events of `once` are not, and their
    /// cycles count from 0. Strudel does not say.
    has_pattern_id: bool,
}

#[derive(Clone, Copy)]
struct CyclePosition {
    cycle: f64,
    cycles_per_second: f64,
}

impl<'a> TidalEvent<'a> {
    pub fn of(message: &'a OscMessage) -> Option<Self> {
        if message.addr != ADDRESS {
            return None;
        }
        let value = |name: &str| {
            named_values(&message.args)
                .find(|pair| pair.0 == name)
                .map(|pair| pair.1)
        };
        let has_pattern_id =
            value("_id_").is_some_and(|id| !matches!(id, OscType::String(id) if id == "fake"));
        // Tidal adds `nudge`, in seconds, to the time tag but not to the cycle.
        let nudge = match value("nudge").and_then(number) {
            Some(seconds) if has_pattern_id => seconds,
            _ => 0.0,
        };
        let cycle = value("cycle").and_then(number);
        let speed = value("cps").and_then(number).filter(|&cps| cps > 0.0);
        Some(Self {
            sound: match value("s") {
                // Strudel may leave the number of a sample after its name, as in "bd:3".
                Some(OscType::String(sound)) => sound.split(':').next(),
                _ => None,
            },
            orbit: value("orbit").and_then(number).unwrap_or(0.0) as i64,
            position: cycle
                .zip(speed)
                .map(|(cycle, cycles_per_second)| CyclePosition {
                    cycle: cycle + nudge * cycles_per_second,
                    cycles_per_second,
                }),
            has_pattern_id,
        })
    }

    /// The feeds that this event fires.
    pub fn triggers(&self) -> Vec<Name> {
        let mut names = vec![
            feeds::tidal(None, None),
            feeds::tidal(None, Some(self.orbit)),
        ];
        if self.sound.is_some() {
            names.extend([None, Some(self.orbit)].map(|orbit| feeds::tidal(self.sound, orbit)));
        }
        names
    }
}

/// The position in the music at any instant, from the events before and after it.
#[derive(Default)]
pub struct TidalClock {
    /// The last event that has sounded, and those that are still to come.
    marks: BTreeMap<Instant, CyclePosition>,
    /// When the latest event of a running pattern sounds.
    last_pattern_event: Option<Instant>,
}

impl TidalClock {
    /// Notes an event as soon as it arrives. It sounds `at` that instant.
    pub fn add(&mut self, event: &TidalEvent, at: Instant) {
        if event.has_pattern_id {
            self.last_pattern_event = Some(at);
        } else if self
            .last_pattern_event
            .is_some_and(|last| at < last + PATTERN_MEMORY)
        {
            return;
        }
        self.marks
            .extend(event.position.map(|position| (at, position)));
        if self.marks.len() > MAX_MARKS {
            self.marks.pop_first();
        }
    }

    /// Reads the clock at `now`, with one cycle as a bar of `meter` beats. After the last event it runs on.
    pub fn reading(&mut self, now: Instant, meter: f64) -> Option<ClockReading> {
        while self
            .marks
            .keys()
            .nth(1)
            .is_some_and(|&second| second <= now)
        {
            self.marks.pop_first();
        }
        let mut marks = self.marks.iter();
        let (&start, last) = marks.next().filter(|&(&at, _)| at <= now)?;
        let mut speed = last.cycles_per_second;
        if let Some((&end, next)) = marks.next() {
            speed = speed_between(*last, *next, end - start).unwrap_or(speed);
        }
        Some(ClockReading {
            tempo: (60.0 * meter * last.cycles_per_second).clamp(1.0, 1000.0),
            beat: Some(meter * (last.cycle + speed * (now - start).as_secs_f64())),
            knows_bars: true,
            is_exact: true,
        })
    }
}

/// The mean cycles a second from one event to the next. `None` if the cycle has jumped, as after `resetCycles`.
fn speed_between(first: CyclePosition, second: CyclePosition, time: Duration) -> Option<f64> {
    let seconds = time.as_secs_f64();
    let cycles = second.cycle - first.cycle;
    let [a, b] = [first, second].map(|it| it.cycles_per_second * seconds);
    let plausible = a.min(b) - CYCLE_TOLERANCE..a.max(b) + CYCLE_TOLERANCE;
    plausible.contains(&cycles).then_some(cycles / seconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_a_one_off_nor_a_nudge_moves_the_beat() {
        let start = Instant::now();
        let mut clock = TidalClock::default();
        let mut beat_after = |seconds: f64, cycle: f32, extra: &[OscType]| {
            let common = ["cps".into(), 0.5_f32.into(), "cycle".into(), cycle.into()];
            let message = OscMessage {
                addr: ADDRESS.into(),
                args: [&common, extra].concat(),
            };
            let at = start + Duration::from_secs_f64(seconds);
            clock.add(&TidalEvent::of(&message).unwrap(), at);
            clock.reading(at, 4.0).unwrap().beat.unwrap()
        };
        let id = || ["_id_".into(), "1".into()];
        assert_eq!(beat_after(0.0, 10.0, &id()), 40.0);
        assert_eq!(beat_after(0.5, 0.0, &[]), 41.0);
        assert_eq!(beat_after(1.0, 0.0, &["_id_".into(), "fake".into()]), 42.0);
        let nudged = [id(), ["nudge".into(), 0.25_f32.into()]].concat();
        assert_eq!(beat_after(2.25, 11.0, &nudged), 44.5);
    }

    #[test]
    fn the_bar_stays_on_the_cycle_through_ten_minutes_of_changing_tempo() {
        let speed_at = |seconds: f64| 0.6 + 0.2 * (seconds / 9.0).cos();
        let cycle_at = |seconds: f64| 2430.0 + 0.6 * seconds + 1.8 * (seconds / 9.0).sin();
        let start = Instant::now();
        let instant = |seconds: f64| start + Duration::from_secs_f64(seconds);
        let mut clock = TidalClock::default();
        for frame in 0..36_000 {
            let now = f64::from(frame) / 60.0;
            if frame % 25 == 0 {
                // Tidal sends single-precision numbers.
                let position = CyclePosition {
                    cycle: f64::from(cycle_at(now + 0.2) as f32),
                    cycles_per_second: speed_at(now + 0.2),
                };
                let event = TidalEvent {
                    sound: None,
                    orbit: 0,
                    position: Some(position),
                    has_pattern_id: true,
                };
                clock.add(&event, instant(now + 0.2));
            }
            let Some(reading) = clock.reading(instant(now), 4.0) else {
                assert!(now < 0.21);
                continue;
            };
            let seconds_off = (reading.beat.unwrap() / 4.0 - cycle_at(now)) / speed_at(now);
            assert!(seconds_off.abs() < 0.003, "{seconds_off} s at {now} s");
        }
    }
}
