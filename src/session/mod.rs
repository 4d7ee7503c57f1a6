//! The files and console inputs so far, and the show that they add up to.
//!
//! Every change is built, validated and only then swapped in. If it fails, nothing has changed.

mod asset_store;
mod build;
mod calibration;
pub mod cue_keys;
mod deeds;
mod files;
mod hand_edits;
pub mod listening;
mod models;
mod save;
mod sketching;
pub mod take;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use deeds::SessionCommand;
pub use files::{Inputs, STARTER};
pub use sketching::{Edit, Toggle};

use crate::assets::file_stamp::FileStamp;
use crate::assets::files::{Disk, FileSystem};
use crate::base::diagnostic::{Diagnostic, Source, Span};
use crate::base::progress::Listener;
use crate::engine::look::{
    Clock, Feeds, Key, Layer, Moment, Node, Setting, SignalContext, SignalMemory,
};
use crate::engine::pipeline::Show;
use crate::engine::scene::Scene;
use crate::engine::scene::sketches::SketchKind;
use crate::script::{Draft, Environment, Outcome, TransitionRequest};
use asset_store::AssetStore;
use build::Built;
use files::Files;
use save::Saves;
use sketching::{SketchBuffer, SketchStore};

const MOST_UNDOS: usize = 200;

/// What goes wrong in one change. It is never empty.
pub type Errors = Vec<Diagnostic>;

/// All that console inputs and drawing in the window have made.
#[derive(Clone, Default)]
struct Typed {
    layer: Layer,
    environment: Environment,
    inputs: Vec<Arc<Source>>,
    /// Settings to which a file has since given a new value.
    shadowed: BTreeSet<Key>,
    pad: SketchBuffer,
    /// What `:undo` would take back.
    last_step: String,
    /// The latest lines of code, typed or saved, for the audience.
    recent: Vec<String>,
}

/// What a change has to say when it works.
#[derive(Default)]
pub struct Report {
    /// What the script printed, and then its result.
    pub lines: Vec<String>,
    pub warnings: Vec<Diagnostic>,
}

pub struct Session {
    inputs: Inputs,
    files: Files,
    typed: Typed,
    undo: VecDeque<Typed>,
    redo: Vec<Typed>,
    assets: AssetStore,
    file_system: Arc<dyn FileSystem>,
    shelf: SketchStore,
    saves: Saves,
    built: Built,
    /// The scripts and scenes that were read since the last load that worked.
    sources: BTreeSet<PathBuf>,
    /// Until start-up is over, each change moves the opening view.
    is_starting: bool,
    /// How the last change asked to arrive.
    manner: TransitionRequest,
    /// The present look if it has been approved, and the last one before it that was.
    approved: Option<(Files, Typed)>,
    last_good: Option<(Files, Typed)>,
    /// The live picture's last frame, which a signal that is typed alone is read from.
    pub latest: Option<SignalSnapshot>,
}

/// The state of the signals in one frame.
#[derive(Clone)]
pub struct SignalSnapshot {
    pub clock: Clock,
    pub feeds: Arc<Feeds>,
    pub memory: SignalMemory,
}

impl Session {
    /// A session with nothing loaded yet.
    pub fn new(inputs: Inputs) -> Self {
        let (files, typed, mut assets) =
            (Files::default(), Typed::default(), AssetStore::default());
        let built = build::build(&files, &typed, &mut assets, &Disk, &Scene::default(), &[])
            .expect("the built-in style is valid");
        Self {
            shelf: SketchStore::beside(inputs.files.first()),
            saves: Saves::default(),
            inputs,
            files,
            typed,
            assets,
            file_system: Arc::new(Disk),
            built,
            undo: VecDeque::new(),
            redo: Vec::new(),
            sources: BTreeSet::new(),
            is_starting: true,
            manner: TransitionRequest::default(),
            approved: None,
            last_good: None,
            latest: None,
        }
    }

    /// `listener` is told how the loading of each model is getting on.
    pub fn listen(&mut self, listener: Listener) {
        self.assets.progress_listener = Some(listener);
    }

    /// Reads all files through `file_system` from here on. A new session reads the disk.
    pub fn set_file_system(&mut self, file_system: Arc<dyn FileSystem>) {
        self.file_system = file_system;
    }

    /// Like [`Self::perform`], with another file system for this one command.
    pub fn perform_with(
        &mut self,
        file_system: Arc<dyn FileSystem>,
        command: SessionCommand,
        now: f64,
    ) -> Result<Report, Errors> {
        let usual = std::mem::replace(&mut self.file_system, file_system);
        let result = self.perform(command, now);
        self.file_system = usual;
        result
    }

