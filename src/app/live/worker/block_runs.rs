//! How the worker runs one block of a text that is being edited.
//!
//! A loaded file gets a *draft*: its text with that block in the place of the old one. The files are then loaded
//! with the draft, so the picture is the one that saving would give. Any other text runs as a named block.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Worker;
use crate::app::protocol::messages::{BlockRun, SCRATCH_BLOCK};
use crate::app::protocol::status::ErrorSource;
use crate::app::protocol::{Reply, commands};
use crate::assets::files::{Disk, DraftDisk, FileSystem};
use crate::assets::import::extension;
use crate::base::diagnostic::Diagnostic;
use crate::script::{MAX_SOURCE_BYTES, Relocated, blocks, lexer};
use crate::session::{ChangeReport, Errors, SessionCommand, block_source_name};

/// The drafts that are running. Each lasts until its file changes on the disk.
#[derive(Default)]
pub struct RunningDrafts {
    pub disk: DraftDisk,
    /// What each file held on the disk when its draft was made.
    bases: BTreeMap<PathBuf, String>,
}

/// How a change to the session arrives on stage.
#[derive(Clone, Copy, PartialEq)]
pub enum Arrival {
    /// With the transition that the code asks for, or else that of `stage()`.
    AsAsked,
    /// With the transition of `stage()`.
    Usual,
    AtOnce,
}

fn text_on_disk(path: &Path) -> String {
    let source = Disk.read_source(path, MAX_SOURCE_BYTES);
    source.map(|source| source.text.clone()).unwrap_or_default()
}

impl RunningDrafts {
    pub fn drop_outdated(&mut self) {
        for (path, _) in self
            .bases
            .extract_if(.., |path, base| text_on_disk(path) != *base)
        {
            self.disk.set_draft(&path, None);
        }
    }

    fn running_text(&self, path: &Path) -> String {
        let draft = self.disk.draft(path);
        draft.map_or_else(|| text_on_disk(path), |draft| draft.to_string())
    }

    /// Returns the draft that `path` had before.
    fn replace(&mut self, path: &Path, text: Option<Arc<str>>) -> Option<Arc<str>> {
        let before = self.disk.draft(path).cloned();
        self.bases.insert(path.into(), text_on_disk(path));
        self.disk.set_draft(path, text);
        before
    }
}

impl BlockRun {
    /// The text that runs afterwards. `edited` is this run's text, or a relocated form of it.
    fn applied_to(&self, running: &str, edited: &str) -> String {
        match self.line {
            Some(line) => blocks::with_block_run(running, edited, line),
            None => blocks::terminated(edited),
        }
    }

    /// The whole text is run again, so a transition in some other block must not count.
    fn arrival(&self) -> Arrival {
        let block = self.line.and_then(|line| blocks::at_line(&self.text, line));
        let code = block.map_or(&*self.text, |block| &self.text[block]);
        let asks = lexer::code_tokens(code)
            .any(|token| matches!(token.text, "wait" | "glide" | "dissolve"));
        match (self.is_nudge, asks) {
            (true, _) => Arrival::AtOnce,
            (false, true) => Arrival::AsAsked,
            (false, false) => Arrival::Usual,
        }
    }
}

impl Worker {
    /// The scripts and the shaders that are loaded.
    pub(super) fn editable_files(&self) -> Vec<PathBuf> {
        let shaders = self.shaders.files().filter(|file| file.exists());
        self.session.scripts().into_iter().chain(shaders).collect()
    }

    /// Runs a block. Its errors stand until the same text runs well, so the console can show them in place.
    pub(super) fn run_block(&mut self, run: &BlockRun) -> Result<ChangeReport, Errors> {
        self.drafts.drop_outdated();
        let key = run.file.as_deref().map(DraftDisk::key_of);
        let mut files = self.editable_files().into_iter();
        let result = match files.find(|file| Some(DraftDisk::key_of(file)) == key) {
            Some(file) if extension(&file) == "wgsl" => self.run_shader(&file, &run.text),
            Some(file) => self.run_in_file(&file, run),
            None => self.run_as_named_block(run),
        };
        self.publish_status();
        result.map(|report| {
            if run.is_nudge {
                ChangeReport::default()
            } else {
                report
            }
        })
    }

    fn run_shader(&mut self, file: &Path, text: &str) -> Result<ChangeReport, Errors> {
        let before = self.drafts.replace(file, Some(text.into()));
        if self.reload_shaders() {
            return Ok(ChangeReport::default());
        }
        self.drafts.replace(file, before);
        Err(self.channels.status.errors(ErrorSource::Shaders))
    }

    fn run_in_file(&mut self, file: &Path, run: &BlockRun) -> Result<ChangeReport, Errors> {
        let text = run.applied_to(&self.drafts.running_text(file), &run.text);
        let before = self.drafts.replace(file, Some(text.as_str().into()));
        let result = self.commit_arriving(SessionCommand::Load, run.arrival());
        self.channels.set_errors(
            ErrorSource::Scripts,
            result.as_ref().err().cloned().unwrap_or_default(),
        );
        let mut report = result.inspect_err(|_| _ = self.drafts.replace(file, before))?;

        // A nudge changes one value, so whatever else has been typed since stays.
        if run.is_nudge {
            return Ok(report);
        }
        // The block is the newest word on its settings, even those that it has not changed.
        let edited = run.applied_to("", &run.text);
        let block = run.line.and_then(|line| blocks::at_line(&edited, line));
        if let Some(code) = block.map(|block| &edited[block])
            && let Some(start) = text.find(code)
        {
            let command = SessionCommand::Reassert {
                file: file.display().to_string(),
                lines: blocks::lines_of(&text, &(start..start + code.len())),
            };
            report
                .warnings
                .extend(self.commit_arriving(command, run.arrival())?.warnings);
        }
        Ok(report)
    }

    fn run_as_named_block(&mut self, run: &BlockRun) -> Result<ChangeReport, Errors> {
        let (name, edited) = match &run.file {
            None => (SCRATCH_BLOCK.into(), run.text.clone()),
            Some(file) if extension(file) == "rhai" => {
                let folder = file.parent().unwrap_or(file);
                (
                    file.display().to_string(),
                    Relocated::new(&run.text, folder).text,
                )
            }
            Some(file) => {
                return Err(vec![
                    Diagnostic::error("this file is not loaded").in_file(file),
                ]);
            }
        };
        let source_name = block_source_name(&name);
        let running = self
            .session
            .document
            .blocks()
            .find(|block| block.name == source_name);
        let code = run.applied_to(running.map_or("", |block| &block.text), &edited);
        let result = self.commit_arriving(SessionCommand::Block { name, code }, run.arrival());
        if run.file.is_none() {
            self.channels.set_errors(
                ErrorSource::Scratch,
                result.as_ref().err().cloned().unwrap_or_default(),
            );
        }
        result
    }

    /// `:run FILE LINE TEXT`, which outside editors send.
    pub(super) fn run_block_command(&mut self, argument: &str) -> Reply {
        let (file, rest) = commands::first_word(argument);
        let (line, text) = commands::first_word(rest);
        let Ok(line @ 1..) = line.parse::<usize>() else {
            return Reply::error(&Diagnostic::error(
                ":run takes a file, the number of a line, and the file's text",
            ));
        };
        let run = BlockRun {
            file: Some(file.into()),
            text: text.into(),
            line: Some(line - 1),
            is_nudge: false,
        };
        self.run_block(&run).into()
    }
}
