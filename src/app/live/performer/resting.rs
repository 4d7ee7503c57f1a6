//! Lets a picture that no longer changes stand, so that a paused scene costs next to nothing.

use std::sync::{Arc, Weak};
use std::time::Duration;

use super::RenderLoop;
use crate::app::live::easel::Fleeting;
use crate::engine::look::StereoMode;
use crate::engine::pipeline::View;

/// At rest, what comes in from outside is looked at this often. A cue ends the rest at once.
pub const RESTING_INTERVAL: Duration = Duration::from_millis(50);
/// A change is drawn this many times, since a window may drop a frame or two while it is set up anew.
const FRAMES_FOR_A_CHANGE: u8 = 3;

/// All that the picture depends on and that can change with no cue.
#[derive(Default, PartialEq)]
struct Circumstances {
    room: [u16; 2],
    picked: Option<u64>,
    easel: Fleeting,
}

#[derive(Default)]
pub struct Rest {
    view: Weak<View>,
    circumstances: Circumstances,
    frames_owed: u8,
    has_begun: bool,
}

impl Rest {
    pub fn stir(&mut self) {
        (self.frames_owed, self.has_begun) = (FRAMES_FOR_A_CHANGE, false);
    }

    pub fn has_begun(&self) -> bool {
        self.has_begun
    }
}

impl RenderLoop<'_> {
    /// Whether this frame must be drawn.
    pub(super) fn owes_frame(&mut self) -> bool {
        let (view, room) = (Arc::downgrade(self.view()), self.hub.board().room);
        let circumstances = Circumstances {
            room,
            picked: self.picked,
            easel: self.hub.easel().fleeting(),
        };
        let alternates = self.view().drawing.seat.venue.layout.mode == StereoMode::FrameSequential;
        let rest = &mut self.rest;
        if alternates
            || self.output.wants_missed_frame()
            || self.recorder.is_some()
            || self.conductor.is_previewing()
            || !(self.transport.is_paused || self.is_replaying)
            || !rest.view.ptr_eq(&view)
            || rest.circumstances != circumstances
        {
            (rest.view, rest.circumstances) = (view, circumstances);
            rest.stir();
        }
        rest.has_begun = rest.frames_owed == 0;
        rest.frames_owed = rest.frames_owed.saturating_sub(1);
        !rest.has_begun
    }
}
