//! The last seconds of the live picture, to go back through.
//!
//! A frame is a function of its request, its show and the state before it. So the tape keeps each request and show,
//! and only now and then a state, from which the frames after it are worked out again.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use crate::base::diagnostic::Diagnostic;
use crate::engine::inspect::{Inspection, Reading, Steadiness};
use crate::engine::look::{Name, SignalMemory};
use crate::engine::pipeline::{self, FrameMode, Request, Show, State, Timings};

/// The tape holds at least this much, or that many frames.
pub const SECONDS: f32 = 15.0;
const MOST_FRAMES: usize = 3600;
/// States are kept as closely as this many bytes allow, within these numbers.
const STATE_BYTES: usize = 128 << 20;
const FEWEST_STATES: usize = 2;
const MOST_STATES: usize = 60;

/// What frames are drawn with: one show, or two side by side.
#[derive(Clone)]
pub struct Cast {
    pub shows: Vec<Arc<Show>>,
    /// Of each, in pixels.
    pub size: [u32; 2],
}

impl PartialEq for Cast {
    fn eq(&self, other: &Self) -> bool {
        self.size == other.size
            && self
                .shows
                .iter()
                .map(Arc::as_ptr)
                .eq(other.shows.iter().map(Arc::as_ptr))
    }
}

/// One frame, worked out for each show.
#[derive(Default)]
pub struct Shot {
    pub panes: Vec<Inspection>,
    /// These are of the first.
    pub timings: Timings,
    pub faults: Vec<Diagnostic>,
    pub notices: Vec<Diagnostic>,
    pub asked: BTreeSet<Name>,
    states: Vec<State>,
}

impl Cast {
    /// A second show starts from the state of the first.
    fn shoot(&self, duty: FrameMode, request: &Request, before: &[State]) -> Shot {
        let (request, mut shot) = (
            Request {
                size: self.size,
                ..request.clone()
            },
            Shot::default(),
        );
        for (index, show) in self.shows.iter().enumerate().rev() {
            let frame = pipeline::work(
                duty,
                show,
                &request,
                before
                    .get(index)
                    .or(before.first())
                    .unwrap_or(&State::default()),
            );
            shot.panes
                .insert(0, Inspection::of_eyes(frame.views, self.size));
            shot.states.insert(0, frame.state);
            (shot.timings, shot.faults, shot.notices, shot.asked) =
                (frame.timings, frame.faults, frame.notices, frame.asked);
        }
        shot
    }
}

pub struct Entry {
    pub request: Request,
    cast: Cast,
    /// If `cast` has inputs that have since been undone: the cast without them, which a replay compares against.
    undone_to: Option<Cast>,
    /// The states before it. The first entry has them.
    before: Option<Vec<State>>,
    pub timings: Timings,
    pub reading: Option<Arc<Reading>>,
}

impl Entry {
    fn compared_cast(&self) -> &Cast {
        self.undone_to.as_ref().unwrap_or(&self.cast)
    }
}

/// Frames are known by their numbers, which last as older ones drop off.
#[derive(Default)]
pub struct RewindBuffer {
    entries: VecDeque<Entry>,
    first: usize,
    /// The frame that is shown, and the states around it as it was recorded.
    cursor: usize,
    before: Vec<State>,
    after: Vec<State>,
    pub shot: Shot,
}

impl RewindBuffer {
    /// An empty one, whose first frame has lines that start anew.
    pub fn remembering(memory: SignalMemory) -> Self {
        Self {
            after: vec![State::remembering(memory)],
            ..Self::default()
        }
    }

    /// As the frame that is shown left it.
    pub fn memory(&self) -> SignalMemory {
        self.after
            .first()
            .map(|state| state.memory().clone())
            .unwrap_or_default()
    }

    pub fn shaping_load(&self) -> usize {
        self.after.first().map_or(0, State::shaping_load)
    }

    pub fn frames(&self) -> Range<usize> {
        self.first..self.first + self.entries.len()
    }

    pub fn cursor(&self) -> usize {
        self.cursor
    }

    pub fn is_rewound(&self) -> bool {
        self.cursor + 1 < self.frames().end
    }

    pub fn entry(&self, number: usize) -> &Entry {
        &self.entries[number - self.first]
    }

    fn entry_mut(&mut self, number: usize) -> &mut Entry {
        &mut self.entries[number - self.first]
    }

    pub fn seconds(&self, frames: Range<usize>) -> f32 {
        frames.map(|number| self.entry(number).request.step).sum()
    }

    /// The frame that is `seconds` before the one that is shown, or the oldest.
    pub fn earlier(&self, seconds: f32) -> usize {
        self.before(self.cursor, seconds)
    }

    pub fn before(&self, later: usize, seconds: f32) -> usize {
        let mut left = seconds;
        let is_far_enough = |&number: &usize| {
            left -= self.entry(number + 1).request.step;
            left <= 1e-4
        };
        (self.first..later)
            .rev()
            .find(is_far_enough)
            .unwrap_or(self.first)
    }

    /// The last frame up to `number` that has its states.
    pub fn checkpoint(&self, number: usize) -> usize {
        (self.first..=number)
            .rfind(|&number| self.entry(number).before.is_some())
            .unwrap_or(self.first)
    }

