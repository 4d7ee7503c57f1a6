//! The keys of the sketch editor: what each does, and which of them the toolbar offers.

use super::inspect_keys::{InspectKey, TIME_KEYS, overlay_keys};
use super::toolbar::ToolbarItem;
use super::{Canvas, SketchEditor, Tool};
use crate::engine::look::Value;
use crate::engine::scene::sketches::SketchKind;
use crate::session::SketchToggle;

/// What a key or a button of the toolbar does.
#[derive(Clone, Copy, PartialEq)]
pub enum EditorAction {
    SelectTool(Tool),
    /// Shows or hides the baseline.
    Baseline,
    /// Ends a level of detail or a variant of a prototype.
    EndPart,
    Finish,
    Delete,
    Toggle(SketchToggle),
    Undo,
    Redo,
    Keep,
    Inspect(InspectKey),
}

/// The key and the words of each tool.
const TOOLS: [(&str, &str, Tool); 6] = [
    ("N", "navigate", Tool::Navigate),
    ("L", "lines", Tool::Lines),
    ("D", "detail", Tool::Detail),
    ("T", "tone", Tool::Tone),
    ("E", "erase", Tool::Erase),
    ("I", "inspect", Tool::Inspect),
];
const COMMANDS: [(&str, &str, EditorAction); 3] = [
    ("Ctrl+Z", "undo", EditorAction::Undo),
    ("Ctrl+Y", "redo", EditorAction::Redo),
    ("Ctrl+S", "keep", EditorAction::Keep),
];

/// The keys that act on the current sketch, with any tool that changes sketches.
const SKETCH_KEYS: [(&str, EditorAction); 6] = [
    ("Tab", EditorAction::EndPart),
    ("Enter", EditorAction::Finish),
    ("Del", EditorAction::Delete),
    ("M", EditorAction::Toggle(SketchToggle::Mobile)),
    ("A", EditorAction::Toggle(SketchToggle::Spread)),
    ("Q", EditorAction::Toggle(SketchToggle::Squiggle)),
];

impl EditorAction {
    /// The action of `key` with this `tool`. The key is written as the toolbar shows it, in any
    /// letter case.
    pub fn of_key(key: &str, tool: Tool) -> Option<Self> {
        let mut keys = Vec::new();
        keys.extend(TOOLS.map(|(key, _, tool)| (key, Self::SelectTool(tool))));
        keys.extend(COMMANDS.map(|(key, _, action)| (key, action)));
        if tool == Tool::Inspect {
            for (key, _, action) in overlay_keys().chain(TIME_KEYS) {
                keys.push((key, Self::Inspect(action)));
            }
            keys.push(("=", Self::Inspect(InspectKey::ScaleSpeed(2.0))));
        }
        if tool.is_sketching() {
            keys.extend(SKETCH_KEYS);
        }
        if tool == Tool::Lines {
            keys.push(("B", Self::Baseline));
        }
        let (_, action) = keys
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(key))?;
        Some(*action)
    }
}

impl SketchEditor {
    /// The rows of the toolbar: the tools, then what goes with the current tool, then any notice.
    pub(super) fn toolbar_rows(&self, canvas: &Canvas) -> Vec<Vec<ToolbarItem>> {
        let mut tools = Vec::new();
        for (key, words, tool) in TOOLS {
            tools.push(ToolbarItem::button(
                key,
                words,
                EditorAction::SelectTool(tool),
                tool == self.tool,
            ));
        }
        if self.tool.is_sketching() {
            for (key, words, action) in COMMANDS {
                tools.push(ToolbarItem::button(key, words, action, false));
            }
        }
        let mut rows = vec![tools];
        if self.tool == Tool::Inspect {
            let button = |(key, words, action)| {
                ToolbarItem::button(
                    key,
                    words,
                    EditorAction::Inspect(action),
                    action.is_on(canvas),
                )
            };
            rows.push(overlay_keys().map(button).collect());
            rows.push(TIME_KEYS.map(button).into());
        } else {
            rows.push(self.drawing_row(canvas));
        }
        rows.push(Vec::from_iter(self.notice(canvas).map(ToolbarItem::hint)));
        rows
    }

    fn drawing_row(&self, canvas: &Canvas) -> Vec<ToolbarItem> {
        let instructions = match self.tool {
            Tool::Navigate | Tool::Inspect => None,
            Tool::Lines => Some("draw over a line, or click one"),
            Tool::Detail => Some("draw on a surface; the right button orbits"),
            Tool::Tone => Some("draw parallel strokes; the right button orbits"),
            Tool::Erase => Some("click a stroke, or drag across some"),
        };
        let mut row = Vec::new();
        if let Some(hint) = self.subject(canvas).or(instructions.map(String::from)) {
            row.push(ToolbarItem::hint(hint));
        }
        if self.tool == Tool::Lines {
            row.push(ToolbarItem::button(
                "B",
                "baseline",
                EditorAction::Baseline,
                self.baseline.is_some(),
            ));
        }
        if self.tool.is_sketching() {
            row.extend(self.sketch_buttons(canvas).unwrap_or_default());
        }
        row
    }

    /// The buttons that act on the current sketch, if it is selected or suits the tool.
    fn sketch_buttons(&self, canvas: &Canvas) -> Option<Vec<ToolbarItem>> {
        let show = &canvas.shown.as_ref()?.show;
        let sketch = show.current_sketch.as_ref()?;
        let is_on_lines = sketch.kind.is_on_lines();
        let suits_tool = self.tool == Tool::Erase || is_on_lines == (self.tool == Tool::Lines);
        if self.selection.is_none() && !suits_tool {
            return None;
        }
        let value = |param: &str| match sketch.key(param) {
            Ok(key) => show.look.setting(&key).value.clone(),
            Err(_) => Value::OFF,
        };
        let toggle = |key, words: &str, toggle, is_on| {
            ToolbarItem::button(key, words, EditorAction::Toggle(toggle), is_on)
        };

        let mut buttons = Vec::new();
        let end_part = match sketch.kind {
            SketchKind::Detail => Some("next level"),
            SketchKind::Structured => Some("fix spacing"),
            SketchKind::Prototype => Some("next variant"),
            SketchKind::Lines => None,
        };
        if let Some(words) = end_part {
            buttons.push(ToolbarItem::button(
                "Tab",
                words,
                EditorAction::EndPart,
                false,
            ));
        }
        let is_spread = !value("spread").is_off();
        if is_on_lines {
            let synthesis = value("synthesis").text().cloned().unwrap_or_default();
            let words = if is_spread {
                format!("all: {synthesis}")
            } else {
                "apply to all".into()
            };
            let squiggles = !value("squiggle").to_string().starts_with("0,");
            buttons.push(toggle("A", &words, SketchToggle::Spread, is_spread));
            buttons.push(toggle("Q", "squiggle", SketchToggle::Squiggle, squiggles));
        } else {
            buttons.push(toggle("A", "all over", SketchToggle::Spread, is_spread));
            buttons.push(toggle(
                "M",
                "mobile",
                SketchToggle::Mobile,
                !value("mobile").is_off(),
            ));
        }
        buttons.push(ToolbarItem::button(
            "Enter",
            "finish",
            EditorAction::Finish,
            false,
        ));
        buttons.push(ToolbarItem::button(
            "Del",
            "delete",
            EditorAction::Delete,
            false,
        ));
        Some(buttons)
    }
}
