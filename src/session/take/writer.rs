//! Writes a take while it is played, with its sound in a WAV beside it.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::Context;

use super::{Journal, TakeLine, sound_path};
use crate::assets::output_paths::{cannot_write, make_folder_for};
use crate::assets::sound_file;
use crate::engine::audio::StereoSample;
use crate::engine::look::Feeds;
use crate::engine::pipeline::Request;

/// How far the sound may drift from the frames before it is corrected. Devices deliver in bursts,
/// and their clocks drift.
const MAX_DRIFT_SECONDS: f64 = 0.08;
/// The most silence that is added at once. A long gap is filled over many frames, so that none waits for it.
const MAX_SILENCE_SECONDS: f64 = 10.0;

/// A take that is being recorded.
pub struct TakeWriter {
    pub path: PathBuf,
    file: File,
    /// When the first frame was drawn.
    start: Option<Instant>,
    /// The feeds of the last frame. A frame stores only those that have changed.
    feeds: Arc<Feeds>,
    /// The WAV file, which is only made once there is something to hear.
    sound: Option<hound::WavWriter<BufWriter<File>>>,
    has_sound_failed: bool,
}

impl TakeWriter {
    /// Starts a take with all that has happened so far. It never replaces a file.
    pub fn create(path: &Path, journal: &Journal) -> anyhow::Result<Self> {
        for needed in [path, &sound_path(path)] {
            anyhow::ensure!(
                !needed.exists(),
                "{}: this file exists; choose another name",
                needed.display()
            );
        }
        make_folder_for(path)?;
        let mut file = File::create_new(path).with_context(|| cannot_write(path))?;
        journal
            .copy_history(&mut file)
            .with_context(|| cannot_write(path))?;
        Ok(Self {
            path: path.into(),
            file,
            start: None,
            feeds: Arc::default(),
            sound: None,
            has_sound_failed: false,
        })
    }

    /// Appends a line that is JSON already.
    pub fn add_text(&mut self, line: &str) -> anyhow::Result<()> {
        self.file
            .write_all(line.as_bytes())
            .with_context(|| cannot_write(&self.path))
    }

    pub fn add(&mut self, line: &TakeLine) -> anyhow::Result<()> {
        self.add_text(&line.text()?)
    }

    /// The seconds since the take began. The first call begins it.
    fn wall_seconds(&mut self, now: Instant) -> f64 {
        (now - *self.start.get_or_insert(now)).as_secs_f64()
    }

    /// Appends a frame that is drawn at `now`.
    pub fn add_frame(&mut self, request: &Request, now: Instant) -> anyhow::Result<()> {
        let known = std::mem::replace(&mut self.feeds, request.feeds.clone());
        let feeds = request
            .feeds
            .iter()
            .filter(|(name, value)| known.get(*name) != Some(value))
            .map(|(name, value)| (name.clone(), *value))
            .collect();
        let wall = self.wall_seconds(now);
        self.add(&TakeLine::Frame {
            wall,
            request: request.clone(),
            feeds,
            on_gpu: request.deform_backend.is_some(),
        })
    }

    /// Appends the `samples` that have just gone by. After one failure, sound is ignored.
    pub fn add_sound(
        &mut self,
        samples: &[StereoSample],
        rate: u32,
        now: Instant,
    ) -> anyhow::Result<()> {
        if self.has_sound_failed {
            return Ok(());
        }
        self.write_sound(samples, rate, now)
            .inspect_err(|_| self.has_sound_failed = true)
    }

    /// Silence is added, or samples are dropped, to stay in step with the frames.
    fn write_sound(
        &mut self,
        samples: &[StereoSample],
        rate: u32,
        now: Instant,
    ) -> anyhow::Result<()> {
        let wall = self.wall_seconds(now);
        let path = sound_path(&self.path);
        let wav = match &mut self.sound {
            Some(wav) => wav,
            None => {
                let wav =
                    sound_file::wav_writer(&path, rate).with_context(|| cannot_write(&path))?;
                self.sound.insert(wav)
            }
        };
        // These are counted in samples at the file's own rate.
        let file_rate = f64::from(wav.spec().sample_rate);
        let mut count = (samples.len() as f64 * file_rate / f64::from(rate)).round();
        let mut lag = wall * file_rate - f64::from(wav.duration()) - count;
        if lag.abs() <= MAX_DRIFT_SECONDS * file_rate {
            lag = 0.0;
        } else if lag > MAX_SILENCE_SECONDS * file_rate {
            lag = MAX_SILENCE_SECONDS * file_rate;
            count = 0.0;
        }
        // The casts turn a negative number into 0.
        let silence = std::iter::repeat_n([0; 2], lag as usize);
        let surplus = -lag as usize;
        let count = count as usize;
        let resampled = (0..count).map(|index| samples[index * samples.len() / count]);
        sound_file::write(wav, silence.chain(resampled.skip(surplus)))
            .with_context(|| cannot_write(&path))
    }
}
