//! How far the loading of a model has come, for whoever shows it.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

/// Reading a file counts as this share of the work, and building its meshes as the rest.
const READING_SHARE: f64 = 0.3;

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub file: String,
    pub doing: &'static str,
    /// From 0 to 1.
    pub share: f64,
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "loading {} {:.0}%: {}",
            self.file,
            100.0 * self.share,
            self.doing
        )
    }
}

/// Is told each step, and `None` when a load is over.
pub type Listener = Arc<dyn Fn(Option<&Step>) + Send + Sync>;

/// One load. It is over when this is dropped.
#[derive(Default)]
pub struct Task {
    listener: Option<Listener>,
    file: String,
    built: Mutex<f64>,
}

impl Task {
    pub fn new(file: String, listener: Option<Listener>) -> Self {
        let task = Self {
            listener,
            file,
            built: Mutex::default(),
        };
        task.reading(0.0);
        task
    }

    pub fn reading(&self, share: f64) {
        self.tell("reading", READING_SHARE * share);
    }

    /// Starts a step that is `share` of all the building.
    pub fn building(&self, doing: &'static str, share: f64) {
        let mut built = self.built.lock();
        self.tell(
            doing,
            READING_SHARE + (1.0 - READING_SHARE) * built.min(1.0),
        );
        *built += share;
    }

    fn tell(&self, doing: &'static str, share: f64) {
        self.listener.iter().for_each(|listener| {
            listener(Some(&Step {
                file: self.file.clone(),
                doing,
                share,
            }))
        });
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.listener.iter().for_each(|listener| listener(None));
    }
}
