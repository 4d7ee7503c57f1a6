//! The glTF 2.0 and GLB importer. An error names its place as a path into the JSON.
//!
//! `container` parses the JSON into the types of `schema`. `buffers` and `accessors` turn bytes
//! into numbers. The other modules each convert one kind of glTF object.

mod accessors;
mod animation;
mod buffers;
mod container;
mod emission;
mod hierarchy;
mod materials;
mod meshes;
mod omissions;
mod primitive;
mod scene;
mod schema;
mod targets;

use std::path::Path;

use super::ImportContext;
use super::names::UniqueNames;
use crate::base::diagnostic::Result;
use crate::engine::scene::asset::ModelAsset;
use buffers::GltfBuffers;
use container::GltfFile;
use hierarchy::NodeHierarchy;
use meshes::MeshReader;
use schema::{GltfNode, GltfRoot, JsonUint};

/// Imports the default scene of the `.gltf`, `.glb` or `.vrm` file at `path`.
pub fn read(path: &Path, context: &mut ImportContext) -> Result<ModelAsset> {
    let bytes = context.read_model_file(path)?;
    let GltfFile {
        mut root,
        binary_chunk,
    } = GltfFile::parse(&bytes, path, context)?;
    if root.nodes.is_empty() {
        add_node_for_each_mesh(&mut root);
    }
    let mut hierarchy = NodeHierarchy::new(&root)?;
    omissions::note_all(&root, &hierarchy, context);
    let buffers = GltfBuffers::load(&root, binary_chunk, bytes.len(), path, context)?;

    let mut asset = ModelAsset::default();
    for (index, skin) in root.skins.iter().enumerate() {
        let joints = animation::read_skin(skin, &hierarchy, &buffers)
            .map_err(|error| error.within(format!("skins[{index}]")))?;
        asset.rigging.skins.push(joints);
    }
    let mut clip_names = UniqueNames::default();
    for (index, animation) in root.animations.iter().enumerate() {
        let clip = animation::read_clip(
            animation,
            &mut clip_names,
            &mut hierarchy,
            &buffers,
            context,
        )
        .map_err(|error| error.within(format!("animations[{index}]")))?;
        asset.rigging.clips.push(clip);
    }
    let mesh_reader = MeshReader {
        root: &root,
        buffers: &buffers,
        path,
        context,
    };
    scene::add_default_scene(&mut asset, hierarchy, mesh_reader)?;
    asset.patches = materials::read_patches(&root, &buffers, path, context);
    Ok(asset)
}

/// Makes a scene of a file that is only a library of meshes.
fn add_node_for_each_mesh(root: &mut GltfRoot) {
    for mesh in 0..root.meshes.len() {
        root.nodes.push(GltfNode {
            mesh: Some(JsonUint(mesh)),
            ..Default::default()
        });
    }
    root.scenes.clear();
}
