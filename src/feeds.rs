//! The names under which sound, MIDI and OSC reach the signals. Each reads as the call that asks for it.

use crate::look::Name;

pub const BANDS: u8 = 16;
pub const OSC_ARGUMENTS: u8 = 16;
pub const LONGEST_ADDRESS: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Sound,
    Midi,
    Osc,
}

impl Source {
    pub fn of(feed: &str) -> Self {
        match feed.split('(').next() {
            Some("cc" | "note" | "wheel") => Self::Midi,
            Some("osc") => Self::Osc,
            _ => Self::Sound,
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

pub fn band(number: u8) -> Name {
    format!("band({number})").into()
}

pub fn is_address(text: &str) -> bool {
    text.starts_with('/')
        && text.len() <= LONGEST_ADDRESS
        && !text.contains(|c: char| c.is_whitespace() || c.is_control())
}

pub fn osc(address: &str, argument: u8) -> Name {
    if argument == 0 { format!("osc({address:?})") } else { format!("osc({address:?}, {argument})") }.into()
}
