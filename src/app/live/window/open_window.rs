//! One window, as the main thread has it.
//!
//! On macOS and Windows, asking a window anything from another thread fails or waits for the main
//! thread. So this side does the asking, and sends the answers to the render loop.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Context;
use crossbeam_channel::{Receiver, Sender};
use glam::IVec2;
use winit::dpi::Size;
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

use super::focus::FocusGuard;
use crate::app::protocol::windows::{WindowLink, WindowPlacement};
use crate::base::platform;
use crate::base::platform::FocusKeeper;

/// The main thread's side of a window, with its focus and its placement.
pub struct OpenWindow {
    pub window: Arc<Window>,
    pub focus: FocusGuard,
    pub placement: WindowPlacement,
    /// Under X11: gives the focus back to the window that had it before.
    focus_keeper: Option<FocusKeeper>,
    frame_callbacks: Option<(Sender<()>, Receiver<()>)>,
}

impl OpenWindow {
    /// Makes a window that leaves the keyboard where it is. It may be hidden until [`Self::show`].
    pub fn create(event_loop: &ActiveEventLoop, title: &str, size: Size) -> anyhow::Result<Self> {
        let attributes = Window::default_attributes()
            .with_title(title)
            .with_inner_size(size)
            .with_active(false)
            .with_visible(!platform::is_x11(event_loop));
        let window = Arc::new(
            event_loop
                .create_window(attributes)
                .context("cannot open a window")?,
        );
        let is_on_wayland = platform::is_on_wayland(&window);
        let mut open = Self {
            focus: if is_on_wayland {
                FocusGuard::expecting_focus()
            } else {
                FocusGuard::default()
            },
            placement: WindowPlacement {
                size: window.inner_size().into(),
                ..WindowPlacement::default()
            },
            focus_keeper: None,
            frame_callbacks: is_on_wayland.then(|| crossbeam_channel::bounded(1)),
            window,
        };
        open.read_state();
        Ok(open)
    }

    /// Makes the window visible under X11, where it starts hidden so that the focus can be noted
    /// first.
    pub fn show(&mut self, event_loop: &ActiveEventLoop) {
        if !platform::is_x11(event_loop) {
            return;
        }
        self.focus_keeper = FocusKeeper::before_showing(&self.window);
        self.window.set_visible(true);
        if self.focus_keeper.is_some() {
            self.focus = FocusGuard::shown_at(Instant::now());
        }
    }

    /// The render loop's handle to this window.
    pub fn link(&self) -> WindowLink {
        let frame_callbacks = self
            .frame_callbacks
            .as_ref()
            .map(|(_, receiver)| receiver.clone());
        WindowLink {
            window: self.window.clone(),
            placement: self.placement,
            frame_callbacks,
        }
    }

    pub fn set_focused(&mut self, is_focused: bool) {
        if !is_focused {
            return self.focus.lose_focus();
        }
        self.focus.gain_focus(Instant::now());
        if let Some(keeper) = self.focus_keeper.take()
            && self.focus.has_unasked_focus()
        {
            keeper.give_back();
        }
    }

    /// Passes a redraw event on as a frame callback. Returns `false` if it is an ordinary request
    /// to redraw.
    pub fn pass_frame_callback(&self) -> bool {
        let Some((sender, _)) = &self.frame_callbacks else {
            return false;
        };
        _ = sender.try_send(());
        true
    }

    /// Updates the parts of the placement that change without an event.
    pub fn read_state(&mut self) {
        let rate = self
            .window
            .current_monitor()
            .and_then(|monitor| monitor.refresh_rate_millihertz());
        self.placement.refresh_millihertz = rate.filter(|&rate| rate > 0);
        self.placement.is_minimized = self.window.is_minimized() == Some(true);
    }

    /// Updates the corner. Under X11 a window can be moved without an event.
    pub fn read_position(&mut self) {
        if let (Ok(own), Some(monitor)) =
            (self.window.inner_position(), self.window.current_monitor())
        {
            self.placement.corner =
                IVec2::new(own.x - monitor.position().x, own.y - monitor.position().y);
        }
    }
}
