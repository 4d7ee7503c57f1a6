//! How the render loop handles each [`RenderMessage`], between two frames.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Instant;

use glam::{Vec2, vec2, vec3};

use super::{RenderLoop, capture};
use crate::app::live::control_inputs::midi_learn::MidiLearn;
use crate::app::protocol::Reply;
use crate::app::protocol::actions::{InspectAction, SPEED_RANGE, StageAction};
use crate::app::protocol::messages::{
    RenderMessage, ReplyTo, ResumePoint, ShowUpdate, VersionedShow, WorkerMessage,
};
use crate::base::diagnostic::Diagnostic;
use crate::engine::pipeline::Transition;
use crate::engine::scene::CameraOffset;
use crate::session::take::{PlayedFrame, TakeLine, TakeWriter};

/// Degrees of orbit for a drag across the window's height.
const ORBIT_DEGREES: f32 = 200.0;
/// Doublings of the camera's distance for a notch of the wheel.
const ZOOM_PER_NOTCH: f32 = 0.12;
/// The most doublings or halvings of the camera's distance.
const MAX_ZOOM: f32 = 6.0;

impl RenderLoop<'_> {
    /// Handles one message, and returns whether the loop goes on.
    pub(super) fn handle(&mut self, message: RenderMessage) -> ControlFlow<()> {
        self.pacer.idle.wake();
        match message {
            RenderMessage::Show(update) => self.schedule_show(update),
            RenderMessage::Split(split) => self.scheduler.split = split,
            RenderMessage::Preview(show) => self.set_preview(show),
            RenderMessage::Stage(action) => self.run_stage_action(action),
            RenderMessage::Inspect(action, reply_to) => {
                let reply = self.run_inspect_action(action);
                self.channels.reply(reply, reply_to);
            }
            RenderMessage::TogglePause => self.transport.toggle_pause(self.is_inspecting()),

            RenderMessage::Journal(journal, resume_point) => {
                self.log.set_journal(journal);
                self.resume_at(*resume_point);
            }
            RenderMessage::Take(writer, reply_to) => {
                let reply = self.switch_take(writer.map(|writer| *writer));
                self.channels.reply(reply, reply_to);
            }
            RenderMessage::TakeLine(text) => self.log.add_text_to_take(&text),
            RenderMessage::Trace(file) => self.log.set_trace(file),
            RenderMessage::ReplayFrame(played) => self.show_replayed_frame(*played),

            RenderMessage::Pipelines(pipelines) => self.output.set_pipelines(*pipelines),
            RenderMessage::WindowPlaced(number, placement) => {
                self.output.set_placement(number, placement)
            }
            RenderMessage::SecondWindow(window) => {
                if let Err(error) = self.output.set_second_window(window.map(|window| *window)) {
                    self.channels.reply(Reply::failure(&error), None);
                }
            }
            RenderMessage::Screenshot(path, reply_to) => {
                let overlaid = self.overlaid_drawings();
                let panes = overlaid.over(&self.transport);
                let reply = capture::screenshot(path, &mut self.output, &panes, self.channels);
                self.channels.reply(reply, reply_to);
            }
            RenderMessage::Stream(argument, reply_to) => {
                let reply = self.switch_stream(&argument);
                self.channels.reply(reply, reply_to);
            }
            RenderMessage::Record(path, reply_to) => self.toggle_recording(path, reply_to),

            RenderMessage::Orbit(drag) => {
                let degrees = drag * vec2(-ORBIT_DEGREES, ORBIT_DEGREES);
                self.transport.move_camera(|offset| offset.orbit += degrees);
            }
            RenderMessage::Hover(position) => {
                let [width, height] = self.transport.request().size.map(|side| side as f32);
                let fractions = position * vec2(height / width, 1.0);
                self.inputs.controls.mouse =
                    ((2.0 * fractions - 1.0) * vec2(1.0, -1.0)).clamp(-Vec2::ONE, Vec2::ONE);
            }
            RenderMessage::Pan(drag) => self.pan(drag),
            RenderMessage::Zoom(notches) => self.transport.move_camera(|offset| {
                offset.retreat =
                    (offset.retreat - ZOOM_PER_NOTCH * notches).clamp(-MAX_ZOOM, MAX_ZOOM);
            }),
            RenderMessage::ResetView => self
                .transport
                .move_camera(|offset| *offset = CameraOffset::default()),
            RenderMessage::Recentre(reply_to) => {
                let reply = match self.inputs.head_tracker.recentre() {
                    Ok(()) => {
                        Reply::line("the current head position now counts as the viewer's position")
                    }
                    Err(error) => Reply::error(&error),
                };
                self.channels.reply(reply, reply_to);
            }

            RenderMessage::StrokeHandled => self.canvas.confirm_stroke(),
            RenderMessage::Notice(message) => self.canvas.show_notice(&message),
            RenderMessage::Redraw => {}
            RenderMessage::Stop => return ControlFlow::Break(()),
        }
        ControlFlow::Continue(())
    }

    fn schedule_show(&mut self, update: ShowUpdate) {
        let is_rescue = update.is_rescue;
        self.transport.announce_show(&update.next.show);
        self.scheduler
            .schedule(update, self.transport.beat(), self.inputs.beats_per_bar());
        if is_rescue {
            if self.transport.request().darkness > 0.0 {
                self.toggle_blackout();
            }
            self.transport.is_frozen = false;
        }
        self.start_show_if_due(0.0);
    }

    fn set_preview(&mut self, next: Option<VersionedShow>) {
        if let Some(next) = next {
            self.log.start_show(next.version);
            self.preview.set_show(next.show, &self.transport);
        } else {
            self.preview.close();
            self.inputs.expire_feeds_read();
        }
    }

    fn resume_at(&mut self, point: ResumePoint) {
        self.resumed_frame = point.frame;
        self.inputs.controls.sound.resume_seconds = point.sound_seconds;
        if self.resumed_frame.is_some() {
            self.restart_transport();
            self.publish_status();
        }
    }

    fn run_stage_action(&mut self, action: StageAction) {
        match action {
            StageAction::Tap(at) => self.tap_tempo(at),
            StageAction::Nudge(beats) => self.transport.metronome.nudge(beats),
            StageAction::Blackout => self.toggle_blackout(),
            StageAction::Freeze => self.transport.toggle_freeze(),
            StageAction::Learn(code) => {
                self.inputs.controls.midi_learn = Some(MidiLearn::new(code));
                self.channels.inform("move a MIDI control, or play a note");
            }
            StageAction::LearnNudging => {
                self.inputs.controls.midi_learn = Some(MidiLearn::for_nudging());
                self.channels
                    .inform("turn the MIDI knob that is to nudge numbers");
            }
            StageAction::Drill => self.output.destroy_device(),
        }
    }

    fn tap_tempo(&mut self, at: Instant) {
        let since_frame = at.saturating_duration_since(self.pacer.frame_start);
        let beat =
            self.transport.beat() + self.transport.metronome.beats_in(since_frame.as_secs_f64());
        if let Some(tempo) = self.transport.metronome.tap(at, beat) {
            self.channels
                .send_to_worker(WorkerMessage::TappedTempo(tempo));
        }
    }

    fn toggle_blackout(&mut self) {
        self.update_setup();
        self.transport.toggle_blackout();
        self.log_new_frames();
    }

    /// Shifts the camera so that what lies at the scene's centre follows the pointer.
    fn pan(&mut self, drag: Vec2) {
        let eye = self.transport.view().drawing.eye;
        let window_height = eye.point_size(eye.position().length()) * eye.extent.y;
        let direction = eye
            .scene_from_eye
            .transform_vector3(vec3(-drag.x, drag.y, 0.0));
        self.transport
            .move_camera(|offset| offset.shift += direction * window_height);
    }

    /// Runs `action`, and publishes the status before the reply goes out.
    fn run_inspect_action(&mut self, action: InspectAction) -> Reply {
        if action.goes_back_in_time() && self.log.has_take() {
            let error =
                Diagnostic::error("you cannot go back in time while a take is being recorded")
                    .hint("type :take to end the take");
            return Reply::error(&error);
        }
        self.update_setup();
        let reply = self.inspect(action);
        self.log_new_frames();
        // The time that this took is no part of the show.
        self.pacer.frame_start = Instant::now();
        self.publish_status();
        reply
    }

    fn inspect(&mut self, action: InspectAction) -> Reply {
        match action {
            InspectAction::Step(frames @ 1..) => {
                // One by one, since the trace reads each frame while it is the newest.
                for _ in 0..frames {
                    self.transport.step(1);
                    self.log_new_frames();
                }
            }
            InspectAction::Step(frames) => self.transport.step(frames),
            InspectAction::Rewind(seconds) => self.transport.rewind(seconds),
            InspectAction::Speed(speed) => self.transport.speed = speed,
            InspectAction::ScaleSpeed(factor) => {
                let [slowest, fastest] = SPEED_RANGE;
                self.transport.speed = (self.transport.speed * factor).clamp(slowest, fastest);
            }
            InspectAction::Replay(seconds) => {
                if !self.transport.replay(seconds) {
                    return Reply::line("there are not enough frames before this one to replay");
                }
            }
            InspectAction::LastPop => {
                return self
                    .inspector
                    .go_to_last_pop(&mut self.transport, self.channels);
            }
            InspectAction::Pick(choice) => {
                let settings = self.overlays();
                return self.inspector.pick(
                    choice,
                    self.transport.view(),
                    &settings,
                    self.channels,
                );
            }
            InspectAction::Magnify => {
                let change = self
                    .inspector
                    .toggled_zoom(&self.transport, &self.overlays());
                self.channels
                    .send_to_worker(WorkerMessage::ChangeSetting(change));
            }
        }
        Reply::default()
    }

    /// Ends any take that is running, and starts one with `writer`.
    ///
    /// The lines start anew with a take, since it cannot hold all that led to their patterns.
    fn switch_take(&mut self, writer: Option<TakeWriter>) -> Reply {
        let lines = self.log.replace_take(writer);
        if self.log.has_take()
            && let Some(version) = self.scheduler.skip_transition()
        {
            let memory = self.transport.buffer.memory();
            self.log.add_to_take(&TakeLine::Enter {
                command_count: version,
                transition: Transition::CUT,
            });
            self.log.add_to_take(&TakeLine::Begin(memory.clone()));
            self.update_setup();
            self.transport
                .restart_from(self.transport.request().clone(), memory);
            self.log_new_frames();
        }
        self.publish_status();
        Reply::lines(lines)
    }

    fn show_replayed_frame(&mut self, played: PlayedFrame) {
        self.scheduler.set_replayed_show(played.show);
        self.is_replaying_take = true;
        self.update_setup();
        match played.memory {
            Some(memory) => self.transport.restart_from(played.request, memory),
            None => self.transport.play(played.request),
        }
        self.log_new_frames();
    }

    fn switch_stream(&mut self, argument: &str) -> Reply {
        if argument.is_empty() {
            if self.capture.stop_stream() {
                return Reply::line("the stream has stopped");
            }
            let error = Diagnostic::error("no stream is running");
            return Reply::error(&error.hint("for example :stream udp://127.0.0.1:5000"));
        }
        let overlaid = self.overlaid_drawings();
        let panes = overlaid.over(&self.transport);
        let started = self
            .capture
            .start_stream(argument, &mut self.output, &panes, self.channels);
        started.unwrap_or_else(|error| Reply::failure(&error))
    }

    fn toggle_recording(&mut self, path: Option<PathBuf>, reply_to: ReplyTo) {
        if !self.capture.is_recording() {
            let overlaid = self.overlaid_drawings();
            let panes = overlaid.over(&self.transport);
            let reply = self
                .capture
                .start_recording(path, &mut self.output, &panes, self.channels);
            self.channels.reply(reply, reply_to);
        } else if path.is_some() {
            let error = Diagnostic::error("a recording is running; :record alone ends it");
            self.channels.reply(Reply::error(&error), reply_to);
        } else {
            self.capture.stop_recording(reply_to);
        }
    }
}
