//! The opening view: how each object looked at time 0. Sizes and hatching are relative to it.

use glam::{Affine3A, Mat3, Vec3};

use super::pose::{PartPose, PosedScene};
use super::{Bounds, CameraOffset, ModelPart, aim, max_scale_factor};
use crate::engine::camera::{Eye, MIN_NEAR};
use crate::engine::look::{Look, Moment};
use crate::engine::mesh::{Mesh, Sphere};

/// The aspect ratio of the opening view. It is fixed so that `size` does not depend on the window.
const ASPECT: f32 = 16.0 / 9.0;
/// The front of an object lies about this many of its radii nearer than its centre.
const FRONT_OFFSET: f32 = 0.4;
/// An object that surrounds the eye, such as a floor or a room, has no front. What is seen of it is
/// taken to be this many times as far away as its nearest point, whatever its size.
const SURROUNDING_DEPTH: f32 = 2.0;

/// How an object appeared at time 0, in the first scene that had it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OpeningView {
    /// The radius on screen.
    pub apparent_radius: f32,
    /// Takes a vector of the mesh to points on screen: right, up, and towards the eye.
    pub view_from_mesh: Mat3,
}

/// The eye of the opening view: that of the shot at time 0, which the mouse and the window do not
/// affect.
pub(super) fn camera(posed: &PosedScene, bounds: Bounds, look: &Look, start: Moment) -> Eye {
    let settings = look.camera(start);
    aim(&settings, posed, bounds, CameraOffset::default(), ASPECT).eye
}

/// The distance in the scene from `position` to a mesh, if that is near enough to stand for its
/// front.
fn distance_to_surface(mesh: &Mesh, scene_from_mesh: Affine3A, position: Vec3) -> Option<f32> {
    let in_mesh = scene_from_mesh.inverse().transform_point3(position);
    let (_, nearest) = mesh.closest_point(in_mesh, FRONT_OFFSET / SURROUNDING_DEPTH)?;
    Some(
        scene_from_mesh
            .transform_vector3(nearest - in_mesh)
            .length(),
    )
}

impl OpeningView {
    pub(super) fn new(part: &ModelPart, pose: &PartPose, bounds: Bounds, eye: &Eye) -> Self {
        let positions = part.mesh.positions(&pose.deform_state);
        let sphere = Sphere::around(positions.iter().map(|position| position.as_dvec3()));
        let scene_from_mesh = bounds
            .to_scene_transform(pose.world_from_mesh)
            .unwrap_or(Affine3A::IDENTITY);
        let centre = scene_from_mesh.transform_point3(sphere.centre.as_vec3());
        let radius = max_scale_factor(scene_from_mesh.matrix3.into());

        let distance = eye.position().distance(centre);
        let mut front_depth = (distance - FRONT_OFFSET * radius).max(FRONT_OFFSET * radius);
        if distance < radius && !eye.is_orthographic() {
            let nearest = distance_to_surface(part.mesh.rest(), scene_from_mesh, eye.position());
            if let Some(nearest) = nearest {
                front_depth = front_depth.min(SURROUNDING_DEPTH * nearest.max(MIN_NEAR));
            }
        }
        let eye_from_mesh =
            Mat3::from(eye.scene_from_eye.matrix3.transpose() * scene_from_mesh.matrix3);
        Self {
            apparent_radius: eye.apparent_radius(centre, radius),
            view_from_mesh: eye_from_mesh / eye.point_size(front_depth),
        }
    }

    /// The axis of the mesh that was nearest to vertical on screen.
    pub fn up(&self) -> Vec3 {
        let verticality = |axis: &Vec3| (self.view_from_mesh * *axis).normalize_or_zero().y.abs();
        Vec3::AXES
            .into_iter()
            .max_by(|a, b| verticality(a).total_cmp(&verticality(b)))
            .unwrap_or(Vec3::Y)
    }
}
