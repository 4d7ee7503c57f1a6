//! Names for what a file holds, as scripts can use them.

use std::collections::HashMap;

use crate::look::Name;

/// Longer names of parts, materials and clips are cut, in bytes.
const LONGEST_NAME: usize = 120;

pub fn tidy_name(name: &str) -> Name {
    let name = name.trim();
    name[..name.floor_char_boundary(LONGEST_NAME)].into()
}

/// Gives out each name once, and with a number after that.
#[derive(Default)]
pub struct UniqueNames(HashMap<Name, usize>);

impl UniqueNames {
    pub fn take(&mut self, wanted: &str) -> Name {
        let wanted = tidy_name(wanted);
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
