//! Reads model files.
//!
//! A fault that leaves the shape in doubt is an error. One that only touches its paint is a warning.

mod companions;
mod gltf;
mod groups;
mod mtl;
mod names;
mod obj;
mod pictures;
mod ply;
mod polygons;
mod reading;
mod sequence;
mod stl;
mod triangulate;
pub mod warp;
mod words;

use std::path::Path;

pub use pictures::decode_within;
pub use reading::Reading;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::scene::asset::Asset;
use names::UniqueNames;
use polygons::Polygons;
use words::{keyword_of, parse_number, parse_paint_number};

pub const EXTENSIONS: &[&str] = &["obj", "ply", "stl", "gltf", "glb"];
/// Squares of coordinates must fit an `f32`.
const MAX_COORDINATE: f64 = 1e15;

/// The extension in lower case.
pub fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

/// Whether the path stands for numbered files.
pub fn is_sequence(path: &Path) -> bool {
    path.file_stem()
        .is_some_and(|stem| stem.to_string_lossy().contains('#'))
        && !path.exists()
}

/// The file's stem, without the number of a sequence.
pub fn name_of(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    match stem
        .strip_suffix('#')
        .map(|rest| rest.trim_end_matches(['#', '_', '-', '.', ' ']))
    {
        Some("") => "sequence".into(),
        Some(name) => name.into(),
        None => stem.into_owned(),
    }
}

pub fn read(path: &Path, reading: &mut Reading) -> Result<Asset> {
    let asset = match extension(path).as_str() {
        _ if is_sequence(path) => sequence::read(path, reading),
        "gltf" | "glb" => gltf::read(path, reading),
        _ => read_polygons(path, reading).map(|polygons| polygons.into_asset(path, reading)),
    };
    let asset = asset.map_err(|error| error.or_in_file(path))?;
    if asset.instances.is_empty() {
        return Err(Diagnostic::error(
            "the model has no faces and no lines, so there is nothing to draw",
        )
        .in_file(path)
        .hint("points and free-form surfaces must be made into a mesh first"));
    }
    Ok(asset)
}

fn read_polygons(path: &Path, reading: &mut Reading) -> Result<Polygons> {
    let polygons = match extension(path).as_str() {
        "obj" => obj::read(path, reading),
        "ply" => ply::read(path, reading),
        "stl" => stl::read(path, reading),
        _ => Err(
            Diagnostic::error("its extension is not that of a model").hint(
                "models are .obj, .ply, .stl, .gltf and .glb, and sequences are of the first three",
            ),
        ),
    };
    polygons.map_err(|error| error.or_in_file(path))
}

fn checked_coordinate(value: f64) -> Result<f64> {
    if value.abs() <= MAX_COORDINATE {
        return Ok(value);
    }
    Err(Diagnostic::error(format!(
        "a coordinate must be a finite number within ±{MAX_COORDINATE:e}, not {value:e}"
    )))
}

#[cfg(test)]
pub mod specimens;
#[cfg(test)]
mod tests;
