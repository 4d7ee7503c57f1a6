//! What the threads say to each other, and the board that they all can read.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, unbounded};
use glam::Vec2;
use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use winit::event_loop::EventLoopProxy;

use super::easel::Easel;
use super::findings::Findings;
use super::monitors::Arrangement;
use super::output::SecondWindow;
use super::{Cells, probes};
use crate::console::commands::{self, Action};
use crate::diagnostic::{Diagnostic, printable_lines};
use crate::gpu::{Gpu, Pipelines};
use crate::look::{Clock, Feeds, Memory, Name, Wait, WarpMethod};
use crate::pipeline::{Request, Show};
use crate::progress::Step;
use crate::session::{Edit, Errors, Report};
use crate::take::{self, Played};

/// To the worker.
pub enum Order {
    /// Code or a command, and who else waits for the reply.
    Input(String, Option<Sender<Reply>>),
    /// An input that nobody typed, which the console then shows.
    Echoed(String),
    /// Starts a take.
    Take(PathBuf),
    Changed(Vec<PathBuf>),
    Sketch(Edit),
    /// Turns an overlay on or off as the console would, so that scripts, `:undo` and `:save` see it too.
    Switch(&'static str),
    /// To be passed on, in turn with the orders before it.
    Cue(Cue),
    /// The GPU is ready, and the user's shaders can be compiled.
    Compile(Gpu, Box<Pipelines>),
}

/// To the thread that draws.
pub enum Cue {
    Show(Arrival),
    /// The show for the right half of a split view, and its caption.
    Split(Option<(Arc<Show>, String)>),
    Preview(Option<Arc<Show>>),
    Gesture(Gesture),
    /// The journal, for a frame a second. With it, where a run that is restored had come to.
    Journal(Option<File>, Option<Box<(Request, Memory)>>),
    /// Starts a take, or ends the one that is running.
    Take(Option<Box<take::Writer>>, Option<Sender<Reply>>),
    /// Where the paths of each frame go.
    Trace(File),
    /// A line for the take, if one is running.
    Note(String),
    /// A frame of a take that is being replayed.
    Play(Box<Played>),
    Pipelines(Box<Pipelines>),
    /// The number of a window, and its size.
    Resize(usize, [u32; 2]),
    SecondWindow(Option<Box<SecondWindow>>),
    /// Takes where the tracked head is now for the viewer's place.
    Recentre(Option<Sender<Reply>>),
    /// Drags, in heights of the window.
    Orbit(Vec2),
    Pan(Vec2),
    /// Notches of the wheel, towards the scene.
    Zoom(f32),
    /// A drawn stroke has been dealt with, and the show that has it has been sent.
    Inked,
    ResetView,
    TogglePause,
    Screenshot(Option<PathBuf>, Option<Sender<Reply>>),
    Record(Option<PathBuf>, Option<Sender<Reply>>),
    Probe(Probe, Option<Sender<Reply>>),
    /// A window or the easel may have changed, so that a picture at rest must be drawn again.
    Stir,
    Stop,
}

/// A show on its way to the stage.
pub struct Arrival {
    pub show: Arc<Show>,
    /// How many deeds made it.
    pub deeds: usize,
    pub wait: Wait,
    /// These two are in beats.
    pub glide: f64,
    pub dissolve: f64,
    /// Whether it also ends any wait, freeze and blackout.
    pub is_rescue: bool,
}

/// What a performer does without the worker, which may be busy.
#[derive(Clone, PartialEq)]
pub enum Gesture {
    Tap(Instant),
    /// In beats.
    Nudge(f64),
    Blackout,
    Freeze,
    Learn(String),
    /// Destroys the graphics device, to rehearse its loss.
    Drill,
}

/// To the thread of the windows.
pub enum WindowOrder {
    Close,
    Arrange(Arrangement),
    ListMonitors(Option<Sender<Reply>>),
}

/// What the inspectors ask of it.
pub enum Probe {
    Step(isize),
    /// These two go back by seconds.
    Rewind(f32),
    Replay(f32),
    Speed(f32),
    /// Multiplies the speed.
    Hasten(f32),
    LastPop,
    Pick(Pick),
    Magnify,
}

pub enum Pick {
    Id(u64),
    Next,
    /// In points.
    At(Vec2),
}

/// The inspector that the console shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Panel {
    Line,
    Charts,
    Settings,
    Meters,
}

