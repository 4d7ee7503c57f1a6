//! Sketching in the window: turns the pointer's gestures into edits of the sketchbook, and shows what guides them.
//!
//! The window's thread drives it, so that a stroke is on its way to the journal the moment that the pen lifts.

mod corners;
mod guides;
mod inspecting;
mod keys;
mod picking;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::{Vec2, Vec3Swizzles, vec2};

pub use keys::Action;

use super::hub::{Pick, Probe};
use super::{Cue, Order};
use crate::lines::LineKind;
use crate::look::{Group, Name, Node, Screen};
use crate::marks::capture::{self, Touch};
use crate::marks::guide::Guide;
use crate::pipeline::{Show, View};
use crate::scene::sketches::{Part, SketchKind};
use crate::screen::HEIGHT_POINTS;
use crate::session::Edit;
use crate::stroke::{Drawing, Overlay};
use crate::venue;
use corners::Corners;
use picking::{LineOn, Picked, Sight};

/// A pointer without pressure presses this hard when still, and that hard from so many points a second.
const PRESSURES: [f32; 2] = [1.15, 0.6];
const FAST: f32 = 3000.0;
/// That pressure follows the speed over about this many points.
const PRESSURE_LAG: f32 = 40.0;
/// A press that stays within this many of the window's logical pixels is a click.
const CLICK: f32 = 3.0;
/// While navigating, the keys and the selection show for this long after the pointer was used.
const LINGERING: Duration = Duration::from_millis(2500);
/// The baseline lies at this share of the picture's height, in a band that reaches so many points from it.
const BASELINE: f32 = 0.82;
const BAND: f32 = 110.0;

/// What the left button, a pen or a finger does.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tool {
    #[default]
    Navigate,
    Lines,
    Detail,
    Tone,
    Erase,
    Inspect,
}

/// The window, as far as it matters here.
#[derive(Clone, Copy)]
pub struct Pane {
    /// In physical pixels, and so many of those to a logical one.
    pub height: f32,
    pub scale: f32,
    pub is_full_screen: bool,
}

impl Default for Pane {
    fn default() -> Self {
        Self { height: HEIGHT_POINTS, scale: 1.0, is_full_screen: false }
    }
}

#[derive(Default)]
pub struct Easel {
    pub tool: Tool,
    pub pane: Pane,
    /// What the user sees.
    sight: Option<Sight>,
    /// The size of one pane, in pixels.
    output: [u32; 2],
    corners: Corners,
    /// Where the pointer has been since it was pressed, in points of the window. A screen may warp that.
    trail: Vec<Vec2>,
    /// The stroke in progress, and those that have yet to come back as ink.
    path: Vec<Touch>,
    drying: VecDeque<Vec<Touch>>,
    last_move: Option<Instant>,
    last_hover: Option<Instant>,
    picked: Option<Picked>,
    /// The lines whose prototype is drawn on the baseline, while that shows.
    baseline: Option<(Name, LineKind)>,
    /// The object that was last drawn on or picked.
    object: Option<Name>,
    notice: Option<(String, Instant)>,
}

impl Easel {
    /// Takes note of the next picture, and returns `shown` with the guides over it, if there are any.
    pub fn see(&mut self, view: Arc<View>, show: Arc<Show>, shown: &Drawing) -> Option<Drawing> {
        self.sight = Some(Sight { view, show });
        self.dressed(shown)
    }

    pub fn look_through(&mut self, screen: &Screen, output: [u32; 2]) {
        self.output = output;
        self.corners.places =
            (screen.pattern.is_some() && !screen.simulate).then(|| venue::corners_of(screen));
    }

    /// Whether the window shows the drawing as it is.
    fn is_plain(&self) -> bool {
        self.sight.as_ref().is_none_or(|sight| sight.view.drawing.seat.venue.is_plain())
    }

    /// What is drawn over the finished picture: the corners, and keys that a screen would warp.
    pub fn glass(&self, window: [u32; 2]) -> Option<Drawing> {
        let mut glass = Drawing::glass(window[0] as f32 / window[1] as f32);
        let mut overlay = Overlay::on(&mut glass);
        if !self.is_plain() {
            self.draw_keys(&mut overlay);
        }
        self.draw_corners(&mut overlay);
        Some(glass).filter(|glass| !glass.strokes.is_empty())
    }

