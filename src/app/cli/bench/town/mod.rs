//! Generates a town of any size to time. It is written to files, so that it loads as a user's
//! models do.
//!
//! The town is like one that an artist assembles from a kit: a grid of tiles, each an instance of
//! one of a few small meshes with hard edges. From a street, houses hide nearly all of it.
//! Lengths are in metres, and Y is up.

mod gltf;
mod layout;
mod solids;
mod tiles;

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::engine::scene::file::VERSION;

const MODEL_FILE: &str = "town.gltf";
const WALK_FILE: &str = "walk.rhai";

/// Walks along −Z at 3 m/s, down the street that every town has at x = 0. The camera is a little
/// off the centre line, so that it does not see the road markings edge-on.
const WALK_SCRIPT: &str =
    "camera().position(1, 1.7, -3 * time).target(1, 3, -22 - 3 * time).fov(55);\n";

/// Writes a scene with a town of `tile_count` tiles to `folder`, and returns the scene's path.
/// With `has_walk`, the scene's camera walks down a street.
pub fn write(folder: &Path, tile_count: u32, has_walk: bool) -> io::Result<PathBuf> {
    gltf::write(&folder.join(MODEL_FILE), &layout::place_tiles(tile_count))?;
    let mut fields = format!("objects: [(name: \"town\", model: {MODEL_FILE:?})]");
    if has_walk {
        fs::write(folder.join(WALK_FILE), WALK_SCRIPT)?;
        fields += &format!(", scripts: [{WALK_FILE:?}]");
    }
    let scene_path = folder.join("town.ron");
    fs::write(
        &scene_path,
        format!("Scene(version: {VERSION}, {fields})\n"),
    )?;
    Ok(scene_path)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::tiles::TileKind;
    use super::*;
    use crate::session::{Inputs, Session};

    #[test]
    fn a_town_loads_without_warnings_as_instances_of_a_few_closed_meshes() {
        let folder = tempfile::tempdir().unwrap();
        let mut session = Session::new(Inputs {
            files: vec![write(folder.path(), 150, true).unwrap()],
            code: Vec::new(),
        });
        assert!(session.start().ok().unwrap().warnings.is_empty());
        let show = session.show();
        assert_eq!(show.scene.objects.len(), 150);

        let mut mesh_addresses = BTreeSet::new();
        for object in show.scene.objects.iter() {
            let mesh = object.part().mesh.rest();
            mesh_addresses.insert(mesh.topology.corners.as_ptr());
            assert!((200..=400).contains(&mesh.topology.corners.len()));
            assert!(mesh.features.borders.is_empty());
            assert!(!mesh.features.creases.is_empty());
        }
        assert_eq!(mesh_addresses.len(), TileKind::ALL.len());
    }
}
