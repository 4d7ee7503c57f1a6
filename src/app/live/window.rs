//! The window's events, turned into cues.

use std::time::{Duration, Instant};

use anyhow::Context;
use glam::Vec2;
use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalPosition, PhysicalSize, Size};
use winit::event::{ElementState, KeyEvent, MouseScrollDelta, Touch, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::{Key, ModifiersState, NamedKey};
use winit::window::{CursorIcon, Window, WindowId};

use super::easel::{Action, Pane, Tool};
use super::focus;
use super::messages::WindowOrder;
use super::monitors::{self, Windows};
use super::open_window::OpenWindow;
use super::output::Output;
use super::pointer::{NOTCHES_PER_PINCH, Pointer};
use super::{Channels, RenderMessage, Reply, Trigger, WorkerMessage};
use crate::base::platform;
use crate::render::gpu::Gpu;
use crate::session::cue_keys;

const DEFAULT_SIZE: LogicalSize<u32> = LogicalSize::new(1120, 630);
/// Logical pixels of a touchpad's scrolling that count as one notch of a wheel.
const PIXELS_PER_NOTCH: f64 = 40.0;

/// How often the windows are asked for what no event tells, such as whether they are minimized.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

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
    named.map_or("there is no display".into(), |name| {
        format!("display {name} cannot be opened")
    })
}

pub struct Display(EventLoop<WindowOrder>);

impl Display {
    /// Fails with a short reason.
    pub fn connect() -> Result<Self, String> {
        platform::start_in_background(&mut EventLoop::with_user_event())
            .build()
            .map(Self)
            .map_err(|_| why_no_display())
    }

    /// Returns once the program is ending. `shut_down` is called first if the system ends the program.
    pub fn run(
        self,
        hub: &Channels,
        size: Option<[u32; 2]>,
        start_drawing: &dyn Fn(Output),
        shut_down: &dyn Fn(),
    ) {
        _ = hub.windows.set(self.0.create_proxy());
        if hub.is_ending() {
            return;
        }
        let size = size.map_or(DEFAULT_SIZE.into(), |size| {
            PhysicalSize::<u32>::from(size).into()
        });
        let mut events = Events::new(hub, size, start_drawing, shut_down);
        hub.end(self.0.run_app(&mut events).context("the window failed"));
    }
}

struct Events<'a> {
    hub: &'a Channels,
    size: Size,
    start_drawing: &'a dyn Fn(Output),
    shut_down: &'a dyn Fn(),
    windows: Option<Windows>,
    pointer: Pointer<'a>,
    modifiers: ModifiersState,
    next_poll: Instant,
    /// Whether the event loop is ending at this program's own request.
    has_asked_to_exit: bool,
    has_explained_focus: bool,
}

impl<'a> Events<'a> {
    fn new(
        hub: &'a Channels,
        size: Size,
        start_drawing: &'a dyn Fn(Output),
        shut_down: &'a dyn Fn(),
    ) -> Self {
        Self {
            hub,
            size,
            start_drawing,
            shut_down,
            windows: None,
            pointer: Pointer::new(hub),
            modifiers: ModifiersState::empty(),
            next_poll: Instant::now(),
            has_asked_to_exit: false,
            has_explained_focus: false,
        }
    }

    fn open(&mut self, event_loop: &ActiveEventLoop) -> anyhow::Result<()> {
        let mut first = OpenWindow::create(event_loop, "inkloop", self.size)?;
        let instance = Gpu::instance();
        let output = Output::window(first.link(), &instance, self.hub)?;
        first.show(event_loop);
        (self.start_drawing)(output);
        self.measure(&first.window);
        self.windows = Some(Windows::new(instance, first));
        Ok(())
    }

