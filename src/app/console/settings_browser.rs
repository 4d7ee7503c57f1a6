//! A list of all settings, with where each comes from. The arrow keys nudge them.

use std::time::{Duration, Instant};

use ratatui::Frame;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::widgets::{Paragraph, Row, Table, TableState};

use super::panels;
use crate::base::diagnostic::printable;
use crate::engine::look::{Look, LookNode, Number, ParamKind, Setting, SettingKey, Value};
use crate::script::lexer;

const KEYS: &str = " type to filter  ↑↓ choose  ←→ nudge  Tab next number  Enter edit  Esc close ";
const PAGE_ROWS: usize = 10;
/// A nudge builds on the last one for this long, since that may not have come back yet.
const NUDGE_ROUND_TRIP: Duration = Duration::from_millis(500);

/// What the console is to do after the browser has had a key.
pub enum KeyOutcome {
    Ignored,
    Handled,
    Run(String),
    /// Closes the browser, with this text for the prompt.
    Leave(String),
}

/// The state of the settings panel.
#[derive(Default)]
pub struct SettingsBrowser {
    filter: String,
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

impl SettingsBrowser {
    /// The settings that match every word of the filter.
    fn keys(&self, look: &Look) -> Vec<SettingKey> {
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
        look.defined().flat_map(of_node).collect()
    }

    pub fn press(&mut self, key: KeyEvent, look: &Look) -> KeyOutcome {
        let keys = self.keys(look);
        let chosen = keys.get(self.chosen);
        let last = keys.len().saturating_sub(1);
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
                let direction = if key.code == KeyCode::Left { -1.0 } else { 1.0 };
                return chosen
                    .and_then(|key| self.nudge(key, direction, look))
                    .map_or(KeyOutcome::Handled, KeyOutcome::Run);
            }
            KeyCode::Tab => self.part = part + 1,
            KeyCode::Up => self.chosen = before.saturating_sub(1),
            KeyCode::Down => self.chosen = (before + 1).min(last),
            KeyCode::PageUp => self.chosen = before.saturating_sub(PAGE_ROWS),
            KeyCode::PageDown => self.chosen = (before + PAGE_ROWS).min(last),
            KeyCode::Backspace => {
                self.filter.pop();
                self.chosen = 0;
            }
            KeyCode::Char(letter) => {
                self.filter.push(letter);
                self.chosen = 0;
            }
            _ => return KeyOutcome::Ignored,
        }
        KeyOutcome::Handled
    }

    /// The input that nudges a setting. Signals, closures, colours and lists must be typed.
    fn nudge(&mut self, key: &SettingKey, direction: f64, look: &Look) -> Option<String> {
        let value = match self.nudged.take() {
            Some((nudged, value, at)) if nudged == *key && at.elapsed() < NUDGE_ROUND_TRIP => value,
            _ => look.setting(key).value.clone(),
        };
        let text = |word: &str| Value::Text(word.into());
        let new = match (key.param().kind, &value) {
            (ParamKind::Numbers(kind), Value::Numbers(numbers)) => {
                let mut numbers = numbers.clone();
                let part = self.part % numbers.len();
                numbers[part] = Number::constant(nudged_number(
                    numbers[part].as_constant()?,
                    direction,
                    [kind.low, kind.high],
                ));
                Value::Numbers(numbers)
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
        let arguments = new
            .text()
            .map_or_else(|| new.to_string(), |name| lexer::quoted(name));
        self.nudged = Some((key.clone(), new, Instant::now()));
        Some(format!(
            "{}.{}({arguments})",
            selector(&key.node),
            key.param().name
        ))
    }

    pub fn draw(&self, look: &Look, frame: &mut Frame, area: Rect) {
        let keys = self.keys(look);
        let area = panels::framed(
            &format!("{} settings: {}▏", keys.len(), self.filter),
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
                printable(&format!("{}.{}", key.node, key.param().name)).cyan(),
                printable(&setting.value.to_string()).yellow(),
                origin(setting).dim(),
            ])
        };
        let rows = keys.iter().skip(first).take(list.height.into()).map(row);
        let table = Table::new(rows, [3, 2, 2].map(Constraint::Fill))
            .row_highlight_style(Style::new().reversed());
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
            _ => key.param().help.into(),
        });
        frame.render_widget(Paragraph::new(help.unwrap_or_default()).dim(), foot);
    }
}
