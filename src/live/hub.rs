//! What every thread holds: the ways to the others, the board and the easel.

use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender, unbounded};
use parking_lot::{Mutex, MutexGuard};
use winit::event_loop::EventLoopProxy;

use super::board::{Board, Trouble};
use super::easel::Easel;
use super::messages::{Cue, Order, Reply, WindowOrder};
use super::probes;
use crate::console::commands::{self, Action};
use crate::diagnostic::{Diagnostic, printable_lines};
use crate::pipeline::Show;
use crate::session::Errors;

pub struct Hub {
    orders: Sender<Order>,
    cues: Sender<Cue>,
    /// With no console, replies go to standard error.
    replies: Option<Sender<Reply>>,
    endings: Sender<anyhow::Result<()>>,
    board: Mutex<Board>,
    easel: Mutex<Easel>,
    /// Threads that are finishing films.
    writers: Mutex<Vec<JoinHandle<()>>>,
    /// Not set where there is no display.
    pub(super) windows: OnceLock<EventLoopProxy<WindowOrder>>,
}

pub struct Inboxes {
    pub orders: Receiver<Order>,
    pub cues: Receiver<Cue>,
    pub replies: Receiver<Reply>,
    pub endings: Receiver<anyhow::Result<()>>,
    /// The thread that draws says here that it has stopped.
    pub finished: (Sender<()>, Receiver<()>),
}

/// A message to a thread that has ended is dropped: the program is then on its way out.
impl Hub {
    pub fn new(show: Arc<Show>, has_console: bool) -> (Arc<Self>, Inboxes) {
        let (orders, cues, replies, endings) = (unbounded(), unbounded(), unbounded(), unbounded());
        let hub = Self {
            orders: orders.0,
            cues: cues.0,
            replies: has_console.then_some(replies.0),
            endings: endings.0,
            board: Mutex::new(Board::new(show)),
            easel: Mutex::default(),
            writers: Mutex::default(),
            windows: OnceLock::new(),
        };
        (
            Arc::new(hub),
            Inboxes {
                orders: orders.1,
                cues: cues.1,
                replies: replies.1,
                endings: endings.1,
                finished: unbounded(),
            },
        )
    }

    pub fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock()
    }

    pub(super) fn easel(&self) -> MutexGuard<'_, Easel> {
        self.easel.lock()
    }

    pub fn order(&self, order: Order) {
        _ = self.orders.send(order);
    }

    /// What the user typed, or a key stands for. Neither a gesture nor leaving waits for the worker.
    pub fn submit(&self, input: String) {
        match commands::parse(&input) {
            Some(Ok((Action::Quit, _))) => self.end(Ok(())),
            Some(Ok((Action::Gesture(kind), argument)))
                if let Ok(gesture) = probes::gesture(kind, argument) =>
            {
                self.cue(Cue::Gesture(gesture))
            }
            _ => self.order(Order::Input(input, None)),
        }
    }

    pub fn cue(&self, cue: Cue) {
        _ = self.cues.send(cue);
    }

    /// Any cue that is waiting will do as well.
    pub(super) fn stir(&self) {
        if self.cues.is_empty() {
            self.cue(Cue::Stir);
        }
    }

    /// Returns whether there are any.
    pub(super) fn tell_windows(&self, order: WindowOrder) -> bool {
        self.windows.get().is_some_and(|windows| windows.send_event(order).is_ok())
    }

    /// Tells the user, and whoever else is `waiting`.
    pub fn reply(&self, reply: Reply, waiting: Option<Sender<Reply>>) {
        reply.errors.first().into_iter().for_each(|error| self.easel().tell(error));
        waiting.into_iter().for_each(|sender| _ = sender.send(reply.clone()));
        match &self.replies {
            Some(console) => _ = console.send(reply),
            None => [reply.lines, reply.warnings, reply.errors].concat().iter().for_each(|text| log(text)),
        }
    }

    pub fn warn(&self, warning: &Diagnostic) {
        self.reply(Reply { warnings: vec![warning.to_string()], ..Reply::default() }, None);
    }

    /// How many orders the worker has yet to start on, and how many cues the thread that draws has.
    pub(super) fn orders_waiting(&self) -> usize {
        self.orders.len()
    }

    pub(super) fn cues_waiting(&self) -> usize {
        self.cues.len()
    }

    /// The window plays on without it. With no window, nothing is left to see.
    pub fn lose_terminal(&self) {
        if self.windows.get().is_none() {
            self.end(Ok(()));
        }
    }

    /// Replaces the standing errors about one thing.
    pub fn report(&self, trouble: Trouble, errors: Errors) {
        let before = self.board().troubles.insert(trouble, errors.clone()).unwrap_or_default();
        if self.replies.is_none() && before != errors {
            errors.iter().for_each(|error| log(&error.to_string()));
        }
    }

    /// The program will not end before this thread does.
    pub(super) fn wait_for(&self, writer: Option<JoinHandle<()>>) {
        let mut writers = self.writers.lock();
        writers.retain(|writer| !writer.is_finished());
        writers.extend(writer);
    }

    pub(super) fn take_writers(&self) -> Vec<JoinHandle<()>> {
        std::mem::take(&mut self.writers.lock())
    }

    pub fn end(&self, ending: anyhow::Result<()>) {
        _ = self.endings.send(ending);
        self.tell_windows(WindowOrder::Close);
    }

    pub(super) fn is_ending(&self) -> bool {
        !self.endings.is_empty()
    }
}

/// Unlike `eprintln!`, this survives a standard error that has been closed.
pub(super) fn log(text: &str) {
    use std::io::Write;
    _ = writeln!(std::io::stderr(), "{}", printable_lines(text));
}
