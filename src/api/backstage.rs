//! A value that lives on a thread of its own, whose stack is deep enough for scripts.
//!
//! Closures run during frames, and even dropping a script's values recurses, so the caller's stack
//! will do for none of it. One lasting thread also spares each frame the start of a new one.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread::{Builder, JoinHandle};

use crossbeam_channel::{Sender, bounded};

use crate::script::STACK_BYTES;

type Job<T> = Box<dyn FnOnce(&mut T) + Send>;

pub struct ScriptThread<T> {
    /// `None` tells the thread to end.
    jobs: Sender<Option<Job<T>>>,
    thread: Option<JoinHandle<()>>,
}

impl<T: 'static> ScriptThread<T> {
    pub fn start(make: impl FnOnce() -> T + Send + 'static) -> std::io::Result<Self> {
        let (jobs, inbox) = bounded::<Option<Job<T>>>(1);
        let serve = move || {
            let mut value = make();
            inbox
                .iter()
                .map_while(|job| job)
                .for_each(|job| job(&mut value));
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

    /// Waits for `work`. If that panics, so does the caller.
    pub fn run<R: Send + 'static>(&self, work: impl FnOnce(&mut T) -> R + Send + 'static) -> R {
        let (reply, answer) = bounded(1);
        let job =
            move |value: &mut T| _ = reply.send(catch_unwind(AssertUnwindSafe(|| work(value))));
        _ = self.jobs.send(Some(Box::new(job)));
        answer
            .recv()
            .expect("the thread serves until it is dropped")
            .unwrap_or_else(|it| resume_unwind(it))
    }
}

/// Waits for the thread, so that the value's memory is free when this returns.
impl<T> Drop for ScriptThread<T> {
    fn drop(&mut self) {
        _ = self.jobs.send(None);
        _ = self.thread.take().map(JoinHandle::join);
    }
}
