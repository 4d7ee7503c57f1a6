//! Styled text for the console: highlighting and wrapping.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthChar;

use super::colors;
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
            Self::Warning => Style::new().fg(colors::ORANGE),
            Self::Error => Style::new().fg(colors::RED),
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

/// A pasted text as it would have been typed.
pub fn as_typed(pasted: &str) -> String {
    printable_lines(&pasted.replace("\r\n", "\n").replace('\r', "\n"))
}

fn token_style(token: &Token, code: &str) -> Style {
    /// The keywords of WGSL that Rhai lacks. The two languages have the same kinds of token.
    const SHADER_KEYWORDS: [&str; 5] = ["var", "struct", "case", "default", "discard"];
    let is_called = code[token.start + token.text.len()..].starts_with('(');
    match token.kind {
        TokenKind::Comment => MessageKind::Quiet.style(),
        TokenKind::Text => Style::new().fg(colors::GREEN),
        TokenKind::Number => Style::new().fg(colors::ORANGE),
        TokenKind::Word
            if KEYWORDS.contains(&token.text) || SHADER_KEYWORDS.contains(&token.text) =>
        {
            Style::new().fg(colors::PURPLE)
        }
        TokenKind::Word if matches!(token.text, "time" | "beat" | "size") => {
            Style::new().fg(colors::ORANGE)
        }
        TokenKind::Word if is_called => Style::new().fg(colors::BLUE),
        _ => Style::new(),
    }
}

/// The lines of some code, with a glyph for each character.
pub fn highlighted(code: &str) -> Vec<Vec<Glyph>> {
    let mut lines = vec![Vec::new()];
    for token in lexer::tokens(code) {
        let style = if code.starts_with(':') {
            Style::new().bold()
        } else {
            token_style(&token, code)
        };
        for (index, part) in token.text.split('\n').enumerate() {
            if index > 0 {
                lines.push(Vec::new());
            }
            if let Some(line) = lines.last_mut() {
                line.extend(glyphs(part, style));
            }
        }
    }
    lines
}

/// Highlighted code, each line after a mark of two characters.
pub fn echo(mark: &str, code: &str) -> Vec<Vec<Glyph>> {
    let mut lines = highlighted(code);
    for (index, line) in lines.iter_mut().enumerate() {
        let prefix = match index {
            0 => glyphs(mark, Style::new().bold()),
            _ => glyphs(CONTINUATION, MessageKind::Quiet.style()),
        };
        line.splice(..0, prefix);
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

/// The glyphs of each row, at least one. A row ends after a space or before a chained call, if there is one near its end.
pub fn wrap(line: &[Glyph], columns: usize) -> Vec<Range<usize>> {
    const LONGEST_WORD: usize = 20;
    // Quoted source is cut exactly, so that the marks under it stay in place.
    let is_quote = line.iter().map(|glyph| glyph.0).take(4).eq("  | ".chars());
    let mut rows = Vec::new();
    let mut start = 0;
    let mut used = 0;
    for index in 0..line.len() {
        used += width(&line[index..=index]);
        if used > columns && index > start {
            let may_start_row =
                |&at: &usize| line[at - 1].0 == ' ' || (line[at - 1].0, line[at].0) == (')', '.');
            let mut near_end = (start + 2..=index).rev().take(LONGEST_WORD);
            let end = near_end
                .find(may_start_row)
                .filter(|_| !is_quote)
                .unwrap_or(index);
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
