//! Posing: where each part, camera and light of each model is at one moment.

use std::sync::Arc;

use glam::DAffine3;

use super::Scene;
use super::asset::{ModelCamera, ModelLight, NodeAttachment};
use super::copies::CopyLayout;
use super::deformable::DeformState;
use super::model::Model;
use super::parents::Placements;
use super::transforms::{InstanceTransforms, SceneTransforms};
use crate::engine::look::{self, CopyIndex, Group, Look, LookNode, Moment, Name, SettingKey};
use crate::engine::mesh::Sphere;

/// One copy of a model in the scene.
#[derive(Clone)]
pub struct ModelInstance {
    pub name: Name,
    pub model: Arc<Model>,
    /// The full name of each part.
    pub part_names: Vec<Name>,
    pub placements: Arc<Placements>,
    pub copy_layout: CopyLayout,
    /// Which of the copies this is.
    pub instance: CopyIndex,
}

impl ModelInstance {
    /// The object settings of the whole model, evaluated for this copy.
    pub fn settings(&self, look: &Look, moment: Moment) -> look::Object {
        look.read(Some(&self.name), self.own_moment(moment))
    }

    /// The moment as this copy's signals see it.
    pub(super) fn own_moment<'a>(&self, moment: Moment<'a>) -> Moment<'a> {
        Moment {
            instance: self.instance,
            ..moment
        }
    }
}

/// The transform and the shape of one part at one moment.
#[derive(Clone)]
pub struct PartPose {
    pub world_from_mesh: DAffine3,
    pub deform_state: DeformState,
    /// False while the model's file hides the part.
    pub is_shown: bool,
}

/// A camera or a light from a model's file, placed in the world.
pub struct PlacedDevice<T> {
    pub name: Name,
    pub world_from_device: DAffine3,
    pub device: T,
}

/// The poses of all the model instances at one moment.
#[derive(Default)]
pub struct PosedScene {
    /// Indexed by model instance, and then by part.
    pub poses: Vec<Vec<PartPose>>,
    pub cameras: Vec<PlacedDevice<ModelCamera>>,
    pub lights: Vec<PlacedDevice<ModelLight>>,
    /// The bounding sphere, in the world, of what the camera follows.
    pub followed: Option<Sphere>,
    /// The same for what the focus is on.
    pub focused: Option<Sphere>,
}

impl PosedScene {
    pub fn new(scene: &Scene, look: &Look, moment: Moment) -> Self {
        let transforms =
            SceneTransforms::new(&scene.instances, &scene.parents, look, moment, |_| ());
        let subject = |key: SettingKey| scene.subjects.named_by(&key, &transforms, look, moment);
        Self {
            followed: subject(look.shot_at(moment.clock.time).key("follow")),
            focused: subject(LookNode::defaults(Group::Focus).key("on")),
            ..Self::from_transforms(&transforms)
        }
    }

    /// The poses that `transforms` give, with nothing followed.
    pub(super) fn from_transforms(transforms: &SceneTransforms) -> Self {
        let mut posed = Self::default();
        for instance in &transforms.instances {
            let parents = &transforms.world_from_parents;
            posed.poses.push(instance.part_poses(parents));
            posed.add_devices(instance, parents);
        }
        posed
    }

    fn add_devices(&mut self, transforms: &InstanceTransforms, parents: &[DAffine3]) {
        let rigging = &transforms.instance.model.rigging;
        let nodes = &transforms.nodes;
        let world_from_node =
            |node: usize| transforms.world_from_model(None, parents) * nodes.model_from_node[node];
        // A hidden camera still sees, and a hidden light is off, as `KHR_node_visibility` demands.
        // The light keeps its place in the list, since scripts select lights by number.
        let camera_at = |node: usize| nodes.local[node].camera;
        let light_at = |node: usize| {
            let mut light = nodes.local[node].light?;
            if !nodes.is_shown[node] {
                light.intensity = 0.0;
            }
            Some(light)
        };
        self.cameras
            .extend(place_devices(&rigging.cameras, camera_at, world_from_node));
        self.lights
            .extend(place_devices(&rigging.lights, light_at, world_from_node));
    }
}

fn place_devices<T>(
    attachments: &[NodeAttachment],
    device_at: impl Fn(usize) -> Option<T>,
    world_from_node: impl Fn(usize) -> DAffine3,
) -> impl Iterator<Item = PlacedDevice<T>> {
    attachments.iter().filter_map(move |attached| {
        Some(PlacedDevice {
            name: attached.name.clone(),
            world_from_device: world_from_node(attached.node),
            device: device_at(attached.node)?,
        })
    })
}
