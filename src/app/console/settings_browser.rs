//! A list of the settings, with where each comes from. The arrow keys nudge them.
//!
//! It opens on those that are in use. A search looks through all.

use std::time::{Duration, Instant};

use ratatui::Frame;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::widgets::{Paragraph, Row, Table, TableState};

use super::colors;
use super::editor::nudge::Nudge;
use super::{KeyOutcome, panels};
use crate::base::diagnostic::printable;
use crate::engine::look::{
    Color, Group, Look, LookNode, Number, ParamKind, Setting, SettingKey, Value,
};
use crate::engine::pipeline::Show;
use crate::script::lexer;

const KEYS: &str =
    " type to search  ←→ nudge  Tab next number  ^S to script  Enter edit  Esc close ";
const PAGE_ROWS: usize = 10;
/// A nudge builds on the last one for this long, since that may not have come back yet.
const NUDGE_ROUND_TRIP: Duration = Duration::from_millis(500);

/// The state of the settings panel.
#[derive(Default)]
pub struct SettingsBrowser {
    filter: String,
    /// The settings that are listed.
    keys: Vec<SettingKey>,
    chosen: usize,
    /// Which of several numbers is nudged.
    part: usize,
    /// The last nudge: the setting, its new value, and when it was made.
    nudged: Option<(SettingKey, Value, Instant)>,
}

/// Where a setting was made, as a file's name and a line. A whole path would crowd out the line.
pub fn origin(setting: &Setting) -> String {
    setting.span.as_ref().map_or("default".into(), |span| {
        span.file_and_line()
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .into()
    })
}

/// The call that selects a node, as Rhai reads it.
fn selector(node: &LookNode) -> String {
    node.name.as_ref().map_or_else(
        || node.to_string(),
        |name| format!("{}({})", node.call(), lexer::quoted(name)),
    )
}

/// Steps `value` by about a tenth, to a round number within the range. `direction` is 1 or -1.
fn nudged_number(value: f64, direction: f64, [low, high]: [f64; 2]) -> f64 {
    let finest = if high - low <= 100.0 || low >= 0.0 {
        0.001
    } else {
        0.1
    };
    let size = if direction * value < 0.0 {
        0.99 * value.abs()
    } else {
        value.abs()
    };
    let decade = 10_f64.powf(size.max(finest).log10().floor());
    let step = match size {
        _ if high - low <= 1.0 => 0.05,
        _ if value == 0.0 => 0.1,
        size if size < 2.0 * decade => (0.1 * decade).max(finest),
        size if size < 5.0 * decade => (0.2 * decade).max(finest),
        _ => (0.5 * decade).max(finest),
    };
    let stepped = (((value / step).round() + direction) * step).clamp(low, high);
    // Rounding hides the floating-point error, and adding 0 turns -0 into 0.
    (stepped * 1e6).round() / 1e6 + 0.0
}

/// The choice after or before `value`, wrapping around.
fn cycled(value: &Value, direction: f64, choices: Vec<Value>) -> Option<Value> {
    let now = choices
        .iter()
        .position(|choice| choice.to_string() == value.to_string())
        .unwrap_or_default();
    choices
        .get(
            (now + if direction > 0.0 {
                1
            } else {
                choices.len() - 1
            }) % choices.len(),
        )
        .cloned()
}

/// The arguments of the call that gives a setting this value.
pub fn arguments(value: &Value) -> String {
    value
        .text()
        .map_or_else(|| value.to_string(), |name| lexer::quoted(name))
}

/// The call that gives a setting these `arguments`.
pub fn call(key: &SettingKey, arguments: &str) -> String {
    format!("{}.{}({arguments})", selector(&key.node), key.param().name)
}

/// Whether a node has a value of its own for a setting: one that is neither the default nor its group's.
pub fn is_own(key: &SettingKey, look: &Look) -> bool {
    let setting = look.setting(key);
    let of_group = look.setting(&SettingKey {
        node: LookNode::defaults(key.node.group),
        ..*key
    });
    let is_inherited = key.node.name.is_some() && setting.is_same_call(of_group);
    let is_called = setting
        .span
        .as_ref()
        .is_some_and(|span| span.text() == key.param().name);
    !is_inherited
        && (is_called || setting.value.to_string() != key.param().default_value().to_string())
}

