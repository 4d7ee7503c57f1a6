//! What exists: the models with their parts, how they move, and how they were first seen.
//!
//! The *world* has the units of the files, in `f64`. The *scene* is the world with its bounds made
//! the unit sphere, and a *mesh* has a unit sphere of its own.

pub mod animation;
pub mod asset;
mod body;
mod bounds;
mod camera;
mod copies;
mod deform;
pub mod file;
mod given;
mod model;
mod pose;
mod posed;
mod shaper;
pub mod sketches;

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Affine3A, DVec3, Mat3, Vec3};

pub use body::{Body, DeformState};
pub use bounds::Bounds;
pub use camera::{CameraOffset, aim, orbit};
pub use deform::{Deformer, NOISE_WAVES};
pub use model::{Model, ModelMeshOptions, Part};
pub use pose::{ModelInstance, Placed, PosedScene};
pub use posed::{Occluders, PosedMesh, Role, largest_stretch};
pub use shaper::{DeformBackend, DeformPlan, FARTHEST};

use crate::base::diagnostic::Result;
use crate::engine::camera::Eye;
use crate::engine::look::{self, Camera, Group, Instance, Look, Moment, Name};
use crate::engine::mesh::Sphere;
use bounds::Cloud;
use copies::Formation;

/// The opening view is this wide for its height, whatever the picture is, so that `size` does not
/// depend on the window.
const OPENING_ASPECT: f32 = 16.0 / 9.0;

/// How an object appeared at time 0, when it first did. Sizes and hatching are relative to this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Opening {
    pub apparent_radius: f32,
    /// To points on screen: right, up, and towards the eye.
    pub view_from_mesh: Mat3,
}

/// One part of one actor: the thing that has lines and a style.
#[derive(Clone)]
pub struct Object {
    /// That of its settings. All copies but the first have a slash and their index after it in `name`.
    pub origin: Name,
    pub name: Name,
    pub instance: Instance,
    pub model: Arc<Model>,
    /// The index of its actor, and its own among that one's parts.
    pub place: (usize, usize),
    pub opening: Opening,
}

impl Object {
    pub fn part(&self) -> &Part {
        &self.model.parts[self.place.1]
    }
}

#[derive(Clone, Default)]
pub struct Scene {
    pub actors: Vec<ModelInstance>,
    pub objects: Vec<Object>,
    pub bounds: Bounds,
}

/// Whether a part of an actor is in the scene.
fn is_present(name: &Name, look: &Look, moment: Moment) -> bool {
    !look.selects_part(name) || look.read::<look::Object>(Some(name), moment).present
}

impl Scene {
    /// The name by which scripts know an object.
    pub fn origin_of<'a>(&'a self, name: &'a Name) -> &'a Name {
        self.objects
            .iter()
            .find(|object| object.name == *name)
            .map_or(name, |object| &object.origin)
    }

    /// Objects that were in `previous` keep their opening view. `start` is time 0.
    pub fn new(
        models: Vec<(Name, Arc<Model>)>,
        look: &Look,
        start: Moment,
        previous: &Scene,
    ) -> Result<Self> {
        let actors = cast(models, look, start)?;
        let tableau = opening_tableau(&actors, look, start);
        let clouds = actors
            .iter()
            .zip(&tableau.poses)
            .map(|(actor, poses)| Cloud::of(actor, poses, look, start));
        let bounds = Bounds::new(
            &Cloud(clouds.flat_map(|cloud| cloud.0).collect()),
            &actors,
            look,
            start,
        );
        let camera: Camera = look.read(None, start);
        let eye = aim(
            &camera,
            &tableau.cameras,
            bounds,
            CameraOffset::default(),
            OPENING_ASPECT,
        )
        .eye;
        let known: HashMap<&Name, &Object> = previous
            .objects
            .iter()
            .map(|old| (&old.name, old))
            .collect();
        let mut objects = Vec::new();
        for (index, (actor, poses)) in actors.iter().zip(&tableau.poses).enumerate() {
            for (part, name) in actor
                .part_names
                .iter()
                .enumerate()
                .filter(|(_, name)| is_present(name, look, start))
            {
                let (origin, index_of_copy) = (name.clone(), actor.instance.index);
                let name: &Name = &if index_of_copy == 0 {
                    origin.clone()
                } else {
                    format!("{origin}/{index_of_copy}").into()
                };
                let (body, pose) = (&actor.model.parts[part].body, &poses[part]);
                let is_same = |old: &&&Object| {
                    (0.5..2.0)
                        .contains(&(old.part().body.rest().fit.radius / body.rest().fit.radius))
                };
                let afresh = || {
                    let held =
                        Sphere::around(body.positions(&pose.shaping).iter().map(|p| p.as_dvec3()));
                    let scene_from_mesh = bounds
                        .fitting(pose.world_from_mesh)
                        .unwrap_or(Affine3A::IDENTITY);
                    Opening::new(scene_from_mesh, held.centre, &eye)
                };
                let opening = known
                    .get(name)
                    .filter(is_same)
                    .map_or_else(afresh, |old| old.opening);
                objects.push(Object {
                    name: name.clone(),
                    instance: actor.instance,
                    origin,
                    model: actor.model.clone(),
                    place: (index, part),
                    opening,
                });
            }
        }
        Ok(Self {
            actors,
            objects,
            bounds,
        })
    }
}

