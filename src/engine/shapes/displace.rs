//! Displacement: moves each point of a mesh or of a curve by formulas of its position.

use foldhash::HashMap;
use glam::DVec3;

use super::ShapeBuilder;
use crate::base::diagnostic::Result;
use crate::engine::look::{Formula, Shape};
use crate::engine::mesh::GeneratedMesh;

/// The x, the y and the z of each point.
pub fn components(points: &[DVec3]) -> [Vec<f64>; 3] {
    [0, 1, 2].map(|axis| points.iter().map(|point| point[axis]).collect())
}

/// How far each of the `points` moves: by one formula along its normal, or by three along the axes.
pub fn offsets(
    formulas: &[Formula],
    points: &[DVec3],
    normals: impl FnOnce() -> Vec<DVec3>,
) -> Vec<DVec3> {
    let [x, y, z] = components(points);
    let evaluate = |formula: &Formula| formula.values_in_parallel([&x, &y, &z, &[], &[]]);
    match &formulas.iter().map(evaluate).collect::<Vec<_>>()[..] {
        [dx, dy, dz] => (0..points.len())
            .map(|index| DVec3::new(dx[index], dy[index], dz[index]))
            .collect(),
        [distances] => normals()
            .into_iter()
            .zip(distances)
            .map(|(normal, &it)| normal * it)
            .collect(),
        _ => unreachable!("a displacement has one formula or three"),
    }
}

/// The unit normal at each vertex. It is the same on both sides of a crease, so that nothing tears.
pub fn vertex_normals(positions: &[DVec3], corners: &[[u32; 3]]) -> Vec<DVec3> {
    let mut sums = vec![DVec3::ZERO; positions.len()];
    for face in corners {
        let [a, b, c] = face.map(|vertex| positions[vertex as usize]);
        let area_vector = (b - a).cross(c - a);
        for &vertex in face {
            sums[vertex as usize] += area_vector;
        }
    }
    sums.into_iter().map(DVec3::normalize_or_zero).collect()
}

/// Like [`vertex_normals`], for a mesh in which one position may have several vertices.
fn welded_normals(mesh: &GeneratedMesh) -> Vec<DVec3> {
    let mut first_at = HashMap::default();
    let mut weld = |(vertex, position): (u32, &DVec3)| {
        *first_at
            .entry(position.to_array().map(f64::to_bits))
            .or_insert(vertex)
    };
    let welded: Vec<u32> = (0..).zip(&mesh.positions).map(&mut weld).collect();
    let corners: Vec<_> = mesh
        .corners
        .iter()
        .map(|face| face.map(|vertex| welded[vertex as usize]))
        .collect();
    let normals = vertex_normals(&mesh.positions, &corners);
    welded
        .iter()
        .map(|&vertex| normals[vertex as usize])
        .collect()
}

impl<'a> ShapeBuilder<'a> {
    /// The formulas of a `displace`, paid for at so many points.
    pub(super) fn displacement(self, shape: &Shape, point_count: usize) -> Result<Vec<Formula>> {
        let formulas: Vec<Formula> = (1..shape.arguments.len())
            .map(|index| shape.formula(index).clone())
            .collect();
        self.budget
            .spend_operations(point_count, formulas.iter().map(Formula::cost).sum())?;
        Ok(formulas)
    }

    pub(super) fn displaced_mesh(self, shape: &'a Shape) -> Result<GeneratedMesh> {
        let mut mesh = self.mesh(shape.part())?;
        let formulas = self.displacement(shape, mesh.positions.len())?;
        let normals = || {
            if mesh.needs_repair {
                welded_normals(&mesh)
            } else {
                vertex_normals(&mesh.positions, &mesh.corners)
            }
        };
        let offsets = offsets(&formulas, &mesh.positions, normals);
        for (position, offset) in mesh.positions.iter_mut().zip(offsets) {
            *position += offset;
        }
        mesh.normals.clear();
        Ok(mesh)
    }
}