    /// On macOS, Cmd+Q ends the process without the event loop returning, so the shutdown cannot wait for that.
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
        let destination = if self.hub.type_in_console(key) {
            "goes to this prompt"
        } else {
            "is ignored"
        };
        if !std::mem::replace(&mut self.has_explained_focus, true) {
            self.hub.reply(
                Reply::line(format!(
                    "What you type in the window {destination} until you click in it."
                )),
                None,
            );
        }
    }

    /// In heights of the window.
    fn place(&self, position: PhysicalPosition<f64>) -> Vec2 {
        Vec2::new(position.x as f32, position.y as f32) / self.hub.easel().pane.height
    }

    fn measure(&self, window: &Window) {
        let (height, scale) = (
            window.inner_size().height.max(1) as f32,
            window.scale_factor() as f32,
        );
        self.hub.easel().pane = Pane {
            height,
            scale,
            is_full_screen: window.fullscreen().is_some(),
        };
    }

    /// A key or a click may have changed the tool, or the full screen.
    fn set_cursor(&self, window: &Window) {
        let is_navigating = self.hub.easel().tool == Tool::Navigate;
        window.set_cursor(if is_navigating {
            CursorIcon::Default
        } else {
            CursorIcon::Crosshair
        });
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
        let may_be_cue =
            is_navigating && (self.modifiers.alt_key() || !cue_keys::is_safety_key(&name));
        let cued = if may_be_cue {
            Trigger::Key(name.clone()).input(&self.hub.board().show.look)
        } else {
            None
        };
        let command = STAGE_KEYS
            .iter()
            .find(|(key, _)| is_navigating && *key == name);
        match &*name {
            _ if let Some(input) = cued => self.hub.order(WorkerMessage::Echoed(input)),
            _ if let Some((_, command)) = command => self.hub.submit(command.to_string()),
            "Space" => self.hub.cue(RenderMessage::TogglePause),
            "F" | "F11" => set_full_screen(window.fullscreen().is_none()),
            "Escape" => set_full_screen(false),
            "S" => self.hub.cue(RenderMessage::Screenshot(None, None)),
            "R" => self.hub.cue(RenderMessage::ResetView),
            _ => {
                let mut easel = self.hub.easel();
                Action::of_key(&name, easel.tool)
                    .and_then(|action| easel.act(action))
                    .or_else(|| easel.nudge_corner(&name))
                    .into_iter()
                    .for_each(|order| self.hub.order(order));
            }
        }
        self.measure(&windows.first.window);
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
            (WindowOrder::Close, _) => {
                self.has_asked_to_exit = true;
                event_loop.exit();
            }
            (WindowOrder::CreateSurface(number, answer), Some(windows)) => {
                _ = answer.send(windows.create_surface(number))
            }
            (WindowOrder::Arrange(wanted), Some(windows)) => {
                windows.arrange(wanted, event_loop, self.hub)
            }
            (WindowOrder::Arrange(_) | WindowOrder::CreateSurface(..), None) => {}
            (WindowOrder::ListMonitors(waiting), windows) => {
                let lines = windows
                    .iter()
                    .flat_map(|windows| monitors::list(&windows.first.window))
                    .collect();
                self.hub.reply(
                    Reply {
                        lines,
                        ..Reply::default()
                    },
                    waiting,
                );
            }
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if Instant::now() >= self.next_poll && !self.hub.is_ending() {
            if let Some(windows) = &mut self.windows {
                windows.poll(self.hub);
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
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed if number > 0 => {
                windows.close_second(self.hub)
            }
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.hub.end(Ok(())),
            // A frame callback is no reason to draw, or a paused picture would never rest.
            WindowEvent::RedrawRequested if open.pass_frame_callback() => return,
            WindowEvent::Focused(is_focused) => open.set_focused(is_focused),
            WindowEvent::Resized(_) | WindowEvent::Moved(_) => {
                if let WindowEvent::Resized(size) = event {
                    open.placement.size = size.into();
                }
                open.read_position();
                self.hub.cue(RenderMessage::Place(number, open.placement));
                if number == 0 {
                    self.measure(&window);
                }
            }
            WindowEvent::KeyboardInput {
                event,
                is_synthetic,
                ..
            } if open.focus.has_unasked_focus() => {
                let is_typed = event.state.is_pressed() && !is_synthetic;
                if is_typed {
                    self.press_stray_key(&event.logical_key);
                }
            }
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            WindowEvent::MouseInput { .. } | WindowEvent::CursorMoved { .. }
                if self.pointer.is_touching() || number > 0 => {}
            WindowEvent::MouseInput {
                state: ElementState::Pressed,
                button,
                ..
            } => self.pointer.press(button, self.modifiers.shift_key(), None),
            WindowEvent::MouseInput { button, .. } => {
                self.pointer.release(button);
                self.set_cursor(&window);
            }
            WindowEvent::CursorMoved { position, .. } => {
                self.pointer.move_to(self.place(position), None)
            }
            WindowEvent::Touch(Touch {
                id,
                phase,
                location,
                force,
                ..
            }) => self.pointer.touch(
                id,
                phase,
                self.place(location),
                force.map(|force| force.normalized() as f32),
                Instant::now(),
            ),
            WindowEvent::MouseWheel {
                delta: MouseScrollDelta::LineDelta(_, notches),
                ..
            } => self.hub.cue(RenderMessage::Zoom(notches)),
            WindowEvent::MouseWheel {
                delta: MouseScrollDelta::PixelDelta(pixels),
                ..
            } => {
                self.hub.cue(RenderMessage::Zoom(
                    (pixels.y / window.scale_factor() / PIXELS_PER_NOTCH) as f32,
                ));
            }
            WindowEvent::PinchGesture { delta, .. } if delta.is_finite() => self
                .hub
                .cue(RenderMessage::Zoom(delta as f32 * NOTCHES_PER_PINCH)),
            WindowEvent::KeyboardInput {
                event:
                    KeyEvent {
                        logical_key,
                        state: ElementState::Pressed,
                        repeat,
                        ..
                    },
                is_synthetic: false,
                ..
            } if !repeat || repeats(&logical_key) => {
                self.windows
                    .iter()
                    .for_each(|windows| self.press(&logical_key, windows, number, &window));
            }
            _ => {}
        }
        self.hub.stir();
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn the_shutdown_runs_inside_the_event_loop_only_when_the_system_ends_it() {
        let (hub, _inboxes) = Channels::new(crate::testing::show(""), false);
        let runs = Cell::new(0);
        let shut_down = || runs.set(runs.get() + 1);
        let mut events = Events::new(&hub, DEFAULT_SIZE.into(), &|_| (), &shut_down);
        events.before_exit();
        assert_eq!(runs.get(), 1);
        events.has_asked_to_exit = true;
        events.before_exit();
        assert_eq!(runs.get(), 1);
    }
}
