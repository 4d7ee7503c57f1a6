//! Simplification of polylines in the plane.

use glam::Vec2;

/// Simplifies a polyline by the Ramer–Douglas–Peucker algorithm.
pub fn simplify(points: &[Vec2], tolerance: f32) -> Vec<Vec2> {
    let mut kept = vec![points[0]];
    let mut pending = vec![points];
    while let Some(run) = pending.pop() {
        let start = run[0];
        let end = run[run.len() - 1];
        let deviation = |index: usize| distance_to_segment(run[index], start, end);
        let farthest = (1..run.len() - 1).max_by(|&a, &b| deviation(a).total_cmp(&deviation(b)));
        match farthest {
            Some(index) if deviation(index) > tolerance => {
                // The first half goes on top, so that points are kept in order.
                pending.push(&run[index..]);
                pending.push(&run[..=index]);
            }
            _ => kept.push(end),
        }
    }
    kept
}

fn distance_to_segment(point: Vec2, start: Vec2, end: Vec2) -> f32 {
    let length_squared = start.distance_squared(end).max(f32::EPSILON);
    let fraction = (point - start).dot(end - start) / length_squared;
    point.distance(start.lerp(end, fraction.clamp(0.0, 1.0)))
}
