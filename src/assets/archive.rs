//! The text files that a change reads. A take keeps them, and its replay is given them in place of the disk's.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::raw_text;

/// By their paths, as they were named.
pub type Texts = BTreeMap<String, String>;

enum Archive {
    Noting(Texts),
    Replaying(Texts),
}

thread_local! {
    static OPEN: RefCell<Option<Archive>> = const { RefCell::new(None) };
}

/// Also returns all that `work` read.
pub fn noting<T>(work: impl FnOnce() -> T) -> (T, Texts) {
    OPEN.set(Some(Archive::Noting(Texts::new())));
    let result = work();
    (
        result,
        if let Some(Archive::Noting(texts)) = OPEN.take() {
            texts
        } else {
            Texts::new()
        },
    )
}

/// `work` finds no text files but these.
pub fn replaying<T>(texts: Texts, work: impl FnOnce() -> T) -> T {
    OPEN.set(Some(Archive::Replaying(texts)));
    let result = work();
    OPEN.take();
    result
}

/// Nothing may then be written.
pub fn is_replaying() -> bool {
    OPEN.with_borrow(|open| matches!(open, Some(Archive::Replaying(_))))
}

/// Drops a file that was read from those that are being noted, because its text was refused.
pub fn forget(path: &Path) {
    OPEN.with_borrow_mut(|open| {
        if let Some(Archive::Noting(texts)) = open {
            texts.remove(&raw_text::from_path(path));
        }
    });
}

pub fn exists(path: &Path) -> bool {
    OPEN.with_borrow(|open| match open {
        Some(Archive::Replaying(texts)) => texts.contains_key(&raw_text::from_path(path)),
        _ => path.exists(),
    })
}

pub fn text(path: &Path, from_disk: impl FnOnce() -> Result<String>) -> Result<String> {
    let name = raw_text::from_path(path);
    OPEN.with_borrow_mut(|open| match open {
        None => from_disk(),
        Some(Archive::Noting(texts)) => {
            from_disk().inspect(|text| _ = texts.insert(name, text.clone()))
        }
        Some(Archive::Replaying(texts)) => texts
            .get(&name)
            .cloned()
            .ok_or_else(|| Diagnostic::error("the take does not hold this file").in_file(path)),
    })
}
