//! What the thread that draws does for the screen: head tracking, and the windows.

use std::cell::RefCell;

use super::RenderLoop;
use crate::app::live::board::Trouble;
use crate::app::live::messages::WindowOrder;
use crate::app::live::monitors::Arrangement;
use crate::app::protocol::Reply;
use crate::engine::look::{Group, Moment, Screen, Stereo};

impl RenderLoop<'_> {
    pub(super) fn mind_venue(&mut self) {
        // The frame itself reports the closures that fail.
        let ignored = RefCell::default();
        let moment = Moment::new(self.transport.request().time, &ignored);
        let (mut screen, stereo): (Screen, Stereo) = (
            self.show.look.read(None, moment),
            self.show.look.read(None, moment),
        );
        if !self.is_replaying {
            screen.listen =
                self.consent
                    .limit(screen.listen, &self.show.look, Group::Screen, self.hub);
            self.follow_head(&screen);
        }
        let wanted = Arrangement::new(&screen, &stereo, self.conductor.is_previewing());
        if std::mem::replace(&mut self.arrangement, wanted) != wanted {
            self.hub.tell_windows(WindowOrder::Arrange(wanted));
        }
        self.hub
            .easel()
            .look_through(&screen, self.transport.cast().size);
    }

    fn follow_head(&mut self, screen: &Screen) {
        self.tracker
            .poll(screen)
            .iter()
            .for_each(|warning| self.hub.warn(warning));
        self.hub.report(
            Trouble::Tracking,
            self.tracker.trouble().into_iter().collect(),
        );
        // A head never rests, and would wipe the frames that are being looked into.
        if !(self.transport.tape.is_rewound() || self.transport.is_paused && self.is_inspecting()) {
            self.transport
                .steer(|nudge| nudge.head = self.tracker.offset(screen));
        }
    }

    pub(super) fn recentre(&mut self) -> Reply {
        self.tracker.recentre().map_or_else(
            |error| Reply::error(&error),
            |()| Reply::line("the head is now at the viewer's place"),
        )
    }
}
