//! Progress reports from the loading of a model, for a progress bar or a status line.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

/// The fraction of a load that reading the file counts for. Building its meshes is the rest.
const READING_FRACTION: f64 = 0.3;

/// One progress report.
#[derive(Clone, Debug, PartialEq)]
pub struct LoadStatus {
    pub file: String,
    /// What the loader is doing, such as "reading".
    pub activity: &'static str,
    /// The fraction of the whole load that is done, from 0 to 1.
    pub fraction: f64,
}

impl fmt::Display for LoadStatus {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let percent = 100.0 * self.fraction;
        write!(
            out,
            "loading {} {percent:.0}%: {}",
            self.file, self.activity
        )
    }
}

/// A callback that receives each report, and then `None` when the load is over.
pub type ProgressListener = Arc<dyn Fn(Option<&LoadStatus>) + Send + Sync>;

/// Reports the progress of one load. Dropping it tells the listener that the load is over.
#[derive(Default)]
pub struct LoadProgress {
    listener: Option<ProgressListener>,
    file: String,
    /// The sum of the fractions of the build steps that have started.
    started_fraction: Mutex<f64>,
}

impl LoadProgress {
    /// Starts a load, and reports it at 0%.
    pub fn new(file: String, listener: Option<ProgressListener>) -> Self {
        let progress = Self {
            listener,
            file,
            started_fraction: Mutex::default(),
        };
        progress.report_reading(0.0);
        progress
    }

    /// Reports that `fraction` of the file has been read.
    pub fn report_reading(&self, fraction: f64) {
        self.report("reading", READING_FRACTION * fraction);
    }

    /// Reports the start of a step that is `fraction` of all the mesh building.
    pub fn start_build_step(&self, activity: &'static str, fraction: f64) {
        // The lock is held during the report, so that reports from several threads never go back.
        let mut started = self.started_fraction.lock();
        let done = READING_FRACTION + (1.0 - READING_FRACTION) * started.min(1.0);
        self.report(activity, done);
        *started += fraction;
    }

    fn report(&self, activity: &'static str, fraction: f64) {
        if let Some(listener) = &self.listener {
            listener(Some(&LoadStatus {
                file: self.file.clone(),
                activity,
                fraction,
            }));
        }
    }
}

impl Drop for LoadProgress {
    fn drop(&mut self) {
        if let Some(listener) = &self.listener {
            listener(None);
        }
    }
}
