//! The context in which settings are evaluated: the clock, the feeds, and the state of signals.
//!
//! Signals are immutable, so their state lives in a [`SignalMemory`] that each frame hands to the
//! next. It is keyed by a hash of the path to a term: group, name, parameter and arguments.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Name;
use crate::base::diagnostic::Diagnostic;
use crate::base::random;
use crate::engine::look::feeds;

/// The limit on an integrated rate, so that one wild frame cannot cost a motion its precision for
/// good.
const MAX_RATE: f64 = 1e6;

/// The current values from sound, MIDI and OSC, each under the text of the signal that reads it:
/// `bass`, `cc(7)`.
pub type Feeds = BTreeMap<Name, f64>;

/// The time in seconds and in beats, and the tempo.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    pub time: f64,
    pub beat: f64,
    /// Beats in a minute.
    pub tempo: f64,
    /// Beats in a bar.
    pub meter: f64,
}

impl Clock {
    /// The clock at `time`, at the default tempo and meter.
    pub fn at(time: f64) -> Self {
        Self {
            time,
            beat: 2.0 * time,
            tempo: 120.0,
            meter: 4.0,
        }
    }
}

/// Which of an object's copies in a row, ring or grid is meant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CopyIndex {
    pub index: u32,
    pub copies: u32,
}

impl CopyIndex {
    /// An object that has no other copies.
    pub const ONLY: Self = Self {
        index: 0,
        copies: 1,
    };
}

/// Where an object is in the present shot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShotPlacement {
    /// Its size on screen, relative to that at the latest cut, or else to that in the opening view.
    pub size: f32,
    /// Its distance from the camera, in the models' units.
    pub distance: f32,
}

impl Default for ShotPlacement {
    fn default() -> Self {
        Self {
            size: 1.0,
            distance: 0.0,
        }
    }
}

/// The state that signals carry from one frame to the next.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SignalMemory {
    /// The clock's time in the frame that left this state.
    time: Option<f64>,
    /// Two numbers for each stateful term, keyed by its path and the object's copy.
    cells: Arc<BTreeMap<u64, [f64; 2]>>,
    /// The value of each stateful signal, keyed by the hash of its text. A signal that is typed
    /// alone in the console reads these.
    #[serde(skip)]
    values: Arc<BTreeMap<u64, f64>>,
}

/// The inputs that one frame gives to its signals, and the outputs that it gathers from them.
#[derive(Default)]
pub struct SignalContext {
    feeds: Arc<Feeds>,
    previous: SignalMemory,
    /// The seconds since the previous frame. They run on while the clock is paused.
    step_seconds: f64,
    /// The next frame's [`SignalMemory::cells`], so far.
    cells: RefCell<BTreeMap<u64, [f64; 2]>>,
    /// The next frame's [`SignalMemory::values`], so far.
    values: RefCell<BTreeMap<u64, f64>>,
    /// Whether this context only recalls the values of the previous frame, and is no frame of its
    /// own.
    is_looking_back: bool,
    /// The number of script steps that each closure has taken in this frame.
    closure_steps: RefCell<BTreeMap<usize, u64>>,
    /// How many times a stateful term has been updated in this frame.
    state_updates: Cell<u64>,
    /// The feeds that were read.
    pub feeds_read: RefCell<BTreeSet<Name>>,
    /// A value that has just been clamped. Whoever reads the setting turns it into a warning.
    pub(super) out_of_range: Cell<Option<f64>>,
    /// The warnings that came up in this frame.
    pub warnings: RefCell<Vec<Diagnostic>>,
}

impl SignalContext {
    pub fn new(feeds: Arc<Feeds>, previous: &SignalMemory, step_seconds: f32) -> Rc<Self> {
        Rc::new(Self {
            feeds,
            previous: previous.clone(),
            step_seconds: step_seconds.into(),
            ..Self::default()
        })
    }

    /// A context in which signals have the values that they had in the frame that left `memory`.
    pub fn looking_back(feeds: Arc<Feeds>, memory: &SignalMemory) -> Rc<Self> {
        let previous = SignalMemory {
            values: memory.values.clone(),
            ..SignalMemory::default()
        };
        Rc::new(Self {
            feeds,
            previous,
            is_looking_back: true,
            ..Self::default()
        })
    }

    /// Adds script `steps` to a closure's total for this frame, and returns that total.
    pub fn add_closure_steps(&self, closure: usize, steps: u64) -> u64 {
        let mut closure_steps = self.closure_steps.borrow_mut();
        let total = closure_steps.entry(closure).or_insert(0);
        *total += steps;
        *total
    }

    /// How many times a stateful term has been updated so far in this frame.
    pub fn state_updates(&self) -> u64 {
        self.state_updates.get()
    }

    /// Takes out the state for the next frame. `time` is the clock's time in this one.
    pub fn take_memory(&self, time: f64) -> SignalMemory {
        SignalMemory {
            time: Some(time),
            cells: self.cells.take().into(),
            values: self.values.take().into(),
        }
    }
}

