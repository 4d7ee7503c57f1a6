//! What every reader shares: the files that it opens, its warnings and its progress.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use image::{ImageFormat, RgbaImage};

use super::companions::CompanionFinder;
use super::names::NameTable;
use super::pictures::decode;
use crate::assets::file_stamp::FileStamp;
use crate::assets::files::read_bytes;
use crate::base::diagnostic::{Diagnostic, Result, Source, Span};
use crate::base::progress::Task;
use crate::engine::scene::asset::{Texture, Wrap};

pub const MAX_FILE_BYTES: u64 = 1 << 30;
/// A model's textures may hold this many pixels together, once shrunk.
const MAX_TEXTURE_PIXELS: usize = 1 << 27;
const MOST_WARNINGS: usize = 20;
/// A reader tells of its progress once in so many lines or records.
pub const ITEMS_PER_REPORT: usize = 1 << 16;

#[derive(Default)]
pub struct Reading {
    pub task: Task,
    /// Every file that was tried, as it was just before.
    pub files: BTreeMap<PathBuf, Option<FileStamp>>,
    pub warnings: Vec<Diagnostic>,
    /// Whether this is one frame of many, whose own progress says little.
    pub(super) is_quiet: bool,
    pub(super) names: NameTable,
    pub(super) companions: CompanionFinder,
    warned: BTreeSet<String>,
    textures: BTreeMap<PathBuf, Option<Texture>>,
    texture_pixels: usize,
}

impl Reading {
    pub fn new(task: Task) -> Self {
        Self {
            task,
            ..Self::default()
        }
    }

    pub(super) fn watch(&mut self, path: &Path) {
        self.files
            .entry(path.into())
            .or_insert_with(|| FileStamp::of(path));
    }

    pub(super) fn bytes(&mut self, path: &Path) -> Result<Vec<u8>> {
        self.watch(path);
        read_bytes(path, MAX_FILE_BYTES)
    }

    /// A model's own file, which cannot be empty.
    pub(super) fn model_bytes(&mut self, path: &Path) -> Result<Vec<u8>> {
        match self.bytes(path)? {
            bytes if bytes.is_empty() => Err(Diagnostic::error("the file is empty")),
            bytes if bytes.starts_with(b"version https://git-lfs") => Err(Diagnostic::error(
                "this is a Git LFS pointer, not the model",
            )
            .hint("`git lfs pull` fetches it")),
            bytes => Ok(bytes),
        }
    }

    pub(super) fn text(&mut self, path: &Path) -> Result<Arc<Source>> {
        Ok(Source::decode(path, &self.bytes(path)?))
    }

    pub(super) fn progress(&self, done: usize, all: usize) {
        if !self.is_quiet {
            self.task.reading(done as f64 / all.max(1) as f64);
        }
    }

    /// Only the first of each `kind` is kept: an exporter makes the same slip on every line.
    pub(super) fn warn(&mut self, kind: &str, warning: impl FnOnce() -> Diagnostic) {
        if self.warnings.len() < MOST_WARNINGS && !self.warned.contains(kind) {
            self.warned.insert(kind.into());
            self.warnings.push(warning().into_warning());
        }
    }

    /// Warns once that numbers of the paint have decimal commas, if one of `words` has.
    pub(super) fn warn_of_commas(&mut self, source: &Arc<Source>, words: &[&str]) {
        if let Some(word) = words.iter().find(|word| word.contains(',')) {
            let message =
                "the commas in colours and texture coordinates are read as decimal points";
            self.warn(message, || {
                Diagnostic::error(message).at(&Span::of_slice(source, word))
            });
        }
    }

    /// The texture that an OBJ or PLY model names. `blame` places the warning if there is none.
    pub(super) fn texture(
        &mut self,
        path: &Path,
        blame: impl FnOnce(Diagnostic) -> Diagnostic,
    ) -> Option<Texture> {
        if !self.textures.contains_key(path) {
            let picture = self
                .bytes(path)
                .and_then(|bytes| decode(&bytes, ImageFormat::from_path(path).ok()));
            let picture = picture
                .and_then(|picture| self.keep_picture(picture))
                .map_err(|error| {
                    let cause = format!(
                        "the texture {} is left out: {}",
                        path.display(),
                        error.summary()
                    );
                    self.warn(&cause, || blame(Diagnostic::error(&cause)));
                });
            self.textures.insert(
                path.into(),
                picture.ok().map(|picture| Texture {
                    picture,
                    wraps: [Wrap::Repeat; 2],
                }),
            );
        }
        self.textures[path].clone()
    }

    pub(super) fn keep_picture(&mut self, picture: RgbaImage) -> Result<Arc<RgbaImage>> {
        self.texture_pixels += picture.len() / 4;
        let too_many = || {
            Diagnostic::error(format!(
                "the textures are over the limit of {MAX_TEXTURE_PIXELS} pixels"
            ))
        };
        (self.texture_pixels <= MAX_TEXTURE_PIXELS)
            .then(|| picture.into())
            .ok_or_else(too_many)
    }
}
