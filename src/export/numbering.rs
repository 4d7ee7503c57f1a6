//! The names of numbered files, such as `out/####.png`.

use std::path::{Path, PathBuf};

use crate::assets::atomic_write::folder_of;

/// A path whose file name may have a run of `#` for the frame number. A `#` in a folder's name is just a `#`.
#[derive(Clone)]
pub struct FramePattern {
    path: PathBuf,
}

/// A file name, divided at its last run of `#`.
struct Parts<'a> {
    before: &'a str,
    digits: usize,
    after: &'a str,
}

impl FramePattern {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    /// The path as it was given, with its `#`.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether each frame gets a name of its own.
    pub fn is_numbered(&self) -> bool {
        self.parts().is_some()
    }

    /// The path of frame `number`, which is padded with zeros to the length of the run.
    pub fn frame(&self, number: u64) -> PathBuf {
        match self.parts() {
            Some(Parts {
                before,
                digits,
                after,
            }) => self
                .path
                .with_file_name(format!("{before}{number:0digits$}{after}")),
            None => self.path.clone(),
        }
    }

    /// The numbers of the frames that are in the folder now, in order.
    pub fn existing_numbers(&self) -> Vec<u64> {
        let entries = std::fs::read_dir(folder_of(&self.path))
            .into_iter()
            .flatten()
            .flatten();
        let mut numbers: Vec<u64> = entries
            .filter_map(|entry| self.number_in(entry.file_name().to_str()?))
            .collect();
        numbers.sort_unstable();
        numbers
    }

    /// The number of the frame that has this file name, if one does.
    pub fn number_in(&self, file_name: &str) -> Option<u64> {
        let Parts {
            before,
            digits,
            after,
        } = self.parts()?;
        let written = file_name.strip_prefix(before)?.strip_suffix(after)?;
        let number: u64 = written.parse().ok()?;
        (format!("{number:0digits$}") == written).then_some(number)
    }

    fn parts(&self) -> Option<Parts<'_>> {
        let (start, after) = self.path.file_name()?.to_str()?.rsplit_once('#')?;
        let before = start.trim_end_matches('#');
        Some(Parts {
            before,
            digits: start.len() - before.len() + 1,
            after,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_run_in_the_file_name_is_the_number() {
        let pattern = FramePattern::new("take #2/a#b-###.png");
        assert_eq!(pattern.frame(7), Path::new("take #2/a#b-007.png"));
        let numbers = ["a#b-007.png", "a#b-1234.png", "a#b-07.png", "a#b-+07.png"]
            .map(|name| pattern.number_in(name));
        assert_eq!(numbers, [Some(7), Some(1234), None, None]);
        assert!(!FramePattern::new("take #2/a.png").is_numbered());
    }
}
