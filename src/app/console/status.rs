//! The status line: the clock, the frame rate and the latest news.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::widgets::Paragraph;

use super::text::Tone;
use crate::app::live::Status;
use crate::app::live::status_line::{has_trouble, status_line};
use crate::base::diagnostic::printable;

pub fn draw(board: &Status, frame: &mut Frame, area: Rect) {
    let style = if has_trouble(board) {
        Tone::Error.style()
    } else {
        Style::new()
    };
    frame.render_widget(
        Paragraph::new(printable(&status_line(board))).style(style.reversed()),
        area,
    );
}
