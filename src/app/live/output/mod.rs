//! Where the live picture goes: one or two windows, or else the terminal. It also recovers from the
//! loss of the graphics device.

pub mod recorder;
pub mod stream;
pub mod surface;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use glam::UVec2;
use image::RgbaImage;

use super::Channels;
use crate::app::protocol::messages::WorkerMessage;
use crate::app::protocol::terminal_picture::{DOTS_PER_CELL, TerminalPicture};
use crate::app::protocol::windows::{WindowLink, WindowPlacement};
use crate::base::diagnostic::Diagnostic;
use crate::base::panics::catch_panic;
use crate::engine::drawing::Drawing;
use crate::engine::look::{StereoMode, WarpMethod};
use crate::export;
use crate::render::gpu::{
    FrameTimer, Gpu, GpuRenderer, MAX_SIDE, NO_ADAPTER, OFFSCREEN_FORMAT, OutputParams, Pipelines,
    Shaders,
};
use surface::{EyeDrawings, WindowContent, WindowSurface};

/// The time between frames in the terminal: often enough to read as motion, and light enough for a
/// slow link.
const TERMINAL_INTERVAL: Duration = Duration::from_millis(66);
/// The renderer's number for the preview, after the two panes of a split view.
const PREVIEW_PANE: usize = 2;
/// The time between attempts to replace a lost device or surface.
const RECOVERY_INTERVAL: Duration = Duration::from_millis(500);
/// The height of a screenshot when there is no window and no `--size`.
const SCREENSHOT_HEIGHT: u32 = 1080;

/// The renderer, and the windows or the terminal picture that it draws to.
pub struct Output {
    /// `None` with no graphics device. The terminal can show lines without one.
    renderer: Option<GpuRenderer>,
    /// The format that the renderer draws in.
    format: wgpu::TextureFormat,
    timer: FrameTimer,
    window: Option<WindowSurface>,
    /// The window of the second eye or of the preview.
    second_window: Option<WindowSurface>,
    screenshot_height: u32,
    instance: wgpu::Instance,
    is_device_lost: bool,
    /// When a device or a surface that was lost may next be asked for.
    next_recovery: Instant,
    /// The last frame for the console: the picture if there is no window, and a preview that has
    /// none.
    pub terminal_picture: Option<Arc<TerminalPicture>>,
}

impl Output {
    /// An output with no device and no window yet.
    fn new(instance: wgpu::Instance, screenshot_height: u32) -> Self {
        Self {
            renderer: None,
            format: OFFSCREEN_FORMAT,
            timer: FrameTimer::default(),
            window: None,
            second_window: None,
            is_device_lost: false,
            terminal_picture: None,
            next_recovery: Instant::now(),
            screenshot_height,
            instance,
        }
    }

    /// Draws to the window of `link`. Call it on the main thread.
    pub fn window(
        link: WindowLink,
        instance: &wgpu::Instance,
        channels: &Channels,
    ) -> anyhow::Result<Self> {
        let surface = instance
            .create_surface(link.window.clone())
            .context(NO_ADAPTER)?;
        let mut output = Self {
            window: Some(WindowSurface::new(link, 0)),
            ..Self::new(instance.clone(), 0)
        };
        output.open_device(Some(surface), channels)?;
        Ok(output)
    }

