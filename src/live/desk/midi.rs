//! MIDI 1.0 controls, notes and clock, from every port there is.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use midir::{Ignore, MidiInput, MidiInputConnection};

use super::Trigger;
use crate::diagnostic::{Diagnostic, printable};
use crate::feeds::Control;
use crate::live::{Hub, Reply};
use crate::look::{Feeds, Name};
use crate::platform;

const CLIENT: &str = "inkloop";
const RESCAN: Duration = Duration::from_secs(1);
const MOST_WAITING: usize = 4096;
const TICKS_PER_BEAT: f64 = 24.0;
/// The tempo is the mean over this many ticks. A clock that is silent for this long has stopped.
const TICKS_KEPT: usize = 48;
const SILENCE: Duration = Duration::from_millis(500);

/// With when it came. Missing bytes are 0.
pub type Message = ([u8; 3], Instant);

pub struct Ports(Receiver<Message>);

fn forward(sender: &Sender<Message>) -> impl FnMut(u64, &[u8], &mut ()) + use<> {
    let sender = sender.clone();
    move |_, bytes, ()| {
        _ = sender.try_send((std::array::from_fn(|i| bytes.get(i).copied().unwrap_or(0)), Instant::now()))
    }
}

fn client() -> Result<MidiInput, midir::InitError> {
    let mut input = MidiInput::new(CLIENT)?;
    input.ignore(Ignore::SysexAndActiveSense);
    Ok(input)
}

/// Connects to the ports that have come, and drops those that have gone. `open` has each by its id.
fn rescan(
    scanner: &MidiInput,
    open: &mut BTreeMap<String, (String, Option<MidiInputConnection<()>>)>,
    sender: &Sender<Message>,
    hub: &Hub,
) {
    let ports = scanner.ports();
    for (_, (name, _)) in open.extract_if(.., |id, _| !ports.iter().any(|port| port.id() == *id)) {
        hub.warn(&Diagnostic::warning(format!("the MIDI device {name} has gone, and its signals hold")));
    }
    for port in ports {
        let name = printable(&scanner.port_name(&port).unwrap_or_default());
        if open.contains_key(&port.id()) || name.starts_with(CLIENT) {
            continue;
        }
        let connection =
            client().ok().and_then(|input| input.connect(&port, CLIENT, forward(sender), ()).ok());
        hub.reply(
            Reply::line(format!(
                "MIDI: {} {name}",
                if connection.is_some() { "listening to" } else { "cannot open" }
            )),
            None,
        );
        open.insert(port.id(), (name, connection));
    }
}

impl Ports {
    /// They stay open until the program ends.
    pub fn open(hub: Arc<Hub>) -> Self {
        let (sender, messages) = crossbeam_channel::bounded(MOST_WAITING);
        crate::live::spawn("midi", move || {
            let absent = || {
                hub.warn(
                    &Diagnostic::warning("there is no MIDI device, so its signals hold")
                        .hint("one that is plugged in will be found"),
                )
            };
            let Ok(scanner) = client().or_else(|_| {
                absent();
                // The system may only start its MIDI once a device is there. Each try is noted in the drivers' log.
                std::iter::repeat_with(|| std::thread::sleep(5 * RESCAN))
                    .find_map(|()| client().ok())
                    .ok_or(())
            }) else {
                return;
            };
            // Other programs can play into this one.
            let _own = client().map(|input| platform::offer_midi_port(input, "in", forward(&sender)));
            let mut open = BTreeMap::new();
            loop {
                rescan(&scanner, &mut open, &sender, &hub);
                std::thread::sleep(RESCAN);
            }
        });
        Self(messages)
    }

    pub fn messages(&self) -> impl Iterator<Item = Message> {
        self.0.try_iter().take(MOST_WAITING)
    }
}

/// Where a MIDI clock is.
pub struct Pace {
    pub tempo: f64,
    /// `None` while it is silent.
    pub beat: Option<f64>,
    /// Whether it has said where its bars begin.
    pub knows_bars: bool,
}

#[derive(Default)]
pub struct Reader {
    /// Notes that ended in the frame that they began in. They end in the next.
    ending: Vec<Name>,
    ticks: VecDeque<Instant>,
    tempo: Option<f64>,
    /// The number of the next tick, in the song.
    position: u64,
    knows_bars: bool,
    is_stopped: bool,
}

impl Reader {
    /// Returns the feed of the last control that was moved.
    pub fn read(
        &mut self,
        messages: impl Iterator<Item = Message>,
        news: &mut Feeds,
        triggers: &mut Vec<Trigger>,
    ) -> Option<Name> {
        news.extend(self.ending.drain(..).map(|name| (name, 0.0)));
        let mut moved = None;
        for ([status, first, second], at) in messages {
            let (first, second) = (first & 0x7f, second & 0x7f);
            let (share, wide) = (f64::from(second) / 127.0, u16::from(second) << 7 | u16::from(first));
            let (control, value) = match status >> 4 {
                0x8 => (Control::Note(first), 0.0),
                0x9 => (Control::Note(first), share),
                0xb => (Control::Knob(first), share),
                0xe => (Control::Wheel, f64::from(wide) / 8192.0 - 1.0),
                _ => {
                    self.keep_time(status, wide, at);
                    continue;
                }
            };
            let (is_note, names) = (
                matches!(control, Control::Note(_)),
                [None, Some((status & 0xf) + 1)].map(|channel| control.feed(channel)),
            );
            triggers.extend((is_note && value > 0.0).then_some(Trigger::Note(first)));
            moved = (!is_note || value > 0.0).then(|| names[1].clone()).or(moved);
            for name in names {
                self.ending.retain(|other| *other != name);
                match is_note && value == 0.0 && news.get(&name).is_some_and(|&velocity| velocity > 0.0) {
                    true => self.ending.push(name),
                    false => _ = news.insert(name, value),
                }
            }
        }
        moved
    }

    fn keep_time(&mut self, status: u8, sixteenths: u16, at: Instant) {
        match status {
            0xf8 => self.tick(at),
            0xfa => (self.position, self.knows_bars, self.is_stopped) = (0, true, false),
            0xfb => self.is_stopped = false,
            0xfc => self.is_stopped = true,
            0xf2 => (self.position, self.knows_bars) = (6 * u64::from(sixteenths), true),
            _ => {}
        }
    }

    fn tick(&mut self, at: Instant) {
        if self.ticks.back().is_some_and(|last| at - *last > SILENCE) {
            self.ticks.clear();
        }
        self.ticks.drain(..self.ticks.len().saturating_sub(TICKS_KEPT));
        self.ticks.push_back(at);
        self.position += u64::from(!self.is_stopped);
        let beats = (self.ticks.len() - 1) as f64 / TICKS_PER_BEAT;
        let tempo = 60.0 * beats / (at - self.ticks[0]).as_secs_f64();
        self.tempo =
            Some(tempo).filter(|tempo| beats >= 0.25 && (1.0..=1000.0).contains(tempo)).or(self.tempo);
    }

    pub fn pace(&self, now: Instant) -> Option<Pace> {
        let (tempo, since) = (self.tempo?, now.saturating_duration_since(*self.ticks.back()?));
        let beat = (self.position as f64 - 1.0) / TICKS_PER_BEAT + since.as_secs_f64() * tempo / 60.0;
        Some(Pace {
            beat: (!self.is_stopped && since < SILENCE).then_some(beat),
            knows_bars: self.knows_bars,
            tempo,
        })
    }
}
