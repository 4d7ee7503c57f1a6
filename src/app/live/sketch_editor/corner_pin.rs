//! Corner pinning: handles that drag the corners of the output while a test pattern shows.

use glam::{UVec2, Vec2, vec2};

use super::{Canvas, SketchEditor, Tool};
use crate::app::protocol::messages::WorkerMessage;
use crate::engine::display::CORNERS;
use crate::engine::stroke::OverlayPainter;
use crate::session::SettingChange;

/// The radius of a handle, in logical pixels.
const HANDLE_RADIUS: f32 = 14.0;
/// A handle can be grabbed from this many logical pixels away, since at first three quarters of it
/// are out of sight.
const GRAB_RADIUS: f32 = 48.0;
const HANDLE_COLOR: [u8; 4] = [20, 150, 255, 200];
const ACTIVE_COLOR: [u8; 4] = [255, 170, 30, 230];

/// The corner that the arrow keys move.
#[derive(Clone, Default)]
pub struct CornerPin {
    /// The corner that was last dragged.
    active: Option<usize>,
    /// Where the arrow keys have sent that corner since. Keys repeat faster than frames may come.
    nudged_to: Option<Vec2>,
}

/// The message that moves a corner to `position`, which is in fractions of the output.
fn move_corner(index: usize, position: Vec2) -> WorkerMessage {
    let (_, home) = CORNERS[index];
    let offset = (position - home) * vec2(1.0, -1.0);
    let offset = offset.clamp(Vec2::splat(-0.5), Vec2::splat(0.5));
    WorkerMessage::ChangeSetting(SettingChange::Corner { index, offset })
}

impl SketchEditor {
    /// The corner that is being dragged, and where to.
    fn dragged_corner(&self, canvas: &Canvas) -> Option<(usize, Vec2)> {
        if self.tool != Tool::Navigate {
            return None;
        }
        let corners = canvas.corners?;
        let extent = canvas.output_extent();
        let start = *self.trail.first()?;
        let end = *self.trail.last()?;
        let reach = GRAB_RADIUS * self.pixel_size();
        let index = corners
            .iter()
            .position(|corner| (corner * extent).distance(start) < reach)?;
        Some((index, corners[index] + (end - start) / extent))
    }

    pub fn is_dragging_corner(&self, canvas: &Canvas) -> bool {
        self.dragged_corner(canvas).is_some()
    }

    /// Ends the drag of a corner, if there is one.
    pub(super) fn release_corner(&mut self, canvas: &Canvas) -> Option<WorkerMessage> {
        let (corner, position) = self.dragged_corner(canvas)?;
        self.corner_pin.active = Some(corner);
        self.corner_pin.nudged_to = None;
        Some(move_corner(corner, position))
    }

    /// Moves the corner that was last dragged by one pixel, if `key` is an arrow.
    pub(super) fn nudge_corner(&mut self, canvas: &Canvas, key: &str) -> Option<WorkerMessage> {
        let direction = match key {
            "ArrowLeft" => Vec2::NEG_X,
            "ArrowRight" => Vec2::X,
            "ArrowUp" => Vec2::NEG_Y,
            "ArrowDown" => Vec2::Y,
            _ => return None,
        };
        let pin = &mut self.corner_pin;
        let corner = pin.active?;
        let corners = canvas.corners?;
        let from = pin.nudged_to.unwrap_or(corners[corner]);
        let position = from + direction / UVec2::from(canvas.output_size).as_vec2();
        pin.nudged_to = Some(position);
        Some(move_corner(corner, position))
    }

    pub(super) fn draw_corner_handles(&self, canvas: &Canvas, overlay: &mut OverlayPainter) {
        let Some(mut corners) = canvas.corners else {
            return;
        };
        let mut active = self.corner_pin.active;
        if let Some((corner, position)) = self.dragged_corner(canvas) {
            corners[corner] = position;
            active = Some(corner);
        } else if !self.is_hovered() {
            return;
        }
        let corners = corners.map(|corner| corner * canvas.output_extent());
        let outline = corners.into_iter().chain([corners[0]]);
        overlay.line(outline, self.pixel_size(), HANDLE_COLOR);
        for (index, corner) in corners.into_iter().enumerate() {
            let color = if active == Some(index) {
                ACTIVE_COLOR
            } else {
                HANDLE_COLOR
            };
            // A very short line with round caps is a disc.
            overlay.line(
                [corner, corner + 0.1],
                HANDLE_RADIUS * self.pixel_size(),
                color,
            );
        }
    }
}
