//! Taking the terminal over, and giving it back however the program ends.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use ratatui::crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use ratatui::crossterm::terminal::{
    EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
};
use ratatui::crossterm::{cursor, execute, style};

use crate::base::platform::{self, NULL_DEVICE, RealStderr};

pub use crate::base::platform::has_input;

/// Whether the console has the terminal. It is changed and read under the lock of standard output.
/// That lock can be taken again by the thread that holds it, so a panic in the middle of a draw can
/// still restore.
static IS_OURS: AtomicBool = AtomicBool::new(false);
static REAL_STDERR: OnceLock<RealStderr> = OnceLock::new();

/// Where the history, the journals and the drivers' log are kept.
pub fn state_folder() -> Option<PathBuf> {
    let folder = dirs::state_dir()
        .or_else(dirs::data_local_dir)?
        .join("inkloop");
    std::fs::create_dir_all(&folder).ok().map(|()| folder)
}

/// Restores the terminal when dropped.
pub struct TerminalGuard;

impl TerminalGuard {
    /// Switches to raw mode and the alternate screen, and diverts standard error to a log.
    pub fn take_over() -> io::Result<Self> {
        platform::restore_terminal_on_abort(&IS_OURS, leave_screen)?;

        // Graphics drivers print to standard error, which would land on top of the console.
        let log = state_folder()
            .and_then(|folder| File::create(folder.join("stderr.log")).ok())
            .map_or_else(|| File::create(NULL_DEVICE), Ok)?;
        _ = REAL_STDERR.set(RealStderr::divert_to(&log)?);
        IS_OURS.store(true, Ordering::SeqCst);
        let guard = Self;
        enable_raw_mode()?;
        execute!(io::stdout(), EnterAlternateScreen, EnableBracketedPaste)?;
        Ok(guard)
    }
}

impl Drop for TerminalGuard {
    fn drop(&mut self) {
        restore();
    }
}

/// Runs `draw`, unless the terminal has been given back.
pub fn while_ours<T>(draw: impl FnOnce() -> T) -> Option<T> {
    let _lock = io::stdout().lock();
    IS_OURS.load(Ordering::SeqCst).then(draw)
}

/// Stops using a terminal that has gone. What drivers print goes on into the log.
pub fn abandon() {
    IS_OURS.store(false, Ordering::SeqCst);
}

/// Writes the escape sequences that undo those of [`TerminalGuard::take_over`].
fn leave_screen(out: &mut impl io::Write) -> io::Result<()> {
    execute!(
        out,
        DisableBracketedPaste,
        style::ResetColor,
        LeaveAlternateScreen,
        cursor::Show
    )
}

/// Gives the terminal back. Each step is tried even if another fails, since the terminal may be
/// gone.
pub fn restore() {
    let mut out = io::stdout().lock();
    if IS_OURS.swap(false, Ordering::SeqCst) {
        _ = leave_screen(&mut out);
        _ = disable_raw_mode();
        _ = REAL_STDERR.get().map(RealStderr::restore);
    }
}
