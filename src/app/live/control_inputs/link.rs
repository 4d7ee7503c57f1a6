//! Ableton Link, through the program Carabiner. Link's own library is under the GPL, so inkloop cannot include it.
//!
//! Carabiner answers the line `status` with `status { :peers 1 :bpm 120.000000 :start 7374 :beat 597.737570 }`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::midi_clock::ClockReading;
use crate::app::live::spawn;
use crate::base::diagnostic::Diagnostic;

pub const CARABINER_PORT: u16 = 17000;
/// Carabiner counts its beats so that bars of this many line up between the peers.
const QUANTUM: f64 = 4.0;
const POLL_INTERVAL: Duration = Duration::from_millis(100);
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
const MAX_LINE_BYTES: u64 = 1024;

/// One answer from Carabiner.
#[derive(Clone, Copy)]
struct LinkStatus {
    tempo: f64,
    beat: f64,
    peers: f64,
    at: Instant,
}

#[derive(Default)]
struct LinkState {
    /// `None` while there is no connection.
    status: Option<LinkStatus>,
    /// A warning that the user has not had yet.
    warning: Option<Diagnostic>,
}

/// A connection to Carabiner on this computer, which is made again if it breaks. Dropping it ends its thread.
pub struct LinkClock(Arc<Mutex<LinkState>>);

fn parse_status(line: &str, at: Instant) -> Option<LinkStatus> {
    let fields = line.strip_prefix("status ")?;
    let number = |key: &str| {
        let word = fields
            .split_whitespace()
            .skip_while(|word| *word != key)
            .nth(1)?;
        word.parse().ok().filter(|it: &f64| it.is_finite())
    };
    Some(LinkStatus {
        tempo: number(":bpm")?.clamp(1.0, 1000.0),
        beat: number(":beat")?,
        peers: number(":peers")?,
        at,
    })
}

/// Keeps `state` up to date, until it is dropped or the connection fails.
fn follow(port: u16, state: &Weak<Mutex<LinkState>>) -> io::Result<()> {
    let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
    let stream = TcpStream::connect_timeout(&address, RETRY_INTERVAL)?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(POLL_INTERVAL))?;
    let mut reader = BufReader::new(&stream);
    let mut line = Vec::new();
    while let Some(state) = state.upgrade() {
        // Carabiner also sends its status unasked, so it is only asked when it has been silent.
        match reader
            .by_ref()
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut line)
        {
            Ok(0) => return Err(io::Error::other("it has closed the connection")),
            Ok(_) => {
                let status = parse_status(&String::from_utf8_lossy(&line), Instant::now());
                let mut state = state.lock();
                state.status = status.or(state.status);
                line.clear();
            }
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut
                ) =>
            {
                (&stream).write_all(b"status\n")?;
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

impl LinkClock {
    pub fn connect(port: u16) -> Self {
        let shared = Arc::default();
        let state: Weak<Mutex<LinkState>> = Arc::downgrade(&shared);
        spawn("link", move || {
            let mut has_warned = false;
            while let Err(error) = follow(port, &state)
                && let Some(shared) = state.upgrade()
            {
                let was_connected = shared.lock().status.take().is_some();
                if was_connected || !has_warned {
                    let message = format!("cannot reach Carabiner on port {port}: {error}");
                    let hint = "Ableton Link needs that program to be running; the beat keeps its own tempo until then";
                    shared.lock().warning = Some(Diagnostic::warning(message).hint(hint));
                    has_warned = true;
                }
                drop(shared);
                std::thread::sleep(RETRY_INTERVAL);
            }
        });
        Self(shared)
    }

    pub fn take_warning(&self) -> Option<Diagnostic> {
        self.0.lock().warning.take()
    }

    /// A few words for the status line, while there is a connection.
    pub fn indicator(&self) -> Option<String> {
        Some(format!("Link: {} peers", self.0.lock().status?.peers))
    }

    /// The clock as it was `latency` seconds before `now`.
    pub fn reading(&self, now: Instant, latency: f64, meter: f64) -> Option<ClockReading> {
        let status = self.0.lock().status?;
        let seconds = (now - status.at).as_secs_f64() - (status.at - now).as_secs_f64() - latency;
        Some(ClockReading {
            tempo: status.tempo,
            beat: Some(status.beat + seconds * status.tempo / 60.0),
            knows_bars: QUANTUM % meter == 0.0,
            is_exact: false,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{damaged, mutations};

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded_proptest(500))]

        #[test]
        fn a_damaged_status_is_refused_or_usable(mutations in mutations()) {
            let line = "status { :peers 1 :bpm 120.000000 :start 7374 :beat 597.737570 }";
            assert_eq!(parse_status(line, Instant::now()).unwrap().tempo, 120.0);
            let bytes = damaged(line.into(), &mutations);
            if let Some(status) = parse_status(&String::from_utf8_lossy(&bytes), Instant::now()) {
                assert!((1.0..=1000.0).contains(&status.tempo) && status.beat.is_finite());
            }
        }
    }
}
