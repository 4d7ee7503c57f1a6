//! The Rhai front end: a script goes in, and a layer of settings comes out.
//!
//! [`Environment::run`] runs a script on the one interpreter. The functions that it calls (`bindings`,
//! `signals`, `shapes`, `feeds`, `cues`) write to a [`ScriptOutput`]. A setting holds either a signal, which is
//! a native expression, or a closure, which is the only Rhai code that runs in a frame.

mod arguments;
mod bindings;
pub mod blocks;
mod calls;
mod closure;
mod colors;
mod cues;
mod environment;
mod errors;
mod feeds;
mod functions;
mod imports;
mod interpreter;
pub mod lexer;
mod limits;
mod output;
pub mod presets;
mod relocating;
mod scene_fields;
mod shapes;
mod signals;
mod source_map;
mod transition;
mod value_text;

pub use calls::{FUNCTION_HELP, FunctionHelp};
pub use environment::{Environment, ScriptValue};
pub use limits::allow_for_slow_machines;
pub use output::ScriptOutput;
pub use relocating::Relocated;
pub use scene_fields::evaluate_field;
pub use transition::TransitionRequest;

/// The largest script or scene file.
pub const MAX_SOURCE_BYTES: u64 = 4 << 20;

/// Threads that run scripts need this much stack: Rhai recurses through nested values, and the
/// limits on those allow deep ones. Only the part that is used takes memory.
pub const STACK_BYTES: usize = 256 << 20;

/// Does `work` on a thread with [`STACK_BYTES`] of stack, and waits for it.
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
