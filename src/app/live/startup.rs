//! How a live run starts: from files, from a take that it replays, or from where another run ended.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;

use super::shutdown::shell_word;
use super::terminal::state_folder;
use super::worker::Worker;
use super::worker::take_player::TakePlayer;
use super::{Channels, StartFrom};
use crate::app::protocol::Reply;
use crate::app::protocol::messages::{RenderMessage, ResumePoint, VersionedShow};
use crate::base::diagnostic::Diagnostic;
use crate::engine::pipeline::Show;
use crate::session::take::{
    FinalState, Journal, NetworkPorts, Playback, Postmortem, RunEvent, TakeHeader, TakeLine,
    TakeSummary,
};
use crate::session::{Session, take};

/// A new run mentions a journal that was left within this time.
const RECENT: Duration = Duration::from_hours(1);

/// The session that a run starts with, before any thread has started.
pub struct Startup {
    header: TakeHeader,
    session: Session,
    source: StartupSource,
}

/// Where the session came from.
enum StartupSource {
    Files,
    /// A take to replay, with a warning for each of its files that has changed.
    Replay(PathBuf, Box<Playback>, Vec<Diagnostic>),
    Restored(Box<RestoredRun>),
}

/// The take or journal that a run goes on from.
struct RestoredRun {
    path: PathBuf,
    /// The number of its session commands.
    version: usize,
    ending: FinalState,
    postmortem: Postmortem,
}

fn journal_folder() -> PathBuf {
    state_folder().unwrap_or_else(std::env::temp_dir)
}

/// Makes a take's folder the working folder, once at start-up. A replayed or restored run goes on
/// in that folder: its watched files, its screenshots and whatever `:save` writes are there.
fn enter_folder(folder: &Path) -> Result<(), Diagnostic> {
    std::env::set_current_dir(folder).map_err(|error| {
        Diagnostic::error(format!("cannot enter the folder: {error}")).in_file(folder)
    })
}

impl Startup {
    pub fn new(
        opening: StartFrom,
        shaders: Option<PathBuf>,
        allows_changed_files: bool,
    ) -> anyhow::Result<Self> {
        match opening {
            StartFrom::Files(inputs) => {
                let folder = std::env::current_dir().unwrap_or_default();
                let header = TakeHeader {
                    version: take::VERSION,
                    folder,
                    inputs,
                    shaders,
                };
                Ok(Self {
                    session: Session::new(header.inputs.clone()),
                    source: StartupSource::Files,
                    header,
                })
            }
            StartFrom::Replay(take) => Self::replaying(&take, allows_changed_files),
            StartFrom::Restore(take) => {
                let newest = || take::newest_left_behind(&state_folder()?);
                let path = take
                    .or_else(newest)
                    .context("no run has left unsaved inputs, so there is nothing to restore")?;
                Self::restoring(&path)
            }
        }
    }

    fn replaying(take: &Path, allows_changed_files: bool) -> anyhow::Result<Self> {
        let mut playback = Playback::open(take)?;
        playback.refuses_other_files = !allows_changed_files;
        let path = std::path::absolute(take)?;
        let found = TakeSummary::of(take)?
            .find_files(take, allows_changed_files)
            .map_err(|mut errors| errors.remove(0))?;
        enter_folder(&found.folder)?;
        let header = TakeHeader {
            shaders: None,
            ..playback.header.clone()
        };
        let source = StartupSource::Replay(path, playback.into(), found.warnings);
        Ok(Self {
            session: Session::new(Default::default()),
            source,
            header,
        })
    }

    fn restoring(take: &Path) -> anyhow::Result<Self> {
        let mut playback = Playback::open(take)?;
        let path = std::path::absolute(take)?;
        let mut postmortem = Postmortem::of(take)?;
        // A take may be someone else's, so it cannot vouch for consent to listen on the network.
        if !take::is_journal(&path, &journal_folder()) {
            postmortem.network = NetworkPorts::default();
        }
        enter_folder(&playback.home_folder())?;
        let ending = crate::script::with_deep_stack(|| playback.finish(&postmortem))?;
        let restored = RestoredRun {
            path,
            version: playback.performed_commands,
            ending,
            postmortem,
        };
        Ok(Self {
            source: StartupSource::Restored(restored.into()),
            header: playback.header,
            session: playback.session,
        })
    }

    /// The name of the instance if none is chosen: the stem of its first file.
    pub fn default_name(&self) -> String {
        let stem = self
            .header
            .inputs
            .files
            .first()
            .and_then(|file| file.file_stem());
        stem.map_or("demo".into(), |stem| stem.to_string_lossy().into_owned())
    }

