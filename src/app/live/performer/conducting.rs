//! The performance: when shows go on stage, the beat, what comes in, gestures, and the preview.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use super::RenderLoop;
use crate::app::live::WorkerMessage;
use crate::app::live::board::StageBoard;
use crate::app::live::desk::{ControlInputs, Learning};
use crate::app::live::messages::{Arrival, Gesture};
use crate::app::live::transport::Transport;
use crate::app::protocol::Reply;
use crate::engine::drawing::Drawing;
use crate::engine::look::{
    Clock, Group, Moment, Name, Pacemaker, SignalContext, SignalMemory, Sound, Stage, Wait,
};
use crate::engine::pipeline::{self, COARSENESSES, Request, Show, State, Transition};
use crate::session::take::Line;

/// A closure may make up a new name on every frame.
const MOST_ASKED: usize = 1024;

#[derive(Default)]
pub struct TransitionScheduler {
    pub desk: ControlInputs,
    /// A show that waits, with the beat that it waits for.
    waiting: Option<(Arrival, f64)>,
    /// The show on stage without its glides and dissolve, and how many deeds made it.
    pub plain: Option<(Arc<Show>, usize)>,
    /// That of the signals in the settings of the stage and the sound.
    memory: SignalMemory,
    entered: Option<Instant>,
    meter: f64,
    preview: Option<(Arc<Show>, State)>,
    asked_by_preview: BTreeSet<Name>,
    /// The notices that have been given about the show on stage.
    told: BTreeSet<String>,
    /// Whether the desk still listens for the feeds of an earlier show. It does until the new one has had
    /// a frame, so that a device which both use stays open.
    has_stale_feeds: bool,
}

impl TransitionScheduler {
    pub fn is_previewing(&self) -> bool {
        self.preview.is_some()
    }

    /// The signals hold these until something comes in.
    pub fn hold(&mut self, request: &Request) {
        self.desk.feeds = request.feeds.clone();
    }
}