/// Everything that the value of a setting can depend on: when, and for which object, it is read.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub clock: Clock,
    /// The object's size on screen, relative to the opening view.
    pub size: f32,
    pub placement: ShotPlacement,
    pub instance: CopyIndex,
    /// Collects the errors of closures.
    pub errors: &'a RefCell<Vec<Diagnostic>>,
    /// The frame's context. Outside a frame there is none: feeds are then 0, and signals keep no
    /// state.
    pub context: Option<&'a Rc<SignalContext>>,
    /// A hash of the path to the setting, and to the term in it, that is being read.
    pub path_hash: u64,
}

impl<'a> Moment<'a> {
    /// A moment outside any frame.
    pub fn new(time: f64, faults: &'a RefCell<Vec<Diagnostic>>) -> Self {
        Self {
            clock: Clock::at(time),
            size: 1.0,
            placement: ShotPlacement::default(),
            instance: CopyIndex::ONLY,
            context: None,
            path_hash: 0,
            errors: faults,
        }
    }

    /// This moment, with its path extended to a `child`, such as a parameter or an argument.
    pub fn within(self, child: usize) -> Self {
        Self {
            path_hash: random::mix(self.path_hash, child as u64),
            ..self
        }
    }

    /// This moment, with its path extended by a name.
    pub fn within_name(self, name: &str) -> Self {
        name.bytes()
            .fold(self, |moment, byte| moment.within(byte.into()))
    }

    /// Gives the frame a warning, unless it has that one already.
    pub fn warn(self, warning: Diagnostic) {
        let Some(context) = self.context else { return };
        let mut notices = context.warnings.borrow_mut();
        if !notices.contains(&warning) {
            notices.push(warning);
        }
    }

    /// The value of a feed, or 0 if there is none. The frame records that the feed was read.
    pub fn feed(self, name: &Name) -> f64 {
        let Some(context) = self.context else {
            return 0.0;
        };
        context.feeds_read.borrow_mut().insert(name.clone());
        context.feeds.get(name).copied().unwrap_or(0.0)
    }

    /// The latest value of the feed `name`, if that is a string.
    pub fn feed_text(self, name: &Name) -> Option<String> {
        feeds::current_text(&self.context?.feeds, name).map(String::from)
    }

    /// How many messages the feed `name` has had since this term was first read, if they are
    /// counted.
    pub fn messages(self, name: &Name) -> Option<f64> {
        let context = self.context?;
        let total = context.feeds.get(&feeds::counter(name)).copied();
        let at_first_reading = if context.is_looking_back {
            0.0
        } else {
            total.unwrap_or(0.0)
        };
        let [start, _] = self
            .within_name("messages")
            .remember(|before, _| before.unwrap_or([at_first_reading, 0.0]));
        total.map(|total| total - start)
    }

    /// Records and returns the `value` of a stateful signal. When looking back, returns the
    /// recorded value instead.
    pub fn record_or_recall(self, identity: u64, value: f64) -> f64 {
        let Some(context) = self.context else {
            return value;
        };
        if context.is_looking_back {
            let recorded = context.previous.values.get(&identity);
            return recorded.copied().unwrap_or(value);
        }
        context.values.borrow_mut().entry(identity).or_insert(value);
        value
    }

    fn cell_key(self) -> u64 {
        random::mix(self.path_hash, self.instance.index.into())
    }

    /// Updates this term's state, and returns the new state.
    ///
    /// `next` gets the state from the previous frame, and the seconds since. A state that is not
    /// finite is not kept.
    pub fn remember(self, next: impl FnOnce(Option<[f64; 2]>, f64) -> [f64; 2]) -> [f64; 2] {
        let Some(context) = self.context else {
            return next(None, 0.0);
        };
        let before = context.previous.cells.get(&self.cell_key()).copied();
        let now = next(before, context.step_seconds);
        context.state_updates.update(|count| count + 1);
        let is_finite = now.iter().all(|number| number.is_finite());
        let kept = if is_finite { Some(now) } else { before };
        if let Some(kept) = kept {
            context.cells.borrow_mut().insert(self.cell_key(), kept);
        }
        now
    }

    /// The integral of `rate` over time.
    ///
    /// It is rate × time, plus an offset that absorbs each change of the rate, so that the result
    /// never jumps.
    pub fn integrate(self, rate: f64) -> f64 {
        self.integrate_from(None, rate)
    }

    /// Like [`Self::integrate`], for something that stood still until it was given a rate.
    pub fn integrate_from_rest(self, rate: f64) -> f64 {
        let has_moved = self
            .context
            .is_some_and(|context| context.previous.cells.contains_key(&self.cell_key()));
        if rate == 0.0 && !has_moved {
            0.0
        } else {
            self.integrate_from(Some([0.0; 2]), rate)
        }
    }

    /// The state is the rate and the offset. `initial_state` stands in where there is none yet.
    fn integrate_from(self, initial_state: Option<[f64; 2]>, rate: f64) -> f64 {
        let rate = rate.clamp(-MAX_RATE, MAX_RATE);
        let previous_time = self.context.and_then(|context| context.previous.time);
        let [rate, offset] = self.remember(|before, _| {
            if let Some([old_rate, offset]) = before.or(initial_state)
                && let Some(time) = previous_time
            {
                [rate, offset + (old_rate - rate) * time]
            } else {
                [rate, 0.0]
            }
        });
        rate * self.clock.time + offset
    }
}
