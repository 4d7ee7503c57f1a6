//! The sphere that the camera orbits. A frame is worked out with it as the unit sphere, so that
//! neither a model's size nor its distance from the origin costs any precision.

use std::sync::Arc;

use glam::{Affine3A, DAffine3, DVec3, Vec3};

use super::animation::seconds_of;
use super::pose::{ModelInstance, Pose, PosedScene};
use crate::engine::look::{self, Look, Moment};
use crate::engine::mesh::Sphere;

/// A clip is looked at this many times, to see how far it reaches.
const CLIP_SAMPLES: u32 = 16;
/// A figure that walks off is framed no farther than this, in radii, or it would be a speck.
const FARTHEST_FRAMED: f32 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Bounds {
    /// Of all that is there at time 0, in the world.
    pub sphere: Sphere,
    /// How far from its centre the clips take things, in radii.
    pub reach: f32,
}

impl Default for Bounds {
    fn default() -> Self {
        Self {
            sphere: Sphere::UNIT,
            reach: 1.0,
        }
    }
}

/// The vertices of some parts, each set with its way into the world.
pub struct Cloud(pub Vec<(DAffine3, Arc<[Vec3]>)>);

impl Cloud {
    /// Of the parts that are present.
    pub fn of(actor: &ModelInstance, poses: &[Pose], look: &Look, moment: Moment) -> Self {
        let parts = actor.model.parts.iter().zip(&actor.part_names).zip(poses);
        let present = parts.filter(|((_, name), _)| super::is_present(name, look, moment));
        Self(
            present
                .map(|((part, _), pose)| (pose.world_from_mesh, part.body.positions(&pose.shaping)))
                .collect(),
        )
    }

    fn points(&self) -> impl Iterator<Item = DVec3> + Clone {
        self.0.iter().flat_map(|(world_from_mesh, positions)| {
            positions
                .iter()
                .map(|position| world_from_mesh.transform_point3(position.as_dvec3()))
        })
    }
}

impl Bounds {
    /// `cloud` is what the actors are at `start`.
    pub fn new(cloud: &Cloud, actors: &[ModelInstance], look: &Look, start: Moment) -> Self {
        let sphere = Sphere::around(cloud.points());
        let farthest = |actor: &ModelInstance| {
            let settings = actor.settings(look, start);
            let clips = [&settings.clip, &settings.blend_clip]
                .map(|pick| actor.model.rigging.picked(pick.as_ref()));
            let seconds = seconds_of(clips[0]).max(seconds_of(clips[1]));
            let at = |sample: u32| {
                let scrub = Some(seconds * f64::from(sample) / f64::from(CLIP_SAMPLES));
                let mut tableau = PosedScene::default();
                tableau.add(
                    actor,
                    &look::Object {
                        scrub,
                        repeat: look::Repeat::Once,
                        ..settings.clone()
                    },
                    look,
                    start,
                );
                let cloud = Cloud::of(actor, &tableau.poses[0], look, start);
                cloud
                    .points()
                    .map(|point| sphere.fitted(point).length_squared())
                    .fold(0.0, f32::max)
                    .sqrt()
            };
            (0..=CLIP_SAMPLES)
                .filter(|_| seconds > 0.0)
                .map(at)
                .fold(0.0, f32::max)
        };
        Self {
            sphere,
            reach: actors
                .iter()
                .map(farthest)
                .fold(1.0, f32::max)
                .min(FARTHEST_FRAMED),
        }
    }

    /// A `share` of the way to `target`. It arrives exactly, so that a still scene comes to rest.
    pub fn towards(self, target: Self, share: f32) -> Self {
        const ARRIVED: f64 = 1e-3;
        let (from, to) = (self.sphere, target.sphere);
        let distance =
            (from.centre.distance(to.centre) + (from.radius - to.radius).abs()) / to.radius;
        if distance + f64::from((self.reach - target.reach).abs()) < ARRIVED {
            return target;
        }
        let sphere = Sphere {
            centre: from.centre.lerp(to.centre, share.into()),
            radius: from.radius + (to.radius - from.radius) * f64::from(share),
        };
        Self {
            sphere,
            reach: self.reach + (target.reach - self.reach) * share,
        }
    }

    /// `None` for what is scaled to nothing, or lies too far out to be drawn.
    pub fn fitting(&self, world_from_local: DAffine3) -> Option<Affine3A> {
        let Sphere { centre, radius } = self.sphere;
        let (matrix3, translation) = (
            world_from_local.matrix3 / radius,
            (world_from_local.translation - centre) / radius,
        );
        Some(
            DAffine3 {
                matrix3,
                translation,
            }
            .as_affine3a(),
        )
        .filter(|fitted| fitted.is_finite() && fitted.matrix3.determinant().is_normal())
    }
}
