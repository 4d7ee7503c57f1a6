//! Posing: where each part, camera and light of each model is at one moment.
//!
//! A part goes from mesh space to model space by its node or its skin, to *upright* space by the
//! turn that makes +Y the model's up axis, and to the world by the object's settings.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DQuat, DVec3, EulerRot};

use super::animation::invertible_scale;
use super::asset::{ModelCamera, ModelLight, NodeAttachment};
use super::copies::CopyLayout;
use super::deformable::DeformState;
use super::deformers::Deformer;
use super::model::Model;
use crate::engine::look::{self, CopyIndex, Look, Moment, Name, Up};
use crate::engine::mesh::bounding_box;

/// One copy of a model in the scene.
#[derive(Clone)]
pub struct ModelInstance {
    pub name: Name,
    pub model: Arc<Model>,
    /// The full name of each part.
    pub part_names: Vec<Name>,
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
    fn own_moment<'a>(&self, moment: Moment<'a>) -> Moment<'a> {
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
}

impl PosedScene {
    pub fn new(instances: &[ModelInstance], look: &Look, moment: Moment) -> Self {
        let mut posed = Self::default();
        for instance in instances {
            posed.add(instance, &instance.settings(look, moment), look, moment);
        }
        posed
    }

    /// Poses one more model instance. `settings` are the whole model's; its parts' are in `look`.
    pub fn add(
        &mut self,
        instance: &ModelInstance,
        settings: &look::Object,
        look: &Look,
        moment: Moment,
    ) {
        let model = &*instance.model;
        let rigging = &model.rigging;
        let moment = instance.own_moment(moment);
        let model_moment = moment.within_name(&instance.name);
        let nodes = rigging.animated_pose(settings, model_moment.integrate(settings.speed));

        let upright_from_model = upright_from_model(settings.up);
        let upright_box = |extent: [DVec3; 2]| {
            bounding_box(
                extent
                    .map(|corner| upright_from_model.matrix3 * corner)
                    .into_iter(),
            )
        };
        let model_box = upright_box(model.extent);
        let centre = model_box[0].midpoint(model_box[1]);
        let mut world_from_upright = object_transform(settings, centre, model_moment);
        if instance.instance.copies > 1 {
            let index = instance.instance.index;
            let to_copy =
                instance
                    .copy_layout
                    .transform(index, settings, centre + settings.position);
            world_from_upright = to_copy * world_from_upright;
        }

        let mut poses = Vec::with_capacity(model.parts.len());
        for (part, name) in model.parts.iter().zip(&instance.part_names) {
            let (model_from_mesh, mut deform) = part.pose(rigging, &nodes);
            let mut upright_from_mesh = upright_from_model * model_from_mesh;
            // A part's own settings apply first, and the whole model's on top of them.
            if look.selects_part(name) {
                let part_settings: look::Object = look.read(Some(name), moment);
                let at_rest = upright_from_model * part.model_from_mesh;
                deform.deformers.extend(Deformer::new(
                    &part_settings,
                    upright_box(part.extent),
                    at_rest,
                ));
                let pivot = upright_from_mesh.translation;
                let part_transform =
                    object_transform(&part_settings, pivot, moment.within_name(name));
                upright_from_mesh = part_transform * upright_from_mesh;
            }
            deform
                .deformers
                .extend(Deformer::new(settings, model_box, upright_from_mesh));
            poses.push(PartPose {
                world_from_mesh: world_from_upright * upright_from_mesh,
                deform_state: deform,
                is_shown: part.is_shown(&nodes),
            });
        }
        self.poses.push(poses);

        let world_from_node =
            |node: usize| world_from_upright * upright_from_model * nodes.model_from_node[node];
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

/// The rotation that takes a model's up axis to +Y. It turns about the origin, so that files which
/// belong together stay together.
fn upright_from_model(up: Option<Up>) -> DAffine3 {
    let [x, y, z] = DVec3::AXES;
    let columns = match up.unwrap_or(Up::Y) {
        Up::Y => [x, y, z],
        Up::MinusY => [x, -y, -z],
        Up::Z => [x, -z, y],
        Up::MinusZ => [x, z, -y],
        Up::X => [y, -x, z],
        Up::MinusX => [-y, x, z],
    };
    DAffine3::from_mat3(DMat3::from_cols(columns[0], columns[1], columns[2]))
}

/// The transform that an object's settings give: scale, rotation and spin about `pivot`, and then
/// the move by `position`.
fn object_transform(settings: &look::Object, pivot: DVec3, moment: Moment) -> DAffine3 {
    let from_euler = |degrees: [f64; 3]| {
        let [x, y, z] = degrees.map(f64::to_radians);
        DQuat::from_euler(EulerRot::ZYX, z, y, x)
    };
    let spin_degrees =
        [0, 1, 2].map(|axis| moment.within(axis).integrate_from_rest(settings.spin[axis]));
    let rotation = from_euler(spin_degrees) * from_euler(settings.rotation);
    let scale = invertible_scale(settings.scale);
    DAffine3::from_scale_rotation_translation(scale, rotation, pivot + settings.position)
        * DAffine3::from_translation(-pivot)
}
