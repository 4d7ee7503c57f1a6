//! The script functions that read live feeds: sound, MIDI, OSC and the mouse.

use std::ops::RangeInclusive;

use rhai::{Dynamic, Engine, INT};

use super::interpreter::RhaiResult;
use super::limits::at_closure_moment;
use super::signals::to_named_dynamic;
use crate::engine::look::feeds::{self, MidiControl};
use crate::engine::look::{Name, Signal};

/// The value of the variable `mouse`, whose `x` and `y` are signals.
#[derive(Clone)]
pub struct MouseFeeds;

fn feed(name: Name) -> Dynamic {
    to_named_dynamic(Signal::Feed(name), "")
}

/// `number` if it is in `range`. `what` names it in the error.
fn checked(what: &str, number: INT, range: RangeInclusive<u8>) -> RhaiResult<u8> {
    match u8::try_from(number) {
        Ok(number) if range.contains(&number) => Ok(number),
        _ => Err(format!(
            "{what} must be {} to {}, not {number}",
            range.start(),
            range.end()
        )
        .into()),
    }
}

/// A MIDI control on one channel, or on any.
fn midi(control: MidiControl, channel: Option<INT>) -> RhaiResult<Dynamic> {
    let channel = match channel {
        Some(channel) => Some(checked("a MIDI channel", channel, 1..=16)?),
        None => None,
    };
    Ok(feed(control.feed(channel)))
}

fn check_address(address: &str) -> RhaiResult<()> {
    if !feeds::is_address(address) {
        return Err(format!(
            "an OSC address starts with / and has no spaces, and at most {} bytes",
            feeds::MAX_ADDRESS_BYTES
        )
        .into());
    }
    Ok(())
}

/// The value that follows `name`. Inside a closure it may be a string.
fn osc_named(address: &str, name: &str) -> RhaiResult<Dynamic> {
    check_address(address)?;
    let name = feeds::osc_named(address, name);
    // This also notes that the feed is read, which opens the port.
    let number = feed(name.clone());
    let text = at_closure_moment(|moment| moment.feed_text(&name)).flatten();
    Ok(text.map_or(number, Dynamic::from))
}

fn osc(address: &str, argument: INT) -> RhaiResult<Dynamic> {
    check_address(address)?;
    let argument = checked(
        "an OSC argument's number",
        argument,
        0..=feeds::OSC_ARGUMENTS - 1,
    )?;
    Ok(feed(feeds::osc(address, argument)))
}

pub fn register(engine: &mut Engine) {
    engine.register_type_with_name::<MouseFeeds>("mouse");
    for (axis, name) in ["x", "y"].into_iter().zip(feeds::MOUSE) {
        engine.register_get(axis, move |_: &mut MouseFeeds| feed(name.into()));
    }
    let number = |number: INT| checked("a MIDI number", number, 0..=127);
    engine
        .register_fn("cc", move |which: INT| {
            midi(MidiControl::Knob(number(which)?), None)
        })
        .register_fn("cc", move |which: INT, channel: INT| {
            midi(MidiControl::Knob(number(which)?), Some(channel))
        })
        .register_fn("note", move |which: INT| {
            midi(MidiControl::Note(number(which)?), None)
        })
        .register_fn("note", move |which: INT, channel: INT| {
            midi(MidiControl::Note(number(which)?), Some(channel))
        })
        .register_fn("wheel", || midi(MidiControl::Wheel, None))
        .register_fn("wheel", |channel: INT| {
            midi(MidiControl::Wheel, Some(channel))
        })
        .register_fn("osc", |address: &str| osc(address, 0))
        .register_fn("osc", osc)
        .register_fn("osc", osc_named)
        .register_fn("tidal", || feed(feeds::tidal(None, None)))
        .register_fn("tidal", |sound: &str| feed(feeds::tidal(Some(sound), None)))
        .register_fn("tidal", |orbit: INT| feed(feeds::tidal(None, Some(orbit))))
        .register_fn("tidal", |sound: &str, orbit: INT| {
            feed(feeds::tidal(Some(sound), Some(orbit)))
        })
        .register_fn("band", |which: INT| {
            checked("a band", which, 0..=feeds::BANDS - 1).map(|which| feed(feeds::band(which)))
        });
}
