//! Handles for the corners of the output, which show while a test pattern does.

use glam::{UVec2, Vec2, vec2};

use super::{SketchEditor, Tool};
use crate::app::live::WorkerMessage;
use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::display::CORNERS;
use crate::engine::stroke::Overlay;

/// In logical pixels. A handle can be taken from farther away, since at first three quarters of it are out of sight.
const RADIUS: f32 = 14.0;
const GRASP: f32 = 48.0;
const COLORS: [[u8; 4]; 2] = [[20, 150, 255, 200], [255, 170, 30, 230]];

#[derive(Default)]
pub struct Corners {
    /// As shares of the output, while they can be moved.
    pub places: Option<[Vec2; 4]>,
    /// The one that was last dragged, and where the arrow keys have sent it since.
    picked: Option<(usize, Option<Vec2>)>,
}

fn moving(corner: usize, place: Vec2) -> WorkerMessage {
    let (name, home) = CORNERS[corner];
    let Vec2 { x, y } =
        ((place - home) * vec2(1.0, -1.0)).clamp(Vec2::splat(-0.5), Vec2::splat(0.5)) + 0.0;
    WorkerMessage::Input(format!("screen().{name}({x:.5}, {y:.5})"), None)
}

impl SketchEditor {
    /// The output's size, in points.
    pub(super) fn output_extent(&self) -> Vec2 {
        UVec2::from(self.output).as_vec2() * HEIGHT_POINTS / self.output[1].max(1) as f32
    }

    /// The corner that is being dragged, and where to.
    fn dragged_corner(&self) -> Option<(usize, Vec2)> {
        let (places, extent) = (
            self.corners
                .places
                .filter(|_| self.tool == Tool::Navigate)?,
            self.output_extent(),
        );
        let (&start, &end) = (self.trail.first()?, self.trail.last()?);
        let corner = places
            .iter()
            .position(|place| (place * extent).distance(start) < GRASP * self.pixel())?;
        Some((corner, places[corner] + (end - start) / extent))
    }

    pub fn holds_corner(&self) -> bool {
        self.dragged_corner().is_some()
    }

    pub(super) fn drop_corner(&mut self) -> Option<WorkerMessage> {
        let (corner, place) = self.dragged_corner()?;
        self.corners.picked = Some((corner, None));
        Some(moving(corner, place))
    }

    /// An arrow key moves the corner that was last dragged by one pixel.
    pub fn nudge_corner(&mut self, key: &str) -> Option<WorkerMessage> {
        let ways = [
            ("ArrowLeft", Vec2::NEG_X),
            ("ArrowRight", Vec2::X),
            ("ArrowUp", Vec2::NEG_Y),
            ("ArrowDown", Vec2::Y),
        ];
        let (_, way) = ways.into_iter().find(|(name, _)| *name == key)?;
        let (places, (corner, sent)) = (self.corners.places?, self.corners.picked?);
        // Keys repeat faster than frames may come.
        let place = sent.unwrap_or(places[corner]) + way / UVec2::from(self.output).as_vec2();
        self.corners.picked = Some((corner, Some(place)));
        Some(moving(corner, place))
    }

    pub(super) fn draw_corners(&self, overlay: &mut Overlay) {
        let Some(mut places) = self
            .corners
            .places
            .filter(|_| self.is_hovered() || self.holds_corner())
        else {
            return;
        };
        let dragged = self
            .dragged_corner()
            .inspect(|&(corner, place)| places[corner] = place);
        let places = places.map(|place| place * self.output_extent());
        overlay.line(
            places.into_iter().chain([places[0]]),
            self.pixel(),
            COLORS[0],
        );
        let lit = dragged
            .map(|(corner, _)| corner)
            .or(self.corners.picked.map(|(corner, _)| corner));
        for (corner, place) in places.into_iter().enumerate() {
            overlay.line(
                [place, place + 0.1],
                RADIUS * self.pixel(),
                COLORS[usize::from(lit == Some(corner))],
            );
        }
    }
}
