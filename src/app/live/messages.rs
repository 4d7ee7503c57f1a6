//! What the threads say to each other.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use crossbeam_channel::Sender;
use glam::Vec2;

use super::monitors::Arrangement;
use super::open_window::{Placement, WindowLink};
use crate::app::protocol::Reply;
use crate::engine::look::{SignalMemory, Wait};
use crate::engine::pipeline::{Request, Show};
use crate::render::gpu::{Gpu, Pipelines};
use crate::session::Edit;
use crate::session::take::{self, JournalHandle, Played};

/// To the worker.
pub enum WorkerMessage {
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
    Cue(RenderMessage),
    /// The GPU is ready, and the user's shaders can be compiled.
    Compile(Gpu, Box<Pipelines>),
    /// Asks for an answer once all earlier orders are done.
    Acknowledge(Sender<()>),
}

/// To the thread that draws.
pub enum RenderMessage {
    Show(Arrival),
    /// The show for the right half of a split view, and its caption.
    Split(Option<(Arc<Show>, String)>),
    /// The show for the preview, and how many deeds made it.
    Preview(Option<(Arc<Show>, usize)>),
    Gesture(Gesture),
    /// The journal, for a frame a second. With it, where a run that is restored had come to.
    Journal(Option<JournalHandle>, Box<Resumption>),
    /// Starts a take, or ends the one that is running.
    Take(Option<Box<take::Writer>>, Option<Sender<Reply>>),
    /// Where the paths of each frame go.
    Trace(File),
    /// A line for the take, if one is running.
    Note(String),
    /// A frame of a take that is being replayed.
    Play(Box<Played>),
    Pipelines(Box<Pipelines>),
    /// The number of a window, and where it is now.
    Place(usize, Placement),
    SecondWindow(Option<Box<(WindowLink, wgpu::Surface<'static>)>>),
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

/// Where a run that is restored had come to. It is empty for a new run.
#[derive(Default)]
pub struct Resumption {
    pub frame: Option<(Request, SignalMemory)>,
    /// How far the sound file had played.
    pub sound_seconds: Option<f64>,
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
    /// Asks for a new surface for the window of this number.
    CreateSurface(usize, Sender<anyhow::Result<wgpu::Surface<'static>>>),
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
