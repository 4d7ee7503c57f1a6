//! Windows 10 and later, which has Unix sockets. `unix.rs` says what each item is for.

use std::fs::{File, Metadata};
use std::io;
use std::os::windows::fs::MetadataExt;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

#[cfg(test)]
pub use std::os::windows::fs::symlink_file as symlink;

/// The file's index would be better, but stable Rust does not give it.
pub fn identity(file: &Metadata) -> u64 {
    file.creation_time()
}

pub fn last_change(file: &Metadata) -> Duration {
    file.modified()
        .ok()
        .and_then(|time| time.duration_since(UNIX_EPOCH).ok())
        .unwrap_or_default()
}

/// A new file takes its folder's permissions anyway.
pub fn ordinary_files<'a>() -> tempfile::Builder<'a, 'a> {
    tempfile::Builder::new()
}

pub fn shield_from_terminal_signals(command: &mut Command) {
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
}

pub fn names_descriptor(_path: &Path) -> bool {
    false
}

pub fn open_stream(path: &Path) -> io::Result<File> {
    File::options().write(true).open(path)
}

/// A name on Windows is Unicode, so other bytes can name no file.
pub fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    String::from_utf8_lossy(&bytes).into_owned().into()
}
