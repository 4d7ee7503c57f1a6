//! Where the live picture goes: a window, or else the terminal.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use glam::UVec2;
use image::RgbaImage;

use super::open_window::{Placement, WindowLink};
use super::surface::{self, Eyes, WindowContent, WindowSurface};
use super::{Cells, Channels, Reply, WorkerMessage};
use crate::base::diagnostic::Diagnostic;
use crate::base::panics::forgiving;
use crate::engine::drawing::Drawing;
use crate::engine::look::{StereoMode, WarpMethod};
use crate::export;
use crate::render::gpu::{
    Delivery, FrameTimer, Gpu, MAX_SIDE, OFFSCREEN_FORMAT, Pipelines, Renderer, Shaders,
};

/// Often enough to read as motion, and light enough for a slow link.
const TERMINAL_INTERVAL: Duration = Duration::from_millis(66);
/// After the two of a split view.
const PREVIEW_PANE: usize = 2;
const REVIVAL_INTERVAL: Duration = Duration::from_millis(500);
/// The height of a screenshot when there is no window and no `--size`.
const SCREENSHOT_HEIGHT: u32 = 1080;

pub struct Output {
    /// The terminal can show lines without one.
    renderer: Option<Renderer>,
    /// The format that the renderer draws in.
    format: wgpu::TextureFormat,
    timer: FrameTimer,
    window: Option<WindowSurface>,
    /// The second eye's, or the preview's.
    second_window: Option<WindowSurface>,
    screenshot_height: u32,
    instance: wgpu::Instance,
    is_device_lost: bool,
    /// When a device or a surface that was lost may next be asked for.
    next_revival: Instant,
}

impl Output {
    /// One with no device and no window yet.
    fn new(instance: wgpu::Instance, screenshot_height: u32) -> Self {
        Self {
            renderer: None,
            format: OFFSCREEN_FORMAT,
            timer: FrameTimer::default(),
            window: None,
            second_window: None,
            is_device_lost: false,
            next_revival: Instant::now(),
            screenshot_height,
            instance,
        }
    }

    /// Draws to the window of `link`. Call it on the main thread.
    pub fn window(
        link: WindowLink,
        instance: &wgpu::Instance,
        hub: &Channels,
    ) -> anyhow::Result<Self> {
        let surface = instance
            .create_surface(link.window.clone())
            .context(crate::render::gpu::NO_ADAPTER)?;
        let mut output = Self {
            window: Some(WindowSurface::new(link, 0)),
            ..Self::new(instance.clone(), 0)
        };
        output.open_device(Some(surface), hub)?;
        Ok(output)
    }

    /// Opens a device that can draw to the first window's `surface`. It starts with the built-in shaders, and the
    /// worker compiles the user's.
    fn open_device(
        &mut self,
        surface: Option<wgpu::Surface<'static>>,
        hub: &Channels,
    ) -> anyhow::Result<()> {
        let gpu = Gpu::open_timed(&self.instance, surface.as_ref())?;
        if let (Some(window), Some(surface)) = (&mut self.window, surface) {
            self.format = window.attach(surface, &gpu, None)?;
        }
        let pipelines = Pipelines::for_live(&gpu, self.format, &Shaders::default())?;
        hub.order(WorkerMessage::Compile(
            gpu.untimed(),
            Box::new(pipelines.clone()),
        ));
        self.renderer = Some(Renderer::live(&gpu, pipelines));
        Ok(())
    }

