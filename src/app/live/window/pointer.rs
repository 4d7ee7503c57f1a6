//! What the mouse, a pen and fingers do. Positions are in window heights.

use std::time::{Duration, Instant};

use glam::Vec2;
use winit::event::{MouseButton, TouchPhase};

use super::editor_driver::EditorDriver;
use crate::app::live::Channels;
use crate::app::live::sketch_editor::SketchEditor;
use crate::app::protocol::messages::RenderMessage;

/// Notches of the wheel for a pinch that doubles the distance between two fingers.
pub const NOTCHES_PER_PINCH: f32 = 8.0;
/// A second finger that comes later than this after the first is a resting hand.
const TWO_FINGER_TIME: Duration = Duration::from_millis(250);

/// What a drag does. It is decided when the button goes down.
#[derive(Clone, Copy, PartialEq)]
enum DragMode {
    Orbit,
    Pan,
    /// The sketch editor gets it. While navigating it orbits too.
    Tool,
}

/// A finger or a pen that is down.
#[derive(Clone, Copy)]
struct TouchPoint {
    id: u64,
    position: Vec2,
    is_pen: bool,
    since: Instant,
}

/// Turns drags and touches into camera moves and strokes.
pub struct Pointer<'a> {
    channels: &'a Channels,
    position: Option<Vec2>,
    held: Option<(MouseButton, DragMode)>,
    /// The touches that count. One draws, and two navigate.
    fingers: Vec<TouchPoint>,
}

impl<'a> Pointer<'a> {
    pub fn new(channels: &'a Channels) -> Self {
        Self {
            channels,
            position: None,
            held: None,
            fingers: Vec::new(),
        }
    }

    /// Whether a finger or pen is down. Systems also report a touch as the mouse, which must then
    /// be ignored.
    pub fn is_touching(&self) -> bool {
        !self.fingers.is_empty()
    }

    /// Moves the pointer, with a pen's `force` if it has one.
    pub fn move_to(&mut self, editor: &mut EditorDriver, position: Vec2, force: Option<f32>) {
        let drag = position - self.position.unwrap_or(position);
        self.position = Some(position);
        let send = |message| self.channels.send_to_render_loop(message);
        send(RenderMessage::Hover(position));
        match self.held {
            Some((_, DragMode::Pan)) => send(RenderMessage::Pan(drag)),
            Some((_, DragMode::Orbit)) => send(RenderMessage::Orbit(drag)),
            Some((_, DragMode::Tool)) => {
                let is_dragging_corner = editor.update(|editor, canvas| {
                    let is_dragging_corner = editor.is_dragging_corner(canvas);
                    editor.extend_stroke(canvas, position, force, Instant::now());
                    is_dragging_corner
                });
                if editor.is_navigating() && !is_dragging_corner {
                    send(RenderMessage::Orbit(drag));
                }
            }
            None if drag != Vec2::ZERO => editor.update(|editor, _| editor.hover()),
            None => {}
        }
    }

    /// Starts a drag. A second button does nothing while the first is down.
    pub fn press(
        &mut self,
        editor: &mut EditorDriver,
        button: MouseButton,
        is_shifted: bool,
        force: Option<f32>,
    ) {
        if self.held.is_some() {
            return;
        }
        let mode = match button {
            _ if is_shifted => DragMode::Pan,
            MouseButton::Left => DragMode::Tool,
            MouseButton::Right if !editor.is_navigating() => DragMode::Orbit,
            _ => DragMode::Pan,
        };
        self.held = Some((button, mode));
        if let Some(position) = self.position {
            self.move_to(editor, position, force);
        }
    }

    pub fn release(&mut self, editor: &mut EditorDriver, button: MouseButton) {
        if let Some((_, DragMode::Tool)) = self.held.take_if(|(held, _)| *held == button) {
            editor.update_and_send(SketchEditor::end_stroke);
        }
    }

    /// Handles an event of a touch screen. A touch that reports a force is taken for a pen.
    pub fn touch(
        &mut self,
        editor: &mut EditorDriver,
        id: u64,
        phase: TouchPhase,
        position: Vec2,
        force: Option<f32>,
        time: Instant,
    ) {
        let finger = TouchPoint {
            id,
            position,
            is_pen: force.is_some(),
            since: time,
        };
        match (phase, self.fingers.iter().position(|known| known.id == id)) {
            (TouchPhase::Started, None) => self.add_finger(editor, finger, force),
            (TouchPhase::Moved, Some(index)) => self.move_finger(editor, index, position, force),
            (TouchPhase::Ended | TouchPhase::Cancelled, Some(index)) => {
                self.fingers.remove(index);
                self.release(editor, MouseButton::Left);
            }
            _ => {}
        }
    }

    /// Accepts a new touch, unless it is a hand that rests beside a pen or a drawing finger.
    fn add_finger(&mut self, editor: &mut EditorDriver, finger: TouchPoint, force: Option<f32>) {
        let is_navigating = editor.is_navigating();
        match self.fingers[..] {
            [first, ..] if first.is_pen => return,
            [first]
                if !finger.is_pen
                    && (is_navigating || finger.since - first.since < TWO_FINGER_TIME) =>
            {
                self.cancel_drag(editor)
            }
            [_, ..] if !finger.is_pen => return,
            // A pen takes over from the hand that came down before it.
            _ => {
                self.cancel_drag(editor);
                self.fingers.clear();
                self.position = Some(finger.position);
                self.press(editor, MouseButton::Left, false, force);
            }
        }
        self.fingers.push(finger);
    }

    fn cancel_drag(&mut self, editor: &mut EditorDriver) {
        self.held = None;
        editor.update(|editor, _| editor.cancel_stroke());
    }

    /// One finger moves the pointer. Two pan or orbit with their midpoint, and pinch to zoom.
    fn move_finger(
        &mut self,
        editor: &mut EditorDriver,
        index: usize,
        position: Vec2,
        force: Option<f32>,
    ) {
        let before = std::mem::replace(&mut self.fingers[index].position, position);
        if self.fingers.len() == 1 {
            return self.move_to(editor, position, force);
        }
        let drag = (position - before) / 2.0;
        let message = if editor.is_navigating() {
            RenderMessage::Pan(drag)
        } else {
            RenderMessage::Orbit(drag)
        };
        self.channels.send_to_render_loop(message);

        let other = self.fingers[1 - index].position;
        let doublings = (other.distance(position) / other.distance(before)).log2();
        let notches = if doublings.is_finite() {
            NOTCHES_PER_PINCH * doublings
        } else {
            0.0
        };
        self.channels
            .send_to_render_loop(RenderMessage::Zoom(notches));
    }
}
