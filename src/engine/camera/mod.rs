//! Cameras and projection: where an [`Eye`] sees a point of the scene.
//!
//! Positions on screen are in *points*, from the top left. A picture is [`HEIGHT_POINTS`] high,
//! whatever its size in pixels.

mod eye;
mod object_view;
mod wide;

use glam::{Quat, Vec2, Vec3};

pub use eye::{Eye, Lens};
pub use object_view::ObjectView;
pub use wide::{WideKind, WideProjection};

/// Every picture is this many points high.
pub const HEIGHT_POINTS: f32 = 1080.0;
/// Lines are followed this far past the picture's edge, in points, so that their ends stay out of
/// sight.
const MARGIN_POINTS: f32 = 90.0;

/// A point after projection into the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Projected {
    /// The position in points, from the top left.
    pub screen: Vec2,
    /// The depth along the line of sight, in the scene's units. In a wide view it is the distance
    /// from the eye.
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
}

/// The distance of the near plane, as a fraction of an eye's distance from its target.
pub const NEAR_FRACTION: f32 = 0.02;

impl CameraAim {
    /// The near and the far plane of an eye at another distance from the target.
    pub fn depth_range(&self, distance: f32) -> [f32; 2] {
        let [near, far] = self.eye.depth_range().into();
        let near = if self.eye.is_orthographic() {
            NEAR_FRACTION * distance
        } else {
            near * distance / self.distance
        };
        [near, far + (distance - self.distance).max(0.0)]
    }
}
