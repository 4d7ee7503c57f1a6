//! The thread that draws. It owns what outlives every reload: the clock, the mouse's offset to the
//! camera, and the state of the lines.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use glam::{Vec2, vec2, vec3};

use super::findings::{CHART_SECONDS, Findings};
use super::hub::{Panel, Pick, Probe, Trouble};
use super::output::Output;
use super::recorder::Recorder;
use super::tape::{self, Cast};
use super::transport::{SPEEDS, Transport};
use super::{Cue, Hub, Reply};
use crate::diagnostic::{Diagnostic, printable};
use crate::export;
use crate::inspect::{self, Dressing};
use crate::look::Inspect;
use crate::pipeline::{Show, View};
use crate::scene::Nudge;
use crate::stroke::Drawing;

/// Degrees of orbit for a drag across the window's height.
const ORBIT_DEGREES: f32 = 200.0;
/// Doublings of the distance for a notch of the wheel, and the most either way.
const ZOOM_STEP: f32 = 0.12;
const ZOOM_RANGE: f32 = 6.0;
/// The share of each new frame in the times that the status line shows.
const SMOOTHING: f32 = 0.1;
/// A click finds a line that is this many points from it.
const CLICK_REACH: f32 = 24.0;
/// Naming a number of frames here makes the thread panic after them, to test what a crash leaves behind.
const CRASH_VARIABLE: &str = "INKLOOP_CRASH_AFTER_FRAMES";

struct Performer<'a> {
    hub: &'a Arc<Hub>,
    output: Output,
    transport: Transport,
    show: Arc<Show>,
    /// The show on the right of a split view, and its caption.
    other: Option<(Arc<Show>, String)>,
    /// The clock stands at 0 until the first show has loaded.
    has_begun: bool,
    last_frame: Instant,
    /// The id of a brush path, and the frame of the pop that was last gone to.
    picked: Option<u64>,
    pop_frame: Option<usize>,
    recorder: Option<Recorder>,
}

pub fn run(output: Output, hub: &Arc<Hub>, cues: &Receiver<Cue>) {
    let crash_after: Option<u64> = std::env::var(CRASH_VARIABLE).ok().and_then(|frames| frames.parse().ok());
    let show = hub.board().show.clone();
    let transport = Transport::new(Cast { shows: vec![show.clone()], size: output.pane_size(hub, 1) });
    let mut performer = Performer {
        has_begun: false,
        last_frame: Instant::now(),
        other: None,
        picked: None,
        pop_frame: None,
        recorder: None,
        hub,
        output,
        show,
        transport,
    };
    for frame in 0.. {
        assert!(crash_after != Some(frame), "{CRASH_VARIABLE} asked for this");
        performer.draw();
        let due = performer.last_frame + performer.output.interval();
        // Cues that are waiting are taken even when the next frame is overdue.
        while let Ok(cue) = cues.recv_deadline(due) {
            if matches!(cue, Cue::Stop) {
                return performer.stop_recording(None);
            }
            performer.obey(cue);
        }
    }
}

fn failure(error: &anyhow::Error) -> Reply {
    Reply::error(&Diagnostic::error(format!("{error:#}")))
}

