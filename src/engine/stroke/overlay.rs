//! Plain lines and text on top of a drawing, for guides and messages that are not part of the
//! picture.

use glam::{Vec2, Vec3, Vec3Swizzles, vec2};
use vector_text_core::Renderer;
use vector_text_newstroke::NewstrokeRenderer;

use crate::engine::drawing::{Drawing, Medium, StrokePoint};

/// The height of a capital letter, in the font's units.
const CAP_HEIGHT: f32 = 21.0;
/// The y of the middle of a capital letter, in the font's units.
const CAP_MIDDLE: f32 = -1.5;
/// The font's table ends before this character.
const FIRST_MISSING_GLYPH: char = '\u{27ff}';
/// The font's coordinates overflow in a text that is much longer than this.
const MAX_CHARACTERS: usize = 400;

/// One line of text as polylines, in the single-stroke font Newstroke.
///
/// It starts at x = 0. A capital letter is 1 high, and its middle is at y = 0.
pub struct VectorText {
    strokes: Vec<Vec<Vec2>>,
    pub width: f32,
}

impl VectorText {
    /// Lays out `text`. A character beyond the font's table becomes `?`, and a very long text is
    /// cut off.
    pub fn new(text: &str) -> Self {
        let printable: String = text
            .chars()
            .take(MAX_CHARACTERS)
            .map(|letter| {
                if letter < FIRST_MISSING_GLYPH {
                    letter
                } else {
                    '?'
                }
            })
            .collect();
        let points = NewstrokeRenderer::render_text(&printable, ());
        let left = points.iter().map(|point| point.x).min().unwrap_or_default();
        let mut strokes: Vec<Vec<Vec2>> = Vec::new();
        for stroke in points.chunk_by(|_, next| next.pen) {
            let normalized = stroke.iter().map(|point| {
                vec2(f32::from(point.x - left), f32::from(point.y) - CAP_MIDDLE) / CAP_HEIGHT
            });
            strokes.push(normalized.collect());
        }
        let xs = strokes.iter().flatten().map(|point| point.x);
        Self {
            width: xs.fold(0.0, f32::max),
            strokes,
        }
    }
}

/// Adds plain strokes to a drawing: they have no texture, dashes or paper grain.
pub struct OverlayPainter<'a> {
    drawing: &'a mut Drawing,
    /// The index of the plain medium in the drawing.
    medium: u32,
}

impl<'a> OverlayPainter<'a> {
    pub fn on(drawing: &'a mut Drawing) -> Self {
        let medium = drawing.media.len() as u32;
        drawing.media.push(Medium {
            brush: "overlay".into(),
            dash: 1.0,
            dashes: 1.0,
            is_plain: true,
            ..Medium::default()
        });
        Self { drawing, medium }
    }

    /// Draws a polyline that surfaces can hide.
    ///
    /// Each point is `(vec3(x, y, radius), [depth, tilt])`, with the meanings of a `StrokePoint`.
    pub fn stroke(&mut self, points: &[(Vec3, [f32; 2])], color: [u8; 4]) {
        let position = |i: usize| points[i].0.xy();
        let direction =
            |segment: usize| (position(segment + 1) - position(segment)).normalize_or_zero();
        let is_translucent = color[3] < u8::MAX;
        for (i, &(circle, [depth, tilt])) in points.iter().enumerate() {
            let has_next = i + 1 < points.len();
            // A tangent keeps two segments from overlapping. An opaque line may overlap itself,
            // which keeps its sharp corners round.
            let tangent = if is_translucent && i > 0 && has_next {
                (direction(i - 1) + direction(i)).normalize_or_zero()
            } else {
                Vec2::ZERO
            };
            self.drawing.strokes.push(StrokePoint {
                position: circle.xy(),
                radius: circle.z,
                tangent,
                overlap_count: has_next.into(),
                medium: self.medium,
                depth,
                tilt,
                color,
                ..bytemuck::Zeroable::zeroed()
            });
        }
    }

    /// Draws a polyline of constant `radius` in front of everything.
    pub fn line(&mut self, positions: impl IntoIterator<Item = Vec2>, radius: f32, color: [u8; 4]) {
        let points: Vec<_> = positions
            .into_iter()
            .map(|position| (position.extend(radius), [0.0; 2]))
            .collect();
        self.stroke(&points, color);
    }

    /// Draws text. `start` is the middle of its left edge, and `height` is that of a capital
    /// letter.
    pub fn text(&mut self, text: &VectorText, start: Vec2, height: f32, color: [u8; 4]) {
        const RADIUS_PER_HEIGHT: f32 = 0.062;
        for stroke in &text.strokes {
            let positions = stroke.iter().map(|point| start + height * *point);
            self.line(positions, RADIUS_PER_HEIGHT * height, color);
        }
    }
}
