//! The main thread: it runs winit's event loop, and turns the windows' events into messages.

pub mod editor_driver;
mod focus;
mod open_window;
pub mod pointer;
pub mod window_set;

use std::time::{Duration, Instant};

use anyhow::Context;
use glam::Vec2;
use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalPosition, PhysicalSize, Size};
use winit::event::{ElementState, MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::{Key, ModifiersState, NamedKey};
use winit::window::{CursorIcon, Window, WindowId};

use super::output::Output;
use super::sketch_editor::WindowMetrics;
use super::{Channels, Trigger};
use crate::app::protocol::Reply;
use crate::app::protocol::messages::{RenderMessage, WindowMessage, WorkerMessage};
use crate::base::platform;
use crate::render::gpu::Gpu;
use crate::session::cue_keys;
use editor_driver::EditorDriver;
use open_window::OpenWindow;
use pointer::{NOTCHES_PER_PINCH, Pointer};
use window_set::WindowSet;

const DEFAULT_SIZE: LogicalSize<u32> = LogicalSize::new(1120, 630);
/// Logical pixels of a touchpad's scrolling that count as one notch of a wheel.
const PIXELS_PER_NOTCH: f64 = 40.0;

/// How often the windows are asked for what no event tells, such as whether they are minimized.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// The keys of a performance and their commands. They work while the tool is `Navigate`.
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
fn auto_repeats(key: &Key) -> bool {
    use NamedKey::{ArrowDown, ArrowLeft, ArrowRight, ArrowUp};
    matches!(
        key.as_ref(),
        Key::Character("," | ".") | Key::Named(ArrowDown | ArrowLeft | ArrowRight | ArrowUp)
    )
}

/// Says briefly why no window can be opened. winit's own message is mostly a place in its source.
pub fn why_no_display() -> String {
    let named = ["WAYLAND_DISPLAY", "DISPLAY"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()));
    named.map_or("there is no display".into(), |name| {
        format!("display {name} cannot be opened")
    })
}

/// A connection to the display server.
pub struct WindowSystem(EventLoop<WindowMessage>);

impl WindowSystem {
    /// Connects to the display server, or fails with a short reason.
    pub fn connect() -> Result<Self, String> {
        platform::start_in_background(&mut EventLoop::with_user_event())
            .build()
            .map(Self)
            .map_err(|_| why_no_display())
    }

    /// Opens the window and handles its events until the program is ending. `shut_down` is called
    /// first if the system ends the program.
    pub fn run(
        self,
        channels: &Channels,
        size: Option<[u32; 2]>,
        start_render_loop: &dyn Fn(Output),
        shut_down: &dyn Fn(),
    ) {
        _ = channels.windows.set(self.0.create_proxy());
        if channels.is_ending() {
            return;
        }
        let size = size.map_or(DEFAULT_SIZE.into(), |size| {
            PhysicalSize::<u32>::from(size).into()
        });
        let mut events = EventHandler::new(channels, size, start_render_loop, shut_down);
        channels.end(self.0.run_app(&mut events).context("the window failed"));
    }
}

/// The state of the event loop.
struct EventHandler<'a> {
    channels: &'a Channels,
    size: Size,
    start_render_loop: &'a dyn Fn(Output),
    shut_down: &'a dyn Fn(),
    /// `None` until the first window has opened.
    windows: Option<WindowSet>,
    metrics: WindowMetrics,
    editor: EditorDriver<'a>,
    pointer: Pointer<'a>,
    modifiers: ModifiersState,
    next_poll: Instant,
    /// Whether the event loop is ending at this program's own request.
    has_asked_to_exit: bool,
    has_explained_focus: bool,
}

impl<'a> EventHandler<'a> {
    fn new(
        channels: &'a Channels,
        size: Size,
        start_render_loop: &'a dyn Fn(Output),
        shut_down: &'a dyn Fn(),
    ) -> Self {
        Self {
            channels,
            size,
            start_render_loop,
            shut_down,
            windows: None,
            metrics: WindowMetrics::default(),
            editor: EditorDriver::new(channels),
            pointer: Pointer::new(channels),
            modifiers: ModifiersState::empty(),
            next_poll: Instant::now(),
            has_asked_to_exit: false,
            has_explained_focus: false,
        }
    }

    fn open(&mut self, event_loop: &ActiveEventLoop) -> anyhow::Result<()> {
        let mut first = OpenWindow::create(event_loop, "inkloop", self.size)?;
        let instance = Gpu::instance();
        let output = Output::window(first.link(), &instance, self.channels)?;
        first.show(event_loop);
        (self.start_render_loop)(output);
        self.update_metrics(&first.window);
        self.windows = Some(WindowSet::new(instance, first));
        Ok(())
    }

    /// On macOS, Cmd+Q ends the process without the event loop returning, so the shutdown cannot
    /// wait for that.
    fn before_exit(&self) {
        if !self.has_asked_to_exit {
            (self.shut_down)();
        }
    }

