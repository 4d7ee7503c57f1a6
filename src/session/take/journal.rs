//! The journal: the take that every live run keeps for `inkloop restore`.
//! It has all the commands, but only a frame a second.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::postmortem::{Culprit, RunEvent};
use super::reader::TakeReader;
use super::{CommandRecord, TakeHeader, TakeLine, VERSION};
use crate::assets::atomic_write::folder_of;
use crate::assets::checksum::Checksums;
use crate::assets::files::Texts;
use crate::session::SessionCommand;

/// A journal that was left behind is removed once it is this old, unless it is among the newest few.
const KEPT_FOR: Duration = Duration::from_hours(90 * 24);
const ALWAYS_KEPT: usize = 8;
/// How long a run that is ending may take to release its journal.
const UNLOCK_WAIT: Duration = Duration::from_secs(2);
const NAME_PREFIX: &str = "journal-";

/// The journal of this run. It is locked while the run lasts. Dropping it removes nothing.
pub struct Journal {
    handle: JournalHandle,
    /// Each file's last text, and the last list of assets. A record repeats neither.
    texts: Texts,
    assets: Checksums,
}

/// Lets any thread add lines to the journal.
#[derive(Clone)]
pub struct JournalHandle {
    pub path: PathBuf,
    /// It is open for appending, so lines that are each written in one call never mix.
    pub file: Arc<File>,
}

impl JournalHandle {
    /// Appends `event`. A failure is ignored here: the worker reports it with the next command.
    pub fn note(&self, event: RunEvent) {
        self.add_lines(&TakeLine::Run(event).text().unwrap_or_default());
    }

    /// Like [`Self::note`], for whole lines of text.
    pub fn add_lines(&self, text: &str) {
        _ = (&*self.file).write_all(text.as_bytes());
    }
}

/// Whether `path` is a journal in `folder`, and so ours to remove. A user's take is not, wherever it lies.
pub fn is_journal(path: &Path, folder: &Path) -> bool {
    let is_in_folder = folder_of(path)
        .canonicalize()
        .is_ok_and(|parent| folder.canonicalize().is_ok_and(|folder| parent == folder));
    is_in_folder && has_journal_name(path)
}

fn has_journal_name(path: &Path) -> bool {
    let has_our_prefix = path
        .file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with(NAME_PREFIX));
    has_our_prefix && crate::assets::import::extension(path) == "take"
}

/// The journals in `folder` that no run holds, the newest first.
pub fn left_behind(folder: &Path) -> Vec<PathBuf> {
    let mut paths = all_journals(folder);
    paths.retain(|path| is_unlocked(path));
    paths
}

/// The journal that `inkloop restore` brings back: the newest in `folder` that no run holds.
///
/// A run that was just killed keeps its lock until the system has cleared the process away. So this
/// waits briefly for the newest journal, rather than pass over it for an older one.
pub fn newest_left_behind(folder: &Path) -> Option<PathBuf> {
    let newest = all_journals(folder).into_iter().next()?;
    let deadline = Instant::now() + UNLOCK_WAIT;
    while !is_unlocked(&newest) && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(10));
    }
    left_behind(folder).into_iter().next()
}

fn is_unlocked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock().is_ok())
}

/// The journals in `folder`, the newest first.
fn all_journals(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else {
        return Vec::new();
    };
    let mut paths: Vec<PathBuf> = entries
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| has_journal_name(path))
        .collect();
    paths.sort_by_cached_key(|path| {
        let modified = path.metadata().and_then(|metadata| metadata.modified());
        std::cmp::Reverse(modified.ok())
    });
    paths
}

/// Removes the old ones among the journals that are `left` behind, which come newest first.
pub fn prune(left: &[PathBuf]) {
    let age = |path: &Path| path.metadata().ok()?.modified().ok()?.elapsed().ok();
    for path in left.iter().skip(ALWAYS_KEPT) {
        if age(path).is_some_and(|age| age > KEPT_FOR) {
            _ = fs::remove_file(path);
        }
    }
}

/// Copies the lines that make shows: the header, the commands and the shaders. `edit` sees each command with its number.
fn copy_history(
    from: &Path,
    to: &mut impl Write,
    mut edit: impl FnMut(usize, &mut CommandRecord),
) -> anyhow::Result<()> {
    let (mut reader, header) = TakeReader::open(from)?;
    let header = TakeHeader {
        version: VERSION,
        ..header
    };
    writeln!(to, "{}", serde_json::to_string(&header)?)?;
    let mut number = 0;
    while let Some(mut line) = reader.next_line()? {
        match &mut line {
            TakeLine::Command(record) => {
                edit(number, record);
                number += 1;
            }
            TakeLine::Shaders(_) => {}
            _ => continue,
        }
        to.write_all(line.text()?.as_bytes())?;
    }
    Ok(())
}

