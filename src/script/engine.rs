//! The one Rhai engine, and the limits that it runs under.

use std::cell::Cell;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rhai::{Dynamic, Engine, EvalAltResult, OptimizationLevel};

use super::{bindings, draft, imports, signals};
use crate::look::Clock;

pub type RhaiResult<T> = Result<T, Box<EvalAltResult>>;

/// How long one script, or one console input, may run.
const SCRIPT_TIME: Duration = Duration::from_secs(2);
/// A closure runs inside a frame. It is limited by its steps, which are the same on every machine,
/// and by time only in case the steps are very slow ones.
const CLOSURE_STEPS: u64 = 20_000;
const CLOSURE_TIME: Duration = Duration::from_millis(500);

pub static ENGINE: LazyLock<Engine> = LazyLock::new(build);

#[derive(Clone, Copy)]
struct Run {
    deadline: Instant,
    /// Set while a closure runs for a frame.
    clock: Option<Clock>,
}

thread_local! {
    static RUN: Cell<Option<Run>> = const { Cell::new(None) };
}

/// Runs `work` under the limits of a script or, given the frame's `clock`, of a closure.
pub fn limited<T>(clock: Option<Clock>, work: impl FnOnce() -> T) -> T {
    let deadline = Instant::now() + if clock.is_some() { CLOSURE_TIME } else { SCRIPT_TIME };
    let outer = RUN.replace(Some(Run { deadline, clock }));
    let result = work();
    RUN.set(outer);
    result
}

/// The time of the frame that a closure is running for, if one is.
pub fn frame_clock() -> Option<Clock> {
    RUN.get()?.clock
}

fn overrun(steps: u64) -> Option<Dynamic> {
    let run = RUN.get()?;
    let is_late = Instant::now() > run.deadline;
    match run.clock {
        Some(_) if is_late || steps > CLOSURE_STEPS => {
            Some(format!("the closure took more than {CLOSURE_STEPS} steps, or half a second").into())
        }
        None if is_late => {
            Some(format!("the script ran for more than {} seconds", SCRIPT_TIME.as_secs()).into())
        }
        _ => None,
    }
}

fn build() -> Engine {
    let mut engine = Engine::new();
    engine
        // Both would do `1 / 2` in integers before our division is asked.
        .set_fast_operators(false)
        .set_optimization_level(OptimizationLevel::None)
        .set_max_call_levels(64)
        .set_max_expr_depths(512, 512)
        .set_max_string_size(1 << 20)
        .set_max_array_size(100_000)
        .set_max_map_size(10_000)
        .set_max_variables(1000)
        .set_max_modules(200)
        // Neither's memory can be counted.
        .disable_symbol("eval")
        .disable_symbol("curry")
        .set_module_resolver(imports::Resolver)
        .on_progress(overrun)
        .on_print(draft::print)
        .on_debug(|text, _, _| draft::print(text));
    // The stock `sleep` ignores every limit.
    let refusal = || -> RhaiResult<()> {
        Err("scripts cannot sleep; use `time` or a signal to make things happen later".into())
    };
    engine
        .register_fn("sleep", move |_: rhai::INT| refusal())
        .register_fn("sleep", move |_: rhai::FLOAT| refusal());
    signals::register(&mut engine);
    bindings::register(&mut engine);
    engine
}
