//! Warp meshes: warps that another program has computed, as grids of positions and texture uvs.

use glam::{Mat2, Vec2};

/// One vertex of a [`WarpMesh`].
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
pub struct WarpNode {
    /// The node's uv in the output.
    pub output_uv: Vec2,
    /// The uv of the source picture that the node shows.
    pub source_uv: Vec2,
    /// A factor on brightness. It is negative for a node that is masked.
    pub intensity: f32,
}

/// A rectangular grid of nodes, between which a picture is stretched.
#[derive(Debug, PartialEq)]
pub struct WarpMesh {
    /// The nodes, row by row.
    pub nodes: Vec<WarpNode>,
    pub columns: usize,
    /// The aspect ratio of the output that the mesh was made for. With `None` it fills any.
    pub aspect: Option<f32>,
    /// Whether the file says that its source is a domemaster.
    pub takes_fisheye: bool,
}

impl WarpMesh {
    /// The two triangles of each cell, except for those with a masked corner.
    pub fn triangles(&self) -> impl Iterator<Item = [u32; 3]> {
        // A cell is named by its first node, which is in neither the last row nor the last column.
        let cells =
            (0..self.nodes.len() - self.columns).filter(|first| (first + 1) % self.columns != 0);
        let triangles = cells.flat_map(|first| {
            let next_row = first + self.columns;
            [
                [first, first + 1, next_row + 1],
                [first, next_row + 1, next_row],
            ]
        });
        triangles
            .filter(|corners| corners.iter().all(|&i| self.nodes[i].intensity >= 0.0))
            .map(|corners| corners.map(|i| i as u32))
    }

    /// The uv in the source that a uv in the output shows. `None` where no triangle covers it.
    pub fn source_of(&self, uv: Vec2) -> Option<Vec2> {
        const TOLERANCE: f32 = 1e-4;
        for corners in self.triangles() {
            let [a, b, c] = corners.map(|i| self.nodes[i as usize]);
            let sides = Mat2::from_cols(b.output_uv - a.output_uv, c.output_uv - a.output_uv);
            let barycentric = sides.inverse() * (uv - a.output_uv);
            let is_inside = barycentric.x >= -TOLERANCE
                && barycentric.y >= -TOLERANCE
                && barycentric.element_sum() <= 1.0 + TOLERANCE;
            if is_inside {
                return Some(
                    a.source_uv
                        + barycentric.x * (b.source_uv - a.source_uv)
                        + barycentric.y * (c.source_uv - a.source_uv),
                );
            }
        }
        None
    }
}
