//! The skins and the animations of a glTF file.

use glam::{DAffine3, DMat4};

use super::data::Data;
use super::schema::{self, Animation, Skin};
use super::tree::Tree;
use crate::assets::import::UniqueNames;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{Curve, Interpolation};
use crate::engine::scene::animation::{Channel, Clip, Node, Property, unit_rotation};

pub fn skin(skin: &Skin, tree: &Tree, data: &Data) -> Result<Vec<(usize, DAffine3)>> {
    let matrices = match skin.inverse_bind_matrices {
        Some(accessor) => {
            let values = data.accessor(accessor)?.of_width(&[16])?.finite()?;
            values
                .items()
                .map(|item| DAffine3::from_mat4(DMat4::from_cols_slice(item)))
                .collect()
        }
        None => vec![DAffine3::IDENTITY; skin.joints.len()],
    };
    if matrices.len() < skin.joints.len() {
        return Err(Diagnostic::error(format!(
            "it has {} joints, but {} inverse bind matrices",
            skin.joints.len(),
            matrices.len()
        )));
    }
    skin.joints
        .iter()
        .zip(matrices)
        .map(|(&joint, matrix)| Ok((tree.place(joint)?, matrix)))
        .collect()
}

pub fn clip(
    animation: &Animation,
    names: &mut UniqueNames,
    tree: &mut Tree,
    data: &Data,
) -> Result<Clip> {
    let name = (!animation.name.trim().is_empty()).then(|| names.take(&animation.name));
    let mut clip = Clip {
        name,
        seconds: 0.0,
        channels: Vec::new(),
    };
    for (index, channel) in animation.channels.iter().enumerate() {
        add_channel(channel, animation, tree, data, &mut clip)
            .map_err(|error| error.within(format!("channels[{index}]")))?;
    }
    Ok(clip)
}

/// One that moves something else than a node still counts towards the clip's length.
fn add_channel(
    channel: &schema::Channel,
    animation: &Animation,
    tree: &mut Tree,
    data: &Data,
    clip: &mut Clip,
) -> Result<()> {
    let keyframes = channel.sampler.of(&animation.samplers, "samplers")?;
    let times = data
        .accessor(keyframes.input)?
        .of_width(&[1])?
        .finite()?
        .numbers;
    if times.is_empty() || !times.is_sorted() {
        return Err(Diagnostic::error(
            "it needs at least one key, and their times must rise",
        ));
    }
    clip.seconds = clip.seconds.max(times[times.len() - 1]);
    let Some(node) = channel
        .target
        .node
        .map(|node| tree.place(node))
        .transpose()?
    else {
        return Ok(());
    };
    let (property, width) = match channel.target.path.as_str() {
        "translation" => (Property::Translation, 3),
        "rotation" => (Property::Rotation, 4),
        "scale" => (Property::Scale, 3),
        "weights" if let count @ 1.. = tree.nodes[node].rest.weights.len() => {
            (Property::Weights, count)
        }
        _ => return Ok(()),
    };
    let (values, interpolation) = (
        data.accessor(keyframes.output)?.finite()?.numbers,
        keyframes.interpolation,
    );
    let wanted = times.len()
        * width
        * if interpolation == Interpolation::CubicSpline {
            3
        } else {
            1
        };
    if values.len() != wanted {
        return Err(Diagnostic::error(format!(
            "its {} keys need {wanted} numbers, and it has {}",
            times.len(),
            values.len()
        )));
    }
    if property != Property::Weights {
        decompose(&mut tree.nodes[node]);
    }
    clip.channels.push(Channel {
        node,
        property,
        curve: Curve {
            times,
            values,
            interpolation,
        },
    });
    Ok(())
}

/// glTF forbids a matrix on a node that moves, but exporters write them.
fn decompose(Node { matrix, rest, .. }: &mut Node) {
    if let Some(matrix) = matrix.take_if(|matrix| matrix.matrix3.determinant().is_normal()) {
        let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
        (rest.scale, rest.rotation, rest.translation) =
            (scale, unit_rotation(&rotation.to_array()), translation);
    }
}
