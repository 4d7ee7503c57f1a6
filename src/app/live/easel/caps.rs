//! Lays the keys out in the window as caps, which can be clicked.

use glam::{Vec2, vec2};

use super::{Action, SketchEditor};
use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::stroke::{Lettering, Overlay};

/// In logical pixels: the height of a capital, half that of a key, and the room around keys.
const LETTERS: f32 = 10.0;
const RADIUS: f32 = 11.0;
const GAP: f32 = 5.0;
/// In a picture of fewer logical pixels than these they shrink with it, though for its width only to this share.
const ROOMY: [f32; 2] = [800.0, 400.0];
const SMALLEST: f32 = 0.6;
const KEY_COLOR: [u8; 4] = [30, 32, 42, 225];
const LIT_COLOR: [u8; 4] = [10, 110, 220, 245];
const HINT_COLOR: [u8; 4] = [255, 255, 255, 225];
const NAME_COLOR: [u8; 4] = [255, 214, 110, 255];

/// A key and what it does, or with no action a hint.
pub struct Label {
    pub key: &'static str,
    pub words: String,
    pub action: Option<Action>,
    pub is_lit: bool,
}

/// A label at its place, in points.
struct Cap {
    label: Label,
    letterings: [Lettering; 2],
    /// The centres of its round ends.
    ends: [Vec2; 2],
}

impl SketchEditor {
    /// The output's, in points.
    fn width(&self) -> Option<f32> {
        Some(self.sight.as_ref()?.view.drawing.seat.output_aspect * HEIGHT_POINTS)
    }

    /// The length in points of what is one logical pixel in a roomy window.
    fn key_unit(&self) -> f32 {
        let width = self.width().map_or(ROOMY[0], |width| width / self.pixel());
        self.pixel()
            * (self.pane.height / self.pane.scale / ROOMY[1])
                .min((width / ROOMY[0]).clamp(SMALLEST, 1.0))
    }

    fn caps(&self) -> Vec<Cap> {
        let (unit, width) = (self.key_unit(), self.width().unwrap_or_default());
        let (margin, pitch, mut caps) = (
            (GAP + RADIUS) * unit,
            (2.0 * RADIUS + GAP) * unit,
            Vec::new(),
        );
        let mut next = Vec2::splat(margin);
        for row in self.rows().into_iter().filter(|_| self.is_attended()) {
            for label in row {
                let letterings = [Lettering::new(label.key), Lettering::new(&label.words)];
                let length = (letterings[0].width
                    + letterings[1].width
                    + if label.key.is_empty() { 0.0 } else { 0.8 })
                    * LETTERS
                    * unit;
                if next.x > margin && next.x + length + margin > width {
                    next = vec2(margin, next.y + pitch);
                }
                caps.push(Cap {
                    ends: [next, next + vec2(length, 0.0)],
                    label,
                    letterings,
                });
                next.x += length + pitch;
            }
            next = vec2(margin, next.y + pitch);
        }
        caps
    }

    pub(super) fn key_at(&self, place: Vec2) -> Option<Action> {
        let is_under = |cap: &Cap| {
            place.distance(place.clamp(cap.ends[0], cap.ends[1]))
                <= (RADIUS + GAP / 2.0) * self.key_unit()
        };
        self.caps().into_iter().find(is_under)?.label.action
    }

    pub(super) fn draw_keys(&self, overlay: &mut Overlay) {
        let (unit, height) = (self.key_unit(), LETTERS * self.key_unit());
        for Cap {
            label,
            letterings: [key, words],
            ends,
        } in self.caps()
        {
            let (ground, ink) = match label {
                Label { action: None, .. } => (HINT_COLOR, [20, 20, 30, 255]),
                Label { is_lit, .. } => (if is_lit { LIT_COLOR } else { KEY_COLOR }, [u8::MAX; 4]),
            };
            overlay.line(ends, RADIUS * unit, ground);
            overlay.write(&key, ends[0], height, NAME_COLOR);
            overlay.write(
                &words,
                ends[1] - vec2(words.width * height, 0.0),
                height,
                ink,
            );
        }
    }
}
