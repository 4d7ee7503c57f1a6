//! The last seconds of the live picture, to go back through.
//!
//! A frame is a function of its request, its show and the state before it. So the buffer keeps each
//! request and show, but only now and then a state: a checkpoint, from which the frames after it
//! are computed again.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use crate::app::protocol::actions::REWIND_SECONDS;
use crate::base::diagnostic::Diagnostic;
use crate::engine::inspect::{Inspection, InspectionSummary, Steadiness};
use crate::engine::look::{Name, SignalMemory};
use crate::engine::pipeline;
use crate::engine::pipeline::{FrameMode, FrameState, Request, Show, Timings};

/// The buffer holds [`REWIND_SECONDS`], or this many frames if that is less.
const MAX_FRAMES: usize = 3600;
/// Checkpoints lie as close together as this many bytes allow, within the two numbers below.
const CHECKPOINT_BYTES: usize = 128 << 20;
const MIN_CHECKPOINTS: usize = 2;
const MAX_CHECKPOINTS: usize = 60;
/// Absorbs the rounding in a sum of frame steps.
const TIME_TOLERANCE_SECONDS: f32 = 1e-4;

/// What frames are computed with: one show or two side by side, and a size.
#[derive(Clone)]
pub struct FrameSetup {
    pub shows: Vec<Arc<Show>>,
    /// The size of each pane, in pixels.
    pub size: [u32; 2],
}

/// Shows are immutable, so they are compared by address. A session's revision would not do: the
/// shows of transitions, split views and takes have none of their own.
impl PartialEq for FrameSetup {
    fn eq(&self, other: &Self) -> bool {
        let own_shows = self.shows.iter().map(Arc::as_ptr);
        self.size == other.size && own_shows.eq(other.shows.iter().map(Arc::as_ptr))
    }
}

/// One frame, computed for each show. All but `panes` and `states` are the first show's.
#[derive(Default)]
pub struct ComputedFrame {
    pub panes: Vec<Inspection>,
    pub timings: Timings,
    pub faults: Vec<Diagnostic>,
    pub notices: Vec<Diagnostic>,
    pub feeds_read: BTreeSet<Name>,
    states: Vec<FrameState>,
}

impl FrameSetup {
    /// Whether `show` is that of the first pane.
    pub fn has_main_show(&self, show: &Arc<Show>) -> bool {
        Arc::ptr_eq(&self.shows[0], show)
    }

    /// Computes a frame from the states `before` it. A second show with no state of its own starts
    /// from the first show's.
    fn compute(&self, mode: FrameMode, request: &Request, before: &[FrameState]) -> ComputedFrame {
        let request = Request {
            size: self.size,
            ..request.clone()
        };
        let mut computed = ComputedFrame::default();
        let empty = FrameState::default();
        // The first show comes last, so that its timings and faults are the ones that stay.
        for (index, show) in self.shows.iter().enumerate().rev() {
            let state = before.get(index).or(before.first()).unwrap_or(&empty);
            let frame = pipeline::compute_frame(mode, show, &request, state);
            computed
                .panes
                .insert(0, Inspection::of_eyes(frame.views, self.size));
            computed.states.insert(0, frame.state);
            computed.timings = frame.timings;
            computed.faults = frame.errors;
            computed.notices = frame.warnings;
            computed.feeds_read = frame.feeds_read;
        }
        computed
    }
}

/// What the buffer keeps of one frame.
pub struct BufferedFrame {
    pub request: Request,
    setup: FrameSetup,
    /// If `setup` has inputs that have since been undone: the setup without them, which a replay
    /// compares against.
    undone_to: Option<FrameSetup>,
    /// The states before this frame, if they are kept. The oldest frame always has them.
    checkpoint: Option<Vec<FrameState>>,
    pub timings: Timings,
    /// The frame's steadiness, pops and events, once it has been measured.
    pub reading: Option<Arc<InspectionSummary>>,
}

impl BufferedFrame {
    fn baseline_setup(&self) -> &FrameSetup {
        self.undone_to.as_ref().unwrap_or(&self.setup)
    }
}

/// The recent frames. They are known by their numbers, which last as older frames drop off.
#[derive(Default)]
pub struct RewindBuffer {
    entries: VecDeque<BufferedFrame>,
    /// The number of the oldest frame.
    first: usize,
    /// The number of the frame that is shown.
    cursor: usize,
    /// The states before and after that frame, as it was recorded.
    states_before: Vec<FrameState>,
    states_after: Vec<FrameState>,
    /// The frame that is shown.
    pub current: ComputedFrame,
}

