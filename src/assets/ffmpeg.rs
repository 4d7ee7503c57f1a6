//! Starts the programs `ffmpeg` and `ffprobe`, which read and write films and streams.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Child, Command};

use crate::base::platform;

/// The output options that convert pictures to BT.709 at video range, and tag them so.
///
/// The pictures are sRGB, whose transfer function is IEC 61966-2-1. From ffmpeg 7 on, an encoder takes its tags
/// from the frames, which the filter `setparams` sets.
pub const BT709_OPTIONS: &str = "-vf scale=out_color_matrix=bt709:out_range=tv,\
    setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1 \
    -color_range tv -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1";

/// A command that prints nothing but errors. `program` is "ffmpeg" or "ffprobe".
pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["-v", "error"]);
    platform::shield_from_terminal_signals(&mut command);
    command
}

/// Prefixes a path with `file:`, so that ffmpeg cannot take it for an option or a network address.
pub fn file_url(path: &Path) -> OsString {
    ["file:".as_ref(), path.as_os_str()].into_iter().collect()
}

/// Why a program of ffmpeg's could not be started.
pub fn cannot_start(error: &io::Error) -> String {
    if error.kind() == io::ErrorKind::NotFound {
        "this needs the ffmpeg program, which is not on the PATH (on Debian: apt-get install ffmpeg)".into()
    } else {
        format!("cannot run ffmpeg: {error}")
    }
}

/// The first line that ffmpeg has printed, without the name and the address of the part that printed it.
pub fn first_complaint(log: &[u8]) -> Option<String> {
    let log = String::from_utf8_lossy(log);
    let line = log.lines().find(|line| !line.trim().is_empty())?;
    let after_part = line
        .strip_prefix('[')
        .and_then(|rest| rest.rsplit_once("] "));
    Some(
        after_part
            .map_or(line, |(_, message)| message)
            .trim()
            .into(),
    )
}

/// A running ffmpeg. Dropping it ends the process.
pub struct FfmpegProcess {
    pub child: Child,
    log: File,
}

impl FfmpegProcess {
    pub fn start(mut command: Command) -> Result<Self, String> {
        let log = tempfile::tempfile()
            .map_err(|error| format!("cannot make a temporary file: {error}"))?;
        let child = log.try_clone().and_then(|log| command.stderr(log).spawn());
        Ok(Self {
            child: child.map_err(|error| cannot_start(&error))?,
            log,
        })
    }

    /// Ends the process, and returns what it complained of first.
    pub fn stop(&mut self) -> Option<String> {
        const MAX_LOG_BYTES: u64 = 4096;
        _ = self.child.kill();
        _ = self.child.wait();
        let mut log = Vec::new();
        self.log.rewind().ok()?;
        self.log
            .by_ref()
            .take(MAX_LOG_BYTES)
            .read_to_end(&mut log)
            .ok()?;
        first_complaint(&log)
    }
}

impl Drop for FfmpegProcess {
    fn drop(&mut self) {
        self.stop();
    }
}
