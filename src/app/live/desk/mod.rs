//! What comes in from outside: sound, MIDI and OSC. Each is only opened once something asks for it.

mod audio;
mod learning;
mod midi;
mod midi_clock;
mod osc;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

pub use audio::Speaker;
pub use learning::{KNOB, Learning};
pub use midi_clock::Pace;

use super::{Channels, Reply, WorkerMessage};
use crate::engine::audio::{AudioAnalyzer, AudioLevels, SoundTrack, StereoSample};
use crate::engine::look::feeds::{self, Source};
use crate::engine::look::{Feeds, Group, Look, Name, Node, Pacemaker, Sound, Stage, Value};
use crate::engine::pipeline::Show;
use crate::script::lexer;
use crate::session::listening::has_cue_with;

/// At most this many cues are played in a frame, and only while the worker has fewer than this to do.
const MOST_CUES: usize = 4;

/// What may play a cue.
#[derive(Debug, PartialEq)]
pub enum Trigger {
    Key(String),
    Note(u8),
    Address(String),
}

impl Trigger {
    /// The input that plays its cues, if it has any. It is made of their names alone.
    pub fn input(&self, look: &Look) -> Option<String> {
        let is_bound = |name: &&Name| {
            let value = |param: &str| {
                &look
                    .setting(&Node::named(Group::Cue, name).key(param))
                    .value
            };
            match (self, value("note"), value("address").text()) {
                (Self::Key(key), ..) => value("key")
                    .text()
                    .is_some_and(|own| own.to_lowercase() == key.to_lowercase()),
                (Self::Note(note), Value::Numbers(own), _) => {
                    own[0].as_constant() == Some(f64::from(*note))
                }
                (Self::Note(_), ..) => false,
                (Self::Address(address), _, Some(own)) => **own == **address,
                (Self::Address(address), ..) => address.strip_prefix("/cue/") == Some(name),
            }
        };
        let calls: Vec<String> = look
            .defined_names(Group::Cue)
            .filter(is_bound)
            .map(|name| format!("play({})", lexer::quoted(name)))
            .collect();
        (!calls.is_empty()).then(|| calls.join("; "))
    }
}

/// What has come in since the last frame.
#[derive(Default)]
struct Incoming {
    values: Feeds,
    /// A feed's name for each message that `count` counts.
    hits: Vec<Name>,
    triggers: Vec<Trigger>,
}

#[derive(Default)]
pub struct ControlInputs {
    pub feeds: Arc<Feeds>,
    /// The feeds that the present show has read.
    pub asked: BTreeSet<Name>,
    pub learning: Option<Learning>,
    /// Where the first sound file starts, in seconds, if this run was restored.
    pub resumes_sound_at: Option<f64>,
    /// The sound that went by in this frame, and its rate.
    pub sound: Option<(Vec<StereoSample>, u32)>,
    osc: osc::Listener,
    ports: Option<midi::Ports>,
    midi: midi::Reader,
    microphone: Option<(audio::Microphone, Option<(u32, AudioAnalyzer)>)>,
    /// The file that is playing, and how far it has come in seconds.
    playing: Option<(Arc<SoundTrack>, f64, Speaker)>,
}

impl ControlInputs {
    fn is_asked(&self, source: Source) -> bool {
        self.asked.iter().any(|feed| Source::of(feed) == source)
    }

    pub fn midi_pace(&self, now: Instant) -> Option<Pace> {
        self.midi.clocks.pace(now)
    }

    /// How far the sound file has played, if there is one.
    pub fn sound_seconds(&self) -> Option<f64> {
        self.playing.as_ref().map(|(_, seconds, _)| *seconds)
    }

    /// The microphone and the OSC port, if they are open, for the status line.
    pub fn open_inputs(&self) -> impl Iterator<Item = String> {
        let is_hearing = self
            .microphone
            .as_ref()
            .is_some_and(|(microphone, _)| microphone.is_open());
        is_hearing
            .then(|| "● microphone".into())
            .into_iter()
            .chain(self.osc.open_port())
    }

