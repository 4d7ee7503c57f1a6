//! What differs between X11, Wayland, macOS and Windows in windows and in MIDI.

use std::time::Duration;

use winit::event_loop::{ActiveEventLoop, EventLoopBuilder};
use winit::raw_window_handle::{
    HasDisplayHandle, HasWindowHandle, RawDisplayHandle, RawWindowHandle,
};
use winit::window::Window;

#[cfg(all(unix, not(target_os = "macos")))]
pub use super::x11::FocusKeeper;

/// The name of the MIDI port that other programs can play into. ALSA shows it after the client's
/// name, as `inkloop:in`. macOS shows the port's name alone.
pub const fn virtual_midi_port(is_macos: bool) -> &'static str {
    if is_macos { "inkloop" } else { "in" }
}

/// Waits between two looks at the list of MIDI ports.
///
/// CoreMIDI updates that list only from the run loop of the thread that first used it, so on macOS
/// this runs the calling thread's loop.
pub fn wait_for_midi_ports(wait: Duration) {
    let start = std::time::Instant::now();
    #[cfg(target_os = "macos")]
    {
        use core_foundation::runloop::{CFRunLoop, kCFRunLoopDefaultMode};
        // SAFETY: the mode is a constant string of the system's.
        CFRunLoop::run_in_mode(unsafe { kCFRunLoopDefaultMode }, wait, false);
    }
    // A run loop with nothing to watch returns at once.
    std::thread::sleep(wait.saturating_sub(start.elapsed()));
}

/// Keeps the program from taking the keyboard when it starts. Only macOS would, whatever its windows ask for.
pub fn start_in_background<T>(builder: &mut EventLoopBuilder<T>) -> &mut EventLoopBuilder<T> {
    #[cfg(target_os = "macos")]
    winit::platform::macos::EventLoopBuilderExtMacOS::with_activate_ignoring_other_apps(
        builder, false,
    );
    builder
}

/// Whether windows open under X11.
pub fn is_x11(event_loop: &ActiveEventLoop) -> bool {
    event_loop
        .display_handle()
        .is_ok_and(|handle| matches!(handle.as_raw(), RawDisplayHandle::Xlib(_)))
}

/// Whether `window` is on Wayland. Call it on the main thread.
pub fn is_on_wayland(window: &Window) -> bool {
    window
        .window_handle()
        .is_ok_and(|handle| matches!(handle.as_raw(), RawWindowHandle::Wayland(_)))
}

/// macOS and Windows open a window without the focus when asked to, so there is nothing to keep.
#[cfg(not(all(unix, not(target_os = "macos"))))]
pub enum FocusKeeper {}

#[cfg(not(all(unix, not(target_os = "macos"))))]
impl FocusKeeper {
    pub fn before_showing(_window: &Window) -> Option<Self> {
        None
    }

    pub fn give_back(&self) {
        match *self {}
    }
}
