//! Writes a town as glTF: a mesh for each kind of tile, and a node for each instance.

use std::path::Path;
use std::{fs, io};

use glam::Vec3;
use serde_json::{Value, json};

use super::layout::PlacedTile;
use super::solids::face_normal;
use super::tiles::TileKind;
use crate::export::model::GltfBuffer;

const BUFFER_FILE: &str = "tiles.bin";

/// Appends the vertices of a tile, and returns its mesh. Flat normals make every edge hard.
fn push_mesh(buffer: &mut GltfBuffer, kind: TileKind) -> Value {
    let triangles = kind.mesh().triangles;
    let normals: Vec<Vec3> = triangles
        .iter()
        .flat_map(|&triangle| [face_normal(triangle); 3])
        .collect();
    let position_accessor = buffer.push_vectors(triangles.as_flattened());
    let normal_accessor = buffer.push_vectors(&normals);
    let attributes = json!({ "POSITION": position_accessor, "NORMAL": normal_accessor });
    json!({ "name": kind.name(), "primitives": [{ "attributes": attributes }] })
}

fn node(index: usize, tile: &PlacedTile) -> Value {
    json!({
        "name": format!("{}-{}", tile.kind.name(), index + 1),
        "mesh": tile.kind as usize,
        "translation": tile.position.to_array(),
        "rotation": tile.rotation.to_array(),
    })
}

/// Writes the model to `path`, and its buffer beside it.
pub fn write(path: &Path, tiles: &[PlacedTile]) -> io::Result<()> {
    let mut buffer = GltfBuffer::default();
    let meshes = TileKind::ALL.map(|kind| push_mesh(&mut buffer, kind));
    let nodes: Vec<Value> = tiles
        .iter()
        .enumerate()
        .map(|(index, tile)| node(index, tile))
        .collect();
    let roots: Vec<usize> = (0..nodes.len()).collect();
    let document = json!({
        "asset": { "version": "2.0" },
        "scene": 0,
        "scenes": [{ "nodes": roots }],
        "nodes": nodes,
        "meshes": meshes,
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{ "uri": BUFFER_FILE, "byteLength": buffer.bytes.len() }],
    });
    fs::write(path.with_file_name(BUFFER_FILE), &buffer.bytes)?;
    fs::write(path, document.to_string())
}
