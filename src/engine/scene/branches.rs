//! The things in a model that scripts can name: its parts, and the named nodes of its file.

use glam::{DAffine3, DVec3};

use super::ModelPart;
use super::animation::NodePoses;
use super::asset::Rigging;
use crate::engine::look::Name;

/// A part or a named node, with all that is below it in the file.
pub struct Branch {
    /// A name that is unique in the model.
    pub name: Name,
    pub node: usize,
    /// The index of the nearest branch that holds this one.
    pub above: Option<usize>,
    /// The index of the part that it is, if it is one.
    pub part: Option<usize>,
    /// Whether it is a part with no other part below it.
    pub is_lone_part: bool,
    /// The bounding box of its parts at rest, in model space. It is inverted if there are none.
    pub extent: [DVec3; 2],
    /// The centre of that box, in the space of its node.
    pub centre_in_node: DVec3,
}

/// The branches of a model, each after the one that holds it. Each part is told which is its own.
pub fn find(parts: &mut [ModelPart], rigging: &Rigging, rest_pose: &NodePoses) -> Vec<Branch> {
    let mut parts_at_node = vec![Vec::new(); rigging.nodes.len()];
    for (index, part) in parts.iter().enumerate() {
        parts_at_node[part.node].push(index);
    }

    let mut branches = Vec::new();
    // For each node, the branch that holds its children.
    let mut holders: Vec<Option<usize>> = Vec::with_capacity(rigging.nodes.len());
    for (index, node) in rigging.nodes.iter().enumerate() {
        let above = node.parent.and_then(|parent| holders[parent]);
        let mut holder = above;
        let mut add = |name: &Name, part: Option<usize>, extent: [DVec3; 2]| {
            branches.push(Branch {
                name: name.clone(),
                node: index,
                above,
                part,
                is_lone_part: part.is_some(),
                extent,
                centre_in_node: DVec3::ZERO,
            });
            branches.len() - 1
        };
        if let Some(name) = &node.name {
            holder = Some(add(name, None, [DVec3::MAX, DVec3::MIN]));
        }
        for &part_index in &parts_at_node[index] {
            let part = &mut parts[part_index];
            part.branch = add(&part.name, Some(part_index), part.extent);
            holder = Some(part.branch);
        }
        holders.push(holder);
    }
    measure(&mut branches, &rest_pose.model_from_node);
    branches
}

/// Extends the box of each branch to the parts below it, and finds its centre.
fn measure(branches: &mut [Branch], model_from_node: &[DAffine3]) {
    for index in (0..branches.len()).rev() {
        let branch = &mut branches[index];
        let [low, high] = branch.extent;
        if low.x > high.x {
            continue;
        }
        let node_from_model = model_from_node[branch.node].inverse();
        let centre = node_from_model.transform_point3(low.midpoint(high));
        if centre.is_finite() {
            branch.centre_in_node = centre;
        }
        if let Some(above) = branch.above {
            let holder = &mut branches[above];
            holder.extent = [holder.extent[0].min(low), holder.extent[1].max(high)];
            holder.is_lone_part = false;
        }
    }
}
