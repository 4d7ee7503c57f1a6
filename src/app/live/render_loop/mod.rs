//! The render loop: the thread that computes and draws frames.
//!
//! It owns what outlives every reload: the clock, the mouse's offset to the camera, and the state
//! of the lines. [`RenderLoop`] only coordinates. Each part below owns its state and has one job,
//! [`RenderLoop::run_frame`] is the order of a frame, and `dispatch` handles the messages between
//! frames.

mod adaptive_quality;
mod capture;
pub mod deform_selector;
mod dispatch;
mod frame_journal;
mod frame_log;
mod inputs;
mod inspector;
mod pacing;
mod preview;
mod scheduler;

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;

use super::Channels;
use super::control_inputs::network_consent::NetworkConsent;
use super::output::Output;
use super::sketch_editor::{Canvas, Tool};
use super::transport::Transport;
use super::transport::rewind_buffer::FrameSetup;
use crate::app::protocol::messages::{RenderMessage, WindowMessage};
use crate::app::protocol::status::{ErrorSource, Panel, RenderStatus};
use crate::app::protocol::windows::WindowArrangement;
use crate::base::diagnostic::Diagnostic;
use crate::base::panics::catch_panic;
use crate::engine::inspect;
use crate::engine::look::{Clock, Inspect, Moment, Screen, SignalMemory, Stereo, StereoMode};
use crate::engine::pipeline::Request;
use crate::session::take::{RunEvent, TakeLine};
use adaptive_quality::{AdaptiveQuality, FrameLoad};
use capture::Capture;
use deform_selector::{Deform, DeformSelector};
use frame_log::FrameLog;
use inputs::InputPoller;
use inspector::{Inspector, OverlaidDrawings};
use pacing::{FramePacer, PictureInputs};
use preview::Preview;
use scheduler::TransitionScheduler;

/// The least height in pixels at which frames are computed where there is no window. A terminal's
/// dots are far too coarse to measure a pop in.
const HEADLESS_HEIGHT: u32 = 720;
/// A stream of messages delays a frame by at most this long.
const MAX_FRAME_DELAY: Duration = Duration::from_millis(50);

/// The options that decide how frames keep up.
#[derive(Clone, Copy)]
pub struct FrameRateOptions {
    pub deform: Deform,
    /// The time between frames at the highest rate. `None` follows the monitor.
    pub min_interval: Option<Duration>,
    /// The time between frames beyond which the quality is lowered. `None` never lowers it.
    pub max_interval: Option<Duration>,
}

/// The parts of the render loop.
struct RenderLoop<'a> {
    channels: &'a Arc<Channels>,
    scheduler: TransitionScheduler,
    inputs: InputPoller,
    transport: Transport,
    preview: Preview,
    inspector: Inspector,
    canvas: Canvas,
    output: Output,
    capture: Capture,
    log: FrameLog,
    pacer: FramePacer,
    quality: AdaptiveQuality,
    deform: DeformSelector,
    /// The frame at which a restored run resumes.
    resumed_frame: Option<(Request, SignalMemory)>,
    /// Whether the frames come from a take, and not from the clock.
    is_replaying_take: bool,
    /// The arrangement that the windows were last sent.
    arrangement: WindowArrangement,
}

/// Draws frames until [`RenderMessage::Stop`] comes.
pub fn run(
    output: Output,
    options: FrameRateOptions,
    consent: NetworkConsent,
    channels: &Arc<Channels>,
    inbox: &Receiver<RenderMessage>,
) {
    let mut render_loop = RenderLoop::new(output, options, consent, channels);
    // The waiting messages come first: even the first picture must be of the restored moment.
    let mut flow = inbox
        .try_iter()
        .take(inbox.len())
        .try_for_each(|message| render_loop.handle(message));
    while flow.is_continue() {
        render_loop.run_frame();
        flow = render_loop.handle_until_next_frame(inbox);
    }
    render_loop.capture.finish();
}

