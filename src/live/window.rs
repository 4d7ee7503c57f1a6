//! The window's events, turned into cues.

use std::sync::Arc;

use anyhow::Context;
use glam::Vec2;
use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalSize, Size};
use winit::event::{ElementState, KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, ModifiersState, NamedKey};
use winit::window::{Fullscreen, Window, WindowId};

use super::output::Output;
use super::{Cue, Hub};

const DEFAULT_SIZE: LogicalSize<u32> = LogicalSize::new(1120, 630);
/// Logical pixels of a touchpad's scrolling that count as one notch of a wheel.
const PIXELS_PER_NOTCH: f64 = 40.0;
/// Notches for a pinch that doubles the distance between two fingers.
const NOTCHES_PER_PINCH: f64 = 8.0;

pub struct Display(EventLoop<()>);

impl Display {
    /// Fails with a short reason.
    pub fn connect() -> Result<Self, String> {
        let named = ["WAYLAND_DISPLAY", "DISPLAY"]
            .into_iter()
            .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()));
        EventLoop::new().map(Self).map_err(|_| {
            named.map_or("there is no display".into(), |name| format!("display {name} cannot be opened"))
        })
    }

    /// Returns once the program is ending.
    pub fn run(self, hub: &Hub, size: Option<[u32; 2]>, start_drawing: &dyn Fn(Output)) {
        let proxy = self.0.create_proxy();
        _ = hub.close_window.set(Box::new(move || _ = proxy.send_event(())));
        if hub.is_ending() {
            return;
        }
        let size = size.map_or(DEFAULT_SIZE.into(), |size| PhysicalSize::<u32>::from(size).into());
        let mut events = Events {
            hub,
            size,
            start_drawing,
            window: None,
            pointer: None,
            held: None,
            modifiers: ModifiersState::empty(),
        };
        hub.end(self.0.run_app(&mut events).context("the window failed"));
    }
}

struct Events<'a> {
    hub: &'a Hub,
    size: Size,
    start_drawing: &'a dyn Fn(Output),
    window: Option<Arc<Window>>,
    /// In heights of the window.
    pointer: Option<Vec2>,
    held: Option<MouseButton>,
    modifiers: ModifiersState,
}

impl Events<'_> {
    fn open(&mut self, event_loop: &ActiveEventLoop) -> anyhow::Result<()> {
        // The prompt keeps the focus.
        let attributes =
            Window::default_attributes().with_title("inkloop").with_inner_size(self.size).with_active(false);
        let window = Arc::new(event_loop.create_window(attributes).context("cannot open a window")?);
        (self.start_drawing)(Output::window(window.clone(), self.hub)?);
        self.window = Some(window);
        Ok(())
    }

    fn move_pointer(&mut self, to: Vec2) {
        let Some(drag) = self.pointer.replace(to).map(|from| to - from) else { return };
        match self.held {
            Some(MouseButton::Left) if !self.modifiers.shift_key() => self.hub.cue(Cue::Orbit(drag)),
            Some(_) => self.hub.cue(Cue::Pan(drag)),
            None => {}
        }
    }

    fn press(&self, key: &Key, window: &Window) {
        let set_full_screen = |is_full: bool| {
            window.set_fullscreen(is_full.then_some(Fullscreen::Borderless(None)));
            window.set_cursor_visible(!is_full);
        };
        match key.as_ref() {
            Key::Named(NamedKey::Space) => self.hub.cue(Cue::TogglePause),
            Key::Named(NamedKey::F11) | Key::Character("f" | "F") => {
                set_full_screen(window.fullscreen().is_none())
            }
            Key::Named(NamedKey::Escape) => set_full_screen(false),
            Key::Character("s" | "S") => self.hub.cue(Cue::Screenshot(None, None)),
            Key::Character("r" | "R") => self.hub.cue(Cue::ResetView),
            _ => {}
        }
    }
}

impl ApplicationHandler for Events<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.window.is_none()
            && let Err(error) = self.open(event_loop)
        {
            self.hub.end(Err(error));
        }
    }

    fn user_event(&mut self, event_loop: &ActiveEventLoop, (): ()) {
        event_loop.exit();
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(window) = self.window.clone() else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::Resized(size) => {
                self.size = size.into();
                self.hub.cue(Cue::Resize(size.into()));
            }
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            WindowEvent::MouseInput { state, button, .. } => self.held = state.is_pressed().then_some(button),
            WindowEvent::CursorMoved { position, .. } => {
                let height = self.size.to_physical::<f32>(window.scale_factor()).height.max(1.0);
                self.move_pointer(Vec2::new(position.x as f32, position.y as f32) / height);
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::LineDelta(_, notches), .. } => {
                self.hub.cue(Cue::Zoom(notches))
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::PixelDelta(pixels), .. } => {
                self.hub.cue(Cue::Zoom((pixels.y / window.scale_factor() / PIXELS_PER_NOTCH) as f32));
            }
            WindowEvent::PinchGesture { delta, .. } if delta.is_finite() => {
                self.hub.cue(Cue::Zoom((delta * NOTCHES_PER_PINCH) as f32))
            }
            WindowEvent::KeyboardInput {
                event: KeyEvent { logical_key, state: ElementState::Pressed, repeat: false, .. },
                is_synthetic: false,
                ..
            } => {
                self.press(&logical_key, &window);
            }
            _ => {}
        }
    }
}
