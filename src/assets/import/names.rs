//! Turns the names in a model file into unique names that scripts can use.

use std::collections::HashMap;

use crate::base::raw_text;
use crate::engine::look::Name;

/// The length at which the names of parts, materials and clips are truncated.
const MAX_NAME_BYTES: usize = 120;

/// Trims and truncates a name, and puts � in place of bytes that are not UTF-8.
pub fn sanitize(name: &str) -> Name {
    let bytes = raw_text::encode(name.trim());
    let name = String::from_utf8_lossy(&bytes);
    name[..name.floor_char_boundary(MAX_NAME_BYTES)].into()
}

/// A one-to-one map from the names in a file to the names in scripts. Two names stay different
/// even if sanitizing would make them equal.
#[derive(Default)]
pub struct NameTable {
    by_original: HashMap<String, Name>,
    unique_names: UniqueNames,
}

impl NameTable {
    /// The name in scripts of what the file calls `original`.
    pub fn script_name(&mut self, original: &str) -> Name {
        let original = original.trim();
        if let Some(name) = self.by_original.get(original) {
            return name.clone();
        }
        let name = self.unique_names.claim(original);
        self.by_original.insert(original.into(), name.clone());
        name
    }
}

/// Makes names unique by numbering the repeats: `wheel`, `wheel-2`, `wheel-3`.
#[derive(Default)]
pub struct UniqueNames {
    /// For each claimed name, the last number that was appended to it, or 1.
    last_numbers: HashMap<Name, usize>,
}

impl UniqueNames {
    /// Sanitizes `wanted`, and appends a number if that name is taken.
    pub fn claim(&mut self, wanted: &str) -> Name {
        self.claim_sanitized(sanitize(wanted))
    }

    /// Like [`Self::claim`], for a name that is already sanitized and must not be truncated again.
    pub fn claim_sanitized(&mut self, wanted: Name) -> Name {
        let mut name = wanted.clone();
        while self.last_numbers.contains_key(&name) {
            let number = self.last_numbers.entry(wanted.clone()).or_default();
            *number += 1;
            name = format!("{wanted}-{number}").into();
        }
        self.last_numbers.insert(name.clone(), 1);
        name
    }
}

/// The `names` of a patch that has one name at most: `[name]`, or nothing if it is empty.
pub fn single_name_list(name: Name) -> Vec<Name> {
    if name.is_empty() {
        Vec::new()
    } else {
        vec![name]
    }
}