impl Journal {
    /// Starts an empty journal in `folder`.
    pub fn create(folder: &Path, header: &TakeHeader) -> anyhow::Result<Self> {
        let mut file = create_locked_file(folder)?;
        writeln!(file, "{}", serde_json::to_string(header)?)?;
        Self::persist(file, Texts::new(), Checksums::new())
    }

    /// Starts a journal in `folder` that goes on from the take or journal `earlier`, without its `culprit`.
    pub fn continuing(
        folder: &Path,
        earlier: &Path,
        culprit: Option<&Culprit>,
    ) -> anyhow::Result<Self> {
        let mut file = create_locked_file(folder)?;
        let mut texts = Texts::new();
        let mut assets = Checksums::new();
        copy_history(earlier, &mut file, |number, record| {
            if let Some(culprit) = culprit {
                culprit.leave_out(number, record);
            }
            texts.extend(record.new_texts());
            if let Some(listed) = &record.assets {
                assets.clone_from(listed);
            }
        })?;
        // The earlier journal is about to be removed.
        file.as_file().sync_data()?;
        Self::persist(file, texts, assets)
    }

    /// Makes the temporary `file` outlast this run.
    fn persist(
        file: tempfile::NamedTempFile,
        texts: Texts,
        assets: Checksums,
    ) -> anyhow::Result<Self> {
        let (file, path) = file.keep()?;
        Ok(Self {
            handle: JournalHandle {
                path,
                file: file.into(),
            },
            texts,
            assets,
        })
    }

    pub fn handle(&self) -> &JournalHandle {
        &self.handle
    }

    /// The record for a command that changed the session. It `read` these texts, and left these `assets` in use.
    pub fn make_record(
        &mut self,
        command: SessionCommand,
        time: f64,
        worked: bool,
        read: Texts,
        assets: Checksums,
    ) -> CommandRecord {
        let mut record = CommandRecord {
            command,
            time,
            worked,
            changed: true,
            files: Default::default(),
            assets: None,
        };
        for (name, text) in read {
            let previous = self.texts.insert(name.clone(), text.clone());
            let has_changed = previous.as_ref() != Some(&text);
            record.files.insert(name, has_changed.then_some(text));
        }
        if assets != self.assets {
            self.assets.clone_from(&assets);
            record.assets = Some(assets);
        }
        record
    }

    /// Appends `line` and returns its text. Once this returns, the line outlasts the process.
    pub fn add(&mut self, line: &TakeLine) -> anyhow::Result<String> {
        let text = line.text()?;
        (&*self.handle.file).write_all(text.as_bytes())?;
        Ok(text)
    }

    /// Waits until all lines are on the disk, so that they outlast a power cut too.
    pub fn sync(&self) -> io::Result<()> {
        self.handle.file.sync_data()
    }

    /// Writes all that has made the present show, as the start of a take.
    pub fn copy_history(&self, to: &mut impl Write) -> anyhow::Result<()> {
        copy_history(&self.handle.path, to, |_, _| ())
    }
}

fn create_locked_file(folder: &Path) -> io::Result<tempfile::NamedTempFile> {
    let file = tempfile::Builder::new()
        .prefix(NAME_PREFIX)
        .suffix(".take")
        .append(true)
        .tempfile_in(folder)?;
    file.as_file().lock()?;
    Ok(file)
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn the_journal_of_a_run_that_is_still_dying_is_waited_for() {
        let folder = tempfile::tempdir().unwrap();
        let older = File::create(folder.path().join("journal-older.take")).unwrap();
        older.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        let newest = folder.path().join("journal-newest.take");
        let held = File::create(&newest).unwrap();
        held.lock().unwrap();
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(100));
            drop(held);
        });
        assert_eq!(newest_left_behind(folder.path()), Some(newest));
    }

    #[test]
    fn only_journals_that_are_old_and_not_among_the_newest_are_removed() {
        let folder = tempfile::tempdir().unwrap();
        let leave = |days: u64| {
            let file = File::create(folder.path().join(format!("journal-{days}.take"))).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_hours(24 * days))
                .unwrap();
        };
        let count_after_pruning = || {
            prune(&left_behind(folder.path()));
            left_behind(folder.path()).len()
        };
        for days in 100..110 {
            leave(days);
        }
        assert_eq!(count_after_pruning(), 8);
        for days in 0..20 {
            leave(days);
        }
        assert_eq!(count_after_pruning(), 20);
    }
}
