//! The nodes of a glTF file, put in an order in which parents come first.

use glam::{DAffine3, DMat4};

use super::schema::{self, Root, Whole};
use crate::assets::import::checked_coordinate;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::scene::animation::{Node, Transform, unit_rotation};

const MAX_NODES: usize = 200_000;

pub struct Tree {
    pub nodes: Vec<Node>,
    /// For each of the file's nodes, its index in `nodes`.
    places: Vec<usize>,
    /// The file's numbers of the nodes in its default scene, in order.
    pub in_scene: Vec<usize>,
}

impl Tree {
    pub fn new(root: &Root) -> Result<Self> {
        if root.nodes.len() > MAX_NODES {
            return Err(Diagnostic::error(format!(
                "nodes: there are more than the limit of {MAX_NODES}"
            )));
        }
        let parents = parents(root)?;
        let mut order: Vec<usize> = (0..parents.len())
            .filter(|&node| parents[node].is_none())
            .collect();
        let mut places = vec![usize::MAX; parents.len()];
        let mut next = 0;
        while let Some(&node) = order.get(next) {
            order.extend(root.nodes[node].children.iter().map(|child| child.0));
            (places[node], next) = (next, next + 1);
        }
        // No walk from a root reaches a cycle, or what hangs from one.
        if let Some(lost) = places.iter().position(|&place| place == usize::MAX) {
            let within = (0..parents.len()).fold(lost, |node, _| parents[node].unwrap_or(node));
            return Err(cycle_at(within));
        }
        let node = |&index: &usize| {
            let (parent, node) = (
                parents[index].map(|parent| places[parent]),
                &root.nodes[index],
            );
            resting(node, root)
                .map(|node| Node { parent, ..node })
                .map_err(|error| error.within(format!("nodes[{index}]")))
        };
        let nodes = order.iter().map(node).collect::<Result<_>>()?;
        Ok(Self {
            in_scene: in_scene(root, &order, &parents)?,
            nodes,
            places,
        })
    }

    pub fn place(&self, node: Whole) -> Result<usize> {
        node.of(&self.places, "nodes").copied()
    }
}

fn cycle_at(node: usize) -> Diagnostic {
    Diagnostic::error(format!(
        "nodes[{node}]: it is its own ancestor, so the nodes form a cycle"
    ))
}

fn parents(root: &Root) -> Result<Vec<Option<usize>>> {
    let mut parents: Vec<Option<usize>> = vec![None; root.nodes.len()];
    for (index, node) in root.nodes.iter().enumerate() {
        for &child in &node.children {
            child
                .of(&root.nodes, "nodes")
                .map_err(|error| error.within(format!("nodes[{index}].children")))?;
            if let Some(other) = parents[child.0].replace(index) {
                return Err(Diagnostic::error(format!(
                    "nodes[{}]: it is a child of nodes[{other}] and of nodes[{index}], but nodes must form a tree, with no cycle and one parent each",
                    child.0
                )));
            }
        }
    }
    Ok(parents)
}

/// A file without scenes shows all its nodes.
fn in_scene(root: &Root, order: &[usize], parents: &[Option<usize>]) -> Result<Vec<usize>> {
    let mut is_shown = vec![root.scenes.is_empty(); order.len()];
    if !root.scenes.is_empty() {
        for &node in &root
            .scene
            .unwrap_or_default()
            .of(&root.scenes, "scenes")
            .map_err(|error| error.within("scene"))?
            .nodes
        {
            node.of(&root.nodes, "nodes")
                .map_err(|error| error.within("scenes"))?;
            is_shown[node.0] = true;
        }
    }
    order
        .iter()
        .for_each(|&node| is_shown[node] |= parents[node].is_some_and(|parent| is_shown[parent]));
    Ok((0..order.len()).filter(|&node| is_shown[node]).collect())
}

fn resting(node: &schema::Node, root: &Root) -> Result<Node> {
    let scale = node.scale.unwrap_or([1.0; 3]);
    let numbers = node
        .matrix
        .iter()
        .flatten()
        .chain(&node.translation)
        .chain(&scale);
    numbers
        .copied()
        .try_for_each(|number| checked_coordinate(number).map(drop))?;
    let mut weights = Vec::new();
    if let Some(mesh) = node
        .mesh
        .map(|mesh| mesh.of(&root.meshes, "meshes"))
        .transpose()?
    {
        weights.clone_from(node.weights.as_ref().unwrap_or(&mesh.weights));
        weights.resize(
            mesh.primitives
                .iter()
                .map(|primitive| primitive.targets.len())
                .max()
                .unwrap_or_default(),
            0.0,
        );
    }
    let matrix = node
        .matrix
        .map(|matrix| DAffine3::from_mat4(DMat4::from_cols_array(&matrix)));
    let rest = Transform {
        translation: node.translation.into(),
        rotation: unit_rotation(&node.rotation),
        scale: scale.into(),
        weights,
    };
    Ok(Node {
        parent: None,
        rest,
        matrix,
    })
}