/// An actor for each copy of each model.
fn cast(models: Vec<(Name, Arc<Model>)>, look: &Look, start: Moment) -> Result<Vec<ModelInstance>> {
    let (mut actors, mut room) = (Vec::new(), copies::MOST_OBJECTS);
    for (name, model) in models {
        let formation = Formation::of(&name, look, start, room / model.parts.len().max(1))?;
        let (part_names, copies) = (part_names(&name, &model, look), formation.copies());
        room = room.saturating_sub(copies as usize * model.parts.len());
        let first = ModelInstance {
            name,
            model,
            part_names,
            formation,
            instance: Instance::ONLY,
        };
        actors.extend((0..copies).map(|index| ModelInstance {
            instance: Instance { index, copies },
            ..first.clone()
        }));
    }
    Ok(actors)
}

/// A part whose name is taken by an object of its own gets a mark, since names tell objects apart.
fn part_names(name: &Name, model: &Model, look: &Look) -> Vec<Name> {
    let taken: Vec<&Name> = look
        .defined_names(Group::Object)
        .filter(|other| other.contains('/'))
        .collect();
    let unique = |part: Name| {
        if part != *name && taken.contains(&&part) {
            format!("{part}'").into()
        } else {
            part
        }
    };
    model
        .parts
        .iter()
        .map(|part| unique(model.name_of(part, name)))
        .collect()
}

/// An object that grows out of nothing is measured at its model's size.
fn opening_tableau(actors: &[ModelInstance], look: &Look, start: Moment) -> PosedScene {
    let mut tableau = PosedScene::default();
    for actor in actors {
        let settings = actor.settings(look, start);
        let scale = if settings.scale == DVec3::ZERO {
            DVec3::ONE
        } else {
            settings.scale
        };
        tableau.add(actor, &look::Object { scale, ..settings }, look, start);
    }
    tableau
}

impl Opening {
    /// The mesh's axis that was nearest to upright.
    pub fn up(&self) -> Vec3 {
        let uprightness = |axis: &Vec3| (self.view_from_mesh * *axis).normalize_or_zero().y.abs();
        Vec3::AXES
            .into_iter()
            .max_by(|a, b| uprightness(a).total_cmp(&uprightness(b)))
            .unwrap_or(Vec3::Y)
    }

    /// `centre` is that of the pose, in the mesh's space.
    fn new(scene_from_mesh: Affine3A, centre: DVec3, eye: &Eye) -> Self {
        /// The front of an object lies about this many of its radii before its centre.
        const FRONT: f32 = 0.4;
        let (centre, radius) = (
            scene_from_mesh.transform_point3(centre.as_vec3()),
            largest_stretch(scene_from_mesh.matrix3.into()),
        );
        let depth = (eye.position().distance(centre) - FRONT * radius).max(FRONT * radius);
        let view_from_mesh =
            Mat3::from(eye.scene_from_eye.matrix3.transpose() * scene_from_mesh.matrix3);
        Self {
            apparent_radius: eye.apparent_radius(centre, radius),
            view_from_mesh: view_from_mesh / eye.point_size(depth),
        }
    }
}

#[cfg(test)]
mod tests;
