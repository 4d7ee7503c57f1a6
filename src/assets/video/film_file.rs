//! Reads any frame of a film or a GIF, through ffmpeg.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use image::RgbaImage;
use serde::Deserialize;

use super::decoder::{self, PictureStream};
use super::player::{FrameReader, OpenedFilm};
use crate::assets::ffmpeg::{self, FfmpegProcess};
use crate::assets::files::too_large;
use crate::base::diagnostic::{Diagnostic, Result};

const MAX_FILM_BYTES: u64 = 8 << 30;
const MAX_FRAMES: usize = 500_000;
/// A frame that is farther ahead than this is sought, and not reached by decoding.
const MAX_SKIPPED_FRAMES: usize = 60;
/// The containers that are read. A playlist under a film's name could lead to other files and addresses.
const FORMATS: &str = "mov,matroska,avi,gif,ogg,mpeg,mpegts";

/// What ffprobe lists. Its times are in seconds, written as strings.
#[derive(Default, Deserialize)]
struct FilmListing {
    #[serde(default)]
    packets: Vec<ListedPacket>,
    #[serde(default)]
    streams: Vec<ListedStream>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ListedStream {
    codec_name: String,
    color_transfer: String,
    tags: StreamTags,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StreamTags {
    /// "1" if a WebM has an alpha channel.
    #[serde(alias = "ALPHA_MODE")]
    alpha_mode: String,
}

impl ListedStream {
    /// The decoder to ask for. ffmpeg's own ones for VP8 and VP9 drop the alpha, and libvpx keeps it.
    fn decoder(&self) -> Option<&'static str> {
        match (self.codec_name.as_str(), self.tags.alpha_mode.as_str()) {
            ("vp8", "1") => Some("libvpx"),
            ("vp9", "1") => Some("libvpx-vp9"),
            _ => None,
        }
    }

    /// Whether it has the transfer function HLG or PQ.
    fn is_hdr(&self) -> bool {
        matches!(self.color_transfer.as_str(), "arib-std-b67" | "smpte2084")
    }
}

#[derive(Deserialize)]
struct ListedPacket {
    pts_time: Option<String>,
    dts_time: Option<String>,
    duration_time: Option<String>,
    /// `K` for a key frame, and `D` for one that is decoded but not shown.
    flags: String,
    /// In bytes. Theora repeats a picture with an empty packet, for which ffmpeg gives no frame.
    size: String,
}

fn seconds(text: &Option<String>) -> Option<f64> {
    text.as_ref()?
        .parse()
        .ok()
        .filter(|it: &f64| it.is_finite())
}

/// A film that is being decoded.
struct FilmReader {
    path: PathBuf,
    largest_side: u32,
    /// `None` lets ffmpeg choose.
    decoder: Option<&'static str>,
    /// The time of each frame, from the first.
    starts: Arc<[f64]>,
    /// The time stamp of the first frame.
    first_stamp: f64,
    /// Whether the container can be relied on to seek. Otherwise the film is decoded from its start.
    can_seek: bool,
    running: Option<(FfmpegProcess, PictureStream)>,
    /// The frame that `running` gives next.
    next: usize,
}

fn reading(program: &str) -> Command {
    let mut command = ffmpeg::command(program);
    command.args(["-protocol_whitelist", "file", "-format_whitelist", FORMATS]);
    command
}

fn cannot_read(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("cannot read the film: {cause}"))
}

