//! How a live run starts: from files, from a take that it replays, or from where another run ended.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;

use super::messages::Resumption;
use super::shutdown::shell_word;
use super::worker::{Replay, Worker};
use super::{Channels, Opening, RenderMessage, Reply};
use crate::app::live::terminal::state_folder;
use crate::base::diagnostic::Diagnostic;
use crate::engine::pipeline::Show;
use crate::session::Session;
use crate::session::take::{
    self, Ending, Header, Journal, Line, NetworkPorts, Playback, Postmortem, RunEvent, Survey,
};

/// A new run mentions a journal that was left within this time.
const RECENT: Duration = Duration::from_hours(1);

pub struct Beginning {
    pub header: Header,
    session: Session,
    source: Source,
}

enum Source {
    Files,
    /// With a warning for each of the take's files that has changed.
    Replay(PathBuf, Box<Playback>, Vec<Diagnostic>),
    Restored(Box<Restored>),
}

/// The take or journal that a run goes on from.
struct Restored {
    path: PathBuf,
    deeds: usize,
    ending: Ending,
    postmortem: Postmortem,
}

fn journal_folder() -> PathBuf {
    state_folder().unwrap_or_else(std::env::temp_dir)
}

/// Makes a take's folder the working folder, once at start-up. A replayed or restored run goes on in
/// that folder: its watched files, its screenshots and whatever `:save` writes are there.
fn enter_folder(folder: &Path) -> Result<(), Diagnostic> {
    std::env::set_current_dir(folder).map_err(|error| {
        Diagnostic::error(format!("cannot enter the folder: {error}")).in_file(folder)
    })
}

impl Beginning {
    pub fn new(
        opening: Opening,
        shaders: Option<PathBuf>,
        allows_changed_files: bool,
    ) -> anyhow::Result<Self> {
        match opening {
            Opening::Files(inputs) => {
                let folder = std::env::current_dir().unwrap_or_default();
                let header = Header {
                    version: take::VERSION,
                    folder,
                    inputs,
                    shaders,
                };
                Ok(Self {
                    session: Session::new(header.inputs.clone()),
                    source: Source::Files,
                    header,
                })
            }
            Opening::Replay(take) => Self::replaying(&take, allows_changed_files),
            Opening::Restore(take) => {
                let newest = || take::left_behind(&state_folder()?).into_iter().next();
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
        let found = Survey::of(take)?
            .find_files(take, allows_changed_files)
            .map_err(|mut errors| errors.remove(0))?;
        enter_folder(&found.folder)?;
        let header = Header {
            shaders: None,
            ..playback.header.clone()
        };
        let source = Source::Replay(path, playback.into(), found.warnings);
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
        let restored = Restored {
            path,
            deeds: playback.deeds,
            ending,
            postmortem,
        };
        Ok(Self {
            source: Source::Restored(restored.into()),
            header: playback.header,
            session: playback.session,
        })
    }

    /// What the audience sees first.
    pub fn first_show(&self) -> Arc<Show> {
        match &self.source {
            Source::Restored(restored) if let Some(staged) = &restored.ending.staged => {
                staged.clone()
            }
            _ => self.session.show(),
        }
    }

    /// The ports that the run which is restored had on the network, with the user's consent.
    pub fn network(&self) -> NetworkPorts {
        match &self.source {
            Source::Restored(restored) => restored.postmortem.network,
            _ => NetworkPorts::default(),
        }
    }

    pub fn into_worker(mut self, hub: &Arc<Channels>) -> Worker {
        if matches!(self.source, Source::Restored(_))
            && let Some(offer) = self.session.resume_sketching()
        {
            hub.reply(Reply::line(offer), None);
        }
        let mut worker = Worker::new(self.session, self.header.shaders.clone(), hub.clone());
        match self.source {
            Source::Files => start_afresh(&mut worker, &self.header, hub),
            Source::Replay(path, playback, warnings) => {
                warnings.iter().for_each(|warning| hub.warn(warning));
                worker.playback = Some(Replay::new(*playback, &path, hub));
            }
            Source::Restored(restored) => restored.hand_to(&mut worker, hub),
        }
        worker
    }
}

fn start_afresh(worker: &mut Worker, header: &Header, hub: &Channels) {
    let folder = journal_folder();
    let left = take::left_behind(&folder);
    take::prune(&left);
    let age = |journal: &PathBuf| journal.metadata().ok()?.modified().ok()?.elapsed().ok();
    if left.first().and_then(age).is_some_and(|age| age < RECENT) {
        hub.reply(
            Reply::line("An earlier run ended without :save. `inkloop restore` brings it back."),
            None,
        );
    }
    adopt_journal(
        worker,
        Journal::create(&folder, header),
        Resumption::default(),
        hub,
    );
}

fn adopt_journal(
    worker: &mut Worker,
    journal: anyhow::Result<Journal>,
    resumption: Resumption,
    hub: &Channels,
) {
    match journal {
        Ok(journal) => worker.journal = Some(journal),
        Err(error) => hub.warn(&Diagnostic::warning(format!(
            "there is no journal, so only :save keeps what you type: {error}"
        ))),
    }
    hub.cue(RenderMessage::Journal(
        worker
            .journal
            .as_ref()
            .map(|journal| journal.handle().clone()),
        resumption.into(),
    ));
}

impl Restored {
    fn hand_to(self, worker: &mut Worker, hub: &Channels) {
        let Self {
            path,
            deeds,
            ending,
            postmortem,
        } = &self;
        ending
            .passed_over
            .iter()
            .for_each(|warning| hub.warn(warning));
        hub.reply(
            Reply {
                warnings: postmortem.left_out.clone(),
                ..Reply::default()
            },
            None,
        );
        let folder = journal_folder();
        let resumption = Resumption {
            frame: ending.frame.clone(),
            sound_seconds: postmortem.sound_seconds,
        };
        adopt_journal(worker, self.next_journal(&folder), resumption, hub);
        // All that the old journal held is in the new one.
        if worker.journal.is_some() && take::is_journal(path, &folder) {
            _ = std::fs::remove_file(path);
        }
        if let Some(other) = take::left_behind(&folder).first() {
            let command = format!("inkloop restore {}", shell_word(other));
            hub.reply(
                Reply::line(format!("Another run has left a journal too: {command}")),
                None,
            );
        }
        let rereads_files = !postmortem
            .culprit
            .as_ref()
            .is_some_and(|culprit| culprit.is_still_saved());
        worker.resume(
            *deeds,
            rereads_files,
            ending.staged.clone().zip(postmortem.preview_from),
        );
    }

    /// A second crash may come before the first frame, so the new journal starts with all that this one knows.
    fn next_journal(&self, folder: &Path) -> anyhow::Result<Journal> {
        let mut journal =
            Journal::continuing(folder, &self.path, self.postmortem.culprit.as_ref())?;
        if let Some((request, memory)) = self.ending.frame.clone() {
            journal.add(&Line::Begin(memory))?;
            journal.add(&Line::frame(request))?;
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
        events.extend([RunEvent::Drawing(self.deeds), RunEvent::Stalled]);
        for event in events {
            journal.add(&Line::Run(event))?;
        }
        Ok(journal)
    }
}
