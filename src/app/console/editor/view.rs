//! Draws the editor: highlighted lines, a gutter that marks the blocks, and errors under their lines.

use std::ops::Range;
use std::time::Duration;

use ratatui::Frame;
use ratatui::layout::{Position, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph};

use super::Editor;
use super::open_file::OpenFile;
use crate::app::console::colors;
use crate::app::console::text::{self, Glyph, MessageKind};
use crate::app::protocol::status::Status;
use crate::base::diagnostic::{Diagnostic, printable};
use crate::script::blocks;

const FLASH_TIME: Duration = Duration::from_millis(180);
/// The columns of a line's number, and those with the mark of its block.
const NUMBER_COLUMNS: usize = 3;
const GUTTER_COLUMNS: usize = NUMBER_COLUMNS + 2;
/// The lines that stay in view above the cursor, and the rows below it.
const SCROLL_MARGIN: usize = 2;
const EMPTY_HINT: &str = "Type some code, such as add(\"s\", ball(1)), and run it with Ctrl+R.";

/// One text, ready to be laid out.
struct MarkedText {
    lines: Vec<Vec<Glyph>>,
    /// The lines of the block under the cursor.
    current_block: Range<usize>,
    /// For each line, whether its block differs from the one that is running.
    is_edited: Vec<bool>,
    /// Each error with its line.
    errors: Vec<(usize, Diagnostic)>,
    cursor: (usize, usize),
    columns: usize,
}

/// The line that an error is on now. Other blocks may have grown since the text was run.
fn line_of(error: &Diagnostic, lines: &[String]) -> usize {
    let reported = error.line_and_column().map_or(0, |(line, _)| line - 1);
    let quoted = error.quoted_text().filter(|text| !text.trim().is_empty());
    let is_quoted =
        |&index: &usize| quoted.is_some_and(|text| printable(&lines[index]).contains(text));
    let nearest = (0..lines.len())
        .filter(is_quoted)
        .min_by_key(|index| index.abs_diff(reported));
    nearest.unwrap_or(reported.min(lines.len() - 1))
}

impl MarkedText {
    fn new(file: &OpenFile, status: &Status, columns: usize) -> Self {
        let code = file.buffer.text();
        let lines = text::highlighted(code);
        let running = file.running_text(&status.worker);
        let running_blocks: Vec<&str> = blocks::ranges(running)
            .into_iter()
            .map(|it| &running[it])
            .collect();
        let mut is_edited = vec![false; lines.len()];
        for block in blocks::ranges(code) {
            if !running_blocks.contains(&&code[block.clone()]) {
                is_edited[blocks::lines_of(code, &block)].fill(true);
            }
        }
        let name = file.source_name();
        let errors = status
            .errors
            .values()
            .flatten()
            .filter(|error| error.file() == Some(&name));
        Self {
            errors: errors
                .map(|error| (line_of(error, file.buffer.area().lines()), error.clone()))
                .collect(),
            current_block: 0..0,
            cursor: file.buffer.cursor(),
            lines,
            is_edited,
            // One column is kept free for the cursor.
            columns: columns.saturating_sub(GUTTER_COLUMNS + 1).max(1),
        }
    }

    /// Adds `style` to the glyphs between two positions, each a line and a character.
    fn restyle(&mut self, range: Range<(usize, usize)>, style: Style) {
        for (index, line) in self
            .lines
            .iter_mut()
            .enumerate()
            .take(range.end.0 + 1)
            .skip(range.start.0)
        {
            for (column, (_, own)) in line.iter_mut().enumerate() {
                if range.contains(&(index, column)) {
                    *own = own.patch(style);
                }
            }
        }
    }

    fn gutter(&self, index: usize, is_first_row: bool) -> [Span<'static>; 2] {
        let number = if is_first_row {
            ((index + 1) % 1000).to_string()
        } else {
            String::new()
        };
        let number = Span::from(format!("{number:>NUMBER_COLUMNS$}"));
        let has_error = self.errors.iter().any(|(line, _)| *line == index);
        let mark = match (self.current_block.contains(&index), self.is_edited[index]) {
            (true, true) => "┃ ".fg(colors::ORANGE),
            (true, false) => "┃ ".fg(colors::BLUE),
            (false, true) => "│ ".fg(colors::ORANGE),
            (false, false) => "  ".into(),
        };
        [
            if has_error {
                number.fg(colors::RED).bold()
            } else {
                number.dim()
            },
            mark,
        ]
    }

    /// The rows of one line and of its errors, and the cursor's column and row if it is on that line.
    fn rows_of(&self, index: usize) -> (Vec<Line<'static>>, Option<[usize; 2]>) {
        let line = &self.lines[index];
        let mut rows = Vec::new();
        let mut cursor = None;
        for row in text::wrap(line, self.columns) {
            if index == self.cursor.0 && row.start <= self.cursor.1 {
                let before = &line[row.start..self.cursor.1.min(row.end)];
                cursor = Some([GUTTER_COLUMNS + text::width(before), rows.len()]);
            }
            let gutter = self.gutter(index, rows.is_empty());
            rows.push(Line::from_iter(
                gutter.into_iter().chain(text::to_line(&line[row]).spans),
            ));
        }
        for (_, error) in self.errors.iter().filter(|(line, _)| *line == index) {
            let message = text::glyphs(
                &format!("╰ {}", error.summary()),
                MessageKind::Error.style(),
            );
            for mut row in text::wrapped(&message, self.columns) {
                row.spans.insert(0, " ".repeat(GUTTER_COLUMNS).into());
                rows.push(row);
            }
        }
        (rows, cursor)
    }

