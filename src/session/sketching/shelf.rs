//! Where sketches are kept: a file beside the first input, and a journal of what is not yet in it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::journal::{self, Journal};
use crate::assets::atomic_write::{self, remove_leftovers};
use crate::assets::file_stamp::FileStamp;
use crate::assets::files::{FileSystem, parse_source};
use crate::assets::output_paths::unused_name;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::scene::sketches::Sketchbook;
use crate::session::hand_edits;

const MAX_FILE_BYTES: u64 = 1 << 28;

pub struct SketchStore {
    pub path: PathBuf,
    /// What the file holds, and the file as it was then. `None` until it has been read.
    kept: Option<(Sketchbook, Option<FileStamp>)>,
    /// The journal as we left it. Any other is not ours to replace.
    own_journal: Option<FileStamp>,
    /// What that holds, unless a write to it failed.
    noted: Option<Sketchbook>,
    /// A journal that another run left, wherever that is by now.
    orphan: Option<PathBuf>,
}

fn read_journal(files: &dyn FileSystem, path: &Path) -> Result<Journal> {
    parse_source(files, path, MAX_FILE_BYTES, Journal::parse)
}

/// A missing file holds nothing.
fn read_book(files: &dyn FileSystem, path: &Path) -> Result<Sketchbook> {
    let read = || parse_source(files, path, MAX_FILE_BYTES, Sketchbook::parse);
    files
        .has_source(path)
        .then(read)
        .unwrap_or(Ok(Sketchbook::default()))
}

fn failed_write(error: io::Error, path: &Path) -> Diagnostic {
    let error = Diagnostic::error(format!("cannot write it: {error}"));
    error
        .in_file(path)
        .hint("the strokes are still in memory; :keep tries again")
}

fn write(text: &str, path: &Path) -> io::Result<()> {
    if text.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other(format!(
            "it would be over the limit of {} MiB",
            MAX_FILE_BYTES >> 20
        )));
    }
    atomic_write::write(path, text.as_bytes())
}

fn append(lines: &str, path: &Path) -> io::Result<()> {
    let mut file = fs::OpenOptions::new().append(true).open(path)?;
    file.write_all(lines.as_bytes())?;
    file.sync_data()
}

impl SketchStore {
    pub fn beside(first_input: Option<&PathBuf>) -> Self {
        let path = first_input
            .map_or(Path::new("demo"), PathBuf::as_path)
            .with_extension("sketches.ron");
        Self {
            path,
            kept: None,
            own_journal: None,
            noted: None,
            orphan: None,
        }
    }

    fn journal(&self) -> PathBuf {
        self.path.with_extension("journal")
    }

    /// The first time that it works, this returns what the file holds.
    pub fn open(&mut self, files: &dyn FileSystem) -> Result<Option<Sketchbook>> {
        if self.kept.is_some() {
            return Ok(None);
        }
        let stamp = FileStamp::of(&files.resolve(&self.path));
        let book = read_book(files, &self.path)?;
        self.review_journal(files, |noted| noted.sketches == book.sketches);
        self.kept = Some((book.clone(), stamp));
        Ok(Some(book))
    }

    /// Looks at the file again. From then on it may be replaced, if what it holds `is_expendable`.
    pub fn review_file(
        &mut self,
        files: &dyn FileSystem,
        is_expendable: impl Fn(&Sketchbook) -> bool,
    ) {
        let stamp = FileStamp::of(&files.resolve(&self.path));
        let known = |found: &Sketchbook| {
            self.kept().is_ok_and(|kept| kept == found) || is_expendable(found)
        };
        let found = read_book(files, &self.path).ok().filter(known);
        self.kept = self
            .kept
            .take()
            .map(|(kept, _)| found.map_or((kept, None), |found| (found, stamp)));
    }

    /// Looks at the journal as it is now. It becomes ours if what it holds `is_expendable`, and is otherwise offered.
    pub fn review_journal(
        &mut self,
        files: &dyn FileSystem,
        is_expendable: impl Fn(&Sketchbook) -> bool,
    ) {
        let journal = self.journal();
        self.own_journal = FileStamp::of(&files.resolve(&journal)).filter(|_| {
            read_journal(files, &journal).is_ok_and(|noted| is_expendable(&noted.book))
        });
        self.orphan = (self.own_journal.is_none() && files.has_source(&journal)).then_some(journal);
    }

    /// What the file holds. It fails while that cannot be read, since drawing would then lead to replacing it.
    pub fn kept(&self) -> Result<&Sketchbook> {
        let unread = || {
            Diagnostic::error("nothing can be drawn until this file can be read")
                .in_file(&self.path)
        };
        self.kept.as_ref().map(|(book, _)| book).ok_or_else(unread)
    }

