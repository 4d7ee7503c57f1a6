//! From the pointer's strokes and clicks to edits of the sketchbook.

use std::time::Instant;

use glam::{Vec2, Vec3Swizzles};

use super::picking::{Picked, Sight};
use super::{BAND, SketchEditor, Tool, baseline_middle};
use crate::app::live::messages::{Pick, Probe};
use crate::app::live::{RenderMessage, WorkerMessage};
use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::marks::capture::{self, Touch};
use crate::engine::marks::guide::Guide;
use crate::engine::scene::sketches::{Part, SketchKind};
use crate::session::Edit;

/// A pointer without pressure presses this hard when still, and that hard from so many points a second.
const PRESSURES: [f32; 2] = [1.15, 0.6];
const FAST: f32 = 3000.0;
/// That pressure follows the speed over about this many points.
const PRESSURE_LAG: f32 = 40.0;
/// A press that stays within this many of the window's logical pixels is a click.
const CLICK: f32 = 3.0;

impl SketchEditor {
    /// The place in the drawing that a place in the window shows. Both are in points.
    fn through_screen(&self, place: Vec2) -> Option<Vec2> {
        let Some(Sight { view, .. }) = self.sight.as_ref().filter(|_| !self.is_plain()) else {
            return Some(place);
        };
        Some(
            view.drawing
                .seat
                .source_of((place / self.output_extent()).fract(), self.output)?
                * view.drawing.eye.extent,
        )
    }

    /// The oldest stroke that was sent has been dealt with.
    pub fn dry(&mut self) {
        self.drying.pop_front();
    }

    /// The place is in heights of the window, and the force runs from 0 to 1.
    pub fn extend(&mut self, place: Vec2, force: Option<f32>, time: Instant) {
        self.trail.push(place * HEIGHT_POINTS);
        let Some(screen) = self.through_screen(place * HEIGHT_POINTS) else {
            return;
        };
        let by_speed =
            self.path
                .last()
                .zip(self.last_move.replace(time))
                .map_or(1.0, |(last, then)| {
                    let distance = last.xy().distance(screen);
                    let haste = (distance / (time - then).as_secs_f32() / FAST).min(1.0);
                    last.z
                        + (PRESSURES[0] + (PRESSURES[1] - PRESSURES[0]) * haste - last.z)
                            * (distance / PRESSURE_LAG).min(1.0)
                });
        // Half of a pen's force is an ordinary stroke.
        self.path
            .push(screen.extend(force.map_or(by_speed, |force| 2.0 * force.clamp(0.0, 1.0))));
    }

    pub fn drop_stroke(&mut self) {
        self.path.clear();
        self.trail.clear();
    }

    pub(super) fn smoothed(&self, path: &[Touch]) -> Vec<Touch> {
        capture::smoothed(path, HEIGHT_POINTS / self.pane.height)
    }

    /// Ends the stroke or the click in progress.
    pub fn lift(&mut self) -> Option<WorkerMessage> {
        let (corner, trail, raw) = (
            self.drop_corner(),
            std::mem::take(&mut self.trail),
            std::mem::take(&mut self.path),
        );
        let pressed = *trail.first()?;
        let is_click = trail
            .iter()
            .all(|place| place.distance(pressed) < CLICK * self.pixel());
        if corner.is_some() {
            self.hover();
            return corner;
        }
        if is_click && let Some(action) = self.key_at(pressed) {
            return self.act(action);
        }
        let (start, sight, path) = (raw.first()?.xy(), self.sight.clone()?, self.smoothed(&raw));
        let edit = match self.tool {
            Tool::Erase => Some(Edit::Erase(sight.strokes_under(&path))),
            Tool::Inspect => {
                return is_click.then_some(WorkerMessage::Cue(RenderMessage::Probe(
                    Probe::Pick(Pick::At(start)),
                    None,
                )));
            }
            _ if is_click => return self.pick(start, &sight),
            Tool::Navigate => None,
            Tool::Lines => self.against_line(&path, &sight),
            Tool::Detail => on_surface(&path, SketchKind::Detail, &sight),
            Tool::Tone => on_surface(&path, SketchKind::Structured, &sight),
        }?;
        if let Edit::Draw { on, .. } = &edit {
            self.picked
                .take_if(|picked| !matches!(picked, Picked::Line(_)));
            self.object = Some(on.clone());
            self.drying.push_back(path);
        }
        Some(WorkerMessage::Sketch(edit))
    }

    fn pick(&mut self, place: Vec2, sight: &Sight) -> Option<WorkerMessage> {
        self.hover();
        self.picked = if self.tool == Tool::Lines {
            sight.line_at(place).map(Picked::Line)
        } else {
            None
        }
        .or_else(|| sight.thing_at(place));
        self.object = self.picked.as_ref().map(Picked::object);
        let sketch = match &self.picked {
            Some(Picked::Sketch { name, .. }) => Some(name.clone()),
            // Strokes over several lines go into one sketch.
            Some(Picked::Line(line)) => sight.sketch_of(line).or_else(|| {
                sight
                    .show
                    .current
                    .as_ref()
                    .filter(|it| it.kind == SketchKind::Lines && line.fixed.is_some())
                    .map(|it| it.name.clone())
            }),
            _ => None,
        };
        self.baseline = self.baseline.take().and(self.picked_lines());
        Some(WorkerMessage::Sketch(Edit::Pick(sketch)))
    }

    fn against_line(&self, path: &[Touch], sight: &Sight) -> Option<Edit> {
        let middle = baseline_middle(sight);
        let (on, kind, guide) = match self
            .baseline
            .clone()
            .filter(|_| (path[0].y - middle.y).abs() < BAND)
        {
            Some((object, kind)) => (object, SketchKind::Prototype, Guide::baseline(middle, kind)),
            None => {
                let preferred = if let Some(Picked::Line(line)) = &self.picked {
                    Some(line)
                } else {
                    None
                };
                let (line, guide) = sight.line_under(path, preferred)?;
                (
                    line.object,
                    if line.fixed.is_some() {
                        SketchKind::Lines
                    } else {
                        SketchKind::Prototype
                    },
                    guide,
                )
            }
        };
        let (line, stroke) = guide.capture(path);
        Some(Edit::Draw {
            part: Part {
                seen: sight.seen(&on)?,
                line: Some(line),
                strokes: vec![stroke],
            },
            on,
            kind,
        })
    }
}

/// A stroke belongs to the first object that it touches.
fn on_surface(path: &[Touch], kind: SketchKind, sight: &Sight) -> Option<Edit> {
    let (surface, eye) = (
        path.iter().find_map(|touch| sight.surface_at(touch.xy()))?,
        &sight.view.drawing.eye,
    );
    let strokes =
        Some(capture::strokes(path, &surface.posed, eye)).filter(|strokes| !strokes.is_empty())?;
    Some(Edit::Draw {
        on: surface.object.clone(),
        kind,
        part: Part {
            seen: capture::seen(&surface.posed, eye),
            line: None,
            strokes,
        },
    })
}
