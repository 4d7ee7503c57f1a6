//! One show's way through a film: from its settings alone, or as a take has it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::flags::Render;
use super::sink::Pane;
use crate::app::cli::Failure;
use crate::base::diagnostic::Diagnostic;
use crate::engine::inspect::Inspection;
use crate::engine::look::LONGEST_TRAIL;
use crate::engine::pipeline::{self, FrameMode, Request, Show, State};
use crate::render::gpu::GpuDeformer;
use crate::render::gpu::Shaders;
use crate::session::take::{Playback, Played, Resampler};

pub enum Source {
    Settings,
    AsPlayed(Box<Playback>, Arc<GpuDeformer>),
    Resampled(Box<Resampler>),
}

pub struct FrameSource<'a> {
    flags: &'a Render,
    source: Source,
    show: Arc<Show>,
    state: State,
    caption: Option<&'a str>,
    /// Those that a take has changed to, until they are taken.
    pub shaders: Option<Shaders>,
    told: BTreeSet<String>,
}

impl<'a> FrameSource<'a> {
    pub fn new(
        flags: &'a Render,
        source: Source,
        show: Arc<Show>,
        caption: Option<&'a str>,
    ) -> Self {
        Self {
            flags,
            source,
            show,
            caption,
            state: State::default(),
            shaders: None,
            told: BTreeSet::new(),
        }
    }

    /// How many frames before one can still show in its trails.
    pub fn run_in(&self) -> u64 {
        let seconds = if matches!(self.source, Source::Settings) {
            self.show.run_in()
        } else {
            LONGEST_TRAIL
        };
        (seconds * self.flags.fps()).ceil() as u64
    }

    fn request(&mut self, number: u64) -> Result<Request, Diagnostic> {
        let (fps, size) = (self.flags.fps(), self.flags.pane());
        let played = match &mut self.source {
            Source::Settings => return Ok(Request::of_film(&self.show, number, fps, size)),
            Source::AsPlayed(playback, _) => playback.next()?,
            Source::Resampled(resampler) => {
                resampler.at(number as f64 / fps, fps.recip() as f32)?
            }
        };
        let Played {
            show,
            request,
            memory,
            shaders,
            ..
        } = played.ok_or_else(|| Diagnostic::error("the take has changed since it was opened"))?;
        self.show = show;
        if let Some(texts) = shaders {
            self.shaders = Some(Shaders::of_texts(&texts)?);
        }
        self.state = memory.map_or_else(|| std::mem::take(&mut self.state), State::remembering);
        Ok(if self.flags.keeps_sizes {
            request
        } else {
            Request { size, ..request }
        })
    }

    /// A closure that failed in a take kept its last value then, and does so again.
    pub fn advance(&mut self, number: u64, duty: FrameMode) -> Result<Pane<'a>, Failure> {
        let request = self.request(number)?;
        let frame = pipeline::work(duty, &self.show, &request, &self.state);
        if !frame.faults.is_empty() && matches!(self.source, Source::Settings) {
            let blamed = |fault: Diagnostic| match &self.flags.solution {
                Some(path) if fault.file().is_none() => fault
                    .within(format!("frame {number}"))
                    .in_file(path)
                    .hint("solve it again with --save-solution"),
                _ => fault,
            };
            return Err(frame
                .faults
                .into_iter()
                .map(blamed)
                .collect::<Vec<_>>()
                .into());
        }
        let unshaped = if let Source::AsPlayed(_, shaper) = &self.source {
            shaper.warning()
        } else {
            None
        };
        let notices = frame
            .notices
            .into_iter()
            .chain(frame.faults)
            .chain(unshaped)
            .map(|notice| notice.into_warning().to_string());
        notices
            .filter(|notice| self.told.insert(notice.clone()))
            .for_each(|notice| eprintln!("{notice}"));
        self.state = frame.state;
        let inspection = Inspection::of_eyes(frame.views, request.size);
        Ok(Pane {
            show: self.show.clone(),
            timings: frame.timings,
            size: request.size,
            caption: self.caption,
            inspection,
        })
    }
}
