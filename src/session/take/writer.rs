//! Writes a take while it is played, with its sound in a WAV beside it.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::Context;

use super::{Journal, Line, sound_of};
use crate::assets::output_paths::cannot_write;
use crate::assets::sound_file;
use crate::engine::audio::StereoSample;
use crate::engine::look::Feeds;
use crate::engine::pipeline::Request;

pub struct Writer {
    pub path: PathBuf,
    file: File,
    /// That of the first frame.
    start: Option<Instant>,
    feeds: Arc<Feeds>,
    /// It is only made once there is something to hear.
    sound: Option<hound::WavWriter<BufWriter<File>>>,
    has_sound_failed: bool,
}

impl Writer {
    /// It starts with all that has happened so far. It never replaces a file.
    pub fn create(path: &Path, journal: &Journal) -> anyhow::Result<Self> {
        if let Some(taken) = [path.into(), sound_of(path)]
            .iter()
            .find(|path: &&PathBuf| path.exists())
        {
            anyhow::bail!("{}: this file exists; choose another name", taken.display());
        }
        crate::assets::output_paths::make_folder_for(path)?;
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

    pub fn add_text(&mut self, line: &str) -> anyhow::Result<()> {
        self.file
            .write_all(line.as_bytes())
            .with_context(|| cannot_write(&self.path))
    }

    pub fn add(&mut self, line: &Line) -> anyhow::Result<()> {
        self.add_text(&line.text()?)
    }

    fn wall(&mut self, now: Instant) -> f64 {
        (now - *self.start.get_or_insert(now)).as_secs_f64()
    }

    pub fn add_frame(&mut self, request: &Request, now: Instant) -> anyhow::Result<()> {
        let known = std::mem::replace(&mut self.feeds, request.feeds.clone());
        let changed = request
            .feeds
            .iter()
            .filter(|(name, value)| known.get(*name) != Some(value));
        let (feeds, wall) = (
            changed
                .map(|(name, value)| (name.clone(), *value))
                .collect(),
            self.wall(now),
        );
        self.add(&Line::Frame {
            wall,
            request: request.clone(),
            feeds,
            on_gpu: request.shaper.is_some(),
        })
    }

    /// `samples` are those that have just gone by. After one failure it takes no more.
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
        /// In seconds. Devices deliver in bursts, and their clocks drift.
        const SLACK: f64 = 0.08;
        /// In seconds. A long gap is filled over many frames, so that none waits for it.
        const MOST_SILENCE: f64 = 10.0;
        let (wall, path) = (self.wall(now), sound_of(&self.path));
        let wav = match &mut self.sound {
            Some(wav) => wav,
            None => self
                .sound
                .insert(sound_file::wav_writer(&path, rate).with_context(|| cannot_write(&path))?),
        };
        let own_rate = f64::from(wav.spec().sample_rate);
        let count = (samples.len() as f64 * own_rate / f64::from(rate)).round();
        let behind = wall * own_rate - f64::from(wav.duration()) - count;
        let behind = if behind.abs() > SLACK * own_rate {
            behind
        } else {
            0.0
        };
        let (behind, count) = if behind > MOST_SILENCE * own_rate {
            (MOST_SILENCE * own_rate, 0.0)
        } else {
            (behind, count)
        };
        let resampled = (0..count as usize).map(|i| samples[i * samples.len() / count as usize]);
        let written =
            std::iter::repeat_n([0; 2], behind as usize).chain(resampled.skip(-behind as usize));
        sound_file::write(wav, written).with_context(|| cannot_write(&path))
    }
}
