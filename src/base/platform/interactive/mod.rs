//! What only the application needs of the operating system. `unix` and `windows` offer the same names.

mod desktop;
pub mod remedies;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;
#[cfg(all(unix, not(target_os = "macos")))]
mod x11;

pub use desktop::*;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// What the system may tell a running program.
#[derive(Clone, Copy, PartialEq)]
pub enum ProcessSignal {
    Stop,
    /// The terminal has gone.
    #[cfg_attr(
        windows,
        allow(dead_code, reason = "Windows ends a program together with its console")
    )]
    HangUp,
}
