//! Converts the nodes of an FBX file, with the meshes, cameras and lights on them.
//!
//! A node keeps the index that ufbx gives it, in whose list parents come before their children.

use std::collections::BTreeMap;

use glam::DAffine3;

use super::{check_numbers, deformers, matrix, meshes, rotation, vector};
use crate::assets::import::ImportContext;
use crate::assets::import::names::UniqueNames;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::mesh::MAX_TRIANGLES;
use crate::engine::scene::animation::{ModelNode, NodeState, unit_rotation};
use crate::engine::scene::asset::{
    MAX_PARTS, ModelAsset, ModelCamera, ModelLight, NodeAttachment, PartInstance,
};

pub fn index_of(node: &ufbx::Node) -> usize {
    node.element.typed_id as usize
}

/// The node as the file has it. To pass on a node's scale to only some of its children, ufbx moves the
/// scale, with the node's mesh, camera, light or joint, to an unnamed helper below it.
fn without_helper(node: &ufbx::Node) -> &ufbx::Node {
    match &node.parent {
        Some(parent) if node.is_scale_helper => parent,
        _ => node,
    }
}

/// The height in metres of an orthographic camera's view. Blender gives the size in the units of the
/// camera's node, and other programs in those of the file.
pub fn orthographic_height(scene: &ufbx::Scene, camera: &ufbx::Camera) -> f64 {
    let unit = match camera.element.instances.first() {
        Some(node) if scene.metadata.exporter == ufbx::Exporter::BlenderBinary => {
            matrix(&node.node_to_world).matrix3.x_axis.length()
        }
        _ => unit_length(scene),
    };
    unit * view_height(scene, camera.orthographic_size)
}

/// For each node, whether it is in one of the coarser models of a group of levels of detail.
fn coarse_levels(scene: &ufbx::Scene) -> Vec<bool> {
    let mut is_coarse = vec![false; scene.nodes.len()];
    for node in &scene.nodes {
        let has_levels = node.attrib_type == ufbx::ElementType::LodGroup;
        for (level, child) in node.children.iter().enumerate() {
            is_coarse[index_of(child)] = is_coarse[index_of(node)] || (has_levels && level > 0);
        }
    }
    is_coarse
}

/// The length in metres of one of the file's units, which ufbx puts in the root's scale.
fn unit_length(scene: &ufbx::Scene) -> f64 {
    scene.root_node.local_transform.scale.x.abs()
}

/// An asset with the file's nodes and all that they hold, but without clips and patches.
pub fn read(scene: &ufbx::Scene, context: &mut ImportContext) -> Result<ModelAsset> {
    let mut builder = FbxSceneBuilder::default();
    let within = |node: &ufbx::Node| format!("node {:?}", &*node.element.name);
    for node in &scene.nodes {
        let converted = convert_node(scene, node).map_err(|error| error.within(within(node)))?;
        builder.asset.rigging.nodes.push(converted);
    }
    let mut other_nodes = Vec::new();
    for (node, is_coarse) in scene.nodes.iter().zip(coarse_levels(scene)) {
        if is_coarse {
            context.leave_out("coarser levels of detail", &node.element.name);
            continue;
        }
        builder.add_devices(node);
        match node
            .mesh
            .as_deref()
            .filter(|mesh| mesh.num_triangles + mesh.num_line_faces > 0)
        {
            Some(mesh) => builder
                .add_part(node, mesh)
                .map_err(|error| error.within(within(node)))?,
            None => other_nodes.push(node),
        }
    }
    // These come last, so that a part keeps a name that both have.
    for node in other_nodes {
        let is_named_by_part = node
            .scale_helper
            .as_ref()
            .is_some_and(|helper| helper.mesh.is_some());
        if !node.element.name.trim().is_empty() && !is_named_by_part {
            let name = builder.part_names.claim(&node.element.name);
            builder.asset.rigging.nodes[index_of(node)].name = Some(name);
        }
    }
    Ok(builder.asset)
}

fn convert_node(scene: &ufbx::Scene, node: &ufbx::Node) -> Result<ModelNode> {
    check_numbers(matrix(&node.node_to_parent).to_cols_array())?;
    let transform = node.local_transform;
    let rest = NodeState {
        translation: vector(transform.translation),
        rotation: unit_rotation(&rotation(transform.rotation).to_array()),
        scale: vector(transform.scale),
        weights: node
            .mesh
            .as_deref()
            .map(deformers::rest_weights)
            .unwrap_or_default(),
        is_visible: is_visibility_ignored(node) || node.visible,
        camera: node.camera.as_deref().map(|it| convert_camera(scene, it)),
        light: node.light.as_deref().map(convert_light),
    };
    let inheritance = ufbx::find_prop(&node.element.props, "Visibility Inheritance");
    Ok(ModelNode {
        parent: node.parent.as_deref().map(index_of),
        rest,
        has_own_visibility: inheritance.is_some_and(|it| it.value_int == 0),
        target: target_of(node),
        ..ModelNode::default()
    })
}

/// The node that a camera or a light looks at, as Maya's "camera and aim" and 3ds Max's target cameras do.
fn target_of(node: &ufbx::Node) -> Option<usize> {
    if node.camera.is_none() && node.light.is_none() {
        return None;
    }
    let mut connections = without_helper(node).element.connections_dst.iter();
    let to_target = connections
        .find(|it| it.dst_prop == "LookAtProperty" && it.src.type_ == ufbx::ElementType::Node)?;
    Some(to_target.src.typed_id as usize)
}

