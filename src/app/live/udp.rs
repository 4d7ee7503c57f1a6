//! A UDP port that is listened to from frame to frame, and tried again while it is taken.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::Listening;

/// A flood cannot hold up a frame for longer than this.
const LONGEST_READ: Duration = Duration::from_millis(2);
/// A port that is taken is tried again this often, and bad packets are spoken of at most this often.
const RETRY: Duration = Duration::from_secs(1);
const QUIET: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Port {
    /// With when it was opened.
    socket: Option<(SocketAddr, io::Result<UdpSocket>, Instant)>,
    last_complaint: Option<Instant>,
}

impl Port {
    pub fn address(&self) -> Option<SocketAddr> {
        self.socket.as_ref().map(|(address, ..)| *address)
    }

    /// A few words for the status line, if the port is open for this `purpose`.
    pub fn remark(&self, purpose: &str) -> Option<String> {
        let (address, ..) = self
            .socket
            .as_ref()
            .filter(|(_, socket, _)| socket.is_ok())?;
        let reach = if address.ip().is_loopback() {
            ""
        } else {
            " on the network"
        };
        Some(format!("{purpose} {}{reach}", address.port()))
    }

    /// Why it cannot listen.
    pub fn trouble(&self) -> Option<String> {
        let (address, socket, _) = self.socket.as_ref()?;
        socket
            .as_ref()
            .err()
            .map(|error| format!("on {address}: {error}"))
    }

    /// Gives `take` each packet that has come, and its sender. Returns a warning about a bad one, if that is due.
    pub fn poll(
        &mut self,
        listen: Listening,
        port: f64,
        mut take: impl FnMut(&[u8], SocketAddr) -> Result<()>,
    ) -> Option<Diagnostic> {
        let host = if listen == Listening::Network {
            Ipv4Addr::UNSPECIFIED
        } else {
            Ipv4Addr::LOCALHOST
        };
        let wanted = SocketAddr::from((host, port.round() as u16));
        self.socket.take_if(|(address, socket, since)| {
            *address != wanted || (socket.is_err() && since.elapsed() > RETRY)
        });
        let open = || {
            UdpSocket::bind(wanted).and_then(|socket| socket.set_nonblocking(true).map(|()| socket))
        };
        let socket = self
            .socket
            .get_or_insert_with(|| (wanted, open(), Instant::now()))
            .1
            .as_ref()
            .ok()?;
        // As large as any datagram, since Windows fails on one that does not fit.
        let (mut buffer, mut warning, start) = (vec![0; 1 << 16], None, Instant::now());
        while let Ok((length, sender)) = socket.recv_from(&mut buffer) {
            warning = take(&buffer[..length], sender).err().or(warning);
            if start.elapsed() > LONGEST_READ {
                break;
            }
        }
        warning
            .filter(|_| {
                self.last_complaint
                    .is_none_or(|last| last.elapsed() > QUIET)
            })
            .inspect(|_| self.last_complaint = Some(Instant::now()))
    }
}
