mod faults;
mod formats;
mod properties;

use glam::DAffine3;

use super::*;
use crate::engine::mesh::{Geometry, built_in};
use crate::engine::scene::{Model, ModelMeshOptions};

fn cube() -> Geometry {
    built_in::generate("cube").unwrap()
}

/// Writes files to a new folder, and reads the first. Messages leave the folder out.
fn open_among(files: &[(&str, &[u8])]) -> (std::result::Result<ModelAsset, String>, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    let mut context = ImportContext::default();
    let asset = read(&folder.path().join(files[0].0), &mut context);
    let text = |message: &Diagnostic| {
        message
            .to_string()
            .replace(&format!("{}/", folder.path().display()), "")
    };
    (
        asset.map_err(|error| text(&error)),
        context.warnings.iter().map(text).collect(),
    )
}

/// Imports `content` as the file `m{ending}`. Returns the result and the warnings.
fn open(
    ending: &str,
    content: impl AsRef<[u8]>,
) -> (std::result::Result<ModelAsset, String>, Vec<String>) {
    open_among(&[(&format!("m{ending}"), content.as_ref())])
}

/// Imports a file that must give no error and no warning.
fn clean(ending: &str, content: impl AsRef<[u8]>) -> ModelAsset {
    let (asset, warnings) = open(ending, content);
    assert_eq!(warnings, [""; 0]);
    asset.unwrap()
}

fn built(asset: ModelAsset) -> Model {
    Model::new(asset, &ModelMeshOptions::default(), &Default::default()).unwrap()
}

/// The triangle count and the area of the asset's first mesh.
fn measured(asset: &ModelAsset) -> (usize, f64) {
    let geometry = &asset.meshes[0].geometry;
    (geometry.corners.len(), geometry.area(DAffine3::IDENTITY))
}
