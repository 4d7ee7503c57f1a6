//! MIDI 1.0 controls and notes, from every port there is.

use std::collections::BTreeMap;
use std::ops::RangeFrom;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use midir::{Ignore, MidiInput, MidiInputConnection};

use super::InputBatch;
use super::midi_clock::MidiClocks;
use super::midi_learn::MovedControl;
use crate::app::live::{Channels, Trigger, spawn};
use crate::base::diagnostic::{Diagnostic, printable};
use crate::base::platform;
use crate::engine::look::feeds::MidiControl;
use crate::engine::look::{Name, TRIGGER_RISE};

const CLIENT: &str = "inkloop";
const RESCAN_INTERVAL: Duration = Duration::from_secs(1);
const MAX_QUEUED_MESSAGES: usize = 4096;
/// The number of the port that other programs play into. Devices count from 1.
const VIRTUAL_PORT: usize = 0;

/// The kinds of message, from the high half of the status byte.
const NOTE_OFF: u8 = 0x8;
const NOTE_ON: u8 = 0x9;
const CONTROL_CHANGE: u8 = 0xb;
const PITCH_BEND: u8 = 0xe;
const SYSTEM: u8 = 0xf;

/// One MIDI message.
pub struct MidiMessage {
    /// Missing bytes are 0.
    pub bytes: [u8; 3],
    /// A number that tells the port from the others.
    pub port: usize,
    pub at: Instant,
}

/// The messages of all MIDI ports, which a thread connects to as they come and go.
pub struct MidiPorts(Receiver<MidiMessage>);

/// The callback of a connection, which queues its messages and drops them if the queue is full.
fn forward(sender: &Sender<MidiMessage>, port: usize) -> impl FnMut(u64, &[u8], &mut ()) + use<> {
    let sender = sender.clone();
    move |_, bytes, ()| {
        let bytes = std::array::from_fn(|i| bytes.get(i).copied().unwrap_or(0));
        _ = sender.try_send(MidiMessage {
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
    sender: &Sender<MidiMessage>,
    channels: &Channels,
) {
    let ports = scanner.ports();
    for (_, (name, _)) in open.extract_if(.., |id, _| !ports.iter().any(|port| port.id() == *id)) {
        channels.warn(&Diagnostic::warning(format!(
            "the MIDI device {name} has gone, so its signals keep their last values"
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
        let outcome = if connection.is_some() {
            "listening to"
        } else {
            "cannot open"
        };
        channels.inform(format!("MIDI: {outcome} {name}"));
        open.insert(port.id(), (name, connection));
    }
}

/// Returns a client, however long that takes. The system may only start its MIDI once a device is
/// there. Each try is noted in the drivers' log.
fn wait_for_client(channels: &Channels) -> MidiInput {
    if let Ok(client) = client() {
        return client;
    }
    let warning =
        Diagnostic::warning("there is no MIDI device, so the MIDI signals keep their last values");
    channels.warn(&warning.hint("plug in a device, and inkloop will find it without a restart"));
    loop {
        std::thread::sleep(5 * RESCAN_INTERVAL);
        if let Ok(client) = client() {
            return client;
        }
    }
}

impl MidiPorts {
    /// Starts listening. The ports stay open until the program ends.
    pub fn open(channels: Arc<Channels>) -> Self {
        let (sender, messages) = crossbeam_channel::bounded(MAX_QUEUED_MESSAGES);
        spawn("midi", move || {
            let scanner = wait_for_client(&channels);
            // Other programs can play into this one.
            let name = platform::virtual_midi_port(cfg!(target_os = "macos"));
            let _own = client().map(|input| {
                platform::offer_midi_port(input, name, forward(&sender, VIRTUAL_PORT))
            });
            let mut port_numbers = VIRTUAL_PORT + 1..;
            let mut open = BTreeMap::new();
            loop {
                rescan(&scanner, &mut open, &mut port_numbers, &sender, &channels);
                platform::wait_for_midi_ports(RESCAN_INTERVAL);
            }
        });
        Self(messages)
    }

    pub fn messages(&self) -> impl Iterator<Item = MidiMessage> {
        self.0.try_iter().take(MAX_QUEUED_MESSAGES)
    }
}

/// Turns MIDI messages into feeds and triggers.
#[derive(Default)]
pub struct MidiDecoder {
    pub clocks: MidiClocks,
    /// Notes that ended in the frame that they began in. They end in the next.
    delayed_note_offs: Vec<Name>,
    /// The last value of each controller, by its channel and number.
    controllers: BTreeMap<(u8, u8), f64>,
}

impl MidiDecoder {
    /// Reads one frame's messages. Returns the controls that were moved, in order.
    pub fn read(
        &mut self,
        messages: impl Iterator<Item = MidiMessage>,
        incoming: &mut InputBatch,
    ) -> Vec<MovedControl> {
        incoming
            .values
            .extend(self.delayed_note_offs.drain(..).map(|name| (name, 0.0)));
        let mut moved = Vec::new();
        for MidiMessage {
            bytes: [status, data1, data2],
            port,
            at,
        } in messages
        {
            let [data1, data2] = [data1 & 0x7f, data2 & 0x7f];
            let fraction = f64::from(data2) / 127.0;
            let wide = u16::from(data2) << 7 | u16::from(data1);
            let (control, value) = match status >> 4 {
                NOTE_OFF => (MidiControl::Note(data1), 0.0),
                NOTE_ON => (MidiControl::Note(data1), fraction),
                CONTROL_CHANGE => (MidiControl::Knob(data1), fraction),
                PITCH_BEND => (MidiControl::Wheel, f64::from(wide) / 8192.0 - 1.0),
                SYSTEM => {
                    self.clocks.read(port, status, wide, at);
                    continue;
                }
                _ => continue,
            };
            let channel = (status & 0xf) + 1;
            if !matches!(control, MidiControl::Note(_)) || value > 0.0 {
                moved.push((control, channel));
            }
            self.set(control, channel, value, incoming);
        }
        moved
    }

    /// Sets a control's feeds, with and without its channel, and counts a hit if it was pressed.
    fn set(&mut self, control: MidiControl, channel: u8, value: f64, incoming: &mut InputBatch) {
        let is_hit = match control {
            MidiControl::Note(_) => value > 0.0,
            // A button jumps up, or repeats its value if it sends nothing when it is let go. A
            // fader does neither.
            MidiControl::Knob(number) => {
                let last = self
                    .controllers
                    .insert((channel, number), value)
                    .unwrap_or(0.0);
                value - last > TRIGGER_RISE || (value == 1.0 && last == 1.0)
            }
            MidiControl::Wheel => false,
        };
        if let (MidiControl::Note(note), true) = (control, is_hit) {
            incoming.triggers.push(Trigger::Note(note));
        }
        for name in [control.feed(None), control.feed(Some(channel))] {
            if is_hit {
                incoming.presses.push(name.clone());
            }
            self.delayed_note_offs.retain(|other| *other != name);
            let began_in_this_frame = incoming
                .values
                .get(&name)
                .is_some_and(|&velocity| velocity > 0.0);
            if matches!(control, MidiControl::Note(_)) && value == 0.0 && began_in_this_frame {
                self.delayed_note_offs.push(name);
            } else {
                incoming.values.insert(name, value);
            }
        }
    }
}
