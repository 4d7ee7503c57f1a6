//! The state of one import, which all the format parsers share.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use image::{ImageFormat, RgbaImage};

use super::images::{decode_texture, with_alpha_from};
use super::names::{NameTable, sanitize};
use super::references::ReferenceResolver;
use crate::assets::file_stamp::FileStamp;
use crate::assets::files::read_bytes;
use crate::base::diagnostic::{Diagnostic, Result, SourceText, Span};
use crate::base::progress::LoadProgress;
use crate::engine::scene::asset::{Omissions, PatchTexture, TextureWrap};

pub const MAX_FILE_BYTES: u64 = 1 << 30;
/// The most pixels in all of a model's textures together, after downscaling.
const MAX_TEXTURE_PIXELS: usize = 1 << 27;
const MAX_WARNINGS: usize = 20;
/// The most names that are noted for one kind of omission. It bounds what a file of junk can cost.
const MAX_OMITTED_NAMES: usize = 1000;
/// The number of lines or records that a parser reads between two progress reports.
pub const ITEMS_PER_REPORT: usize = 1 << 16;

/// The state of one import: the files that it opened, its warnings, its progress and its caches.
#[derive(Default)]
pub struct ImportContext {
    pub progress: LoadProgress,
    /// Every file that the import tried to open, with its stamp from just before the attempt.
    pub dependencies: BTreeMap<PathBuf, Option<FileStamp>>,
    pub warnings: Vec<Diagnostic>,
    /// Whether a sequence is being read. It reports progress by frame, so the parsers stay silent.
    pub(super) is_sequence: bool,
    pub(super) omissions: Omissions,
    pub(super) names: NameTable,
    pub(super) references: ReferenceResolver,
    /// The keys given to [`Self::warn_once`] so far.
    warning_keys: BTreeSet<String>,
    /// The textures loaded so far. `None` marks a file that failed to load.
    textures: BTreeMap<PathBuf, Option<PatchTexture>>,
    /// The results of [`Self::combine_textures`], each after the two textures that it was made of.
    combined_textures: Vec<(Option<PatchTexture>, PatchTexture, PatchTexture)>,
    texture_pixel_count: usize,
}

impl ImportContext {
    pub fn new(task: LoadProgress) -> Self {
        Self {
            progress: task,
            ..Self::default()
        }
    }

    /// Records that the model depends on `path`, whether or not that file exists.
    pub(super) fn watch(&mut self, path: &Path) {
        self.dependencies
            .entry(path.into())
            .or_insert_with(|| FileStamp::of(path));
    }

    /// Reads a file, and records it as a dependency.
    pub(super) fn read_file(&mut self, path: &Path) -> Result<Vec<u8>> {
        self.watch(path);
        read_bytes(path, MAX_FILE_BYTES)
    }

    /// Reads the model's main file, which must be neither empty nor a Git LFS pointer.
    pub(super) fn read_model_file(&mut self, path: &Path) -> Result<Vec<u8>> {
        let bytes = self.read_file(path)?;
        if bytes.is_empty() {
            return Err(Diagnostic::error("the file is empty"));
        }
        if bytes.starts_with(b"version https://git-lfs") {
            let error = Diagnostic::error("this is a Git LFS pointer, not the model");
            return Err(error.hint("run `git lfs pull` to download the model"));
        }
        Ok(bytes)
    }

    pub(super) fn read_text_file(&mut self, path: &Path) -> Result<Arc<SourceText>> {
        Ok(SourceText::decode(path, &self.read_file(path)?))
    }

    pub(super) fn report_progress(&self, done: usize, total: usize) {
        if !self.is_sequence {
            self.progress
                .report_reading(done as f64 / total.max(1) as f64);
        }
    }

