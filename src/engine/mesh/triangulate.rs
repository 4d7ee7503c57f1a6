//! Polygon triangulation: a triangle fan where that works, and ear clipping otherwise.
//!
//! A polygon gets the same triangles whichever corner it starts at and whichever way it winds.

use glam::DVec3;

/// The most corners in one polygon. Ear clipping takes quadratic time at worst.
pub const MAX_CORNERS: usize = 50_000;

/// Triangulates polygons one after another, reusing its buffers.
#[derive(Default)]
pub struct Triangulator {
    /// The polygon's corners, starting at the fan's apex and relative to it.
    points: Vec<DVec3>,
    /// Three indices into `points` for each triangle.
    indices: Vec<u32>,
    ear_clipper: earcut::Earcut<f64>,
}

impl Triangulator {
    /// Calls `emit` with n − 2 triangles for a polygon of n corners. Returns their area, projected
    /// along the polygon's normal.
    ///
    /// Each triangle is three indices into `polygon`, and has the polygon's winding. A hole must be
    /// joined to the outline by a slit.
    pub fn triangulate(
        &mut self,
        polygon: &[u32],
        positions: &[DVec3],
        mut emit: impl FnMut([usize; 3]),
    ) -> f64 {
        let position = |corner: usize| positions[polygon[corner] as usize];
        let count = polygon.len();
        if count == 3 {
            emit([0, 1, 2]);
            let [a, b, c] = [0, 1, 2].map(position);
            return (b - a).cross(c - a).length() / 2.0;
        }

        let apex = fan_apex(count, position);
        let polygon_corner = |point: usize| (apex + point) % count;
        self.points.clear();
        for point in 0..count {
            let offset = position(polygon_corner(point)) - position(apex);
            self.points.push(offset);
        }
        let normal = fan_area_vectors(&self.points)
            .sum::<DVec3>()
            .normalize_or(DVec3::Z);
        self.compute_indices(normal);

        let mut area = 0.0;
        for indices in self.indices.chunks_exact(3) {
            let [a, b, c] = [0, 1, 2].map(|i| indices[i] as usize);
            let ab = self.points[b] - self.points[a];
            let ac = self.points[c] - self.points[a];
            let doubled_area = ab.cross(ac).dot(normal);
            let is_flipped = doubled_area < 0.0;
            let triangle = if is_flipped { [a, c, b] } else { [a, b, c] };
            emit(triangle.map(polygon_corner));
            area += doubled_area.abs() / 2.0;
        }
        area
    }

    /// Fills `self.indices` for the polygon in `self.points`, which has this unit `normal`.
    fn compute_indices(&mut self, normal: DVec3) {
        self.indices.clear();
        let is_fan_valid = fan_area_vectors(&self.points).all(|area| area.dot(normal) > 0.0);
        if is_fan_valid {
            for point in 1..self.points.len() as u32 - 1 {
                self.indices.extend([0, point, point + 1]);
            }
        } else {
            let (u, v) = normal.any_orthonormal_pair();
            let projected = self.points.iter().map(|point| [point.dot(u), point.dot(v)]);
            self.ear_clipper.earcut(projected, &[], &mut self.indices);
        }
        // Ear clipping drops triangles without area, but the model's triangle count includes them.
        self.indices.resize(3 * (self.points.len() - 2), 0);
    }
}

/// Twice the area vector of each triangle of the fan around `points[0]`, which is the origin.
fn fan_area_vectors(points: &[DVec3]) -> impl Iterator<Item = DVec3> {
    points[1..].windows(2).map(|pair| pair[0].cross(pair[1]))
}

/// The corner at which the fan starts. A quad is split along its shorter diagonal. Among the
/// corners that qualify, the lowest along a fixed skew direction wins.
fn fan_apex(count: usize, position: impl Fn(usize) -> DVec3) -> usize {
    /// Squared diagonals within this fraction of each other are equal, so rounding decides nothing.
    const TIE_TOLERANCE: f64 = 1e-3;
    /// A direction along which two corners of a real model are unlikely to be level.
    const SKEW_DIRECTION: DVec3 = DVec3::new(0.787, 0.431, 0.441);
    let squared_diagonal =
        |corner: usize| position(corner % count).distance_squared(position((corner + 2) % count));
    let qualifies = |&corner: &usize| {
        count != 4
            || squared_diagonal(corner) <= (1.0 + TIE_TOLERANCE) * squared_diagonal(corner + 1)
    };
    let height = |&corner: &usize| (position(corner) - position(0)).dot(SKEW_DIRECTION);
    (0..count)
        .filter(qualifies)
        .min_by(|a, b| height(a).total_cmp(&height(b)))
        .unwrap_or_default()
}
