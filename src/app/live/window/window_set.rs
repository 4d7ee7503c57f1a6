//! Which monitors the windows fill, and the window for the second eye or the preview.

use anyhow::Context;
use winit::event_loop::ActiveEventLoop;
use winit::monitor::MonitorHandle;
use winit::window::{Fullscreen, Window, WindowId};

use super::focus::FocusGuard;
use super::open_window::OpenWindow;
use crate::app::live::Channels;
use crate::app::protocol::Reply;
use crate::app::protocol::messages::RenderMessage;
use crate::app::protocol::windows::WindowArrangement;
use crate::base::diagnostic::{Diagnostic, printable};

/// The monitors, from left to right, since the system's own order may change from one start to the
/// next.
fn sorted_monitors(window: &Window) -> Vec<MonitorHandle> {
    let mut monitors: Vec<MonitorHandle> = window.available_monitors().collect();
    monitors.sort_by_key(|monitor| (monitor.position().x, monitor.position().y));
    monitors
}

/// Describes each monitor in a line, with the number that `screen().monitor` takes.
pub fn list_monitors(window: &Window) -> Vec<String> {
    let mut lines = Vec::new();
    for (number, monitor) in (1..).zip(sorted_monitors(window)) {
        let name = printable(&monitor.name().unwrap_or_default());
        let size = monitor.size();
        let at = monitor.position();
        let mut line = format!(
            "{number}: {name}, {}x{} at ({}, {})",
            size.width, size.height, at.x, at.y
        );
        if let Some(millihertz @ 1..) = monitor.refresh_rate_millihertz() {
            line += &format!(", {:.0} Hz", f64::from(millihertz) / 1e3);
        }
        lines.push(line);
    }
    lines
}

/// The audience's window, which has the number 0, and the second window, which has 1.
pub struct WindowSet {
    instance: wgpu::Instance,
    pub first: OpenWindow,
    second: Option<OpenWindow>,
    arrangement: WindowArrangement,
}

impl WindowSet {
    pub fn new(instance: wgpu::Instance, first: OpenWindow) -> Self {
        Self {
            instance,
            first,
            second: None,
            arrangement: WindowArrangement::default(),
        }
    }

    /// Each window with its number.
    fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut OpenWindow)> {
        [&mut self.first]
            .into_iter()
            .chain(&mut self.second)
            .enumerate()
    }

    /// Asks each window for what no event tells, and passes any change on to the render loop.
    pub fn poll(&mut self, channels: &Channels) {
        let is_interleaved = self.arrangement.is_interleaved;
        for (number, open) in self.iter_mut() {
            let before = open.placement;
            open.read_state();
            if is_interleaved {
                open.read_position();
            }
            if open.placement != before {
                channels.send_to_render_loop(RenderMessage::WindowPlaced(number, open.placement));
            }
        }
    }

    /// The window of this `id`, with its number.
    pub fn find(&mut self, id: WindowId) -> Option<(usize, &mut OpenWindow)> {
        self.iter_mut().find(|(_, open)| open.window.id() == id)
    }

    /// A new surface for the window of this `number`.
    pub fn create_surface(&mut self, number: usize) -> anyhow::Result<wgpu::Surface<'static>> {
        let (_, open) = self
            .iter_mut()
            .nth(number)
            .context("the window has been closed")?;
        let window = open.window.clone();
        self.instance
            .create_surface(window)
            .context("cannot draw to the window")
    }

    /// Starts or ends full screen: on the monitor that the settings choose, or else on the one
    /// where the window is.
    pub fn set_full_screen(&self, number: usize, window: &Window, is_full: bool) {
        let chosen = self.arrangement.monitors[number]
            .and_then(|monitor| sorted_monitors(window).into_iter().nth(monitor - 1));
        window.set_fullscreen(is_full.then_some(Fullscreen::Borderless(chosen)));
    }

    /// Opens or closes the second window, and moves the windows to their monitors.
    pub fn arrange(
        &mut self,
        wanted: WindowArrangement,
        event_loop: &ActiveEventLoop,
        channels: &Channels,
    ) {
        let before = std::mem::replace(&mut self.arrangement, wanted);
        if !wanted.has_second_window {
            self.close_second(channels);
        } else if !before.has_second_window
            && let Err(error) = self.open_second(event_loop, channels)
        {
            channels.reply(Reply::failure(&error), None);
        }
        let windows = [&self.first].into_iter().chain(&self.second);
        for (number, OpenWindow { window, .. }) in windows.enumerate() {
            match wanted.monitors[number] {
                monitor if monitor == before.monitors[number] => {}
                Some(monitor) if monitor > sorted_monitors(window).len() => {
                    let error = Diagnostic::error(format!("there is no monitor {monitor}"));
                    channels.reply(
                        Reply::error(&error.hint(list_monitors(window).join("; "))),
                        None,
                    );
                }
                monitor => self.set_full_screen(number, window, monitor.is_some()),
            }
        }
    }

    fn open_second(
        &mut self,
        event_loop: &ActiveEventLoop,
        channels: &Channels,
    ) -> anyhow::Result<()> {
        let mut second = OpenWindow::create(
            event_loop,
            "inkloop, second window",
            self.first.window.inner_size().into(),
        )?;
        let surface = self
            .instance
            .create_surface(second.window.clone())
            .context("cannot draw to a second window")?;
        second.show(event_loop);
        let for_render_loop = Box::new((second.link(), surface));
        channels.send_to_render_loop(RenderMessage::SecondWindow(Some(for_render_loop)));
        self.second = Some(second);
        Ok(())
    }

    pub fn close_second(&mut self, channels: &Channels) {
        let Some(second) = self.second.take() else {
            return;
        };
        // The focus goes back to the window that had it before, which the user may not have chosen
        // either.
        if second.focus.has_unasked_focus() {
            self.first.focus = FocusGuard::expecting_focus();
        }
        channels.send_to_render_loop(RenderMessage::SecondWindow(None));
    }
}
