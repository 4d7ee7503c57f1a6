//! The names of numbered files, such as `out/####.png`.

use std::path::{Path, PathBuf};

use crate::assets::atomic_write::folder_of;

/// A path whose file name may have a run of `#` for the frame number.
///
/// A `#` in a folder's name has no special meaning.
#[derive(Clone)]
pub struct OutputPattern {
    path: PathBuf,
}

/// A file name, split at its last run of `#`.
struct NameTemplate<'a> {
    prefix: &'a str,
    /// The length of the run, which is the least number of digits.
    digits: usize,
    suffix: &'a str,
}

impl OutputPattern {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    /// The path as it was given, with its `#`.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether each frame gets a name of its own.
    pub fn is_numbered(&self) -> bool {
        self.template().is_some()
    }

    /// The path of frame `number`, which is padded with zeros to the length of the run.
    pub fn frame(&self, number: u64) -> PathBuf {
        match self.template() {
            Some(template) => self.path.with_file_name(template.file_name(number)),
            None => self.path.clone(),
        }
    }

    /// The sorted numbers of the frames that exist. A folder that cannot be read has none.
    pub fn existing_numbers(&self) -> Vec<u64> {
        let Ok(entries) = std::fs::read_dir(folder_of(&self.path)) else {
            return Vec::new();
        };
        let mut numbers: Vec<u64> = entries
            .flatten()
            .filter_map(|entry| self.number_in(entry.file_name().to_str()?))
            .collect();
        numbers.sort_unstable();
        numbers
    }

    /// The number of the frame that has this file name, if one does.
    pub fn number_in(&self, file_name: &str) -> Option<u64> {
        let template = self.template()?;
        let digits = file_name
            .strip_prefix(template.prefix)?
            .strip_suffix(template.suffix)?;
        let number: u64 = digits.parse().ok()?;
        // Parsing also accepts a plus sign, and any amount of padding.
        (template.file_name(number) == file_name).then_some(number)
    }

    fn template(&self) -> Option<NameTemplate<'_>> {
        let file_name = self.path.file_name()?.to_str()?;
        let (before_last_hash, suffix) = file_name.rsplit_once('#')?;
        let prefix = before_last_hash.trim_end_matches('#');
        Some(NameTemplate {
            prefix,
            digits: before_last_hash.len() - prefix.len() + 1,
            suffix,
        })
    }
}

impl NameTemplate<'_> {
    fn file_name(&self, number: u64) -> String {
        let digits = self.digits;
        format!("{}{number:0digits$}{}", self.prefix, self.suffix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_run_in_the_file_name_is_the_number() {
        let pattern = OutputPattern::new("take #2/a#b-###.png");
        assert_eq!(pattern.frame(7), Path::new("take #2/a#b-007.png"));
        let numbers = ["a#b-007.png", "a#b-1234.png", "a#b-07.png", "a#b-+07.png"]
            .map(|name| pattern.number_in(name));
        assert_eq!(numbers, [Some(7), Some(1234), None, None]);
        assert!(!OutputPattern::new("take #2/a.png").is_numbered());
    }
}