impl RewindBuffer {
    /// An empty buffer, in whose first frame the lines start anew and signals go on from `memory`.
    pub fn with_memory(memory: SignalMemory) -> Self {
        Self {
            states_after: vec![FrameState::with_signal_memory(memory)],
            ..Self::default()
        }
    }

    /// The state of the signals after the frame that is shown.
    pub fn memory(&self) -> SignalMemory {
        match self.states_after.first() {
            Some(state) => state.memory().clone(),
            None => SignalMemory::default(),
        }
    }

    /// How many triangles of large meshes the frame that is shown deformed.
    pub fn deformed_triangles(&self) -> usize {
        self.states_after
            .first()
            .map_or(0, FrameState::offloadable_triangles)
    }

    /// The numbers of the frames in the buffer.
    pub fn frames(&self) -> Range<usize> {
        self.first..self.first + self.entries.len()
    }

    pub fn cursor(&self) -> usize {
        self.cursor
    }

    pub fn is_rewound(&self) -> bool {
        self.cursor + 1 < self.frames().end
    }

    pub fn entry(&self, number: usize) -> &BufferedFrame {
        &self.entries[number - self.first]
    }

    fn entry_mut(&mut self, number: usize) -> &mut BufferedFrame {
        &mut self.entries[number - self.first]
    }

    /// The duration of `frames`.
    pub fn seconds(&self, frames: Range<usize>) -> f32 {
        frames.map(|number| self.entry(number).request.step).sum()
    }

    /// The frame that is `seconds` before the one that is shown, or else the oldest.
    pub fn earlier(&self, seconds: f32) -> usize {
        self.frame_before(self.cursor, seconds)
    }

    /// The frame that is `seconds` before frame `later`, or else the oldest.
    pub fn frame_before(&self, later: usize, seconds: f32) -> usize {
        let mut remaining = seconds;
        for number in (self.first..later).rev() {
            remaining -= self.entry(number + 1).request.step;
            if remaining <= TIME_TOLERANCE_SECONDS {
                return number;
            }
        }
        self.first
    }

    /// The last frame up to `number` that has a checkpoint.
    pub fn checkpoint(&self, number: usize) -> usize {
        (self.first..=number)
            .rfind(|&number| self.has_checkpoint(number))
            .unwrap_or(self.first)
    }

    fn has_checkpoint(&self, number: usize) -> bool {
        self.entry(number).checkpoint.is_some()
    }

    /// Computes a new frame after the one that is shown. It replaces any later frames.
    pub fn push(&mut self, mode: FrameMode, request: Request, setup: &FrameSetup) {
        self.entries.truncate(self.cursor + 1 - self.first);
        self.entries.push_back(BufferedFrame {
            request,
            setup: setup.clone(),
            undone_to: None,
            checkpoint: None,
            timings: Timings::default(),
            reading: None,
        });
        self.compute(mode, self.frames().end - 1);
        self.entry_mut(self.cursor).timings = self.current.timings;
        self.drop_oldest_frames();
    }

    /// Drops the frames before the second checkpoint, if enough are left without them.
    fn drop_oldest_frames(&mut self) {
        let Some(start) = (self.first + 1..self.cursor).find(|&number| self.has_checkpoint(number))
        else {
            return;
        };
        if self.cursor - start >= MAX_FRAMES
            || self.seconds(start + 1..self.cursor + 1) >= REWIND_SECONDS
        {
            self.entries.drain(..start - self.first);
            self.first = start;
        }
    }

    /// Shows frame `number`, which must be the one that follows `states_after`.
    fn compute(&mut self, mode: FrameMode, number: usize) {
        self.states_before = std::mem::take(&mut self.states_after);
        self.cursor = number;
        if self.is_checkpoint_due(number) {
            let without_caches = self
                .states_before
                .iter()
                .map(|state| state.with_caches_of(&FrameState::default()))
                .collect();
            self.entry_mut(number)
                .checkpoint
                .get_or_insert(without_caches);
        }
        let entry = self.entry(number);
        self.current = entry
            .setup
            .compute(mode, &entry.request, &self.states_before);
        self.states_after = std::mem::take(&mut self.current.states);
    }

    fn is_checkpoint_due(&self, number: usize) -> bool {
        let bytes_each: usize = self.states_before.iter().map(FrameState::bytes).sum();
        let count = (CHECKPOINT_BYTES / bytes_each.max(1)).clamp(MIN_CHECKPOINTS, MAX_CHECKPOINTS);
        let since_last = self.checkpoint(number)..number;
        number == self.first
            || since_last.len() >= MAX_FRAMES / count
            || self.seconds(since_last) >= REWIND_SECONDS / count as f32
    }

