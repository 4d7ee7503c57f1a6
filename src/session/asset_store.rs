//! The models, pictures, screen meshes, warps and sounds that a look names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::listening;
use super::models::{LoadedModel, MemoryMesh, ModelKey, ModelSpans};
use crate::assets::cache::{AssetCache, FileStamps};
use crate::assets::file_stamp::FileStamp;
use crate::assets::files::FileSystem;
use crate::assets::import::{self, ImportContext};
use crate::assets::sound_file::read_sound;
use crate::assets::video::camera::LiveCamera;
use crate::assets::video::{self, camera};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::progress::ProgressListener;
use crate::engine::audio::SoundTrack;
use crate::engine::display::{MeshScreen, ProjectionAssets, WarpMesh};
use crate::engine::drawing::media::{PictureSource, PictureUse, Pictures};
use crate::engine::look::{Group, Look, LookNode, ModelItem, Moment, Name, Setting, Value};
use crate::engine::mesh::{Mesh, MeshOptions};
use crate::engine::pipeline::Show;

const MAX_PICTURES: usize = 64;

/// Who may open a camera.
#[derive(Clone, Copy, Default)]
pub enum CameraAccess {
    /// Nobody, because the run is not live.
    #[default]
    Closed,
    /// The user, by typing the setting.
    Typed,
    /// Files too.
    Allowed,
}

impl CameraAccess {
    /// The warning, if `named` is a camera that stays closed.
    fn refusal(self, named: &PictureSetting) -> Option<Diagnostic> {
        camera::device_named_by(named.path)?;
        match self {
            Self::Closed => Some(Diagnostic::warning(
                "a camera is only opened in a live run, so it is left out here",
            )),
            Self::Typed if !listening::is_typed(named.setting, named.param) => Some(
                Diagnostic::warning("a file may not open a camera")
                    .hint("start with `--allow camera`, or type this setting in the console"),
            ),
            Self::Typed | Self::Allowed => None,
        }
    }
}

/// A cache for each kind of asset. An asset is loaded once, and kept while the show uses it.
#[derive(Default)]
pub struct AssetStore {
    /// Is told how the loading of each model is getting on.
    pub progress_listener: Option<ProgressListener>,
    pub camera_access: CameraAccess,
    /// What the models held in the latest build. The next build expects the same, until it has
    /// loaded its own.
    pub model_items: Arc<[ModelItem]>,
    pub(super) memory_meshes: Vec<MemoryMesh>,
    models: AssetCache<ModelKey, LoadedModel>,
    pictures: AssetCache<(PathBuf, PictureUse), PictureSource>,
    walls: AssetCache<PathBuf, Arc<MeshScreen>>,
    warps: AssetCache<PathBuf, Arc<WarpMesh>>,
    sounds: AssetCache<PathBuf, Arc<SoundTrack>>,
}

impl AssetStore {
    /// The model of `object`. `None` if the object was removed, or has no model or shape.
    pub fn model(
        &mut self,
        files: &dyn FileSystem,
        object: &Name,
        look: &Look,
        start: Moment,
    ) -> Result<Option<&LoadedModel>> {
        let Some(key) = ModelKey::of(object, look, start, &self.memory_meshes) else {
            return Ok(None);
        };
        let listener = self.progress_listener.as_ref();
        let loaded = self.models.get_or_load(&key, |stamps| {
            key.load(files, listener, ModelSpans::of(object, look), stamps)
        })?;
        Ok(Some(loaded))
    }

