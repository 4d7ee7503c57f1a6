//! A UDP port that is polled once a frame, and tried again while another program has it.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::Listening;

/// A flood of packets cannot delay a frame for longer than this.
const MAX_READ_TIME: Duration = Duration::from_millis(2);
/// A port that is taken is tried again this often.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
/// This many packets in one frame, in so many frames running, are a flood.
const FLOOD_PACKETS: usize = 200;
const FLOOD_FRAMES: u32 = 5;
/// Bad packets get one warning, and another only after a pause this long.
const WARNING_INTERVAL: Duration = Duration::from_secs(10);
/// As large as any datagram, since Windows fails on one that does not fit.
const BUFFER_BYTES: usize = 1 << 16;

/// A non-blocking UDP socket, which is opened by the first poll.
#[derive(Default)]
pub struct UdpPort {
    binding: Option<UdpBinding>,
    /// When a packet was last refused, or a flood was last seen.
    last_trouble: Option<Instant>,
    /// In how many frames running there have been more packets than could be read.
    flooded_frames: u32,
}

/// An attempt to listen on an address.
struct UdpBinding {
    address: SocketAddr,
    socket: io::Result<UdpSocket>,
    tried_at: Instant,
}

impl UdpBinding {
    fn new(address: SocketAddr) -> Self {
        let socket = UdpSocket::bind(address).and_then(|socket| {
            socket.set_nonblocking(true)?;
            Ok(socket)
        });
        Self {
            address,
            socket,
            tried_at: Instant::now(),
        }
    }

    fn is_retry_due(&self) -> bool {
        self.socket.is_err() && self.tried_at.elapsed() > RETRY_INTERVAL
    }
}

impl UdpPort {
    pub fn address(&self) -> Option<SocketAddr> {
        self.binding.as_ref().map(|binding| binding.address)
    }

    /// A few words for the status line, if the port is open for this `purpose`.
    pub fn indicator(&self, purpose: &str) -> Option<String> {
        let UdpBinding {
            address,
            socket: Ok(_),
            ..
        } = self.binding.as_ref()?
        else {
            return None;
        };
        let reach = if address.ip().is_loopback() {
            ""
        } else {
            " on the network"
        };
        Some(format!("{purpose} {}{reach}", address.port()))
    }

    /// Why the port cannot be opened.
    pub fn error(&self) -> Option<String> {
        let binding = self.binding.as_ref()?;
        let error = binding.socket.as_ref().err()?;
        Some(format!("on {}: {error}", binding.address))
    }

    /// Gives `take` each packet that has come, and its sender. Returns the warning about a packet
    /// that `take` refused, if one is due.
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
        let address = SocketAddr::from((host, port.round() as u16));
        self.binding
            .take_if(|binding| binding.address != address || binding.is_retry_due());
        let binding = self.binding.get_or_insert_with(|| UdpBinding::new(address));
        let socket = binding.socket.as_ref().ok()?;

        let mut buffer = vec![0; BUFFER_BYTES];
        let mut warning = None;
        let start = Instant::now();
        let mut count = 0;
        let mut is_out_of_time = false;
        while !is_out_of_time && let Ok((length, sender)) = socket.recv_from(&mut buffer) {
            if let Err(refusal) = take(&buffer[..length], sender) {
                warning = Some(refusal);
            }
            count += 1;
            is_out_of_time = start.elapsed() > MAX_READ_TIME;
        }
        let is_flooded = is_out_of_time || count >= FLOOD_PACKETS;
        self.flooded_frames = if is_flooded {
            self.flooded_frames.saturating_add(1)
        } else {
            0
        };
        if self.flooded_frames >= FLOOD_FRAMES {
            let message = format!(
                "port {} is flooded with packets, so some are dropped",
                address.port()
            );
            warning.get_or_insert(Diagnostic::warning(message));
        }
        let warning = warning?;
        let before = self.last_trouble.replace(Instant::now());
        before
            .is_none_or(|last| last.elapsed() > WARNING_INTERVAL)
            .then_some(warning)
    }
}
