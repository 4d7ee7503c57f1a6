//! A text that is being edited, with its cursor and its steps of undo.

use std::ops::Range;
use std::time::{Duration, Instant};

use ratatui_textarea::{CursorMove, DataCursor, TextArea};

/// Changes of one kind that follow each other within this time are one step of undo.
const STEP_PAUSE: Duration = Duration::from_millis(800);
/// The oldest steps go once all of them hold this much text.
const MAX_UNDO_BYTES: usize = 32 << 20;

/// What kind of change is made, which decides whether it joins the last step of undo.
#[derive(Clone, Copy, PartialEq)]
pub enum ChangeKind {
    Typing,
    Deleting,
    Nudging,
    /// It is always a step of its own.
    Other,
}

/// A text, and the byte offset of its cursor.
type BufferSnapshot = (String, usize);

#[derive(Default)]
pub struct TextBuffer {
    /// Only its editing is used. It cannot highlight, and it undoes one letter at a time.
    area: TextArea<'static>,
    /// The lines of `area`, joined.
    text: String,
    undo: Vec<BufferSnapshot>,
    redo: Vec<BufferSnapshot>,
    last_change: Option<(ChangeKind, Instant)>,
}

impl TextBuffer {
    pub fn new(text: &str) -> Self {
        let mut buffer = Self::default();
        buffer.restore((text.into(), 0));
        buffer
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn area(&self) -> &TextArea<'static> {
        &self.area
    }

    /// The cursor's line and its character in that line, both from 0.
    pub fn cursor(&self) -> (usize, usize) {
        let DataCursor(line, column) = self.area.cursor();
        (line, column)
    }

    /// The cursor's offset in the text, in bytes.
    pub fn offset(&self) -> usize {
        let (line, column) = self.cursor();
        let lines = self.area.lines();
        let line_start: usize = lines[..line].iter().map(|line| line.len() + 1).sum();
        line_start
            + lines[line]
                .chars()
                .take(column)
                .map(char::len_utf8)
                .sum::<usize>()
    }

    /// Moves the cursor to a byte offset.
    pub fn go_to(&mut self, offset: usize) {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let column = before
            .rsplit('\n')
            .next()
            .unwrap_or_default()
            .chars()
            .count();
        let [line, column] =
            [before.matches('\n').count(), column].map(|it| it.try_into().unwrap_or(u16::MAX));
        self.area.cancel_selection();
        self.area.move_cursor(CursorMove::Jump(line, column));
    }

    /// Lets `work` change the text or move the cursor. Returns whether the text has changed.
    pub fn change(&mut self, kind: ChangeKind, work: impl FnOnce(&mut TextArea<'static>)) -> bool {
        let offset = self.offset();
        work(&mut self.area);
        let text = self.area.lines().join("\n");
        if text == self.text {
            self.last_change = None;
            return false;
        }
        let before = std::mem::replace(&mut self.text, text);
        self.record(kind, (before, offset));
        true
    }

    /// Replaces a range of bytes. The cursor keeps its place in the rest, or stays within the new text.
    pub fn replace(&mut self, kind: ChangeKind, bytes: Range<usize>, new: &str) {
        let before = (self.text.clone(), self.offset());
        if self.text[bytes.clone()] == *new {
            return;
        }
        let cursor = if before.1 > bytes.end {
            before.1 - bytes.len() + new.len()
        } else {
            before.1.min(bytes.start + new.len())
        };
        let mut text = self.text.clone();
        text.replace_range(bytes, new);
        self.restore((text, cursor));
        self.record(kind, before);
    }

    /// Replaces the whole text, as one step. The cursor keeps its line and its column.
    pub fn replace_all(&mut self, new: &str) {
        let [line, column] =
            <[usize; 2]>::from(self.cursor()).map(|it| it.try_into().unwrap_or(u16::MAX));
        self.replace(ChangeKind::Other, 0..self.text.len(), new);
        self.area.move_cursor(CursorMove::Jump(line, column));
    }

    fn record(&mut self, kind: ChangeKind, before: BufferSnapshot) {
        let last = self.last_change.replace((kind, Instant::now()));
        let continues = last.is_some_and(|(last, at)| last == kind && at.elapsed() < STEP_PAUSE);
        if kind == ChangeKind::Other || !continues {
            self.undo.push(before);
        }
        self.redo.clear();
        while self.undo.iter().map(|(text, _)| text.len()).sum::<usize>() > MAX_UNDO_BYTES {
            self.undo.remove(0);
        }
    }

    fn restore(&mut self, (text, offset): BufferSnapshot) {
        let copied = self.area.yank_text();
        self.area = TextArea::from(text.split('\n'));
        self.area.set_max_histories(0);
        self.area.set_yank_text(copied);
        self.text = text;
        self.go_to(offset);
    }

    pub fn undo(&mut self) {
        if let Some(earlier) = self.undo.pop() {
            self.redo.push((self.text.clone(), self.offset()));
            self.restore(earlier);
            self.last_change = None;
        }
    }

    pub fn redo(&mut self) {
        if let Some(later) = self.redo.pop() {
            self.undo.push((self.text.clone(), self.offset()));
            self.restore(later);
        }
    }
}
