//! The one way to read a user's files: the [`FileSystem`] trait, for the disk and for takes.
//!
//! Text files (scripts, scenes, shaders and sketches) are read through the trait, because a take
//! stores them. Models, pictures and sounds stay on the disk, and [`FileSystem::resolve`] says where.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::base::diagnostic::{Diagnostic, Result, SourceText};
use crate::base::raw_text;

/// The contents of text files, by their paths as the user wrote them.
pub type Texts = BTreeMap<String, String>;

/// Where a session finds the files that its inputs name. Paths are given as the user wrote them.
pub trait FileSystem: Send + Sync {
    /// Reads a text file of at most `max_bytes`.
    fn read_source(&self, path: &Path, max_bytes: u64) -> Result<Arc<SourceText>>;

    /// Whether there is a text file at `path`.
    fn has_source(&self, path: &Path) -> bool;

    /// Reports that the text of `path` was refused, so that no take stores it.
    fn reject_source(&self, _path: &Path) {}

    /// The folder that relative paths start from. It is empty for the working folder.
    fn folder(&self) -> &Path {
        Path::new("")
    }

    /// Whether a take is being replayed. A replay writes nothing, and its inputs do not count as
    /// typed by the user.
    fn is_replay(&self) -> bool {
        false
    }

    /// Where `path` is on the disk.
    fn resolve(&self, path: &Path) -> PathBuf {
        self.folder().join(path)
    }
}

/// The disk, as seen from the working folder.
pub struct Disk;

impl FileSystem for Disk {
    fn read_source(&self, path: &Path, max_bytes: u64) -> Result<Arc<SourceText>> {
        check_link_target(path)?;
        Ok(SourceText::decode(path, &read_bytes(path, max_bytes)?))
    }

    fn has_source(&self, path: &Path) -> bool {
        path.exists()
    }
}

/// The disk, with some of its text files replaced by what an editor has not saved yet.
#[derive(Clone, Default)]
pub struct DraftDisk {
    /// By the file's canonical path.
    drafts: BTreeMap<PathBuf, Arc<str>>,
}

impl DraftDisk {
    /// The same for every name of one file.
    pub fn key_of(path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| path.into())
    }

    pub fn draft(&self, path: &Path) -> Option<&Arc<str>> {
        if self.drafts.is_empty() {
            return None;
        }
        self.drafts.get(&Self::key_of(path))
    }

    /// Replaces a file's text. `None` goes back to the disk's.
    pub fn set_draft(&mut self, path: &Path, text: Option<Arc<str>>) {
        match text {
            Some(text) => self.drafts.insert(Self::key_of(path), text),
            None => self.drafts.remove(&Self::key_of(path)),
        };
    }
}

impl FileSystem for DraftDisk {
    fn read_source(&self, path: &Path, max_bytes: u64) -> Result<Arc<SourceText>> {
        match self.draft(path) {
            Some(text) if text.len() as u64 > max_bytes => Err(too_large(path, max_bytes)),
            Some(text) => Ok(SourceText::decode(path, text.as_bytes())),
            None => Disk.read_source(path, max_bytes),
        }
    }

    fn has_source(&self, path: &Path) -> bool {
        self.draft(path).is_some() || Disk.has_source(path)
    }
}

/// The disk with its drafts, and a record of each text that was read and not rejected.
#[derive(Default)]
pub struct RecordingDisk {
    disk: DraftDisk,
    texts: Mutex<Texts>,
}

impl RecordingDisk {
    pub fn new(disk: DraftDisk) -> Self {
        Self {
            disk,
            texts: Mutex::default(),
        }
    }

    /// Returns the record, and starts an empty one.
    pub fn take_texts(&self) -> Texts {
        std::mem::take(&mut self.texts.lock())
    }
}

impl FileSystem for RecordingDisk {
    fn read_source(&self, path: &Path, max_bytes: u64) -> Result<Arc<SourceText>> {
        let source = self.disk.read_source(path, max_bytes)?;
        let name = raw_text::from_path(path);
        self.texts.lock().insert(name, source.text.clone());
        Ok(source)
    }

    fn has_source(&self, path: &Path) -> bool {
        self.disk.has_source(path)
    }

    fn reject_source(&self, path: &Path) {
        self.texts.lock().remove(&raw_text::from_path(path));
    }
}

/// The files of a take that is replayed.
pub struct TakeFiles {
    /// The only text files that exist.
    pub texts: Texts,
    /// Where the models, pictures and sounds are. It is empty for the working folder.
    pub folder: PathBuf,
}

impl FileSystem for TakeFiles {
    fn read_source(&self, path: &Path, _max_bytes: u64) -> Result<Arc<SourceText>> {
        match self.texts.get(&raw_text::from_path(path)) {
            Some(text) => Ok(SourceText::new(path.display().to_string(), text)),
            None => Err(Diagnostic::error("the take does not hold this file").in_file(path)),
        }
    }

    fn has_source(&self, path: &Path) -> bool {
        self.texts.contains_key(&raw_text::from_path(path))
    }

    fn folder(&self) -> &Path {
        &self.folder
    }

    fn is_replay(&self) -> bool {
        true
    }
}

/// Reads a text file and gives it to `parse`. A take stores the text only if that succeeds.
pub fn parse_source<T>(
    files: &dyn FileSystem,
    path: &Path,
    max_bytes: u64,
    parse: impl FnOnce(&Arc<SourceText>) -> Result<T>,
) -> Result<T> {
    let source = files.read_source(path, max_bytes)?;
    parse(&source).inspect_err(|_| files.reject_source(path))
}

/// Reads a regular file of at most `limit` bytes from the disk.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let cannot_read = |cause: &dyn fmt::Display| {
        Diagnostic::error(format!("cannot read it: {cause}")).in_file(path)
    };
    let metadata = std::fs::metadata(path).map_err(|error| cannot_read(&error))?;
    if !metadata.is_file() {
        return Err(cannot_read(&"it is not a regular file"));
    }
    if metadata.len() > limit {
        return Err(too_large(path, limit));
    }
    std::fs::read(path).map_err(|error| cannot_read(&error))
}

pub fn too_large(path: &Path, limit: u64) -> Diagnostic {
    let message = format!(
        "cannot read it: it is larger than the limit of {} MiB",
        limit >> 20
    );
    Diagnostic::error(message).in_file(path)
}

/// Refuses a symbolic link to a file of another kind. Otherwise a link named `style.rhai` in someone's
/// project could have any file of the user's quoted in an error, or copied into a take.
fn check_link_target(path: &Path) -> Result<()> {
    let Ok(target) = path.canonicalize() else {
        return Ok(());
    };
    let extension = |path: &Path| path.extension().unwrap_or_default().to_ascii_lowercase();
    if extension(&target) == extension(path) {
        return Ok(());
    }
    let cause = format!(
        "cannot read it: it is a link to {}, which is not a .{} file",
        target.display(),
        extension(path).display()
    );
    Err(Diagnostic::error(cause).in_file(path))
}
