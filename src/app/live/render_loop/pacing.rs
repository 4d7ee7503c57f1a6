//! Times the frames, and stops drawing a picture that does not change, so that a paused scene
//! costs next to nothing.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use crate::app::live::sketch_editor::TimedState;
use crate::app::protocol::status::FrameStats;
use crate::engine::look::WarpMethod;
use crate::engine::pipeline::EyeView;

/// While idle, the control inputs are polled this often. A message ends the idling at once.
const IDLE_INTERVAL: Duration = Duration::from_millis(50);
/// A change is drawn this many times, since a window may drop a frame or two while it is
/// reconfigured.
const FRAMES_PER_CHANGE: u8 = 3;
/// The weight of each new frame in the moving averages of the status line.
const SMOOTHING: f32 = 0.1;

/// The timing of the frames.
pub struct FramePacer {
    /// The least time between frames, if the monitor does not set it.
    pub min_interval: Option<Duration>,
    /// When the latest frame started.
    pub frame_start: Instant,
    pub stats: FrameStats,
    pub idle: IdleDetector,
}

impl FramePacer {
    pub fn new(min_interval: Option<Duration>) -> Self {
        Self {
            min_interval,
            frame_start: Instant::now(),
            stats: FrameStats::default(),
            idle: IdleDetector::default(),
        }
    }

    /// Starts a frame, and returns the time since the last one started.
    pub fn start_frame(&mut self) -> Duration {
        let previous_start = self.frame_start;
        self.frame_start = Instant::now();
        self.frame_start - previous_start
    }

    /// Adds a frame that was drawn to the statistics.
    pub fn record_frame(
        &mut self,
        work: Duration,
        interval: Duration,
        warp_method: Option<WarpMethod>,
    ) {
        self.stats = FrameStats {
            frames_drawn: self.stats.frames_drawn + 1,
            work: moving_average(self.stats.work, work),
            interval: moving_average(self.stats.interval, interval),
            warp_method,
        };
    }
}

fn moving_average(average: Duration, sample: Duration) -> Duration {
    if average.is_zero() {
        sample
    } else {
        average.mul_f32(1.0 - SMOOTHING) + sample.mul_f32(SMOOTHING)
    }
}

/// Everything besides the view that the picture depends on, and that can change with no message.
#[derive(Default, PartialEq)]
pub struct PictureInputs {
    pub picture_area: [u16; 2],
    pub picked_path: Option<u64>,
    pub editor: TimedState,
}

/// Notices when the picture has stopped changing.
#[derive(Default)]
pub struct IdleDetector {
    last_view: Weak<EyeView>,
    last_inputs: PictureInputs,
    frames_to_draw: u8,
    is_idle: bool,
}

impl IdleDetector {
    /// Has the next few frames drawn, whether or not they differ.
    pub fn wake(&mut self) {
        self.frames_to_draw = FRAMES_PER_CHANGE;
        self.is_idle = false;
    }

    pub fn is_idle(&self) -> bool {
        self.is_idle
    }

    /// Lengthens the time between frames while the picture is idle.
    pub fn stretch(&self, interval: Duration) -> Duration {
        if self.is_idle {
            interval.max(IDLE_INTERVAL)
        } else {
            interval
        }
    }

    /// Returns whether this frame must be drawn. Call it once a frame.
    pub fn needs_drawing(
        &mut self,
        view: &Arc<EyeView>,
        inputs: PictureInputs,
        draws_every_frame: bool,
    ) -> bool {
        let view = Arc::downgrade(view);
        if draws_every_frame || !self.last_view.ptr_eq(&view) || self.last_inputs != inputs {
            self.last_view = view;
            self.last_inputs = inputs;
            self.wake();
        }
        self.is_idle = self.frames_to_draw == 0;
        self.frames_to_draw = self.frames_to_draw.saturating_sub(1);
        !self.is_idle
    }
}
