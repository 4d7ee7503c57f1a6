//! The drawing tools of the inspectors' overlays: lines, dots, labels and a legend, under a zoom.

use std::f32::consts::TAU;

use glam::{Vec2, vec2};

use crate::engine::coherence::IDS_PER_TRACK;
use crate::engine::drawing::Drawing;
use crate::engine::lines::Path;
use crate::engine::stroke::{OverlayPainter, VectorText};

pub type Rgba8 = [u8; 4];

// Okabe and Ito's palette, whose colours most colour-blind people can tell apart.
pub const BLUE: Rgba8 = [0, 114, 178, 255];
pub const SKY: Rgba8 = [86, 180, 233, 255];
pub const GREEN: Rgba8 = [0, 158, 115, 255];
pub const ORANGE: Rgba8 = [230, 159, 0, 255];
pub const RED: Rgba8 = [213, 62, 0, 255];
pub const PURPLE: Rgba8 = [204, 101, 167, 255];
pub const BLACK: Rgba8 = [20, 20, 30, 255];
pub const GREY: Rgba8 = [140, 140, 150, 255];

const TEXT_BACKGROUND: Rgba8 = [255, 255, 255, 235];
const FADE: Rgba8 = [255, 255, 255, 150];

/// The height of a capital letter, in points.
const TEXT_HEIGHT: f32 = 15.0;
/// The height of a row of text, in points.
const ROW_HEIGHT: f32 = 34.0;
const PADDING: f32 = 12.0;
/// The distance of the legend's text from the sides of the picture, in points.
const MARGIN: f32 = PADDING + ROW_HEIGHT / 2.0;
/// A dot is drawn as a line of about this many points, so that it has a direction.
const DOT_LENGTH: f32 = 0.01;
/// The radius of the line of a tick or a ring, in points.
const THIN_RADIUS: f32 = 1.2;

/// A distinct colour for an id. The hues of consecutive ids differ by the golden angle.
pub fn color_for_id(id: u64) -> Rgba8 {
    const GOLDEN_ANGLE: f64 = 137.508;
    /// Each track numbers its brush paths within a block of ids, and the blocks must differ too.
    const HUE_PER_BLOCK: f64 = 53.0;
    const SATURATION: f32 = 0.85;
    const LIGHTNESSES: [f32; 3] = [0.42, 0.28, 0.58];
    let block = (id / IDS_PER_TRACK) as f64;
    let within_block = (id % IDS_PER_TRACK) as f64;
    let hue = (within_block * GOLDEN_ANGLE + block * HUE_PER_BLOCK) % 360.0;
    let lightness = LIGHTNESSES[(id % 3) as usize];
    csscolorparser::Color::from_hsla(hue as f32, SATURATION, lightness, 1.0).to_rgba8()
}

/// The colour at `fraction` of the way through a gradient of evenly spaced `stops`.
pub fn gradient(stops: &[Rgba8], fraction: f32) -> Rgba8 {
    let position = fraction.clamp(0.0, 1.0) * (stops.len() - 1) as f32;
    let i = (position as usize).min(stops.len() - 2);
    std::array::from_fn(|channel| {
        let from = f32::from(stops[i][channel]);
        let to = f32::from(stops[i + 1][channel]);
        (from + (to - from) * (position - i as f32)) as u8
    })
}

/// The inspector's 2D zoom: it maps the frame as it was computed to the picture that is displayed.
#[derive(Clone, Copy)]
pub struct InspectorZoom {
    /// The position in the frame that is displayed in the middle, in points.
    pub centre: Vec2,
    pub factor: f32,
    /// The size of the picture, in points.
    pub extent: Vec2,
}

impl InspectorZoom {
    pub fn display_from_frame(&self, position: Vec2) -> Vec2 {
        (position - self.centre) * self.factor + self.extent / 2.0
    }

    pub fn frame_from_display(&self, position: Vec2) -> Vec2 {
        (position - self.extent / 2.0) / self.factor + self.centre
    }

    /// Zooms the eye and the strokes of a drawing.
    pub fn apply(&self, drawing: &mut Drawing) {
        drawing.eye = drawing.eye.magnified(self.centre, self.factor);
        for point in &mut drawing.strokes {
            point.position = self.display_from_frame(point.position);
            point.radius *= self.factor;
            point.tilt /= self.factor;
        }
    }
}

