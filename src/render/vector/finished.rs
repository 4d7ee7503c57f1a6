//! The finished strokes of a drawing, as centre lines on screen and in the world.

use glam::Vec4;
use serde::Serialize;

use super::centerlines::{self, Centerline, CenterlinePoint};
use super::visibility::VisibilityBuffer;
use crate::base::polyline::simplify_by;
use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::drawing::Drawing;

/// How far simplification may move a stroke's centre or its edge, in points.
const TOLERANCE_POINTS: f32 = 0.08;
/// A change of 1 in a colour channel counts as a move of this many points.
const COLOR_WEIGHT: f32 = 3.0;
/// At least one of this many vertices is kept. A line that is straight on screen may bend in depth.
const MAX_SKIPPED: usize = 16;

/// A stroke as it is drawn: with its wiggle, tapers and dashes, and without what is hidden.
///
/// The five lists have one entry for each point, and are linear in between.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FinishedStroke {
    /// The name of the brush that drew it.
    pub brush: String,
    /// The name of the object that it is on.
    pub object: String,
    /// Whether it belongs to a hatching, and not to a line.
    pub hatching: bool,
    /// The centre line, in pixels from the top left.
    pub screen: Vec<[f32; 2]>,
    /// The width in pixels.
    pub width: Vec<f32>,
    /// The centre line in the world, at the depth of what it depicts.
    pub world: Vec<[f64; 3]>,
    /// The width there, in the world's units.
    pub world_width: Vec<f32>,
    /// Red, green and blue in sRGB, and the opacity, each from 0 to 1.
    pub color: Vec<[f32; 4]>,
}

/// The strokes of a picture that is `height_px` high, brush by brush in the order of drawing.
pub fn finished_strokes(drawing: &Drawing, height_px: u32) -> Vec<FinishedStroke> {
    let visibility = VisibilityBuffer::new(drawing, height_px);
    let layers = centerlines::by_brush(drawing, &visibility);
    let lines = layers.iter().flat_map(|layer| &layer.lines);
    let in_scene = lines.filter(|line| !line.medium.is_plain);
    in_scene
        .map(|line| finish(line, drawing, height_px as f32 / HEIGHT_POINTS))
        .collect()
}

fn finish(line: &Centerline, drawing: &Drawing, pixels_per_point: f32) -> FinishedStroke {
    let mut stroke = FinishedStroke {
        brush: line.medium.brush.to_string(),
        object: line.medium.object.to_string(),
        hatching: line.medium.is_hatching,
        ..FinishedStroke::default()
    };
    let rounded = |value: f32| (value * 1e3).round() / 1e3;
    let eye = &drawing.eye;
    let world = drawing.world;
    for point in simplified(&line.as_solid_stroke()) {
        let in_scene = eye.unproject(point.position, point.depth);
        let point_size = eye.point_size(eye.distance_ahead(in_scene));
        stroke
            .screen
            .push((point.position * pixels_per_point).map(rounded).into());
        stroke
            .width
            .push(rounded(2.0 * point.radius * pixels_per_point));
        stroke
            .world
            .push((world.centre + world.radius * in_scene.as_dvec3()).into());
        stroke
            .world_width
            .push(2.0 * point.radius * point_size * world.radius as f32);
        stroke.color.push(point.color.map(rounded).into());
    }
    stroke
}

fn simplified(points: &[CenterlinePoint]) -> Vec<CenterlinePoint> {
    let coordinates = |point: CenterlinePoint| -> Vec4 {
        let tone = COLOR_WEIGHT * (point.color.truncate().element_sum() - point.color.w);
        point.position.extend(point.radius).extend(tone)
    };
    let last = points.len() - 1;
    let mut kept = Vec::new();
    for first in (0..last).step_by(MAX_SKIPPED) {
        // Each stretch starts with the point that the one before ended on.
        kept.pop();
        let stretch = &points[first..=last.min(first + MAX_SKIPPED)];
        kept.extend(simplify_by(stretch, TOLERANCE_POINTS, coordinates));
    }
    kept
}
