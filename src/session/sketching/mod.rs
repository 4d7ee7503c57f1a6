//! Sketches in a session: editing, listing, keeping and recovering them.
//!
//! The sketches themselves are part of the console's state (`buffer`), so that undo covers them.
//! A build turns them into settings (`layers`) and puts them on their objects (`placement`).

mod brushes;
mod buffer;
mod journal;
pub(super) mod layers;
mod offset_lists;
pub(super) mod placement;
mod renaming;
mod store;
mod toggle;

use std::path::{Path, PathBuf};

pub(super) use buffer::SketchBuffer;
pub use buffer::SketchEdit;
pub(super) use store::SketchStore;
pub use toggle::SketchToggle;

use super::console::ConsoleState;
use super::document::Document;
use super::{ChangeReport, Errors, Inputs};
use crate::base::diagnostic::{Diagnostic, printable};
use crate::engine::scene::sketches::{Sketch, SketchKind, Sketchbook};

const SKETCH_FILE_EXTENSION: &str = "sketches.ron";

/// The store for the sketches that belong with `inputs`.
pub(super) fn store_beside(inputs: &Inputs) -> SketchStore {
    SketchStore::new(inputs.sidecars(SKETCH_FILE_EXTENSION))
}

/// A session's sketches, borrowed with their files. It carries out the commands on them, and keeps
/// the files in step with the document.
pub struct Sketching<'a> {
    pub(super) store: &'a mut SketchStore,
    pub(super) document: &'a mut Document,
}

impl Sketching<'_> {
    /// The file of sketches. It is read once, by the first load that gets that far.
    pub fn file(&self) -> &Path {
        &self.store.path
    }

    /// The sketch journal that another run left, wherever that is by now.
    pub fn offered_journal(&self) -> Option<PathBuf> {
        self.store.orphan().map(PathBuf::from)
    }

    /// Reads the file of sketches, unless it has been read. Undo cannot take its sketches away.
    pub(super) fn open(&mut self) -> Result<(), Errors> {
        let opened = self.store.open(&*self.document.file_system);
        if let Some(book) = opened.map_err(|error| vec![error])? {
            for console in self.document.all_consoles_mut() {
                console.sketches = SketchBuffer::new(book.clone());
            }
        }
        Ok(())
    }

    /// Applies `edit`. It is a step that can be undone if it changes a sketch.
    pub(super) fn apply(&mut self, edit: SketchEdit) -> Result<ChangeReport, Errors> {
        self.store.kept().map_err(|error| vec![error])?;
        let is_stroke = matches!(edit, SketchEdit::Draw { .. });
        let (mut console, summary) = edited(self.document, edit).map_err(|error| vec![error])?;
        let before = &self.document.sketchbook().sketches;
        let after = &console.sketches.book.sketches;

        // Of a sketch's strokes, only the first is announced.
        let mut lines = Vec::new();
        if !summary.is_empty() && (!is_stroke || after.len() > before.len()) {
            lines.push(printable(&summary));
        }
        if after == before {
            let warnings = self.document.replace_console(console)?;
            return Ok(ChangeReport { lines, warnings });
        }

        // The journal comes first, since placing a large sketch takes a while.
        let files = self.document.file_system.clone();
        let journaled = self.store.update_journal(&*files, &console.sketches.book);
        console.last_step = summary;
        match self.document.push_step(console) {
            Ok(warnings) => with_journal_notice(ChangeReport { lines, warnings }, journaled),
            Err(mut errors) => {
                if let Err(error) = self
                    .store
                    .update_journal(&*files, self.document.sketchbook())
                {
                    errors.insert(0, error);
                }
                Err(errors)
            }
        }
    }

    /// Brings the journal up to date after the change that `report` is about.
    /// A failure leaves the strokes in the picture and in memory.
    pub(super) fn update_journal(&mut self, report: ChangeReport) -> Result<ChangeReport, Errors> {
        let files = &*self.document.file_system;
        with_journal_notice(
            report,
            self.store.update_journal(files, self.document.sketchbook()),
        )
    }

    /// Whether the sketches differ from those in the file.
    pub fn has_unkept(&self) -> bool {
        !self.store.is_kept(self.document.sketchbook())
    }

    /// Writes the file of sketches.
    pub fn keep(&mut self) -> Result<ChangeReport, Errors> {
        let is_empty = self.document.sketchbook().sketches.is_empty();
        if is_empty && !self.has_unkept() && self.store.is_open() {
            return Ok(ChangeReport::line("nothing has been drawn"));
        }
        let book =
            brushes::with_fresh_copies(self.document.sketchbook(), &self.document.show().look);
        let kept = self.store.keep(&*self.document.file_system, &book);
        let notice = kept.map_err(|error| vec![error])?;
        if std::mem::take(&mut self.document.console_mut().sketches.has_recovered) {
            self.store.remove_orphan();
        }
        let mut report = ChangeReport::line(format!(
            "kept the sketches in {}",
            self.store.path.display()
        ));
        report.lines.extend(notice);
        Ok(report)
    }

    /// Merges in the strokes of the offered journal, or of the `named` journal or file of sketches.
    pub(super) fn recover(&mut self, named: Option<&Path>) -> Result<ChangeReport, Errors> {
        let files = self.document.file_system.clone();
        self.store.kept().map_err(|error| vec![error])?;
        let read = self.store.read_for_recovery(&*files, named);
        let journal = read.map_err(|error| vec![error])?;

        let mut console = self.document.console().clone();
        let is_offered = named.is_none() || named == self.store.orphan();
        let has_recovered = is_offered || console.sketches.has_recovered;
        console.sketches = SketchBuffer::new(journal.merged_with(self.document.sketchbook()));
        console.sketches.has_recovered = has_recovered;
        console.last_step = ":recover".into();
        let warnings = self.document.push_step(console)?;

        let book = self.document.sketchbook();
        if named == Some(&self.store.path) && !files.is_replay() {
            self.store
                .review_file(&*files, |found| book.has_all_strokes_of(found));
        }
        let journaled = self.store.update_journal(&*files, book);
        journaled.map_err(|error| vec![error])?;
        let lines = self.list();
        Ok(ChangeReport { lines, warnings })
    }

    /// Looks at the file and the journal anew after a replay. Returns what to tell the user.
    pub fn resume(&mut self) -> Option<String> {
        for console in self.document.all_consoles_mut() {
            console.sketches.has_recovered = false;
        }
        let files = &*self.document.file_system;
        self.store
            .review_file(files, |found| is_expendable(found, self.document));
        self.store.review_journal(files, |found| {
            self.document.sketchbook().has_all_strokes_of(found)
        });
        self.store.recovery_offer()
    }

    /// Writes the sketches where a run that starts from `script` will look for them.
    pub(super) fn copy_beside(&self, script: &Path, overwrite: bool) -> Result<(), Diagnostic> {
        let other = SketchStore::new(vec![script.with_extension(SKETCH_FILE_EXTENSION)]);
        if self.document.sketchbook().sketches.is_empty() || other.path == self.store.path {
            return Ok(());
        }
        let book =
            brushes::with_fresh_copies(self.document.sketchbook(), &self.document.show().look);
        other.write_copy(&*self.document.file_system, &book, |found| {
            overwrite || is_expendable(found, self.document)
        })
    }

    /// `:sketches`: a line about each sketch, and one that says whether they are kept.
    pub fn list(&self) -> Vec<String> {
        let book = self.document.sketchbook();
        let mut lines: Vec<String> = book.sketches.iter().map(|drawn| describe(drawn)).collect();
        for placed in &self.document.show().sketches {
            if book.index_of(&placed.sketch.name).is_none() {
                lines.push(describe(&placed.sketch) + ", by a script");
            }
        }
        let state = if self.has_unkept() {
            "not kept yet: :keep writes the sketches to a file"
        } else {
            "all sketches are saved"
        };
        lines.push(state.into());
        lines
    }

    /// `:preset`: writes the current prototype as a script that needs nothing else.
    pub fn save_preset(&self, path: &Path) -> Result<ChangeReport, Diagnostic> {
        let sketch = self.document.console().sketches.require_current()?;
        brushes::write_preset(sketch, &self.document.show().look, path)
    }
}

