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

use super::{Channels, WorkerMessage};
use crate::assets::file_stamp::FileStamp;

/// A file is read once it has not changed for this long...
const QUIET: Duration = Duration::from_millis(12);
/// ...or this long, if it is empty, missing or still open for writing: its save is then most
/// likely under way.
const DOUBT: Duration = Duration::from_millis(500);
const POLL: Duration = Duration::from_millis(500);

/// The files to watch, and a time before any of them was read.
type Wish = (BTreeSet<PathBuf>, SystemTime);

pub struct Watcher(Sender<Wish>);

impl Watcher {
    pub fn start(hub: Arc<Channels>) -> Self {
        let (sender, wishes) = unbounded();
        super::spawn("watch", move || {
            run(&wishes, |files| hub.order(WorkerMessage::Changed(files)))
        });
        Self(sender)
    }

    pub fn watch(&self, files: BTreeSet<PathBuf>, read_after: SystemTime) {
        _ = self.0.send((files, read_after));
    }
}

struct File {
    stamp: Option<FileStamp>,
    /// When it was last seen to change, if that has not been reported yet.
    changed_at: Option<Instant>,
    is_open: bool,
    /// The paths that events give it: its own, and its target's if it is a link.
    aliases: Vec<PathBuf>,
}

impl File {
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

    fn ready_at(&self) -> Option<Instant> {
        let is_doubtful = self.is_open || self.stamp.is_none_or(|stamp| stamp.length == 0);
        Some(self.changed_at? + if is_doubtful { DOUBT } else { QUIET })
    }

    fn notice(&mut self, event: &Event) {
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

    fn look_at(&mut self, path: &Path) {
        let stamp = FileStamp::of(path);
        if stamp != self.stamp {
            (self.stamp, self.changed_at, self.aliases) =
                (stamp, Some(Instant::now()), aliases(path));
        }
    }
}

fn aliases(path: &Path) -> Vec<PathBuf> {
    let own = std::path::absolute(path)
        .ok()
        .and_then(|path| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)));
    own.into_iter().chain(path.canonicalize()).collect()
}

fn run(wishes: &Receiver<Wish>, report: impl Fn(Vec<PathBuf>)) {
    let (sender, events) = unbounded();
    let _keeps_the_channel_open = sender.clone();
    // Without a watcher, as when the system has none to spare, polling still works.
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
        _ = event.map(|event| sender.send(event))
    })
    .ok();
    let (mut files, mut folders): (BTreeMap<PathBuf, File>, _) = (BTreeMap::new(), BTreeSet::new());
    let ready_at =
        |files: &BTreeMap<PathBuf, File>| files.values().filter_map(File::ready_at).max();
    loop {
        select! {
            recv(wishes) -> wish => {
                let Ok((paths, read_after)) = wish else { return };
                files.retain(|path, _| paths.contains(path));
                paths.into_iter().for_each(|path| _ = files.entry(path).or_insert_with_key(|path| File::new(path, read_after)));
            }
            recv(events) -> event => {
                for event in event.into_iter().chain(events.try_iter()) {
                    // A folder that is deleted or moved takes its watch with it.
                    if matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))) {
                        event.paths.iter().for_each(|path| _ = folders.remove(path));
                    }
                    files.values_mut().filter(|file| event.paths.iter().any(|path| file.aliases.contains(path))).for_each(|file| file.notice(&event));
                }
            }
            default(ready_at(&files).map_or(POLL, |at| at.saturating_duration_since(Instant::now()))) => {}
        }
        files.iter_mut().for_each(|(path, file)| file.look_at(path));
        watcher
            .iter_mut()
            .for_each(|watcher| follow(watcher, &mut folders, &files));
        // A reload reads every file, so it waits for all that have changed.
        if ready_at(&files).is_some_and(|at| at <= Instant::now()) {
            report(
                files
                    .iter_mut()
                    .filter_map(|(path, file)| file.changed_at.take().map(|_| path.clone()))
                    .collect(),
            );
        }
    }
}

/// Watches exactly the folders that hold `files`. One that cannot be watched is tried again later.
fn follow(
    watcher: &mut RecommendedWatcher,
    folders: &mut BTreeSet<PathBuf>,
    files: &BTreeMap<PathBuf, File>,
) {
    let wanted: BTreeSet<&Path> = files
        .values()
        .flat_map(|file| &file.aliases)
        .filter_map(|path| path.parent())
        .collect();
    folders
        .extract_if(.., |folder| !wanted.contains(folder.as_path()))
        .for_each(|folder| _ = watcher.unwatch(&folder));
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
        let ((wish, wishes), (sender, reports)) = (unbounded(), unbounded());
        let watched = link.clone();
        std::thread::spawn(move || {
            run(&wishes, |_| {
                _ = sender.send(fs::read_to_string(&watched).ok())
            })
        });
        wish.send((BTreeSet::from([link]), SystemTime::UNIX_EPOCH))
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
