//! Records the live picture as a film, at a steady rate whatever the window's is.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Instant;

use anyhow::Context;
use crossbeam_channel::{Receiver, Sender, bounded};
use image::RgbaImage;

use crate::app::live::Channels;
use crate::app::live::shutdown::shell_word;
use crate::app::protocol::Reply;
use crate::app::protocol::messages::ReplyTo;
use crate::export::film::{Codec, FilmSpec, FrameSpool, held_frames};

/// Pictures that may wait for the disk. While that many do, the film repeats the last.
const BACKLOG: usize = 4;

/// A message to the thread that writes a film.
enum RecorderMessage {
    Picture(u64, RgbaImage),
    /// Ends the film now. With it comes whoever waits for the result.
    End(ReplyTo),
}

/// Counts the frames of a film in wall time.
#[derive(Clone, Copy)]
struct FilmClock {
    start: Instant,
    fps: f64,
}

impl FilmClock {
    fn frame_now(self) -> u64 {
        (self.start.elapsed().as_secs_f64() * self.fps) as u64
    }
}

/// The side of a recording that takes pictures from the render loop.
pub struct FilmRecorder {
    /// The film's size in pixels. It stays, whatever becomes of the window.
    pub size: [u32; 2],
    clock: FilmClock,
    /// The number of the first frame of the film that has no picture yet.
    next_frame: u64,
    messages: Sender<RecorderMessage>,
    has_failed: bool,
}

/// The side of a recording that the program must wait for before it ends.
pub struct Recording {
    /// Where its frames are until the film is made.
    pub folder: PathBuf,
    messages: Sender<RecorderMessage>,
    writer: JoinHandle<Reply>,
}

impl FilmRecorder {
    pub fn start(path: &Path, first: RgbaImage, channels: &Arc<Channels>) -> anyhow::Result<Self> {
        let codec = Codec::of(path).with_context(|| {
            format!("{}: a recording must be an .mp4 or a .gif", path.display())
        })?;
        let size = first.dimensions().into();
        let spool = FrameSpool::for_recording(FilmSpec {
            path: path.into(),
            codec,
            size,
            fps: codec.recording_fps(),
        })?;
        let clock = FilmClock {
            start: Instant::now(),
            fps: spool.film.fps,
        };
        let (messages, inbox) = bounded(BACKLOG);
        let folder = spool.folder.clone();
        let writers_channels = channels.clone();
        let writer = std::thread::Builder::new()
            .name("recorder".into())
            .spawn(move || write_film(&spool, clock, inbox, &writers_channels))?;
        channels.add_recording(Recording {
            folder,
            messages: messages.clone(),
            writer,
        });
        let mut recorder = Self {
            size,
            clock,
            next_frame: 0,
            messages,
            has_failed: false,
        };
        recorder.add(first);
        Ok(recorder)
    }

    pub fn wants_picture(&self) -> bool {
        self.clock.frame_now() >= self.next_frame && !self.messages.is_full()
    }

    /// Whether the writer has given up. It has then told the user why.
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    pub fn add(&mut self, picture: RgbaImage) {
        let number = self.clock.frame_now();
        self.next_frame = number + 1;
        self.has_failed = self
            .messages
            .send(RecorderMessage::Picture(number, picture))
            .is_err();
    }

    /// Ends the recording. The film is then made in the background.
    pub fn stop(self, reply_to: ReplyTo) {
        _ = self.messages.send(RecorderMessage::End(reply_to));
    }
}

impl Recording {
    pub fn is_finished(&self) -> bool {
        self.writer.is_finished()
    }

    /// Ends the recording if it is still running, and waits for the film. Returns how that went.
    pub fn finish(self) -> Reply {
        _ = self.messages.send(RecorderMessage::End(None));
        self.writer
            .join()
            .unwrap_or_else(|_| Reply::failure(&anyhow::anyhow!(how_to_finish(&self.folder))))
    }
}

/// Tells the user how to make the film of the frames in `folder`.
pub fn how_to_finish(folder: &Path) -> String {
    format!("`inkloop finish {}` makes the film", shell_word(folder))
}

/// Stores pictures until the recording ends, and then makes the film.
fn write_film(
    spool: &FrameSpool,
    clock: FilmClock,
    inbox: Receiver<RecorderMessage>,
    channels: &Channels,
) -> Reply {
    let mut stored = Vec::new();
    let mut reply_to = None;
    for message in inbox {
        match message {
            RecorderMessage::Picture(number, picture) => {
                if let Err(error) = spool.add(number, &picture, None) {
                    channels.reply(
                        Reply::failure(&error.context("the recording has stopped")),
                        None,
                    );
                    break;
                }
                stored.push(number);
            }
            RecorderMessage::End(sender) => {
                reply_to = sender;
                break;
            }
        }
    }
    let reply = make_film(spool, &stored, clock.frame_now() + 1);
    // While the program is ending there is no console, and the result is printed for it.
    if reply_to.is_some() || !channels.is_ending() {
        channels.reply(reply.clone(), reply_to);
    }
    reply
}

/// Encodes `count` frames, of which those in `stored` have a picture and the others repeat one.
fn make_film(spool: &FrameSpool, stored: &[u64], count: u64) -> Reply {
    if stored.is_empty() {
        spool.clear();
        return Reply::line("nothing was recorded");
    }
    match spool.finish(&held_frames(stored, count), None, &|| ()) {
        Ok(()) => Reply::line(format!(
            "saved {}: {count} frames",
            spool.film.path.display()
        )),
        Err(error) => Reply::failure(&anyhow::anyhow!(
            "{error:#}; after you fix that, {}",
            how_to_finish(&spool.folder)
        )),
    }
}
