//! The sketch editor: turns the pointer's strokes and clicks into edits of the sketches, and draws
//! the guides for them.
//!
//! The main thread drives it, so that a stroke is on its way to the journal the moment that the pen
//! lifts. The render loop gives it each frame, and reads its [`EditorMode`]. Positions are in
//! points unless they say otherwise.

mod corner_pin;
mod guides;
mod inspect_keys;
mod keys;
mod picking;
mod strokes;
mod toolbar;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::{Vec2, vec2};

use crate::app::protocol::messages::WorkerMessage;
use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::display;
use crate::engine::drawing::Drawing;
use crate::engine::look::{Group, LineKind, LookNode, Name, Screen};
use crate::engine::marks::capture::PointerSample;
use crate::engine::pipeline::{EyeView, Show};
use crate::engine::scene::sketches::IntendedView;
use crate::engine::stroke::OverlayPainter;
use crate::session::SketchEdit;
use corner_pin::CornerPin;
use keys::EditorAction;
use picking::{EditorView, ObjectLine, Selection};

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

/// What the other parts of the program need to know of the editor.
#[derive(Clone, Copy)]
pub struct EditorMode {
    pub tool: Tool,
    /// Whether the clock should stop, so that the model holds still under the pen.
    pub stops_clock: bool,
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
#[derive(Default)]
pub struct SketchEditor {
    pub tool: Tool,
    pub window: WindowMetrics,
    /// The frame that the user sees.
    shown: Option<EditorView>,
    /// The size of one pane of the output, in pixels.
    output_size: [u32; 2],
    corner_pin: CornerPin,
    /// Where the pointer has been since it was pressed, in the window. A screen may warp that.
    trail: Vec<Vec2>,
    /// The stroke in progress, in the drawing.
    path: Vec<PointerSample>,
    /// The strokes that have gone to the worker and have not come back as ink, oldest first.
    pending_strokes: VecDeque<Vec<PointerSample>>,
    last_move: Option<Instant>,
    last_hover: Option<Instant>,
    selection: Option<Selection>,
    /// While the baseline shows: the object and the kind of line that its prototype is for.
    baseline: Option<(Name, LineKind)>,
    /// The object that was last drawn on or selected.
    last_object: Option<Name>,
    /// A message for the toolbar, and when it came.
    notice: Option<(String, Instant)>,
}

impl SketchEditor {
    pub fn mode(&self) -> EditorMode {
        EditorMode {
            tool: self.tool,
            stops_clock: self.stops_clock(),
        }
    }

    pub fn timed_state(&self) -> TimedState {
        TimedState {
            is_hovered: self.is_hovered(),
            notice: self.notice().map(Into::into),
        }
    }

    /// Takes the frame that is about to be shown. Returns its `drawing` with the guides on top, if
    /// there are any.
    pub fn show_frame(
        &mut self,
        view: Arc<EyeView>,
        show: Arc<Show>,
        drawing: &Drawing,
    ) -> Option<Drawing> {
        self.shown = Some(EditorView { view, show });
        self.with_guides(drawing)
    }

    /// Takes the `screen()` settings, and the size of a pane in pixels.
    pub fn set_screen(&mut self, screen: &Screen, output_size: [u32; 2]) {
        self.output_size = output_size;
        let has_handles = screen.pattern.is_some() && !screen.simulate;
        self.corner_pin.corners = has_handles.then(|| display::keystone_corners(screen));
    }

    /// What is drawn over the finished picture: the corner handles, and a toolbar that a screen
    /// would otherwise warp.
    pub fn window_overlay(&self, [width, height]: [u32; 2]) -> Option<Drawing> {
        let mut drawing = Drawing::transparent(width as f32 / height as f32);
        let mut overlay = OverlayPainter::on(&mut drawing);
        if !self.is_unwarped() {
            self.draw_toolbar(&mut overlay);
        }
        self.draw_corner_handles(&mut overlay);
        (!drawing.strokes.is_empty()).then_some(drawing)
    }

    /// Shows the first line of a message in the toolbar for a while, since the user may not be
    /// looking at the console.
    pub fn show_notice(&mut self, message: &str) {
        let first_line = message.lines().next();
        self.notice = first_line.map(|line| (line.into(), Instant::now()));
    }

    /// Notes that the pointer was used.
    pub fn hover(&mut self) {
        self.last_hover = Some(Instant::now());
    }

    /// Handles a key by its name, and returns the message that it sends to the worker.
    pub fn press_key(&mut self, key: &str) -> Option<WorkerMessage> {
        match EditorAction::of_key(key, self.tool) {
            Some(action) => self.run_action(action),
            None => self.nudge_corner(key),
        }
    }

    fn run_action(&mut self, action: EditorAction) -> Option<WorkerMessage> {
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
                    None => self.prototype_target(),
                };
                None
            }
            EditorAction::Inspect(key) => Some(key.into_message()),
            EditorAction::Undo => command(":undo"),
            EditorAction::Redo => command(":redo"),
            EditorAction::Keep => command(":keep"),
            EditorAction::EndPart => edit(SketchEdit::EndPart(self.view_of_last_object())),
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

    fn view_of_last_object(&self) -> Option<IntendedView> {
        self.shown
            .as_ref()?
            .intended_view(self.last_object.as_ref()?)
    }

    fn selected_line(&self) -> Option<&ObjectLine> {
        match &self.selection {
            Some(Selection::Line(line)) => Some(line),
            _ => None,
        }
    }

    fn stops_clock(&self) -> bool {
        let is_mid_stroke = self.tool.is_sketching() && !self.path.is_empty();
        let is_about_to_trace =
            self.tool == Tool::Lines && self.selected_line().is_some() && self.baseline.is_none();
        is_mid_stroke || is_about_to_trace
    }

    /// Whether the window shows the drawing as it is, with no warp for a screen.
    fn is_unwarped(&self) -> bool {
        self.shown
            .as_ref()
            .is_none_or(|shown| shown.view.drawing.eye_setup.display.is_plain())
    }

    fn notice(&self) -> Option<&str> {
        let (words, since) = self.notice.as_ref()?;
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
    fn shows_guides(&self) -> bool {
        self.tool != Tool::Navigate
            || (self.is_hovered()
                && !self.window.is_full_screen
                && self.corner_pin.corners.is_none())
    }

    /// The object and the kind of line that a prototype would be for: the selected line's, or else
    /// the silhouette of the last object or of the largest.
    fn prototype_target(&self) -> Option<(Name, LineKind)> {
        if let Some(line) = self.selected_line() {
            return Some((line.object.clone(), line.kind));
        }
        let surfaces = self.shown.as_ref()?.view.drawing.surfaces.iter();
        let largest =
            surfaces.max_by(|a, b| a.posed.rest_radius().total_cmp(&b.posed.rest_radius()));
        let object = self
            .last_object
            .as_ref()
            .or(largest.map(|surface| &surface.object))?;
        Some((object.clone(), LineKind::Silhouette))
    }

    /// What the keys act on, as a script would select it.
    fn subject(&self) -> Option<String> {
        let show = &self.shown.as_ref()?.show;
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
