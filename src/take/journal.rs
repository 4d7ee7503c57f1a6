//! The take that every live run keeps, to be restored after a crash. It has all the deeds, but only a frame a second.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use tempfile::NamedTempFile;

use super::{Entry, Header, Line};
use crate::archive::Texts;
use crate::session::Deed;

/// Of the journals that crashes have left, this many are kept.
const MOST_KEPT: usize = 8;
const PREFIX: &str = "journal-";

/// It is locked while it lasts. Dropping it removes nothing, since that is not for a crash to do.
pub struct Journal {
    pub path: PathBuf,
    file: File,
    /// Each file's last text.
    texts: Texts,
}

/// Whether `path` is a journal in `folder`, and so ours to remove. A user's take is not, wherever it lies.
pub fn is_journal(path: &Path, folder: &Path) -> bool {
    let has_our_name = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(PREFIX));
    has_our_name && crate::import::extension(path) == "take" && path.parent() == Some(folder)
}

/// The journals in `folder` that no run holds, the newest first.
pub fn left_behind(folder: &Path) -> Vec<PathBuf> {
    let is_free = |path: &PathBuf| File::open(path).is_ok_and(|file| file.try_lock().is_ok());
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<PathBuf> = paths.filter(|path| is_journal(path, folder) && is_free(path)).collect();
    paths.sort_by_cached_key(|path| std::cmp::Reverse(path.metadata().and_then(|it| it.modified()).ok()));
    paths
}

/// Removes the oldest of the journals that are `left` behind. One that stays does no harm.
pub fn prune(left: &[PathBuf]) {
    left.iter().skip(MOST_KEPT).for_each(|old| _ = fs::remove_file(old));
}

/// Copies the whole lines that make shows: the header, the deeds and the shaders.
fn copy_history(from: &Path, to: &mut impl Write) -> io::Result<()> {
    let (mut reader, mut line) = (BufReader::new(File::open(from)?), String::new());
    while reader.read_line(&mut line)? > 0 && line.ends_with('\n') {
        let parts: BTreeMap<String, IgnoredAny> = serde_json::from_str(&line).unwrap_or_default();
        if !["frame", "begin", "enter"].iter().any(|kind| parts.contains_key(*kind)) {
            to.write_all(line.as_bytes())?;
        }
        line.clear();
    }
    Ok(())
}

impl Journal {
    /// With an `earlier` take, it goes on from that.
    pub fn open(folder: &Path, header: &Header, earlier: Option<&Path>) -> anyhow::Result<Self> {
        let mut file: NamedTempFile =
            tempfile::Builder::new().prefix(PREFIX).suffix(".take").append(true).tempfile_in(folder)?;
        file.as_file().lock()?;
        match earlier {
            Some(earlier) => copy_history(earlier, &mut file)?,
            None => writeln!(file, "{}", serde_json::to_string(header)?)?,
        }
        let (file, path) = file.keep()?;
        Ok(Self { path, file, texts: Texts::new() })
    }

    /// For another thread to add lines by. Each must be written in one call.
    pub fn handle(&self) -> io::Result<File> {
        self.file.try_clone()
    }

    pub fn entry(&mut self, deed: Deed, time: f64, [changed, worked]: [bool; 2], read: Texts) -> Entry {
        let mut news = |(name, text): (String, String)| {
            let is_known = self.texts.insert(name.clone(), text.clone()).is_some_and(|known| known == text);
            (name, (!is_known).then_some(text))
        };
        Entry { files: read.into_iter().map(&mut news).collect(), deed, time, changed, worked }
    }

    /// Returns its text. Once this returns, the line outlasts the process.
    pub fn add(&mut self, line: &Line) -> anyhow::Result<String> {
        let text = line.text()?;
        self.file.write_all(text.as_bytes())?;
        Ok(text)
    }

    pub fn copy_history(&self, to: &mut impl Write) -> io::Result<()> {
        copy_history(&self.path, to)
    }
}
