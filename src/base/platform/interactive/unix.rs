//! Sockets, signals, the terminal and MIDI on Linux and macOS.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, ensure};
use midir::os::unix::VirtualInput;
use midir::{MidiInput, MidiInputConnection};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};
use signal_hook::consts::{SIGABRT, SIGHUP, SIGINT, SIGTERM};

use super::ProcessSignal;

pub use std::os::unix::net::{UnixListener, UnixStream};

pub const NULL_DEVICE: &str = "/dev/null";

/// A folder for sockets, which only its owner can enter.
pub fn private_folder() -> anyhow::Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let runtime = dirs::runtime_dir().filter(|folder| folder.is_dir());
    let folder = runtime.map_or_else(
        || std::env::temp_dir().join(format!("inkloop-{user}")),
        |folder| folder.join("inkloop"),
    );
    let made = DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&folder);
    let metadata = made
        .and_then(|()| folder.symlink_metadata())
        .with_context(|| format!("{}: cannot make the folder", folder.display()))?;
    let is_private = metadata.is_dir() && metadata.uid() == user && metadata.mode() & 0o077 == 0;
    ensure!(
        is_private,
        "{}: others can reach this folder, so it cannot hold the socket; remove it, or set XDG_RUNTIME_DIR",
        folder.display()
    );
    Ok(folder)
}

/// The file to lock for the whole of `folder`.
pub fn lock_file(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

/// Only its owner can connect.
pub fn listen(path: &Path) -> io::Result<UnixListener> {
    let listener = UnixListener::bind(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

/// From now on signals do not end the program. The iterator waits for each.
pub fn catch_signals() -> io::Result<impl Iterator<Item = ProcessSignal> + Send> {
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    let numbers = std::iter::from_fn(move || signals.forever().next());
    Ok(numbers.map(|number| {
        if number == SIGHUP {
            ProcessSignal::HangUp
        } else {
            ProcessSignal::Stop
        }
    }))
}

/// Runs `action` if the process aborts, as it does when memory or a stack runs out. Actions run
/// in the order in which they were added, and then the process ends.
///
/// # Safety
///
/// `action` must be async-signal-safe: it may neither lock nor allocate.
unsafe fn on_abort(action: impl Fn() + Send + Sync + 'static) -> io::Result<()> {
    let handler = move || {
        action();
        // SAFETY: both calls are async-signal-safe. The signal is blocked while its handler runs,
        // so the new one ends the process only after the last action.
        unsafe {
            libc::signal(SIGABRT, libc::SIG_DFL);
            libc::raise(SIGABRT);
        }
    };
    // SAFETY: the handler is async-signal-safe if `action` is.
    unsafe { signal_hook::low_level::register(SIGABRT, handler) }?;
    Ok(())
}

/// If the process aborts, appends `line` to `file` and prints `message` on standard error.
pub fn write_on_abort(file: Arc<File>, line: String, message: String) -> io::Result<()> {
    let write = move || {
        _ = rustix::io::write(&*file, line.as_bytes());
        _ = rustix::io::write(rustix::stdio::stderr(), message.as_bytes());
    };
    // SAFETY: the action only makes system calls.
    unsafe { on_abort(write) }
}

/// If the process aborts while `is_needed` is set, prints what `write_escapes` writes, and puts
/// back the terminal's modes and standard error as they are at this call.
pub fn restore_terminal_on_abort(
    is_needed: &'static AtomicBool,
    write_escapes: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
) -> io::Result<()> {
    let mut escapes = Vec::new();
    write_escapes(&mut escapes)?;
    let modes = tcgetattr(io::stdin())?;
    let stderr = rustix::io::fcntl_dupfd_cloexec(io::stderr(), 0)?;
    let restore = move || {
        if is_needed.swap(false, Ordering::SeqCst) {
            _ = rustix::io::write(rustix::stdio::stdout(), &escapes);
            _ = tcsetattr(rustix::stdio::stdin(), OptionalActions::Now, &modes);
            _ = rustix::stdio::dup2_stderr(&stderr);
        }
    };
    // SAFETY: the action only swaps an atomic and makes system calls.
    unsafe { on_abort(restore) }
}

/// Keeps drivers from printing errors about a desktop that is not there. Call it before any thread is started.
///
/// Mesa's layer that picks a default GPU asks Wayland, which prints an error if it has no runtime folder.
/// The layer stays on if the user has asked it for a device.
pub fn quieten_drivers() {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if dirs::runtime_dir().is_none() && !is_set("MESA_VK_DEVICE_SELECT") && !is_set("DRI_PRIME") {
        // SAFETY: there is no other thread yet that could read the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}

/// Where standard error went before it was diverted.
pub struct RealStderr(OwnedFd);

impl RealStderr {
    pub fn divert_to(log: &File) -> io::Result<Self> {
        let real = rustix::io::dup(io::stderr())?;
        rustix::stdio::dup2_stderr(log)?;
        Ok(Self(real))
    }

    pub fn restore(&self) -> io::Result<()> {
        Ok(rustix::stdio::dup2_stderr(&self.0)?)
    }
}

/// Whether a key has come within `wait`, or `None` if the terminal has gone. Asked then, crossterm would read for ever.
pub fn has_input(wait: Duration) -> Option<bool> {
    let stdin = io::stdin();
    let mut watched = [PollFd::new(&stdin, PollFlags::IN)];
    // A signal cuts the wait short, which does no harm.
    _ = poll(&mut watched, wait.try_into().ok().as_ref());
    let events = watched[0].revents();
    (!events.intersects(PollFlags::HUP | PollFlags::ERR | PollFlags::NVAL))
        .then_some(!events.is_empty())
}

/// The bytes that the terminal has sent, if any come within `wait`. It reads past the standard library's buffer.
pub fn read_terminal(wait: Duration) -> Option<Vec<u8>> {
    has_input(wait).filter(|&has_input| has_input)?;
    let mut bytes = [0; 256];
    let count = rustix::io::read(io::stdin(), &mut bytes)
        .ok()
        .filter(|&count| count > 0)?;
    Some(bytes[..count].to_vec())
}

/// A port that other programs can play into, until it is dropped.
pub fn offer_midi_port(
    client: MidiInput,
    name: &str,
    on_message: impl FnMut(u64, &[u8], &mut ()) + Send + 'static,
) -> Option<MidiInputConnection<()>> {
    client.create_virtual(name, on_message, ()).ok()
}
