//! What the mouse, a pen and fingers do. Places are in heights of the window.

use std::time::{Duration, Instant};

use glam::Vec2;
use winit::event::{MouseButton, TouchPhase};

use super::easel::Tool;
use super::{Channels, RenderMessage};

/// Notches of the wheel for a pinch that doubles the distance between two fingers.
pub const NOTCHES_PER_PINCH: f32 = 8.0;
/// A second finger that comes later than this after the first is a resting hand.
const TOGETHER: Duration = Duration::from_millis(250);

/// What a drag does. It is decided when the button goes down.
#[derive(Clone, Copy, PartialEq)]
enum Hold {
    Orbit,
    Pan,
    /// The easel gets it. While navigating it orbits too.
    Tool,
}

#[derive(Clone, Copy)]
struct Finger {
    id: u64,
    place: Vec2,
    is_pen: bool,
    since: Instant,
}

pub struct Pointer<'a> {
    hub: &'a Channels,
    place: Option<Vec2>,
    held: Option<(MouseButton, Hold)>,
    /// One draws, and two navigate.
    fingers: Vec<Finger>,
}

impl<'a> Pointer<'a> {
    pub fn new(hub: &'a Channels) -> Self {
        Self {
            hub,
            place: None,
            held: None,
            fingers: Vec::new(),
        }
    }

    /// Systems also report a touch as the mouse.
    pub fn is_touching(&self) -> bool {
        !self.fingers.is_empty()
    }

    pub fn move_to(&mut self, place: Vec2, force: Option<f32>) {
        let (drag, mut easel) = (
            place - self.place.replace(place).unwrap_or(place),
            self.hub.easel(),
        );
        let hold = self.held.map(|(_, hold)| hold);
        match hold {
            Some(Hold::Pan) => self.hub.cue(RenderMessage::Pan(drag)),
            Some(_)
                if hold == Some(Hold::Orbit)
                    || (easel.tool == Tool::Navigate && !easel.holds_corner()) =>
            {
                self.hub.cue(RenderMessage::Orbit(drag))
            }
            None if drag != Vec2::ZERO => easel.hover(),
            _ => {}
        }
        if hold == Some(Hold::Tool) {
            easel.extend(place, force, Instant::now());
        }
    }

    /// A second button does nothing while the first is down.
    pub fn press(&mut self, button: MouseButton, is_shifted: bool, force: Option<f32>) {
        let hold = match button {
            _ if self.held.is_some() => return,
            _ if is_shifted => Hold::Pan,
            MouseButton::Left => Hold::Tool,
            MouseButton::Right if self.hub.easel().tool != Tool::Navigate => Hold::Orbit,
            _ => Hold::Pan,
        };
        self.held = Some((button, hold));
        self.place
            .into_iter()
            .for_each(|place| self.move_to(place, force));
    }

    pub fn release(&mut self, button: MouseButton) {
        if let Some((_, Hold::Tool)) = self.held.take_if(|(held, _)| *held == button) {
            let order = self.hub.easel().lift();
            order.into_iter().for_each(|order| self.hub.order(order));
        }
    }

    /// What reports a force is taken for a pen.
    pub fn touch(
        &mut self,
        id: u64,
        phase: TouchPhase,
        place: Vec2,
        force: Option<f32>,
        time: Instant,
    ) {
        let finger = Finger {
            id,
            place,
            is_pen: force.is_some(),
            since: time,
        };
        match (phase, self.fingers.iter().position(|known| known.id == id)) {
            (TouchPhase::Started, None) => self.add_finger(finger, force),
            (TouchPhase::Moved, Some(index)) => self.move_finger(index, place, force),
            (TouchPhase::Ended | TouchPhase::Cancelled, Some(index)) => {
                self.fingers.remove(index);
                self.release(MouseButton::Left);
            }
            _ => {}
        }
    }

    fn add_finger(&mut self, finger: Finger, force: Option<f32>) {
        let is_navigating = self.hub.easel().tool == Tool::Navigate;
        match self.fingers[..] {
            [first, ..] if first.is_pen => return,
            [first]
                if !finger.is_pen && (is_navigating || finger.since - first.since < TOGETHER) =>
            {
                self.let_go()
            }
            [_, ..] if !finger.is_pen => return,
            // A pen takes over from the hand that came down before it.
            _ => {
                self.let_go();
                (self.fingers, self.place) = (Vec::new(), Some(finger.place));
                self.press(MouseButton::Left, false, force);
            }
        }
        self.fingers.push(finger);
    }

    fn let_go(&mut self) {
        self.held = None;
        self.hub.easel().drop_stroke();
    }

    fn move_finger(&mut self, index: usize, place: Vec2, force: Option<f32>) {
        let before = std::mem::replace(&mut self.fingers[index].place, place);
        if self.fingers.len() == 1 {
            return self.move_to(place, force);
        }
        let (other, drag) = (self.fingers[1 - index].place, (place - before) / 2.0);
        let doublings = (other.distance(place) / other.distance(before)).log2();
        self.hub.cue(if self.hub.easel().tool == Tool::Navigate {
            RenderMessage::Pan(drag)
        } else {
            RenderMessage::Orbit(drag)
        });
        self.hub.cue(RenderMessage::Zoom(if doublings.is_finite() {
            NOTCHES_PER_PINCH * doublings
        } else {
            0.0
        }));
    }
}
