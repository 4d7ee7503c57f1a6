//! The cube meshes of the thesis's tests. Each can stand in for the built-in shape "cube".

use std::sync::Arc;

use glam::{DVec3, uvec3};

use crate::engine::mesh::{Geometry, Mesh, MeshOptions, built_in};

/// The vertices that listing 5.5 adds to each edge of a cube within [`NEAR_DISTANCE`].
///
/// The listing leaves its other constants open. With the values below, a cube just beyond that
/// distance gets 30 vertices at 1024², near the 29 of §6.3.2.
const NEAR_VERTICES: u32 = 16;
/// The distance up to which a cube is near, in screen radii.
const NEAR_DISTANCE: f32 = 0.5;
const SCALE_DETAIL: f32 = 0.05;

/// The number of vertices that listing 5.5 adds to an edge. Lengths are in screen radii.
pub fn vertices_added_by_listing(edge_length: f32, distance: f32, width_px: u32) -> u32 {
    if distance <= NEAR_DISTANCE {
        NEAR_VERTICES
    } else {
        (SCALE_DETAIL * edge_length * width_px as f32 / distance) as u32
    }
}

/// A cube with `added` more vertices on each edge, and its faces cut into grids to match.
pub fn subdivided(added: u32) -> Arc<Mesh> {
    let per_edge = added + 2;
    let coordinate = |index: u32| 2.0 * f64::from(index) / f64::from(per_edge - 1) - 1.0;
    let mut cube = Geometry::default();
    for face in 0..6 {
        let [outward, right, up] = [0, 1, 2].map(|turn| DVec3::AXES[(face + turn) % 3]);
        let sign = if face < 3 { 1.0 } else { -1.0 };
        let mut grid = Geometry::default();
        for row in 0..per_edge {
            for column in 0..per_edge {
                let position = sign * (outward + coordinate(column) * right) + coordinate(row) * up;
                grid.positions.push(position);
                if row + 1 < per_edge && column + 1 < per_edge {
                    let vertex = row * per_edge + column;
                    let above = vertex + per_edge;
                    grid.corners.push([vertex, vertex + 1, above]);
                    grid.corners.push([vertex + 1, above + 1, above]);
                }
            }
        }
        cube.append(&grid);
    }
    Mesh::new(cube, MeshOptions::default()).into()
}

/// A block of small cubes, with about `vertex_count` vertices in all.
pub fn lattice(vertex_count: u32) -> Arc<Mesh> {
    const VERTICES_PER_CUBE: u32 = 8;
    const SPACING: f64 = 4.0;
    let cube = built_in::generate("cube").expect("it is one of the shapes");
    let cube_count = vertex_count / VERTICES_PER_CUBE;
    let side = f64::from(cube_count).cbrt().ceil() as u32;
    let mut block = Geometry::default();
    for number in 0..cube_count {
        let cell = uvec3(number % side, number / side % side, number / side / side);
        let centre = SPACING * cell.as_dvec3();
        let mut copy = cube.clone();
        for position in &mut copy.positions {
            *position += centre;
        }
        block.append(&copy);
    }
    Mesh::new(block, MeshOptions::default()).into()
}
