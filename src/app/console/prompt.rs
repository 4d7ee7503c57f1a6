//! The input that is being typed, and what each key does to it.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui_textarea::{CursorMove, DataCursor, TextArea};

use super::completer::Completer;
use super::history::History;
use super::text;
use crate::app::protocol::commands;
use crate::app::protocol::status::WorkerStatus;
use crate::script::lexer;

/// The input line, with its history and its completions.
pub struct Prompt {
    /// Only its editing is used, since it cannot highlight.
    editor: TextArea<'static>,
    pub history: History,
    pub completer: Completer,
}

impl Prompt {
    pub fn new(history: History) -> Self {
        Self {
            editor: TextArea::default(),
            history,
            completer: Completer::default(),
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
        self.editor.insert_str(text::as_typed(pasted));
        self.completer.close();
    }

    /// Returns the input, if the key submits it.
    pub fn press(&mut self, key: KeyEvent, status: &WorkerStatus) -> Option<String> {
        if self.completer.choose(key) {
            return None;
        }
        if key.code == KeyCode::Tab {
            self.completer.accept(&mut self.editor, status);
            return None;
        }
        self.completer.close();
        match (key.code, key.modifiers) {
            (KeyCode::Enter, KeyModifiers::NONE) | (KeyCode::Char('j'), KeyModifiers::CONTROL) => {
                return self.enter();
            }
            (KeyCode::Enter, _) => self.editor.insert_newline(),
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
            (KeyCode::Esc, _) => _ = self.clear(),
            (KeyCode::Char('u'), KeyModifiers::CONTROL) => _ = self.editor.delete_line_by_head(),
            _ => {
                if self.editor.input(key) && !self.editor.is_empty() {
                    self.completer.update(&self.editor, status);
                }
            }
        }
        None
    }

    pub fn replace(&mut self, text: &str) {
        self.editor = TextArea::from(text.lines());
        self.editor.move_cursor(CursorMove::Bottom);
        self.editor.move_cursor(CursorMove::End);
    }

    /// Empties the input, which stays in the history. Returns whether it held anything.
    pub fn clear(&mut self) -> bool {
        let had_text = !self.editor.is_empty();
        self.completer.close();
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
