//! Lays the console out: picture, log, standing errors, completions, prompt and status line.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::prompt::Prompt;
use super::text::MessageKind;
use super::{Console, LEAVING_HINT, meters, panels, picture, text};
use crate::app::protocol::complete::Candidate;
use crate::app::protocol::status::{Panel, Status};
use crate::app::protocol::status_line::{has_errors, status_line};
use crate::base::diagnostic::printable;

const MAX_CANDIDATES: usize = 5;
const VALUE_COLUMNS: usize = 14;
/// Under a picture, this many rows are kept for the text. More text covers the picture's foot.
const ROWS_UNDER_PICTURE: u16 = 6;
const ROWS_UNDER_PANEL: u16 = 4;
const MAX_PANEL_ROWS: u16 = 26;

pub fn draw(console: &mut Console, frame: &mut Frame) {
    let area = frame.area();
    let status = console.channels.status.snapshot();
    let columns = usize::from(area.width);
    let third = usize::from(area.height / 3).max(1);

    let (input, cursor) = input_rows(&console.prompt, columns, third);
    let mut errors = error_rows(&status, columns);
    errors.truncate(third);
    let mut offers = completion_rows(&console.prompt, columns);
    if console.is_asking_to_leave {
        offers.push(Line::styled(LEAVING_HINT, MessageKind::Warning.style()));
    }

    let height_of = |rows: &[Line]| Constraint::Length(rows.len() as u16);
    let heights = [
        Constraint::Fill(1),
        height_of(&errors),
        height_of(&offers),
        height_of(&input),
        Constraint::Length(1),
    ];
    let [top, errors_area, offers_area, input_area, status_area] =
        Layout::vertical(heights).areas(area);
    let under_panel = draw_panel(console, &status, frame, top);
    let log_area = draw_picture(console, &status, frame, under_panel);
    draw_log(console, frame, log_area);
    frame.render_widget(Paragraph::new(errors), errors_area);
    frame.render_widget(Paragraph::new(offers), offers_area);
    frame.render_widget(Paragraph::new(input), input_area);
    draw_status_line(&status, frame, status_area);
    frame.set_cursor_position((input_area.x + cursor[0], input_area.y + cursor[1]));
}

/// The standing errors, wrapped.
fn error_rows(status: &Status, columns: usize) -> Vec<Line<'static>> {
    let mut rows = Vec::new();
    for error in status.errors.values().flatten() {
        for line in text::styled_lines(&error.to_string(), MessageKind::Error) {
            rows.extend(text::wrapped(&line, columns));
        }
    }
    rows
}

fn draw_status_line(status: &Status, frame: &mut Frame, area: Rect) {
    let kind = if has_errors(status) {
        MessageKind::Error
    } else {
        MessageKind::Plain
    };
    let line = Paragraph::new(printable(&status_line(status)));
    frame.render_widget(line.style(kind.style().reversed()), area);
}

/// The first `rows` of an area, and the rest.
fn split_rows(area: Rect, rows: u16) -> [Rect; 2] {
    [
        Rect {
            height: rows,
            ..area
        },
        Rect {
            y: area.y + rows,
            height: area.height - rows,
            ..area
        },
    ]
}

/// Draws the open panel, if there is one. Returns what is left of `area`.
fn draw_panel(console: &Console, status: &Status, frame: &mut Frame, area: Rect) -> Rect {
    let Some(panel) = status.panel else {
        return area;
    };
    let [own, rest] = split_rows(
        area,
        area.height
            .saturating_sub(ROWS_UNDER_PANEL)
            .min(MAX_PANEL_ROWS),
    );
    match panel {
        Panel::Line => panels::draw_line(status, frame, own),
        Panel::Meters => meters::draw(&status.render, frame, own),
        Panel::Charts => panels::draw_charts(status, frame, own),
        Panel::Settings => console.browser.draw(&status.worker.show.look, frame, own),
    }
    rest
}

