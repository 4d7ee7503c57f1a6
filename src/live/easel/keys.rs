//! The keys of sketching, which are shown in the window and can be clicked there too.

use std::time::Duration;

use glam::{Vec2, vec2};

use super::inspecting::{Inspecting, TIME_KEYS, overlay_keys};
use super::{Easel, Tool};
use crate::look::Value;
use crate::scene::sketches::SketchKind;
use crate::screen::HEIGHT_POINTS;
use crate::session::Toggle;
use crate::stroke::{Lettering, Overlay};

/// In logical pixels: the height of a capital, half that of a key, and the room around keys.
const LETTERS: f32 = 10.0;
const RADIUS: f32 = 11.0;
const GAP: f32 = 5.0;
/// In a picture of fewer logical pixels than these they shrink with it, though for its width only to this share.
const ROOMY: [f32; 2] = [800.0, 400.0];
const SMALLEST: f32 = 0.6;
const NOTICE_TIME: Duration = Duration::from_secs(6);
const KEY_COLOR: [u8; 4] = [30, 32, 42, 225];
const LIT_COLOR: [u8; 4] = [10, 110, 220, 245];
const HINT_COLOR: [u8; 4] = [255, 255, 255, 225];
const NAME_COLOR: [u8; 4] = [255, 214, 110, 255];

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
const COMMANDS: [(&str, &str, Action); 3] =
    [("Ctrl+Z", "undo", Action::Undo), ("Ctrl+Y", "redo", Action::Redo), ("Ctrl+S", "keep", Action::Keep)];

/// A key and what it does, or with no action a hint.
struct Label {
    key: &'static str,
    words: String,
    action: Option<Action>,
    is_lit: bool,
}

/// A label at its place, in points.
struct Cap {
    label: Label,
    letterings: [Lettering; 2],
    /// The centres of its round ends.
    ends: [Vec2; 2],
}

fn label(key: &'static str, words: &str, action: Action, is_lit: bool) -> Label {
    Label { key, words: words.into(), action: Some(action), is_lit }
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
        let keys =
            keys.chain(while_drawing.into_iter().filter(|_| !matches!(tool, Tool::Navigate | Tool::Inspect)));
        keys.chain((tool == Tool::Lines).then_some(("B", Self::Baseline)))
            .find(|(known, _)| known.eq_ignore_ascii_case(key))
            .map(|(_, action)| action)
    }
}

impl Easel {
    /// The keys that act on the current sketch.
    fn sketch_labels(&self) -> Option<Vec<Label>> {
        let show = &self.sight.as_ref()?.show;
        let is_at_hand = |kind: SketchKind| {
            self.picked.is_some()
                || self.tool == Tool::Erase
                || kind.is_on_lines() == (self.tool == Tool::Lines)
        };
        let sketch = show.current.as_ref().filter(|sketch| is_at_hand(sketch.kind))?;
        let value =
            |param: &str| sketch.key(param).map_or(Value::OFF, |key| show.look.setting(&key).value.clone());
        let (synthesis, is_spread) =
            (value("synthesis").text().cloned().unwrap_or_default(), !value("spread").is_off());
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
            false => label("M", "mobile", Action::Toggle(Toggle::Mobile), !value("mobile").is_off()),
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

    fn rows(&self) -> Vec<Vec<Label>> {
        let is_drawing = self.is_sketching();
        let tools = TOOLS.map(|(key, words, tool)| label(key, words, Action::Take(tool), tool == self.tool));
        let commands = COMMANDS
            .into_iter()
            .filter(|_| is_drawing)
            .map(|(key, words, action)| label(key, words, action, false));
        let first = tools.into_iter().chain(commands).collect();
        let notice = self
            .notice
            .iter()
            .filter(|(_, since)| self.tool != Tool::Navigate && since.elapsed() < NOTICE_TIME);
        let notice = notice
            .map(|(words, _)| Label { key: "", words: words.clone(), action: None, is_lit: false })
            .collect();
        if self.is_inspecting() {
            let key = |(key, words, action)| label(key, words, Action::Inspect(action), self.is_on(action));
            return vec![first, overlay_keys().map(key).collect(), TIME_KEYS.map(key).into(), notice];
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
        let hint = hint.map(|words| Label { key: "", words, action: None, is_lit: false });
        let baseline = (self.tool == Tool::Lines)
            .then(|| label("B", "baseline", Action::Baseline, self.baseline.is_some()));
        let of_sketch = self.sketch_labels().filter(|_| self.is_sketching()).unwrap_or_default();
        hint.into_iter().chain(baseline).chain(of_sketch).collect()
    }

    /// The output's, in points.
    fn width(&self) -> Option<f32> {
        Some(self.sight.as_ref()?.view.drawing.seat.output_aspect * HEIGHT_POINTS)
    }

    /// The length in points of what is one logical pixel in a roomy window.
    fn key_unit(&self) -> f32 {
        let width = self.width().map_or(ROOMY[0], |width| width / self.pixel());
        self.pixel()
            * (self.pane.height / self.pane.scale / ROOMY[1]).min((width / ROOMY[0]).clamp(SMALLEST, 1.0))
    }

    fn caps(&self) -> Vec<Cap> {
        let (unit, width) = (self.key_unit(), self.width().unwrap_or_default());
        let (margin, pitch, mut caps) = ((GAP + RADIUS) * unit, (2.0 * RADIUS + GAP) * unit, Vec::new());
        let mut next = Vec2::splat(margin);
        for row in self.rows().into_iter().filter(|_| self.is_attended()) {
            for label in row {
                let letterings = [Lettering::new(label.key), Lettering::new(&label.words)];
                let length = (letterings[0].width
                    + letterings[1].width
                    + if label.key.is_empty() { 0.0 } else { 0.8 })
                    * LETTERS
                    * unit;
                if next.x > margin && next.x + length + margin > width {
                    next = vec2(margin, next.y + pitch);
                }
                caps.push(Cap { ends: [next, next + vec2(length, 0.0)], label, letterings });
                next.x += length + pitch;
            }
            next = vec2(margin, next.y + pitch);
        }
        caps
    }

    pub(super) fn key_at(&self, place: Vec2) -> Option<Action> {
        let is_under = |cap: &Cap| {
            place.distance(place.clamp(cap.ends[0], cap.ends[1])) <= (RADIUS + GAP / 2.0) * self.key_unit()
        };
        self.caps().into_iter().find(is_under)?.label.action
    }

    pub(super) fn draw_keys(&self, overlay: &mut Overlay) {
        let (unit, height) = (self.key_unit(), LETTERS * self.key_unit());
        for Cap { label, letterings: [key, words], ends } in self.caps() {
            let (ground, ink) = match label {
                Label { action: None, .. } => (HINT_COLOR, [20, 20, 30, 255]),
                Label { is_lit, .. } => (if is_lit { LIT_COLOR } else { KEY_COLOR }, [u8::MAX; 4]),
            };
            overlay.line(ends, RADIUS * unit, ground);
            overlay.write(&key, ends[0], height, NAME_COLOR);
            overlay.write(&words, ends[1] - vec2(words.width * height, 0.0), height, ink);
        }
    }
}