impl RenderLoop<'_> {
    /// One that comes while another waits has that one's changes too, so it waits with it.
    pub(super) fn receive(&mut self, mut arrival: Arrival) {
        let cycle = if arrival.wait == Wait::Bar {
            self.conductor.meter.max(1.0)
        } else {
            1.0
        };
        let mut due = if arrival.wait == Wait::Now {
            0.0
        } else {
            (self.transport.beat() / cycle).ceil() * cycle
        };
        if let Some((earlier, its_due)) =
            self.conductor.waiting.take().filter(|_| !arrival.is_rescue)
        {
            arrival.glide = arrival.glide.max(earlier.glide);
            arrival.dissolve = arrival.dissolve.max(earlier.dissolve);
            due = due.max(its_due);
        }
        if arrival.is_rescue && self.transport.request().darkness > 0.0 {
            self.toggle_blackout();
        }
        self.transport.is_frozen &= !arrival.is_rescue;
        self.conductor.waiting = Some((arrival, due));
        self.admit(0.0);
    }

    /// Puts the show that waits on stage, if its beat comes within so many seconds. While the clock stands, it cuts to it.
    fn admit(&mut self, seconds: f64) {
        let Transport {
            is_paused,
            is_frozen,
            ref metronome,
            ..
        } = self.transport;
        let (beat, stands) = (
            self.transport.beat(),
            is_paused || self.conductor.plain.is_none() || self.hub.easel().holds_still(),
        );
        let is_due = |(_, due): &mut (Arrival, f64)| {
            !is_frozen && (stands || beat + metronome.beats_in(seconds) >= *due)
        };
        let Some((
            Arrival {
                show,
                deeds,
                glide,
                dissolve,
                is_rescue,
                ..
            },
            due,
        )) = self.conductor.waiting.take_if(is_due)
        else {
            return;
        };
        let entrance = if stands || is_rescue {
            Transition::CUT
        } else {
            Transition {
                beat: beat.max(due),
                glide,
                dissolve,
            }
        };
        if let Some(journal) = &mut self.journal {
            journal.start_show(deeds);
        }
        self.show = self.show.followed_by(&show, entrance);
        self.note(&Line::Enter { deeds, entrance });
        self.conductor.told.clear();
        self.conductor.has_stale_feeds = true;
        self.conductor.entered = Some(Instant::now());
        self.governor.reconsider();
        if self.conductor.plain.replace((show, deeds)).is_none() {
            self.begin();
        }
    }

    /// Takes in what has come, before a frame that is `seconds` after the last.
    pub(super) fn conduct(&mut self, seconds: f32, now: Instant, is_inspecting: bool) {
        let (transport, conductor, ignored) =
            (&mut self.transport, &mut self.conductor, RefCell::default());
        let (time, passing) = (
            transport.request().time,
            if transport.is_paused {
                0.0
            } else {
                f64::from(seconds)
            },
        );
        let present = SignalContext::new(conductor.desk.feeds.clone(), &conductor.memory, seconds);
        let clock = Clock {
            time,
            beat: transport.beat(),
            tempo: transport.metronome.tempo,
            meter: conductor.meter.max(1.0),
        };
        let moment = Moment {
            clock,
            present: Some(&present),
            ..Moment::new(time, &ignored)
        };
        let mut stage: Stage = self.show.look.read(None, moment);
        let sound: Sound = self.show.look.read(None, moment);
        stage.listen = self
            .consent
            .limit(stage.listen, &self.show.look, Group::Stage, self.hub);
        (conductor.memory, conductor.meter) = (present.memory(time), stage.meter.round());
        if Arc::ptr_eq(&transport.cast().shows[0], &self.show)
            && std::mem::take(&mut conductor.has_stale_feeds)
        {
            conductor.desk.asked.clear();
        }
        conductor.desk.asked.extend(
            present
                .asked
                .take()
                .into_iter()
                .chain(transport.tape.shot.asked.iter().cloned()),
        );
        conductor
            .desk
            .asked
            .extend(conductor.asked_by_preview.iter().cloned());
        while conductor.desk.asked.len() > MOST_ASKED {
            conductor.desk.asked.pop_last();
        }
        conductor
            .desk
            .poll(self.hub, &self.show, (&stage, &sound), passing);
        match conductor
            .desk
            .midi_pace(now)
            .filter(|_| stage.clock == Pacemaker::Midi)
        {
            Some(pace) => transport.metronome.follow(
                &pace,
                clock.beat + passing * pace.tempo / 60.0,
                conductor.meter,
            ),
            None => transport.metronome.tempo = stage.tempo,
        }
        // A picture that is being studied or drawn on is worth more than the frame rate.
        let is_studied = transport.is_paused || is_inspecting || self.hub.easel().is_sketching();
        transport.supply(
            &conductor.desk.feeds,
            if is_studied {
                0
            } else {
                self.governor.coarseness
            },
            is_inspecting,
        );
        transport.set_shaper(self.offload.shaper());
        if let Some((samples, rate)) = self.conductor.desk.sound.take() {
            let failure = self
                .take
                .as_mut()
                .and_then(|take| take.add_sound(&samples, rate, now).err());
            failure.into_iter().for_each(|error| {
                self.hub.reply(
                    Reply::failure(&error.context("the take goes on without its sound")),
                    None,
                )
            });
        }
        self.admit(passing * f64::from(self.transport.speed));
    }

    pub(super) fn make(&mut self, gesture: Gesture) {
        match gesture {
            Gesture::Tap(at) => {
                let Transport { metronome, .. } = &self.transport;
                let beat = self.transport.beat()
                    + metronome
                        .beats_in(at.saturating_duration_since(self.last_frame).as_secs_f64());
                let tempo = self.transport.metronome.tap(at, beat);
                tempo.into_iter().for_each(|tempo| {
                    self.hub.order(WorkerMessage::Echoed(format!(
                        "wait(\"now\"); dissolve(0); tempo({tempo})"
                    )))
                });
            }
            Gesture::Nudge(beats) => self.transport.metronome.nudge(beats),
            Gesture::Blackout => self.toggle_blackout(),
            Gesture::Freeze => self.transport.is_frozen ^= true,
            Gesture::Learn(code) => {
                self.conductor.desk.learning = Some(Learning::new(code));
                self.hub
                    .reply(Reply::line("move a MIDI control, or play a note"), None);
            }
            Gesture::Drill => self.output.destroy_device(),
        }
    }

    fn toggle_blackout(&mut self) {
        self.recast();
        self.transport.toggle_blackout();
        self.note_frames();
    }

    pub(super) fn set_preview(&mut self, show: Option<(Arc<Show>, usize)>) {
        if let (Some((_, deeds)), Some(journal)) = (&show, &mut self.journal) {
            journal.start_show(*deeds);
        }
        let state = self.conductor.preview.take().map_or_else(
            || State::remembering(self.transport.tape.memory()),
            |(_, state)| state,
        );
        if show.is_none() {
            self.conductor.has_stale_feeds = true;
            self.conductor.asked_by_preview.clear();
        }
        self.conductor.preview = show.map(|(show, _)| (show, state));
    }

    /// It has the stage's clock and camera, and neither its blackout nor its freeze.
    pub(super) fn preview(&mut self) -> Option<Vec<Drawing>> {
        let (show, state) = self.conductor.preview.as_mut()?;
        let request = Request {
            bounds: show.scene.bounds,
            darkness: 0.0,
            ..self.transport.request().clone()
        };
        let frame = pipeline::frame(show, &request, state);
        self.conductor.asked_by_preview = frame.asked;
        *state = frame.state;
        Some(frame.views.into_iter().map(|view| view.drawing).collect())
    }

    /// Each is given once for each show.
    pub(super) fn give_notices(&mut self) {
        let fresh = self
            .transport
            .tape
            .shot
            .notices
            .iter()
            .filter(|notice| self.conductor.told.insert(notice.to_string()));
        fresh.for_each(|notice| self.hub.warn(notice));
    }

    pub(super) fn stage_board(&self, frames: u64) -> StageBoard {
        let (request, conductor) = (self.transport.request(), &self.conductor);
        let (halvings, sparseness) = COARSENESSES[request.coarseness.min(COARSENESSES.len() - 1)];
        let quality = format!(
            "{:.0}% size{}",
            100.0 * (-0.5 * f32::from(halvings)).exp2(),
            if sparseness > 1.0 {
                ", less detail"
            } else {
                ""
            }
        );
        let remarks = [
            (request.darkness > 0.0, "BLACKOUT"),
            (self.transport.is_frozen, "FROZEN"),
            (conductor.is_previewing(), "PREVIEW"),
            (conductor.waiting.is_some(), "waiting"),
            (conductor.desk.learning.is_some(), "learning"),
            (self.take.is_some(), "● take"),
            (
                request.shaper.is_some() && self.transport.tape.shaping_load() > 0,
                "GPU deforms",
            ),
            (request.coarseness > 0, &quality),
        ];
        StageBoard {
            clock: request.beat.map(|(beat, tempo)| Clock {
                time: request.time,
                beat,
                tempo,
                meter: conductor.meter.max(1.0),
            }),
            feeds: request.feeds.clone(),
            memory: self.transport.tape.memory(),
            asked: conductor.desk.asked.iter().cloned().collect(),
            remarks: remarks
                .into_iter()
                .filter(|(holds, _)| *holds)
                .map(|(_, remark)| remark.into())
                .chain(conductor.desk.open_inputs())
                .chain(self.tracker.open_port())
                .collect(),
            playing: conductor
                .plain
                .as_ref()
                .map(|(show, _)| show.clone())
                .zip(conductor.entered),
            is_taking: self.take.is_some(),
            frames,
        }
    }
}
