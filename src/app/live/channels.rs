//! What every thread of the live program holds: the senders to the others, and the shared state.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Context;
use crossbeam_channel::{Receiver, Sender, unbounded};
use parking_lot::Mutex;
use ratatui::crossterm::event::KeyEvent;
use winit::event_loop::EventLoopProxy;

use super::output::recorder::Recording;
use super::sketch_editor::{Canvas, SketchEditor};
use super::snapshot::Snapshot;
use crate::app::protocol::commands::CommandKind;
use crate::app::protocol::messages::{RenderMessage, ReplyTo, WindowMessage, WorkerMessage};
use crate::app::protocol::status::{ErrorSource, SharedStatus};
use crate::app::protocol::{Reply, actions, commands};
use crate::base::diagnostic::{Diagnostic, printable_lines};
use crate::engine::pipeline::Show;
use crate::session::Errors;

/// How long the main thread may take to make a surface.
const SURFACE_TIMEOUT: Duration = Duration::from_secs(2);

/// The sending ends of the threads' queues, and the state that the threads share.
///
/// A message to a thread that has ended is dropped: the program is then on its way out.
pub struct Channels {
    pub status: SharedStatus,
    /// Published by the main thread.
    pub(super) editor: Snapshot<SketchEditor>,
    /// Published by the render loop.
    pub(super) canvas: Snapshot<Canvas>,
    worker: Sender<WorkerMessage>,
    render_loop: Sender<RenderMessage>,
    /// Not set where there is no display.
    pub(super) windows: OnceLock<EventLoopProxy<WindowMessage>>,
    /// With no console, replies go to standard error.
    replies: Option<Sender<Reply>>,
    stray_keys: Option<Sender<KeyEvent>>,
    endings: Sender<anyhow::Result<()>>,
    is_ending: AtomicBool,
    recordings: Mutex<Vec<Recording>>,
}

/// The receiving ends of [`Channels`].
pub struct Inboxes {
    pub worker: Receiver<WorkerMessage>,
    pub render_loop: Receiver<RenderMessage>,
    pub replies: Receiver<Reply>,
    /// Requests to end the program, each with its result.
    pub endings: Receiver<anyhow::Result<()>>,
    /// Keys for the console that were typed into a window by mistake.
    pub stray_keys: Receiver<KeyEvent>,
}

impl Channels {
    pub fn new(show: Arc<Show>, has_console: bool) -> (Arc<Self>, Inboxes) {
        let (worker, worker_inbox) = unbounded();
        let (render_loop, render_inbox) = unbounded();
        let (replies, reply_inbox) = unbounded();
        let (endings, ending_inbox) = unbounded();
        let (stray_keys, key_inbox) = unbounded();
        let channels = Self {
            status: SharedStatus::new(show),
            editor: Snapshot::default(),
            canvas: Snapshot::default(),
            worker,
            render_loop,
            windows: OnceLock::new(),
            replies: has_console.then_some(replies),
            stray_keys: has_console.then_some(stray_keys),
            endings,
            is_ending: AtomicBool::new(false),
            recordings: Mutex::default(),
        };
        let inboxes = Inboxes {
            worker: worker_inbox,
            render_loop: render_inbox,
            replies: reply_inbox,
            endings: ending_inbox,
            stray_keys: key_inbox,
        };
        (Arc::new(channels), inboxes)
    }

    /// Routes what the user typed, or what a key stands for. Stage actions and `:quit` do not wait
    /// for the worker.
    pub fn submit(&self, input: String) {
        match commands::parse(&input) {
            Some(Ok((CommandKind::Quit, _))) => self.end(Ok(())),
            Some(Ok((CommandKind::StageAction(kind), argument)))
                if let Ok(action) = actions::parse_stage_action(kind, argument) =>
            {
                self.send_to_render_loop(RenderMessage::Stage(action));
            }
            _ => self.send_to_worker(WorkerMessage::Input(input, None)),
        }
    }

    pub fn send_to_worker(&self, message: WorkerMessage) {
        _ = self.worker.send(message);
    }

    pub fn send_to_render_loop(&self, message: RenderMessage) {
        _ = self.render_loop.send(message);
    }

    /// Returns whether there are windows to get the message.
    pub(super) fn send_to_windows(&self, message: WindowMessage) -> bool {
        self.windows
            .get()
            .is_some_and(|windows| windows.send_event(message).is_ok())
    }

    /// The number of messages that the worker has yet to start on.
    pub fn worker_backlog(&self) -> usize {
        self.worker.len()
    }

    /// The number of messages that the render loop has yet to start on.
    pub(super) fn render_backlog(&self) -> usize {
        self.render_loop.len()
    }

    /// Wakes an idle render loop. Any message does that, so none is added to a waiting one.
    pub(super) fn request_redraw(&self) {
        if self.render_loop.is_empty() {
            self.send_to_render_loop(RenderMessage::Redraw);
        }
    }

    /// Has the main thread make a surface for window `number`. On macOS and Windows no other
    /// thread can.
    pub(super) fn create_surface(&self, number: usize) -> anyhow::Result<wgpu::Surface<'static>> {
        let (sender, answer) = crossbeam_channel::bounded(1);
        self.send_to_windows(WindowMessage::CreateSurface(number, sender));
        answer
            .recv_timeout(SURFACE_TIMEOUT)
            .context("the window does not answer")?
    }

    /// Passes a key on to the console. Returns whether there is a console.
    pub(super) fn type_in_console(&self, key: KeyEvent) -> bool {
        self.stray_keys
            .as_ref()
            .is_some_and(|console| console.send(key).is_ok())
    }

    /// Shows `reply` to the user, and sends it to `reply_to`. An error also shows in the window.
    pub fn reply(&self, reply: Reply, reply_to: ReplyTo) {
        if let Some(error) = reply.errors.first() {
            self.send_to_render_loop(RenderMessage::Notice(error.clone()));
        }
        if let Some(sender) = reply_to {
            _ = sender.send(reply.clone());
        }
        if let Some(console) = &self.replies {
            _ = console.send(reply);
        } else {
            for text in [reply.lines, reply.warnings, reply.errors].concat() {
                log(&text);
            }
        }
    }

    /// Shows the user a line that answers no input.
    pub fn inform(&self, line: impl Into<String>) {
        self.reply(Reply::line(line), None);
    }

    pub fn warn(&self, warning: &Diagnostic) {
        self.reply(Reply::warnings(vec![warning.to_string()]), None);
    }

    /// Replaces the standing errors from `source`. With no console, a change is printed.
    pub fn set_errors(&self, source: ErrorSource, errors: Errors) {
        let before = self.status.replace_errors(source, errors.clone());
        if self.replies.is_none() && before != errors {
            for error in &errors {
                log(&error.to_string());
            }
        }
    }

    /// Registers a recording. The program will not end before its film is made.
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

    /// Reports that the terminal has gone. That ends the program, unless a window can play on.
    pub fn lose_terminal(&self) {
        if self.windows.get().is_none() {
            self.end(Ok(()));
        }
    }

    /// Asks the program to end with this result.
    pub fn end(&self, result: anyhow::Result<()>) {
        self.is_ending.store(true, Ordering::SeqCst);
        _ = self.endings.send(result);
        self.send_to_windows(WindowMessage::Close);
    }

    pub(super) fn is_ending(&self) -> bool {
        self.is_ending.load(Ordering::SeqCst)
    }
}

/// Prints to standard error. Unlike `eprintln!`, this survives one that has been closed.
pub(super) fn log(text: &str) {
    use std::io::Write;
    _ = writeln!(std::io::stderr(), "{}", printable_lines(text));
}
