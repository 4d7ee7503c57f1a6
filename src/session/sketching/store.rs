//! Sketches on the disk: a file beside the first input, and a journal of what is not yet in it.
//!
//! Strokes are never lost silently. A file is replaced only while its stamp is the one that this run
//! saw, and another run's journal is moved aside and offered for `:recover`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::journal::{self, SketchJournal};
use crate::assets::atomic_write::{self, remove_leftovers};
use crate::assets::file_stamp::FileStamp;
use crate::assets::files::{FileSystem, parse_source};
use crate::assets::output_paths::unused_name;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::scene::sketches::Sketchbook;
use crate::session::hand_edits;

const MAX_FILE_BYTES: u64 = 1 << 28;

/// The file of sketches and its journal.
pub struct SketchStore {
    pub path: PathBuf,
    /// The places where the file may be. Opening sets `path` to the first that is in use.
    candidates: Vec<PathBuf>,
    /// `None` until the file has been read.
    kept: Option<KeptFile>,
    /// The stamp of the journal as this run left it. Any other journal is not ours to replace.
    own_journal: Option<FileStamp>,
    /// What our journal holds, unless a write to it failed.
    journaled: Option<Sketchbook>,
    /// A journal that another run left, wherever that is by now.
    orphan: Option<PathBuf>,
}

/// The file of sketches as it was last read or written.
struct KeptFile {
    book: Sketchbook,
    /// The version of the file that may be replaced. With `None`, none may.
    stamp: Option<FileStamp>,
}

impl SketchStore {
    /// `candidates` must not be empty.
    pub fn new(candidates: Vec<PathBuf>) -> Self {
        Self {
            path: candidates[0].clone(),
            candidates,
            kept: None,
            own_journal: None,
            journaled: None,
            orphan: None,
        }
    }

    fn journal_path(&self) -> PathBuf {
        self.path.with_extension("journal")
    }

    /// Reads the file and returns what it holds, unless it has been read before.
    pub fn open(&mut self, files: &dyn FileSystem) -> Result<Option<Sketchbook>> {
        if self.is_open() {
            return Ok(None);
        }
        let is_in_use = |path: &&PathBuf| {
            files.has_source(path) || files.has_source(&path.with_extension("journal"))
        };
        if let Some(path) = self.candidates.iter().find(is_in_use) {
            self.path.clone_from(path);
        }
        let stamp = FileStamp::of(&files.resolve(&self.path));
        let book = read_book(files, &self.path)?;
        self.review_journal(files, |found| found.sketches == book.sketches);
        self.kept = Some(KeptFile {
            book: book.clone(),
            stamp,
        });
        Ok(Some(book))
    }

    /// Whether the file has been read, or found to be missing.
    pub fn is_open(&self) -> bool {
        self.kept.is_some()
    }

    /// What the file holds. It fails while the file cannot be read, since drawing would lead to replacing it.
    pub fn kept(&self) -> Result<&Sketchbook> {
        match &self.kept {
            Some(kept) => Ok(&kept.book),
            None => {
                let message = "nothing can be drawn until this file can be read";
                Err(Diagnostic::error(message).in_file(&self.path))
            }
        }
    }

    /// Whether keeping `book` would change no sketch in the file.
    pub fn is_kept(&self, book: &Sketchbook) -> bool {
        self.kept
            .as_ref()
            .is_none_or(|kept| kept.book.sketches == book.sketches)
    }

    /// Reads the file again. It may be replaced from then on only if it is unchanged or `is_expendable`.
    pub fn review_file(
        &mut self,
        files: &dyn FileSystem,
        is_expendable: impl Fn(&Sketchbook) -> bool,
    ) {
        let stamp = FileStamp::of(&files.resolve(&self.path));
        let found = read_book(files, &self.path);
        let Some(kept) = &mut self.kept else {
            return;
        };
        match found {
            Ok(book) if kept.book == book || is_expendable(&book) => {
                *kept = KeptFile { book, stamp }
            }
            _ => kept.stamp = None,
        }
    }

    /// Reads the journal again. It becomes ours if it `is_expendable`, and is otherwise offered.
    pub fn review_journal(
        &mut self,
        files: &dyn FileSystem,
        is_expendable: impl Fn(&Sketchbook) -> bool,
    ) {
        let path = self.journal_path();
        let stamp = FileStamp::of(&files.resolve(&path));
        let is_ours = stamp.is_some()
            && read_journal(files, &path).is_ok_and(|journal| is_expendable(&journal.book));
        if is_ours {
            self.own_journal = stamp;
            self.orphan = None;
        } else {
            self.own_journal = None;
            self.orphan = files.has_source(&path).then_some(path);
        }
    }

    /// The journal that another run left.
    pub fn orphan(&self) -> Option<&Path> {
        self.orphan.as_deref()
    }

    /// The message that offers another run's journal to the user.
    pub fn recovery_offer(&self) -> Option<String> {
        let path = self.orphan()?.display();
        Some(format!(
            "{path} holds strokes that were never kept. :recover brings them back."
        ))
    }

    /// Reads the `named` journal or file of sketches, or else the journal that was offered.
    pub fn read_for_recovery(
        &self,
        files: &dyn FileSystem,
        named: Option<&Path>,
    ) -> Result<SketchJournal> {
        match named.or(self.orphan()) {
            Some(path) => read_journal(files, path),
            None => Err(Diagnostic::error("there is nothing to recover")),
        }
    }

