//! A file in the editor: reading it, following changes from outside, and saving it.
//!
//! No version is lost. Unsaved edits are also kept in the state folder, and come back when the file is next
//! opened. Before a save replaces a change from outside, that version is copied.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::buffer::TextBuffer;
use crate::app::protocol::messages::SCRATCH_BLOCK;
use crate::app::protocol::status::WorkerStatus;
use crate::assets::file_stamp::FileStamp;
use crate::assets::files::{Disk, DraftDisk, FileSystem, read_bytes};
use crate::assets::{atomic_write, checksum, import};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::script::MAX_SOURCE_BYTES;
use crate::session::{block_source_name, hand_edits};

/// Unsaved edits are written to the state folder at most this often.
const BACKUP_INTERVAL: Duration = Duration::from_secs(1);

/// Unsaved edits, as they are kept between runs.
#[derive(Serialize, Deserialize)]
struct EditBackup {
    /// What the file held when the edits began.
    base: String,
    text: String,
}

pub struct OpenFile {
    /// `None` for the scratch page, which has no file.
    pub path: Option<PathBuf>,
    pub buffer: TextBuffer,
    /// The first line that is shown.
    pub scroll: usize,
    /// The version of the file that the buffer was last the same as.
    base: String,
    /// What the file holds now, and its stamp.
    on_disk: String,
    stamp: Option<FileStamp>,
    backup_path: Option<PathBuf>,
    /// The text that was last backed up, and when.
    backed_up: (String, Instant),
}

fn read_text(path: &Path) -> Result<String> {
    Ok(Disk.read_source(path, MAX_SOURCE_BYTES)?.text.clone())
}

impl OpenFile {
    /// Opens a file, or with no `path` the scratch page. `state_folder` is where unsaved edits are kept.
    pub fn open(path: Option<PathBuf>, state_folder: Option<&Path>) -> Result<Self> {
        let stamp = path.as_deref().and_then(FileStamp::of);
        let on_disk = path
            .as_deref()
            .map(read_text)
            .transpose()?
            .unwrap_or_default();
        let key = path.as_deref().map(DraftDisk::key_of).unwrap_or_default();
        let backup_name = format!(
            "edits/{}.json",
            checksum::of_bytes(key.as_os_str().as_encoded_bytes())
        );
        let backup_path = state_folder.map(|folder| folder.join(backup_name));
        let stored = backup_path
            .as_ref()
            .and_then(|path| std::fs::read(path).ok());
        let backup = stored.and_then(|bytes| serde_json::from_slice::<EditBackup>(&bytes).ok());

        let mut buffer = TextBuffer::new(&on_disk);
        let mut base = on_disk.clone();
        if let Some(backup) = backup.filter(|backup| backup.text != on_disk) {
            buffer.replace_all(&backup.text);
            base = backup.base;
        }
        Ok(Self {
            backed_up: (buffer.text().into(), Instant::now()),
            path,
            buffer,
            scroll: 0,
            base,
            on_disk,
            stamp,
            backup_path,
        })
    }

    /// What messages call this text.
    pub fn source_name(&self) -> String {
        match &self.path {
            Some(path) => path.display().to_string(),
            None => block_source_name(SCRATCH_BLOCK),
        }
    }

    pub fn is_shader(&self) -> bool {
        self.path
            .as_deref()
            .is_some_and(|path| import::extension(path) == "wgsl")
    }

    pub fn is_unsaved(&self) -> bool {
        self.buffer.text() != self.on_disk
    }

    /// Whether the file has changed outside while the buffer had unsaved edits.
    pub fn has_conflict(&self) -> bool {
        self.base != self.on_disk
    }

    /// The version of this text that the picture is made from.
    pub fn running_text<'a>(&'a self, status: &'a WorkerStatus) -> &'a str {
        match &self.path {
            Some(path) => status
                .drafts
                .draft(path)
                .map_or(&self.on_disk, |draft| draft),
            None => status.scratch.as_ref().map_or("", |scratch| &scratch.text),
        }
    }

    /// Takes in a change to the file. Unsaved edits stay, and are then in conflict with it.
    pub fn follow_disk(&mut self) {
        let Some(path) = &self.path else {
            return;
        };
        let stamp = FileStamp::of(path);
        if std::mem::replace(&mut self.stamp, stamp) != stamp
            && let Ok(text) = read_text(path)
        {
            self.on_disk = text;
        }
        if self.has_conflict()
            && [&self.base, &self.on_disk]
                .iter()
                .any(|it| *it == self.buffer.text())
        {
            self.load_again();
        }
    }

    /// Makes the buffer what the file holds, as a step that can be undone.
    pub fn load_again(&mut self) {
        self.buffer.replace_all(&self.on_disk);
        self.base = self.on_disk.clone();
    }

    /// Writes the buffer to the file, with that file's line endings. Returns what to tell the user.
    pub fn save(&mut self, path: &Path) -> Result<Vec<String>> {
        let old_bytes = read_bytes(path, MAX_SOURCE_BYTES).unwrap_or_default();
        // Bytes that are not UTF-8 would not be written back as they were.
        let expected = if str::from_utf8(&old_bytes).is_ok() {
            &*self.base
        } else {
            ""
        };
        let mut lines = Vec::from_iter(hand_edits::copy_aside(path, expected)?);
        let mut text = self.buffer.text().to_owned();
        if old_bytes.windows(2).any(|pair| pair == b"\r\n") {
            text = text.replace('\n', "\r\n");
        }
        atomic_write::write(path, text.as_bytes()).map_err(|error| {
            Diagnostic::error(format!("cannot write it: {error}")).in_file(path)
        })?;
        self.on_disk = self.buffer.text().into();
        self.base = self.on_disk.clone();
        lines.push(format!("saved {}", path.display()));
        Ok(lines)
    }

    pub fn back_up_if_due(&mut self) {
        if self.backed_up.1.elapsed() > BACKUP_INTERVAL {
            self.back_up();
        }
    }

    /// Keeps the unsaved edits in the state folder. A failure there must not stop the editing.
    pub fn back_up(&mut self) {
        let Some(path) = &self.backup_path else {
            return;
        };
        let text = self.buffer.text();
        if !self.is_unsaved() {
            _ = std::fs::remove_file(path);
        } else if text != self.backed_up.0 || !path.exists() {
            let backup = EditBackup {
                base: self.base.clone(),
                text: text.into(),
            };
            _ = std::fs::create_dir_all(atomic_write::folder_of(path));
            _ = atomic_write::write(path, &serde_json::to_vec(&backup).unwrap_or_default());
        }
        self.backed_up = (text.into(), Instant::now());
    }
}
