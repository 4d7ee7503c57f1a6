//! Builds meshes out of closed solids with flat faces.
//!
//! Every solid is a loft: a skin over a stack of horizontal rings. A ring is convex, and runs
//! anticlockwise as seen from above. Solids may overlap, but must not share a vertex, or welding
//! would make them non-manifold.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

/// A window's width and height, as a fraction of its piece of wall.
const WINDOW_FRACTION: f32 = 0.5;
const WINDOW_DEPTH: f32 = 0.25;

type Ring = Vec<Vec3>;
/// The corners of a flat face, anticlockwise as seen from outside.
type Quad = [Vec3; 4];

/// Triangles that run anticlockwise as seen from outside.
#[derive(Default)]
pub struct Solids {
    pub triangles: Vec<[Vec3; 3]>,
}

impl Solids {
    /// Adds a box that stands on `base`. Its `size` is along X and Z.
    pub fn add_box(&mut self, base: Vec3, size: Vec2, height: f32) {
        self.add_frustum(base, size, size, height);
    }

    /// Adds a solid that tapers from one rectangle to another, such as a hipped roof.
    pub fn add_frustum(&mut self, base: Vec3, base_size: Vec2, top_size: Vec2, height: f32) {
        let bottom = rectangle(base, base_size, [1, 1]);
        let top = rectangle(base + height * Vec3::Y, top_size, [1, 1]);
        self.add_loft(&[bottom, top], Self::add_quad);
    }

    /// Adds a solid of revolution. `profile` has the radius and the height of each ring, lowest first.
    pub fn add_lathe(&mut self, base: Vec3, sides: u32, profile: &[(f32, f32)]) {
        let rings: Vec<Ring> = profile
            .iter()
            .map(|&(radius, height)| regular_polygon(base + height * Vec3::Y, radius, sides))
            .collect();
        self.add_loft(&rings, Self::add_quad);
    }

    /// Adds a box with a recessed window in each bay of each storey. `bays` counts along X and Z.
    pub fn add_walls(
        &mut self,
        base: Vec3,
        size: Vec2,
        bays: [u32; 2],
        storeys: u32,
        storey_height: f32,
    ) {
        let rings: Vec<Ring> = (0..=storeys)
            .map(|floor| rectangle(base + floor as f32 * storey_height * Vec3::Y, size, bays))
            .collect();
        self.add_loft(&rings, Self::add_window);
    }

    /// Closes both ends of `rings`, and calls `add_face` for each quad between them.
    fn add_loft(&mut self, rings: &[Ring], add_face: fn(&mut Self, Quad)) {
        let bottom: Ring = rings[0].iter().rev().copied().collect();
        self.add_cap(&bottom);
        for [lower, upper] in rings.array_windows() {
            self.add_band(lower, upper, add_face);
        }
        self.add_cap(&rings[rings.len() - 1]);
    }

    /// Joins two loops that have the same number of corners.
    fn add_band(&mut self, from: &[Vec3], to: &[Vec3], add_face: fn(&mut Self, Quad)) {
        for corner in 0..from.len() {
            let next = (corner + 1) % from.len();
            add_face(self, [from[corner], from[next], to[next], to[corner]]);
        }
    }

    fn add_cap(&mut self, ring: &[Vec3]) {
        if let Ok(quad) = Quad::try_from(ring) {
            return self.add_quad(quad);
        }
        // A fan from a corner would have triangles with no area along a wall of several bays.
        let center = centroid(ring);
        for corner in 0..ring.len() {
            let next = (corner + 1) % ring.len();
            self.triangles.push([center, ring[corner], ring[next]]);
        }
    }

    fn add_window(&mut self, wall: Quad) {
        let center = centroid(&wall);
        let normal = face_normal([wall[0], wall[1], wall[2]]);
        let opening = wall.map(|corner| center.lerp(corner, WINDOW_FRACTION));
        let pane = opening.map(|corner| corner - WINDOW_DEPTH * normal);
        self.add_band(&wall, &opening, Self::add_quad);
        self.add_band(&opening, &pane, Self::add_quad);
        self.add_quad(pane);
    }

    fn add_quad(&mut self, [a, b, c, d]: Quad) {
        self.triangles.extend([[a, b, c], [a, c, d]]);
    }
}

/// The outward unit normal of a triangle.
pub fn face_normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a).normalize()
}

fn centroid(points: &[Vec3]) -> Vec3 {
    points.iter().sum::<Vec3>() / points.len() as f32
}

/// A rectangle whose sides along X and Z are split into `pieces` of equal length.
fn rectangle(center: Vec3, size: Vec2, pieces: [u32; 2]) -> Ring {
    let corners = [(-0.5, 0.5), (0.5, 0.5), (0.5, -0.5), (-0.5, -0.5)]
        .map(|(x, z)| center + Vec3::new(x * size.x, 0.0, z * size.y));
    let mut ring = Ring::new();
    for side in 0..4 {
        let start = corners[side];
        let along = corners[(side + 1) % 4] - start;
        let count = pieces[side % 2];
        ring.extend((0..count).map(|piece| start + along * piece as f32 / count as f32));
    }
    ring
}

fn regular_polygon(center: Vec3, radius: f32, sides: u32) -> Ring {
    let corner = |index: u32| {
        let (sin, cos) = (TAU * index as f32 / sides as f32).sin_cos();
        center + radius * Vec3::new(cos, 0.0, -sin)
    };
    (0..sides).map(corner).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// By the divergence theorem, so it is right only for a closed surface that faces outwards.
    fn volume(solids: &Solids) -> f32 {
        let triangles = solids.triangles.iter();
        triangles.map(|[a, b, c]| a.dot(b.cross(*c)) / 6.0).sum()
    }

    #[test]
    fn solids_face_outwards_and_windows_are_recessed() {
        let base = Vec3::new(1.0, 2.0, 3.0);
        let mut prism = Solids::default();
        prism.add_lathe(base, 6, &[(1.0, 0.0), (1.0, 2.0)]);
        assert!((volume(&prism) - 3.0 * 3_f32.sqrt()).abs() < 1e-3);

        let mut walls = Solids::default();
        walls.add_walls(base, Vec2::new(6.0, 4.0), [3, 2], 2, 3.0);
        let recesses = 120.0 * WINDOW_FRACTION.powi(2) * WINDOW_DEPTH;
        assert!((volume(&walls) - (144.0 - recesses)).abs() < 1e-2);
    }
}
