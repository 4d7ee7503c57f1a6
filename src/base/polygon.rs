//! Areas of polygons in the plane, and the test for a point in one.

use glam::DVec2;

/// The area of a polygon, which is positive if it runs anticlockwise.
pub fn signed_area(mut points: impl Iterator<Item = DVec2>) -> f64 {
    let first = points.next().unwrap_or_default();
    let mut previous = DVec2::ZERO;
    let mut doubled_area = 0.0;
    for point in points {
        doubled_area += previous.perp_dot(point - first);
        previous = point - first;
    }
    doubled_area / 2.0
}

/// Whether a segment crosses the horizontal ray that runs left from `point`.
pub fn crosses_to_the_left([from, to]: [DVec2; 2], point: DVec2) -> bool {
    let spans_row = (from.y < point.y) != (to.y < point.y);
    spans_row && from.x + (to.x - from.x) * (point.y - from.y) / (to.y - from.y) < point.x
}

/// Whether `point` is in a polygon, by the even-odd rule.
pub fn encloses(ring: impl Iterator<Item = DVec2> + Clone, point: DVec2) -> bool {
    let sides = ring.clone().zip(ring.cycle().skip(1));
    let crossings = sides.filter(|&(from, to)| crosses_to_the_left([from, to], point));
    crossings.count() % 2 == 1
}
