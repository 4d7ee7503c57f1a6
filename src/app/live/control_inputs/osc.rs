//! Open Sound Control over UDP: reads the packets, and holds each message until the time in its bundle's tag.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant, SystemTime};

use rosc::{OscMessage, OscPacket, OscTime};

use super::InputBatch;
use super::osc_values::OscValues;
use super::tidal::{TidalClock, TidalEvent};
use super::udp::UdpPort;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::feeds::DEFAULT_OSC_PORT;
use crate::engine::look::{Name, Stage, feeds};

/// The most messages that wait for their time, and the most bytes of their packets.
const MAX_WAITING: usize = 4096;
const MAX_WAITING_BYTES: usize = 4 << 20;
/// A tag that is more seconds than this from now comes from a clock that is set wrongly.
const MAX_LEAD_SECONDS: f64 = 60.0;
/// OSC counts seconds from 1900, as NTP does, and starts again after 2³² of them.
const SECONDS_BEFORE_1970: f64 = 2_208_988_800.0;
const SECONDS_PER_ERA: f64 = 4_294_967_296.0;

/// The OSC port.
#[derive(Default)]
pub struct OscInput {
    port: UdpPort,
    pub schedule: OscSchedule,
    values: OscValues,
    /// Why the port could not be opened, when it was last polled.
    error: Option<String>,
}

/// The messages that have come, in the order in which they apply.
#[derive(Default)]
pub struct OscSchedule {
    /// By their time, and then by their arrival. Each has its share of its packet's bytes.
    waiting: BTreeMap<(Instant, u64), (OscMessage, usize)>,
    waiting_bytes: usize,
    arrivals: u64,
    pub tidal: TidalClock,
}

/// One instant on both of the system's clocks. Tags are in the time of day, which can be set.
#[derive(Clone, Copy)]
pub struct ClockPair {
    pub steady: Instant,
    pub of_day: SystemTime,
}

impl ClockPair {
    fn now() -> Self {
        Self {
            steady: Instant::now(),
            of_day: SystemTime::now(),
        }
    }

    /// The seconds from now to a tag. `None` for the tag that means "at once".
    fn seconds_until(self, tag: OscTime) -> Option<f64> {
        let since_1970 = self.of_day.duration_since(SystemTime::UNIX_EPOCH).ok()?;
        let tagged = f64::from(tag.seconds) + f64::from(tag.fractional) / SECONDS_PER_ERA;
        let lead = tagged - SECONDS_BEFORE_1970 - since_1970.as_secs_f64();
        (tag.seconds != 0).then(|| lead - SECONDS_PER_ERA * (lead / SECONDS_PER_ERA).round())
    }
}

/// An instant that is so many seconds later, or earlier.
pub fn shifted(instant: Instant, seconds: f64) -> Instant {
    let distance = Duration::from_secs_f64(seconds.abs());
    if seconds < 0.0 {
        instant.checked_sub(distance).unwrap_or(instant)
    } else {
        instant + distance
    }
}

/// Calls `take` with each message of a packet, and the tag of the bundle that it is in.
fn each_message(
    packet: OscPacket,
    tag: Option<OscTime>,
    take: &mut impl FnMut(OscMessage, Option<OscTime>),
) {
    match packet {
        OscPacket::Message(message) => take(message, tag),
        OscPacket::Bundle(bundle) => {
            for inner in bundle.content {
                each_message(inner, tag.max(Some(bundle.timetag)), take);
            }
        }
    }
}

/// Decodes a datagram and gives `take` its messages. Returns `None` if it is not OSC.
fn read(datagram: &[u8], take: &mut impl FnMut(OscMessage, Option<OscTime>)) -> Option<()> {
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
    each_message(packet, None, take);
    Some(())
}

impl OscSchedule {
    /// Takes in a packet that has come `now`. `latency` delays its tagged messages, in seconds.
    pub fn add_packet(
        &mut self,
        datagram: &[u8],
        sender: &str,
        now: ClockPair,
        latency: f64,
    ) -> Result<()> {
        let mut messages = Vec::new();
        read(datagram, &mut |message, tag| messages.push((message, tag))).ok_or_else(|| {
            Diagnostic::warning(format!(
                "a packet from {sender} is not OSC, or has a type that inkloop does not read, and was ignored"
            ))
        })?;
        messages.retain(|(message, _)| feeds::is_address(&message.addr));
        let bytes = datagram.len() / messages.len().max(1);

        let mut result = Ok(());
        for (message, tag) in messages {
            let delay = match tag.and_then(|tag| now.seconds_until(tag)) {
                Some(lead) if lead.abs() <= MAX_LEAD_SECONDS => lead + latency,
                Some(lead) if lead > 0.0 => {
                    let warning = format!(
                        "the time tags from {sender} are over a minute ahead, so they are ignored"
                    );
                    result =
                        Err(Diagnostic::warning(warning)
                            .hint("set the two computers' clocks alike"));
                    0.0
                }
                _ => 0.0,
            };
            let is_full =
                self.waiting.len() >= MAX_WAITING || self.waiting_bytes > MAX_WAITING_BYTES;
            if is_full {
                return Err(Diagnostic::warning(
                    "too many OSC messages are waiting, so some are dropped",
                ));
            }
            let at = shifted(now.steady, delay);
            if let Some(event) = TidalEvent::of(&message) {
                self.tidal.add(&event, at);
            }
            self.arrivals += 1;
            self.waiting_bytes += bytes;
            self.waiting.insert((at, self.arrivals), (message, bytes));
        }
        result
    }

