//! The loop that computes the frames of `render` in order, and hands them to the sink.

use std::time::Instant;

use super::SolvedFrames;
use super::flags::RenderArgs;
use super::frame_source::{FrameSource, max_trail_frames};
use super::progress::JobProgress;
use super::sink::{FrameSink, PaneFrame};
use crate::app::cli::CliError;
use crate::base::platform::memory;
use crate::engine::pipeline::offline::SolvedFrame;
use crate::engine::pipeline::{FrameMode, LEAD_IN_FRAMES};

/// One pass over a film.
pub struct FrameLoop<'run, 'a> {
    pub flags: &'a RenderArgs,
    /// The source of each pane. The first is the main one.
    pub sources: &'run mut [FrameSource<'a>],
    /// The offline solution that the main pane follows, from [`LEAD_IN_FRAMES`] before the first drawn one.
    pub solved_frames: Option<SolvedFrames>,
    pub sink: &'run mut FrameSink<'a>,
}

impl<'a> FrameLoop<'_, 'a> {
    /// Computes every frame up to the last one asked for. From `first_drawn` on, frames are drawn
    /// for their trails even if no picture of them is wanted.
    pub fn run(mut self, first_drawn: u64) -> Result<(), CliError> {
        self.fast_forward(first_drawn)?;
        let frames = self.flags.frames();
        let progress = JobProgress::new("drawing", frames.end - first_drawn);
        let trail_frames = max_trail_frames(self.sources);
        for number in first_drawn..frames.end {
            let solved = self.next_solved_frame()?;
            let start = Instant::now();
            let wants_picture = self.wants_picture(number);
            // A frame is drawn if its own picture, or one that its trails reach, is wanted.
            let trail_end = frames.end.min(number + trail_frames + 1);
            let draws = (number..trail_end)
                .rev()
                .any(|later| self.wants_picture(later));
            let builds_strokes = draws || self.flags.strokes.is_some();

            let panes = self.compute_panes(number, solved.as_ref(), builds_strokes)?;
            if number == first_drawn {
                // The first frame sets up much that later ones reuse. The driver has an allocator of
                // its own, and so could not use the memory that this has left free.
                memory::release_free_memory();
            }
            if let Some(shaders) = self.sources[0].new_shaders.take() {
                self.sink.set_shaders(&shaders)?;
            }
            let ready = if wants_picture {
                self.sink.write_picture(number, &panes)?
            } else {
                if draws {
                    self.sink.draw_for_trails(number, &panes)?;
                }
                Instant::now()
            };
            if number >= frames.start {
                self.sink.record_frame(number, &panes[0], ready - start)?;
                self.sink.write_strokes(number, &panes[0])?;
            }

            if builds_strokes || self.flags.out.is_none() {
                progress.advance(1);
            } else {
                progress.skip();
            }
        }
        Ok(())
    }

    /// Builds up the coherence state of the frames before `first_drawn`, so that a range of frames
    /// equals that part of the whole film.
    fn fast_forward(&mut self, first_drawn: u64) -> Result<(), CliError> {
        // A solution has all that the main pane needs.
        let live_sources = match self.solved_frames {
            Some(_) => &mut self.sources[1..],
            None => &mut self.sources[..],
        };
        let progress = JobProgress::new("reaching the first frame", first_drawn);
        if !live_sources.is_empty() {
            for number in 0..first_drawn {
                for source in live_sources.iter_mut() {
                    source.advance(number, FrameMode::Rehearse)?;
                }
                progress.advance(1);
            }
        }
        drop(progress);

        for number in first_drawn.saturating_sub(LEAD_IN_FRAMES)..first_drawn {
            if let Some(solved) = self.next_solved_frame()? {
                self.sources[0].advance(number, FrameMode::Follow(&solved, false))?;
            }
        }
        Ok(())
    }

    fn next_solved_frame(&mut self) -> anyhow::Result<Option<SolvedFrame>> {
        match &mut self.solved_frames {
            Some(frames) => frames.next().transpose(),
            None => Ok(None),
        }
    }

    fn wants_picture(&self, number: u64) -> bool {
        number >= self.flags.frames().start && self.sink.needs_picture(number)
    }

    /// Computes frame `number` of each pane. Only the main pane follows a `solved` frame.
    fn compute_panes(
        &mut self,
        number: u64,
        solved: Option<&SolvedFrame>,
        draws: bool,
    ) -> Result<Vec<PaneFrame<'a>>, CliError> {
        let mut panes = Vec::with_capacity(self.sources.len());
        for (index, source) in self.sources.iter_mut().enumerate() {
            let mode = match solved {
                Some(solved) if index == 0 => FrameMode::Follow(solved, draws),
                _ if draws => FrameMode::Draw,
                _ => FrameMode::Rehearse,
            };
            panes.push(source.advance(number, mode)?);
        }
        Ok(panes)
    }
}
