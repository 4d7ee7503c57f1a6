//! The names of feeds: the values from sound, MIDI and OSC that signals can read.
//!
//! A feed's name is the text of the call that reads it, such as `bass` or `cc(7)`. Every feed is a
//! number, so a string is kept in the name of a [`text`] feed.

use std::ops::Bound;

use crate::engine::look::{Feeds, Name};

/// The number of frequency bands of a sound.
pub const BANDS: u8 = 16;
/// The most arguments of an OSC message that can be read.
pub const OSC_ARGUMENTS: u8 = 16;
/// The longest OSC address, in bytes.
pub const MAX_ADDRESS_BYTES: usize = 128;
/// The port for OSC, unless `stage().port` names another.
pub const DEFAULT_OSC_PORT: f64 = 9000.0;
/// The pointer's position in the window: from −1 to 1, to the right and upwards.
pub const MOUSE: [&str; 2] = ["mouse.x", "mouse.y"];
const COUNTER_MARK: char = '#';

/// The kind of input that a feed comes from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FeedSource {
    Sound,
    Midi,
    Osc,
    Mouse,
}

impl FeedSource {
    /// The source of a feed such as `cc(7)`.
    pub fn of(feed: &str) -> Self {
        let call = feed.split_once(['(', '.']).map_or(feed, |(call, _)| call);
        Self::named(call).unwrap_or(Self::Sound)
    }

    /// The source that this word of a script reads, if it reads one.
    pub fn named(word: &str) -> Option<Self> {
        match word {
            "cc" | "note" | "wheel" => Some(Self::Midi),
            "mouse" => Some(Self::Mouse),
            "osc" | "tidal" => Some(Self::Osc),
            "level" | "bass" | "mid" | "treble" | "onset" | "band" => Some(Self::Sound),
            _ => None,
        }
    }
}

/// A MIDI control: a control change (`cc`), a note, or the pitch wheel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MidiControl {
    Knob(u8),
    Note(u8),
    Wheel,
}

impl MidiControl {
    /// The name of this control's feed. With no `channel`, the feed follows all channels.
    pub fn feed(self, channel: Option<u8>) -> Name {
        let (call, number) = match self {
            Self::Knob(number) => ("cc", Some(number)),
            Self::Note(number) => ("note", Some(number)),
            Self::Wheel => ("wheel", None),
        };
        let arguments: Vec<String> = number.iter().chain(&channel).map(u8::to_string).collect();
        format!("{call}({})", arguments.join(", ")).into()
    }
}

/// The feed that counts the messages of `feed`: its OSC messages or MIDI notes and presses, other
/// than 0. A value alone cannot tell three equal messages from one.
pub fn counter(feed: &str) -> Name {
    format!("{COUNTER_MARK}{feed}").into()
}

/// Whether `feed` is the [`counter`] of another.
pub fn is_counter(feed: &str) -> bool {
    feed.starts_with(COUNTER_MARK)
}

/// The name of a frequency band's feed.
pub fn band(number: u8) -> Name {
    format!("band({number})").into()
}

/// Whether `text` can be an OSC address.
pub fn is_address(text: &str) -> bool {
    text.starts_with('/')
        && text.len() <= MAX_ADDRESS_BYTES
        && !text.contains(|c: char| c.is_whitespace() || c.is_control())
}

/// The name of the feed for one argument of the OSC messages to `address`.
pub fn osc(address: &str, argument: u8) -> Name {
    if argument == 0 {
        format!("osc({address:?})")
    } else {
        format!("osc({address:?}, {argument})")
    }
    .into()
}

/// The name of the feed for the value that follows `name` in the OSC messages to `address`.
pub fn osc_named(address: &str, name: &str) -> Name {
    format!("osc({address:?}, {name:?})").into()
}

/// The feed that is 1 while the latest value of `feed` is this string, and otherwise 0.
pub fn text(feed: &str, text: &str) -> Name {
    format!("{feed}={text}").into()
}

/// The latest value of `feed`, if that is a string.
pub fn current_text<'a>(feeds: &'a Feeds, feed: &str) -> Option<&'a str> {
    let prefix = text(feed, "");
    let from_prefix = feeds.range::<str, _>((Bound::Included(&*prefix), Bound::Unbounded));
    let mut texts =
        from_prefix.map_while(|(name, &value)| Some((name.strip_prefix(&*prefix)?, value)));
    texts.find(|&(_, value)| value != 0.0).map(|(text, _)| text)
}

/// The feed that is 1 in the frame of each of Tidal's events, with this sound and orbit if they are given.
pub fn tidal(sound: Option<&str>, orbit: Option<i64>) -> Name {
    let sound = sound.map(|sound| format!("{sound:?}"));
    let arguments: Vec<String> = sound
        .into_iter()
        .chain(orbit.map(|it| it.to_string()))
        .collect();
    format!("tidal({})", arguments.join(", ")).into()
}

/// Whether `feed` is 1 for a single frame at a time.
pub fn is_trigger(feed: &str) -> bool {
    feed.starts_with("tidal(")
}
