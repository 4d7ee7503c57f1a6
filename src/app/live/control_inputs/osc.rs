//! Open Sound Control over UDP. Messages set feeds (numbers that signals read) and trigger cues.
//! Nothing in a message is evaluated as script.

use std::collections::BTreeSet;

use rosc::{OscMessage, OscPacket, OscType};

use super::InputBatch;
use super::udp::UdpPort;
use crate::app::live::Trigger;
use crate::base::diagnostic::Diagnostic;
use crate::engine::look::feeds::{DEFAULT_OSC_PORT, OSC_ARGUMENTS};
use crate::engine::look::{Name, Stage, feeds};

/// Once this many feeds are known, a new one is accepted only if a script reads it.
const MAX_FEEDS: usize = 256;
/// Messages add no cue triggers to a batch that already has this many.
const MAX_TRIGGERS: usize = 64;

/// The OSC port.
#[derive(Default)]
pub struct OscInput {
    port: UdpPort,
    /// The feeds that messages have set so far.
    feeds: BTreeSet<Name>,
    /// Why the port could not be opened, when it was last polled.
    error: Option<String>,
}

/// An argument as a finite number, if it is one.
fn number(argument: &OscType) -> Option<f64> {
    let number = match *argument {
        OscType::Int(number) => number.into(),
        OscType::Long(number) => number as f64,
        OscType::Float(number) => number.into(),
        OscType::Double(number) => number,
        OscType::Bool(flag) => flag.into(),
        _ => return None,
    };
    number.is_finite().then_some(number)
}

/// Calls `take` with each message of a packet. A bundle's time tag is ignored: its messages apply
/// immediately.
fn each_message(packet: OscPacket, take: &mut impl FnMut(OscMessage)) {
    match packet {
        OscPacket::Message(message) => take(message),
        OscPacket::Bundle(bundle) => {
            for inner in bundle.content {
                each_message(inner, take);
            }
        }
    }
}

/// Decodes a datagram and gives `take` its messages. Returns `None` if it is not OSC.
fn read(datagram: &[u8], take: &mut impl FnMut(OscMessage)) -> Option<()> {
    /// Old senders leave out the type tags, so a message without arguments may be its address
    /// alone.
    const NO_TAGS: &[u8] = b",\0\0\0";
    let after_address = || datagram.iter().skip_while(|&&byte| byte != 0);
    let packet = match rosc::decoder::decode_udp(datagram) {
        Ok((_, packet)) => packet,
        Err(_) if datagram.starts_with(b"/") && after_address().all(|&byte| byte == 0) => {
            rosc::decoder::decode_udp(&[datagram, NO_TAGS].concat())
                .ok()?
                .1
        }
        Err(_) => return None,
    };
    each_message(packet, take);
    Some(())
}

/// Adds a message's feed values, presses (which a script's `count` counts) and cue trigger to
/// `batch`. Feeds that `keeps` rejects are skipped.
fn apply(message: OscMessage, batch: &mut InputBatch, mut keeps: impl FnMut(&Name) -> bool) {
    let OscMessage { addr, args } = message;
    if !feeds::is_address(&addr) {
        return;
    }
    // A button sends 0 as it is let go. A message with no number is a press too.
    let first = args.first().and_then(number);
    if first.is_none() && keeps(&feeds::osc(&addr, 0)) {
        batch.presses.push(feeds::osc(&addr, 0));
    }
    for (index, argument) in (0..OSC_ARGUMENTS).zip(&args) {
        let name = feeds::osc(&addr, index);
        if let Some(value) = number(argument)
            && keeps(&name)
        {
            if value != 0.0 {
                batch.presses.push(name.clone());
            }
            batch.values.insert(name, value);
        }
    }
    let trigger = Trigger::Address(addr);
    let triggers = &mut batch.triggers;
    if first != Some(0.0) && triggers.len() < MAX_TRIGGERS && !triggers.contains(&trigger) {
        triggers.push(trigger);
    }
}

impl OscInput {
    pub fn close(&mut self) {
        self.port = UdpPort::default();
        self.error = None;
    }

    /// The port that is open, for the status line.
    pub fn indicator(&self) -> Option<String> {
        self.port.indicator("OSC")
    }

    /// Adds the messages that have come to `batch`. Returns a warning, if one is due.
    pub fn poll(
        &mut self,
        stage: &Stage,
        feeds_read: &BTreeSet<Name>,
        batch: &mut InputBatch,
    ) -> Option<Diagnostic> {
        let mut keeps = |name: &Name| {
            let is_kept = self.feeds.len() < MAX_FEEDS
                || self.feeds.contains(name)
                || feeds_read.contains(name);
            if is_kept {
                self.feeds.insert(name.clone());
            }
            is_kept
        };
        let port = stage.port.unwrap_or(DEFAULT_OSC_PORT);
        let packet_warning = self.port.poll(stage.listen, port, |datagram, sender| {
            read(datagram, &mut |message| apply(message, batch, &mut keeps)).ok_or_else(|| {
                Diagnostic::warning(format!(
                    "a packet from {sender} is not OSC, and was ignored"
                ))
            })
        });
        let error_before = std::mem::replace(&mut self.error, self.port.error());
        if self.error != error_before
            && let Some(error) = &self.error
        {
            let warning = Diagnostic::warning(format!("cannot listen for OSC {error}"));
            return Some(warning.hint("stage().port(N) chooses another port"));
        }
        packet_warning
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn messages(packet: &[u8]) -> Option<Vec<(String, Vec<f64>)>> {
        let mut found = Vec::new();
        read(packet, &mut |it| {
            found.push((it.addr, it.args.iter().filter_map(number).collect()))
        })?;
        Some(found)
    }

    fn bundle(content: &[&[u8]]) -> Vec<u8> {
        let elements = content
            .iter()
            .flat_map(|it| [&(it.len() as u32).to_be_bytes(), *it].concat());
        b"#bundle\0\0\0\0\0\0\0\0\x01"
            .iter()
            .copied()
            .chain(elements)
            .collect()
    }

    #[test]
    fn messages_come_in_order_from_nested_bundles_and_need_no_type_tags() {
        let (go, level) = (b"/go\0,\0\0\0", b"/x\0\0,iT\0\xff\xff\xff\xfe");
        let expected = vec![
            ("/x".to_owned(), vec![-2.0, 1.0]),
            ("/go".to_owned(), Vec::new()),
        ];
        assert_eq!(
            messages(&bundle(&[&bundle(&[level]), go])).unwrap(),
            expected
        );
        assert_eq!(messages(b"/go\0").unwrap(), expected[1..]);
        for broken in [&b""[..], b"/go", b"go\0\0", &level[..10]] {
            assert_eq!(messages(broken), None, "{broken:?}");
        }
    }
}
