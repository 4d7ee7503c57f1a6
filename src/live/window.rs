//! The window's events, turned into cues.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Context;
use glam::Vec2;
use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalPosition, PhysicalSize, Size};
use winit::event::{ElementState, KeyEvent, MouseScrollDelta, Touch, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, ModifiersState, NamedKey};
use winit::window::{CursorIcon, Window, WindowId};

use super::easel::{Action, Pane, Tool};
use super::messages::WindowOrder;
use super::monitors::{self, Windows};
use super::output::Output;
use super::pointer::{NOTCHES_PER_PINCH, Pointer};
use super::{Cue, Hub, Order, Reply, Trigger};
use crate::gpu::Gpu;

const DEFAULT_SIZE: LogicalSize<u32> = LogicalSize::new(1120, 630);
/// Logical pixels of a touchpad's scrolling that count as one notch of a wheel.
const PIXELS_PER_NOTCH: f64 = 40.0;

/// While the left button navigates.
const STAGE_KEYS: [(&str, &str); 7] = [
    ("B", ":blackout"),
    ("Z", ":freeze"),
    ("G", ":back"),
    ("Enter", ":tap"),
    ("-", ":nudge -0.05"),
    ("+", ":nudge 0.05"),
    ("=", ":nudge 0.05"),
];

/// Whether a key acts again and again while it is held.
fn repeats(key: &Key) -> bool {
    use NamedKey::{ArrowDown, ArrowLeft, ArrowRight, ArrowUp};
    matches!(
        key.as_ref(),
        Key::Character("," | ".") | Key::Named(ArrowDown | ArrowLeft | ArrowRight | ArrowUp)
    )
}

/// winit's own message is mostly a place in its source.
pub fn why_no_display() -> String {
    let named = ["WAYLAND_DISPLAY", "DISPLAY"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()));
    named.map_or("there is no display".into(), |name| format!("display {name} cannot be opened"))
}

pub struct Display(EventLoop<WindowOrder>);

impl Display {
    /// Fails with a short reason.
    pub fn connect() -> Result<Self, String> {
        EventLoop::with_user_event().build().map(Self).map_err(|_| why_no_display())
    }

    /// Returns once the program is ending.
    pub fn run(self, hub: &Hub, size: Option<[u32; 2]>, start_drawing: &dyn Fn(Output)) {
        _ = hub.windows.set(self.0.create_proxy());
        if hub.is_ending() {
            return;
        }
        let size = size.map_or(DEFAULT_SIZE.into(), |size| PhysicalSize::<u32>::from(size).into());
        let mut events = Events {
            hub,
            size,
            start_drawing,
            windows: None,
            pointer: Pointer::new(hub),
            modifiers: ModifiersState::empty(),
        };
        hub.end(self.0.run_app(&mut events).context("the window failed"));
    }
}

struct Events<'a> {
    hub: &'a Hub,
    size: Size,
    start_drawing: &'a dyn Fn(Output),
    windows: Option<Windows>,
    pointer: Pointer<'a>,
    modifiers: ModifiersState,
}