    /// Passes on a key that came while a window had the focus unasked.
    fn press_stray_key(&mut self, key: &Key) {
        let Some(key) = focus::console_key(key, self.modifiers) else {
            return;
        };
        let destination = if self.channels.type_in_console(key) {
            "goes to this prompt"
        } else {
            "is ignored"
        };
        if !std::mem::replace(&mut self.has_explained_focus, true) {
            self.channels.inform(format!(
                "What you type in the window {destination} until you click in it."
            ));
        }
    }

    /// Converts a position from pixels to window heights.
    fn in_window_heights(&self, position: PhysicalPosition<f64>) -> Vec2 {
        Vec2::new(position.x as f32, position.y as f32) / self.metrics.height
    }

    /// Reads the size of the first window, and tells the sketch editor.
    fn update_metrics(&mut self, window: &Window) {
        self.metrics = WindowMetrics {
            height: window.inner_size().height.max(1) as f32,
            scale: window.scale_factor() as f32,
            is_full_screen: window.fullscreen().is_some(),
        };
        self.editor.update(|editor, _| editor.window = self.metrics);
    }

    /// Chooses the cursor. Call it when a key or a click may have changed the tool or full screen.
    fn update_cursor(&self, window: &Window) {
        let is_navigating = self.editor.is_navigating();
        window.set_cursor(if is_navigating {
            CursorIcon::Default
        } else {
            CursorIcon::Crosshair
        });
        window.set_cursor_visible(!is_navigating || window.fullscreen().is_none());
    }

    /// The name by which the tables of keys and the cues know a key, such as "Ctrl+Y".
    fn key_name(&self, key: &Key) -> Option<String> {
        let is_command = self.modifiers.control_key() || self.modifiers.super_key();
        Some(match key.as_ref() {
            Key::Character("Z") if is_command && self.modifiers.shift_key() => "Ctrl+Y".into(),
            Key::Character(letter) if is_command => format!("Ctrl+{letter}"),
            Key::Character(letter) => letter.to_uppercase(),
            Key::Named(NamedKey::Delete | NamedKey::Backspace) => "Del".into(),
            Key::Named(named) if !self.modifiers.alt_key() => format!("{named:?}"),
            _ => return None,
        })
    }

    /// Handles a key that was pressed in window `number`.
    fn press(&mut self, key: &Key, number: usize, window: &Window) {
        let (Some(name), Some(windows)) = (self.key_name(key), &self.windows) else {
            return;
        };
        let is_performance_key = self.editor.is_navigating() && self.press_performance_key(&name);
        if !is_performance_key {
            let send = |message| self.channels.send_to_render_loop(message);
            match &*name {
                "Space" => send(RenderMessage::TogglePause),
                "S" => send(RenderMessage::Screenshot(None, None)),
                "R" => send(RenderMessage::ResetView),
                "F" | "F11" => {
                    windows.set_full_screen(number, window, window.fullscreen().is_none())
                }
                "Escape" => windows.set_full_screen(number, window, false),
                _ => self
                    .editor
                    .update_and_send(|editor, canvas| editor.press_key(canvas, &name)),
            }
        }
        let first_window = windows.first.window.clone();
        self.update_metrics(&first_window);
        self.update_cursor(window);
    }

    /// Plays the key's cue, or else runs its stage command. Returns whether it has either.
    fn press_performance_key(&self, name: &str) -> bool {
        let may_be_cue = self.modifiers.alt_key() || !cue_keys::is_safety_key(name);
        let trigger = Trigger::Key(name.into());
        let status = &self.channels.status;
        if may_be_cue
            && let Some(input) = status.read(|status| trigger.input(&status.worker.show.look))
        {
            self.channels
                .send_to_worker(WorkerMessage::EchoedInput(input));
        } else if let Some((_, command)) = STAGE_KEYS.iter().find(|(key, _)| *key == name) {
            self.channels.submit(command.to_string());
        } else {
            return false;
        }
        true
    }

