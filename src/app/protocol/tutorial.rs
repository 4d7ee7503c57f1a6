//! `:tutorial`. Its steps are the sections of the manual's page.

use super::Reply;
use crate::base::diagnostic::{Diagnostic, Result};

const PAGE: &str = include_str!("../../../docs/tutorial.md");

/// The title, the explanation and the code of each step.
pub fn steps() -> impl Iterator<Item = (&'static str, String, &'static str)> {
    PAGE.split("\n## ").skip(1).map(|section| {
        let (title, rest) = section.split_once('\n').unwrap_or_default();
        let (prose, code) = rest.split_once("```rhai").unwrap_or((rest, ""));
        let words: Vec<&str> = prose.split_whitespace().collect();
        let explanation = words.join(" ").replace('`', "");
        (title, explanation, code.trim().trim_end_matches('`').trim())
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
    let no_such_step = || Diagnostic::error(format!("the tutorial has steps 1 to {count}"));
    let number = match argument {
        "" => *last + 1,
        _ => argument.parse().map_err(|_| no_such_step())?,
    };
    let index = number.checked_sub(1).ok_or_else(no_such_step)?;
    let (title, explanation, code) = steps().nth(index).ok_or_else(no_such_step)?;
    *last = number;
    let mut lines = vec![format!("── {number}/{count} {title} ──"), explanation];
    if number < count {
        lines.push(
            "Press Enter to run the code, Up to edit it again, and Ctrl+N for the next step."
                .into(),
        );
    }
    Ok(Reply {
        lines,
        offer: Some(code.into()),
        ..Reply::default()
    })
}
