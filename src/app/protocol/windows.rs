//! What the main thread, which owns the windows, and the render loop tell each other about them.

use std::sync::Arc;

use crossbeam_channel::Receiver;
use glam::IVec2;
use winit::window::Window;

use crate::engine::look::{Screen, Stereo, StereoMode};

/// Where a window is, and whether it can be seen.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct WindowPlacement {
    /// The size in pixels. A minimized window may report 0.
    pub size: [u32; 2],
    /// The position of the top left pixel on its monitor. Wayland does not tell.
    pub corner: IVec2,
    /// The monitor's refresh rate. Wayland only tells once the window has shown a frame.
    pub refresh_millihertz: Option<u32>,
    pub is_minimized: bool,
}

/// The render loop's handle to a window.
pub struct WindowLink {
    pub window: Arc<Window>,
    pub placement: WindowPlacement,
    /// On Wayland: a message for each time that the compositor is ready for another frame.
    pub frame_callbacks: Option<Receiver<()>>,
}

/// The windows that the settings ask for, and the monitors that they are to fill.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct WindowArrangement {
    /// The monitor of each window, counted from 1.
    pub monitors: [Option<usize>; 2],
    pub has_second_window: bool,
    /// Whether the eyes alternate by rows or columns of the monitor, so that it matters where a
    /// window is.
    pub is_interleaved: bool,
}

impl WindowArrangement {
    pub fn new(screen: &Screen, stereo: &Stereo, has_preview: bool) -> Self {
        let has_window_per_eye = stereo.mode == StereoMode::Windows;
        let second_monitor = if has_window_per_eye {
            stereo.monitor
        } else {
            None
        };
        let round = |number: Option<f64>| number.map(|number| number.round() as usize);
        Self {
            monitors: [round(screen.monitor), round(second_monitor)],
            has_second_window: has_window_per_eye || has_preview,
            is_interleaved: matches!(stereo.mode, StereoMode::Rows | StereoMode::Columns),
        }
    }
}
