//! The node hierarchy of a glTF file, validated and sorted so that parents precede their children.

use glam::{DAffine3, DMat4};

use super::schema::{GltfCamera, GltfLight, GltfNode, GltfRoot, JsonUint};
use crate::assets::import::checked_coordinate;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::scene::animation::{ModelNode, NodeState, unit_rotation};
use crate::engine::scene::asset::{ModelCamera, ModelLight};

const MAX_NODES: usize = 200_000;

/// A file's nodes in topological order.
pub struct NodeHierarchy {
    pub nodes: Vec<ModelNode>,
    /// For each of the file's nodes, its index in `nodes`.
    sorted_indices: Vec<usize>,
    /// The file's indices of the nodes in its default scene, in ascending order.
    pub scene_nodes: Vec<usize>,
}

impl NodeHierarchy {
    pub fn new(root: &GltfRoot) -> Result<Self> {
        if root.nodes.len() > MAX_NODES {
            return Err(Diagnostic::error(format!(
                "nodes: there are more than the limit of {MAX_NODES}"
            )));
        }
        let parents = find_parents(root)?;
        let order = breadth_first_order(root, &parents);
        let sorted_indices = invert_order(&order, &parents)?;
        let mut nodes = Vec::with_capacity(order.len());
        for &file_index in &order {
            let parent = parents[file_index].map(|parent| sorted_indices[parent]);
            let node = convert_node(&root.nodes[file_index], parent, root)
                .map_err(|error| error.within(format!("nodes[{file_index}]")))?;
            nodes.push(node);
        }
        Ok(Self {
            nodes,
            sorted_indices,
            scene_nodes: default_scene_nodes(root, &order, &parents)?,
        })
    }

    /// The index in [`Self::nodes`] of one of the file's nodes.
    pub fn sorted_index(&self, file_index: JsonUint) -> Result<usize> {
        file_index.look_up(&self.sorted_indices, "nodes").copied()
    }
}

/// The parent of each node. It is an error for a node to have two.
fn find_parents(root: &GltfRoot) -> Result<Vec<Option<usize>>> {
    let mut parents = vec![None; root.nodes.len()];
    for (index, node) in root.nodes.iter().enumerate() {
        for &child in &node.children {
            child
                .look_up(&root.nodes, "nodes")
                .map_err(|error| error.within(format!("nodes[{index}].children")))?;
            if let Some(other) = parents[child.0] {
                return Err(Diagnostic::error(format!(
                    "nodes[{child}]: it is a child of nodes[{other}] and of nodes[{index}], but nodes must form a tree, with no cycle and one parent each"
                )));
            }
            parents[child.0] = Some(index);
        }
    }
    Ok(parents)
}

/// The nodes that can be reached from those without a parent, breadth first.
fn breadth_first_order(root: &GltfRoot, parents: &[Option<usize>]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..parents.len())
        .filter(|&node| parents[node].is_none())
        .collect();
    let mut visited = 0;
    while let Some(&node) = order.get(visited) {
        order.extend(root.nodes[node].children.iter().map(|child| child.0));
        visited += 1;
    }
    order
}

/// The position of each node in `order`. A node is only missing from it if it is in a cycle or
/// below one, which is an error.
fn invert_order(order: &[usize], parents: &[Option<usize>]) -> Result<Vec<usize>> {
    const UNREACHED: usize = usize::MAX;
    let mut positions = vec![UNREACHED; parents.len()];
    for (position, &node) in order.iter().enumerate() {
        positions[node] = position;
    }
    let Some(mut node) = positions.iter().position(|&position| position == UNREACHED) else {
        return Ok(positions);
    };
    // Climbing once for each node in the file is sure to end within the cycle.
    for _ in 0..parents.len() {
        node = parents[node].unwrap_or(node);
    }
    Err(Diagnostic::error(format!(
        "nodes[{node}]: it is its own ancestor, so the nodes form a cycle"
    )))
}

