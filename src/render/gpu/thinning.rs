//! Spares the rasterizer the triangles of a scan that are smaller than its pixels.
//!
//! Vertices in one cell of a grid are merged (Rossignac and Borrel, 1993). Only the paint and the
//! depth are drawn from the result: lines and hatching come from the whole mesh.

use std::collections::HashMap;

use glam::IVec3;

use crate::engine::mesh::Mesh;

/// A smaller mesh is drawn as it is.
const LEAST_FACES: usize = 200_000;
/// Cells are up to this many pixels wide, and over half of that. Each keeps the vertex nearest its
/// middle, so the error is far less: about c²/3r, where the surface has radius r.
const WIDEST_CELL: f32 = 11.0;

/// The side of the cells, in radii: a power of two, so that it seldom changes. `pixel` is in radii too.
pub fn cell_size(mesh: &Mesh, pixel: f32) -> Option<f32> {
    let (faces, cell) = (
        mesh.topology.corners.len(),
        (WIDEST_CELL * pixel).log2().floor().exp2(),
    );
    // A sphere's area is 4π, and a cell of it keeps two faces. Paint has seams, which must not be crossed.
    let is_worthwhile = 8.0 * std::f32::consts::PI / (cell * cell) < 2.0 * faces as f32;
    (faces >= LEAST_FACES && mesh.paint.is_empty() && is_worthwhile).then_some(cell)
}

/// The wedges that are left, and the faces as indices into those. Creases and borders keep all their vertices.
pub fn thinned(rest: &Mesh, cell: f32) -> (Vec<u32>, Vec<u32>) {
    let (topology, wedges) = (&rest.topology, &rest.wedges);
    let mut uses = vec![0_u8; topology.positions.len()];
    let on_borders = topology
        .open_edges
        .iter()
        .map(|&edge| topology.vertex(edge));
    for vertex in wedges
        .vertices
        .iter()
        .map(|&vertex| vertex as usize)
        .chain(on_borders)
    {
        uses[vertex] = uses[vertex].saturating_add(1);
    }
    let (mut kept, mut in_cell) = (Vec::new(), HashMap::<[IVec3; 2], (u32, f32)>::new());
    let stand_in = |(wedge, (&vertex, normal)): (u32, (&u32, &glam::Vec3))| {
        let place = topology.positions[vertex as usize] / cell;
        // The two sides of a thin wall stay apart.
        let key = [place, 1.3 * *normal].map(|it| it.round().as_ivec3());
        let mut alone = (kept.len() as u32, f32::MAX);
        let (index, nearest) = if uses[vertex as usize] > 1 {
            &mut alone
        } else {
            in_cell.entry(key).or_insert(alone)
        };
        kept.extend((*index as usize == kept.len()).then_some(wedge));
        if place.distance_squared(place.round()) < *nearest {
            (kept[*index as usize], *nearest) = (wedge, place.distance_squared(place.round()));
        }
        *index
    };
    let stand_ins: Vec<u32> = (0..)
        .zip(wedges.vertices.iter().zip(rest.broad_normals()))
        .map(stand_in)
        .collect();
    let faces = wedges
        .of_corner
        .as_chunks::<3>()
        .0
        .iter()
        .map(|face| face.map(|wedge| stand_ins[wedge as usize]));
    // Merging turns a few slivers over, which would be shaded as the inside.
    let outwards = |[a, b, c]: [u32; 3]| {
        let [p, q, r] = [a, b, c].map(|index| {
            topology.positions[wedges.vertices[kept[index as usize] as usize] as usize]
        });
        if (q - p)
            .cross(r - p)
            .dot(rest.broad_normals()[kept[a as usize] as usize])
            < 0.0
        {
            [a, c, b]
        } else {
            [a, b, c]
        }
    };
    let indices = faces
        .filter(|[a, b, c]| a != b && b != c && c != a)
        .flat_map(outwards)
        .collect();
    (kept, indices)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::mesh::{MeshOptions, shapes};

    #[test]
    fn a_dense_mesh_loses_most_faces_but_keeps_its_shape_and_a_light_one_is_left_alone() {
        let (mesh, pixel) = (
            Mesh::new(shapes::torus(0.7, 0.3, 800, 300), MeshOptions::default()),
            0.0015,
        );
        let (kept, indices) = thinned(&mesh, cell_size(&mesh, pixel).unwrap());
        assert!(4 * indices.len() < mesh.wedges.of_corner.len());
        let at = |index: u32| {
            mesh.topology.positions[mesh.wedges.vertices[kept[index as usize] as usize] as usize]
        };
        let mut area = 0.0;
        for [a, b, c] in indices.as_chunks::<3>().0.iter().map(|face| face.map(at)) {
            let centre = (a + b + c) / 3.0;
            assert!(((centre.x.hypot(centre.z) - 0.7).hypot(centre.y) - 0.3).abs() < 0.3 * pixel);
            area += (b - a).cross(c - a).length() / 2.0;
        }
        assert!(
            area > 0.999 * std::f32::consts::TAU.powi(2) * 0.7 * 0.3,
            "no holes"
        );
        assert_eq!(cell_size(&mesh, 0.0002), None);
        assert_eq!(
            cell_size(&Mesh::new(shapes::gear(9), MeshOptions::default()), 1.0),
            None
        );
    }
}