    /// The first line to show so that the cursor is in view. It is `scroll` if that will do.
    fn scrolled(&self, scroll: usize, height: usize) -> usize {
        let mut first = self.cursor.0;
        let mut rows = self.rows_of(first).0.len() + SCROLL_MARGIN.min(height / 4);
        let wanted = scroll.min(self.cursor.0.saturating_sub(SCROLL_MARGIN));
        while first > wanted {
            rows += self.rows_of(first - 1).0.len();
            if rows > height {
                break;
            }
            first -= 1;
        }
        first
    }
}

impl Editor {
    /// Draws the editor, and returns where its cursor is.
    pub fn draw(
        &mut self,
        status: &Status,
        has_focus: bool,
        frame: &mut Frame,
        area: Rect,
    ) -> Position {
        let block = Block::new()
            .borders(Borders::TOP | Borders::BOTTOM)
            .title(self.title(status));
        let block = block.title_bottom(self.footer());
        let block = block.border_style(if has_focus {
            Style::new().fg(colors::BLUE)
        } else {
            Style::new().dim()
        });
        let inner = block.inner(area);
        frame.render_widget(block, area);

        let marked = self.marked_text(status, inner.width.into());
        let height = usize::from(inner.height);
        self.page = height.saturating_sub(1).max(1);
        let file = self.file();
        file.scroll = marked.scrolled(file.scroll, height);
        let mut rows = Vec::new();
        let mut cursor = [0, 0];
        for index in (file.scroll..marked.lines.len()).take(height) {
            let (own_rows, own_cursor) = marked.rows_of(index);
            if let Some([column, row]) = own_cursor {
                cursor = [column, (rows.len() + row).min(height - 1)];
            }
            rows.extend(own_rows);
        }
        if let [only] = &mut rows[..]
            && file.buffer.text().is_empty()
        {
            only.push_span(EMPTY_HINT.dim());
        }
        frame.render_widget(Paragraph::new(rows), inner);
        Position::new(inner.x + cursor[0] as u16, inner.y + cursor[1] as u16)
    }

    fn marked_text(&self, status: &Status, columns: usize) -> MarkedText {
        let file = &self.files[self.current];
        let mut marked = MarkedText::new(file, status, columns);
        if let Some(block) = self.block() {
            marked.current_block = blocks::lines_of(file.buffer.text(), &block);
        }
        for (line, error) in marked.errors.clone() {
            let column = error.line_and_column().map_or(0, |(_, column)| column - 1);
            let in_word = |glyph: &&Glyph| glyph.0.is_alphanumeric() || glyph.0 == '_';
            let length = marked.lines[line]
                .iter()
                .skip(column)
                .take_while(in_word)
                .count()
                .max(1);
            marked.restyle(
                (line, column)..(line, column + length),
                Style::new().fg(colors::RED).underlined(),
            );
        }
        if let Some((start, end)) = file.buffer.area().selection_range() {
            marked.restyle(start..end, Style::new().reversed());
        }
        if let Some((lines, _)) = self
            .flash
            .as_ref()
            .filter(|(_, at)| at.elapsed() < FLASH_TIME)
        {
            marked.restyle((lines.start, 0)..(lines.end, 0), Style::new().reversed());
        }
        marked
    }

    /// The names of the files, with the current one in bold.
    fn title(&self, status: &Status) -> Line<'static> {
        let current = &self.files[self.current];
        let paths = status.worker.editable_files.iter().map(Some).chain([None]);
        let mut title = Line::default();
        for path in paths {
            let name = path
                .and_then(|path| path.file_name())
                .map_or("scratch".into(), |it| it.to_string_lossy());
            let is_unsaved = |file: &OpenFile| file.path.as_ref() == path && file.is_unsaved();
            let mark = if path.is_some() && self.files.iter().any(is_unsaved) {
                "*"
            } else {
                ""
            };
            let tab = Span::from(format!(" {}{mark} ", printable(&name)));
            title.push_span(if path == current.path.as_ref() {
                tab.reset().bold()
            } else {
                tab.reset().dim()
            });
        }
        title
    }

    fn footer(&self) -> Line<'static> {
        let file = &self.files[self.current];
        match &self.search {
            Some(search) => {
                let is_found = file
                    .buffer
                    .text()
                    .to_ascii_lowercase()
                    .contains(&search.query.to_ascii_lowercase());
                let advice = if is_found {
                    "Enter next  Esc close "
                } else {
                    "not found "
                };
                Line::from_iter([
                    format!(" find: {}▏ ", printable(&search.query))
                        .reset()
                        .bold(),
                    advice.reset().dim(),
                ])
            }
            None if file.has_conflict() => {
                " Changed outside too. ^S saves this and keeps a copy of that. ^L loads that. "
                    .reset()
                    .fg(colors::ORANGE)
                    .into()
            }
            None => Line::default(),
        }
    }
}