impl Performer<'_> {
    fn view(&self) -> &Arc<View> {
        &self.transport.tape.shot.panes[0].view
    }

    fn overlays(&self) -> Inspect {
        self.show.overlays(self.transport.request().time)
    }

    fn is_inspecting(&self) -> bool {
        let has_panel = matches!(self.hub.board().panel, Some(Panel::Line | Panel::Charts));
        has_panel || self.hub.easel().is_inspecting() || inspect::is_any_on(&self.overlays())
    }

    fn obey(&mut self, cue: Cue) {
        match cue {
            Cue::Show(show, other) => self.present(show, other),
            Cue::Pipelines(pipelines) => self.output.set_pipelines(*pipelines),
            Cue::Resize(size) => self.output.resize(size),
            Cue::Orbit(drag) => {
                self.transport.steer(|nudge| nudge.orbit += drag * vec2(-ORBIT_DEGREES, ORBIT_DEGREES))
            }
            Cue::Pan(drag) => {
                // What lies at the scene's centre follows the pointer.
                let eye = self.view().drawing.eye;
                let radii = eye.point_size(eye.position().length()) * eye.extent.y;
                self.transport.steer(|nudge| {
                    nudge.shift += eye.scene_from_eye.transform_vector3(vec3(-drag.x, drag.y, 0.0)) * radii
                });
            }
            Cue::Zoom(notches) => self.transport.steer(|nudge| {
                nudge.retreat = (nudge.retreat - ZOOM_STEP * notches).clamp(-ZOOM_RANGE, ZOOM_RANGE)
            }),
            Cue::Inked => self.hub.easel().dry(),
            Cue::ResetView => self.transport.steer(|nudge| *nudge = Nudge::default()),
            Cue::TogglePause => self.transport.toggle_pause(self.is_inspecting()),
            Cue::Screenshot(path, waiting) => self.hub.reply(self.screenshot(path), waiting),
            Cue::Record(path, waiting) => self.toggle_recording(path, waiting),
            Cue::Probe(probe, waiting) => {
                self.recast();
                let reply = self.probe(probe);
                // The time that this took is no part of the show.
                self.last_frame = Instant::now();
                self.post();
                self.hub.reply(reply, waiting);
            }
            Cue::Stop => {}
        }
    }

    fn present(&mut self, show: Arc<Show>, other: Option<(Arc<Show>, String)>) {
        (self.show, self.other) = (show, other);
        if !std::mem::replace(&mut self.has_begun, true) {
            let (is_paused, nudge) = (self.transport.is_paused, self.transport.request().nudge);
            self.transport = Transport::new(self.cast());
            self.transport.is_paused = is_paused;
            self.transport.steer(|own| *own = nudge);
        }
    }

    fn cast(&self) -> Cast {
        let shows: Vec<_> =
            [&self.show].into_iter().chain(self.other.iter().map(|(show, _)| show)).cloned().collect();
        Cast { size: self.output.pane_size(self.hub, shows.len() as u32), shows }
    }

    fn recast(&mut self) {
        let cast = self.cast();
        if cast != *self.transport.cast() {
            self.transport.recast(cast, self.is_inspecting() && !self.hub.easel().is_sketching());
        }
    }

    fn probe(&mut self, probe: Probe) -> Reply {
        let transport = &mut self.transport;
        match probe {
            Probe::Step(frames) => transport.step(frames),
            Probe::Rewind(seconds) => transport.rewind(seconds),
            Probe::Speed(speed) => transport.speed = speed,
            Probe::Hasten(factor) => transport.speed = (transport.speed * factor).clamp(SPEEDS[0], SPEEDS[1]),
            Probe::Replay(seconds) if !transport.replay(seconds) => {
                return Reply::line("there is nothing before this frame");
            }
            Probe::Replay(_) => {}
            Probe::LastPop => return self.last_pop(),
            Probe::Pick(pick) => return self.pick(pick),
            Probe::Magnify => self.hub.order(super::Order::Input(self.magnifying(), None)),
        }
        Reply::default()
    }

    /// The input that enlarges the pop or the path that is picked, or ends that.
    fn magnifying(&self) -> String {
        const FACTOR: f32 = 5.0;
        if self.overlays().zoom[0] > 1.0 {
            return "inspect().zoom(1)".into();
        }
        let (pane, picked) = (&self.transport.tape.shot.panes[0], self.picked.unwrap_or(u64::MAX));
        let pop = pane.reading().pops.iter().find(|pop| pop.can_be_seen && pop.paths[1] == picked);
        let place = pop
            .map(|pop| pop.screen / pane.view.drawing.eye.extent)
            .or_else(|| Some(pane.dossier(picked)?.place));
        let Vec2 { x, y } = place.unwrap_or(Vec2::splat(0.5)).clamp(Vec2::ZERO, Vec2::ONE);
        format!("inspect().zoom({FACTOR}, {x:.3}, {y:.3})")
    }

    fn last_pop(&mut self) -> Reply {
        let cursor = self.transport.tape.cursor();
        let Some(pop) = self.transport.go_to_pop(cursor + usize::from(self.pop_frame != Some(cursor))) else {
            return Reply::line(format!(
                "nothing popped before this, in the last {} seconds or so",
                tape::SECONDS
            ));
        };
        self.pop_frame = Some(self.transport.tape.cursor());
        self.select(Some(pop.paths[1]));
        Reply::line(printable(&format!("at {:.2} s, {pop}", self.transport.request().time)))
    }

    fn pick(&mut self, pick: Pick) -> Reply {
        let (view, ids) = (self.view(), inspect::brush_paths(self.view()));
        let id = match pick {
            Pick::Id(id) if !ids.contains(&id) => {
                return Reply::error(
                    &Diagnostic::error(format!("this frame has no path {id}"))
                        .hint(":pick alone takes each in turn"),
                );
            }
            Pick::Id(id) => Some(id),
            Pick::Next => {
                ids.iter().skip_while(|&&id| Some(id) != self.picked).nth(1).or(ids.first()).copied()
            }
            Pick::At(place) => {
                let (extent, settings) = (view.drawing.eye.extent, self.overlays());
                let (place, point) =
                    self.dressing(&settings, 0).source(place.with_x(place.x % extent.x), extent);
                inspect::brush_path_near(view, place, CLICK_REACH * point)
            }
        };
        self.select(id);
        Reply { lines: id.map(|id| format!("picked path {id}")).into_iter().collect(), ..Reply::default() }
    }

    fn select(&mut self, id: Option<u64>) {
        self.picked = id;
        if id.is_some() {
            self.hub.board().panel = Some(Panel::Line);
        }
    }

    fn dressing<'a>(&'a self, settings: &'a Inspect, pane: usize) -> Dressing<'a> {
        let caption = self.other.as_ref().filter(|_| pane == 1).map(|(_, caption)| &**caption);
        Dressing {
            picked: self.picked.filter(|_| pane == 0),
            has_words: self.output.has_window(),
            settings,
            caption,
        }
    }

    /// For each pane, the frame with its overlays, if it has any.
    fn dressed(&self) -> Vec<Option<Drawing>> {
        let settings = self.overlays();
        self.transport
            .tape
            .shot
            .panes
            .iter()
            .enumerate()
            .map(|(index, pane)| pane.dressed(self.dressing(&settings, index)))
            .collect()
    }

    fn screenshot(&mut self, path: Option<PathBuf>) -> Reply {
        let (path, dressed) = (path.unwrap_or_else(|| export::unused_name("inkloop", "png")), self.dressed());
        let picture =
            self.output.picture(&drawings(&self.transport, &dressed), self.output.picture_size(self.hub));
        match picture.and_then(|picture| export::save_new_png(&picture, &path)) {
            Ok(()) => Reply::line(format!("saved {}", path.display())),
            Err(error) => failure(&error),
        }
    }

    fn toggle_recording(&mut self, path: Option<PathBuf>, waiting: Option<Sender<Reply>>) {
        if self.recorder.is_some() {
            return self.stop_recording(waiting);
        }
        let path = path.unwrap_or_else(|| export::unused_name("inkloop", "mp4"));
        let started = Recorder::start(&path, self.output.picture_size(self.hub), self.hub.clone());
        let reply = started.as_ref().map_or_else(failure, |_| {
            Reply::line(format!("recording {}; :record again ends it", path.display()))
        });
        self.recorder = started.ok();
        self.hub.reply(reply, waiting);
    }

    fn stop_recording(&mut self, waiting: Option<Sender<Reply>>) {
        self.hub.wait_for(self.recorder.take().map(|recorder| recorder.stop(waiting)));
    }

    fn draw(&mut self) {
        let start = Instant::now();
        let interval = start - std::mem::replace(&mut self.last_frame, start);
        self.recast();
        let (clock_stands, is_inspecting) =
            (!self.has_begun || self.hub.easel().holds_still(), self.is_inspecting());
        let news = self.transport.tick(interval.as_secs_f32(), clock_stands, is_inspecting);
        self.picked.take_if(|_| !is_inspecting);
        let shown = self.show_frame(start);
        self.hub.report(Trouble::Closures, self.transport.tape.shot.faults.clone());
        self.hub.report(
            Trouble::Gpu,
            shown.as_ref().err().map(|error| Diagnostic::error(format!("{error:#}"))).into_iter().collect(),
        );
        self.post();
        news.into_iter().for_each(|news| self.hub.reply(Reply::line(news), None));
        let smooth = |old: Duration, new: Duration| {
            if old.is_zero() { new } else { old.mul_f32(1.0 - SMOOTHING) + new.mul_f32(SMOOTHING) }
        };
        let mut board = self.hub.board();
        board.frame_time = smooth(board.frame_time, shown.unwrap_or_default());
        board.frame_interval = smooth(board.frame_interval, interval);
    }

    /// Returns the work since `start`, without any wait for the monitor.
    fn show_frame(&mut self, start: Instant) -> anyhow::Result<Duration> {
        let dressed = self.dressed();
        let mut drawings = drawings(&self.transport, &dressed);
        self.recorder.take_if(|recorder| recorder.has_failed());
        if let Some(recorder) = self.recorder.as_mut().filter(|recorder| recorder.wants_picture()) {
            recorder.add(self.output.picture(&drawings, recorder.size)?);
        }
        let guided = self.hub.easel().see(
            self.transport.tape.shot.panes[0].view.clone(),
            self.show.clone(),
            drawings[0],
        );
        drawings[0] = guided.as_ref().unwrap_or(drawings[0]);
        let computed = start.elapsed();
        Ok(computed + self.output.show(&drawings, self.hub)?)
    }

    /// Tells the console where things stand.
    fn post(&mut self) {
        let wants_findings = matches!(self.hub.board().panel, Some(Panel::Line | Panel::Charts));
        let Transport { tape, is_paused, speed, .. } = &mut self.transport;
        if wants_findings && *is_paused {
            tape.read(tape.earlier(CHART_SECONDS)..tape.cursor() + 1);
        }
        let (findings, mut board) =
            (wants_findings.then(|| Findings::new(tape, self.picked).into()), self.hub.board());
        (board.time, board.is_paused, board.speed) =
            (tape.entry(tape.cursor()).request.time, *is_paused, *speed);
        (board.frames_behind, board.is_recording, board.findings) =
            (tape.frames().end - tape.cursor() - 1, self.recorder.is_some(), findings);
    }
}

fn drawings<'a>(transport: &'a Transport, dressed: &'a [Option<Drawing>]) -> Vec<&'a Drawing> {
    transport
        .tape
        .shot
        .panes
        .iter()
        .zip(dressed)
        .map(|(pane, dressed)| dressed.as_ref().unwrap_or(&pane.view.drawing))
        .collect()
}