    /// Whether frame `number` is shown again with `setup` in place of its own. It is if the setup
    /// has changed since the newest frame, or if the frame has another size.
    fn is_overridden(&self, number: usize, setup: &FrameSetup) -> bool {
        self.entries
            .back()
            .is_some_and(|newest| newest.setup != *setup)
            || self.entry(number).setup.size != setup.size
    }

    /// Plays the next frame again. It is recorded anew with `setup`, if that is new or `is_forced`.
    pub fn play_next(&mut self, setup: &FrameSetup, is_forced: bool) {
        let number = self.cursor + 1;
        if (is_forced || self.is_overridden(number, setup)) && self.entry(number).setup != *setup {
            let entry = self.entry_mut(number);
            entry.setup = setup.clone();
            entry.undone_to = None;
            entry.reading = None;
            for later in self.entries.range_mut(number + 1 - self.first..) {
                later.reading = None;
                later.checkpoint = None;
            }
        }
        self.compute(FrameMode::Draw, number);
    }

    /// Call this for each new `setup`. A frame that was drawn with more inputs than `setup` has
    /// includes an input that has been undone, so a replay will compare against `setup` instead.
    pub fn mark_undone_frames(&mut self, setup: &FrameSetup) {
        for entry in &mut self.entries {
            if entry.baseline_setup().shows[0].input_count > setup.shows[0].input_count {
                entry.undone_to = Some(setup.clone());
            }
        }
    }

    /// The steadiness of `frames` without the inputs that have been undone, or `None` if they have
    /// no such inputs. As in a replay, the first frame is not counted.
    pub fn steadiness_as_undone(&mut self, frames: Range<usize>) -> Option<Steadiness> {
        if frames
            .clone()
            .all(|number| self.entry(number).undone_to.is_none())
        {
            return None;
        }
        let mut states = self.simulate(frames.start..frames.start, false);
        let mut readings = Vec::new();
        for number in frames {
            let entry = self.entry(number);
            let frame =
                entry
                    .baseline_setup()
                    .compute(FrameMode::Rehearse, &entry.request, &states);
            readings.push(frame.panes[0].summary().steadiness);
            states = frame.states;
        }
        Some(readings.into_iter().skip(1).sum())
    }

    /// Computes from the checkpoint before `frames` to their end, without drawing. Returns the
    /// states after them.
    fn simulate(&mut self, frames: Range<usize>, measures: bool) -> Vec<FrameState> {
        let start = self.checkpoint(frames.start);
        let mut states = self.entry(start).checkpoint.clone().unwrap_or_default();
        for number in start..frames.end {
            let entry = self.entry_mut(number);
            let frame = entry
                .setup
                .compute(FrameMode::Rehearse, &entry.request, &states);
            if measures && entry.reading.is_none() {
                entry.reading = Some(frame.panes[0].summary().clone());
            }
            states = frame.states;
        }
        states
    }

    /// Shows frame `number`.
    pub fn seek(&mut self, number: usize, setup: &FrameSetup) {
        let states = self.simulate(number..number, false);
        let with_warm_caches = |(index, state): (usize, &FrameState)| {
            state.with_caches_of(self.states_after.get(index).unwrap_or(state))
        };
        self.states_after = states.iter().enumerate().map(with_warm_caches).collect();
        self.compute(FrameMode::Draw, number);
        if self.is_overridden(number, setup) {
            self.recompute_current(setup);
        }
    }

    /// Shows the current frame with another setup, and leaves the buffer as it is.
    pub fn recompute_current(&mut self, setup: &FrameSetup) {
        let request = &self.entry(self.cursor).request;
        self.current = setup.compute(FrameMode::Draw, request, &self.states_before);
    }

    /// Shows the current frame again, with all its hatching laid.
    pub fn complete_current(&mut self) {
        let setup = self.entry(self.cursor).setup.clone();
        self.recompute_current(&setup);
    }

    /// Gives each of `frames` its reading.
    pub fn measure(&mut self, frames: Range<usize>) {
        let mut unmeasured = frames.filter(|&number| self.entry(number).reading.is_none());
        if let Some(first) = unmeasured.next() {
            let last = unmeasured.next_back().unwrap_or(first);
            self.simulate(first..last + 1, true);
        }
    }

    /// Gives the frame that has just been computed its reading.
    pub fn measure_current(&mut self) {
        let reading = self.current.panes[0].summary().clone();
        self.entry_mut(self.cursor).reading.get_or_insert(reading);
    }
}