/// To the console, and over the socket.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reply {
    /// The input, if the console did not see it typed.
    pub sent: Option<String>,
    pub lines: Vec<String>,
    pub warnings: Vec<String>,
    pub errors: Vec<String>,
    /// The name that errors call that input by.
    pub input: Option<String>,
    /// Code for the prompt.
    pub offer: Option<String>,
}

impl Reply {
    pub fn line(text: impl Into<String>) -> Self {
        Self { lines: vec![text.into()], ..Self::default() }
    }

    pub fn failure(error: &anyhow::Error) -> Self {
        Self::error(&Diagnostic::error(format!("{error:#}")))
    }

    pub fn error(error: &Diagnostic) -> Self {
        Self { errors: vec![error.to_string()], ..Self::default() }
    }
}

impl From<Result<Report, Errors>> for Reply {
    fn from(result: Result<Report, Errors>) -> Self {
        let texts = |diagnostics: &[Diagnostic]| diagnostics.iter().map(Diagnostic::to_string).collect();
        match result {
            Ok(report) => Self { warnings: texts(&report.warnings), lines: report.lines, ..Self::default() },
            Err(errors) => Self { errors: texts(&errors), ..Self::default() },
        }
    }
}

/// What a standing error is about. It is shown until that thing works again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trouble {
    Scripts,
    Models,
    Shaders,
    Closures,
    Gpu,
    Tracking,
}

#[derive(Clone)]
pub struct Reload {
    pub files: String,
    pub took: Duration,
    pub at: Instant,
}

/// What the performance is doing.
#[derive(Clone, Default)]
pub struct StageBoard {
    pub clock: Option<Clock>,
    pub feeds: Arc<Feeds>,
    /// The feeds that the show reads.
    pub asked: Vec<Name>,
    /// Such as "blackout".
    pub remarks: Vec<String>,
    /// The show on stage, and since when.
    pub playing: Option<(Arc<Show>, Instant)>,
    pub is_taking: bool,
    pub frames: u64,
}

/// The state of the program, as the console shows it.
#[derive(Clone)]
pub struct Board {
    pub name: String,
    pub show: Arc<Show>,
    /// The variables and functions of the scripts and the console.
    pub names: Arc<[String]>,
    pub time: f64,
    pub is_paused: bool,
    /// Whether the picture stands as it is, and is not being drawn.
    pub is_at_rest: bool,
    pub speed: f32,
    /// How far it has been rewound.
    pub frames_behind: usize,
    pub is_recording: bool,
    pub stage: StageBoard,
    /// The one that is in use, on a screen that has two.
    pub method: Option<WarpMethod>,
    pub has_unkept_sketches: bool,
    pub panel: Option<Panel>,
    pub findings: Option<Arc<Findings>>,
    pub is_loading: bool,
    /// How far the model that is being loaded has come.
    pub progress: Option<Step>,
    /// The work of a frame, and the time from one to the next, both smoothed.
    pub frame_time: Duration,
    pub frame_interval: Duration,
    pub last_reload: Option<Reload>,
    pub troubles: BTreeMap<Trouble, Errors>,
    /// With no display: the columns and rows that the console has room for, and the picture.
    pub room: [u16; 2],
    pub cells: Option<Arc<Cells>>,
}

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
        let board = Board {
            name: String::new(),
            names: Arc::default(),
            time: 0.0,
            is_paused: false,
            is_at_rest: false,
            speed: 1.0,
            frames_behind: 0,
            is_recording: false,
            stage: StageBoard::default(),
            method: None,
            has_unkept_sketches: false,
            panel: None,
            findings: None,
            is_loading: true,
            progress: None,
            frame_time: Duration::ZERO,
            frame_interval: Duration::ZERO,
            last_reload: None,
            troubles: BTreeMap::new(),
            room: [80, 16],
            cells: None,
            show,
        };
        let hub = Self {
            orders: orders.0,
            cues: cues.0,
            replies: has_console.then_some(replies.0),
            endings: endings.0,
            board: Mutex::new(board),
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
