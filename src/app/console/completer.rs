//! The completions at the cursor, for the prompt and for the editor.

use ratatui::crossterm::event::{KeyCode, KeyEvent};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui_textarea::{DataCursor, TextArea};

use super::colors;
use super::text::{self, MessageKind};
use crate::app::protocol::complete::{Candidate, CompletionList, complete};
use crate::app::protocol::status::WorkerStatus;
use crate::base::diagnostic::printable;

const MAX_CANDIDATES: usize = 5;
const VALUE_COLUMNS: usize = 14;

#[derive(Default)]
pub struct Completer {
    list: CompletionList,
    /// The index of the highlighted completion.
    chosen: usize,
}

impl Completer {
    pub fn close(&mut self) {
        self.list = CompletionList::default();
    }

    pub fn has_candidates(&self) -> bool {
        !self.list.candidates.is_empty()
    }

    /// Finds the completions for the text before the cursor.
    pub fn update(&mut self, area: &TextArea, status: &WorkerStatus) {
        let DataCursor(line, column) = area.cursor();
        let lines = area.lines();
        let before: String = lines[..line]
            .iter()
            .flat_map(|line| line.chars().chain(['\n']))
            .chain(lines[line].chars().take(column))
            .collect();
        self.list = complete(&before, &status.show.look, &status.names);
        self.chosen = 0;
    }

    /// Takes the keys that choose among open completions, or that close them. Returns whether this is one.
    pub fn choose(&mut self, key: KeyEvent) -> bool {
        let count = self.list.candidates.len();
        match key.code {
            _ if count == 0 || !key.modifiers.is_empty() => return false,
            KeyCode::Up => self.chosen = (self.chosen + count - 1) % count,
            KeyCode::Down => self.chosen = (self.chosen + 1) % count,
            KeyCode::Esc => self.close(),
            _ => return false,
        }
        true
    }

    /// Types the rest of the chosen completion, if there is one, and finds the next ones.
    pub fn accept(&mut self, area: &mut TextArea, status: &WorkerStatus) {
        if let Some(candidate) = self.list.candidates.get(self.chosen) {
            area.insert_str([&candidate.name[self.list.typed..], candidate.ending].concat());
        }
        self.update(area, status);
    }

    /// The completions around the chosen one, or else the help for the call that the cursor is in.
    pub fn rows(&self, columns: usize) -> Vec<Line<'static>> {
        let candidates = &self.list.candidates;
        let name_columns = candidates
            .iter()
            .map(|candidate| candidate.name.len())
            .max()
            .unwrap_or_default();
        let has_values = candidates
            .iter()
            .any(|candidate| !candidate.value.is_empty());
        let row = |(index, candidate): (usize, &Candidate)| {
            let value = if has_values {
                format!(
                    "{:VALUE_COLUMNS$.VALUE_COLUMNS$} ",
                    printable(&candidate.value)
                )
            } else {
                String::new()
            };
            let name = Span::from(format!(" {:name_columns$} ", printable(&candidate.name)))
                .fg(colors::BLUE);
            Line::from_iter([
                " ".into(),
                if index == self.chosen {
                    name.reversed()
                } else {
                    name
                },
                " ".into(),
                value.fg(colors::ORANGE),
                candidate.help.clone().dim(),
            ])
        };
        match &self.list.hint {
            Some(hint) if candidates.is_empty() => text::wrapped(
                &text::glyphs(
                    &format!("  {} is {}. {}", hint.name, hint.value, hint.help),
                    MessageKind::Quiet.style(),
                ),
                columns,
            ),
            _ => candidates
                .iter()
                .enumerate()
                .skip((self.chosen + 1).saturating_sub(MAX_CANDIDATES))
                .take(MAX_CANDIDATES)
                .map(row)
                .collect(),
        }
    }
}
