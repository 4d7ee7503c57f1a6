//! Offers each input to every reader of files, so that any small file can serve as a seed.

#![no_main]

use std::sync::LazyLock;

use tempfile::TempDir;

const EXTENSIONS: [&str; 11] = [
    "obj", "ply", "stl", "glb", "fbx", "svg", "data", "take", "ron", "sketches", "rhai",
];
/// A model that makes its reader open the input as a material library.
const PAINTED_OBJ: &[u8] = b"mtllib input.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nl 1 2";

static FOLDER: LazyLock<TempDir> =
    LazyLock::new(|| tempfile::tempdir().expect("a temporary folder"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let write = |name: &str, content: &[u8]| {
        let path = FOLDER.path().join(name);
        std::fs::write(&path, content).expect("a temporary file");
        path
    };
    write("input.mtl", bytes);
    inkloop::fuzzing::read(&write("painted.obj", PAINTED_OBJ));
    for extension in EXTENSIONS {
        inkloop::fuzzing::read(&write(&format!("input.{extension}"), bytes));
    }
});
