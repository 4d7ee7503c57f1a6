//! The clock and the camera of the live picture: playing, pausing, stepping, slow motion, rewinding and replaying.

use std::f32::consts::PI;
use std::ops::Range;
use std::sync::Arc;

use super::metronome::Metronome;
use super::tape::{Cast, RewindBuffer};
use crate::engine::inspect::{Pop, Steadiness};
use crate::engine::look::{Feeds, SignalMemory};
use crate::engine::pipeline::Request;
use crate::engine::scene::{CameraOffset, DeformBackend};

/// When objects come and go, the camera glides to the new centre and radius at this rate a second.
const REFRAMING_RATE: f32 = 2.0 * PI;
/// While the clock stands, frames go on for this many seconds after a change, so that the picture settles.
const WAKEFULNESS: f32 = 1.5;
/// The length of a step past the end of the tape.
const STEP_SECONDS: f32 = 1.0 / 60.0;
/// Pops within this many seconds are seen as one.
const MOMENT: f32 = 0.25;
pub const SPEEDS: [f32; 2] = [1.0 / 64.0, 16.0];

struct Replay {
    frames: Range<usize>,
    before: Steadiness,
}

pub struct Transport {
    pub tape: RewindBuffer,
    cast: Cast,
    /// That of the frame that is shown, with what the mouse has done since.
    request: Request,
    pub is_paused: bool,
    pub speed: f32,
    awake: f32,
    /// Whether the mouse has taken over from the tape.
    is_steered: bool,
    /// Seconds by which the next frame on the tape is due.
    owed: f32,
    replay: Option<Replay>,
    /// Whether it is paused where a replay ended. A change then adds no frames, so the next replay has the same ones.
    is_after_replay: bool,
    pub metronome: Metronome,
    /// The clock and the beat then go on, and the picture does not.
    pub is_frozen: bool,
    /// The requests of the frames that have been made since these were last taken.
    pub fresh: Vec<Request>,
}

impl Transport {
    pub fn new(cast: Cast) -> Self {
        let request = Request {
            beat: Some((0.0, Metronome::default().tempo)),
            ..Request::of_film(&cast.shows[0], 0, 60.0, cast.size)
        };
        let mut transport = Self {
            tape: RewindBuffer::default(),
            metronome: Metronome::default(),
            is_frozen: false,
            fresh: Vec::new(),
            cast,
            request,
            is_paused: false,
            speed: 1.0,
            awake: 0.0,
            is_steered: false,
            owed: 0.0,
            replay: None,
            is_after_replay: false,
        };
        transport.shoot();
        transport
    }

    /// Starts a new tape, on which motion goes on from `memory`. The next frame is the one of `request`.
    pub fn begin_anew(&mut self, request: Request, memory: SignalMemory) {
        (self.tape, self.request, self.replay) = (RewindBuffer::remembering(memory), request, None);
        self.fresh.clear();
        self.shoot();
    }

    /// Adds a frame of a take.
    pub fn play(&mut self, request: Request) {
        self.request = request;
        self.shoot();
    }

    fn shoot(&mut self) {
        self.request.size = self.cast.size;
        self.tape.record(self.request.clone(), &self.cast);
        self.fresh.push(self.request.clone());
        self.is_steered = false;
        self.is_after_replay = false;
    }

    pub fn beat(&self) -> f64 {
        self.request.beat.map_or(0.0, |(beat, _)| beat)
    }

    /// For the frames to come. A paused picture follows them, unless it `holds`.
    pub fn supply(&mut self, feeds: &Arc<Feeds>, coarseness: usize, holds: bool) {
        if !(holds || self.is_after_replay)
            && (self.request.feeds != *feeds || self.request.coarseness != coarseness)
        {
            self.awake = WAKEFULNESS;
        }
        (self.request.feeds, self.request.coarseness) = (feeds.clone(), coarseness);
    }

    pub fn set_shaper(&mut self, shaper: Option<Arc<dyn DeformBackend>>) {
        self.request.shaper = shaper;
    }

    /// It shows at once, whatever the clock is doing.
    pub fn toggle_blackout(&mut self) {
        /// As little time as can pass.
        const INSTANT: f32 = 1e-3;
        self.request.darkness = 1.0 - self.request.darkness;
        let (shown, darkness) = (
            self.tape.entry(self.tape.cursor()).request.clone(),
            self.request.darkness,
        );
        let going_on = std::mem::replace(
            &mut self.request,
            Request {
                step: INSTANT,
                darkness,
                ..shown
            },
        );
        self.shoot();
        self.request = going_on;
    }

    pub fn cast(&self) -> &Cast {
        &self.cast
    }

    pub fn request(&self) -> &Request {
        &self.request
    }

    /// While it `holds`, a paused picture stays on its frame, so that the inspectors can go on showing that.
    pub fn recast(&mut self, cast: Cast, holds: bool) {
        if cast == self.cast {
            return;
        }
        if self.cast.shows[0].scene.objects.is_empty() {
            self.request.bounds = cast.shows[0].scene.bounds;
        }
        self.tape.note_undoing(&cast);
        self.cast = cast;
        if self.tape.is_rewound() || (self.is_paused && holds) || self.is_after_replay {
            self.tape.preview(&self.cast);
        } else {
            self.awake = WAKEFULNESS;
        }
    }

    /// The mouse takes the camera from here, and any later frames are dropped.
    pub fn steer(&mut self, change: impl FnOnce(&mut CameraOffset)) {
        let before = self.request.nudge;
        change(&mut self.request.nudge);
        if self.request.nudge != before {
            (self.awake, self.is_steered, self.replay) = (WAKEFULNESS, true, None);
        }
    }

