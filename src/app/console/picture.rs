//! The picture in the terminal, in the colours that the terminal has.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Color;

use crate::app::protocol::terminal_picture::TerminalPicture;

pub fn draw(cells: &TerminalPicture, frame: &mut Frame, area: Rect) {
    let has_true_color =
        std::env::var("COLORTERM").is_ok_and(|depth| depth == "truecolor" || depth == "24bit");
    let color = |rgb @ [red, green, blue]: [u8; 3]| {
        if has_true_color {
            Color::Rgb(red, green, blue)
        } else {
            Color::Indexed(nearest_indexed(rgb))
        }
    };
    for (row, y) in cells
        .cells
        .chunks(cells.columns)
        .zip(area.top()..area.bottom())
    {
        for (cell, x) in row.iter().zip(area.left()..area.right()) {
            frame.buffer_mut()[(x, y)]
                .set_char(cell.symbol())
                .set_fg(color(cell.ink))
                .set_bg(color(cell.background));
        }
    }
}

/// The nearest of xterm's 256 colours, which have 24 greys from 232 on and a cube of six levels
/// from 16 on.
fn nearest_indexed(rgb: [u8; 3]) -> u8 {
    /// Colours whose parts differ by less than this are nearer to a grey than to the coarse cube.
    const GREYISH: u8 = 28;
    let low = rgb.into_iter().min().unwrap_or(0);
    let high = rgb.into_iter().max().unwrap_or(0);
    let [red, green, blue] = rgb.map(|part| {
        if part < 115 {
            u8::from(part >= 48)
        } else {
            (part - 35) / 40
        }
    });
    match low.midpoint(high) {
        grey @ 3..=242 if high - low < GREYISH => 232 + (grey - 3) / 10,
        _ => 16 + 36 * red + 6 * green + blue,
    }
}