/// The console after `edit`, and what the edit did in words.
fn edited(document: &Document, edit: SketchEdit) -> Result<(ConsoleState, String), Diagnostic> {
    let is_stroke = matches!(edit, SketchEdit::Draw { .. });
    let is_spreading = matches!(edit, SketchEdit::Toggle(SketchToggle::Spread));
    let is_renaming = matches!(edit, SketchEdit::Rename(_));
    let mut console = document.console().clone();
    let summary = console
        .sketches
        .apply(edit, document.show(), &console.layer)?;
    let Some(current) = console.sketches.current().cloned() else {
        return Ok((console, summary));
    };
    if is_renaming && let Some(old) = document.console().sketches.current() {
        renaming::rename_in_console(&mut console, old, &current.name);
    }
    // What was just drawn or spread must show, whatever brush was typed for its lines before.
    if is_spreading || (is_stroke && current.kind == SketchKind::Prototype) {
        console.layer.settings.extend(layers::claim(&current));
    }
    Ok((console, summary))
}

/// Whether a file that holds `found` may be replaced: `document` has all of that, or undo or redo can bring it back.
fn is_expendable(found: &Sketchbook, document: &Document) -> bool {
    let mut other_states = document.history().states();
    document.sketchbook().has_all_strokes_of(found)
        || other_states.any(|state| state.sketches.book.sketches == found.sketches)
}

/// Adds the result of [`SketchStore::update_journal`] to `report`.
fn with_journal_notice(
    mut report: ChangeReport,
    journaled: Result<Option<PathBuf>, Diagnostic>,
) -> Result<ChangeReport, Errors> {
    if let Some(moved_to) = journaled.map_err(|error| vec![error])? {
        report.lines.push(format!(
            "moved another run's strokes to {}. :recover brings them back.",
            moved_to.display()
        ));
    }
    Ok(report)
}

/// One line about `sketch`, for the user.
fn describe(sketch: &Sketch) -> String {
    let counted = |count: usize, noun: &str| match count {
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    };
    let line = sketch.line_kind().map_or("", |kind| kind.setting());
    let part_count = sketch.parts.len();
    let purpose = match sketch.kind {
        SketchKind::Detail => format!("of detail, in {}", counted(part_count, "level")),
        SketchKind::Structured => "of tone".into(),
        SketchKind::Lines => format!("over {line} lines"),
        SketchKind::Prototype => format!("for its {line}, in {}", counted(part_count, "variant")),
    };
    let strokes = counted(sketch.stroke_count(), "stroke");
    let Sketch {
        name, on, brush, ..
    } = sketch;
    format!("sketch({name:?}) on {on:?} in {brush:?}: {strokes} {purpose}")
}
