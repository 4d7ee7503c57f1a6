//! The input that is being typed, and what each key does to it.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui_textarea::{CursorMove, DataCursor, TextArea};

use super::history::History;
use crate::app::protocol::commands;
use crate::app::protocol::complete::{CompletionList, complete};
use crate::app::protocol::status::WorkerStatus;
use crate::base::diagnostic::printable_lines;
use crate::script::lexer;

/// The input line, with its history and its completions.
pub struct Prompt {
    /// Only its editing is used, since it cannot highlight.
    editor: TextArea<'static>,
    history: History,
    pub completions: CompletionList,
    /// The index of the highlighted completion.
    pub chosen: usize,
}

impl Prompt {
    pub fn new(history: History) -> Self {
        Self {
            editor: TextArea::default(),
            history,
            completions: CompletionList::default(),
            chosen: 0,
        }
    }

    pub fn text(&self) -> String {
        self.editor.lines().join("\n")
    }

    /// The line, and the character within it.
    pub fn cursor(&self) -> (usize, usize) {
        let DataCursor(line, column) = self.editor.cursor();
        (line, column)
    }

    pub fn paste(&mut self, pasted: &str) {
        self.editor.insert_str(printable_lines(
            &pasted.replace("\r\n", "\n").replace('\r', "\n"),
        ));
        self.completions = CompletionList::default();
    }

    /// Returns the input, if the key submits it.
    pub fn press(&mut self, key: KeyEvent, status: &WorkerStatus) -> Option<String> {
        let offered = std::mem::take(&mut self.completions);
        let count = offered.candidates.len();
        match (key.code, key.modifiers) {
            (KeyCode::Enter, KeyModifiers::NONE) | (KeyCode::Char('j'), KeyModifiers::CONTROL) => {
                return self.enter();
            }
            (KeyCode::Enter, _) => self.editor.insert_newline(),
            (KeyCode::Up, _) if count > 0 => {
                self.chosen = (self.chosen + count - 1) % count;
                self.completions = offered;
            }
            (KeyCode::Down, _) if count > 0 => {
                self.chosen = (self.chosen + 1) % count;
                self.completions = offered;
            }
            (KeyCode::Up, _) if self.cursor().0 == 0 => {
                if let Some(text) = self.history.earlier(self.text()) {
                    self.replace(&text);
                }
            }
            (KeyCode::Down, _) if self.cursor().0 + 1 == self.editor.lines().len() => {
                if let Some(text) = self.history.later() {
                    self.replace(&text);
                }
            }
            (KeyCode::Esc, _) if count > 0 => {}
            (KeyCode::Esc, _) => _ = self.clear(),
            (KeyCode::Char('u'), KeyModifiers::CONTROL) => _ = self.editor.delete_line_by_head(),
            (KeyCode::Tab, _) => {
                if let Some(candidate) = offered.candidates.get(self.chosen) {
                    self.editor
                        .insert_str([&candidate.name[offered.typed..], candidate.ending].concat());
                }
                self.update_completions(status);
            }
            _ => {
                if self.editor.input(key) && !self.editor.is_empty() {
                    self.update_completions(status);
                }
            }
        }
        None
    }

    fn update_completions(&mut self, status: &WorkerStatus) {
        let (line, column) = self.cursor();
        let lines = self.editor.lines();
        let before: String = lines[..line]
            .iter()
            .flat_map(|line| line.chars().chain(['\n']))
            .chain(lines[line].chars().take(column))
            .collect();
        self.completions = complete(&before, &status.show.look, &status.names);
        self.chosen = 0;
    }

    pub fn replace(&mut self, text: &str) {
        self.editor = TextArea::from(text.lines());
        self.editor.move_cursor(CursorMove::Bottom);
        self.editor.move_cursor(CursorMove::End);
    }

    /// Empties the input, which stays in the history. Returns whether it held anything.
    pub fn clear(&mut self) -> bool {
        let had_text = !self.editor.is_empty();
        self.completions = CompletionList::default();
        self.take();
        had_text
    }

    /// Empties the input into the history, and returns it unless it is blank.
    fn take(&mut self) -> Option<String> {
        let text = self.text().trim_end().to_owned();
        self.replace("");
        if text.is_empty() {
            return None;
        }
        self.history.add(&text);
        Some(text)
    }

    /// Submits the input if it is complete, and otherwise starts a new line.
    fn enter(&mut self) -> Option<String> {
        let text = self.text();
        let lines = self.editor.lines();
        let last = lines[lines.len() - 1].trim().to_owned();
        // A command works even below an input that was left unfinished.
        if matches!(commands::parse(&last), Some(Ok(_))) {
            return self.take().map(|_| last);
        }
        // One empty line may be part of a pasted script; a second gives up waiting.
        let has_given_up = lines.len() > 2
            && lines[lines.len() - 2..]
                .iter()
                .all(|line| line.trim().is_empty());
        if text.starts_with(':') || has_given_up || !lexer::needs_more(&text) {
            return self.take();
        }
        self.editor.insert_newline();
        None
    }
}
