//! Notices saved files, however the editor saves them.
//!
//! Editors write in place, rename a new file over the old one, or move the old one away first. So
//! folders are watched and not files, and an event only prompts a look at each file's stamp. The
//! same look is taken twice a second anyway, which covers mounts that send no events.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crossbeam_channel::{Receiver, Sender, select, unbounded};
use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _, WatcherKind};

use crate::app::live::{Channels, spawn};
use crate::app::protocol::messages::WorkerMessage;
use crate::assets::file_stamp::FileStamp;

/// A file is read once it has not changed for this long.
const DEBOUNCE_TIME: Duration = Duration::from_millis(12);
/// The wait for a file that is empty, missing or still open for writing, whose save is most likely
/// under way.
const UNFINISHED_SAVE_TIME: Duration = Duration::from_millis(500);
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// The files to watch, and a time before any of them was read.
type WatchList = (BTreeSet<PathBuf>, SystemTime);

/// The handle of the thread that watches files, and tells the worker of changes.
pub struct FileWatcher(Sender<WatchList>);

impl FileWatcher {
    pub fn start(channels: Arc<Channels>) -> Self {
        let (sender, lists) = unbounded();
        spawn("watch", move || {
            run(&lists, |files| {
                channels.send_to_worker(WorkerMessage::FilesChanged(files))
            })
        });
        Self(sender)
    }

    /// Replaces the files to watch. One that was changed after `read_after` is reported at once.
    pub fn watch(&self, files: BTreeSet<PathBuf>, read_after: SystemTime) {
        _ = self.0.send((files, read_after));
    }
}

/// What is known of one file.
struct WatchedFile {
    stamp: Option<FileStamp>,
    /// When it was last seen to change, if that has not been reported yet.
    changed_at: Option<Instant>,
    is_open: bool,
    /// The paths that events give it: its own, and its target's if it is a link.
    aliases: Vec<PathBuf>,
}

impl WatchedFile {
    fn new(path: &Path, read_after: SystemTime) -> Self {
        let stamp = FileStamp::of(path);
        let changed_at = stamp
            .filter(|stamp| stamp.is_after(read_after))
            .map(|_| Instant::now());
        Self {
            stamp,
            changed_at,
            is_open: false,
            aliases: aliases(path),
        }
    }

    /// When the file may be read, if it has changed.
    fn ready_at(&self) -> Option<Instant> {
        let is_doubtful = self.is_open || self.stamp.is_none_or(|stamp| stamp.length == 0);
        Some(
            self.changed_at?
                + if is_doubtful {
                    UNFINISHED_SAVE_TIME
                } else {
                    DEBOUNCE_TIME
                },
        )
    }

    fn apply_event(&mut self, event: &Event) {
        match event.kind {
            // Only inotify says when a writer is done.
            EventKind::Modify(ModifyKind::Data(_)) => {
                self.is_open = RecommendedWatcher::kind() == WatcherKind::Inotify
            }
            EventKind::Access(AccessKind::Close(AccessMode::Write))
            | EventKind::Modify(ModifyKind::Name(_)) => self.is_open = false,
            _ => {}
        }
    }

    fn check_stamp(&mut self, path: &Path) {
        let stamp = FileStamp::of(path);
        if stamp != self.stamp {
            self.stamp = stamp;
            self.changed_at = Some(Instant::now());
            self.aliases = aliases(path);
        }
    }
}

fn aliases(path: &Path) -> Vec<PathBuf> {
    let own = std::path::absolute(path)
        .ok()
        .and_then(|path| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)));
    own.into_iter().chain(path.canonicalize()).collect()
}