    /// Removes the next message, if it applies by `deadline`.
    pub fn take_due(&mut self, deadline: Instant) -> Option<OscMessage> {
        let next = self
            .waiting
            .first_entry()
            .filter(|next| next.key().0 <= deadline)?;
        let (message, bytes) = next.remove();
        self.waiting_bytes -= bytes;
        Some(message)
    }
}

impl OscInput {
    pub fn close(&mut self, batch: &mut InputBatch) {
        self.values.start_frame(batch);
        self.port = UdpPort::default();
        self.schedule = OscSchedule::default();
        self.error = None;
    }

    /// The port that is open, for the status line.
    pub fn indicator(&self) -> Option<String> {
        self.port.indicator("OSC")
    }

    /// Adds the messages that apply within `lookahead` seconds to `batch`. Returns a warning, if one is due.
    pub fn poll(
        &mut self,
        stage: &Stage,
        lookahead: f64,
        feeds_read: &BTreeSet<Name>,
        batch: &mut InputBatch,
    ) -> Option<Diagnostic> {
        let port = stage.port.unwrap_or(DEFAULT_OSC_PORT);
        let now = ClockPair::now();
        let packet_warning = self.port.poll(stage.listen, port, |datagram, sender| {
            self.schedule
                .add_packet(datagram, &sender.to_string(), now, stage.latency)
        });
        self.values.start_frame(batch);
        let deadline = shifted(now.steady, lookahead);
        while let Some(message) = self.schedule.take_due(deadline) {
            self.values.apply(message, feeds_read, batch);
        }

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
    use super::super::osc_values::number;
    use super::*;

    fn messages(packet: &[u8]) -> Option<Vec<(String, Vec<f64>)>> {
        let mut found = Vec::new();
        read(packet, &mut |it, _| {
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
    fn a_message_waits_for_its_tag_and_the_latency_and_a_flood_is_bounded() {
        let now = ClockPair {
            steady: Instant::now(),
            of_day: SystemTime::UNIX_EPOCH + Duration::from_secs(1),
        };
        let mut packet = bundle(&[b"/go\0,\0\0\0"]);
        let quarter_second_ahead = ((SECONDS_BEFORE_1970 + 1.25) * SECONDS_PER_ERA) as u64;
        packet[8..16].copy_from_slice(&quarter_second_ahead.to_be_bytes());
        let mut schedule = OscSchedule::default();
        schedule.add_packet(&packet, "test", now, 0.1).unwrap();
        assert!(schedule.take_due(shifted(now.steady, 0.349)).is_none());
        assert!(schedule.take_due(shifted(now.steady, 0.351)).is_some());

        let accepted =
            (0..2 * MAX_WAITING).filter(|_| schedule.add_packet(&packet, "test", now, 0.0).is_ok());
        assert_eq!(accepted.count(), MAX_WAITING);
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

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded_proptest(500))]

        #[test]
        fn any_damage_to_a_packet_is_handled(changes: [(proptest::sample::Index, u8); 3]) {
            let event = b"/dirt/play\0\0,sfsfsfss\0\0\0cps\0\x3f\0\0\0cycle\0\0\0\x41\0\0\0delta\0\0\0\x3e\0\0\0s\0\0\0bd\0\0";
            let mut packet = bundle(&[event, &bundle(&[b"/x\0\0,iT\0\0\0\0\x01"])]);
            assert_eq!(messages(&packet).unwrap().len(), 2);
            for (place, byte) in changes {
                *place.get_mut(&mut packet) = byte;
            }
            let now = ClockPair::now();
            let mut input = OscInput::default();
            _ = input.schedule.add_packet(&packet, "test", now, 0.1);
            while let Some(message) = input.schedule.take_due(shifted(now.steady, 2.0 * MAX_LEAD_SECONDS)) {
                input.values.apply(message, &BTreeSet::new(), &mut InputBatch::default());
            }
            assert!(input.schedule.waiting.is_empty() && input.schedule.waiting_bytes == 0);
        }
    }
}
