//! The toolbar: lays the keys out in the window as buttons, which can be clicked.

use glam::{Vec2, vec2};

use super::keys::EditorAction;
use super::{Canvas, SketchEditor};
use crate::engine::stroke::{OverlayPainter, VectorText};

/// In logical pixels: the height of a capital letter, half that of a button, and the gap between
/// buttons.
const LETTER_HEIGHT: f32 = 10.0;
const BUTTON_RADIUS: f32 = 11.0;
const GAP: f32 = 5.0;
/// The space between a key's name and its words, in letter heights.
const KEY_SPACING: f32 = 0.8;
/// In a picture of fewer logical pixels than these, the toolbar shrinks with it.
const FULL_SIZE_WIDTH: f32 = 800.0;
const FULL_SIZE_HEIGHT: f32 = 400.0;
/// A narrow picture shrinks the toolbar only to this scale.
const MIN_SCALE_FOR_WIDTH: f32 = 0.6;
const BUTTON_COLOR: [u8; 4] = [30, 32, 42, 225];
const LIT_COLOR: [u8; 4] = [10, 110, 220, 245];
const TEXT_COLOR: [u8; 4] = [u8::MAX; 4];
const HINT_COLOR: [u8; 4] = [255, 255, 255, 225];
const HINT_TEXT_COLOR: [u8; 4] = [20, 20, 30, 255];
const KEY_NAME_COLOR: [u8; 4] = [255, 214, 110, 255];

/// A key and what it does, or with no action a hint.
pub struct ToolbarItem {
    key: &'static str,
    words: String,
    action: Option<EditorAction>,
    is_lit: bool,
}

impl ToolbarItem {
    pub fn button(key: &'static str, words: &str, action: EditorAction, is_lit: bool) -> Self {
        Self {
            key,
            words: words.into(),
            action: Some(action),
            is_lit,
        }
    }

    pub fn hint(words: impl Into<String>) -> Self {
        Self {
            key: "",
            words: words.into(),
            action: None,
            is_lit: false,
        }
    }
}

/// An item of the toolbar, laid out as a capsule.
struct PlacedItem {
    item: ToolbarItem,
    key: VectorText,
    words: VectorText,
    /// The centres of the capsule's round ends.
    ends: [Vec2; 2],
}

impl SketchEditor {
    /// The length in points of what is one logical pixel in a toolbar of full size.
    fn toolbar_unit(&self, canvas: &Canvas) -> f32 {
        let width = canvas
            .output_width()
            .map_or(FULL_SIZE_WIDTH, |width| width / self.pixel_size());
        let height = self.window.height / self.window.scale;
        let scale_for_width = (width / FULL_SIZE_WIDTH).clamp(MIN_SCALE_FOR_WIDTH, 1.0);
        self.pixel_size() * (height / FULL_SIZE_HEIGHT).min(scale_for_width)
    }

    /// Places the items from the top left, and wraps a row that is too long.
    fn lay_out_toolbar(&self, canvas: &Canvas) -> Vec<PlacedItem> {
        let mut placed = Vec::new();
        if !self.shows_guides(canvas) {
            return placed;
        }
        let unit = self.toolbar_unit(canvas);
        let width = canvas.output_width().unwrap_or_default();
        let margin = (GAP + BUTTON_RADIUS) * unit;
        let pitch = (2.0 * BUTTON_RADIUS + GAP) * unit;
        let mut next = Vec2::splat(margin);
        for row in self.toolbar_rows(canvas) {
            for item in row {
                let key = VectorText::new(item.key);
                let words = VectorText::new(&item.words);
                let spacing = if item.key.is_empty() {
                    0.0
                } else {
                    KEY_SPACING
                };
                let length = (key.width + words.width + spacing) * LETTER_HEIGHT * unit;
                if next.x > margin && next.x + length + margin > width {
                    next = vec2(margin, next.y + pitch);
                }
                let ends = [next, next + vec2(length, 0.0)];
                placed.push(PlacedItem {
                    item,
                    key,
                    words,
                    ends,
                });
                next.x += length + pitch;
            }
            next = vec2(margin, next.y + pitch);
        }
        placed
    }

    /// The action of the button at `position`.
    pub(super) fn button_at(&self, canvas: &Canvas, position: Vec2) -> Option<EditorAction> {
        let reach = (BUTTON_RADIUS + GAP / 2.0) * self.toolbar_unit(canvas);
        let is_hit = |placed: &PlacedItem| {
            let nearest = position.clamp(placed.ends[0], placed.ends[1]);
            position.distance(nearest) <= reach
        };
        self.lay_out_toolbar(canvas)
            .into_iter()
            .find(is_hit)?
            .item
            .action
    }

    pub(super) fn draw_toolbar(&self, canvas: &Canvas, overlay: &mut OverlayPainter) {
        let unit = self.toolbar_unit(canvas);
        let height = LETTER_HEIGHT * unit;
        for PlacedItem {
            item,
            key,
            words,
            ends,
        } in self.lay_out_toolbar(canvas)
        {
            let (background, text_color) = match item.action {
                None => (HINT_COLOR, HINT_TEXT_COLOR),
                Some(_) if item.is_lit => (LIT_COLOR, TEXT_COLOR),
                Some(_) => (BUTTON_COLOR, TEXT_COLOR),
            };
            overlay.line(ends, BUTTON_RADIUS * unit, background);
            overlay.text(&key, ends[0], height, KEY_NAME_COLOR);
            let words_start = ends[1] - vec2(words.width * height, 0.0);
            overlay.text(&words, words_start, height, text_color);
        }
    }
}
