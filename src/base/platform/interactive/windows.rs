//! Sockets, signals, the terminal and MIDI on Windows.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::Context;
use filedescriptor::{FileDescriptor, StdioDescriptor};
use midir::{MidiInput, MidiInputConnection};

use super::ProcessSignal;

pub use uds_windows::{UnixListener, UnixStream};

pub const NULL_DEVICE: &str = "NUL";

/// It inherits the permissions of the user's profile, which keep other users out.
pub fn private_folder() -> anyhow::Result<PathBuf> {
    let local = dirs::data_local_dir().context("this user has no folder for application data")?;
    let folder = local.join("inkloop").join("sockets");
    fs::create_dir_all(&folder)
        .with_context(|| format!("{}: cannot make the folder", folder.display()))?;
    Ok(folder)
}

/// A folder itself cannot be locked.
pub fn lock_file(folder: &Path) -> io::Result<File> {
    File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(folder.join("lock"))
}

pub fn listen(path: &Path) -> io::Result<UnixListener> {
    UnixListener::bind(path)
}

/// Ctrl+C and Ctrl+Break.
pub fn catch_signals() -> io::Result<impl Iterator<Item = ProcessSignal> + Send> {
    let (sender, signals) = crossbeam_channel::unbounded();
    ctrlc::set_handler(move || _ = sender.send(ProcessSignal::Stop)).map_err(io::Error::other)?;
    Ok(signals.into_iter())
}

/// An abort on Windows runs no handler.
pub fn write_on_abort(_file: Arc<File>, _line: String, _message: String) -> io::Result<()> {
    Ok(())
}

/// An abort on Windows runs no handler. The escapes must not even be written to a buffer, since
/// crossterm may then act on the console instead.
pub fn restore_terminal_on_abort(
    _is_needed: &'static AtomicBool,
    _write_escapes: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
) -> io::Result<()> {
    Ok(())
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

/// The console gives key events, and no bytes.
pub fn read_terminal(_wait: Duration) -> Option<Vec<u8>> {
    None
}

/// The system's MIDI has no virtual ports.
pub fn offer_midi_port(
    _client: MidiInput,
    _name: &str,
    _on_message: impl FnMut(u64, &[u8], &mut ()) + Send + 'static,
) -> Option<MidiInputConnection<()>> {
    None
}
