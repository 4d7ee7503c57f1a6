//! What comes in from outside: sound, MIDI, OSC, Link and head tracking. Each device or port is only
//! opened once something asks for it.

pub mod audio_devices;
pub mod head_tracker;
mod link;
mod midi;
pub mod midi_clock;
pub mod midi_learn;
pub mod network_consent;
mod osc;
mod osc_values;
mod sound_input;
mod tidal;
mod udp;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::Vec2;

use super::Channels;
use crate::app::protocol::messages::WorkerMessage;
use crate::engine::look::feeds::FeedSource;
use crate::engine::look::{
    Feeds, Group, Look, LookNode, Name, Pacemaker, Sound, Stage, Value, feeds,
};
use crate::engine::pipeline::Show;
use crate::script::lexer;
use crate::session::listening::{asks_for_osc, has_cue_with};
use link::{CARABINER_PORT, LinkClock};
use midi::{MidiDecoder, MidiPorts};
use midi_clock::ClockReading;
use midi_learn::{MidiLearn, NudgingKnob};
use osc::OscInput;
use sound_input::SoundInput;

/// At most this many cues are played in a frame, and only while the worker has fewer than this to
/// do.
const MAX_CUES_PER_FRAME: usize = 4;

/// An event that may play a cue: a key, a MIDI note or an OSC address.
#[derive(Debug, PartialEq)]
pub enum Trigger {
    Key(String),
    Note(u8),
    Address(String),
}

impl Trigger {
    /// The input that plays the cues that are bound to this trigger, if there are any. It is made
    /// of the cues' names alone, so text from outside never becomes code.
    pub fn input(&self, look: &Look) -> Option<String> {
        let calls: Vec<String> = look
            .defined_names(Group::Cue)
            .filter(|cue| self.plays(cue, look))
            .map(|cue| format!("play({})", lexer::quoted(cue)))
            .collect();
        (!calls.is_empty()).then(|| calls.join("; "))
    }

    fn plays(&self, cue: &Name, look: &Look) -> bool {
        let value = |param: &str| {
            &look
                .setting(&LookNode::named(Group::Cue, cue).key(param))
                .value
        };
        match self {
            Self::Key(key) => value("key")
                .text()
                .is_some_and(|own| own.to_lowercase() == key.to_lowercase()),
            Self::Note(note) => match value("note") {
                Value::Numbers(own) => own[0].as_constant() == Some(f64::from(*note)),
                _ => false,
            },
            Self::Address(address) => match value("address").text() {
                Some(own) => **own == **address,
                None => address.strip_prefix("/cue/") == Some(cue),
            },
        }
    }
}

/// What MIDI and OSC have brought since the last frame.
#[derive(Default)]
struct InputBatch {
    values: Feeds,
    /// A feed's name for each message that `count` counts.
    presses: Vec<Name>,
    triggers: Vec<Trigger>,
}

/// Turns sound, MIDI and OSC into feeds, which signals read, and into cues.
#[derive(Default)]
pub struct ControlInputs {
    /// The latest value of each feed.
    pub feeds: Arc<Feeds>,
    /// The feeds that the current show has read. They decide which devices are open.
    pub feeds_read: BTreeSet<Name>,
    pub midi_learn: Option<MidiLearn>,
    pub nudging_knob: NudgingKnob,
    pub sound: SoundInput,
    /// Where the pointer last was in the window. See [`feeds::MOUSE`].
    pub mouse: Vec2,
    /// The usual time from reading the inputs to showing their frame. What has a time of its own is read this
    /// far ahead, so that it is seen at that time.
    drawing_time: Duration,
    osc: OscInput,
    link: Option<LinkClock>,
    midi_ports: Option<MidiPorts>,
    midi: MidiDecoder,
}

impl ControlInputs {
    fn is_read(&self, source: FeedSource) -> bool {
        self.feeds_read
            .iter()
            .any(|feed| FeedSource::of(feed) == source)
    }

    /// Notes how long a frame has taken to reach the screen.
    pub fn note_drawing_time(&mut self, time: Duration) {
        /// Events come only about twice as far ahead as this.
        const MAX_DRAWING_TIME: Duration = Duration::from_millis(100);
        /// The mean is over about this many frames, so that one slow frame does not shake the beat.
        const FRAMES: u32 = 20;
        self.drawing_time =
            (self.drawing_time * (FRAMES - 1) + time.min(MAX_DRAWING_TIME)) / FRAMES;
    }

    /// The outside clock that `stage` follows, if there is one and it is running.
    pub fn outside_clock(&mut self, stage: &Stage, now: Instant) -> Option<ClockReading> {
        let meter = stage.meter.round();
        let shown_at = now + self.drawing_time;
        match stage.clock {
            Pacemaker::Own => None,
            Pacemaker::Midi => self.midi.clocks.reading(now),
            Pacemaker::Tidal => self.osc.schedule.tidal.reading(shown_at, meter),
            Pacemaker::Link => self.link.as_ref()?.reading(shown_at, stage.latency, meter),
        }
    }

