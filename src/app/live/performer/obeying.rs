//! What the thread that draws does on each cue.

use std::time::Instant;

use glam::{vec2, vec3};

use crate::app::live::RenderMessage;
use crate::app::live::frame_journal::FrameJournal;
use crate::app::live::messages::Probe;
use crate::app::protocol::Reply;
use crate::base::diagnostic::Diagnostic;
use crate::engine::scene::CameraOffset;

use super::RenderLoop;

/// Degrees of orbit for a drag across the window's height.
const ORBIT_DEGREES: f32 = 200.0;
/// Doublings of the distance for a notch of the wheel, and the most either way.
const ZOOM_STEP: f32 = 0.12;
const ZOOM_RANGE: f32 = 6.0;

impl RenderLoop<'_> {
    pub(super) fn obey(&mut self, cue: RenderMessage) {
        self.rest.stir();
        match cue {
            RenderMessage::Show(arrival) => self.receive(arrival),
            RenderMessage::Split(other) => self.other = other,
            RenderMessage::Preview(show) => self.set_preview(show),
            RenderMessage::Gesture(gesture) => self.make(gesture),
            RenderMessage::Journal(journal, resumption) => {
                self.journal = journal.map(FrameJournal::new);
                self.restored = resumption.frame;
                self.conductor.desk.resumes_sound_at = resumption.sound_seconds;
                if self.restored.is_some() {
                    self.begin();
                    self.post();
                }
            }
            RenderMessage::Take(writer, waiting) => {
                self.switch_take(writer.map(|writer| *writer), waiting)
            }
            RenderMessage::Note(line) => self.write_take(|take| take.add_text(&line)),
            RenderMessage::Trace(file) => self.trace = Some(file),
            RenderMessage::Play(played) => self.play(*played),
            RenderMessage::Probe(
                Probe::Step(..0) | Probe::Rewind(_) | Probe::Replay(_) | Probe::LastPop,
                waiting,
            ) if self.take.is_some() => self.hub.reply(
                Reply::error(
                    &Diagnostic::error("a take cannot go back in time").hint(":take ends it"),
                ),
                waiting,
            ),
            RenderMessage::Pipelines(pipelines) => self.output.set_pipelines(*pipelines),
            RenderMessage::Place(window, placement) => self.output.place(window, placement),
            RenderMessage::SecondWindow(second) => {
                if let Err(error) = self.output.set_second_window(second.map(|second| *second)) {
                    self.hub.reply(Reply::failure(&error), None);
                }
            }
            RenderMessage::Recentre(waiting) => self.hub.reply(self.recentre(), waiting),
            RenderMessage::Orbit(drag) => self
                .transport
                .steer(|nudge| nudge.orbit += drag * vec2(-ORBIT_DEGREES, ORBIT_DEGREES)),
            RenderMessage::Pan(drag) => self.pan(drag),
            RenderMessage::Zoom(notches) => self.transport.steer(|nudge| {
                nudge.retreat = (nudge.retreat - ZOOM_STEP * notches).clamp(-ZOOM_RANGE, ZOOM_RANGE)
            }),
            RenderMessage::Inked => self.hub.easel().dry(),
            RenderMessage::ResetView => self
                .transport
                .steer(|nudge| *nudge = CameraOffset::default()),
            RenderMessage::TogglePause => self.transport.toggle_pause(self.is_inspecting()),
            RenderMessage::Screenshot(path, waiting) => {
                self.hub.reply(self.screenshot(path), waiting)
            }
            RenderMessage::Record(path, waiting) => self.toggle_recording(path, waiting),
            RenderMessage::Probe(probe, waiting) => self.hub.reply(self.answer(probe), waiting),
            RenderMessage::Stir | RenderMessage::Stop => {}
        }
    }

    /// What lies at the scene's centre follows the pointer.
    fn pan(&mut self, drag: glam::Vec2) {
        let eye = self.view().drawing.eye;
        let radii = eye.point_size(eye.position().length()) * eye.extent.y;
        let shift = eye
            .scene_from_eye
            .transform_vector3(vec3(-drag.x, drag.y, 0.0))
            * radii;
        self.transport.steer(|nudge| nudge.shift += shift);
    }

    fn answer(&mut self, probe: Probe) -> Reply {
        self.recast();
        let reply = self.probe(probe);
        self.note_frames();
        // The time that this took is no part of the show.
        self.last_frame = Instant::now();
        self.post();
        reply
    }
}