/// The default scene's nodes and their descendants. A file without scenes shows all its nodes.
fn default_scene_nodes(
    root: &GltfRoot,
    order: &[usize],
    parents: &[Option<usize>],
) -> Result<Vec<usize>> {
    let all_nodes = 0..order.len();
    if root.scenes.is_empty() {
        return Ok(all_nodes.collect());
    }
    let scene = root
        .scene
        .unwrap_or_default()
        .look_up(&root.scenes, "scenes")
        .map_err(|error| error.within("scene"))?;
    let mut is_shown = vec![false; order.len()];
    for &node in &scene.nodes {
        node.look_up(&root.nodes, "nodes")
            .map_err(|error| error.within("scenes"))?;
        is_shown[node.0] = true;
    }
    // Parents come before their children, so one pass spreads the flag down the tree.
    for &node in order {
        if let Some(parent) = parents[node] {
            is_shown[node] |= is_shown[parent];
        }
    }
    Ok(all_nodes.filter(|&node| is_shown[node]).collect())
}

/// A node in its rest pose.
fn convert_node(node: &GltfNode, parent: Option<usize>, root: &GltfRoot) -> Result<ModelNode> {
    let scale = node.scale.unwrap_or([1.0; 3]);
    let matrix_entries = node.matrix.iter().flatten();
    for &number in matrix_entries.chain(&node.translation).chain(&scale) {
        checked_coordinate(number)?;
    }
    let camera = node.camera.and_then(|index| root.cameras.get(index.0));
    let light_index = node.extensions.punctual.light;
    let light = light_index.and_then(|index| root.extensions.punctual.lights.get(index.0));
    let rest = NodeState {
        translation: node.translation.into(),
        rotation: unit_rotation(&node.rotation),
        scale: scale.into(),
        weights: morph_weights(node, root)?,
        is_visible: node.extensions.visibility.visible.unwrap_or(true),
        camera: camera.map(convert_camera),
        light: light.map(convert_light),
    };
    let matrix = node
        .matrix
        .map(|columns| DAffine3::from_mat4(DMat4::from_cols_array(&columns)));
    Ok(ModelNode {
        parent,
        rest,
        matrix,
        ..ModelNode::default()
    })
}

/// A camera's projection. Only the view's height is read, since the output decides the aspect.
fn convert_camera(camera: &GltfCamera) -> ModelCamera {
    const DEFAULT_FOV_RADIANS: f64 = 1.0;
    if let Some(frustum) = &camera.orthographic {
        return ModelCamera {
            lens: ModelCamera::orthographic_lens(frustum.ymag),
            near: frustum.znear,
        };
    }
    let frustum = camera.perspective.as_ref();
    let fov_radians = frustum.map_or(DEFAULT_FOV_RADIANS, |frustum| frustum.yfov);
    ModelCamera {
        lens: ModelCamera::perspective_lens(fov_radians),
        near: frustum.map_or(0.0, |frustum| frustum.znear),
    }
}

fn convert_light(light: &GltfLight) -> ModelLight {
    ModelLight {
        is_directional: light.r#type == "directional",
        intensity: light.intensity.unwrap_or(1.0).max(0.0),
    }
}

/// The rest weight of each morph target of the node's mesh. The node's weights override the mesh's.
fn morph_weights(node: &GltfNode, root: &GltfRoot) -> Result<Vec<f64>> {
    let Some(mesh) = node.mesh else {
        return Ok(Vec::new());
    };
    let mesh = mesh.look_up(&root.meshes, "meshes")?;
    let target_count = mesh
        .primitives
        .iter()
        .map(|primitive| primitive.targets.len())
        .max()
        .unwrap_or_default();
    let mut weights = node.weights.as_ref().unwrap_or(&mesh.weights).clone();
    weights.resize(target_count, 0.0);
    Ok(weights)
}