    /// The microphone and the OSC port, if they are open, for the status line.
    pub fn indicators(&self) -> Vec<String> {
        let mut indicators = Vec::new();
        if self.sound.is_microphone_open() {
            indicators.push("● microphone".into());
        }
        indicators.extend(self.osc.indicator());
        indicators.extend(self.link.as_ref().and_then(LinkClock::indicator));
        indicators
    }

    /// Takes in all that has come since the last frame. A sound file plays on by `seconds`.
    pub fn poll(
        &mut self,
        channels: &Arc<Channels>,
        show: &Show,
        stage: &Stage,
        sound: &Sound,
        seconds: f64,
    ) {
        let mut batch = InputBatch::default();
        self.poll_osc(channels, &show.look, stage, seconds, &mut batch);
        self.poll_link(channels, stage);
        self.poll_midi(channels, &show.look, stage, &mut batch);

        let mut changes = batch.values;
        for hit in batch.presses {
            let counter = feeds::counter(&hit);
            let so_far = self.feeds.get(&counter).copied().unwrap_or(0.0);
            *changes.entry(counter).or_insert(so_far) += 1.0;
        }
        // A show that does not read the mouse is not drawn again, or recorded, for each of its moves.
        if self.is_read(FeedSource::Mouse) {
            let position = self.mouse.as_dvec2().to_array();
            changes.extend(feeds::MOUSE.map(Name::from).into_iter().zip(position));
        }
        let is_sound_read = self.is_read(FeedSource::Sound);
        if let Some(levels) = self
            .sound
            .poll(channels, show, sound, is_sound_read, seconds)
        {
            levels.write_feeds(sound.gain, &mut changes);
        }
        // Frames share the feeds, so they are only copied for a real change.
        changes.retain(|name, value| self.feeds.get(name) != Some(value));
        if !changes.is_empty() {
            Arc::make_mut(&mut self.feeds).extend(changes);
        }

        let max_cues = MAX_CUES_PER_FRAME.saturating_sub(channels.worker_backlog());
        let inputs = batch
            .triggers
            .iter()
            .filter_map(|trigger| trigger.input(&show.look));
        for input in inputs.take(max_cues) {
            channels.send_to_worker(WorkerMessage::EchoedInput(input));
        }
    }

    fn poll_link(&mut self, channels: &Channels, stage: &Stage) {
        if stage.clock != Pacemaker::Link {
            self.link = None;
            return;
        }
        let link = self
            .link
            .get_or_insert_with(|| LinkClock::connect(CARABINER_PORT));
        if let Some(warning) = link.take_warning() {
            channels.warn(&warning);
        }
    }

    fn poll_osc(
        &mut self,
        channels: &Channels,
        look: &Look,
        stage: &Stage,
        seconds: f64,
        batch: &mut InputBatch,
    ) {
        /// One slow frame says little about the next.
        const MAX_FRAME_SECONDS: f64 = 0.07;
        // Each message goes to the frame that is shown nearest to its time.
        let lookahead = self.drawing_time.as_secs_f64() + seconds.min(MAX_FRAME_SECONDS) / 2.0;
        if !self.is_read(FeedSource::Osc) && !asks_for_osc(stage, look) {
            self.osc.close(batch);
        } else if let Some(warning) = self.osc.poll(stage, lookahead, &self.feeds_read, batch) {
            channels.warn(&warning);
        }
    }

    fn poll_midi(
        &mut self,
        channels: &Arc<Channels>,
        look: &Look,
        stage: &Stage,
        batch: &mut InputBatch,
    ) {
        let is_wanted = stage.clock == Pacemaker::Midi
            || self.is_read(FeedSource::Midi)
            || has_cue_with(look, "note")
            || self.midi_learn.is_some()
            || self.nudging_knob.is_learnt();
        if is_wanted && self.midi_ports.is_none() {
            self.midi_ports = Some(MidiPorts::open(channels.clone()));
        }
        let messages = self.midi_ports.iter().flat_map(MidiPorts::messages);
        let moved = self.midi.read(messages, batch);

        if let Some(learn) = &mut self.midi_learn
            && let Some(feed) = learn.feed(&moved, Instant::now())
        {
            if learn.is_for_nudging {
                channels.inform(format!("{feed} now nudges the number under the cursor"));
                self.nudging_knob.learn(feed);
            } else if learn.code.is_empty() {
                channels.inform(format!("that is {feed}"));
            } else {
                channels.send_to_worker(WorkerMessage::EchoedInput(learn.code_with(&feed)));
            }
            self.midi_learn = None;
        }
        self.nudging_knob.read(&batch.values);
    }
}

#[cfg(test)]
mod tests;
