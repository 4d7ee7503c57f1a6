//! The state that a session edits, and the transactions that change it: build, validate, swap.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use super::asset_store::AssetStore;
use super::builder::{BuiltShow, ShowBuilder};
use super::console::{ConsoleState, Evaluation};
use super::file_layers::FileLayers;
use super::history::UndoHistory;
use super::named_blocks::BlockRunner;
use super::{ChangeReport, Errors};
use crate::assets::files::{Disk, FileSystem};
use crate::base::diagnostic::{Diagnostic, SourceText, Span};
use crate::engine::look::{Group, LookNode, SettingKey};
use crate::engine::pipeline::Show;
use crate::engine::scene::Scene;
use crate::engine::scene::sketches::Sketchbook;
use crate::script::{blocks, lexer};

/// The identity of one of a session's shows. Every change makes a new one, and so does an undo.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Revision(u64);

/// The layers of the files and of the console, with the show that they make.
///
/// The three change together or not at all. Methods that change them return the warnings that are
/// new, and only the session calls those.
pub struct Document {
    /// Where all files are read. A new document reads the disk.
    pub file_system: Arc<dyn FileSystem>,
    pub assets: AssetStore,
    files: FileLayers,
    console: ConsoleState,
    built: BuiltShow,
    revision: Revision,
    history: UndoHistory,
    /// Until start-up is over, each change moves the opening view.
    is_starting: bool,
}

impl Document {
    /// A document with the built-in style alone.
    pub(super) fn empty() -> Self {
        let files = FileLayers::default();
        let console = ConsoleState::default();
        let mut assets = AssetStore::default();
        let builder = ShowBuilder {
            assets: &mut assets,
            file_system: &Disk,
            previous_scene: &Scene::default(),
            previous_sketches: &[],
        };
        let built = builder
            .build(&files, &console)
            .expect("the built-in style is valid");
        Self {
            file_system: Arc::new(Disk),
            assets,
            files,
            console,
            built,
            revision: Revision::default(),
            history: UndoHistory::default(),
            is_starting: true,
        }
    }

    pub(super) fn files(&self) -> &FileLayers {
        &self.files
    }

    pub(super) fn console(&self) -> &ConsoleState {
        &self.console
    }

    /// The sketches that were drawn by hand.
    pub(super) fn sketchbook(&self) -> &Sketchbook {
        &self.console.sketches.book
    }

    pub fn show(&self) -> &Arc<Show> {
        &self.built.show
    }

    /// The nodes that no setting or sketch refers to. Each is warned of when it becomes so.
    pub(super) fn unused_nodes(&self) -> &BTreeSet<LookNode> {
        &self.built.unused_nodes
    }

    /// The revision of the present show. Compare it to learn whether anything has changed.
    pub fn revision(&self) -> Revision {
        self.revision
    }

