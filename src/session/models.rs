//! Loads the model of an object: from a file, as a built-in shape, or from code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::DVec3;

use super::asset_store::with_relative_name;
use crate::assets::cache::FileStamps;
use crate::assets::files::FileSystem;
use crate::assets::import::{self, ImportContext, outlines};
use crate::base::diagnostic::{Diagnostic, Result, Span};
use crate::base::progress::{LoadProgress, ProgressListener};
use crate::engine::look::{
    self, Group, Look, LookNode, Moment, Name, ObjectShape, PatchStyle, PointLists, Shape, Value,
};
use crate::engine::mesh::{Geometry, MeshOptions, built_in};
use crate::engine::scene::asset::{MeshAsset, ModelAsset};
use crate::engine::scene::{Model, ModelMeshOptions, ShapeAtRest};
use crate::engine::shapes::{ShapeAsset, ShapeAssetKey, ShapeAssets, surveys};

/// Where a model's geometry comes from.
#[derive(Clone, PartialEq)]
enum ModelOrigin {
    Shape(Name),
    Gear {
        teeth: usize,
    },
    File(PathBuf),
    Memory(MemoryMesh),
    /// The name of the object, and its shape at time 0 and later.
    Code(Name, Vec<Shape>),
}

/// A mesh that a program has given in place of the file at `path`. Two are equal if their paths are.
#[derive(Clone)]
pub struct MemoryMesh {
    pub path: PathBuf,
    pub geometry: Arc<Geometry>,
}

impl PartialEq for MemoryMesh {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

/// All the settings that decide a model. Objects with equal keys share one.
#[derive(Clone, PartialEq)]
pub struct ModelKey {
    origin: ModelOrigin,
    options: ModelMeshOptions,
    /// What its shape and its places take from fonts and files.
    shape_assets: BTreeSet<ShapeAssetKey>,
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
        let mut sources = ["model", "shape"]
            .into_iter()
            .map(|param| look.setting(&node.key(param)));
        Self {
            model: sources
                .find(|it| !it.value.is_off())
                .and_then(|it| it.span.as_ref()),
            subdivide: look.setting(&node.key("subdivide")).span.as_ref(),
        }
    }
}

impl ModelKey {
    /// The key of an object's model. `None` if the object was removed, or has no model or shape.
    pub fn of(object: &Name, look: &Look, start: Moment, meshes: &[MemoryMesh]) -> Option<Self> {
        let settings: look::Object = look.read(Some(object), start);
        if !settings.present || settings.group {
            return None;
        }
        let usual = mesh_options(&settings);
        let mut shape_assets = BTreeSet::new();
        if let Some(places) = &settings.places {
            ShapeAssetKey::collect(places, None, &mut shape_assets);
        }
        let shape_setting = look.setting(&LookNode::named(Group::Object, object).key("shape"));
        let origin = match (settings.model, settings.shape, &shape_setting.value) {
            (Some(file), ..) => match meshes.iter().find(|mesh| mesh.path == file) {
                Some(mesh) => ModelOrigin::Memory(mesh.clone()),
                None => ModelOrigin::File(file),
            },
            (None, Some(ObjectShape::BuiltIn(shape)), _) if &*shape == "gear" => {
                ModelOrigin::Gear {
                    teeth: settings.teeth.round() as usize,
                }
            }
            (None, Some(ObjectShape::BuiltIn(shape)), _) => ModelOrigin::Shape(shape),
            (None, Some(ObjectShape::FromCode(shape)), Value::Shape(code)) => {
                ShapeAssetKey::collect(&shape, None, &mut shape_assets);
                ModelOrigin::Code(object.clone(), surveys(code, start))
            }
            _ => return None,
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
            shape_assets,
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
        let is_empty =
            !model.parts.is_empty() && model.parts.iter().all(|part| part.mesh.is_empty());
        if is_empty && self.options.removed_patches.is_empty() {
            warnings.push(match self.origin {
                ModelOrigin::Code(..) => {
                    Diagnostic::warning("this shape is empty, so nothing is drawn")
                        .or_at(spans.model)
                }
                _ => Diagnostic::warning("no face of the model has any area, so nothing is drawn")
                    .in_file(self.name()),
            });
        }
        Ok(LoadedModel {
            model: model.into(),
            warnings,
        })
    }

    /// What messages call the model.
    fn name(&self) -> &Path {
        match &self.origin {
            ModelOrigin::Shape(name) | ModelOrigin::Code(name, _) => Path::new(&**name),
            ModelOrigin::Gear { .. } => Path::new("gear"),
            ModelOrigin::File(path) | ModelOrigin::Memory(MemoryMesh { path, .. }) => path,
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
        let mut shape_assets = ShapeAssets::new();
        for key in &self.shape_assets {
            let asset = load_shape_asset(key, files, reading)
                .map_err(|error| error.attributed_to(spans.model))?;
            shape_assets.insert(key.clone(), asset);
        }
        let shape_assets = Arc::new(shape_assets);
        let asset = match &self.origin {
            ModelOrigin::Code(_, surveys) => {
                reading.progress.start_build_step("building its shape", 1.0);
                let shape = ShapeAtRest::new(surveys, shape_assets.clone(), &self.options.default);
                let model = Model::of_shape(shape.map_err(|error| error.or_at(spans.model))?);
                return Ok(Model {
                    shape_assets,
                    ..model
                });
            }
            ModelOrigin::Shape(name) => generated(built_in::generate(name).unwrap_or_default()),
            ModelOrigin::Memory(mesh) => generated(Geometry::clone(&mesh.geometry)),
            ModelOrigin::Gear { teeth } => generated(built_in::gear(*teeth)),
            ModelOrigin::File(path) => {
                import::read(&files.resolve(path), reading).map_err(|error| {
                    with_relative_name(error, files, path).attributed_to(spans.model)
                })?
            }
        };
        let model = Model::new(asset, &self.options, &reading.progress).map_err(|error| {
            let span = spans.subdivide.or(spans.model);
            error.in_file(self.name()).attributed_to(span)
        })?;
        Ok(Model {
            shape_assets,
            ..model
        })
    }
}

fn load_shape_asset(
    key: &ShapeAssetKey,
    files: &dyn FileSystem,
    reading: &mut ImportContext,
) -> Result<ShapeAsset> {
    let mut asset = ShapeAsset::default();
    match key {
        ShapeAssetKey::Text { text, font } => {
            let font = font.as_ref().map(|path| files.resolve(path));
            asset.regions = outlines::of_text(text, font.as_deref(), reading)?;
        }
        ShapeAssetKey::Svg(path) => {
            asset.regions = outlines::of_svg(&files.resolve(path), reading)?
        }
        ShapeAssetKey::Model(path) => {
            asset.geometry = import::read(&files.resolve(path), reading)?.merged_geometry()
        }
    }
    Ok(asset)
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
