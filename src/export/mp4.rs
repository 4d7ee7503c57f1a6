//! MP4, by the ffmpeg program.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Context;

use super::label::MP4_END;
use crate::base::platform;

/// Converts to BT.709 at video range, and tags the frames. From ffmpeg 7 on, the encoder takes its tags from them.
const COLOR_FILTER: &str = "scale=out_color_matrix=bt709:out_range=tv,\
    setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1";
/// The same tags for the stream. The pictures are sRGB, whose transfer function is IEC 61966-2-1.
const COLOR_TAGS: &str =
    "-color_range tv -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1";
/// The bit rate of an encoder that has no constant quality, for each pixel of each frame.
const BITS_PER_PIXEL: f64 = 1.0;

/// One of ffmpeg's video encoders, with the settings at which it keeps the paper's grain.
pub struct Encoder {
    pub name: &'static str,
    /// `None` if it can only be given a bit rate.
    quality: Option<&'static str>,
    /// The pixel format for an odd width or height, if it can encode one.
    odd_format: Option<&'static str>,
}

/// In order of preference: H.264 plays everywhere, and every build of ffmpeg has MPEG-4 Part 2.
static ENCODERS: [Encoder; 7] = [
    Encoder {
        name: "libx264",
        quality: Some("-crf 16"),
        odd_format: Some("yuv444p"),
    },
    Encoder {
        name: "libopenh264",
        quality: Some("-rc_mode quality -qmin 12 -qmax 12 -b:v 100M"),
        odd_format: None,
    },
    Encoder {
        name: "h264_videotoolbox",
        quality: None,
        odd_format: None,
    },
    Encoder {
        name: "h264_mf",
        quality: None,
        odd_format: None,
    },
    Encoder {
        name: "libx265",
        quality: Some("-crf 14 -tag:v hvc1 -x265-params log-level=error"),
        odd_format: Some("yuv444p"),
    },
    Encoder {
        name: "libvpx-vp9",
        quality: Some("-crf 12 -b:v 0 -cpu-used 4 -row-mt 1"),
        odd_format: Some("yuv420p"),
    },
    Encoder {
        name: "mpeg4",
        quality: Some("-qmin 1 -q:v 1"),
        odd_format: Some("yuv420p"),
    },
];

/// Whether the colours can be stored at half size in every codec, which is all that many players read.
pub fn is_even(size: [u32; 2]) -> bool {
    size.iter().all(|side| side.is_multiple_of(2))
}

/// The encoders that this output of `ffmpeg -encoders` lists, the best first.
pub fn listed_encoders(listing: &str) -> impl Iterator<Item = &'static Encoder> {
    let is_listed = |name: &str| {
        listing
            .lines()
            .any(|line| line.split_whitespace().nth(1) == Some(name))
    };
    ENCODERS
        .iter()
        .filter(move |encoder| is_listed(encoder.name))
}

