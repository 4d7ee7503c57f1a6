//! Finds the files that a model names: its material libraries, textures and buffers.
//!
//! Exporters write the paths of the machine that they ran on, and Windows ignores letter case. So
//! `C:\work\textures\Wood.PNG` may now be `textures/wood.png` beside the model.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::base::raw_text;

/// Where textures are usually kept, relative to the model.
const USUAL_FOLDERS: [&[&str]; 2] = [&["textures"], &["..", "textures"]];
/// Only so many of a path's last parts are tried, which bounds the work for a path of any length.
const MOST_PARTS: usize = 16;

/// Looks for a model's files. It lists each folder only once.
#[derive(Default)]
pub struct CompanionFinder {
    /// For each folder, the names of its entries by their lower-case form.
    listings: HashMap<PathBuf, HashMap<String, Vec<OsString>>>,
}

impl CompanionFinder {
    /// The file that `model` means by `name`. If there is none, the path as it is written.
    pub fn find(&mut self, model: &Path, name: &str) -> PathBuf {
        let mut name = name.trim().trim_matches('"').replace('\\', "/");
        if name.starts_with("//") {
            // On Windows even a look at `\\server\share` would log in to that server.
            name = name.trim_start_matches('/').into();
        }
        let as_written = model.with_file_name(raw_text::to_path(&name));
        if as_written.is_file() {
            return as_written;
        }
        let folder = model.parent().unwrap_or(model);
        let parts: Vec<&str> = name
            .split('/')
            .filter(|part| !matches!(*part, "" | "."))
            .collect();
        // The longest ending of the path comes first, since it tells apart files of one name.
        let endings = (parts.len().saturating_sub(MOST_PARTS)..parts.len())
            .map(|start| parts[start..].to_vec());
        let in_usual_folders =
            USUAL_FOLDERS.map(|usual| usual.iter().chain(parts.last()).copied().collect());
        endings
            .chain(in_usual_folders)
            .find_map(|parts| self.follow(folder, &parts))
            .unwrap_or(as_written)
    }

    /// The file that `parts` lead to from `folder`, in any letter case.
    fn follow(&mut self, folder: &Path, parts: &[&str]) -> Option<PathBuf> {
        let mut path = folder.to_owned();
        for &part in parts {
            let entry = if part == ".." {
                part.into()
            } else {
                self.entry(&path, part)?
            };
            path.push(entry);
        }
        path.is_file().then_some(path)
    }

    /// The entry of `folder` that has this `name` exactly, or else the only one that differs just in case.
    fn entry(&mut self, folder: &Path, name: &str) -> Option<OsString> {
        let listing = self
            .listings
            .entry(folder.into())
            .or_insert_with(|| list(folder));
        match &listing.get(&name.to_lowercase())?[..] {
            [only] => Some(only.clone()),
            several => several
                .iter()
                .find(|entry| raw_text::from_path(entry.as_ref()) == name)
                .cloned(),
        }
    }
}

fn list(folder: &Path) -> HashMap<String, Vec<OsString>> {
    let mut listing: HashMap<String, Vec<OsString>> = HashMap::new();
    for entry in std::fs::read_dir(folder.join("."))
        .into_iter()
        .flatten()
        .flatten()
    {
        let name = entry.file_name();
        listing
            .entry(raw_text::from_path(name.as_ref()).to_lowercase())
            .or_default()
            .push(name);
    }
    listing
}
