//! Sutherland–Hodgman clipping of convex polygons.

use std::ops::{Add, Mul};

/// The part of a convex polygon where the linear function `clearance` is not negative.
pub fn clip_polygon<Point>(polygon: &[Point], clearance: impl Fn(Point) -> f64) -> Vec<Point>
where
    Point: Copy + Add<Output = Point> + Mul<f64, Output = Point>,
{
    let mut clipped = Vec::with_capacity(polygon.len() + 1);
    for (index, &from) in polygon.iter().enumerate() {
        let to = polygon[(index + 1) % polygon.len()];
        let at_from = clearance(from);
        let at_to = clearance(to);
        if at_from >= 0.0 {
            clipped.push(from);
        }
        if (at_from >= 0.0) != (at_to >= 0.0) {
            let fraction = at_from / (at_from - at_to);
            clipped.push(from * (1.0 - fraction) + to * fraction);
        }
    }
    clipped
}