/// Draws the terminal picture, if there is one, and tells the render loop how much room the next
/// one has. Returns what is left of `area`.
fn draw_picture(console: &Console, status: &Status, frame: &mut Frame, area: Rect) -> Rect {
    let screen = frame.area();
    let has_room = status.panel.is_none() || area.height > 2 * ROWS_UNDER_PICTURE;
    let rows = if status.panel.is_some() && has_room {
        area.height - ROWS_UNDER_PANEL
    } else {
        screen.height.saturating_sub(ROWS_UNDER_PICTURE)
    };
    console
        .channels
        .status
        .set_picture_area([screen.width, rows]);
    let terminal_picture = match &status.render.terminal_picture {
        Some(terminal_picture) if has_room => terminal_picture,
        _ => return area,
    };
    let spare = area
        .height
        .saturating_sub(console.latest_rows(screen.width.into()));
    let [own, rest] = split_rows(area, rows.min(spare));
    picture::draw(terminal_picture, frame, own);
    rest
}

impl Console<'_> {
    /// The rows that the answer to the last input needs, so that a picture can make room for it.
    fn latest_rows(&self, columns: usize) -> u16 {
        let is_answer =
            |line: &&Vec<text::Glyph>| !line.first().is_some_and(|glyph| "»«".contains(glyph.0));
        let rows: usize = self
            .log
            .iter()
            .rev()
            .take_while(is_answer)
            .map(|line| text::wrap(line, columns).len())
            .sum();
        if self.scroll > 0 {
            u16::MAX
        } else {
            u16::try_from(rows).unwrap_or(u16::MAX)
        }
    }
}

fn draw_log(console: &mut Console, frame: &mut Frame, area: Rect) {
    let height = usize::from(area.height);
    let newest_first = console
        .log
        .iter()
        .rev()
        .flat_map(|line| text::wrapped(line, area.width.into()).into_iter().rev());
    let mut rows: Vec<Line> = newest_first.take(height + console.scroll).collect();
    console.scroll = console.scroll.min(rows.len().saturating_sub(height));
    console.page = height.saturating_sub(1).max(1);
    rows.drain(..console.scroll);
    rows.resize(height, Line::default());
    rows.reverse();
    frame.render_widget(Paragraph::new(rows), area);
}

/// At most `max_rows` rows of the input around the cursor, and the cursor's column and row among
/// them.
fn input_rows(prompt: &Prompt, columns: usize, max_rows: usize) -> (Vec<Line<'static>>, [u16; 2]) {
    let (cursor_line, cursor_column) = prompt.cursor();
    let cursor_glyph = cursor_column + text::PROMPT.chars().count();
    let mut rows = Vec::new();
    let mut cursor = [0, 0];
    for (index, line) in text::echo(text::PROMPT, &prompt.text()).iter().enumerate() {
        // One column is kept free for the cursor.
        for row in text::wrap(line, columns.saturating_sub(1)) {
            if index == cursor_line && row.start <= cursor_glyph {
                cursor = [
                    text::width(&line[row.start..cursor_glyph.min(row.end)]),
                    rows.len(),
                ];
            }
            rows.push(text::to_line(&line[row]));
        }
    }
    let first = (cursor[1] + 1).saturating_sub(max_rows);
    (
        rows.into_iter().skip(first).take(max_rows).collect(),
        [cursor[0] as u16, (cursor[1] - first) as u16],
    )
}

/// The completions around the chosen one, or else the help for the call that the cursor is in.
fn completion_rows(prompt: &Prompt, columns: usize) -> Vec<Line<'static>> {
    let candidates = &prompt.completions.candidates;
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
        let name = Span::from(format!(" {:name_columns$} ", printable(&candidate.name))).cyan();
        Line::from_iter([
            " ".into(),
            if index == prompt.chosen {
                name.reversed()
            } else {
                name
            },
            " ".into(),
            value.yellow(),
            candidate.help.clone().dim(),
        ])
    };
    match &prompt.completions.hint {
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
            .skip((prompt.chosen + 1).saturating_sub(MAX_CANDIDATES))
            .take(MAX_CANDIDATES)
            .map(row)
            .collect(),
    }
}
