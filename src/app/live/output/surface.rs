//! The surface and swapchain of one window, which the render loop draws to.
//!
//! All windows share one graphics queue, so a call that blocks on one would stop the others, and
//! OSC and MIDI too. A window that cannot take a frame is therefore skipped.

use std::time::{Duration, Instant};

use anyhow::Context;
use glam::UVec2;
use wgpu::{CurrentSurfaceTexture, PresentMode};

use crate::app::protocol::windows::{WindowLink, WindowPlacement};
use crate::engine::drawing::Drawing;
use crate::render::gpu::{Gpu, GpuRenderer, MAX_SIDE, OutputParams};

/// Frames start this fraction of the monitor's period apart, so that it is the monitor that paces
/// them.
const PERIOD_FRACTION: f64 = 0.95;
const DEFAULT_MILLIHERTZ: u32 = 60_000;
/// A Wayland window whose frame callback takes longer than this counts as hidden, until the
/// callback comes.
const CALLBACK_WAIT: Duration = Duration::from_millis(100);

/// The drawings of one or two eyes.
pub type EyeDrawings<'a> = Vec<&'a Drawing>;

/// The render loop's side of a window.
pub struct WindowSurface {
    link: WindowLink,
    /// 0 for the audience's window, and 1 for the second eye's or the preview.
    number: usize,
    /// The last size that was not empty, in pixels.
    size: [u32; 2],
    /// `None` once the surface or the device has been lost.
    swapchain: Option<Swapchain>,
    /// Whether a frame has been presented on Wayland, and its callback has not come yet.
    awaits_callback: bool,
    has_missed_frame: bool,
    frames_shown: u64,
}

/// A surface with its configuration.
struct Swapchain {
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    is_configured: bool,
}

/// What one window is to show.
pub struct WindowContent<'a> {
    /// The drawings, side by side.
    pub panes: &'a [EyeDrawings<'a>],
    /// The renderer's number for the first of the panes.
    pub first_pane: usize,
    /// Drawn over the panes, after any warp.
    pub overlay: Option<&'a Drawing>,
    /// Whether the audience sees it. Only then may the frame wait a moment for the window.
    pub is_for_audience: bool,
}

/// The size and the offset of the largest part of `area` that has the drawing's aspect ratio.
pub fn letterbox(drawing: &Drawing, area: UVec2) -> [UVec2; 2] {
    /// Bars that add up to no more pixels than this come from rounding, and are left out.
    const MAX_ROUNDING_PIXELS: u32 = 2;
    let shape = glam::vec2(drawing.eye_setup.output_aspect, 1.0);
    let scale = (area.as_vec2() / shape).min_element();
    let mut size = (shape * scale).round().as_uvec2().clamp(UVec2::ONE, area);
    if (area - size).max_element() <= MAX_ROUNDING_PIXELS {
        size = area;
    }
    [size, (area - size) / 2]
}

/// A mode that never tears. `Fifo` waits for the monitor, which only the window that paces the
/// frames may do.
fn present_mode(offered: &[PresentMode], may_block: bool) -> PresentMode {
    if !may_block && offered.contains(&PresentMode::Mailbox) {
        PresentMode::Mailbox
    } else {
        PresentMode::Fifo
    }
}

impl WindowSurface {
    /// It has no surface until [`Self::attach`].
    pub fn new(link: WindowLink, number: usize) -> Self {
        let placement = link.placement;
        let mut surface = Self {
            link,
            number,
            size: [1, 1],
            swapchain: None,
            awaits_callback: false,
            has_missed_frame: false,
            frames_shown: 0,
        };
        surface.set_placement(placement);
        surface
    }

