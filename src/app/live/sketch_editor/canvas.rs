//! What the sketch editor needs to know of the picture.

use std::sync::Arc;
use std::time::Instant;

use glam::{UVec2, Vec2};

use super::picking::EditorView;
use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::display;
use crate::engine::look::Screen;
use crate::engine::pipeline::{EyeView, Show};

/// The picture that the sketch editor picks in and draws over. The render loop owns it.
#[derive(Clone, Default)]
pub struct Canvas {
    /// The frame that the user sees.
    pub(super) shown: Option<EditorView>,
    /// The size of one pane of the output, in pixels.
    pub(super) output_size: [u32; 2],
    /// The keystone corners as fractions of the output, while they can be moved.
    pub(super) corners: Option<[Vec2; 4]>,
    /// How many of the editor's strokes the worker has handled.
    pub(super) handled_strokes: usize,
    /// A message for the toolbar, and when it came.
    pub(super) notice: Option<(String, Instant)>,
}

impl Canvas {
    /// Takes the frame that is about to be shown.
    pub fn set_frame(&mut self, view: Arc<EyeView>, show: Arc<Show>) {
        self.shown = Some(EditorView { view, show });
    }

    /// Takes the `screen()` settings, and the size of a pane in pixels.
    pub fn set_screen(&mut self, screen: &Screen, output_size: [u32; 2]) {
        self.output_size = output_size;
        let has_handles = screen.pattern.is_some() && !screen.simulate;
        self.corners = has_handles.then(|| display::keystone_corners(screen));
    }

    /// Stops the drawing of the oldest pending stroke, which the worker has handled.
    pub fn confirm_stroke(&mut self) {
        self.handled_strokes += 1;
    }

    /// Shows the first line of a message in the toolbar for a while.
    pub fn show_notice(&mut self, message: &str) {
        let first_line = message.lines().next();
        self.notice = first_line.map(|line| (line.into(), Instant::now()));
    }

    /// The output's size, in points.
    pub(super) fn output_extent(&self) -> Vec2 {
        UVec2::from(self.output_size).as_vec2() * HEIGHT_POINTS / self.output_size[1].max(1) as f32
    }

    /// The width of the output in the frame that is shown, in points.
    pub(super) fn output_width(&self) -> Option<f32> {
        Some(self.shown.as_ref()?.view.drawing.eye_setup.output_aspect * HEIGHT_POINTS)
    }

    /// Whether the window shows the drawing as it is, with no warp for a screen.
    pub(super) fn is_unwarped(&self) -> bool {
        self.shown
            .as_ref()
            .is_none_or(|shown| shown.view.drawing.eye_setup.display.is_plain())
    }

    /// The position in the drawing that a position in the window shows, through a screen's warp.
    pub(super) fn unwarp(&self, position: Vec2) -> Option<Vec2> {
        let drawing = match &self.shown {
            Some(shown) if !self.is_unwarped() => &shown.view.drawing,
            _ => return Some(position),
        };
        let in_output = (position / self.output_extent()).fract();
        Some(drawing.eye_setup.source_uv(in_output, self.output_size)? * drawing.eye.extent)
    }
}
