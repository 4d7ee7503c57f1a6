//! Which monitors the windows fill, and the window for the second eye or the preview.

use anyhow::Context;
use winit::event_loop::ActiveEventLoop;
use winit::monitor::MonitorHandle;
use winit::window::{Fullscreen, Window, WindowId};

use super::focus::FocusGuard;
use super::open_window::OpenWindow;
use super::{Channels, RenderMessage, Reply};
use crate::base::diagnostic::{Diagnostic, printable};
use crate::engine::look::{Screen, Stereo, StereoMode};

/// What the settings ask of the windows.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Arrangement {
    /// That of each window, from 1.
    monitors: [Option<usize>; 2],
    has_second_window: bool,
    /// Whether the eyes alternate by rows or columns of the monitor, so that it matters where a window is.
    is_striped: bool,
}

impl Arrangement {
    pub fn new(screen: &Screen, stereo: &Stereo, previews: bool) -> Self {
        let is_for_eye = stereo.mode == StereoMode::Windows;
        let (monitors, has_second_window) = (
            [screen.monitor, stereo.monitor.filter(|_| is_for_eye)],
            is_for_eye || previews,
        );
        Self {
            monitors: monitors.map(|number| number.map(|number| number.round() as usize)),
            has_second_window,
            is_striped: matches!(stereo.mode, StereoMode::Rows | StereoMode::Columns),
        }
    }
}

/// From left to right, since the system's own order may change from one start to the next.
fn all(window: &Window) -> Vec<MonitorHandle> {
    let mut monitors: Vec<MonitorHandle> = window.available_monitors().collect();
    monitors.sort_by_key(|monitor| (monitor.position().x, monitor.position().y));
    monitors
}

pub fn list(window: &Window) -> Vec<String> {
    let describe = |(number, monitor): (usize, MonitorHandle)| {
        let (name, size, at) = (
            printable(&monitor.name().unwrap_or_default()),
            monitor.size(),
            monitor.position(),
        );
        let rate = monitor.refresh_rate_millihertz().filter(|&rate| rate > 0);
        let rate = rate.map_or(String::new(), |rate| {
            format!(", {:.0} Hz", f64::from(rate) / 1e3)
        });
        format!(
            "{number}: {name}, {}x{} at ({}, {}){rate}",
            size.width, size.height, at.x, at.y
        )
    };
    (1..).zip(all(window)).map(describe).collect()
}

pub struct Windows {
    instance: wgpu::Instance,
    pub first: OpenWindow,
    second: Option<OpenWindow>,
    arrangement: Arrangement,
}

impl Windows {
    pub fn new(instance: wgpu::Instance, first: OpenWindow) -> Self {
        Self {
            instance,
            first,
            second: None,
            arrangement: Arrangement::default(),
        }
    }

    /// Each window with its number.
    fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut OpenWindow)> {
        [&mut self.first]
            .into_iter()
            .chain(&mut self.second)
            .enumerate()
    }

    /// Asks each window for what no event tells, and passes any change on to the thread that draws.
    pub fn poll(&mut self, hub: &Channels) {
        let is_striped = self.arrangement.is_striped;
        for (number, open) in self.iter_mut() {
            let before = open.placement;
            open.read_state();
            if is_striped {
                open.read_position();
            }
            if open.placement != before {
                hub.cue(RenderMessage::Place(number, open.placement));
            }
        }
    }

    /// With its number.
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

    /// On the monitor that the settings choose, or else on the one where it is.
    pub fn set_full_screen(&self, number: usize, window: &Window, is_full: bool) {
        let chosen = self.arrangement.monitors[number]
            .and_then(|monitor| all(window).into_iter().nth(monitor - 1));
        window.set_fullscreen(is_full.then_some(Fullscreen::Borderless(chosen)));
    }

    pub fn arrange(&mut self, wanted: Arrangement, event_loop: &ActiveEventLoop, hub: &Channels) {
        let before = std::mem::replace(&mut self.arrangement, wanted);
        if !wanted.has_second_window {
            self.close_second(hub);
        } else if !before.has_second_window
            && let Err(error) = self.open_second(event_loop, hub)
        {
            hub.reply(Reply::failure(&error), None);
        }
        for (number, OpenWindow { window, .. }) in
            [&self.first].into_iter().chain(&self.second).enumerate()
        {
            match wanted.monitors[number] {
                monitor if monitor == before.monitors[number] => {}
                Some(monitor) if monitor > all(window).len() => {
                    let error = Diagnostic::error(format!("there is no monitor {monitor}"));
                    hub.reply(Reply::error(&error.hint(list(window).join("; "))), None);
                }
                monitor => self.set_full_screen(number, window, monitor.is_some()),
            }
        }
    }

    fn open_second(&mut self, event_loop: &ActiveEventLoop, hub: &Channels) -> anyhow::Result<()> {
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
        hub.cue(RenderMessage::SecondWindow(Some(Box::new((
            second.link(),
            surface,
        )))));
        self.second = Some(second);
        Ok(())
    }

    pub fn close_second(&mut self, hub: &Channels) {
        let Some(second) = self.second.take() else {
            return;
        };
        // The focus goes back to the window that had it before, which the user may not have chosen either.
        if second.focus.has_unasked_focus() {
            self.first.focus = FocusGuard::expecting_focus();
        }
        hub.cue(RenderMessage::SecondWindow(None));
    }
}
