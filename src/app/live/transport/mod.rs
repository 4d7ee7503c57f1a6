//! The transport: the clock and the camera of the live picture. It plays, pauses, steps, rewinds
//! and replays.

pub mod metronome;
pub mod rewind_buffer;

use std::f32::consts::PI;
use std::ops::Range;
use std::sync::Arc;

use crate::engine::inspect::{Pop, Steadiness};
use crate::engine::look::{Feeds, SignalMemory};
use crate::engine::pipeline::{EyeView, FrameMode, Request, Show};
use crate::engine::scene::{CameraOffset, DeformBackend};
use metronome::Metronome;
use rewind_buffer::{FrameSetup, RewindBuffer};

/// When objects come and go, the camera glides to the new centre and radius at this rate a second.
const REFRAMING_RATE: f32 = 2.0 * PI;
/// While paused, frames go on for this many seconds after a change, so that the picture settles.
const SETTLING_SECONDS: f32 = 1.5;
/// The length of a step past the newest frame.
const STEP_SECONDS: f32 = 1.0 / 60.0;
/// Pops within this many seconds count as one.
const POP_CLUSTER_SECONDS: f32 = 0.25;

/// A `:replay` that is running.
struct ReplayComparison {
    frames: Range<usize>,
    /// The steadiness of the frames as they first played.
    before: Steadiness,
}

/// Decides which frame comes next, and has the rewind buffer compute it.
pub struct Transport {
    pub buffer: RewindBuffer,
    pub metronome: Metronome,
    setup: FrameSetup,
    /// The request of the frame that is shown, with the changes that have come since.
    request: Request,
    /// The requests of the frames that have been computed and not yet logged.
    pub new_requests: Vec<Request>,
    pub is_paused: bool,
    /// Whether the picture stands while the clock and the beat go on.
    pub is_frozen: bool,
    pub speed: f32,
    /// Whether new frames may leave some of their hatching to later ones.
    pub favours_speed: bool,
    /// For how many more seconds a paused picture gets new frames.
    settling_seconds: f32,
    /// Whether the camera was moved since the last frame. That drops any frames after a rewind.
    has_camera_moved: bool,
    /// The seconds that have passed towards the next frame in the buffer, while rewound.
    playback_seconds: f32,
    comparison: Option<ReplayComparison>,
    /// Whether it is paused where a replay ended. A change then adds no frames, so that the next
    /// replay has the same ones.
    is_after_replay: bool,
}

impl Transport {
    /// Starts at time 0, and computes the first frame.
    pub fn new(setup: FrameSetup) -> Self {
        let metronome = Metronome::default();
        let request = Request {
            beat: Some((0.0, metronome.tempo)),
            ..Request::of_film(&setup.shows[0], 0, 60.0, setup.size)
        };
        let mut transport = Self {
            buffer: RewindBuffer::default(),
            metronome,
            setup,
            request,
            new_requests: Vec::new(),
            is_paused: false,
            is_frozen: false,
            speed: 1.0,
            favours_speed: false,
            settling_seconds: 0.0,
            has_camera_moved: false,
            playback_seconds: 0.0,
            comparison: None,
            is_after_replay: false,
        };
        transport.compute_frame();
        transport
    }

    pub fn setup(&self) -> &FrameSetup {
        &self.setup
    }

    pub fn request(&self) -> &Request {
        &self.request
    }

    pub fn beat(&self) -> f64 {
        self.request.beat.map_or(0.0, |(beat, _)| beat)
    }

    /// The first pane's view of the frame that is shown.
    pub fn view(&self) -> &Arc<EyeView> {
        &self.buffer.current.panes[0].view
    }

    /// Returns `seconds`, or 0 while paused.
    pub fn unless_paused(&self, seconds: f32) -> f64 {
        if self.is_paused {
            0.0
        } else {
            f64::from(seconds)
        }
    }

    /// Empties the buffer and computes the frame of `request`. The lines start anew, and the
    /// signals go on from `memory`.
    pub fn restart_from(&mut self, request: Request, memory: SignalMemory) {
        self.buffer = RewindBuffer::with_memory(memory);
        self.request = request;
        self.comparison = None;
        self.new_requests.clear();
        self.compute_frame();
    }

    /// Adds a frame of a take.
    pub fn play(&mut self, request: Request) {
        self.request = request;
        self.compute_frame();
    }

    /// Sets the feeds and the quality of the frames to come. A paused picture follows a change,
    /// unless it `holds_frame`.
    pub fn set_inputs(&mut self, feeds: &Arc<Feeds>, coarseness: usize, holds_frame: bool) {
        let follows = !holds_frame && !self.is_after_replay;
        if follows && (self.request.feeds != *feeds || self.request.coarseness != coarseness) {
            self.settling_seconds = SETTLING_SECONDS;
        }
        self.request.feeds = feeds.clone();
        self.request.coarseness = coarseness;
    }

