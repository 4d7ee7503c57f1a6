//! The limits on steps, processor time and memory under which scripts and closures run.
//!
//! Steps are the same on every machine. Processor time and memory are limited too, in case the steps
//! are very slow or very large ones. Wall time is never used, since it also passes while the process
//! is stopped or waits for a core.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use rhai::Dynamic;

use crate::engine::look::{Clock, CopyIndex, Moment, ShotPlacement, SignalContext};

/// How long one run may go on.
#[derive(Clone, Copy)]
struct RunLimits {
    steps: u64,
    processor_time: Duration,
}

const SCRIPT_LIMITS: RunLimits = RunLimits {
    steps: 2_000_000,
    processor_time: Duration::from_millis(800),
};
/// A closure gets less, since it runs inside a frame.
const CLOSURE_LIMITS: RunLimits = RunLimits {
    steps: 20_000,
    processor_time: Duration::from_millis(500),
};
/// How much the process may grow during one run.
const MAX_GROWTH_BYTES: usize = 512 << 20;
/// How often processor time and memory are read. Each reading is a system call.
const CHECK_INTERVAL: Duration = Duration::from_millis(10);
const SLOW_MACHINE_FACTOR: u32 = 5;

/// What the limits on processor time are multiplied by.
static TIME_FACTOR: AtomicU32 = AtomicU32::new(1);

/// Raises the limits on processor time, so that a script which worked live also works on a slower machine.
pub fn allow_for_slow_machines() {
    TIME_FACTOR.store(SLOW_MACHINE_FACTOR, Ordering::Relaxed);
}

/// A script or a closure that is running.
#[derive(Clone, Copy)]
struct ActiveRun {
    limits: &'static RunLimits,
    next_check: Instant,
    /// The usage at the first check. Most runs end before that.
    baseline: Option<ResourceUsage>,
}

#[derive(Clone, Copy)]
struct ResourceUsage {
    thread_time: Duration,
    process_bytes: usize,
}

impl ResourceUsage {
    fn now() -> Self {
        Self {
            thread_time: ThreadTime::now().as_duration(),
            process_bytes: memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem),
        }
    }
}

/// The parts of a [`Moment`] that a closure can read, without its borrows.
#[derive(Clone)]
struct ClosureMoment {
    clock: Clock,
    instance: CopyIndex,
    placement: ShotPlacement,
    signals: Option<Rc<SignalContext>>,
}

// Rhai's callbacks belong to the shared engine, so they find the state of their run here.
thread_local! {
    static RUN: Cell<Option<ActiveRun>> = const { Cell::new(None) };
    static STEP_COUNT: Cell<u64> = const { Cell::new(0) };
    /// Set while a closure runs for a frame.
    static MOMENT: RefCell<Option<ClosureMoment>> = const { RefCell::new(None) };
}

/// Does `work` under the limits of a script.
pub fn run_script<T>(work: impl FnOnce() -> T) -> T {
    run(&SCRIPT_LIMITS, None, work)
}

/// Does `work` under the limits of a closure. Signals then give their values at `moment`.
pub fn run_closure<T>(moment: Moment, work: impl FnOnce() -> T) -> T {
    let moment = ClosureMoment {
        clock: moment.clock,
        instance: moment.instance,
        placement: moment.placement,
        signals: moment.context.cloned(),
    };
    run(&CLOSURE_LIMITS, Some(moment), work)
}

fn run<T>(
    limits: &'static RunLimits,
    moment: Option<ClosureMoment>,
    work: impl FnOnce() -> T,
) -> T {
    let outer_run = RUN.replace(Some(ActiveRun {
        limits,
        next_check: Instant::now() + CHECK_INTERVAL,
        baseline: None,
    }));
    let outer_moment = MOMENT.replace(moment);
    let result = work();
    RUN.set(outer_run);
    MOMENT.set(outer_moment);
    result
}

/// Whether this thread is running a closure for a frame.
pub fn is_in_closure() -> bool {
    MOMENT.with_borrow(Option::is_some)
}

/// Calls `read` with the moment that a closure is running for. `None` outside a closure.
pub fn at_closure_moment<T>(read: impl FnOnce(Moment) -> T) -> Option<T> {
    let moment = MOMENT.with_borrow(Clone::clone)?;
    let ignored_errors = RefCell::default();
    Some(read(Moment {
        clock: moment.clock,
        instance: moment.instance,
        placement: moment.placement,
        context: moment.signals.as_ref(),
        ..Moment::new(0.0, &ignored_errors)
    }))
}

/// How many steps the last run on this thread took.
pub fn last_step_count() -> u64 {
    STEP_COUNT.get()
}

/// Rhai's progress callback. Returning a message ends the run with it.
pub fn check(steps: u64) -> Option<Dynamic> {
    STEP_COUNT.set(steps);
    let mut run = RUN.get()?;
    let max_steps = run.limits.steps;
    if steps > max_steps {
        return Some(
            format!("the script runs for too long: the limit is {max_steps} steps").into(),
        );
    }
    let now = Instant::now();
    if now < run.next_check {
        return None;
    }
    let usage = ResourceUsage::now();
    let baseline = *run.baseline.get_or_insert(usage);
    run.next_check = now + CHECK_INTERVAL;
    RUN.set(Some(run));

    let max_time = run.limits.processor_time * TIME_FACTOR.load(Ordering::Relaxed);
    let message = if usage.thread_time.saturating_sub(baseline.thread_time) > max_time {
        format!("the script runs for too long: the limit is {max_time:?} of processor time")
    } else if usage.process_bytes.saturating_sub(baseline.process_bytes) > MAX_GROWTH_BYTES {
        format!(
            "the script takes more than {} MiB of memory",
            MAX_GROWTH_BYTES >> 20
        )
    } else {
        return None;
    };
    Some(message.into())
}