    /// Takes in all that has come. A file goes on by `seconds`.
    pub fn poll(
        &mut self,
        hub: &Arc<Channels>,
        show: &Show,
        (stage, sound): (&Stage, &Sound),
        seconds: f64,
    ) {
        let mut incoming = Incoming::default();
        if stage.port.is_some() || self.is_asked(Source::Osc) || has_cue_with(&show.look, "address")
        {
            let notice = self.osc.poll(stage, &self.asked, &mut incoming);
            notice.into_iter().for_each(|notice| hub.warn(&notice));
        } else {
            self.osc.close();
        }
        if stage.clock == Pacemaker::Midi
            || self.is_asked(Source::Midi)
            || has_cue_with(&show.look, "note")
            || self.learning.is_some()
        {
            self.ports
                .get_or_insert_with(|| midi::Ports::open(hub.clone()));
        }
        let messages = self.ports.iter().flat_map(midi::Ports::messages);
        let moved = self.midi.read(messages, &mut incoming);
        self.learn(hub, &moved);
        let Incoming {
            values: mut news,
            hits,
            triggers,
        } = incoming;
        for hit in hits {
            let counter = feeds::counter(&hit);
            let so_far = self.feeds.get(&counter).copied().unwrap_or(0.0);
            *news.entry(counter).or_insert(so_far) += 1.0;
        }
        self.hear(hub, show, sound, seconds)
            .into_iter()
            .for_each(|heard| heard.feed(sound.gain, &mut news));
        news.retain(|name, value| self.feeds.get(name) != Some(value));
        if !news.is_empty() {
            Arc::make_mut(&mut self.feeds).extend(news);
        }
        let inputs = triggers
            .iter()
            .filter_map(|trigger| trigger.input(&show.look));
        inputs
            .take(MOST_CUES.saturating_sub(hub.orders_waiting()))
            .for_each(|input| hub.order(WorkerMessage::Echoed(input)));
    }

    fn learn(&mut self, hub: &Channels, moved: &[learning::Moved]) {
        let Some(learning) = &mut self.learning else {
            return;
        };
        let Some(feed) = learning.feed(moved, Instant::now()) else {
            return;
        };
        if learning.code.is_empty() {
            hub.reply(Reply::line(format!("that is {feed}")), None);
        } else {
            hub.order(WorkerMessage::Echoed(learning.code_with(&feed)));
        }
        self.learning = None;
    }

    /// `None` while there is nothing to listen to. The signals then hold.
    fn hear(
        &mut self,
        hub: &Arc<Channels>,
        show: &Show,
        sound: &Sound,
        seconds: f64,
    ) -> Option<AudioLevels> {
        self.playing.take_if(|(track, ..)| {
            show.track
                .as_ref()
                .is_none_or(|wanted| !Arc::ptr_eq(wanted, track))
        });
        let listens =
            show.track.is_none() && (sound.device.is_some() || self.is_asked(Source::Sound));
        self.microphone
            .take_if(|(microphone, _)| !listens || microphone.device != sound.device);
        self.sound = None;
        if let Some(track) = &show.track {
            let start = self.resumes_sound_at.take().unwrap_or(0.0);
            let (_, position, speaker) = self.playing.get_or_insert_with(|| {
                (
                    track.clone(),
                    start,
                    Speaker::open(track.clone(), hub.clone()),
                )
            });
            let [from, to] = [*position, *position + seconds]
                .map(|seconds| (seconds * f64::from(track.rate)).round() as usize);
            self.sound = Some((
                track
                    .played_from(*position, track.rate)
                    .take(to - from)
                    .collect(),
                track.rate,
            ));
            let midway = track.heard_at(*position + seconds / 2.0);
            *position += seconds;
            speaker.follow(*position, if seconds > 0.0 { sound.volume } else { 0.0 });
            return Some(track.heard_at(*position).with_onset_of(midway));
        }
        let open = || {
            (
                audio::Microphone::open(sound.device.clone(), hub.clone()),
                None,
            )
        };
        let (microphone, ear) = listens.then(|| self.microphone.get_or_insert_with(open))?;
        let (samples, rate) = self.sound.insert(microphone.take()?);
        ear.take_if(|(known, _)| known != rate);
        let (_, ear) = ear.get_or_insert_with(|| (*rate, AudioAnalyzer::new(*rate)));
        samples
            .iter()
            .filter_map(|&pair| ear.listen(pair))
            .reduce(|earlier, heard| heard.with_onset_of(&earlier))
    }
}

#[cfg(test)]
mod tests;