/// Lists the frames of a film. Their times are the file's own, so its rate may vary, as a GIF's does.
pub fn open(path: &Path, largest_side: u32) -> Result<OpenedFilm> {
    let metadata = std::fs::metadata(path).map_err(cannot_read)?;
    if !metadata.is_file() {
        return Err(cannot_read("it is not a regular file"));
    }
    if metadata.len() > MAX_FILM_BYTES {
        return Err(too_large(path, MAX_FILM_BYTES));
    }
    let output = reading("ffprobe")
        .args([
            "-select_streams",
            "V:0",
            "-read_intervals",
            &format!("%+#{}", MAX_FRAMES + 1),
        ])
        .args([
            "-show_entries",
            "packet=pts_time,dts_time,duration_time,flags,size:stream=codec_name,color_transfer:stream_tags",
            "-of",
            "json=compact=1",
        ])
        .arg(ffmpeg::file_url(path))
        .stdin(Stdio::null())
        .output()
        .map_err(|error| cannot_read(ffmpeg::cannot_start(&error)))?;
    let complaint = ffmpeg::first_complaint(&output.stderr);
    let FilmListing {
        mut packets,
        mut streams,
    } = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let stream = streams.pop().unwrap_or_default();
    if packets.len() > MAX_FRAMES {
        return Err(cannot_read(format!(
            "it has more than the limit of {MAX_FRAMES} frames"
        )));
    }
    packets.retain(|packet| !packet.flags.contains('D'));

    let has_all_stamps = packets
        .iter()
        .all(|packet| seconds(&packet.pts_time).is_some());
    let stamp = |packet: &ListedPacket| {
        seconds(if has_all_stamps {
            &packet.pts_time
        } else {
            &packet.dts_time
        })
    };
    let last_stamp = packets.iter().filter_map(stamp).reduce(f64::max);
    let pictures = packets.iter().filter(|packet| packet.size != "0");
    let mut stamps: Vec<f64> = pictures.filter_map(stamp).collect();
    stamps.sort_by(f64::total_cmp);
    if stream.codec_name == "vp8" {
        // A reference frame that is never shown has the time stamp of one that is.
        stamps.dedup();
    }
    let (Some(&first_stamp), Some(last_stamp)) = (stamps.first(), last_stamp) else {
        return Err(cannot_read(
            complaint.as_deref().unwrap_or("it has no pictures"),
        ));
    };
    let mean_duration = (last_stamp - first_stamp) / (stamps.len() - 1).max(1) as f64;
    let last_duration = packets
        .last()
        .and_then(|packet| seconds(&packet.duration_time));
    let starts: Arc<[f64]> = stamps.iter().map(|stamp| stamp - first_stamp).collect();
    let has_index = ["mp4", "m4v", "mov", "mkv", "webm"]
        .contains(&crate::assets::import::extension(path).as_str());
    let warning = match complaint {
        Some(cause) => Some(format!(
            "the film is damaged, so some of it may be missing: {cause}"
        )),
        None if stream.is_hdr() => {
            Some("the film is HDR, so its colours look pale; convert it to SDR".into())
        }
        None => None,
    };
    Ok(OpenedFilm {
        seconds: last_stamp - first_stamp + last_duration.unwrap_or(mean_duration),
        starts: starts.clone(),
        warning: warning.map(|message| Diagnostic::warning(message).in_file(path)),
        reader: Box::new(FilmReader {
            path: path.into(),
            largest_side,
            decoder: stream.decoder(),
            starts,
            first_stamp,
            can_seek: has_all_stamps && has_index,
            running: None,
            next: 0,
        }),
    })
}

impl FilmReader {
    /// Starts ffmpeg at the frame `index`, or before it.
    fn restart(&mut self, index: usize) -> std::result::Result<(), String> {
        self.running = None;
        self.next = if self.can_seek { index } else { 0 };
        let mut command = reading("ffmpeg");
        if self.next > 0 {
            // ffmpeg drops the frames before this time. Halfway between two, rounding cannot matter.
            let stamp = self.first_stamp + self.starts[index - 1].midpoint(self.starts[index]);
            command.args(["-seek_timestamp", "1", "-ss", &format!("{stamp:.6}")]);
        }
        if let Some(decoder) = self.decoder {
            command.args(["-c:v", decoder]);
        }
        command.arg("-i").arg(ffmpeg::file_url(&self.path));
        self.running = Some(decoder::start(command, self.largest_side)?);
        Ok(())
    }

    fn decode(&mut self, index: usize) -> std::result::Result<RgbaImage, String> {
        let is_far_ahead = self.can_seek && index > self.next + MAX_SKIPPED_FRAMES;
        if self.running.is_none() || index < self.next || is_far_ahead {
            self.restart(index)?;
        }
        let skipped = index - self.next;
        self.next = index + 1;
        let picture = self
            .running
            .as_mut()
            .and_then(|(_, pictures)| pictures.nth(skipped));
        picture.ok_or_else(|| {
            let complaint = self
                .running
                .take()
                .and_then(|(mut process, _)| process.stop());
            complaint.unwrap_or("it ends too early".into())
        })
    }
}

impl FrameReader for FilmReader {
    fn read(&mut self, index: usize) -> Result<RgbaImage> {
        self.decode(index)
            .map_err(|cause| cannot_read(cause).in_file(&self.path))
    }
}
