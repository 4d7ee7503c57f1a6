//! Converts the skin and the blend shapes of an FBX mesh.
//!
//! A skin has a *cluster* for each joint. A blend *channel* has one weight, and passes through one or
//! more shapes as that rises. Each shape becomes a morph target.

use glam::DAffine3;

use super::nodes::index_of;
use super::{check_numbers, matrix, vector};
use crate::base::diagnostic::Result;
use crate::engine::scene::asset::MorphTarget;

/// The most joints that move one vertex. The weakest are dropped.
const MAX_INFLUENCES: usize = 16;

/// The skin that deforms a mesh. ufbx too uses only the first.
pub fn skin_of(mesh: &ufbx::Mesh) -> Option<&ufbx::SkinDeformer> {
    let skin: &ufbx::SkinDeformer = mesh.skin_deformers.first()?;
    let is_usable = skin.max_weights_per_vertex > 0 && skin.clusters.len() < usize::from(u16::MAX);
    is_usable.then_some(skin)
}

/// The node and the inverse bind matrix of each cluster. A last joint is the mesh's own `node`, which
/// holds the vertices that have no weights.
pub fn joints(skin: &ufbx::SkinDeformer, node: &ufbx::Node) -> Result<Vec<(usize, DAffine3)>> {
    let unskinned = (index_of(node), matrix(&node.geometry_to_node));
    let mut joints = Vec::new();
    for cluster in &skin.clusters {
        let inverse_bind = matrix(&cluster.geometry_to_bone);
        check_numbers(inverse_bind.to_cols_array())?;
        joints.push(
            cluster
                .bone_node
                .as_deref()
                .map_or(unskinned, |bone| (index_of(bone), inverse_bind)),
        );
    }
    joints.push(unskinned);
    Ok(joints)
}

/// The same number of joints for each vertex, with weights that add up to 1. Empty without a skin.
pub fn influences(mesh: &ufbx::Mesh) -> Vec<(u16, f32)> {
    let Some(skin) = skin_of(mesh) else {
        return Vec::new();
    };
    let slot_count = skin.max_weights_per_vertex.min(MAX_INFLUENCES);
    let mut influences = vec![(0, 0.0); slot_count * mesh.vertices.len()];
    for (vertex, slots) in influences.chunks_exact_mut(slot_count).enumerate() {
        // ufbx sorts each vertex's weights from the strongest.
        let weights = skin.vertices.get(vertex).map_or(&[][..], |it| {
            &skin.weights.as_ref()[it.weight_begin as usize..]
                [..slot_count.min(it.num_weights as usize)]
        });
        let total: f64 = weights.iter().map(|it| it.weight).sum();
        if !total.is_normal() {
            slots[0] = (skin.clusters.len() as u16, 1.0);
            continue;
        }
        for (slot, it) in slots.iter_mut().zip(weights) {
            *slot = (it.cluster_index as u16, (it.weight / total) as f32);
        }
    }
    influences
}

/// A mesh's blend channels, in the order of their morph targets.
pub fn channels(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::BlendChannel> {
    mesh.blend_deformers
        .iter()
        .flat_map(|deformer| &deformer.channels)
}

pub fn morph_targets(mesh: &ufbx::Mesh) -> Result<Vec<MorphTarget>> {
    let mut targets = Vec::new();
    for key in channels(mesh).flat_map(|channel| channel.keyframes.iter()) {
        let shape = &key.shape;
        let mut target = MorphTarget::new();
        for (index, (&vertex, &offset)) in shape
            .offset_vertices
            .iter()
            .zip(shape.position_offsets.iter())
            .enumerate()
        {
            let offset = vector(offset) * shape.offset_weights.get(index).unwrap_or(&1.0);
            check_numbers(offset.to_array())?;
            if (vertex as usize) < mesh.vertices.len() {
                target.push((vertex, offset.as_vec3()));
            }
        }
        targets.push(target);
    }
    Ok(targets)
}

pub fn rest_weights(mesh: &ufbx::Mesh) -> Vec<f64> {
    channels(mesh)
        .flat_map(|channel| shape_weights(channel, channel.weight))
        .collect()
}

/// The weight of each of a channel's shapes, when the channel has `weight`.
///
/// Each shape is in full at its target weight, and the mesh itself at 0. The two on either side of `weight`
/// are mixed. Past the ends, the last two are extrapolated.
pub fn shape_weights(channel: &ufbx::BlendChannel, weight: f64) -> Vec<f64> {
    let mut weights = vec![0.0; channel.keyframes.len()];
    let shapes = channel.keyframes.iter().enumerate();
    let mut stops: Vec<(f64, Option<usize>)> = shapes
        .map(|(index, key)| (key.target_weight, Some(index)))
        .collect();
    if stops.is_empty() {
        return weights;
    }
    stops.push((0.0, None));
    stops.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    let above = stops
        .partition_point(|&(target, _)| target < weight)
        .clamp(1, stops.len() - 1);
    let (low_target, low_shape) = stops[above - 1];
    let (high_target, high_shape) = stops[above];
    let fraction = (weight - low_target) / (high_target - low_target);
    for (shape, weight) in [(low_shape, 1.0 - fraction), (high_shape, fraction)] {
        if let Some(shape) = shape
            && weight.is_finite()
        {
            weights[shape] = weight;
        }
    }
    weights
}
