//! The input that is being typed, and what each key does to it.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui_textarea::{CursorMove, DataCursor, TextArea};

use super::history::History;
use crate::app::live::Status;
use crate::app::protocol::commands;
use crate::app::protocol::complete::{Completions, complete};
use crate::base::diagnostic::printable_lines;
use crate::script::lexer;

pub struct Prompt {
    /// Only its editing is used: it cannot highlight.
    editor: TextArea<'static>,
    history: History,
    pub completions: Completions,
    pub chosen: usize,
}

impl Prompt {
    pub fn new(history: History) -> Self {
        Self {
            editor: TextArea::default(),
            history,
            completions: Completions::default(),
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
        self.completions = Completions::default();
    }

    /// Returns the input, if the key submits it.
    pub fn press(&mut self, key: KeyEvent, board: &Status) -> Option<String> {
        let offered = std::mem::take(&mut self.completions);
        let count = offered.candidates.len();
        match (key.code, key.modifiers) {
            (KeyCode::Enter, KeyModifiers::NONE) | (KeyCode::Char('j'), KeyModifiers::CONTROL) => {
                return self.enter();
            }
            (KeyCode::Enter, _) => self.editor.insert_newline(),
            (KeyCode::Up, _) if count > 0 => {
                (self.chosen, self.completions) = ((self.chosen + count - 1) % count, offered)
            }
            (KeyCode::Down, _) if count > 0 => {
                (self.chosen, self.completions) = ((self.chosen + 1) % count, offered)
            }
            (KeyCode::Up, _) if self.cursor().0 == 0 => self
                .history
                .earlier(self.text())
                .into_iter()
                .for_each(|text| self.replace(&text)),
            (KeyCode::Down, _) if self.cursor().0 + 1 == self.editor.lines().len() => self
                .history
                .later()
                .into_iter()
                .for_each(|text| self.replace(&text)),
            (KeyCode::Esc, _) if count > 0 => {}
            (KeyCode::Esc, _) => _ = self.clear(),
            (KeyCode::Char('u'), KeyModifiers::CONTROL) => _ = self.editor.delete_line_by_head(),
            (KeyCode::Tab, _) => {
                if let Some(candidate) = offered.candidates.get(self.chosen) {
                    self.editor
                        .insert_str([&candidate.name[offered.typed..], candidate.ending].concat());
                }
                self.offer(board);
            }
            _ => {
                if self.editor.input(key) && !self.editor.is_empty() {
                    self.offer(board);
                }
            }
        }
        None
    }

    fn offer(&mut self, board: &Status) {
        let ((line, column), lines) = (self.cursor(), self.editor.lines());
        let before: String = lines[..line]
            .iter()
            .flat_map(|line| line.chars().chain(['\n']))
            .chain(lines[line].chars().take(column))
            .collect();
        (self.completions, self.chosen) = (complete(&before, &board.show.look, &board.names), 0);
    }

    pub fn replace(&mut self, text: &str) {
        self.editor = TextArea::from(text.lines());
        self.editor.move_cursor(CursorMove::Bottom);
        self.editor.move_cursor(CursorMove::End);
    }

    /// Empties the input, which stays in the history. Returns whether it held anything.
    pub fn clear(&mut self) -> bool {
        let had_text = !self.editor.is_empty();
        self.completions = Completions::default();
        self.take();
        had_text
    }

    fn take(&mut self) -> Option<String> {
        let text = self.text().trim_end().to_owned();
        self.replace("");
        Some(text)
            .filter(|text| !text.is_empty())
            .inspect(|text| self.history.add(text))
    }

    fn enter(&mut self) -> Option<String> {
        let (text, lines) = (self.text(), self.editor.lines());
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
