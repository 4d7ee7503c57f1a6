//! Walks a glTF file's default scene, and collects the meshes, cameras and lights on its nodes.

use std::collections::BTreeMap;

use glam::DVec3;

use super::hierarchy::NodeHierarchy;
use super::meshes::MeshReader;
use super::schema::{GltfInstancing, GltfNode, GltfRoot, JsonUint};
use crate::assets::import::names::UniqueNames;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::mesh::MAX_TRIANGLES;
use crate::engine::scene::animation::{ModelNode, NodeState, unit_rotation};
use crate::engine::scene::asset::{MAX_PARTS, ModelAsset, NodeAttachment, PartInstance};

/// Adds the nodes, meshes, instances, cameras and lights to `asset`, which already has the skins.
pub fn add_default_scene(
    asset: &mut ModelAsset,
    mut hierarchy: NodeHierarchy,
    mesh_reader: MeshReader,
) -> Result<()> {
    let scene_nodes = std::mem::take(&mut hierarchy.scene_nodes);
    let mut builder = GltfSceneBuilder {
        root: mesh_reader.root,
        mesh_reader,
        hierarchy,
        asset,
        loaded_meshes: BTreeMap::new(),
        part_names: UniqueNames::default(),
        camera_names: UniqueNames::default(),
        light_names: UniqueNames::default(),
        triangle_count: 0,
    };
    for (done, &file_index) in scene_nodes.iter().enumerate() {
        builder.add_node(file_index)?;
        let context = &builder.mesh_reader.context;
        context.report_progress(done, scene_nodes.len());
    }
    builder.name_other_nodes(&scene_nodes)?;
    builder.asset.rigging.nodes = builder.hierarchy.nodes;
    Ok(())
}

/// The state of the walk. A `file_index` counts the file's nodes, and a `sorted_index` those of
/// the [`NodeHierarchy`].
struct GltfSceneBuilder<'a, 'b> {
    root: &'a GltfRoot,
    mesh_reader: MeshReader<'a>,
    hierarchy: NodeHierarchy,
    asset: &'b mut ModelAsset,
    /// Maps the file's mesh indices to the asset's. Nodes that share a mesh load it once.
    loaded_meshes: BTreeMap<JsonUint, usize>,
    part_names: UniqueNames,
    camera_names: UniqueNames,
    light_names: UniqueNames,
    /// The triangles of all the instances so far.
    triangle_count: usize,
}

impl GltfSceneBuilder<'_, '_> {
    fn add_node(&mut self, file_index: usize) -> Result<()> {
        let node = &self.root.nodes[file_index];
        let sorted_index = self.hierarchy.sorted_index(JsonUint(file_index))?;
        // An error in a mesh names the mesh, not the node.
        let mesh = node.mesh.map(|mesh| self.load_mesh(mesh)).transpose()?;
        let within_node = |error: Diagnostic| error.within(format!("nodes[{file_index}]"));
        self.add_camera(node, sorted_index).map_err(within_node)?;
        self.add_light(node, sorted_index).map_err(within_node)?;
        if let Some(mesh) = mesh {
            self.add_instances(file_index, sorted_index, mesh)
                .map_err(within_node)?;
        }
        Ok(())
    }

    /// Names the nodes that are not parts. It comes last, so that a part keeps a name that both have.
    fn name_other_nodes(&mut self, scene_nodes: &[usize]) -> Result<()> {
        let mut is_part = vec![false; self.hierarchy.nodes.len()];
        for instance in &self.asset.instances {
            is_part[instance.node] = true;
        }
        for &file_index in scene_nodes {
            let node = &self.root.nodes[file_index];
            let index = self.hierarchy.sorted_index(JsonUint(file_index))?;
            // The first copy of an instanced mesh has its node's name.
            let has_copies = node.extensions.instancing.is_some();
            if !is_part[index] && !has_copies && !node.name.trim().is_empty() {
                self.hierarchy.nodes[index].name = Some(self.part_names.claim(&node.name));
            }
        }
        Ok(())
    }

    /// Loads one of the file's meshes on first use, and returns its index in the asset.
    fn load_mesh(&mut self, file_mesh: JsonUint) -> Result<usize> {
        if let Some(&mesh) = self.loaded_meshes.get(&file_mesh) {
            return Ok(mesh);
        }
        let mesh = self.asset.meshes.len();
        let mesh_asset = self.mesh_reader.read_mesh(file_mesh)?;
        self.asset.meshes.push(mesh_asset);
        self.loaded_meshes.insert(file_mesh, mesh);
        Ok(mesh)
    }

