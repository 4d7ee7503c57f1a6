//! Rhai in, a layer of settings out.

mod arguments;
mod bindings;
mod closure;
mod draft;
mod engine;
mod environment;
mod errors;
mod feeds;
mod gestures;
mod imports;
pub mod lexer;
pub mod presets;
mod relocating;
mod signals;

pub use bindings::{CALLS, Call};
pub use draft::Draft;
pub use engine::allow_for_slow_machines;
pub use environment::{Environment, Outcome};
pub use gestures::TransitionRequest;
pub use relocating::Relocated;

/// The largest script or scene file.
pub const MAX_SOURCE_BYTES: u64 = 4 << 20;

/// Threads that run scripts need this much stack: Rhai recurses through nested values, and the
/// limits on those allow deep ones. Only the part that is used takes memory.
pub const STACK_BYTES: usize = 256 << 20;

/// Does `work` on a thread with that much stack, and waits for it.
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, work);
        thread
            .expect("a thread can be started")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