impl Events<'_> {
    fn open(&mut self, event_loop: &ActiveEventLoop) -> anyhow::Result<()> {
        // The prompt keeps the focus.
        let attributes =
            Window::default_attributes().with_title("inkloop").with_inner_size(self.size).with_active(false);
        let window = Arc::new(event_loop.create_window(attributes).context("cannot open a window")?);
        let instance = Gpu::instance();
        (self.start_drawing)(Output::window(window.clone(), &instance, self.hub)?);
        self.measure(&window);
        self.windows = Some(Windows::new(instance, window));
        Ok(())
    }

    /// In heights of the window.
    fn place(&self, position: PhysicalPosition<f64>) -> Vec2 {
        Vec2::new(position.x as f32, position.y as f32) / self.hub.easel().pane.height
    }

    fn measure(&self, window: &Window) {
        let (height, scale) = (window.inner_size().height.max(1) as f32, window.scale_factor() as f32);
        self.hub.easel().pane = Pane { height, scale, is_full_screen: window.fullscreen().is_some() };
    }

    /// A key or a click may have changed the tool, or the full screen.
    fn set_cursor(&self, window: &Window) {
        let is_navigating = self.hub.easel().tool == Tool::Navigate;
        window.set_cursor(if is_navigating { CursorIcon::Default } else { CursorIcon::Crosshair });
        window.set_cursor_visible(!is_navigating || window.fullscreen().is_none());
    }

    fn press(&self, key: &Key, windows: &Windows, number: usize, window: &Window) {
        let is_command = self.modifiers.control_key() || self.modifiers.super_key();
        let name = match key.as_ref() {
            Key::Character("Z") if is_command && self.modifiers.shift_key() => "Ctrl+Y".into(),
            Key::Character(letter) if is_command => format!("Ctrl+{letter}"),
            Key::Character(letter) => letter.to_uppercase(),
            Key::Named(NamedKey::Delete | NamedKey::Backspace) => "Del".into(),
            Key::Named(named) if !self.modifiers.alt_key() => format!("{named:?}"),
            _ => return,
        };
        let set_full_screen = |is_full: bool| windows.set_full_screen(number, window, is_full);
        let is_navigating = self.hub.easel().tool == Tool::Navigate;
        let cued = Trigger::Key(name.clone()).input(&self.hub.board().show.look).filter(|_| is_navigating);
        let command = STAGE_KEYS.iter().find(|(key, _)| is_navigating && *key == name);
        match &*name {
            _ if let Some(input) = cued => self.hub.order(Order::Echoed(input)),
            _ if let Some((_, command)) = command => self.hub.submit(command.to_string()),
            "Space" => self.hub.cue(Cue::TogglePause),
            "F" | "F11" => set_full_screen(window.fullscreen().is_none()),
            "Escape" => set_full_screen(false),
            "S" => self.hub.cue(Cue::Screenshot(None, None)),
            "R" => self.hub.cue(Cue::ResetView),
            _ => {
                let mut easel = self.hub.easel();
                Action::of_key(&name, easel.tool)
                    .and_then(|action| easel.act(action))
                    .or_else(|| easel.nudge_corner(&name))
                    .into_iter()
                    .for_each(|order| self.hub.order(order));
            }
        }
        self.measure(&windows.first);
        self.set_cursor(window);
    }
}

impl ApplicationHandler<WindowOrder> for Events<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.windows.is_none()
            && let Err(error) = self.open(event_loop)
        {
            self.hub.end(Err(error));
        }
    }

    fn user_event(&mut self, event_loop: &ActiveEventLoop, order: WindowOrder) {
        match (order, &mut self.windows) {
            (WindowOrder::Close, _) => event_loop.exit(),
            (WindowOrder::Arrange(wanted), Some(windows)) => windows.arrange(wanted, event_loop, self.hub),
            (WindowOrder::Arrange(_), None) => {}
            (WindowOrder::ListMonitors(waiting), windows) => {
                let lines = windows.iter().flat_map(|windows| monitors::list(&windows.first)).collect();
                self.hub.reply(Reply { lines, ..Reply::default() }, waiting);
            }
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        let Some(windows) = &mut self.windows else { return };
        let Some((number, window)) = windows.find(id) else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed if number > 0 => {
                windows.close_second(self.hub)
            }
            WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::Resized(size) => {
                if number == 0 {
                    self.measure(&window);
                }
                self.hub.cue(Cue::Resize(number, size.into()));
            }
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            WindowEvent::MouseInput { .. } | WindowEvent::CursorMoved { .. }
                if self.pointer.is_touching() || number > 0 => {}
            WindowEvent::MouseInput { state: ElementState::Pressed, button, .. } => {
                self.pointer.press(button, self.modifiers.shift_key(), None)
            }
            WindowEvent::MouseInput { button, .. } => {
                self.pointer.release(button);
                self.set_cursor(&window);
            }
            WindowEvent::CursorMoved { position, .. } => self.pointer.move_to(self.place(position), None),
            WindowEvent::Touch(Touch { id, phase, location, force, .. }) => self.pointer.touch(
                id,
                phase,
                self.place(location),
                force.map(|force| force.normalized() as f32),
                Instant::now(),
            ),
            WindowEvent::MouseWheel { delta: MouseScrollDelta::LineDelta(_, notches), .. } => {
                self.hub.cue(Cue::Zoom(notches))
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::PixelDelta(pixels), .. } => {
                self.hub.cue(Cue::Zoom((pixels.y / window.scale_factor() / PIXELS_PER_NOTCH) as f32));
            }
            WindowEvent::PinchGesture { delta, .. } if delta.is_finite() => {
                self.hub.cue(Cue::Zoom(delta as f32 * NOTCHES_PER_PINCH))
            }
            WindowEvent::KeyboardInput {
                event: KeyEvent { logical_key, state: ElementState::Pressed, repeat, .. },
                is_synthetic: false,
                ..
            } if !repeat || repeats(&logical_key) => {
                self.windows.iter().for_each(|windows| self.press(&logical_key, windows, number, &window));
            }
            _ => {}
        }
        self.hub.stir();
    }
}