impl Encoder {
    /// The best encoder of the installed ffmpeg for a film of this size and rate.
    pub fn choose(size: [u32; 2], fps: f64) -> anyhow::Result<&'static Self> {
        let listing = match ffmpeg().arg("-encoders").stdin(Stdio::null()).output() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => anyhow::bail!(
                "an MP4 needs the ffmpeg program, which is not on the PATH; install it (on Debian: apt-get install ffmpeg), or write a .gif or .png files"
            ),
            ran => ran.context("cannot run ffmpeg")?.stdout,
        };
        let listing = String::from_utf8_lossy(&listing);
        let mut candidates = listed_encoders(&listing)
            .filter(|encoder| is_even(size) || encoder.odd_format.is_some());
        // Trying takes a moment, and the first encoder has no limits within ours.
        let chosen =
            candidates.find(|encoder| encoder.name == ENCODERS[0].name || encoder.works(size, fps));
        chosen.context("ffmpeg has no encoder that can make this MP4; install one with libx264, or write a .gif or .png files")
    }

    /// Tries one frame. A listed encoder may lack its hardware or its library, or refuse the size.
    fn works(&self, size: [u32; 2], fps: f64) -> bool {
        let Ok(mut picture) = tempfile::tempfile() else {
            return false;
        };
        let blank = super::encode_png(&image::RgbaImage::new(size[0], size[1]));
        if !blank.is_ok_and(|bytes| {
            picture
                .write_all(&bytes)
                .and_then(|()| picture.rewind())
                .is_ok()
        }) {
            return false;
        }
        let mut command = ffmpeg_reading_pngs(fps);
        command
            .args(self.arguments(size, fps))
            .args(["-f", "null", "-"])
            .stdin(picture);
        command
            .output()
            .is_ok_and(|ran| ran.status.success() && ran.stderr.is_empty())
    }

    fn arguments(&self, size: [u32; 2], fps: f64) -> Vec<String> {
        let format = if is_even(size) {
            "yuv420p"
        } else {
            self.odd_format.unwrap_or("yuv420p")
        };
        let bit_rate = BITS_PER_PIXEL * f64::from(size[0] * size[1]) * fps;
        let quality = self
            .quality
            .map_or_else(|| format!("-b:v {bit_rate:.0}"), String::from);
        let words = format!(
            "-vf {COLOR_FILTER} -pix_fmt {format} {COLOR_TAGS} -c:v {} {quality}",
            self.name
        );
        words.split(' ').map(String::from).collect()
    }

    /// Makes the film `out` from `frames`, which are PNG files of this `size`.
    /// `sound` is a WAV file, with the second at which the film starts in it.
    pub fn encode(
        &self,
        frames: &[PathBuf],
        size: [u32; 2],
        fps: f64,
        sound: Option<(&Path, f64)>,
        out: &Path,
        on_frame: &dyn Fn(),
    ) -> anyhow::Result<()> {
        let mut command = ffmpeg_reading_pngs(fps);
        if let Some((wav, start)) = sound {
            // The sound is cut or padded to last as long as the picture.
            let seconds = frames.len() as f64 / fps;
            let filter =
                format!("apad,atrim=start={start}:duration={seconds},asetpts=PTS-STARTPTS");
            command
                .args(["-f", "wav", "-i"])
                .arg(as_file(wav))
                .args(["-af", &filter, "-b:a", "256k"]);
        }
        command.args(self.arguments(size, fps));
        command
            .args(["-movflags", "+faststart+write_colr", "-f", "mp4", "-y"])
            .arg(as_file(out));
        feed(command, frames, on_frame)?;
        File::options().append(true).open(out)?.write_all(MP4_END)?;
        Ok(())
    }
}

fn ffmpeg() -> Command {
    let mut command = Command::new("ffmpeg");
    command.args(["-v", "error"]);
    platform::shield_from_terminal_signals(&mut command);
    command
}

fn ffmpeg_reading_pngs(fps: f64) -> Command {
    let mut command = ffmpeg();
    command.args([
        "-f",
        "image2pipe",
        "-c:v",
        "png",
        "-framerate",
        &fps.to_string(),
        "-i",
        "pipe:0",
    ]);
    command
}

/// Runs ffmpeg with `frames` on its standard input.
fn feed(mut command: Command, frames: &[PathBuf], on_frame: &dyn Fn()) -> anyhow::Result<()> {
    let mut log = tempfile::tempfile()?;
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(log.try_clone()?);
    let mut ffmpeg = command.spawn().context("cannot run ffmpeg")?;
    let mut pipe = ffmpeg.stdin.take().context("ffmpeg takes no input")?;
    let fed = frames
        .iter()
        .try_for_each(|frame| io::copy(&mut File::open(frame)?, &mut pipe).map(|_| on_frame()));
    drop(pipe);
    let status = ffmpeg.wait()?;
    let mut complaints = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut complaints)?;
    // ffmpeg skips a frame that it cannot read and still succeeds, so any complaint counts as a failure.
    anyhow::ensure!(
        status.success() && complaints.is_empty(),
        "ffmpeg failed ({status}): {}",
        String::from_utf8_lossy(&complaints).trim()
    );
    Ok(fed?)
}

/// With its protocol before it, a name can be neither an option nor an address.
fn as_file(path: &Path) -> OsString {
    ["file:".as_ref(), path.as_os_str()].into_iter().collect()
}
