//! Turns the pointer's strokes and clicks into edits of the sketches.

use std::sync::Arc;
use std::time::Instant;

use glam::{Vec2, Vec3Swizzles};

use super::picking::{EditorView, Selection};
use super::{BASELINE_REACH, Canvas, SketchEditor, Tool, baseline_middle};
use crate::app::protocol::actions::{InspectAction, PathChoice};
use crate::app::protocol::messages::{RenderMessage, WorkerMessage};
use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::marks::capture::{self, PointerSample};
use crate::engine::marks::guide::LineGuide;
use crate::engine::scene::sketches::{SketchKind, SketchPart};
use crate::session::SketchEdit;

/// A pointer without pressure presses this hard when it is still, and that hard when it is fast.
const STILL_PRESSURE: f32 = 1.15;
const FAST_PRESSURE: f32 = 0.6;
/// The speed that counts as fast, in points a second.
const FAST_SPEED: f32 = 3000.0;
/// That pressure follows the speed over about this many points.
const PRESSURE_LAG: f32 = 40.0;
/// A press that stays within this many logical pixels is a click.
const CLICK_PIXELS: f32 = 3.0;

/// The strokes that have gone to the worker. They are drawn as guides until they come back as ink.
#[derive(Clone, Default)]
pub struct SentStrokes {
    /// How many have been sent in all.
    count: usize,
    /// The latest ones, oldest first. They include all that the worker has not handled.
    latest: Vec<Arc<[PointerSample]>>,
}

impl SentStrokes {
    fn push(&mut self, path: Vec<PointerSample>, canvas: &Canvas) {
        self.latest = self.pending(canvas).to_vec();
        self.latest.push(path.into());
        self.count += 1;
    }

    /// The strokes that `canvas` does not show as ink yet, oldest first.
    pub fn pending(&self, canvas: &Canvas) -> &[Arc<[PointerSample]>] {
        let pending_count = self.count.saturating_sub(canvas.handled_strokes);
        &self.latest[self.latest.len().saturating_sub(pending_count)..]
    }
}

impl SketchEditor {
    /// Adds a position in window heights to the stroke. A pen's `force` runs from 0 to 1.
    pub fn extend_stroke(
        &mut self,
        canvas: &Canvas,
        position: Vec2,
        force: Option<f32>,
        time: Instant,
    ) {
        let in_window = position * HEIGHT_POINTS;
        self.trail.push(in_window);
        let Some(in_drawing) = canvas.unwarp(in_window) else {
            return;
        };
        let pressure = match force {
            // Half of a pen's force is an ordinary stroke.
            Some(force) => 2.0 * force.clamp(0.0, 1.0),
            None => self.pressure_from_speed(in_drawing, time),
        };
        self.last_move = Some(time);
        self.path.push(in_drawing.extend(pressure));
    }

    pub fn cancel_stroke(&mut self) {
        self.path.clear();
        self.trail.clear();
    }

    /// Ends the stroke or the click in progress, and returns the message for the worker.
    pub fn end_stroke(&mut self, canvas: &Canvas) -> Option<WorkerMessage> {
        let corner_move = self.release_corner(canvas);
        let trail = std::mem::take(&mut self.trail);
        let raw_path = std::mem::take(&mut self.path);
        if corner_move.is_some() {
            self.hover();
            return corner_move;
        }
        let pressed = *trail.first()?;
        let click_radius = CLICK_PIXELS * self.pixel_size();
        let is_click = trail
            .iter()
            .all(|position| position.distance(pressed) < click_radius);
        if is_click && let Some(action) = self.button_at(canvas, pressed) {
            return self.run_action(canvas, action);
        }

        let start = raw_path.first()?.xy();
        let shown = canvas.shown.as_ref()?;
        let path = self.smoothed(&raw_path);
        let edit = match self.tool {
            Tool::Erase => SketchEdit::Erase(shown.strokes_under(&path)),
            Tool::Inspect if is_click => {
                let pick = InspectAction::Pick(PathChoice::At(start));
                return Some(WorkerMessage::Forward(RenderMessage::Inspect(pick, None)));
            }
            _ if is_click => SketchEdit::Pick(self.select_at(start, shown)),
            Tool::Navigate | Tool::Inspect => return None,
            Tool::Lines => self.draw_along_line(&path, shown)?,
            Tool::Detail => draw_on_surface(&path, SketchKind::Detail, shown)?,
            Tool::Tone => draw_on_surface(&path, SketchKind::Structured, shown)?,
        };
        if let SketchEdit::Draw { on, .. } = &edit {
            if self.selected_line().is_none() {
                self.selection = None;
            }
            self.last_object = Some(on.clone());
            self.sent_strokes.push(path, canvas);
        }
        Some(WorkerMessage::Sketch(edit))
    }

