//! Head tracking: opentrack's "UDP over network" output.

use std::net::SocketAddr;

use glam::{DVec3, Vec3};

use super::udp::UdpPort;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::Screen;

/// Six little-endian doubles: x, y and z in centimetres, and then three angles, which a screen has
/// no use for.
const PACKET_BYTES: usize = 48;
const MAX_DISTANCE_CM: f64 = 10_000.0;

/// The position of the viewer's head, from UDP packets.
#[derive(Default)]
pub struct HeadTracker {
    port: UdpPort,
    /// The head's last position, in centimetres.
    head: Option<DVec3>,
    /// The position that counts as the viewer's neutral one, in centimetres.
    centre: DVec3,
}

/// Reads the head's position from a packet.
fn parse(packet: &[u8], sender: SocketAddr) -> Result<DVec3> {
    let fault = |cause: String| {
        Diagnostic::warning(format!(
            "a tracking packet from {sender} {cause}, and was ignored"
        ))
    };
    if packet.len() != PACKET_BYTES {
        let warning = fault(format!(
            "has {} bytes instead of {PACKET_BYTES}",
            packet.len()
        ));
        return Err(warning.hint("set opentrack's output to \"UDP over network\""));
    }
    let (numbers, _) = packet.as_chunks();
    let head = DVec3::from([0, 1, 2].map(|axis| f64::from_le_bytes(numbers[axis])));
    if head.abs().cmple(DVec3::splat(MAX_DISTANCE_CM)).all() {
        Ok(head)
    } else {
        Err(fault(format!(
            "has no head position within {MAX_DISTANCE_CM} cm"
        )))
    }
}

impl HeadTracker {
    /// Listens as `screen` says, and takes in what has come. Returns a warning about a bad packet,
    /// if one is due.
    pub fn poll(&mut self, screen: &Screen) -> Option<Diagnostic> {
        if !screen.track {
            *self = Self {
                centre: self.centre,
                ..Self::default()
            };
            return None;
        }
        self.port
            .poll(screen.listen, screen.port, |packet, sender| {
                parse(packet, sender).map(|head| self.head = Some(head))
            })
    }

    /// The port that is open, for the status line.
    pub fn indicator(&self) -> Option<String> {
        self.port.indicator("tracking")
    }

    /// Why the port cannot be opened.
    pub fn error(&self) -> Option<Diagnostic> {
        let error = Diagnostic::error(format!(
            "cannot listen for head tracking {}",
            self.port.error()?
        ));
        Some(error.hint("screen().port(N) chooses another port"))
    }

    /// How far the head is from its centre, in screen radii.
    pub fn offset(&self, screen: &Screen) -> Vec3 {
        self.head.map_or(Vec3::ZERO, |head| {
            ((head - self.centre) * screen.axes / screen.radius).as_vec3()
        })
    }

    /// Makes the head's current position the neutral one.
    pub fn recentre(&mut self) -> Result<()> {
        self.centre = self.head.ok_or_else(|| match self.port.address() {
            Some(address) => {
                Diagnostic::error(format!("no tracking packet has come to {address} yet"))
            }
            None => Diagnostic::error("no head is being tracked")
                .hint("screen().track(true) listens for opentrack"),
        })?;
        Ok(())
    }
}
