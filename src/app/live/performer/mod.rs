//! The thread that draws. It owns what outlives every reload: the clock, the mouse's offset to the
//! camera, and the state of the lines.

mod conducting;
mod obeying;
mod probing;
mod resting;
mod saving;
mod taking;
mod venue;

use std::fs::File;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;

use crate::app::live::board::{Panel, Trouble};
use crate::app::live::consent::NetworkConsent;
use crate::app::live::findings::{CHART_SECONDS, Findings};
use crate::app::live::frame_journal::FrameJournal;
use crate::app::live::governor::{AdaptiveQuality, FrameLoad};
use crate::app::live::monitors::Arrangement;
use crate::app::live::offload::{Deform, Offload};
use crate::app::live::output::Output;
use crate::app::live::recorder::Recorder;
use crate::app::live::surface::Eyes;
use crate::app::live::tape::Cast;
use crate::app::live::tracker::Tracker;
use crate::app::live::transport::Transport;
use crate::app::live::{Channels, RenderMessage};
use crate::app::protocol::Reply;
use crate::base::diagnostic::Diagnostic;
use crate::base::panics::forgiving;
use crate::engine::drawing::Drawing;
use crate::engine::inspect::{self, Inspection};
use crate::engine::look::{Inspect, SignalMemory};
use crate::engine::pipeline::{Request, Show, View};
use crate::session::take::{RunEvent, Writer};
use conducting::TransitionScheduler;
use resting::{RESTING_INTERVAL, Rest};

/// The share of each new frame in the times that the status line shows.
const SMOOTHING: f32 = 0.1;
/// In pixels, where there is no window.
const MEASURING_HEIGHT: u32 = 720;

/// A stream of cues holds a frame up for at most this long.
const MOST_DELAY: Duration = Duration::from_millis(50);

/// How frames are to keep up.
#[derive(Clone, Copy)]
pub struct Pacing {
    pub deform: Deform,
    /// The time between frames at the highest rate, and at the lowest that keeps the full quality.
    pub most: Option<Duration>,
    pub least: Option<Duration>,
}

struct RenderLoop<'a> {
    hub: &'a Arc<Channels>,
    output: Output,
    transport: Transport,
    show: Arc<Show>,
    /// The show on the right of a split view, and its caption.
    other: Option<(Arc<Show>, String)>,
    conductor: TransitionScheduler,
    governor: AdaptiveQuality,
    offload: Offload,
    rest: Rest,
    /// The least time between frames, if the monitor does not set it.
    least_interval: Option<Duration>,
    /// Where a run that is being restored had come to.
    restored: Option<(Request, SignalMemory)>,
    journal: Option<FrameJournal>,
    consent: NetworkConsent,
    take: Option<Writer>,
    trace: Option<File>,
    /// Frames then come from a take.
    is_replaying: bool,
    frames: u64,
    last_frame: Instant,
    /// The id of a brush path, and the frame of the pop that was last gone to.
    picked: Option<u64>,
    pop_frame: Option<usize>,
    recorder: Option<Recorder>,
    tracker: Tracker,
    /// What the windows were last told.
    arrangement: Arrangement,
}

pub fn run(
    output: Output,
    pacing: Pacing,
    consent: NetworkConsent,
    hub: &Arc<Channels>,
    cues: &Receiver<RenderMessage>,
) {
    let mut performer = RenderLoop::new(output, pacing, consent, hub);
    // Even the first picture must be of the moment that is restored.
    let mut goes_on = cues
        .try_iter()
        .take(cues.len())
        .all(|cue| performer.obey_or_stop(cue));
    while goes_on {
        performer.draw();
        goes_on = performer.wait_for_frame(cues);
    }
    performer.stop_recording(None);
}

impl<'a> RenderLoop<'a> {
    fn new(
        output: Output,
        pacing: Pacing,
        consent: NetworkConsent,
        hub: &'a Arc<Channels>,
    ) -> Self {
        let show = hub.board().show.clone();
        Self {
            transport: Transport::new(Cast {
                shows: vec![show.clone()],
                size: output.pane_size(hub, 1),
            }),
            conductor: TransitionScheduler::default(),
            governor: AdaptiveQuality::new(pacing.least.filter(|_| output.has_window())),
            offload: Offload::new(pacing.deform),
            rest: Rest::default(),
            least_interval: pacing.most,
            restored: None,
            journal: None,
            take: None,
            trace: None,
            is_replaying: false,
            frames: 0,
            last_frame: Instant::now(),
            other: None,
            picked: None,
            pop_frame: None,
            recorder: None,
            tracker: Tracker::default(),
            arrangement: Arrangement::default(),
            consent,
            hub,
            output,
            show,
        }
    }

