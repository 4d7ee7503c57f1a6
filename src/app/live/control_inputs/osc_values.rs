//! Turns OSC messages into feeds (values that signals read) and into triggers of cues. Nothing in a message is
//! evaluated as script.

use std::collections::{BTreeMap, BTreeSet};

use rosc::{OscMessage, OscType};

use super::tidal::TidalEvent;
use super::{InputBatch, Trigger};
use crate::engine::look::feeds::OSC_ARGUMENTS;
use crate::engine::look::{Name, feeds};

/// Once this many feeds are known, a new one is accepted only if a script reads it.
const MAX_FEEDS: usize = 256;
/// The most different strings that are told apart, and the longest string or name.
const MAX_TEXTS: usize = 1024;
const MAX_TEXT_BYTES: usize = 64;
/// Later pairs of a message are ignored.
const MAX_PAIRS: usize = 128;
/// Messages add no cue triggers to a batch that already has this many.
const MAX_TRIGGERS: usize = 64;

/// An argument as a finite number, if it is one.
pub fn number(argument: &OscType) -> Option<f64> {
    let number = match *argument {
        OscType::Int(number) => number.into(),
        OscType::Long(number) => number as f64,
        OscType::Float(number) => number.into(),
        OscType::Double(number) => number,
        OscType::Bool(flag) => flag.into(),
        _ => return None,
    };
    number.is_finite().then_some(number)
}

/// The pairs of a name and a value among a message's arguments. They start at the first string.
pub fn named_values(arguments: &[OscType]) -> impl Iterator<Item = (&str, &OscType)> {
    let first = arguments
        .iter()
        .position(|it| matches!(it, OscType::String(_)));
    let (pairs, _) = arguments[first.unwrap_or(arguments.len())..].as_chunks();
    pairs
        .iter()
        .take(MAX_PAIRS)
        .filter_map(|[name, value]| match name {
            OscType::String(name) if name.len() <= MAX_TEXT_BYTES => Some((name.as_str(), value)),
            _ => None,
        })
}

/// What the messages so far have set.
#[derive(Default)]
pub struct OscValues {
    feeds: BTreeSet<Name>,
    /// Every [`feeds::text`] that has been used.
    texts: BTreeSet<Name>,
    /// For each feed whose value is a string, the one of `texts` that is 1.
    current_texts: BTreeMap<Name, Name>,
    /// The triggers that are 1 in the present frame.
    fired: Vec<Name>,
}

impl OscValues {
    /// Sets the last frame's triggers back to 0.
    pub fn start_frame(&mut self, batch: &mut InputBatch) {
        batch
            .values
            .extend(self.fired.drain(..).map(|name| (name, 0.0)));
    }

    fn keeps(&mut self, name: &Name, feeds_read: &BTreeSet<Name>) -> bool {
        let is_kept =
            self.feeds.len() < MAX_FEEDS || self.feeds.contains(name) || feeds_read.contains(name);
        if is_kept {
            self.feeds.insert(name.clone());
        }
        is_kept
    }

    /// Adds a message's values, presses (which a script's `count` counts) and triggers to `batch`.
    pub fn apply(
        &mut self,
        message: OscMessage,
        feeds_read: &BTreeSet<Name>,
        batch: &mut InputBatch,
    ) {
        let OscMessage { addr, args } = &message;
        // A button sends 0 as it is let go. A message with no number is a press too.
        let first = args.first().and_then(number);
        if first.is_none() && self.keeps(&feeds::osc(addr, 0), feeds_read) {
            batch.presses.push(feeds::osc(addr, 0));
        }
        for (index, argument) in (0..OSC_ARGUMENTS).zip(args) {
            if number(argument).is_some() {
                self.set(feeds::osc(addr, index), argument, feeds_read, batch);
            }
        }
        for (name, value) in named_values(args) {
            self.set(feeds::osc_named(addr, name), value, feeds_read, batch);
        }
        for name in TidalEvent::of(&message)
            .iter()
            .flat_map(TidalEvent::triggers)
        {
            if self.keeps(&name, feeds_read) {
                batch.presses.push(name.clone());
                batch.values.insert(name.clone(), 1.0);
                self.fired.push(name);
            }
        }
        let trigger = Trigger::Address(message.addr);
        let triggers = &mut batch.triggers;
        if first != Some(0.0) && triggers.len() < MAX_TRIGGERS && !triggers.contains(&trigger) {
            triggers.push(trigger);
        }
    }

    fn set(
        &mut self,
        name: Name,
        value: &OscType,
        feeds_read: &BTreeSet<Name>,
        batch: &mut InputBatch,
    ) {
        if !self.keeps(&name, feeds_read) {
            return;
        }
        batch
            .values
            .extend(self.current_texts.remove(&name).map(|old| (old, 0.0)));
        let as_number = match value {
            OscType::String(text) => {
                self.set_text(&name, text, batch);
                text.parse().ok().filter(|it: &f64| it.is_finite())
            }
            other => number(other),
        };
        if as_number != Some(0.0) {
            batch.presses.push(name.clone());
        }
        batch.values.insert(name, as_number.unwrap_or(0.0));
    }

    fn set_text(&mut self, name: &Name, text: &str, batch: &mut InputBatch) {
        let feed = feeds::text(name, text);
        if text.len() <= MAX_TEXT_BYTES
            && (self.texts.len() < MAX_TEXTS || self.texts.contains(&feed))
        {
            self.texts.insert(feed.clone());
            self.current_texts.insert(name.clone(), feed.clone());
            batch.values.insert(feed, 1.0);
        }
    }
}
