//! Streams the live picture through ffmpeg, to a virtual camera or to any address that it can write.
//!
//! The render loop only replaces the newest picture. A thread sends that at a steady rate, so a slow receiver
//! misses pictures and never holds up a frame.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::{ChildStdin, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, ensure};
use image::RgbaImage;
use parking_lot::Mutex;

use crate::app::live::Channels;
use crate::assets::ffmpeg::{self, BT709_OPTIONS, FfmpegProcess};
use crate::assets::import::extension;
use crate::base::diagnostic::Diagnostic;

const FPS: u32 = 30;
/// A receiver that has gone is tried again this often.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
/// A stream that has run for this long has worked, so its next failure is news.
const WORKING_TIME: Duration = Duration::from_secs(3);
/// How long ffmpeg may take to finish a stream that is stopped. A receiver may never read the rest.
const FINISHING_TIME: Duration = Duration::from_secs(2);
/// The same for a file, which may not play if it is left unfinished.
const FILE_FINISHING_TIME: Duration = Duration::from_secs(60);

/// Pictures as they are, with their alpha.
const RAW: &str = "-c:v rawvideo -pix_fmt rgba -f nut";
const H264: &str =
    "-c:v libx264 -preset ultrafast -tune zerolatency -crf 20 -g 30 -pix_fmt yuv420p";
/// libvpx's defaults are far too slow for a live picture.
const VP9: &str = "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -lag-in-frames 0 -row-mt 1 -crf 30 -b:v 0 -pix_fmt yuva420p";

/// Where a stream goes, as ffmpeg's arguments.
pub struct StreamTarget {
    pub name: String,
    arguments: Vec<OsString>,
    /// Whether it is a new file, which a second run of ffmpeg would replace.
    is_file: bool,
}

/// The scheme of an address such as `tcp://host:9000`. A letter before a colon is a drive.
fn scheme_of(target: &str) -> Option<&str> {
    let (scheme, _) = target.split_once(':')?;
    let is_word = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme.chars().all(|c| c.is_ascii_alphanumeric());
    (scheme.len() > 1 && is_word).then_some(scheme)
}

/// ffmpeg's options for a target. They keep the alpha wherever the target can take it.
fn usual_options(scheme: Option<&str>, target: &str) -> String {
    let h264 = format!("{H264} {BT709_OPTIONS}");
    match (scheme, extension(target.as_ref()).as_str()) {
        (Some("rtmp" | "rtmps"), _) => format!("{h264} -f flv"),
        (Some("rtsp"), _) => format!("{h264} -f rtsp"),
        (Some("rtp"), _) => format!("{h264} -f rtp_mpegts"),
        (Some("tcp" | "unix"), _) => RAW.into(),
        (Some(_), _) => format!("{h264} -f mpegts"),
        _ if target.starts_with("/dev/video") => "-pix_fmt yuv420p -f v4l2".into(),
        (None, "" | "nut") => RAW.into(),
        (None, "mkv") => "-c:v ffv1 -pix_fmt bgra".into(),
        (None, "mov") => "-c:v qtrle -pix_fmt argb".into(),
        (None, "mp4" | "m4v" | "ts" | "flv" | "m3u8") => h264,
        (None, "webm") => format!("{VP9} {BT709_OPTIONS}"),
        // Other containers may refuse H.264, so ffmpeg chooses.
        (None, _) => String::new(),
    }
}

