//! The orbit camera: from the camera's settings to an eye in the scene. Lengths are in scene radii.

use glam::{Affine3A, DMat3, DQuat, DVec3, Quat, Vec2, Vec3};

use super::Bounds;
use super::asset::ModelCamera;
use super::pose::{PlacedDevice, PosedScene};
use crate::engine::camera::{CameraAim, Eye, Lens, MIN_NEAR};
use crate::engine::look::Camera;
use crate::engine::mesh::Sphere;

/// The distance of the near plane if nothing sets it, in the world's units: a millimetre, if those
/// are metres. In a scene with a radius below 1 it is in radii.
const DEFAULT_NEAR: f64 = 1e-3;
/// An orthographic camera sees this far before and behind the scene's centre, so that zooming in
/// cuts nothing off. Each frame narrows that range to its objects.
const ORTHOGRAPHIC_REACH: f32 = 1e4;
/// The least distance between a file's camera and the point that the mouse orbits it around.
const MIN_PIVOT_DISTANCE: f64 = 0.1;

/// What the mouse and a tracked head add to the scripted camera.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct CameraOffset {
    /// The azimuth and the elevation, in degrees.
    pub orbit: Vec2,
    /// The zoom, as the number of times that the distance is doubled.
    pub retreat: f32,
    /// The move of the target, in scene radii.
    pub shift: Vec3,
    /// The move of the viewer's head, in screen radii.
    pub head: Vec3,
}

/// A camera that looks at `target` from `distance` away, along its own −Z. It is in `f64`, so that
/// a far target does not disturb the eye's position.
struct OrbitCamera {
    target: DVec3,
    rotation: DQuat,
    distance: f64,
    lens: Lens,
    /// The distance of the near plane, if a file gives one.
    near: Option<f64>,
}

/// The rotation that turns +Z to an azimuth and an elevation.
pub fn orbit(degrees: Vec2) -> Quat {
    Quat::from_rotation_y(degrees.x.to_radians()) * Quat::from_rotation_x(-degrees.y.to_radians())
}

/// Places the camera for one frame. It is one of the models' cameras if the settings select a
/// usable one.
pub fn aim(
    settings: &Camera,
    posed: &PosedScene,
    bounds: Bounds,
    offset: CameraOffset,
    aspect: f32,
) -> CameraAim {
    let selected = match &settings.from_model {
        Some(pick) => pick
            .select(&posed.cameras, |camera| Some(&camera.name))
            .first(),
        None => None,
    };
    let mut camera = selected
        .and_then(|placed| OrbitCamera::from_model(placed, bounds))
        .unwrap_or_else(|| match posed.followed {
            Some(subject) => OrbitCamera::following(subject, settings, bounds.sphere, aspect),
            None => OrbitCamera::from_settings(settings, bounds, aspect),
        });
    camera.orbit_and_zoom(offset);
    camera.rotation *= DQuat::from_rotation_z(settings.roll.to_radians());

    let target = camera.target + offset.shift.as_dvec3();
    let position = (target + camera.rotation * DVec3::Z * camera.distance).as_vec3();
    let rotation = camera.rotation.as_quat();
    let distance = camera.distance as f32;
    let scene_from_eye = Affine3A::from_rotation_translation(rotation, position);

    let radius = bounds.sphere.radius;
    let given_near = settings.near.map(|near| near / radius).or(camera.near);
    let near = given_near.unwrap_or(DEFAULT_NEAR / radius.max(1.0)) as f32;
    let near = near.max(MIN_NEAR);
    let eye = match camera.lens {
        Lens::Perspective { fov } => Eye::perspective(scene_from_eye, fov, aspect, near),
        Lens::Orthographic { height } => {
            let reach = position.length() + ORTHOGRAPHIC_REACH;
            let near = if given_near.is_some() { near } else { -reach };
            Eye::orthographic(
                scene_from_eye,
                height,
                aspect,
                [near, near.max(0.0) * 2.0 + reach],
            )
        }
    };

    let half_height = eye.point_size(distance) * eye.extent.y / 2.0;
    // An orthographic camera reports the distance at which a perspective one would frame the same.
    let distance = if eye.is_orthographic() {
        half_height / tan_half_fov(settings)
    } else {
        distance
    };
    CameraAim {
        eye,
        target: target.as_vec3(),
        rotation,
        distance,
        half_height,
        near,
    }
}

