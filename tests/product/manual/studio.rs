//! A folder such as a reader of the manual works in.

use std::fs;
use std::path::Path;

use serde_json::json;
use tempfile::TempDir;

use super::{extension, files_in, root};
use crate::inkloop;

/// The repository's folders whose files the manual opens.
pub const BUNDLED: [&str; 4] = ["docs", "examples", "scenes", "scripts"];
const TETRAHEDRON: &str =
    "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

/// It has what `inkloop new` writes, and copies of the bundled scenes, scripts and shaders.
pub struct Studio(TempDir);

impl Studio {
    pub fn new() -> Self {
        let studio = Self(tempfile::tempdir().unwrap());
        inkloop(studio.0.path(), &["new", "."]).ok();
        for path in BUNDLED.iter().flat_map(|folder| files_in(folder.as_ref())) {
            if matches!(extension(&path), "ron" | "rhai" | "wgsl") {
                studio.write(&path, fs::read(root().join(&path)).unwrap());
            }
        }
        studio
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Makes up a file of the reader's own, unless it is there already. Returns whether it now is.
    pub fn stand_in(&self, name: &str) -> bool {
        if name.contains('/') {
            return false;
        }
        match extension(name.as_ref()) {
            _ if self.0.path().join(name).exists() => {}
            "ron" => self.write(
                name,
                r#"Scene(version: 1, objects: [(name: "box", shape: "cube")])"#,
            ),
            "rhai" => self.write(name, "brush().width(3);"),
            "obj" => self.write(name, TETRAHEDRON),
            "gltf" | "glb" | "vrm" => self.write_figure(name),
            "fbx" => self.write(name, include_str!("../../samples/flag.fbx")),
            "wav" => self.write_silence(name),
            "mp4" | "gif" => self.write_film(name),
            _ => return false,
        }
        true
    }

    fn write_film(&self, name: &str) {
        let mut ffmpeg = std::process::Command::new("ffmpeg");
        ffmpeg.args(["-f", "lavfi", "-i", "color=size=16x16:duration=0.1"]);
        crate::run(ffmpeg.arg(self.0.path().join(name))).ok();
    }

    /// A second of silence.
    fn write_silence(&self, name: &str) {
        let spec = hound::WavSpec {
            channels: 1,
            sample_rate: 8000,
            bits_per_sample: 16,
            sample_format: hound::SampleFormat::Int,
        };
        let mut writer = hound::WavWriter::create(self.0.path().join(name), spec).unwrap();
        for _ in 0..spec.sample_rate {
            writer.write_sample(0_i16).unwrap();
        }
        writer.finalize().unwrap();
    }

    /// A triangle with every part, material, clip, camera and light that the manual names.
    fn write_figure(&self, name: &str) {
        let clip = |name: &str| {
            let channel = json!({"sampler": 0, "target": {"node": 0, "path": "translation"}});
            json!({"name": name, "samplers": [{"input": 1, "output": 0}], "channels": [channel]})
        };
        let floats = |kind: &str, offset: u8| json!({"bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": 3, "type": kind});
        let figure = json!({
            "asset": {"version": "2.0"},
            "nodes": [
                {"name": "wheel", "mesh": 0},
                {"name": "body", "mesh": 1, "translation": [1, 0, 0]},
                {"name": "Camera", "camera": 0, "translation": [0, 0, 5]},
                {"extensions": {"KHR_lights_punctual": {"light": 0}}},
                {"name": "chassis", "children": [0, 1]},
                {"name": "handslot.r"},
            ],
            "meshes": ([0, 1].map(|material| json!({"primitives": [{"attributes": {"POSITION": 0}, "material": material}]}))),
            "materials": [{"name": "hair"}, {"name": "windscreen"}],
            "animations": [clip("Walk"), clip("Run")],
            "cameras": [{"type": "perspective", "perspective": {"yfov": 0.6, "znear": 0.1}}],
            "extensions": {"KHR_lights_punctual": {"lights": [{"type": "directional"}]}},
            "accessors": [floats("VEC3", 0), floats("SCALAR", 36)],
            "bufferViews": [{"buffer": 0, "byteLength": 48}],
            "buffers": [{"uri": "figure.bin", "byteLength": 48}],
        });
        let corners_and_times = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 2.0];
        self.write(
            "figure.bin",
            corners_and_times.map(f32::to_le_bytes).as_flattened(),
        );
        self.write(name, figure.to_string());
    }

    /// Runs inkloop. An error holds what it said.
    pub fn run(&self, arguments: &[&str]) -> Result<(), String> {
        let ran = inkloop(self.0.path(), arguments);
        if ran.status == 0 {
            Ok(())
        } else {
            Err(format!("inkloop {}\n{}", arguments.join(" "), ran.err))
        }
    }

    /// Loads what `arguments` name, and works out the first frame.
    pub fn trace(&self, arguments: &[&str]) -> Result<(), String> {
        self.run(
            &[
                &["render", "--size", "160x90", "--trace", "snippet.jsonl"],
                arguments,
            ]
            .concat(),
        )
    }
}
