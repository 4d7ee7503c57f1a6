//! The status line: the clock, the frame rate and the latest news.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::widgets::Paragraph;

use super::meters;
use super::text::Tone;
use crate::diagnostic::printable;
use crate::live::Board;
use crate::look::Choice;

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
    let rate = if board.is_at_rest { "at rest".into() } else { format!("{rate:.0} fps") };
    format!(" {:.16} │ {clock}{beats} │{remarks} {milliseconds:.1} ms, {rate}{method} │ {news}", board.name)
}

pub fn draw(board: &Board, frame: &mut Frame, area: Rect) {
    let style = if has_trouble(board) { Tone::Error.style() } else { Style::new() };
    frame.render_widget(Paragraph::new(printable(&status_line(board))).style(style.reversed()), area);
}
