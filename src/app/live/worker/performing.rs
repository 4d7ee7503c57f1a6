//! Deeds, and their way into the journal and on to the stage.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use crossbeam_channel::Sender;

use super::Worker;
use crate::app::live::board::Trouble;
use crate::app::live::messages::Arrival;
use crate::app::live::{RenderMessage, Status};
use crate::app::protocol::Reply;
use crate::assets::files::{RecordingDisk, Texts};
use crate::base::diagnostic::Diagnostic;
use crate::base::raw_text;
use crate::engine::look::{Stage, Wait};
use crate::engine::pipeline::Show;
use crate::session::take::{Line, RunEvent, Writer};
use crate::session::{Errors, Report, SessionCommand, SignalSnapshot};

/// A look that has played for this long without an error is a good one.
const PROVING: Duration = Duration::from_secs(3);

fn has_proven_itself(show: &Arc<Show>, board: &Status) -> bool {
    let has_played = |(playing, since): &(Arc<Show>, Instant)| {
        Arc::ptr_eq(playing, show) && since.elapsed() > PROVING
    };
    board.stage.playing.as_ref().is_some_and(has_played)
        && board
            .troubles
            .get(&Trouble::Closures)
            .is_none_or(Vec::is_empty)
}

impl Worker {
    /// Goes on from a run that is restored, which had this number of `deeds`. `staged` is the show that its audience
    /// saw, with its number of deeds, if later ones were only in the preview.
    pub fn resume(
        &mut self,
        deeds: usize,
        starts_by_loading: bool,
        staged: Option<(Arc<Show>, usize)>,
    ) {
        self.deeds = deeds;
        self.starts_by_loading = starts_by_loading;
        self.hub.board().unsaved_inputs = self.session.unsaved_inputs();
        if let Some((show, deeds)) = staged {
            self.staged = show.clone();
            self.preview = Some(None);
            self.hub.cue(RenderMessage::Show(Arrival {
                show,
                deeds,
                wait: Wait::Now,
                glide: 0.0,
                dissolve: 0.0,
                is_rescue: false,
            }));
        }
    }

    fn note(&self, event: RunEvent) {
        if let Some(journal) = &self.journal {
            journal.handle().note(event);
        }
    }

    /// A failure is told once, and there is then no journal.
    pub(super) fn write(&mut self, line: &Line) {
        match self.journal.as_mut().map(|journal| journal.add(line)) {
            Some(Ok(text)) => self.hub.cue(RenderMessage::Note(text)),
            Some(Err(error)) => {
                self.journal = None;
                self.hub.board().is_journal_complete = false;
                self.hub.warn(&Diagnostic::warning(format!(
                    "cannot write the journal, so only :save keeps what follows: {error}"
                )));
                self.hub.cue(RenderMessage::Take(None, None));
            }
            None => {}
        }
    }

    /// It is in the journal before anyone hears that it worked.
    pub(super) fn commit(&mut self, deed: SessionCommand) -> Result<Report, Errors> {
        if self.playback.is_some() {
            return Err(vec![
                Diagnostic::error("a take is playing, and cannot be changed")
                    .hint("`inkloop restore FILE` goes on from where one ends"),
            ]);
        }
        let (board, before) = (self.hub.board().clone(), self.session.show());
        if has_proven_itself(&before, &board)
            && !self.session.is_approved()
            && !matches!(deed, SessionCommand::Approve | SessionCommand::Back)
        {
            self.commit(SessionCommand::Approve)?;
        }
        self.session.latest = board.stage.clock.map(|clock| SignalSnapshot {
            clock,
            feeds: board.stage.feeds,
            memory: board.stage.memory,
        });
        if let SessionCommand::Input(code) = &deed {
            self.note(RunEvent::Evaluating(code.clone()));
            self.hub.board().is_evaluating = true;
        }
        let disk = Arc::new(RecordingDisk::default());
        let result = self
            .session
            .perform_with(disk.clone(), deed.clone(), board.time);
        let mut read = disk.take_texts();
        let is_new = !Arc::ptr_eq(&before, &self.session.show());
        if is_new || matches!(deed, SessionCommand::Approve) {
            self.add_to_journal(deed.clone(), board.time, result.is_ok(), read);
        } else if matches!(deed, SessionCommand::Load) {
            let sketch_file = raw_text::from_path(self.session.sketch_file());
            self.unjournaled.extend(read.remove_entry(&sketch_file));
        } else if matches!(deed, SessionCommand::Input(_)) {
            self.note(RunEvent::Evaluated);
        }
        self.hub.board().is_evaluating = false;
        if is_new {
            // Only code asks for a manner. What the hand does shows at once.
            let manner = matches!(deed, SessionCommand::Load | SessionCommand::Input(_))
                .then(|| self.session.manner(board.time));
            self.present(manner, matches!(deed, SessionCommand::Back));
        }
        self.publish();
        // This waits for the disk, so it comes after the show has been sent. A failure only matters in a power cut.
        if is_new && let Some(journal) = &self.journal {
            _ = journal.sync();
        }
        result
    }

