//! Computes the frames of one pane, from a show or from a take.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::flags::RenderArgs;
use super::sink::PaneFrame;
use crate::app::cli::CliError;
use crate::base::diagnostic::Diagnostic;
use crate::engine::inspect::Inspection;
use crate::engine::look::LONGEST_TRAIL;
use crate::engine::pipeline::{self, FrameMode, FrameState, Request, Show};
use crate::render::gpu::{GpuDeformer, Shaders};
use crate::session::take::{Playback, Resampler};

/// What decides the show, the time and the live inputs of each frame.
pub enum FrameOrigin {
    /// One fixed show, at an even frame rate.
    Show,
    /// A take, frame for frame as it was played.
    Take {
        playback: Box<Playback>,
        deformer: Arc<GpuDeformer>,
    },
    /// A take, resampled to an even frame rate.
    ResampledTake(Box<Resampler>),
}

/// Computes one pane's frames in order, and carries the coherence state from each to the next.
pub struct FrameSource<'a> {
    flags: &'a RenderArgs,
    origin: FrameOrigin,
    show: Arc<Show>,
    state: FrameState,
    caption: Option<&'a str>,
    /// The shaders that a take has just switched to. The caller takes them for the renderer.
    pub new_shaders: Option<Shaders>,
    /// The warnings printed so far, which would otherwise repeat with every frame.
    printed_warnings: BTreeSet<String>,
}

impl<'a> FrameSource<'a> {
    pub fn new(
        flags: &'a RenderArgs,
        origin: FrameOrigin,
        show: Arc<Show>,
        caption: Option<&'a str>,
    ) -> Self {
        Self {
            flags,
            origin,
            show,
            caption,
            state: FrameState::default(),
            new_shaders: None,
            printed_warnings: BTreeSet::new(),
        }
    }

    fn is_take(&self) -> bool {
        !matches!(self.origin, FrameOrigin::Show)
    }

    /// The number of later frames in which a frame can still show as a trail.
    fn trail_frames(&self) -> u64 {
        // A take may switch to any show.
        let seconds = if self.is_take() {
            LONGEST_TRAIL
        } else {
            self.show.preroll_seconds()
        };
        (seconds * self.flags.fps()).ceil() as u64
    }

    /// The request for frame `number`. A take also updates the show, the shaders and the state.
    fn next_request(&mut self, number: u64) -> Result<Request, Diagnostic> {
        let fps = self.flags.fps();
        let size = self.flags.pane_size();
        let played = match &mut self.origin {
            FrameOrigin::Show => return Ok(Request::of_film(&self.show, number, fps, size)),
            FrameOrigin::Take { playback, .. } => playback.next()?,
            FrameOrigin::ResampledTake(resampler) => {
                resampler.at(number as f64 / fps, fps.recip() as f32)?
            }
        };
        let Some(played) = played else {
            return Err(Diagnostic::error(
                "the take has changed since it was opened",
            ));
        };
        self.show = played.show;
        if let Some(texts) = played.shaders {
            self.new_shaders = Some(Shaders::from_texts(&texts)?);
        }
        if let Some(memory) = played.memory {
            self.state = FrameState::with_signal_memory(memory);
        }
        let mut request = played.request;
        if !self.flags.keeps_take_sizes {
            request.size = size;
        }
        Ok(request)
    }

    /// Computes frame `number`, and prints its new warnings.
    ///
    /// A script's closure that fails is an error, except in a take. There it kept its last value
    /// when the take was played, and does so again.
    pub fn advance(&mut self, number: u64, mode: FrameMode) -> Result<PaneFrame<'a>, CliError> {
        let request = self.next_request(number)?;
        let frame = pipeline::compute_frame(mode, &self.show, &request, &self.state);
        if !frame.errors.is_empty() && !self.is_take() {
            let errors: Vec<Diagnostic> = frame
                .errors
                .into_iter()
                .map(|error| self.attribute_to_solution(error, number))
                .collect();
            return Err(errors.into());
        }

        let deformer_warning = match &self.origin {
            FrameOrigin::Take { deformer, .. } => deformer.warning(),
            _ => None,
        };
        let warnings = frame.warnings.into_iter().chain(frame.errors);
        for warning in warnings.chain(deformer_warning) {
            let text = warning.into_warning().to_string();
            if self.printed_warnings.insert(text.clone()) {
                eprintln!("{text}");
            }
        }

        self.state = frame.state;
        Ok(PaneFrame {
            show: self.show.clone(),
            inspection: Inspection::of_eyes(frame.views, request.size),
            timings: frame.timings,
            size: request.size,
            caption: self.caption,
        })
    }

    /// Attributes an error that names no file to the `--solution` file, if one is followed.
    fn attribute_to_solution(&self, error: Diagnostic, number: u64) -> Diagnostic {
        match &self.flags.solution {
            Some(path) if error.file().is_none() => error
                .within(format!("frame {number}"))
                .in_file(path)
                .hint("solve it again with --save-solution"),
            _ => error,
        }
    }
}

/// The length of the longest trail in any of the panes, in frames.
pub fn max_trail_frames(sources: &[FrameSource]) -> u64 {
    let lengths = sources.iter().map(FrameSource::trail_frames);
    lengths.max().unwrap_or(0)
}