    /// Whether `error` points into one of the `-e` arguments.
    pub fn is_in_start_up_code(&self, error: &Diagnostic) -> bool {
        (0..self.inputs.code.len()).any(|index| error.file() == Some(&start_up_name(index)))
    }

    fn console_input(&self, name: String, text: impl Into<String>) -> Arc<Source> {
        Arc::new(Source {
            name,
            text: text.into(),
            is_typed: !self.file_system.is_replay(),
        })
    }

    /// Loads the files and runs the `-e` code, stopping at the first that fails.
    pub fn start(&mut self) -> Result<Report, Errors> {
        let mut lines = self.reload(0.0)?.lines;
        let ran = self.run_start_up_code(&mut lines);
        self.is_starting = false;
        lines.extend(self.shelf.offer());
        ran.map(|()| Report {
            lines,
            warnings: self.built.warnings.clone(),
        })
    }

    fn run_start_up_code(&mut self, lines: &mut Vec<String>) -> Result<(), Errors> {
        for (index, code) in self.inputs.code.clone().into_iter().enumerate() {
            let source = self.console_input(start_up_name(index), code);
            self.saves.add(&source);
            lines.extend(self.run(source, 0.0)?.0.lines);
        }
        Ok(())
    }

    /// After a failed start: shows the scene and models alone, if they at least can be read.
    fn salvage(&mut self) {
        if self.built.show.scene.objects.is_empty()
            && let Ok((files, _)) = Files::load(
                &self.file_system,
                &self.inputs.without_scripts(),
                &mut BTreeSet::new(),
            )
        {
            // Whatever fails here failed in the start too, and was reported then.
            let _ = self.swap(files, self.typed.clone());
        }
    }

    pub fn show(&self) -> Arc<Show> {
        self.built.show.clone()
    }

    /// Every file whose change calls for a reload.
    pub fn watched(&self) -> impl Iterator<Item = PathBuf> {
        self.sources
            .iter()
            .cloned()
            .chain(self.assets.watched_files())
            .chain(self.shelf.kept().is_err().then(|| self.shelf.path.clone()))
    }

    /// The files of the models, pictures, warps and sounds that are loaded, each with the stamp that it had then.
    pub fn loaded_assets(&self) -> impl Iterator<Item = (PathBuf, Option<FileStamp>)> {
        self.assets.stamps()
    }

    /// Whether `path` is, under any name, a watched file. Nothing that we write may replace one.
    pub fn reads(&self, path: &Path) -> bool {
        let Ok(path) = path.canonicalize() else {
            return false;
        };
        self.watched()
            .any(|file| file.canonicalize().is_ok_and(|file| file == path))
    }

    /// The variables and functions that a console input can use.
    pub fn names(&self) -> Vec<String> {
        self.files
            .environment
            .names()
            .chain(self.typed.environment.names())
            .collect()
    }

    /// Reads again the models, pictures and warps that changed. One that fails stays as it last was.
    pub fn refresh_models(&mut self) -> Errors {
        self.assets.refresh(&*self.file_system)
    }

    /// Drops the errors of models and pictures that nothing uses any more.
    pub fn still_relevant(&self, mut model_errors: Errors) -> Errors {
        model_errors.retain(|error| {
            self.watched()
                .any(|file| error.file() == Some(&file.display().to_string()))
        });
        model_errors
    }

    /// Rebuilds the layers of the scene and the scripts from nothing. `now` is the clock's time.
    pub fn reload(&mut self, now: f64) -> Result<Report, Errors> {
        self.open_sketches()?;
        let mut read = BTreeSet::new();
        let loaded = Files::load(&self.file_system, &self.inputs, &mut read);
        self.sources.extend(read.iter().cloned());
        let (files, lines) = loaded.map_err(|error| vec![error])?;
        build::try_closures(
            files
                .layers
                .iter()
                .flat_map(|layer| layer.settings.values()),
            now,
        )?;
        let changed: Vec<Key> = files.changes_since(&self.files).collect();
        let shadow = |typed: &mut Typed| {
            typed.shadowed.extend(
                changed
                    .iter()
                    .filter(|key| typed.layer.settings.contains_key(key))
                    .cloned(),
            )
        };
        let mut typed = self.typed.clone();
        shadow(&mut typed);
        let places = changed
            .iter()
            .filter(|_| !self.is_starting)
            .filter_map(|key| files.setting(key)?.span.as_ref());
        typed.tell(
            places
                .map(|span| (span.bytes.start, span.line()))
                .collect::<BTreeMap<_, _>>()
                .into_values(),
        );
        self.manner = files.manner;
        let warnings = self.swap(files, typed)?;
        self.undo.iter_mut().chain(&mut self.redo).for_each(shadow);
        self.sources = read;
        Ok(Report { lines, warnings })
    }

