//! Sends each new show to the audience, or to the preview while there is one.

use std::sync::Arc;

use super::journal_writer::JournalWriter;
use crate::app::live::Channels;
use crate::app::protocol::messages::{RenderMessage, ShowUpdate, TransitionTiming, VersionedShow};
use crate::session::Revision;
use crate::session::take::RunEvent;

/// The worker's record of what the audience has been sent, and of whether there is a preview.
pub struct ShowRouter {
    channels: Arc<Channels>,
    on_stage: Revision,
    /// While there is a preview: the transition for `:go`, from the last change that asked for one.
    preview: Option<TransitionTiming>,
}

impl ShowRouter {
    pub fn new(on_stage: Revision, channels: Arc<Channels>) -> Self {
        Self {
            channels,
            on_stage,
            preview: None,
        }
    }

    /// The last show that was sent to the audience.
    pub fn on_stage(&self) -> Revision {
        self.on_stage
    }

    pub fn has_preview(&self) -> bool {
        self.preview.is_some()
    }

    /// Sends `next` to the preview if there is one, and otherwise to the audience.
    pub fn send(&mut self, next: VersionedShow, timing: TransitionTiming) {
        let Some(timing_for_go) = &mut self.preview else {
            return self.send_to_stage(next, timing, false);
        };
        if !timing.is_immediate() {
            *timing_for_go = timing;
        }
        self.channels
            .send_to_render_loop(RenderMessage::Preview(Some(next)));
    }

    /// Cuts to `next` at once, and ends any preview, freeze and blackout.
    pub fn rescue(&mut self, next: VersionedShow, journal: &JournalWriter) {
        self.end_preview(journal);
        self.send_to_stage(next, TransitionTiming::IMMEDIATE, true);
    }

    pub fn start_preview(&mut self, show: VersionedShow, journal: &JournalWriter) {
        self.preview = Some(TransitionTiming::IMMEDIATE);
        journal.note(RunEvent::Preview(Some(show.version)));
        self.channels
            .send_to_render_loop(RenderMessage::Preview(Some(show)));
    }

    /// Goes on with the preview of a restored run, whose audience saw `on_stage`.
    pub fn resume_preview(&mut self, on_stage: VersionedShow) {
        self.preview = Some(TransitionTiming::IMMEDIATE);
        self.send_to_stage(on_stage, TransitionTiming::IMMEDIATE, false);
    }

    /// Closes the preview, if there is one, and returns the transition that its changes asked for.
    pub fn end_preview(&mut self, journal: &JournalWriter) -> Option<TransitionTiming> {
        let timing = self.preview.take()?;
        journal.note(RunEvent::Preview(None));
        self.channels
            .send_to_render_loop(RenderMessage::Preview(None));
        Some(timing)
    }

    fn send_to_stage(&mut self, next: VersionedShow, timing: TransitionTiming, is_rescue: bool) {
        self.on_stage = next.revision;
        let update = ShowUpdate {
            next,
            timing,
            is_rescue,
        };
        self.channels
            .send_to_render_loop(RenderMessage::Show(update));
    }
}
