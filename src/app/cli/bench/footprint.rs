//! The most memory that the process holds.
//!
//! It is sampled, since each system tells of its own peak in another way, and Linux's `getrusage`
//! counts that of the process that started this one too.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;

/// Fresh pages are filled at a few GB a second, so a peak is missed by a few MB at most.
const INTERVAL: Duration = Duration::from_millis(1);

#[derive(Default)]
pub struct Footprint(AtomicUsize);

impl Footprint {
    pub fn sample(&self) {
        let resident = memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem);
        self.0.fetch_max(resident, Ordering::Relaxed);
    }

    /// Samples on another thread while `work` runs. That takes time, so it is not for frames that are timed.
    pub fn watching<T>(&self, work: impl FnOnce() -> T) -> T {
        std::thread::scope(|scope| {
            let (_until_dropped, end) = crossbeam_channel::bounded::<()>(0);
            scope.spawn(move || {
                while end.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    self.sample();
                }
            });
            work()
        })
    }

    /// In millions of bytes. `None` on a system that does not tell.
    pub fn peak_mb(&self) -> Option<f64> {
        let bytes = self.0.load(Ordering::Relaxed);
        (bytes > 0).then(|| (bytes as f64 / 1e5).round() / 10.0)
    }
}