impl<'a> RenderLoop<'a> {
    fn new(
        output: Output,
        options: FrameRateOptions,
        consent: NetworkConsent,
        channels: &'a Arc<Channels>,
    ) -> Self {
        let show = channels.status.worker().show.clone();
        let setup = FrameSetup {
            shows: vec![show.clone()],
            size: output.pane_size(channels, 1),
        };
        let frame_budget = if output.has_window() {
            options.max_interval
        } else {
            None
        };
        Self {
            channels,
            scheduler: TransitionScheduler::new(show),
            inputs: InputPoller::new(consent),
            transport: Transport::new(setup),
            preview: Preview::default(),
            inspector: Inspector::default(),
            canvas: Canvas::default(),
            output,
            capture: Capture::default(),
            log: FrameLog::new(channels.clone()),
            pacer: FramePacer::new(options.min_interval),
            quality: AdaptiveQuality::new(frame_budget),
            deform: DeformSelector::new(options.deform),
            resumed_frame: None,
            is_replaying_take: false,
            arrangement: WindowArrangement::default(),
        }
    }

    /// Handles messages until the next frame is due, and those that wait even if it is overdue.
    fn handle_until_next_frame(&mut self, inbox: &Receiver<RenderMessage>) -> ControlFlow<()> {
        let interval = self.target_interval();
        let due = self.pacer.frame_start + interval;
        let latest = due.max(Instant::now()) + MAX_FRAME_DELAY;
        let frame_start = self.pacer.frame_start;
        while Instant::now() < latest {
            let deadline = frame_start + self.pacer.idle.stretch(interval);
            let Ok(message) = inbox.recv_deadline(deadline) else {
                break;
            };
            self.handle(message)?;
        }
        ControlFlow::Continue(())
    }

    /// One frame: reads the inputs, advances the clock, draws, and publishes the status.
    fn run_frame(&mut self) {
        let interval = self.pacer.start_frame();
        let seconds = interval.as_secs_f32();
        let is_inspecting = self.is_inspecting();
        let ports_before = self.inputs.consent.granted();

        if !self.is_replaying_take {
            self.read_inputs(seconds, is_inspecting);
        }
        self.update_setup();
        self.update_screen();

        let is_clock_stopped = self.is_clock_held();
        let mut replay_report = None;
        if !self.is_replaying_take {
            replay_report = self
                .transport
                .tick(seconds, is_clock_stopped, is_inspecting);
        }
        self.update_deform_backend();
        self.log_new_frames();
        for notice in &self.transport.buffer.current.notices {
            if self.scheduler.is_new_notice(notice) {
                self.channels.warn(notice);
            }
        }
        if !is_inspecting {
            self.inspector.picked = None;
        }

        self.draw_if_needed(interval);
        let drawing_time = self.pacer.frame_start.elapsed();
        self.inputs.controls.note_drawing_time(drawing_time);

        let faults = self.transport.buffer.current.faults.clone();
        self.channels.set_errors(ErrorSource::Closures, faults);
        self.publish_status();
        if let Some(report) = replay_report {
            self.channels.inform(report);
        }
        self.log.end_frame(self.target_interval());
        let ports = self.inputs.consent.granted();
        if ports != ports_before {
            self.log.note_in_journal(RunEvent::Network(ports));
        }
    }

    /// The time from one frame to the next, if frames keep up.
    fn target_interval(&self) -> Duration {
        self.pacer.min_interval.unwrap_or(self.output.interval())
    }

    fn overlays(&self) -> Inspect {
        self.scheduler
            .show()
            .overlays(self.transport.request().time)
    }

    fn has_inspector_panel(&self) -> bool {
        matches!(
            self.channels.status.panel(),
            Some(Panel::Line | Panel::Charts)
        )
    }

    /// Whether the user is inspecting the lines, with a panel, the tool or an overlay.
    fn is_inspecting(&self) -> bool {
        self.has_inspector_panel()
            || self.channels.editor.latest().tool == Tool::Inspect
            || inspect::is_any_on(&self.overlays())
    }

    /// Whether the clock waits: for the first show to load, or for the pen.
    fn is_clock_held(&self) -> bool {
        !self.scheduler.has_started() || self.channels.editor.latest().stops_clock()
    }