    pub fn next_input_name(&self) -> String {
        format!("<input {}>", self.typed.inputs.len() + 1)
    }

    /// Runs one console input.
    pub fn evaluate(&mut self, code: &str, now: f64) -> Result<Report, Errors> {
        let source = self.console_input(self.next_input_name(), code);
        let (mut report, outcome) = self.run(source, now)?;
        match outcome {
            Outcome::Nothing => {}
            Outcome::Selected(node) => report.lines.push(self.describe(&node)),
            Outcome::Signal(signal) => {
                let SignalSnapshot {
                    clock,
                    feeds,
                    memory,
                } = self.latest.clone().unwrap_or_else(|| SignalSnapshot {
                    clock: Clock::at(now),
                    feeds: Arc::default(),
                    memory: SignalMemory::default(),
                });
                let present = SignalContext::looking_back(feeds, &memory);
                let faults = Default::default();
                let value = signal.at(Moment {
                    clock,
                    present: Some(&present),
                    ..Moment::new(now, &faults)
                });
                report.lines.push(format!("{value:?}"));
            }
            Outcome::Shown(text) => report.lines.push(text),
        }
        Ok(report)
    }

    /// The show as it would be after one more input. Nothing changes.
    pub fn variant(&mut self, code: &str, now: f64) -> Result<Arc<Show>, Errors> {
        let (typed, ..) = self.typed_on(Source::new("<split>", code), now)?;
        let built = self.build_typed(&typed);
        // Closures of the present show must see their own variables again.
        self.typed
            .environment
            .over(&self.files.environment)
            .restore(&self.files.environment);
        Ok(built?.show)
    }

    /// What the console holds after `source`, that input's draft and result, and whether it changed nothing.
    fn typed_on(
        &self,
        source: Arc<Source>,
        now: f64,
    ) -> Result<(Typed, Draft, Outcome, bool), Errors> {
        // A prototype goes with the lines that wear it, and stays of use as a brush.
        let drawn = self
            .typed
            .pad
            .book
            .sketches
            .iter()
            .filter(|sketch| sketch.kind != SketchKind::Prototype);
        let drawn = drawn.map(|sketch| sketch.name.clone()).collect();
        let (mut draft, base) = (
            Draft::for_console(self.file_system.clone(), self.typed.layer.clone(), drawn),
            &self.files.environment,
        );
        let before = self.typed.environment.over(base);
        let (environment, outcome) = before
            .run(base, &Span::whole(&source), Path::new(""), &mut draft)
            .map_err(|error| vec![error])?;
        let is_query = draft.changes == 0
            && draft.layer.named.len() == self.typed.layer.named.len()
            && environment.is_like(&before);
        let mut typed = Typed {
            layer: std::mem::take(&mut draft.layer),
            environment,
            ..self.typed.clone()
        };
        let is_new = |key: &Key, setting: &Setting| {
            self.typed
                .layer
                .settings
                .get(key)
                .is_none_or(|old| !old.is_same_call(setting))
        };
        let settings = &typed.layer.settings;
        build::try_closures(
            settings
                .iter()
                .filter(|(key, setting)| is_new(key, setting))
                .map(|(_, setting)| setting),
            now,
        )?;
        typed.shadowed.retain(|key| {
            settings
                .get(key)
                .is_some_and(|setting| !is_new(key, setting))
        });
        typed.last_step = source.text.lines().next().unwrap_or_default().into();
        typed.tell(source.text.lines());
        typed.inputs.push(source);
        if draft.has_hidden_sketches {
            typed.pad.close();
        }
        Ok((typed, draft, outcome, is_query))
    }

    fn run(&mut self, source: Arc<Source>, now: f64) -> Result<(Report, Outcome), Errors> {
        let (typed, draft, outcome, is_query) = self.typed_on(source, now)?;
        let warnings = if is_query {
            Vec::new()
        } else {
            self.take_step(typed)?
        };
        self.manner = draft.manner;
        let is_shown = draft.changes == 0 || !matches!(outcome, Outcome::Selected(_));
        Ok((
            Report {
                lines: draft.printed,
                warnings,
            },
            if is_shown { outcome } else { Outcome::Nothing },
        ))
    }

    /// Swaps `typed` in as one step that can be undone.
    fn take_step(&mut self, typed: Typed) -> Result<Vec<Diagnostic>, Errors> {
        let before = self.typed.clone();
        let warnings = self.swap_typed(typed)?;
        self.keep_for_undo(before);
        Ok(warnings)
    }

