//! Writes small models in each format, for tests.

use glam::DVec3;
use serde_json::{Value, json};

use crate::engine::mesh::Geometry;

/// The corner positions of each triangle.
pub fn triangles(shape: &Geometry) -> impl Iterator<Item = [DVec3; 3]> {
    shape
        .corners
        .iter()
        .map(|corners| corners.map(|vertex| shape.positions[vertex as usize]))
}

/// A triangle soup: each triangle has vertices of its own.
pub fn soup(triangles: impl IntoIterator<Item = [DVec3; 3]>) -> Geometry {
    let positions: Vec<DVec3> = triangles.into_iter().flatten().collect();
    let corners = (0..positions.len() as u32)
        .step_by(3)
        .map(|first| [first, first + 1, first + 2])
        .collect();
    Geometry {
        positions,
        corners,
        ..Geometry::default()
    }
}

/// A copy of `shape` with `map` applied to each position.
pub fn moved(shape: &Geometry, map: impl Fn(DVec3) -> DVec3) -> Geometry {
    Geometry {
        positions: shape.positions.iter().copied().map(map).collect(),
        ..shape.clone()
    }
}

fn format_point(point: DVec3) -> String {
    format!("{} {} {}", point.x, point.y, point.z)
}

pub fn obj(shape: &Geometry) -> String {
    let vertices = shape
        .positions
        .iter()
        .map(|&position| format!("v {}\n", format_point(position)));
    let faces = shape
        .corners
        .iter()
        .map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1));
    vertices.chain(faces).collect()
}

pub fn text_stl(shape: &Geometry) -> String {
    let facet = |corners: [DVec3; 3]| {
        let vertices = corners
            .map(|corner| format!("  vertex {}\n", format_point(corner)))
            .concat();
        format!("facet normal 0 0 0\n outer loop\n{vertices} endloop\nendfacet\n")
    };
    format!(
        "solid\n{}endsolid\n",
        triangles(shape).map(facet).collect::<String>()
    )
}

/// A binary STL whose header starts with "solid", like a text file.
pub fn binary_stl(shape: &Geometry) -> Vec<u8> {
    let mut bytes = format!("{:80}", "solid, but binary").into_bytes();
    bytes.extend((shape.corners.len() as u32).to_le_bytes());
    for [a, b, c] in triangles(shape) {
        let normal = DVec3::ZERO;
        for vector in [normal, a, b, c] {
            bytes.extend(vector.as_vec3().to_array().map(f32::to_le_bytes).concat());
        }
        bytes.extend([0; 2]);
    }
    bytes
}

fn ply_header(shape: &Geometry, format: &str) -> String {
    format!(
        "ply\nformat {format} 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\n\
         element face {}\nproperty list uchar int vertex_indices\nend_header\n",
        shape.positions.len(),
        shape.corners.len()
    )
}

pub fn text_ply(shape: &Geometry) -> String {
    let vertices = shape
        .positions
        .iter()
        .map(|&position| format!("{}\n", format_point(position)));
    let faces = shape
        .corners
        .iter()
        .map(|[a, b, c]| format!("3 {a} {b} {c}\n"));
    [ply_header(shape, "ascii")]
        .into_iter()
        .chain(vertices)
        .chain(faces)
        .collect()
}

pub fn binary_ply(shape: &Geometry, is_big_endian: bool) -> Vec<u8> {
    let (format, word): (_, fn(u32) -> [u8; 4]) = match is_big_endian {
        true => ("binary_big_endian", u32::to_be_bytes),
        false => ("binary_little_endian", u32::to_le_bytes),
    };
    let mut bytes = ply_header(shape, format).into_bytes();
    for coordinate in coordinates(shape) {
        bytes.extend(word(coordinate.to_bits()));
    }
    for corners in &shape.corners {
        bytes.push(3);
        bytes.extend(corners.map(word).concat());
    }
    bytes
}

/// The positions as a flat list of x, y and z.
pub fn coordinates(shape: &Geometry) -> Vec<f32> {
    shape
        .positions
        .iter()
        .flat_map(|position| position.as_vec3().to_array())
        .collect()
}

