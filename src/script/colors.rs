//! The script functions that make colours of numbers and signals.

use std::any::TypeId;
use std::cell::RefCell;

use rhai::{Dynamic, Engine, NativeCallContext};

use super::interpreter::RhaiResult;
use super::limits::at_closure_moment;
use super::{errors, signals};
use crate::base::diagnostic::Diagnostic;
use crate::engine::look::{Closure, Color, ColorRule, Moment, Number, Signal, SignalColor, Value};

pub fn register(engine: &mut Engine) {
    engine
        .register_type_with_name::<SignalColor>("colour")
        .register_fn("to_string", |color: SignalColor| color.text())
        .register_fn("to_debug", |color: SignalColor| color.text());
    for (name, rule) in [("rgb", ColorRule::Rgb), ("hsl", ColorRule::Hsl)] {
        for count in [3, 4] {
            engine.register_raw_fn(
                name,
                vec![TypeId::of::<Dynamic>(); count],
                move |call, given| make_color(&call, rule, given.iter().map(|it| &**it)),
            );
        }
    }
    engine.register_fn(
        "mix",
        |call: NativeCallContext, from: &str, to: &str, fraction: Dynamic| {
            let parse = |css: &str| {
                Color::parse(css).map_err(|error| errors::throw(error, call.call_position()))
            };
            make_color(
                &call,
                ColorRule::Mix(parse(from)?, parse(to)?),
                [&fraction].into_iter(),
            )
        },
    );
}

/// A colour that follows its signals. If they are constant, or inside a closure, it is a CSS string.
fn make_color<'a>(
    call: &NativeCallContext,
    rule: ColorRule,
    given: impl Iterator<Item = &'a Dynamic>,
) -> RhaiResult<Dynamic> {
    let throw = |error: Diagnostic| errors::throw(error, call.call_position());
    let Some(signals) = given
        .map(signals::to_signal)
        .collect::<Option<Vec<Signal>>>()
    else {
        return Err(throw(Diagnostic::error(format!(
            "`{}` takes numbers and signals",
            call.fn_name()
        ))));
    };
    for signal in &signals {
        Number::Signal(signal.clone())
            .check_coordinates(&[])
            .map_err(throw)?;
    }
    let color = SignalColor { rule, signals };
    let to_css = |moment: Moment| {
        Dynamic::from(
            Value::Color(color.at(moment))
                .to_string()
                .trim_matches('"')
                .to_owned(),
        )
    };
    if color.signals.iter().all(Signal::is_constant_in_time) {
        return Ok(to_css(Moment::new(0.0, &RefCell::default())));
    }
    Ok(at_closure_moment(to_css).unwrap_or_else(|| Dynamic::from(color)))
}
