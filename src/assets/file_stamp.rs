//! Tells whether a file has changed.

use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::base::platform;

/// The version of a file, from its metadata. It changes whenever the file is written or replaced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileStamp {
    /// In bytes.
    pub length: u64,
    /// Tells a file from another that was renamed over it.
    identity: u64,
    /// The time of the last change, since the Unix epoch.
    changed: Duration,
}

impl FileStamp {
    /// Whether the file was changed after `time`.
    pub fn is_after(&self, time: SystemTime) -> bool {
        let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH);
        self.changed > since_epoch.unwrap_or_default()
    }

    /// The present stamp of the file at `path`, or `None` if it is missing.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self {
            length: metadata.len(),
            identity: platform::identity(&metadata),
            changed: platform::last_change(&metadata),
        })
    }
}
