//! Reads model files.

mod obj;

use std::path::Path;

use crate::diagnostic::{Diagnostic, Result, Source};
use crate::mesh::Triangles;

/// Extensions that mean a model, whether or not it can be read.
pub const EXTENSIONS: &[&str] = &["obj", "ply", "stl", "gltf", "glb"];
const MAX_FILE_BYTES: u64 = 1 << 30;

/// The extension in lower case.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn read(path: &Path) -> Result<Triangles> {
    match extension(path).as_str() {
        "obj" => obj::parse(&Source::read(path, MAX_FILE_BYTES)?),
        _ => Err(Diagnostic::error("only OBJ models can be read")
            .in_file(path)
            .hint("export the model as .obj")),
    }
}
