//! Writes the objects of a scene, as they are at one moment, as an OBJ or a glTF file.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::Path;

use anyhow::{Context, bail};
use base64::Engine as _;
use glam::{DAffine3, Vec3};
use serde_json::{Value, json};

use super::label::{OBJ_LABEL, PROGRAM};
use super::{OutputFile, OutputKind};
use crate::assets::import;
use crate::assets::output_paths::cannot_write;
use crate::engine::look::Name;
use crate::engine::mesh::Mesh;

/// glTF's numbers for component types, for kinds of buffer view, and for kinds of primitive.
const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;
const LINES: u32 = 1;
const TRIANGLES: u32 = 4;

/// One object in the world's units. A vertex is repeated on each side of a crease, with that side's normal.
pub struct ExportedObject {
    name: Name,
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    /// The two ends of each segment of its curves.
    segments: Vec<[Vec3; 2]>,
}

impl ExportedObject {
    pub fn new(name: Name, mesh: &Mesh, world_from_mesh: DAffine3) -> Self {
        let position = |vertex: u32| {
            world_from_mesh
                .transform_point3(mesh.topology.positions[vertex as usize].as_dvec3())
                .as_vec3()
        };
        let for_normals = world_from_mesh.matrix3.inverse().transpose();
        let normal = |normal: &Vec3| {
            (for_normals * normal.as_dvec3())
                .as_vec3()
                .normalize_or(Vec3::Y)
        };
        let mut triangles = mesh.wedges.of_corner.as_chunks::<3>().0.to_vec();
        if world_from_mesh.matrix3.determinant() < 0.0 {
            for triangle in &mut triangles {
                triangle.swap(1, 2);
            }
        }
        Self {
            name,
            positions: mesh.wedges.vertices.iter().copied().map(position).collect(),
            normals: mesh.smoothed_normals().iter().map(normal).collect(),
            triangles,
            segments: mesh
                .topology
                .wires
                .iter()
                .map(|ends| ends.map(position))
                .collect(),
        }
    }

    pub fn triangle_count(&self) -> usize {
        self.triangles.len()
    }

    pub fn is_empty(&self) -> bool {
        self.triangles.is_empty() && self.segments.is_empty()
    }
}

/// Writes `objects` in the format that the extension of `path` names.
pub fn save(path: &Path, objects: &[ExportedObject]) -> anyhow::Result<()> {
    let bytes = match import::extension(path).as_str() {
        "obj" => to_obj(objects)?.into_bytes(),
        "gltf" => {
            let (mut document, buffer) = to_gltf(objects);
            let data = base64::engine::general_purpose::STANDARD.encode(buffer);
            document["buffers"][0]["uri"] =
                format!("data:application/octet-stream;base64,{data}").into();
            label_first(&document).into_bytes()
        }
        "glb" => to_glb(objects)?,
        _ => bail!(
            "{}: a model is written as .glb, .gltf or .obj",
            path.display()
        ),
    };
    let mut file = OutputFile::create(path, OutputKind::Model)?;
    file.write_all(&bytes).with_context(|| cannot_write(path))?;
    file.finish()
}

fn to_obj(objects: &[ExportedObject]) -> Result<String, std::fmt::Error> {
    let mut text = String::new();
    // OBJ counts positions and normals from 1, through the whole file.
    let mut first_position = 1;
    let mut first_normal = 1;
    for object in objects {
        // A name must not end its line, start a comment, or carry on into the next line.
        let name = object.name.replace(
            |letter: char| letter.is_whitespace() || letter.is_control() || "#\\".contains(letter),
            "_",
        );
        writeln!(text, "o {name}")?;
        for Vec3 { x, y, z } in object
            .positions
            .iter()
            .chain(object.segments.as_flattened())
        {
            writeln!(text, "v {x} {y} {z}")?;
        }
        for Vec3 { x, y, z } in &object.normals {
            writeln!(text, "vn {x} {y} {z}")?;
        }
        for triangle in &object.triangles {
            let [a, b, c] = triangle.map(|it| {
                format!(
                    "{}//{}",
                    first_position + it as usize,
                    first_normal + it as usize
                )
            });
            writeln!(text, "f {a} {b} {c}")?;
        }
        first_position += object.positions.len();
        first_normal += object.normals.len();
        for _ in &object.segments {
            writeln!(text, "l {first_position} {}", first_position + 1)?;
            first_position += 2;
        }
    }
    Ok(format!(
        "{OBJ_LABEL}{:08x}\n{text}",
        crc32fast::hash(text.as_bytes())
    ))
}

