//! MIDI 1.0 controls and notes, from every port there is.

use std::collections::BTreeMap;
use std::ops::RangeFrom;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use midir::{Ignore, MidiInput, MidiInputConnection};

use super::learning::Moved;
use super::midi_clock::Clocks;
use super::{Incoming, Trigger};
use crate::app::live::Channels;
use crate::app::protocol::Reply;
use crate::base::diagnostic::{Diagnostic, printable};
use crate::base::platform;
use crate::engine::look::feeds::Control;
use crate::engine::look::{JUMP, Name};

const CLIENT: &str = "inkloop";
const RESCAN: Duration = Duration::from_secs(1);
const MOST_WAITING: usize = 4096;
/// The number of the port that other programs play into. Devices count from 1.
const VIRTUAL_PORT: usize = 0;

/// One MIDI message.
pub struct Message {
    /// Missing bytes are 0.
    pub bytes: [u8; 3],
    /// A number that tells the port from the others.
    pub port: usize,
    pub at: Instant,
}

pub struct Ports(Receiver<Message>);

fn forward(sender: &Sender<Message>, port: usize) -> impl FnMut(u64, &[u8], &mut ()) + use<> {
    let sender = sender.clone();
    move |_, bytes, ()| {
        let bytes = std::array::from_fn(|i| bytes.get(i).copied().unwrap_or(0));
        _ = sender.try_send(Message {
            bytes,
            port,
            at: Instant::now(),
        });
    }
}

/// Whether a port that the system lists is the one that this program, or another run of it, offers.
pub fn is_own_port(name: &str) -> bool {
    name.starts_with(CLIENT)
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
    port_numbers: &mut RangeFrom<usize>,
    sender: &Sender<Message>,
    hub: &Channels,
) {
    let ports = scanner.ports();
    for (_, (name, _)) in open.extract_if(.., |id, _| !ports.iter().any(|port| port.id() == *id)) {
        hub.warn(&Diagnostic::warning(format!(
            "the MIDI device {name} has gone, and its signals hold"
        )));
    }
    for port in ports {
        let name = printable(&scanner.port_name(&port).unwrap_or_default());
        if open.contains_key(&port.id()) || is_own_port(&name) {
            continue;
        }
        let number = port_numbers.next().unwrap_or_default();
        let connection = client().ok().and_then(|input| {
            input
                .connect(&port, CLIENT, forward(sender, number), ())
                .ok()
        });
        hub.reply(
            Reply::line(format!(
                "MIDI: {} {name}",
                if connection.is_some() {
                    "listening to"
                } else {
                    "cannot open"
                }
            )),
            None,
        );
        open.insert(port.id(), (name, connection));
    }
}

impl Ports {
    /// They stay open until the program ends.
    pub fn open(hub: Arc<Channels>) -> Self {
        let (sender, messages) = crossbeam_channel::bounded(MOST_WAITING);
        crate::app::live::spawn("midi", move || {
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
            let name = platform::virtual_midi_port(cfg!(target_os = "macos"));
            let _own = client().map(|input| {
                platform::offer_midi_port(input, name, forward(&sender, VIRTUAL_PORT))
            });
            let mut port_numbers = VIRTUAL_PORT + 1..;
            let mut open = BTreeMap::new();
            loop {
                rescan(&scanner, &mut open, &mut port_numbers, &sender, &hub);
                platform::wait_for_midi_ports(RESCAN);
            }
        });
        Self(messages)
    }

    pub fn messages(&self) -> impl Iterator<Item = Message> {
        self.0.try_iter().take(MOST_WAITING)
    }
}

/// Turns MIDI messages into feeds and triggers.
#[derive(Default)]
pub struct Reader {
    pub clocks: Clocks,
    /// Notes that ended in the frame that they began in. They end in the next.
    ending: Vec<Name>,
    /// The last value of each controller, by its channel and number.
    controllers: BTreeMap<(u8, u8), f64>,
}

impl Reader {
    /// Reads one frame's messages. Returns the controls that were moved, in order.
    pub fn read(
        &mut self,
        messages: impl Iterator<Item = Message>,
        incoming: &mut Incoming,
    ) -> Vec<Moved> {
        incoming
            .values
            .extend(self.ending.drain(..).map(|name| (name, 0.0)));
        let mut moved = Vec::new();
        for Message {
            bytes: [status, first, second],
            port,
            at,
        } in messages
        {
            let [first, second] = [first & 0x7f, second & 0x7f];
            let share = f64::from(second) / 127.0;
            let wide = u16::from(second) << 7 | u16::from(first);
            let (control, value) = match status >> 4 {
                0x8 => (Control::Note(first), 0.0),
                0x9 => (Control::Note(first), share),
                0xb => (Control::Knob(first), share),
                0xe => (Control::Wheel, f64::from(wide) / 8192.0 - 1.0),
                0xf => {
                    self.clocks.read(port, status, wide, at);
                    continue;
                }
                _ => continue,
            };
            let channel = (status & 0xf) + 1;
            if !matches!(control, Control::Note(_)) || value > 0.0 {
                moved.push((control, channel));
            }
            self.set(control, channel, value, incoming);
        }
        moved
    }

    fn set(&mut self, control: Control, channel: u8, value: f64, incoming: &mut Incoming) {
        let is_hit = match control {
            Control::Note(_) => value > 0.0,
            // A button jumps up, or repeats its value if it sends nothing when it is let go. A fader does neither.
            Control::Knob(number) => {
                let last = self
                    .controllers
                    .insert((channel, number), value)
                    .unwrap_or(0.0);
                value - last > JUMP || (value == 1.0 && last == 1.0)
            }
            Control::Wheel => false,
        };
        if let (Control::Note(note), true) = (control, is_hit) {
            incoming.triggers.push(Trigger::Note(note));
        }
        for name in [control.feed(None), control.feed(Some(channel))] {
            if is_hit {
                incoming.hits.push(name.clone());
            }
            self.ending.retain(|other| *other != name);
            let began_in_this_frame = incoming
                .values
                .get(&name)
                .is_some_and(|&velocity| velocity > 0.0);
            if matches!(control, Control::Note(_)) && value == 0.0 && began_in_this_frame {
                self.ending.push(name);
            } else {
                incoming.values.insert(name, value);
            }
        }
    }
}
