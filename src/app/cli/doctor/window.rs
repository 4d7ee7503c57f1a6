//! Probes the display, with a window that is never shown.

use anyhow::{Context, anyhow};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

use crate::app::live;
use crate::render::gpu::Gpu;

/// A winit application that tries to open a window, and then exits.
struct WindowProbe {
    result: anyhow::Result<String>,
}

fn try_window(event_loop: &ActiveEventLoop) -> anyhow::Result<String> {
    let window = event_loop
        .create_window(Window::default_attributes().with_visible(false))
        .context("cannot open a window")?;
    let instance = Gpu::instance();
    let surface = instance.create_surface(&window).ok();
    let gpu = surface
        .as_ref()
        .and_then(|surface| Gpu::open(&instance, Some(surface)).ok());
    let gpu = gpu.context("a window opens, but no graphics adapter can draw in it")?;
    let adapter = gpu.device.adapter_info().name;
    let monitors: String = live::list_monitors(&window)
        .iter()
        .map(|line| format!("\nmonitor {line}"))
        .collect();
    Ok(format!(
        "a window opens, and {adapter} can draw in it{monitors}"
    ))
}

impl ApplicationHandler for WindowProbe {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.result = try_window(event_loop);
        event_loop.exit();
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, _: WindowEvent) {}
}

/// Describes the adapter that can draw in a window, and the monitors.
pub fn probe() -> anyhow::Result<String> {
    let event_loop = EventLoop::new().map_err(|_| anyhow!(live::why_no_display()))?;
    let mut probe = WindowProbe {
        result: Err(anyhow!("no window was allowed by the window system")),
    };
    event_loop
        .run_app(&mut probe)
        .context("the window failed")?;
    probe.result
}
