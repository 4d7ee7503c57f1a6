//! From the settings of the camera and the lights to their places in the world.

use glam::{Affine3A, Quat, Vec2, Vec3};

use crate::lines::Posed;
use crate::look::{Camera, Group, Light, Look, Moment};
use crate::screen::Eye;

/// Room around a scene that the camera frames.
const FRAMING_MARGIN: f32 = 1.04;
/// The near plane as a share of the camera's distance, and the far one in radii past the centre.
const NEAR_SHARE: f32 = 0.02;
const FAR_RADII: f32 = 200.0;

/// The centre of the scene's bounding box, and the distance from there to the farthest vertex.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub centre: Vec3,
    pub radius: f32,
}

impl Default for Bounds {
    fn default() -> Self {
        Self { centre: Vec3::ZERO, radius: 1.0 }
    }
}

impl Bounds {
    /// A `share` of the way to `target`. It arrives exactly, so that a still scene comes to rest.
    pub fn towards(self, target: Self, share: f32) -> Self {
        const ARRIVED: f32 = 1e-3;
        let distance = self.centre.distance(target.centre) + (self.radius - target.radius).abs();
        let radius = self.radius + (target.radius - self.radius) * share;
        if distance < ARRIVED * target.radius {
            target
        } else {
            Self { centre: self.centre.lerp(target.centre, share), radius }
        }
    }

    pub fn around(objects: &[Posed]) -> Self {
        let vertices = || {
            objects.iter().flat_map(|posed| {
                posed.mesh.topology.positions.iter().map(|&p| posed.world_from_mesh.transform_point3(p))
            })
        };
        let (low, high) = vertices()
            .fold((Vec3::MAX, Vec3::MIN), |(low, high), vertex| (low.min(vertex), high.max(vertex)));
        let centre = low.midpoint(high);
        let radius = vertices().map(|vertex| vertex.distance_squared(centre)).fold(0.0, f32::max).sqrt();
        if radius.is_normal() { Self { centre, radius } } else { Self::default() }
    }
}

/// What the mouse adds to the scripted camera.
#[derive(Clone, Copy, Debug, Default)]
pub struct Nudge {
    /// Azimuth and elevation, in degrees.
    pub orbit: Vec2,
    /// Doublings of the distance.
    pub retreat: f32,
    /// Of the target, in the world, in radii.
    pub shift: Vec3,
}

/// Turns +Z to the given azimuth and elevation.
fn orbit(degrees: Vec2) -> Quat {
    Quat::from_rotation_y(degrees.x.to_radians()) * Quat::from_rotation_x(-degrees.y.to_radians())
}

pub fn eye(camera: &Camera, bounds: Bounds, nudge: Nudge, aspect: f32) -> Eye {
    let narrower_half_angle = ((camera.fov.to_radians() / 2.0).tan() * aspect.min(1.0)).atan();
    let distance =
        camera.distance.unwrap_or(FRAMING_MARGIN / narrower_half_angle.sin()) * nudge.retreat.exp2();
    let rotation = orbit(camera.orbit + nudge.orbit);
    let offset = rotation * Vec3::new(camera.pan[0] as f32, camera.pan[1] as f32, distance) + nudge.shift;
    let world_from_eye =
        Affine3A::from_rotation_translation(rotation, bounds.centre + offset * bounds.radius);
    Eye::perspective(
        world_from_eye,
        camera.fov,
        aspect,
        NEAR_SHARE * distance * bounds.radius,
        (distance + FAR_RADII) * bounds.radius,
    )
}

/// All the lights as one. Each wraps around to the far side, as I·(1 + n·l)/2, so that shade has
/// form too; such terms add up to a single one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LitFrom {
    pub direction: Vec3,
    pub ambient: f32,
}

impl LitFrom {
    pub fn brightness(&self, unit_normal: Vec3) -> f32 {
        self.ambient + self.direction.dot(unit_normal)
    }
}

pub fn lights(look: &Look, moment: Moment, eye: &Eye) -> LitFrom {
    look.names(Group::Light).map(|name| look.read::<Light>(Some(name), moment)).fold(
        LitFrom::default(),
        |sum, light| {
            let direction = orbit(light.orbit) * Vec3::Z;
            let direction =
                if light.fixed { direction } else { eye.world_from_eye.transform_vector3(direction) };
            LitFrom {
                direction: sum.direction + direction * light.intensity / 2.0,
                ambient: sum.ambient + light.intensity / 2.0,
            }
        },
    )
}
