//! Files that appear whole or not at all. Each is written as a draft beside its target, and then renamed.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::assets::checksum;
use crate::base::platform;

/// Every draft has this in its name.
const DRAFT_MARK: &str = ".inkloop-draft-";

/// A file that is being written. Dropping it before [`Self::commit`] leaves the target as it was.
pub struct AtomicFile {
    draft: NamedTempFile,
    target: PathBuf,
}

impl AtomicFile {
    /// Starts a draft for `path`. If `path` is a symbolic link, the file that it leads to is the target.
    pub fn create(path: &Path) -> io::Result<Self> {
        let target = resolve_links(path);
        let old_permissions = target
            .metadata()
            .ok()
            .map(|metadata| metadata.permissions());
        if old_permissions
            .as_ref()
            .is_some_and(fs::Permissions::readonly)
        {
            return Err(io::Error::new(
                io::ErrorKind::PermissionDenied,
                "it is read-only",
            ));
        }
        let created = platform::ordinary_files()
            .prefix(&draft_prefix(&target))
            .tempfile_in(folder_of(&target));
        // The error is rebuilt from its kind, because the draft's name would only puzzle the reader.
        let draft = created.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => io::Error::other("its folder does not exist"),
            kind => kind.into(),
        })?;
        // A private file stays private. Some file systems have no permissions, so a failure is ignored.
        if let Some(permissions) = old_permissions {
            _ = draft.as_file().set_permissions(permissions);
        }
        Ok(Self { draft, target })
    }

    /// The open draft.
    pub fn file(&self) -> &File {
        self.draft.as_file()
    }

    /// The draft's own path, for another program to write to.
    pub fn draft_path(&self) -> &Path {
        self.draft.path()
    }

    /// Puts the draft in the target's place.
    pub fn commit(self) -> io::Result<()> {
        self.file().sync_all()?;
        self.draft.persist(&self.target)?;
        Ok(())
    }
}

/// Writes `bytes` to `path`. A failure leaves the old file whole.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let atomic = AtomicFile::create(path)?;
    atomic.file().write_all(bytes)?;
    atomic.commit()
}

/// Removes the drafts of `path` that a killed run left. A draft that cannot be removed does no harm.
pub fn remove_leftovers(path: &Path) {
    let target = resolve_links(path);
    let prefix = draft_prefix(&target);
    let Ok(entries) = fs::read_dir(folder_of(&target)) else {
        return;
    };
    for entry in entries.flatten() {
        if entry.file_name().to_string_lossy().starts_with(&prefix) {
            _ = fs::remove_file(entry.path());
        }
    }
}

/// Whether a file with this name is the draft of another.
pub fn is_draft(file_name: &str) -> bool {
    file_name.starts_with('.') && file_name.contains(DRAFT_MARK)
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

fn resolve_links(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

/// How the names of a file's drafts start. A long name is cut to leave room for the rest, so a
/// checksum tells it from other names that start alike.
fn draft_prefix(target: &Path) -> String {
    let name = target.file_name().unwrap_or_default();
    let checksum = checksum::of_bytes(name.as_encoded_bytes());
    format!(".{:.50}{DRAFT_MARK}{checksum:.8}", name.to_string_lossy())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draft_that_is_dropped_changes_nothing_and_a_read_only_file_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a");
        write(&path, b"old").unwrap();
        AtomicFile::create(&path)
            .unwrap()
            .file()
            .write_all(b"new")
            .unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);

        let mut permissions = path.metadata().unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(&path, permissions).unwrap();
        assert_eq!(
            write(&path, b"new").unwrap_err().to_string(),
            "it is read-only"
        );
    }

    #[test]
    fn leftovers_of_a_name_that_starts_alike_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let [first, second] = ["1", "2"].map(|end| folder.path().join("n".repeat(60) + end));
        let drafts = [&first, &second].map(|path| AtomicFile::create(path).unwrap());
        remove_leftovers(&first);
        assert_eq!(
            drafts.each_ref().map(|draft| draft.draft_path().exists()),
            [false, true]
        );
    }
}