    /// Prepares a frame that comes `seconds` after the last: its feeds, tempo, quality and show.
    fn read_inputs(&mut self, seconds: f32, is_inspecting: bool) {
        let now = self.pacer.frame_start;
        let show = self.scheduler.show();
        self.inputs.poll(
            show,
            &mut self.transport,
            &self.preview,
            seconds,
            now,
            self.channels,
        );

        // A picture that is being studied or drawn on is worth more than the frame rate.
        let needs_full_quality = self.transport.is_paused
            || is_inspecting
            || self.channels.editor.latest().tool.is_sketching();
        let coarseness = if needs_full_quality {
            0
        } else {
            self.quality.coarseness
        };
        self.transport
            .set_inputs(&self.inputs.controls.feeds, coarseness, is_inspecting);
        self.transport.favours_speed = !needs_full_quality;
        self.transport.set_deform_backend(self.deform.backend());

        if let Some((samples, rate)) = self.inputs.controls.sound.frame_samples.take() {
            self.log.add_sound(&samples, rate, now);
        }
        let clock_step = self.transport.unless_paused(seconds) * f64::from(self.transport.speed);
        self.start_show_if_due(clock_step);
    }

    /// Starts the pending show, if its beat comes within `seconds`.
    fn start_show_if_due(&mut self, seconds: f64) {
        let is_first = !self.scheduler.has_started();
        let is_clock_stopped = self.transport.is_paused || self.is_clock_held();
        let Some((next, transition)) =
            self.scheduler
                .take_due(&self.transport, seconds, is_clock_stopped)
        else {
            return;
        };
        let version = next.version;
        self.log.start_show(version);
        self.scheduler.start(next, transition);
        self.log.add_to_take(&TakeLine::Enter {
            command_count: version,
            transition,
        });
        self.inputs.expire_feeds_read();
        self.quality.reset_for_new_show();
        if is_first {
            self.restart_transport();
        }
    }

    /// Starts the clock again at 0, or where a restored run resumes. Pause and camera offset stay.
    fn restart_transport(&mut self) {
        let is_paused = self.transport.is_paused;
        let camera_offset = self.transport.request().camera_offset;
        self.transport = Transport::new(self.wanted_setup());
        self.transport.is_paused = is_paused;
        self.transport.move_camera(|offset| *offset = camera_offset);
        if let Some((request, memory)) = self.resumed_frame.clone() {
            // The signals hold these values until something comes in.
            self.inputs.controls.feeds = request.feeds.clone();
            self.transport.restart_from(
                Request {
                    darkness: 0.0,
                    ..request
                },
                memory,
            );
        }
    }

    /// The shows and the size that the next frame should be computed with.
    fn wanted_setup(&self) -> FrameSetup {
        let shows = self.scheduler.pane_shows();
        let size = self.output.pane_size(self.channels, shows.len() as u32);
        let supersampling = if self.output.has_window() {
            1
        } else {
            HEADLESS_HEIGHT.div_ceil(size[1])
        };
        FrameSetup {
            shows,
            size: size.map(|side| side * supersampling),
        }
    }

    /// Hands the transport any change of the shows or of the size.
    fn update_setup(&mut self) {
        let setup = self.wanted_setup();
        if setup != *self.transport.setup() {
            let holds_frame =
                self.is_inspecting() && !self.channels.editor.latest().tool.is_sketching();
            self.transport.set_setup(setup, holds_frame);
        }
    }

    /// Applies the `screen()` and `stereo()` settings to head tracking, the windows and the editor.
    fn update_screen(&mut self) {
        // The frame itself reports the closures that fail.
        let ignored_faults = RefCell::default();
        let moment = Moment::new(self.transport.request().time, &ignored_faults);
        let look = &self.scheduler.show().look;
        let mut screen: Screen = look.read(None, moment);
        let stereo: Stereo = look.read(None, moment);
        if !self.is_replaying_take {
            let head = self.inputs.poll_head(&mut screen, look, self.channels);
            // A head never keeps still, and would wipe the frames that are being inspected.
            let holds_frame = self.transport.buffer.is_rewound()
                || (self.transport.is_paused && self.is_inspecting());
            if !holds_frame {
                self.transport.move_camera(|offset| offset.head = head);
            }
        }
        let arrangement = WindowArrangement::new(&screen, &stereo, self.preview.is_open());
        if arrangement != self.arrangement {
            self.arrangement = arrangement;
            self.channels
                .send_to_windows(WindowMessage::Arrange(arrangement));
        }
        self.canvas.set_screen(&screen, self.transport.setup().size);
        self.channels.canvas.publish(&self.canvas);
    }