    /// What the audience sees first.
    pub fn first_show(&self) -> Arc<Show> {
        match &self.source {
            StartupSource::Restored(restored)
                if let Some((staged, _)) = &restored.ending.staged =>
            {
                staged.clone()
            }
            _ => self.session.show(),
        }
    }

    /// The ports that the run which is restored had on the network, with the user's consent.
    pub fn network(&self) -> NetworkPorts {
        match &self.source {
            StartupSource::Restored(restored) => restored.postmortem.network,
            _ => NetworkPorts::default(),
        }
    }

    /// Makes the worker, with its journal or the take that it replays.
    pub fn into_worker(mut self, channels: &Arc<Channels>) -> Worker {
        if matches!(self.source, StartupSource::Restored(_))
            && let Some(offer) = self.session.sketching().resume()
        {
            channels.inform(offer);
        }
        let mut worker = Worker::new(self.session, self.header.shaders.clone(), channels.clone());
        match self.source {
            StartupSource::Files => start_afresh(&mut worker, &self.header, channels),
            StartupSource::Replay(path, playback, warnings) => {
                for warning in &warnings {
                    channels.warn(warning);
                }
                worker.take_player = Some(TakePlayer::new(*playback, &path, channels));
            }
            StartupSource::Restored(restored) => restored.hand_to(&mut worker, channels),
        }
        worker
    }
}

/// Starts a journal for a new run, and mentions any that a recent run has left.
fn start_afresh(worker: &mut Worker, header: &TakeHeader, channels: &Channels) {
    let folder = journal_folder();
    let left = take::left_behind(&folder);
    take::prune(&left);
    let age = |journal: &PathBuf| journal.metadata().ok()?.modified().ok()?.elapsed().ok();
    if left.first().and_then(age).is_some_and(|age| age < RECENT) {
        channels.inform("An earlier run ended without :save. `inkloop restore` brings it back.");
    }
    adopt_journal(
        worker,
        Journal::create(&folder, header),
        ResumePoint::default(),
        channels,
    );
}

/// Hands a new journal to the worker and to the render loop.
fn adopt_journal(
    worker: &mut Worker,
    journal: anyhow::Result<Journal>,
    resume_point: ResumePoint,
    channels: &Channels,
) {
    worker.journal.open(journal);
    let handle = worker.journal.handle().cloned();
    channels.send_to_render_loop(RenderMessage::Journal(handle, resume_point.into()));
}

impl RestoredRun {
    /// Tells the user what was left out, starts the next journal, and has `worker` go on.
    fn hand_to(self, worker: &mut Worker, channels: &Channels) {
        let Self {
            path,
            version,
            ending,
            postmortem,
        } = &self;
        for warning in &ending.skipped_commands {
            channels.warn(warning);
        }
        channels.reply(Reply::warnings(postmortem.left_out.clone()), None);

        let folder = journal_folder();
        let resume_point = ResumePoint {
            frame: ending.frame.clone(),
            sound_seconds: postmortem.sound_seconds,
        };
        adopt_journal(worker, self.next_journal(&folder), resume_point, channels);
        // All that the old journal held is in the new one.
        if worker.journal.handle().is_some() && take::is_journal(path, &folder) {
            _ = std::fs::remove_file(path);
        }
        if let Some(other) = take::left_behind(&folder).first() {
            let command = format!("inkloop restore {}", shell_word(other));
            channels.inform(format!(
                "Another run also left unsaved work. To get it back: {command}"
            ));
        }

        let would_crash_again = postmortem
            .culprit
            .as_ref()
            .is_some_and(|culprit| culprit.is_still_saved());
        let on_stage = ending.staged.clone().zip(postmortem.preview_from);
        let on_stage = on_stage.map(|((show, revision), version)| VersionedShow {
            show,
            revision,
            version,
        });
        worker.resume(*version, !would_crash_again, on_stage);
    }

    /// A second crash may come before the first frame, so the new journal starts with all that this
    /// one knows.
    fn next_journal(&self, folder: &Path) -> anyhow::Result<Journal> {
        let mut journal =
            Journal::continuing(folder, &self.path, self.postmortem.culprit.as_ref())?;
        if let Some((request, memory)) = self.ending.frame.clone() {
            journal.add(&TakeLine::Begin(memory))?;
            journal.add(&TakeLine::frame(request))?;
        }
        let mut events = vec![
            RunEvent::Network(self.postmortem.network),
            RunEvent::Preview(self.postmortem.preview_from),
        ];
        events.extend(
            self.postmortem
                .left_out
                .iter()
                .cloned()
                .map(RunEvent::LeftOut),
        );
        // Until a frame has been drawn, any death counts against the last input.
        events.extend([RunEvent::Drawing(self.version), RunEvent::Stalled]);
        for event in events {
            journal.add(&TakeLine::Run(event))?;
        }
        Ok(journal)
    }
}
