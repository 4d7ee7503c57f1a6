//! Files that appear whole or not at all: each is written beside its place, and then renamed.

use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::platform;

/// The folder of a file, and how the names of its drafts start.
fn drafts_of(path: &Path) -> (&Path, String) {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    (folder, format!(".{:.50}.inkloop-draft-", path.file_name().unwrap_or_default().to_string_lossy()))
}

/// It is removed if it is dropped before [`finish`].
pub fn begin(path: &Path) -> io::Result<NamedTempFile> {
    let (folder, prefix) = drafts_of(path);
    // The draft's own name would only puzzle the reader of the error.
    platform::ordinary_files().prefix(&prefix).tempfile_in(folder).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => io::Error::other("its folder does not exist"),
        kind => kind.into(),
    })
}

pub fn finish(draft: NamedTempFile, path: &Path) -> io::Result<()> {
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

/// A failure leaves the old file whole.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = begin(path)?;
    draft.as_file_mut().write_all(bytes)?;
    finish(draft, path)
}

/// Removes the drafts that a killed run left. One that stays does no harm.
pub fn remove_leftovers(path: &Path) {
    let (folder, prefix) = drafts_of(path);
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    for draft in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix)) {
        _ = std::fs::remove_file(draft.path());
    }
}