    /// Draws to `surface` from now on. It gets `format` if the renderer has one already. Returns
    /// its format.
    pub fn attach(
        &mut self,
        surface: wgpu::Surface<'static>,
        gpu: &Gpu,
        format: Option<wgpu::TextureFormat>,
    ) -> anyhow::Result<wgpu::TextureFormat> {
        use wgpu::TextureFormat::{Bgra8Unorm, Rgba8Unorm};
        let adapter = gpu
            .adapter
            .as_ref()
            .context("a window needs a graphics device that inkloop opened itself")?;
        let offered = surface.get_capabilities(adapter);
        let is_usable = |candidate: &wgpu::TextureFormat| match format {
            Some(format) => format == *candidate,
            None => matches!(candidate, Bgra8Unorm | Rgba8Unorm),
        };
        let format = offered
            .formats
            .into_iter()
            .find(is_usable)
            .context("the window offers no 8-bit format")?;
        let default = surface
            .get_default_config(adapter, 1, 1)
            .context("the adapter cannot draw to this window")?;
        // On Wayland `Fifo` blocks for as long as the window is hidden, so frame callbacks pace it
        // instead.
        let may_block = self.number == 0 && self.link.frame_callbacks.is_none();
        let configuration = wgpu::SurfaceConfiguration {
            format,
            usage: default.usage | (offered.usages & wgpu::TextureUsages::COPY_DST),
            present_mode: present_mode(&offered.present_modes, may_block),
            ..default
        };
        self.swapchain = Some(Swapchain {
            surface,
            configuration,
            is_configured: false,
        });
        Ok(format)
    }

    /// Drops the surface, which must happen before the window gets another.
    pub fn detach(&mut self) {
        self.swapchain = None;
    }

    pub fn is_attached(&self) -> bool {
        self.swapchain.is_some()
    }

    /// The time from one frame to the next.
    pub fn interval(&self) -> Duration {
        let millihertz = self
            .link
            .placement
            .refresh_millihertz
            .unwrap_or(DEFAULT_MILLIHERTZ);
        Duration::from_secs_f64(PERIOD_FRACTION * 1000.0 / f64::from(millihertz))
    }

    pub fn pane_size(&self, panes: u32) -> [u32; 2] {
        [(self.size[0] / panes).max(1), self.size[1]]
    }

    pub fn set_placement(&mut self, placement: WindowPlacement) {
        self.link.placement = placement;
        if !placement.size.contains(&0) {
            self.size = placement.size.map(|side| side.min(MAX_SIDE));
        }
    }

    /// Whether the window was skipped, and could take a frame now.
    pub fn wants_missed_frame(&mut self) -> bool {
        self.has_missed_frame && self.can_take_frame(Duration::ZERO)
    }

    /// Whether the window is visible and ready. It waits up to `wait` for a Wayland frame callback.
    fn can_take_frame(&mut self, wait: Duration) -> bool {
        if self.awaits_callback
            && let Some(callbacks) = &self.link.frame_callbacks
        {
            self.awaits_callback = callbacks.recv_timeout(wait).is_err();
        }
        let WindowPlacement {
            size, is_minimized, ..
        } = self.link.placement;
        !self.awaits_callback && !is_minimized && !size.contains(&0)
    }

    /// Draws and presents a frame. Returns how long the drawing took, without any wait for the
    /// monitor.
    pub fn show(
        &mut self,
        renderer: &mut GpuRenderer,
        content: &WindowContent,
    ) -> anyhow::Result<Duration> {
        let gpu = renderer.gpu().clone();
        let wait = if content.is_for_audience && !self.has_missed_frame {
            CALLBACK_WAIT
        } else {
            Duration::ZERO
        };
        let texture = if self.can_take_frame(wait) {
            self.acquire(&gpu)
        } else {
            None
        };
        self.has_missed_frame = texture.is_none();
        let Some(texture) = texture else {
            return gpu.check().map(|()| Duration::ZERO);
        };
        let start = Instant::now();
        let view = texture.texture.create_view(&Default::default());
        self.draw(renderer, content, &view)?;
        if let Some(overlay) = content.overlay {
            renderer.draw_overlay(overlay, &view);
        }
        // A software rasterizer shares our cores: frames queued behind it would only add delay.
        let drawn = if gpu.is_software() {
            gpu.finish()
        } else {
            gpu.check()
        };
        let took = start.elapsed();
        self.present(&gpu, texture);
        drawn.map(|()| took)
    }

