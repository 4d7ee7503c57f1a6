//! When settings are read: the clock, what comes in from outside, and what signals remember.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Name;
use crate::base::diagnostic::Diagnostic;
use crate::base::random;
use crate::engine::look::feeds;

/// A rate is held to this, so that one wild frame cannot cost a motion its precision for good.
const FASTEST: f64 = 1e6;

/// The values of sound, MIDI and OSC, each under the signal that reads it: `bass`, `cc(7)`.
pub type Feeds = BTreeMap<Name, f64>;

#[derive(Clone, Copy, Debug)]
pub struct Clock {
    pub time: f64,
    pub beat: f64,
    /// Beats in a minute, and in a bar.
    pub tempo: f64,
    pub meter: f64,
}

impl Clock {
    /// At the usual tempo.
    pub fn at(time: f64) -> Self {
        Self {
            time,
            beat: 2.0 * time,
            tempo: 120.0,
            meter: 4.0,
        }
    }
}

/// One of an object's copies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance {
    pub index: u32,
    pub copies: u32,
}

impl Instance {
    pub const ONLY: Self = Self {
        index: 0,
        copies: 1,
    };
}

/// What signals carry from one frame to the next, by where they stand among the settings.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SignalMemory {
    /// That of the frame that left it.
    time: Option<f64>,
    cells: Arc<BTreeMap<u64, [f64; 2]>>,
    /// The value of each signal that remembers, by its identity. A signal that is typed alone reads these.
    #[serde(skip)]
    values: Arc<BTreeMap<u64, f64>>,
}

/// What one frame gives to its signals, and gathers from them.
#[derive(Default)]
pub struct SignalContext {
    feeds: Arc<Feeds>,
    before: SignalMemory,
    /// Seconds since then. They run on while the clock is paused.
    step: f64,
    cells: RefCell<BTreeMap<u64, [f64; 2]>>,
    values: RefCell<BTreeMap<u64, f64>>,
    /// Whether this is no frame, but a look at the values that the frame `before` had.
    is_looking_back: bool,
    /// The steps that each closure has taken.
    spent: RefCell<BTreeMap<usize, u64>>,
    /// The feeds that were read.
    pub asked: RefCell<BTreeSet<Name>>,
    /// A value that has just been held to its range, and the warnings about such values.
    pub(super) stray: Cell<Option<f64>>,
    pub notices: RefCell<Vec<Diagnostic>>,
}

impl SignalContext {
    pub fn new(feeds: Arc<Feeds>, before: &SignalMemory, step: f32) -> Rc<Self> {
        Rc::new(Self {
            feeds,
            before: before.clone(),
            step: step.into(),
            ..Self::default()
        })
    }

    /// For reading a signal as the picture has it, in the frame that left `memory`.
    pub fn looking_back(feeds: Arc<Feeds>, memory: &SignalMemory) -> Rc<Self> {
        let before = SignalMemory {
            values: memory.values.clone(),
            ..SignalMemory::default()
        };
        Rc::new(Self {
            feeds,
            before,
            is_looking_back: true,
            ..Self::default()
        })
    }

    /// Returns how many that `closure` has now taken.
    pub fn spend(&self, closure: usize, steps: u64) -> u64 {
        *self
            .spent
            .borrow_mut()
            .entry(closure)
            .and_modify(|total| *total += steps)
            .or_insert(steps)
    }

    pub fn memory(&self, time: f64) -> SignalMemory {
        SignalMemory {
            time: Some(time),
            cells: self.cells.take().into(),
            values: self.values.take().into(),
        }
    }
}

/// When, and for which object, settings are read.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub clock: Clock,
    /// The object's size on screen, relative to the opening view.
    pub size: f32,
    pub instance: Instance,
    /// Collects the errors of closures.
    pub faults: &'a RefCell<Vec<Diagnostic>>,
    /// Outside a frame there is none: feeds are then 0, and signals remember nothing.
    pub present: Option<&'a Rc<SignalContext>>,
    /// Names the setting, and the term in it, that is being read.
    pub place: u64,
}

