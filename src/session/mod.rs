//! A session: the files and console inputs so far, and the show that they add up to.
//!
//! Every change is built, validated and only then swapped in. If it fails, nothing has changed.
//!
//! [`Session`] carries out each [`SessionCommand`], and the other jobs that span several of its
//! parts. For anything else, callers go to the part itself:
//!
//! | Part | Owns |
//! | --- | --- |
//! | `Document` | The layers of the files and of the console, their show, its assets and the undo history |
//! | `Checkpoints` | The last good look, for `:back` |
//! | `Sketching` | The file of sketches and its journal |
//! | `ScriptSaver` | What `:save` has written |

mod asset_store;
mod blank_page;
mod builder;
mod calibration;
mod checkpoints;
mod command;
mod console;
pub mod cue_keys;
mod document;
mod file_layers;
pub mod hand_edits;
mod history;
mod idle_nodes;
mod inputs;
pub mod listening;
mod models;
mod named_blocks;
mod save;
mod setting_change;
mod sketching;
pub mod take;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use asset_store::CameraAccess;
pub use command::SessionCommand;
pub use console::SignalSnapshot;
pub use document::{Document, Revision};
pub use inputs::{Inputs, STARTER};
pub use named_blocks::block_source_name;
pub use setting_change::SettingChange;
pub use sketching::{SketchEdit, SketchToggle};

use crate::assets::files::FileSystem;
use crate::base::diagnostic::{Diagnostic, SourceText};
use crate::engine::look::{LookNode, Moment, Stage};
use crate::engine::mesh::Geometry;
use crate::engine::pipeline::Show;
use crate::script::{ScriptValue, TransitionRequest, lexer};
use calibration::CalibrationFile;
use checkpoints::Checkpoints;
use file_layers::FileLayers;
use models::MemoryMesh;
use save::ScriptSaver;
use sketching::{SketchStore, Sketching};

/// The errors of one change. The list is never empty.
pub type Errors = Vec<Diagnostic>;

/// What a change that worked has to tell the user.
#[derive(Default)]
pub struct ChangeReport {
    /// What the script printed, and then its result.
    pub lines: Vec<String>,
    pub warnings: Vec<Diagnostic>,
}

impl ChangeReport {
    fn line(line: impl Into<String>) -> Self {
        Self {
            lines: vec![line.into()],
            warnings: Vec::new(),
        }
    }
}

/// Turns files, console inputs and sketches into shows.
pub struct Session {
    inputs: Inputs,
    pub document: Document,
    pub checkpoints: Checkpoints,
    sketch_store: SketchStore,
    saver: ScriptSaver,
    /// The scripts and scenes that the last good load read, and those that have been tried since.
    source_files: BTreeSet<PathBuf>,
    /// The transition that the last change asked for.
    transition: TransitionRequest,
    /// The selection that the last input ended on.
    last_selection: Option<LookNode>,
    /// The signals in the live picture's last frame. A signal that is typed alone is read from them.
    pub latest_signals: Option<SignalSnapshot>,
}

impl Session {
    /// A session with nothing loaded yet.
    pub fn new(inputs: Inputs) -> Self {
        Self {
            document: Document::empty(),
            checkpoints: Checkpoints::default(),
            sketch_store: sketching::store_beside(&inputs),
            saver: ScriptSaver::default(),
            source_files: BTreeSet::new(),
            transition: TransitionRequest::default(),
            last_selection: None,
            latest_signals: None,
            inputs,
        }
    }

    /// Adds an object as a model's file would, with `geometry` in place of the file. Call it before
    /// [`Self::start`].
    pub fn add_mesh(&mut self, name: &str, geometry: Geometry) -> Result<(), Diagnostic> {
        let path = PathBuf::from(format!("in memory/{name}.mesh"));
        if name.is_empty() || name.contains(['/', '\\', '#']) || self.inputs.files.contains(&path) {
            return Err(Diagnostic::error(format!(
                "a mesh cannot be called {name:?}: it needs a name of its own, without /, \\ or #"
            )));
        }
        self.inputs.files.push(path.clone());
        let mesh = MemoryMesh {
            path,
            geometry: geometry.into(),
        };
        self.document.assets.memory_meshes.push(mesh);
        Ok(())
    }

