//! Finds the vertices near a point or a segment, with a k-d tree that is only an order.

use glam::Vec3;

const LEAF_POINTS: usize = 8;

/// The middle point of each range splits the rest along the axis that is stored with it.
pub struct PointTree(Vec<Point>);

#[derive(Clone, Copy)]
struct Point {
    position: Vec3,
    vertex: u32,
    axis: u8,
}

impl PointTree {
    pub fn new(positions: &[Vec3], vertices: &[u32]) -> Self {
        let point = |&vertex: &u32| Point {
            position: positions[vertex as usize],
            vertex,
            axis: 0,
        };
        let mut points: Vec<Point> = vertices.iter().map(point).collect();
        split(&mut points);
        Self(points)
    }

    /// Calls `visit` with every vertex within `reach` of the segment, and with a few more.
    pub fn along(&self, segment: [Vec3; 2], reach: f32, visit: &mut impl FnMut(u32)) {
        search(&self.0, segment, reach, visit);
    }
}

fn split(points: &mut [Point]) {
    if points.len() <= LEAF_POINTS {
        return;
    }
    let positions = points.iter().map(|point| point.position);
    let (low, high) = positions.fold((Vec3::MAX, Vec3::MIN), |(low, high), p| {
        (low.min(p), high.max(p))
    });
    let axis = (high - low).max_position();
    let (below, middle, above) = points.select_nth_unstable_by(points.len() / 2, |a, b| {
        a.position[axis].total_cmp(&b.position[axis])
    });
    middle.axis = axis as u8;
    rayon::join(|| split(below), || split(above));
}

fn search(points: &[Point], [a, b]: [Vec3; 2], reach: f32, visit: &mut impl FnMut(u32)) {
    if points.len() <= LEAF_POINTS {
        return points.iter().for_each(|point| visit(point.vertex));
    }
    let middle = points.len() / 2;
    let Point {
        position,
        vertex,
        axis,
    } = points[middle];
    let mut sides_reached = 0;
    for (side, half) in [(-1.0, &points[..middle]), (1.0, &points[middle + 1..])] {
        // Only the part of the segment that can reach this side goes on.
        let [from, to] = [a, b].map(|end| side * (end - position)[axis as usize] + reach);
        if from >= 0.0 || to >= 0.0 {
            let cut = |end: Vec3, depth: f32| {
                if depth >= 0.0 {
                    end
                } else {
                    a.lerp(b, from / (from - to))
                }
            };
            search(half, [cut(a, from), cut(b, to)], reach, visit);
            sides_reached += 1;
        }
    }
    if sides_reached == 2 {
        visit(vertex);
    }
}