    pub fn set_deform_backend(&mut self, backend: Option<Arc<dyn DeformBackend>>) {
        self.request.deform_backend = backend;
    }

    /// Call this for each show that the worker sends. An undo that another input follows within one
    /// frame never becomes the setup, but a replay must still know what it undid.
    pub fn announce_show(&mut self, show: &Arc<Show>) {
        let mut setup = self.setup.clone();
        setup.shows[0] = show.clone();
        self.buffer.mark_undone_frames(&setup);
    }

    /// Changes the shows or the size. With `holds_frame`, a paused picture stays on its frame, so
    /// that the inspectors can go on showing it.
    pub fn set_setup(&mut self, setup: FrameSetup, holds_frame: bool) {
        if setup == self.setup {
            return;
        }
        if self.setup.shows[0].scene.objects.is_empty() {
            self.request.bounds = setup.shows[0].scene.bounds;
        }
        self.buffer.mark_undone_frames(&setup);
        self.setup = setup;
        if self.buffer.is_rewound() || (self.is_paused && holds_frame) || self.is_after_replay {
            self.buffer.recompute_current(&self.setup);
        } else {
            self.settling_seconds = SETTLING_SECONDS;
        }
    }

    /// Changes the camera's offset. After a rewind, a change drops the later frames.
    pub fn move_camera(&mut self, change: impl FnOnce(&mut CameraOffset)) {
        let before = self.request.camera_offset;
        change(&mut self.request.camera_offset);
        if self.request.camera_offset != before {
            self.settling_seconds = SETTLING_SECONDS;
            self.has_camera_moved = true;
            self.comparison = None;
        }
    }

    /// Turns the picture black or back on. That shows at once, whatever the clock is doing.
    pub fn toggle_blackout(&mut self) {
        /// As little time as a frame can take.
        const MIN_STEP_SECONDS: f32 = 1e-3;
        self.request.darkness = 1.0 - self.request.darkness;
        let shown_again = Request {
            step: MIN_STEP_SECONDS,
            darkness: self.request.darkness,
            ..self.buffer.entry(self.buffer.cursor()).request.clone()
        };
        let next = std::mem::replace(&mut self.request, shown_again);
        self.compute_frame();
        self.request = next;
    }

    /// Holds the picture while the clock goes on, or lets it go.
    pub fn toggle_freeze(&mut self) {
        self.is_frozen = !self.is_frozen;
        if self.is_frozen {
            // A live frame may lack some of its hatching, which no later frame would now add.
            self.buffer.complete_current();
        }
    }

    /// With `holds_frame`, the picture stops at once and does not settle.
    pub fn toggle_pause(&mut self, holds_frame: bool) {
        self.is_paused = !self.is_paused;
        self.comparison = None;
        self.is_after_replay = false;
        self.settling_seconds = if holds_frame { 0.0 } else { SETTLING_SECONDS };
    }

    /// Moves on by `seconds` of real time, and `measures` the new frame's steadiness if asked to.
    /// Returns the report of a replay, if one has ended.
    pub fn tick(&mut self, seconds: f32, is_clock_stopped: bool, measures: bool) -> Option<String> {
        if self.buffer.is_rewound() && !self.has_camera_moved {
            if self.is_paused {
                return None;
            }
            self.playback_seconds += seconds * self.speed;
            let next_step = self.buffer.entry(self.buffer.cursor() + 1).request.step;
            // A frame that is nearly due is shown, or jitter would halve the rate.
            if self.playback_seconds < next_step / 2.0 {
                return None;
            }
            self.playback_seconds = (self.playback_seconds - next_step).min(next_step);
            self.play_next_buffered();
        } else if !self.is_paused {
            self.advance(seconds * self.speed, is_clock_stopped);
        } else if self.settling_seconds > 0.0 {
            self.settling_seconds -= seconds;
            self.advance(seconds, true);
        } else {
            return None;
        }
        if measures || self.comparison.is_some() {
            self.buffer.measure_current();
        }
        self.finish_replay()
    }

    /// If the last frame of a replay is showing: pauses, and returns the report.
    fn finish_replay(&mut self) -> Option<String> {
        let next_frame = self.buffer.cursor() + 1;
        let ReplayComparison { frames, before } = self
            .comparison
            .take_if(|comparison| next_frame >= comparison.frames.end)?;
        self.stop();
        self.is_after_replay = true;
        let now = self.steadiness(frames.start + 1..frames.end);
        Some(format!(
            "replayed {} frames, and measured the silhouettes\n  before: {before}\n  now:    {now}\n\
             on all kinds of line, {} px popped visibly before, and {} px now",
            frames.len(),
            before.visible_pops_px,
            now.visible_pops_px
        ))
    }

