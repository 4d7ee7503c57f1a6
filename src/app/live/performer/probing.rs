//! What the thread that draws does for the inspectors.

use glam::Vec2;

use super::RenderLoop;
use crate::app::live::board::Panel;
use crate::app::live::messages::{Pick, Probe};
use crate::app::live::transport::SPEEDS;
use crate::app::live::{WorkerMessage, tape};
use crate::app::protocol::Reply;
use crate::base::diagnostic::{Diagnostic, printable};
use crate::engine::drawing::Drawing;
use crate::engine::inspect::{self, OverlayInputs};
use crate::engine::look::Inspect;

/// A click finds a line that is this many points from it.
const CLICK_REACH: f32 = 24.0;

impl RenderLoop<'_> {
    pub(super) fn probe(&mut self, probe: Probe) -> Reply {
        let transport = &mut self.transport;
        match probe {
            // The trace reads each frame while it is the tape's newest.
            Probe::Step(frames @ 1..) => (0..frames).for_each(|_| {
                self.transport.step(1);
                self.note_frames();
            }),
            Probe::Step(frames) => transport.step(frames),
            Probe::Rewind(seconds) => transport.rewind(seconds),
            Probe::Speed(speed) => transport.speed = speed,
            Probe::Hasten(factor) => {
                transport.speed = (transport.speed * factor).clamp(SPEEDS[0], SPEEDS[1])
            }
            Probe::Replay(seconds) if !transport.replay(seconds) => {
                return Reply::line("there is too little before this frame to replay");
            }
            Probe::Replay(_) => {}
            Probe::LastPop => return self.last_pop(),
            Probe::Pick(pick) => return self.pick(pick),
            Probe::Magnify => self
                .hub
                .order(WorkerMessage::Input(self.magnifying(), None)),
        }
        Reply::default()
    }

    /// The input that enlarges the pop or the path that is picked, or ends that.
    fn magnifying(&self) -> String {
        const FACTOR: f32 = 5.0;
        if self.overlays().zoom[0] > 1.0 {
            return "inspect().zoom(1)".into();
        }
        let (pane, picked) = (
            &self.transport.tape.shot.panes[0],
            self.picked.unwrap_or(u64::MAX),
        );
        let pop = pane
            .reading()
            .pops
            .iter()
            .find(|pop| pop.can_be_seen && pop.paths[1] == picked);
        let place = pop
            .map(|pop| pop.screen / pane.view.drawing.eye.extent)
            .or_else(|| Some(pane.dossier(picked)?.place));
        let Vec2 { x, y } = place
            .unwrap_or(Vec2::splat(0.5))
            .clamp(Vec2::ZERO, Vec2::ONE);
        format!("inspect().zoom({FACTOR}, {x:.3}, {y:.3})")
    }

    fn last_pop(&mut self) -> Reply {
        let cursor = self.transport.tape.cursor();
        let Some(pop) = self
            .transport
            .go_to_pop(cursor + usize::from(self.pop_frame != Some(cursor)))
        else {
            return Reply::line(format!(
                "nothing popped before this, in the last {} seconds or so",
                tape::SECONDS
            ));
        };
        self.pop_frame = Some(self.transport.tape.cursor());
        self.select(Some(pop.paths[1]));
        Reply::line(printable(&format!(
            "at {:.2} s, {pop}",
            self.transport.request().time
        )))
    }

    fn pick(&mut self, pick: Pick) -> Reply {
        let (view, ids) = (self.view(), inspect::brush_paths(self.view()));
        let id = match pick {
            Pick::Id(id) if !ids.contains(&id) => {
                return Reply::error(
                    &Diagnostic::error(format!("this frame has no path {id}"))
                        .hint(":pick alone takes each in turn"),
                );
            }
            Pick::Id(id) => Some(id),
            Pick::Next => ids
                .iter()
                .skip_while(|&&id| Some(id) != self.picked)
                .nth(1)
                .or(ids.first())
                .copied(),
            Pick::At(place) => {
                let (extent, settings) = (view.drawing.eye.extent, self.overlays());
                let (place, point) = self
                    .dressing(&settings, 0)
                    .source(place.with_x(place.x % extent.x), extent);
                inspect::brush_path_near(view, place, CLICK_REACH * point)
            }
        };
        self.select(id);
        let nothing =
            "no line is there; hatching and sketches are fixed to their surface, and cannot pop";
        Reply::line(id.map_or(nothing.into(), |id| format!("picked path {id}")))
    }

    fn select(&mut self, id: Option<u64>) {
        self.picked = id;
        if id.is_some() {
            self.hub.board().panel = Some(Panel::Line);
        }
    }

    fn dressing<'a>(&'a self, settings: &'a Inspect, pane: usize) -> OverlayInputs<'a> {
        let caption = self
            .other
            .as_ref()
            .filter(|_| pane == 1)
            .map(|(_, caption)| &**caption);
        OverlayInputs {
            picked: self.picked.filter(|_| pane == 0),
            has_words: self.output.has_window(),
            settings,
            caption,
        }
    }

    /// For each pane and eye, the frame with its overlays, if it has any.
    pub(super) fn dressed(&self) -> Vec<Vec<Option<Drawing>>> {
        let settings = self.overlays();
        self.transport
            .tape
            .shot
            .panes
            .iter()
            .enumerate()
            .map(|(index, pane)| {
                pane.eyes()
                    .map(|eye| eye.dressed(&eye.view.drawing, self.dressing(&settings, index)))
                    .collect()
            })
            .collect()
    }
}