pub(super) fn tan_half_fov(settings: &Camera) -> f32 {
    (settings.fov.to_radians() / 2.0).tan()
}

impl OrbitCamera {
    fn from_settings(settings: &Camera, bounds: Bounds, aspect: f32) -> Self {
        let sphere = bounds.sphere;
        let in_scene = |position: DVec3| (position - sphere.centre) / sphere.radius;
        let mut target = settings.target.map_or(DVec3::ZERO, in_scene);
        let slope = tan_half_fov(settings);
        let mut rotation = orbit(settings.orbit).as_dquat();
        let distance;
        if let Some(position) = settings.position.map(in_scene) {
            let to_eye = position - target;
            let azimuth = to_eye.x.atan2(to_eye.z);
            let elevation = to_eye.y.atan2(to_eye.x.hypot(to_eye.z));
            rotation = DQuat::from_rotation_y(azimuth) * DQuat::from_rotation_x(-elevation);
            // If the two coincide, it is the target that gives way.
            distance = to_eye.length().max(MIN_NEAR.into());
            target = position - rotation * DVec3::Z * distance;
        } else if let Some(given) = settings.distance {
            distance = given.into();
        } else {
            let reach = bounds.reach + target.length() as f32;
            distance = bounds.framing.distance(reach, slope, aspect).into();
            target += bounds.framing.shift.as_dvec3();
            rotation = orbit(settings.orbit + bounds.framing.rise * Vec2::Y).as_dquat();
        }
        let lens = if settings.orthographic {
            let height = 2.0 * slope * distance as f32;
            Lens::Orthographic { height }
        } else {
            Lens::Perspective { fov: settings.fov }
        };
        Self {
            target: target + rotation * DVec3::new(settings.pan[0], settings.pan[1], 0.0),
            rotation,
            distance,
            lens,
            near: None,
        }
    }

    /// The camera that the settings would give if `subject` were the whole scene and stood at the
    /// origin, carried to where it is in `scene`.
    fn following(subject: Sphere, settings: &Camera, scene: Sphere, aspect: f32) -> Self {
        let alone = Bounds {
            sphere: Sphere {
                centre: DVec3::ZERO,
                ..subject
            },
            ..Bounds::default()
        };
        let mut camera = Self::from_settings(settings, alone, aspect);
        let scale = subject.radius / scene.radius;
        camera.target = (subject.centre - scene.centre) / scene.radius + scale * camera.target;
        camera.distance *= scale;
        if let Lens::Orthographic { height } = &mut camera.lens {
            *height *= scale as f32;
        }
        camera
    }

    /// A camera from a model's file, or `None` if its transform is degenerate. The scale of its
    /// node does not change what it sees, as glTF demands.
    fn from_model(placed: &PlacedDevice<ModelCamera>, bounds: Bounds) -> Option<Self> {
        let axes = placed.world_from_device.matrix3;
        let back = axes.z_axis.try_normalize()?;
        let right = axes.y_axis.cross(back).try_normalize()?;
        let up = back.cross(right);
        let sphere = bounds.sphere;
        let position = (placed.world_from_device.translation - sphere.centre) / sphere.radius;
        if !position.as_vec3().is_finite() {
            return None;
        }
        // The target is the point on the camera's axis that is nearest to the scene's centre.
        let distance = position.dot(back).max(MIN_PIVOT_DISTANCE);

        let mut lens = placed.device.lens;
        if let Lens::Orthographic { height } = &mut lens {
            *height = (f64::from(*height) / sphere.radius) as f32;
        }
        Some(Self {
            target: position - back * distance,
            rotation: DQuat::from_mat3(&DMat3::from_cols(right, up, back)),
            distance,
            lens,
            near: Some(placed.device.near / sphere.radius),
        })
    }

    fn orbit_and_zoom(&mut self, offset: CameraOffset) {
        // The azimuth turns about the scene's Y, and the elevation about the camera's own X.
        let [azimuth, elevation] = [Vec2::X, Vec2::Y].map(|axis| orbit(offset.orbit * axis));
        self.rotation = azimuth.as_dquat() * self.rotation * elevation.as_dquat();
        let zoom = offset.retreat.exp2();
        match &mut self.lens {
            Lens::Perspective { .. } => {
                self.distance *= f64::from(zoom);
                self.near = self.near.map(|near| near * f64::from(zoom));
            }
            Lens::Orthographic { height } => *height *= zoom,
        }
    }
}
