//! Builds small glTF files for tests.

use std::io::Cursor;
use std::path::Path;

use glam::Vec3;
use image::RgbaImage;
use serde_json::{Value, json};
use tempfile::TempDir;

const UNSIGNED_BYTE: u32 = 5121;
const FLOAT: u32 = 5126;

/// A glTF file under construction, with one buffer and without scenes.
pub struct TestGltf {
    pub json: Value,
    buffer: Vec<u8>,
}

impl TestGltf {
    pub fn new() -> Self {
        Self {
            json: json!({"asset": {"version": "2.0"}, "buffers": [{}]}),
            buffer: Vec::new(),
        }
    }

    /// A file of one square in the material that `material` makes.
    pub fn of_square(material: impl FnOnce(&mut Self) -> Value) -> Self {
        let mut file = Self::new();
        let material = material(&mut file);
        let material = file.push("materials", material);
        let mesh = file.square(Some(material));
        file.push("nodes", json!({"mesh": mesh}));
        file
    }

    /// A new folder that holds this file as `m.glb`.
    pub fn in_new_folder(&self) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        self.save(&folder.path().join("m.glb"));
        folder
    }

    /// Appends `item` to the top-level array `list`, and returns its index.
    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let lists = self.json.as_object_mut().unwrap();
        let items = lists
            .entry(list)
            .or_insert(json!([]))
            .as_array_mut()
            .unwrap();
        items.push(item);
        items.len() - 1
    }

    /// Adds a buffer view of `bytes`, and returns its index.
    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    fn accessor(&mut self, component_type: u32, kind: &str, count: usize, bytes: &[u8]) -> usize {
        let view = self.view(bytes);
        let accessor = json!({"bufferView": view, "componentType": component_type, "type": kind, "count": count});
        self.push("accessors", accessor)
    }

    /// Adds an accessor with `width` floats in each item, and returns its index.
    pub fn floats(&mut self, width: usize, numbers: &[f32]) -> usize {
        let kind = ["SCALAR", "VEC2", "VEC3", "VEC4"][width - 1];
        self.accessor(
            FLOAT,
            kind,
            numbers.len() / width,
            bytemuck::cast_slice(numbers),
        )
    }

    /// Adds an accessor of single bytes, and returns its index.
    pub fn bytes(&mut self, numbers: &[u8]) -> usize {
        self.accessor(UNSIGNED_BYTE, "SCALAR", numbers.len(), numbers)
    }

    /// A primitive of one quadrilateral, whose corners run anticlockwise from its lower left.
    pub fn quad(&mut self, corners: [Vec3; 4], material: Option<usize>) -> Value {
        let positions = self.floats(3, corners.map(Into::<[f32; 3]>::into).as_flattened());
        let uvs = self.floats(2, &[0.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0]);
        let indices = self.bytes(&[0, 1, 2, 0, 2, 3]);
        json!({"attributes": {"POSITION": positions, "TEXCOORD_0": uvs}, "indices": indices, "material": material})
    }

    /// Adds a mesh of a square with sides of 1, which is centred on the origin and faces +Z.
    pub fn square(&mut self, material: Option<usize>) -> usize {
        let corners = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)];
        let primitive = self.quad(corners.map(|(x, y)| Vec3::new(x, y, 0.0)), material);
        self.push("meshes", json!({"primitives": [primitive]}))
    }

    /// Adds a texture, and returns its index.
    pub fn texture(&mut self, picture: &RgbaImage) -> usize {
        let mut png = Cursor::new(Vec::new());
        picture.write_to(&mut png, image::ImageFormat::Png).unwrap();
        let view = self.view(png.get_ref());
        let image = self.push("images", json!({"bufferView": view}));
        self.push("textures", json!({"source": image}))
    }

    /// Adds to the first clip a channel of `KHR_animation_pointer`. The accessor `values` has a
    /// key for each second from 0.
    pub fn animate(&mut self, pointer: &str, key_count: u8, values: usize) {
        let times: Vec<f32> = (0..key_count).map(f32::from).collect();
        let times = self.floats(1, &times);
        if self.json["animations"].is_null() {
            self.push("animations", json!({"samplers": [], "channels": []}));
        }
        let clip = &mut self.json["animations"][0];
        let samplers = clip["samplers"].as_array_mut().unwrap();
        let sampler = samplers.len();
        samplers.push(json!({"input": times, "output": values}));
        let target = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
        let channels = clip["channels"].as_array_mut().unwrap();
        channels.push(json!({"sampler": sampler, "target": target}));
    }

    /// Writes the file in the GLB container.
    pub fn save(&self, path: &Path) {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let length = word(28 + text.len() + self.buffer.len());
        let head = [*b"glTF", word(2), length, word(text.len()), *b"JSON"].concat();
        let binary_head = [word(self.buffer.len()), *b"BIN\0"].concat();
        std::fs::write(
            path,
            [head, text, binary_head, self.buffer.clone()].concat(),
        )
        .unwrap();
    }
}

/// The extensions of a node that is not visible.
pub fn hidden() -> Value {
    json!({"KHR_node_visibility": {"visible": false}})
}
