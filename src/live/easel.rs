//! Turns the pointer's gestures in the window into edits of the sketchbook.

use std::time::Instant;

use glam::{Vec2, Vec3Swizzles};

use crate::look::Name;
use crate::marks::capture::{self, Touch};
use crate::scene::sketches::SketchKind;
use crate::session::Edit;
use crate::stroke::{Drawing, Medium, StrokePoint, Surface};

/// A pointer without pressure presses this hard when still, and that hard from so many points a second.
const PRESSURES: [f32; 2] = [1.15, 0.6];
const FAST: f32 = 3000.0;
/// That pressure follows the speed over about this many points.
const PRESSURE_LAG: f32 = 40.0;
/// The eraser reaches this many points.
const ERASER: f64 = 14.0;
const PREVIEW_RADIUS: f32 = 1.8;
const PREVIEW_COLOR: [u8; 4] = [230, 60, 90, 255];

/// What the left button, a pen or a finger does.
#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    Navigate,
    Draw(SketchKind),
    Erase,
}

pub enum Gesture {
    /// The place is in heights of the window, and the force runs from 0 to 1.
    Move {
        place: Vec2,
        force: Option<f32>,
        time: Instant,
    },
    Lift(Tool),
    Lock,
    Finish,
}

#[derive(Default)]
pub struct Easel {
    path: Vec<Touch>,
    last_move: Option<Instant>,
    /// The object of the last stroke.
    object: Option<Name>,
}

impl Easel {
    pub fn is_drawing(&self) -> bool {
        !self.path.is_empty()
    }

    /// `drawing` is what the user sees.
    pub fn follow(&mut self, gesture: Gesture, drawing: &Drawing) -> Option<Edit> {
        match gesture {
            Gesture::Move { place, force, time } => {
                self.extend(place * drawing.eye.extent.y, force, time);
                None
            }
            Gesture::Lift(tool) => self.lift(tool, drawing),
            Gesture::Finish => Some(Edit::Finish),
            Gesture::Lock => {
                let surface =
                    drawing.surfaces.iter().find(|surface| Some(&surface.object) == self.object.as_ref())?;
                Some(Edit::Lock(capture::seen(&surface.posed, &drawing.eye)))
            }
        }
    }

    fn extend(&mut self, screen: Vec2, force: Option<f32>, time: Instant) {
        let by_speed = self.path.last().zip(self.last_move.replace(time)).map_or(1.0, |(last, then)| {
            let distance = last.xy().distance(screen);
            let haste = (distance / (time - then).as_secs_f32() / FAST).min(1.0);
            last.z
                + (PRESSURES[0] + (PRESSURES[1] - PRESSURES[0]) * haste - last.z)
                    * (distance / PRESSURE_LAG).min(1.0)
        });
        // Half of a pen's force is an ordinary stroke.
        self.path.push(screen.extend(force.map_or(by_speed, |force| 2.0 * force.clamp(0.0, 1.0))));
    }

    /// A stroke belongs to the first object that it touches.
    fn lift(&mut self, tool: Tool, Drawing { surfaces, eye, .. }: &Drawing) -> Option<Edit> {
        let path = std::mem::take(&mut self.path);
        let pick =
            |touch: &Touch| capture::pick(surfaces.iter().map(|surface| &surface.posed), eye, touch.xy());
        let (index, at) = capture::smoothed(&path).iter().find_map(pick)?;
        let Surface { object, posed, .. } = &surfaces[index];
        let (on, seen) = (object.clone(), capture::seen(posed, eye));
        let Tool::Draw(kind) = tool else { return Some(Edit::Erase { on, at, reach: ERASER / seen.scale }) };
        let strokes = Some(capture::strokes(&path, posed, eye)).filter(|strokes| !strokes.is_empty())?;
        self.object = Some(on.clone());
        Some(Edit::Draw { on, kind, seen, strokes })
    }

    /// Adds the stroke in progress.
    pub fn preview(&self, drawing: &mut Drawing) {
        let (medium, path) = (drawing.media.len() as u32, capture::smoothed(&self.path));
        drawing.media.push(Medium { dash: 1.0, ..Medium::default() });
        drawing.strokes.extend(path.iter().enumerate().map(|(index, touch)| StrokePoint {
            position: touch.xy(),
            radius: PREVIEW_RADIUS * touch.z,
            color: PREVIEW_COLOR,
            rivals: u32::from(index + 1 < path.len()),
            medium,
            ..bytemuck::Zeroable::zeroed()
        }));
    }
}
