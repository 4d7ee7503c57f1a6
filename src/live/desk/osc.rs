//! Open Sound Control over UDP. It sets numbers and plays cues, and its text never becomes code.

use std::collections::BTreeSet;

use rosc::{OscMessage, OscPacket, OscType};

use super::Trigger;
use crate::diagnostic::Diagnostic;
use crate::feeds::{self, OSC_ARGUMENTS};
use crate::live::udp::Port;
use crate::look::{Feeds, Name, Stage};

const USUAL_PORT: f64 = 9000.0;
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
        OscPacket::Bundle(bundle) => bundle.content.into_iter().for_each(|inner| each_message(inner, take)),
    }
}

impl Listener {
    pub fn close(&mut self) {
        (self.port, self.trouble) = Default::default();
    }

    /// Returns a notice, if one is due.
    pub fn poll(
        &mut self,
        stage: &Stage,
        asked: &BTreeSet<Name>,
        news: &mut Feeds,
        triggers: &mut Vec<Trigger>,
    ) -> Option<Diagnostic> {
        let mut take = |OscMessage { addr, args }: OscMessage| {
            if !feeds::is_address(&addr) {
                return;
            }
            for (index, value) in
                (0..OSC_ARGUMENTS).zip(&args).filter_map(|(index, it)| Some((index, number(it)?)))
            {
                let name = feeds::osc(&addr, index);
                if self.known.len() < MOST_FEEDS || self.known.contains(&name) || asked.contains(&name) {
                    self.known.insert(name.clone());
                    news.insert(name, value);
                }
            }
            // A button sends 0 as it is let go.
            let trigger = Some(Trigger::Address(addr)).filter(|_| args.first().and_then(number) != Some(0.0));
            triggers.extend(trigger.filter(|it| triggers.len() < MOST_TRIGGERS && !triggers.contains(it)));
        };
        let warning = self.port.poll(stage.listen, stage.port.unwrap_or(USUAL_PORT), |packet, sender| {
            let decoded =
                rosc::decoder::decode_udp(packet).map(|(_, packet)| each_message(packet, &mut take));
            decoded.map_err(|_| {
                Diagnostic::warning(format!("a packet from {sender} is not OSC, and was ignored"))
            })
        });
        let trouble = self.port.trouble();
        let is_news = std::mem::replace(&mut self.trouble, trouble.clone()) != trouble;
        let notice = |trouble: String| {
            Diagnostic::warning(format!("cannot listen for OSC {trouble}"))
                .hint("stage().port(N) chooses another port")
        };
        trouble.filter(|_| is_news).map(notice).or(warning)
    }
}