    fn keep_for_undo(&mut self, before: Typed) {
        self.undo.push_back(before);
        self.undo
            .drain(..self.undo.len().saturating_sub(MOST_UNDOS));
        self.redo.clear();
    }

    pub fn undo(&mut self) -> Result<Report, Errors> {
        let earlier = self
            .undo
            .back()
            .cloned()
            .ok_or_else(|| vec![Diagnostic::error("there is nothing to undo")])?;
        let current = self.typed.clone();
        let warnings = self.swap(self.files.clone(), earlier)?;
        let lines = vec![format!("undid {}", current.last_step)];
        self.undo.pop_back();
        self.redo.push(current);
        self.noting(Report { lines, warnings })
    }

    pub fn redo(&mut self) -> Result<Report, Errors> {
        let later = self
            .redo
            .last()
            .cloned()
            .ok_or_else(|| vec![Diagnostic::error("there is nothing to redo")])?;
        let current = self.typed.clone();
        let warnings = self.swap(self.files.clone(), later)?;
        self.redo.pop();
        self.undo.push_back(current);
        self.noting(Report {
            lines: vec![format!("redid {}", self.typed.last_step)],
            warnings,
        })
    }

    /// Like [`Self::swap`], but a name that the new input breaks is an error. Those
    /// that a reload broke are only warnings, since a file must be free to drop a name.
    fn swap_typed(&mut self, typed: Typed) -> Result<Vec<Diagnostic>, Errors> {
        let built = self.build_typed(&typed)?;
        Ok(self.adopt(typed, built))
    }

    fn build_typed(&mut self, typed: &Typed) -> Result<Built, Errors> {
        let built = self.build(&self.files.clone(), typed)?;
        let fresh: Errors = built
            .unknown_names
            .iter()
            .filter(|fault| !self.built.unknown_names.contains(fault))
            .cloned()
            .collect();
        if fresh.is_empty() {
            Ok(built)
        } else {
            Err(fresh)
        }
    }

    /// Returns the warnings that are new.
    fn swap(&mut self, files: Files, typed: Typed) -> Result<Vec<Diagnostic>, Errors> {
        let built = self.build(&files, &typed)?;
        self.files = files;
        Ok(self.adopt(typed, built))
    }

    fn build(&mut self, files: &Files, typed: &Typed) -> Result<Built, Errors> {
        let nothing = Scene::default();
        build::build(
            files,
            typed,
            &mut self.assets,
            &*self.file_system,
            if self.is_starting {
                &nothing
            } else {
                &self.built.show.scene
            },
            &self.built.show.sketches,
        )
    }

    fn adopt(&mut self, typed: Typed, built: Built) -> Vec<Diagnostic> {
        let is_known = |warning: &Diagnostic| {
            self.built
                .warnings
                .iter()
                .any(|known| known.summary() == warning.summary())
        };
        let warnings = built
            .warnings
            .iter()
            .filter(|warning| !is_known(warning))
            .cloned()
            .collect();
        self.assets.retain_used_by(&built.show);
        (self.typed, self.built) = (typed, built);
        warnings
    }

    /// The calls that give a node its current settings, leaving out the defaults.
    fn describe(&self, node: &Node) -> String {
        let settings = self
            .built
            .show
            .look
            .settings(node)
            .iter()
            .zip(node.group.params());
        let changed = settings.filter(|(setting, param)| {
            setting.value.to_string() != param.default_value().to_string()
        });
        changed.fold(node.to_string(), |text, (setting, param)| {
            format!("{text}.{}({})", param.name, setting.value)
        })
    }
}

fn start_up_name(index: usize) -> String {
    format!("<-e {}>", index + 1)
}

impl Typed {
    fn tell<'a>(&mut self, lines: impl Iterator<Item = &'a str>) {
        const MOST_LINES: usize = 6;
        const MOST_LETTERS: usize = 160;
        for line in lines.map(str::trim).filter(|line| !line.is_empty()) {
            let line: String = line.chars().take(MOST_LETTERS).collect();
            self.recent.retain(|known| *known != line);
            self.recent.push(line);
            self.recent
                .drain(..self.recent.len().saturating_sub(MOST_LINES));
        }
    }

    /// The settings that give way to a file's. They return if the file drops its own.
    fn yielding<'a>(&'a self, files: &'a Files) -> impl Iterator<Item = &'a Key> {
        self.shadowed
            .iter()
            .filter(|key| files.setting(key).is_some())
    }
}

#[cfg(test)]
mod tests;
