//! The live inputs that a show would open: a microphone, a camera, MIDI, and ports.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt;

use super::asset_store::picture_settings;
use crate::assets::video::camera;
use crate::base::diagnostic::Diagnostic;
use crate::engine::look::feeds::{DEFAULT_OSC_PORT, FeedSource};
use crate::engine::look::{
    Choice, Group, Listening, Look, LookNode, Moment, Pacemaker, Screen, Setting, SignalContext,
    SignalMemory, Sound, Stage, Value,
};
use crate::engine::pipeline::Show;
use crate::script::lexer;

/// A device or a port that a show opens when it is played live.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum LiveInput {
    Microphone,
    Camera,
    Midi,
    Carabiner,
    Port {
        /// "OSC" or "head tracking".
        purpose: &'static str,
        number: u16,
        /// Whether it is open to other computers.
        is_on_network: bool,
    },
}

impl fmt::Display for LiveInput {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Microphone => write!(out, "the microphone"),
            Self::Camera => write!(out, "a camera (a file needs --allow camera for that)"),
            Self::Carabiner => write!(out, "a connection to Carabiner, on loopback"),
            Self::Midi => write!(out, "every MIDI port"),
            Self::Port {
                purpose,
                number,
                is_on_network: false,
            } => {
                write!(out, "UDP port {number} for {purpose}, on loopback")
            }
            Self::Port {
                purpose,
                number,
                is_on_network: true,
            } => write!(
                out,
                "UDP port {number} for {purpose}, on every network interface (a file needs --allow network for that)"
            ),
        }
    }
}

fn listen_setting(look: &Look, group: Group) -> &Setting {
    look.setting(&LookNode::defaults(group).key("listen"))
}

/// Whether the `listen` setting of `group` comes from a file or a take, and not from the user.
pub fn needs_consent(look: &Look, group: Group) -> bool {
    !is_typed(listen_setting(look, group), "listen")
}

/// Whether the user has typed the call of `param` that made `setting`.
pub(super) fn is_typed(setting: &Setting, param: &str) -> bool {
    // When an input calls a closure from a file, Rhai reports the closure's calls as the input's own.
    // So the input must also have the parameter's name at the reported place.
    let span = setting.span.as_ref();
    span.is_some_and(|span| span.source.is_typed && span.text() == param)
}

/// The warning that the port of `group` stays on loopback.
pub fn loopback_warning(look: &Look, group: Group) -> Diagnostic {
    Diagnostic::warning("a file may not listen on the network, so this port stays on loopback")
        .or_at(listen_setting(look, group).span.as_ref())
        .hint(format!(
            "start with `--allow network`, or type {}.listen(\"network\")",
            LookNode::defaults(group)
        ))
}

/// Whether some cue has a value for `param`, such as a MIDI note.
pub fn has_cue_with(look: &Look, param: &str) -> bool {
    look.defined_names(Group::Cue).any(|name| {
        let setting = look.setting(&LookNode::named(Group::Cue, name).key(param));
        !setting.value.is_off()
    })
}

/// Whether the OSC port is needed even if no signal reads it.
pub fn asks_for_osc(stage: &Stage, look: &Look) -> bool {
    stage.port.is_some() || stage.clock == Pacemaker::Tidal || has_cue_with(look, "address")
}

/// The devices and ports that `show` would open.
pub fn live_inputs(show: &Show) -> BTreeSet<LiveInput> {
    let look = &show.look;
    let ignored_errors = RefCell::default();
    let start = Moment::new(0.0, &ignored_errors);
    let stage: Stage = look.read(None, start);
    let screen: Screen = look.read(None, start);
    let sound: Sound = look.read(None, start);
    let sources = sources_read(look);
    let mut listeners = BTreeSet::new();
    if show.sound_track.is_none()
        && (sound.device.is_some() || sources.contains(&FeedSource::Sound))
    {
        listeners.insert(LiveInput::Microphone);
    }
    if stage.clock == Pacemaker::Midi
        || sources.contains(&FeedSource::Midi)
        || has_cue_with(look, "note")
    {
        listeners.insert(LiveInput::Midi);
    }
    if picture_settings(look).any(|named| camera::device_named_by(named.path).is_some()) {
        listeners.insert(LiveInput::Camera);
    }
    if stage.clock == Pacemaker::Link {
        listeners.insert(LiveInput::Carabiner);
    }
    if sources.contains(&FeedSource::Osc) || asks_for_osc(&stage, look) {
        let number = stage.port.unwrap_or(DEFAULT_OSC_PORT);
        listeners.insert(port(look, Group::Stage, "OSC", number));
    }
    if screen.track {
        listeners.insert(port(look, Group::Screen, "head tracking", screen.port));
    }
    listeners
}

/// The port that `group` opens. It counts as on the network if any step of its `listen` setting is.
fn port(look: &Look, group: Group, purpose: &'static str, number: f64) -> LiveInput {
    let steps = listen_setting(look, group).value.alternatives();
    let mut words = steps.iter().filter_map(Value::text);
    LiveInput::Port {
        purpose,
        number: number.round() as u16,
        is_on_network: words.any(|word| **word == *Listening::Network.word()),
    }
}

/// The sources of the feeds that the settings read at time 0, or that their closures mention.
fn sources_read(look: &Look) -> BTreeSet<FeedSource> {
    let ignored_errors = RefCell::default();
    let context = SignalContext::new(Default::default(), &SignalMemory::default(), 0.0);
    let moment = Moment {
        context: Some(&context),
        ..Moment::new(0.0, &ignored_errors)
    };
    let mut sources = BTreeSet::new();
    for setting in look.all_settings() {
        // Evaluating a value makes `context` note the feeds that it reads.
        setting.value.step(moment);
        for value in setting.value.alternatives() {
            match value {
                Value::Numbers(numbers) => {
                    for number in numbers {
                        number.at(moment);
                    }
                }
                Value::ColorClosure(closure) => _ = closure.color(moment),
                Value::Shape(shape) => _ = shape.at(moment),
                _ => continue,
            }
            // A closure may read a feed only in a branch that is taken later.
            let text = value.to_string();
            sources.extend(
                lexer::code_tokens(&text).filter_map(|token| FeedSource::named(token.text)),
            );
        }
    }
    sources.extend(
        context
            .feeds_read
            .take()
            .iter()
            .map(|feed| FeedSource::of(feed)),
    );
    sources
}
