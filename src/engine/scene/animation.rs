//! Clips, and the pose in which they put a model's tree of nodes.

use glam::{DAffine3, DQuat, DVec3};

use super::asset::Rigging;
use crate::engine::look::{self, Curve, Interpolation, Name, Pick};

/// A node's place in its parent, and the weights of its morph targets.
#[derive(Clone)]
pub struct Transform {
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
    pub weights: Vec<f64>,
}

impl Default for Transform {
    fn default() -> Self {
        Self {
            translation: DVec3::ZERO,
            rotation: DQuat::IDENTITY,
            scale: DVec3::ONE,
            weights: Vec::new(),
        }
    }
}

#[derive(Clone, Default)]
pub struct Node {
    pub parent: Option<usize>,
    pub rest: Transform,
    /// Takes the place of the stance's transform. Such a node does not move in its parent.
    pub matrix: Option<DAffine3>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
    /// The number of a frame of a sequence, in which each frame is one morph target.
    Frame,
}

pub struct Channel {
    pub node: usize,
    pub property: Property,
    pub curve: Curve,
}

pub struct Clip {
    pub name: Option<Name>,
    /// From 0 to the last key.
    pub seconds: f64,
    pub channels: Vec<Channel>,
}

/// All the nodes at one moment.
pub struct Posture {
    pub model_from_node: Vec<DAffine3>,
    pub stances: Vec<Transform>,
}

/// A scale that squashes a thing flat keeps a little of it, so that its transform has an inverse.
pub fn thickened(scale: DVec3) -> DVec3 {
    const THINNEST: f64 = 1e-3;
    let least = THINNEST * scale.abs().max_element();
    // A thin plate that someone meant stays as thin as it is.
    DVec3::select(
        scale.abs().cmplt(DVec3::splat(THINNEST * least)),
        DVec3::splat(least).copysign(scale),
        scale,
    )
}

/// A rotation from four numbers that may have been rounded, or be nothing at all.
pub fn unit_rotation(parts: &[f64]) -> DQuat {
    DQuat::from_vec4(glam::DVec4::from_slice(parts).normalize_or(glam::DVec4::W))
}

impl Channel {
    fn apply(&self, time: f64, stance: &mut Transform) {
        let curve = &self.curve;
        match self.property {
            Property::Translation => stance.translation = DVec3::from_slice(&curve.at(time)),
            Property::Scale => stance.scale = DVec3::from_slice(&curve.at(time)),
            Property::Weights => stance.weights = curve.at(time),
            Property::Rotation if curve.interpolation == Interpolation::Linear => {
                let (from, to, share) = curve.around(time);
                stance.rotation =
                    unit_rotation(curve.key(from)).slerp(unit_rotation(curve.key(to)), share);
            }
            Property::Rotation => stance.rotation = unit_rotation(&curve.at(time)),
            Property::Frame => {
                let frame = curve.at(time)[0];
                let weight = |number: usize| (1.0 - (frame - number as f64).abs()).max(0.0);
                stance.weights = (0..stance.weights.len()).map(weight).collect();
            }
        }
    }
}

impl Transform {
    fn blend(&mut self, other: &Self, share: f64) {
        self.translation = self.translation.lerp(other.translation, share);
        self.rotation = self.rotation.slerp(other.rotation, share);
        self.scale = self.scale.lerp(other.scale, share);
        self.weights
            .iter_mut()
            .zip(&other.weights)
            .for_each(|(own, other)| *own += (other - *own) * share);
    }
}

impl Rigging {
    pub fn picked(&self, pick: Option<&Pick>) -> &[Clip] {
        pick.map_or(&[], |pick| {
            pick.among(&self.clips, |clip| clip.name.as_ref())
        })
    }

    pub fn at_rest(&self) -> Posture {
        self.standing(self.stances(&[], 0.0))
    }

    /// `played` is how many seconds of the clips have gone by.
    pub fn posture(&self, settings: &look::Object, played: f64) -> Posture {
        let time = settings.scrub.unwrap_or(played);
        let play = |pick: &Option<Pick>| {
            let clips = self.picked(pick.as_ref());
            self.stances(clips, settings.repeat.fold(time, seconds_of(clips)))
        };
        let mut stances = play(&settings.clip);
        if settings.blend > 0.0 {
            let others = play(&settings.blend_clip);
            stances
                .iter_mut()
                .zip(&others)
                .for_each(|(stance, other)| stance.blend(other, settings.blend));
        }
        self.standing(stances)
    }

    pub(super) fn stances(&self, clips: &[Clip], time: f64) -> Vec<Transform> {
        let mut stances: Vec<Transform> = self.nodes.iter().map(|node| node.rest.clone()).collect();
        let channels = clips.iter().flat_map(|clip| &clip.channels);
        channels.for_each(|channel| channel.apply(time, &mut stances[channel.node]));
        stances
    }

    pub(super) fn standing(&self, stances: Vec<Transform>) -> Posture {
        let mut model_from_node: Vec<DAffine3> = Vec::with_capacity(stances.len());
        for (
            node,
            Transform {
                translation,
                rotation,
                scale,
                ..
            },
        ) in self.nodes.iter().zip(&stances)
        {
            let local = node.matrix.unwrap_or_else(|| {
                DAffine3::from_scale_rotation_translation(
                    thickened(*scale),
                    *rotation,
                    *translation,
                )
            });
            model_from_node.push(
                node.parent
                    .map_or(local, |parent| model_from_node[parent] * local),
            );
        }
        Posture {
            model_from_node,
            stances,
        }
    }
}

/// How long clips last that play together.
pub fn seconds_of(clips: &[Clip]) -> f64 {
    clips.iter().map(|clip| clip.seconds).fold(0.0, f64::max)
}
