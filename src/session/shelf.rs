//! Where sketches are kept: a file beside the first input, and a journal of what is not yet in it.

use std::path::{Path, PathBuf};

use super::save::write_whole;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::export::unused_name;
use crate::scene::sketches::Sketchbook;
use crate::stamp::Stamp;

const MAX_FILE_BYTES: u64 = 1 << 28;

pub struct Shelf {
    pub path: PathBuf,
    /// What the file holds, and the file as it was then. `None` until it has been read.
    kept: Option<(Sketchbook, Option<Stamp>)>,
    /// A journal that an earlier run left, wherever that is by now.
    orphan: Option<PathBuf>,
}

fn read(path: &Path) -> Result<Sketchbook> {
    Sketchbook::parse(&Source::read(path, MAX_FILE_BYTES)?)
}

fn write(book: &Sketchbook, path: &Path) -> Result<()> {
    write_whole(&path.canonicalize().unwrap_or(path.into()), &book.text()).map_err(|error| {
        Diagnostic::error(format!("cannot write it: {error}"))
            .in_file(path)
            .hint("the strokes are still in memory; :keep tries again")
    })
}

impl Shelf {
    pub fn beside(first_input: Option<&PathBuf>) -> Self {
        let path = first_input.map_or(Path::new("demo"), PathBuf::as_path).with_extension("sketches.ron");
        Self { path, kept: None, orphan: None }
    }

    fn journal(&self) -> PathBuf {
        self.path.with_extension("journal")
    }

    /// The first time that it works, this returns what the file holds. A missing file holds nothing.
    pub fn open(&mut self) -> Result<Option<Sketchbook>> {
        if self.kept.is_some() {
            return Ok(None);
        }
        let stamp = Stamp::of(&self.path);
        let book = if stamp.is_some() { read(&self.path)? } else { Sketchbook::default() };
        self.orphan = Some(self.journal())
            .filter(|journal| journal.exists() && read(journal).ok().as_ref() != Some(&book));
        self.kept = Some((book.clone(), stamp));
        Ok(Some(book))
    }

    /// Fails while the file cannot be read, since drawing would then lead to replacing it.
    pub fn check_is_open(&self) -> Result<()> {
        self.kept.as_ref().map(drop).ok_or_else(|| {
            Diagnostic::error("nothing can be drawn until this file can be read").in_file(&self.path)
        })
    }

    pub fn offer(&self) -> Option<String> {
        self.orphan.as_ref().map(|path| {
            format!("{} holds strokes that were never kept. :recover brings them back.", path.display())
        })
    }

    pub fn recover(&self) -> Result<Sketchbook> {
        read(self.orphan.as_ref().ok_or_else(|| Diagnostic::error("there is nothing to recover"))?)
    }

    /// The journal of this run takes over from the one that was recovered.
    pub fn forget_orphan(&mut self) {
        if let Some(moved) = self.orphan.take().filter(|path| *path != self.journal()) {
            // One that stays behind does no harm.
            _ = std::fs::remove_file(moved);
        }
    }

    pub fn is_kept(&self, book: &Sketchbook) -> bool {
        self.kept.as_ref().is_none_or(|(kept, _)| kept == book)
    }

    /// Brings the journal up to date. That of an earlier run is first moved out of the way.
    pub fn note(&mut self, book: &Sketchbook) -> Result<()> {
        let journal = self.journal();
        let is_ours = self.kept.is_some() && self.orphan.as_ref() != Some(&journal);
        if self.is_kept(book) {
            if is_ours {
                // One that stays behind is offered back in vain, and that is all.
                _ = std::fs::remove_file(journal);
            }
            return Ok(());
        }
        if !is_ours {
            let aside = unused_name(&self.path.with_extension("").to_string_lossy(), "journal");
            std::fs::rename(&journal, &aside).map_err(|error| {
                Diagnostic::error(format!("cannot move it aside: {error}")).in_file(&journal)
            })?;
            self.orphan = Some(aside);
        }
        write(book, &journal)
    }

    pub fn keep(&mut self, book: &Sketchbook) -> Result<()> {
        self.check_is_open()?;
        if Stamp::of(&self.path)
            .is_some_and(|now| self.kept.as_ref().is_some_and(|(_, then)| *then != Some(now)))
        {
            let error = Diagnostic::error("something else has changed this file since it was read")
                .in_file(&self.path);
            return Err(error.hint("move it away, and :keep again"));
        }
        write(book, &self.path)?;
        self.kept = Some((book.clone(), Stamp::of(&self.path)));
        self.note(book)
    }
}
