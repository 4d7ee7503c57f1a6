//! `inkloop render`.

mod flags;
mod progress;
mod sink;

use std::sync::Arc;
use std::time::Instant;

pub use flags::Render;

use super::Failure;
use crate::diagnostic::Diagnostic;
use crate::export::solution;
use crate::gpu::{Gpu, Renderer};
use crate::inspect::Inspection;
use crate::pipeline::offline::{self, Cel, Film};
use crate::pipeline::{self, Duty, Request, Show, State};
use crate::session::Session;
use flags::Format;
use progress::Progress;
use sink::{Pane, Sink};

/// The progress of solving is counted in so many parts.
const SOLVING_PARTS: f64 = 1e12;

type Cels = Box<dyn Iterator<Item = anyhow::Result<Cel>>>;

/// One show's way through the film.
struct Reel<'a> {
    flags: &'a Render,
    show: Arc<Show>,
    state: State,
    caption: Option<&'a str>,
}

impl Reel<'_> {
    fn advance(&mut self, number: u64, duty: Duty) -> Result<Pane<'_>, Failure> {
        let size = self.flags.pane();
        let frame = pipeline::work(
            duty,
            &self.show,
            &Request::of_film(&self.show, number, self.flags.fps, size),
            &self.state,
        );
        if !frame.faults.is_empty() {
            let blamed = |fault: Diagnostic| match &self.flags.solution {
                Some(path) if fault.file().is_none() => fault
                    .within(format!("frame {number}"))
                    .in_file(path)
                    .hint("solve it again with --save-solution"),
                _ => fault,
            };
            return Err(frame.faults.into_iter().map(blamed).collect::<Vec<_>>().into());
        }
        self.state = frame.state;
        let inspection = Inspection::of_eyes(frame.views, size);
        Ok(Pane { show: &self.show, timings: frame.timings, caption: self.caption, inspection })
    }
}

impl Render {
    pub fn run(self) -> Result<(), Failure> {
        self.check_usage();
        let needs_gpu = self.out.as_ref().is_some_and(|out| out.format != Format::Svg);
        let opening = needs_gpu.then(|| std::thread::spawn(|| Gpu::open(&Gpu::instance(), None)));
        let opened = self.sources.open();
        let gpu =
            opening.map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        let (mut session, shaders) = opened?;
        let reel = |show: Arc<Show>, caption| Reel { flags: &self, show, state: State::default(), caption };
        let mut reels = vec![reel(session.show(), None)];
        if let Some(code) = self.split.as_deref() {
            reels.push(reel(session.variant(code, 0.0)?, Some(code).filter(|code| !code.is_empty())));
        }
        let renderer = gpu.transpose()?.map(|gpu| Renderer::offscreen(&gpu, &shaders)).transpose()?;
        // Whatever can be refused is, before any file is replaced and before the long work of solving.
        let read = self
            .solution
            .as_ref()
            .map(|path| solution::open(path, self.first_cel(), self.film()))
            .transpose()?;
        let mut sink = Sink::open(&self, &session, renderer)?;
        let cels = match read {
            Some(cels) => Some(Box::new(cels) as Cels),
            None => self.solves().then(|| self.solve(&session)).transpose()?,
        };
        if self.out.is_some() || self.trace.is_some() || self.measure {
            self.play(&mut reels, cels, &mut sink)?;
        }
        sink.finish()
    }

    fn film(&self) -> Film {
        Film { frames: self.frames.end, fps: self.fps, size: self.pane(), loops: self.loops }
    }

    /// Overlays and measurements compare each frame with the one before.
    fn first_cel(&self) -> u64 {
        self.frames.start.saturating_sub(1)
    }

    /// The offline patterns of the frames from [`Self::first_cel`] on.
    fn solve(&self, session: &Session) -> Result<Cels, Failure> {
        self.save_solution.iter().try_for_each(|path| sink::spare_inputs(path, "solution", self, session))?;
        if self.frames.start > 0 && self.save_solution.is_none() {
            eprintln!(
                "warning: this solves frames 0..{} as the whole film; the parts of a longer one must share a --solution",
                self.frames.end
            );
        }
        let film = self.film();
        let progress = Progress::new("solving", SOLVING_PARTS as u64);
        let solved =
            offline::solve(&session.show(), film, &|share| progress.advance((share * SOLVING_PARTS) as u64))?;
        drop(progress);
        if solved.is_open {
            eprintln!(
                "warning: frame {} differs from frame 0, so the loop will jump; choose --frames to end just before the motion repeats",
                film.frames
            );
        }
        self.save_solution.iter().try_for_each(|path| solution::save(&solved.cels, film, path))?;
        Ok(Box::new(solved.cels.into_iter().skip(self.first_cel() as usize).map(Ok)))
    }

    fn play(&self, reels: &mut [Reel], mut cels: Option<Cels>, sink: &mut Sink) -> Result<(), Failure> {
        // So that a range equals that part of the whole. A solution has all that the first reel needs.
        let live = &mut reels[usize::from(cels.is_some())..];
        let progress = Progress::new("reaching the first frame", self.frames.start);
        for number in 0..if live.is_empty() { 0 } else { self.frames.start } {
            live.iter_mut().try_for_each(|reel| reel.advance(number, Duty::Rehearse).map(drop))?;
            progress.advance(1);
        }
        drop(progress);
        if let Some(cel) = cels.iter_mut().flatten().take(usize::from(self.frames.start > 0)).next() {
            reels[0].advance(self.first_cel(), Duty::Follow(&cel?, false))?;
        }
        let progress = Progress::new("drawing", self.frames.end - self.frames.start);
        for number in self.frames.clone() {
            let (cel, wants_picture) =
                (cels.iter_mut().flatten().next().transpose()?, sink.wants_picture(number));
            let (start, draws) =
                (Instant::now(), wants_picture || (self.out.is_none() && self.trace.is_some()));
            let live = if draws { Duty::Draw } else { Duty::Rehearse };
            let duties = [cel.as_ref().map_or(live, |cel| Duty::Follow(cel, draws)), live];
            let panes = reels
                .iter_mut()
                .zip(duties)
                .map(|(reel, duty)| reel.advance(number, duty))
                .collect::<Result<Vec<_>, _>>()?;
            let ready = if wants_picture { sink.picture(number, &panes)? } else { Instant::now() };
            sink.note(number, &panes[0], ready - start)?;
            if draws { progress.advance(1) } else { progress.skip() }
        }
        Ok(())
    }
}
