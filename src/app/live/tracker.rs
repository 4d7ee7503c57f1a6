//! Head tracking: opentrack's "UDP over network" output.

use std::net::SocketAddr;

use glam::{DVec3, Vec3};

use super::udp::Port;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::Screen;

/// Six little-endian doubles: x, y and z in centimetres, and then three angles, which a screen has no use for.
const PACKET_BYTES: usize = 48;
const FARTHEST_CM: f64 = 10_000.0;

#[derive(Default)]
pub struct Tracker {
    port: Port,
    /// In centimetres: where the head was last, and where it was when it was recentred.
    head: Option<DVec3>,
    centre: DVec3,
}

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
    pub fn open_port(&self) -> Option<String> {
        self.port.remark("tracking")
    }

    /// Why it cannot listen.
    pub fn trouble(&self) -> Option<Diagnostic> {
        let error = Diagnostic::error(format!(
            "cannot listen for head tracking {}",
            self.port.trouble()?
        ));
        Some(error.hint("screen().port(N) chooses another port"))
    }

    /// How far the head is from its centre, in screen radii.
    pub fn offset(&self, screen: &Screen) -> Vec3 {
        self.head.map_or(Vec3::ZERO, |head| {
            ((head - self.centre) * screen.axes / screen.radius).as_vec3()
        })
    }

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