impl StreamTarget {
    /// Reads the argument of `:stream`: a target, and perhaps options for ffmpeg in place of the usual ones.
    pub fn parse(argument: &str) -> anyhow::Result<Self> {
        let (name, own_options) = crate::app::protocol::commands::first_word(argument);
        let (scheme, name) = match name.strip_prefix("file:") {
            Some(path) => (None, path),
            None => (scheme_of(&name), name.as_str()),
        };
        ensure!(
            !name.is_empty() && !name.starts_with('-'),
            "the target comes first, and ffmpeg's options after it"
        );
        let path = Path::new(name);
        let is_address = scheme.is_some();
        ensure!(
            is_address || !path.is_file(),
            "{name}: this file exists; choose another name"
        );
        let is_file = !is_address && !path.exists();
        ensure!(
            !(is_file && name.starts_with("/dev/")),
            "{name}: there is no such device"
        );

        let options = match own_options {
            // With a variable rate, a picture that a slow encoder misses need not be repeated.
            "" if is_file => format!("-fps_mode vfr {}", usual_options(scheme, name)),
            "" => usual_options(scheme, name),
            own => own.into(),
        };
        let words =
            shlex::split(&options).context("ffmpeg's options have a quote that is not closed")?;
        let mut arguments: Vec<OsString> = words.into_iter().map(Into::into).collect();
        arguments.push(if is_file { "-n" } else { "-y" }.into());
        arguments.push(if is_address {
            name.into()
        } else {
            ffmpeg::file_url(path)
        });
        Ok(Self {
            name: name.into(),
            arguments,
            is_file,
        })
    }

    fn start(&self, [width, height]: [u32; 2]) -> Result<(FfmpegProcess, ChildStdin), String> {
        let mut command = ffmpeg::command("ffmpeg");
        if self.is_file {
            // Counting frames would make the film play too fast wherever some were missed.
            command.args(["-use_wallclock_as_timestamps", "1"]);
        }
        command
            .args([
                "-f",
                "rawvideo",
                "-pix_fmt",
                "rgba",
                "-video_size",
                &format!("{width}x{height}"),
            ])
            .args([
                "-framerate",
                &FPS.to_string(),
                "-probesize",
                "32",
                "-i",
                "pipe:0",
                "-flush_packets",
                "1",
            ])
            .args(&self.arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::null());
        let mut process = FfmpegProcess::start(command)?;
        let input = process.child.stdin.take().ok_or("ffmpeg takes no input")?;
        Ok((process, input))
    }
}

/// What the render loop shares with the thread that sends.
struct StreamState {
    newest: Mutex<Arc<RgbaImage>>,
    /// It is here so that it can be ended while the thread waits for it.
    process: Mutex<Option<FfmpegProcess>>,
    is_stopping: AtomicBool,
}

/// A stream that is running.
pub struct LiveStream {
    /// In pixels. It stays, whatever becomes of the window.
    pub size: [u32; 2],
    state: Arc<StreamState>,
    sender: JoinHandle<()>,
    next_picture: Instant,
    finishing_time: Duration,
}

fn frame_interval() -> Duration {
    Duration::from_secs(1) / FPS
}

impl LiveStream {
    pub fn start(
        target: StreamTarget,
        first: RgbaImage,
        channels: &Arc<Channels>,
    ) -> anyhow::Result<Self> {
        let size = first.dimensions().into();
        let (process, input) = target.start(size).map_err(|cause| anyhow!(cause))?;
        let state = Arc::new(StreamState {
            newest: Mutex::new(first.into()),
            process: Mutex::new(Some(process)),
            is_stopping: AtomicBool::new(false),
        });
        let finishing_time = if target.is_file {
            FILE_FINISHING_TIME
        } else {
            FINISHING_TIME
        };
        let for_thread = state.clone();
        let channels = channels.clone();
        let sender = std::thread::Builder::new()
            .name("stream".into())
            .spawn(move || for_thread.run(&target, size, input, &channels))?;
        Ok(Self {
            size,
            state,
            sender,
            next_picture: Instant::now(),
            finishing_time,
        })
    }

    pub fn wants_picture(&self) -> bool {
        Instant::now() >= self.next_picture
    }

    /// Whether it has given up. The user has then been told why.
    pub fn has_ended(&self) -> bool {
        self.sender.is_finished()
    }

    pub fn show(&mut self, picture: RgbaImage) {
        self.next_picture =
            (self.next_picture + frame_interval()).max(Instant::now() - frame_interval());
        *self.state.newest.lock() = picture.into();
    }

