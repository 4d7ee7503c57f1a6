//! Eyes, and where they see a point of the scene.

mod chart;
mod eye;
mod view;

use glam::{Quat, Vec2, Vec3};

pub use chart::{Chart, Spread};
pub use eye::{Eye, Lens};
pub use view::ObjectView;

/// Every picture is this many points high.
pub const HEIGHT_POINTS: f32 = 1080.0;
/// Lines are followed this far past the picture's edge, in points, so that their ends stay out of sight.
const MARGIN_POINTS: f32 = 90.0;

/// A place in the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Projected {
    /// In points from the top left.
    pub screen: Vec2,
    /// Along the line of sight, in the units of the scene. In a wide view it is the distance.
    pub depth: f32,
    /// The length there of one point on screen. Its inverse varies evenly across the picture.
    pub point_size: f32,
}

/// A camera and its target, which is where a screen is put.
pub struct Aim {
    pub eye: Eye,
    pub target: Vec3,
    pub rotation: Quat,
    /// From the target. For parallel rays, the distance at which its field of view would show as much.
    pub distance: f32,
    /// Of its view at the target.
    pub half_height: f32,
}

/// The near plane as a share of an eye's distance from its target.
pub const NEAR_SHARE: f32 = 0.02;

impl Aim {
    /// The near and the far plane of an eye at another distance from the target.
    pub fn depth_range(&self, distance: f32) -> [f32; 2] {
        let [near, far] = self.eye.depth_range().into();
        let near = if self.eye.is_parallel() {
            NEAR_SHARE * distance
        } else {
            near * distance / self.distance
        };
        [near, far + (distance - self.distance).max(0.0)]
    }
}
