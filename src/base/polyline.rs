//! Simplification of polylines, and distances to their segments.

use glam::{Vec2, Vec4};

/// Simplifies a polyline in the plane by the Ramer–Douglas–Peucker algorithm.
pub fn simplify(points: &[Vec2], tolerance: f32) -> Vec<Vec2> {
    simplify_by(points, tolerance, in_4d)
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
        let deviation = |index: usize| distance_in_4d(coordinates(run[index]), start, end);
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

/// The distance in the plane from a point to the segment between two ends.
pub fn distance_to_segment(point: Vec2, [start, end]: [Vec2; 2]) -> f32 {
    distance_in_4d(in_4d(point), in_4d(start), in_4d(end))
}

fn in_4d(point: Vec2) -> Vec4 {
    point.extend(0.0).extend(0.0)
}

fn distance_in_4d(point: Vec4, start: Vec4, end: Vec4) -> f32 {
    let length_squared = start.distance_squared(end).max(f32::EPSILON);
    let fraction = (point - start).dot(end - start) / length_squared;
    point.distance(start.lerp(end, fraction.clamp(0.0, 1.0)))
}
