//! The console's meters for the beat, the sound, MIDI and OSC.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

use super::panels::framed;
use crate::app::live::Status;
use crate::app::live::status_line::beats;
use crate::base::diagnostic::printable;
use crate::engine::look::Name;
use crate::engine::look::feeds::{self, BANDS};

const KEYS: &str = " F1 meters  Ctrl+T tap  Ctrl+O blackout  Ctrl+Q freeze  Ctrl+G back ";
const COLUMNS: u16 = 40;
const BAR_COLUMNS: usize = 14;

/// What the show does not read is dim.
fn meter(name: &Name, value: f64, is_read: bool) -> Line<'static> {
    let bar = "█".repeat((value.abs().min(1.0) * BAR_COLUMNS as f64).round() as usize);
    let line = Line::from_iter([
        format!("{:17.17} ", printable(name)).into(),
        format!("{bar:·<BAR_COLUMNS$}").cyan(),
        format!(" {value:.2}").into(),
    ]);
    if is_read { line } else { line.dim() }
}

pub fn draw(board: &Status, frame: &mut Frame, area: Rect) {
    let (stage, area) = (&board.stage, framed("meters", KEYS, frame, area));
    let value = |name: &Name| stage.feeds.get(name).copied().unwrap_or(0.0);
    let height = |band: u8| {
        ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][(value(&feeds::band(band)) * 7.99) as usize % 8]
    };
    let clock = stage.clock.map(|clock| {
        format!(
            "{:.1} bpm, bar {:.0} {}",
            clock.tempo,
            (clock.beat / clock.meter).floor(),
            beats(clock)
        )
    });
    let spectrum = stage
        .feeds
        .contains_key("level")
        .then(|| format!("bands {}", (0..BANDS).map(height).collect::<String>()));
    let has_meter = |name: &&Name| !name.starts_with("band(") && !feeds::is_counter(name);
    let unread = stage
        .feeds
        .keys()
        .filter(has_meter)
        .filter(|name| !stage.asked.contains(name));
    let meters = stage
        .asked
        .iter()
        .map(|name| (name, true))
        .chain(unread.map(|name| (name, false)));
    let mut lines: Vec<Line> = clock.into_iter().chain(spectrum).map(Line::from).collect();
    lines.extend(meters.map(|(name, is_read)| meter(name, value(name), is_read)));
    if stage.asked.is_empty() && stage.feeds.is_empty() {
        lines.push("Use level, cc(1) or osc(\"/x\") to listen.".dim().into());
    }
    for (x, lines) in (area.left()..area.right())
        .step_by(COLUMNS.into())
        .zip(lines.chunks(area.height.max(1).into()))
    {
        frame.render_widget(
            Paragraph::new(lines.to_vec()),
            Rect {
                x,
                width: COLUMNS.min(area.right() - x),
                ..area
            },
        );
    }
}