    /// Returns whether to go on.
    fn obey_or_stop(&mut self, cue: RenderMessage) -> bool {
        let goes_on = !matches!(cue, RenderMessage::Stop);
        self.obey(cue);
        goes_on
    }

    /// The time from one frame to the next, if they keep up.
    fn pace(&self) -> Duration {
        self.least_interval.unwrap_or(self.output.interval())
    }

    /// Takes cues until the next frame is due, and those that are waiting even if it is overdue.
    fn wait_for_frame(&mut self, cues: &Receiver<RenderMessage>) -> bool {
        let (pace, last_frame) = (self.pace(), self.last_frame);
        let latest = (last_frame + pace).max(Instant::now()) + MOST_DELAY;
        let due = |rest: &Rest| {
            last_frame
                + if rest.has_begun() {
                    pace.max(RESTING_INTERVAL)
                } else {
                    pace
                }
        };
        while Instant::now() < latest
            && let Ok(cue) = cues.recv_deadline(due(&self.rest))
        {
            if !self.obey_or_stop(cue) {
                return false;
            }
        }
        true
    }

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

    /// Until the first show has loaded, the clock stands at 0, or where a restored run had come to.
    fn begin(&mut self) {
        let (is_paused, nudge) = (self.transport.is_paused, self.transport.request().nudge);
        self.transport = Transport::new(self.cast());
        self.transport.is_paused = is_paused;
        self.transport.steer(|own| *own = nudge);
        if let Some((request, memory)) = self.restored.clone() {
            self.conductor.hold(&request);
            self.transport.begin_anew(
                Request {
                    darkness: 0.0,
                    ..request
                },
                memory,
            );
        }
    }

    fn cast(&self) -> Cast {
        let shows: Vec<_> = [&self.show]
            .into_iter()
            .chain(self.other.iter().map(|(show, _)| show))
            .cloned()
            .collect();
        let size = self.output.pane_size(self.hub, shows.len() as u32);
        // A terminal's dots are far too coarse to measure a pop in.
        let fineness = if self.output.has_window() {
            1
        } else {
            MEASURING_HEIGHT.div_ceil(size[1])
        };
        Cast {
            size: size.map(|side| side * fineness),
            shows,
        }
    }

    fn recast(&mut self) {
        let cast = self.cast();
        if cast != *self.transport.cast() {
            self.transport.recast(
                cast,
                self.is_inspecting() && !self.hub.easel().is_sketching(),
            );
        }
    }

    fn draw(&mut self) {
        let start = Instant::now();
        let interval = start - std::mem::replace(&mut self.last_frame, start);
        let (seconds, is_inspecting) = (interval.as_secs_f32(), self.is_inspecting());
        let granted_before = self.consent.granted();
        if !self.is_replaying {
            self.conduct(seconds, start, is_inspecting);
        }
        self.recast();
        self.mind_venue();
        let clock_stands = self.conductor.plain.is_none() || self.hub.easel().holds_still();
        let news = (!self.is_replaying)
            .then(|| self.transport.tick(seconds, clock_stands, is_inspecting))
            .flatten();
        self.weigh_shaping();
        self.note_frames();
        self.give_notices();
        self.picked.take_if(|_| !is_inspecting);
        let revived = self.output.revive(self.hub);
        if revived.is_err() || self.owes_frame() {
            let shown = revived.and_then(|()| {
                forgiving(|| self.show_frame(start)).unwrap_or_else(|| Err(self.output.give_up()))
            });
            self.account_for(shown, interval);
        }
        self.hub
            .report(Trouble::Closures, self.transport.tape.shot.faults.clone());
        self.post();
        news.into_iter()
            .for_each(|news| self.hub.reply(Reply::line(news), None));
        let pace = self.pace();
        if let Some(journal) = &mut self.journal {
            journal.end_frame(pace);
            if self.consent.granted() != granted_before {
                journal.note(RunEvent::Network(self.consent.granted()));
            }
        }
    }

