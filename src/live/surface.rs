//! One window, as the thread that draws has it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use glam::{IVec2, UVec2};
use wgpu::CurrentSurfaceTexture;
use winit::window::Window;

use crate::gpu::{Delivery, Gpu, MAX_SIDE, Renderer};
use crate::look::StereoMode;
use crate::stroke::Drawing;

/// Frames start this share of the monitor's period apart, so that it is the monitor that paces them.
const PACE: f64 = 0.95;

/// The drawings of one or two eyes.
pub type Eyes<'a> = Vec<&'a Drawing>;

pub struct WindowSurface {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    is_configured: bool,
    pub interval: Duration,
    /// 0, or 1 for the second eye's window.
    number: usize,
    frames_shown: u64,
}

/// The largest part of `room` that has the shape that a drawing was made for, and where it starts.
pub fn fit(drawing: &Drawing, room: UVec2) -> [UVec2; 2] {
    let shape = glam::vec2(drawing.seat.output_aspect, 1.0);
    let size = (shape * (room.as_vec2() / shape).min_element()).round().as_uvec2().clamp(UVec2::ONE, room);
    let size = if (room - size).max_element() <= 2 { room } else { size };
    [size, (room - size) / 2]
}

impl WindowSurface {
    /// A second window must have the `format` of the first.
    pub fn new(
        window: Arc<Window>,
        surface: wgpu::Surface<'static>,
        gpu: &Gpu,
        format: Option<wgpu::TextureFormat>,
    ) -> anyhow::Result<Self> {
        use wgpu::TextureFormat::{Bgra8Unorm, Rgba8Unorm};
        let adapter = gpu.adapter.as_ref().context("a window needs a device of our own")?;
        let wgpu::SurfaceCapabilities { formats, usages, .. } = surface.get_capabilities(adapter);
        let will_do = |offered: &wgpu::TextureFormat| {
            format.map_or(matches!(offered, Bgra8Unorm | Rgba8Unorm), |format| format == *offered)
        };
        let default =
            surface.get_default_config(adapter, 1, 1).context("the adapter cannot draw to this window")?;
        let configuration = wgpu::SurfaceConfiguration {
            format: formats.into_iter().find(will_do).context("the window offers no 8-bit format")?,
            usage: default.usage | (usages & wgpu::TextureUsages::COPY_DST),
            present_mode: wgpu::PresentMode::AutoVsync,
            ..default
        };
        let (size, number) = (window.inner_size().into(), format.is_some().into());
        let mut made = Self {
            window,
            surface,
            configuration,
            is_configured: false,
            interval: Duration::ZERO,
            number,
            frames_shown: 0,
        };
        made.resize(size);
        Ok(made)
    }

    pub fn window(&self) -> Arc<Window> {
        self.window.clone()
    }

    pub fn format(&self) -> wgpu::TextureFormat {
        self.configuration.format
    }

    pub fn pane_size(&self, panes: u32) -> [u32; 2] {
        [(self.configuration.width / panes).max(1), self.configuration.height]
    }

    /// It may have gone to another monitor too.
    pub fn resize(&mut self, size: [u32; 2]) {
        let millihertz = self.window.current_monitor().and_then(|monitor| monitor.refresh_rate_millihertz());
        self.interval = Duration::from_secs_f64(
            PACE * 1000.0 / f64::from(millihertz.filter(|&rate| rate > 0).unwrap_or(60_000)),
        );
        // A minimized window may report no size at all.
        if !size.contains(&0) {
            [self.configuration.width, self.configuration.height] = size.map(|side| side.min(MAX_SIDE));
            self.is_configured = false;
        }
    }

    /// Where its top left pixel is on its monitor. Wayland does not tell.
    fn corner(&self) -> Option<IVec2> {
        let (own, monitor) = (self.window.inner_position().ok()?, self.window.current_monitor()?.position());
        Some(IVec2::new(own.x - monitor.x, own.y - monitor.y))
    }

    /// Side by side, under `glass`. Returns how long the drawing took, without any wait for the monitor.
    pub fn show(
        &mut self,
        renderer: &mut Renderer,
        panes: &[Eyes],
        first_pane: usize,
        glass: Option<&Drawing>,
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
        let (start, view) = (Instant::now(), texture.texture.create_view(&Default::default()));
        self.draw(renderer, panes, first_pane, &view)?;
        glass.into_iter().for_each(|glass| renderer.glaze(glass, &view));
        // A software rasterizer shares our cores: frames queued behind it would only add delay.
        let drawn = if gpu.is_software() { gpu.finish() } else { gpu.check() };
        let took = start.elapsed();
        self.window.pre_present_notify();
        gpu.queue.present(texture);
        self.frames_shown += 1;
        drawn.map(|()| took)
    }

    fn draw(
        &self,
        renderer: &mut Renderer,
        panes: &[Eyes],
        first_pane: usize,
        target: &wgpu::TextureView,
    ) -> anyhow::Result<()> {
        let room = UVec2::from(self.pane_size(panes.len() as u32));
        let is_striped = panes
            .iter()
            .any(|eyes| matches!(eyes[0].seat.venue.layout.mode, StereoMode::Rows | StereoMode::Columns));
        let corner = is_striped.then(|| self.corner()).flatten().unwrap_or_default();
        for ((eyes, left), pane) in panes.iter().zip([0, self.configuration.width - room.x]).zip(first_pane..)
        {
            let [size, margin] = if self.number == 0 { [room, UVec2::ZERO] } else { fit(eyes[0], room) };
            let delivery = Delivery {
                corner,
                frame: self.frames_shown,
                window: self.number,
                pane,
                ..size.to_array().into()
            };
            if panes.len() == 1 && size == room {
                renderer.draw(eyes, delivery, target);
            } else {
                let can_copy = self.configuration.usage.contains(wgpu::TextureUsages::COPY_DST);
                anyhow::ensure!(can_copy, "this window can only show one picture, of its own shape");
                renderer.draw_at(eyes, delivery, target.texture(), margin + left * UVec2::X);
            }
        }
        Ok(())
    }
}
