//! The keys in the window that switch a setting of the current sketch.

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{Look, Value};
use crate::engine::scene::sketches::{PlainValue, Sketch, SketchKind};

/// Squigglevision's redraws a second and its randomness, when a key turns it on.
const SQUIGGLE_SPEED: f64 = 8.0;
const SQUIGGLE_RANDOMNESS: f64 = 0.3;

/// A setting of a sketch that a key switches. Takes store these.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SketchToggle {
    Mobile,
    /// For a sketch on lines, it steps through the kinds of synthesis too.
    Spread,
    Squiggle,
}

/// A parameter's name, and its new value.
type Change = (&'static str, PlainValue);

impl SketchToggle {
    /// Changes the settings that are stored with `sketch`. Returns the calls that would do the same,
    /// to tell the user.
    pub(super) fn apply(self, sketch: &mut Sketch, look: &Look) -> Result<String> {
        let Some(changes) = self.changes(sketch, look) else {
            let message = format!(
                "that key is not available for {:?}, which is another kind of sketch",
                sketch.name
            );
            return Err(Diagnostic::error(message));
        };
        let mut calls = Vec::new();
        for (param, value) in changes {
            let key = sketch.key(param)?;
            if let Some(span) = &look.setting(&key).span {
                let message = format!("this call sets `{param}`, so the key cannot change it");
                return Err(Diagnostic::error(message).at(span));
            }
            calls.push(format!("{}.{param}({})", key.node, value.value()));
            sketch.settings.insert(param.into(), value);
        }
        Ok(calls.join("; "))
    }

    /// What the key changes. `None` if it is not for this kind of sketch.
    fn changes(self, sketch: &Sketch, look: &Look) -> Option<Vec<Change>> {
        let value_of = |param: &str| Some(&look.setting(&sketch.key(param).ok()?).value);
        let is_on = |param: &str| matches!(value_of(param), Some(Value::Flag(true)));
        let flag = |param: &'static str, is_on: bool| (param, PlainValue::Flag(is_on));
        let synthesis = |word: &str| ("synthesis", PlainValue::Text(word.into()));
        let is_on_lines = sketch.kind.is_on_lines();
        let changes = match self {
            Self::Mobile if is_on_lines => return None,
            Self::Mobile => vec![flag("mobile", !is_on("mobile"))],
            Self::Spread if !is_on_lines => vec![flag("spread", !is_on("spread"))],
            Self::Spread if !is_on("spread") => vec![flag("spread", true), synthesis("stamp")],
            Self::Spread => {
                let word = value_of("synthesis").and_then(Value::text);
                match (sketch.kind, word.map(|word| &**word)) {
                    (SketchKind::Lines, Some("markov")) => vec![flag("spread", false)],
                    (SketchKind::Prototype, Some("markov")) => vec![synthesis("stamp")],
                    (SketchKind::Prototype, Some("stamp")) => vec![synthesis("shuffle")],
                    _ => vec![synthesis("markov")],
                }
            }
            Self::Squiggle if !is_on_lines => return None,
            Self::Squiggle => {
                let is_still = value_of("squiggle").is_some_and(has_zero_speed);
                let speed = if is_still { SQUIGGLE_SPEED } else { 0.0 };
                vec![(
                    "squiggle",
                    PlainValue::Numbers(vec![speed, SQUIGGLE_RANDOMNESS]),
                )]
            }
        };
        Some(changes)
    }
}

fn has_zero_speed(squiggle: &Value) -> bool {
    match squiggle {
        Value::Numbers(numbers) if let [speed, _] = &numbers[..] => {
            speed.as_constant() == Some(0.0)
        }
        _ => false,
    }
}
