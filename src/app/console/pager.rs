//! Shows a long text of help from its top, and scrolls it.

use ratatui::Frame;
use ratatui::crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

use super::colors;
use super::{panels, text};

const KEYS: &str = " ↑↓ PageUp PageDown scroll  Esc close ";
/// The first column of a table is no wider than this part of the pager.
const MAX_TERM_FRACTION: usize = 3;

pub struct Pager {
    title: String,
    text: String,
    /// The first row that is shown, and how many are.
    scroll: usize,
    height: usize,
}

/// The rows of one line. If two spaces part a term from its description, the description is wrapped beside the
/// term, or under it if that is long.
fn rows_of(line: &str, columns: usize) -> Vec<Line<'static>> {
    let Some((term, rest)) = line.split_once("  ").filter(|(term, _)| !term.is_empty()) else {
        return text::wrapped(&text::glyphs(line, Style::new()), columns);
    };
    let description = rest.trim_start();
    let indent = (line.len() - description.len()).min(columns / MAX_TERM_FRACTION);
    let term = text::glyphs(&format!("{term:indent$}"), Style::new().fg(colors::BLUE));
    let mut rows = text::wrapped(&text::glyphs(description, Style::new()), columns - indent);
    for row in &mut rows {
        row.spans.insert(0, " ".repeat(indent).into());
    }
    if term.len() == indent && term.last().is_some_and(|glyph| glyph.0 == ' ') {
        rows[0].spans.splice(..1, text::to_line(&term).spans);
    } else {
        rows.splice(..0, text::wrapped(&term, columns));
    }
    rows
}

impl Pager {
    pub fn new(title: &str, text: String) -> Self {
        Self {
            title: title.into(),
            text,
            scroll: 0,
            height: 1,
        }
    }

    /// Returns whether the key scrolls. Other keys go to the prompt, so one can type while reading.
    pub fn press(&mut self, key: KeyEvent) -> bool {
        let page = self.height.saturating_sub(1).max(1);
        self.scroll = match key.code {
            KeyCode::Up => self.scroll.saturating_sub(1),
            KeyCode::Down => self.scroll + 1,
            KeyCode::PageUp => self.scroll.saturating_sub(page),
            KeyCode::PageDown => self.scroll + page,
            _ => return false,
        };
        true
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect) {
        let rows: Vec<Line> = self
            .text
            .lines()
            .flat_map(|line| rows_of(line, area.width.into()))
            .collect();
        self.height = area.height.saturating_sub(2).into();
        self.scroll = self.scroll.min(rows.len().saturating_sub(self.height));
        let last = rows.len().min(self.scroll + self.height);
        let title = format!(
            "{}, lines {} to {last} of {}",
            self.title,
            self.scroll + 1,
            rows.len()
        );
        let area = panels::framed(&title, KEYS, frame, area);
        frame.render_widget(Paragraph::new(rows[self.scroll..last].to_vec()), area);
    }
}
