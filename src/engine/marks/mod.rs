//! Marks: strokes that lie on a surface.
//!
//! There are two sources. [`hatching`] is generated from settings, follows the light, and keeps its
//! spacing on screen (after Kalnins §5.3.1). A [`sketch`] is drawn by hand. Both are placed on
//! the mesh at rest, as a [`stroke_set`], and each frame projects them to [`MarkPoint`]s.
//!
//! [`capture`] and [`guide`] turn a pointer's path into a sketch.

pub mod capture;
pub mod guide;
mod hatching;
mod lod;
mod sampling;
mod sketch;
mod slant;
mod stroke_set;

use glam::Vec2;

use crate::engine::scene::PackedSurfaceColor;
pub use hatching::{HatchCache, HatchJob, HatchResult, Pace, hatch};
pub use sketch::job::{LEVEL_THRESHOLD, LodFades, SketchJob};
pub use sketch::oversketch::ProjectedLine;
pub use sketch::placed::{MAX_FIT_DISTANCE, PlacedSketch, PlacementOptions};
pub use sketch::structured::SpreadHatching;

/// The difference in brightness between the highlight, which has no marks, and the deepest shade.
const TONAL_RANGE: f32 = 0.62;
/// Each stroke starts at a random place in its brush's pattern, up to this many points in.
const MAX_PHASE_PT: f32 = 1000.0;

/// A point on the centre line of a mark, as one eye sees it.
#[derive(Clone, Copy, Default)]
pub struct MarkPoint {
    /// In points from the top left.
    pub screen: Vec2,
    /// The depth, biased towards the eye so that the surface under the stroke does not cut it.
    pub depth: f32,
    /// How much deeper the surface lies one point to the stroke's right.
    pub tilt: f32,
    /// How brightly the surface is lit here.
    pub brightness: f32,
    /// The colour of the surface here. It is only read for a brush with a tint.
    pub surface_color: PackedSurfaceColor,
    /// The distance along the brush's pattern, in points.
    pub t: f32,
    /// A sideways shift, in points.
    pub offset: f32,
    /// A factor on the stroke's width. At 0 nothing is drawn.
    pub weight: f32,
    /// The id of the sketched stroke that the mark shows, or 0 for a generated one.
    pub source_id: u32,
    /// The mark's level of detail, from 0.
    pub level: u8,
    /// Whether the stroke ends here. A stroke of one point is a dot.
    pub is_last: bool,
}

#[cfg(test)]
mod tests;
