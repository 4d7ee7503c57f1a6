//! A saguaro: one smooth surface around a trunk and two arms.

use std::collections::HashMap;

use glam::{DVec3, IVec3, dvec3};

use super::rounded;
use crate::engine::mesh::Geometry;

/// The side of a cell of the grid that the surface is found on, and how many reach from the centre.
const CELL: f64 = 0.028;
const CELLS: IVec3 = IVec3::new(28, 38, 10);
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
            spine: rounded(spine, passes)
                .iter()
                .map(|point| point.extend(0.0))
                .collect(),
            radius,
        }
    }

    fn distance(&self, point: DVec3) -> f64 {
        let to_segment = |ends: &[DVec3]| {
            let share =
                (point - ends[0]).dot(ends[1] - ends[0]) / ends[0].distance_squared(ends[1]);
            point.distance_squared(ends[0].lerp(ends[1], share.clamp(0.0, 1.0)))
        };
        self.spine
            .windows(2)
            .map(to_segment)
            .fold(f64::MAX, f64::min)
            .sqrt()
            - self.radius
    }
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
    // The polynomial smooth minimum.
    let blend = |a: f64, b: f64| {
        a.min(b) - (FILLET - (a - b).abs()).max(0.0).powi(3) / (6.0 * FILLET * FILLET)
    };
    let field = |point: DVec3| {
        limbs
            .iter()
            .map(|limb| limb.distance(point))
            .fold(1.0, blend)
    };
    let mut shape = blocky_surface(&field);
    (0..RELAXING_PASSES).for_each(|_| relax(&mut shape, &field));
    shape
}

/// The walls between the grid's points that are inside and those that are not.
fn blocky_surface(field: &impl Fn(DVec3) -> f64) -> Geometry {
    let range = |axis: usize| -CELLS[axis]..CELLS[axis];
    let points = range(0)
        .flat_map(|x| range(1).flat_map(move |y| range(2).map(move |z| IVec3::new(x, y, z))));
    let is_inside = |point: IVec3| field(point.as_dvec3() * CELL) < 0.0;
    let (mut shape, mut numbers) = (Geometry::default(), HashMap::new());
    for point in points.filter(|&point| is_inside(point)) {
        for (axis, side) in (0..3).flat_map(|axis| [(axis, -1), (axis, 1)]) {
            let [out, u, v] = [0, 1, 2].map(|turn| IVec3::AXES[(axis + turn) % 3]);
            if !is_inside(point + side * out) {
                // In half cells.
                let [a, b, c, d] =
                    [-u - side * v, u - side * v, u + side * v, -u + side * v].map(|offset| {
                        let corner = 2 * point + side * out + offset;
                        *numbers.entry(corner).or_insert_with(|| {
                            shape.positions.push(corner.as_dvec3() * CELL / 2.0);
                            shape.positions.len() as u32 - 1
                        })
                    });
                shape.corners.extend([[a, b, c], [a, c, d]]);
            }
        }
    }
    shape
}

/// Moves each vertex to the mean of its neighbours, and from there onto the surface.
fn relax(shape: &mut Geometry, field: &impl Fn(DVec3) -> f64) {
    const PROBE: f64 = 1e-5;
    let mut rings = vec![(DVec3::ZERO, 0.0); shape.positions.len()];
    for &[a, b, c] in &shape.corners {
        for (vertex, neighbour) in [(a, b), (b, c), (c, a)] {
            let (sum, count) = rings[vertex as usize];
            rings[vertex as usize] = (sum + shape.positions[neighbour as usize], count + 1.0);
        }
    }
    let onto_surface = |point: DVec3| {
        let height = field(point);
        let [x, y, z] = DVec3::AXES.map(|axis| (field(point + PROBE * axis) - height) / PROBE);
        point - height * dvec3(x, y, z) / dvec3(x, y, z).length_squared()
    };
    shape.positions = rings
        .iter()
        .map(|&(sum, count)| onto_surface(sum / count))
        .collect();
}
