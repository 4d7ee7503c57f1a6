//! Lays the console out: picture, log, standing errors, completions, prompt and status line.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::prompt::Prompt;
use super::text::{self, Tone};
use super::{Console, LEAVING_HINT, meters, panels, picture, status};
use crate::app::live::{Panel, Status};
use crate::app::protocol::complete::Candidate;
use crate::base::diagnostic::printable;

const MOST_CANDIDATES: usize = 5;
const VALUE_COLUMNS: usize = 14;
/// Under a picture, this many rows are kept for the text. More text covers the picture's foot.
const ROWS_UNDER_PICTURE: u16 = 6;
const ROWS_UNDER_PANEL: u16 = 4;
const MOST_PANEL_ROWS: u16 = 26;

pub fn draw(console: &mut Console, frame: &mut Frame) {
    let (area, board) = (frame.area(), console.hub.board().clone());
    let (columns, third) = (usize::from(area.width), usize::from(area.height / 3).max(1));
    let (input, cursor) = input_rows(&console.prompt, columns, third);
    let mut troubles: Vec<Line> = (board.troubles.values().flatten())
        .flat_map(|error| text::toned(&error.to_string(), Tone::Error))
        .flat_map(|line| text::wrapped(&line, columns))
        .collect();
    troubles.truncate(third);
    let mut offers = completion_rows(&console.prompt, columns);
    if console.is_asking_to_leave {
        offers.push(Line::styled(LEAVING_HINT, Tone::Warning.style()));
    }
    let [troubles_high, offers_high, input_high] =
        [&troubles, &offers, &input].map(|rows| Constraint::Length(rows.len() as u16));
    let [
        log_area,
        troubles_area,
        offers_area,
        input_area,
        status_area,
    ] = Layout::vertical([
        Constraint::Fill(1),
        troubles_high,
        offers_high,
        input_high,
        Constraint::Length(1),
    ])
    .areas(area);
    let under_panel = draw_panel(console, &board, frame, log_area);
    let log_area = draw_picture(console, &board, frame, under_panel);
    draw_log(console, frame, log_area);
    for (rows, area) in [
        (troubles, troubles_area),
        (offers, offers_area),
        (input, input_area),
    ] {
        frame.render_widget(Paragraph::new(rows), area);
    }
    status::draw(&board, frame, status_area);
    frame.set_cursor_position((input_area.x + cursor[0], input_area.y + cursor[1]));
}

/// The first `rows` of an area, and the rest.
fn parted(area: Rect, rows: u16) -> [Rect; 2] {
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

/// Returns what is left of `area`.
fn draw_panel(console: &Console, board: &Status, frame: &mut Frame, area: Rect) -> Rect {
    let Some(panel) = board.panel else {
        return area;
    };
    let [own, rest] = parted(
        area,
        area.height
            .saturating_sub(ROWS_UNDER_PANEL)
            .min(MOST_PANEL_ROWS),
    );
    match panel {
        Panel::Line => panels::draw_line(board, frame, own),
        Panel::Meters => meters::draw(board, frame, own),
        Panel::Charts => panels::draw_charts(board, frame, own),
        Panel::Settings => console.browser.draw(&board.show.look, frame, own),
    }
    rest
}

/// Tells the thread that draws how much room the next picture has. Returns what is left of `area`.
fn draw_picture(console: &Console, board: &Status, frame: &mut Frame, area: Rect) -> Rect {
    let (whole, has_room) = (
        frame.area(),
        board.panel.is_none() || area.height > 2 * ROWS_UNDER_PICTURE,
    );
    let rows = if board.panel.is_some() && has_room {
        area.height - ROWS_UNDER_PANEL
    } else {
        whole.height.saturating_sub(ROWS_UNDER_PICTURE)
    };
    console.hub.board().room = [whole.width, rows];
    let Some(cells) = board.cells.as_ref().filter(|_| has_room) else {
        return area;
    };
    let spare = area
        .height
        .saturating_sub(console.latest_rows(whole.width.into()));
    let [own, rest] = parted(area, rows.min(spare));
    picture::draw(cells, frame, own);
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

/// At most `most` rows around the cursor, and the cursor's column and row among them.
fn input_rows(prompt: &Prompt, columns: usize, most: usize) -> (Vec<Line<'static>>, [u16; 2]) {
    let (cursor_line, cursor_glyph) = (
        prompt.cursor().0,
        prompt.cursor().1 + text::PROMPT.chars().count(),
    );
    let (mut rows, mut cursor) = (Vec::new(), [0, 0]);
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
    let first = (cursor[1] + 1).saturating_sub(most);
    (
        rows.into_iter().skip(first).take(most).collect(),
        [cursor[0] as u16, (cursor[1] - first) as u16],
    )
}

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
                Tone::Quiet.style(),
            ),
            columns,
        ),
        _ => candidates
            .iter()
            .enumerate()
            .skip((prompt.chosen + 1).saturating_sub(MOST_CANDIDATES))
            .take(MOST_CANDIDATES)
            .map(row)
            .collect(),
    }
}