    /// The place in the drawing that a place in the window shows. Both are in points.
    fn through_screen(&self, place: Vec2) -> Option<Vec2> {
        let Some(Sight { view, .. }) = self.sight.as_ref().filter(|_| !self.is_plain()) else {
            return Some(place);
        };
        Some(
            view.drawing.seat.source_of((place / self.output_extent()).fract(), self.output)?
                * view.drawing.eye.extent,
        )
    }

    pub fn is_inspecting(&self) -> bool {
        self.tool == Tool::Inspect
    }

    pub fn is_sketching(&self) -> bool {
        !matches!(self.tool, Tool::Navigate | Tool::Inspect)
    }

    /// Shows the first line of a message among the keys for a while, since the user may not be looking at the console.
    pub fn tell(&mut self, message: &str) {
        self.notice = message.lines().next().map(|line| (line.into(), Instant::now()));
    }

    /// Whether the clock should stand, so that the model holds still under the pen.
    pub fn holds_still(&self) -> bool {
        self.is_sketching() && !self.path.is_empty()
            || self.tool == Tool::Lines
                && matches!(self.picked, Some(Picked::Line(_)))
                && self.baseline.is_none()
    }

    /// A logical pixel, in points.
    fn pixel(&self) -> f32 {
        HEIGHT_POINTS * self.pane.scale / self.pane.height
    }

    fn is_hovered(&self) -> bool {
        self.last_hover.is_some_and(|time| time.elapsed() < LINGERING)
    }

    fn is_attended(&self) -> bool {
        self.tool != Tool::Navigate
            || (self.is_hovered() && !self.pane.is_full_screen && self.corners.places.is_none())
    }

    pub fn hover(&mut self) {
        self.last_hover = Some(Instant::now());
    }

    /// The oldest stroke that was sent has been dealt with.
    pub fn dry(&mut self) {
        self.drying.pop_front();
    }

