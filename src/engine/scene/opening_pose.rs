//! The pose in which a scene is measured, for its bounds and for each object's opening view.
//!
//! That is the pose at time 0, except for what has yet to appear. A part that grows from nothing
//! has no size that its lines and hatching could be relative to, so it is measured fully grown.

use glam::{DAffine3, DVec3};

use super::animation::{ChannelProperty, duration_of};
use super::pose::{PartPose, PosedScene};
use super::transforms::{InstanceTransforms, SceneTransforms};
use crate::engine::look::{self, Look, Moment};

/// The number of intervals at which a clip is sampled, to find where each part is largest.
const CLIP_SAMPLES: u32 = 16;
/// A part that starts below this fraction of its greatest size has yet to appear. Animators often
/// start from 0.01 or 0.001 in place of 0, since a scale of zero upsets many programs.
const SPECK_FRACTION: f64 = 0.02;

/// A scene's pose for measuring.
pub struct OpeningPose {
    /// The scene at time 0. If nothing is to be seen then, its parts are shown at full size.
    pub posed: PosedScene,
    /// The parts of each instance at time 0, with those that start as a speck fully grown.
    pub full_size: Vec<Vec<PartPose>>,
}

/// Gives a model or a group that a script grows from nothing the size that it is measured at. A moving
/// shape is measured at rest, and its copies in their typical places.
pub fn grow_from_nothing(settings: &mut look::Object) {
    settings.shape = None;
    settings.places = None;
    if settings.scale == DVec3::ZERO {
        settings.scale = DVec3::ONE;
    }
}

impl OpeningPose {
    /// `transforms` are those at `start`, adjusted by [`grow_from_nothing`].
    pub fn new(transforms: &SceneTransforms, look: &Look, start: Moment) -> Self {
        let mut posed = PosedScene::from_transforms(transforms);
        let mut full_size = Vec::with_capacity(posed.poses.len());
        let mut shows_anything = false;
        for (instance, at_start) in transforms.instances.iter().zip(&posed.poses) {
            let mut poses = at_start.clone();
            let parents = &transforms.world_from_parents;
            let largest = largest_poses(instance, parents, &poses, look, start);
            for (pose, largest) in poses.iter_mut().zip(largest) {
                if scale_of(pose) < SPECK_FRACTION * scale_of(&largest) {
                    *pose = largest;
                } else {
                    shows_anything |= pose.is_shown;
                }
            }
            full_size.push(poses);
        }
        if !shows_anything {
            for pose in full_size.iter_mut().flatten() {
                pose.is_shown = true;
            }
            posed.poses = full_size.clone();
        }
        Self { posed, full_size }
    }
}

/// A measure of the size of a part in the world, which is proportional to its scale.
fn scale_of(pose: &PartPose) -> f64 {
    let axes = pose.world_from_mesh.matrix3;
    axes.x_axis.length() + axes.y_axis.length() + axes.z_axis.length()
}

/// For each part of an instance, the pose in which its clips make it largest. `at_start` holds the
/// parts' poses at time 0.
fn largest_poses(
    transforms: &InstanceTransforms,
    parents: &[DAffine3],
    at_start: &[PartPose],
    look: &Look,
    start: Moment,
) -> Vec<PartPose> {
    let instance = transforms.instance;
    let mut settings = transforms.settings.clone();
    let mut largest = at_start.to_vec();
    let clips = instance
        .model
        .rigging
        .selected_clips(settings.clip.as_ref());
    let mut channels = clips.iter().flat_map(|clip| &clip.channels);
    if !channels.any(|channel| channel.property == ChannelProperty::Scale) {
        return largest;
    }

    settings.repeat = look::Repeat::Once;
    for sample in 1..=CLIP_SAMPLES {
        settings.scrub = Some(duration_of(clips) * f64::from(sample) / f64::from(CLIP_SAMPLES));
        let sampled = InstanceTransforms::new(instance, settings.clone(), look, start);
        for (largest, pose) in largest.iter_mut().zip(sampled.part_poses(parents)) {
            if scale_of(&pose) > scale_of(largest) {
                *largest = pose;
            }
        }
    }
    largest
}