    pub(super) fn smoothed(&self, path: &[PointerSample]) -> Vec<PointerSample> {
        capture::smoothed(path, HEIGHT_POINTS / self.window.height)
    }

    /// The pressure of a mouse that reaches `position` at `time`: the faster, the lighter.
    fn pressure_from_speed(&self, position: Vec2, time: Instant) -> f32 {
        let (Some(last), Some(last_time)) = (self.path.last(), self.last_move) else {
            return 1.0;
        };
        let distance = last.xy().distance(position);
        let speed = distance / (time - last_time).as_secs_f32();
        let target =
            STILL_PRESSURE + (FAST_PRESSURE - STILL_PRESSURE) * (speed / FAST_SPEED).min(1.0);
        last.z + (target - last.z) * (distance / PRESSURE_LAG).min(1.0)
    }

    /// Selects what is at `position`. Returns the name of the sketch that later strokes go into.
    fn select_at(&mut self, position: Vec2, shown: &EditorView) -> Option<String> {
        self.hover();
        self.selection = if self.tool == Tool::Lines
            && let Some(line) = shown.line_at(position)
        {
            Some(Selection::Line(line))
        } else {
            shown.sketch_or_object_at(position)
        };
        self.last_object = self.selection.as_ref().map(Selection::object);
        if self.baseline.is_some() {
            self.baseline = self.prototype_target(shown);
        }
        match self.selection.as_ref()? {
            Selection::Object(_) => None,
            Selection::Sketch { name, .. } => Some(name.clone()),
            Selection::Line(line) => shown.sketch_of(line).or_else(|| {
                // Strokes over several lines go into one sketch.
                let current = shown.show.current_sketch.as_ref()?;
                (current.kind == SketchKind::Lines && line.fixed.is_some())
                    .then(|| current.name.clone())
            }),
        }
    }

    /// The edit for a stroke on the baseline or over a line. Over a fixed line it is an
    /// over-sketch, and otherwise a prototype.
    fn draw_along_line(&self, path: &[PointerSample], shown: &EditorView) -> Option<SketchEdit> {
        let middle = baseline_middle(shown);
        let (on, kind, guide) = if let Some((object, line_kind)) = &self.baseline
            && (path[0].y - middle.y).abs() < BASELINE_REACH
        {
            (
                object.clone(),
                SketchKind::Prototype,
                LineGuide::baseline(middle, *line_kind),
            )
        } else {
            let (line, guide) = shown.line_under(path, self.selected_line())?;
            let kind = if line.fixed.is_some() {
                SketchKind::Lines
            } else {
                SketchKind::Prototype
            };
            (line.object, kind, guide)
        };
        let (line, stroke) = guide.capture(path);
        let part = SketchPart {
            seen: shown.intended_view(&on)?,
            line: Some(line),
            strokes: vec![stroke],
        };
        Some(SketchEdit::Draw { on, kind, part })
    }
}

/// The edit for a stroke on a surface. The stroke belongs to the first object that it touches.
fn draw_on_surface(
    path: &[PointerSample],
    kind: SketchKind,
    shown: &EditorView,
) -> Option<SketchEdit> {
    let surface = path.iter().find_map(|touch| shown.surface_at(touch.xy()))?;
    let eye = &shown.view.drawing.eye;
    let strokes = capture::project_onto_surface(path, &surface.posed, eye);
    if strokes.is_empty() {
        return None;
    }
    let part = SketchPart {
        seen: capture::intended_view(&surface.posed, eye),
        line: None,
        strokes,
    };
    Some(SketchEdit::Draw {
        on: surface.object.clone(),
        kind,
        part,
    })
}
