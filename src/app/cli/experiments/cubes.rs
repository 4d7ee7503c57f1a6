//! The cubes of the thesis's tests. Each mesh can stand in for the shape "cube".

use std::sync::Arc;

use glam::{DVec3, dvec3};

use crate::engine::mesh::{Geometry, Mesh, MeshOptions, shapes};

/// Listing 5.5 adds this many vertices to each edge of a cube that is nearer than `NEAR` screen radii. It
/// leaves its other constants open: with these, a cube just beyond gets 30 at 1024², near the 29 of §6.3.2.
const NEAR_VERTICES: u32 = 16;
const NEAR: f32 = 0.5;
const SCALE_DETAIL: f32 = 0.05;

/// How many vertices listing 5.5 adds to an edge. Lengths are in screen radii, and `width` in pixels.
pub fn added_by_listing(edge: f32, distance: f32, width: u32) -> u32 {
    if distance <= NEAR {
        NEAR_VERTICES
    } else {
        (SCALE_DETAIL * edge * width as f32 / distance) as u32
    }
}

/// With `added` more vertices on each edge, and its faces cut to match.
pub fn divided(added: u32) -> Arc<Mesh> {
    let (mut cube, side) = (Geometry::default(), added + 2);
    let across = |index: u32| 2.0 * f64::from(index) / f64::from(side - 1) - 1.0;
    for face in 0..6 {
        let [out, right, up] = [0, 1, 2].map(|turn| DVec3::AXES[(face + turn) % 3]);
        let sign = if face < 3 { 1.0 } else { -1.0 };
        let point =
            |index: u32| sign * (out + across(index % side) * right) + across(index / side) * up;
        let quads = (0..side * (side - 1)).filter(|first| first % side + 1 < side);
        cube.append(&Geometry {
            positions: (0..side * side).map(point).collect(),
            corners: quads
                .flat_map(|a| [[a, a + 1, a + side], [a + 1, a + side + 1, a + side]])
                .collect(),
            ..Geometry::default()
        });
    }
    Mesh::new(cube, MeshOptions::default()).into()
}

/// A block of small cubes, of eight vertices each.
pub fn lattice(vertices: u32) -> Arc<Mesh> {
    let (cube, count) = (
        shapes::generate("cube").expect("it is one of the shapes"),
        vertices / 8,
    );
    let (mut block, side) = (Geometry::default(), f64::from(count).cbrt().ceil() as u32);
    for number in 0..count {
        let centre = 4.0
            * dvec3(
                (number % side).into(),
                (number / side % side).into(),
                (number / side / side).into(),
            );
        block.append(&Geometry {
            positions: cube
                .positions
                .iter()
                .map(|corner| centre + corner)
                .collect(),
            ..cube.clone()
        });
    }
    Mesh::new(block, MeshOptions::default()).into()
}
