//! Linux and macOS.

use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

#[cfg(test)]
pub use std::os::unix::fs::symlink;

/// Tells a file from another that has taken its name.
pub fn identity(file: &Metadata) -> u64 {
    file.ino()
}

/// Since 1970. Unlike the time of modification, no program can set it back.
pub fn last_change(file: &Metadata) -> Duration {
    Duration::new(
        file.ctime().try_into().unwrap_or(0),
        file.ctime_nsec().try_into().unwrap_or(0),
    )
}

/// Makes temporary files with the permissions of any new file. They would otherwise be private.
pub fn ordinary_files<'a>() -> tempfile::Builder<'a, 'a> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(Permissions::from_mode(0o666));
    builder
}

/// Keeps Ctrl+C and a closed terminal from ending a child, which this program then ends in its own time.
pub fn shield_from_terminal_signals(command: &mut Command) {
    command.process_group(0);
}

/// Whether `path` names one of this process's open files, as `/dev/stdout` does.
pub fn names_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|start| path.starts_with(start))
}

/// Opens a pipe, a device or a descriptor, to write after what it already has.
pub fn open_stream(path: &Path) -> io::Result<File> {
    // A duplicate shares its position with whatever else the program prints there.
    match path.to_str() {
        Some("/dev/stdout" | "/dev/fd/1") => Ok(rustix::io::dup(io::stdout())?.into()),
        Some("/dev/stderr" | "/dev/fd/2") => Ok(rustix::io::dup(io::stderr())?.into()),
        _ => File::options().append(true).open(path),
    }
}

/// The path that has these bytes.
pub fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    std::ffi::OsString::from_vec(bytes).into()
}
