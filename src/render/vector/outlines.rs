//! Converts a centre line to paths: a filled outline, or a stroked path if its width is constant.

use std::f32::consts::PI;

use glam::{FloatExt, Vec2, Vec4};

use super::centerlines::{Centerline, CenterlinePoint};
use super::document::{VectorPath, VectorPen};
use crate::base::polyline::simplify;

/// How far simplification may move an outline, in points.
const TOLERANCE_POINTS: f32 = 0.08;
/// A new path starts wherever a colour channel has changed by more than this.
const MAX_COLOR_CHANGE: f32 = 0.05;
/// The largest angle between two vertices of a round join or cap.
const ARC_STEP_RADIANS: f32 = 0.3;

/// The paths of one stroke: one for each part that has a nearly constant colour.
pub fn stroke_paths(line: &Centerline) -> Vec<VectorPath> {
    let points = line.as_solid_stroke();
    let mut paths = Vec::new();
    let mut first = 0;
    while first + 1 < points.len() {
        let color = points[first].color;
        let last = (first + 1..points.len())
            .find(|&index| !points[index].color.abs_diff_eq(color, MAX_COLOR_CHANGE))
            .unwrap_or(points.len() - 1);
        paths.push(part_path(&points, first, last));
        first = last;
    }
    paths
}

/// The path for the part of a stroke from point `first` to point `last`, in its mean colour.
fn part_path(points: &[CenterlinePoint], first: usize, last: usize) -> VectorPath {
    let part = &points[first..=last];
    let color = part.iter().map(|point| point.color).sum::<Vec4>() / part.len() as f32;
    let radius = part[0].radius;
    let has_same_radius =
        |point: &CenterlinePoint| (point.radius - radius).abs() < TOLERANCE_POINTS / 2.0;
    let is_whole_stroke = part.len() == points.len();

    if is_whole_stroke && part.iter().all(has_same_radius) {
        let positions: Vec<Vec2> = part.iter().map(|point| point.position).collect();
        let pen = VectorPen {
            color,
            width: 2.0 * radius,
        };
        VectorPath::stroked(simplify(&positions, TOLERANCE_POINTS), pen)
    } else {
        let polygon = simplify(&outline(points, first, last), TOLERANCE_POINTS);
        VectorPath::filled(vec![polygon], color)
    }
}

/// The polygon around the part from point `first` to point `last`: down one side, and back up the
/// other. Only the two ends of an open stroke get round caps.
fn outline(points: &[CenterlinePoint], first: usize, last: usize) -> Vec<Vec2> {
    let segment_count = points.len() - 1;
    let start = &points[0];
    let end = &points[segment_count];
    let is_closed = segment_count > 1 && start.position == end.position;
    let direction = |segment: usize| {
        (points[segment + 1].position - points[segment].position).normalize_or(Vec2::X)
    };
    let directions_around = |index: usize| {
        let segments = if is_closed {
            let previous = (index + segment_count - 1) % segment_count;
            [previous, index % segment_count]
        } else {
            [index.saturating_sub(1), index.min(segment_count - 1)]
        };
        segments.map(direction)
    };

    let mut polygon = Vec::new();
    for (index, point) in (first..).zip(&points[first..=last]) {
        let [incoming, outgoing] = directions_around(index);
        push_join(&mut polygon, point, incoming, outgoing);
    }
    if last == segment_count && !is_closed {
        push_arc(&mut polygon, end, direction(segment_count - 1).perp(), -PI);
    }
    for index in (first..=last).rev() {
        let [incoming, outgoing] = directions_around(index);
        push_join(&mut polygon, &points[index], -outgoing, -incoming);
    }
    if first == 0 && !is_closed {
        push_arc(&mut polygon, start, -direction(0).perp(), -PI);
    }
    polygon
}

/// Appends the right-hand side of the join at `point`, between two unit directions.
fn push_join(polygon: &mut Vec<Vec2>, point: &CenterlinePoint, incoming: Vec2, outgoing: Vec2) {
    let offset_by = |side: Vec2| point.position + point.radius * side;
    let turn = incoming.angle_to(outgoing);
    if turn.abs() < ARC_STEP_RADIANS {
        polygon.push(offset_by((incoming + outgoing).normalize().perp()));
    } else if turn < 0.0 {
        push_arc(polygon, point, incoming.perp(), turn);
    } else {
        // The inside of a sharp turn passes through the centre line, so that no hole opens.
        polygon.extend([incoming.perp(), Vec2::ZERO, outgoing.perp()].map(offset_by));
    }
}

/// Appends an arc around `centre` that starts in the unit direction `from`, and turns by `angle`.
fn push_arc(polygon: &mut Vec<Vec2>, centre: &CenterlinePoint, from: Vec2, angle: f32) {
    let step_count = (angle.abs() / ARC_STEP_RADIANS).ceil();
    for step in 0..=step_count as usize {
        let rotation = Vec2::from_angle(0.0.lerp(angle, step as f32 / step_count));
        polygon.push(centre.position + centre.radius * rotation.rotate(from));
    }
}
