//! Where the live picture goes: a window, or else the terminal.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use glam::UVec2;
use image::RgbaImage;
use wgpu::CurrentSurfaceTexture;
use winit::window::Window;

use super::{Cells, Hub, Order, Reply};
use crate::export;
use crate::gpu::{Gpu, MAX_SIDE, OFFSCREEN_FORMAT, Pipelines, Renderer, Shaders};
use crate::stroke::Drawing;

/// Often enough to read as motion, and light enough for a slow link.
const TERMINAL_INTERVAL: Duration = Duration::from_millis(66);
/// The height of a screenshot when there is no window and no `--size`.
const SCREENSHOT_HEIGHT: u32 = 1080;
/// Frames start this share of the monitor's period apart, so that it is the monitor that paces them.
const PACE: f64 = 0.95;

pub struct Output {
    /// The terminal can show lines without one.
    renderer: Option<Renderer>,
    window: Option<WindowSurface>,
    screenshot_height: u32,
}

struct WindowSurface {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    is_configured: bool,
    interval: Duration,
}

/// Starts with the built-in shaders, and has the worker compile the user's.
fn renderer(gpu: &Gpu, format: wgpu::TextureFormat, hub: &Hub) -> anyhow::Result<Renderer> {
    let pipelines = Pipelines::for_live(gpu, format, &Shaders::default())?;
    hub.order(Order::Compile(gpu.clone(), Box::new(pipelines.clone())));
    Ok(Renderer::new(gpu, pipelines))
}

impl Output {
    pub fn window(window: Arc<Window>, hub: &Hub) -> anyhow::Result<Self> {
        use wgpu::TextureFormat::{Bgra8Unorm, Rgba8Unorm};
        let instance = Gpu::instance();
        let surface = instance.create_surface(window.clone()).context(crate::gpu::NO_ADAPTER)?;
        let gpu = Gpu::open(&instance, Some(&surface))?;
        let wgpu::SurfaceCapabilities { formats, usages, .. } = surface.get_capabilities(&gpu.adapter);
        let format = formats
            .into_iter()
            .find(|format| matches!(format, Bgra8Unorm | Rgba8Unorm))
            .context("the window offers no 8-bit format")?;
        let default = surface
            .get_default_config(&gpu.adapter, 1, 1)
            .context("the adapter cannot draw to this window")?;
        let configuration = wgpu::SurfaceConfiguration {
            format,
            usage: default.usage | (usages & wgpu::TextureUsages::COPY_DST),
            present_mode: wgpu::PresentMode::AutoVsync,
            ..default
        };
        let millihertz = window
            .current_monitor()
            .and_then(|monitor| monitor.refresh_rate_millihertz())
            .filter(|&rate| rate > 0);
        let interval = Duration::from_secs_f64(PACE * 1000.0 / f64::from(millihertz.unwrap_or(60_000)));
        let size = window.inner_size().into();
        let window = Some(WindowSurface { window, surface, configuration, is_configured: false, interval });
        let mut output = Self { renderer: Some(renderer(&gpu, format, hub)?), window, screenshot_height: 0 };
        output.resize(size);
        Ok(output)
    }

    /// `cause` says why there is no window.
    pub fn terminal(hub: &Hub, cause: &str, size: Option<[u32; 2]>) -> Self {
        hub.reply(Reply::line(format!("No window: {cause}.")), None);
        let renderer =
            Gpu::open(&Gpu::instance(), None).and_then(|gpu| renderer(&gpu, OFFSCREEN_FORMAT, hub));
        let renderer =
            renderer.inspect_err(|error| hub.reply(Reply::line(format!("Lines only: {error}.")), None)).ok();
        Self {
            renderer,
            window: None,
            screenshot_height: size.map_or(SCREENSHOT_HEIGHT, |[_, height]| height),
        }
    }

    pub fn interval(&self) -> Duration {
        self.window.as_ref().map_or(TERMINAL_INTERVAL, |window| window.interval)
    }

    pub fn has_window(&self) -> bool {
        self.window.is_some()
    }

    /// Of each of so many pictures side by side: in pixels, or in the terminal's dots.
    pub fn pane_size(&self, hub: &Hub, panes: u32) -> [u32; 2] {
        let Some(WindowSurface { configuration, .. }) = &self.window else {
            let [columns, rows] = hub.board().room;
            return Cells::dots([columns / panes as u16, rows]);
        };
        [(configuration.width / panes).max(1), configuration.height]
    }

