//! Keyframe animation: clips, and the pose in which they put a model's node hierarchy.

use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4};

use super::asset::{ModelCamera, ModelLight, Rigging};
use crate::engine::look::{self, Interpolation, ItemSelector, KeyframeCurve, Name};

/// A node at one moment: its transform relative to its parent, and the state of what it holds.
#[derive(Clone)]
pub struct NodeState {
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
    /// The weights of its mesh's morph targets.
    pub weights: Vec<f64>,
    /// False hides the meshes and lights of the node and of all its descendants.
    pub is_visible: bool,
    pub camera: Option<ModelCamera>,
    pub light: Option<ModelLight>,
}

impl Default for NodeState {
    fn default() -> Self {
        Self {
            translation: DVec3::ZERO,
            rotation: DQuat::IDENTITY,
            scale: DVec3::ONE,
            weights: Vec::new(),
            is_visible: true,
            camera: None,
            light: None,
        }
    }
}

/// A node in a model's hierarchy.
#[derive(Clone, Default)]
pub struct ModelNode {
    /// The name by which scripts know the node. One that is a part goes by the part's name instead.
    pub name: Option<Name>,
    pub parent: Option<usize>,
    pub rest: NodeState,
    /// A fixed local matrix, which overrides the translation, the rotation and the scale.
    pub matrix: Option<DAffine3>,
    /// Whether the node holds a copy of its parent's mesh, and so follows its parent's weights.
    pub is_copy: bool,
    /// Whether the node shows even while its parent is hidden.
    pub has_own_visibility: bool,
    /// The node that this one's camera or light is aimed at, whatever its own rotation.
    pub target: Option<usize>,
}

/// Turns a node so that its −Z points at `target`, with no roll. Straight up or down, it stays as it is.
fn aim_at(model_from_node: &mut DAffine3, target: DVec3) {
    let back = (model_from_node.translation - target).normalize_or_zero();
    if let Some(right) = DVec3::Y.cross(back).try_normalize() {
        model_from_node.matrix3 = DMat3::from_cols(right, back.cross(right), back);
    }
}

/// The property of a node that a channel animates.
#[derive(Clone, Copy, PartialEq)]
pub enum ChannelProperty {
    Translation,
    Rotation,
    Scale,
    Weights,
    /// The weight of the morph target with this index.
    Weight(usize),
    /// 0 hides the node, and any other value shows it.
    Visibility,
    /// The vertical field of view of a perspective camera, in radians.
    FieldOfView,
    /// Half the height of an orthographic camera's view.
    HalfHeight,
    /// The distance of a camera's near plane.
    Near,
    /// The number of a frame of a sequence, in which each frame is one morph target.
    Frame,
}

/// The keyframes of one property of one node.
pub struct Channel {
    pub node: usize,
    pub property: ChannelProperty,
    pub curve: KeyframeCurve,
}

/// An animation: channels that play together.
pub struct Clip {
    pub name: Option<Name>,
    /// The duration, from 0 to the last key.
    pub seconds: f64,
    pub channels: Vec<Channel>,
}

/// The pose of every node of a model at one moment.
pub struct NodePoses {
    pub local: Vec<NodeState>,
    pub model_from_node: Vec<DAffine3>,
    /// Whether each node and all its ancestors are visible.
    pub is_shown: Vec<bool>,
}

/// Replaces each component of a scale that is all but zero, so that the transform has an inverse.
pub fn invertible_scale(scale: DVec3) -> DVec3 {
    const MIN_RATIO: f64 = 1e-3;
    let replacement = MIN_RATIO * scale.abs().max_element();
    // The threshold is far below the replacement, so that a deliberately thin plate stays as it is.
    let is_degenerate = scale.abs().cmplt(DVec3::splat(MIN_RATIO * replacement));
    DVec3::select(
        is_degenerate,
        DVec3::splat(replacement).copysign(scale),
        scale,
    )
}

/// Normalizes a quaternion whose components may have been rounded. Zero gives the identity.
pub fn unit_rotation(xyzw: &[f64]) -> DQuat {
    DQuat::from_vec4(DVec4::from_slice(xyzw).normalize_or(DVec4::W))
}

/// The duration in seconds of clips that play together.
pub fn duration_of(clips: &[Clip]) -> f64 {
    clips.iter().map(|clip| clip.seconds).fold(0.0, f64::max)
}

