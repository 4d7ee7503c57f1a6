//! Reads from a file's normals which edges the artist made hard.

use glam::Vec3;

use crate::engine::mesh::{Face, FacePaint, HalfEdge, Topology};

/// Normals that differ by less than this, in degrees, are the same but for quantization.
const SAME_NORMAL_DEGREES: f32 = 2.0;

/// The normals that a file gives at the corners of its faces.
pub struct FileNormals<'a> {
    /// The mesh in the shape that the normals describe, before any node scales it.
    pub topology: &'a Topology,
    pub paint: &'a [FacePaint],
}

fn are_same(a: Vec3, b: Vec3) -> bool {
    a.dot(b) > SAME_NORMAL_DEGREES.to_radians().cos()
}

impl FileNormals<'_> {
    /// The unit normal at a corner, as the file has it.
    pub fn at(&self, corner: HalfEdge) -> Option<Vec3> {
        let paint = self.paint.get(corner.face().0 as usize)?;
        paint.normals[corner.index() % 3].unpack()
    }

    /// Whether the two sides of `edge` have different normals. `None` if a side has none.
    pub fn is_split(&self, edge: HalfEdge) -> Option<bool> {
        let twin = self.topology.twin(edge)?;
        let starts_agree = self.agree(edge, twin.next())?;
        let ends_agree = self.agree(edge.next(), twin)?;
        Some(!(starts_agree && ends_agree))
    }

    /// Whether two corners at one vertex have the same normal.
    fn agree(&self, a: HalfEdge, b: HalfEdge) -> Option<bool> {
        let normal_a = self.at(a)?;
        let normal_b = self.at(b)?;
        if are_same(normal_a, normal_b) {
            return Some(true);
        }
        // A face that the repair has turned over still has the normals of its other side.
        let points_out = |corner: HalfEdge, normal: Vec3| {
            normal.dot(self.topology.area_vector(corner.face())) > 0.0
        };
        Some(are_same(normal_a, -normal_b) && points_out(a, normal_a) != points_out(b, normal_b))
    }

    /// Whether all three normals of a face are the face's own.
    pub fn is_flat(&self, face: Face) -> bool {
        /// Much tighter than for edges: on a fine smooth mesh, all normals are near their faces'.
        const FLAT_SINE: f32 = 2e-3;
        let face_normal = self.topology.normal(face);
        let is_face_normal = |normal: Vec3| normal.cross(face_normal).length() < FLAT_SINE;
        face.edges()
            .into_iter()
            .all(|corner| self.at(corner).is_some_and(is_face_normal))
    }
}
