//! Where each part, camera and light of a model is at one moment.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DQuat, DVec3, EulerRot};

use super::animation::thickened;
use super::asset::{Lamp, Mounted, Optics};
use super::body::DeformState;
use super::copies::Formation;
use super::deform::Deformer;
use super::model::{Model, Part};
use crate::engine::look::{self, Instance, Look, Moment, Name, Up};
use crate::engine::mesh::bounding_box;

/// A model in the scene.
#[derive(Clone)]
pub struct ModelInstance {
    pub name: Name,
    pub model: Arc<Model>,
    /// The full name of each part.
    pub part_names: Vec<Name>,
    pub formation: Formation,
    pub instance: Instance,
}

impl ModelInstance {
    pub fn settings(&self, look: &Look, moment: Moment) -> look::Object {
        look.read(
            Some(&self.name),
            Moment {
                instance: self.instance,
                ..moment
            },
        )
    }
}

#[derive(Clone)]
pub struct Pose {
    pub world_from_mesh: DAffine3,
    pub shaping: DeformState,
}

/// A camera or a light in the world.
pub struct Placed<T> {
    pub name: Name,
    pub world_from_device: DAffine3,
    pub device: T,
}

/// All the actors at one moment.
#[derive(Default)]
pub struct PosedScene {
    /// By actor, and then by part.
    pub poses: Vec<Vec<Pose>>,
    pub cameras: Vec<Placed<Optics>>,
    pub lights: Vec<Placed<Lamp>>,
}

impl PosedScene {
    pub fn new(actors: &[ModelInstance], look: &Look, moment: Moment) -> Self {
        let mut tableau = Self::default();
        actors
            .iter()
            .for_each(|actor| tableau.add(actor, &actor.settings(look, moment), look, moment));
        tableau
    }

    pub fn add(
        &mut self,
        actor: &ModelInstance,
        settings: &look::Object,
        look: &Look,
        moment: Moment,
    ) {
        let (
            Model {
                parts,
                rigging,
                extent,
                ..
            },
            moment,
        ) = (
            &*actor.model,
            Moment {
                instance: actor.instance,
                ..moment
            },
        );
        let motion = moment.within_name(&actor.name);
        let (posture, upright) = (
            rigging.posture(settings, motion.travelled(settings.speed)),
            upright(settings.up),
        );
        let standing = |extent: [DVec3; 2]| {
            bounding_box(extent.map(|corner| upright.matrix3 * corner).into_iter())
        };
        let [low, high] = standing(*extent);
        let mut world_from_upright = placing(settings, low.midpoint(high), motion);
        if actor.instance.copies > 1 {
            let centre = low.midpoint(high) + settings.position;
            world_from_upright = actor
                .formation
                .placing(actor.instance.index, settings, centre)
                * world_from_upright;
        }
        let pose = |(part, name): (&Part, &Name)| {
            let (model_from_mesh, mut shaping) = part.follow(rigging, &posture);
            let mut upright_from_mesh = upright * model_from_mesh;
            if look.selects_part(name) {
                let own: look::Object = look.read(Some(name), moment);
                let at_rest = upright * part.model_from_mesh;
                shaping
                    .deformers
                    .extend(Deformer::new(&own, standing(part.extent), at_rest));
                upright_from_mesh = placing(
                    &own,
                    upright_from_mesh.translation,
                    moment.within_name(name),
                ) * upright_from_mesh;
            }
            shaping
                .deformers
                .extend(Deformer::new(settings, [low, high], upright_from_mesh));
            Pose {
                world_from_mesh: world_from_upright * upright_from_mesh,
                shaping,
            }
        };
        self.poses
            .push(parts.iter().zip(&actor.part_names).map(pose).collect());
        let world_from_node =
            |node: usize| world_from_upright * upright * posture.model_from_node[node];
        self.cameras
            .extend(placed(&rigging.cameras, world_from_node));
        self.lights.extend(placed(&rigging.lights, world_from_node));
    }
}

fn placed<T: Copy>(
    all: &[Mounted<T>],
    world_from_node: impl Fn(usize) -> DAffine3,
) -> impl Iterator<Item = Placed<T>> {
    all.iter().map(move |mounted| Placed {
        name: mounted.name.clone(),
        world_from_device: world_from_node(mounted.node),
        device: mounted.device,
    })
}

/// It turns about the origin, so that files which belong together stay together.
fn upright(up: Option<Up>) -> DAffine3 {
    let [x, y, z] = DVec3::AXES;
    let images = match up.unwrap_or(Up::Y) {
        Up::Y => [x, y, z],
        Up::MinusY => [x, -y, -z],
        Up::Z => [x, -z, y],
        Up::MinusZ => [x, z, -y],
        Up::X => [y, -x, z],
        Up::MinusX => [-y, x, z],
    };
    DAffine3::from_mat3(DMat3::from_cols(images[0], images[1], images[2]))
}

fn placing(settings: &look::Object, centre: DVec3, motion: Moment) -> DAffine3 {
    let turn = |degrees: [f64; 3]| {
        let [x, y, z] = degrees.map(f64::to_radians);
        DQuat::from_euler(EulerRot::ZYX, z, y, x)
    };
    let spun = [0, 1, 2].map(|axis| motion.within(axis).travelled_from_rest(settings.spin[axis]));
    let rotation = turn(spun) * turn(settings.rotation);
    DAffine3::from_scale_rotation_translation(
        thickened(settings.scale),
        rotation,
        centre + settings.position,
    ) * DAffine3::from_translation(-centre)
}