impl<'a> Moment<'a> {
    pub fn new(time: f64, faults: &'a RefCell<Vec<Diagnostic>>) -> Self {
        Self {
            clock: Clock::at(time),
            size: 1.0,
            instance: Instance::ONLY,
            present: None,
            place: 0,
            faults,
        }
    }

    pub fn within(self, part: usize) -> Self {
        Self {
            place: random::mix(self.place, part as u64),
            ..self
        }
    }

    pub fn within_name(self, name: &str) -> Self {
        name.bytes()
            .fold(self, |moment, byte| moment.within(byte.into()))
    }

    /// Gives the frame a warning, unless it has that one already.
    pub fn warn(self, warning: Diagnostic) {
        let Some(present) = self.present else { return };
        let mut notices = present.notices.borrow_mut();
        if !notices.contains(&warning) {
            notices.push(warning);
        }
    }

    pub fn feed(self, name: &Name) -> f64 {
        let Some(present) = self.present else {
            return 0.0;
        };
        present.asked.borrow_mut().insert(name.clone());
        present.feeds.get(name).copied().unwrap_or(0.0)
    }

    /// How many messages of the feed `name` have come since this place was first read, if they are counted.
    pub fn messages(self, name: &Name) -> Option<f64> {
        let present = self.present?;
        let total = present.feeds.get(&feeds::counter(name)).copied();
        let at_first_reading = if present.is_looking_back {
            0.0
        } else {
            total.unwrap_or(0.0)
        };
        let [start, _] = self
            .within_name("messages")
            .remember(|before, _| before.unwrap_or([at_first_reading, 0.0]));
        total.map(|total| total - start)
    }

    /// Notes the `value` of a signal that remembers. When looking back, returns the picture's value instead.
    pub fn as_in_picture(self, identity: u64, value: f64) -> f64 {
        let Some(present) = self.present else {
            return value;
        };
        if present.is_looking_back {
            return present
                .before
                .values
                .get(&identity)
                .copied()
                .unwrap_or(value);
        }
        present.values.borrow_mut().entry(identity).or_insert(value);
        value
    }

    fn cell(self) -> u64 {
        random::mix(self.place, self.instance.index.into())
    }

    /// `next` gets what this place held in the last frame, and the seconds since. What is not finite is not kept.
    pub fn remember(self, next: impl FnOnce(Option<[f64; 2]>, f64) -> [f64; 2]) -> [f64; 2] {
        let Some(present) = self.present else {
            return next(None, 0.0);
        };
        let before = present.before.cells.get(&self.cell()).copied();
        let now = next(before, present.step);
        let kept = Some(now)
            .filter(|now| now.iter().all(|part| part.is_finite()))
            .or(before);
        present
            .cells
            .borrow_mut()
            .extend(kept.map(|kept| (self.cell(), kept)));
        now
    }

    /// How far something has come that moves at `rate`. That is rate × time, plus an offset that takes
    /// up each change of the rate, so that it goes on from where it is.
    pub fn travelled(self, rate: f64) -> f64 {
        self.travelled_since(None, rate)
    }

    /// The same for what stood still until it was given a rate.
    pub fn travelled_from_rest(self, rate: f64) -> f64 {
        let has_moved = self
            .present
            .is_some_and(|it| it.before.cells.contains_key(&self.cell()));
        if rate == 0.0 && !has_moved {
            0.0
        } else {
            self.travelled_since(Some([0.0; 2]), rate)
        }
    }

    fn travelled_since(self, unless_known: Option<[f64; 2]>, rate: f64) -> f64 {
        let (rate, then) = (
            rate.clamp(-FASTEST, FASTEST),
            self.present.and_then(|it| it.before.time),
        );
        let [rate, offset] = self.remember(|before, _| match (before.or(unless_known), then) {
            (Some([old, offset]), Some(then)) => [rate, offset + (old - rate) * then],
            _ => [rate, 0.0],
        });
        rate * self.clock.time + offset
    }
}
