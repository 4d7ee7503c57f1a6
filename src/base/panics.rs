//! Catches panics that need not end the program. For example, wgpu may panic once its device is
//! lost.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, and returns `None` if it panics.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Option<T> {
    let was_catching = IS_CATCHING.replace(true);
    let result = catch_unwind(AssertUnwindSafe(work)).ok();
    IS_CATCHING.set(was_catching);
    result
}

/// Whether this thread is inside [`catch_panic`]. A panic hook asks before it ends the program.
pub fn is_catching_panics() -> bool {
    IS_CATCHING.get()
}