/// A shape in every format and encoding, each with its extension. The first three are text.
pub fn in_every_format(shape: &Geometry) -> [(&'static str, Vec<u8>); 7] {
    [
        (".obj", obj(shape).into()),
        (".stl", text_stl(shape).into()),
        (".ply", text_ply(shape).into()),
        (".stl", binary_stl(shape)),
        (".ply", binary_ply(shape, false)),
        (".ply", binary_ply(shape, true)),
        (".glb", GltfBuilder::of(shape).glb()),
    ]
}

/// A glTF file under construction, with one buffer.
#[derive(Clone)]
pub struct GltfBuilder {
    pub json: Value,
    pub buffer: Vec<u8>,
}

impl GltfBuilder {
    /// A file in which node 0 holds `shape` as mesh 0. Accessor 0 has its positions, and
    /// accessor 1 its indices.
    pub fn of(shape: &Geometry) -> Self {
        let mut file = Self {
            json: json!({"asset": {"version": "2.0"}, "buffers": [{}]}),
            buffer: Vec::new(),
        };
        let mesh = file.mesh(shape);
        file.push("nodes", json!({"mesh": mesh}));
        file
    }

    /// Appends `item` to the top-level array `list`, and returns its index.
    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let items = self
            .json
            .as_object_mut()
            .unwrap()
            .entry(list)
            .or_insert(json!([]))
            .as_array_mut()
            .unwrap();
        items.push(item);
        items.len() - 1
    }

    /// Adds a mesh, and returns its index.
    pub fn mesh(&mut self, shape: &Geometry) -> usize {
        let positions = self.floats(3, &coordinates(shape));
        let indices = self.accessor(5125, 1, shape.corners.as_flattened());
        self.push(
            "meshes",
            json!({"primitives": [{"attributes": {"POSITION": positions}, "indices": indices}]}),
        )
    }

    /// The first primitive of mesh 0.
    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    /// Adds a buffer view of `bytes`, and returns its index.
    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    /// Adds an accessor with this `componentType` and `width` numbers an item. Returns its index.
    pub fn accessor<T: bytemuck::Pod>(
        &mut self,
        component: u32,
        width: usize,
        numbers: &[T],
    ) -> usize {
        let view = self.view(bytemuck::cast_slice(numbers));
        let count = numbers.len() / width;
        let kind = match width {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{width}"),
        };
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": component, "type": kind, "count": count}),
        )
    }

    /// Adds an accessor of `f32`, and returns its index.
    pub fn floats(&mut self, width: usize, numbers: &[f32]) -> usize {
        self.accessor(5126, width, numbers)
    }

    /// Adds a clip of one channel, with keys at 0 and 2 seconds.
    pub fn animate(
        &mut self,
        name: &str,
        (node, path): (usize, &str),
        interpolation: &str,
        values: &[f32],
    ) {
        let width = match path {
            "weights" => 1,
            "rotation" => 4,
            _ => 3,
        };
        let input = self.floats(1, &[0.0, 2.0]);
        let output = self.floats(width, values);
        let samplers = json!([{"input": input, "output": output, "interpolation": interpolation}]);
        let channels = json!([{"sampler": 0, "target": {"node": node, "path": path}}]);
        self.push(
            "animations",
            json!({"name": name, "samplers": samplers, "channels": channels}),
        );
    }

    /// Gives mesh 0 a morph target, and a clip that goes there in 2 seconds.
    pub fn morph(&mut self, shape: &Geometry, map: impl Fn(DVec3) -> DVec3) {
        let offsets = self.floats(
            3,
            &coordinates(&moved(shape, |position| map(position) - position)),
        );
        self.primitive()["targets"] = json!([{"POSITION": offsets}]);
        self.animate("morph", (0, "weights"), "LINEAR", &[0.0, 1.0]);
    }

    /// Gives mesh 0 a skin whose second joint, at (0, 1, 0), turns by a quarter around Z in 2
    /// seconds.
    pub fn hinge(&mut self, shape: &Geometry, weight: impl Fn(DVec3) -> f32) {
        let weights: Vec<f32> = shape
            .positions
            .iter()
            .flat_map(|&at| [1.0 - weight(at), weight(at), 0.0, 0.0])
            .collect();
        let joints = [0_u8, 1, 0, 0].repeat(shape.positions.len());
        self.primitive()["attributes"]["WEIGHTS_0"] = self.floats(4, &weights).into();
        self.primitive()["attributes"]["JOINTS_0"] = self.accessor(5121, 4, &joints).into();
        let elbow = self.push("nodes", json!({"translation": [0, 1, 0]}));
        let root = self.push("nodes", json!({"children": [elbow]}));
        let binds =
            [0.0, -1.0].map(|y| glam::Mat4::from_translation(glam::Vec3::Y * y).to_cols_array());
        let binds = self.floats(16, binds.as_flattened());
        self.json["nodes"][0]["skin"] = self
            .push(
                "skins",
                json!({"joints": [root, elbow], "inverseBindMatrices": binds}),
            )
            .into();
        let half = std::f32::consts::FRAC_1_SQRT_2;
        self.animate(
            "hinge",
            (elbow, "rotation"),
            "LINEAR",
            &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, half, half],
        );
    }

    /// The file in the GLB container.
    pub fn glb(&self) -> Vec<u8> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let length = word(28 + text.len() + self.buffer.len());
        let head = [*b"glTF", word(2), length, word(text.len()), *b"JSON"].concat();
        [
            &head[..],
            &text,
            &word(self.buffer.len()),
            b"BIN\0",
            &self.buffer,
        ]
        .concat()
    }
}
