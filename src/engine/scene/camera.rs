//! The orbit camera: from the camera's settings to an eye in the scene. Lengths are in scene radii.

use glam::{Affine3A, Mat3, Quat, Vec2, Vec3};

use super::Bounds;
use super::asset::ModelCamera;
use super::pose::PlacedDevice;
use crate::engine::camera::{CameraAim, Eye, Lens, NEAR_FRACTION};
use crate::engine::look::Camera;

/// The factor that leaves room around a scene that the camera frames.
const FRAMING_MARGIN: f32 = 1.04;
/// The distance of the far plane past the scene's centre.
const FAR_DISTANCE: f32 = 200.0;
/// The least distance of the near plane for a file's camera, which may stand among things. With
/// less, the depth buffer could not hide hatching. A scripted camera stays this far from its
/// target.
const MIN_DISTANCE: f32 = 2e-3;
/// An orthographic camera stands this far before its target, so that zooming in cuts nothing off.
const ORTHOGRAPHIC_DISTANCE: f32 = 20.0;
/// The least distance between a file's camera and the point that the mouse orbits it around.
const MIN_PIVOT_DISTANCE: f32 = 0.1;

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

/// A camera that looks at `target` from `distance` away, along its own −Z.
struct OrbitCamera {
    target: Vec3,
    rotation: Quat,
    distance: f32,
    lens: Lens,
    near: f32,
}

/// The rotation that turns +Z to an azimuth and an elevation.
pub fn orbit(degrees: Vec2) -> Quat {
    Quat::from_rotation_y(degrees.x.to_radians()) * Quat::from_rotation_x(-degrees.y.to_radians())
}

/// Places the camera for one frame. It is one of `model_cameras` if the settings select a usable
/// one.
pub fn aim(
    settings: &Camera,
    model_cameras: &[PlacedDevice<ModelCamera>],
    bounds: Bounds,
    offset: CameraOffset,
    aspect: f32,
) -> CameraAim {
    let selected = match &settings.from_model {
        Some(pick) => pick
            .select(model_cameras, |camera| Some(&camera.name))
            .first(),
        None => None,
    };
    let mut camera = selected
        .and_then(|placed| OrbitCamera::from_model(placed, bounds))
        .unwrap_or_else(|| OrbitCamera::from_settings(settings, bounds, aspect));
    camera.orbit_and_zoom(offset);

    let OrbitCamera {
        target,
        rotation,
        distance,
        lens,
        near,
    } = camera;
    let position = target + rotation * Vec3::Z * distance + offset.shift;
    let far = position.length().max(distance) + FAR_DISTANCE;
    let scene_from_eye = Affine3A::from_rotation_translation(rotation, position);
    let eye = Eye::new(scene_from_eye, lens, aspect, near, far);

    let half_height = eye.point_size(distance) * eye.extent.y / 2.0;
    // An orthographic camera reports the distance at which a perspective one would frame the same.
    let distance = if eye.is_orthographic() {
        half_height / tan_half_fov(settings)
    } else {
        distance
    };
    CameraAim {
        eye,
        target: target + offset.shift,
        rotation,
        distance,
        half_height,
    }
}

fn tan_half_fov(settings: &Camera) -> f32 {
    (settings.fov.to_radians() / 2.0).tan()
}

impl OrbitCamera {
    fn from_settings(settings: &Camera, bounds: Bounds, aspect: f32) -> Self {
        let target = settings
            .target
            .map_or(Vec3::ZERO, |target| bounds.sphere.to_unit(target));
        let slope = tan_half_fov(settings);
        let (degrees, distance) = if let Some(position) = settings.position {
            let to_eye = bounds.sphere.to_unit(position) - target;
            let azimuth = to_eye.x.atan2(to_eye.z);
            let elevation = to_eye.y.atan2(to_eye.x.hypot(to_eye.z));
            let degrees = Vec2::new(azimuth.to_degrees(), elevation.to_degrees());
            (degrees, to_eye.length().max(MIN_DISTANCE))
        } else {
            // By default the bounding sphere just fits in the narrower of the two fields of view.
            let half_angle = (slope * aspect.min(1.0)).atan();
            let framing_distance =
                FRAMING_MARGIN * (bounds.reach + target.length()) / half_angle.sin();
            (
                settings.orbit,
                settings.distance.unwrap_or(framing_distance),
            )
        };
        let rotation = orbit(degrees);
        let pan = Vec3::new(settings.pan[0] as f32, settings.pan[1] as f32, 0.0);
        let target = target + rotation * pan;
        if settings.orthographic {
            let height = 2.0 * slope * distance;
            Self {
                target,
                rotation,
                distance: ORTHOGRAPHIC_DISTANCE + target.length(),
                lens: Lens::Orthographic { height },
                near: 0.0,
            }
        } else {
            Self {
                target,
                rotation,
                distance,
                lens: Lens::Perspective { fov: settings.fov },
                near: NEAR_FRACTION * distance,
            }
        }
    }

    /// A camera from a model's file, or `None` if its transform is degenerate. The scale of its
    /// node does not change what it sees, as glTF demands.
    fn from_model(placed: &PlacedDevice<ModelCamera>, bounds: Bounds) -> Option<Self> {
        let axes = placed.world_from_device.matrix3;
        let back = axes.z_axis.try_normalize()?;
        let right = axes.y_axis.cross(back).try_normalize()?;
        let up = back.cross(right);
        let [right, up, back] = [right, up, back].map(|axis| axis.as_vec3());
        let position = bounds.sphere.to_unit(placed.world_from_device.translation);
        if !position.is_finite() {
            return None;
        }
        // The target is the point on the camera's axis that is nearest to the scene's centre.
        let distance = position.dot(back).max(MIN_PIVOT_DISTANCE);

        let in_radii = |length: f64| (length / bounds.sphere.radius) as f32;
        let mut lens = placed.device.lens;
        if let Lens::Orthographic { height } = &mut lens {
            *height = in_radii(f64::from(*height));
        }
        let distance_to_scene = position.length() - bounds.reach;
        let near = in_radii(placed.device.near)
            .max(MIN_DISTANCE)
            .max(NEAR_FRACTION * distance_to_scene);
        Some(Self {
            target: position - back * distance,
            rotation: Quat::from_mat3(&Mat3::from_cols(right, up, back)),
            distance,
            lens,
            near: near.min(distance + 1.0),
        })
    }

    fn orbit_and_zoom(&mut self, offset: CameraOffset) {
        // The azimuth turns about the scene's Y, and the elevation about the camera's own X.
        self.rotation =
            orbit(offset.orbit * Vec2::X) * self.rotation * orbit(offset.orbit * Vec2::Y);
        let zoom = offset.retreat.exp2();
        match &mut self.lens {
            Lens::Perspective { .. } => {
                self.distance *= zoom;
                self.near *= zoom;
            }
            Lens::Orthographic { height } => *height *= zoom,
        }
    }
}
