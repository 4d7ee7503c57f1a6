//! The state of the live program, as every thread can read it.
//!
//! Each thread owns one part: the render loop replaces [`RenderStatus`] after every frame, and the
//! worker updates [`WorkerStatus`]. Readers take a snapshot, so no lock is held outside this file.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::inspector_data::InspectorData;
use super::terminal_picture::TerminalPicture;
use crate::assets::files::DraftDisk;
use crate::base::diagnostic::{SourceText, Span};
use crate::base::progress::LoadStatus;
use crate::engine::look::{Clock, Feeds, Name, SettingKey, SignalMemory, WarpMethod};
use crate::engine::pipeline::Show;
use crate::session::{Errors, Revision};

/// The panel that the console shows above its log.
#[derive(Clone, Copy, PartialEq)]
pub enum Panel {
    Line,
    Charts,
    Settings,
    Meters,
}

/// What a standing error is about. The error is shown until that thing works again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ErrorSource {
    Scripts,
    /// A block of the editor's scratch page.
    Scratch,
    Models,
    Shaders,
    Closures,
    Gpu,
    Tracking,
}

/// A reload of changed files that worked.
#[derive(Clone)]
pub struct Reload {
    pub files: String,
    pub took: Duration,
    pub at: Instant,
}

/// The render loop's part of the status.
#[derive(Default)]
pub struct RenderStatus {
    /// The time of the frame that is shown, in seconds.
    pub time: f64,
    pub clock: Option<Clock>,
    pub is_paused: bool,
    /// Whether the picture has stopped changing, and is not being drawn.
    pub is_idle: bool,
    pub speed: f32,
    /// How far the picture has been rewound.
    pub frames_behind: usize,
    pub is_recording_film: bool,
    pub is_recording_take: bool,
    pub feeds: Arc<Feeds>,
    /// The names of the feeds that the show reads.
    pub feeds_read: Vec<Name>,
    /// The state of the signals after the frame that is shown.
    pub signal_memory: SignalMemory,
    /// Short notes for the status line, such as "BLACKOUT".
    pub indicators: Vec<String>,
    /// The show that the audience sees, and when it started.
    pub playing: Option<(Revision, Instant)>,
    /// The change that waits for its beat.
    pub waiting: Option<WaitingChange>,
    /// How far the knob that `:knob` has learnt has turned in all, in its smallest steps.
    pub knob_steps: i64,
    pub stats: FrameStats,
    /// Present while a panel needs it.
    pub inspector_data: Option<InspectorData>,
    /// The picture for the console, if it has no window of its own.
    pub terminal_picture: Option<Arc<TerminalPicture>>,
}

/// A change that has been made, and that the audience does not see yet.
pub struct WaitingChange {
    pub beats_left: f64,
    /// Its last line of code.
    pub code: String,
}

/// Measurements of the frames that have been drawn.
#[derive(Clone, Copy, Default)]
pub struct FrameStats {
    pub frames_drawn: u64,
    /// The work of a frame on the busier processor, smoothed.
    pub work: Duration,
    /// The time from one frame to the next, smoothed.
    pub interval: Duration,
    /// The method of the last frame, on a screen that can be warped in two ways.
    pub warp_method: Option<WarpMethod>,
}

/// The worker's part of the status.
#[derive(Clone)]
pub struct WorkerStatus {
    /// The session's newest show, which the audience may not see yet.
    pub show: Arc<Show>,
    /// The variables and functions of the scripts and the console.
    pub names: Arc<[String]>,
    /// The scripts and the shaders that are loaded.
    pub editable_files: Arc<[PathBuf]>,
    /// The text that runs in place of a file's, since some of its blocks have been run and not saved.
    pub drafts: DraftDisk,
    /// The text of the editor's scratch page that is running.
    pub scratch: Option<Arc<SourceText>>,
    /// Where a file has each setting that the console overrides.
    pub overridden_spans: Arc<BTreeMap<SettingKey, Span>>,
    pub has_unkept_sketches: bool,
    /// How many inputs would be lost without the journal.
    pub unsaved_inputs: usize,
    /// Whether every session command so far could be written to the journal.
    pub is_journal_complete: bool,
    /// Whether the worker is in the middle of an input.
    pub is_evaluating: bool,
    /// Whether the files are still being loaded for the first time.
    pub is_loading: bool,
    /// How far the model that is being loaded has come.
    pub progress: Option<LoadStatus>,
    pub last_reload: Option<Reload>,
}