    /// Adds a warning, unless one with the same `key` was added before. An exporter tends to
    /// repeat its mistake on every line.
    pub(super) fn warn_once(&mut self, key: &str, warning: impl FnOnce() -> Diagnostic) {
        if self.warnings.len() < MAX_WARNINGS && !self.warning_keys.contains(key) {
            self.warning_keys.insert(key.into());
            self.warnings.push(warning().into_warning());
        }
    }

    /// Notes that the file holds something that is not drawn. `kind` is a heading for all such
    /// things, in the plural.
    pub(super) fn leave_out(&mut self, kind: &'static str, name: &str) {
        let names = self.omissions.entry(kind).or_default();
        if names.len() < MAX_OMITTED_NAMES && !names.contains(name) {
            names.insert(sanitize(name).to_string());
        }
    }

    /// Warns if one of `words`, the numbers of a colour or a UV, has a decimal comma.
    pub(super) fn warn_of_decimal_commas(&mut self, source: &Arc<SourceText>, words: &[&str]) {
        if let Some(word) = words.iter().find(|word| word.contains(',')) {
            let message =
                "the commas in colours and texture coordinates are read as decimal points";
            self.warn_once(message, || {
                Diagnostic::error(message).at(&Span::of_slice(source, word))
            });
        }
    }

    /// Loads a texture of an OBJ or PLY model, once for each path. A failure is a warning at
    /// `reference`, the text that names the file.
    pub(super) fn load_texture(&mut self, path: &Path, reference: &Span) -> Option<PatchTexture> {
        if let Some(cached) = self.textures.get(path) {
            return cached.clone();
        }
        let texture = match self.read_texture(path) {
            Ok(texture) => Some(texture),
            Err(error) => {
                let message = format!(
                    "the texture {} is left out: {}",
                    path.display(),
                    error.summary()
                );
                self.warn_once(&message, || Diagnostic::error(&message).at(reference));
                None
            }
        };
        self.textures.insert(path.into(), texture.clone());
        texture
    }

    /// A texture with the colours of `colors`, or else white, and with `alphas` as its alpha. A
    /// failure is a warning at `reference`, and leaves `colors` as it is.
    pub(super) fn combine_textures(
        &mut self,
        colors: Option<PatchTexture>,
        alphas: PatchTexture,
        reference: &Span,
    ) -> Option<PatchTexture> {
        let mut known = self.combined_textures.iter();
        if let Some((.., combined)) = known.find(|(a, b, _)| *a == colors && *b == alphas) {
            return Some(combined.clone());
        }
        let picture = with_alpha_from(colors.as_ref().map(|it| &*it.picture), &alphas.picture);
        match self.admit_texture(picture) {
            Ok(picture) => {
                let wraps = colors.as_ref().unwrap_or(&alphas).wraps;
                let combined = PatchTexture { picture, wraps };
                self.combined_textures
                    .push((colors, alphas, combined.clone()));
                Some(combined)
            }
            Err(error) => {
                let message = format!("this texture is left out: {}", error.summary());
                self.warn_once(&message, || Diagnostic::error(&message).at(reference));
                colors
            }
        }
    }

    pub(super) fn read_texture(&mut self, path: &Path) -> Result<PatchTexture> {
        let bytes = self.read_file(path)?;
        let image = decode_texture(&bytes, ImageFormat::from_path(path).ok())?;
        Ok(PatchTexture {
            picture: self.admit_texture(image)?,
            wraps: [TextureWrap::Repeat; 2],
        })
    }

    /// Counts `image` against the model's budget of texture pixels, and fails once that is spent.
    pub(super) fn admit_texture(&mut self, image: RgbaImage) -> Result<Arc<RgbaImage>> {
        const BYTES_PER_PIXEL: usize = 4;
        self.texture_pixel_count += image.len() / BYTES_PER_PIXEL;
        if self.texture_pixel_count > MAX_TEXTURE_PIXELS {
            return Err(Diagnostic::error(format!(
                "the textures are over the limit of {MAX_TEXTURE_PIXELS} pixels"
            )));
        }
        Ok(image.into())
    }
}
