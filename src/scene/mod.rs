//! What exists: the objects with their meshes, where they are, and how they were first seen.

mod camera;
pub mod file;

use std::sync::Arc;

use glam::{Affine3A, EulerRot, Mat3, Quat, Vec3};

pub use camera::{Bounds, LitFrom, Nudge, eye, lights};

use crate::lines::Posed;
use crate::look::{self, Camera, Look, Moment, Name};
use crate::mesh::Mesh;
use crate::screen::Eye;

/// The opening view is this wide for its height, whatever the picture is, so that `size` does not
/// depend on the window.
const OPENING_ASPECT: f32 = 16.0 / 9.0;

/// A mesh, and what its source held before any repair.
#[derive(Clone)]
pub struct Model {
    pub mesh: Arc<Mesh>,
    pub triangles: usize,
    pub area: f64,
}

/// How an object appeared at time 0, when it first did. Sizes and hatching are relative to this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Opening {
    pub apparent_radius: f32,
    /// To points on screen: right, up, and towards the eye.
    pub view_from_mesh: Mat3,
}

#[derive(Clone)]
pub struct Object {
    pub name: Name,
    pub model: Model,
    pub opening: Opening,
}

#[derive(Clone, Default)]
pub struct Scene {
    pub objects: Vec<Object>,
    pub bounds: Bounds,
}

impl Scene {
    /// Objects that were in `previous` keep their opening view. `start` is time 0.
    pub fn new(models: Vec<(Name, Model)>, look: &Look, start: Moment, previous: &Scene) -> Self {
        let posed = |(name, model): &(Name, Model)| {
            let settings: look::Object = look.read(Some(name), start);
            // An object that grows out of nothing is measured at its model's size.
            let unscaled = || pose(&model.mesh, &look::Object { scale: Vec3::ONE, ..settings.clone() }, 0.0);
            pose(&model.mesh, &settings, 0.0)
                .or_else(unscaled)
                .unwrap_or(Posed { mesh: model.mesh.clone(), world_from_mesh: Affine3A::IDENTITY })
        };
        let poses: Vec<Posed> = models.iter().map(posed).collect();
        let bounds = Bounds::around(&poses);
        let eye = eye(&look.read::<Camera>(None, start), bounds, Nudge::default(), OPENING_ASPECT);
        let object = |((name, model), posed): ((Name, Model), &Posed)| {
            let is_same = |old: &&Object| {
                old.name == name && (0.5..2.0).contains(&(old.model.mesh.radius / model.mesh.radius))
            };
            let opening = previous
                .objects
                .iter()
                .find(is_same)
                .map_or_else(|| Opening::new(posed, &eye), |old| old.opening);
            Object { name, model, opening }
        };
        Self { objects: models.into_iter().zip(&poses).map(object).collect(), bounds }
    }
}

impl Opening {
    fn new(posed: &Posed, eye: &Eye) -> Self {
        /// The front of an object lies about this many of its radii before its centre.
        const FRONT: f32 = 0.4;
        let radius = posed.radius();
        let depth = (eye.position().distance(posed.centre()) - FRONT * radius).max(FRONT * radius);
        let view_from_mesh =
            Mat3::from(eye.world_from_eye.matrix3.transpose() * posed.world_from_mesh.matrix3);
        Self {
            apparent_radius: eye.apparent_radius(posed.centre(), radius),
            view_from_mesh: view_from_mesh * (eye.focal_points / depth),
        }
    }
}

/// Returns `None` for an object that is scaled to nothing.
pub fn pose(mesh: &Arc<Mesh>, settings: &look::Object, time: f64) -> Option<Posed> {
    /// An object squashed flat keeps this share of its size, so that its transform has an inverse.
    const THINNEST: f32 = 1e-3;
    let turn = |degrees: [f64; 3]| {
        let [x, y, z] = degrees.map(|angle| (angle % 360.0).to_radians() as f32);
        Quat::from_euler(EulerRot::ZYX, z, y, x)
    };
    let rotation = turn(settings.spin.map(|rate| rate * time)) * turn(settings.rotation);
    let scale = settings.scale * mesh.radius;
    let scale = scale.abs().max(Vec3::splat(THINNEST * scale.abs().max_element())).copysign(scale);
    let world_from_mesh =
        Affine3A::from_scale_rotation_translation(scale, rotation, mesh.centre + settings.position);
    world_from_mesh.matrix3.determinant().is_normal().then(|| Posed { mesh: mesh.clone(), world_from_mesh })
}
