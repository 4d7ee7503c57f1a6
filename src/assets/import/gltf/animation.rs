//! Converts the skins and the animations of a glTF file.

use glam::{DAffine3, DMat4};

use super::buffers::GltfBuffers;
use super::hierarchy::NodeHierarchy;
use super::schema::{GltfAnimation, GltfChannel, GltfSkin, JsonUint};
use crate::assets::import::names::UniqueNames;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{Interpolation, KeyframeCurve};
use crate::engine::scene::animation::{Channel, ChannelProperty, Clip, ModelNode, unit_rotation};

/// Reads a skin: the node and the inverse bind matrix of each joint.
pub fn read_skin(
    skin: &GltfSkin,
    hierarchy: &NodeHierarchy,
    buffers: &GltfBuffers,
) -> Result<Vec<(usize, DAffine3)>> {
    let inverse_binds = match skin.inverse_bind_matrices {
        Some(accessor) => buffers
            .read_accessor(accessor)?
            .require_shape(&[16], None)?
            .items()
            .map(|columns| DAffine3::from_mat4(DMat4::from_cols_slice(columns)))
            .collect(),
        None => vec![DAffine3::IDENTITY; skin.joints.len()],
    };
    if inverse_binds.len() < skin.joints.len() {
        return Err(Diagnostic::error(format!(
            "it has {} joints, but {} inverse bind matrices",
            skin.joints.len(),
            inverse_binds.len()
        )));
    }
    let mut joints = Vec::with_capacity(skin.joints.len());
    for (&joint, inverse_bind) in skin.joints.iter().zip(inverse_binds) {
        joints.push((hierarchy.sorted_index(joint)?, inverse_bind));
    }
    Ok(joints)
}

/// Reads an animation as a clip. The matrices of the nodes that it moves are decomposed.
pub fn read_clip(
    animation: &GltfAnimation,
    clip_names: &mut UniqueNames,
    hierarchy: &mut NodeHierarchy,
    buffers: &GltfBuffers,
) -> Result<Clip> {
    let is_named = !animation.name.trim().is_empty();
    let mut clip = Clip {
        name: is_named.then(|| clip_names.claim(&animation.name)),
        seconds: 0.0,
        channels: Vec::new(),
    };
    for (index, channel) in animation.channels.iter().enumerate() {
        add_channel(channel, animation, hierarchy, buffers, &mut clip)
            .map_err(|error| error.within(format!("channels[{index}]")))?;
    }
    Ok(clip)
}

/// Adds a channel to `clip`. A channel with an unsupported target only counts towards its length.
fn add_channel(
    channel: &GltfChannel,
    animation: &GltfAnimation,
    hierarchy: &mut NodeHierarchy,
    buffers: &GltfBuffers,
    clip: &mut Clip,
) -> Result<()> {
    let sampler = channel.sampler.look_up(&animation.samplers, "samplers")?;
    let times = read_key_times(sampler.input, buffers)?;
    clip.seconds = clip.seconds.max(times[times.len() - 1]);

    let Some(target_node) = channel.target.node else {
        return Ok(());
    };
    let node = hierarchy.sorted_index(target_node)?;
    let morph_target_count = hierarchy.nodes[node].rest.weights.len();
    let (property, width) = match channel.target.path.as_str() {
        "translation" => (ChannelProperty::Translation, 3),
        "rotation" => (ChannelProperty::Rotation, 4),
        "scale" => (ChannelProperty::Scale, 3),
        "weights" if morph_target_count > 0 => (ChannelProperty::Weights, morph_target_count),
        _ => return Ok(()),
    };

    let values = buffers
        .read_accessor(sampler.output)?
        .require_finite()?
        .numbers;
    let interpolation = sampler.interpolation;
    // A cubic spline's key has a tangent on each side of its value.
    let is_spline = interpolation == Interpolation::CubicSpline;
    let items_per_key = if is_spline { 3 } else { 1 };
    let expected = times.len() * width * items_per_key;
    if values.len() != expected {
        return Err(Diagnostic::error(format!(
            "its {} keys need {expected} numbers, and it has {}",
            times.len(),
            values.len()
        )));
    }

    if property != ChannelProperty::Weights {
        decompose_matrix(&mut hierarchy.nodes[node]);
    }
    clip.channels.push(Channel {
        node,
        property,
        curve: KeyframeCurve {
            times,
            values,
            interpolation,
        },
    });
    Ok(())
}

/// Reads the times of a channel's keys, in seconds. There is at least one.
fn read_key_times(accessor: JsonUint, buffers: &GltfBuffers) -> Result<Vec<f64>> {
    let values = buffers.read_accessor(accessor)?;
    let times = values.require_shape(&[1], None)?.numbers;
    if times.is_empty() || !times.is_sorted() {
        return Err(Diagnostic::error(
            "it needs at least one key, and their times must rise",
        ));
    }
    Ok(times)
}

/// Replaces a node's matrix with a translation, rotation and scale, unless it is singular.
/// glTF forbids a matrix on an animated node, but exporters write them.
fn decompose_matrix(node: &mut ModelNode) {
    let Some(matrix) = node.matrix else {
        return;
    };
    if !matrix.matrix3.determinant().is_normal() {
        return;
    }
    let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
    node.matrix = None;
    node.rest.scale = scale;
    node.rest.rotation = unit_rotation(&rotation.to_array());
    node.rest.translation = translation;
}