impl Channel {
    /// Sets the channel's property in `state` to its value at `time`.
    fn apply(&self, time: f64, state: &mut NodeState) {
        let curve = &self.curve;
        match self.property {
            ChannelProperty::Translation => state.translation = DVec3::from_slice(&curve.at(time)),
            ChannelProperty::Scale => state.scale = DVec3::from_slice(&curve.at(time)),
            ChannelProperty::Weights => state.weights = curve.at(time),
            ChannelProperty::Weight(target) => state.weights[target] = curve.at(time)[0],
            ChannelProperty::Visibility => state.is_visible = curve.at(time)[0] != 0.0,
            ChannelProperty::FieldOfView => {
                if let Some(camera) = &mut state.camera {
                    camera.lens = ModelCamera::perspective_lens(curve.at(time)[0]);
                }
            }
            ChannelProperty::HalfHeight => {
                if let Some(camera) = &mut state.camera {
                    camera.lens = ModelCamera::orthographic_lens(curve.at(time)[0]);
                }
            }
            ChannelProperty::Near => {
                if let Some(camera) = &mut state.camera {
                    camera.near = curve.at(time)[0];
                }
            }
            ChannelProperty::Rotation if curve.interpolation == Interpolation::Linear => {
                let (before, after, fraction) = curve.bracket(time);
                let from = unit_rotation(curve.key(before));
                let to = unit_rotation(curve.key(after));
                state.rotation = from.slerp(to, fraction);
            }
            ChannelProperty::Rotation => state.rotation = unit_rotation(&curve.at(time)),
            ChannelProperty::Frame => {
                // A tent function cross-fades between the two nearest frames.
                let frame = curve.at(time)[0];
                for (index, weight) in state.weights.iter_mut().enumerate() {
                    *weight = (1.0 - (frame - index as f64).abs()).max(0.0);
                }
            }
        }
    }
}

impl NodeState {
    fn blend_towards(&mut self, other: &Self, fraction: f64) {
        self.translation = self.translation.lerp(other.translation, fraction);
        self.rotation = self.rotation.slerp(other.rotation, fraction);
        self.scale = self.scale.lerp(other.scale, fraction);
        for (weight, other_weight) in self.weights.iter_mut().zip(&other.weights) {
            *weight += (other_weight - *weight) * fraction;
        }
        // A node cannot be half visible, so it follows the clip that counts for more.
        if fraction >= 0.5 {
            self.is_visible = other.is_visible;
        }
        if let (Some(camera), Some(other_camera)) = (&mut self.camera, &other.camera) {
            camera.blend_towards(other_camera, fraction);
        }
    }

    fn to_matrix(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(
            invertible_scale(self.scale),
            self.rotation,
            self.translation,
        )
    }
}

impl Rigging {
    /// The clips that a `clip` or `blend_clip` setting selects.
    pub fn selected_clips(&self, pick: Option<&ItemSelector>) -> &[Clip] {
        match pick {
            Some(pick) => pick.select(&self.clips, |clip| clip.name.as_ref()),
            None => &[],
        }
    }

    pub fn rest_pose(&self) -> NodePoses {
        self.forward_kinematics(self.sample(&[], 0.0))
    }

    /// The pose that an object's settings give once its clips have played for `elapsed` seconds.
    pub fn animated_pose(&self, settings: &look::Object, elapsed: f64) -> NodePoses {
        let time = settings.scrub.unwrap_or(elapsed);
        let play = |pick: Option<&ItemSelector>| {
            let clips = self.selected_clips(pick);
            self.sample(clips, settings.repeat.local_time(time, duration_of(clips)))
        };
        let mut local = play(settings.clip.as_ref());
        if settings.blend > 0.0 {
            let blend_targets = play(settings.blend_clip.as_ref());
            for (state, target) in local.iter_mut().zip(&blend_targets) {
                state.blend_towards(target, settings.blend);
            }
        }
        self.forward_kinematics(local)
    }

    /// The state of each node at `time` in `clips`.
    pub(super) fn sample(&self, clips: &[Clip], time: f64) -> Vec<NodeState> {
        let mut local: Vec<NodeState> = self.nodes.iter().map(|node| node.rest.clone()).collect();
        for channel in clips.iter().flat_map(|clip| &clip.channels) {
            channel.apply(time, &mut local[channel.node]);
        }
        for (index, node) in self.nodes.iter().enumerate() {
            if let Some(parent) = node.parent
                && node.is_copy
            {
                local[index].weights = local[parent].weights.clone();
            }
        }
        local
    }

    /// Composes transforms and visibility down the hierarchy. Parents come first, so one pass is
    /// enough.
    pub(super) fn forward_kinematics(&self, local: Vec<NodeState>) -> NodePoses {
        let mut model_from_node: Vec<DAffine3> = Vec::with_capacity(local.len());
        let mut is_shown: Vec<bool> = Vec::with_capacity(local.len());
        for (node, state) in self.nodes.iter().zip(&local) {
            let parent_from_node = node.matrix.unwrap_or_else(|| state.to_matrix());
            let global = match node.parent {
                Some(parent) => model_from_node[parent] * parent_from_node,
                None => parent_from_node,
            };
            model_from_node.push(global);
            let is_parent_shown = node.parent.is_none_or(|parent| is_shown[parent]);
            is_shown.push(state.is_visible && (is_parent_shown || node.has_own_visibility));
        }
        // A target may come after the node that is aimed at it.
        for (index, node) in self.nodes.iter().enumerate() {
            if let Some(target) = node.target {
                let target = model_from_node[target].translation;
                aim_at(&mut model_from_node[index], target);
            }
        }
        NodePoses {
            local,
            model_from_node,
            is_shown,
        }
    }
}