    /// The texture for the next frame, if the window has one to give.
    fn acquire(&mut self, gpu: &Gpu) -> Option<wgpu::SurfaceTexture> {
        let Swapchain {
            surface,
            configuration,
            is_configured,
        } = self.swapchain.as_mut()?;
        if !*is_configured || [configuration.width, configuration.height] != self.size {
            [configuration.width, configuration.height] = self.size;
            surface.configure(&gpu.device, configuration);
            *is_configured = true;
        }
        match surface.get_current_texture() {
            CurrentSurfaceTexture::Success(texture)
            | CurrentSurfaceTexture::Suboptimal(texture) => {
                return Some(texture);
            }
            failure => match Recovery::after(&failure) {
                Recovery::TryAgain => {}
                Recovery::Configure => *is_configured = false,
                Recovery::NewSurface => self.detach(),
            },
        }
        None
    }

    fn present(&mut self, gpu: &Gpu, texture: wgpu::SurfaceTexture) {
        self.frames_shown += 1;
        // Only Wayland has a use for the calls below, and on macOS they would wait for the main
        // thread.
        let Some(callbacks) = &self.link.frame_callbacks else {
            return gpu.queue.present(texture);
        };
        _ = callbacks.try_recv();
        self.link.window.pre_present_notify();
        gpu.queue.present(texture);
        // winit holds this event back until the frame callback has come.
        self.link.window.request_redraw();
        self.awaits_callback = true;
    }

    fn draw(
        &self,
        renderer: &mut GpuRenderer,
        content: &WindowContent,
        target: &wgpu::TextureView,
    ) -> anyhow::Result<()> {
        let panes = content.panes;
        let area = UVec2::from(self.pane_size(panes.len() as u32));
        let lefts = [0, self.size[0] - area.x];
        for ((eyes, left), pane) in panes.iter().zip(lefts).zip(content.first_pane..) {
            let [size, margin] = if self.number == 0 {
                [area, UVec2::ZERO]
            } else {
                letterbox(eyes[0], area)
            };
            let delivery = OutputParams {
                monitor_origin: self.link.placement.corner,
                frame: self.frames_shown,
                window: self.number,
                pane,
                ..size.to_array().into()
            };
            if panes.len() == 1 && size == area {
                renderer.draw(eyes, delivery, target);
            } else {
                let can_copy = target
                    .texture()
                    .usage()
                    .contains(wgpu::TextureUsages::COPY_DST);
                anyhow::ensure!(
                    can_copy,
                    "this window can only show one picture, of its own shape"
                );
                renderer.draw_at(eyes, delivery, target.texture(), margin + left * UVec2::X);
            }
        }
        Ok(())
    }
}

/// What wgpu asks for when a surface gives no texture.
#[derive(Debug, PartialEq)]
enum Recovery {
    TryAgain,
    Configure,
    NewSurface,
}

impl Recovery {
    fn after(failure: &CurrentSurfaceTexture) -> Self {
        match failure {
            CurrentSurfaceTexture::Lost => Self::NewSurface,
            CurrentSurfaceTexture::Outdated | CurrentSurfaceTexture::Validation => Self::Configure,
            _ => Self::TryAgain,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_window_tears_and_only_the_pacing_one_blocks() {
        let offered = [
            PresentMode::Immediate,
            PresentMode::FifoRelaxed,
            PresentMode::Mailbox,
            PresentMode::Fifo,
        ];
        assert_eq!(present_mode(&offered, true), PresentMode::Fifo);
        assert_eq!(present_mode(&offered, false), PresentMode::Mailbox);
        assert_eq!(present_mode(&offered[..2], false), PresentMode::Fifo);
    }

    #[test]
    fn a_lost_surface_is_made_anew_and_an_outdated_one_is_configured() {
        use CurrentSurfaceTexture::{Lost, Occluded, Outdated};
        let recoveries = [Lost, Outdated, Occluded].each_ref().map(Recovery::after);
        assert_eq!(
            recoveries,
            [
                Recovery::NewSurface,
                Recovery::Configure,
                Recovery::TryAgain
            ]
        );
    }
}
