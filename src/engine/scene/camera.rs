//! The orbit camera: from the camera's settings to an eye in the scene. Lengths are in scene radii.

use glam::{Affine3A, DMat3, DQuat, DVec2, DVec3, Quat, Vec2, Vec3};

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

/// The rotation that turns +Z towards `to_eye`, with no roll.
fn level_rotation(to_eye: DVec3) -> DQuat {
    let azimuth = to_eye.x.atan2(to_eye.z);
    let elevation = to_eye.y.atan2(to_eye.x.hypot(to_eye.z));
    DQuat::from_rotation_y(azimuth) * DQuat::from_rotation_x(-elevation)
}

/// A camera that a program gives for one frame, in place of the scripted one. It is in the world.
#[derive(Clone, Copy)]
pub struct CameraPlacement {
    pub position: DVec3,
    pub target: DVec3,
    pub up: DVec3,
    pub lens: Lens,
}

impl CameraPlacement {
    /// The setting `roll` that puts `up` at the top of the picture, in degrees.
    pub fn roll(&self) -> f64 {
        let up = level_rotation(self.position - self.target).inverse() * self.up;
        (-up.x).atan2(up.y).to_degrees()
    }

    pub fn apply_to(&self, settings: &mut Camera) {
        settings.position = Some(self.position);
        settings.target = Some(self.target);
        settings.roll = self.roll();
        settings.pan = [0.0; 2];
        settings.shift = [0.0; 2];
        settings.upright = false;
        settings.follow = None;
        settings.from_model = None;
        settings.orthographic = false;
        settings.height = None;
        match self.lens {
            Lens::Perspective { fov } => settings.fov = fov,
            Lens::Orthographic { height } => settings.height = Some(height.into()),
        }
    }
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
            Some(subject) if settings.follow.is_some() => {
                OrbitCamera::following(subject, settings, bounds.sphere, aspect)
            }
            _ => OrbitCamera::from_settings(settings, bounds, aspect),
        });
    if let Some(height) = settings.height {
        let height = (height / bounds.sphere.radius) as f32;
        camera.lens = Lens::Orthographic { height };
    }
    camera.orbit_and_zoom(offset);
    let levelling_shift = if settings.upright {
        camera.level()
    } else {
        0.0
    };
    camera.rotation *= DQuat::from_rotation_z(settings.roll.to_radians());
    let lens_shift = camera.shift_lens(settings.shift.into()) + levelling_shift * Vec2::Y;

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
        Lens::Perspective { fov } => {
            Eye::perspective(scene_from_eye, fov, aspect, near).with_lens_shift(lens_shift)
        }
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
        lens_shift,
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
            rotation = level_rotation(to_eye);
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

    /// Tilts a perspective camera back to the horizontal, about its eye. The top and the bottom of its
    /// picture stay on the same rays. Returns the slope of the ray through the picture's new middle.
    fn level(&mut self) -> f32 {
        /// No ray may be steeper than this, or the picture would stretch without end.
        const MAX_RAY_DEGREES: f64 = 75.0;
        let Lens::Perspective { fov } = &mut self.lens else {
            return 0.0;
        };
        let half_fov = f64::from(*fov).to_radians() / 2.0;
        let limit = (MAX_RAY_DEGREES.to_radians() - half_fov).max(0.0);
        let back = self.rotation * DVec3::Z;
        let tilt = (-back.y).atan2(back.x.hypot(back.z)).clamp(-limit, limit);
        let top = (tilt + half_fov).tan();
        let bottom = (tilt - half_fov).tan();
        *fov = (2.0 * ((top - bottom) / 2.0).atan().to_degrees()) as f32;

        let position = self.target + back * self.distance;
        self.rotation *= DQuat::from_rotation_x(-tilt);
        self.distance *= tilt.cos();
        self.target = position - self.rotation * DVec3::Z * self.distance;
        top.midpoint(bottom) as f32
    }

    /// Converts a shift in picture heights to slopes. An orthographic camera moves instead.
    fn shift_lens(&mut self, shift: DVec2) -> Vec2 {
        match self.lens {
            Lens::Perspective { fov } => shift.as_vec2() * 2.0 * (fov.to_radians() / 2.0).tan(),
            Lens::Orthographic { height } => {
                self.target += self.rotation * (shift * f64::from(height)).extend(0.0);
                Vec2::ZERO
            }
        }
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
