//! Mesh decimation, which spares the rasterizer a scan's triangles that are smaller than a pixel.
//!
//! The method is vertex clustering (Rossignac and Borrel, 1993): the vertices in one cell of a grid
//! are merged. Only basecoats and depth are drawn from the result. Lines and hatching come from the
//! full mesh.

use std::collections::HashMap;
use std::f32::consts::PI;

use glam::IVec3;

use crate::engine::mesh::Mesh;

/// A mesh with fewer faces is never decimated.
const MIN_FACES: usize = 200_000;
/// The largest width of a cell, in pixels. A cell is always more than half as wide.
///
/// Each cell keeps the vertex nearest its centre, so the error is far smaller than the width c:
/// about c²/3r, where the surface has a radius of curvature r.
const MAX_CELL_PIXELS: f32 = 11.0;
/// Scales a unit normal before it is rounded to a cluster's key.
const NORMAL_KEY_SCALE: f32 = 1.3;

/// A subset of a mesh's wedges, and the faces between them.
pub struct DecimatedMesh {
    /// The original mesh's wedge for each remaining vertex.
    pub wedges: Vec<u32>,
    /// Three indices into `wedges` for each face.
    pub indices: Vec<u32>,
}

/// Wedges that are merged into one vertex.
#[derive(Clone, Copy)]
struct VertexCluster {
    /// The index of the merged vertex.
    index: u32,
    /// The squared distance of the best wedge so far from the cell's centre, in cells.
    best_distance_squared: f32,
}

/// The width of the grid's cells, or `None` if the mesh should be drawn in full.
///
/// `pixel_size` and the result are in the mesh's radii. The result is a power of two, so that it
/// seldom changes as the camera moves.
pub fn cell_size(mesh: &Mesh, pixel_size: f32) -> Option<f32> {
    let face_count = mesh.topology.corners.len();
    let size = (MAX_CELL_PIXELS * pixel_size).log2().floor().exp2();
    // The unit sphere has an area of 4π, and keeps two faces in each cell.
    let expected_faces = 8.0 * PI / (size * size);
    let is_worthwhile = expected_faces < 2.0 * face_count as f32;
    // Texture coordinates and colours have seams, which merging must not cross.
    (face_count >= MIN_FACES && mesh.paint.is_empty() && is_worthwhile).then_some(size)
}

/// Decimates a mesh in its rest pose. Creases and borders keep all their vertices.
pub fn decimate(rest: &Mesh, cell_size: f32) -> DecimatedMesh {
    let (wedges, merged_index_of_wedge) = cluster_wedges(rest, cell_size);
    let wedge_at = |index: u32| wedges[index as usize] as usize;
    let position_at =
        |index: u32| rest.topology.positions[rest.wedges.vertices[wedge_at(index)] as usize];

    let normals = rest.smoothed_normals();
    let mut indices = Vec::new();
    let (faces, _) = rest.wedges.of_corner.as_chunks::<3>();
    for face in faces {
        let [a, b, c] = face.map(|wedge| merged_index_of_wedge[wedge as usize]);
        if a == b || b == c || c == a {
            continue;
        }
        // Merging flips a few slivers, which would be shaded as the inside.
        let origin = position_at(a);
        let face_normal = (position_at(b) - origin).cross(position_at(c) - origin);
        let is_flipped = face_normal.dot(normals[wedge_at(a)]) < 0.0;
        indices.extend(if is_flipped { [a, c, b] } else { [a, b, c] });
    }
    DecimatedMesh { wedges, indices }
}

/// Returns the wedge that represents each cluster, and the cluster of each wedge.
fn cluster_wedges(rest: &Mesh, cell_size: f32) -> (Vec<u32>, Vec<u32>) {
    let use_counts = count_wedges_and_border_edges(rest);
    let mut clusters = HashMap::<[IVec3; 2], VertexCluster>::new();
    let mut representatives = Vec::new();
    let mut cluster_of_wedge = Vec::with_capacity(rest.wedges.vertices.len());

    let vertices_and_normals = rest.wedges.vertices.iter().zip(rest.smoothed_normals());
    for (wedge, (&vertex, &normal)) in (0_u32..).zip(vertices_and_normals) {
        let grid_position = rest.topology.positions[vertex as usize] / cell_size;
        let cell_centre = grid_position.round();
        let mut new_cluster = VertexCluster {
            index: representatives.len() as u32,
            best_distance_squared: f32::MAX,
        };
        let is_on_crease_or_border = use_counts[vertex as usize] > 1;
        let cluster = if is_on_crease_or_border {
            &mut new_cluster
        } else {
            // The normal in the key keeps the two sides of a thin wall apart.
            let direction = (NORMAL_KEY_SCALE * normal).round();
            let key = [cell_centre.as_ivec3(), direction.as_ivec3()];
            clusters.entry(key).or_insert(new_cluster)
        };

        if cluster.index as usize == representatives.len() {
            representatives.push(wedge);
        }
        let distance_squared = grid_position.distance_squared(cell_centre);
        if distance_squared < cluster.best_distance_squared {
            representatives[cluster.index as usize] = wedge;
            cluster.best_distance_squared = distance_squared;
        }
        cluster_of_wedge.push(cluster.index);
    }
    (representatives, cluster_of_wedge)
}

/// Counts the wedges and border edges at each vertex. A smooth interior vertex has a count of 1.
fn count_wedges_and_border_edges(mesh: &Mesh) -> Vec<u8> {
    let topology = &mesh.topology;
    let wedge_vertices = mesh.wedges.vertices.iter().map(|&vertex| vertex as usize);
    let border_edges = topology.boundary_edges.iter();
    let border_vertices = border_edges.map(|&edge| topology.vertex(edge));
    let mut counts = vec![0_u8; topology.positions.len()];
    for vertex in wedge_vertices.chain(border_vertices) {
        counts[vertex] = counts[vertex].saturating_add(1);
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::mesh::{MeshOptions, built_in};

    #[test]
    fn a_dense_mesh_loses_most_faces_but_keeps_its_shape_and_a_light_one_is_left_alone() {
        let mesh = Mesh::new(built_in::torus(0.7, 0.3, 800, 300), MeshOptions::default());
        let pixel = 0.0015;
        let DecimatedMesh { wedges, indices } = decimate(&mesh, cell_size(&mesh, pixel).unwrap());
        assert!(4 * indices.len() < mesh.wedges.of_corner.len());
        let at = |index: u32| {
            mesh.topology.positions[mesh.wedges.vertices[wedges[index as usize] as usize] as usize]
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
            cell_size(&Mesh::new(built_in::gear(9), MeshOptions::default()), 1.0),
            None
        );
    }
}
