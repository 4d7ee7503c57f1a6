//! Models, built once and kept for as long as an object uses them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::DVec3;

use crate::assets::file_stamp::FileStamp;
use crate::assets::import::{self, Reading};
use crate::base::diagnostic::{Diagnostic, Result, Span};
use crate::base::progress::{Listener, Task};
use crate::engine::look::{self, Group, Lists, Look, Moment, Name, Node};
use crate::engine::mesh::{MeshOptions, shapes};
use crate::engine::scene::asset::{Asset, MeshAsset};
use crate::engine::scene::{Model, ModelMeshOptions, Scene};

#[derive(Clone, PartialEq)]
enum Origin {
    Shape(Name),
    Gear(usize),
    File(PathBuf),
}

#[derive(Clone, PartialEq)]
struct Recipe {
    origin: Origin,
    finishes: ModelMeshOptions,
}

struct Loaded {
    recipe: Recipe,
    model: Arc<Model>,
    warnings: Vec<Diagnostic>,
    /// All that it was read from, as it was then.
    files: BTreeMap<PathBuf, Option<FileStamp>>,
    /// The files of a later reading that failed.
    tried: BTreeSet<PathBuf>,
}

#[derive(Default)]
pub struct Models {
    pub listener: Option<Listener>,
    loaded: Vec<Loaded>,
    /// Files that an object asked for in vain. They are watched too.
    failed: BTreeSet<PathBuf>,
}

impl Models {
    /// With its warnings. `None` for an object that was removed, or is made of nothing.
    pub fn get(
        &mut self,
        name: &Name,
        look: &Look,
        start: Moment,
    ) -> Result<Option<(Arc<Model>, &[Diagnostic])>> {
        let Some(recipe) = Recipe::of(name, look, start) else {
            return Ok(None);
        };
        let place = |param: &str| {
            look.setting(&Node::named(Group::Object, name).key(param))
                .span
                .as_ref()
        };
        let index = match self
            .loaded
            .iter()
            .position(|loaded| loaded.recipe == recipe)
        {
            Some(index) => index,
            None => {
                let places = [place("model"), place("subdivide")];
                self.loaded
                    .push(recipe.load(&self.listener, places, &mut self.failed)?);
                self.loaded.len() - 1
            }
        };
        Ok(Some((
            self.loaded[index].model.clone(),
            &self.loaded[index].warnings,
        )))
    }

    /// Reads again those whose files changed.
    pub fn refresh(&mut self) -> Vec<Diagnostic> {
        let is_stale = |loaded: &&mut Loaded| {
            loaded
                .files
                .iter()
                .any(|(file, stamp)| FileStamp::of(file) != *stamp)
        };
        let reload = |loaded: &mut Loaded| {
            loaded
                .recipe
                .load(&self.listener, [None; 2], &mut loaded.tried)
                .map(|fresh| *loaded = fresh)
                .err()
        };
        self.loaded
            .iter_mut()
            .filter(is_stale)
            .filter_map(reload)
            .collect()
    }

    pub fn keep_only(&mut self, scene: &Scene) {
        self.loaded.retain(|loaded| {
            scene
                .actors
                .iter()
                .any(|actor| Arc::ptr_eq(&actor.model, &loaded.model))
        });
        self.failed.clear();
    }

    /// The files of the loaded models, each with the stamp that it had when it was read.
    pub fn stamps(&self) -> impl Iterator<Item = (PathBuf, Option<FileStamp>)> {
        self.loaded.iter().flat_map(|loaded| loaded.files.clone())
    }

    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let read = self
            .loaded
            .iter()
            .flat_map(|loaded| loaded.files.keys().chain(&loaded.tried));
        read.chain(&self.failed).cloned()
    }
}

fn places(lists: &Option<Lists>) -> Vec<Vec<DVec3>> {
    let runs = lists.iter().flat_map(Lists::runs);
    runs.map(|run| run.iter().map(|place| DVec3::from_slice(place)).collect())
        .collect()
}

impl Recipe {
    fn of(name: &Name, look: &Look, start: Moment) -> Option<Self> {
        let finish = |settings: &look::Object| MeshOptions {
            subdivisions: settings.subdivide.round() as u32,
            crease_angle: settings.crease_angle,
            chain_angle: settings.chain_angle,
            marks: places(&settings.mark),
            unmarks: places(&settings.unmark),
        };
        let settings = Some(look.read::<look::Object>(Some(name), start))
            .filter(|settings| settings.present)?;
        let usual = finish(&settings);
        let parts = look.selected_parts(name).map(|part| {
            (
                part[name.len() + 1..].into(),
                finish(&look.read(Some(part), start)),
            )
        });
        let origin = match (settings.model, settings.shape) {
            (Some(file), _) => Origin::File(file),
            (None, Some(shape)) if &*shape == "gear" => {
                Origin::Gear(settings.teeth.round() as usize)
            }
            (None, shape) => Origin::Shape(shape?),
        };
        Some(Self {
            origin,
            finishes: ModelMeshOptions {
                of_parts: parts.filter(|(_, own)| *own != usual).collect(),
                usual,
            },
        })
    }

    /// The places are those of the calls that named the file, and that subdivide it. On failure,
    /// `tried` gets the files whose change might mend it.
    fn load(
        &self,
        listener: &Option<Listener>,
        places: [Option<&Span>; 2],
        tried: &mut BTreeSet<PathBuf>,
    ) -> Result<Loaded> {
        let path = match &self.origin {
            Origin::Shape(name) => Path::new(&**name),
            Origin::Gear(_) => Path::new("gear"),
            Origin::File(path) => path,
        };
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let mut reading = Reading::new(Task::new(file.into(), listener.clone()));
        let generated = |geometry| {
            Asset::still(vec![(
                Name::default(),
                MeshAsset {
                    geometry,
                    ..MeshAsset::default()
                },
            )])
        };
        let asset = match &self.origin {
            Origin::Shape(name) => Ok(generated(shapes::generate(name).unwrap_or_default())),
            Origin::Gear(teeth) => Ok(generated(shapes::gear(*teeth))),
            Origin::File(path) => {
                import::read(path, &mut reading).map_err(|error| error.blamed_on(places[0]))
            }
        };
        let model = asset.and_then(|asset| {
            Model::new(asset, &self.finishes, &reading.task)
                .map_err(|error| error.in_file(path).blamed_on(places[1].or(places[0])))
        });
        let mut model = model.inspect_err(|_| {
            tried.extend(
                reading
                    .files
                    .keys()
                    .cloned()
                    .chain(matches!(self.origin, Origin::File(_)).then(|| path.into())),
            );
        })?;
        // Building a mesh takes twice the memory that it keeps.
        crate::base::platform::memory::return_what_is_free();
        if let Origin::Gear(_) = self.origin {
            // It must turn about its axle, and with an odd number of teeth that is not the middle of its box.
            let reach = model.extent[1].max(-model.extent[0]);
            model.extent = [-reach, reach];
        }
        if model.parts.iter().all(|part| part.body.is_empty()) {
            reading.warnings.push(
                Diagnostic::warning("no face of the model has any area, so nothing is drawn")
                    .in_file(path),
            );
        }
        Ok(Loaded {
            recipe: self.clone(),
            model: model.into(),
            warnings: reading.warnings,
            files: reading.files,
            tried: BTreeSet::new(),
        })
    }
}
