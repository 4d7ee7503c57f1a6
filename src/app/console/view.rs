//! Lays the console out: keys, dashboard, panels, editor, picture, log, standing errors, completions, prompt and
//! status line.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

use super::prompt::Prompt;
use super::text::MessageKind;
use super::{Console, LEAVING_HINT, dashboard, meters, panels, picture, text};
use crate::app::protocol::status::{Panel, Status};
use crate::app::protocol::status_line::{has_errors, status_line};
use crate::base::diagnostic::printable;

/// From this many columns on, the dashboard is a sidebar.
const MIN_SIDEBAR_WIDTH: u16 = 130;
/// A lower terminal has no keys and no dashboard.
const MIN_DASHBOARD_HEIGHT: u16 = 16;
/// From this many columns on, a picture is shown beside the editor.
const MIN_SIDE_BY_SIDE_WIDTH: u16 = 130;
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
    let mut errors = error_rows(&status, console.editor.shown_source(), columns);
    errors.truncate(third);
    let completer = if console.is_editing {
        &console.editor.completer
    } else {
        &console.prompt.completer
    };
    let mut offers = completer.rows(columns);
    let has_sidebar = area.width >= MIN_SIDEBAR_WIDTH && area.height >= MIN_DASHBOARD_HEIGHT;
    let header = header_rows(console, &status, has_sidebar, area);
    if console.is_asking_to_leave {
        offers.push(Line::styled(LEAVING_HINT, MessageKind::Warning.style()));
    }

    let height_of = |rows: &[Line]| Constraint::Length(rows.len() as u16);
    let heights = [
        height_of(&header),
        Constraint::Fill(1),
        height_of(&errors),
        height_of(&offers),
        height_of(&input),
        Constraint::Length(1),
    ];
    let [
        header_area,
        mut top,
        errors_area,
        offers_area,
        input_area,
        status_area,
    ] = Layout::vertical(heights).areas(area);
    if has_sidebar {
        let widths = [
            Constraint::Fill(1),
            Constraint::Length(dashboard::SIDEBAR_COLUMNS),
        ];
        let [main, sidebar] = Layout::horizontal(widths).areas(top);
        dashboard::draw_sidebar(&status, frame, sidebar);
        top = main;
    }
    let editor_cursor = draw_main_area(console, &status, frame, top);
    frame.render_widget(Paragraph::new(header), header_area);
    frame.render_widget(Paragraph::new(errors), errors_area);
    frame.render_widget(Paragraph::new(offers), offers_area);
    frame.render_widget(Paragraph::new(input), input_area);
    draw_status_line(&status, frame, status_area);
    let prompt_cursor = Position::new(input_area.x + cursor[0], input_area.y + cursor[1]);
    frame.set_cursor_position(
        editor_cursor
            .filter(|_| console.is_editing)
            .unwrap_or(prompt_cursor),
    );
}

/// The bar of keys, and the dashboard if there is no sidebar for it.
fn header_rows(
    console: &Console,
    status: &Status,
    has_sidebar: bool,
    screen: Rect,
) -> Vec<Line<'static>> {
    if screen.height < MIN_DASHBOARD_HEIGHT {
        return Vec::new();
    }
    let keys = if console.is_editing {
        dashboard::EDITOR_KEYS
    } else {
        dashboard::PROMPT_KEYS
    };
    let mut rows = vec![dashboard::key_bar(keys, screen.width.into())];
    if !has_sidebar {
        rows.extend(dashboard::strip(status, screen.width.into()));
    }
    rows
}

/// Draws whatever is open above the log, and the log. Returns the editor's cursor, if the editor is drawn.
fn draw_main_area(
    console: &mut Console,
    status: &Status,
    frame: &mut Frame,
    area: Rect,
) -> Option<Position> {
    console.pixel_area = None;
    if let Some(picker) = &console.picker {
        picker.draw(frame, area);
        return None;
    }
    if let Some(pager) = &mut console.pager {
        pager.draw(frame, area);
        return None;
    }
    let mut rest = draw_panel(console, status, frame, area);
    let mut cursor = None;
    let mut has_room_for_picture = true;
    if console.editor.is_shown && (status.panel.is_none() || rest.height > 2 * ROWS_UNDER_PICTURE) {
        let own;
        has_room_for_picture =
            status.render.terminal_picture.is_some() && rest.width >= MIN_SIDE_BY_SIDE_WIDTH;
        [own, rest] = if has_room_for_picture {
            Layout::horizontal([Constraint::Fill(1); 2])
                .spacing(1)
                .areas(rest)
        } else {
            split_rows(rest, rest.height - rest.height / 7)
        };
        cursor = Some(console.editor.draw(status, console.is_editing, frame, own));
    }
    if has_room_for_picture {
        rest = draw_picture(console, status, frame, rest);
    }
    draw_log(console, frame, rest);
    cursor
}

/// The standing errors, wrapped. Those in the text that the editor shows take one line, since they are also shown
/// in place.
fn error_rows(status: &Status, in_editor: Option<String>, columns: usize) -> Vec<Line<'static>> {
    let mut rows = Vec::new();
    for error in status.errors.values().flatten() {
        let lines = text::styled_lines(&error.to_string(), MessageKind::Error);
        if in_editor.is_some() && error.file() == in_editor.as_deref() {
            rows.extend(lines.first().map(|line| text::to_line(line)));
            continue;
        }
        for line in lines {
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
fn draw_picture(console: &mut Console, status: &Status, frame: &mut Frame, area: Rect) -> Rect {
    let screen = frame.area();
    let has_room = status.panel.is_none() || area.height > 2 * ROWS_UNDER_PICTURE;
    let rows = match (status.panel, has_room) {
        (Some(_), true) => area.height - ROWS_UNDER_PANEL,
        (Some(_), false) => return area,
        // Beside the editor, a picture as high as the console would be cut off at its sides. Cells are twice as
        // high as wide, so this one is 3:2.
        (None, _) if console.editor.is_shown => {
            (area.width / 3).min(area.height.saturating_sub(ROWS_UNDER_PANEL))
        }
        // The picture keeps its size while the text under it grows and shrinks.
        (None, _) => screen.height.saturating_sub(area.y + ROWS_UNDER_PICTURE),
    };
    console.channels.status.set_picture_area([area.width, rows]);
    let Some(terminal_picture) = &status.render.terminal_picture else {
        return area;
    };
    let spare = area
        .height
        .saturating_sub(console.latest_rows(area.width.into()));
    let [own, rest] = split_rows(area, rows.min(spare));
    picture::draw(terminal_picture, frame, own);
    console.pixel_area = terminal_picture.pixels.is_some().then_some(own);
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
