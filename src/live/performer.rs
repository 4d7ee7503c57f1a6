//! The thread that draws. It owns what outlives every reload: the clock, the mouse's offset to the
//! camera, and the state of the lines.

use std::f32::consts::PI;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;

use super::hub::Trouble;
use super::output::Output;
use super::{Cue, Hub, Reply};
use crate::diagnostic::Diagnostic;
use crate::export;
use crate::pipeline::{self, Request, Show, State, View};
use crate::scene::{Bounds, Nudge};
use crate::stroke::Drawing;

/// Degrees of orbit for a drag across the window's height.
const ORBIT_DEGREES: f32 = 200.0;
/// Doublings of the distance for a notch of the wheel, and the most either way.
const ZOOM_STEP: f32 = 0.12;
const ZOOM_RANGE: f32 = 6.0;
/// When objects come and go, the camera glides to the new centre and radius at this rate a second.
const REFRAMING_RATE: f32 = 2.0 * PI;
/// The share of each new frame in the times that the status line shows.
const SMOOTHING: f32 = 0.1;
/// Naming a number of frames here makes the thread panic after them, to test what a crash leaves behind.
const CRASH_VARIABLE: &str = "INKLOOP_CRASH_AFTER_FRAMES";

struct Performer<'a> {
    hub: &'a Hub,
    output: Output,
    show: Arc<Show>,
    /// The clock stands at 0 until the first show has loaded.
    has_begun: bool,
    is_paused: bool,
    elapsed: Duration,
    last_frame: Instant,
    bounds: Bounds,
    nudge: Nudge,
    state: State,
    view: Arc<View>,
}

pub fn run(output: Output, hub: &Hub, cues: &Receiver<Cue>) {
    let crash_after: Option<u64> = std::env::var(CRASH_VARIABLE).ok().and_then(|frames| frames.parse().ok());
    let show = hub.board().show.clone();
    let mut performer = Performer {
        bounds: show.scene.bounds,
        has_begun: false,
        is_paused: false,
        elapsed: Duration::ZERO,
        last_frame: Instant::now(),
        nudge: Nudge::default(),
        state: State::default(),
        view: View { lines: Vec::new(), sketches: Vec::new(), drawing: Drawing::specimen(false) }.into(),
        hub,
        output,
        show,
    };
    for frame in 0.. {
        assert!(crash_after != Some(frame), "{CRASH_VARIABLE} asked for this");
        performer.draw();
        let due = performer.last_frame + performer.output.interval();
        // Cues that are waiting are taken even when the next frame is overdue.
        while let Ok(cue) = cues.recv_deadline(due) {
            if matches!(cue, Cue::Stop) {
                return;
            }
            performer.obey(cue);
        }
    }
}

impl Performer<'_> {
    fn obey(&mut self, cue: Cue) {
        match cue {
            Cue::Show(show) => self.present(show),
            Cue::Pipelines(pipelines) => self.output.set_pipelines(*pipelines),
            Cue::Resize(size) => self.output.resize(size),
            Cue::Orbit(drag) => self.nudge.orbit += drag * glam::vec2(-ORBIT_DEGREES, ORBIT_DEGREES),
            Cue::Pan(drag) => {
                // What lies at the scene's centre follows the pointer.
                let eye = &self.view.drawing.eye;
                let radii = eye.point_size(eye.position().length()) * eye.extent.y;
                self.nudge.shift +=
                    eye.scene_from_eye.transform_vector3(glam::vec3(-drag.x, drag.y, 0.0)) * radii;
            }
            Cue::Zoom(notches) => {
                self.nudge.retreat = (self.nudge.retreat - ZOOM_STEP * notches).clamp(-ZOOM_RANGE, ZOOM_RANGE)
            }
            Cue::Inked => self.hub.easel().dry(),
            Cue::ResetView => self.nudge = Nudge::default(),
            Cue::TogglePause => self.is_paused = !self.is_paused,
            Cue::Screenshot(path, waiting) => {
                let path = path.unwrap_or_else(|| export::unused_name("inkloop", "png"));
                let picture = self.output.picture(&self.view.drawing);
                let reply = match picture.and_then(|picture| export::save_new_png(&picture, &path)) {
                    Ok(()) => Reply::line(format!("saved {}", path.display())),
                    Err(error) => Reply::error(&Diagnostic::error(format!("{error:#}"))),
                };
                self.hub.reply(reply, waiting);
            }
            Cue::Stop => {}
        }
    }

    fn present(&mut self, show: Arc<Show>) {
        if !self.has_begun || self.show.scene.objects.is_empty() {
            self.bounds = show.scene.bounds;
        }
        (self.show, self.has_begun) = (show, true);
    }

    fn draw(&mut self) {
        let start = Instant::now();
        let interval = start - std::mem::replace(&mut self.last_frame, start);
        if self.has_begun && !self.is_paused && !self.hub.easel().holds_still() {
            self.elapsed += interval;
        }
        let (time, step) = (self.elapsed.as_secs_f64(), interval.as_secs_f32());
        self.bounds = self.bounds.towards(self.show.scene.bounds, 1.0 - (-REFRAMING_RATE * step).exp());
        let [width, height] = self.output.size(self.hub);
        let request = Request {
            time,
            step,
            aspect: width as f32 / height as f32,
            bounds: self.bounds,
            nudge: self.nudge,
        };
        let mut frame = pipeline::frame(&self.show, &request, &self.state);
        (self.state, self.view) = (frame.state, frame.views.swap_remove(0).into());
        let dressed = self.hub.easel().see(self.view.clone(), self.show.clone());
        let computed = start.elapsed();
        let shown =
            self.output.show(dressed.as_ref().unwrap_or(&self.view.drawing), [width, height], self.hub);
        self.hub.report(Trouble::Closures, frame.faults);
        self.hub.report(
            Trouble::Gpu,
            shown.as_ref().err().map(|error| Diagnostic::error(format!("{error:#}"))).into_iter().collect(),
        );
        let smooth = |old: Duration, new: Duration| {
            if old.is_zero() { new } else { old.mul_f32(1.0 - SMOOTHING) + new.mul_f32(SMOOTHING) }
        };
        let mut board = self.hub.board();
        board.frame_time = smooth(board.frame_time, computed + shown.unwrap_or_default());
        board.frame_interval = smooth(board.frame_interval, interval);
        (board.time, board.is_paused) = (time, self.is_paused);
    }
}
