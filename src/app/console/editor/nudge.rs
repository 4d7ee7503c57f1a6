//! Nudges the number or the colour that is written at the cursor.

use std::ops::Range;

use csscolorparser::Color;

use crate::script::lexer::{self, Token, TokenKind};

/// One step of a colour's hue in degrees, and one of its lightness.
const HUE_STEP: f32 = 10.0;
const LIGHTNESS_STEP: f32 = 0.04;
/// A colour with less saturation is a grey, which has no hue to turn.
const MIN_SATURATION: f32 = 0.03;

#[derive(Clone, Copy)]
pub struct Nudge {
    /// Negative steps lower the number.
    pub steps: i64,
    /// Whether Shift is held.
    pub is_shifted: bool,
}

/// A change to a range of bytes in one line.
#[derive(Debug, PartialEq)]
pub struct LineEdit {
    pub bytes: Range<usize>,
    pub text: String,
}

impl Nudge {
    /// The change to `line`, if a number or a colour touches the byte offset `cursor`.
    pub fn edit(self, line: &str, cursor: usize) -> Option<LineEdit> {
        let tokens: Vec<Token> = lexer::code_tokens(line).collect();
        let edit_at = |index: usize| match tokens[index].kind {
            TokenKind::Number => self.number(&tokens[..index], tokens[index]),
            TokenKind::Text => self.color(tokens[index]),
            _ => None,
        };
        let touches = |edit: &LineEdit| (edit.bytes.start..=edit.bytes.end).contains(&cursor);
        (0..tokens.len()).filter_map(edit_at).find(touches)
    }

    /// A step is one unit of the last digit, so `0.50` moves ten times as finely as `0.5`.
    fn number(self, before: &[Token], token: Token) -> Option<LineEdit> {
        let (whole, fraction) = token.text.split_once('.').unwrap_or((token.text, ""));
        let magnitude: i64 = [whole, fraction].concat().parse().ok()?;
        let ends_operand = |token: &Token| token.kind != TokenKind::Symbol || token.nesting() < 0;
        let minus = before
            .last()
            .filter(|last| last.text == "-" && last.end() == token.start);
        let is_negative = minus.is_some() && !before.iter().nth_back(1).is_some_and(ends_operand);

        let steps = if self.is_shifted {
            10 * self.steps
        } else {
            self.steps
        };
        let units = if is_negative { -magnitude } else { magnitude }.checked_add(steps)?;
        let mut text = format!(
            "{:0width$}",
            units.unsigned_abs(),
            width = fraction.len() + 1
        );
        if !fraction.is_empty() {
            text.insert(text.len() - fraction.len(), '.');
        }
        if units < 0 {
            // Two minus signs in a row would be another operator.
            text.insert_str(
                0,
                if minus.is_some() && !is_negative {
                    " -"
                } else {
                    "-"
                },
            );
        }
        Some(LineEdit {
            bytes: token.start - usize::from(is_negative)..token.end(),
            text,
        })
    }

    fn color(self, token: Token) -> Option<LineEdit> {
        let css = token.text.strip_prefix('"')?.strip_suffix('"')?;
        // The parser also takes bare digits, and so a name such as "face".
        if css.chars().all(|it| it.is_ascii_hexdigit()) {
            return None;
        }
        let [mut hue, saturation, mut lightness, alpha] = css.parse::<Color>().ok()?.to_hsla();
        if self.is_shifted || saturation < MIN_SATURATION {
            lightness = (lightness + LIGHTNESS_STEP * self.steps as f32).clamp(0.0, 1.0);
        } else {
            hue += HUE_STEP * self.steps as f32;
        }
        Some(LineEdit {
            bytes: token.start..token.end(),
            text: format!(
                "\"{}\"",
                Color::from_hsla(hue, saturation, lightness, alpha).to_css_hex()
            ),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The cursor is at the bar.
    fn nudged(line: &str, steps: i64, is_shifted: bool) -> Option<String> {
        let cursor = line.find('|').unwrap();
        let mut line = line.replace('|', "");
        let edit = Nudge { steps, is_shifted }.edit(&line, cursor)?;
        line.replace_range(edit.bytes, &edit.text);
        Some(line)
    }

    #[test]
    fn a_number_moves_by_its_last_digit_and_through_zero() {
        for (line, steps, expected) in [
            ("f(1, |9)", 1, "f(1, 10)"),
            ("f(0.50|)", -1, "f(0.49)"),
            ("f(0.|1)", -3, "f(-0.2)"),
            ("f(|-1)", 2, "f(1)"),
            ("a-|1", 1, "a-2"),
            ("a-|0", -1, "a- -1"),
            ("é(0..|8)", 1, "é(0..9)"),
        ] {
            assert_eq!(nudged(line, steps, false).unwrap(), expected);
        }
        assert_eq!(nudged("|2.5", 1, true).unwrap(), "3.5");
        for other in ["wi|dth(3)", "// |3", "\"fa|ce\"", "|1e3", "x|2"] {
            assert_eq!(nudged(other, 1, false), None, "{other}");
        }
    }

    #[test]
    fn a_colour_turns_its_hue_and_keeps_its_alpha() {
        assert_eq!(nudged("\"r|ed\"", 12, false).unwrap(), "\"#00ff00\"");
        assert_eq!(
            nudged("\"#ff0|00080\"", -12, false).unwrap(),
            "\"#0000ff80\""
        );
        assert_eq!(nudged("\"bl|ack\"", 5, false).unwrap(), "\"#333333\"");
    }
}
