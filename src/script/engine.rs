//! The one Rhai engine, and the limits that it runs under.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use rhai::{Dynamic, Engine, EvalAltResult, FLOAT, INT, ImmutableString, OptimizationLevel};

use super::{bindings, draft, feeds, gestures, imports, signals};
use crate::engine::look::{Clock, Instance, Moment, SignalContext};

pub type RhaiResult<T> = Result<T, Box<EvalAltResult>>;

/// How long one run may go on. Steps are the same on every machine. Processor time and memory are
/// limited too, in case the steps are very slow or very large ones. Wall time is never used, since it
/// also passes while the process is stopped or waits for a core.
struct Limits {
    steps: u64,
    processor_time: Duration,
}

const SCRIPT: Limits = Limits {
    steps: 2_000_000,
    processor_time: Duration::from_millis(800),
};
/// A closure runs inside a frame.
const CLOSURE: Limits = Limits {
    steps: 20_000,
    processor_time: Duration::from_millis(500),
};
/// How much the process may grow during one run.
const MOST_GROWTH_BYTES: usize = 512 << 20;
/// How often processor time and memory are read. Each reading is a system call.
const CHECK_INTERVAL: Duration = Duration::from_millis(10);
const MAX_STRING_BYTES: usize = 1 << 20;

pub static ENGINE: LazyLock<Engine> = LazyLock::new(build);

/// What the limits on processor time are multiplied by.
static TIME_FACTOR: AtomicU32 = AtomicU32::new(1);

/// Raises the limits on processor time, so that a script which worked live also works on a slower machine.
pub fn allow_for_slow_machines() {
    TIME_FACTOR.store(5, Ordering::Relaxed);
}

#[derive(Clone, Copy)]
struct Run {
    is_closure: bool,
    next_check: Instant,
    /// The thread's processor time and the process's memory at the first check. Most runs end before that.
    baseline: Option<(Duration, usize)>,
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
    present: Option<Rc<SignalContext>>,
}

/// Runs `work` under the limits of a script or, given the `moment` of a frame, of a closure.
pub fn limited<T>(moment: Option<Moment>, work: impl FnOnce() -> T) -> T {
    let run = Run {
        is_closure: moment.is_some(),
        next_check: Instant::now() + CHECK_INTERVAL,
        baseline: None,
    };
    let frame = moment.map(
        |Moment {
             clock,
             instance,
             present,
             ..
         }| Frame {
            clock,
            instance,
            present: present.cloned(),
        },
    );
    let outer = (RUN.replace(Some(run)), FRAME.replace(frame));
    let result = work();
    RUN.set(outer.0);
    FRAME.set(outer.1);
    result
}

/// Reads something at the moment that a closure is running for, if one is.
pub fn in_frame<T>(read: impl FnOnce(Moment) -> T) -> Option<T> {
    let (
        Frame {
            clock,
            instance,
            present,
        },
        faults,
    ) = (FRAME.with_borrow(Clone::clone)?, RefCell::default());
    Some(read(Moment {
        clock,
        instance,
        present: present.as_ref(),
        ..Moment::new(0.0, &faults)
    }))
}

/// How many steps the last run on this thread took.
pub fn last_steps() -> u64 {
    STEPS.get()
}

fn overrun(steps: u64) -> Option<Dynamic> {
    STEPS.set(steps);
    let run = RUN.get()?;
    let limits = if run.is_closure { CLOSURE } else { SCRIPT };
    if steps > limits.steps {
        return Some(
            format!(
                "the script runs for too long: the limit is {} steps",
                limits.steps
            )
            .into(),
        );
    }
    let now = Instant::now();
    if now < run.next_check {
        return None;
    }
    let time = ThreadTime::now().as_duration();
    let memory = memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem);
    let (first_time, first_memory) = run.baseline.unwrap_or((time, memory));
    RUN.set(Some(Run {
        next_check: now + CHECK_INTERVAL,
        baseline: Some((first_time, first_memory)),
        ..run
    }));
    let most_time = limits.processor_time * TIME_FACTOR.load(Ordering::Relaxed);
    if time.saturating_sub(first_time) > most_time {
        return Some(
            format!("the script runs for too long: the limit is {most_time:?} of processor time")
                .into(),
        );
    }
    (memory.saturating_sub(first_memory) > MOST_GROWTH_BYTES).then(|| {
        format!(
            "the script takes more than {} MiB of memory",
            MOST_GROWTH_BYTES >> 20
        )
        .into()
    })
}

/// The stock versions of these can run or grow without limit within a single step.
fn replace_unbounded_functions(engine: &mut Engine) {
    let refusal = || -> RhaiResult<()> {
        Err("scripts cannot sleep; use `time` or a signal to make things happen later".into())
    };
    engine
        .register_fn("sleep", move |_: INT| refusal())
        .register_fn("sleep", move |_: FLOAT| refusal());
    engine
        .register_fn("pad", pad)
        .register_fn("replace", replace);
    engine.register_fn(
        "replace",
        |text: &mut ImmutableString, old: char, new: &str| replace(text, &old.to_string(), new),
    );
}

fn check_length(bytes: usize) -> RhaiResult<()> {
    if bytes > MAX_STRING_BYTES {
        Err("the string would be longer than the limit of 1 MiB".into())
    } else {
        Ok(())
    }
}

fn pad(text: &mut ImmutableString, length: INT, padding: &str) -> RhaiResult<()> {
    let missing = usize::try_from(length)
        .unwrap_or(0)
        .saturating_sub(text.chars().count());
    check_length(missing)?;
    *text = text
        .chars()
        .chain(padding.chars().cycle().take(missing))
        .collect();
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
