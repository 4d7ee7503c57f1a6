//! Texture coordinates for a mesh that has none: a picture is stretched over the broadest side of its box.

use glam::{Vec2, Vec3, vec2};

use crate::engine::mesh::Mesh;

/// A side other than the front must be this many times as large to be chosen, so that a cube or a ball shows
/// its picture to the front.
const FRONT_PREFERENCE: f32 = 1.5;
/// The picture is stretched a little past the box, so that its far edge does not repeat on the near one.
const INSET: f32 = 0.002;

/// A projection of one mesh at rest.
pub struct PlanarUvs<'a> {
    rest: &'a Mesh,
    centre: Vec3,
    /// The gradients of the two coordinates.
    right: Vec3,
    down: Vec3,
}

impl<'a> PlanarUvs<'a> {
    pub fn new(mesh: &'a Mesh) -> Self {
        let rest = mesh.rest();
        let [low, high] = rest
            .topology
            .bounds_of_faces(0..rest.topology.corners.len());
        let size = (high - low).max(Vec3::splat(f32::EPSILON));
        let front = FRONT_PREFERENCE * size.x * size.y;
        let top = size.x * size.z;
        let side = size.y * size.z;
        let [right, down] = if front >= top.max(side) {
            [Vec3::X, Vec3::NEG_Y]
        } else if top >= side {
            [Vec3::X, Vec3::Z]
        } else {
            [Vec3::NEG_Z, Vec3::NEG_Y]
        };
        Self {
            rest,
            centre: low.midpoint(high),
            right: right / size,
            down: down / size,
        }
    }

    pub fn at(&self, wedge: u32) -> Vec2 {
        let vertex = self.rest.wedges.vertices[wedge as usize];
        let offset = self.rest.topology.positions[vertex as usize] - self.centre;
        0.5 + (1.0 - 2.0 * INSET) * vec2(offset.dot(self.right), offset.dot(self.down))
    }
}
