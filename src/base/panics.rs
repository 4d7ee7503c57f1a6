//! Work whose panic need not end the program. wgpu may panic once its device is lost.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

thread_local! {
    static FORGIVES: Cell<bool> = const { Cell::new(false) };
}

/// `None` if `work` panics.
pub fn forgiving<T>(work: impl FnOnce() -> T) -> Option<T> {
    let outer = FORGIVES.replace(true);
    let result = catch_unwind(AssertUnwindSafe(work)).ok();
    FORGIVES.set(outer);
    result
}

/// For a panic hook: whether this thread is in such work.
pub fn is_forgiven() -> bool {
    FORGIVES.get()
}
