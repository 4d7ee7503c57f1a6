//! The files that the screen and the sound name, read once and kept for as long as they are named.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::assets::file_stamp::FileStamp;
use crate::assets::import::{self, Reading};
use crate::assets::sound_file::read_sound;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::audio::SoundTrack;
use crate::engine::display::{ProjectionAssets, Shape, Wall, WarpMesh};
use crate::engine::look::{Group, Key, Look, Moment, Node, Number, Screen, Value, WarpMethod};
use crate::engine::mesh::{Mesh, MeshOptions};
use crate::engine::pipeline::{Request, Show};

/// Files of one kind.
struct Rack<T> {
    /// The setting that names one.
    key: Key,
    read: fn(&Path) -> Result<T>,
    /// Each with its file as that was then.
    loaded: BTreeMap<PathBuf, (Option<FileStamp>, Arc<T>)>,
    /// Files that were asked for in vain. They are watched too.
    failed: BTreeSet<PathBuf>,
}

pub struct Storeroom {
    walls: Rack<Wall>,
    warps: Rack<WarpMesh>,
    tracks: Rack<SoundTrack>,
}

fn read_wall(path: &Path) -> Result<Wall> {
    let geometry = import::read(path, &mut Reading::default())?.at_rest();
    Wall::new(Mesh::new(geometry, MeshOptions::default())).ok_or_else(|| {
        let error =
            Diagnostic::error("seen from +Z this model has no area, so it cannot be a screen");
        error
            .in_file(path)
            .hint("export it with Y up, and facing +Z")
    })
}

impl<T> Rack<T> {
    fn new(group: Group, param: &str, read: fn(&Path) -> Result<T>) -> Self {
        Self {
            key: Node::defaults(group).key(param),
            read,
            loaded: BTreeMap::new(),
            failed: BTreeSet::new(),
        }
    }

    fn load(&mut self, path: &Path) -> Result<()> {
        let (stamp, item) = (FileStamp::of(path), (self.read)(path)?);
        self.loaded.insert(path.into(), (stamp, item.into()));
        Ok(())
    }

    fn named_in(&mut self, look: &Look) -> Result<Option<Arc<T>>> {
        let setting = look.setting(&self.key);
        let Value::File(path) = &setting.value else {
            return Ok(None);
        };
        if !self.loaded.contains_key(path) {
            let loaded = self
                .load(path)
                .inspect_err(|_| _ = self.failed.insert(path.clone()));
            loaded.map_err(|error| error.blamed_on(setting.span.as_ref()))?;
        }
        Ok(Some(self.loaded[path].1.clone()))
    }

    fn refresh(&mut self) -> Vec<Diagnostic> {
        let stale = self
            .loaded
            .iter()
            .filter(|(path, (stamp, _))| FileStamp::of(path) != *stamp);
        let stale: Vec<PathBuf> = stale.map(|(path, _)| path.clone()).collect();
        stale
            .iter()
            .filter_map(|path| self.load(path).err())
            .collect()
    }

    fn keep_only(&mut self, used: Option<&Arc<T>>) {
        self.loaded
            .retain(|_, (_, item)| used.is_some_and(|used| Arc::ptr_eq(used, item)));
        self.failed.clear();
    }

    fn stamps(&self) -> impl Iterator<Item = (PathBuf, Option<FileStamp>)> {
        self.loaded
            .iter()
            .map(|(path, (stamp, _))| (path.clone(), *stamp))
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.loaded.keys().chain(&self.failed).cloned()
    }
}

impl Default for Storeroom {
    fn default() -> Self {
        Self {
            walls: Rack::new(Group::Screen, "mesh", read_wall),
            warps: Rack::new(Group::Screen, "warp", import::warp::read),
            tracks: Rack::new(Group::Sound, "file", read_sound),
        }
    }
}

impl Storeroom {
    pub fn named_in(&mut self, look: &Look) -> Result<ProjectionAssets> {
        Ok(ProjectionAssets {
            wall: self.walls.named_in(look)?,
            warp: self.warps.named_in(look)?,
        })
    }

    pub fn track_in(&mut self, look: &Look) -> Result<Option<Arc<SoundTrack>>> {
        self.tracks.named_in(look)
    }

    /// Reads again those whose files changed. One that fails stays as it last was.
    pub fn refresh(&mut self) -> Vec<Diagnostic> {
        [
            self.walls.refresh(),
            self.warps.refresh(),
            self.tracks.refresh(),
        ]
        .concat()
    }

    pub fn keep_only(
        &mut self,
        Show {
            fittings, track, ..
        }: &Show,
    ) {
        self.tracks.keep_only(track.as_ref());
        self.walls.keep_only(fittings.wall.as_ref());
        self.warps.keep_only(fittings.warp.as_ref());
    }

    /// The loaded files, each with the stamp that it had when it was read.
    pub fn stamps(&self) -> impl Iterator<Item = (PathBuf, Option<FileStamp>)> {
        self.walls
            .stamps()
            .chain(self.warps.stamps())
            .chain(self.tracks.stamps())
    }

    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.walls
            .files()
            .chain(self.warps.files())
            .chain(self.tracks.files())
    }
}

/// Refuses a screen that can never work, and warns of a method that it does not have. One that
/// moves may come right, and is left to the frames.
pub fn check(show: &Show) -> Result<Option<Diagnostic>> {
    let (ignored, node) = (RefCell::default(), Node::defaults(Group::Screen));
    let (start, request) = (
        Moment::new(0.0, &ignored),
        Request::of_film(show, 0, 1.0, [1, 1]),
    );
    let (seating, misfits) = show.seating(&request, &[], start);
    let moves = |value: &Value| matches!(value, Value::Numbers(numbers) if numbers.iter().any(|it| Number::as_constant(it).is_none()));
    if let Some(misfit) = misfits
        .into_iter()
        .find(|misfit| !moves(&show.look.setting(&misfit.key).value))
    {
        return Err(misfit.blamed(&show.look));
    }
    let (venue, screen): (_, Screen) = (&seating.eyes[0].1.venue, show.look.read(None, start));
    let is_idle = screen.method == WarpMethod::Vertex
        && !venue.can_bend()
        && !matches!(venue.shape, Shape::Plane);
    let warning = Diagnostic::warning(
        "only the conCave and the cylinder have a vertex method, so the pixel method is used",
    );
    Ok(is_idle.then(|| warning.or_at(show.look.setting(&node.key("method")).span.as_ref())))
}
