//! Where the live picture goes: a window, or else the terminal.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use glam::UVec2;
use image::RgbaImage;
use winit::window::Window;

use super::surface::{self, Eyes, WindowSurface};
use super::{Cells, Hub, Order, Reply};
use crate::diagnostic::Diagnostic;
use crate::export;
use crate::gpu::{Delivery, Gpu, MAX_SIDE, OFFSCREEN_FORMAT, Pipelines, Renderer, Shaders};
use crate::look::{StereoMode, WarpMethod};
use crate::panics::forgiving;
use crate::stroke::Drawing;

/// Often enough to read as motion, and light enough for a slow link.
const TERMINAL_INTERVAL: Duration = Duration::from_millis(66);
/// After the two of a split view.
const PREVIEW_PANE: usize = 2;
const REVIVAL_INTERVAL: Duration = Duration::from_millis(500);
/// The height of a screenshot when there is no window and no `--size`.
const SCREENSHOT_HEIGHT: u32 = 1080;

/// The second eye's. Some systems only make a surface on the window's own thread.
pub type SecondWindow = (Arc<Window>, wgpu::Surface<'static>);

type Lost = ([Option<Arc<Window>>; 2], Instant, Option<[u32; 2]>);

pub struct Output {
    /// The terminal can show lines without one.
    renderer: Option<Renderer>,
    window: Option<WindowSurface>,
    second_window: Option<WindowSurface>,
    screenshot_height: u32,
    instance: wgpu::Instance,
    /// Once the device is lost: the windows that wait for another, and when it may next be asked for, and the size meanwhile.
    lost: Option<Lost>,
}

/// Starts with the built-in shaders, and has the worker compile the user's.
fn renderer(gpu: &Gpu, format: wgpu::TextureFormat, hub: &Hub) -> anyhow::Result<Renderer> {
    let pipelines = Pipelines::for_live(gpu, format, &Shaders::default())?;
    hub.order(Order::Compile(gpu.clone(), Box::new(pipelines.clone())));
    Ok(Renderer::live(gpu, pipelines))
}

impl Output {
    pub fn window(window: Arc<Window>, instance: &wgpu::Instance, hub: &Hub) -> anyhow::Result<Self> {
        let surface = instance.create_surface(window.clone()).context(crate::gpu::NO_ADAPTER)?;
        let gpu = Gpu::open(instance, Some(&surface))?;
        let window = WindowSurface::new(window, surface, &gpu, None)?;
        Ok(Self {
            renderer: Some(renderer(&gpu, window.format(), hub)?),
            window: Some(window),
            second_window: None,
            screenshot_height: 0,
            instance: instance.clone(),
            lost: None,
        })
    }

    pub fn set_second_window(&mut self, second: Option<SecondWindow>) -> anyhow::Result<()> {
        self.second_window = None;
        if let (Some((window, surface)), Some(first), Some(renderer)) = (second, &self.window, &self.renderer)
        {
            self.second_window =
                Some(WindowSurface::new(window, surface, renderer.gpu(), Some(first.format()))?);
        }
        Ok(())
    }

    pub fn destroy_device(&self) {
        self.renderer.iter().for_each(|renderer| renderer.gpu().device.destroy());
    }

    /// Lets go of a device that is lost or has failed, and returns the error to show meanwhile.
    pub fn give_up(&mut self) -> anyhow::Error {
        let size = self.window.as_ref().map(|window| window.pane_size(1));
        let windows = [self.window.take(), self.second_window.take()];
        self.lost =
            Some((windows.each_ref().map(|it| it.as_ref().map(WindowSurface::window)), Instant::now(), size));
        let renderer = self.renderer.take();
        forgiving(|| drop((windows, renderer)));
        anyhow::anyhow!("the graphics device was lost, and is being opened again")
    }

    /// Opens another device, if the last one is lost.
    pub fn revive(&mut self, hub: &Hub) -> anyhow::Result<()> {
        if self.renderer.as_ref().is_some_and(|renderer| renderer.gpu().is_lost()) {
            self.give_up();
        }
        let Some(([first, second], next_try, _)) = &mut self.lost else { return Ok(()) };
        anyhow::ensure!(
            Instant::now() >= *next_try,
            "the graphics device was lost, and cannot be opened yet"
        );
        *next_try = Instant::now() + REVIVAL_INTERVAL;
        let second = second.clone();
        match first.clone() {
            Some(window) => *self = Self::window(window, &self.instance, hub)?,
            None => self.renderer = Some(renderer(&Gpu::open(&self.instance, None)?, OFFSCREEN_FORMAT, hub)?),
        }
        self.lost = None;
        hub.stir();
        hub.warn(&Diagnostic::warning("the graphics device was lost, and is back"));
        let surface = |window: Arc<Window>| {
            self.instance.create_surface(window.clone()).map(|surface| (window, surface))
        };
        self.set_second_window(second.map(surface).transpose()?)
    }

    /// That of the last picture, if its screen has two.
    pub fn method(&self) -> Option<WarpMethod> {
        self.renderer.as_ref()?.method()
    }

    /// `cause` says why there is no window.
    pub fn terminal(hub: &Hub, cause: &str, size: Option<[u32; 2]>) -> Self {
        hub.reply(Reply::line(format!("No window: {cause}.")), None);
        let instance = Gpu::instance();
        let renderer = Gpu::open(&instance, None).and_then(|gpu| renderer(&gpu, OFFSCREEN_FORMAT, hub));
        let renderer =
            renderer.inspect_err(|error| hub.reply(Reply::line(format!("Lines only: {error}.")), None)).ok();
        Self {
            renderer,
            second_window: None,
            window: None,
            instance,
            lost: None,
            screenshot_height: size.map_or(SCREENSHOT_HEIGHT, |[_, height]| height),
        }
    }

    pub fn interval(&self) -> Duration {
        self.window.as_ref().map_or(TERMINAL_INTERVAL, |window| window.interval)
    }

    pub fn has_window(&self) -> bool {
        self.window.is_some() || matches!(self.lost, Some((.., Some(_))))
    }

    /// Of each of so many pictures side by side: in pixels, or in the terminal's dots.
    pub fn pane_size(&self, hub: &Hub, panes: u32) -> [u32; 2] {
        if let Some((.., Some([width, height]))) = self.lost {
            return [(width / panes).max(1), height];
        }
        let Some(window) = &self.window else {
            let [columns, rows] = hub.board().room;
            return Cells::dots([columns / panes as u16, rows]);
        };
        window.pane_size(panes)
    }

    /// That of a screenshot.
    pub fn picture_size(&self, hub: &Hub) -> [u32; 2] {
        let [width, height] = self.pane_size(hub, 1);
        let wanted = if self.has_window() { height } else { self.screenshot_height };
        [((wanted * width + height / 2) / height).clamp(1, MAX_SIDE), wanted]
    }

    pub fn resize(&mut self, window: usize, size: [u32; 2]) {
        let window = if window == 0 { &mut self.window } else { &mut self.second_window };
        window.iter_mut().for_each(|window| window.resize(size));
    }

    pub fn set_pipelines(&mut self, pipelines: Pipelines) {
        if let Some(renderer) = &mut self.renderer {
            renderer.set_pipelines(pipelines);
        }
    }

    /// Side by side. Drawings of another shape are fitted in.
    pub fn picture(&mut self, panes: &[Eyes], size: [u32; 2], frame: u64) -> anyhow::Result<RgbaImage> {
        let renderer = self.renderer.as_mut().context(crate::gpu::NO_ADAPTER)?;
        let room = UVec2::new(size[0] / panes.len() as u32, size[1]).max(UVec2::ONE);
        let pane = |(pane, eyes): (usize, &Eyes)| {
            let [size, margin] = surface::fit(eyes[0], room);
            let picture = renderer.picture(eyes, Delivery { frame, pane, ..size.to_array().into() })?;
            let mut pane = RgbaImage::from_pixel(room.x, room.y, image::Rgba([0, 0, 0, u8::MAX]));
            image::imageops::replace(&mut pane, &picture, margin.x.into(), margin.y.into());
            Ok(pane)
        };
        Ok(export::side_by_side(panes.iter().enumerate().map(pane).collect::<anyhow::Result<_>>()?, size[0]))
    }

    /// Side by side. Returns how long the drawing took, without any wait for the monitor.
    ///
    /// A `preview` has the second window, unless an eye needs that or it has been closed. It is then in the console.
    pub fn show(
        &mut self,
        panes: &[Eyes],
        glass: Option<&Drawing>,
        mut preview: Option<Eyes>,
        hub: &Hub,
    ) -> anyhow::Result<Duration> {
        let (start, mut took) = (Instant::now(), Duration::ZERO);
        let mut in_console: Vec<(usize, &Eyes)> = panes.iter().enumerate().collect();
        if let (Some(window), Some(renderer)) = (&mut self.window, &mut self.renderer) {
            let is_for_eye = panes[0][0].seat.venue.layout.mode == StereoMode::Windows;
            match (&mut self.second_window, is_for_eye) {
                (Some(second), true) => took += second.show(renderer, panes, 0, None)?,
                (Some(second), false) if let Some(eyes) = preview.take() => {
                    took += second.show(renderer, &[eyes], PREVIEW_PANE, None)?
                }
                _ => {}
            }
            took += window.show(renderer, panes, 0, glass)?;
            in_console.clear();
        }
        in_console.extend(preview.as_ref().map(|eyes| (PREVIEW_PANE, eyes)));
        let (room, count) = (hub.board().room, in_console.len() as u16);
        let cells = |&(pane, eyes): &(usize, &Eyes)| {
            let [fitted, _] = surface::fit(eyes[0], Cells::dots([room[0] / count, room[1]]).into());
            let size = Cells::dots([(fitted.x / 2) as u16, (fitted.y / 4) as u16]);
            let picture = self
                .renderer
                .as_mut()
                .map(|renderer| renderer.picture(eyes, Delivery { pane, ..size.into() }))
                .transpose()?;
            Ok(Cells::new(eyes[0], picture.as_ref(), size))
        };
        let panes = in_console.iter().map(cells).collect::<anyhow::Result<Vec<_>>>()?;
        hub.board().cells = panes.into_iter().reduce(Cells::beside).map(Arc::new);
        Ok(if in_console.is_empty() { took } else { start.elapsed() })
    }
}
