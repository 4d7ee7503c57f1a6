//! A value that one thread owns, as the other threads see it.

use std::sync::Arc;

use parking_lot::Mutex;

/// The newest immutable copy of a value. Only the value's owner publishes.
#[derive(Default)]
pub struct Snapshot<T>(Mutex<Arc<T>>);

impl<T: Clone> Snapshot<T> {
    pub fn publish(&self, value: &T) {
        let new = Arc::new(value.clone());
        let old = std::mem::replace(&mut *self.0.lock(), new);
        // Dropping may take a while, so it comes after the lock's release.
        drop(old);
    }

    pub fn latest(&self) -> Arc<T> {
        self.0.lock().clone()
    }

    /// Reads the copy without becoming an owner of it. A thread with an ordinary stack must read a
    /// value that holds a show in this way, since dropping a show's script values needs a large one.
    pub fn read<R>(&self, read: impl FnOnce(&T) -> R) -> R {
        read(&self.0.lock())
    }
}
