//! The ID reference image (Kalnins §3.2): which face of which object each texel shows.

use glam::{Vec2, vec2};

use super::{PosedMesh, Raster};
use crate::engine::camera::{Eye, Projected};
use crate::engine::mesh::{Face, Site};

/// In points, so that the paths are the same at every size of picture.
const TEXEL: f32 = 1.5;
/// The longest side in texels. A wider picture gets larger ones.
const MOST_TEXELS: f32 = 4096.0;
/// The thesis's polygon offset: faces count as this many texels deeper.
const OFFSET: f32 = 2.0;
/// A line is looked for this many texels to each side.
const REACH: f32 = 0.75;

pub struct IdImage {
    raster: Raster<Option<(usize, Face)>>,
    eye: Eye,
    texel: f32,
}

impl IdImage {
    pub fn new(eye: &Eye, objects: &[PosedMesh]) -> Self {
        let texel = TEXEL.max(eye.extent.x / MOST_TEXELS);
        let size = (eye.extent / texel).round().max(Vec2::ONE).as_uvec2();
        // A wide view cannot be rasterized in one piece, and its image stays empty.
        let objects = if eye.chart.is_some() { &[] } else { objects };
        Self {
            raster: Raster::new(eye, size, objects, |object, face| Some((object, face))),
            eye: *eye,
            texel,
        }
    }

    fn texel_at(&self, screen: Vec2) -> (f32, Option<(usize, Face)>) {
        self.raster
            .at(screen / self.eye.extent * self.raster.size.as_vec2())
    }

    /// The object and the face at a place, in points.
    pub fn at(&self, screen: Vec2) -> Option<(usize, Face)> {
        self.texel_at(screen).1
    }

    /// Whether a line that is drawn into the image would leave its own ID beside this place on it.
    pub fn shows(&self, object: usize, site: Option<Site>, place: Projected) -> bool {
        let depth = self
            .eye
            .buffer_depth(place.depth - OFFSET * self.texel * place.point_size);
        let passes = |corner: Vec2| {
            let (nearest, id) = self.texel_at(place.screen + REACH * self.texel * corner);
            depth <= nearest
                || id.is_some_and(|(seen, face)| (seen, Some(Site::Face(face))) == (object, site))
        };
        [
            vec2(-1.0, -1.0),
            vec2(1.0, -1.0),
            vec2(-1.0, 1.0),
            vec2(1.0, 1.0),
        ]
        .into_iter()
        .any(passes)
    }
}
