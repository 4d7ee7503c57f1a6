//! The code that differs between operating systems. `unix` and `windows` export the same names.

#[cfg(feature = "app")]
mod interactive;
pub mod memory;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(feature = "app")]
pub use interactive::*;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;
