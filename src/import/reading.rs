//! What every reader shares: the files that it opens, its warnings and its progress.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbaImage};

use crate::diagnostic::{self, Diagnostic, Result, Source};
use crate::progress::Task;
use crate::scene::asset::{Texture, Wrap};
use crate::stamp::Stamp;

pub const MAX_FILE_BYTES: u64 = 1 << 30;
/// Textures are shrunk to this many pixels a side: they only tint a wash.
const TEXTURE_SIDE: u32 = 1024;
/// A model's textures may hold this many pixels together, once shrunk.
const MAX_TEXTURE_PIXELS: usize = 1 << 27;
const MOST_WARNINGS: usize = 20;

#[derive(Default)]
pub struct Reading {
    pub task: Task,
    /// Every file that was tried, as it was just before.
    pub files: BTreeMap<PathBuf, Option<Stamp>>,
    pub warnings: Vec<Diagnostic>,
    /// Whether this is one frame of many, whose own progress says little.
    pub(super) is_quiet: bool,
    warned: BTreeSet<String>,
    textures: BTreeMap<PathBuf, Option<Texture>>,
    texture_pixels: usize,
}

impl Reading {
    pub fn new(task: Task) -> Self {
        Self { task, ..Self::default() }
    }

    pub(super) fn watch(&mut self, path: &Path) {
        self.files.entry(path.into()).or_insert_with(|| Stamp::of(path));
    }

    pub(super) fn bytes(&mut self, path: &Path) -> Result<Vec<u8>> {
        self.watch(path);
        diagnostic::read_bytes(path, MAX_FILE_BYTES)
    }

    /// A model's own file, which cannot be empty.
    pub(super) fn model_bytes(&mut self, path: &Path) -> Result<Vec<u8>> {
        match self.bytes(path)? {
            bytes if bytes.is_empty() => Err(Diagnostic::error("the file is empty")),
            bytes if bytes.starts_with(b"version https://git-lfs") => {
                Err(Diagnostic::error("this is a Git LFS pointer, not the model")
                    .hint("`git lfs pull` fetches it"))
            }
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

    /// The texture that an OBJ or PLY model names. `blame` places the warning if there is none.
    pub(super) fn texture(
        &mut self,
        path: &Path,
        blame: impl FnOnce(Diagnostic) -> Diagnostic,
    ) -> Option<Texture> {
        if !self.textures.contains_key(path) {
            let picture =
                self.bytes(path).and_then(|bytes| decode(&bytes, ImageFormat::from_path(path).ok()));
            let picture = picture.and_then(|picture| self.keep_picture(picture)).map_err(|error| {
                let cause = format!("the texture {} is left out: {}", path.display(), error.summary());
                self.warn(&cause, || blame(Diagnostic::error(&cause)));
            });
            self.textures.insert(
                path.into(),
                picture.ok().map(|picture| Texture { picture, wraps: [Wrap::Repeat; 2] }),
            );
        }
        self.textures[path].clone()
    }

    pub(super) fn keep_picture(&mut self, picture: RgbaImage) -> Result<Arc<RgbaImage>> {
        self.texture_pixels += picture.len() / 4;
        let too_many =
            || Diagnostic::error(format!("the textures are over the limit of {MAX_TEXTURE_PIXELS} pixels"));
        (self.texture_pixels <= MAX_TEXTURE_PIXELS).then(|| picture.into()).ok_or_else(too_many)
    }
}

/// A texture is taken as its pixels are stored, as glTF demands.
pub fn decode(bytes: &[u8], format: Option<ImageFormat>) -> Result<RgbaImage> {
    decode_within(bytes, format, TEXTURE_SIDE).map(|(picture, _)| picture.into_rgba8())
}

/// Shrinks the picture to `side`, and says which way up it is meant to be. The bytes tell the format.
/// TGA's do not, so it has to be given.
pub fn decode_within(
    bytes: &[u8],
    format: Option<ImageFormat>,
    side: u32,
) -> Result<(DynamicImage, Orientation)> {
    let mut reader = ImageReader::new(Cursor::new(bytes));
    format.into_iter().for_each(|format| reader.set_format(format));
    let decoded =
        reader.with_guessed_format().map_err(Into::into).and_then(ImageReader::into_decoder).and_then(
            |mut decoder| {
                image::Limits::default().reserve(decoder.total_bytes())?;
                let orientation = decoder.orientation()?;
                Ok((DynamicImage::from_decoder(decoder)?, orientation))
            },
        );
    match decoded.map_err(|error| Diagnostic::error(error.to_string()))? {
        (empty, _) if empty.width().min(empty.height()) == 0 => Err(Diagnostic::error("it has no pixels")),
        (large, orientation) if large.width().max(large.height()) > side => {
            Ok((large.thumbnail(side, side), orientation))
        }
        small => Ok(small),
    }
}

/// The file that `model` means by `name`. Exporters write paths of the machine that they ran on, so
/// one that leads nowhere is looked for beside the model.
pub fn companion(model: &Path, name: &str) -> PathBuf {
    let name = name.trim().trim_matches('"').replace('\\', "/");
    let (as_given, beside) =
        (model.with_file_name(&name), model.with_file_name(name.rsplit('/').next().unwrap_or_default()));
    if !as_given.exists() && beside.exists() { beside } else { as_given }
}
