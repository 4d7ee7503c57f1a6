//! What every thread holds: the ways to the others, the board and the easel.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Context;
use crossbeam_channel::{Receiver, Sender, unbounded};
use parking_lot::{Mutex, MutexGuard};
use ratatui::crossterm::event::KeyEvent;
use winit::event_loop::EventLoopProxy;

use super::board::{Status, Trouble};
use super::easel::SketchEditor;
use super::messages::{RenderMessage, WindowOrder, WorkerMessage};
use super::probes;
use super::recorder::Recording;
use crate::app::protocol::Reply;
use crate::app::protocol::commands::{self, Action};
use crate::base::diagnostic::{Diagnostic, printable_lines};
use crate::engine::pipeline::Show;
use crate::session::Errors;

/// How long the main thread may take to make a surface.
const SURFACE_WAIT: Duration = Duration::from_secs(2);

pub struct Channels {
    orders: Sender<WorkerMessage>,
    cues: Sender<RenderMessage>,
    /// With no console, replies go to standard error.
    replies: Option<Sender<Reply>>,
    stray_keys: Option<Sender<KeyEvent>>,
    endings: Sender<anyhow::Result<()>>,
    is_ending: AtomicBool,
    board: Mutex<Status>,
    easel: Mutex<SketchEditor>,
    recordings: Mutex<Vec<Recording>>,
    /// Not set where there is no display.
    pub(super) windows: OnceLock<EventLoopProxy<WindowOrder>>,
}

pub struct Inboxes {
    pub orders: Receiver<WorkerMessage>,
    pub cues: Receiver<RenderMessage>,
    pub replies: Receiver<Reply>,
    pub endings: Receiver<anyhow::Result<()>>,
    /// Keys for the console that were typed into a window by mistake.
    pub stray_keys: Receiver<KeyEvent>,
}

/// A message to a thread that has ended is dropped: the program is then on its way out.
impl Channels {
    pub fn new(show: Arc<Show>, has_console: bool) -> (Arc<Self>, Inboxes) {
        let (orders, cues, replies, endings) = (unbounded(), unbounded(), unbounded(), unbounded());
        let stray_keys = unbounded();
        let hub = Self {
            orders: orders.0,
            cues: cues.0,
            replies: has_console.then_some(replies.0),
            stray_keys: has_console.then_some(stray_keys.0),
            endings: endings.0,
            is_ending: AtomicBool::new(false),
            board: Mutex::new(Status::new(show)),
            easel: Mutex::default(),
            recordings: Mutex::default(),
            windows: OnceLock::new(),
        };
        (
            Arc::new(hub),
            Inboxes {
                orders: orders.1,
                cues: cues.1,
                replies: replies.1,
                endings: endings.1,
                stray_keys: stray_keys.1,
            },
        )
    }

    pub fn board(&self) -> MutexGuard<'_, Status> {
        self.board.lock()
    }

    pub(super) fn easel(&self) -> MutexGuard<'_, SketchEditor> {
        self.easel.lock()
    }

    pub fn order(&self, order: WorkerMessage) {
        _ = self.orders.send(order);
    }

    /// What the user typed, or a key stands for. Neither a gesture nor leaving waits for the worker.
    pub fn submit(&self, input: String) {
        match commands::parse(&input) {
            Some(Ok((Action::Quit, _))) => self.end(Ok(())),
            Some(Ok((Action::Gesture(kind), argument)))
                if let Ok(gesture) = probes::gesture(kind, argument) =>
            {
                self.cue(RenderMessage::Gesture(gesture))
            }
            _ => self.order(WorkerMessage::Input(input, None)),
        }
    }

    pub fn cue(&self, cue: RenderMessage) {
        _ = self.cues.send(cue);
    }

    /// Any cue that is waiting will do as well.
    pub(super) fn stir(&self) {
        if self.cues.is_empty() {
            self.cue(RenderMessage::Stir);
        }
    }

    /// Returns whether there are any.
    pub(super) fn tell_windows(&self, order: WindowOrder) -> bool {
        self.windows
            .get()
            .is_some_and(|windows| windows.send_event(order).is_ok())
    }

    /// Has the main thread make a surface for window `number`. On macOS and Windows no other thread can.
    pub(super) fn create_surface(&self, number: usize) -> anyhow::Result<wgpu::Surface<'static>> {
        let (sender, answer) = crossbeam_channel::bounded(1);
        self.tell_windows(WindowOrder::CreateSurface(number, sender));
        answer
            .recv_timeout(SURFACE_WAIT)
            .context("the window does not answer")?
    }

    /// Passes a key on to the console. Returns whether there is one.
    pub(super) fn type_in_console(&self, key: KeyEvent) -> bool {
        self.stray_keys
            .as_ref()
            .is_some_and(|console| console.send(key).is_ok())
    }

    /// Tells the user, and whoever else is `waiting`.
    pub fn reply(&self, reply: Reply, waiting: Option<Sender<Reply>>) {
        reply
            .errors
            .first()
            .into_iter()
            .for_each(|error| self.easel().tell(error));
        waiting
            .into_iter()
            .for_each(|sender| _ = sender.send(reply.clone()));
        match &self.replies {
            Some(console) => _ = console.send(reply),
            None => [reply.lines, reply.warnings, reply.errors]
                .concat()
                .iter()
                .for_each(|text| log(text)),
        }
    }

    pub fn warn(&self, warning: &Diagnostic) {
        self.reply(
            Reply {
                warnings: vec![warning.to_string()],
                ..Reply::default()
            },
            None,
        );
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
        let before = self
            .board()
            .troubles
            .insert(trouble, errors.clone())
            .unwrap_or_default();
        if self.replies.is_none() && before != errors {
            errors.iter().for_each(|error| log(&error.to_string()));
        }
    }

    /// The program will not end before this recording's film is made.
    pub(super) fn add_recording(&self, recording: Recording) {
        self.recordings.lock().push(recording);
    }

    /// Removes and returns the recordings that are `wanted`.
    pub(super) fn take_recordings(&self, wanted: impl Fn(&Recording) -> bool) -> Vec<Recording> {
        self.recordings
            .lock()
            .extract_if(.., |recording| wanted(recording))
            .collect()
    }

    pub fn end(&self, ending: anyhow::Result<()>) {
        self.is_ending.store(true, Ordering::SeqCst);
        _ = self.endings.send(ending);
        self.tell_windows(WindowOrder::Close);
    }

    pub(super) fn is_ending(&self) -> bool {
        self.is_ending.load(Ordering::SeqCst)
    }
}

/// Unlike `eprintln!`, this survives a standard error that has been closed.
pub(super) fn log(text: &str) {
    use std::io::Write;
    _ = writeln!(std::io::stderr(), "{}", printable_lines(text));
}