    /// Opens a device that can draw to the first window's `surface`. It starts with the built-in
    /// shaders, and the worker compiles the user's.
    fn open_device(
        &mut self,
        surface: Option<wgpu::Surface<'static>>,
        channels: &Channels,
    ) -> anyhow::Result<()> {
        let gpu = Gpu::open_timed(&self.instance, surface.as_ref())?;
        if let (Some(window), Some(surface)) = (&mut self.window, surface) {
            self.format = window.attach(surface, &gpu, None)?;
        }
        let pipelines = Pipelines::for_live(&gpu, self.format, &Shaders::default())?;
        channels.send_to_worker(WorkerMessage::DeviceReady(
            gpu.untimed(),
            Box::new(pipelines.clone()),
        ));
        self.renderer = Some(GpuRenderer::live(&gpu, pipelines));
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

    /// Destroys the graphics device, as `:drill` asks.
    pub fn destroy_device(&self) {
        if let Some(renderer) = &self.renderer {
            renderer.gpu().device.destroy();
        }
    }

    fn windows(&mut self) -> impl Iterator<Item = &mut WindowSurface> {
        self.window.iter_mut().chain(&mut self.second_window)
    }

    /// Lets go of a device that is lost or has failed, and returns the error to show meanwhile.
    pub fn drop_device(&mut self) -> anyhow::Error {
        self.is_device_lost = true;
        for window in self.windows() {
            catch_panic(|| window.detach());
        }
        let resources = (self.renderer.take(), std::mem::take(&mut self.timer));
        catch_panic(|| drop(resources));
        anyhow::anyhow!("the graphics device was lost, and is being opened again")
    }

    /// Opens another device if the last one is lost, and replaces the surfaces that are lost.
    pub fn recover(&mut self, channels: &Channels) -> anyhow::Result<()> {
        if let Some(renderer) = &self.renderer
            && renderer.gpu().is_lost()
        {
            self.drop_device();
        }
        if !self.is_device_lost && self.windows().all(|window| window.is_attached()) {
            return Ok(());
        }
        if Instant::now() < self.next_recovery {
            anyhow::ensure!(
                !self.is_device_lost,
                "the graphics device was lost, and cannot be opened yet"
            );
            return Ok(());
        }
        self.next_recovery = Instant::now() + RECOVERY_INTERVAL;
        if self.is_device_lost {
            self.reopen_device(channels)?;
        }
        channels.request_redraw();
        self.replace_lost_surfaces(channels)
    }

    fn reopen_device(&mut self, channels: &Channels) -> anyhow::Result<()> {
        for window in self.windows() {
            window.detach();
        }
        let surface = if self.has_window() {
            Some(channels.create_surface(0)?)
        } else {
            None
        };
        self.open_device(surface, channels)?;
        self.is_device_lost = false;
        channels.warn(&Diagnostic::warning(
            "the graphics device was lost, and is back",
        ));
        Ok(())
    }

    fn replace_lost_surfaces(&mut self, channels: &Channels) -> anyhow::Result<()> {
        let renderer = self.renderer.as_ref().context(NO_ADAPTER)?;
        for (number, window) in [(0, &mut self.window), (1, &mut self.second_window)] {
            if let Some(window) = window
                && !window.is_attached()
            {
                let surface = channels.create_surface(number)?;
                window.attach(surface, renderer.gpu(), Some(self.format))?;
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
        catch_panic(|| self.timer.end_frame(gpu))?
    }

    /// The method of the last frame, on a screen that can be warped in two ways.
    pub fn warp_method(&self) -> Option<WarpMethod> {
        self.renderer.as_ref()?.last_warp_method()
    }

    /// Draws to the terminal. `cause` tells the user why there is no window.
    pub fn terminal(channels: &Channels, cause: &str, size: Option<[u32; 2]>) -> Self {
        channels.inform(format!("No window: {cause}."));
        let screenshot_height = size.map_or(SCREENSHOT_HEIGHT, |[_, height]| height);
        let mut output = Self::new(Gpu::instance(), screenshot_height);
        if let Err(error) = output.open_device(None, channels) {
            channels.inform(format!("Lines only: {error}."));
        }
        output
    }

    /// The time between frames at the rate of the monitor or the terminal.
    pub fn interval(&self) -> Duration {
        self.window
            .as_ref()
            .map_or(TERMINAL_INTERVAL, WindowSurface::interval)
    }

    pub fn has_window(&self) -> bool {
        self.window.is_some()
    }

    /// The size of each of so many panes side by side: in pixels, or in the terminal's dots.
    pub fn pane_size(&self, channels: &Channels, panes: u32) -> [u32; 2] {
        if let Some(window) = &self.window {
            return window.pane_size(panes);
        }
        let [columns, rows] = channels.status.picture_area();
        TerminalPicture::size_in_dots([columns / panes as u16, rows])
    }

    /// The size of a screenshot, in pixels.
    pub fn picture_size(&self, channels: &Channels) -> [u32; 2] {
        let [width, height] = self.pane_size(channels, 1);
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

    pub fn set_placement(&mut self, number: usize, placement: WindowPlacement) {
        let window = if number == 0 {
            &mut self.window
        } else {
            &mut self.second_window
        };
        if let Some(window) = window {
            window.set_placement(placement);
        }
    }

    pub fn set_pipelines(&mut self, pipelines: Pipelines) {
        if let Some(renderer) = &mut self.renderer {
            renderer.set_pipelines(pipelines);
        }
    }

    /// Renders `panes` side by side into an image. Drawings of another shape are letterboxed.
    pub fn picture(
        &mut self,
        panes: &[EyeDrawings],
        size: [u32; 2],
        frame: u64,
    ) -> anyhow::Result<RgbaImage> {
        const BLACK: image::Rgba<u8> = image::Rgba([0, 0, 0, u8::MAX]);
        let renderer = self.renderer.as_mut().context(NO_ADAPTER)?;
        let area = UVec2::new(size[0] / panes.len() as u32, size[1]).max(UVec2::ONE);
        let mut images = Vec::new();
        for (pane, eyes) in panes.iter().enumerate() {
            let [fitted, margin] = surface::letterbox(eyes[0], area);
            let delivery = OutputParams {
                frame,
                pane,
                ..fitted.to_array().into()
            };
            let picture = renderer.render_image(eyes, delivery)?;
            let mut boxed = RgbaImage::from_pixel(area.x, area.y, BLACK);
            image::imageops::replace(&mut boxed, &picture, margin.x.into(), margin.y.into());
            images.push(boxed);
        }
        Ok(export::side_by_side(images, size[0]))
    }

    /// Shows `panes` side by side, with `overlay` on top. Returns how long the drawing took,
    /// without any wait for the monitor.
    ///
    /// A `preview` gets the second window. If an eye needs that or it has been closed, the preview
    /// is in the console.
    pub fn show(
        &mut self,
        panes: &[EyeDrawings],
        overlay: Option<&Drawing>,
        mut preview: Option<EyeDrawings>,
        channels: &Channels,
    ) -> anyhow::Result<Duration> {
        let start = Instant::now();
        let in_windows = self.show_in_windows(panes, overlay, &mut preview)?;
        let mut in_console = Vec::new();
        if in_windows.is_none() {
            in_console.extend(panes.iter().enumerate());
        }
        if let Some(eyes) = &preview {
            in_console.push((PREVIEW_PANE, eyes));
        }
        let area = channels.status.picture_area();
        match (
            &in_console[..],
            channels.status.read(|status| status.cell_pixels),
        ) {
            (&[(pane, eyes)], Some(cell)) if self.renderer.is_some() => {
                self.show_as_pixels(
                    pane,
                    eyes,
                    UVec2::from(area.map(u32::from)) * UVec2::from(cell),
                )?;
            }
            _ => self.show_in_console(&in_console, area)?,
        }
        if in_console.is_empty() {
            Ok(in_windows.unwrap_or_default())
        } else {
            Ok(start.elapsed())
        }
    }

    /// Returns how long the drawing took, or `None` if there is no window to draw to. It takes the
    /// `preview` if it shows it.
    fn show_in_windows(
        &mut self,
        panes: &[EyeDrawings],
        overlay: Option<&Drawing>,
        preview: &mut Option<EyeDrawings>,
    ) -> anyhow::Result<Option<Duration>> {
        let (Some(window), Some(renderer)) = (&mut self.window, &mut self.renderer) else {
            return Ok(None);
        };
        let content = WindowContent {
            panes,
            first_pane: 0,
            overlay,
            is_for_audience: true,
        };
        let mut took = Duration::ZERO;
        if let Some(second) = &mut self.second_window {
            if panes[0][0].eye_setup.display.layout.mode == StereoMode::Windows {
                took += second.show(
                    renderer,
                    &WindowContent {
                        overlay: None,
                        ..content
                    },
                )?;
            } else if let Some(eyes) = preview.take() {
                let content = WindowContent {
                    panes: &[eyes],
                    first_pane: PREVIEW_PANE,
                    overlay: None,
                    is_for_audience: false,
                };
                took += second.show(renderer, &content)?;
            }
        }
        took += window.show(renderer, &content)?;
        Ok(Some(took))
    }

    /// Makes the picture for a terminal that can show real ones, in an `area` of so many pixels.
    fn show_as_pixels(
        &mut self,
        pane: usize,
        eyes: &EyeDrawings,
        area: UVec2,
    ) -> anyhow::Result<()> {
        /// A larger picture takes too long to encode, and to send over a slow link.
        const MAX_SIZE: UVec2 = UVec2::new(1280, 720);
        let renderer = self.renderer.as_mut().context(NO_ADAPTER)?;
        let [fitted, _] = surface::letterbox(eyes[0], area.clamp(UVec2::ONE, MAX_SIZE));
        let delivery = OutputParams {
            pane,
            ..fitted.to_array().into()
        };
        self.terminal_picture = Some(Arc::new(TerminalPicture {
            columns: 1,
            cells: Vec::new(),
            pixels: Some(renderer.render_image(eyes, delivery)?),
        }));
        Ok(())
    }

    /// Makes the terminal picture of `panes`, each of which has the renderer's number for it.
    fn show_in_console(
        &mut self,
        panes: &[(usize, &EyeDrawings)],
        [columns, rows]: [u16; 2],
    ) -> anyhow::Result<()> {
        let mut pictures = Vec::new();
        for &(pane, eyes) in panes {
            let area = TerminalPicture::size_in_dots([columns / panes.len() as u16, rows]);
            let [fitted, _] = surface::letterbox(eyes[0], area.into());
            let cells = fitted / DOTS_PER_CELL;
            let size = TerminalPicture::size_in_dots([cells.x as u16, cells.y as u16]);
            let colors = match &mut self.renderer {
                Some(renderer) => Some(renderer.render_image(
                    eyes,
                    OutputParams {
                        pane,
                        ..size.into()
                    },
                )?),
                None => None,
            };
            pictures.push(TerminalPicture::new(eyes[0], colors.as_ref(), size));
        }
        self.terminal_picture = pictures
            .into_iter()
            .reduce(TerminalPicture::beside)
            .map(Arc::new);
        Ok(())
    }
}