    /// Tells the deform selector what the new frame cost.
    fn update_deform_backend(&mut self) {
        self.deform.free_unused();
        if self.transport.new_requests.is_empty() || self.is_replaying_take {
            return;
        }
        let buffer = &self.transport.buffer;
        if let Some(warning) = self
            .deform
            .record_frame(buffer.deformed_triangles(), buffer.current.timings.paths)
        {
            self.channels.warn(&warning);
        }
    }

    /// Writes the frames that were computed since the last call to the trace, take and journal.
    fn log_new_frames(&mut self) {
        let now = self.pacer.frame_start;
        self.log.add_new_frames(&mut self.transport, now);
        if self.scheduler.has_started() {
            self.log.update_journal(
                &self.transport,
                self.inputs.controls.sound.file_seconds(),
                now,
            );
        }
    }

    /// Draws the frame, unless the picture is idle. A panic while drawing counts as a lost device.
    fn draw_if_needed(&mut self, interval: Duration) {
        let work = match self.output.recover(self.channels) {
            Err(error) => Err(error),
            Ok(()) if !self.needs_drawing() => return,
            Ok(()) => catch_panic(|| self.draw()).unwrap_or_else(|| Err(self.output.drop_device())),
        };
        self.record_frame_cost(work, interval);
    }

    fn needs_drawing(&mut self) -> bool {
        let view = self.transport.view();
        let inputs = PictureInputs {
            picture_area: self.channels.status.picture_area(),
            picked_path: self.inspector.picked,
            editor: self.channels.editor.latest().timed_state(&self.canvas),
        };
        let is_running = !self.transport.is_paused && !self.is_replaying_take;
        let draws_every_frame = view.drawing.eye_setup.display.layout.mode
            == StereoMode::FrameSequential
            || self.output.wants_missed_frame()
            || self.capture.is_recording()
            || self.capture.is_streaming()
            || self.preview.is_open()
            || is_running;
        self.pacer
            .idle
            .needs_drawing(view, inputs, draws_every_frame)
    }

    /// For each pane and eye, the frame with the inspector's overlays, if it has any.
    fn overlaid_drawings(&self) -> OverlaidDrawings {
        let settings = self.overlays();
        let caption = self.scheduler.split.as_ref().map(|split| &*split.caption);
        self.inspector.draw_overlays(
            &self.transport,
            &settings,
            caption,
            self.output.has_window(),
        )
    }

    /// Draws the current frame. Returns the frame's work so far, without any wait for the monitor.
    fn draw(&mut self) -> anyhow::Result<Duration> {
        let overlaid = self.overlaid_drawings();
        let preview = self.preview.compute_frame(self.transport.request());
        let mut panes = overlaid.over(&self.transport);
        // A frame from the rewind buffer may have played at a lower resolution than a pause allows.
        let mut sharpened = Vec::new();
        if self.transport.is_paused && panes[0][0].post_process.coarseness > 0 {
            sharpened.extend(
                panes
                    .iter()
                    .flatten()
                    .map(|drawing| drawing.at_full_resolution()),
            );
        }
        for (shown, sharp) in panes.iter_mut().flatten().zip(&sharpened) {
            *shown = sharp;
        }
        let frame_number = self.transport.buffer.cursor() as u64;
        self.capture
            .record_frame(&mut self.output, &panes, frame_number)?;

        // The editor's guides come after the recording, which must not show them.
        let window_size = self.output.pane_size(self.channels, 1);
        self.canvas
            .set_frame(self.transport.view().clone(), self.scheduler.show().clone());
        self.channels.canvas.publish(&self.canvas);
        let editor = self.channels.editor.latest();
        let mut with_guides = None;
        let mut window_overlay = None;
        if !self.channels.status.is_locked() {
            with_guides = editor.with_guides(&self.canvas, panes[0][0]);
            window_overlay = editor.window_overlay(&self.canvas, window_size);
        }
        if let Some(with_guides) = &with_guides {
            panes[0][0] = with_guides;
        }

        let computing = self.pacer.frame_start.elapsed();
        let preview = preview.as_ref().map(Vec::from_iter);
        let drawing = self
            .output
            .show(&panes, window_overlay.as_ref(), preview, self.channels)?;
        Ok(computing + drawing)
    }