    /// The present show.
    pub fn show(&self) -> Arc<Show> {
        self.document.show().clone()
    }

    /// The part that lists, keeps and exports the sketches.
    pub fn sketching(&mut self) -> Sketching<'_> {
        Sketching {
            store: &mut self.sketch_store,
            document: &mut self.document,
        }
    }

    // Commands

    /// Carries out `command`, and keeps track of the last good look. `now` is the clock's time.
    pub fn perform(&mut self, command: SessionCommand, now: f64) -> Result<ChangeReport, Errors> {
        let revision_before = self.document.revision();
        let was_starting = self.document.is_starting();
        self.transition = TransitionRequest::default();
        let result = self.dispatch(command, now);
        if self.document.is_starting() {
            self.load_without_scripts();
        }
        if self.document.revision() != revision_before {
            self.checkpoints.note_change();
        }
        if was_starting && !self.document.is_starting() {
            self.checkpoints.approve(&self.document);
        }
        result
    }

    /// Like [`Self::perform`], with another file system for this one command.
    pub fn perform_with(
        &mut self,
        file_system: Arc<dyn FileSystem>,
        command: SessionCommand,
        now: f64,
    ) -> Result<ChangeReport, Errors> {
        let usual = std::mem::replace(&mut self.document.file_system, file_system);
        let result = self.perform(command, now);
        self.document.file_system = usual;
        result
    }

    fn dispatch(&mut self, command: SessionCommand, now: f64) -> Result<ChangeReport, Errors> {
        match command {
            SessionCommand::Load if self.document.is_starting() => self.start(),
            SessionCommand::Load => self.reload(now),
            SessionCommand::Input(code) => self.evaluate(&code, now),
            SessionCommand::Block { name, code } => {
                let block = self.console_input(block_source_name(&name), code);
                let evaluation = self.document.run_block(block, now)?;
                self.transition = evaluation.transition;
                Ok(ChangeReport {
                    lines: evaluation.printed,
                    warnings: evaluation.warnings,
                })
            }
            SessionCommand::Reassert { file, lines } => Ok(ChangeReport {
                warnings: self.document.reassert(&file, lines)?,
                lines: Vec::new(),
            }),
            SessionCommand::Undo => {
                let report = self.document.undo()?;
                self.sketching().update_journal(report)
            }
            SessionCommand::Redo => {
                let report = self.document.redo()?;
                self.sketching().update_journal(report)
            }
            SessionCommand::Sketch(SketchEdit::Draw { on, kind, part }) => {
                // What is drawn on one copy of an object is drawn on them all.
                let on = self.document.show().scene.settings_name_of(&on).clone();
                self.sketching().apply(SketchEdit::Draw { on, kind, part })
            }
            SessionCommand::Sketch(edit) => self.sketching().apply(edit),
            SessionCommand::Recover(named) => self.sketching().recover(named.as_deref()),
            SessionCommand::Approve => {
                self.checkpoints.approve(&self.document);
                Ok(ChangeReport::default())
            }
            SessionCommand::Back => self.checkpoints.go_back(&mut self.document),
            SessionCommand::EmptyStep => {
                self.document.push_empty_step();
                Ok(ChangeReport::default())
            }
        }
    }

    /// Drops the transition that the last command asked for.
    pub fn forget_transition(&mut self) {
        self.transition = TransitionRequest::default();
    }

    /// The settings of `stage()`, overridden by the transition that the last command asked for.
    pub fn transition_settings(&self, now: f64) -> Stage {
        let ignored_errors = RefCell::default();
        let moment = Moment::new(now, &ignored_errors);
        let stage: Stage = self.document.show().look.read(None, moment);
        Stage {
            wait: self.transition.wait.unwrap_or(stage.wait),
            glide: self.transition.glide.unwrap_or(stage.glide),
            dissolve: self.transition.dissolve.unwrap_or(stage.dissolve),
            ..stage
        }
    }

    // Loading files

    /// Loads the files and runs the `-e` code, stopping at the first that fails.
    pub fn start(&mut self) -> Result<ChangeReport, Errors> {
        let mut lines = self.reload(0.0)?.lines;
        let of_code = self.run_start_up_code();
        self.document.end_start_up();
        let mut of_code = of_code?;
        lines.append(&mut of_code.lines);
        lines.extend(self.sketch_store.recovery_offer());
        let warnings = [self.document.warnings(), &of_code.warnings].concat();
        Ok(ChangeReport { lines, warnings })
    }

    /// Runs the `-e` arguments. Returns what they printed, and the warnings about their code.
    fn run_start_up_code(&mut self) -> Result<ChangeReport, Errors> {
        let mut all = ChangeReport::default();
        for (index, code) in self.inputs.code.clone().into_iter().enumerate() {
            let source = self.console_input(Inputs::code_name(index), code);
            self.saver.mark_saved(&source);
            let (mut report, _) = self.run_input(source, 0.0)?;
            // A warning about the show may no longer hold after the next argument.
            report
                .warnings
                .retain(|warning| !self.document.warnings().contains(warning));
            all.lines.append(&mut report.lines);
            all.warnings.append(&mut report.warnings);
        }
        Ok(all)
    }

    /// Whether `error` points into one of the `-e` arguments.
    pub fn is_in_start_up_code(&self, error: &Diagnostic) -> bool {
        (0..self.inputs.code.len()).any(|index| error.file() == Some(&Inputs::code_name(index)))
    }

    /// After a failed start, shows the scene and the models alone, if they at least can be read.
    fn load_without_scripts(&mut self) {
        if !self.document.show().scene.objects.is_empty() {
            return;
        }
        // Whatever fails here failed in the start too, and was reported then.
        let inputs = self.inputs.without_scripts();
        let loaded = FileLayers::load(&self.document.file_system, &inputs, &mut BTreeSet::new());
        if let Ok((files, _)) = loaded {
            let console = self.document.console().clone();
            _ = self.document.replace(files, console);
        }
    }

    /// Rebuilds the layers of the scene and the scripts from nothing. `now` is the clock's time.
    fn reload(&mut self, now: f64) -> Result<ChangeReport, Errors> {
        self.sketching().open()?;
        let mut tried = BTreeSet::new();
        let loaded = FileLayers::load(&self.document.file_system, &self.inputs, &mut tried);
        self.source_files.extend(tried.iter().cloned());
        let (files, lines) = loaded.map_err(|error| vec![error])?;
        let settings = files
            .layers
            .iter()
            .flat_map(|layer| layer.settings.values());
        builder::try_closures(settings, now)?;
        self.transition = files.transition;
        let warnings = self.document.replace_files(files)?;
        self.source_files = tried;
        Ok(ChangeReport { lines, warnings })
    }

    /// The scripts that are loaded, by the names that messages give them. Those on the command line come first.
    pub fn scripts(&self) -> Vec<PathBuf> {
        let named = &self.inputs.files;
        let others = self
            .source_files
            .iter()
            .filter(|file| !named.contains(file));
        let all = named.iter().chain(others);
        all.filter(|file| inputs::is_script(file))
            .cloned()
            .collect()
    }

    /// Every file whose change calls for a reload.
    pub fn watched_files(&self) -> impl Iterator<Item = PathBuf> {
        let sketch_store = &self.sketch_store;
        let unread_sketches = (!sketch_store.is_open()).then(|| sketch_store.path.clone());
        self.source_files
            .iter()
            .cloned()
            .chain(self.document.assets.watched_files())
            .chain(unread_sketches)
    }

    /// Whether `path` is, under any name, a watched file.
    pub fn is_watched(&self, path: &Path) -> bool {
        let Ok(path) = path.canonicalize() else {
            return false;
        };
        self.watched_files()
            .any(|file| file.canonicalize().is_ok_and(|file| file == path))
    }

    // The console

    /// The whole code of an input. One that starts with a dot continues the last input's chain of calls.
    pub fn continued(&self, input: &str) -> String {
        let mut tokens = lexer::code_tokens(input);
        let starts_with_call = tokens.next().is_some_and(|first| first.text == ".")
            && tokens
                .next()
                .is_some_and(|second| second.kind == lexer::TokenKind::Word);
        match &self.last_selection {
            Some(selection) if starts_with_call => format!("{selection}{}", input.trim_start()),
            _ => input.into(),
        }
    }

    /// Runs one console input.
    pub fn evaluate(&mut self, code: &str, now: f64) -> Result<ChangeReport, Errors> {
        let source = self.console_input(self.document.next_input_name(), code);
        let (mut report, value) = self.run_input(source, now)?;
        let look = &self.document.show().look;
        let shown = console::describe_value(value, look, self.latest_signals.as_ref(), now);
        report.lines.extend(shown);
        Ok(report)
    }

    /// The source of an input. One that a take replays does not count as typed by the user.
    fn console_input(&self, name: String, text: impl Into<String>) -> Arc<SourceText> {
        Arc::new(SourceText {
            name,
            text: text.into(),
            is_typed: !self.document.file_system.is_replay(),
        })
    }

    /// Runs an input as one step that can be undone, unless it changes nothing.
    fn run_input(
        &mut self,
        source: Arc<SourceText>,
        now: f64,
    ) -> Result<(ChangeReport, ScriptValue), Errors> {
        let evaluation = self.document.evaluate(source, now)?;
        let mut warnings = evaluation.warnings;
        if !evaluation.is_query {
            let unused_before = self.document.unused_nodes().clone();
            warnings.extend(self.document.push_step(evaluation.console)?);
            // Start-up code may go on to use a brush that draws nothing yet.
            if !self.document.is_starting() {
                // The step has just warned of the nodes that it left unused.
                let newly_unused = self.document.unused_nodes() - &unused_before;
                let to_check = &evaluation.changed_nodes - &newly_unused;
                warnings.extend(idle_nodes::warnings(&to_check, self.document.show()));
            }
        }
        self.transition = evaluation.transition;
        self.last_selection = evaluation.selection;
        let lines = evaluation.printed;
        Ok((ChangeReport { lines, warnings }, evaluation.value))
    }

    // Writing files

    /// `:keep`: writes the screen's calibration and the sketches. Each is tried even if the other fails.
    pub fn keep_all(&mut self) -> Result<ChangeReport, Errors> {
        let calibration = CalibrationFile::beside(&self.inputs, &*self.document.file_system);
        let kept_screen = calibration.keep(&self.document, &mut self.source_files);
        let kept_sketches = self.sketching().keep();
        let mut lines = kept_screen.map_err(|error| vec![error])?;
        let sketch_report = kept_sketches?;
        if lines.is_empty() || !self.document.sketchbook().sketches.is_empty() {
            lines.extend(sketch_report.lines);
        }
        let warnings = sketch_report.warnings;
        Ok(ChangeReport { lines, warnings })
    }

    /// `:save`: writes the console's inputs as a script. It never replaces a loaded file. Without
    /// `overwrite` it replaces only a file that this run saved, and that nothing has changed since.
    pub fn save(&mut self, path: &Path, overwrite: bool) -> Result<(), Diagnostic> {
        if self.is_watched(path) {
            let error = Diagnostic::error(
                "this file is loaded, and saving over it would lose what it holds",
            );
            return Err(error.in_file(path).hint("save under another name"));
        }
        if !overwrite {
            self.saver.check_replaceable(path)?;
        }
        // A script that is saved with no files open will be the first file itself, so its sketches go beside it.
        if self.inputs.files.is_empty() {
            self.sketching().copy_beside(path, overwrite)?;
        }
        self.saver.write(&self.document, &self.inputs, path)
    }

    /// How many of the inputs that are in effect neither a `:save` nor the command line holds.
    pub fn unsaved_inputs(&self) -> usize {
        self.saver.count_unsaved(&self.document.console().inputs)
    }
}

#[cfg(test)]
mod tests;
