//! All that can change a session, as values that a take can hold.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Edit, Errors, Report, Session, Typed};
use crate::base::diagnostic::Diagnostic;
use crate::engine::look::{Group, Moment, Name, Stage};
use crate::engine::pipeline::Show;
use crate::script::lexer;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionCommand {
    /// Reads the files, for the first time or again.
    Load,
    Input(String),
    Undo,
    Redo,
    Sketch(Edit),
    Recover(Option<PathBuf>),
    /// Vouches for the present look. Once that changes, it is the last good one.
    Approve,
    /// Returns to the last good look.
    Back,
    /// Stands in for an input that `restore` left out, so that a later undo takes back no other.
    EmptyStep,
}

impl Session {
    /// `now` is the clock's time.
    pub fn perform(&mut self, deed: SessionCommand, now: f64) -> Result<Report, Errors> {
        let (before, was_starting) = (self.show(), self.is_starting);
        self.manner = Default::default();
        let result = match deed {
            // What is drawn on a copy is drawn on them all.
            SessionCommand::Sketch(Edit::Draw { on, kind, part }) => self.sketch(Edit::Draw {
                on: before.scene.origin_of(&on).clone(),
                kind,
                part,
            }),
            SessionCommand::Load if self.is_starting => self.start(),
            SessionCommand::Load => self.reload(now),
            SessionCommand::Input(code) => self.evaluate(&code, now),
            SessionCommand::Undo => self.undo(),
            SessionCommand::Redo => self.redo(),
            SessionCommand::Sketch(edit) => self.sketch(edit),
            SessionCommand::Recover(named) => self.recover(named.as_deref()),
            SessionCommand::Approve => Ok(Report::default()).inspect(|_| self.approve()),
            SessionCommand::Back => self.back(),
            SessionCommand::EmptyStep => {
                self.take_empty_step();
                Ok(Report::default())
            }
        };
        if self.is_starting {
            self.salvage();
        }
        if !Arc::ptr_eq(&before, &self.built.show) {
            self.last_good = self.approved.take().or(self.last_good.take());
        }
        if was_starting && !self.is_starting {
            self.approve();
        }
        result
    }

    fn approve(&mut self) {
        self.approved = Some((self.files.clone(), self.typed.clone()));
    }

    /// It stands in for one that cannot be taken again, so that a later undo takes back no other.
    pub fn take_empty_step(&mut self) {
        self.keep_for_undo(self.typed.clone());
    }

    pub fn is_approved(&self) -> bool {
        self.approved.is_some()
    }

    /// What has been drawn since stays.
    fn back(&mut self) -> Result<Report, Errors> {
        let (files, typed) = self
            .last_good
            .clone()
            .ok_or_else(|| vec![Diagnostic::error("there is no earlier look")])?;
        let before = self.typed.clone();
        let warnings = self.swap(
            files,
            Typed {
                pad: before.pad.clone(),
                last_step: ":back".into(),
                ..typed
            },
        )?;
        self.keep_for_undo(before);
        self.approved = None;
        Ok(Report {
            lines: vec!["back at the last good look; a save brings the files in again".into()],
            warnings,
        })
    }

    /// The stage's settings, with what the last deed asked for itself.
    pub fn manner(&self, now: f64) -> Stage {
        let stage: Stage = self
            .built
            .show
            .look
            .read(None, Moment::new(now, &RefCell::default()));
        Stage {
            wait: self.manner.wait.unwrap_or(stage.wait),
            glide: self.manner.glide.unwrap_or(stage.glide),
            dissolve: self.manner.dissolve.unwrap_or(stage.dissolve),
            ..stage
        }
    }

    /// The show that each cue would make. Nothing changes.
    pub fn cue_shows(&mut self) -> Vec<Result<Arc<Show>, Errors>> {
        let show = self.show();
        let play = |name: &Name| self.variant(&format!("play({})", lexer::quoted(name)), 0.0);
        show.look.defined_names(Group::Cue).map(play).collect()
    }

    /// Plays each cue aside, since a mistake in one would otherwise wait for the show. Nothing changes.
    pub fn faults_in_cues(&mut self) -> Errors {
        let faults = self
            .cue_shows()
            .into_iter()
            .filter_map(Result::err)
            .flatten();
        faults.map(Diagnostic::into_warning).collect()
    }
}
