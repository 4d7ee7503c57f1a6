//! Names and folders for the files that inkloop writes.

use std::path::{Path, PathBuf};

use anyhow::Context;

/// Makes the folder that `path` is in.
pub fn make_folder_for(path: &Path) -> anyhow::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)
        .with_context(|| format!("{}: cannot make the folder", folder.display()))
}

/// The context of an error in writing `path`.
pub fn cannot_write(path: &Path) -> String {
    format!("{}: cannot write it", path.display())
}

/// The first of `stem.extension`, `stem-2.extension` and so on that does not exist.
pub fn unused_name(stem: &str, extension: &str) -> PathBuf {
    let name = |number: u32| {
        if number == 1 {
            format!("{stem}.{extension}")
        } else {
            format!("{stem}-{number}.{extension}")
        }
    };
    (1..)
        .map(name)
        .map(PathBuf::from)
        .find(|path| path.symlink_metadata().is_err())
        .unwrap_or_default()
}
