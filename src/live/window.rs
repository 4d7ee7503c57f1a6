//! The window's events, turned into cues.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Context;
use glam::Vec2;
use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalPosition, PhysicalSize, Size};
use winit::event::{ElementState, KeyEvent, MouseButton, MouseScrollDelta, Touch, TouchPhase, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, ModifiersState, NamedKey};
use winit::window::{CursorIcon, Fullscreen, Window, WindowId};

use super::easel::{Gesture, Tool};
use super::output::Output;
use super::{Cue, Hub, Order};
use crate::scene::sketches::SketchKind;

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
            finger: None,
            tool: Tool::Navigate,
            modifiers: ModifiersState::empty(),
        };
        hub.end(self.0.run_app(&mut events).context("the window failed"));
    }
}

/// What a drag does. It is decided when the button goes down.
#[derive(Clone, Copy)]
enum Hold {
    Orbit,
    Pan,
    Tool(Tool),
}

fn title(tool: Tool) -> &'static str {
    match tool {
        Tool::Navigate => "inkloop · D draws detail · T draws tone · E erases",
        Tool::Draw(SketchKind::Detail) => {
            "inkloop: detail · L fixes a level · Enter finishes · Ctrl+S keeps · N navigates"
        }
        Tool::Draw(SketchKind::Structured) => {
            "inkloop: tone · L fixes its spacing · Enter finishes · Ctrl+S keeps · N navigates"
        }
        Tool::Erase => "inkloop: erase · click a stroke · Ctrl+Z undoes · N navigates",
    }
}

struct Events<'a> {
    hub: &'a Hub,
    size: Size,
    start_drawing: &'a dyn Fn(Output),
    window: Option<Arc<Window>>,
    /// In heights of the window.
    pointer: Option<Vec2>,
    held: Option<Hold>,
    /// The id of the touch that is being followed.
    finger: Option<u64>,
    tool: Tool,
    modifiers: ModifiersState,
}

impl Events<'_> {
    fn open(&mut self, event_loop: &ActiveEventLoop) -> anyhow::Result<()> {
        // The prompt keeps the focus.
        let attributes = Window::default_attributes()
            .with_title(title(self.tool))
            .with_inner_size(self.size)
            .with_active(false);
        let window = Arc::new(event_loop.create_window(attributes).context("cannot open a window")?);
        (self.start_drawing)(Output::window(window.clone(), self.hub)?);
        self.window = Some(window);
        Ok(())
    }

    fn move_pointer(&mut self, to: PhysicalPosition<f64>, force: Option<f32>, window: &Window) {
        let height = self.size.to_physical::<f32>(window.scale_factor()).height.max(1.0);
        let place = Vec2::new(to.x as f32, to.y as f32) / height;
        let drag = place - self.pointer.replace(place).unwrap_or(place);
        match self.held {
            Some(Hold::Orbit) => self.hub.cue(Cue::Orbit(drag)),
            Some(Hold::Pan) => self.hub.cue(Cue::Pan(drag)),
            Some(Hold::Tool(_)) => self.touch(force),
            None => {}
        }
    }

    fn touch(&self, force: Option<f32>) {
        let gesture = self.pointer.map(|place| Gesture::Move { place, force, time: Instant::now() });
        gesture.into_iter().for_each(|gesture| self.hub.cue(Cue::Gesture(gesture)));
    }

    /// With no `button`, the one that is held is let go.
    fn hold(&mut self, button: Option<MouseButton>, force: Option<f32>) {
        let hold = button.map(|button| match (button, self.tool) {
            _ if self.modifiers.shift_key() => Hold::Pan,
            (MouseButton::Left, Tool::Navigate) => Hold::Orbit,
            (MouseButton::Left, tool) => Hold::Tool(tool),
            (MouseButton::Right, Tool::Draw(_) | Tool::Erase) => Hold::Orbit,
            _ => Hold::Pan,
        });
        if let Some(Hold::Tool(tool)) = std::mem::replace(&mut self.held, hold) {
            self.hub.cue(Cue::Gesture(Gesture::Lift(tool)));
        }
        if let Some(Hold::Tool(_)) = hold {
            self.touch(force);
        }
    }

    /// Only the first pen or finger counts, so that a resting hand draws nothing.
    fn follow_touch(&mut self, touch: Touch, window: &Window) {
        if *self.finger.get_or_insert(touch.id) != touch.id {
            return;
        }
        let force = touch.force.map(|force| force.normalized() as f32);
        self.move_pointer(touch.location, force, window);
        match touch.phase {
            TouchPhase::Started => self.hold(Some(MouseButton::Left), force),
            TouchPhase::Moved => {}
            TouchPhase::Ended | TouchPhase::Cancelled => {
                self.hold(None, None);
                self.finger = None;
            }
        }
    }

    fn take_up(&mut self, tool: Tool, window: &Window) {
        self.tool = tool;
        window.set_title(title(tool));
        window.set_cursor(if tool == Tool::Navigate { CursorIcon::Default } else { CursorIcon::Crosshair });
    }

    fn press(&mut self, key: &Key, window: &Window) {
        let set_full_screen = |is_full: bool| {
            window.set_fullscreen(is_full.then_some(Fullscreen::Borderless(None)));
            window.set_cursor_visible(!is_full);
        };
        let (hub, is_command) = (self.hub, self.modifiers.control_key() || self.modifiers.super_key());
        let order = |command: &str| hub.order(Order::Input(command.into(), None));
        match key.as_ref() {
            Key::Character("z") if is_command => order(":undo"),
            Key::Character("Z" | "y" | "Y") if is_command => order(":redo"),
            Key::Character("s" | "S") if is_command => order(":keep"),
            Key::Character("n" | "N") => self.take_up(Tool::Navigate, window),
            Key::Character("d" | "D") => self.take_up(Tool::Draw(SketchKind::Detail), window),
            Key::Character("t" | "T") => self.take_up(Tool::Draw(SketchKind::Structured), window),
            Key::Character("e" | "E") => self.take_up(Tool::Erase, window),
            Key::Character("l" | "L") => hub.cue(Cue::Gesture(Gesture::Lock)),
            Key::Named(NamedKey::Enter) => hub.cue(Cue::Gesture(Gesture::Finish)),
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
            WindowEvent::MouseInput { state, button, .. } if self.finger.is_none() => {
                self.hold(state.is_pressed().then_some(button), None)
            }
            WindowEvent::CursorMoved { position, .. } if self.finger.is_none() => {
                self.move_pointer(position, None, &window)
            }
            WindowEvent::Touch(touch) => self.follow_touch(touch, &window),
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
