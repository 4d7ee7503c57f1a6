//! What the eye sees at each sample of a grid over the picture.

use glam::{UVec2, Vec2};

use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::drawing::Drawing;
use crate::engine::lighting::Raster;
use crate::engine::mesh::Face;

/// On A3 paper, this many samples to a point are 0.14 mm apart.
const MAX_SAMPLES_PER_POINT: f32 = 2.0;

pub struct VisibilityBuffer {
    /// The depth of each sample, with the index of its surface and its face.
    pub raster: Raster<Option<(u32, Face)>>,
    pub points_per_sample: Vec2,
}

impl VisibilityBuffer {
    /// It has about a sample for each pixel of a picture of this height, and at least one for each point.
    pub fn new(drawing: &Drawing, height_px: u32) -> Self {
        let extent = drawing.eye.extent;
        let density = (height_px as f32 / HEIGHT_POINTS)
            .round()
            .clamp(1.0, MAX_SAMPLES_PER_POINT);
        let size = (density * extent).round().as_uvec2().max(UVec2::ONE);
        Self {
            raster: drawing.rasterize_faces(&drawing.eye, size),
            points_per_sample: extent / size.as_vec2(),
        }
    }

    /// The depth of the surface at a position in points.
    pub fn depth_at(&self, position: Vec2) -> f32 {
        let (depth, _) = self.raster.at(position / self.points_per_sample);
        depth
    }

    /// The position of a sample's centre, in points.
    pub fn position_of(&self, sample: UVec2) -> Vec2 {
        (sample.as_vec2() + 0.5) * self.points_per_sample
    }
}
