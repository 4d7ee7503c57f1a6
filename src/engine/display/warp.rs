//! A warp that another program has worked out: a grid of nodes that each show a place of the picture.

use glam::{Mat2, Vec2};

/// Places are shares of a width and a height, from the top left.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
pub struct WarpNode {
    pub place: Vec2,
    pub source: Vec2,
    /// Below 0 for a node that is masked.
    pub intensity: f32,
}

#[derive(Debug, PartialEq)]
pub struct WarpMesh {
    /// Row by row.
    pub nodes: Vec<WarpNode>,
    pub columns: usize,
    /// That of the picture that it was made for. With `None` it fills any.
    pub aspect: Option<f32>,
    /// Whether the file says that it takes a domemaster.
    pub takes_fisheye: bool,
}

impl WarpMesh {
    /// Those with no masked corner.
    pub fn triangles(&self) -> impl Iterator<Item = [u32; 3]> {
        let cells =
            (0..self.nodes.len() - self.columns).filter(|first| (first + 1) % self.columns != 0);
        let halves = cells.flat_map(|first| {
            let above = first + self.columns;
            [[first, first + 1, above + 1], [first, above + 1, above]]
        });
        halves
            .filter(|corners| corners.iter().all(|&i| self.nodes[i].intensity >= 0.0))
            .map(|corners| corners.map(|i| i as u32))
    }

    pub fn source_of(&self, place: Vec2) -> Option<Vec2> {
        self.triangles().find_map(|corners| {
            let [a, b, c] = corners.map(|i| self.nodes[i as usize]);
            let shares =
                Mat2::from_cols(b.place - a.place, c.place - a.place).inverse() * (place - a.place);
            let is_inside =
                shares.x >= -1e-4 && shares.y >= -1e-4 && shares.element_sum() <= 1.0 + 1e-4;
            is_inside.then(|| {
                a.source + shares.x * (b.source - a.source) + shares.y * (c.source - a.source)
            })
        })
    }
}
