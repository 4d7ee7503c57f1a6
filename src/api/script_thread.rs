//! Runs work on a dedicated thread, whose stack is deep enough for scripts.
//!
//! Scripts' closures run during frames, and even dropping a script's values recurses, so none of
//! that may use the caller's stack. One lasting thread also saves starting one for each frame.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread::{Builder, JoinHandle};

use crossbeam_channel::{Sender, bounded};

use crate::script::STACK_BYTES;

/// Work for the thread, on the value that it owns.
type ThreadJob<T> = Box<dyn FnOnce(&mut T) + Send>;

/// A thread that owns a `T`, from its creation to its drop.
pub struct ScriptThread<T> {
    /// The queue of jobs. `None` tells the thread to end.
    jobs: Sender<Option<ThreadJob<T>>>,
    thread: Option<JoinHandle<()>>,
}

impl<T: 'static> ScriptThread<T> {
    /// Starts the thread, and makes the value on it.
    pub fn start(make: impl FnOnce() -> T + Send + 'static) -> std::io::Result<Self> {
        let (jobs, inbox) = bounded::<Option<ThreadJob<T>>>(1);
        let serve = move || {
            let mut value = make();
            while let Ok(Some(job)) = inbox.recv() {
                job(&mut value);
            }
        };
        let thread = Builder::new()
            .name("inkloop".into())
            .stack_size(STACK_BYTES)
            .spawn(serve)?;
        Ok(Self {
            jobs,
            thread: Some(thread),
        })
    }

    /// Runs `work` on the thread, and waits for its result. If it panics, so does the caller.
    pub fn run<R: Send + 'static>(&self, work: impl FnOnce(&mut T) -> R + Send + 'static) -> R {
        let (result_sender, result_receiver) = bounded(1);
        let job = move |value: &mut T| {
            let result = catch_unwind(AssertUnwindSafe(|| work(value)));
            _ = result_sender.send(result);
        };
        _ = self.jobs.send(Some(Box::new(job)));
        let result = result_receiver
            .recv()
            .expect("the thread serves until it is dropped");
        result.unwrap_or_else(|panic| resume_unwind(panic))
    }
}

/// Waits for the thread, so that the value's memory is free when this returns.
impl<T> Drop for ScriptThread<T> {
    fn drop(&mut self) {
        _ = self.jobs.send(None);
        if let Some(thread) = self.thread.take() {
            _ = thread.join();
        }
    }
}
