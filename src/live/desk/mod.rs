//! What comes in from outside: sound, MIDI and OSC. Each is only opened once something asks for it.

mod audio;
mod midi;
mod osc;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

pub use audio::Speaker;
pub use midi::Pace;

use super::{Hub, Order, Reply};
use crate::feeds::Source;
use crate::look::{Feeds, Group, Look, Name, Node, Pacemaker, Sound, Stage, Value};
use crate::pipeline::Show;
use crate::script::lexer;
use crate::sound::{Ear, Heard, Pair, Track};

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
            let value = |param: &str| &look.setting(&Node::named(Group::Cue, name).key(param)).value;
            match (self, value("note"), value("address").text()) {
                (Self::Key(key), ..) => {
                    value("key").text().is_some_and(|own| own.to_lowercase() == key.to_lowercase())
                }
                (Self::Note(note), Value::Numbers(own), _) => own[0].as_constant() == Some(f64::from(*note)),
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

#[derive(Default)]
pub struct Desk {
    pub feeds: Arc<Feeds>,
    /// The feeds that the present show has read.
    pub asked: BTreeSet<Name>,
    /// The code that waits for the next MIDI control.
    pub learning: Option<String>,
    /// The sound that went by in this frame, and its rate.
    pub sound: Option<(Vec<Pair>, u32)>,
    osc: osc::Listener,
    ports: Option<midi::Ports>,
    midi: midi::Reader,
    microphone: Option<(audio::Microphone, Option<(u32, Ear)>)>,
    /// The file that is playing, and how far it has come in seconds.
    playing: Option<(Arc<Track>, f64, Speaker)>,
}

impl Desk {
    fn is_asked(&self, source: Source) -> bool {
        self.asked.iter().any(|feed| Source::of(feed) == source)
    }

    pub fn midi_pace(&self, now: Instant) -> Option<Pace> {
        self.midi.pace(now)
    }

    /// Takes in all that has come. A file goes on by `seconds`.
    pub fn poll(&mut self, hub: &Arc<Hub>, show: &Show, (stage, sound): (&Stage, &Sound), seconds: f64) {
        let cues = || show.look.defined_names(Group::Cue).map(|name| Node::named(Group::Cue, name));
        let has_cue_with = |param: &str| cues().any(|cue| !show.look.setting(&cue.key(param)).value.is_off());
        let (mut news, mut triggers) = (Feeds::new(), Vec::new());
        if stage.port.is_some() || self.is_asked(Source::Osc) || has_cue_with("address") {
            let notice = self.osc.poll(stage, &self.asked, &mut news, &mut triggers);
            notice.into_iter().for_each(|notice| hub.warn(&notice));
        } else {
            self.osc.close();
        }
        if stage.clock == Pacemaker::Midi
            || self.is_asked(Source::Midi)
            || has_cue_with("note")
            || self.learning.is_some()
        {
            self.ports.get_or_insert_with(|| midi::Ports::open(hub.clone()));
        }
        let messages = self.ports.iter().flat_map(midi::Ports::messages);
        if let Some(moved) = self.midi.read(messages, &mut news, &mut triggers) {
            self.learn(hub, &moved);
        }
        self.hear(hub, show, sound, seconds).into_iter().for_each(|heard| heard.feed(sound.gain, &mut news));
        news.retain(|name, value| self.feeds.get(name) != Some(value));
        if !news.is_empty() {
            Arc::make_mut(&mut self.feeds).extend(news);
        }
        let inputs = triggers.iter().filter_map(|trigger| trigger.input(&show.look));
        inputs
            .take(MOST_CUES.saturating_sub(hub.orders_waiting()))
            .for_each(|input| hub.order(Order::Echoed(input)));
    }

    fn learn(&mut self, hub: &Hub, feed: &str) {
        match self.learning.take().as_deref() {
            Some("") => hub.reply(Reply::line(format!("that is {feed}")), None),
            Some(code) => hub.order(Order::Echoed(with_knob(code, feed))),
            None => {}
        }
    }

    /// `None` while there is nothing to listen to. The signals then hold.
    fn hear(&mut self, hub: &Arc<Hub>, show: &Show, sound: &Sound, seconds: f64) -> Option<Heard> {
        self.playing
            .take_if(|(track, ..)| show.track.as_ref().is_none_or(|wanted| !Arc::ptr_eq(wanted, track)));
        let listens = show.track.is_none() && (sound.device.is_some() || self.is_asked(Source::Sound));
        self.microphone.take_if(|(microphone, _)| !listens || microphone.device != sound.device);
        self.sound = None;
        if let Some(track) = &show.track {
            let (_, position, speaker) = self
                .playing
                .get_or_insert_with(|| (track.clone(), 0.0, Speaker::open(track.clone(), hub.clone())));
            let [from, to] = [*position, *position + seconds]
                .map(|seconds| (seconds * f64::from(track.rate)).round() as usize);
            self.sound =
                Some((track.played_from(*position, track.rate).take(to - from).collect(), track.rate));
            let midway = track.heard_at(*position + seconds / 2.0);
            *position += seconds;
            speaker.follow(*position, if seconds > 0.0 { sound.volume } else { 0.0 });
            return Some(track.heard_at(*position).with_onset_of(midway));
        }
        let open = || (audio::Microphone::open(sound.device.clone(), hub.clone()), None);
        let (microphone, ear) = listens.then(|| self.microphone.get_or_insert_with(open))?;
        let (samples, rate) = self.sound.insert(microphone.take()?);
        ear.take_if(|(known, _)| known != rate);
        let (_, ear) = ear.get_or_insert_with(|| (*rate, Ear::new(*rate)));
        samples
            .iter()
            .filter_map(|&pair| ear.listen(pair))
            .reduce(|earlier, heard| heard.with_onset_of(&earlier))
    }
}

/// `code`, with `feed` for each word `knob`.
fn with_knob(code: &str, feed: &str) -> String {
    let places: Vec<usize> =
        lexer::code_tokens(code).filter(|token| token.text == KNOB).map(|token| token.start).collect();
    places
        .into_iter()
        .rev()
        .fold(code.into(), |code: String, at| [&code[..at], feed, &code[at + KNOB.len()..]].concat())
}

pub const KNOB: &str = "knob";

#[cfg(test)]
mod tests;
