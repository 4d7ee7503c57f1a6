//! `inkloop render`: draws frames to files, without a window.
//!
//! A run loads its inputs, checks its outputs, solves the patterns offline if asked to, and then
//! passes each frame from a [`FrameSource`] to the [`FrameSink`].

mod fingerprint;
mod flags;
mod frame_loop;
mod frame_source;
mod inputs;
mod mattes;
mod outputs;
mod pictures;
mod print_flags;
mod progress;
mod sink;

use std::sync::Arc;

pub use flags::RenderArgs;

use super::CliError;
use crate::assets::checksum::ChecksumCache;
use crate::assets::files::RecordingDisk;
use crate::base::raw_text;
use crate::engine::pipeline::offline::{self, Film, SolvedFrame};
use crate::engine::pipeline::{LEAD_IN_FRAMES, Show};
use crate::export::solution;
use crate::render::gpu::{Gpu, GpuRenderer};
use crate::script;
use crate::session::Session;
use frame_loop::FrameLoop;
use frame_source::{FrameOrigin, FrameSource, max_trail_frames};
use inputs::{RenderInputs, SurveyedTake};
use progress::JobProgress;
use sink::FrameSink;

/// The length of the progress bar for solving, whose progress comes as fractions.
const SOLVING_TICKS: f64 = 1e12;

/// The frames of an offline solution, in order.
type SolvedFrames = Box<dyn Iterator<Item = anyhow::Result<SolvedFrame>>>;

impl RenderArgs {
    pub fn run(mut self) -> Result<(), CliError> {
        script::allow_for_slow_machines();
        let take = SurveyedTake::from_sources(&self.sources)?;
        if let Some(take) = &take {
            self.fit_to_take(&take.path, &take.survey)?;
        }
        self.check_usage();
        let scale_code = self.print.scale_code(self.size());
        self.sources.code.extend(scale_code);

        // The GPU opens on another thread while the inputs load.
        let gpu_thread = self
            .needs_gpu()
            .then(|| std::thread::spawn(|| Gpu::open(&Gpu::instance(), None)));
        let disk = Arc::new(RecordingDisk::default());
        let replaced_files = self.replaced_files();
        // Mattes are not among the replaced files, because their names depend on the scene.
        let may_replace_files = self.has_layers() || !replaced_files.is_empty();
        let inputs = match &take {
            Some(take) => self.load_take(take, may_replace_files),
            None => self.load_files(disk.clone()),
        };
        let gpu = gpu_thread.map(|thread| match thread.join() {
            Ok(gpu) => gpu,
            Err(panic) => std::panic::resume_unwind(panic),
        });
        let RenderInputs {
            mut session,
            shaders,
            origin,
            mut checksums,
            take_sound,
            take_files,
        } = inputs?;

        let mut sources = self.frame_sources(origin, &mut session)?;
        let texts = disk.take_texts();
        let first_drawn = self.first_drawn_frame(&sources);
        let first_solved = first_drawn.saturating_sub(LEAD_IN_FRAMES);
        let renderer = match gpu {
            Some(gpu) => Some(GpuRenderer::offscreen(&gpu?, &shaders)?),
            None => None,
        };

        // Every check comes before any file is replaced, and before the long work of solving.
        let text_files = texts.keys().map(|name| raw_text::to_path(name));
        let input_files = session
            .watched_files()
            .chain(text_files)
            .chain(take_files)
            .chain(self.solution.clone());
        self.check_outputs(&replaced_files, input_files)?;
        self.check_show(&session.show())?;
        // A single picture is always drawn again, so it needs no fingerprint.
        let mut fingerprint = None;
        if self.writes_sequence() || self.writes_film() {
            checksums.extend(ChecksumCache::default().of_loaded(session.document.assets.stamps()));
            fingerprint = Some(self.fingerprint(&texts, &checksums));
        }
        let mut solved_frames: Option<SolvedFrames> = None;
        if let Some(path) = &self.solution {
            solved_frames = Some(Box::new(solution::open(path, first_solved, self.film())?));
        }

        let mut sink = FrameSink::open(&self, &session, renderer, fingerprint)?;
        if solved_frames.is_none() && self.solves() {
            solved_frames = Some(self.solve(&session, first_solved, &mut sink)?);
        }
        if self.out.is_some() || self.trace.is_some() || self.strokes.is_some() || self.measure {
            let frame_loop = FrameLoop {
                flags: &self,
                sources: &mut sources,
                solved_frames,
                sink: &mut sink,
            };
            frame_loop.run(first_drawn)?;
        }
        sink.finish(take_sound)
    }

    /// Checks the flags that depend on what has been loaded, and prints warnings about them.
    fn check_show(&self, show: &Show) -> Result<(), CliError> {
        self.print.check_scale(self.size(), &show.look)?;
        let diameter = 2.0 * show.scene.bounds.sphere.radius;
        if let Some(warning) = self.print.unit_warning(self.size(), diameter) {
            eprintln!("{warning}");
        }
        if self.has_layers() && mattes::choose(&self.matte, &show.scene)?.is_empty() {
            eprintln!(
                "warning: there are no mattes, because the scene has no models or too many; name those that you want with --matte"
            );
        }
        Ok(())
    }

    /// The source of each pane: the main one, and with `--split` the one on the right.
    fn frame_sources(
        &self,
        origin: FrameOrigin,
        session: &mut Session,
    ) -> Result<Vec<FrameSource<'_>>, CliError> {
        let mut sources = vec![FrameSource::new(self, origin, session.show(), None)];
        if let Some(code) = self.split.as_deref() {
            let show = session.document.preview(code, 0.0)?;
            let caption = (!code.is_empty()).then_some(code);
            sources.push(FrameSource::new(self, FrameOrigin::Show, show, caption));
        }
        Ok(sources)
    }

    /// The first frame to draw. It precedes the first one asked for if its trails reach that far.
    fn first_drawn_frame(&self, sources: &[FrameSource]) -> u64 {
        // Only the GPU draws trails.
        if !self.needs_gpu() {
            return self.frames().start;
        }
        self.frames()
            .start
            .saturating_sub(max_trail_frames(sources))
    }

    /// The film that an offline solution covers. It always starts at frame 0.
    fn film(&self) -> Film {
        Film {
            frames: self.frames().end,
            fps: self.fps(),
            size: self.pane_size(),
            loops: self.loops,
        }
    }

    /// Solves the whole film's patterns offline, and returns the frames from `first_frame` on.
    fn solve(
        &self,
        session: &Session,
        first_frame: u64,
        sink: &mut FrameSink,
    ) -> Result<SolvedFrames, CliError> {
        let film = self.film();
        if self.frames().start > 0 && self.save_solution.is_none() {
            eprintln!(
                "warning: this solves frames 0..{} as the whole film; to render a longer film in parts, use --save-solution once and give every part the same --solution",
                film.frames
            );
        }
        let progress = JobProgress::new("solving", SOLVING_TICKS as u64);
        let advance = |fraction: f64| progress.advance((fraction * SOLVING_TICKS) as u64);
        let solved = offline::solve(&session.show(), film, &advance)?;
        drop(progress);
        if solved.is_open {
            eprintln!(
                "warning: frame {} differs from frame 0, so the loop will jump; choose --frames to end just before the motion repeats",
                film.frames
            );
        }
        if let Some(path) = &self.save_solution {
            sink.solution = Some(solution::write(&solved.frames, film, path)?);
        }
        let frames = solved.frames.into_iter().skip(first_frame as usize);
        Ok(Box::new(frames.map(Ok)))
    }
}
