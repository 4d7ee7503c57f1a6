//! What every thread can read of the state of the program.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Cells;
use super::findings::Findings;
use crate::base::progress::Step;
use crate::engine::look::{Clock, Feeds, Name, SignalMemory, WarpMethod};
use crate::engine::pipeline::Show;
use crate::session::Errors;

/// The inspector that the console shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Panel {
    Line,
    Charts,
    Settings,
    Meters,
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
    /// What the signals remembered after the frame that is shown.
    pub memory: SignalMemory,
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
pub struct Status {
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
    /// How many inputs would be lost without the journal.
    pub unsaved_inputs: usize,
    /// Whether every deed so far could be written to the journal.
    pub is_journal_complete: bool,
    /// Whether the worker is in the middle of an input.
    pub is_evaluating: bool,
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

impl Status {
    pub(super) fn new(show: Arc<Show>) -> Self {
        Self {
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
            unsaved_inputs: 0,
            is_journal_complete: true,
            is_evaluating: false,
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
        }
    }
}
