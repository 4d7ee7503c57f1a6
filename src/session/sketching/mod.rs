//! Sketches in a session: the commands that change, list and keep them.

mod examples;
mod journal;
pub(super) mod layers;
pub(super) mod laying;
mod pad;
mod pens;
mod renaming;
mod shelf;

use std::path::{Path, PathBuf};

pub(super) use pad::SketchBuffer;
pub use pad::{Edit, Toggle};
pub(super) use shelf::SketchStore;

use super::{Errors, Report, Session, Typed};
use crate::assets::atomic_write;
use crate::base::diagnostic::{Diagnostic, printable};
use crate::engine::look::{Group, Node};
use crate::engine::scene::sketches::{Sketch, SketchKind, Sketchbook};
use crate::script::lexer;

fn describe(sketch: &Sketch) -> String {
    let Sketch {
        name,
        on,
        brush,
        parts,
        ..
    } = sketch;
    let counted =
        |count: usize, what: &str| format!("{count} {what}{}", if count == 1 { "" } else { "s" });
    let line = sketch.line_kind().map_or("", |kind| kind.setting());
    let what = match sketch.kind {
        SketchKind::Detail => format!("of detail, in {}", counted(parts.len(), "level")),
        SketchKind::Structured => "of tone".into(),
        SketchKind::Lines => format!("over {line} lines"),
        SketchKind::Prototype => format!("for its {line}, in {}", counted(parts.len(), "take")),
    };
    format!(
        "sketch({name:?}) on {on:?} in {brush:?}: {} {what}",
        counted(sketch.stroke_count(), "stroke")
    )
}

fn report(line: String) -> Report {
    Report {
        lines: vec![line],
        warnings: Vec::new(),
    }
}

impl Session {
    /// Reads the sketches, unless they have been read.
    pub(super) fn open_sketches(&mut self) -> Result<(), Errors> {
        if let Some(book) = self
            .shelf
            .open(&*self.file_system)
            .map_err(|error| vec![error])?
        {
            let versions = self
                .undo
                .iter_mut()
                .chain(&mut self.redo)
                .chain([&mut self.typed]);
            versions.for_each(|typed| typed.pad = SketchBuffer::of(book.clone()));
        }
        Ok(())
    }

    pub fn sketch(&mut self, edit: Edit) -> Result<Report, Errors> {
        let (mut typed, is_stroke) = (self.typed.clone(), matches!(edit, Edit::Draw { .. }));
        let shows_lines = is_stroke || matches!(edit, Edit::Toggle(Toggle::Spread));
        let renamed = typed
            .pad
            .current()
            .cloned()
            .filter(|_| matches!(edit, Edit::Rename(_)));
        let done = self
            .shelf
            .kept()
            .and_then(|_| typed.pad.apply(edit, &self.built.show, &typed.layer))
            .map_err(|error| vec![error])?;
        if let Some((old, new)) = renamed.zip(typed.pad.current().cloned()) {
            renaming::follow(&mut typed, &old, &new.name);
        }
        let claimant = typed
            .pad
            .current()
            .filter(|sketch| shows_lines && (sketch.kind == SketchKind::Prototype || !is_stroke));
        typed
            .layer
            .settings
            .extend(claimant.and_then(|sketch| layers::claim(sketch)));
        let is_news = !done.is_empty()
            && (!is_stroke || typed.pad.book.sketches.len() > self.typed.pad.book.sketches.len());
        let lines = is_news.then(|| printable(&done)).into_iter().collect();
        if typed.pad.book.sketches == self.typed.pad.book.sketches {
            return Ok(Report {
                lines,
                warnings: self.swap_typed(typed)?,
            });
        }
        // The journal comes first, since laying a large sketch takes a while.
        let noted = self.shelf.note(&*self.file_system, &typed.pad.book);
        match self.take_step(Typed {
            last_step: done,
            ..typed
        }) {
            Ok(warnings) => with_note(Report { lines, warnings }, noted),
            Err(errors) => Err(self
                .shelf
                .note(&*self.file_system, &self.typed.pad.book)
                .err()
                .into_iter()
                .chain(errors)
                .collect()),
        }
    }

    /// Brings the journal up to date. A failure leaves the strokes in the picture and in memory.
    pub(super) fn noting(&mut self, report: Report) -> Result<Report, Errors> {
        with_note(
            report,
            self.shelf.note(&*self.file_system, &self.typed.pad.book),
        )
    }

    /// The file of sketches. It is read once, by the first load that gets that far.
    pub fn sketch_file(&self) -> &Path {
        &self.shelf.path
    }

    pub fn has_unkept_sketches(&self) -> bool {
        !self.shelf.is_kept(&self.typed.pad.book)
    }

    pub fn keep(&mut self) -> Result<Report, Errors> {
        if self.typed.pad.book.sketches.is_empty()
            && !self.has_unkept_sketches()
            && self.shelf.kept().is_ok()
        {
            return Ok(report("nothing has been drawn".into()));
        }
        let notice = self
            .shelf
            .keep(
                &*self.file_system,
                &pens::refreshed(&self.typed.pad.book, &self.built.show.look),
            )
            .map_err(|error| vec![error])?;
        if std::mem::take(&mut self.typed.pad.has_recovered) {
            self.shelf.forget_orphan();
        }
        let mut report = report(format!(
            "kept the sketches in {}",
            self.shelf.path.display()
        ));
        report.lines.extend(notice);
        Ok(report)
    }

