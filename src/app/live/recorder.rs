//! Records the live picture as a film, at a steady rate whatever the window's is.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Instant;

use anyhow::Context;
use crossbeam_channel::{Receiver, Sender, bounded};
use image::RgbaImage;

use super::{Channels, Reply};
use crate::export::film::{Codec, FilmSpec, Spool, held_frames};

/// Pictures that may wait for the disk. While that many do, the film repeats the last.
const BACKLOG: usize = 4;

enum Message {
    Picture(u64, RgbaImage),
    /// Ends the film now. With it comes whoever waits for the result.
    End(Option<Sender<Reply>>),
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

/// The side of a recording that takes pictures from the thread that draws.
pub struct Recorder {
    /// In pixels. It stays, whatever becomes of the window.
    pub size: [u32; 2],
    clock: FilmClock,
    next: u64,
    messages: Sender<Message>,
    has_failed: bool,
}

/// The side of a recording that the program must wait for before it ends.
pub struct Recording {
    /// Where its frames are until the film is made.
    pub folder: PathBuf,
    messages: Sender<Message>,
    writer: JoinHandle<Reply>,
}

impl Recorder {
    pub fn start(path: &Path, first: RgbaImage, hub: &Arc<Channels>) -> anyhow::Result<Self> {
        let codec = Codec::of(path).with_context(|| {
            format!("{}: a recording must be an .mp4 or a .gif", path.display())
        })?;
        let size = first.dimensions().into();
        let spool = Spool::for_recording(FilmSpec {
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
        let writers_hub = hub.clone();
        let writer = std::thread::Builder::new()
            .name("recorder".into())
            .spawn(move || write(&spool, clock, inbox, &writers_hub))?;
        hub.add_recording(Recording {
            folder,
            messages: messages.clone(),
            writer,
        });
        let mut recorder = Self {
            size,
            clock,
            next: 0,
            messages,
            has_failed: false,
        };
        recorder.add(first);
        Ok(recorder)
    }

    pub fn wants_picture(&self) -> bool {
        self.clock.frame_now() >= self.next && !self.messages.is_full()
    }

    /// Whether it has given up, and said why.
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    pub fn add(&mut self, picture: RgbaImage) {
        let number = self.clock.frame_now();
        self.next = number + 1;
        self.has_failed = self
            .messages
            .send(Message::Picture(number, picture))
            .is_err();
    }

    /// The film is then made in the background.
    pub fn stop(self, waiting: Option<Sender<Reply>>) {
        _ = self.messages.send(Message::End(waiting));
    }
}

impl Recording {
    pub fn is_finished(&self) -> bool {
        self.writer.is_finished()
    }

    /// Ends the recording if it is still running, and waits for the film. Returns how that went.
    pub fn finish(self) -> Reply {
        _ = self.messages.send(Message::End(None));
        self.writer
            .join()
            .unwrap_or_else(|_| Reply::failure(&anyhow::anyhow!(how_to_finish(&self.folder))))
    }
}

/// Tells the user how to make the film of the frames in `folder`.
pub fn how_to_finish(folder: &Path) -> String {
    format!(
        "`inkloop finish {}` makes the film",
        super::shutdown::shell_word(folder)
    )
}

/// Stores pictures until the recording ends, and then makes the film.
fn write(spool: &Spool, clock: FilmClock, inbox: Receiver<Message>, hub: &Channels) -> Reply {
    let mut stored = Vec::new();
    let mut waiting = None;
    for message in inbox {
        match message {
            Message::Picture(number, picture) => {
                if let Err(error) = spool.add(number, &picture, None) {
                    hub.reply(
                        Reply::failure(&error.context("the recording has stopped")),
                        None,
                    );
                    break;
                }
                stored.push(number);
            }
            Message::End(sender) => {
                waiting = sender;
                break;
            }
        }
    }
    let reply = make_film(spool, &stored, clock.frame_now() + 1);
    // While the program is ending there is no console, and the result is printed for it.
    if waiting.is_some() || !hub.is_ending() {
        hub.reply(reply.clone(), waiting);
    }
    reply
}

fn make_film(spool: &Spool, stored: &[u64], count: u64) -> Reply {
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
            "{error:#}; once that is mended, {}",
            how_to_finish(&spool.folder)
        )),
    }
}