/// A glTF buffer, with one view and one accessor for each array in it.
#[derive(Default)]
pub struct GltfBuffer {
    pub bytes: Vec<u8>,
    pub views: Vec<Value>,
    pub accessors: Vec<Value>,
}

impl GltfBuffer {
    /// Appends an array of 32-bit words, and returns the index of its `accessor`.
    fn push(
        &mut self,
        words: impl Iterator<Item = u32>,
        target: u32,
        mut accessor: Value,
    ) -> usize {
        let offset = self.bytes.len();
        self.bytes.extend(words.flat_map(u32::to_le_bytes));
        let length = self.bytes.len() - offset;
        accessor["bufferView"] = self.views.len().into();
        self.views.push(
            json!({ "buffer": 0, "byteOffset": offset, "byteLength": length, "target": target }),
        );
        self.accessors.push(accessor);
        self.accessors.len() - 1
    }

    /// Appends an array of vectors, and returns the index of its accessor.
    pub fn push_vectors(&mut self, vectors: &[Vec3]) -> usize {
        let accessor = json!({
            "componentType": FLOAT,
            "type": "VEC3",
            "count": vectors.len(),
            "min": vectors.iter().copied().fold(Vec3::INFINITY, Vec3::min).to_array(),
            "max": vectors.iter().copied().fold(Vec3::NEG_INFINITY, Vec3::max).to_array(),
        });
        self.push(
            vectors.iter().flat_map(Vec3::to_array).map(f32::to_bits),
            ARRAY_BUFFER,
            accessor,
        )
    }

    fn push_mesh(&mut self, object: &ExportedObject) -> Value {
        let mut primitives = Vec::new();
        if !object.triangles.is_empty() {
            let indices = object.triangles.as_flattened();
            let accessor =
                json!({ "componentType": UNSIGNED_INT, "type": "SCALAR", "count": indices.len() });
            primitives.push(json!({
                "mode": TRIANGLES,
                "indices": self.push(indices.iter().copied(), ELEMENT_ARRAY_BUFFER, accessor),
                "attributes": { "POSITION": self.push_vectors(&object.positions), "NORMAL": self.push_vectors(&object.normals) },
            }));
        }
        if !object.segments.is_empty() {
            let positions = self.push_vectors(object.segments.as_flattened());
            primitives.push(json!({ "mode": LINES, "attributes": { "POSITION": positions } }));
        }
        json!({ "name": *object.name, "primitives": primitives })
    }
}

/// The document without its `asset`, and its one buffer.
fn to_gltf(objects: &[ExportedObject]) -> (Value, Vec<u8>) {
    let mut buffer = GltfBuffer::default();
    let meshes: Vec<Value> = objects
        .iter()
        .map(|object| buffer.push_mesh(object))
        .collect();
    let node =
        |(index, object): (usize, &ExportedObject)| json!({ "name": *object.name, "mesh": index });
    let document = json!({
        "scene": 0,
        "scenes": [{ "nodes": Vec::from_iter(0..objects.len()) }],
        "nodes": objects.iter().enumerate().map(node).collect::<Value>(),
        "meshes": meshes,
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{ "byteLength": buffer.bytes.len() }],
    });
    (document, buffer.bytes)
}

/// The text of a document, with an `asset` that comes first, where a later run looks for the label.
fn label_first(document: &Value) -> String {
    let fields = document.to_string();
    format!(
        r#"{{"asset":{{"generator":"{PROGRAM}","version":"2.0"}},{}"#,
        &fields[1..]
    )
}

/// The binary container: a header, a chunk of JSON and a chunk with the buffer.
fn to_glb(objects: &[ExportedObject]) -> anyhow::Result<Vec<u8>> {
    const HEADER_BYTES: usize = 12 + 2 * 8;
    let (document, buffer) = to_gltf(objects);
    let mut text = label_first(&document).into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |number: usize| {
        u32::try_from(number)
            .map(u32::to_le_bytes)
            .context("a .glb file holds at most 4 GiB")
    };
    let total = word(HEADER_BYTES + text.len() + buffer.len())?;
    let parts: [&[u8]; 9] = [
        b"glTF",
        &word(2)?,
        &total,
        &word(text.len())?,
        b"JSON",
        &text,
        &word(buffer.len())?,
        b"BIN\0",
        &buffer,
    ];
    Ok(parts.concat())
}
