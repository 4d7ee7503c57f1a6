//! Keeps the keyboard in the terminal when a window opens under X11, where winit cannot.
//!
//! The properties and the message are those of the Extended Window Manager Hints.

use winit::raw_window_handle::{HasWindowHandle, RawWindowHandle};
use winit::window::Window;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{AtomEnum, ClientMessageEvent, ConnectionExt, EventMask, PropMode};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

x11rb::atom_manager! {
    Atoms: AtomsCookie {
        _NET_ACTIVE_WINDOW,
        _NET_WM_USER_TIME,
    }
}

/// The source of a request that window managers always obey: a pager, acting for the user.
const FROM_PAGER: u32 = 2;

/// Remembers which window had the keyboard before one of ours was shown.
pub struct FocusKeeper {
    connection: RustConnection,
    atoms: Atoms,
    root: u32,
    previous: u32,
}

impl FocusKeeper {
    /// Asks the window manager not to focus `window`, which must not be shown yet.
    /// Returns `None` unless this is X11, and another window is active.
    pub fn before_showing(window: &Window) -> Option<Self> {
        let RawWindowHandle::Xlib(handle) = window.window_handle().ok()?.as_raw() else {
            return None;
        };
        Self::connect(u32::try_from(handle.window).ok()?).ok()?
    }

    fn connect(window: u32) -> anyhow::Result<Option<Self>> {
        let (connection, screen) = x11rb::connect(None)?;
        let root = connection.setup().roots[screen].root;
        let atoms = Atoms::new(&connection)?.reply()?;
        let active = connection
            .get_property(
                false,
                root,
                atoms._NET_ACTIVE_WINDOW,
                AtomEnum::WINDOW,
                0,
                1,
            )?
            .reply()?;
        let Some(previous) = active
            .value32()
            .and_then(|mut values| values.find(|&id| id != x11rb::NONE))
        else {
            return Ok(None);
        };
        // A user time of 0 means that the window should not get the focus when it is mapped.
        connection
            .change_property32(
                PropMode::REPLACE,
                window,
                atoms._NET_WM_USER_TIME,
                AtomEnum::CARDINAL,
                &[0],
            )?
            .check()?;
        Ok(Some(Self {
            connection,
            atoms,
            root,
            previous,
        }))
    }

    /// Activates the previous window again, for a window manager that ignored the user time.
    pub fn give_back(&self) {
        let data = [FROM_PAGER, x11rb::CURRENT_TIME, 0, 0, 0];
        let request =
            ClientMessageEvent::new(32, self.previous, self.atoms._NET_ACTIVE_WINDOW, data);
        let to_manager = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
        // If this fails, the window passes its keys on to the console.
        _ = self
            .connection
            .send_event(false, self.root, to_manager, request);
        _ = self.connection.flush();
    }
}
