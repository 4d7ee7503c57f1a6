//! Extrudes letters and drawings along Z.

use glam::DVec2;

use super::{FlatRegion, ShapeBudget};
use crate::base::diagnostic::Result;
use crate::engine::mesh::GeneratedMesh;

/// A wall has a crease where its outline turns by more than this, in degrees.
const CORNER_DEGREES: f64 = 28.0;

/// A closed prism for each region, centred on the plane z = 0. With no `depth` it is one flat face.
pub fn mesh(regions: &[FlatRegion], depth: f64, budget: &ShapeBudget) -> Result<GeneratedMesh> {
    let mut mesh = GeneratedMesh::default();
    for region in regions {
        budget.spend(4 * region.iter().map(Vec::len).sum::<usize>())?;
        mesh.append(prism(region, depth));
    }
    Ok(mesh)
}

fn prism(region: &FlatRegion, depth: f64) -> GeneratedMesh {
    let points = region.concat();
    let mut mesh = GeneratedMesh {
        positions: points
            .iter()
            .map(|point| point.extend(depth / 2.0))
            .collect(),
        corners: triangulate(region, &points),
        ..GeneratedMesh::default()
    };
    if depth == 0.0 {
        return mesh;
    }

    let to_back = points.len() as u32;
    mesh.positions
        .extend(points.iter().map(|point| point.extend(-depth / 2.0)));
    let back: Vec<_> = mesh
        .corners
        .iter()
        .map(|&[a, b, c]| [a, c, b].map(|it| it + to_back))
        .collect();
    mesh.corners.extend(back);

    let mut first = 0;
    for ring in region {
        for index in 0..ring.len() {
            let [own, next, after] = [0, 1, 2].map(|step| (index + step) % ring.len());
            let [a, b] = [own, next].map(|it| first + it as u32);
            mesh.corners
                .extend([[a, a + to_back, b + to_back], [a, b + to_back, b]]);
            mesh.creases.extend([[a, b], [a + to_back, b + to_back]]);
            let turn = (ring[next] - ring[own]).angle_to(ring[after] - ring[next]);
            if turn.abs() > CORNER_DEGREES.to_radians() {
                mesh.creases.push([b, b + to_back]);
            }
        }
        first += ring.len() as u32;
    }
    mesh
}

/// Anticlockwise triangles that fill a region. `points` are those of all its rings.
fn triangulate(region: &FlatRegion, points: &[DVec2]) -> Vec<[u32; 3]> {
    let mut hole_starts = Vec::new();
    let mut count = 0;
    for ring in &region[..region.len() - 1] {
        count += ring.len() as u32;
        hole_starts.push(count);
    }
    let mut indices: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut(
        points.iter().map(DVec2::to_array),
        &hole_starts,
        &mut indices,
    );

    let mut triangles = indices.as_chunks::<3>().0.to_vec();
    let doubled_area = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|vertex| points[vertex as usize]);
        (b - a).perp_dot(c - a)
    };
    if triangles.iter().map(doubled_area).sum::<f64>() < 0.0 {
        for triangle in &mut triangles {
            triangle.swap(1, 2);
        }
    }
    triangles
}
