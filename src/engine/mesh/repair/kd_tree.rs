//! An implicit k-d tree, which finds the vertices near a point or a segment.

use glam::Vec3;

const LEAF_POINTS: usize = 8;

/// A k-d tree that is stored as an order of its points: the middle point of each range splits the
/// rest.
pub struct KdTree {
    points: Vec<KdPoint>,
}

#[derive(Clone, Copy)]
struct KdPoint {
    position: Vec3,
    vertex: u32,
    /// The axis along which this point splits its range.
    axis: u8,
}

impl KdTree {
    pub fn new(positions: &[Vec3], vertices: &[u32]) -> Self {
        let point = |&vertex: &u32| KdPoint {
            position: positions[vertex as usize],
            vertex,
            axis: 0,
        };
        let mut points: Vec<KdPoint> = vertices.iter().map(point).collect();
        build(&mut points);
        Self { points }
    }

    /// Calls `visit` with every vertex within `radius` of the segment, and with a few more.
    pub fn visit_near_segment(&self, segment: [Vec3; 2], radius: f32, visit: &mut impl FnMut(u32)) {
        search(&self.points, segment, radius, visit);
    }
}

fn build(points: &mut [KdPoint]) {
    if points.len() <= LEAF_POINTS {
        return;
    }
    let mut low = Vec3::MAX;
    let mut high = Vec3::MIN;
    for point in points.iter() {
        low = low.min(point.position);
        high = high.max(point.position);
    }
    let axis = (high - low).max_position();
    let (below, middle, above) = points.select_nth_unstable_by(points.len() / 2, |a, b| {
        a.position[axis].total_cmp(&b.position[axis])
    });
    middle.axis = axis as u8;
    rayon::join(|| build(below), || build(above));
}

fn search(points: &[KdPoint], [a, b]: [Vec3; 2], radius: f32, visit: &mut impl FnMut(u32)) {
    if points.len() <= LEAF_POINTS {
        for point in points {
            visit(point.vertex);
        }
        return;
    }
    let middle = points.len() / 2;
    let KdPoint {
        position,
        vertex,
        axis,
    } = points[middle];
    let mut sides_reached = 0;
    for (side, half) in [(-1.0, &points[..middle]), (1.0, &points[middle + 1..])] {
        // Clip the segment to this side of the splitting plane, widened by the radius.
        let [depth_a, depth_b] = [a, b].map(|end| side * (end - position)[axis as usize] + radius);
        if depth_a >= 0.0 || depth_b >= 0.0 {
            let clip = |end: Vec3, depth: f32| {
                if depth >= 0.0 {
                    end
                } else {
                    a.lerp(b, depth_a / (depth_a - depth_b))
                }
            };
            search(half, [clip(a, depth_a), clip(b, depth_b)], radius, visit);
            sides_reached += 1;
        }
    }
    // The middle point lies on the plane, so it is only near a segment that reaches both sides.
    if sides_reached == 2 {
        visit(vertex);
    }
}
