//! Sketching in the window: turns the pointer's gestures into edits of the sketchbook, and shows what guides them.
//!
//! The window's thread drives it, so that a stroke is on its way to the journal the moment that the pen lifts.

mod caps;
mod corners;
mod gestures;
mod guides;
mod inspecting;
mod keys;
mod picking;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::{Vec2, vec2};

pub use keys::Action;

use super::WorkerMessage;
use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::display;
use crate::engine::drawing::Drawing;
use crate::engine::look::{Group, LineKind, Name, Node, Screen};
use crate::engine::marks::capture::Touch;
use crate::engine::pipeline::{Show, View};
use crate::engine::stroke::Overlay;
use crate::session::Edit;
use corners::Corners;
use picking::{LineOn, Picked, Sight};

/// While navigating, the keys and the selection show for this long after the pointer was used.
const LINGERING: Duration = Duration::from_millis(2500);
const NOTICE_TIME: Duration = Duration::from_secs(6);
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
        Self {
            height: HEIGHT_POINTS,
            scale: 1.0,
            is_full_screen: false,
        }
    }
}

/// What changes the guides by itself, with no event of the window.
#[derive(Default, PartialEq)]
pub struct Fleeting {
    is_hovered: bool,
    notice: Option<String>,
}

#[derive(Default)]
pub struct SketchEditor {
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

impl SketchEditor {
    /// Takes note of the next picture, and returns `shown` with the guides over it, if there are any.
    pub fn see(&mut self, view: Arc<View>, show: Arc<Show>, shown: &Drawing) -> Option<Drawing> {
        self.sight = Some(Sight { view, show });
        self.dressed(shown)
    }

    pub fn look_through(&mut self, screen: &Screen, output: [u32; 2]) {
        self.output = output;
        self.corners.places =
            (screen.pattern.is_some() && !screen.simulate).then(|| display::corners_of(screen));
    }

    /// Whether the window shows the drawing as it is.
    fn is_plain(&self) -> bool {
        self.sight
            .as_ref()
            .is_none_or(|sight| sight.view.drawing.seat.venue.is_plain())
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

    pub fn is_inspecting(&self) -> bool {
        self.tool == Tool::Inspect
    }

    pub fn is_sketching(&self) -> bool {
        !matches!(self.tool, Tool::Navigate | Tool::Inspect)
    }

    /// Shows the first line of a message among the keys for a while, since the user may not be looking at the console.
    pub fn tell(&mut self, message: &str) {
        self.notice = message
            .lines()
            .next()
            .map(|line| (line.into(), Instant::now()));
    }

    fn notice(&self) -> Option<&str> {
        let (words, since) = self.notice.as_ref()?;
        (self.tool != Tool::Navigate && since.elapsed() < NOTICE_TIME).then_some(words)
    }

    pub fn fleeting(&self) -> Fleeting {
        Fleeting {
            is_hovered: self.is_hovered(),
            notice: self.notice().map(Into::into),
        }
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
        self.last_hover
            .is_some_and(|time| time.elapsed() < LINGERING)
    }

    fn is_attended(&self) -> bool {
        self.tool != Tool::Navigate
            || (self.is_hovered() && !self.pane.is_full_screen && self.corners.places.is_none())
    }

    pub fn hover(&mut self) {
        self.last_hover = Some(Instant::now());
    }

    /// The object and the kind of line that a prototype would be for.
    fn picked_lines(&self) -> Option<(Name, LineKind)> {
        match &self.picked {
            Some(Picked::Line(LineOn { object, kind, .. })) => Some((object.clone(), *kind)),
            _ => {
                let surfaces = self.sight.as_ref()?.view.drawing.surfaces.iter();
                let largest =
                    surfaces.max_by(|a, b| a.posed.rest_radius().total_cmp(&b.posed.rest_radius()));
                Some((
                    self.object
                        .clone()
                        .or(largest.map(|it| it.object.clone()))?,
                    LineKind::Silhouette,
                ))
            }
        }
    }

    pub fn act(&mut self, action: Action) -> Option<WorkerMessage> {
        let command = |command: &str| Some(WorkerMessage::Input(command.into(), None));
        let edit = match action {
            Action::Take(tool) => {
                (self.tool, self.baseline) = (tool, None);
                self.picked
                    .take_if(|picked| tool == Tool::Inspect || matches!(picked, Picked::Line(_)));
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
                self.sight
                    .as_ref()
                    .zip(self.object.as_ref())
                    .and_then(|(sight, on)| sight.seen(on)),
            ),
            Action::Toggle(toggle) => Edit::Toggle(toggle),
            Action::Finish => Edit::Finish,
            Action::Delete => Edit::Remove(None),
        };
        if matches!(edit, Edit::Finish | Edit::Remove(_)) {
            (self.picked, self.baseline) = (None, None);
        }
        Some(WorkerMessage::Sketch(edit))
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

#[cfg(test)]
mod tests;