    /// Adds a frame after the one that is shown, in place of any that were there.
    pub fn record(&mut self, request: Request, cast: &Cast) {
        self.entries.truncate(self.cursor + 1 - self.first);
        self.entries.push_back(Entry {
            request,
            cast: cast.clone(),
            undone_to: None,
            before: None,
            timings: Timings::default(),
            reading: None,
        });
        self.run(self.frames().end - 1);
        self.entry_mut(self.cursor).timings = self.shot.timings;
        let next_start =
            (self.first + 1..self.cursor).find(|&number| self.entry(number).before.is_some());
        let can_spare = |&start: &usize| {
            self.cursor - start >= MOST_FRAMES
                || self.seconds(start + 1..self.cursor + 1) >= SECONDS
        };
        if let Some(start) = next_start.filter(can_spare) {
            self.entries.drain(..start - self.first);
            self.first = start;
        }
    }

    /// Shows the frame that follows the present states, and keeps those if it is time to.
    fn run(&mut self, number: usize) {
        (self.before, self.cursor) = (std::mem::take(&mut self.after), number);
        let count = (STATE_BYTES / self.before.iter().map(State::bytes).sum::<usize>().max(1))
            .clamp(FEWEST_STATES, MOST_STATES);
        let since = self.checkpoint(number)..number;
        if number == self.first
            || since.len() >= MOST_FRAMES / count
            || self.seconds(since) >= SECONDS / count as f32
        {
            let lean = self
                .before
                .iter()
                .map(|state| state.with_caches_of(&State::default()))
                .collect();
            self.entry_mut(number).before.get_or_insert(lean);
        }
        let entry = self.entry(number);
        self.shot = entry
            .cast
            .shoot(FrameMode::Draw, &entry.request, &self.before);
        self.after = std::mem::take(&mut self.shot.states);
    }

    /// Whether frames that are shown again get `cast` in place of their own.
    fn is_overruled(&self, number: usize, cast: &Cast) -> bool {
        self.entries.back().is_some_and(|last| last.cast != *cast)
            || self.entry(number).cast.size != cast.size
    }

    /// Plays the next frame again. It is recorded anew with `cast`, if that is new or `insists`.
    pub fn play_on(&mut self, cast: &Cast, insists: bool) {
        let number = self.cursor + 1;
        if (insists || self.is_overruled(number, cast)) && self.entry(number).cast != *cast {
            self.entry_mut(number).cast = cast.clone();
            self.entry_mut(number).undone_to = None;
            self.entries
                .range_mut(number - self.first..)
                .for_each(|entry| entry.reading = None);
            self.entries
                .range_mut(number + 1 - self.first..)
                .for_each(|entry| entry.before = None);
        }
        self.run(number);
    }

    /// Call it when `cast` takes over. A frame that was drawn with more inputs than `cast` has includes an
    /// input that is now undone, so a replay will compare against `cast` in its place.
    pub fn note_undoing(&mut self, cast: &Cast) {
        for entry in &mut self.entries {
            if entry.compared_cast().shows[0].inputs > cast.shows[0].inputs {
                entry.undone_to = Some(cast.clone());
            }
        }
    }

    /// The steadiness of `frames` without any inputs that have been undone, or `None` if they have no such inputs.
    /// As in a replay, the first frame is not counted.
    pub fn steadiness_as_undone(&mut self, frames: Range<usize>) -> Option<Steadiness> {
        if frames
            .clone()
            .all(|number| self.entry(number).undone_to.is_none())
        {
            return None;
        }
        let mut states = self.rehearse(frames.start..frames.start, false);
        let mut readings = Vec::new();
        for entry in frames.map(|number| self.entry(number)) {
            let shot = entry
                .compared_cast()
                .shoot(FrameMode::Rehearse, &entry.request, &states);
            readings.push(shot.panes[0].reading().steadiness);
            states = shot.states;
        }
        Some(readings.into_iter().skip(1).sum())
    }

    /// Works through `frames` without drawing, and returns the states after them.
    fn rehearse(&mut self, frames: Range<usize>, is_read: bool) -> Vec<State> {
        let start = self.checkpoint(frames.start);
        let mut states = self.entry(start).before.clone().unwrap_or_default();
        for number in start..frames.end {
            let entry = self.entry_mut(number);
            let shot = entry
                .cast
                .shoot(FrameMode::Rehearse, &entry.request, &states);
            if is_read {
                entry
                    .reading
                    .get_or_insert_with(|| shot.panes[0].reading().clone());
            }
            states = shot.states;
        }
        states
    }

    pub fn go_to(&mut self, number: usize, cast: &Cast) {
        let states = self.rehearse(number..number, false);
        let warm = |(index, state): (usize, &State)| {
            state.with_caches_of(self.after.get(index).unwrap_or(state))
        };
        self.after = states.iter().enumerate().map(warm).collect();
        self.run(number);
        if self.is_overruled(number, cast) {
            self.preview(cast);
        }
    }

    /// Shows the present frame with another cast, and leaves the tape as it is.
    pub fn preview(&mut self, cast: &Cast) {
        self.shot = cast.shoot(
            FrameMode::Draw,
            &self.entry(self.cursor).request,
            &self.before,
        );
    }

    /// Gives each of `frames` its reading.
    pub fn read(&mut self, frames: Range<usize>) {
        let mut unread = frames.filter(|&number| self.entry(number).reading.is_none());
        if let Some(first) = unread.next() {
            let last = unread.next_back().unwrap_or(first);
            self.rehearse(first..last + 1, true);
        }
    }

    /// The same for the frame that has just been run.
    pub fn read_shot(&mut self) {
        let reading = self.shot.panes[0].reading().clone();
        self.entry_mut(self.cursor).reading.get_or_insert(reading);
    }
}
