//! Cameras and projection: where an [`Eye`] sees a point of the scene.
//!
//! Positions on screen are in *points*, from the top left. A picture is [`HEIGHT_POINTS`] high,
//! whatever its size in pixels.

mod eye;
mod object_view;
mod wide;

use glam::{Quat, Vec2, Vec3};

pub use eye::{Eye, Lens, near_clearance};
pub use object_view::ObjectView;
pub use wide::{WideKind, WideProjection};

/// Every picture is this many points high.
pub const HEIGHT_POINTS: f32 = 1080.0;
/// Lines are followed this far past the picture's edge, in points, so that their ends stay out of
/// sight.
pub const MARGIN_POINTS: f32 = 90.0;
/// The least distance of a near plane in perspective, in scene radii: a few steps of an `f32`.
pub const MIN_NEAR: f32 = 2.5e-7;

/// A point after projection into the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Projected {
    /// The position in points, from the top left.
    pub screen: Vec2,
    /// The depth along the line of sight, in the scene's units. In a wide view it is the distance
    /// from the eye, and in an orthographic one the distance from the near plane.
    pub depth: f32,
    /// The length in the scene of one point on screen, at this depth. Its inverse can be
    /// interpolated linearly across the picture.
    pub point_size: f32,
}

/// A camera and its target. A projection screen is put at the target.
pub struct CameraAim {
    pub eye: Eye,
    pub target: Vec3,
    pub rotation: Quat,
    /// The eye's distance from the target. For an orthographic camera, it is the distance at which
    /// the field of view would show as much.
    pub distance: f32,
    /// Half the height of the view at the target.
    pub half_height: f32,
    /// The distance of the near plane, for the perspective eyes that a display puts in its place.
    pub near: f32,
    /// The slopes, right and up, of the ray through the middle of the picture.
    pub lens_shift: Vec2,
}
