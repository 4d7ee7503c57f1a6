//! Holds the shows that the audience sees, and starts each new one on its beat.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use crate::app::live::transport::Transport;
use crate::app::protocol::messages::{ShowUpdate, SplitView, VersionedShow};
use crate::app::protocol::status::WaitingChange;
use crate::base::diagnostic::Diagnostic;
use crate::engine::look::Wait;
use crate::engine::pipeline::{Show, Transition};
use crate::session::Revision;

/// The render loop's owner of the current show, the pending one and the split view's.
pub struct TransitionScheduler {
    /// The show that frames are computed from, with the glides and dissolve that lead into it.
    show: Arc<Show>,
    /// The same show as the worker sent it, and when it started. `None` until the first has loaded.
    started: Option<(VersionedShow, Instant)>,
    pending: Option<PendingShow>,
    pub split: Option<SplitView>,
    /// The notices that have been given about the current show.
    notices_given: BTreeSet<String>,
}

/// A show that waits for its beat.
struct PendingShow {
    update: ShowUpdate,
    start_beat: f64,
}

impl TransitionScheduler {
    /// `show` is drawn until the first update comes.
    pub fn new(show: Arc<Show>) -> Self {
        Self {
            show,
            started: None,
            pending: None,
            split: None,
            notices_given: BTreeSet::new(),
        }
    }

    pub fn show(&self) -> &Arc<Show> {
        &self.show
    }

    /// The show of each pane, from left to right.
    pub fn pane_shows(&self) -> Vec<Arc<Show>> {
        let mut shows = vec![self.show.clone()];
        if let Some(split) = &self.split {
            shows.push(split.show.clone());
        }
        shows
    }

    /// Whether the worker's first show has started.
    pub fn has_started(&self) -> bool {
        self.started.is_some()
    }

    pub fn has_pending(&self) -> bool {
        self.pending.is_some()
    }

    /// The pending show's change, as it is at `beat`.
    pub fn waiting(&self, beat: f64) -> Option<WaitingChange> {
        let pending = self.pending.as_ref()?;
        Some(WaitingChange {
            beats_left: (pending.start_beat - beat).max(0.0),
            code: pending
                .update
                .next
                .show
                .code
                .last()
                .cloned()
                .unwrap_or_default(),
        })
    }

    /// The revision of the current show, and when it started.
    pub fn playing(&self) -> Option<(Revision, Instant)> {
        let (started, at) = self.started.as_ref()?;
        Some((started.revision, *at))
    }

    /// Makes `update` the pending show. `beat` is the current beat.
    pub fn schedule(&mut self, mut update: ShowUpdate, beat: f64, beats_per_bar: f64) {
        let mut start_beat = match update.timing.wait {
            Wait::Now => 0.0,
            Wait::Bar => (beat / beats_per_bar).ceil() * beats_per_bar,
            _ => beat.ceil(),
        };
        // A new show includes the pending show's changes, so it keeps that show's start beat.
        if let Some(earlier) = self.pending.take()
            && !update.is_rescue
        {
            let timing = &mut update.timing;
            timing.glide_beats = timing.glide_beats.max(earlier.update.timing.glide_beats);
            timing.dissolve_beats = timing
                .dissolve_beats
                .max(earlier.update.timing.dissolve_beats);
            start_beat = start_beat.max(earlier.start_beat);
        }
        self.pending = Some(PendingShow { update, start_beat });
    }

    /// Removes the pending show if its beat comes within `seconds`, and returns it with its
    /// transition. While the clock is stopped, the show is due at once and the transition is a cut.
    pub fn take_due(
        &mut self,
        transport: &Transport,
        seconds: f64,
        is_clock_stopped: bool,
    ) -> Option<(VersionedShow, Transition)> {
        if transport.is_frozen {
            return None;
        }
        let beat = transport.beat();
        let next_beat = beat + transport.metronome.beats_in(seconds);
        let PendingShow { update, start_beat } = self
            .pending
            .take_if(|pending| is_clock_stopped || next_beat >= pending.start_beat)?;
        let transition = if is_clock_stopped || update.is_rescue {
            Transition::CUT
        } else {
            Transition {
                beat: beat.max(start_beat),
                glide: update.timing.glide_beats,
                dissolve: update.timing.dissolve_beats,
            }
        };
        Some((update.next, transition))
    }

    /// Makes `next` the current show.
    pub fn start(&mut self, next: VersionedShow, transition: Transition) {
        self.show = self.show.followed_by(&next.show, transition);
        self.started = Some((next, Instant::now()));
        self.notices_given.clear();
    }

    /// Jumps to the end of any glide or dissolve. Returns the show's version, if one has started.
    pub fn skip_transition(&mut self) -> Option<usize> {
        let (started, _) = self.started.as_ref()?;
        self.show = started.show.clone();
        Some(started.version)
    }

    /// Sets the show of a take's frame, which already contains its transition.
    pub fn set_replayed_show(&mut self, show: Arc<Show>) {
        self.show = show;
    }

    /// Returns `true` the first time that it sees `notice` for the current show.
    pub fn is_new_notice(&mut self, notice: &Diagnostic) -> bool {
        self.notices_given.insert(notice.to_string())
    }
}
