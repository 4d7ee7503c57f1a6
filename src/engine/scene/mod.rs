//! The scene: the models with their parts, how they are animated and deformed, and the camera.
//!
//! There are four spaces, and a transform names the two that it connects, as in `scene_from_mesh`:
//!
//! - *Mesh* space makes one mesh at rest fill the unit sphere.
//! - *Model* space is that of a model's file.
//! - *World* space has the units of the files, in `f64`.
//! - *Scene* space is the world with its [`Bounds`] made the unit sphere, in `f32`.

pub mod animation;
pub mod asset;
mod bounds;
mod branches;
mod camera;
mod color_edges;
mod copies;
mod cutout;
mod decals;
mod deform_plan;
mod deformable;
mod deformers;
mod displacement;
pub mod file;
mod file_value;
mod follow;
mod framing;
mod material;
mod model;
mod object_bvh;
mod opening;
mod opening_pose;
mod parents;
mod pose;
mod posed;
mod selection;
mod shape_mesh;
pub mod sketches;
mod surface_color;
mod transforms;

use std::collections::HashMap;
use std::sync::Arc;

pub use bounds::Bounds;
pub use camera::{CameraOffset, CameraPlacement, aim, orbit};
pub use color_edges::{ColorEdge, ColorEdgeLink, ColorEdgeSeat};
pub use decals::{Decal, Decals, DecalsOn, SceneOverlaps};
pub use deform_plan::{DeformBackend, DeformPlan, MAX_VERTEX_DISTANCE};
pub use deformable::{DeformState, DeformableMesh};
pub use deformers::{Deformer, NOISE_WAVES};
pub use material::{Material, MeshMaterials, Opacity, seen_sides};
pub use model::{Model, ModelMeshOptions, ModelPart};
pub use object_bvh::ObjectBvh;
pub use opening::OpeningView;
pub use pose::{ModelInstance, PlacedDevice, PosedScene};
pub use posed::{OccluderRole, OccluderSphere, Occluders, PosedMesh, max_scale_factor};
pub use shape_mesh::ShapeAtRest;
pub use surface_color::{LUMA_WEIGHTS, PackedSurfaceColor, SurfaceColors, SurfacePalette};

use crate::base::diagnostic::Result;
use crate::engine::look::{self, CopyIndex, Group, Look, Moment, Name};
use copies::CopyLayout;
use follow::{SubjectFinder, Subjects};
use opening_pose::{OpeningPose, grow_from_nothing};
use parents::{Anchor, ParentIndices, Placements};
use transforms::SceneTransforms;

/// One part of one model instance: the thing that has lines and a style.
#[derive(Clone)]
pub struct SceneObject {
    /// The name under which the object's settings are stored. All copies share it.
    pub settings_name: Name,
    /// A unique name. Every copy but the first has a slash and its index at the end.
    pub name: Name,
    pub instance: CopyIndex,
    pub model: Arc<Model>,
    /// The index of the model instance in the scene, and that of the part in the model.
    pub indices: (usize, usize),
    pub opening: OpeningView,
}

impl SceneObject {
    pub fn part(&self) -> &ModelPart {
        let (_, part) = self.indices;
        &self.model.parts[part]
    }
}

/// Everything that can be drawn, before it is posed for a particular time.
#[derive(Clone, Default)]
pub struct Scene {
    /// Every copy of every model.
    pub instances: Vec<ModelInstance>,
    /// The parts of those that are present.
    pub objects: Vec<SceneObject>,
    pub bounds: Bounds,
    /// What other things are under, each after those that it moves with.
    parents: Vec<Anchor>,
    subjects: Subjects,
}