/// A point of a line that surfaces can hide.
pub struct DepthTestedPoint {
    pub screen: Vec2,
    pub radius: f32,
    /// The value for the depth buffer.
    pub depth: f32,
}

/// A piece of the legend's text, with a dot of colour before it unless it is part of a title.
struct LegendItem {
    color: Option<Rgba8>,
    text: VectorText,
}

/// A legend item with the range of x that it takes in its row.
struct PlacedLegendItem {
    item: LegendItem,
    left: f32,
    right: f32,
}

/// Draws overlays on a drawing. Positions are those of the unzoomed frame, in points.
pub struct OverlayCanvas<'a> {
    painter: OverlayPainter<'a>,
    zoom: InspectorZoom,
    /// Multiplies every radius, so that lines and dots grow a little with the zoom.
    radius_scale: f32,
    /// Where the labels so far start on the display.
    label_starts: Vec<Vec2>,
    /// The sections of the legend. Each starts a new row.
    legend: Vec<Vec<LegendItem>>,
}

impl<'a> OverlayCanvas<'a> {
    pub fn on(drawing: &'a mut Drawing, zoom: InspectorZoom) -> Self {
        Self {
            painter: OverlayPainter::on(drawing),
            zoom,
            radius_scale: zoom.factor.powf(0.4),
            label_starts: Vec::new(),
            legend: Vec::new(),
        }
    }

    /// Covers the picture with translucent white, so that what is drawn next stands out.
    pub fn fade_picture(&mut self) {
        let extent = self.zoom.extent;
        let across_middle = [0.0, 1.0].map(|x| extent * vec2(x, 0.5));
        self.painter
            .line(across_middle, extent.y / 2.0 + PADDING, FADE);
    }

    pub fn line(&mut self, positions: impl IntoIterator<Item = Vec2>, radius: f32, color: Rgba8) {
        let zoom = self.zoom;
        let displayed = positions
            .into_iter()
            .map(|position| zoom.display_from_frame(position));
        self.painter
            .line(displayed, radius * self.radius_scale, color);
    }

    /// Draws a line, or a dot if there is only one point, that surfaces can hide.
    pub fn depth_tested_line(
        &mut self,
        points: impl Iterator<Item = DepthTestedPoint>,
        color: Rgba8,
    ) {
        let mut displayed = Vec::new();
        for point in points {
            let position = self.zoom.display_from_frame(point.screen);
            let circle = position.extend(point.radius * self.radius_scale);
            displayed.push((circle, [point.depth, 0.0]));
        }
        if let [(circle, depth_and_tilt)] = displayed[..] {
            displayed.push((circle + DOT_LENGTH, depth_and_tilt));
        }
        self.painter.stroke(&displayed, color);
    }

    pub fn path(&mut self, path: &Path, radius: f32, color: Rgba8) {
        self.line(path.points.iter().map(|point| point.screen), radius, color);
    }

    /// Draws a range of `s` on a path. Lane 0 is on the path, and each further lane lies beside the
    /// last.
    pub fn path_range(
        &mut self,
        path: &Path,
        [from, to]: [f32; 2],
        lane: usize,
        radius: f32,
        color: Rgba8,
    ) {
        const RADII_PER_LANE: f32 = 2.4;
        let Some(part) = path.part(from, to) else {
            return;
        };
        let offset = RADII_PER_LANE * radius * lane as f32 * self.radius_scale / self.zoom.factor;
        let positions = part
            .points
            .iter()
            .zip(&part.arc)
            .map(|(point, &s)| point.screen + offset * part.heading(s, 6.0).perp());
        self.line(positions, radius, color);
    }

    pub fn dot(&mut self, position: Vec2, radius: f32, color: Rgba8) {
        self.line([position, position + DOT_LENGTH], radius, color);
    }

    /// Draws a short line across a path at `s`.
    pub fn tick(&mut self, path: &Path, s: f32, half_length: f32, color: Rgba8) {
        let centre = path.at(s).screen;
        let normal = path.heading(s, 3.0).perp();
        let across = normal * half_length * self.radius_scale / self.zoom.factor;
        self.line([centre - across, centre + across], THIN_RADIUS, color);
    }

    pub fn ring(&mut self, centre: Vec2, radius: f32, color: Rgba8) {
        const SIDES: u8 = 32;
        let corners = (0..=SIDES).map(|i| {
            let angle = f32::from(i) * TAU / f32::from(SIDES);
            centre + radius * Vec2::from_angle(angle)
        });
        self.line(corners, THIN_RADIUS, color);
    }

