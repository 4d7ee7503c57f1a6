//! The commands that the render loop carries out, and the parsing of their arguments.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Instant;

use glam::Vec2;

use super::commands::{InspectActionKind, StageActionKind};
use super::status::Panel;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::coherence::ShortId;
use crate::script::lexer;

/// The rewind buffer holds at least this many seconds, unless its limit on frames comes first.
pub const REWIND_SECONDS: f32 = 15.0;
/// The slowest and the fastest speed of the clock.
pub const SPEED_RANGE: [f32; 2] = [1.0 / 64.0, 16.0];
/// The word that stands for the MIDI control in the code of `:learn`.
pub const KNOB: &str = "knob";
/// A longer `:step` would keep the picture waiting.
const MAX_STEP_FRAMES: isize = 600;
const PANELS: [(&str, Option<Panel>); 5] = [
    ("line", Some(Panel::Line)),
    ("charts", Some(Panel::Charts)),
    ("settings", Some(Panel::Settings)),
    ("meters", Some(Panel::Meters)),
    ("off", None),
];

/// An action of a live performance. It bypasses the worker, which may be busy.
#[derive(Clone, PartialEq)]
pub enum StageAction {
    /// A tap of the tempo, at this instant.
    Tap(Instant),
    /// Shifts the beat by so many beats.
    Nudge(f64),
    Blackout,
    Freeze,
    /// Waits for a MIDI control to move, and runs this code with it.
    Learn(String),
    /// Waits for a MIDI control to move, and lets it nudge numbers in the console from then on.
    LearnNudging,
    /// Destroys the graphics device, to rehearse its loss.
    Drill,
}

/// An action that moves through time or picks a path, in order to inspect the lines.
pub enum InspectAction {
    /// Pauses so many frames on, or back.
    Step(isize),
    /// Pauses so many seconds earlier.
    Rewind(f32),
    /// Plays so many seconds again, with the current settings.
    Replay(f32),
    Speed(f32),
    /// Multiplies the speed.
    ScaleSpeed(f32),
    LastPop,
    Pick(PathChoice),
    /// Zooms in on the picked path, or out again.
    Magnify,
}

impl InspectAction {
    pub fn goes_back_in_time(&self) -> bool {
        matches!(
            self,
            Self::Step(..0) | Self::Rewind(_) | Self::Replay(_) | Self::LastPop
        )
    }
}

/// Which brush path to pick.
pub enum PathChoice {
    Id(u64),
    Next,
    /// The path nearest to this position, in points.
    At(Vec2),
}

/// Parses a number within `range`. An empty argument gives `default`.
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
    match given {
        Some(number) if range.contains(&number) => Ok(number),
        _ => Err(Diagnostic::error(format!(
            "{argument:?} is not a number from {} to {}",
            range.start(),
            range.end()
        ))),
    }
}

pub fn parse_inspect_action(kind: InspectActionKind, argument: &str) -> Result<InspectAction> {
    let seconds = |default: f32| {
        number(
            argument.trim_end_matches(['s', ' ']),
            default,
            0.0..=4.0 * REWIND_SECONDS,
        )
    };
    Ok(match kind {
        InspectActionKind::Step => {
            InspectAction::Step(number(argument, 1, -MAX_STEP_FRAMES..=MAX_STEP_FRAMES)?)
        }
        InspectActionKind::Rewind => InspectAction::Rewind(seconds(1.0)?),
        InspectActionKind::Replay => InspectAction::Replay(seconds(2.0)?),
        InspectActionKind::Speed => {
            InspectAction::Speed(number(argument, 1.0, SPEED_RANGE[0]..=SPEED_RANGE[1])?)
        }
        InspectActionKind::Pop => InspectAction::LastPop,
        InspectActionKind::Pick if argument.is_empty() => InspectAction::Pick(PathChoice::Next),
        InspectActionKind::Pick => {
            let not_an_id = |_| Diagnostic::error(format!("{argument:?} is not the id of a path"));
            let ShortId(id) = argument.parse().map_err(not_an_id)?;
            InspectAction::Pick(PathChoice::Id(id))
        }
    })
}

pub fn parse_stage_action(kind: StageActionKind, argument: &str) -> Result<StageAction> {
    Ok(match kind {
        StageActionKind::Tap => StageAction::Tap(Instant::now()),
        StageActionKind::Nudge => StageAction::Nudge(number(argument, 0.1, -64.0..=64.0)?),
        StageActionKind::Blackout => StageAction::Blackout,
        StageActionKind::Freeze => StageAction::Freeze,
        StageActionKind::Knob => StageAction::LearnNudging,
        StageActionKind::Drill => StageAction::Drill,
        StageActionKind::Learn
            if argument.is_empty()
                || lexer::code_tokens(argument).any(|token| token.text == KNOB) =>
        {
            StageAction::Learn(argument.into())
        }
        StageActionKind::Learn => {
            return Err(Diagnostic::error(format!(
                "the code must use the word `{KNOB}` where the MIDI control goes"
            ))
            .hint(":learn brush().width(1 + 9 * knob)"));
        }
    })
}

/// Parses the argument of `:inspect`. An empty one gives the first panel.
pub fn parse_panel(word: &str) -> Result<Option<Panel>> {
    for (name, panel) in PANELS {
        if name == word || word.is_empty() {
            return Ok(panel);
        }
    }
    let names = PANELS.map(|(name, _)| name);
    Err(Diagnostic::error(format!("{word:?} must be one of {names:?}")).suggest(word, names))
}
