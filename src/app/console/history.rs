//! Earlier inputs, kept between runs as one JSON string a line.

use std::io::Write;
use std::path::PathBuf;

const MAX_ENTRIES: usize = 1000;

/// The inputs that Up and Down recall.
#[derive(Default)]
pub struct History {
    entries: Vec<String>,
    /// The entry in the prompt, and what was there before the first was recalled.
    recalled: Option<(usize, String)>,
    file: Option<PathBuf>,
}

/// The file is a convenience: if it cannot be read or written, history lasts for this run only.
impl History {
    pub fn load(file: Option<PathBuf>) -> Self {
        let stored = file
            .as_ref()
            .and_then(|file| std::fs::read_to_string(file).ok())
            .unwrap_or_default();
        let mut entries: Vec<String> = stored
            .lines()
            .rev()
            .filter_map(|line| serde_json::from_str(line).ok())
            .take(MAX_ENTRIES)
            .collect();
        entries.reverse();
        Self {
            entries,
            recalled: None,
            file,
        }
    }

    /// The oldest comes first.
    pub fn entries(&self) -> &[String] {
        &self.entries
    }

    pub fn add(&mut self, input: &str) {
        self.recalled = None;
        if self.entries.last().is_some_and(|last| last == input) {
            return;
        }
        self.entries.push(input.into());
        if let Some(path) = &self.file
            && let Ok(mut file) = std::fs::OpenOptions::new()
                .create(true)
                .append(true)
                .open(path)
        {
            _ = file.write_all(format!("{}\n", serde_json::Value::from(input)).as_bytes());
        }
    }

    /// Steps back to the previous input. `current` is the prompt's text, which `later` ends on.
    pub fn earlier(&mut self, current: String) -> Option<String> {
        let index = self
            .recalled
            .as_ref()
            .map_or(self.entries.len(), |(index, _)| *index)
            .checked_sub(1)?;
        self.recalled.get_or_insert((index, current)).0 = index;
        Some(self.entries[index].clone())
    }

    /// Steps on to the next input, or to the text that was there before the first step back.
    pub fn later(&mut self) -> Option<String> {
        let (index, draft) = self.recalled.take()?;
        let Some(entry) = self.entries.get(index + 1) else {
            return Some(draft);
        };
        self.recalled = Some((index + 1, draft));
        Some(entry.clone())
    }
}
