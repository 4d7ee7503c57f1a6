//! Names for what a file holds, as scripts can use them.

use std::collections::HashMap;

use crate::base::raw_text;
use crate::engine::look::Name;

/// Longer names of parts, materials and clips are cut, in bytes.
const LONGEST_NAME: usize = 120;

/// A name as scripts write it: with � for bytes that are not UTF-8, and cut to its longest.
fn tidy_name(name: &str) -> Name {
    let bytes = raw_text::encode(name.trim());
    let name = String::from_utf8_lossy(&bytes);
    name[..name.floor_char_boundary(LONGEST_NAME)].into()
}

/// Gives equal names in a file one name in scripts, and different ones different names, even where
/// they would read alike.
#[derive(Default)]
pub struct NameTable {
    by_original: HashMap<String, Name>,
    taken: UniqueNames,
}

impl NameTable {
    /// The name in scripts of what the file calls `original`.
    pub fn name(&mut self, original: &str) -> Name {
        let original = original.trim();
        if let Some(name) = self.by_original.get(original) {
            return name.clone();
        }
        let name = self.taken.take(original);
        self.by_original.insert(original.into(), name.clone());
        name
    }
}

/// Gives out each name once, and with a number after that.
#[derive(Default)]
pub struct UniqueNames(HashMap<Name, usize>);

impl UniqueNames {
    pub fn take(&mut self, wanted: &str) -> Name {
        self.take_tidy(tidy_name(wanted))
    }

    /// Like [`Self::take`], for a name that is tidy already and must not be cut again.
    pub fn take_tidy(&mut self, wanted: Name) -> Name {
        let mut name = wanted.clone();
        while self.0.contains_key(&name) {
            let count = self.0.entry(wanted.clone()).or_default();
            *count += 1;
            name = format!("{wanted}-{count}").into();
        }
        self.0.insert(name.clone(), 1);
        name
    }
}
