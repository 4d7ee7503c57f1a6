//! The sketch editor: turns the pointer's strokes and clicks into edits of the sketches, and draws
//! the guides for them.
//!
//! The main thread owns the [`SketchEditor`], so that a stroke is on its way to the journal the
//! moment that the pen lifts. The render loop owns the [`Canvas`]. Each reads a snapshot of the
//! other's: the main thread to pick, and the render loop to draw the guides. Positions are in points
//! unless they say otherwise.

mod canvas;
mod corner_pin;
mod guides;
mod inspect_keys;
mod keys;
mod picking;
mod strokes;
mod toolbar;

use std::time::{Duration, Instant};

use glam::{Vec2, vec2};

use crate::app::protocol::messages::WorkerMessage;
use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::drawing::Drawing;
use crate::engine::look::{Group, LineKind, LookNode, Name};
use crate::engine::marks::capture::PointerSample;
use crate::engine::scene::sketches::IntendedView;
use crate::engine::stroke::OverlayPainter;
use crate::session::SketchEdit;
use corner_pin::CornerPin;
use keys::EditorAction;
use picking::{EditorView, ObjectLine, Selection};
use strokes::SentStrokes;

pub use canvas::Canvas;

/// While navigating, the toolbar and the selection show for this long after the pointer was used.
const HOVER_TIME: Duration = Duration::from_millis(2500);
const NOTICE_TIME: Duration = Duration::from_secs(6);
/// The baseline lies at this fraction of the picture's height.
const BASELINE_HEIGHT: f32 = 0.82;
/// A stroke that starts within this many points of the baseline is drawn on it.
const BASELINE_REACH: f32 = 110.0;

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

impl Tool {
    /// Whether the tool changes sketches.
    pub fn is_sketching(self) -> bool {
        !matches!(self, Self::Navigate | Self::Inspect)
    }
}

/// The size of the first window.
#[derive(Clone, Copy)]
pub struct WindowMetrics {
    /// In physical pixels.
    pub height: f32,
    /// Physical pixels to a logical one.
    pub scale: f32,
    pub is_full_screen: bool,
}

impl Default for WindowMetrics {
    fn default() -> Self {
        Self {
            height: HEIGHT_POINTS,
            scale: 1.0,
            is_full_screen: false,
        }
    }
}

/// The part of the editor's state that changes with time alone, with no event of the window.
#[derive(Default, PartialEq)]
pub struct TimedState {
    is_hovered: bool,
    notice: Option<String>,
}

/// The tool, the selection, and the stroke in progress.
#[derive(Clone, Default)]
pub struct SketchEditor {
    pub tool: Tool,
    pub window: WindowMetrics,
    corner_pin: CornerPin,
    /// Where the pointer has been since it was pressed, in the window. A screen may warp that.
    trail: Vec<Vec2>,
    /// The stroke in progress, in the drawing.
    path: Vec<PointerSample>,
    sent_strokes: SentStrokes,
    last_move: Option<Instant>,
    last_hover: Option<Instant>,
    selection: Option<Selection>,
    /// While the baseline shows: the object and the kind of line that its prototype is for.
    baseline: Option<(Name, LineKind)>,
    /// The object that was last drawn on or selected.
    last_object: Option<Name>,
}

impl SketchEditor {
    pub fn timed_state(&self, canvas: &Canvas) -> TimedState {
        TimedState {
            is_hovered: self.is_hovered(),
            notice: self.notice(canvas).map(Into::into),
        }
    }

    /// What is drawn over the finished picture: the corner handles, and a toolbar that a screen
    /// would otherwise warp.
    pub fn window_overlay(&self, canvas: &Canvas, [width, height]: [u32; 2]) -> Option<Drawing> {
        let mut drawing = Drawing::transparent(width as f32 / height as f32);
        let mut overlay = OverlayPainter::on(&mut drawing);
        if !canvas.is_unwarped() {
            self.draw_toolbar(canvas, &mut overlay);
        }
        self.draw_corner_handles(canvas, &mut overlay);
        (!drawing.strokes.is_empty()).then_some(drawing)
    }

    /// Notes that the pointer was used.
    pub fn hover(&mut self) {
        self.last_hover = Some(Instant::now());
    }

    /// Handles a key by its name, and returns the message that it sends to the worker.
    pub fn press_key(&mut self, canvas: &Canvas, key: &str) -> Option<WorkerMessage> {
        match EditorAction::of_key(key, self.tool) {
            Some(action) => self.run_action(canvas, action),
            None => self.nudge_corner(canvas, key),
        }
    }

