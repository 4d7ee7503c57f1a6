//! Simplification of polylines.

use glam::{Vec2, Vec4};

/// Simplifies a polyline in the plane by the Ramer–Douglas–Peucker algorithm.
pub fn simplify(points: &[Vec2], tolerance: f32) -> Vec<Vec2> {
    simplify_by(points, tolerance, |point| point.extend(0.0).extend(0.0))
}

/// The same for points with up to four `coordinates`, such as a position and a width.
pub fn simplify_by<Point: Copy>(
    points: &[Point],
    tolerance: f32,
    coordinates: impl Fn(Point) -> Vec4,
) -> Vec<Point> {
    let mut kept = vec![points[0]];
    let mut pending = vec![points];
    while let Some(run) = pending.pop() {
        let last = run[run.len() - 1];
        let start = coordinates(run[0]);
        let end = coordinates(last);
        let deviation = |index: usize| distance_to_segment(coordinates(run[index]), start, end);
        let farthest = (1..run.len() - 1).max_by(|&a, &b| deviation(a).total_cmp(&deviation(b)));
        match farthest {
            Some(index) if deviation(index) > tolerance => {
                // The first half goes on top, so that points are kept in order.
                pending.push(&run[index..]);
                pending.push(&run[..=index]);
            }
            _ => kept.push(last),
        }
    }
    kept
}

fn distance_to_segment(point: Vec4, start: Vec4, end: Vec4) -> f32 {
    let length_squared = start.distance_squared(end).max(f32::EPSILON);
    let fraction = (point - start).dot(end - start) / length_squared;
    point.distance(start.lerp(end, fraction.clamp(0.0, 1.0)))
}
