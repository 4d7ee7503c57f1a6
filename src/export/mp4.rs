//! MP4 encoding, by piping PNG frames to the ffmpeg program.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Context;

use super::label::MP4_END;
use super::picture::encode_png;
use crate::assets::ffmpeg::{self, BT709_OPTIONS, FfmpegProcess, file_url};

/// The bit rate of an encoder that has no constant quality, for each pixel of each frame.
const BITS_PER_PIXEL: f64 = 1.0;

/// One of ffmpeg's video encoders, with the settings at which it keeps the paper's grain.
pub struct Encoder {
    pub name: &'static str,
    /// The arguments for constant quality, or `None` if the encoder only takes a bit rate.
    quality_arguments: Option<&'static str>,
    /// The pixel format for an odd width or height, if it can encode one.
    odd_size_format: Option<&'static str>,
}

/// The encoders, in order of preference.
///
/// H.264 plays everywhere, and every build of ffmpeg has MPEG-4 Part 2.
static ENCODERS: [Encoder; 7] = [
    Encoder {
        name: "libx264",
        quality_arguments: Some("-crf 16"),
        odd_size_format: Some("yuv444p"),
    },
    Encoder {
        name: "libopenh264",
        quality_arguments: Some("-rc_mode quality -qmin 12 -qmax 12 -b:v 100M"),
        odd_size_format: None,
    },
    Encoder {
        name: "h264_videotoolbox",
        quality_arguments: None,
        odd_size_format: None,
    },
    Encoder {
        name: "h264_mf",
        quality_arguments: None,
        odd_size_format: None,
    },
    Encoder {
        name: "libx265",
        quality_arguments: Some("-crf 14 -tag:v hvc1 -x265-params log-level=error"),
        odd_size_format: Some("yuv444p"),
    },
    Encoder {
        name: "libvpx-vp9",
        quality_arguments: Some("-crf 12 -b:v 0 -cpu-used 4 -row-mt 1"),
        odd_size_format: Some("yuv420p"),
    },
    Encoder {
        name: "mpeg4",
        quality_arguments: Some("-qmin 1 -q:v 1"),
        odd_size_format: Some("yuv420p"),
    },
];

/// Whether both sides are even, so that every codec can use 4:2:0 chroma subsampling.
///
/// Many players read nothing else.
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
        let listing = match ffmpeg::command("ffmpeg")
            .arg("-encoders")
            .stdin(Stdio::null())
            .output()
        {
            Err(error) if error.kind() == io::ErrorKind::NotFound => anyhow::bail!(
                "an MP4 needs the ffmpeg program, which is not on the PATH; install it (on Debian: apt-get install ffmpeg), or write a .gif or .png files"
            ),
            result => result.context("cannot run ffmpeg")?.stdout,
        };
        let listing = String::from_utf8_lossy(&listing);
        let mut candidates = listed_encoders(&listing)
            .filter(|encoder| is_even(size) || encoder.odd_size_format.is_some());
        // A test takes a moment, so libx264 is spared it: it accepts every size that inkloop allows.
        let is_libx264 = |encoder: &Self| encoder.name == ENCODERS[0].name;
        let chosen = candidates.find(|encoder| is_libx264(encoder) || encoder.works(size, fps));
        chosen.context("ffmpeg has no encoder that can make this MP4; install one with libx264, or write a .gif or .png files")
    }

    /// Whether the encoder can encode one test frame.
    ///
    /// A listed encoder may lack its hardware or its library, or may refuse the size.
    fn works(&self, size: [u32; 2], fps: f64) -> bool {
        let Ok(test_frame) = blank_png_file(size) else {
            return false;
        };
        ffmpeg_reading_pngs(fps)
            .args(self.arguments(size, fps))
            .args(["-f", "null", "-"])
            .stdin(test_frame)
            .output()
            .is_ok_and(|output| output.status.success() && output.stderr.is_empty())
    }

    /// ffmpeg's output options for the video stream.
    fn arguments(&self, size: [u32; 2], fps: f64) -> Vec<String> {
        let pixel_format = match self.odd_size_format {
            Some(format) if !is_even(size) => format,
            _ => "yuv420p",
        };
        let quality = match self.quality_arguments {
            Some(arguments) => arguments.to_owned(),
            None => {
                let bit_rate = BITS_PER_PIXEL * f64::from(size[0] * size[1]) * fps;
                format!("-b:v {bit_rate:.0}")
            }
        };
        let line = format!(
            "{BT709_OPTIONS} -pix_fmt {pixel_format} -c:v {} {quality}",
            self.name
        );
        line.split(' ').map(String::from).collect()
    }

    /// Makes the film `out` from `frames`, which are PNG files of this `size`.
    ///
    /// `sound` is a WAV file, and the time in that file at which the film starts, in seconds.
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
                .arg(file_url(wav))
                .args(["-af", &filter, "-b:a", "256k"]);
        }
        command.args(self.arguments(size, fps));
        command
            .args(["-movflags", "+faststart+write_colr", "-f", "mp4", "-y"])
            .arg(file_url(out));
        run_with_frames(command, frames, on_frame)?;
        File::options().append(true).open(out)?.write_all(MP4_END)?;
        Ok(())
    }
}

/// A temporary file that holds a blank PNG, ready to be read from its start.
fn blank_png_file([width, height]: [u32; 2]) -> anyhow::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(&encode_png(&image::RgbaImage::new(width, height))?)?;
    file.rewind()?;
    Ok(file)
}

fn ffmpeg_reading_pngs(fps: f64) -> Command {
    let mut command = ffmpeg::command("ffmpeg");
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
fn run_with_frames(
    mut command: Command,
    frames: &[PathBuf],
    on_frame: &dyn Fn(),
) -> anyhow::Result<()> {
    command.stdin(Stdio::piped()).stdout(Stdio::null());
    let mut ffmpeg = FfmpegProcess::start(command).map_err(anyhow::Error::msg)?;
    let mut pipe = ffmpeg.child.stdin.take().context("ffmpeg takes no input")?;
    // A broken pipe is reported last, because ffmpeg's own message says more.
    let piped = frames.iter().try_for_each(|frame| -> io::Result<()> {
        io::copy(&mut File::open(frame)?, &mut pipe)?;
        on_frame();
        Ok(())
    });
    drop(pipe);
    let status = ffmpeg.child.wait()?;
    let complaint = ffmpeg.stop();
    // ffmpeg skips a frame that it cannot read and still succeeds, so any message counts as a failure.
    anyhow::ensure!(
        status.success() && complaint.is_none(),
        "ffmpeg failed ({status}): {}",
        complaint.unwrap_or_default()
    );
    Ok(piped?)
}
