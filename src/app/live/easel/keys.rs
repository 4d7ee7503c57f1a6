//! The keys of sketching: what each does, and which are on offer now.

use super::caps::Label;
use super::inspecting::{Inspecting, TIME_KEYS, overlay_keys};
use super::{SketchEditor, Tool};
use crate::engine::look::Value;
use crate::engine::scene::sketches::SketchKind;
use crate::session::Toggle;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Take(Tool),
    Baseline,
    EndPart,
    Finish,
    Delete,
    Toggle(Toggle),
    Undo,
    Redo,
    Keep,
    Inspect(Inspecting),
}

const TOOLS: [(&str, &str, Tool); 6] = [
    ("N", "navigate", Tool::Navigate),
    ("L", "lines", Tool::Lines),
    ("D", "detail", Tool::Detail),
    ("T", "tone", Tool::Tone),
    ("E", "erase", Tool::Erase),
    ("I", "inspect", Tool::Inspect),
];
const COMMANDS: [(&str, &str, Action); 3] = [
    ("Ctrl+Z", "undo", Action::Undo),
    ("Ctrl+Y", "redo", Action::Redo),
    ("Ctrl+S", "keep", Action::Keep),
];

fn label(key: &'static str, words: &str, action: Action, is_lit: bool) -> Label {
    Label {
        key,
        words: words.into(),
        action: Some(action),
        is_lit,
    }
}

impl Action {
    /// `key` is written as the window shows it, in any letter case.
    pub fn of_key(key: &str, tool: Tool) -> Option<Self> {
        let while_drawing = [
            ("Tab", Self::EndPart),
            ("Enter", Self::Finish),
            ("Del", Self::Delete),
            ("M", Self::Toggle(Toggle::Mobile)),
            ("A", Self::Toggle(Toggle::Spread)),
            ("Q", Self::Toggle(Toggle::Squiggle)),
        ];
        let keys = TOOLS
            .map(|(key, _, tool)| (key, Self::Take(tool)))
            .into_iter()
            .chain(COMMANDS.map(|(key, _, action)| (key, action)));
        let inspecting = overlay_keys()
            .chain(TIME_KEYS)
            .chain([("=", "", Inspecting::Hasten(2.0))])
            .filter(|_| tool == Tool::Inspect);
        let keys = keys.chain(inspecting.map(|(key, _, action)| (key, Self::Inspect(action))));
        let keys = keys.chain(
            while_drawing
                .into_iter()
                .filter(|_| !matches!(tool, Tool::Navigate | Tool::Inspect)),
        );
        keys.chain((tool == Tool::Lines).then_some(("B", Self::Baseline)))
            .find(|(known, _)| known.eq_ignore_ascii_case(key))
            .map(|(_, action)| action)
    }
}

impl SketchEditor {
    /// The keys that act on the current sketch.
    fn sketch_labels(&self) -> Option<Vec<Label>> {
        let show = &self.sight.as_ref()?.show;
        let is_at_hand = |kind: SketchKind| {
            self.picked.is_some()
                || self.tool == Tool::Erase
                || kind.is_on_lines() == (self.tool == Tool::Lines)
        };
        let sketch = show
            .current
            .as_ref()
            .filter(|sketch| is_at_hand(sketch.kind))?;
        let value = |param: &str| {
            sketch
                .key(param)
                .map_or(Value::OFF, |key| show.look.setting(&key).value.clone())
        };
        let (synthesis, is_spread) = (
            value("synthesis").text().cloned().unwrap_or_default(),
            !value("spread").is_off(),
        );
        let spreading = match (sketch.kind.is_on_lines(), is_spread) {
            (true, true) => format!("all: {synthesis}"),
            (true, false) => "apply to all".into(),
            (false, _) => "all over".into(),
        };
        let motion = match sketch.kind.is_on_lines() {
            true => label(
                "Q",
                "squiggle",
                Action::Toggle(Toggle::Squiggle),
                !value("squiggle").to_string().starts_with("0,"),
            ),
            false => label(
                "M",
                "mobile",
                Action::Toggle(Toggle::Mobile),
                !value("mobile").is_off(),
            ),
        };
        let next_part = match sketch.kind {
            SketchKind::Detail => Some("next level"),
            SketchKind::Structured => Some("fix spacing"),
            SketchKind::Prototype => Some("next take"),
            SketchKind::Lines => None,
        };
        let others = [
            label("A", &spreading, Action::Toggle(Toggle::Spread), is_spread),
            motion,
            label("Enter", "finish", Action::Finish, false),
            label("Del", "delete", Action::Delete, false),
        ];
        Some(
            next_part
                .map(|words| label("Tab", words, Action::EndPart, false))
                .into_iter()
                .chain(others)
                .collect(),
        )
    }

    pub(super) fn rows(&self) -> Vec<Vec<Label>> {
        let is_drawing = self.is_sketching();
        let tools = TOOLS
            .map(|(key, words, tool)| label(key, words, Action::Take(tool), tool == self.tool));
        let commands = COMMANDS
            .into_iter()
            .filter(|_| is_drawing)
            .map(|(key, words, action)| label(key, words, action, false));
        let first = tools.into_iter().chain(commands).collect();
        let notice = Vec::from_iter(self.notice().map(|words| Label {
            key: "",
            words: words.into(),
            action: None,
            is_lit: false,
        }));
        if self.is_inspecting() {
            let key = |(key, words, action)| {
                label(key, words, Action::Inspect(action), self.is_on(action))
            };
            return vec![
                first,
                overlay_keys().map(key).collect(),
                TIME_KEYS.map(key).into(),
                notice,
            ];
        }
        vec![first, self.drawing_labels(), notice]
    }

    fn drawing_labels(&self) -> Vec<Label> {
        let hint = self.subject().or_else(|| {
            Some(
                match self.tool {
                    Tool::Navigate | Tool::Inspect => return None,
                    Tool::Lines => "draw over a line, or click one",
                    Tool::Detail => "draw on a surface; the right button orbits",
                    Tool::Tone => "draw parallel strokes; the right button orbits",
                    Tool::Erase => "click a stroke, or drag across some",
                }
                .into(),
            )
        });
        let hint = hint.map(|words| Label {
            key: "",
            words,
            action: None,
            is_lit: false,
        });
        let baseline = (self.tool == Tool::Lines)
            .then(|| label("B", "baseline", Action::Baseline, self.baseline.is_some()));
        let of_sketch = self
            .sketch_labels()
            .filter(|_| self.is_sketching())
            .unwrap_or_default();
        hint.into_iter().chain(baseline).chain(of_sketch).collect()
    }
}
