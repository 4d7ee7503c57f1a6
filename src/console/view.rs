//! Lays the console out: picture, log, standing errors, completions, prompt and status line.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::complete::Candidate;
use super::prompt::Prompt;
use super::text::{self, Tone};
use super::{Console, meters, panels};
use crate::diagnostic::printable;
use crate::live::{Board, Cell, Cells, Panel};
use crate::look::Choice;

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
    let offers = completion_rows(&console.prompt, columns);
    let [troubles_high, offers_high, input_high] =
        [&troubles, &offers, &input].map(|rows| Constraint::Length(rows.len() as u16));
    let [mut log_area, troubles_area, offers_area, input_area, status_area] = Layout::vertical([
        Constraint::Fill(1),
        troubles_high,
        offers_high,
        input_high,
        Constraint::Length(1),
    ])
    .areas(area);
    if let Some(panel) = board.panel {
        let height = log_area.height.saturating_sub(ROWS_UNDER_PANEL).min(MOST_PANEL_ROWS);
        let panel_area = Rect { height, ..log_area };
        match panel {
            Panel::Line => panels::draw_line(&board, frame, panel_area),
            Panel::Meters => meters::draw(&board, frame, panel_area),
            Panel::Charts => panels::draw_charts(&board, frame, panel_area),
            Panel::Settings => console.browser.draw(&board.show.look, frame, panel_area),
        }
        log_area = Rect { y: log_area.y + height, height: log_area.height - height, ..log_area };
    }
    let has_room = board.panel.is_none() || log_area.height > 2 * ROWS_UNDER_PICTURE;
    let picture_rows = if board.panel.is_some() && has_room {
        log_area.height - ROWS_UNDER_PANEL
    } else {
        area.height.saturating_sub(ROWS_UNDER_PICTURE)
    };
    console.hub.board().room = [area.width, picture_rows];
    if let Some(cells) = board.cells.as_ref().filter(|_| has_room) {
        let shown = picture_rows.min(log_area.height.saturating_sub(console.latest_rows(columns)));
        draw_cells(cells, frame, Rect { height: shown, ..log_area });
        log_area = Rect { y: log_area.y + shown, height: log_area.height - shown, ..log_area };
    }
    draw_log(console, frame, log_area);
    for (rows, area) in [(troubles, troubles_area), (offers, offers_area), (input, input_area)] {
        frame.render_widget(Paragraph::new(rows), area);
    }
    draw_status(&board, frame, status_area);
    frame.set_cursor_position((input_area.x + cursor[0], input_area.y + cursor[1]));
}

impl Console<'_> {
    /// The rows that the answer to the last input needs, so that a picture can make room for it.
    fn latest_rows(&self, columns: usize) -> u16 {
        let is_answer = |line: &&Vec<text::Glyph>| !line.first().is_some_and(|glyph| "»«".contains(glyph.0));
        let rows: usize =
            self.log.iter().rev().take_while(is_answer).map(|line| text::wrap(line, columns).len()).sum();
        if self.scroll > 0 { u16::MAX } else { u16::try_from(rows).unwrap_or(u16::MAX) }
    }
}

fn draw_log(console: &mut Console, frame: &mut Frame, area: Rect) {
    let height = usize::from(area.height);
    let newest_first =
        console.log.iter().rev().flat_map(|line| text::wrapped(line, area.width.into()).into_iter().rev());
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
    let (cursor_line, cursor_glyph) = (prompt.cursor().0, prompt.cursor().1 + text::PROMPT.chars().count());
    let (mut rows, mut cursor) = (Vec::new(), [0, 0]);
    for (index, line) in text::echo(text::PROMPT, &prompt.text()).iter().enumerate() {
        // One column is kept free for the cursor.
        for row in text::wrap(line, columns.saturating_sub(1)) {
            if index == cursor_line && row.start <= cursor_glyph {
                cursor = [text::width(&line[row.start..cursor_glyph.min(row.end)]), rows.len()];
            }
            rows.push(text::to_line(&line[row]));
        }
    }
    let first = (cursor[1] + 1).saturating_sub(most);
    (rows.into_iter().skip(first).take(most).collect(), [cursor[0] as u16, (cursor[1] - first) as u16])
}

