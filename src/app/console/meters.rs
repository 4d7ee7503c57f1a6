//! The console's meters for the beat, the sound, MIDI and OSC.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

use super::colors;
use super::panels::framed;
use crate::app::protocol::status::RenderStatus;
use crate::app::protocol::status_line::beats;
use crate::base::diagnostic::printable;
use crate::engine::look::feeds::BANDS;
use crate::engine::look::{Name, feeds};

const KEYS: &str = " F1 meters  Ctrl+T tap  Ctrl+O blackout  Ctrl+Q freeze  Ctrl+G back ";
const COLUMNS: u16 = 40;
const BAR_COLUMNS: usize = 14;

/// One feed's name, bar and value. It is dim if the show does not read the feed.
pub fn meter(name: &Name, value: f64, is_read: bool) -> Line<'static> {
    let bar = "█".repeat((value.abs().min(1.0) * BAR_COLUMNS as f64).round() as usize);
    let line = Line::from_iter([
        format!("{:17.17} ", printable(name)).into(),
        format!("{bar:·<BAR_COLUMNS$}").fg(colors::BLUE),
        format!(" {value:.2}").into(),
    ]);
    if is_read { line } else { line.dim() }
}

/// The tempo, the spectrum and a meter for each feed. Those that the show reads come first.
fn rows(status: &RenderStatus) -> Vec<Line<'static>> {
    const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let value = |name: &Name| status.feeds.get(name).copied().unwrap_or(0.0);
    let mut rows = Vec::new();
    if let Some(clock) = status.clock {
        let bar = (clock.beat / clock.meter).floor();
        rows.push(format!("{:.1} bpm, bar {bar:.0} {}", clock.tempo, beats(clock)).into());
    }
    if status.feeds.contains_key("level") {
        let level = |band: u8| LEVELS[(value(&feeds::band(band)) * 7.99) as usize % 8];
        let spectrum: String = (0..BANDS).map(level).collect();
        rows.push(format!("bands {spectrum}").into());
    }
    for name in &status.feeds_read {
        rows.push(meter(name, value(name), true));
    }
    for name in status.feeds.keys() {
        let has_meter =
            !name.starts_with("band(") && !name.contains(")=") && !feeds::is_counter(name);
        if has_meter && !status.feeds_read.contains(name) {
            rows.push(meter(name, value(name), false));
        }
    }
    if status.feeds_read.is_empty() && status.feeds.is_empty() {
        rows.push("Use level, cc(1) or osc(\"/x\") to listen.".dim().into());
    }
    rows
}

/// Draws the meters, in as many columns as fit.
pub fn draw(status: &RenderStatus, frame: &mut Frame, area: Rect) {
    let area = framed("meters", KEYS, frame, area);
    let rows = rows(status);
    let lefts = (area.left()..area.right()).step_by(COLUMNS.into());
    for (x, column) in lefts.zip(rows.chunks(area.height.max(1).into())) {
        let width = COLUMNS.min(area.right() - x);
        frame.render_widget(Paragraph::new(column.to_vec()), Rect { x, width, ..area });
    }
}
