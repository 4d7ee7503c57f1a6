//! The pictures that settings name, read once and kept for as long as they are named.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use image::ImageFormat;

use crate::assets::file_stamp::FileStamp;
use crate::assets::files::read_bytes;
use crate::assets::import::decode_within;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::drawing::media::{Pictures, Purpose};
use crate::engine::look::{Look, Node, Value};
use crate::engine::scene::asset::Texture;

const MAX_FILE_BYTES: u64 = 1 << 27;
const MAX_PICTURES: usize = 64;

#[derive(Default)]
pub struct Album {
    /// Each with its file as that was then.
    loaded: BTreeMap<(PathBuf, Purpose), (Option<FileStamp>, Texture)>,
    /// Files that were asked for in vain. They are watched too.
    failed: BTreeSet<PathBuf>,
}

fn load(path: &Path, purpose: Purpose) -> Result<(Option<FileStamp>, Texture)> {
    let (stamp, bytes) = (FileStamp::of(path), read_bytes(path, MAX_FILE_BYTES)?);
    let (mut picture, orientation) = decode_within(
        &bytes,
        ImageFormat::from_path(path).ok(),
        purpose.largest_side(),
    )
    .map_err(|error| {
        let error = Diagnostic::error(format!("cannot read the picture: {}", error.summary()));
        error
            .in_file(path)
            .hint("it can be PNG, JPEG, WebP, BMP or TGA")
    })?;
    picture.apply_orientation(orientation);
    Ok((stamp, purpose.prepare(picture.into_rgba8())))
}

impl Album {
    pub fn named_in(&mut self, look: &Look) -> Result<Pictures> {
        let mut pictures = Pictures::new();
        for (purpose, group, param) in Purpose::ALL {
            for setting in look
                .defined()
                .filter(|node| node.group == group)
                .map(|node: &Node| look.setting(&node.key(param)))
            {
                let Value::File(path) = &setting.value else {
                    continue;
                };
                let key = (path.clone(), purpose);
                if pictures.len() >= MAX_PICTURES && !pictures.contains_key(&key) {
                    return Err(Diagnostic::error(format!(
                        "a style may use at most {MAX_PICTURES} pictures"
                    ))
                    .or_at(setting.span.as_ref()));
                }
                if !self.loaded.contains_key(&key) {
                    let loaded =
                        load(path, purpose).inspect_err(|_| _ = self.failed.insert(path.clone()));
                    self.loaded.insert(
                        key.clone(),
                        loaded.map_err(|error| error.blamed_on(setting.span.as_ref()))?,
                    );
                }
                pictures.insert(key.clone(), self.loaded[&key].1.clone());
            }
        }
        Ok(pictures)
    }

    /// Reads again those whose files changed. One that fails stays as it last was.
    pub fn refresh(&mut self) -> Vec<Diagnostic> {
        let stale = self
            .loaded
            .iter_mut()
            .filter(|((path, _), (stamp, _))| FileStamp::of(path) != *stamp);
        stale
            .filter_map(|((path, purpose), known)| {
                load(path, *purpose).map(|fresh| *known = fresh).err()
            })
            .collect()
    }

    pub fn keep_only(&mut self, pictures: &Pictures) {
        self.loaded.retain(|key, _| pictures.contains_key(key));
        self.failed.clear();
    }

    /// The files of the loaded pictures, each with the stamp that it had when it was read.
    pub fn stamps(&self) -> impl Iterator<Item = (PathBuf, Option<FileStamp>)> {
        self.loaded
            .iter()
            .map(|((path, _), (stamp, _))| (path.clone(), *stamp))
    }

    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.loaded
            .keys()
            .map(|(path, _)| path)
            .chain(&self.failed)
            .cloned()
    }
}