    fn weigh_shaping(&mut self) {
        self.offload.tidy();
        if !self.transport.fresh.is_empty() && !self.is_replaying {
            let tape = &self.transport.tape;
            let failure = self
                .offload
                .note(tape.shaping_load(), tape.shot.timings.paths);
            failure.iter().for_each(|warning| self.hub.warn(warning));
        }
    }

    /// Tells the governor and the console how long a frame took to show, or why it could not be shown.
    fn account_for(&mut self, shown: anyhow::Result<Duration>, interval: Duration) {
        self.frames += 1;
        let is_governed = self.transport.request().coarseness == self.governor.coarseness
            && !self.transport.is_paused;
        let gpu = self.output.gpu_time();
        match shown {
            Ok(cpu) if is_governed => self.governor.note(FrameLoad {
                interval,
                pace: self.pace(),
                cpu,
                gpu,
            }),
            Ok(_) => {}
            Err(_) => self.rest.stir(),
        }
        let error = shown
            .as_ref()
            .err()
            .map(|error| Diagnostic::error(format!("{error:#}")));
        self.hub.report(Trouble::Gpu, error.into_iter().collect());
        let smooth = |old: Duration, new: Duration| {
            if old.is_zero() {
                new
            } else {
                old.mul_f32(1.0 - SMOOTHING) + new.mul_f32(SMOOTHING)
            }
        };
        let mut board = self.hub.board();
        board.frame_time = smooth(
            board.frame_time,
            shown.unwrap_or_default().max(gpu.unwrap_or_default()),
        );
        board.method = self.output.method();
        board.frame_interval = smooth(board.frame_interval, interval);
    }

    /// Returns the work since `start`, without any wait for the monitor.
    fn show_frame(&mut self, start: Instant) -> anyhow::Result<Duration> {
        let (dressed, preview) = (self.dressed(), self.preview());
        let mut drawings = drawings(&self.transport, &dressed);
        self.recorder.take_if(|recorder| recorder.has_failed());
        if let Some(recorder) = self
            .recorder
            .as_mut()
            .filter(|recorder| recorder.wants_picture())
        {
            recorder.add(self.output.picture(
                &drawings,
                recorder.size,
                self.transport.tape.cursor() as u64,
            )?);
        }
        let guided = self.hub.easel().see(
            self.transport.tape.shot.panes[0].view.clone(),
            self.show.clone(),
            drawings[0][0],
        );
        drawings[0][0] = guided.as_ref().unwrap_or(drawings[0][0]);
        let glass = self.hub.easel().glass(self.output.pane_size(self.hub, 1));
        let computed = start.elapsed();
        Ok(computed
            + self.output.show(
                &drawings,
                glass.as_ref(),
                preview.as_ref().map(Vec::from_iter),
                self.hub,
            )?)
    }

    /// Tells the console where things stand.
    fn post(&mut self) {
        let time = self.transport.request().time;
        let wants_findings = matches!(self.hub.board().panel, Some(Panel::Line | Panel::Charts));
        let stage = self.stage_board(self.frames);
        self.hub.board().stage = stage;
        let Transport {
            tape,
            is_paused,
            speed,
            ..
        } = &mut self.transport;
        if wants_findings && *is_paused {
            tape.read(tape.earlier(CHART_SECONDS)..tape.cursor() + 1);
        }
        let (findings, mut board) = (
            wants_findings.then(|| Findings::new(tape, self.picked).into()),
            self.hub.board(),
        );
        (board.time, board.is_paused, board.speed) = (time, *is_paused, *speed);
        board.is_at_rest = self.rest.has_begun();
        (board.frames_behind, board.is_recording, board.findings) = (
            tape.frames().end - tape.cursor() - 1,
            self.recorder.is_some(),
            findings,
        );
    }
}

fn drawings<'a>(transport: &'a Transport, dressed: &'a [Vec<Option<Drawing>>]) -> Vec<Eyes<'a>> {
    let eyes = |(pane, dressed): (&'a Inspection, &'a Vec<Option<Drawing>>)| {
        pane.eyes()
            .zip(dressed)
            .map(|(eye, dressed)| dressed.as_ref().unwrap_or(&eye.view.drawing))
            .collect()
    };
    transport
        .tape
        .shot
        .panes
        .iter()
        .zip(dressed)
        .map(eyes)
        .collect()
}