/// Riggers hide joints so that they are not drawn, which does not hide what they hold.
pub fn is_visibility_ignored(node: &ufbx::Node) -> bool {
    node.scale_helper.as_deref().unwrap_or(node).bone.is_some()
}

/// The height of a camera's view, from its `size` as an angle, a tangent or a length.
///
/// Blender always writes that the lens fits the picture's width, although by default it fits the longer
/// side. So in an upright picture, the stated width is really the height.
pub fn view_height(scene: &ufbx::Scene, size: ufbx::Vec2) -> f64 {
    match scene.metadata.exporter {
        ufbx::Exporter::BlenderBinary => size.x.min(size.y),
        _ => size.y,
    }
}

fn convert_camera(scene: &ufbx::Scene, camera: &ufbx::Camera) -> ModelCamera {
    let or_one = |number: f64| if number.is_finite() { number } else { 1.0 };
    let lens = match camera.projection_mode {
        ufbx::ProjectionMode::Perspective => ModelCamera::perspective_lens(or_one(
            view_height(scene, camera.field_of_view_deg).to_radians(),
        )),
        ufbx::ProjectionMode::Orthographic => {
            ModelCamera::orthographic_lens(or_one(orthographic_height(scene, camera) / 2.0))
        }
    };
    ModelCamera {
        lens,
        near: or_one(camera.near_plane) * unit_length(scene),
    }
}

fn convert_light(light: &ufbx::Light) -> ModelLight {
    ModelLight {
        is_directional: light.type_ == ufbx::LightType::Directional,
        intensity: if light.cast_light {
            light.intensity.max(0.0)
        } else {
            0.0
        },
    }
}

#[derive(Default)]
struct FbxSceneBuilder {
    asset: ModelAsset,
    /// The asset's mesh for each of the file's meshes and each list of patches that a node gives it.
    loaded_meshes: BTreeMap<(u32, Vec<u32>), usize>,
    part_names: UniqueNames,
    camera_names: UniqueNames,
    light_names: UniqueNames,
    /// The triangles of all the parts so far.
    triangle_count: usize,
}

impl FbxSceneBuilder {
    fn add_devices(&mut self, node: &ufbx::Node) {
        let attach = |names: &mut UniqueNames, fallback: &str| NodeAttachment {
            name: names.claim(name_or(node, fallback)),
            node: index_of(node),
        };
        let rigging = &mut self.asset.rigging;
        if node.camera.is_some() {
            rigging
                .cameras
                .push(attach(&mut self.camera_names, "camera"));
        }
        if node.light.is_some() {
            rigging.lights.push(attach(&mut self.light_names, "light"));
        }
    }

    fn add_part(&mut self, node: &ufbx::Node, mesh: &ufbx::Mesh) -> Result<()> {
        self.triangle_count += mesh.num_triangles;
        if self.asset.instances.len() >= MAX_PARTS || self.triangle_count > MAX_TRIANGLES {
            return Err(Diagnostic::error(format!(
                "loading this takes the scene over the limit of {MAX_PARTS} parts or {MAX_TRIANGLES} triangles"
            )));
        }
        // Patch 0 is for the faces without a material.
        let patches: Vec<u32> = node
            .materials
            .iter()
            .map(|it| it.element.typed_id + 1)
            .collect();
        let key = (mesh.element.typed_id, patches);
        if !self.loaded_meshes.contains_key(&key) {
            self.loaded_meshes
                .insert(key.clone(), self.asset.meshes.len());
            self.asset.meshes.push(meshes::read(mesh, &node.materials)?);
        }

        let mut skin = None;
        if let Some(deformer) = deformers::skin_of(mesh) {
            skin = Some(self.asset.rigging.skins.len());
            self.asset
                .rigging
                .skins
                .push(deformers::joints(deformer, node)?);
        }
        let instance = PartInstance {
            name: self.part_names.claim(name_or(node, "mesh")),
            mesh: self.loaded_meshes[&key],
            node: self.geometry_node(node)?,
            skin,
        };
        self.asset.instances.push(instance);
        Ok(())
    }

    /// The node that holds a node's mesh. That is a new child if there is a *geometry transform*, which
    /// moves the mesh and not the node's children.
    fn geometry_node(&mut self, node: &ufbx::Node) -> Result<usize> {
        let node_from_geometry = matrix(&node.geometry_to_node);
        if node_from_geometry == DAffine3::IDENTITY {
            return Ok(index_of(node));
        }
        check_numbers(node_from_geometry.to_cols_array())?;
        let nodes = &mut self.asset.rigging.nodes;
        let parent = index_of(node);
        nodes.push(ModelNode {
            parent: Some(parent),
            rest: NodeState {
                weights: nodes[parent].rest.weights.clone(),
                ..NodeState::default()
            },
            matrix: Some(node_from_geometry),
            is_copy: true,
            ..ModelNode::default()
        });
        Ok(nodes.len() - 1)
    }
}

fn name_or<'a>(node: &'a ufbx::Node, fallback: &'a str) -> &'a str {
    match without_helper(node).element.name.trim() {
        "" => fallback,
        name => name,
    }
}