    /// The journal of another run, wherever that is by now.
    pub fn offered_journal(&self) -> Option<PathBuf> {
        self.shelf.orphan().map(PathBuf::from)
    }

    /// From the journal that was offered, unless another, or a file of sketches, is named.
    pub fn recover(&mut self, named: Option<&Path>) -> Result<Report, Errors> {
        let journal = self
            .shelf
            .kept()
            .and_then(|_| self.shelf.recover(&*self.file_system, named));
        let mut pad = SketchBuffer::of(
            journal
                .map_err(|error| vec![error])?
                .merged_with(&self.typed.pad.book),
        );
        pad.has_recovered =
            named.is_none() || named == self.shelf.orphan() || self.typed.pad.has_recovered;
        let warnings = self.take_step(Typed {
            pad,
            last_step: ":recover".into(),
            ..self.typed.clone()
        })?;
        let book = &self.typed.pad.book;
        if named == Some(&self.shelf.path) && !self.file_system.is_replay() {
            self.shelf
                .review_file(&*self.file_system, |found| book.has_all_strokes_of(found));
        }
        self.shelf
            .note(&*self.file_system, book)
            .map_err(|error| vec![error])?;
        Ok(Report {
            lines: self.sketches(),
            warnings,
        })
    }

    /// For after a replay, which knew the files as they were then. Returns what to tell the user.
    pub fn resume_sketching(&mut self) -> Option<String> {
        let versions = self
            .undo
            .iter_mut()
            .chain(&mut self.redo)
            .chain([&mut self.typed]);
        versions.for_each(|typed| typed.pad.has_recovered = false);
        let is_expendable = self.expendable_books();
        self.shelf.review_file(&*self.file_system, is_expendable);
        self.shelf.review_journal(&*self.file_system, |noted| {
            self.typed.pad.book.has_all_strokes_of(noted)
        });
        self.shelf.offer()
    }

    /// Tells the sketchbooks that hold nothing but what is here, or was here within the reach of undo.
    fn expendable_books(&self) -> impl Fn(&Sketchbook) -> bool + use<> {
        let present = self.typed.pad.book.clone();
        let others: Vec<_> = self
            .undo
            .iter()
            .chain(&self.redo)
            .map(|it| it.pad.book.sketches.clone())
            .collect();
        move |found| present.has_all_strokes_of(found) || others.contains(&found.sketches)
    }

    /// A script that was saved with no files open will be the first file itself, so its sketches go beside it.
    pub(super) fn give_sketches_to(
        &self,
        script: &Path,
        overwrite: bool,
    ) -> Result<(), Diagnostic> {
        let (shelf, book) = (
            SketchStore::beside(Some(&script.into())),
            &self.typed.pad.book,
        );
        if !self.inputs.files.is_empty()
            || book.sketches.is_empty()
            || shelf.path == self.shelf.path
        {
            return Ok(());
        }
        let is_expendable = self.expendable_books();
        shelf.deposit(
            &*self.file_system,
            &pens::refreshed(book, &self.built.show.look),
            |found| overwrite || is_expendable(found),
        )
    }

    /// A line for each.
    pub fn sketches(&self) -> Vec<String> {
        let book = &self.typed.pad.book;
        let scripted = self
            .built
            .show
            .sketches
            .iter()
            .filter(|laid| book.index_of(&laid.sketch.name).is_none());
        let scripted = scripted.map(|laid| describe(&laid.sketch) + ", by a script");
        let state = if self.has_unkept_sketches() {
            "not kept yet: :keep writes them"
        } else {
            "nothing is waiting to be kept"
        };
        book.sketches
            .iter()
            .map(|sketch| describe(sketch))
            .chain(scripted)
            .chain([state.into()])
            .collect()
    }

    /// Writes the current prototype as a script that needs nothing else. Its brush is named by the file's stem.
    pub fn save_preset(&self, path: &Path) -> Result<Report, Diagnostic> {
        let sketch = &self.typed.pad.book.sketches[self.typed.pad.index_of(None)?];
        let kind = sketch.line_kind().ok_or_else(|| {
            Diagnostic::error(format!("{:?} is not drawn for lines", sketch.name))
                .hint("pick a line that has been drawn over")
        })?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        if path.exists() || pens::is_built_in(Group::Brush, &name) {
            return Err(Diagnostic::error("there is such a file or brush already")
                .in_file(path)
                .hint("choose another name"));
        }
        let (quoted, settings) = (
            lexer::quoted(&name),
            pens::portable(&sketch.name, &self.built.show.look),
        );
        let calls: String = settings
            .iter()
            .map(|(param, plain)| format!("\n    .{param}({})", plain.value()))
            .collect();
        let script = format!(
            "// A sketched line.\nbrush({quoted}){calls};\n\n{}.{}({quoted});\n",
            Node::defaults(Group::Object),
            kind.setting()
        );
        atomic_write::write(path, script.as_bytes()).map_err(|error| {
            Diagnostic::error(format!("cannot write it: {error}")).in_file(path)
        })?;
        Ok(report(printable(&format!(
            "saved {}. Open it after a model, or import it.",
            path.display()
        ))))
    }
}

fn with_note(
    mut report: Report,
    noted: Result<Option<PathBuf>, Diagnostic>,
) -> Result<Report, Errors> {
    let aside = noted.map_err(|error| vec![error])?;
    report.lines.extend(aside.map(|path| {
        format!(
            "moved another run's strokes to {}. :recover brings them back.",
            path.display()
        )
    }));
    Ok(report)
}