    /// The place is in heights of the window, and the force runs from 0 to 1.
    pub fn extend(&mut self, place: Vec2, force: Option<f32>, time: Instant) {
        self.trail.push(place * HEIGHT_POINTS);
        let Some(screen) = self.through_screen(place * HEIGHT_POINTS) else { return };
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

    pub fn drop_stroke(&mut self) {
        self.path.clear();
        self.trail.clear();
    }

    fn smoothed(&self, path: &[Touch]) -> Vec<Touch> {
        capture::smoothed(path, HEIGHT_POINTS / self.pane.height)
    }

    /// Ends the stroke or the click in progress.
    pub fn lift(&mut self) -> Option<Order> {
        let (corner, trail, raw) =
            (self.drop_corner(), std::mem::take(&mut self.trail), std::mem::take(&mut self.path));
        let pressed = *trail.first()?;
        let is_click = trail.iter().all(|place| place.distance(pressed) < CLICK * self.pixel());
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
                return is_click.then_some(Order::Cue(Cue::Probe(Probe::Pick(Pick::At(start)), None)));
            }
            _ if is_click => return self.pick(start, &sight),
            Tool::Navigate => None,
            Tool::Lines => self.against_line(&path, &sight),
            Tool::Detail => on_surface(&path, SketchKind::Detail, &sight),
            Tool::Tone => on_surface(&path, SketchKind::Structured, &sight),
        }?;
        if let Edit::Draw { on, .. } = &edit {
            self.picked.take_if(|picked| !matches!(picked, Picked::Line(_)));
            self.object = Some(on.clone());
            self.drying.push_back(path);
        }
        Some(Order::Sketch(edit))
    }

    fn pick(&mut self, place: Vec2, sight: &Sight) -> Option<Order> {
        self.hover();
        self.picked = if self.tool == Tool::Lines { sight.line_at(place).map(Picked::Line) } else { None }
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
        Some(Order::Sketch(Edit::Pick(sketch)))
    }

    /// The object and the kind of line that a prototype would be for.
    fn picked_lines(&self) -> Option<(Name, LineKind)> {
        match &self.picked {
            Some(Picked::Line(LineOn { object, kind, .. })) => Some((object.clone(), *kind)),
            _ => {
                let surfaces = self.sight.as_ref()?.view.drawing.surfaces.iter();
                let largest = surfaces.max_by(|a, b| a.posed.rest_radius().total_cmp(&b.posed.rest_radius()));
                Some((self.object.clone().or(largest.map(|it| it.object.clone()))?, LineKind::Silhouette))
            }
        }
    }

    fn against_line(&self, path: &[Touch], sight: &Sight) -> Option<Edit> {
        let middle = baseline_middle(sight);
        let (on, kind, guide) = match self.baseline.clone().filter(|_| (path[0].y - middle.y).abs() < BAND) {
            Some((object, kind)) => (object, SketchKind::Prototype, Guide::baseline(middle, kind)),
            None => {
                let preferred = if let Some(Picked::Line(line)) = &self.picked { Some(line) } else { None };
                let (line, guide) = sight.line_under(path, preferred)?;
                (
                    line.object,
                    if line.fixed.is_some() { SketchKind::Lines } else { SketchKind::Prototype },
                    guide,
                )
            }
        };
        let (line, stroke) = guide.capture(path);
        Some(Edit::Draw {
            part: Part { seen: sight.seen(&on)?, line: Some(line), strokes: vec![stroke] },
            on,
            kind,
        })
    }

    pub fn act(&mut self, action: Action) -> Option<Order> {
        let command = |command: &str| Some(Order::Input(command.into(), None));
        let edit = match action {
            Action::Take(tool) => {
                (self.tool, self.baseline) = (tool, None);
                self.picked.take_if(|picked| tool == Tool::Inspect || matches!(picked, Picked::Line(_)));
                self.hover();
                return None;
            }
            Action::Baseline => {
                self.baseline = self.picked_lines().filter(|_| self.baseline.is_none());
                return None;
            }
            Action::Inspect(action) => return Some(action.order()),
            Action::Undo => return command(":undo"),
            Action::Redo => return command(":redo"),
            Action::Keep => return command(":keep"),
            Action::EndPart => Edit::EndPart(
                self.sight.as_ref().zip(self.object.as_ref()).and_then(|(sight, on)| sight.seen(on)),
            ),
            Action::Toggle(toggle) => Edit::Toggle(toggle),
            Action::Finish => Edit::Finish,
            Action::Delete => Edit::Remove(None),
        };
        if matches!(edit, Edit::Finish | Edit::Remove(_)) {
            (self.picked, self.baseline) = (None, None);
        }
        Some(Order::Sketch(edit))
    }

    /// What the keys act on, as a script would select it.
    fn subject(&self) -> Option<String> {
        let sketch = self
            .sight
            .as_ref()?
            .show
            .current
            .as_ref()
            .map(|sketch| Node::named(Group::Sketch, &sketch.name).to_string());
        let scene = &self.sight.as_ref()?.show.scene;
        let object = |name: &Name| Node::named(Group::Object, scene.origin_of(name)).to_string();
        match &self.picked {
            Some(Picked::Object(name)) => Some(object(name)),
            Some(Picked::Line(line)) => {
                sketch.or_else(|| Some(format!("{}.{}", object(&line.object), line.kind.setting())))
            }
            Some(Picked::Sketch { name, .. }) => Some(Node::named(Group::Sketch, name).to_string()),
            None => sketch.filter(|_| self.tool != Tool::Navigate),
        }
    }
}

fn baseline_middle(sight: &Sight) -> Vec2 {
    sight.view.drawing.eye.extent * vec2(0.5, BASELINE)
}

/// A stroke belongs to the first object that it touches.
fn on_surface(path: &[Touch], kind: SketchKind, sight: &Sight) -> Option<Edit> {
    let (surface, eye) =
        (path.iter().find_map(|touch| sight.surface_at(touch.xy()))?, &sight.view.drawing.eye);
    let strokes = Some(capture::strokes(path, &surface.posed, eye)).filter(|strokes| !strokes.is_empty())?;
    Some(Edit::Draw {
        on: surface.object.clone(),
        kind,
        part: Part { seen: capture::seen(&surface.posed, eye), line: None, strokes },
    })
}

#[cfg(test)]
mod tests;
