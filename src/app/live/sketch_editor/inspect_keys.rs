//! The keys of the `Inspect` tool, for the overlays and for time.

use super::Canvas;
use crate::app::protocol::actions::InspectAction;
use crate::app::protocol::messages::{RenderMessage, WorkerMessage};
use crate::engine::inspect::OVERLAYS;

/// What a key of the `Inspect` tool does.
#[derive(Clone, Copy, PartialEq)]
pub enum InspectKey {
    /// An index into the overlays.
    Overlay(usize),
    Command(&'static str),
    ScaleSpeed(f32),
    Magnify,
}

/// The keys that move through time, each with its words for the toolbar.
pub const TIME_KEYS: [(&str, &str, InspectKey); 10] = [
    ("Space", "pause", InspectKey::Command(":pause")),
    ("B", "back 1 s", InspectKey::Command(":rewind")),
    (",", "back", InspectKey::Command(":step -1")),
    (".", "step", InspectKey::Command(":step")),
    ("-", "slower", InspectKey::ScaleSpeed(0.5)),
    ("+", "faster", InspectKey::ScaleSpeed(2.0)),
    ("P", "last pop", InspectKey::Command(":pop")),
    ("Z", "zoom", InspectKey::Magnify),
    ("Y", "replay", InspectKey::Command(":replay")),
    ("V", "split", InspectKey::Command(":split")),
];

/// The keys that toggle the overlays, each with its words for the toolbar.
pub fn overlay_keys() -> impl Iterator<Item = (&'static str, &'static str, InspectKey)> {
    OVERLAYS
        .iter()
        .enumerate()
        .map(|(index, overlay)| (overlay.key, overlay.name, InspectKey::Overlay(index)))
}

impl InspectKey {
    /// Whether the key's overlay or zoom is on, so that its button is lit.
    pub(super) fn is_on(self, canvas: &Canvas) -> bool {
        let Some(shown) = &canvas.shown else {
            return false;
        };
        let settings = shown.show.overlays(shown.view.drawing.time);
        match self {
            InspectKey::Overlay(index) => (OVERLAYS[index].is_on)(&settings),
            InspectKey::Magnify => settings.zoom[0] > 1.0,
            InspectKey::Command(_) | InspectKey::ScaleSpeed(_) => false,
        }
    }

    pub fn into_message(self) -> WorkerMessage {
        match self {
            InspectKey::Overlay(index) => WorkerMessage::ToggleOverlay(OVERLAYS[index].name),
            InspectKey::Command(command) => WorkerMessage::Input(command.into(), None),
            InspectKey::ScaleSpeed(factor) => WorkerMessage::Forward(RenderMessage::Inspect(
                InspectAction::ScaleSpeed(factor),
                None,
            )),
            InspectKey::Magnify => {
                WorkerMessage::Forward(RenderMessage::Inspect(InspectAction::Magnify, None))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::keys::EditorAction;
    use super::*;
    use crate::app::live::sketch_editor::Tool;

    #[test]
    fn no_other_action_has_one_of_these_keys() {
        for (key, _, action) in overlay_keys().chain(TIME_KEYS) {
            let found = EditorAction::of_key(key, Tool::Inspect);
            assert!(found == Some(EditorAction::Inspect(action)), "{key}");
        }
    }
}