    pub fn toggle_pause(&mut self, holds: bool) {
        (self.is_paused, self.replay) = (!self.is_paused, None);
        self.is_after_replay = false;
        self.awake = if holds { 0.0 } else { WAKEFULNESS };
    }

    /// Moves on by `seconds` of real time. Returns how a replay went, if one has ended.
    pub fn tick(&mut self, seconds: f32, clock_stands: bool, is_read: bool) -> Option<String> {
        if self.tape.is_rewound() && !self.is_steered {
            self.owed += if self.is_paused {
                0.0
            } else {
                seconds * self.speed
            };
            let due = self.tape.entry(self.tape.cursor() + 1).request.step;
            // A frame that is nearly due is shown, or jitter would halve the rate.
            if self.is_paused || self.owed < due / 2.0 {
                return None;
            }
            self.owed = (self.owed - due).min(due);
            self.play_on();
        } else if !self.is_paused {
            self.record(seconds * self.speed, clock_stands);
        } else if self.awake > 0.0 {
            self.awake -= seconds;
            self.record(seconds, true);
        } else {
            return None;
        }
        if is_read || self.replay.is_some() {
            self.tape.read_shot();
        }
        let Replay { frames, before } = self
            .replay
            .take_if(|replay| self.tape.cursor() + 1 >= replay.frames.end)?;
        self.hold();
        self.is_after_replay = true;
        Some(format!(
            "replayed {} frames\n  before: {before}\n  now:    {}",
            frames.len(),
            self.steadiness(frames.start + 1..frames.end)
        ))
    }

    fn record(&mut self, step: f32, clock_stands: bool) {
        let (passed, target) = (
            if clock_stands { 0.0 } else { f64::from(step) },
            self.cast.shows[0].scene.bounds,
        );
        self.request.beat = Some((
            self.beat() + self.metronome.advance(passed),
            self.metronome.tempo,
        ));
        (self.request.time, self.request.step) = (self.request.time + passed, step);
        if !self.is_frozen {
            self.request.bounds = self
                .request
                .bounds
                .towards(target, 1.0 - (-REFRAMING_RATE * step).exp());
            self.shoot();
        }
    }

    fn play_on(&mut self) {
        self.tape.play_on(&self.cast, self.replay.is_some());
        self.request = self.tape.entry(self.tape.cursor()).request.clone();
    }

    fn hold(&mut self) {
        (self.is_paused, self.awake, self.is_steered, self.replay) = (true, 0.0, false, None);
    }

    fn go_to(&mut self, number: usize) {
        self.hold();
        self.tape.go_to(number, &self.cast);
        self.request = self.tape.entry(number).request.clone();
    }

    /// Pauses so many frames on, or back.
    pub fn step(&mut self, frames: isize) {
        self.hold();
        if frames < 0 {
            return self.go_to(
                self.tape
                    .cursor()
                    .saturating_add_signed(frames)
                    .max(self.tape.frames().start),
            );
        }
        for _ in 0..frames {
            if self.tape.is_rewound() {
                self.play_on()
            } else {
                self.record(STEP_SECONDS, false)
            }
        }
    }

    pub fn rewind(&mut self, seconds: f32) {
        self.go_to(self.tape.earlier(seconds));
    }

    /// Plays the last `seconds` again with the present settings, and pauses where it was.
    pub fn replay(&mut self, seconds: f32) -> bool {
        let frames = self.tape.earlier(seconds) + 1..self.tape.cursor() + 1;
        if frames.len() < 2 {
            return false;
        }
        // The change itself may make the first frame jump, so that one is not compared.
        let before = self.tape.steadiness_as_undone(frames.clone());
        let before = before.unwrap_or_else(|| self.steadiness(frames.start + 1..frames.end));
        self.go_to(frames.start - 1);
        (self.is_paused, self.owed, self.replay) = (false, 0.0, Some(Replay { frames, before }));
        true
    }

    fn steadiness(&mut self, frames: Range<usize>) -> Steadiness {
        self.tape.read(frames.clone());
        frames
            .filter_map(|number| Some(self.tape.entry(number).reading.as_ref()?.steadiness))
            .sum()
    }

    /// The largest pop that can be seen, for each of `frames` that has one.
    fn pops_in(&mut self, frames: Range<usize>) -> impl DoubleEndedIterator<Item = (usize, Pop)> {
        self.tape.read(frames.clone());
        frames.filter_map(|number| {
            Some((
                number,
                self.tape
                    .entry(number)
                    .reading
                    .as_ref()?
                    .pops
                    .first()
                    .filter(|pop| pop.can_be_seen)?
                    .clone(),
            ))
        })
    }

    /// Goes to the last pop before frame `end`, and returns it. Small ones trail a large one, so it takes the largest of a moment.
    pub fn go_to_pop(&mut self, mut end: usize) -> Option<Pop> {
        let last = loop {
            let frames = self.tape.checkpoint(
                end.checked_sub(1)
                    .filter(|&last| last >= self.tape.frames().start)?,
            )..end;
            end = frames.start;
            if let Some((number, _)) = self.pops_in(frames).next_back() {
                break number;
            }
        };
        let (number, pop) = self
            .pops_in(self.tape.before(last, MOMENT)..last + 1)
            .max_by_key(|(_, pop)| pop.length)?;
        self.go_to(number);
        Some(pop)
    }
}

#[cfg(test)]
mod tests;
