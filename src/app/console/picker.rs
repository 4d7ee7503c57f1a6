//! A list that is searched as one types: the palette of commands, and the history.

use ratatui::Frame;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::{Constraint, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::widgets::{Row, Table, TableState};

use super::colors;
use super::{KeyOutcome, panels};
use crate::app::protocol::commands::COMMANDS;
use crate::app::protocol::help;
use crate::base::diagnostic::printable;
use crate::engine::look::{Group, Look};
use crate::script::{FUNCTION_HELP, lexer, presets};

const KEYS: &str = " type to search  ↑↓ choose  Enter run  Tab edit  Esc close ";
const HISTORY_KEYS: &str = " type to search  ↑↓ choose  Enter edit  Esc close ";

struct PickerEntry {
    label: String,
    help: String,
    /// What is run, or put into the prompt.
    input: String,
    /// Whether `input` can run as it is.
    is_complete: bool,
}

pub struct Picker {
    title: &'static str,
    keys: &'static str,
    entries: Vec<PickerEntry>,
    query: String,
    chosen: usize,
}

impl Picker {
    fn new(title: &'static str, keys: &'static str, entries: Vec<PickerEntry>) -> Self {
        Self {
            title,
            keys,
            entries,
            query: String::new(),
            chosen: 0,
        }
    }

    /// The cues, the commands, the presets and the calls.
    pub fn palette(look: &Look) -> Self {
        let ready = |input: String, help: &str| PickerEntry {
            label: input.clone(),
            help: help.into(),
            input,
            is_complete: true,
        };
        let mut entries = Vec::new();
        for cue in look.defined_names(Group::Cue) {
            entries.push(ready(
                format!("play({})", lexer::quoted(cue)),
                "Plays this cue.",
            ));
        }
        for command in COMMANDS {
            let is_complete = command.argument.is_empty() || command.argument.starts_with('[');
            entries.push(PickerEntry {
                label: format!("{} {}", command.name, command.argument),
                help: command.help.into(),
                input: format!("{}{}", command.name, if is_complete { "" } else { " " }),
                is_complete,
            });
        }
        for preset in presets::NAMES {
            entries.push(ready(
                format!("preset({preset:?})"),
                "Draws the whole scene in this style.",
            ));
        }
        let calls = FUNCTION_HELP
            .iter()
            .filter(|call| !call.is_method)
            .map(|call| (call.usage.into(), call.help));
        let groups = Group::ALL.map(|group| (format!("{}()", group.call()), group.help()));
        let shapes = help::shapes()
            .into_iter()
            .filter(|(usage, _)| !usage.starts_with('.'));
        for entry in groups.into_iter().chain(calls).chain(shapes) {
            entries.push(PickerEntry {
                input: format!("{}(", help::name_of(&entry)),
                label: entry.0,
                help: entry.1.into(),
                is_complete: false,
            });
        }
        Self::new("commands", KEYS, entries)
    }

    /// Earlier inputs, each once and the newest first.
    pub fn history(inputs: &[String]) -> Self {
        let mut seen = std::collections::BTreeSet::new();
        let distinct = inputs.iter().rev().filter(|input| seen.insert(*input));
        let entry = |input: &String| PickerEntry {
            label: input.clone(),
            help: String::new(),
            input: input.clone(),
            is_complete: false,
        };
        Self::new("history", HISTORY_KEYS, distinct.map(entry).collect())
    }

    /// The entries that have every word of the query. Those that have them in their labels come first.
    fn matches(&self) -> Vec<&PickerEntry> {
        let query = self.query.to_lowercase();
        let has_words = |text: &str| {
            let text = text.to_lowercase();
            query.split_whitespace().all(|word| text.contains(word))
        };
        let mut matches: Vec<&PickerEntry> = self.entries.iter().collect();
        matches.retain(|entry| has_words(&format!("{} {}", entry.label, entry.help)));
        matches.sort_by_key(|entry| !has_words(&entry.label));
        matches
    }

    pub fn press(&mut self, key: KeyEvent) -> KeyOutcome {
        let matches = self.matches();
        let is_control = key.modifiers.contains(KeyModifiers::CONTROL);
        match (key.code, matches.get(self.chosen)) {
            (KeyCode::Enter, Some(entry)) if entry.is_complete => {
                return KeyOutcome::Run(entry.input.clone());
            }
            (KeyCode::Enter | KeyCode::Tab, Some(entry)) => {
                return KeyOutcome::Leave(entry.input.clone());
            }
            (KeyCode::Enter | KeyCode::Esc, _) => return KeyOutcome::Leave(String::new()),
            (KeyCode::Char('c'), _) if is_control => return KeyOutcome::Leave(String::new()),
            (KeyCode::Up, _) => self.chosen = self.chosen.saturating_sub(1),
            (KeyCode::Down, _) => {
                self.chosen = (self.chosen + 1).min(matches.len().saturating_sub(1))
            }
            (KeyCode::Char('r'), _) if is_control => return self.press(KeyCode::Down.into()),
            (KeyCode::Backspace, _) => {
                self.query.pop();
                self.chosen = 0;
            }
            (KeyCode::Char(letter), _)
                if !is_control && !key.modifiers.contains(KeyModifiers::ALT) =>
            {
                self.query.push(letter);
                self.chosen = 0;
            }
            _ => return KeyOutcome::Ignored,
        }
        KeyOutcome::Handled
    }

    pub fn draw(&self, frame: &mut Frame, area: Rect) {
        const LABEL_COLUMNS: u16 = 26;
        let area = panels::framed(
            &format!("{}: {}▏", self.title, self.query),
            self.keys,
            frame,
            area,
        );
        let matches = self.matches();
        let widths = if matches.iter().all(|entry| entry.help.is_empty()) {
            [Constraint::Fill(1), Constraint::Length(0)]
        } else {
            [
                Constraint::Length(LABEL_COLUMNS.max(area.width / 4)),
                Constraint::Fill(1),
            ]
        };
        let row = |entry: &&PickerEntry| {
            Row::new([
                printable(&entry.label).fg(colors::BLUE),
                entry.help.clone().into(),
            ])
        };
        let table = Table::new(matches.iter().map(row), widths)
            .row_highlight_style(Style::reset().reversed());
        frame.render_stateful_widget(
            table,
            area,
            &mut TableState::new().with_selected(self.chosen),
        );
    }
}
