//! The last good look, which `:back` returns to when a performance goes wrong.

use super::console::ConsoleState;
use super::document::Document;
use super::file_layers::FileLayers;
use super::{ChangeReport, Errors};
use crate::base::diagnostic::Diagnostic;

/// All that a look is built from. Unlike a step of undo, it holds the files' layers too.
#[derive(Clone)]
struct Checkpoint {
    files: FileLayers,
    console: ConsoleState,
}

/// The two looks that were approved last.
#[derive(Default)]
pub struct Checkpoints {
    /// The present look, if it has been approved.
    approved: Option<Checkpoint>,
    /// The last approved look before the present one.
    last_good: Option<Checkpoint>,
}

impl Checkpoints {
    pub(super) fn approve(&mut self, document: &Document) {
        self.approved = Some(Checkpoint {
            files: document.files().clone(),
            console: document.console().clone(),
        });
    }

    /// Whether the present look has been approved as one that `:back` may return to.
    pub fn is_approved(&self) -> bool {
        self.approved.is_some()
    }

    /// Records that the look has changed. If the old one was approved, it becomes the last good one.
    pub(super) fn note_change(&mut self) {
        if self.approved.is_some() {
            self.last_good = self.approved.take();
        }
    }

    /// Returns `document` to the last good look, as a step that can be undone. Sketches stay as they are.
    pub(super) fn go_back(&mut self, document: &mut Document) -> Result<ChangeReport, Errors> {
        let Some(Checkpoint { files, mut console }) = self.last_good.clone() else {
            return Err(vec![Diagnostic::error("there is no earlier look")]);
        };
        console.sketches = document.console().sketches.clone();
        console.last_step = ":back".into();
        let warnings = document.push_step_with_files(files, console)?;
        self.approved = None;
        Ok(ChangeReport {
            lines: vec!["back at the last good look; save a file to load the files again".into()],
            warnings,
        })
    }
}
