//! Open Sound Control over UDP. It sets numbers and plays cues, and its text never becomes code.

use std::collections::BTreeSet;

use rosc::{OscMessage, OscPacket, OscType};

use super::{Incoming, Trigger};
use crate::app::live::udp::Port;
use crate::base::diagnostic::Diagnostic;
use crate::engine::look::feeds::{self, OSC_ARGUMENTS, USUAL_OSC_PORT};
use crate::engine::look::{Name, Stage};

/// Past this many, only feeds that a script reads are kept.
const MOST_FEEDS: usize = 256;
const MOST_TRIGGERS: usize = 64;

#[derive(Default)]
pub struct Listener {
    port: Port,
    known: BTreeSet<Name>,
    /// What was last said about the port.
    trouble: Option<String>,
}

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

/// A bundle's time is ignored: all of it counts at once.
fn each_message(packet: OscPacket, take: &mut impl FnMut(OscMessage)) {
    match packet {
        OscPacket::Message(message) => take(message),
        OscPacket::Bundle(bundle) => bundle
            .content
            .into_iter()
            .for_each(|inner| each_message(inner, take)),
    }
}

/// `None` if it is not OSC.
fn read(packet: &[u8], take: &mut impl FnMut(OscMessage)) -> Option<()> {
    /// Old senders leave out the type tags, so a message without arguments may be its address alone.
    const NO_TAGS: &[u8] = b",\0\0\0";
    let decode = |bytes: &[u8]| {
        rosc::decoder::decode_udp(bytes)
            .ok()
            .map(|(_, packet)| packet)
    };
    let is_address = packet.starts_with(b"/")
        && packet
            .split(|&byte| byte == 0)
            .skip(1)
            .all(<[u8]>::is_empty);
    let packet =
        decode(packet).or_else(|| is_address.then(|| decode(&[packet, NO_TAGS].concat()))?);
    packet.map(|packet| each_message(packet, take))
}

impl Listener {
    pub fn close(&mut self) {
        (self.port, self.trouble) = Default::default();
    }

    /// The port that is open, for the status line.
    pub fn open_port(&self) -> Option<String> {
        self.port.remark("OSC")
    }

    /// Returns a notice, if one is due.
    pub fn poll(
        &mut self,
        stage: &Stage,
        asked: &BTreeSet<Name>,
        incoming: &mut Incoming,
    ) -> Option<Diagnostic> {
        let mut take = |OscMessage { addr, args }: OscMessage| {
            if !feeds::is_address(&addr) {
                return;
            }
            let mut is_kept = |name: &Name| {
                let is_kept = self.known.len() < MOST_FEEDS
                    || self.known.contains(name)
                    || asked.contains(name);
                if is_kept {
                    self.known.insert(name.clone());
                }
                is_kept
            };
            // A button sends 0 as it is let go. A message with no number is a press too.
            let first = args.first().and_then(number);
            if first.is_none() && is_kept(&feeds::osc(&addr, 0)) {
                incoming.hits.push(feeds::osc(&addr, 0));
            }
            for (index, argument) in (0..OSC_ARGUMENTS).zip(&args) {
                let name = feeds::osc(&addr, index);
                let Some(value) = number(argument).filter(|_| is_kept(&name)) else {
                    continue;
                };
                if value != 0.0 {
                    incoming.hits.push(name.clone());
                }
                incoming.values.insert(name, value);
            }
            let trigger = Trigger::Address(addr);
            let triggers = &mut incoming.triggers;
            if first != Some(0.0) && triggers.len() < MOST_TRIGGERS && !triggers.contains(&trigger)
            {
                triggers.push(trigger);
            }
        };
        let warning = self.port.poll(
            stage.listen,
            stage.port.unwrap_or(USUAL_OSC_PORT),
            |packet, sender| {
                read(packet, &mut take).ok_or_else(|| {
                    Diagnostic::warning(format!(
                        "a packet from {sender} is not OSC, and was ignored"
                    ))
                })
            },
        );
        let trouble = self.port.trouble();
        let is_news = std::mem::replace(&mut self.trouble, trouble.clone()) != trouble;
        let notice = |trouble: String| {
            Diagnostic::warning(format!("cannot listen for OSC {trouble}"))
                .hint("stage().port(N) chooses another port")
        };
        trouble.filter(|_| is_news).map(notice).or(warning)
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
