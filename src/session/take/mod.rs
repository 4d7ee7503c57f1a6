//! Takes: all that happened in a performance, as JSON Lines. `docs/takes.md` describes the format.
//!
//! A frame is a function of its show, its request and the frame before. So a take holds the deeds that
//! made each show, and each frame's request.

mod journal;
mod playback;
mod postmortem;
mod reader;
mod survey;
mod writer;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use journal::{Journal, JournalHandle, is_journal, left_behind, prune};
pub use playback::{Ending, Playback, Played, Resampler};
pub use postmortem::{NetworkPorts, Postmortem, RunEvent};
pub use survey::Survey;
pub use writer::Writer;

use crate::assets::checksum::Checksums;
use crate::assets::files::Texts;
use crate::engine::look::{Feeds, SignalMemory};
use crate::engine::pipeline::{Request, Transition};
use crate::session::{Inputs, SessionCommand};

/// The version that is written. Every earlier one is read too.
pub const VERSION: u32 = 2;

/// The first line.
#[derive(Clone, Serialize, Deserialize)]
pub struct Header {
    #[serde(rename = "inkloop_take")]
    pub version: u32,
    /// What the names of files are relative to.
    #[serde(with = "crate::base::raw_text::serde_path")]
    pub folder: PathBuf,
    pub inputs: Inputs,
    pub shaders: Option<PathBuf>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub deed: SessionCommand,
    pub time: f64,
    /// Whether it changed the session. One that did not is not replayed.
    pub changed: bool,
    pub worked: bool,
    /// The text files that it read. `None` stands for the text that the file last had.
    pub files: BTreeMap<String, Option<String>>,
    /// The models, pictures, warps and sounds that are in use after it. `None` if they are as before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assets: Option<Checksums>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Line {
    Deed(Entry),
    Shaders(Texts),
    /// The show that the first `deeds` deeds made goes on stage.
    Enter {
        deeds: usize,
        entrance: Transition,
    },
    /// The lines start anew, and the signals go on from this.
    Begin(SignalMemory),
    /// `wall` is in seconds since the take began, and `feeds` are those that have changed.
    Frame {
        wall: f64,
        request: Request,
        feeds: Feeds,
        /// Whether the GPU deformed its large meshes. That rounds differently from the CPU.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        on_gpu: bool,
    },
    /// Only in a journal.
    Run(RunEvent),
}

impl Entry {
    /// The files whose text it is the first to have.
    fn new_texts(&self) -> impl Iterator<Item = (String, String)> {
        self.files
            .iter()
            .filter_map(|(name, text)| Some((name.clone(), text.clone()?)))
    }
}

impl Line {
    /// A frame that stands alone, as in a journal.
    pub fn frame(request: Request) -> Self {
        Self::Frame {
            wall: 0.0,
            feeds: (*request.feeds).clone(),
            request,
            on_gpu: false,
        }
    }

    pub fn text(&self) -> serde_json::Result<String> {
        serde_json::to_string(self).map(|text| text + "\n")
    }
}

/// Where a take's sound is.
pub fn sound_of(take: &Path) -> PathBuf {
    take.with_added_extension("wav")
}