    pub fn set_second_window(
        &mut self,
        second: Option<(WindowLink, wgpu::Surface<'static>)>,
    ) -> anyhow::Result<()> {
        self.second_window = None;
        let Some((link, surface)) = second else {
            return Ok(());
        };
        let mut window = WindowSurface::new(link, 1);
        if let Some(renderer) = &self.renderer {
            window.attach(surface, renderer.gpu(), Some(self.format))?;
        }
        self.second_window = Some(window);
        Ok(())
    }

    pub fn destroy_device(&self) {
        self.renderer
            .iter()
            .for_each(|renderer| renderer.gpu().device.destroy());
    }

    fn windows(&mut self) -> impl Iterator<Item = &mut WindowSurface> {
        self.window.iter_mut().chain(&mut self.second_window)
    }

    /// Lets go of a device that is lost or has failed, and returns the error to show meanwhile.
    pub fn give_up(&mut self) -> anyhow::Error {
        self.is_device_lost = true;
        for window in self.windows() {
            forgiving(|| window.detach());
        }
        let belongings = (self.renderer.take(), std::mem::take(&mut self.timer));
        forgiving(|| drop(belongings));
        anyhow::anyhow!("the graphics device was lost, and is being opened again")
    }

    /// Opens another device if the last one is lost, and gives each window that has lost its surface a new one.
    pub fn revive(&mut self, hub: &Channels) -> anyhow::Result<()> {
        if self
            .renderer
            .as_ref()
            .is_some_and(|renderer| renderer.gpu().is_lost())
        {
            self.give_up();
        }
        if !self.is_device_lost && self.windows().all(|window| window.is_attached()) {
            return Ok(());
        }
        if Instant::now() < self.next_revival {
            anyhow::ensure!(
                !self.is_device_lost,
                "the graphics device was lost, and cannot be opened yet"
            );
            return Ok(());
        }
        self.next_revival = Instant::now() + REVIVAL_INTERVAL;
        if self.is_device_lost {
            self.windows().for_each(WindowSurface::detach);
            let surface = self
                .window
                .is_some()
                .then(|| hub.create_surface(0))
                .transpose()?;
            self.open_device(surface, hub)?;
            self.is_device_lost = false;
            hub.warn(&Diagnostic::warning(
                "the graphics device was lost, and is back",
            ));
        }
        hub.stir();
        let gpu = self
            .renderer
            .as_ref()
            .context(crate::render::gpu::NO_ADAPTER)?
            .gpu();
        for (number, window) in [&mut self.window, &mut self.second_window]
            .into_iter()
            .enumerate()
        {
            if let Some(window) = window.as_mut().filter(|window| !window.is_attached()) {
                window.attach(hub.create_surface(number)?, gpu, Some(self.format))?;
            }
        }
        Ok(())
    }

    /// Whether a window that was hidden can now take the frame that it missed.
    pub fn wants_missed_frame(&mut self) -> bool {
        self.windows().any(|window| window.wants_missed_frame())
    }

    /// Call it after each frame. Returns the GPU's work on a recent one, if the GPU can tell.
    pub fn gpu_time(&mut self) -> Option<Duration> {
        let gpu = self.renderer.as_ref()?.gpu();
        forgiving(|| self.timer.end_frame(gpu))?
    }

    /// That of the last picture, if its screen has two.
    pub fn method(&self) -> Option<WarpMethod> {
        self.renderer.as_ref()?.method()
    }

    /// `cause` says why there is no window.
    pub fn terminal(hub: &Channels, cause: &str, size: Option<[u32; 2]>) -> Self {
        hub.reply(Reply::line(format!("No window: {cause}.")), None);
        let mut output = Self::new(
            Gpu::instance(),
            size.map_or(SCREENSHOT_HEIGHT, |[_, height]| height),
        );
        if let Err(error) = output.open_device(None, hub) {
            hub.reply(Reply::line(format!("Lines only: {error}.")), None);
        }
        output
    }

    pub fn interval(&self) -> Duration {
        self.window
            .as_ref()
            .map_or(TERMINAL_INTERVAL, WindowSurface::interval)
    }

    pub fn has_window(&self) -> bool {
        self.window.is_some()
    }

    /// Of each of so many pictures side by side: in pixels, or in the terminal's dots.
    pub fn pane_size(&self, hub: &Channels, panes: u32) -> [u32; 2] {
        let Some(window) = &self.window else {
            let [columns, rows] = hub.board().room;
            return Cells::dots([columns / panes as u16, rows]);
        };
        window.pane_size(panes)
    }

    /// That of a screenshot.
    pub fn picture_size(&self, hub: &Channels) -> [u32; 2] {
        let [width, height] = self.pane_size(hub, 1);
        let wanted = if self.has_window() {
            height
        } else {
            self.screenshot_height
        };
        [
            ((wanted * width + height / 2) / height).clamp(1, MAX_SIDE),
            wanted,
        ]
    }

    pub fn place(&mut self, window: usize, placement: Placement) {
        let window = if window == 0 {
            &mut self.window
        } else {
            &mut self.second_window
        };
        window.iter_mut().for_each(|window| window.place(placement));
    }

    pub fn set_pipelines(&mut self, pipelines: Pipelines) {
        if let Some(renderer) = &mut self.renderer {
            renderer.set_pipelines(pipelines);
        }
    }

    /// Side by side. Drawings of another shape are fitted in.
    pub fn picture(
        &mut self,
        panes: &[Eyes],
        size: [u32; 2],
        frame: u64,
    ) -> anyhow::Result<RgbaImage> {
        let renderer = self
            .renderer
            .as_mut()
            .context(crate::render::gpu::NO_ADAPTER)?;
        let room = UVec2::new(size[0] / panes.len() as u32, size[1]).max(UVec2::ONE);
        let pane = |(pane, eyes): (usize, &Eyes)| {
            let [size, margin] = surface::fit(eyes[0], room);
            let picture = renderer.picture(
                eyes,
                Delivery {
                    frame,
                    pane,
                    ..size.to_array().into()
                },
            )?;
            let mut pane = RgbaImage::from_pixel(room.x, room.y, image::Rgba([0, 0, 0, u8::MAX]));
            image::imageops::replace(&mut pane, &picture, margin.x.into(), margin.y.into());
            Ok(pane)
        };
        Ok(export::side_by_side(
            panes
                .iter()
                .enumerate()
                .map(pane)
                .collect::<anyhow::Result<_>>()?,
            size[0],
        ))
    }

    /// Side by side. Returns how long the drawing took, without any wait for the monitor.
    ///
    /// A `preview` has the second window, unless an eye needs that or it has been closed. It is then in the console.
    pub fn show(
        &mut self,
        panes: &[Eyes],
        glass: Option<&Drawing>,
        mut preview: Option<Eyes>,
        hub: &Channels,
    ) -> anyhow::Result<Duration> {
        let (start, mut took) = (Instant::now(), Duration::ZERO);
        let mut in_console: Vec<(usize, &Eyes)> = panes.iter().enumerate().collect();
        if let (Some(window), Some(renderer)) = (&mut self.window, &mut self.renderer) {
            let is_for_eye = panes[0][0].seat.venue.layout.mode == StereoMode::Windows;
            let content = WindowContent {
                panes,
                first_pane: 0,
                glass,
                is_for_audience: true,
            };
            match (&mut self.second_window, is_for_eye) {
                (Some(second), true) => {
                    took += second.show(
                        renderer,
                        &WindowContent {
                            glass: None,
                            ..content
                        },
                    )?
                }
                (Some(second), false) if let Some(eyes) = preview.take() => {
                    let content = WindowContent {
                        panes: &[eyes],
                        first_pane: PREVIEW_PANE,
                        glass: None,
                        is_for_audience: false,
                    };
                    took += second.show(renderer, &content)?;
                }
                _ => {}
            }
            took += window.show(renderer, &content)?;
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
                .map(|renderer| {
                    renderer.picture(
                        eyes,
                        Delivery {
                            pane,
                            ..size.into()
                        },
                    )
                })
                .transpose()?;
            Ok(Cells::new(eyes[0], picture.as_ref(), size))
        };
        let panes = in_console
            .iter()
            .map(cells)
            .collect::<anyhow::Result<Vec<_>>>()?;
        hub.board().cells = panes.into_iter().reduce(Cells::beside).map(Arc::new);
        Ok(if in_console.is_empty() {
            took
        } else {
            start.elapsed()
        })
    }
}