    /// Passes on how long a frame took on the CPU, or why it could not be drawn.
    fn record_frame_cost(&mut self, cpu: anyhow::Result<Duration>, interval: Duration) {
        let is_at_adaptive_level = self.transport.request().coarseness == self.quality.coarseness
            && !self.transport.is_paused;
        let gpu = self.output.gpu_time();
        let mut errors = Vec::new();
        match &cpu {
            Ok(cpu) if is_at_adaptive_level => self.quality.record_frame(FrameLoad {
                interval,
                target_interval: self.target_interval(),
                cpu: *cpu,
                gpu,
            }),
            Ok(_) => {}
            Err(error) => {
                self.pacer.idle.wake();
                errors.push(Diagnostic::error(format!("{error:#}")));
            }
        }
        self.channels.set_errors(ErrorSource::Gpu, errors);
        let work = cpu.unwrap_or_default().max(gpu.unwrap_or_default());
        self.pacer
            .record_frame(work, interval, self.output.warp_method());
    }

    /// Publishes the render loop's part of the status.
    fn publish_status(&mut self) {
        let inspector_data = self
            .has_inspector_panel()
            .then(|| self.inspector.panel_data(&mut self.transport));
        let transport = &self.transport;
        let request = transport.request();
        self.channels.status.publish_render(RenderStatus {
            time: request.time,
            clock: request.beat.map(|(beat, tempo)| Clock {
                time: request.time,
                beat,
                tempo,
                meter: self.inputs.beats_per_bar(),
            }),
            is_paused: transport.is_paused,
            is_idle: self.pacer.idle.is_idle(),
            speed: transport.speed,
            frames_behind: transport.buffer.frames().end - transport.buffer.cursor() - 1,
            is_recording_film: self.capture.is_recording(),
            is_recording_take: self.log.has_take(),
            feeds: request.feeds.clone(),
            feeds_read: self.inputs.controls.feeds_read.iter().cloned().collect(),
            signal_memory: transport.buffer.memory(),
            indicators: self.indicators(),
            playing: self.scheduler.playing(),
            waiting: self.scheduler.waiting(transport.beat()),
            knob_steps: self.inputs.controls.nudging_knob.steps,
            stats: self.pacer.stats,
            inspector_data,
            terminal_picture: self.output.terminal_picture.clone(),
        });
    }

    /// The short notes of the status line.
    fn indicators(&self) -> Vec<String> {
        let request = self.transport.request();
        let deforms_on_gpu =
            request.deform_backend.is_some() && self.transport.buffer.deformed_triangles() > 0;
        let quality = adaptive_quality::describe(request.coarseness);
        let flags = [
            (request.darkness > 0.0, "BLACKOUT"),
            (self.transport.is_frozen, "FROZEN"),
            (self.preview.is_open(), "PREVIEW"),
            (self.scheduler.has_pending(), "waiting"),
            (self.inputs.controls.midi_learn.is_some(), "learning"),
            (self.channels.status.is_locked(), "locked"),
            (self.capture.is_streaming(), "● stream"),
            (self.scheduler.show().has_open_camera(), "● camera"),
            (self.log.has_take(), "● take"),
            (deforms_on_gpu, "GPU deforms"),
            (request.coarseness > 0, &quality),
        ];
        let mut indicators = Vec::new();
        for (is_set, text) in flags {
            if is_set {
                indicators.push(text.into());
            }
        }
        indicators.extend(self.inputs.controls.indicators());
        indicators.extend(self.inputs.head_tracker.indicator());
        indicators
    }
}