    /// That of a screenshot.
    pub fn picture_size(&self, hub: &Hub) -> [u32; 2] {
        let [width, height] = self.pane_size(hub, 1);
        let wanted = if self.has_window() { height } else { self.screenshot_height };
        [((wanted * width + height / 2) / height).clamp(1, MAX_SIDE), wanted]
    }

    pub fn resize(&mut self, size: [u32; 2]) {
        // A minimized window may report no size at all.
        if let Some(window) = self.window.as_mut().filter(|_| !size.contains(&0)) {
            [window.configuration.width, window.configuration.height] = size.map(|side| side.min(MAX_SIDE));
            window.is_configured = false;
        }
    }

    pub fn set_pipelines(&mut self, pipelines: Pipelines) {
        if let Some(renderer) = &mut self.renderer {
            renderer.set_pipelines(pipelines);
        }
    }

    /// Drawings of another shape are fitted in.
    pub fn picture(&mut self, drawings: &[&Drawing], size: [u32; 2]) -> anyhow::Result<RgbaImage> {
        let (renderer, room) = (
            self.renderer.as_mut().context(crate::gpu::NO_ADAPTER)?,
            UVec2::new(size[0] / drawings.len() as u32, size[1]).max(UVec2::ONE),
        );
        let pane = |drawing: &&Drawing| {
            let fitted =
                (drawing.eye.extent * (room.as_vec2() / drawing.eye.extent).min_element()).round().as_uvec2();
            let fitted =
                if (room - fitted.min(room)).max_element() <= 2 { room } else { fitted.max(UVec2::ONE) };
            let (picture, margin) =
                (renderer.picture(drawing, fitted.into())?, (room - fitted.min(room)) / 2);
            let mut pane = RgbaImage::from_pixel(room.x, room.y, image::Rgba([0, 0, 0, u8::MAX]));
            image::imageops::replace(&mut pane, &picture, margin.x.into(), margin.y.into());
            Ok(pane)
        };
        Ok(export::side_by_side(drawings.iter().map(pane).collect::<anyhow::Result<_>>()?, size[0]))
    }

    /// Side by side. Returns how long the drawing took, without any wait for the monitor.
    pub fn show(&mut self, drawings: &[&Drawing], hub: &Hub) -> anyhow::Result<Duration> {
        let (start, size) = (Instant::now(), self.pane_size(hub, drawings.len() as u32));
        if let (Some(window), Some(renderer)) = (&mut self.window, &mut self.renderer) {
            return window.show(renderer, drawings, size);
        }
        let cells = |drawing: &&Drawing| {
            let picture =
                self.renderer.as_mut().map(|renderer| renderer.picture(drawing, size)).transpose()?;
            Ok(Cells::new(drawing, picture.as_ref(), size))
        };
        let panes = drawings.iter().map(cells).collect::<anyhow::Result<Vec<_>>>()?;
        hub.board().cells = panes.into_iter().reduce(Cells::beside).map(Arc::new);
        Ok(start.elapsed())
    }
}

impl WindowSurface {
    fn show(
        &mut self,
        renderer: &mut Renderer,
        drawings: &[&Drawing],
        size: [u32; 2],
    ) -> anyhow::Result<Duration> {
        let gpu = renderer.gpu().clone();
        if !std::mem::replace(&mut self.is_configured, true) {
            self.surface.configure(&gpu.device, &self.configuration);
        }
        let texture = match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(texture) | CurrentSurfaceTexture::Suboptimal(texture) => texture,
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => return Ok(Duration::ZERO),
            CurrentSurfaceTexture::Outdated
            | CurrentSurfaceTexture::Lost
            | CurrentSurfaceTexture::Validation => {
                self.is_configured = false;
                return gpu.check().map(|()| Duration::ZERO);
            }
        };
        let start = Instant::now();
        match drawings {
            [drawing] => {
                renderer.draw(drawing, size, Some(&texture.texture.create_view(&Default::default())))
            }
            _ if !self.configuration.usage.contains(wgpu::TextureUsages::COPY_DST) => {
                anyhow::bail!("this window cannot show a split view")
            }
            _ => drawings
                .iter()
                .zip([0, self.configuration.width - size[0]])
                .for_each(|(drawing, left)| renderer.draw_at(drawing, size, &texture.texture, left)),
        }
        // A software rasterizer shares our cores: frames queued behind it would only add delay.
        let drawn = if gpu.is_software() { gpu.finish() } else { gpu.check() };
        let took = start.elapsed();
        self.window.pre_present_notify();
        gpu.queue.present(texture);
        drawn.map(|()| took)
    }
}
