//! A saguaro cactus: the zero set of a signed distance field that blends a trunk and two arms.

use std::collections::HashMap;

use glam::{DVec3, IVec3, dvec3};

use super::chaikin;
use crate::engine::mesh::Geometry;

/// The spacing of the grid on which the field is sampled.
const CELL_SIZE: f64 = 0.028;
/// The number of cells on each side of the centre.
const HALF_GRID: IVec3 = IVec3::new(28, 38, 10);
/// Limbs flow into each other over this distance.
const FILLET: f64 = 0.14;
const RELAXING_PASSES: usize = 4;

/// A tube with round ends.
struct Limb {
    spine: Vec<DVec3>,
    radius: f64,
}

impl Limb {
    fn new(spine: &[(f64, f64)], passes: usize, radius: f64) -> Self {
        Self {
            spine: chaikin(spine, passes)
                .iter()
                .map(|point| point.extend(0.0))
                .collect(),
            radius,
        }
    }

    /// The signed distance from the limb's surface.
    fn distance(&self, point: DVec3) -> f64 {
        let to_segment_squared = |ends: &[DVec3]| {
            let a = ends[0];
            let b = ends[1];
            let fraction = (point - a).dot(b - a) / a.distance_squared(b);
            point.distance_squared(a.lerp(b, fraction.clamp(0.0, 1.0)))
        };
        let distances_squared = self.spine.windows(2).map(to_segment_squared);
        distances_squared.fold(f64::MAX, f64::min).sqrt() - self.radius
    }
}

/// The cubic polynomial smooth minimum.
fn smooth_min(a: f64, b: f64) -> f64 {
    let overlap = (FILLET - (a - b).abs()).max(0.0);
    a.min(b) - overlap.powi(3) / (6.0 * FILLET * FILLET)
}

pub fn cactus() -> Geometry {
    let limbs = [
        Limb::new(&[(0.0, -0.79), (0.0, 0.79)], 0, 0.21),
        Limb::new(
            &[(0.0, -0.3), (0.55, -0.33), (0.55, 0.1), (0.55, 0.3)],
            4,
            0.145,
        ),
        Limb::new(
            &[(0.0, 0.0), (-0.53, -0.03), (-0.53, 0.4), (-0.53, 0.55)],
            4,
            0.135,
        ),
    ];
    let field = |point: DVec3| {
        limbs
            .iter()
            .map(|limb| limb.distance(point))
            .fold(1.0, smooth_min)
    };
    let mut shape = voxel_surface(&field);
    for _ in 0..RELAXING_PASSES {
        relax(&mut shape, &field);
    }
    shape
}

/// The quads that separate the grid points inside the surface from those outside.
fn voxel_surface(field: &impl Fn(DVec3) -> f64) -> Geometry {
    let range = |axis: usize| -HALF_GRID[axis]..HALF_GRID[axis];
    let points = range(0)
        .flat_map(|x| range(1).flat_map(move |y| range(2).map(move |z| IVec3::new(x, y, z))));
    let is_inside = |point: IVec3| field(point.as_dvec3() * CELL_SIZE) < 0.0;
    let mut shape = Geometry::default();
    let mut vertex_at = HashMap::new();
    for point in points.filter(|&point| is_inside(point)) {
        for (axis, side) in (0..3).flat_map(|axis| [(axis, -1), (axis, 1)]) {
            let [out, u, v] = [0, 1, 2].map(|turn| IVec3::AXES[(axis + turn) % 3]);
            if is_inside(point + side * out) {
                continue;
            }
            // Corners are counted in half cells, so that they are whole numbers.
            let centre = 2 * point + side * out;
            let offsets = [-u - side * v, u - side * v, u + side * v, -u + side * v];
            let [a, b, c, d] = offsets.map(|offset| {
                let corner = centre + offset;
                *vertex_at.entry(corner).or_insert_with(|| {
                    shape.positions.push(corner.as_dvec3() * CELL_SIZE / 2.0);
                    shape.positions.len() as u32 - 1
                })
            });
            shape.corners.extend([[a, b, c], [a, c, d]]);
        }
    }
    shape
}

/// Moves each vertex to the mean of its neighbours, and from there towards the surface by one step
/// of Newton's method.
fn relax(shape: &mut Geometry, field: &impl Fn(DVec3) -> f64) {
    const DIFFERENCE_STEP: f64 = 1e-5;
    let mut rings = vec![(DVec3::ZERO, 0.0); shape.positions.len()];
    for &[a, b, c] in &shape.corners {
        for (vertex, neighbour) in [(a, b), (b, c), (c, a)] {
            let (sum, count) = rings[vertex as usize];
            rings[vertex as usize] = (sum + shape.positions[neighbour as usize], count + 1.0);
        }
    }
    let onto_surface = |point: DVec3| {
        let distance = field(point);
        let [x, y, z] = DVec3::AXES
            .map(|axis| (field(point + DIFFERENCE_STEP * axis) - distance) / DIFFERENCE_STEP);
        let gradient = dvec3(x, y, z);
        point - distance * gradient / gradient.length_squared()
    };
    shape.positions = rings
        .iter()
        .map(|&(sum, count)| onto_surface(sum / count))
        .collect();
}