    /// Handles an event of the mouse, a pen, a finger or a touchpad in window `number`.
    fn pointer_event(&mut self, event: WindowEvent, number: usize, window: &Window) {
        let uses_mouse = number == 0 && !self.pointer.is_touching();
        let zoom = |notches| {
            self.channels
                .send_to_render_loop(RenderMessage::Zoom(notches))
        };
        match event {
            WindowEvent::MouseInput { state, button, .. } if uses_mouse => {
                if state.is_pressed() {
                    self.pointer
                        .press(&mut self.editor, button, self.modifiers.shift_key(), None);
                } else {
                    self.pointer.release(&mut self.editor, button);
                    self.update_cursor(window);
                }
            }
            WindowEvent::CursorMoved { position, .. } if uses_mouse => {
                let position = self.in_window_heights(position);
                self.pointer.move_to(&mut self.editor, position, None);
            }
            WindowEvent::Touch(touch) => {
                let position = self.in_window_heights(touch.location);
                let force = touch.force.map(|force| force.normalized() as f32);
                self.pointer.touch(
                    &mut self.editor,
                    touch.id,
                    touch.phase,
                    position,
                    force,
                    Instant::now(),
                );
            }
            WindowEvent::MouseWheel { delta, .. } => match delta {
                MouseScrollDelta::LineDelta(_, notches) => zoom(notches),
                MouseScrollDelta::PixelDelta(pixels) => {
                    zoom((pixels.y / window.scale_factor() / PIXELS_PER_NOTCH) as f32);
                }
            },
            WindowEvent::PinchGesture { delta, .. } if delta.is_finite() => {
                zoom(delta as f32 * NOTCHES_PER_PINCH)
            }
            _ => {}
        }
    }
}

impl ApplicationHandler<WindowMessage> for EventHandler<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.windows.is_none()
            && let Err(error) = self.open(event_loop)
        {
            self.channels.end(Err(error));
        }
    }

    fn user_event(&mut self, event_loop: &ActiveEventLoop, message: WindowMessage) {
        match (message, &mut self.windows) {
            (WindowMessage::Close, _) => {
                self.has_asked_to_exit = true;
                event_loop.exit();
            }
            (WindowMessage::CreateSurface(number, answer), Some(windows)) => {
                _ = answer.send(windows.create_surface(number))
            }
            (WindowMessage::Arrange(wanted), Some(windows)) => {
                windows.arrange(wanted, event_loop, self.channels)
            }
            (WindowMessage::Arrange(_) | WindowMessage::CreateSurface(..), None) => {}
            (WindowMessage::ListMonitors(reply_to), windows) => {
                let lines = windows
                    .iter()
                    .flat_map(|windows| window_set::list_monitors(&windows.first.window))
                    .collect();
                self.channels.reply(Reply::lines(lines), reply_to);
            }
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if Instant::now() >= self.next_poll && !self.channels.is_ending() {
            if let Some(windows) = &mut self.windows {
                windows.poll(self.channels);
            }
            self.next_poll = Instant::now() + POLL_INTERVAL;
        }
        event_loop.set_control_flow(ControlFlow::WaitUntil(self.next_poll));
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.before_exit();
    }

    fn window_event(&mut self, _: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        let Some(windows) = &mut self.windows else {
            return;
        };
        let Some((number, open)) = windows.find(id) else {
            return;
        };
        let window = open.window.clone();
        if matches!(
            event,
            WindowEvent::MouseInput {
                state: ElementState::Pressed,
                ..
            } | WindowEvent::Touch(_)
        ) {
            open.focus.click();
        }
        let is_locked = self.channels.status.is_locked();
        match event {
            WindowEvent::CloseRequested if is_locked => {}
            WindowEvent::CloseRequested | WindowEvent::Destroyed if number > 0 => {
                windows.close_second(self.channels)
            }
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.channels.end(Ok(())),
            // A frame callback is no reason to draw, or a paused picture would never go idle.
            WindowEvent::RedrawRequested if open.pass_frame_callback() => return,
            WindowEvent::Focused(is_focused) => open.set_focused(is_focused),
            WindowEvent::Resized(_) | WindowEvent::Moved(_) => {
                if let WindowEvent::Resized(size) = event {
                    open.placement.size = size.into();
                }
                open.read_position();
                self.channels
                    .send_to_render_loop(RenderMessage::WindowPlaced(number, open.placement));
                if number == 0 {
                    self.update_metrics(&window);
                }
            }
            WindowEvent::KeyboardInput {
                event,
                is_synthetic: false,
                ..
            } if event.state.is_pressed() => {
                if open.focus.has_unasked_focus() {
                    self.press_stray_key(&event.logical_key);
                } else if !is_locked && (!event.repeat || auto_repeats(&event.logical_key)) {
                    self.press(&event.logical_key, number, &window);
                }
            }
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            _ if is_locked => window.set_cursor_visible(false),
            WindowEvent::CursorEntered { .. } => self.update_cursor(&window),
            other => self.pointer_event(other, number, &window),
        }
        self.channels.request_redraw();
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn the_shutdown_runs_inside_the_event_loop_only_when_the_system_ends_it() {
        let (channels, _inboxes) = Channels::new(crate::testing::show(""), false);
        let runs = Cell::new(0);
        let shut_down = || runs.set(runs.get() + 1);
        let mut events = EventHandler::new(&channels, DEFAULT_SIZE.into(), &|_| (), &shut_down);
        events.before_exit();
        assert_eq!(runs.get(), 1);
        events.has_asked_to_exit = true;
        events.before_exit();
        assert_eq!(runs.get(), 1);
    }
}
