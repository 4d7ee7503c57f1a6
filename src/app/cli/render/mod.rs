//! `inkloop render`.

mod fingerprint;
mod flags;
mod outputs;
mod progress;
mod reel;
mod sink;

use std::path::{Path, PathBuf};
use std::time::Instant;

pub use flags::Render;

use super::{Allowance, Failure};
use crate::assets::checksum::{self, ChecksumCache, Checksums};
use crate::assets::files::RecordingDisk;
use crate::base::raw_text;
use crate::engine::pipeline::FrameMode;
use crate::engine::pipeline::offline::{self, Film, SolvedFrame};
use crate::export::solution;
use crate::render::gpu::GpuDeformer;
use crate::render::gpu::{Gpu, Renderer, Shaders};
use crate::script;
use crate::session::Session;
use crate::session::take::{self, Playback, Resampler, Survey};
use flags::Format;
use progress::Progress;
use reel::{FrameSource, Source};
use sink::Sink;
use std::sync::Arc;

/// The progress of solving is counted in so many parts.
const SOLVING_PARTS: f64 = 1e12;

type Cels = Box<dyn Iterator<Item = anyhow::Result<SolvedFrame>>>;

/// What a run draws from.
struct Loaded {
    /// It is empty for a take, which brings its own shows.
    session: Session,
    shaders: Shaders,
    source: Source,
    /// The checksums of a take and of the files that it uses.
    take_files: Checksums,
    /// The WAV file beside a take.
    take_sound: Option<PathBuf>,
}

