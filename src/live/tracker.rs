//! Head tracking: opentrack's "UDP over network" output.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use glam::{DVec3, Vec3};

use crate::diagnostic::{Diagnostic, Result};
use crate::look::{Listening, Screen};

/// Six little-endian doubles: x, y and z in centimetres, and then three angles, which a screen has no use for.
const PACKET_BYTES: usize = 48;
const FARTHEST_CM: f64 = 10_000.0;
/// A flood cannot hold up a frame for longer than this many packets take.
const MOST_PACKETS: usize = 1024;
/// A port that is taken is tried again this often, and bad packets are spoken of at most this often.
const RETRY: Duration = Duration::from_secs(1);
const QUIET: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Tracker {
    /// With when it was opened.
    socket: Option<(SocketAddr, Result<UdpSocket>, Instant)>,
    /// In centimetres: where the head was last, and where it was when it was recentred.
    head: Option<DVec3>,
    centre: DVec3,
    last_complaint: Option<Instant>,
}

fn open(address: SocketAddr) -> Result<UdpSocket> {
    let socket = UdpSocket::bind(address).and_then(|socket| socket.set_nonblocking(true).map(|()| socket));
    socket.map_err(|error| {
        Diagnostic::error(format!("cannot listen for head tracking on {address}: {error}"))
            .hint("screen().port(N) chooses another port")
    })
}

fn parse(packet: &[u8], sender: SocketAddr) -> Result<DVec3> {
    let fault = |cause: String| {
        Diagnostic::warning(format!("a tracking packet from {sender} {cause}, and was ignored"))
    };
    if packet.len() != PACKET_BYTES {
        let warning = fault(format!("has {} bytes instead of {PACKET_BYTES}", packet.len()));
        return Err(warning.hint("set opentrack's output to \"UDP over network\""));
    }
    let (numbers, _) = packet.as_chunks();
    let head = DVec3::from([0, 1, 2].map(|axis| f64::from_le_bytes(numbers[axis])));
    if head.abs().cmple(DVec3::splat(FARTHEST_CM)).all() {
        Ok(head)
    } else {
        Err(fault(format!("has no place within {FARTHEST_CM} cm")))
    }
}

impl Tracker {
    /// Listens as `screen` says, and takes in what has come. Returns a warning about a bad packet, if one is due.
    pub fn poll(&mut self, screen: &Screen) -> Option<Diagnostic> {
        if !screen.track {
            *self = Self { centre: self.centre, ..Self::default() };
            return None;
        }
        let host =
            if screen.listen == Listening::Network { Ipv4Addr::UNSPECIFIED } else { Ipv4Addr::LOCALHOST };
        let wanted = SocketAddr::from((host, screen.port.round() as u16));
        self.socket.take_if(|(address, socket, since)| {
            *address != wanted || (socket.is_err() && since.elapsed() > RETRY)
        });
        let socket =
            self.socket.get_or_insert_with(|| (wanted, open(wanted), Instant::now())).1.as_ref().ok()?;
        // As large as any datagram, since Windows fails on one that does not fit.
        let (mut buffer, mut warning) = (vec![0; 1 << 16], None);
        for _ in 0..MOST_PACKETS {
            let Ok((length, sender)) = socket.recv_from(&mut buffer) else { break };
            match parse(&buffer[..length], sender) {
                Ok(head) => self.head = Some(head),
                Err(fault) => warning = Some(fault),
            }
        }
        warning
            .filter(|_| self.last_complaint.is_none_or(|last| last.elapsed() > QUIET))
            .inspect(|_| self.last_complaint = Some(Instant::now()))
    }

    /// Why it cannot listen.
    pub fn trouble(&self) -> Option<Diagnostic> {
        self.socket.as_ref()?.1.as_ref().err().cloned()
    }

    /// How far the head is from its centre, in screen radii.
    pub fn offset(&self, screen: &Screen) -> Vec3 {
        self.head.map_or(Vec3::ZERO, |head| ((head - self.centre) * screen.axes / screen.radius).as_vec3())
    }

    pub fn recentre(&mut self) -> Result<()> {
        self.centre = self.head.ok_or_else(|| match &self.socket {
            Some((address, ..)) => Diagnostic::error(format!("no tracking packet has come to {address} yet")),
            None => Diagnostic::error("no head is being tracked")
                .hint("screen().track(true) listens for opentrack"),
        })?;
        Ok(())
    }
}