/// The settings that shape the picture: those of the objects, lights and defaults, and of every brush, hatching
/// and so on that those name. The user's own come first.
fn keys_in_use(show: &Show) -> Vec<SettingKey> {
    let look = &show.look;
    let in_use = show.nodes_in_use();
    let nodes = look.defined().filter(|node| in_use.contains(node));
    let all_keys = nodes.flat_map(LookNode::keys);
    let mut keys: Vec<SettingKey> = all_keys.filter(|key| is_own(key, look)).collect();
    let is_built_in = |key: &SettingKey| {
        let span = look.setting(key).span.as_ref();
        span.is_none_or(|span| {
            ["<built-in", "<preset"]
                .iter()
                .any(|it| span.source.name.starts_with(it))
        })
    };
    let is_style = |key: &SettingKey| matches!(key.node.group, Group::Brush | Group::Hatching);
    keys.sort_by_cached_key(|key| (is_built_in(key), !is_style(key)));
    keys
}

impl SettingsBrowser {
    /// Lists the settings anew. The list then stays as it is, so that a nudge moves no row.
    pub fn refresh(&mut self, show: &Show) {
        self.chosen = 0;
        self.keys = if self.filter.trim().is_empty() {
            keys_in_use(show)
        } else {
            self.matching_keys(show)
        };
    }

    /// The setting that is chosen, with its newest value.
    pub fn chosen(&self, look: &Look) -> Option<(&SettingKey, Value)> {
        let key = self.keys.get(self.chosen)?;
        let value = match &self.nudged {
            Some((nudged, value, at)) if nudged == key && at.elapsed() < NUDGE_ROUND_TRIP => value,
            _ => &look.setting(key).value,
        };
        Some((key, value.clone()))
    }

    /// The settings that match every word of the filter. Those of the nodes in use come first.
    fn matching_keys(&self, show: &Show) -> Vec<SettingKey> {
        let words: Vec<String> = self
            .filter
            .split_whitespace()
            .map(str::to_lowercase)
            .collect();
        let of_node = |node: &LookNode| {
            let name = node.to_string().to_lowercase();
            let matches = |key: &SettingKey| {
                words
                    .iter()
                    .all(|word| name.contains(word) || key.param().name.contains(word))
            };
            node.keys().filter(matches).collect::<Vec<_>>()
        };
        let in_use = show.nodes_in_use();
        let mut keys: Vec<SettingKey> = show.look.defined().flat_map(of_node).collect();
        keys.sort_by_key(|key| !in_use.contains(&key.node));
        keys
    }

