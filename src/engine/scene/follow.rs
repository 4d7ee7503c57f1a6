//! What the camera follows, and what the focus is on: where it is at each moment, and how large it is.
//!
//! A subject is measured once, at time 0. From then on its sphere keeps that radius and rides on the
//! subject, so a swinging arm neither zooms nor shakes the view. No state is kept between frames.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use glam::DVec3;

use super::animation::{NodePoses, duration_of};
use super::bounds::PosedVertices;
use super::parents::{Anchor, ParentIndices};
use super::pose::{ModelInstance, PartPose};
use super::transforms::{InstanceTransforms, SceneTransforms};
use super::{Model, is_present};
use crate::engine::look::{
    Group, ItemSelector, Look, LookNode, Moment, Name, Repeat, SettingKey, Value,
};
use crate::engine::mesh::Sphere;

/// The path of a skinned figure is averaged with a Hann window that reaches this many steps to each
/// side. The window lasts two seconds, so it removes the bob and the sway of any gait whose cycle
/// takes about a second or less.
const WINDOW_STEPS: i32 = 8;
const STEP_SECONDS: f64 = 0.125;
/// The weight of a part that has no area, such as a polyline.
const MIN_WEIGHT: f64 = 1e-30;

/// Some parts: the index of each model instance, with the indices of parts in its model.
type PartsByInstance = Vec<(usize, Vec<usize>)>;

/// Something that a camera follows.
#[derive(Clone)]
struct Subject {
    anchor: Anchor,
    /// The parts whose centroid is followed. With none, the anchor's origin is.
    parts: PartsByInstance,
    /// From that centroid to the centre of the bounding sphere, in the anchor's axes.
    offset: DVec3,
    radius: f64,
}

/// All that the camera and its shots follow at any time.
#[derive(Clone, Default)]
pub struct Subjects(BTreeMap<Name, Subject>);

impl Subjects {
    /// The subject's bounding sphere in the world, if the setting `key` names one at `moment`.
    pub(super) fn named_by(
        &self,
        key: &SettingKey,
        transforms: &SceneTransforms,
        look: &Look,
        moment: Moment,
    ) -> Option<Sphere> {
        if self.0.is_empty() {
            return None;
        }
        let name: Option<Name> = look.read_one(key, moment);
        Some(self.0.get(&name?)?.sphere(transforms))
    }
}

/// Measures the subjects in the scene as it is at time 0.
pub(super) struct SubjectFinder<'a> {
    pub instances: &'a [ModelInstance],
    pub parents: &'a [Anchor],
    pub transforms: &'a SceneTransforms<'a>,
    /// The pose of each part of each instance.
    pub poses: &'a [Vec<PartPose>],
    pub scene_radius: f64,
    pub look: &'a Look,
    pub start: Moment<'a>,
}

