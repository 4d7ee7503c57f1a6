//! MP4, by the ffmpeg program.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Context;

/// Only then can the colours be stored at half size, which is all that many players read.
pub fn is_even(size: [u32; 2]) -> bool {
    size.iter().all(|side| side.is_multiple_of(2))
}

pub fn check() -> anyhow::Result<()> {
    match Command::new("ffmpeg").arg("-version").stdin(Stdio::null()).output() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => anyhow::bail!(
            "an MP4 needs the ffmpeg program, which is not on the PATH; install it (on Debian: apt-get install ffmpeg), or write a .gif or .png files"
        ),
        ran => ran.map(drop).context("cannot run ffmpeg"),
    }
}

/// With its protocol before it, a name can be neither an option nor an address.
fn as_file(path: &Path) -> OsString {
    ["file:".as_ref(), path.as_os_str()].into_iter().collect()
}

/// It is cut or padded to last as long as the picture.
fn sound_arguments(wav: &Path, start: f64, seconds: f64) -> impl Iterator<Item = OsString> {
    let filter = format!("apad,atrim=start={start}:duration={seconds},asetpts=PTS-STARTPTS");
    ["-f", "wav", "-i"]
        .map(Into::into)
        .into_iter()
        .chain([as_file(wav)])
        .chain(["-af", &filter, "-b:a", "256k"].map(Into::into))
}

/// `frames` are PNG files.
pub fn encode(
    frames: &[PathBuf],
    size: [u32; 2],
    fps: f64,
    sound: Option<(&Path, f64)>,
    out: &Path,
    on_frame: &dyn Fn(),
) -> anyhow::Result<()> {
    let mut log = tempfile::tempfile()?;
    let mut ffmpeg = Command::new("ffmpeg")
        .args([
            "-v",
            "error",
            "-y",
            "-f",
            "image2pipe",
            "-c:v",
            "png",
            "-framerate",
            &fps.to_string(),
            "-i",
            "pipe:0",
        ])
        .args(
            sound.into_iter().flat_map(|(wav, start)| sound_arguments(wav, start, frames.len() as f64 / fps)),
        )
        .args([
            "-vf",
            "scale=out_color_matrix=bt709",
            "-pix_fmt",
            if is_even(size) { "yuv420p" } else { "yuv444p" },
        ])
        .args(["-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "iec61966-2-1"])
        .args(["-crf", "16", "-movflags", "+faststart", "-f", "mp4"])
        .arg(as_file(out))
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(log.try_clone()?)
        .spawn()
        .context("cannot run ffmpeg")?;
    let mut pipe = ffmpeg.stdin.take().context("ffmpeg takes no input")?;
    let fed =
        frames.iter().try_for_each(|frame| io::copy(&mut File::open(frame)?, &mut pipe).map(|_| on_frame()));
    drop(pipe);
    let (status, mut said) = (ffmpeg.wait()?, Vec::new());
    log.rewind().and_then(|()| log.read_to_end(&mut said))?;
    // It skips a frame that it cannot read, and still succeeds.
    anyhow::ensure!(
        status.success() && said.is_empty(),
        "ffmpeg failed ({status}): {}",
        String::from_utf8_lossy(&said).trim()
    );
    Ok(fed?)
}
