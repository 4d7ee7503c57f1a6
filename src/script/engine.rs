//! The one Rhai engine, and the limits that it runs under.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rhai::{Dynamic, Engine, EvalAltResult, FLOAT, INT, ImmutableString, OptimizationLevel};

use super::{bindings, draft, feeds, gestures, imports, signals};
use crate::look::{Clock, Instance, Moment, Present};

pub type RhaiResult<T> = Result<T, Box<EvalAltResult>>;

/// Steps are the same on every machine. Time and memory are limited too, in case the steps are
/// very slow or very large ones.
struct Limits {
    steps: u64,
    time: Duration,
}

const SCRIPT: Limits = Limits { steps: 2_000_000, time: Duration::from_millis(800) };
/// A closure runs inside a frame.
const CLOSURE: Limits = Limits { steps: 20_000, time: Duration::from_millis(500) };
/// How much the process may grow during one run, and how often that is looked at.
const MOST_GROWTH_BYTES: usize = 512 << 20;
const MEMORY_CHECK_INTERVAL: Duration = Duration::from_millis(10);
const MAX_STRING_BYTES: usize = 1 << 20;

pub static ENGINE: LazyLock<Engine> = LazyLock::new(build);

#[derive(Clone, Copy)]
struct Run {
    start: Instant,
    is_closure: bool,
    next_memory_check: Instant,
    /// As of the first check. Most runs end before that.
    first_memory: Option<usize>,
}

thread_local! {
    static RUN: Cell<Option<Run>> = const { Cell::new(None) };
    static STEPS: Cell<u64> = const { Cell::new(0) };
    /// Set while a closure runs for a frame.
    static FRAME: RefCell<Option<Frame>> = const { RefCell::new(None) };
}

/// A moment, without what it borrows.
#[derive(Clone)]
struct Frame {
    clock: Clock,
    instance: Instance,
    present: Option<Rc<Present>>,
}

/// Runs `work` under the limits of a script or, given the `moment` of a frame, of a closure.
pub fn limited<T>(moment: Option<Moment>, work: impl FnOnce() -> T) -> T {
    let (start, is_closure) = (Instant::now(), moment.is_some());
    let run = Run { start, is_closure, next_memory_check: start + MEMORY_CHECK_INTERVAL, first_memory: None };
    let frame = moment.map(|Moment { clock, instance, present, .. }| Frame {
        clock,
        instance,
        present: present.cloned(),
    });
    let outer = (RUN.replace(Some(run)), FRAME.replace(frame));
    let result = work();
    RUN.set(outer.0);
    FRAME.set(outer.1);
    result
}

/// Reads something at the moment that a closure is running for, if one is.
pub fn in_frame<T>(read: impl FnOnce(Moment) -> T) -> Option<T> {
    let (Frame { clock, instance, present }, faults) = (FRAME.with_borrow(Clone::clone)?, RefCell::default());
    Some(read(Moment { clock, instance, present: present.as_ref(), ..Moment::new(0.0, &faults) }))
}

/// How many steps the last run on this thread took.
pub fn last_steps() -> u64 {
    STEPS.get()
}

fn overrun(steps: u64) -> Option<Dynamic> {
    STEPS.set(steps);
    let (mut run, now) = (RUN.get()?, Instant::now());
    let limits = if run.is_closure { CLOSURE } else { SCRIPT };
    if steps > limits.steps || now - run.start > limits.time {
        return Some(
            format!(
                "the script runs for too long: the limit is {} steps, or {:?}",
                limits.steps, limits.time
            )
            .into(),
        );
    }
    if now < run.next_memory_check {
        return None;
    }
    let memory = memory_stats::memory_stats()?.physical_mem;
    let growth = memory.saturating_sub(*run.first_memory.get_or_insert(memory));
    RUN.set(Some(Run { next_memory_check: now + MEMORY_CHECK_INTERVAL, ..run }));
    (growth > MOST_GROWTH_BYTES)
        .then(|| format!("the script takes more than {} MiB of memory", MOST_GROWTH_BYTES >> 20).into())
}

/// The stock versions of these can run or grow without limit within a single step.
fn replace_unbounded_functions(engine: &mut Engine) {
    let refusal = || -> RhaiResult<()> {
        Err("scripts cannot sleep; use `time` or a signal to make things happen later".into())
    };
    engine.register_fn("sleep", move |_: INT| refusal()).register_fn("sleep", move |_: FLOAT| refusal());
    engine.register_fn("pad", pad).register_fn("replace", replace);
    engine.register_fn("replace", |text: &mut ImmutableString, old: char, new: &str| {
        replace(text, &old.to_string(), new)
    });
}

fn check_length(bytes: usize) -> RhaiResult<()> {
    if bytes > MAX_STRING_BYTES {
        Err("the string would be longer than the limit of 1 MiB".into())
    } else {
        Ok(())
    }
}

fn pad(text: &mut ImmutableString, length: INT, padding: &str) -> RhaiResult<()> {
    let missing = usize::try_from(length).unwrap_or(0).saturating_sub(text.chars().count());
    check_length(missing)?;
    *text = text.chars().chain(padding.chars().cycle().take(missing)).collect();
    Ok(())
}

fn replace(text: &mut ImmutableString, old: &str, new: &str) -> RhaiResult<()> {
    check_length(text.matches(old).count().saturating_mul(new.len()))?;
    *text = text.as_str().replace(old, new).into();
    Ok(())
}

fn build() -> Engine {
    let mut engine = Engine::new();
    engine
        // Both would do `1 / 2` in integers before our division is asked.
        .set_fast_operators(false)
        .set_optimization_level(OptimizationLevel::None)
        .set_max_call_levels(64)
        .set_max_expr_depths(512, 512)
        .set_max_string_size(MAX_STRING_BYTES)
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
    replace_unbounded_functions(&mut engine);
    signals::register(&mut engine);
    feeds::register(&mut engine);
    gestures::register(&mut engine);
    bindings::register(&mut engine);
    engine
}