    /// Every picture that a setting of `look` names. A camera that may not be opened gets a warning.
    pub fn pictures(
        &mut self,
        files: &dyn FileSystem,
        look: &Look,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Pictures> {
        let mut pictures = Pictures::new();
        for named in picture_settings(look) {
            let span = named.setting.span.as_ref();
            if let Some(refusal) = self.camera_access.refusal(&named) {
                let warning = refusal.or_at(span);
                if !warnings.contains(&warning) {
                    warnings.push(warning);
                }
                continue;
            }
            let key = (named.path.clone(), named.purpose);
            if pictures.len() >= MAX_PICTURES && !pictures.contains_key(&key) {
                let message = format!("a style may use at most {MAX_PICTURES} pictures");
                return Err(Diagnostic::error(message).or_at(span));
            }
            let source = self
                .pictures
                .get_or_load(&key, |stamps| load_picture(files, &key, stamps))
                .map_err(|error| error.attributed_to(span))?;
            pictures.insert(key, source.clone());
        }
        Ok(pictures)
    }

    /// The mesh and the warp that `screen()` names.
    pub fn projection(&mut self, files: &dyn FileSystem, look: &Look) -> Result<ProjectionAssets> {
        let screen = LookNode::defaults(Group::Screen);
        let mesh = look.setting(&screen.key("mesh"));
        let warp = look.setting(&screen.key("warp"));
        Ok(ProjectionAssets {
            mesh_screen: named_by(mesh, &mut self.walls, files, read_wall)?,
            warp: named_by(warp, &mut self.warps, files, import::warp::read)?,
        })
    }

    /// The sound file that `sound()` names.
    pub fn sound(
        &mut self,
        files: &dyn FileSystem,
        look: &Look,
    ) -> Result<Option<Arc<SoundTrack>>> {
        let setting = look.setting(&LookNode::defaults(Group::Sound).key("file"));
        named_by(setting, &mut self.sounds, files, read_sound)
    }

    /// Reloads the assets whose files have changed. One that fails keeps its last version.
    pub fn refresh(&mut self, files: &dyn FileSystem) -> Vec<Diagnostic> {
        let listener = self.progress_listener.as_ref();
        [
            self.models
                .refresh(|key, stamps| key.load(files, listener, ModelSpans::default(), stamps)),
            self.pictures
                .refresh(|key, stamps| load_picture(files, key, stamps)),
            self.walls
                .refresh(|path, stamps| load_file(files, path, stamps, read_wall).map(Arc::new)),
            self.warps.refresh(|path, stamps| {
                load_file(files, path, stamps, import::warp::read).map(Arc::new)
            }),
            self.sounds
                .refresh(|path, stamps| load_file(files, path, stamps, read_sound).map(Arc::new)),
        ]
        .concat()
    }

    /// Drops every asset that `show` does not use.
    pub fn retain_used_by(&mut self, show: &Show) {
        fn is_same<T>(used: &Option<Arc<T>>, cached: &Arc<T>) -> bool {
            used.as_ref().is_some_and(|used| Arc::ptr_eq(used, cached))
        }
        self.models.retain(|_, loaded| {
            let mut instances = show.scene.instances.iter();
            instances.any(|instance| Arc::ptr_eq(&instance.model, &loaded.model))
        });
        self.pictures
            .retain(|key, _| show.pictures.contains_key(key));
        self.sounds
            .retain(|_, sound| is_same(&show.sound_track, sound));
        self.walls
            .retain(|_, wall| is_same(&show.projection_assets.mesh_screen, wall));
        self.warps
            .retain(|_, warp| is_same(&show.projection_assets.warp, warp));
    }

    /// The files of the loaded assets, each with the stamp that it had when it was read.
    pub fn stamps(&self) -> impl Iterator<Item = (PathBuf, Option<FileStamp>)> {
        self.models
            .stamps()
            .chain(self.pictures.stamps())
            .chain(self.walls.stamps())
            .chain(self.warps.stamps())
            .chain(self.sounds.stamps())
    }

    /// Every file whose change calls for a reload.
    pub fn watched_files(&self) -> impl Iterator<Item = PathBuf> {
        self.models
            .watched_files()
            .chain(self.pictures.watched_files())
            .chain(self.walls.watched_files())
            .chain(self.warps.watched_files())
            .chain(self.sounds.watched_files())
    }
}

/// The asset in the file that `setting` names, if it names one.
fn named_by<T>(
    setting: &Setting,
    cache: &mut AssetCache<PathBuf, Arc<T>>,
    files: &dyn FileSystem,
    read: fn(&Path) -> Result<T>,
) -> Result<Option<Arc<T>>> {
    let Value::File(path) = &setting.value else {
        return Ok(None);
    };
    let asset = cache
        .get_or_load(path, |stamps| {
            load_file(files, path, stamps, read).map(Arc::new)
        })
        .map_err(|error| error.attributed_to(setting.span.as_ref()))?;
    Ok(Some(asset.clone()))
}

/// Loads an asset that depends on one file alone.
fn load_file<T>(
    files: &dyn FileSystem,
    path: &Path,
    stamps: &mut FileStamps,
    read: impl FnOnce(&Path) -> Result<T>,
) -> Result<T> {
    let on_disk = files.resolve(path);
    stamps.insert(on_disk.clone(), FileStamp::of(&on_disk));
    read(&on_disk).map_err(|error| with_relative_name(error, files, path))
}

/// Takes the file system's folder off the file that `error` is about, if the user gave the asset's
/// `path` without it.
pub fn with_relative_name(error: Diagnostic, files: &dyn FileSystem, path: &Path) -> Diagnostic {
    if path.is_absolute() || files.folder().as_os_str().is_empty() {
        return error;
    }
    let on_disk = PathBuf::from(error.file().unwrap_or_default());
    match on_disk.strip_prefix(files.folder()) {
        Ok(relative) => error.in_file(relative),
        Err(_) => error,
    }
}

fn load_picture(
    files: &dyn FileSystem,
    (path, purpose): &(PathBuf, PictureUse),
    stamps: &mut FileStamps,
) -> Result<PictureSource> {
    if let Some(device) = camera::device_named_by(path) {
        if cfg!(windows) && device.parse::<u32>().is_ok() {
            return Err(Diagnostic::error("on Windows, a camera is chosen by its name")
                .hint("write \"camera:NAME\"; `ffmpeg -list_devices true -f dshow -i x` lists the names"));
        }
        return Ok(PictureSource::Moving(Arc::new(LiveCamera::new(
            device, *purpose,
        ))));
    }
    let on_disk = files.resolve(path);
    if video::is_video(&on_disk) {
        let video = video::open(&on_disk, *purpose, stamps);
        return video
            .map(PictureSource::Moving)
            .map_err(|error| with_relative_name(error, files, path));
    }
    let picture = load_file(files, path, stamps, |path| {
        import::read_picture(path, purpose.largest_side())
    })?;
    Ok(PictureSource::Still(purpose.prepare(picture)))
}

/// A setting that names a picture.
pub struct PictureSetting<'a> {
    pub path: &'a PathBuf,
    purpose: PictureUse,
    param: &'static str,
    setting: &'a Setting,
}

pub fn picture_settings(look: &Look) -> impl Iterator<Item = PictureSetting<'_>> {
    PictureUse::ALL
        .into_iter()
        .flat_map(move |(purpose, group, param)| {
            let settings = look.settings_of_all(group, param);
            settings.filter_map(move |setting| match &setting.value {
                Value::File(path) => Some(PictureSetting {
                    path,
                    purpose,
                    param,
                    setting,
                }),
                _ => None,
            })
        })
}

fn read_wall(path: &Path) -> Result<MeshScreen> {
    let geometry = import::read(path, &mut ImportContext::default())?.merged_geometry();
    MeshScreen::new(Mesh::new(geometry, MeshOptions::default())).ok_or_else(|| {
        Diagnostic::error("seen from +Z this model has no area, so it cannot be a screen")
            .in_file(path)
            .hint("export it with Y up, and facing +Z")
    })
}
