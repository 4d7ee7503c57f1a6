//! The ID reference image (Kalnins §3.2), also known as an ID buffer or item buffer.

use glam::{Vec2, vec2};

use crate::engine::camera::{Eye, Projected};
use crate::engine::lighting::Raster;
use crate::engine::mesh::{Face, MeshPrimitive};
use crate::engine::scene::PosedMesh;

/// The side of a texel. It is in points, so that the paths are the same at every size of picture.
const TEXEL_SIZE: f32 = 1.5;
/// The greatest width in texels. A wider picture gets larger texels.
const MAX_WIDTH: f32 = 4096.0;
/// The thesis's polygon offset: faces count as this many texels deeper.
const POLYGON_OFFSET: f32 = 2.0;
/// A line is looked for this many texels to each side.
const SEARCH_RADIUS: f32 = 0.75;

/// The index of an object, and one of its faces.
type FaceId = (usize, Face);

/// An image that holds the depth, the object and the face that each texel shows.
pub struct IdImage {
    raster: Raster<Option<FaceId>>,
    eye: Eye,
    /// The side of a texel, in points.
    texel_size: f32,
}

impl IdImage {
    pub fn new(eye: &Eye, objects: &[PosedMesh]) -> Self {
        let texel_size = TEXEL_SIZE.max(eye.extent.x / MAX_WIDTH);
        let size = (eye.extent / texel_size).round().max(Vec2::ONE).as_uvec2();
        // A wide view cannot be rasterized in one piece, and its image stays empty.
        let objects = if eye.wide_projection.is_some() {
            &[]
        } else {
            objects
        };
        Self {
            raster: Raster::new(eye, size, objects, |object, face| Some((object, face))),
            eye: *eye,
            texel_size,
        }
    }

    fn depth_and_id(&self, screen: Vec2) -> (f32, Option<FaceId>) {
        self.raster
            .at(screen / self.eye.extent * self.raster.size.as_vec2())
    }

    /// The object and the face at a position on screen, in points.
    pub fn at(&self, screen: Vec2) -> Option<FaceId> {
        let (_, id) = self.depth_and_id(screen);
        id
    }

    /// Whether a point of a line is visible: a texel beside it shows its own face, or would let it
    /// pass the depth test.
    pub fn is_visible(&self, object: usize, site: Option<MeshPrimitive>, point: Projected) -> bool {
        const DIAGONALS: [Vec2; 4] = [
            vec2(-1.0, -1.0),
            vec2(1.0, -1.0),
            vec2(-1.0, 1.0),
            vec2(1.0, 1.0),
        ];
        let offset = POLYGON_OFFSET * self.texel_size * point.point_size;
        let depth = self.eye.buffer_depth(point.depth - offset);
        let is_own_face =
            |(shown, face): FaceId| shown == object && site == Some(MeshPrimitive::Face(face));
        DIAGONALS.into_iter().any(|diagonal| {
            let screen = point.screen + SEARCH_RADIUS * self.texel_size * diagonal;
            let (nearest_depth, id) = self.depth_and_id(screen);
            depth >= nearest_depth || id.is_some_and(is_own_face)
        })
    }
}
