//! The arguments of the commands for the inspectors and the stage.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Instant;

use super::board::Panel;
use super::desk::KNOB;
use super::messages::{Gesture, Pick, Probe};
use super::tape::SECONDS;
use super::transport::SPEEDS;
use crate::app::protocol::commands::{Gesturing, Probing};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::script::lexer;

/// A longer step would keep the picture waiting.
const MOST_STEPS: isize = 600;
const PANELS: [(&str, Option<Panel>); 5] = [
    ("line", Some(Panel::Line)),
    ("charts", Some(Panel::Charts)),
    ("settings", Some(Panel::Settings)),
    ("meters", Some(Panel::Meters)),
    ("off", None),
];

fn number<T: FromStr + PartialOrd + Display>(
    argument: &str,
    default: T,
    range: RangeInclusive<T>,
) -> Result<T> {
    let given = if argument.is_empty() {
        Some(default)
    } else {
        argument.parse().ok()
    };
    given
        .filter(|number| range.contains(number))
        .ok_or_else(|| {
            Diagnostic::error(format!(
                "{argument:?} is not a number from {} to {}",
                range.start(),
                range.end()
            ))
        })
}

pub fn parse(kind: Probing, argument: &str) -> Result<Probe> {
    let seconds = |default: f32| {
        number(
            argument.trim_end_matches(['s', ' ']),
            default,
            0.0..=4.0 * SECONDS,
        )
    };
    Ok(match kind {
        Probing::Step => Probe::Step(number(argument, 1, -MOST_STEPS..=MOST_STEPS)?),
        Probing::Rewind => Probe::Rewind(seconds(1.0)?),
        Probing::Replay => Probe::Replay(seconds(2.0)?),
        Probing::Speed => Probe::Speed(number(argument, 1.0, SPEEDS[0]..=SPEEDS[1])?),
        Probing::Pop => Probe::LastPop,
        Probing::Pick if argument.is_empty() => Probe::Pick(Pick::Next),
        Probing::Pick => {
            Probe::Pick(Pick::Id(argument.parse().map_err(|_| {
                Diagnostic::error(format!("{argument:?} is not the id of a path"))
            })?))
        }
    })
}

pub fn gesture(kind: Gesturing, argument: &str) -> Result<Gesture> {
    Ok(match kind {
        Gesturing::Tap => Gesture::Tap(Instant::now()),
        Gesturing::Nudge => Gesture::Nudge(number(argument, 0.1, -64.0..=64.0)?),
        Gesturing::Blackout => Gesture::Blackout,
        Gesturing::Freeze => Gesture::Freeze,
        Gesturing::Drill => Gesture::Drill,
        Gesturing::Learn
            if argument.is_empty()
                || lexer::code_tokens(argument).any(|token| token.text == KNOB) =>
        {
            Gesture::Learn(argument.into())
        }
        Gesturing::Learn => {
            return Err(
                Diagnostic::error(format!("the code must have the word `{KNOB}`"))
                    .hint(":learn brush().width(1 + 9 * knob)"),
            );
        }
    })
}

pub fn panel(word: &str) -> Result<Option<Panel>> {
    let (words, found) = (
        PANELS.map(|(word, _)| word),
        PANELS
            .iter()
            .find(|(known, _)| *known == word || word.is_empty()),
    );
    found.map(|(_, panel)| *panel).ok_or_else(|| {
        Diagnostic::error(format!("{word:?} is none of {words:?}")).suggest(word, words)
    })
}