/// A snapshot of the state of the program.
#[derive(Clone)]
pub struct Status {
    /// The name by which `inkloop send` finds this instance.
    pub name: String,
    pub render: Arc<RenderStatus>,
    pub worker: Arc<WorkerStatus>,
    pub panel: Option<Panel>,
    /// The columns and rows that the console has for a picture.
    pub picture_area: [u16; 2],
    /// The size of the terminal's cells in pixels, if it can show real pictures.
    pub cell_pixels: Option<[u32; 2]>,
    /// Whether the windows show nothing but the picture, and ignore keys and the mouse.
    pub is_locked: bool,
    pub errors: BTreeMap<ErrorSource, Errors>,
}

/// The current [`Status`], shared between threads.
pub struct SharedStatus(Mutex<Status>);

impl SharedStatus {
    pub fn new(show: Arc<Show>) -> Self {
        let render = RenderStatus {
            speed: 1.0,
            ..RenderStatus::default()
        };
        let worker = WorkerStatus {
            show,
            names: Arc::default(),
            editable_files: Arc::default(),
            drafts: DraftDisk::default(),
            scratch: None,
            overridden_spans: Arc::default(),
            has_unkept_sketches: false,
            unsaved_inputs: 0,
            is_journal_complete: true,
            is_evaluating: false,
            is_loading: true,
            progress: None,
            last_reload: None,
        };
        Self(Mutex::new(Status {
            name: String::new(),
            render: Arc::new(render),
            worker: Arc::new(worker),
            panel: None,
            picture_area: [80, 16],
            cell_pixels: None,
            is_locked: false,
            errors: BTreeMap::new(),
        }))
    }

    pub fn snapshot(&self) -> Status {
        self.0.lock().clone()
    }

    /// Reads the status under its lock. This is for threads with an ordinary stack: a snapshot may
    /// be the last owner of a show, and dropping a show's script values needs a large one.
    pub fn read<T>(&self, read: impl FnOnce(&Status) -> T) -> T {
        read(&self.0.lock())
    }

    pub fn set_name(&self, name: String) {
        self.0.lock().name = name;
    }

    pub fn render(&self) -> Arc<RenderStatus> {
        self.0.lock().render.clone()
    }

    /// Replaces the render loop's part. Only the render loop calls this.
    pub fn publish_render(&self, render: RenderStatus) {
        self.0.lock().render = Arc::new(render);
    }

    pub fn worker(&self) -> Arc<WorkerStatus> {
        self.0.lock().worker.clone()
    }

    /// Changes the worker's part. Only the worker calls this.
    pub fn update_worker(&self, change: impl FnOnce(&mut WorkerStatus)) {
        change(Arc::make_mut(&mut self.0.lock().worker));
    }

    pub fn panel(&self) -> Option<Panel> {
        self.0.lock().panel
    }

    pub fn set_panel(&self, panel: Option<Panel>) {
        self.0.lock().panel = panel;
    }

    /// Shows `panel`, or hides it if it is showing.
    pub fn toggle_panel(&self, panel: Panel) {
        let shown = &mut self.0.lock().panel;
        *shown = if *shown == Some(panel) {
            None
        } else {
            Some(panel)
        };
    }

    pub fn picture_area(&self) -> [u16; 2] {
        self.0.lock().picture_area
    }

    pub fn set_picture_area(&self, area: [u16; 2]) {
        self.0.lock().picture_area = area;
    }

    pub fn set_cell_pixels(&self, size: [u32; 2]) {
        self.0.lock().cell_pixels = Some(size);
    }

    pub fn is_locked(&self) -> bool {
        self.0.lock().is_locked
    }

    /// Locks or unlocks the windows, and returns whether they are now locked.
    pub fn toggle_lock(&self) -> bool {
        let is_locked = &mut self.0.lock().is_locked;
        *is_locked = !*is_locked;
        *is_locked
    }

    /// Returns a copy of the standing errors from `source`.
    pub fn errors(&self, source: ErrorSource) -> Errors {
        self.0
            .lock()
            .errors
            .get(&source)
            .cloned()
            .unwrap_or_default()
    }

    /// Replaces the standing errors from `source`, and returns the earlier ones.
    pub fn replace_errors(&self, source: ErrorSource, errors: Errors) -> Errors {
        self.0
            .lock()
            .errors
            .insert(source, errors)
            .unwrap_or_default()
    }
}