    pub fn orphan(&self) -> Option<&Path> {
        self.orphan.as_deref()
    }

    pub fn offer(&self) -> Option<String> {
        self.orphan.as_ref().map(|path| {
            format!(
                "{} holds strokes that were never kept. :recover brings them back.",
                path.display()
            )
        })
    }

    /// From the journal that was offered, unless another is named.
    pub fn recover(&self, files: &dyn FileSystem, named: Option<&Path>) -> Result<Journal> {
        read_journal(
            files,
            named
                .or(self.orphan.as_deref())
                .ok_or_else(|| Diagnostic::error("there is nothing to recover"))?,
        )
    }

    /// For when what it held has been recovered and kept.
    pub fn forget_orphan(&mut self) {
        // One that stays behind does no harm.
        _ = self.orphan.take().map(fs::remove_file);
    }

    pub fn is_kept(&self, book: &Sketchbook) -> bool {
        self.kept
            .as_ref()
            .is_none_or(|(kept, _)| kept.sketches == book.sketches)
    }

    /// Brings the journal up to date. That of another run is first moved out of the way, and then it returns where to.
    pub fn note(&mut self, files: &dyn FileSystem, book: &Sketchbook) -> Result<Option<PathBuf>> {
        if files.is_replay() {
            return Ok(None);
        }
        let (journal, noted) = (self.journal(), self.noted.take());
        let found = FileStamp::of(&journal);
        let is_ours = found.is_some() && found == self.own_journal;
        if self.is_kept(book) {
            // One that stays behind is offered back in vain, and that is all.
            _ = is_ours.then(|| fs::remove_file(&journal));
            // With nothing of ours to hold, the place goes back to the journal that the next start must offer.
            if self
                .orphan
                .as_ref()
                .is_some_and(|aside| !journal.exists() && fs::rename(aside, &journal).is_ok())
            {
                self.orphan = Some(journal);
            }
            return Ok(None);
        }
        let aside = (found.is_some() && !is_ours)
            .then(|| self.move_aside())
            .transpose()?;
        let written = match noted
            .filter(|_| is_ours)
            .and_then(|noted| journal::additions(&noted, book))
        {
            Some(lines) => append(&lines, &journal),
            None => write(&journal::text(book, self.kept()?), &journal),
        };
        (self.own_journal, self.noted) = (
            FileStamp::of(&journal),
            written.is_ok().then(|| book.clone()),
        );
        written
            .map(|()| aside)
            .map_err(|error| failed_write(error, &journal))
    }

    fn move_aside(&mut self) -> Result<PathBuf> {
        let (journal, aside) = (
            self.journal(),
            unused_name(&self.path.with_extension("").to_string_lossy(), "journal"),
        );
        fs::rename(&journal, &aside).map_err(|error| failed_write(error, &journal))?;
        Ok(self.orphan.insert(aside).clone())
    }

    /// Writes the file. Returns what to tell the user, if the old one had been edited by hand.
    pub fn keep(&mut self, files: &dyn FileSystem, book: &Sketchbook) -> Result<Option<String>> {
        self.kept()?;
        if FileStamp::of(&self.path).is_some_and(|now| {
            self.kept
                .as_ref()
                .is_some_and(|(_, then)| *then != Some(now))
        }) {
            let error = Diagnostic::error("something else has changed this file since it was read")
                .in_file(&self.path);
            return Err(error.hint(format!(
                "move it away, or take its strokes in with `:recover {}`; then :keep again",
                self.path.display()
            )));
        }
        [&self.path, &self.journal()]
            .into_iter()
            .for_each(|path| remove_leftovers(path));
        let notice = hand_edits::copy_aside(&self.path, &self.kept()?.text())?;
        write(&book.text(), &self.path).map_err(|error| failed_write(error, &self.path))?;
        self.kept = Some((book.clone(), FileStamp::of(&self.path)));
        self.note(files, book).map(|_| notice)
    }

    /// Writes `book` where another run will look for it, unless that would replace what `is_expendable` refuses.
    pub fn deposit(
        &self,
        files: &dyn FileSystem,
        book: &Sketchbook,
        is_expendable: impl Fn(&Sketchbook) -> bool,
    ) -> Result<()> {
        if !is_expendable(&read_book(files, &self.path)?) {
            let error = Diagnostic::error("this file holds other sketches").in_file(&self.path);
            return Err(error.hint("save under another name, or replace them with `:save!`"));
        }
        write(&book.text(), &self.path).map_err(|error| failed_write(error, &self.path))
    }
}
