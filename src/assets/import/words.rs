//! The words and numbers of the text formats.

use crate::base::diagnostic::{Diagnostic, Result};

/// Parts a line into its first word and the rest.
pub fn keyword_of(line: &str) -> (&str, &str) {
    let line = line.trim();
    line.split_once(char::is_whitespace)
        .map_or((line, &line[line.len()..]), |(keyword, rest)| {
            (keyword, rest.trim_start())
        })
}

pub fn parse_number(word: &str) -> Result<f64> {
    // Microsoft's C library writes NaN and infinity as 1.#IND, 1.#QNAN and 1.#INF.
    if word.trim_start_matches('-').starts_with("1.#") {
        return Ok(f64::NAN);
    }
    word.parse()
        .map_err(|_| match Diagnostic::error("this is not a number") {
            error if word.contains(',') => error.hint("write decimals with a point, and no commas"),
            error => error,
        })
}

/// A finite number in a colour or a texture coordinate. Exporters that follow the user's locale write
/// `0,5`. A lone `1,0,0` could also be three numbers, so it is none.
pub fn parse_paint_number(word: &str) -> Option<f32> {
    let number: f32 = word
        .parse()
        .or_else(|_| word.replacen(',', ".", 1).parse())
        .ok()?;
    number.is_finite().then_some(number)
}
