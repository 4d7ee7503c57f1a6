//! Writes the session's commands to the journal, from which a run can be restored.

use std::path::Path;
use std::sync::Arc;

use anyhow::Context;

use crate::app::live::Channels;
use crate::app::protocol::messages::RenderMessage;
use crate::assets::checksum::ChecksumCache;
use crate::assets::files::Texts;
use crate::base::diagnostic::Diagnostic;
use crate::base::raw_text;
use crate::session::take::{Journal, JournalHandle, RunEvent, TakeLine, TakeWriter};
use crate::session::{Document, SessionCommand};

/// The worker's side of the journal. The run goes on without one if it cannot be written.
pub struct JournalWriter {
    channels: Arc<Channels>,
    journal: Option<Journal>,
    /// How many commands have changed the session, in this run and in any that it restores.
    pub version: usize,
    checksums: ChecksumCache,
    /// The file of sketches, if a load that failed has read it. It is written with the next load.
    unwritten_files: Texts,
}

impl JournalWriter {
    /// A writer that has no journal yet.
    pub fn new(channels: Arc<Channels>) -> Self {
        Self {
            channels,
            journal: None,
            version: 0,
            checksums: ChecksumCache::default(),
            unwritten_files: Texts::new(),
        }
    }

    /// Writes to `journal` from now on, or warns that it could not be made.
    pub fn open(&mut self, journal: anyhow::Result<Journal>) {
        match journal {
            Ok(journal) => self.journal = Some(journal),
            Err(error) => self.channels.warn(&Diagnostic::warning(format!(
                "there is no journal, so what you type cannot be restored later unless you :save it: {error}"
            ))),
        }
    }

    /// The handle through which other threads write to the journal.
    pub fn handle(&self) -> Option<&JournalHandle> {
        self.journal.as_ref().map(Journal::handle)
    }

    pub fn note(&self, event: RunEvent) {
        if let Some(handle) = self.handle() {
            handle.note(event);
        }
    }

    /// Adds a line to the journal and to any take. A failure gets one warning, and ends both.
    pub fn write(&mut self, line: &TakeLine) {
        let Some(journal) = &mut self.journal else {
            return;
        };
        match journal.add(line) {
            Ok(text) => self
                .channels
                .send_to_render_loop(RenderMessage::TakeLine(text)),
            Err(error) => {
                self.journal = None;
                self.channels
                    .status
                    .update_worker(|status| status.is_journal_complete = false);
                self.channels.warn(&Diagnostic::warning(format!(
                    "cannot write the journal, so what you type from now on is lost unless you :save it: {error}"
                )));
                self.channels
                    .send_to_render_loop(RenderMessage::Take(None, None));
            }
        }
    }

    /// Adds a command with the files that it read. Only commands that changed the session belong
    /// here, so that a take holds no text that was refused.
    pub fn add_command(
        &mut self,
        command: SessionCommand,
        time: f64,
        has_worked: bool,
        mut files_read: Texts,
        document: &Document,
    ) {
        self.version += 1;
        let Some(journal) = &mut self.journal else {
            return;
        };
        if matches!(command, SessionCommand::Load) {
            files_read.append(&mut self.unwritten_files);
        }
        let assets = self.checksums.of_loaded(document.assets.stamps());
        let entry = journal.make_record(command, time, has_worked, files_read, assets);
        self.write(&TakeLine::Command(entry));
    }

    /// Keeps the file of sketches that a failed load has read, for the next load that works.
    pub fn keep_sketch_file(&mut self, mut files_read: Texts, sketch_file: &Path) {
        let name = raw_text::from_path(sketch_file);
        self.unwritten_files.extend(files_read.remove_entry(&name));
    }

    /// Waits until the journal is on the disk. A failure only matters in a power cut.
    pub fn sync(&self) {
        if let Some(journal) = &self.journal {
            _ = journal.sync();
        }
    }

    /// Creates a take, which starts with all that the journal holds.
    pub fn start_take(&self, path: &Path) -> anyhow::Result<TakeWriter> {
        let journal = self
            .journal
            .as_ref()
            .context("this run has no journal, and a take cannot be recorded without one")?;
        TakeWriter::create(path, journal)
    }
}
