//! The transforms of a scene at one moment, from the files' nodes up to the groups.
//!
//! A part goes from mesh space to model space by its node or its skin, and to *upright* space by
//! the turn that makes +Y the model's up axis. There the settings of the part and of the nodes above
//! it move it. The model's settings take it to *local* space, and its parents to the world.

use std::borrow::Cow;
use std::iter::successors;

use glam::{DAffine3, DMat3, DQuat, DVec3, EulerRot};

use super::animation::{NodePoses, invertible_scale};
use super::deformers::Deformer;
use super::displacement::Displacement;
use super::parents::Anchor;
use super::pose::{ModelInstance, PartPose};
use crate::engine::look::{self, Look, Moment, ObjectShape, Pivot, Up};
use crate::engine::mesh::bounding_box;

/// The transforms of every model instance and every parent.
pub struct SceneTransforms<'a> {
    pub instances: Vec<InstanceTransforms<'a>>,
    /// The place of each of the scene's parents.
    pub world_from_parents: Vec<DAffine3>,
    look: &'a Look,
    moment: Moment<'a>,
    adjust: fn(&mut look::Object),
}

impl<'a> SceneTransforms<'a> {
    /// `adjust` may change the settings of each model and each group before they are used.
    pub fn new(
        instances: &'a [ModelInstance],
        parents: &[Anchor],
        look: &'a Look,
        moment: Moment<'a>,
        adjust: fn(&mut look::Object),
    ) -> Self {
        let of_instance = |instance: &'a ModelInstance| {
            let mut settings = instance.settings(look, moment);
            adjust(&mut settings);
            InstanceTransforms::new(instance, settings, look, moment)
        };
        let mut transforms = Self {
            instances: instances.iter().map(of_instance).collect(),
            world_from_parents: Vec::with_capacity(parents.len()),
            look,
            moment,
            adjust,
        };
        for parent in parents {
            let world_from_parent = transforms.world_from_anchor(parent);
            transforms.world_from_parents.push(world_from_parent);
        }
        transforms
    }

    pub fn world_from_anchor(&self, anchor: &Anchor) -> DAffine3 {
        match anchor {
            Anchor::Shapeless { name, parent } => {
                let mut settings = self.look.read(Some(name), self.moment);
                (self.adjust)(&mut settings);
                let own = object_transform(&settings, DVec3::ZERO, self.moment.within_name(name));
                parent.map_or(own, |parent| self.world_from_parents[parent] * own)
            }
            &Anchor::Model { instance, branch } => {
                let model = &self.instances[instance];
                let Some(index) = branch else {
                    return model.world_from_upright(None, &self.world_from_parents);
                };
                let node = model.instance.model.branches[index].node;
                model.world_from_model(branch, &self.world_from_parents)
                    * model.nodes.model_from_node[node]
            }
        }
    }
}

/// The transforms within one model instance, which do not depend on its parents.
pub struct InstanceTransforms<'a> {
    pub instance: &'a ModelInstance,
    /// The whole model's settings.
    pub settings: look::Object,
    /// For how many seconds the clips have played.
    pub elapsed: f64,
    pub nodes: NodePoses,
    upright_from_model: DAffine3,
    local_from_upright: DAffine3,
    /// One for each of the instance's placed branches.
    moves: Vec<BranchMove<'a>>,
}

/// What the settings of a part or a node do to it.
struct BranchMove<'a> {
    settings: Cow<'a, look::Object>,
    /// Its own move and then those of the nodes above it, in upright space.
    transform: DAffine3,
}

impl<'a> InstanceTransforms<'a> {
    /// `settings` are the whole model's. Those of its parts are in `look`.
    pub fn new(
        instance: &'a ModelInstance,
        settings: look::Object,
        look: &'a Look,
        moment: Moment,
    ) -> Self {
        let moment = instance.own_moment(moment);
        let model_moment = moment.within_name(&instance.name);
        let elapsed = model_moment.integrate(settings.speed);
        let mut transforms = Self {
            instance,
            elapsed,
            nodes: instance.model.rigging.animated_pose(&settings, elapsed),
            upright_from_model: upright_from_model(settings.up),
            local_from_upright: DAffine3::IDENTITY,
            moves: Vec::with_capacity(instance.placements.placed.len()),
            settings,
        };
        transforms.local_from_upright = transforms.model_transform(model_moment);
        for placed in &instance.placements.placed {
            let settings = look.read_shared::<look::Object>(Some(&placed.name), moment);
            let pivot = transforms.pivot_of(placed.branch, settings.pivot);
            let own = object_transform(&settings, pivot, moment.within_name(&placed.name));
            let transform = transforms.moved(placed.above) * own;
            transforms.moves.push(BranchMove {
                settings,
                transform,
            });
        }
        transforms
    }