    /// Removes the other run's journal, once what it held has been recovered and kept.
    pub fn remove_orphan(&mut self) {
        if let Some(path) = self.orphan.take() {
            // One that stays behind does no harm.
            _ = fs::remove_file(path);
        }
    }

    /// Makes the journal hold `book`. If another run's journal had to be moved aside, returns where to.
    pub fn update_journal(
        &mut self,
        files: &dyn FileSystem,
        book: &Sketchbook,
    ) -> Result<Option<PathBuf>> {
        if files.is_replay() {
            return Ok(None);
        }
        let path = self.journal_path();
        let journaled = self.journaled.take();
        let found = FileStamp::of(&path);
        let is_ours = found.is_some() && found == self.own_journal;
        if self.is_kept(book) {
            if is_ours {
                // One that stays behind is offered back in vain, and that is all.
                _ = fs::remove_file(&path);
            }
            self.move_orphan_back();
            return Ok(None);
        }

        let moved_to = if found.is_some() && !is_ours {
            Some(self.move_orphan_aside()?)
        } else {
            None
        };
        let additions = match journaled {
            Some(journaled) if is_ours => journal::additions(&journaled, book),
            _ => None,
        };
        let written = match additions {
            Some(lines) => append(&lines, &path),
            None => write(&journal::text(book, self.kept()?), &path),
        };
        self.own_journal = FileStamp::of(&path);
        written.map_err(|error| write_error(error, &path))?;
        self.journaled = Some(book.clone());
        Ok(moved_to)
    }

    fn move_orphan_aside(&mut self) -> Result<PathBuf> {
        let path = self.journal_path();
        let aside = unused_name(&self.path.with_extension("").to_string_lossy(), "journal");
        fs::rename(&path, &aside).map_err(|error| write_error(error, &path))?;
        self.orphan = Some(aside.clone());
        Ok(aside)
    }

    /// Gives the journal's usual name, if it is free, back to the other run's. The next start then offers it.
    fn move_orphan_back(&mut self) {
        let path = self.journal_path();
        if let Some(aside) = &self.orphan
            && !path.exists()
            && fs::rename(aside, &path).is_ok()
        {
            self.orphan = Some(path);
        }
    }

    /// Writes the file. Returns what to tell the user, if the old one had been edited by hand.
    pub fn keep(&mut self, files: &dyn FileSystem, book: &Sketchbook) -> Result<Option<String>> {
        let old_book = self.kept()?;
        let replaceable = self.kept.as_ref().and_then(|kept| kept.stamp);
        let found = FileStamp::of(&self.path);
        if found.is_some() && found != replaceable {
            let error = Diagnostic::error("something else has changed this file since it was read");
            return Err(error.in_file(&self.path).hint(format!(
                "move the file away, or take its strokes into this run with `:recover {}`; then :keep again",
                self.path.display()
            )));
        }
        remove_leftovers(&self.path);
        remove_leftovers(&self.journal_path());
        let notice = hand_edits::copy_aside(&self.path, &old_book.text())?;
        write(&book.text(), &self.path).map_err(|error| write_error(error, &self.path))?;
        self.kept = Some(KeptFile {
            book: book.clone(),
            stamp: FileStamp::of(&self.path),
        });
        self.update_journal(files, book)?;
        Ok(notice)
    }

    /// Writes `book` for another run to open, if what the file holds `is_expendable`.
    pub fn write_copy(
        &self,
        files: &dyn FileSystem,
        book: &Sketchbook,
        is_expendable: impl Fn(&Sketchbook) -> bool,
    ) -> Result<()> {
        if !is_expendable(&read_book(files, &self.path)?) {
            let error = Diagnostic::error("this file holds other sketches").in_file(&self.path);
            return Err(error.hint("save under another name, or replace them with `:save!`"));
        }
        write(&book.text(), &self.path).map_err(|error| write_error(error, &self.path))
    }
}

fn read_journal(files: &dyn FileSystem, path: &Path) -> Result<SketchJournal> {
    parse_source(files, path, MAX_FILE_BYTES, SketchJournal::parse)
}

/// Reads a file of sketches. A missing file holds nothing.
fn read_book(files: &dyn FileSystem, path: &Path) -> Result<Sketchbook> {
    if !files.has_source(path) {
        return Ok(Sketchbook::default());
    }
    parse_source(files, path, MAX_FILE_BYTES, Sketchbook::parse)
}

/// Replaces a file, unless `text` is too large to be read again.
fn write(text: &str, path: &Path) -> io::Result<()> {
    if text.len() as u64 > MAX_FILE_BYTES {
        let cause = format!("it would be over the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(io::Error::other(cause));
    }
    atomic_write::write(path, text.as_bytes())
}

fn append(lines: &str, path: &Path) -> io::Result<()> {
    let mut file = fs::OpenOptions::new().append(true).open(path)?;
    file.write_all(lines.as_bytes())?;
    file.sync_data()
}

fn write_error(error: io::Error, path: &Path) -> Diagnostic {
    Diagnostic::error(format!("cannot write it: {error}"))
        .in_file(path)
        .hint("the strokes are still in memory; :keep tries again")
}
