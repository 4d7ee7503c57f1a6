//! `:learn`, which finds the MIDI control that the user moves.

use std::time::{Duration, Instant};

use crate::app::protocol::actions::KNOB;
use crate::engine::look::feeds::MidiControl;
use crate::engine::look::{Feeds, Name};
use crate::script::lexer;

/// A 14-bit control sends its fine byte on the controller 32 above its coarse byte's (MIDI 1.0).
const FINE_OFFSET: u8 = 32;
/// How long to wait for a coarse byte, before a controller from 32 to 63 is taken for a control of
/// its own. A fader that moves slowly sends only fine bytes for a while.
const COARSE_WAIT: Duration = Duration::from_millis(400);

/// A control that has moved, and its channel from 1 to 16.
pub type MovedControl = (MidiControl, u8);

/// A `:learn` that waits for a control.
pub struct MidiLearn {
    /// What to run with the control. If it is empty, the control is only named.
    pub code: String,
    /// Whether the control is to nudge numbers in the console.
    pub is_for_nudging: bool,
    /// A controller that may be the fine byte of another, with when it came.
    maybe_fine: Option<(MovedControl, Instant)>,
}

impl MidiLearn {
    pub fn new(code: String) -> Self {
        Self {
            code,
            is_for_nudging: false,
            maybe_fine: None,
        }
    }

    pub fn for_nudging() -> Self {
        Self {
            is_for_nudging: true,
            ..Self::new(String::new())
        }
    }

    /// Takes the controls that have `moved` since the last call. Returns the feed, once that is
    /// certain.
    pub fn feed(&mut self, moved: &[MovedControl], now: Instant) -> Option<Name> {
        for &(control, channel) in moved {
            let fine_controllers = FINE_OFFSET..2 * FINE_OFFSET;
            let is_fine =
                matches!(control, MidiControl::Knob(number) if fine_controllers.contains(&number));
            if !is_fine {
                return Some(control.feed(Some(channel)));
            }
            self.maybe_fine.get_or_insert(((control, channel), now));
        }
        let ((control, channel), since) = self.maybe_fine?;
        (now - since >= COARSE_WAIT).then(|| control.feed(Some(channel)))
    }

    /// The code, with `feed` for each word `knob`.
    pub fn code_with(&self, feed: &str) -> String {
        let knobs: Vec<usize> = lexer::code_tokens(&self.code)
            .filter(|token| token.text == KNOB)
            .map(|token| token.start)
            .collect();
        let mut code = self.code.clone();
        for &start in knobs.iter().rev() {
            code.replace_range(start..start + KNOB.len(), feed);
        }
        code
    }
}

/// The control that `:knob` has learnt. Only its changes count, so it never makes a number jump.
#[derive(Default)]
pub struct NudgingKnob {
    /// Its feed, and its last position from 0 to 127.
    control: Option<(Name, Option<i64>)>,
    /// The sum of its changes.
    pub steps: i64,
}

impl NudgingKnob {
    pub fn is_learnt(&self) -> bool {
        self.control.is_some()
    }

    pub fn learn(&mut self, feed: Name) {
        self.control = Some((feed, None));
    }

    /// Takes the feeds that have changed in one frame.
    pub fn read(&mut self, values: &Feeds) {
        if let Some((feed, last)) = &mut self.control
            && let Some(value) = values.get(feed)
        {
            let position = (127.0 * value).round() as i64;
            self.steps += position - last.replace(position).unwrap_or(position);
        }
    }
}

#[test]
fn a_learnt_knob_nudges_by_its_changes_and_not_by_its_position() {
    let mut knob = NudgingKnob::default();
    knob.learn("mine".into());
    for (feed, position) in [("mine", 100), ("mine", 104), ("other", 0), ("mine", 103)] {
        knob.read(
            &[(feed.into(), f64::from(position) / 127.0)]
                .into_iter()
                .collect(),
        );
    }
    assert_eq!(knob.steps, 3);
}
