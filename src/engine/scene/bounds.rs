//! The scene's bounding sphere, which the camera orbits.
//!
//! Frames are computed in *scene space*, where this sphere is the unit sphere, so that neither a
//! model's size nor its distance from the origin costs any precision.

use std::sync::Arc;

use glam::{Affine3A, DAffine3, DVec3, Vec3};

use super::ModelPart;
use super::animation::duration_of;
use super::framing::{Framer, Framing};
use super::pose::{ModelInstance, PartPose, PosedScene};
use super::transforms::InstanceTransforms;
use crate::engine::look::{self, Look, Moment};
use crate::engine::mesh::Sphere;

/// A clip is split into this many intervals and posed at their ends, to measure its reach.
const CLIP_SAMPLES: u32 = 16;
/// The limit on [`Bounds::reach`]. Framing the whole path of a figure that walks far away would
/// shrink the figure to a speck.
const MAX_REACH: f32 = 4.0;

/// The extent of a scene, which defines scene space and the default framing.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Bounds {
    /// The bounding sphere, in the world, of everything that is there at time 0.
    pub sphere: Sphere,
    /// The greatest distance of an animated vertex from the sphere's centre, in sphere radii.
    /// It is clamped to `1..=MAX_REACH`.
    pub reach: f32,
    #[serde(default)]
    pub framing: Framing,
}

impl Default for Bounds {
    fn default() -> Self {
        Self {
            sphere: Sphere::UNIT,
            reach: 1.0,
            framing: Framing::default(),
        }
    }
}

impl Bounds {
    /// The bounds of `instances`, whose pose at `start` is `posed`. `parents` holds the place of
    /// each of the scene's parents then.
    pub fn new(
        instances: &[ModelInstance],
        parents: &[DAffine3],
        posed: &PosedScene,
        look: &Look,
        start: Moment,
    ) -> Self {
        let mut vertices = PosedVertices::default();
        for (instance, poses) in instances.iter().zip(&posed.poses) {
            vertices.add(instance, poses, look, start);
        }
        let sphere = Sphere::around(vertices.in_world());

        let mut framer = Framer::new(look, start);
        let mut reach = 1.0_f32;
        let mut include = |vertices: &PosedVertices| {
            for position in vertices.in_world() {
                let position = sphere.to_unit(position);
                reach = reach.max(position.length());
                if let Some(framer) = &mut framer {
                    framer.include(position);
                }
            }
        };
        include(&vertices);
        for (instance, poses) in instances.iter().zip(&posed.poses) {
            sample_clips(instance, parents, look, start, &mut include);
            include(&surveyed_vertices(instance, poses, sphere));
        }
        let framing = match framer {
            Some(framer) if reach <= MAX_REACH => framer.finish(reach),
            _ => Framing::default(),
        };
        Self {
            sphere,
            reach: reach.min(MAX_REACH),
            framing,
        }
    }

    /// Moves `fraction` of the way to `target`. It snaps to a target that is near, so that a still
    /// scene comes to rest.
    pub fn towards(self, target: Self, fraction: f32) -> Self {
        const SNAP_DISTANCE: f64 = 1e-3;
        let from = self.sphere;
        let to = target.sphere;
        let sphere_distance =
            (from.centre.distance(to.centre) + (from.radius - to.radius).abs()) / to.radius;
        let reach_distance = f64::from((self.reach - target.reach).abs());
        let framing_distance = f64::from(self.framing.difference(target.framing));
        if sphere_distance + reach_distance + framing_distance < SNAP_DISTANCE {
            return target;
        }
        let sphere = Sphere {
            centre: from.centre.lerp(to.centre, fraction.into()),
            radius: from.radius + (to.radius - from.radius) * f64::from(fraction),
        };
        Self {
            sphere,
            reach: self.reach + (target.reach - self.reach) * fraction,
            framing: self.framing.lerp(target.framing, fraction),
        }
    }

    /// Converts `world_from_local` to `scene_from_local`. `None` for an object that is scaled
    /// to nothing, or lies too far out to be drawn.
    pub fn to_scene_transform(self, world_from_local: DAffine3) -> Option<Affine3A> {
        let Sphere { centre, radius } = self.sphere;
        let precise = DAffine3 {
            matrix3: world_from_local.matrix3 / radius,
            translation: (world_from_local.translation - centre) / radius,
        };
        let scene_from_local = precise.as_affine3a();
        let is_usable =
            scene_from_local.is_finite() && scene_from_local.matrix3.determinant().is_normal();
        is_usable.then_some(scene_from_local)
    }
}

/// Calls `visit` with an instance's vertices at even steps through its clips, if any play.
fn sample_clips(
    instance: &ModelInstance,
    parents: &[DAffine3],
    look: &Look,
    start: Moment,
    visit: &mut impl FnMut(&PosedVertices),
) {
    let mut settings = instance.settings(look, start);
    let rigging = &instance.model.rigging;
    let clip_seconds = duration_of(rigging.selected_clips(settings.clip.as_ref()));
    let blend_seconds = duration_of(rigging.selected_clips(settings.blend_clip.as_ref()));
    let seconds = clip_seconds.max(blend_seconds);
    if seconds <= 0.0 {
        return;
    }

    settings.repeat = look::Repeat::Once;
    for sample in 0..=CLIP_SAMPLES {
        settings.scrub = Some(seconds * f64::from(sample) / f64::from(CLIP_SAMPLES));
        let sampled = InstanceTransforms::new(instance, settings.clone(), look, start);
        let mut vertices = PosedVertices::default();
        vertices.add(instance, &sampled.part_poses(parents), look, start);
        visit(&vertices);
    }
}

/// Where an instance's shape and its places go over time, if they move. `scene` is the scene's sphere.
fn surveyed_vertices(instance: &ModelInstance, poses: &[PartPose], scene: Sphere) -> PosedVertices {
    let mut vertices = PosedVertices::default();
    for (part, pose) in instance.model.parts.iter().zip(poses) {
        let positions = part.mesh.surveyed_positions().cloned();
        vertices
            .parts
            .extend(positions.map(|it| (pose.world_from_mesh, it)));
    }
    // All copies share their places, which are in the world unless the object has a parent.
    if instance.instance.index == 0 && instance.placements.carrier(None).is_none() {
        let positions = instance.copy_layout.surveyed_positions().iter();
        let in_scene = positions.map(|&position| scene.to_unit(position));
        vertices
            .parts
            .push((scene.world_from_unit(), in_scene.collect()));
    }
    vertices
}

/// The deformed vertices of some parts.
#[derive(Default)]
pub(super) struct PosedVertices {
    /// Each part's `world_from_mesh` transform, and its positions in mesh space.
    parts: Vec<(DAffine3, Arc<[Vec3]>)>,
}

impl PosedVertices {
    /// Adds those parts of an instance that are present and shown.
    fn add(&mut self, instance: &ModelInstance, poses: &[PartPose], look: &Look, moment: Moment) {
        for (index, pose) in poses.iter().enumerate() {
            if pose.is_shown && super::is_present(&instance.part_names[index], look, moment) {
                self.add_part(&instance.model.parts[index], pose);
            }
        }
    }

    pub fn add_part(&mut self, part: &ModelPart, pose: &PartPose) {
        let positions = part.mesh.positions(&pose.deform_state);
        self.parts.push((pose.world_from_mesh, positions));
    }

    pub fn in_world(&self) -> impl Iterator<Item = DVec3> + Clone {
        self.parts.iter().flat_map(|(world_from_mesh, positions)| {
            positions
                .iter()
                .map(|position| world_from_mesh.transform_point3(position.as_dvec3()))
        })
    }
}