impl SubjectFinder<'_> {
    pub fn find_all(&self, parent_indices: &ParentIndices) -> Subjects {
        let mut subjects = BTreeMap::new();
        let cameras = self.look.defined().filter(|it| it.group == Group::Camera);
        let focus = LookNode::defaults(Group::Focus).key("on");
        for key in cameras.map(|camera| camera.key("follow")).chain([focus]) {
            let value = &self.look.setting(&key).value;
            for name in value.alternatives().iter().filter_map(Value::text) {
                if !subjects.contains_key(name)
                    && let Some(anchor) = parent_indices.find_anchor(name, self.instances)
                {
                    subjects.insert(name.clone(), self.measure(anchor));
                }
            }
        }
        Subjects(subjects)
    }

    fn measure(&self, anchor: Anchor) -> Subject {
        let parts = self.parts_of(&anchor);
        if parts.is_empty() {
            // A joint is a point, so it borrows the size of its model.
            let radius = match anchor {
                Anchor::Model { instance, .. } => {
                    let model = self.parts_in(instance, |_| true);
                    self.sphere_around(model.as_slice()).radius
                }
                Anchor::Shapeless { .. } => self.scene_radius,
            };
            return Subject {
                anchor,
                parts,
                offset: DVec3::ZERO,
                radius,
            };
        }
        let sphere = self.sphere_around(&parts);
        let in_world = sphere.centre - centroid(&parts, self.transforms, false);
        let anchor_from_world = self.transforms.world_from_anchor(&anchor).inverse();
        let offset = anchor_from_world.transform_vector3(in_world);
        Subject {
            anchor,
            parts,
            offset: if offset.is_finite() {
                offset
            } else {
                DVec3::ZERO
            },
            radius: sphere.radius,
        }
    }

    fn parts_of(&self, anchor: &Anchor) -> PartsByInstance {
        match *anchor {
            Anchor::Shapeless { ref name, .. } => self.members_of(name),
            Anchor::Model { instance, branch } => {
                let ModelInstance {
                    model, placements, ..
                } = &self.instances[instance];
                let parts = match branch {
                    // A part that has a parent of its own goes its own way.
                    None => self.parts_in(instance, |it| placements.mount(Some(it)).is_none()),
                    Some(branch) if is_joint(model, branch) => None,
                    Some(branch) => {
                        let is_within = branches_within(model, branch);
                        self.parts_in(instance, |it| is_within[it])
                    }
                };
                parts.into_iter().collect()
            }
        }
    }

    /// The parts that move with the parent that has this name.
    fn members_of(&self, group: &Name) -> PartsByInstance {
        let mut is_within: Vec<bool> = Vec::new();
        for (name, parent) in self.look.parents().iter().zip(self.parents) {
            let carrier = parent.carrier(self.instances);
            is_within.push(name == group || carrier.is_some_and(|it| is_within[it]));
        }
        let members = |(index, instance): (usize, &ModelInstance)| {
            self.parts_in(index, |branch| {
                let carrier = instance.placements.carrier(Some(branch));
                carrier.is_some_and(|it| is_within[it])
            })
        };
        let instances = self.instances.iter().enumerate();
        instances.filter_map(members).collect()
    }

    /// The parts of an instance that are to be seen and whose branch `is_wanted`, if there are any.
    fn parts_in(
        &self,
        index: usize,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Option<(usize, Vec<usize>)> {
        let instance = &self.instances[index];
        let counts = |&part: &usize| {
            is_wanted(instance.model.parts[part].branch)
                && self.poses[index][part].is_shown
                && is_present(&instance.part_names[part], self.look, self.start)
        };
        let parts: Vec<usize> = (0..instance.model.parts.len()).filter(counts).collect();
        (!parts.is_empty()).then_some((index, parts))
    }

    fn sphere_around(&self, parts: &[(usize, Vec<usize>)]) -> Sphere {
        let mut vertices = PosedVertices::default();
        for &(instance, ref parts) in parts {
            for &part in parts {
                let pose = &self.poses[instance][part];
                vertices.add_part(&self.instances[instance].model.parts[part], pose);
            }
        }
        Sphere::around(vertices.in_world())
    }
}

fn is_joint(model: &Model, branch: usize) -> bool {
    let branch = &model.branches[branch];
    let mut joints = model.rigging.skins.iter().flatten();
    branch.part.is_none() && joints.any(|&(node, _)| node == branch.node)
}

/// For each branch of a model, whether it is `top` or below it.
fn branches_within(model: &Model, top: usize) -> Vec<bool> {
    let mut is_within: Vec<bool> = Vec::with_capacity(model.branches.len());
    for (index, branch) in model.branches.iter().enumerate() {
        is_within.push(index == top || branch.above.is_some_and(|above| is_within[above]));
    }
    is_within
}

impl Subject {
    fn sphere(&self, transforms: &SceneTransforms) -> Sphere {
        let world_from_anchor = transforms.world_from_anchor(&self.anchor);
        let centre = if self.parts.is_empty() {
            world_from_anchor.translation
        } else {
            // A close-up of one part must keep that part in view, however fast it moves.
            let is_close_up = matches!(
                self.anchor,
                Anchor::Model {
                    branch: Some(_),
                    ..
                }
            );
            centroid(&self.parts, transforms, !is_close_up)
                + world_from_anchor.transform_vector3(self.offset)
        };
        Sphere {
            centre,
            radius: self.radius,
        }
    }
}

