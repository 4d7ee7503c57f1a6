//! From the settings of the camera to an eye in the scene.

use glam::{Affine3A, Mat3, Quat, Vec2, Vec3};

use super::Bounds;
use super::asset::Optics;
use super::pose::Placed;
use crate::engine::camera::{Aim, Eye, Lens, NEAR_SHARE};
use crate::engine::look::Camera;

/// Room around a scene that the camera frames.
const FRAMING_MARGIN: f32 = 1.04;
/// The far plane, in radii past the centre.
const FAR_RADII: f32 = 200.0;
/// A file's camera may stand among things. Its near plane is at least this, in radii, since the
/// depth buffer could not hide hatching otherwise.
const NEAREST: f32 = 2e-3;
/// Parallel rays start this many radii before the target, so that zooming in cuts nothing off.
const PARALLEL_RUN_UP: f32 = 20.0;

/// What the mouse and a tracked head add to the scripted camera.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct CameraOffset {
    /// Azimuth and elevation, in degrees.
    pub orbit: Vec2,
    /// Doublings of the distance.
    pub retreat: f32,
    /// Of the target, in radii.
    pub shift: Vec3,
    /// Of the viewer, in screen radii.
    pub head: Vec3,
}

/// A camera, as it stands around the point that it orbits.
struct Shot {
    target: Vec3,
    rotation: Quat,
    distance: f32,
    lens: Lens,
    near: f32,
}

/// Turns +Z to the given azimuth and elevation.
pub fn orbit(degrees: Vec2) -> Quat {
    Quat::from_rotation_y(degrees.x.to_radians()) * Quat::from_rotation_x(-degrees.y.to_radians())
}

pub fn aim(
    camera: &Camera,
    in_models: &[Placed<Optics>],
    bounds: Bounds,
    nudge: CameraOffset,
    aspect: f32,
) -> Aim {
    let picked = camera
        .from_model
        .as_ref()
        .and_then(|pick| pick.among(in_models, |it| Some(&it.name)).first());
    let shot = picked.and_then(|placed| Shot::through(placed, bounds));
    let Shot {
        target,
        rotation,
        distance,
        lens,
        near,
    } = shot.unwrap_or_else(|| Shot::scripted(camera, bounds, aspect));
    let rotation = orbit(nudge.orbit * Vec2::X) * rotation * orbit(nudge.orbit * Vec2::Y);
    let zoom = nudge.retreat.exp2();
    let (lens, distance, near) = match lens {
        Lens::Perspective { .. } => (lens, distance * zoom, near * zoom),
        Lens::Orthographic { height } => (
            Lens::Orthographic {
                height: height * zoom,
            },
            distance,
            near,
        ),
    };
    let position = target + rotation * Vec3::Z * distance + nudge.shift;
    let far = position.length().max(distance) + FAR_RADII;
    let eye = Eye::new(
        Affine3A::from_rotation_translation(rotation, position),
        lens,
        aspect,
        near,
        far,
    );
    let half_height = eye.point_size(distance) * eye.extent.y / 2.0;
    let distance = if eye.is_parallel() {
        half_height / (camera.fov.to_radians() / 2.0).tan()
    } else {
        distance
    };
    Aim {
        eye,
        target: target + nudge.shift,
        rotation,
        distance,
        half_height,
    }
}

impl Shot {
    fn scripted(camera: &Camera, bounds: Bounds, aspect: f32) -> Self {
        let target = camera
            .target
            .map_or(Vec3::ZERO, |target| bounds.sphere.fitted(target));
        let slope = (camera.fov.to_radians() / 2.0).tan();
        let (angles, distance) = match camera
            .position
            .map(|position| bounds.sphere.fitted(position) - target)
        {
            Some(to) => {
                let radians = Vec2::new(to.x.atan2(to.z), to.y.atan2(to.x.hypot(to.z)));
                (radians.map(f32::to_degrees), to.length().max(NEAREST))
            }
            None => {
                let framing = FRAMING_MARGIN * (bounds.reach + target.length())
                    / (slope * aspect.min(1.0)).atan().sin();
                (camera.orbit, camera.distance.unwrap_or(framing))
            }
        };
        let rotation = orbit(angles);
        let target = target + rotation * Vec3::new(camera.pan[0] as f32, camera.pan[1] as f32, 0.0);
        if camera.orthographic {
            let lens = Lens::Orthographic {
                height: 2.0 * slope * distance,
            };
            Self {
                target,
                rotation,
                distance: PARALLEL_RUN_UP + target.length(),
                lens,
                near: 0.0,
            }
        } else {
            Self {
                target,
                rotation,
                distance,
                lens: Lens::Perspective { fov: camera.fov },
                near: NEAR_SHARE * distance,
            }
        }
    }

    /// The scale of its node does not change what it sees, as glTF demands.
    fn through(placed: &Placed<Optics>, bounds: Bounds) -> Option<Self> {
        let (axes, Optics { lens, near }) = (placed.world_from_device.matrix3, placed.device);
        let back = axes.z_axis.try_normalize()?;
        let right = axes.y_axis.cross(back).try_normalize()?;
        let [right, up, back] = [right, back.cross(right), back].map(|axis| axis.as_vec3());
        let position = Some(bounds.sphere.fitted(placed.world_from_device.translation))
            .filter(|p| p.is_finite())?;
        let distance = position.dot(back).max(0.1);
        let in_radii = |length: f64| (length / bounds.sphere.radius) as f32;
        let lens = match lens {
            Lens::Orthographic { height } => Lens::Orthographic {
                height: in_radii(height.into()),
            },
            perspective => perspective,
        };
        let near = in_radii(near)
            .max(NEAREST)
            .max(NEAR_SHARE * (position.length() - bounds.reach));
        let rotation = Quat::from_mat3(&Mat3::from_cols(right, up, back));
        Some(Self {
            target: position - back * distance,
            rotation,
            distance,
            lens,
            near: near.min(distance + 1.0),
        })
    }
}