    /// Advances the clock by `step` seconds unless it is stopped, and computes a new frame.
    fn advance(&mut self, step: f32, is_clock_stopped: bool) {
        let elapsed = if is_clock_stopped {
            0.0
        } else {
            f64::from(step)
        };
        let beat = self.beat() + self.metronome.advance(elapsed);
        self.request.beat = Some((beat, self.metronome.tempo));
        self.request.time += elapsed;
        self.request.step = step;
        if !self.is_frozen {
            let target = self.setup.shows[0].scene.bounds;
            let fraction = 1.0 - (-REFRAMING_RATE * step).exp();
            self.request.bounds = self.request.bounds.towards(target, fraction);
            self.compute_frame();
        }
    }

    fn compute_frame(&mut self) {
        self.request.size = self.setup.size;
        let mode = if self.favours_speed {
            FrameMode::Live
        } else {
            FrameMode::Draw
        };
        self.buffer.push(mode, self.request.clone(), &self.setup);
        self.new_requests.push(self.request.clone());
        self.has_camera_moved = false;
        self.is_after_replay = false;
    }

    fn play_next_buffered(&mut self) {
        self.buffer
            .play_next(&self.setup, self.comparison.is_some());
        self.request = self.buffer.entry(self.buffer.cursor()).request.clone();
    }

    /// Pauses on the current frame, with no settling.
    fn stop(&mut self) {
        self.is_paused = true;
        self.settling_seconds = 0.0;
        self.has_camera_moved = false;
        self.comparison = None;
    }

    fn seek(&mut self, number: usize) {
        self.stop();
        self.buffer.seek(number, &self.setup);
        self.request = self.buffer.entry(number).request.clone();
    }

    /// Pauses so many frames on, or back.
    pub fn step(&mut self, frames: isize) {
        self.stop();
        if frames < 0 {
            let wanted = self.buffer.cursor().saturating_add_signed(frames);
            return self.seek(wanted.max(self.buffer.frames().start));
        }
        for _ in 0..frames {
            if self.buffer.is_rewound() {
                self.play_next_buffered();
            } else {
                self.advance(STEP_SECONDS, false);
            }
        }
    }

    pub fn rewind(&mut self, seconds: f32) {
        self.seek(self.buffer.earlier(seconds));
    }

    /// Plays the last `seconds` again with the current settings, and then pauses where it was.
    /// Returns `false` if there are too few frames to compare.
    pub fn replay(&mut self, seconds: f32) -> bool {
        let frames = self.buffer.earlier(seconds) + 1..self.buffer.cursor() + 1;
        if frames.len() < 2 {
            return false;
        }
        // The change itself may make the first frame jump, so that one is not compared.
        let before = match self.buffer.steadiness_as_undone(frames.clone()) {
            Some(steadiness) => steadiness,
            None => self.steadiness(frames.start + 1..frames.end),
        };
        self.seek(frames.start - 1);
        self.is_paused = false;
        self.playback_seconds = 0.0;
        self.comparison = Some(ReplayComparison { frames, before });
        true
    }

    fn steadiness(&mut self, frames: Range<usize>) -> Steadiness {
        self.buffer.measure(frames.clone());
        frames
            .filter_map(|number| self.buffer.entry(number).reading.as_ref())
            .map(|reading| reading.steadiness)
            .sum()
    }

    /// The largest visible pop of each of `frames` that has one, with the frame's number.
    fn pops_in(&mut self, frames: Range<usize>) -> impl DoubleEndedIterator<Item = (usize, Pop)> {
        self.buffer.measure(frames.clone());
        frames.filter_map(|number| {
            let reading = self.buffer.entry(number).reading.as_ref()?;
            let largest = reading.pops.first()?;
            largest.is_visible.then(|| (number, largest.clone()))
        })
    }

    /// The last frame before `end` that has a visible pop. It measures backwards, one checkpoint at
    /// a time.
    fn last_frame_with_pop(&mut self, mut end: usize) -> Option<usize> {
        while end > self.buffer.frames().start {
            let start = self.buffer.checkpoint(end - 1);
            if let Some((number, _)) = self.pops_in(start..end).next_back() {
                return Some(number);
            }
            end = start;
        }
        None
    }

    /// Goes to the last pop before frame `end`, and returns it. Small pops trail a large one, so it
    /// takes the largest of a cluster.
    pub fn go_to_pop(&mut self, end: usize) -> Option<Pop> {
        let last = self.last_frame_with_pop(end)?;
        let first = self.buffer.frame_before(last, POP_CLUSTER_SECONDS);
        let (number, pop) = self
            .pops_in(first..last + 1)
            .max_by_key(|(_, pop)| pop.length_px)?;
        self.seek(number);
        Some(pop)
    }
}

#[cfg(test)]
mod tests;
