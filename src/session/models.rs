//! Meshes, built once and kept for as long as an object uses them.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use crate::diagnostic::{Diagnostic, Result};
use crate::import;
use crate::look::{self, Name};
use crate::mesh::{MAX_TRIANGLES, Mesh, shapes};
use crate::scene::{Model, Scene};

/// Changes whenever a file is written or replaced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    pub length: u64,
    inode: u64,
    changed: (i64, i64),
}

impl Stamp {
    pub fn is_after(&self, time: SystemTime) -> bool {
        let since = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        self.changed > (since.as_secs() as i64, since.subsec_nanos().into())
    }

    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self {
            length: metadata.len(),
            inode: metadata.ino(),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        })
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Shape(Name),
    File(PathBuf),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Recipe {
    origin: Origin,
    subdivisions: u32,
    crease_angle_bits: Option<u32>,
}

#[derive(Default)]
pub struct Models {
    built: BTreeMap<Recipe, (Model, Option<Stamp>)>,
    /// Files that an object asked for in vain. They are watched too.
    failed: BTreeSet<PathBuf>,
}

impl Models {
    /// `None` for an object that was removed, or is made of nothing.
    pub fn get(&mut self, object: &look::Object) -> Result<Option<Model>> {
        let origin = object.model.clone().map(Origin::File).or(object.shape.clone().map(Origin::Shape));
        let Some(origin) = origin.filter(|_| object.present) else { return Ok(None) };
        let recipe = Recipe {
            origin,
            subdivisions: object.subdivide.round() as u32,
            crease_angle_bits: object.crease_angle.map(f32::to_bits),
        };
        if !self.built.contains_key(&recipe) {
            let built =
                recipe.build().inspect_err(|_| self.failed.extend(recipe.file().map(Path::to_owned)))?;
            self.built.insert(recipe.clone(), built);
        }
        Ok(Some(self.built[&recipe].0.clone()))
    }

    pub fn refresh(&mut self) -> Vec<Diagnostic> {
        let stale =
            self.built.iter_mut().filter(|(recipe, (_, stamp))| recipe.file().and_then(Stamp::of) != *stamp);
        stale.filter_map(|(recipe, built)| recipe.build().map(|fresh| *built = fresh).err()).collect()
    }

    pub fn keep_only(&mut self, scene: &Scene) {
        self.built.retain(|_, (model, _)| {
            scene.objects.iter().any(|object| Arc::ptr_eq(&object.model.mesh, &model.mesh))
        });
        self.failed.clear();
    }

    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.built.keys().filter_map(Recipe::file).map(Path::to_owned).chain(self.failed.iter().cloned())
    }
}

impl Recipe {
    fn file(&self) -> Option<&Path> {
        if let Origin::File(path) = &self.origin { Some(path) } else { None }
    }

    fn build(&self) -> Result<(Model, Option<Stamp>)> {
        // Taken first, so that a write during the read shows as a later change.
        let stamp = self.file().and_then(Stamp::of);
        let (source, name) = match &self.origin {
            Origin::Shape(name) => (shapes::generate(name).unwrap_or_default(), Path::new(&**name)),
            Origin::File(path) => (import::read(path)?, path.as_path()),
        };
        let triangles = source.corners.len();
        let subdivided = triangles << (2 * self.subdivisions);
        if subdivided > MAX_TRIANGLES {
            let message = format!(
                "subdivide({}) would give {subdivided} triangles, and the limit is {MAX_TRIANGLES}",
                self.subdivisions
            );
            return Err(Diagnostic::error(message).in_file(name));
        }
        let mesh = Mesh::new(&source, self.subdivisions, self.crease_angle_bits.map(f32::from_bits));
        let mesh =
            mesh.ok_or_else(|| Diagnostic::error("no face of the model has any area").in_file(name))?;
        Ok((Model { mesh: Arc::new(mesh), triangles, area: source.area() }, stamp))
    }
}
