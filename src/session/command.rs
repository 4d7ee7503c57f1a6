//! The commands that change a session.

use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::SketchEdit;

/// One change to a session, as a value. Takes and journals store these, so the names are part of their format.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionCommand {
    /// Reads the files, for the first time or again.
    Load,
    /// Runs a console input.
    Input(String),
    /// Runs a console input in place of the last one that had this name.
    Block {
        name: String,
        code: String,
    },
    /// Lets the settings on these lines of a file outrank the console's. Lines count from 0.
    Reassert {
        file: String,
        lines: Range<usize>,
    },
    Undo,
    Redo,
    Sketch(SketchEdit),
    /// Takes in the strokes of this journal or file of sketches, or else of the journal that was offered.
    Recover(Option<PathBuf>),
    /// Marks the present look as good. Once the look changes, it is the one that `Back` returns to.
    Approve,
    /// Returns to the last good look.
    Back,
    /// Stands in for an input that `restore` left out, so that a later undo takes back no other.
    EmptyStep,
}

impl SessionCommand {
    /// Whether it is an input or an edit, for which [`Self::EmptyStep`] must stand in if it is left out.
    pub(super) fn is_undo_step(&self) -> bool {
        self.code().is_some() || matches!(self, Self::Sketch(_))
    }

    /// The code, if it is a console input.
    pub fn code(&self) -> Option<&str> {
        match self {
            Self::Input(code) | Self::Block { code, .. } => Some(code),
            _ => None,
        }
    }
}
