//! Offers each input to every reader of models, so that any small model can serve as a seed.

#![no_main]

use std::sync::LazyLock;

use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().expect("a temporary folder"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let write = |name: &str, content: &[u8]| {
        let path = FOLDER.path().join(name);
        std::fs::write(&path, content).expect("a temporary file");
        path
    };
    write("m.mtl", bytes);
    inkloop::fuzz_model(&write("painted.obj", b"mtllib m.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nl 1 2"));
    ["m.obj", "m.ply", "m.stl", "m.glb", "m.fbx"].iter().for_each(|name| inkloop::fuzz_model(&write(name, bytes)));
});