fn completion_rows(prompt: &Prompt, columns: usize) -> Vec<Line<'static>> {
    let candidates = &prompt.completions.candidates;
    let name_columns = candidates.iter().map(|candidate| candidate.name.len()).max().unwrap_or_default();
    let has_values = candidates.iter().any(|candidate| !candidate.value.is_empty());
    let row = |(index, candidate): (usize, &Candidate)| {
        let value = if has_values {
            format!("{:VALUE_COLUMNS$.VALUE_COLUMNS$} ", printable(&candidate.value))
        } else {
            String::new()
        };
        let name = Span::from(format!(" {:name_columns$} ", printable(&candidate.name))).cyan();
        Line::from_iter([
            " ".into(),
            if index == prompt.chosen { name.reversed() } else { name },
            " ".into(),
            value.yellow(),
            candidate.help.clone().dim(),
        ])
    };
    match &prompt.completions.hint {
        Some(hint) if candidates.is_empty() => text::wrapped(
            &text::glyphs(&format!("  {} is {}. {}", hint.name, hint.value, hint.help), Tone::Quiet.style()),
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

fn clock(board: &Board) -> String {
    let remarks = [
        board.is_paused.then(|| " paused".into()),
        (board.frames_behind > 0).then(|| format!(", {} frames back", board.frames_behind)),
        (board.speed != 1.0).then(|| format!(" ×{}", board.speed)),
        board.is_recording.then(|| " ● recording".into()),
    ];
    let digits = if board.frames_behind > 0 || board.findings.is_some() { 2 } else { 1 };
    format!("{:.digits$} s{}", board.time, remarks.into_iter().flatten().collect::<String>())
}

fn has_trouble(board: &Board) -> bool {
    board.troubles.values().any(|errors| !errors.is_empty())
}

/// For `:status`.
pub fn status(board: &Board) -> String {
    let troubles = board.troubles.values().flatten().map(|error| format!("\n{error}"));
    format!("{} │ frame {}{}", status_line(board).trim(), board.stage.frames, troubles.collect::<String>())
}

fn status_line(board: &Board) -> String {
    let news = match &board.last_reload {
        _ if let Some(step) = &board.progress => step.to_string(),
        _ if board.is_loading => "loading".into(),
        _ if has_trouble(board) => "showing the last good picture".into(),
        Some(reload) => format!(
            "reloaded {} in {} ms, {} s ago",
            reload.files,
            reload.took.as_millis(),
            reload.at.elapsed().as_secs()
        ),
        None => "no reload yet".into(),
    };
    let (milliseconds, rate) =
        (board.frame_time.as_secs_f32() * 1e3, 1.0 / board.frame_interval.as_secs_f32().max(1e-3));
    let (clock, method) =
        (clock(board), board.method.map_or(String::new(), |method| format!(" by {}", method.word())));
    let beats = board.stage.clock.map_or(String::new(), |clock| format!(" {}", meters::beats(clock)));
    let remarks: String = board.stage.remarks.iter().map(|remark| format!(" {remark} │")).collect();
    format!(
        " {:.16} │ {clock}{beats} │{remarks} {milliseconds:.1} ms, {rate:.0} fps{method} │ {news}",
        board.name
    )
}

fn draw_status(board: &Board, frame: &mut Frame, area: Rect) {
    let style = if has_trouble(board) { Tone::Error.style() } else { Style::new() };
    frame.render_widget(Paragraph::new(printable(&status_line(board))).style(style.reversed()), area);
}

fn draw_cells(cells: &Cells, frame: &mut Frame, area: Rect) {
    let has_true_color =
        std::env::var("COLORTERM").is_ok_and(|depth| depth == "truecolor" || depth == "24bit");
    let color = |rgb @ [red, green, blue]: [u8; 3]| {
        if has_true_color { Color::Rgb(red, green, blue) } else { Color::Indexed(nearest_indexed(rgb)) }
    };
    for (row, y) in cells.cells.chunks(cells.columns).zip(area.top()..area.bottom()) {
        for (cell @ Cell { ink, background, .. }, x) in row.iter().zip(area.left()..area.right()) {
            frame.buffer_mut()[(x, y)].set_char(cell.symbol()).set_fg(color(*ink)).set_bg(color(*background));
        }
    }
}

/// In xterm's 256 colours: 24 greys from 232 on, and a cube of six levels from 16 on.
fn nearest_indexed(rgb: [u8; 3]) -> u8 {
    /// Colours whose parts differ by less than this are nearer to a grey than to the coarse cube.
    const GREYISH: u8 = 28;
    let (low, high) = (rgb.into_iter().min().unwrap_or(0), rgb.into_iter().max().unwrap_or(0));
    let [red, green, blue] = rgb.map(|part| if part < 115 { u8::from(part >= 48) } else { (part - 35) / 40 });
    match low.midpoint(high) {
        grey @ 3..=242 if high - low < GREYISH => 232 + (grey - 3) / 10,
        _ => 16 + 36 * red + 6 * green + blue,
    }
}
