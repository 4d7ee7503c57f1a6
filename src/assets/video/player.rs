//! Plays a film in a loop. A rendered frame waits for its picture. A live one asks a thread for it, and takes
//! the nearest that is ready.

use std::collections::VecDeque;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};
use image::RgbaImage;
use parking_lot::Mutex;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::drawing::media::{FrameTiming, MovingPicture, PictureUse, VideoFrame};
use crate::engine::scene::asset::PatchTexture;

/// The memory for decoded frames. A short loop fits into it whole.
const CACHE_BYTES: usize = 48 << 20;
const MIN_CACHED_FRAMES: usize = 3;
/// A frame starts this many seconds early, since some containers round its time to a millisecond.
const TIME_TOLERANCE: f64 = 1e-3;

/// Decodes the frames of one film. It is quickest if they are read in order.
pub trait FrameReader: Send {
    fn read(&mut self, index: usize) -> Result<RgbaImage>;
}

/// A film that has been opened.
pub struct OpenedFilm {
    /// The time of each frame, in seconds. The first is 0.
    pub starts: Arc<[f64]>,
    pub seconds: f64,
    /// What is wrong with the film, though it can be played.
    pub warning: Option<Diagnostic>,
    pub reader: Box<dyn FrameReader>,
}

struct FilmPlayer {
    starts: Arc<[f64]>,
    seconds: f64,
    warning: Option<Diagnostic>,
    frames: Arc<FrameStore>,
    /// Asks the decoding thread for a frame. Dropping it ends that thread.
    requests: Sender<usize>,
}

/// What the player shares with its thread.
struct FrameStore {
    purpose: PictureUse,
    count: usize,
    reader: Mutex<Box<dyn FrameReader>>,
    decoded: Mutex<DecodedFrames>,
}

#[derive(Default)]
struct DecodedFrames {
    /// The oldest first, each with its index.
    recent: VecDeque<(usize, PatchTexture)>,
    /// The first frame that could not be read, and why. None after it is tried.
    failure: Option<(usize, Diagnostic)>,
}

impl DecodedFrames {
    fn failure_at(&self, index: usize) -> Option<&Diagnostic> {
        let (first, error) = self.failure.as_ref()?;
        (index >= *first).then_some(error)
    }

    fn lacks(&self, index: usize) -> bool {
        self.failure_at(index).is_none() && self.recent.iter().all(|(known, _)| *known != index)
    }
}

impl FrameStore {
    /// Decodes a frame, unless that has been done.
    fn load(&self, index: usize) {
        if !self.decoded.lock().lacks(index) {
            return;
        }
        let mut reader = self.reader.lock();
        // Another thread may have decoded it while this one waited for the reader.
        if !self.decoded.lock().lacks(index) {
            return;
        }
        let result = reader
            .read(index)
            .map(|picture| self.purpose.prepare(picture));
        let mut decoded = self.decoded.lock();
        match result {
            Ok(texture) => {
                let capacity = (CACHE_BYTES / texture.picture.len()).max(MIN_CACHED_FRAMES);
                decoded.recent.push_back((index, texture));
                if decoded.recent.len() > capacity {
                    decoded.recent.pop_front();
                }
            }
            Err(error) => {
                // The first message stands, so that the user is told once.
                let told = decoded.failure.take().map_or(error, |(_, told)| told);
                decoded.failure = Some((index, told));
            }
        }
    }

    fn serve(&self, requests: &Receiver<usize>) {
        for index in requests {
            self.load(index);
            self.load((index + 1) % self.count);
        }
    }
}

/// Reads the first frame of `clip`, and starts its thread.
pub fn start(clip: OpenedFilm, purpose: PictureUse) -> Result<Arc<dyn MovingPicture>> {
    let frames = Arc::new(FrameStore {
        purpose,
        count: clip.starts.len(),
        reader: Mutex::new(clip.reader),
        decoded: Mutex::default(),
    });
    frames.load(0);
    if let Some(error) = frames.decoded.lock().failure_at(0) {
        return Err(error.clone());
    }
    let (requests, inbox) = crossbeam_channel::bounded(1);
    let for_thread = frames.clone();
    std::thread::Builder::new()
        .name("film".into())
        .spawn(move || for_thread.serve(&inbox))
        .map_err(|error| {
            Diagnostic::error(format!("cannot start a thread for the film: {error}"))
        })?;
    Ok(Arc::new(FilmPlayer {
        starts: clip.starts,
        seconds: clip.seconds.max(2.0 * TIME_TOLERANCE),
        warning: clip.warning,
        frames,
        requests,
    }))
}

impl MovingPicture for FilmPlayer {
    fn frame(&self, time: f64, timing: FrameTiming) -> VideoFrame {
        let within_loop = (time + TIME_TOLERANCE).rem_euclid(self.seconds);
        let index = self
            .starts
            .partition_point(|&start| start <= within_loop)
            .saturating_sub(1);
        match timing {
            FrameTiming::Exact => self.frames.load(index),
            FrameTiming::Prompt => _ = self.requests.try_send(index),
        }
        let decoded = self.frames.decoded.lock();
        let count = self.frames.count;
        let nearest = decoded
            .recent
            .iter()
            .min_by_key(|(known, _)| (index + count - known) % count);
        VideoFrame {
            texture: nearest.map(|(_, texture)| texture.clone()),
            problem: decoded.failure_at(index).or(self.warning.as_ref()).cloned(),
        }
    }
}
