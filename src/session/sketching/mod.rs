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

pub(super) use brushes::write_preset;
pub(super) use buffer::SketchBuffer;
pub use buffer::SketchEdit;
pub use toggle::SketchToggle;

use super::console::ConsoleState;
use super::document::Document;
use super::{ChangeReport, Errors, Inputs};
use crate::base::diagnostic::{Diagnostic, printable};
use crate::engine::scene::sketches::{Sketch, SketchKind, Sketchbook};
use store::SketchStore;

const SKETCH_FILE_EXTENSION: &str = "sketches.ron";

/// Carries out the commands on sketches, and keeps their files in step with the document.
pub(super) struct Sketching {
    store: SketchStore,
}

impl Sketching {
    pub fn new(inputs: &Inputs) -> Self {
        Self {
            store: SketchStore::new(inputs.sidecar(SKETCH_FILE_EXTENSION)),
        }
    }

    pub fn store(&self) -> &SketchStore {
        &self.store
    }

    /// Reads the file of sketches, unless it has been read. Undo cannot take its sketches away.
    pub fn open(&mut self, document: &mut Document) -> Result<(), Errors> {
        let opened = self.store.open(&*document.file_system);
        if let Some(book) = opened.map_err(|error| vec![error])? {
            for console in document.all_consoles_mut() {
                console.sketches = SketchBuffer::new(book.clone());
            }
        }
        Ok(())
    }

    /// Applies `edit`. It is a step that can be undone if it changes a sketch.
    pub fn apply(
        &mut self,
        document: &mut Document,
        edit: SketchEdit,
    ) -> Result<ChangeReport, Errors> {
        self.store.kept().map_err(|error| vec![error])?;
        let is_stroke = matches!(edit, SketchEdit::Draw { .. });
        let (mut console, summary) = edited(document, edit).map_err(|error| vec![error])?;
        let before = &document.sketchbook().sketches;
        let after = &console.sketches.book.sketches;

        // Of a sketch's strokes, only the first is announced.
        let mut lines = Vec::new();
        if !summary.is_empty() && (!is_stroke || after.len() > before.len()) {
            lines.push(printable(&summary));
        }
        if after == before {
            let warnings = document.replace_console(console)?;
            return Ok(ChangeReport { lines, warnings });
        }

        // The journal comes first, since placing a large sketch takes a while.
        let files = document.file_system.clone();
        let journaled = self.store.update_journal(&*files, &console.sketches.book);
        console.last_step = summary;
        match document.push_step(console) {
            Ok(warnings) => with_journal_notice(ChangeReport { lines, warnings }, journaled),
            Err(mut errors) => {
                if let Err(error) = self.store.update_journal(&*files, document.sketchbook()) {
                    errors.insert(0, error);
                }
                Err(errors)
            }
        }
    }

    /// Brings the journal up to date after the change that `report` is about.
    /// A failure leaves the strokes in the picture and in memory.
    pub fn update_journal(
        &mut self,
        document: &Document,
        report: ChangeReport,
    ) -> Result<ChangeReport, Errors> {
        let files = &*document.file_system;
        with_journal_notice(
            report,
            self.store.update_journal(files, document.sketchbook()),
        )
    }

    /// Whether the sketches differ from those in the file.
    pub fn has_unkept(&self, document: &Document) -> bool {
        !self.store.is_kept(document.sketchbook())
    }

    /// Writes the file of sketches.
    pub fn keep(&mut self, document: &mut Document) -> Result<ChangeReport, Errors> {
        let is_empty = document.sketchbook().sketches.is_empty();
        if is_empty && !self.has_unkept(document) && self.store.is_open() {
            return Ok(ChangeReport::line("nothing has been drawn"));
        }
        let book = brushes::with_fresh_copies(document.sketchbook(), &document.show().look);
        let kept = self.store.keep(&*document.file_system, &book);
        let notice = kept.map_err(|error| vec![error])?;
        if std::mem::take(&mut document.console_mut().sketches.has_recovered) {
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
    pub fn recover(
        &mut self,
        document: &mut Document,
        named: Option<&Path>,
    ) -> Result<ChangeReport, Errors> {
        let files = document.file_system.clone();
        self.store.kept().map_err(|error| vec![error])?;
        let read = self.store.read_for_recovery(&*files, named);
        let journal = read.map_err(|error| vec![error])?;

        let mut console = document.console().clone();
        let is_offered = named.is_none() || named == self.store.orphan();
        let has_recovered = is_offered || console.sketches.has_recovered;
        console.sketches = SketchBuffer::new(journal.merged_with(document.sketchbook()));
        console.sketches.has_recovered = has_recovered;
        console.last_step = ":recover".into();
        let warnings = document.push_step(console)?;

        let book = document.sketchbook();
        if named == Some(&self.store.path) && !files.is_replay() {
            self.store
                .review_file(&*files, |found| book.has_all_strokes_of(found));
        }
        let journaled = self.store.update_journal(&*files, book);
        journaled.map_err(|error| vec![error])?;
        let lines = self.list(document);
        Ok(ChangeReport { lines, warnings })
    }

    /// Looks at the file and the journal anew after a replay. Returns what to tell the user.
    pub fn resume(&mut self, document: &mut Document) -> Option<String> {
        for console in document.all_consoles_mut() {
            console.sketches.has_recovered = false;
        }
        let files = &*document.file_system;
        self.store
            .review_file(files, |found| is_expendable(found, document));
        self.store.review_journal(files, |found| {
            document.sketchbook().has_all_strokes_of(found)
        });
        self.store.recovery_offer()
    }

    /// Writes the sketches where a run that starts from `script` will look for them.
    pub fn copy_beside(
        &self,
        document: &Document,
        script: &Path,
        overwrite: bool,
    ) -> Result<(), Diagnostic> {
        let other = SketchStore::new(script.with_extension(SKETCH_FILE_EXTENSION));
        if document.sketchbook().sketches.is_empty() || other.path == self.store.path {
            return Ok(());
        }
        let book = brushes::with_fresh_copies(document.sketchbook(), &document.show().look);
        other.write_copy(&*document.file_system, &book, |found| {
            overwrite || is_expendable(found, document)
        })
    }

    /// A line about each sketch, and one that says whether they are kept.
    pub fn list(&self, document: &Document) -> Vec<String> {
        let book = document.sketchbook();
        let mut lines: Vec<String> = book.sketches.iter().map(|drawn| describe(drawn)).collect();
        for placed in &document.show().sketches {
            if book.index_of(&placed.sketch.name).is_none() {
                lines.push(describe(&placed.sketch) + ", by a script");
            }
        }
        let state = if self.has_unkept(document) {
            "not kept yet: :keep writes the sketches to a file"
        } else {
            "nothing is waiting to be kept"
        };
        lines.push(state.into());
        lines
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
        SketchKind::Prototype => format!("for its {line}, in {}", counted(part_count, "take")),
    };
    let strokes = counted(sketch.stroke_count(), "stroke");
    let Sketch {
        name, on, brush, ..
    } = sketch;
    format!("sketch({name:?}) on {on:?} in {brush:?}: {strokes} {purpose}")
}
