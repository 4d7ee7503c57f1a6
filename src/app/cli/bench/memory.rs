//! Measures the peak resident memory of the process.
//!
//! The peak is sampled, because each system reports its own figure in another way, and Linux's
//! `getrusage` includes the peak of the parent process.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;

/// The time between samples. Fresh pages are filled at a few GB a second, so a peak is missed by a
/// few MB at most.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(1);

/// The highest resident memory among the samples so far.
#[derive(Default)]
pub struct PeakMemory {
    bytes: AtomicUsize,
}

impl PeakMemory {
    pub fn sample(&self) {
        let resident = memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem);
        self.bytes.fetch_max(resident, Ordering::Relaxed);
    }

    /// Samples on another thread while `work` runs. Sampling takes time, so this is not for frames
    /// that are timed.
    pub fn sample_during<T>(&self, work: impl FnOnce() -> T) -> T {
        std::thread::scope(|scope| {
            // Dropping the sender, when `work` returns, stops the thread.
            let (_sender, stop) = crossbeam_channel::bounded::<()>(0);
            scope.spawn(move || {
                while stop.recv_timeout(SAMPLE_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    self.sample();
                }
            });
            work()
        })
    }

    /// The peak in millions of bytes, to one decimal. `None` if the system does not report memory.
    pub fn peak_mb(&self) -> Option<f64> {
        let bytes = self.bytes.load(Ordering::Relaxed);
        (bytes > 0).then(|| (bytes as f64 / 1e5).round() / 10.0)
    }
}
