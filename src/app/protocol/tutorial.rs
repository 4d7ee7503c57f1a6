//! `:tutorial`. Its steps are the sections of the manual's page.

use crate::app::protocol::Reply;
use crate::base::diagnostic::{Diagnostic, Result};

const PAGE: &str = include_str!("../../../docs/tutorial.md");

/// The title, the words and the code of each.
pub fn steps() -> impl Iterator<Item = (&'static str, String, &'static str)> {
    PAGE.split("\n## ").skip(1).map(|section| {
        let (title, rest) = section.split_once('\n').unwrap_or_default();
        let (words, code) = rest.split_once("```rhai").unwrap_or((rest, ""));
        (
            title,
            words
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
                .replace('`', ""),
            code.trim().trim_end_matches('`').trim(),
        )
    })
}

/// The step that `argument` numbers, or else the one after the `last`.
pub fn step(argument: &str, last: &mut usize) -> Result<Reply> {
    let count = steps().count();
    // The first step clears the stage, so it must not come by a key pressed once too often.
    if argument.is_empty() && *last == count {
        return Ok(Reply::line(
            "That was the last step. `:tutorial 1` starts again, and clears the stage.",
        ));
    }
    let number = if argument.is_empty() {
        Some(*last + 1)
    } else {
        argument.parse().ok()
    };
    let found =
        number.and_then(|number: usize| Some((number, steps().nth(number.checked_sub(1)?)?)));
    let (number, (title, words, code)) =
        found.ok_or_else(|| Diagnostic::error(format!("the tutorial has steps 1 to {count}")))?;
    *last = number;
    let keys = (number < count)
        .then(|| "Enter runs it. Up brings it back to be changed, and Ctrl+N goes on.".into());
    let lines = [format!("── {number}/{count} {title} ──"), words]
        .into_iter()
        .chain(keys)
        .collect();
    Ok(Reply {
        lines,
        offer: Some(code.into()),
        ..Reply::default()
    })
}