/// Watches the files of the latest list, and calls `report` with those that have changed.
fn run(lists: &Receiver<WatchList>, report: impl Fn(Vec<PathBuf>)) {
    let (sender, events) = unbounded();
    let _keeps_the_channel_open = sender.clone();
    // Without a watcher, as when the system has none to spare, polling still works.
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
        if let Ok(event) = event {
            _ = sender.send(event);
        }
    })
    .ok();
    let mut files: BTreeMap<PathBuf, WatchedFile> = BTreeMap::new();
    let mut folders = BTreeSet::new();
    loop {
        let timeout = match all_ready_at(&files) {
            Some(at) => at.saturating_duration_since(Instant::now()),
            None => POLL_INTERVAL,
        };
        select! {
            recv(lists) -> list => {
                let Ok((paths, read_after)) = list else { return };
                files.retain(|path, _| paths.contains(path));
                for path in paths {
                    files.entry(path).or_insert_with_key(|path| WatchedFile::new(path, read_after));
                }
            }
            recv(events) -> event => {
                for event in event.into_iter().chain(events.try_iter()) {
                    apply_event(&event, &mut files, &mut folders);
                }
            }
            default(timeout) => {}
        }
        for (path, file) in &mut files {
            file.check_stamp(path);
        }
        if let Some(watcher) = &mut watcher {
            watch_folders(watcher, &mut folders, &files);
        }
        if all_ready_at(&files).is_some_and(|at| at <= Instant::now()) {
            let mut changed = Vec::new();
            for (path, file) in &mut files {
                if file.changed_at.take().is_some() {
                    changed.push(path.clone());
                }
            }
            report(changed);
        }
    }
}

/// When the last of the changed files may be read. A reload reads every file, so it waits for all.
fn all_ready_at(files: &BTreeMap<PathBuf, WatchedFile>) -> Option<Instant> {
    files.values().filter_map(WatchedFile::ready_at).max()
}

fn apply_event(
    event: &Event,
    files: &mut BTreeMap<PathBuf, WatchedFile>,
    folders: &mut BTreeSet<PathBuf>,
) {
    // A folder that is deleted or moved takes its watch with it.
    if matches!(
        event.kind,
        EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
    ) {
        for path in &event.paths {
            folders.remove(path);
        }
    }
    for file in files.values_mut() {
        if event.paths.iter().any(|path| file.aliases.contains(path)) {
            file.apply_event(event);
        }
    }
}

/// Watches exactly the folders that hold `files`. One that cannot be watched is tried again later.
fn watch_folders(
    watcher: &mut RecommendedWatcher,
    folders: &mut BTreeSet<PathBuf>,
    files: &BTreeMap<PathBuf, WatchedFile>,
) {
    let wanted: BTreeSet<&Path> = files
        .values()
        .flat_map(|file| &file.aliases)
        .filter_map(|path| path.parent())
        .collect();
    for folder in folders.extract_if(.., |folder| !wanted.contains(folder.as_path())) {
        _ = watcher.unwatch(&folder);
    }
    for folder in wanted {
        if !folders.contains(folder) && watcher.watch(folder, RecursiveMode::NonRecursive).is_ok() {
            folders.insert(folder.into());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn sees_every_way_of_saving_and_no_reads() {
        let root = tempfile::tempdir().unwrap();
        let [folder, file, other, link] =
            ["a", "a/style.rhai", "a/other", "link.rhai"].map(|name| root.path().join(name));
        fs::create_dir(&folder).unwrap();
        fs::write(&file, "0").unwrap();
        crate::base::platform::symlink(&file, &link).unwrap();
        let ((list, lists), (sender, reports)) = (unbounded(), unbounded());
        let watched = link.clone();
        std::thread::spawn(move || {
            run(&lists, |_| {
                _ = sender.send(fs::read_to_string(&watched).ok())
            })
        });
        list.send((BTreeSet::from([link]), SystemTime::UNIX_EPOCH))
            .unwrap();
        let next = || reports.recv_timeout(Duration::from_secs(30)).unwrap();
        assert_eq!(next().unwrap(), "0");
        type Save<'a> = &'a dyn Fn(&str) -> std::io::Result<()>;
        let saves: [Save; 4] = [
            &|text| fs::write(&file, text),
            &|text| fs::write(&other, text).and_then(|()| fs::rename(&other, &file)),
            &|text| fs::rename(&file, &other).and_then(|()| fs::write(&file, text)),
            &|text| {
                fs::remove_dir_all(&folder)
                    .and_then(|()| fs::create_dir(&folder))
                    .and_then(|()| fs::write(&file, text))
            },
        ];
        for (save, text) in saves.into_iter().zip(["1", "2", "3", "4"]) {
            save(text).unwrap();
            assert_eq!(next().unwrap(), text);
        }
        fs::remove_file(&file).unwrap();
        assert_eq!(next(), None);
    }
}
