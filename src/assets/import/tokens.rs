//! Parses the keywords and numbers of the text formats.

use crate::base::diagnostic::{Diagnostic, Result};

/// Splits a line into its first word and the rest. Both are slices of `line`, even when empty, so
/// a diagnostic can point at them.
pub fn split_keyword(line: &str) -> (&str, &str) {
    let line = line.trim();
    match line.split_once(char::is_whitespace) {
        Some((keyword, rest)) => (keyword, rest.trim_start()),
        None => (line, &line[line.len()..]),
    }
}

/// Parses a number, which may be infinite or NaN.
pub fn parse_number(word: &str) -> Result<f64> {
    // Microsoft's C library writes NaN and infinity as 1.#IND, 1.#QNAN and 1.#INF.
    if word.trim_start_matches('-').starts_with("1.#") {
        return Ok(f64::NAN);
    }
    if let Ok(number) = word.parse() {
        return Ok(number);
    }
    let error = Diagnostic::error("this is not a number");
    if word.contains(',') {
        return Err(error.hint("write decimals with a point, and no commas"));
    }
    Err(error)
}

/// Parses a finite number in a colour or a UV, where a decimal comma is accepted.
///
/// Exporters that follow the user's locale write `0,5`. A word such as `1,0,0` could also be three
/// numbers, so it is refused.
pub fn parse_lenient_number(word: &str) -> Option<f32> {
    let number: f32 = word
        .parse()
        .or_else(|_| word.replacen(',', ".", 1).parse())
        .ok()?;
    number.is_finite().then_some(number)
}