    fn run_action(&mut self, canvas: &Canvas, action: EditorAction) -> Option<WorkerMessage> {
        let command = |command: &str| Some(WorkerMessage::Input(command.into(), None));
        let edit = |edit: SketchEdit| Some(WorkerMessage::Sketch(edit));
        if matches!(action, EditorAction::Finish | EditorAction::Delete) {
            self.selection = None;
            self.baseline = None;
        }
        match action {
            EditorAction::SelectTool(tool) => {
                self.select_tool(tool);
                None
            }
            EditorAction::Baseline => {
                self.baseline = match self.baseline {
                    Some(_) => None,
                    None => self.prototype_target(canvas.shown.as_ref()?),
                };
                None
            }
            EditorAction::Inspect(key) => Some(key.into_message()),
            EditorAction::Undo => command(":undo"),
            EditorAction::Redo => command(":redo"),
            EditorAction::Keep => command(":keep"),
            EditorAction::EndPart => edit(SketchEdit::EndPart(self.view_of_last_object(canvas))),
            EditorAction::Toggle(toggle) => edit(SketchEdit::Toggle(toggle)),
            EditorAction::Finish => edit(SketchEdit::Finish),
            EditorAction::Delete => edit(SketchEdit::Remove(None)),
        }
    }

    fn select_tool(&mut self, tool: Tool) {
        self.tool = tool;
        self.baseline = None;
        if tool == Tool::Inspect || self.selected_line().is_some() {
            self.selection = None;
        }
        self.hover();
    }

    fn view_of_last_object(&self, canvas: &Canvas) -> Option<IntendedView> {
        canvas
            .shown
            .as_ref()?
            .intended_view(self.last_object.as_ref()?)
    }

    fn selected_line(&self) -> Option<&ObjectLine> {
        match &self.selection {
            Some(Selection::Line(line)) => Some(line),
            _ => None,
        }
    }

    /// Whether the clock should stop, so that the model holds still under the pen.
    pub fn stops_clock(&self) -> bool {
        let is_mid_stroke = self.tool.is_sketching() && !self.path.is_empty();
        let is_about_to_trace =
            self.tool == Tool::Lines && self.selected_line().is_some() && self.baseline.is_none();
        is_mid_stroke || is_about_to_trace
    }

    fn notice<'a>(&self, canvas: &'a Canvas) -> Option<&'a str> {
        let (words, since) = canvas.notice.as_ref()?;
        (self.tool != Tool::Navigate && since.elapsed() < NOTICE_TIME).then_some(words)
    }

    /// The size of a logical pixel, in points.
    fn pixel_size(&self) -> f32 {
        HEIGHT_POINTS * self.window.scale / self.window.height
    }

    fn is_hovered(&self) -> bool {
        self.last_hover
            .is_some_and(|time| time.elapsed() < HOVER_TIME)
    }

    /// Whether the toolbar and the guides show. They stay out of a performance.
    fn shows_guides(&self, canvas: &Canvas) -> bool {
        self.tool != Tool::Navigate
            || (self.is_hovered() && !self.window.is_full_screen && canvas.corners.is_none())
    }

    /// The object and the kind of line that a prototype would be for: the selected line's, or else
    /// the silhouette of the last object or of the largest.
    fn prototype_target(&self, shown: &EditorView) -> Option<(Name, LineKind)> {
        if let Some(line) = self.selected_line() {
            return Some((line.object.clone(), line.kind));
        }
        let surfaces = shown.view.drawing.surfaces.iter();
        let largest =
            surfaces.max_by(|a, b| a.posed.rest_radius().total_cmp(&b.posed.rest_radius()));
        let object = self
            .last_object
            .as_ref()
            .or(largest.map(|surface| &surface.object))?;
        Some((object.clone(), LineKind::Silhouette))
    }

    /// What the keys act on, as a script would select it.
    fn subject(&self, canvas: &Canvas) -> Option<String> {
        let show = &canvas.shown.as_ref()?.show;
        let sketch = |name: &str| LookNode::named(Group::Sketch, name).to_string();
        let object = |name: &Name| {
            LookNode::named(Group::Object, show.scene.settings_name_of(name)).to_string()
        };
        let current_sketch = show
            .current_sketch
            .as_ref()
            .map(|current| sketch(&current.name));
        match &self.selection {
            Some(Selection::Object(name)) => Some(object(name)),
            Some(Selection::Line(line)) => current_sketch
                .or_else(|| Some(format!("{}.{}", object(&line.object), line.kind.setting()))),
            Some(Selection::Sketch { name, .. }) => Some(sketch(name)),
            None if self.tool == Tool::Navigate => None,
            None => current_sketch,
        }
    }
}

fn baseline_middle(shown: &EditorView) -> Vec2 {
    shown.view.drawing.eye.extent * vec2(0.5, BASELINE_HEIGHT)
}

#[cfg(test)]
mod tests;
