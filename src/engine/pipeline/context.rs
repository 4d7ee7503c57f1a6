//! What every stage of a frame reads, and where it reports its errors and its time.

use std::cell::RefCell;
use std::rc::Rc;

use super::offline::SolvedFrame;
use super::state::MarksKey;
use super::{EyeView, FrameOutput, FrameState, Request, Show, Timings};
use crate::base::diagnostic::Diagnostic;
use crate::base::timing::StageTimer;
use crate::engine::drawing::media::FrameTiming;
use crate::engine::look::{Moment, SignalContext};
use crate::engine::marks::{LodFades, Pace};

/// How much of a frame is wanted, and where its stroke patterns come from.
#[derive(Clone, Copy)]
pub enum FrameMode<'a> {
    /// Everything, with real-time coherence.
    Draw,
    /// As `Draw`, but hatching that would take long to lay is spread over several frames. Until it
    /// has caught up, the picture depends on timing.
    Live,
    /// No strokes. The lines and the state come out as if the frame were drawn.
    Rehearse,
    /// As `Rehearse`, for the offline solver, which has no use for a stochastic contour search.
    Survey,
    /// Takes the patterns from an offline solution, and builds strokes if the flag is set. The result
    /// depends only on the last [`LEAD_IN_FRAMES`](super::LEAD_IN_FRAMES) frames.
    Follow(&'a SolvedFrame, bool),
}

impl<'a> FrameMode<'a> {
    pub(super) fn builds_strokes(self) -> bool {
        matches!(self, Self::Draw | Self::Live | Self::Follow(_, true))
    }

    pub(super) fn hatching_pace(self) -> Pace {
        match self {
            Self::Live => Pace::Gradual,
            _ => Pace::AtOnce,
        }
    }

    /// How the frames of films are chosen, if any are needed.
    pub(super) fn frame_timing(self) -> Option<FrameTiming> {
        match self {
            Self::Live => Some(FrameTiming::Prompt),
            _ => self.builds_strokes().then_some(FrameTiming::Exact),
        }
    }

    pub(super) fn solved_frame(self) -> Option<&'a SolvedFrame> {
        match self {
            Self::Follow(solved, _) => Some(solved),
            _ => None,
        }
    }
}

/// One timer for each field of [`Timings`].
#[derive(Default)]
pub struct StageTimers {
    pub pose: StageTimer,
    pub paths: StageTimer,
    pub coherence: StageTimer,
    pub simplify: StageTimer,
    pub hatching: StageTimer,
    pub sketches: StageTimer,
    pub strokes: StageTimer,
}

/// Collects what a frame produces on the side: errors, warnings, the signals' memory and timings.
pub struct FrameRecorder {
    errors: RefCell<Vec<Diagnostic>>,
    signals: Rc<SignalContext>,
    timers: StageTimers,
}

impl FrameRecorder {
    pub fn new(mode: FrameMode, request: &Request, previous: &FrameState) -> Self {
        let memory = match mode.solved_frame() {
            Some(solved) => &solved.carried.memory,
            None => &previous.signal_memory,
        };
        Self {
            errors: RefCell::default(),
            signals: SignalContext::new(request.feeds.clone(), memory, request.step),
            timers: StageTimers::default(),
        }
    }
}

/// The inputs of one frame. It stays on the calling thread, because settings may run closures.
pub struct FrameContext<'a> {
    pub mode: FrameMode<'a>,
    pub show: &'a Show,
    pub request: &'a Request,
    pub previous: &'a FrameState,
    /// The time and the beat at which settings are read.
    pub moment: Moment<'a>,
    recorder: &'a FrameRecorder,
}

impl<'a> FrameContext<'a> {
    pub fn new(
        mode: FrameMode<'a>,
        show: &'a Show,
        request: &'a Request,
        previous: &'a FrameState,
        recorder: &'a FrameRecorder,
    ) -> Self {
        let mut moment = Moment::new(request.time, &recorder.errors);
        moment.context = Some(&recorder.signals);
        moment.clock = show.clock(request, moment);
        Self {
            mode,
            show,
            request,
            previous,
            moment,
            recorder,
        }
    }

    pub fn timers(&self) -> &StageTimers {
        &self.recorder.timers
    }

    pub fn report_error(&self, error: Diagnostic) {
        self.recorder.errors.borrow_mut().push(error);
    }

    /// How many frames came before this one.
    pub fn frame_number(&self) -> u64 {
        match self.mode.solved_frame() {
            Some(solved) => solved.carried.frame_count,
            None => self.previous.frame_count,
        }
    }

    /// How far a sketch's levels of detail had faded in, in the previous frame.
    pub fn previous_lod_fades(&self, key: &MarksKey) -> Option<&'a LodFades> {
        match self.mode.solved_frame() {
            Some(solved) => solved.carried.lod_fades(key),
            None => self.previous.lod_fades.get(key),
        }
    }

    /// An empty state with the counters carried on, for the stages to fill.
    pub fn start_state(&self) -> FrameState {
        FrameState {
            tracks_started: self.previous.tracks_started,
            frame_count: self.frame_number() + 1,
            ..FrameState::default()
        }
    }

    /// Joins the stages' results with all that the recorder has collected.
    pub fn finish(&self, views: Vec<EyeView>, mut state: FrameState) -> FrameOutput {
        let FrameRecorder {
            errors,
            signals,
            timers,
        } = self.recorder;
        state.signal_memory = signals.take_memory(self.request.time);
        FrameOutput {
            views,
            state,
            timings: Timings {
                pose: timers.pose.total(),
                paths: timers.paths.total(),
                coherence: timers.coherence.total(),
                simplify: timers.simplify.total(),
                hatching: timers.hatching.total(),
                sketches: timers.sketches.total(),
                strokes: timers.strokes.total(),
            },
            errors: errors.take(),
            warnings: signals.warnings.take(),
            clock: self.moment.clock,
            feeds_read: signals.feeds_read.take(),
        }
    }
}
