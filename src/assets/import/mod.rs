//! Importers for model files: OBJ, PLY, STL, glTF, FBX and numbered sequences.
//!
//! [`read`] picks the importer and returns an [`ModelAsset`]. OBJ, PLY and STL are first parsed into a
//! `PolygonMesh`, which is then triangulated and split into parts. glTF and FBX build the asset directly.
//!
//! A defect that leaves the shape in doubt is an error. A defect that only affects colours or
//! textures is a warning. What is valid but has no place in a drawing is noted in the asset's
//! omissions, which `inkloop check` lists.

mod context;
mod emission;
mod fbx;
mod gltf;
mod groups;
mod images;
mod mtl;
mod names;
mod obj;
pub mod outlines;
mod ply;
mod polygons;
mod references;
pub mod sequence;
mod smoothing_groups;
mod stl;
mod tokens;
mod transparency;
pub mod warp;

use std::path::Path;

pub use context::ImportContext;
pub use emission::linear_from_srgb;
pub use images::read_picture;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::scene::asset::ModelAsset;
use polygons::PolygonMesh;

/// The extensions of the model files that [`read`] accepts.
pub const EXTENSIONS: &[&str] = &["obj", "ply", "stl", "gltf", "glb", "vrm", "fbx"];
/// The largest magnitude of a coordinate. Its square must fit an `f32`.
const MAX_COORDINATE: f64 = 1e15;

/// The path's extension in lower case, or `""` if it has none.
pub fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

/// Whether the path is a pattern for numbered files, such as `run_###.obj`.
pub fn is_sequence(path: &Path) -> bool {
    path.file_stem()
        .is_some_and(|stem| stem.to_string_lossy().contains('#'))
        && !path.exists()
}

/// The default name of the model at `path`: the file's stem, without a sequence's number.
pub fn model_name(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    if !stem.ends_with('#') {
        return stem.into_owned();
    }
    match stem.trim_end_matches(['#', '_', '-', '.', ' ']) {
        "" => "sequence".into(),
        name => name.into(),
    }
}

/// Imports the model or the sequence at `path`. Warnings and the files read collect in `context`.
pub fn read(path: &Path, context: &mut ImportContext) -> Result<ModelAsset> {
    let mut asset = read_any_format(path, context).map_err(|error| error.or_in_file(path))?;
    asset.omissions = std::mem::take(&mut context.omissions);
    // A camera's move is often exported as an FBX file of its own.
    let has_devices = !asset.rigging.cameras.is_empty() || !asset.rigging.lights.is_empty();
    let may_be_empty = has_devices && extension(path) == "fbx";
    if asset.instances.is_empty() && !may_be_empty {
        let message = "the model has no faces and no lines, so there is nothing to draw";
        return Err(Diagnostic::error(message)
            .in_file(path)
            .hint("points and free-form surfaces must be made into a mesh first"));
    }
    transparency::classify_patches(&mut asset);
    Ok(asset)
}

fn read_any_format(path: &Path, context: &mut ImportContext) -> Result<ModelAsset> {
    if is_sequence(path) {
        return sequence::read(path, context);
    }
    match extension(path).as_str() {
        "gltf" | "glb" | "vrm" => gltf::read(path, context),
        "fbx" => fbx::read(path, context),
        _ => Ok(read_polygon_mesh(path, context)?.into_asset(path, context)),
    }
}

/// Parses an OBJ, PLY or STL file.
fn read_polygon_mesh(path: &Path, context: &mut ImportContext) -> Result<PolygonMesh> {
    let mesh = match extension(path).as_str() {
        "obj" => obj::read(path, context),
        "ply" => ply::read(path, context),
        "stl" => stl::read(path, context),
        _ => {
            let hint = "models are .obj, .ply, .stl, .gltf, .glb, .vrm and .fbx files; a numbered sequence must be .obj, .ply or .stl";
            Err(
                Diagnostic::error("the file's extension is not a supported model format")
                    .hint(hint),
            )
        }
    };
    mesh.map_err(|error| error.or_in_file(path))
}

/// Returns `value` if it is finite and within [`MAX_COORDINATE`].
fn checked_coordinate(value: f64) -> Result<f64> {
    if value.abs() <= MAX_COORDINATE {
        return Ok(value);
    }
    Err(Diagnostic::error(format!(
        "a coordinate must be a finite number within ±{MAX_COORDINATE:e}, not {value:e}"
    )))
}

#[cfg(test)]
pub mod test_models;
#[cfg(test)]
mod tests;