    /// Draws text beside `position`, with a leader line. It moves down past any labels in its way.
    pub fn label(&mut self, position: Vec2, text: &str, color: Rgba8) {
        let label_size = vec2(10.0 * TEXT_HEIGHT, ROW_HEIGHT - 1.0);
        let anchor = self.zoom.display_from_frame(position);
        let is_free = |start: &Vec2| {
            let overlaps = |other: &Vec2| (start - other).abs().cmplt(label_size).all();
            !self.label_starts.iter().any(overlaps)
        };
        let start = (0..=u8::MAX)
            .map(|row| anchor + vec2(ROW_HEIGHT / 2.0, ROW_HEIGHT * f32::from(row)))
            .find(is_free)
            .unwrap_or_default();
        self.label_starts.push(start);
        self.painter.line([anchor, start], 1.0, color);
        self.text_on_background(start, &VectorText::new(text), color);
    }

    /// Draws text at the bottom right.
    pub fn caption(&mut self, text: &str) {
        let text = VectorText::new(text);
        let extent = self.zoom.extent;
        let left = (extent.x - text.width * TEXT_HEIGHT - ROW_HEIGHT).max(ROW_HEIGHT);
        self.text_on_background(vec2(left, extent.y - ROW_HEIGHT), &text, BLACK);
    }

    fn text_on_background(&mut self, start: Vec2, text: &VectorText, color: Rgba8) {
        let end = start + vec2(text.width * TEXT_HEIGHT, 0.0);
        self.painter
            .line([start, end], TEXT_HEIGHT, TEXT_BACKGROUND);
        self.painter.text(text, start, TEXT_HEIGHT, color);
    }

    /// Adds a section to the legend: a title, and then colours with their meanings.
    pub fn add_legend(&mut self, title: &str, entries: &[(Rgba8, &str)]) {
        let mut items = Vec::new();
        // A title may wrap after each comma.
        for text in title.split_inclusive(", ") {
            items.push(LegendItem {
                color: None,
                text: VectorText::new(text),
            });
        }
        for &(color, text) in entries {
            items.push(LegendItem {
                color: Some(color),
                text: VectorText::new(text),
            });
        }
        self.legend.push(items);
    }

    /// Takes the legend, and wraps it into rows that fit the picture.
    fn lay_out_legend(&mut self) -> Vec<Vec<PlacedLegendItem>> {
        /// The room for a dot of colour, in text heights.
        const SWATCH_WIDTH: f32 = 1.5;
        let mut rows: Vec<Vec<PlacedLegendItem>> = Vec::new();
        for section in std::mem::take(&mut self.legend) {
            // No item fits here, so the section starts a new row.
            let mut left = f32::MAX;
            for item in section {
                let swatch_width = if item.color.is_some() {
                    SWATCH_WIDTH
                } else {
                    0.0
                };
                let width = TEXT_HEIGHT * (item.text.width + swatch_width);
                if left + width > self.zoom.extent.x - MARGIN {
                    rows.push(Vec::new());
                    left = MARGIN;
                }
                let last_row = rows.len() - 1;
                let right = left + width;
                rows[last_row].push(PlacedLegendItem { item, left, right });
                left += width + 1.6 * PADDING;
            }
        }
        rows
    }

    /// Draws the legend at the bottom left, above `reserved_rows` rows that are left free.
    pub fn draw_legend(&mut self, reserved_rows: usize) {
        for (rows_below, row) in self.lay_out_legend().iter().rev().enumerate() {
            let y = self.zoom.extent.y - ROW_HEIGHT * (rows_below + reserved_rows + 1) as f32;
            let row_ends = [vec2(MARGIN, y), vec2(row[row.len() - 1].right, y)];
            self.painter.line(row_ends, TEXT_HEIGHT, TEXT_BACKGROUND);
            for PlacedLegendItem { item, left, right } in row {
                if let Some(color) = item.color {
                    let radius = TEXT_HEIGHT / 2.0;
                    let x = left + radius;
                    self.painter
                        .line([vec2(x, y), vec2(x + DOT_LENGTH, y)], radius, color);
                }
                let text_start = vec2(right - item.text.width * TEXT_HEIGHT, y);
                self.painter
                    .text(&item.text, text_start, TEXT_HEIGHT, BLACK);
            }
        }
    }
}