/// The mean of the parts' centres in the world, weighted by their areas. If `is_steadied`, skinned
/// models count without their gait.
fn centroid(parts: &PartsByInstance, transforms: &SceneTransforms, is_steadied: bool) -> DVec3 {
    let mut sum = DVec3::ZERO;
    let mut total_weight = 0.0;
    for (instance, parts) in parts {
        let instance = &transforms.instances[*instance];
        let model = &*instance.instance.model;
        let centres = if is_steadied && !model.rigging.skins.is_empty() {
            steadied_centres(instance, parts)
        } else {
            centres_in_model(model, parts, &instance.nodes)
        };
        for (&part, centre) in parts.iter().zip(centres) {
            let part = &model.parts[part];
            let world_from_model =
                instance.world_from_model(Some(part.branch), &transforms.world_from_parents);
            let weight = part.area.max(MIN_WEIGHT);
            sum += weight * world_from_model.transform_point3(centre);
            total_weight += weight;
        }
    }
    sum / total_weight
}

fn centres_in_model(model: &Model, parts: &[usize], nodes: &NodePoses) -> Vec<DVec3> {
    let centre = |&part: &usize| model.parts[part].centre(nodes);
    parts.iter().map(centre).collect()
}

/// The centres of `parts` in model space, averaged over the clips around the present moment.
fn steadied_centres(instance: &InstanceTransforms, parts: &[usize]) -> Vec<DVec3> {
    let settings = &instance.settings;
    let mut centres = averaged_over_clip(instance, parts, settings.clip.as_ref());
    if settings.blend > 0.0 {
        let others = averaged_over_clip(instance, parts, settings.blend_clip.as_ref());
        for (centre, other) in centres.iter_mut().zip(others) {
            *centre = centre.lerp(other, settings.blend);
        }
    }
    centres
}

fn averaged_over_clip(
    instance: &InstanceTransforms,
    parts: &[usize],
    clip: Option<&ItemSelector>,
) -> Vec<DVec3> {
    let model = &*instance.instance.model;
    let clips = model.rigging.selected_clips(clip);
    let centres_at = |time: f64| {
        let local = model.rigging.sample(clips, time);
        centres_in_model(model, parts, &model.rigging.forward_kinematics(local))
    };
    let seconds = duration_of(clips);
    if seconds <= 0.0 {
        return centres_at(0.0);
    }

    let repeat = instance.settings.repeat;
    let mut now = instance.settings.scrub.unwrap_or(instance.elapsed);
    if repeat == Repeat::Loop {
        now = repeat.local_time(now, seconds);
    }
    let mut sums = vec![DVec3::ZERO; parts.len()];
    // The weighted mean of the laps by which the samples lie ahead of the present one.
    let mut mean_laps = 0.0;
    for step in 1 - WINDOW_STEPS..WINDOW_STEPS {
        let phase = f64::from(step) / f64::from(WINDOW_STEPS);
        let weight = (1.0 + (PI * phase).cos()) / f64::from(2 * WINDOW_STEPS);
        let time = now + f64::from(step) * STEP_SECONDS;
        let centres = centres_at(repeat.local_time(time, seconds));
        for (sum, centre) in sums.iter_mut().zip(centres) {
            *sum += weight * centre;
        }
        mean_laps += weight * time.div_euclid(seconds);
    }
    // A looping clip that carries the figure along puts it back at the end of each lap. The samples
    // beyond that jump count as if the figure had walked on.
    if repeat == Repeat::Loop {
        let ends = centres_at(0.0).into_iter().zip(centres_at(seconds));
        for (sum, (first, last)) in sums.iter_mut().zip(ends) {
            *sum += mean_laps * (last - first);
        }
    }
    sums
}
