//! Converts the skins and the animations of a glTF file.

use glam::{DAffine3, DMat4};

use super::buffers::GltfBuffers;
use super::hierarchy::NodeHierarchy;
use super::schema::{GltfAnimation, GltfChannel, GltfKeyframes, GltfSkin, JsonUint};
use super::targets::{self, ChannelTarget};
use crate::assets::import::ImportContext;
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
    context: &mut ImportContext,
) -> Result<Clip> {
    let is_named = !animation.name.trim().is_empty();
    let mut clip = Clip {
        name: is_named.then(|| clip_names.claim(&animation.name)),
        seconds: 0.0,
        channels: Vec::new(),
    };
    for (index, channel) in animation.channels.iter().enumerate() {
        add_channel(channel, animation, hierarchy, buffers, &mut clip, context)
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
    context: &mut ImportContext,
) -> Result<()> {
    let sampler = channel.sampler.look_up(&animation.samplers, "samplers")?;
    let times = read_key_times(sampler.input, buffers)?;
    clip.seconds = clip.seconds.max(times[times.len() - 1]);

    let pointer = targets::pointer_to(&channel.target);
    let Some(ChannelTarget { nodes, property }) = targets::resolve(&pointer, buffers.root)? else {
        context.leave_out("animation of", &pointer);
        return Ok(());
    };
    for file_index in nodes {
        let node = hierarchy.sorted_index(file_index)?;
        let Some(width) = numbers_per_value(property, &hierarchy.nodes[node]) else {
            context.leave_out("animation of", &pointer);
            continue;
        };
        let mut curve = read_curve(sampler, width, buffers)?;
        match property {
            ChannelProperty::Translation | ChannelProperty::Rotation | ChannelProperty::Scale => {
                decompose_matrix(&mut hierarchy.nodes[node]);
            }
            // glTF demands steps for a boolean, and linear is what a sampler has by default.
            ChannelProperty::Visibility if curve.interpolation == Interpolation::Linear => {
                curve.interpolation = Interpolation::Step;
            }
            _ => {}
        }
        clip.channels.push(Channel {
            node,
            property,
            curve,
        });
    }
    Ok(())
}

/// How many numbers make one value of a node's property. `None` if the node lacks that property.
fn numbers_per_value(property: ChannelProperty, node: &ModelNode) -> Option<usize> {
    let morph_target_count = node.rest.weights.len();
    match property {
        ChannelProperty::Translation | ChannelProperty::Scale => Some(3),
        ChannelProperty::Rotation => Some(4),
        ChannelProperty::Weights => (morph_target_count > 0).then_some(morph_target_count),
        ChannelProperty::Weight(index) => (index < morph_target_count).then_some(1),
        ChannelProperty::Visibility
        | ChannelProperty::FieldOfView
        | ChannelProperty::HalfHeight
        | ChannelProperty::Near
        | ChannelProperty::Frame => Some(1),
    }
}

/// Reads a sampler's keys. Each of its values must have `width` numbers.
fn read_curve(
    sampler: &GltfKeyframes,
    width: usize,
    buffers: &GltfBuffers,
) -> Result<KeyframeCurve> {
    let times = read_key_times(sampler.input, buffers)?;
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
    Ok(KeyframeCurve {
        times,
        values,
        interpolation,
    })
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
