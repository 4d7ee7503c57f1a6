//! How a live run starts: from files, from a take that it replays, or from where another run was cut off.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;

use super::worker::{Replay, Worker};
use super::{Cue, Hub, Opening, Reply};
use crate::console::terminal::state_folder;
use crate::diagnostic::Diagnostic;
use crate::look::Memory;
use crate::pipeline::Request;
use crate::session::Session;
use crate::take::{self, Header, Journal, Line, Playback};

pub struct Beginning {
    pub header: Header,
    pub session: Session,
    source: Source,
}

enum Source {
    Files,
    Replay(PathBuf, Box<Playback>),
    /// With its number of deeds, where its clock was, and what could not be done again.
    Restored(PathBuf, usize, Option<Box<(Request, Memory)>>, Vec<Diagnostic>),
}

fn opened(take: PathBuf) -> anyhow::Result<(PathBuf, Playback)> {
    let (playback, path) = (Playback::open(&take)?, std::path::absolute(take)?);
    playback.enter_folder()?;
    Ok((path, playback))
}

impl Beginning {
    pub fn new(opening: Opening, shaders: Option<PathBuf>) -> anyhow::Result<Self> {
        Ok(match opening {
            Opening::Files(inputs) => {
                let header = Header {
                    version: take::VERSION,
                    folder: std::env::current_dir().unwrap_or_default(),
                    inputs,
                    shaders,
                };
                Self { session: Session::new(header.inputs.clone()), source: Source::Files, header }
            }
            Opening::Replay(take) => {
                let (path, playback) = opened(take)?;
                let header = Header { shaders: None, ..playback.header.clone() };
                Self {
                    session: Session::new(Default::default()),
                    source: Source::Replay(path, playback.into()),
                    header,
                }
            }
            Opening::Restore(take) => {
                let newest = || take::left_behind(&state_folder()?).into_iter().next();
                let (path, mut playback) = opened(
                    take.or_else(newest)
                        .context("no run has been cut off, so there is nothing to restore")?,
                )?;
                let last = crate::script::with_deep_stack(|| playback.finish())?.map(Box::new);
                Self {
                    source: Source::Restored(
                        path,
                        playback.deeds,
                        last,
                        playback.passed_over.unwrap_or_default(),
                    ),
                    header: playback.header,
                    session: playback.session,
                }
            }
        })
    }

    pub fn into_worker(mut self, hub: &Arc<Hub>) -> Worker {
        if matches!(self.source, Source::Restored(..))
            && let Some(offer) = self.session.resume_sketching()
        {
            hub.reply(Reply::line(offer), None);
        }
        let mut worker = Worker::new(self.session, self.header.shaders.clone(), hub.clone());
        let (earlier, last) = match self.source {
            Source::Files => (None, None),
            Source::Replay(path, playback) => {
                worker.playback = Some(Replay::new(*playback, &path, hub));
                return worker;
            }
            Source::Restored(path, deeds, last, warnings) => {
                warnings.iter().for_each(|warning| hub.warn(warning));
                worker.deeds = deeds;
                (Some(path), last)
            }
        };
        let folder = state_folder().unwrap_or_else(std::env::temp_dir);
        let left = take::left_behind(&folder);
        worker.journal = journal(&folder, &self.header, earlier.as_deref(), last.as_deref())
            .inspect_err(|error| {
                hub.warn(&Diagnostic::warning(format!(
                    "there is no journal to restore after a crash: {error}"
                )))
            })
            .ok();
        match earlier {
            // All that it held is in the new one.
            Some(earlier) if worker.journal.is_some() && take::is_journal(&earlier, &folder) => {
                _ = std::fs::remove_file(earlier)
            }
            Some(_) => {}
            None => {
                take::prune(&left);
                if left.first().is_some_and(|newest| is_recent(newest)) {
                    hub.reply(
                        Reply::line("The last run was cut off. `inkloop restore` brings it back."),
                        None,
                    );
                }
            }
        }
        hub.cue(Cue::Journal(worker.journal.as_ref().and_then(|journal| journal.handle().ok()), last));
        worker
    }
}

/// It starts with the `last` frame of the `earlier` take, since a second crash may come before the first frame.
fn journal(
    folder: &Path,
    header: &Header,
    earlier: Option<&Path>,
    last: Option<&(Request, Memory)>,
) -> anyhow::Result<Journal> {
    let mut journal = Journal::open(folder, header, earlier)?;
    if let Some((request, memory)) = last.cloned() {
        journal.add(&Line::Begin(memory))?;
        journal.add(&Line::frame(request))?;
    }
    Ok(journal)
}

fn is_recent(journal: &Path) -> bool {
    const RECENT_SECONDS: u64 = 3600;
    let age = || journal.metadata().ok()?.modified().ok()?.elapsed().ok();
    age().is_some_and(|age| age.as_secs() < RECENT_SECONDS)
}
