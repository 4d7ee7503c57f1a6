//! Loads the model of an object: from a file, or as a generated shape.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::DVec3;

use super::asset_store::with_relative_name;
use crate::assets::cache::FileStamps;
use crate::assets::files::FileSystem;
use crate::assets::import::{self, ImportContext};
use crate::base::diagnostic::{Diagnostic, Result, Span};
use crate::base::progress::{LoadProgress, ProgressListener};
use crate::engine::look::{self, Group, Look, LookNode, Moment, Name, PatchStyle, PointLists};
use crate::engine::mesh::{MeshOptions, shapes};
use crate::engine::scene::asset::{MeshAsset, ModelAsset};
use crate::engine::scene::{Model, ModelMeshOptions};

/// Where a model's geometry comes from.
#[derive(Clone, PartialEq)]
enum ModelOrigin {
    Shape(Name),
    Gear { teeth: usize },
    File(PathBuf),
}

/// All the settings that decide a model. Objects with equal keys share one.
#[derive(Clone, PartialEq)]
pub struct ModelKey {
    origin: ModelOrigin,
    options: ModelMeshOptions,
}

/// A model, with the warnings of its import.
pub struct LoadedModel {
    pub model: Arc<Model>,
    pub warnings: Vec<Diagnostic>,
}

/// The calls that an error in loading a model is blamed on.
#[derive(Clone, Copy, Default)]
pub struct ModelSpans<'a> {
    model: Option<&'a Span>,
    subdivide: Option<&'a Span>,
}

impl<'a> ModelSpans<'a> {
    pub fn of(object: &Name, look: &'a Look) -> Self {
        let node = LookNode::named(Group::Object, object);
        Self {
            model: look.setting(&node.key("model")).span.as_ref(),
            subdivide: look.setting(&node.key("subdivide")).span.as_ref(),
        }
    }
}

impl ModelKey {
    /// The key of an object's model. `None` if the object was removed, or has no model or shape.
    pub fn of(object: &Name, look: &Look, start: Moment) -> Option<Self> {
        let settings: look::Object = look.read(Some(object), start);
        if !settings.present || settings.group {
            return None;
        }
        let usual = mesh_options(&settings);
        let origin = match (settings.model, settings.shape) {
            (Some(file), _) => ModelOrigin::File(file),
            (None, Some(shape)) if &*shape == "gear" => ModelOrigin::Gear {
                teeth: settings.teeth.round() as usize,
            },
            (None, shape) => ModelOrigin::Shape(shape?),
        };
        let of_parts = look
            .selected_parts(object)
            .map(|part| {
                let name_in_model = &part[object.len() + 1..];
                let options = mesh_options(&look.read_shared::<look::Object>(Some(part), start));
                (name_in_model.into(), options)
            })
            .filter(|(_, options)| *options != usual)
            .collect();
        Some(Self {
            origin,
            options: ModelMeshOptions {
                by_part: of_parts,
                default: usual,
                patch_cutoffs: patch_cutoffs(look, start),
                removed_patches: removed_patches(object, look),
            },
        })
    }

    /// Loads the model. `stamps` gets the files that were tried, also on failure.
    pub fn load(
        &self,
        files: &dyn FileSystem,
        listener: Option<&ProgressListener>,
        spans: ModelSpans,
        stamps: &mut FileStamps,
    ) -> Result<LoadedModel> {
        let file_name = self.name().file_name().unwrap_or_default();
        let task = LoadProgress::new(file_name.to_string_lossy().into(), listener.cloned());
        let mut reading = ImportContext::new(task);
        let built = self.build(files, spans, &mut reading);
        *stamps = reading.dependencies;
        if built.is_err()
            && let ModelOrigin::File(path) = &self.origin
        {
            stamps.entry(files.resolve(path)).or_default();
        }
        let mut model = built?;
        // Building a mesh takes twice the memory that it keeps.
        crate::base::platform::memory::release_free_memory();
        if let ModelOrigin::Gear { .. } = self.origin {
            // A gear must turn about its axle. With an odd number of teeth, that is not the middle of its box.
            let half_size = model.extent[1].max(-model.extent[0]);
            model.extent = [-half_size, half_size];
        }
        let mut warnings = reading.warnings;
        let in_file = |warning: Diagnostic| warning.in_file(self.name());
        warnings.extend(model.warnings.drain(..).map(in_file));
        let is_empty = model.parts.iter().all(|part| part.mesh.is_empty());
        if is_empty && self.options.removed_patches.is_empty() {
            let message = "no face of the model has any area, so nothing is drawn";
            warnings.push(Diagnostic::warning(message).in_file(self.name()));
        }
        Ok(LoadedModel {
            model: model.into(),
            warnings,
        })
    }

    /// What messages call the model.
    fn name(&self) -> &Path {
        match &self.origin {
            ModelOrigin::Shape(name) => Path::new(&**name),
            ModelOrigin::Gear { .. } => Path::new("gear"),
            ModelOrigin::File(path) => path,
        }
    }

    fn build(
        &self,
        files: &dyn FileSystem,
        spans: ModelSpans,
        reading: &mut ImportContext,
    ) -> Result<Model> {
        let generated = |geometry| {
            let mesh = MeshAsset {
                geometry,
                ..MeshAsset::default()
            };
            ModelAsset::from_static_parts(vec![(Name::default(), mesh)])
        };
        let asset = match &self.origin {
            ModelOrigin::Shape(name) => generated(shapes::generate(name).unwrap_or_default()),
            ModelOrigin::Gear { teeth } => generated(shapes::gear(*teeth)),
            ModelOrigin::File(path) => {
                import::read(&files.resolve(path), reading).map_err(|error| {
                    with_relative_name(error, files, path).attributed_to(spans.model)
                })?
            }
        };
        Model::new(asset, &self.options, &reading.progress).map_err(|error| {
            let span = spans.subdivide.or(spans.model);
            error.in_file(self.name()).attributed_to(span)
        })
    }
}

fn mesh_options(settings: &look::Object) -> MeshOptions {
    MeshOptions {
        subdivisions: settings.subdivide.round() as u32,
        crease_angle: settings.crease_angle,
        stretch: None,
        chain_angle: settings.chain_angle,
        marks: polylines(&settings.mark),
        unmarks: polylines(&settings.unmark),
        cutoff: settings.cutout,
    }
}

/// The setting `cutout` of each patch that has one.
fn patch_cutoffs(look: &Look, start: Moment) -> BTreeMap<Name, f32> {
    let cutoff = |name: &Name| {
        let style: PatchStyle = look.read(Some(name), start);
        Some((name.clone(), style.cutout?))
    };
    look.defined_names(Group::Patch)
        .filter_map(cutoff)
        .collect()
}

/// The patches of an object's model that the look removes.
fn removed_patches(object: &Name, look: &Look) -> BTreeSet<Name> {
    let is_removed = |name: &&Name| {
        let key = LookNode::named(Group::Patch, name).key("present");
        look.setting(&key).value.is_off()
    };
    look.patches_of(object)
        .filter(is_removed)
        .cloned()
        .collect()
}

fn polylines(lists: &Option<PointLists>) -> Vec<Vec<DVec3>> {
    let runs = lists.iter().flat_map(PointLists::runs);
    runs.map(|run| run.iter().map(|point| DVec3::from_slice(point)).collect())
        .collect()
}
