//! The window's keys for the overlays and for time.

use super::SketchEditor;
use crate::app::live::messages::Probe;
use crate::app::live::{RenderMessage, WorkerMessage};
use crate::engine::inspect::OVERLAYS;

#[derive(Clone, Copy, PartialEq)]
pub enum Inspecting {
    /// An index into the overlays.
    Overlay(usize),
    Command(&'static str),
    Hasten(f32),
    Magnify,
}

pub const TIME_KEYS: [(&str, &str, Inspecting); 10] = [
    ("Space", "pause", Inspecting::Command(":pause")),
    ("B", "back 1 s", Inspecting::Command(":rewind")),
    (",", "back", Inspecting::Command(":step -1")),
    (".", "step", Inspecting::Command(":step")),
    ("-", "slower", Inspecting::Hasten(0.5)),
    ("+", "faster", Inspecting::Hasten(2.0)),
    ("P", "last pop", Inspecting::Command(":pop")),
    ("Z", "zoom", Inspecting::Magnify),
    ("Y", "replay", Inspecting::Command(":replay")),
    ("V", "split", Inspecting::Command(":split")),
];

pub fn overlay_keys() -> impl Iterator<Item = (&'static str, &'static str, Inspecting)> {
    OVERLAYS
        .iter()
        .enumerate()
        .map(|(index, overlay)| (overlay.key, overlay.name, Inspecting::Overlay(index)))
}

impl SketchEditor {
    pub(super) fn is_on(&self, action: Inspecting) -> bool {
        let settings = self
            .sight
            .as_ref()
            .map(|sight| sight.show.overlays(sight.view.drawing.time));
        settings.is_some_and(|settings| match action {
            Inspecting::Overlay(index) => (OVERLAYS[index].is_on)(&settings),
            _ => action == Inspecting::Magnify && settings.zoom[0] > 1.0,
        })
    }
}

impl Inspecting {
    pub fn order(self) -> WorkerMessage {
        match self {
            Inspecting::Overlay(index) => WorkerMessage::Switch(OVERLAYS[index].name),
            Inspecting::Command(command) => WorkerMessage::Input(command.into(), None),
            Inspecting::Hasten(factor) => {
                WorkerMessage::Cue(RenderMessage::Probe(Probe::Hasten(factor), None))
            }
            Inspecting::Magnify => WorkerMessage::Cue(RenderMessage::Probe(Probe::Magnify, None)),
        }
    }
}