    /// All the warnings about the present show.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.built.warnings
    }

    pub(super) fn history(&self) -> &UndoHistory {
        &self.history
    }

    pub(super) fn is_starting(&self) -> bool {
        self.is_starting
    }

    pub(super) fn end_start_up(&mut self) {
        self.is_starting = false;
    }

    /// The present console, for bookkeeping. The show is not rebuilt.
    pub(super) fn console_mut(&mut self) -> &mut ConsoleState {
        &mut self.console
    }

    /// The present console and all those in the history. The show is not rebuilt.
    pub(super) fn all_consoles_mut(&mut self) -> impl Iterator<Item = &mut ConsoleState> {
        self.history.states_mut().chain([&mut self.console])
    }

    /// Runs a console input, without applying its result.
    pub(super) fn evaluate(&self, source: Arc<SourceText>, now: f64) -> Result<Evaluation, Errors> {
        self.console
            .evaluate(&self.files, &self.file_system, source, now)
    }

    /// Runs a named block in place of its last run, as one step that can be undone.
    pub(super) fn run_block(
        &mut self,
        block: Arc<SourceText>,
        now: f64,
    ) -> Result<Evaluation, Errors> {
        let name = block.name.clone();
        let runner = BlockRunner {
            files: &self.files,
            file_system: &self.file_system,
            block,
            now,
        };
        let result = runner.run(&self.console).and_then(|evaluation| {
            let built = self.build(None, &evaluation.console)?;
            // Like a file, a block is free to drop a name that another input uses.
            let mut own_errors = built.unknown_names.clone();
            own_errors.retain(|error| error.file() == Some(&name));
            if own_errors.is_empty() {
                Ok((evaluation, built))
            } else {
                Err(own_errors)
            }
        });
        let (mut evaluation, built) =
            result.inspect_err(|_| self.console.restore_variables(&self.files))?;
        self.history.push(self.console.clone());
        evaluation
            .warnings
            .extend(self.install(evaluation.console.clone(), built));
        Ok(evaluation)
    }

    /// The code of each named block that is in effect.
    pub fn blocks(&self) -> impl Iterator<Item = &Arc<SourceText>> {
        let starts = &self.console.block_starts;
        let inputs = self.console.inputs.iter().filter(|_| !starts.is_empty());
        inputs.filter(|input| starts.contains_key(&input.name))
    }

    /// See [`SessionCommand::Reassert`](super::SessionCommand::Reassert).
    pub(super) fn reassert(
        &mut self,
        file: &str,
        lines: Range<usize>,
    ) -> Result<Vec<Diagnostic>, Errors> {
        let is_on_lines = |key: &&SettingKey| {
            let span = self.file_span(key).filter(|span| span.source.name == file);
            span.is_some_and(|span| {
                lines.contains(&blocks::lines_of(&span.source.text, &span.bytes).start)
            })
        };
        let in_console = self.console.layer.settings.keys();
        let in_effect = in_console.filter(|key| !self.console.shadowed.contains(key));
        let keys: Vec<SettingKey> = in_effect.filter(is_on_lines).cloned().collect();
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let mut console = self.console.clone();
        console.shadow(&keys);
        self.replace_console(console)
    }

    /// The call with which a file sets `key`, whether or not the console overrides it.
    fn file_span(&self, key: &SettingKey) -> Option<&Span> {
        self.files.setting(key)?.span.as_ref()
    }

    /// The [`Self::file_span`] of each setting that the console has too.
    pub fn overridden_spans(&self) -> BTreeMap<SettingKey, Span> {
        let keys = self.console.layer.settings.keys();
        keys.filter_map(|key| Some((key.clone(), self.file_span(key)?.clone())))
            .collect()
    }

    /// What messages will call the next console input.
    pub fn next_input_name(&self) -> String {
        format!("<input {}>", self.console.inputs.len() + 1)
    }

    /// The variables and functions that a console input can use.
    pub fn names(&self) -> Vec<String> {
        let of_files = self.files.environment.names();
        let of_console = self.console.environment.names();
        of_files.chain(of_console).collect()
    }

    /// The show as it would be after one more input. The document does not change.
    pub fn preview(&mut self, code: &str, now: f64) -> Result<Arc<Show>, Errors> {
        let evaluation = self.evaluate(SourceText::new("<split>", code), now)?;
        let built = self.build_console(&evaluation.console);
        // Closures of the present show must see their own variables again.
        self.console.restore_variables(&self.files);
        Ok(built?.show)
    }

    /// The show that each cue would make. The document does not change.
    pub fn cue_shows(&mut self) -> Vec<Result<Arc<Show>, Errors>> {
        let show = self.show().clone();
        show.look
            .defined_names(Group::Cue)
            .map(|cue| self.preview(&format!("play({})", lexer::quoted(cue)), 0.0))
            .collect()
    }

    /// Tries each cue and returns its errors as warnings. They would otherwise wait for the performance.
    pub fn cue_warnings(&mut self) -> Errors {
        let errors = self.cue_shows().into_iter().filter_map(Result::err);
        errors.flatten().map(Diagnostic::into_warning).collect()
    }

    /// Reloads the assets whose files have changed. One that fails keeps its last version.
    pub fn refresh_assets(&mut self) -> Errors {
        self.assets.refresh(&*self.file_system)
    }

    /// Swaps in both the files and the console, outside the undo history.
    pub(super) fn replace(
        &mut self,
        files: FileLayers,
        console: ConsoleState,
    ) -> Result<Vec<Diagnostic>, Errors> {
        let built = self.build(Some(&files), &console)?;
        self.files = files;
        Ok(self.install(console, built))
    }

    /// Swaps in reloaded files. A setting to which they give a new value then outranks the console's.
    pub(super) fn replace_files(&mut self, files: FileLayers) -> Result<Vec<Diagnostic>, Errors> {
        let changed: Vec<SettingKey> = files.changes_since(&self.files).collect();
        let mut console = self.console.clone();
        console.shadow(&changed);
        if !self.is_starting {
            let lines_by_offset: BTreeMap<usize, &str> = changed
                .iter()
                .filter_map(|key| files.setting(key)?.span.as_ref())
                .map(|span| (span.bytes.start, span.line()))
                .collect();
            console.add_recent_code(lines_by_offset.into_values());
        }
        let warnings = self.replace(files, console)?;
        for state in self.history.states_mut() {
            state.shadow(&changed);
        }
        Ok(warnings)
    }

    /// Swaps in the console, outside the undo history.
    pub(super) fn replace_console(
        &mut self,
        console: ConsoleState,
    ) -> Result<Vec<Diagnostic>, Errors> {
        let built = self.build_console(&console)?;
        Ok(self.install(console, built))
    }

    /// Swaps in the console as one step that can be undone.
    pub(super) fn push_step(&mut self, console: ConsoleState) -> Result<Vec<Diagnostic>, Errors> {
        let before = self.console.clone();
        let warnings = self.replace_console(console)?;
        self.history.push(before);
        Ok(warnings)
    }

    /// Like [`Self::push_step`], with other files too. An undo takes back only the console.
    pub(super) fn push_step_with_files(
        &mut self,
        files: FileLayers,
        console: ConsoleState,
    ) -> Result<Vec<Diagnostic>, Errors> {
        let before = self.console.clone();
        let warnings = self.replace(files, console)?;
        self.history.push(before);
        Ok(warnings)
    }

    /// Adds a step that changes nothing. It stands in for one that cannot be replayed, so that a
    /// later undo takes back no other.
    pub(super) fn push_empty_step(&mut self) {
        self.history.push(self.console.clone());
    }

    pub(super) fn undo(&mut self) -> Result<ChangeReport, Errors> {
        let Some(previous) = self.history.previous().cloned() else {
            return Err(vec![Diagnostic::error("there is nothing to undo")]);
        };
        let undone = self.console.clone();
        let built = self.build(None, &previous)?;
        let warnings = self.install(previous, built);
        let lines = vec![format!("undid {}", undone.last_step)];
        self.history.step_back(undone);
        Ok(ChangeReport { lines, warnings })
    }

    pub(super) fn redo(&mut self) -> Result<ChangeReport, Errors> {
        let Some(next) = self.history.next().cloned() else {
            return Err(vec![Diagnostic::error("there is nothing to redo")]);
        };
        let before = self.console.clone();
        let built = self.build(None, &next)?;
        let warnings = self.install(next, built);
        let lines = vec![format!("redid {}", self.console.last_step)];
        self.history.step_forward(before);
        Ok(ChangeReport { lines, warnings })
    }

    /// Builds a new console on the present files. An unknown name that it brings is an error. Those
    /// that a reload brought are only warnings, since a file must be free to drop a name.
    fn build_console(&mut self, console: &ConsoleState) -> Result<BuiltShow, Errors> {
        let built = self.build(None, console)?;
        let mut newly_unknown = built.unknown_names.clone();
        newly_unknown.retain(|error| !self.built.unknown_names.contains(error));
        if newly_unknown.is_empty() {
            Ok(built)
        } else {
            Err(newly_unknown)
        }
    }

    /// Builds `console` on `new_files`, or on the present files.
    fn build(
        &mut self,
        new_files: Option<&FileLayers>,
        console: &ConsoleState,
    ) -> Result<BuiltShow, Errors> {
        let empty_scene = Scene::default();
        let previous_scene = if self.is_starting {
            &empty_scene
        } else {
            &self.built.show.scene
        };
        let builder = ShowBuilder {
            assets: &mut self.assets,
            file_system: &*self.file_system,
            previous_scene,
            previous_sketches: &self.built.show.sketches,
        };
        builder.build(new_files.unwrap_or(&self.files), console)
    }

    /// The swap itself, which cannot fail.
    fn install(&mut self, console: ConsoleState, built: BuiltShow) -> Vec<Diagnostic> {
        let mut new_warnings = built.warnings.clone();
        new_warnings.retain(|warning| {
            let mut known = self.built.warnings.iter();
            !known.any(|known| known.summary() == warning.summary())
        });
        self.assets.retain_used_by(&built.show);
        self.console = console;
        self.built = built;
        self.revision.0 += 1;
        new_warnings
    }
}