    /// Only deeds that changed the session get here, so a take holds no text that was refused.
    fn add_to_journal(&mut self, deed: SessionCommand, time: f64, worked: bool, mut read: Texts) {
        self.deeds += 1;
        let Some(journal) = &mut self.journal else {
            return;
        };
        if matches!(deed, SessionCommand::Load) {
            read.append(&mut self.unjournaled);
        }
        let assets = self.checksums.of_loaded(self.session.loaded_assets());
        let entry = journal.entry(deed, time, worked, read, assets);
        self.write(&Line::Deed(entry));
    }

    /// Sends the session's show to the preview if there is one, and otherwise to the stage.
    pub(super) fn present(&mut self, manner: Option<Stage>, is_rescue: bool) {
        if let Some(kept) = self.preview.as_mut().filter(|_| !is_rescue) {
            *kept = manner
                .filter(|it| it.wait != Wait::Now || it.glide + it.dissolve > 0.0)
                .or(kept.take());
            return self.hub.cue(RenderMessage::Preview(Some((
                self.session.show(),
                self.deeds,
            ))));
        }
        self.end_preview();
        let (wait, glide, dissolve) =
            manner.map_or((Wait::Now, 0.0, 0.0), |it| (it.wait, it.glide, it.dissolve));

        self.staged = self.session.show();
        self.hub.cue(RenderMessage::Show(Arrival {
            show: self.session.show(),
            deeds: self.deeds,
            wait,
            glide,
            dissolve,
            is_rescue,
        }));
    }

    fn end_preview(&mut self) {
        if self.preview.take().is_some() {
            self.note(RunEvent::Preview(None));
            self.hub.cue(RenderMessage::Preview(None));
        }
    }

    pub(super) fn start_preview(&mut self) -> Reply {
        if self.preview.is_none() {
            if let Err(errors) = self.commit(SessionCommand::Approve) {
                return Err(errors).into();
            }
            self.preview = Some(None);
            self.note(RunEvent::Preview(Some(self.deeds)));
            self.hub.cue(RenderMessage::Preview(Some((
                self.session.show(),
                self.deeds,
            ))));
        }
        Reply::line(
            "changes now show in the preview alone; :go puts them on stage, and :back drops them",
        )
    }

    /// In the manner that the last change to ask for one did.
    pub(super) fn go(&mut self) -> Reply {
        let Some(manner) = self.preview.clone() else {
            return Reply::error(
                &Diagnostic::error("there is no preview").hint(":preview starts one"),
            );
        };
        self.end_preview();
        self.present(manner, false);
        Reply::default()
    }

    pub(super) fn back(&mut self) -> Reply {
        if self.preview.is_some() && Arc::ptr_eq(&self.staged, &self.session.show()) {
            self.end_preview();
            return Reply::default();
        }
        // Even with nothing to go back to, it brings the picture back.
        let is_shown = self.preview.is_none() && self.playback.is_none();
        self.commit(SessionCommand::Back)
            .inspect_err(|_| {
                if is_shown {
                    self.present(None, true)
                }
            })
            .into()
    }

    /// With no `path` it ends the one that is running, if one is.
    pub(super) fn toggle_take(&mut self, path: Option<PathBuf>, waiting: Option<Sender<Reply>>) {
        if path.is_none() && self.hub.board().stage.is_taking {
            return self.hub.cue(RenderMessage::Take(None, waiting));
        }
        match self.writer(
            &path.unwrap_or_else(|| crate::assets::output_paths::unused_name("inkloop", "take")),
        ) {
            Ok(writer) => self
                .hub
                .cue(RenderMessage::Take(Some(writer.into()), waiting)),
            Err(error) => self.hub.reply(Reply::failure(&error), waiting),
        }
    }

    fn writer(&self, path: &Path) -> anyhow::Result<Writer> {
        Writer::create(
            path,
            self.journal
                .as_ref()
                .context("this run has no journal, which a take starts from")?,
        )
    }
}