    pub fn press(&mut self, key: KeyEvent, show: &Show) -> KeyOutcome {
        let chosen = self.keys.get(self.chosen);
        let last = self.keys.len().saturating_sub(1);
        let before = self.chosen;
        let part = std::mem::take(&mut self.part);
        match key.code {
            _ if key
                .modifiers
                .intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) =>
            {
                return KeyOutcome::Ignored;
            }
            KeyCode::Esc => return KeyOutcome::Leave(String::new()),
            // No setting has a colon, so that starts a command.
            KeyCode::Char(':') => return KeyOutcome::Leave(":".into()),
            KeyCode::Enter => {
                return KeyOutcome::Leave(
                    chosen
                        .map(|key| format!("{}.{}(", selector(&key.node), key.param().name))
                        .unwrap_or_default(),
                );
            }
            KeyCode::Left | KeyCode::Right => {
                self.part = part;
                let steps = if key.code == KeyCode::Left { -1 } else { 1 };
                return self
                    .nudge(steps, &show.look)
                    .map_or(KeyOutcome::Handled, KeyOutcome::Run);
            }
            KeyCode::Tab => self.part = part + 1,
            KeyCode::Up => self.chosen = before.saturating_sub(1),
            KeyCode::Down => self.chosen = (before + 1).min(last),
            KeyCode::PageUp => self.chosen = before.saturating_sub(PAGE_ROWS),
            KeyCode::PageDown => self.chosen = (before + PAGE_ROWS).min(last),
            KeyCode::Backspace => {
                self.filter.pop();
                self.refresh(show);
            }
            KeyCode::Char(letter) => {
                self.filter.push(letter);
                self.refresh(show);
            }
            _ => return KeyOutcome::Ignored,
        }
        KeyOutcome::Handled
    }

    /// The input that nudges the chosen setting by so many steps. Signals, closures and lists must be typed.
    pub fn nudge(&mut self, steps: i64, look: &Look) -> Option<String> {
        let (key, value) = self.chosen(look)?;
        let key = key.clone();
        let direction = steps.signum() as f64;
        let text = |word: &str| Value::Text(word.into());
        let new = match (key.param().kind, &value) {
            (ParamKind::Numbers(kind), Value::Numbers(numbers)) => {
                let mut numbers = numbers.clone();
                let part = self.part % numbers.len();
                let step = |number: f64, _| nudged_number(number, direction, [kind.low, kind.high]);
                numbers[part] =
                    Number::constant((0..steps.abs()).fold(numbers[part].as_constant()?, step));
                Value::Numbers(numbers)
            }
            (_, Value::Color(_)) => {
                let nudge = Nudge {
                    steps,
                    is_shifted: self.part % 2 == 1,
                };
                let css = nudge.edit(&value.to_string(), 0)?.text;
                Value::Color(Color::parse(css.trim_matches('"')).ok()?)
            }
            (ParamKind::Flag(_), _) => Value::Flag(value.is_off()),
            (ParamKind::Choice(words), _) => {
                cycled(&value, direction, words.iter().copied().map(text).collect())?
            }
            (ParamKind::ChoiceOrOff(words) | ParamKind::Picture(words), _) => {
                let mut choices = vec![Value::OFF];
                choices.extend(words.iter().copied().map(text));
                cycled(&value, direction, choices)?
            }
            (ParamKind::Name(group), _) => {
                let mut choices = vec![Value::OFF];
                choices.extend(look.names(group).into_iter().map(|name| text(name)));
                cycled(&value, direction, choices)?
            }
            _ => return None,
        };
        let input = call(&key, &arguments(&new));
        self.nudged = Some((key, new, Instant::now()));
        Some(input)
    }

    pub fn draw(&self, look: &Look, frame: &mut Frame, area: Rect) {
        let keys = &self.keys;
        let scope = if self.filter.trim().is_empty() {
            " in use"
        } else {
            ""
        };
        let area = panels::framed(
            &format!("{} settings{scope}: {}▏", keys.len(), self.filter),
            KEYS,
            frame,
            area,
        );
        let [list, foot] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(area);
        let first = self.chosen.saturating_sub(usize::from(list.height / 2));
        let row = |key: &SettingKey| {
            let setting = look.setting(key);
            Row::new([
                printable(&format!("{}.{}", key.node, key.param().name)).fg(colors::BLUE),
                printable(&setting.value.to_string()).fg(colors::ORANGE),
                origin(setting).dim(),
            ])
        };
        let rows = keys.iter().skip(first).take(list.height.into()).map(row);
        let table = Table::new(rows, [3, 2, 2].map(Constraint::Fill))
            .row_highlight_style(Style::reset().reversed());
        frame.render_stateful_widget(
            table,
            list,
            &mut TableState::new().with_selected(self.chosen - first),
        );
        let help = keys.get(self.chosen).map(|key| match key.param().kind {
            ParamKind::Numbers(kind) if kind.components.len() > 1 => {
                format!(
                    "Nudging {}. {}",
                    kind.components[self.part % kind.components.len()],
                    key.param().help
                )
            }
            ParamKind::Color(_) => format!(
                "Nudging the {}. {}",
                ["hue", "lightness"][self.part % 2],
                key.param().help
            ),
            _ => key.param().help.into(),
        });
        frame.render_widget(Paragraph::new(help.unwrap_or_default()).dim(), foot);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::show;

    #[test]
    fn a_search_lists_the_brush_in_use_before_the_others() {
        let show = &show(r#"add("cube"); brush("zigzag"); all().crease("zigzag");"#);
        let mut browser = SettingsBrowser {
            filter: "brush wiggle".into(),
            ..SettingsBrowser::default()
        };
        browser.refresh(show);
        let place_of = |name: &str| {
            let node = LookNode::named(Group::Brush, name);
            browser
                .keys
                .iter()
                .position(|key| key.node == node)
                .unwrap()
        };
        assert!(place_of("zigzag") < place_of("charcoal"));
    }
}
