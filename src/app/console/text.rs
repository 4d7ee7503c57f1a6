//! Styled text for the console: highlighting and wrapping. Only the terminal's own palette is used,
//! so that it reads well on light and dark themes.

use std::ops::Range;

use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthChar;

use crate::base::diagnostic::{printable, printable_lines};
use crate::script::lexer;
use crate::script::lexer::{KEYWORDS, Token, TokenKind};

pub const PROMPT: &str = "» ";
const CONTINUATION: &str = "· ";

/// A character with its style.
pub type Glyph = (char, Style);

/// The kind of a message in the log, which decides its colour.
#[derive(Clone, Copy)]
pub enum MessageKind {
    Plain,
    Quiet,
    Warning,
    Error,
}

impl MessageKind {
    pub fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Quiet => Style::new().dim(),
            Self::Warning => Style::new().fg(Color::Yellow),
            Self::Error => Style::new().fg(Color::Red),
        }
    }
}

pub fn glyphs(text: &str, style: Style) -> Vec<Glyph> {
    printable(text).chars().map(|c| (c, style)).collect()
}

/// The lines of a message, in the colour of its kind.
pub fn styled_lines(text: &str, kind: MessageKind) -> Vec<Vec<Glyph>> {
    printable_lines(text)
        .lines()
        .map(|line| glyphs(line, kind.style()))
        .collect()
}

fn token_style(token: &Token, code: &str) -> Style {
    let is_called = code[token.start + token.text.len()..].starts_with('(');
    match token.kind {
        TokenKind::Comment => MessageKind::Quiet.style(),
        TokenKind::Text => Style::new().fg(Color::Green),
        TokenKind::Number => Style::new().fg(Color::Yellow),
        TokenKind::Word if KEYWORDS.contains(&token.text) => Style::new().fg(Color::Magenta),
        TokenKind::Word if matches!(token.text, "time" | "beat" | "size") => {
            Style::new().fg(Color::Yellow)
        }
        TokenKind::Word if is_called => Style::new().fg(Color::Cyan),
        _ => Style::new(),
    }
}

/// Highlighted code, each line after a mark of two characters.
pub fn echo(mark: &str, code: &str) -> Vec<Vec<Glyph>> {
    let mut lines = vec![glyphs(mark, Style::new().bold())];
    for token in lexer::tokens(code) {
        let style = if code.starts_with(':') {
            Style::new().bold()
        } else {
            token_style(&token, code)
        };
        for (index, part) in token.text.split('\n').enumerate() {
            if index > 0 {
                lines.push(glyphs(CONTINUATION, MessageKind::Quiet.style()));
            }
            if let Some(line) = lines.last_mut() {
                line.extend(glyphs(part, style));
            }
        }
    }
    lines
}

/// The width in columns.
pub fn width(glyphs: &[Glyph]) -> usize {
    glyphs
        .iter()
        .map(|(c, _)| c.width().unwrap_or_default())
        .sum()
}

/// The glyphs of each row, at least one. A row ends at a space if there is one near its end.
pub fn wrap(line: &[Glyph], columns: usize) -> Vec<Range<usize>> {
    const LONGEST_WORD: usize = 16;
    // Quoted source is cut exactly, so that the marks under it stay in place.
    let is_quote = line.iter().map(|glyph| glyph.0).take(4).eq("  | ".chars());
    let mut rows = Vec::new();
    let mut start = 0;
    let mut used = 0;
    for index in 0..line.len() {
        used += width(&line[index..=index]);
        if used > columns && index > start {
            let space = (start + 1..index)
                .rev()
                .take(LONGEST_WORD)
                .find(|&at| line[at].0 == ' ' && !is_quote);
            let end = space.map_or(index, |at| at + 1);
            rows.push(start..end);
            start = end;
            used = width(&line[end..=index]);
        }
    }
    rows.push(start..line.len());
    rows
}

/// Joins glyphs of the same style into spans.
pub fn to_line(glyphs: &[Glyph]) -> Line<'static> {
    glyphs
        .chunk_by(|a, b| a.1 == b.1)
        .map(|run| {
            Span::styled(
                run.iter().map(|glyph| glyph.0).collect::<String>(),
                run[0].1,
            )
        })
        .collect()
}

pub fn wrapped(line: &[Glyph], columns: usize) -> Vec<Line<'static>> {
    wrap(line, columns)
        .into_iter()
        .map(|row| to_line(&line[row]))
        .collect()
}
