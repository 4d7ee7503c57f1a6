//! Records the live picture as a film, at a steady rate whatever the window's is.

use std::path::Path;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Instant;

use anyhow::Context;
use crossbeam_channel::{Receiver, Sender, bounded};
use image::RgbaImage;

use super::{Hub, Reply};
use crate::export::film::{Codec, RECORDING, Spool};

/// Pictures that may wait for the disk. While that many do, the film repeats the last.
const BACKLOG: usize = 4;

enum Message {
    Picture(u64, RgbaImage),
    /// The number of frames, and who waits for the film.
    End(u64, Option<Sender<Reply>>),
}

pub struct Recorder {
    /// In pixels. It stays, whatever becomes of the window.
    pub size: [u32; 2],
    start: Instant,
    fps: f64,
    next: u64,
    messages: Sender<Message>,
    writer: JoinHandle<()>,
}

impl Recorder {
    pub fn start(path: &Path, first: RgbaImage, hub: Arc<Hub>) -> anyhow::Result<Self> {
        let codec = Codec::of(path)
            .with_context(|| format!("{}: a recording must be an .mp4 or a .gif", path.display()))?;
        let taken = [path.into(), path.with_added_extension("frames")]
            .into_iter()
            .find(|path: &std::path::PathBuf| path.exists());
        taken.map_or(Ok(()), |path| {
            Err(anyhow::anyhow!("{}: this exists; choose another name", path.display()))
        })?;
        let (fps, (messages, inbox)) = (if codec == Codec::Gif { 25.0 } else { 30.0 }, bounded(BACKLOG));
        let spool = Spool::open(path, codec, fps, RECORDING, false)?;
        let writer =
            std::thread::Builder::new().name("recorder".into()).spawn(move || write(spool, &inbox, &hub))?;
        let mut recorder =
            Self { size: first.dimensions().into(), start: Instant::now(), next: 0, fps, messages, writer };
        recorder.add(first);
        Ok(recorder)
    }

    fn frame_now(&self) -> u64 {
        (self.start.elapsed().as_secs_f64() * self.fps) as u64
    }

    pub fn wants_picture(&self) -> bool {
        self.frame_now() >= self.next && !self.messages.is_full()
    }

    /// Whether it has given up, and said why.
    pub fn has_failed(&self) -> bool {
        self.writer.is_finished()
    }

    pub fn add(&mut self, picture: RgbaImage) {
        self.next = self.frame_now() + 1;
        _ = self.messages.send(Message::Picture(self.next - 1, picture));
    }

    /// Returns the thread that is making the film.
    pub fn stop(self, waiting: Option<Sender<Reply>>) -> JoinHandle<()> {
        _ = self.messages.send(Message::End(self.frame_now() + 1, waiting));
        self.writer
    }
}

fn write(spool: Spool, inbox: &Receiver<Message>, hub: &Hub) {
    let (mut frames, mut waiting) = (Vec::<u64>::new(), None);
    for message in inbox {
        match message {
            Message::Picture(number, picture) => {
                if let Err(error) = spool.add(number, &picture) {
                    hub.reply(Reply::failure(&error.context("the recording has stopped")), None);
                    break;
                }
                frames.resize(number as usize, frames.last().copied().unwrap_or(number));
                frames.push(number);
            }
            Message::End(count, sender) => {
                frames.last().copied().into_iter().for_each(|last| frames.resize(count as usize, last));
                waiting = sender;
                break;
            }
        }
    }
    let saved = Reply::line(format!("saved {}: {} frames", spool.path.display(), frames.len()));
    if frames.is_empty() {
        spool.clear();
        return hub.reply(Reply::line("nothing was recorded"), waiting);
    }
    hub.reply(
        spool.finish(&frames, None, &|| ()).map_or_else(|error| Reply::failure(&error), |()| saved),
        waiting,
    );
}
