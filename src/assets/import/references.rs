//! Resolves a model's references to other files: material libraries, textures and buffers.
//!
//! Exporters write the paths of the machine that they ran on, and Windows ignores letter case. So
//! `C:\work\textures\Wood.PNG` may mean `textures/wood.png` beside the model.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::base::raw_text;

/// The folders where textures are usually kept, as path components relative to the model.
const USUAL_FOLDERS: [&[&str]; 2] = [&["textures"], &["..", "textures"]];
/// The longest suffix of a path that is tried. It bounds the work for a path of any length.
const MAX_SUFFIX_COMPONENTS: usize = 16;

/// The names of a folder's entries, keyed by their lower-case form.
type FolderListing = HashMap<String, Vec<OsString>>;

/// Finds the files that a model refers to. It lists each folder only once.
#[derive(Default)]
pub struct ReferenceResolver {
    listings: HashMap<PathBuf, FolderListing>,
}

impl ReferenceResolver {
    /// The file that `reference` means in the file `model`. If there is none, the path as written.
    pub fn resolve(&mut self, model: &Path, reference: &str) -> PathBuf {
        let mut reference = reference.trim().trim_matches('"').replace('\\', "/");
        if reference.starts_with("//") {
            // On Windows even a look at `\\server\share` would log in to that server.
            reference = reference.trim_start_matches('/').into();
        }
        let as_written = model.with_file_name(raw_text::to_path(&reference));
        if as_written.is_file() {
            return as_written;
        }
        let folder = model.parent().unwrap_or(model);
        let components: Vec<&str> = reference
            .split('/')
            .filter(|component| !matches!(*component, "" | "."))
            .collect();
        self.search(folder, &components).unwrap_or(as_written)
    }

    /// Tries each suffix of a path in `folder`, and then its file name in the usual folders.
    fn search(&mut self, folder: &Path, components: &[&str]) -> Option<PathBuf> {
        // The longest suffix comes first, since it tells apart files with the same name.
        let first_start = components.len().saturating_sub(MAX_SUFFIX_COMPONENTS);
        for start in first_start..components.len() {
            if let Some(file) = self.find_file(folder, &components[start..]) {
                return Some(file);
            }
        }
        for usual_folder in USUAL_FOLDERS {
            let mut candidate = usual_folder.to_vec();
            candidate.extend(components.last());
            if let Some(file) = self.find_file(folder, &candidate) {
                return Some(file);
            }
        }
        None
    }

    /// The file that `components` lead to from `folder`, ignoring letter case.
    fn find_file(&mut self, folder: &Path, components: &[&str]) -> Option<PathBuf> {
        let mut path = folder.to_owned();
        for &component in components {
            if component == ".." {
                path.push(component);
            } else {
                let entry = self.find_entry(&path, component)?;
                path.push(entry);
            }
        }
        path.is_file().then_some(path)
    }

    /// The entry of `folder` with exactly this `name`, or else the only one that differs in case.
    fn find_entry(&mut self, folder: &Path, name: &str) -> Option<OsString> {
        let listing = self
            .listings
            .entry(folder.into())
            .or_insert_with(|| list_folder(folder));
        match &listing.get(&name.to_lowercase())?[..] {
            [only] => Some(only.clone()),
            several => several
                .iter()
                .find(|entry| raw_text::from_path(entry.as_ref()) == name)
                .cloned(),
        }
    }
}

/// Lists a folder. One that cannot be read counts as empty.
fn list_folder(folder: &Path) -> FolderListing {
    let mut listing = FolderListing::new();
    let Ok(entries) = std::fs::read_dir(folder.join(".")) else {
        return listing;
    };
    for entry in entries.flatten() {
        let name = entry.file_name();
        let key = raw_text::from_path(name.as_ref()).to_lowercase();
        listing.entry(key).or_default().push(name);
    }
    listing
}