    /// The transform that the whole model's settings give to this copy.
    fn model_transform(&self, moment: Moment) -> DAffine3 {
        let ModelInstance {
            model,
            copy_layout,
            instance: copy,
            ..
        } = self.instance;
        let [low, high] = self.upright_box(model.extent);
        let pivot = match self.settings.pivot {
            Pivot::Centre => low.midpoint(high),
            Pivot::Origin => DVec3::ZERO,
        };
        let transform = object_transform(&self.settings, pivot, moment);
        if copy_layout.is_single() {
            return transform;
        }
        let moved_pivot = pivot + self.settings.position;
        copy_layout.transform(copy.index, &self.settings, moved_pivot, moment) * transform
    }

    /// The point about which a branch turns, in upright space. It follows the file's animation.
    fn pivot_of(&self, branch: usize, pivot: Pivot) -> DVec3 {
        let model = &self.instance.model;
        let branch = &model.branches[branch];
        let model_from_node = self.nodes.model_from_node[branch.node];
        let in_model = match (pivot, branch.part) {
            (Pivot::Origin, _) => model_from_node.translation,
            (Pivot::Centre, Some(part)) if branch.is_lone_part => {
                model.parts[part].transform(&self.nodes).translation
            }
            (Pivot::Centre, _) => model_from_node.transform_point3(branch.centre_in_node),
        };
        self.upright_from_model.transform_point3(in_model)
    }

    fn upright_box(&self, extent: [DVec3; 2]) -> [DVec3; 2] {
        let corners = extent.map(|corner| self.upright_from_model.matrix3 * corner);
        bounding_box(corners.into_iter())
    }

    /// The whole move of one of the placed branches, or none.
    fn moved(&self, placed: Option<usize>) -> DAffine3 {
        placed.map_or(DAffine3::IDENTITY, |index| self.moves[index].transform)
    }

    /// Takes upright space to the world, by the model's settings and the parent of `branch`.
    fn world_from_upright(&self, branch: Option<usize>, parents: &[DAffine3]) -> DAffine3 {
        let placements = &self.instance.placements;
        if let Some(mount) = placements.mount(branch)
            && mount.replaces_file_parent
        {
            return parents[mount.parent] * self.file_parent_from_upright(mount.child);
        }
        match placements.carrier(branch) {
            Some(parent) => parents[parent] * self.local_from_upright,
            None => self.local_from_upright,
        }
    }

    /// Takes upright space to that of the node which, in the file, is the parent of a placed branch.
    fn file_parent_from_upright(&self, placed: usize) -> DAffine3 {
        let model = &self.instance.model;
        let placed = &self.instance.placements.placed[placed];
        let node = &model.rigging.nodes[model.branches[placed.branch].node];
        let upright_from_parent = match node.parent {
            Some(parent) => self.upright_from_model * self.nodes.model_from_node[parent],
            None => DAffine3::IDENTITY,
        };
        let inverse = (self.moved(placed.above) * upright_from_parent).inverse();
        // What is below a node that is scaled to nothing stays nothing.
        if inverse.is_finite() {
            inverse
        } else {
            DAffine3::ZERO
        }
    }

    /// Takes what is in `branch`, or in no branch, from model space to the world.
    pub fn world_from_model(&self, branch: Option<usize>, parents: &[DAffine3]) -> DAffine3 {
        let moved = self.moved(self.instance.placements.nearest(branch));
        self.world_from_upright(branch, parents) * moved * self.upright_from_model
    }

    /// The pose of each part. `parents` holds the place of each of the scene's parents.
    pub fn part_poses(&self, parents: &[DAffine3]) -> Vec<PartPose> {
        let model = &*self.instance.model;
        let placements = &self.instance.placements;
        let model_box = self.upright_box(model.extent);
        let mut poses = Vec::with_capacity(model.parts.len());
        for part in &model.parts {
            let (model_from_mesh, mut deform_state) = part.pose(&model.rigging, &self.nodes);
            if let Some(ObjectShape::FromCode(shape)) = &self.settings.shape
                && shape.moves()
            {
                deform_state.shape = Some(shape.clone());
            }
            let displacements = &mut deform_state.displacements;
            let deformers = &mut deform_state.deformers;
            let mut upright_from_mesh = self.upright_from_model * model_from_mesh;
            // A part's own settings apply first, then its nodes', and the whole model's last.
            let nearest = placements.nearest(Some(part.branch));
            for index in successors(nearest, |&index| placements.placed[index].above) {
                let extent = model.branches[placements.placed[index].branch].extent;
                let at_rest = self.upright_from_model * part.model_from_mesh;
                let settings = &self.moves[index].settings;
                displacements.extend(Displacement::new(settings, at_rest));
                deformers.extend(Deformer::new(settings, self.upright_box(extent), at_rest));
            }
            if nearest.is_some() {
                upright_from_mesh = self.moved(nearest) * upright_from_mesh;
            }
            displacements.extend(Displacement::new(
                &self.settings,
                self.upright_from_model * part.model_from_mesh,
            ));
            deformers.extend(Deformer::new(&self.settings, model_box, upright_from_mesh));
            let world_from_upright = self.world_from_upright(Some(part.branch), parents);
            poses.push(PartPose {
                world_from_mesh: world_from_upright * upright_from_mesh,
                deform_state,
                is_shown: part.is_shown(&self.nodes),
            });
        }
        poses
    }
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
