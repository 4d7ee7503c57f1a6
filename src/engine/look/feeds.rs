//! The names under which sound, MIDI and OSC reach the signals. Each reads as the call that asks for it.

use crate::engine::look::Name;

pub const BANDS: u8 = 16;
pub const OSC_ARGUMENTS: u8 = 16;
pub const LONGEST_ADDRESS: usize = 128;
/// The port for OSC, unless `stage().port` names another.
pub const USUAL_OSC_PORT: f64 = 9000.0;
const COUNTER_MARK: char = '#';

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Sound,
    Midi,
    Osc,
}

impl Source {
    /// The source of a feed such as `cc(7)`.
    pub fn of(feed: &str) -> Self {
        feed.split('(')
            .next()
            .and_then(Self::named)
            .unwrap_or(Self::Sound)
    }

    /// The source that this word of a script reads, if it reads one.
    pub fn named(word: &str) -> Option<Self> {
        match word {
            "cc" | "note" | "wheel" => Some(Self::Midi),
            "osc" => Some(Self::Osc),
            "level" | "bass" | "mid" | "treble" | "onset" | "band" => Some(Self::Sound),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Control {
    Knob(u8),
    Note(u8),
    Wheel,
}

impl Control {
    /// With no `channel`, it is that of all channels.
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

/// The feed that counts the messages of `feed`: its OSC messages or MIDI notes and presses, other than 0.
/// A value alone cannot tell three equal messages from one.
pub fn counter(feed: &str) -> Name {
    format!("{COUNTER_MARK}{feed}").into()
}

/// Whether `feed` is the [`counter`] of another.
pub fn is_counter(feed: &str) -> bool {
    feed.starts_with(COUNTER_MARK)
}

pub fn band(number: u8) -> Name {
    format!("band({number})").into()
}

pub fn is_address(text: &str) -> bool {
    text.starts_with('/')
        && text.len() <= LONGEST_ADDRESS
        && !text.contains(|c: char| c.is_whitespace() || c.is_control())
}

pub fn osc(address: &str, argument: u8) -> Name {
    if argument == 0 {
        format!("osc({address:?})")
    } else {
        format!("osc({address:?}, {argument})")
    }
    .into()
}
