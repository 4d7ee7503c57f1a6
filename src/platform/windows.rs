//! Windows 10 and later, which has Unix sockets. `unix.rs` says what each item is for.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::windows::fs::MetadataExt;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::Context;
use filedescriptor::{FileDescriptor, StdioDescriptor};
use midir::{MidiInput, MidiInputConnection};

use super::Signal;

#[cfg(test)]
pub use std::os::windows::fs::symlink_file as symlink;
pub use uds_windows::{UnixListener, UnixStream};

pub const NULL_DEVICE: &str = "NUL";

/// The file's index would be better, but stable Rust does not give it.
pub fn identity(file: &Metadata) -> u64 {
    file.creation_time()
}

pub fn last_change(file: &Metadata) -> Duration {
    file.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default()
}

/// A new file takes its folder's permissions anyway.
pub fn ordinary_files<'a>() -> tempfile::Builder<'a, 'a> {
    tempfile::Builder::new()
}

/// It inherits the permissions of the user's profile, which keep other users out.
pub fn private_folder() -> anyhow::Result<PathBuf> {
    let local = dirs::data_local_dir().context("this user has no folder for application data")?;
    let folder = local.join("inkloop").join("sockets");
    fs::create_dir_all(&folder).with_context(|| format!("{}: cannot make the folder", folder.display()))?;
    Ok(folder)
}

/// A folder itself cannot be locked.
pub fn lock_file(folder: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(folder.join("lock"))
}

pub fn listen(path: &Path) -> io::Result<UnixListener> {
    UnixListener::bind(path)
}

/// Ctrl+C and Ctrl+Break.
pub fn catch_signals() -> io::Result<impl Iterator<Item = Signal> + Send> {
    let (sender, signals) = crossbeam_channel::unbounded();
    ctrlc::set_handler(move || _ = sender.send(Signal::Stop)).map_err(io::Error::other)?;
    Ok(signals.into_iter())
}

/// An abort on Windows runs no handler.
pub fn write_on_abort(_file: Arc<File>, _line: String) -> io::Result<()> {
    Ok(())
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

/// No driver here is known to need it.
pub fn quieten_drivers() {}

pub struct RealStderr(FileDescriptor);

fn swap_stderr(new: &impl filedescriptor::AsRawFileDescriptor) -> io::Result<FileDescriptor> {
    FileDescriptor::redirect_stdio(new, StdioDescriptor::Stderr).map_err(io::Error::other)
}

impl RealStderr {
    pub fn divert_to(log: &File) -> io::Result<Self> {
        swap_stderr(log).map(Self)
    }

    pub fn restore(&self) -> io::Result<()> {
        // The log stays open, since a driver may have kept its handle.
        swap_stderr(&self.0).map(std::mem::forget)
    }
}

pub fn has_input(wait: Duration) -> Option<bool> {
    ratatui::crossterm::event::poll(wait).ok()
}

/// The system's MIDI has no virtual ports.
pub fn offer_midi_port(
    _client: MidiInput,
    _name: &str,
    _on_message: impl FnMut(u64, &[u8], &mut ()) + Send + 'static,
) -> Option<MidiInputConnection<()>> {
    None
}
