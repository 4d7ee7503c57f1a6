//! Notes what a glTF file holds that is not drawn, for `inkloop check`.

use std::collections::BTreeSet;

use super::hierarchy::NodeHierarchy;
use super::materials::UvMapping;
use super::meshes::MAX_JOINT_SETS;
use super::schema::{GltfPrimitive, GltfRoot};
use crate::assets::import::ImportContext;

/// The extensions that the importer reads.
const READ_EXTENSIONS: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_transform",
];

/// Notes all that can be told from the JSON alone.
pub fn note_all(root: &GltfRoot, hierarchy: &NodeHierarchy, context: &mut ImportContext) {
    for name in &root.extensions_used {
        if !READ_EXTENSIONS.contains(&name.as_str()) {
            context.leave_out("extensions", name);
        }
    }
    note_other_scenes(root, hierarchy, context);
    note_attributes(root, context);
    note_material_properties(root, context);
    note_light_properties(root, context);
}

/// An item's name in quotes or, if it has none, its place in the JSON.
fn label(name: &str, list: &str, index: usize) -> String {
    if name.is_empty() {
        format!("{list}[{index}]")
    } else {
        format!("{name:?}")
    }
}

/// Notes the scenes besides the default one, and the meshes that the default one does not use.
fn note_other_scenes(root: &GltfRoot, hierarchy: &NodeHierarchy, context: &mut ImportContext) {
    for (index, scene) in root.scenes.iter().enumerate() {
        if index != root.scene.unwrap_or_default().0 {
            context.leave_out("other scenes", &label(&scene.name, "scenes", index));
        }
    }
    let used_meshes: BTreeSet<usize> = hierarchy
        .scene_nodes
        .iter()
        .filter_map(|&node| Some(root.nodes[node].mesh?.0))
        .collect();
    for (index, mesh) in root.meshes.iter().enumerate() {
        if !used_meshes.contains(&index) {
            let name = label(&mesh.name, "meshes", index);
            context.leave_out("meshes outside the scene", &name);
        }
    }
}

/// Notes the unread attributes of vertices, of morph targets and of instances.
fn note_attributes(root: &GltfRoot, context: &mut ImportContext) {
    for primitive in root.meshes.iter().flat_map(|mesh| &mesh.primitives) {
        for name in primitive.attributes.keys() {
            if !is_attribute_read(name, primitive, root) {
                context.leave_out("vertex attributes", name);
            }
        }
        for name in primitive.targets.iter().flat_map(|target| target.keys()) {
            // The normals follow the morphed positions.
            if !matches!(name.as_str(), "POSITION" | "NORMAL") {
                context.leave_out("morph target attributes", name);
            }
        }
    }
    for node in &root.nodes {
        let Some(instancing) = &node.extensions.instancing else {
            continue;
        };
        for name in instancing.attributes.keys() {
            if !matches!(name.as_str(), "TRANSLATION" | "ROTATION" | "SCALE") {
                context.leave_out("instance attributes", name);
            }
        }
    }
}

fn is_attribute_read(name: &str, primitive: &GltfPrimitive, root: &GltfRoot) -> bool {
    let (semantic, set) = name.split_once('_').unwrap_or((name, "0"));
    let Ok(set) = set.parse::<usize>() else {
        return false;
    };
    match semantic {
        "POSITION" | "NORMAL" | "COLOR" => set == 0,
        "JOINTS" | "WEIGHTS" => set < MAX_JOINT_SETS,
        "TEXCOORD" => {
            let material = primitive
                .material
                .and_then(|index| root.materials.get(index.0));
            set == material.map_or(0, |material| UvMapping::of(material).set)
        }
        _ => false,
    }
}

fn note_material_properties(root: &GltfRoot, context: &mut ImportContext) {
    for material in &root.materials {
        let mut unread = vec![&material.unread, &material.pbr_metallic_roughness.unread];
        if let Some(specular_glossiness) = &material.extensions.glossy {
            unread.push(&specular_glossiness.unread);
        }
        for key in unread.into_iter().flat_map(|keys| keys.keys()) {
            if !matches!(key.as_str(), "extras" | "extensions") {
                context.leave_out("material properties", key);
            }
        }
    }
}

fn note_light_properties(root: &GltfRoot, context: &mut ImportContext) {
    for (index, light) in root.extensions.punctual.lights.iter().enumerate() {
        let name = label(&light.name, "lights", index);
        if light.r#type == "spot" {
            context.leave_out("cones of spot lights", &name);
        }
        if light.color.iter().any(|&channel| channel != 1.0) {
            context.leave_out("colours of lights", &name);
        }
    }
}
