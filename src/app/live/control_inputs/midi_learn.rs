//! `:learn`, which finds the MIDI control that the user moves.

use std::time::{Duration, Instant};

use crate::app::protocol::actions::KNOB;
use crate::engine::look::Name;
use crate::engine::look::feeds::MidiControl;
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
    /// A controller that may be the fine byte of another, with when it came.
    maybe_fine: Option<(MovedControl, Instant)>,
}

impl MidiLearn {
    pub fn new(code: String) -> Self {
        Self {
            code,
            maybe_fine: None,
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
