//! The colours of the console. Each is of middling lightness, with a contrast of at least 3.8 to 1 against both
//! black and white, so it needs no knowledge of the theme. A terminal's own cyan and yellow are often too pale on white.

use ratatui::style::Color;

pub const BLUE: Color = Color::Indexed(31);
pub const GREEN: Color = Color::Indexed(64);
pub const ORANGE: Color = Color::Indexed(166);
pub const PURPLE: Color = Color::Indexed(133);
pub const RED: Color = Color::Indexed(197);
pub const GREY: Color = Color::Indexed(244);
