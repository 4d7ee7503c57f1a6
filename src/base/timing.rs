//! A stopwatch for the stages of a frame.
//!
//! It is the engine's only contact with the clock. Its readings are only ever reported, so they
//! cannot change a picture.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// Adds up the wall time that one stage takes, over any number of calls.
#[derive(Default)]
pub struct StageTimer {
    total: Cell<Duration>,
}

impl StageTimer {
    /// Runs `work`, and adds the time that it takes to the total.
    pub fn time<T>(&self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.total.set(self.total.get() + start.elapsed());
        result
    }

    pub fn total(&self) -> Duration {
        self.total.get()
    }
}
