//! Tells whether a file has changed.

use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::base::platform;

/// Changes whenever a file is written or replaced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileStamp {
    pub length: u64,
    identity: u64,
    changed: Duration,
}

impl FileStamp {
    pub fn is_after(&self, time: SystemTime) -> bool {
        self.changed
            > time
                .duration_since(SystemTime::UNIX_EPOCH)
                .unwrap_or_default()
    }

    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self {
            length: metadata.len(),
            identity: platform::identity(&metadata),
            changed: platform::last_change(&metadata),
        })
    }
}
