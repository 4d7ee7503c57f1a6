//! Plain lines and lettering over a drawing, for what guides the user and is no part of the picture.

use glam::{Vec2, Vec3, Vec3Swizzles, vec2};
use vector_text_core::Renderer;
use vector_text_newstroke::NewstrokeRenderer;

use super::{Drawing, Medium, StrokePoint};

/// In the font's units: the height of a capital, and the y of its middle.
const CAPITAL: f32 = 21.0;
const MIDDLE: f32 = -1.5;
/// The font's table ends before this character, and its places overflow in a much longer text.
const FIRST_UNKNOWN: char = '\u{27ff}';
const MOST_LETTERS: usize = 400;

/// One line of text in a font of single strokes. A capital is 1 high, and its middle is at y = 0.
pub struct Lettering {
    strokes: Vec<Vec<Vec2>>,
    pub width: f32,
}

impl Lettering {
    pub fn new(text: &str) -> Self {
        let known: String = text
            .chars()
            .take(MOST_LETTERS)
            .map(|letter| if letter < FIRST_UNKNOWN { letter } else { '?' })
            .collect();
        let points = NewstrokeRenderer::render_text(&known, ());
        let left = points.iter().map(|point| point.x).min().unwrap_or_default();
        let strokes = points.chunk_by(|_, next| next.pen).map(|stroke| {
            stroke
                .iter()
                .map(|point| vec2((point.x - left).into(), f32::from(point.y) - MIDDLE) / CAPITAL)
                .collect()
        });
        let strokes: Vec<Vec<Vec2>> = strokes.collect();
        Self {
            width: strokes
                .iter()
                .flatten()
                .map(|point| point.x)
                .fold(0.0, f32::max),
            strokes,
        }
    }
}

pub struct Overlay<'a> {
    drawing: &'a mut Drawing,
    medium: u32,
}

impl<'a> Overlay<'a> {
    pub fn on(drawing: &'a mut Drawing) -> Self {
        drawing.media.push(Medium {
            brush: "overlay".into(),
            dash: 1.0,
            dashes: 1.0,
            is_plain: true,
            ..Medium::default()
        });
        Self {
            medium: drawing.media.len() as u32 - 1,
            drawing,
        }
    }

    /// Each point has its radius as z, and comes with its depth and tilt, as in a `StrokePoint`.
    pub fn stroke(&mut self, points: &[(Vec3, [f32; 2])], color: [u8; 4]) {
        let heading = |from: usize| {
            (points[from + 1].0 - points[from].0)
                .xy()
                .normalize_or_zero()
        };
        let point = |(i, &(place, [depth, tilt])): (usize, &(Vec3, [f32; 2]))| {
            let goes_on = i + 1 < points.len();
            // An opaque line may overlap itself, which keeps its sharp corners round.
            let is_parted = i > 0 && goes_on && color[3] < u8::MAX;
            StrokePoint {
                position: place.xy(),
                radius: place.z,
                tangent: if is_parted {
                    (heading(i - 1) + heading(i)).normalize_or_zero()
                } else {
                    Vec2::ZERO
                },
                rivals: goes_on.into(),
                medium: self.medium,
                depth,
                tilt,
                color,
                ..bytemuck::Zeroable::zeroed()
            }
        };
        self.drawing
            .strokes
            .extend(points.iter().enumerate().map(point));
    }

    /// In front of everything.
    pub fn line(&mut self, places: impl IntoIterator<Item = Vec2>, radius: f32, color: [u8; 4]) {
        self.stroke(
            &places
                .into_iter()
                .map(|place| (place.extend(radius), [0.0; 2]))
                .collect::<Vec<_>>(),
            color,
        );
    }

    /// `start` is the middle of its left edge, and `height` that of a capital.
    pub fn write(&mut self, lettering: &Lettering, start: Vec2, height: f32, color: [u8; 4]) {
        const WEIGHT: f32 = 0.062;
        for stroke in &lettering.strokes {
            self.line(
                stroke.iter().map(|point| start + height * *point),
                WEIGHT * height,
                color,
            );
        }
    }
}