    /// Adds a node's instance of the asset's `mesh`, or all its copies if it uses GPU instancing.
    fn add_instances(&mut self, file_index: usize, sorted_index: usize, mesh: usize) -> Result<()> {
        let node = &self.root.nodes[file_index];
        let geometry = &self.asset.meshes[mesh].geometry;
        if geometry.is_empty() {
            return Ok(());
        }
        let triangles_each = geometry.corners.len();
        let skin = self.checked_skin(node.skin, mesh)?;
        let instance_nodes = match &node.extensions.instancing {
            Some(instancing) => self.add_instance_nodes(instancing, sorted_index)?,
            None => vec![sorted_index],
        };
        self.triangle_count += instance_nodes.len() * triangles_each;
        let part_count = self.asset.instances.len() + instance_nodes.len();
        if part_count > MAX_PARTS || self.triangle_count > MAX_TRIANGLES {
            return Err(over_limit_error());
        }

        let mesh_name = &self.root.meshes[node.mesh.unwrap_or_default().0].name;
        let name = choose_name(&node.name, mesh_name, "node", file_index);
        for instance_node in instance_nodes {
            self.asset.instances.push(PartInstance {
                name: self.part_names.claim(&name),
                mesh,
                node: instance_node,
                skin,
            });
        }
        Ok(())
    }

    /// The index of `skin`, after checking that it has every joint that `mesh` uses. `None` if
    /// there is no skin, or the mesh has no skinning weights.
    fn checked_skin(&self, skin: Option<JsonUint>, mesh: usize) -> Result<Option<usize>> {
        let highest_joint = self.asset.meshes[mesh]
            .influences
            .iter()
            .map(|&(joint, _)| usize::from(joint))
            .max();
        let (Some(skin), Some(highest_joint)) = (skin, highest_joint) else {
            return Ok(None);
        };
        let joint_count = skin.look_up(&self.asset.rigging.skins, "skins")?.len();
        if highest_joint >= joint_count {
            return Err(Diagnostic::error(format!(
                "its mesh uses joint {highest_joint}, and skins[{skin}] has {joint_count}"
            )));
        }
        Ok(Some(skin.0))
    }

    /// Adds a child of `parent` for each copy of `EXT_mesh_gpu_instancing`. Returns their indices.
    fn add_instance_nodes(
        &mut self,
        instancing: &GltfInstancing,
        parent: usize,
    ) -> Result<Vec<usize>> {
        let identity = NodeState {
            weights: self.hierarchy.nodes[parent].rest.weights.clone(),
            ..NodeState::default()
        };
        // Every attribute has one item for each copy, also those that only other programs know.
        let count = match instancing.attributes.values().next() {
            Some(accessor) => accessor.look_up(&self.root.accessors, "accessors")?.count.0,
            None => 1,
        };
        if count > MAX_PARTS {
            return Err(over_limit_error());
        }
        let mut transforms = vec![identity; count];
        for (attribute, width) in [("TRANSLATION", 3), ("ROTATION", 4), ("SCALE", 3)] {
            let Some(&accessor) = instancing.attributes.get(attribute) else {
                continue;
            };
            let values = self.mesh_reader.buffers.read_accessor(accessor)?;
            let values = values
                .require_shape(&[width], Some(count))
                .map_err(|error| error.within(attribute))?;
            for (transform, item) in transforms.iter_mut().zip(values.items()) {
                match attribute {
                    "TRANSLATION" => transform.translation = DVec3::from_slice(item),
                    "ROTATION" => transform.rotation = unit_rotation(item),
                    _ => transform.scale = DVec3::from_slice(item),
                }
            }
        }

        let nodes = &mut self.hierarchy.nodes;
        let first = nodes.len();
        for rest in transforms {
            nodes.push(ModelNode {
                parent: Some(parent),
                rest,
                is_copy: true,
                ..ModelNode::default()
            });
        }
        Ok((first..nodes.len()).collect())
    }

    fn add_camera(&mut self, node: &GltfNode, sorted_index: usize) -> Result<()> {
        let Some(camera) = node.camera else {
            return Ok(());
        };
        let camera = camera.look_up(&self.root.cameras, "cameras")?;
        let cameras = &mut self.asset.rigging.cameras;
        let name = choose_name(&node.name, &camera.name, "camera", cameras.len());
        cameras.push(NodeAttachment {
            name: self.camera_names.claim(&name),
            node: sorted_index,
        });
        Ok(())
    }

    fn add_light(&mut self, node: &GltfNode, sorted_index: usize) -> Result<()> {
        let Some(light) = node.extensions.punctual.light else {
            return Ok(());
        };
        let light = light.look_up(&self.root.extensions.punctual.lights, "lights")?;
        let lights = &mut self.asset.rigging.lights;
        let name = choose_name(&node.name, &light.name, "light", lights.len());
        lights.push(NodeAttachment {
            name: self.light_names.claim(&name),
            node: sorted_index,
        });
        Ok(())
    }
}

/// The node's name, or else the name of what it holds, or else a name such as `camera 0`.
fn choose_name(node_name: &str, own_name: &str, kind: &str, index: usize) -> String {
    for name in [node_name, own_name] {
        if !name.trim().is_empty() {
            return name.into();
        }
    }
    format!("{kind} {index}")
}

fn over_limit_error() -> Diagnostic {
    Diagnostic::error(format!(
        "loading this takes the scene over the limit of {MAX_PARTS} parts or {MAX_TRIANGLES} triangles"
    ))
}