impl Scene {
    /// Builds the scene as it is at `start`, which is time 0. Objects that were in `previous` keep
    /// their opening view.
    pub fn new(
        models: Vec<(Name, Arc<Model>)>,
        look: &Look,
        start: Moment,
        previous: &Scene,
    ) -> Result<Self> {
        let parent_indices = ParentIndices::new(look);
        let instances = instantiate(models, &parent_indices, look, start)?;
        let parents = parent_indices.anchors(&instances);
        let transforms = SceneTransforms::new(&instances, &parents, look, start, grow_from_nothing);
        let OpeningPose {
            mut posed,
            full_size,
        } = OpeningPose::new(&transforms, look, start);
        let bounds = Bounds::new(
            &instances,
            &transforms.world_from_parents,
            &posed,
            look,
            start,
        );
        let finder = SubjectFinder {
            instances: &instances,
            parents: &parents,
            transforms: &transforms,
            poses: &full_size,
            scene_radius: bounds.sphere.radius,
            look,
            start,
        };
        let subjects = finder.find_all(&parent_indices);
        let follow = look.shot_at(start.clock.time).key("follow");
        posed.followed = subjects.named_by(&follow, &transforms, look, start);
        let eye = opening::camera(&posed, bounds, look, start);
        let previous_objects: HashMap<&Name, &SceneObject> = previous
            .objects
            .iter()
            .map(|object| (&object.name, object))
            .collect();

        let mut objects = Vec::new();
        for (instance_index, instance) in instances.iter().enumerate() {
            for (part_index, part_name) in instance.part_names.iter().enumerate() {
                if !is_present(part_name, look, start) {
                    continue;
                }
                let name: Name = match instance.instance.index {
                    0 => part_name.clone(),
                    copy => format!("{part_name}/{copy}").into(),
                };
                let part = &instance.model.parts[part_index];
                let pose = &full_size[instance_index][part_index];
                let opening = match previous_objects.get(&name) {
                    Some(old) if have_similar_size(old.part(), part) => old.opening,
                    _ => OpeningView::new(part, pose, bounds, &eye),
                };
                objects.push(SceneObject {
                    settings_name: part_name.clone(),
                    name,
                    instance: instance.instance,
                    model: instance.model.clone(),
                    indices: (instance_index, part_index),
                    opening,
                });
            }
        }
        Ok(Self {
            instances,
            objects,
            bounds,
            parents,
            subjects,
        })
    }

    /// The name by which scripts know the object with this unique name.
    pub fn settings_name_of<'a>(&'a self, name: &'a Name) -> &'a Name {
        match self.objects.iter().find(|object| object.name == *name) {
            Some(object) => &object.settings_name,
            None => name,
        }
    }
}

/// Whether the look leaves the part with this name in the scene.
fn is_present(part_name: &Name, look: &Look, moment: Moment) -> bool {
    !look.selects_part(part_name)
        || look
            .read_shared::<look::Object>(Some(part_name), moment)
            .present
}

/// Whether two parts' meshes are within a factor of two in size.
fn have_similar_size(old: &ModelPart, new: &ModelPart) -> bool {
    let ratio = old.mesh.rest().source_sphere.radius / new.mesh.rest().source_sphere.radius;
    (0.5..2.0).contains(&ratio)
}

/// Makes an instance for each copy of each model.
fn instantiate(
    models: Vec<(Name, Arc<Model>)>,
    parents: &ParentIndices,
    look: &Look,
    start: Moment,
) -> Result<Vec<ModelInstance>> {
    let mut instances = Vec::new();
    let mut objects_left = copies::MAX_OBJECTS;
    for (name, model) in models {
        let max_copies = objects_left / model.parts.len().max(1);
        let copy_layout = CopyLayout::new(&name, &model, look, start, max_copies)?;
        let part_names = unique_part_names(&name, &model, look);
        let placements = Arc::new(Placements::new(&name, &model, parents));
        let copies = copy_layout.count();
        objects_left = objects_left.saturating_sub(copies as usize * model.parts.len());
        for index in 0..copies {
            instances.push(ModelInstance {
                name: name.clone(),
                model: model.clone(),
                part_names: part_names.clone(),
                placements: placements.clone(),
                copy_layout: copy_layout.clone(),
                instance: CopyIndex { index, copies },
            });
        }
    }
    Ok(instances)
}

/// The full name of each part. Names tell objects apart, so a part gets a prime if a separate
/// object has its name.
fn unique_part_names(model_name: &Name, model: &Model, look: &Look) -> Vec<Name> {
    let taken: Vec<&Name> = look
        .defined_names(Group::Object)
        .filter(|name| name.contains('/'))
        .collect();
    let unique_name = |part: &ModelPart| {
        let name = model.part_name(part, model_name);
        if name != *model_name && taken.contains(&&name) {
            format!("{name}'").into()
        } else {
            name
        }
    };
    model.parts.iter().map(unique_name).collect()
}

#[cfg(test)]
mod hierarchy_tests;
#[cfg(test)]
mod tests;
