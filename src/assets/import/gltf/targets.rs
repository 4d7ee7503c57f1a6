//! Finds what an animation channel targets, by its node and path or by a JSON pointer
//! (`KHR_animation_pointer`).

use super::schema::{GltfCamera, GltfNode, GltfRoot, GltfTarget, JsonUint};
use crate::base::diagnostic::Result;
use crate::engine::scene::animation::ChannelProperty;

/// The property that a channel animates, and the file's nodes that have it. Several nodes may
/// share one camera or one mesh.
pub struct ChannelTarget {
    pub nodes: Vec<JsonUint>,
    pub property: ChannelProperty,
}

/// The target as a JSON pointer, in whichever of the two forms the file gives it.
pub fn pointer_to(target: &GltfTarget) -> String {
    match (&target.extensions.animation_pointer, target.node) {
        (Some(extension), _) => extension.pointer.clone(),
        (None, Some(node)) => format!("/nodes/{node}/{}", target.path),
        (None, None) => target.path.clone(),
    }
}

/// What `pointer` points to, or `None` if that property cannot be animated in a drawing.
pub fn resolve(pointer: &str, root: &GltfRoot) -> Result<Option<ChannelTarget>> {
    let segments: Vec<&str> = pointer.split('/').collect();
    let ["", list, index, path @ ..] = &segments[..] else {
        return Ok(None);
    };
    let Ok(index) = index.parse().map(JsonUint) else {
        return Ok(None);
    };
    let (property, nodes) = match *list {
        "nodes" => (node_property(path), vec![index]),
        "meshes" => {
            index.look_up(&root.meshes, "meshes")?;
            // A node's own weights override those of its mesh.
            let follows_mesh = |node: &GltfNode| node.mesh == Some(index) && node.weights.is_none();
            (weight_property(path), nodes_where(root, follows_mesh))
        }
        "cameras" => {
            let camera = index.look_up(&root.cameras, "cameras")?;
            let has_camera = |node: &GltfNode| node.camera == Some(index);
            (camera_property(path, camera), nodes_where(root, has_camera))
        }
        _ => return Ok(None),
    };
    Ok(property.map(|property| ChannelTarget { nodes, property }))
}

fn nodes_where(root: &GltfRoot, accept: impl Fn(&GltfNode) -> bool) -> Vec<JsonUint> {
    (0..root.nodes.len())
        .filter(|&index| accept(&root.nodes[index]))
        .map(JsonUint)
        .collect()
}

fn node_property(path: &[&str]) -> Option<ChannelProperty> {
    match path {
        ["translation"] => Some(ChannelProperty::Translation),
        ["rotation"] => Some(ChannelProperty::Rotation),
        ["scale"] => Some(ChannelProperty::Scale),
        ["extensions", "KHR_node_visibility", "visible"] => Some(ChannelProperty::Visibility),
        _ => weight_property(path),
    }
}

fn weight_property(path: &[&str]) -> Option<ChannelProperty> {
    match path {
        ["weights"] => Some(ChannelProperty::Weights),
        ["weights", index] => index.parse().ok().map(ChannelProperty::Weight),
        _ => None,
    }
}

fn camera_property(path: &[&str], camera: &GltfCamera) -> Option<ChannelProperty> {
    let is_orthographic = camera.orthographic.is_some();
    match path {
        ["perspective", "yfov"] if !is_orthographic => Some(ChannelProperty::FieldOfView),
        ["orthographic", "ymag"] if is_orthographic => Some(ChannelProperty::HalfHeight),
        ["perspective" | "orthographic", "znear"] => Some(ChannelProperty::Near),
        _ => None,
    }
}
