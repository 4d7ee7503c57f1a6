//! A cache of assets that knows which files each was loaded from, for reloading and for watching.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::assets::file_stamp::FileStamp;
use crate::base::diagnostic::{Diagnostic, Result};

/// The files that a loader tried, each with its stamp from just before. A missing file has none.
pub type FileStamps = BTreeMap<PathBuf, Option<FileStamp>>;

/// Assets of one kind, by keys that say how to load them.
///
/// A loader must list every file that it tries in the [`FileStamps`] that it is given, even if it
/// then fails.
pub struct AssetCache<K, T> {
    /// A list, because a scene has few assets and a model's key holds floats.
    entries: Vec<CachedAsset<K, T>>,
    /// The files of loads that failed. A change to one of them may mend the error.
    failed: BTreeSet<PathBuf>,
}

struct CachedAsset<K, T> {
    key: K,
    asset: T,
    files: FileStamps,
    /// The files of later reloads that failed.
    failed: BTreeSet<PathBuf>,
}

impl<K, T> Default for AssetCache<K, T> {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            failed: BTreeSet::new(),
        }
    }
}

impl<K: Clone + PartialEq, T> AssetCache<K, T> {
    /// The asset for `key`. `load` runs only if it is not cached.
    pub fn get_or_load(
        &mut self,
        key: &K,
        load: impl FnOnce(&mut FileStamps) -> Result<T>,
    ) -> Result<&T> {
        if let Some(index) = self.entries.iter().position(|entry| entry.key == *key) {
            return Ok(&self.entries[index].asset);
        }
        let mut files = FileStamps::new();
        let asset = load(&mut files).inspect_err(|_| self.failed.extend(files.keys().cloned()))?;
        self.entries.push(CachedAsset {
            key: key.clone(),
            asset,
            files,
            failed: BTreeSet::new(),
        });
        Ok(&self.entries[self.entries.len() - 1].asset)
    }

    /// Reloads the assets whose files have changed. One that fails keeps its last version.
    pub fn refresh(&mut self, load: impl Fn(&K, &mut FileStamps) -> Result<T>) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        for entry in &mut self.entries {
            let mut stamps = entry.files.iter();
            if stamps.all(|(path, stamp)| FileStamp::of(path) == *stamp) {
                continue;
            }
            let mut files = FileStamps::new();
            match load(&entry.key, &mut files) {
                Ok(asset) => {
                    entry.asset = asset;
                    entry.files = files;
                    entry.failed.clear();
                }
                Err(error) => {
                    entry.failed.extend(files.into_keys());
                    errors.push(error);
                }
            }
        }
        errors
    }

    /// Drops the assets that are not in use, and forgets the loads that failed.
    pub fn retain(&mut self, is_used: impl Fn(&K, &T) -> bool) {
        self.entries
            .retain(|entry| is_used(&entry.key, &entry.asset));
        self.failed.clear();
    }

    /// The files of the cached assets, each with the stamp that it had when it was read.
    pub fn stamps(&self) -> impl Iterator<Item = (PathBuf, Option<FileStamp>)> {
        self.entries.iter().flat_map(|entry| entry.files.clone())
    }

    /// Every file whose change calls for a reload, with those of loads that failed.
    pub fn watched_files(&self) -> impl Iterator<Item = PathBuf> {
        self.entries
            .iter()
            .flat_map(|entry| entry.files.keys().chain(&entry.failed))
            .chain(&self.failed)
            .cloned()
    }
}