impl Render {
    pub fn run(mut self) -> Result<(), Failure> {
        script::allow_for_slow_machines();
        let take = self.sources.take()?;
        let survey = take.as_deref().map(Survey::of).transpose()?;
        let take = take.zip(survey);
        if let Some((path, survey)) = &take {
            self.fit_to_take(path, survey)?;
        }
        self.check_usage();
        let needs_gpu = self
            .out
            .as_ref()
            .is_some_and(|out| out.format != Format::Svg);
        let opening = needs_gpu.then(|| std::thread::spawn(|| Gpu::open(&Gpu::instance(), None)));
        let disk = Arc::new(RecordingDisk::default());
        let loaded = match &take {
            Some((path, survey)) => self.load_take(path, survey),
            None => self.load_files(disk.clone()),
        };
        let gpu = opening.map(|thread| {
            thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        let Loaded {
            mut session,
            shaders,
            source,
            mut take_files,
            take_sound,
        } = loaded?;
        let mut reels = vec![FrameSource::new(&self, source, session.show(), None)];
        if let Some(code) = self.split.as_deref() {
            let show = session.variant(code, 0.0);
            reels.push(FrameSource::new(
                &self,
                Source::Settings,
                show?,
                Some(code).filter(|code| !code.is_empty()),
            ));
        }
        let texts = disk.take_texts();
        let run_in = reels
            .iter()
            .map(FrameSource::run_in)
            .max()
            .filter(|_| needs_gpu)
            .unwrap_or(0);
        let lead = self.frames().start.saturating_sub(run_in);
        // Overlays and measurements compare each frame with the one before.
        let first_cel = lead.saturating_sub(1);
        let renderer = gpu
            .transpose()?
            .map(|gpu| Renderer::offscreen(&gpu, &shaders))
            .transpose()?;
        // Whatever can be refused is, before any file is replaced and before the long work of solving.
        let text_files = texts.keys().map(|name| raw_text::to_path(name));
        outputs::check(
            &self.replaced_files(),
            session
                .watched()
                .chain(text_files)
                .chain(self.solution.clone()),
        )?;
        // A single picture is always drawn again, so it needs no fingerprint.
        let has_frames = self
            .out
            .as_ref()
            .is_some_and(|out| out.pattern.is_numbered() || matches!(out.format, Format::Film(_)));
        let fingerprint = has_frames.then(|| {
            take_files.extend(ChecksumCache::default().of_loaded(session.loaded_assets()));
            self.fingerprint(&texts, &take_files)
        });
        let read = self
            .solution
            .as_ref()
            .map(|path| solution::open(path, first_cel, self.film()))
            .transpose()?;
        let mut sink = Sink::open(&self, &session, renderer, fingerprint)?;
        let cels = match read {
            Some(cels) => Some(Box::new(cels) as Cels),
            None => self
                .solves()
                .then(|| self.solve(&session, first_cel, &mut sink))
                .transpose()?,
        };
        if self.out.is_some() || self.trace.is_some() || self.measure {
            self.play(&mut reels, cels, lead, &mut sink)?;
        }
        sink.finish(take_sound)
    }

    fn film(&self) -> Film {
        Film {
            frames: self.frames().end,
            fps: self.fps(),
            size: self.pane(),
            loops: self.loops,
        }
    }

    fn load_files(&self, disk: Arc<RecordingDisk>) -> Result<Loaded, Failure> {
        let (session, shaders) = self.sources.open(disk)?;
        Ok(Loaded {
            session,
            shaders,
            source: Source::Settings,
            take_files: Checksums::new(),
            take_sound: None,
        })
    }

    fn load_take(&self, path: &Path, survey: &Survey) -> Result<Loaded, Failure> {
        let whole_path = path.canonicalize().map_err(anyhow::Error::from)?;
        let take_sound = take::sound_of(path).canonicalize().ok();
        let playback = Playback::open(path)?;
        let allows_changes = self.sources.allows(Allowance::ChangedFiles);
        let found = survey.find_files(path, allows_changes)?;
        let mut playback = playback.with_folder(&found.folder);
        playback.refuses_other_files = !allows_changes;
        for warning in &found.warnings {
            eprintln!("{warning}");
        }
        let replaced = self.replaced_files();
        let own_files = [whole_path.clone()].into_iter().chain(take_sound.clone());
        outputs::check(&replaced, own_files)?;
        // An earlier output may be a backdrop later in the take, which only a replay of its deeds can tell.
        // A take of version 1 does not list its files, so the fingerprint needs that replay too.
        let mut take_files = found.checksums;
        if !replaced.is_empty() || !survey.lists_files() {
            let used = Playback::open(&whole_path)?
                .with_folder(&found.folder)
                .all_files();
            for file in used.iter().filter(|_| !survey.lists_files()) {
                take_files.insert(
                    raw_text::from_path(file),
                    checksum::of_file(&found.folder.join(file)),
                );
            }
            outputs::check(&replaced, used.iter().map(|file| found.folder.join(file)))?;
        }
        take_files.insert(raw_text::from_path(path), checksum::of_file(&whole_path));
        let source = if self.resamples() {
            Source::Resampled(Resampler::new(playback)?.into())
        } else {
            let shaper = Arc::new(GpuDeformer::default());
            playback.shaper = Some(shaper.clone());
            Source::AsPlayed(playback.into(), shaper)
        };
        let session = Session::new(Default::default());
        Ok(Loaded {
            session,
            source,
            take_files,
            take_sound,
            shaders: Shaders::default(),
        })
    }

    /// The offline patterns of the frames from `first_cel` on.
    fn solve(&self, session: &Session, first_cel: u64, sink: &mut Sink) -> Result<Cels, Failure> {
        if self.frames().start > 0 && self.save_solution.is_none() {
            eprintln!(
                "warning: this solves frames 0..{} as the whole film; the parts of a longer one must share a --solution",
                self.frames().end
            );
        }
        let film = self.film();
        let progress = Progress::new("solving", SOLVING_PARTS as u64);
        let solved = offline::solve(&session.show(), film, &|share| {
            progress.advance((share * SOLVING_PARTS) as u64)
        })?;
        drop(progress);
        if solved.is_open {
            eprintln!(
                "warning: frame {} differs from frame 0, so the loop will jump; choose --frames to end just before the motion repeats",
                film.frames
            );
        }
        sink.solution = self
            .save_solution
            .as_ref()
            .map(|path| solution::write(&solved.cels, film, path))
            .transpose()?;
        Ok(Box::new(
            solved.cels.into_iter().skip(first_cel as usize).map(Ok),
        ))
    }

    /// From frame `lead` on, trails are drawn although no picture is wanted yet.
    fn play(
        &self,
        reels: &mut [FrameSource],
        mut cels: Option<Cels>,
        lead: u64,
        sink: &mut Sink,
    ) -> Result<(), Failure> {
        // So that a range equals that part of the whole. A solution has all that the first reel needs.
        let (live, frames) = (&mut reels[usize::from(cels.is_some())..], self.frames());
        let progress = Progress::new("reaching the first frame", lead);
        for number in 0..if live.is_empty() { 0 } else { lead } {
            live.iter_mut()
                .try_for_each(|reel| reel.advance(number, FrameMode::Rehearse).map(drop))?;
            progress.advance(1);
        }
        drop(progress);
        if let Some(cel) = cels.iter_mut().flatten().take(usize::from(lead > 0)).next() {
            reels[0].advance(lead - 1, FrameMode::Follow(&cel?, false))?;
        }
        let (progress, run_in) = (
            Progress::new("drawing", frames.end - lead),
            reels.iter().map(FrameSource::run_in).max().unwrap_or(0),
        );
        for number in lead..frames.end {
            let (cel, is_wanted) = (
                cels.iter_mut().flatten().next().transpose()?,
                |number: u64| number >= frames.start && sink.wants_picture(number),
            );
            let (start, wants_picture) = (Instant::now(), is_wanted(number));
            let draws = (number..frames.end.min(number + run_in + 1))
                .rev()
                .any(is_wanted);
            let live = if draws {
                FrameMode::Draw
            } else {
                FrameMode::Rehearse
            };
            let duties = [
                cel.as_ref()
                    .map_or(live, |cel| FrameMode::Follow(cel, draws)),
                live,
            ];
            let panes = reels
                .iter_mut()
                .zip(duties)
                .map(|(reel, duty)| reel.advance(number, duty))
                .collect::<Result<Vec<_>, _>>()?;
            reels[0]
                .shaders
                .take()
                .map_or(Ok(()), |shaders| sink.set_shaders(&shaders))?;
            if draws && !wants_picture {
                sink.leave_trails(number, &panes)?;
            }
            let ready = if wants_picture {
                sink.picture(number, &panes)?
            } else {
                Instant::now()
            };
            if number >= frames.start {
                sink.note(number, &panes[0], ready - start)?;
            }
            if draws || self.out.is_none() {
                progress.advance(1)
            } else {
                progress.skip()
            }
        }
        Ok(())
    }
}