    /// Ends the stream, and waits for ffmpeg to finish it.
    pub fn stop(self) {
        self.state.is_stopping.store(true, Ordering::SeqCst);
        let deadline = Instant::now() + self.finishing_time;
        while let Some(process) = &mut *self.state.process.lock()
            && matches!(process.child.try_wait(), Ok(None))
            && Instant::now() < deadline
        {
            std::thread::sleep(frame_interval());
        }
        *self.state.process.lock() = None;
    }
}

impl StreamState {
    fn is_stopping(&self) -> bool {
        self.is_stopping.load(Ordering::SeqCst)
    }

    /// Sends pictures until the stream is stopped, and starts ffmpeg again whenever it fails.
    fn run(
        &self,
        target: &StreamTarget,
        size: [u32; 2],
        mut input: ChildStdin,
        channels: &Channels,
    ) {
        let mut has_warned = false;
        loop {
            let start = Instant::now();
            self.send(input);
            if self.is_stopping() {
                return;
            }
            let complaint = self
                .process
                .lock()
                .take()
                .and_then(|mut process| process.stop());
            if !has_warned || start.elapsed() > WORKING_TIME {
                let cause = complaint.unwrap_or("ffmpeg has stopped".into());
                let outlook = if target.is_file {
                    "the stream has ended"
                } else {
                    "it is tried again until :stream stops it"
                };
                channels.warn(
                    &Diagnostic::warning(format!("cannot stream to {}: {cause}", target.name))
                        .hint(outlook),
                );
                has_warned = true;
            }
            std::thread::sleep(RETRY_INTERVAL);
            if target.is_file || self.is_stopping() {
                return;
            }
            let (process, next_input) = match target.start(size) {
                Ok(started) => started,
                Err(cause) => {
                    let message = format!("the stream to {} has ended: {cause}", target.name);
                    return channels.warn(&Diagnostic::warning(message));
                }
            };
            *self.process.lock() = Some(process);
            input = next_input;
        }
    }

    /// Writes the newest picture at a steady rate, until that fails or the stream is stopped.
    fn send(&self, mut input: ChildStdin) {
        let mut due = Instant::now();
        while !self.is_stopping() {
            let picture = self.newest.lock().clone();
            if input.write_all(picture.as_raw()).is_err() {
                return;
            }
            // Time that the receiver has cost is not made up for.
            due = (due + frame_interval()).max(Instant::now() - frame_interval());
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_target_gets_a_format_and_no_file_is_replaced() {
        let arguments = |text: &str| {
            StreamTarget::parse(text)
                .map(|it| it.arguments.join(" ".as_ref()).into_string().unwrap())
        };
        assert_eq!(
            arguments("tcp://127.0.0.1:5000?listen").unwrap(),
            format!("{RAW} -y tcp://127.0.0.1:5000?listen")
        );
        assert!(
            arguments("udp://127.0.0.1:5000")
                .unwrap()
                .contains("-f mpegts")
        );
        assert_eq!(
            arguments("\"a b.avi\" -c:v png").unwrap(),
            "-c:v png -n file:a b.avi"
        );
        for name in ["1230:a.gif", "file:gig:1.gif"] {
            let path = name.trim_start_matches("file:");
            assert_eq!(
                arguments(name).unwrap(),
                format!("-fps_mode vfr -n file:{path}")
            );
        }
        let existing = crate::testing::write(".mkv", "");
        for refused in [
            "-y a.mkv",
            "/dev/video999",
            existing.path().to_str().unwrap(),
        ] {
            assert!(arguments(refused).is_err(), "{refused}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded_proptest(500))]

        #[test]
        fn no_target_is_taken_for_an_option(text in r#"(file:|tcp:)?[-a./: "'é]{0,12}"#) {
            if let Ok(target) = StreamTarget::parse(&text) {
                let last = target.arguments.last().unwrap().to_str().unwrap();
                assert!(scheme_of(last).is_some(), "{last}");
            }
        }
    }
}
