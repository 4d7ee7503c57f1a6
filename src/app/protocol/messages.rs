//! The messages that the worker, the render loop and the main thread receive.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use crossbeam_channel::Sender;
use glam::Vec2;

use super::Reply;
use super::actions::{InspectAction, StageAction};
use super::windows::{WindowArrangement, WindowLink, WindowPlacement};
use crate::engine::look::{SignalMemory, Stage, Wait};
use crate::engine::pipeline::{Request, Show};
use crate::render::gpu::{Gpu, Pipelines};
use crate::session::take::{JournalHandle, PlayedFrame, TakeWriter};
use crate::session::{Revision, SettingChange, SketchEdit};

/// Who waits for a reply besides the console, such as a client of the socket.
pub type ReplyTo = Option<Sender<Reply>>;

/// A message to the worker, the thread that owns the session.
pub enum WorkerMessage {
    /// Code or a command.
    Input(String, ReplyTo),
    /// An input that nobody typed, which the console then shows.
    EchoedInput(String),
    RunBlock(BlockRun),
    StartTake(PathBuf),
    FilesChanged(Vec<PathBuf>),
    Sketch(SketchEdit),
    ChangeSetting(SettingChange),
    /// Turns an overlay on or off. Only the worker knows which, since a change may be on its way.
    ToggleOverlay(&'static str),
    /// The beats a minute that the user has tapped. The console shows the change.
    TappedTempo(f64),
    /// A message for the render loop that must not overtake the earlier messages to the worker.
    Forward(RenderMessage),
    /// The GPU is open, with the built-in pipelines, and the user's shaders can be compiled.
    DeviceReady(Gpu, Box<Pipelines>),
    /// Asks for an answer once all earlier messages have been handled.
    Acknowledge(Sender<()>),
}

/// The name of the block that holds the editor's scratch page.
pub const SCRATCH_BLOCK: &str = "scratch";

/// A request to run one block of a text that is being edited.
pub struct BlockRun {
    /// `None` for the scratch page.
    pub file: Option<PathBuf>,
    /// The whole text, as the editor has it.
    pub text: String,
    /// A line of the block, counted from 0. `None` runs every block.
    pub line: Option<usize>,
    /// Whether only a number was nudged. That shows at once, whatever transition is set.
    pub is_nudge: bool,
}

/// A message to the render loop.
pub enum RenderMessage {
    /// A new show for the audience.
    Show(ShowUpdate),
    /// Starts, updates or ends the split view.
    Split(Option<SplitView>),
    /// Starts, updates or ends the preview.
    Preview(Option<VersionedShow>),
    Stage(StageAction),
    /// The journal, which gets a frame a second, and the point at which a restored run resumes.
    Journal(Option<JournalHandle>, Box<ResumePoint>),
    /// Starts a take, or with `None` ends the one that is running.
    Take(Option<Box<TakeWriter>>, ReplyTo),
    /// The file that gets the paths of each frame.
    Trace(File),
    /// A line of the journal, to be copied into the take if one is running.
    TakeLine(String),
    /// A frame of a take that is being replayed.
    ReplayFrame(Box<PlayedFrame>),
    /// Pipelines with newly compiled shaders.
    Pipelines(Box<Pipelines>),
    /// The number of a window, and its new placement.
    WindowPlaced(usize, WindowPlacement),
    /// The second window has opened, or with `None` closed.
    SecondWindow(Option<Box<(WindowLink, wgpu::Surface<'static>)>>),
    /// Makes the tracked head's position the viewer's neutral position.
    Recentre(ReplyTo),
    /// A drag that orbits the camera, in window heights.
    Orbit(Vec2),
    /// A drag that pans the camera, in window heights.
    Pan(Vec2),
    /// The pointer has moved here, in window heights from the top left.
    Hover(Vec2),
    /// Notches of the wheel, towards the scene.
    Zoom(f32),
    /// The worker has handled a sketched stroke, and has sent the show that contains it.
    StrokeHandled,
    /// A message for the sketch editor's toolbar, since the user may not be looking at the console.
    Notice(String),
    ResetView,
    TogglePause,
    Screenshot(Option<PathBuf>, ReplyTo),
    /// Starts a recording, or ends the one that is running.
    Record(Option<PathBuf>, ReplyTo),
    /// Starts a stream with these arguments of `:stream`. With none, ends the one that is running.
    Stream(String, ReplyTo),
    Inspect(InspectAction, ReplyTo),
    /// A window or the sketch editor may have changed, so an idle picture must be drawn again.
    Redraw,
    Stop,
}

/// A message to the main thread, which owns the windows.
pub enum WindowMessage {
    Close,
    Arrange(WindowArrangement),
    ListMonitors(ReplyTo),
    /// Asks for a new surface for the window of this number.
    CreateSurface(usize, Sender<anyhow::Result<wgpu::Surface<'static>>>),
}

/// One of the session's shows, with what identifies it in the session and in the journal.
#[derive(Clone)]
pub struct VersionedShow {
    pub show: Arc<Show>,
    pub revision: Revision,
    /// The number of session commands so far, by which journals and takes refer to the show. Not
    /// every command makes a new show, so one revision may have several of these.
    pub version: usize,
}

/// A new show for the audience, and how it is to replace the current one.
pub struct ShowUpdate {
    pub next: VersionedShow,
    pub timing: TransitionTiming,
    /// Whether the update also ends any wait, freeze and blackout, as `:back` does.
    pub is_rescue: bool,
}

/// When a transition starts, and how long it takes.
#[derive(Clone, Copy)]
pub struct TransitionTiming {
    pub wait: Wait,
    pub glide_beats: f64,
    pub dissolve_beats: f64,
}

impl TransitionTiming {
    /// A cut, at once.
    pub const IMMEDIATE: Self = Self {
        wait: Wait::Now,
        glide_beats: 0.0,
        dissolve_beats: 0.0,
    };

    pub fn of_stage(stage: &Stage) -> Self {
        Self {
            wait: stage.wait,
            glide_beats: stage.glide,
            dissolve_beats: stage.dissolve,
        }
    }

    pub fn is_immediate(self) -> bool {
        let takes_time = self.glide_beats + self.dissolve_beats > 0.0;
        self.wait == Wait::Now && !takes_time
    }
}

/// The right half of a split view.
pub struct SplitView {
    pub show: Arc<Show>,
    pub caption: String,
}

/// The point that a restored run had reached. It is empty for a new run.
#[derive(Default)]
pub struct ResumePoint {
    /// The last frame, and the state of the signals there.
    pub frame: Option<(Request, SignalMemory)>,
    /// How far the sound file had played.
    pub sound_seconds: Option<f64>,
}
