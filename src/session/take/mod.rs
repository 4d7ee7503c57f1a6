//! Takes: all that happened in a performance, as JSON Lines. `docs/takes.md` describes the format.
//!
//! A frame is a function of its show, its request and the frame before. So a take holds the commands that
//! made each show, and each frame's request.

mod journal;
mod playback;
mod postmortem;
mod reader;
mod resampler;
mod survey;
mod writer;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use journal::{Journal, JournalHandle, is_journal, left_behind, newest_left_behind, prune};
pub use playback::{FinalState, Playback, PlayedFrame};
pub use postmortem::{NetworkPorts, Postmortem, RunEvent};
pub use resampler::Resampler;
pub use survey::TakeSummary;
pub use writer::TakeWriter;

use crate::assets::checksum::Checksums;
use crate::assets::files::Texts;
use crate::engine::look::{Feeds, SignalMemory};
use crate::engine::pipeline::{Request, Transition};
use crate::session::{Inputs, SessionCommand};

/// The version that is written. Every earlier one is read too.
pub const VERSION: u32 = 2;

/// The first line of a take.
#[derive(Clone, Serialize, Deserialize)]
pub struct TakeHeader {
    #[serde(rename = "inkloop_take")]
    pub version: u32,
    /// The working folder of the performance, which the names of files are relative to.
    #[serde(with = "crate::base::raw_text::serde_path")]
    pub folder: PathBuf,
    pub inputs: Inputs,
    /// The folder of `--shaders`.
    pub shaders: Option<PathBuf>,
}

/// A command that was given to the session, with all that is needed to perform it again.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename = "Entry", expecting = "struct Entry")]
pub struct CommandRecord {
    #[serde(rename = "deed")]
    pub command: SessionCommand,
    /// The clock's time, in seconds.
    pub time: f64,
    /// Whether the command changed the session. One that did not is not replayed.
    pub changed: bool,
    /// Whether the command ended without an error. A start can fail and still change the session.
    pub worked: bool,
    /// The text files that the command read. `None` stands for the text that the file last had.
    pub files: BTreeMap<String, Option<String>>,
    /// The models, pictures, warps and sounds that are in use afterwards. `None` if they are as before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assets: Option<Checksums>,
}

/// A line of a take, after the header.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TakeLine {
    /// A command to the session.
    #[serde(rename = "deed")]
    Command(CommandRecord),
    /// The user's shaders from here on.
    Shaders(Texts),
    /// A show goes on stage.
    Enter {
        /// The number of commands that made the show, counted from the first.
        #[serde(rename = "deeds")]
        command_count: usize,
        #[serde(rename = "entrance")]
        transition: Transition,
    },
    /// Coherence starts anew, and the signals go on from this state.
    Begin(SignalMemory),
    /// A frame that was drawn.
    Frame {
        /// Seconds since the take began.
        wall: f64,
        request: Request,
        /// The feeds that have changed since the frame before.
        feeds: Feeds,
        /// Whether the GPU deformed its large meshes. That rounds differently from the CPU.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        on_gpu: bool,
    },
    /// The health of the run. Only journals have these.
    Run(RunEvent),
}

impl CommandRecord {
    /// The names and texts of the files that had changed since they were last read.
    fn new_texts(&self) -> impl Iterator<Item = (String, String)> {
        self.files
            .iter()
            .filter_map(|(name, text)| Some((name.clone(), text.clone()?)))
    }
}

impl TakeLine {
    /// A frame that stands alone, as in a journal.
    pub fn frame(request: Request) -> Self {
        Self::Frame {
            wall: 0.0,
            feeds: (*request.feeds).clone(),
            request,
            on_gpu: false,
        }
    }

    /// The line as JSON, with its newline.
    pub fn text(&self) -> serde_json::Result<String> {
        serde_json::to_string(self).map(|text| text + "\n")
    }
}

/// The path of the WAV file that holds a take's sound.
pub fn sound_path(take: &Path) -> PathBuf {
    take.with_added_extension("wav")
}
