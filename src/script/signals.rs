//! Arithmetic in scripts: on signals it builds signals, and inside a closure it gives this frame's floats.

use std::any::TypeId;

use rhai::{Array, Dynamic, Engine, EvalContext, FLOAT, INT, NativeCallContext};

use super::engine::{RhaiResult, in_frame};
use super::errors;
use crate::base::diagnostic::Diagnostic;
use crate::engine::look::{
    Keys, MAX_STEPS, Moment, OPERATORS, Operator, Signal, VARIABLES, stepped,
};

/// Rhai's own versions of these keep integers whole, and stay in use for plain numbers.
const KEPT_FOR_NUMBERS: &[&str] = &["+", "-", "*", "%", "**", "abs", "min", "max"];

/// So that `list[floor(beat) % 2]` works.
const GIVE_INTEGERS: &[&str] = &["floor", "ceil", "round"];

type Comparison = fn(&f64, &f64) -> bool;
const COMPARISONS: [(&str, Comparison); 6] = [
    ("<", f64::lt),
    ("<=", f64::le),
    (">", f64::gt),
    (">=", f64::ge),
    ("==", f64::eq),
    ("!=", f64::ne),
];

pub fn to_signal(value: &Dynamic) -> Option<Signal> {
    let number = value
        .as_float()
        .or_else(|_| value.as_int().map(|whole| whole as FLOAT));
    number
        .map(Signal::Constant)
        .ok()
        .or_else(|| value.read_lock::<Signal>().map(|signal| signal.clone()))
}

/// Values other than numbers that take turns.
#[derive(Clone)]
pub struct Steps {
    pub items: Array,
    pub position: Signal,
}

/// Inside a closure it is this frame's value. `name` is what it is remembered by.
pub fn named_dynamic(signal: Signal, name: &str) -> Dynamic {
    match signal {
        Signal::Constant(value) => value.into(),
        signal => in_frame(|moment| signal.at(moment.within_name(name)).into())
            .unwrap_or_else(|| Dynamic::from(signal)),
    }
}

/// What is made inside a closure has no lasting place, so it remembers nothing.
fn to_dynamic(signal: Signal) -> Dynamic {
    in_frame(|moment| {
        signal
            .at(Moment {
                present: None,
                ..moment
            })
            .into()
    })
    .unwrap_or_else(|| named_dynamic(signal, ""))
}

/// A closure's answer may be a list or steps too.
pub fn present_step(value: &Dynamic, moment: Moment) -> Dynamic {
    let listed = value.read_lock::<Array>().map(|items| Steps {
        items: items.clone(),
        position: Signal::beat(),
    });
    let steps = listed
        .or_else(|| value.clone().try_cast::<Steps>())
        .filter(|steps| !steps.items.is_empty());
    steps.map_or_else(
        || value.clone(),
        |steps| stepped(&steps.items, steps.position.at(moment)).clone(),
    )
}

/// A signal, if all the items are numbers.
pub fn steps(items: Array, position: Signal) -> RhaiResult<Dynamic> {
    if !(1..=MAX_STEPS).contains(&items.len()) {
        return Err(format!("a list of steps must have 1 to {MAX_STEPS} values").into());
    }
    if let Some(item) = in_frame(|moment| stepped(&items, position.at(moment)).clone()) {
        return Ok(item);
    }
    match items.iter().map(to_signal).collect() {
        Some(numbers) => Ok(Dynamic::from(Signal::steps(numbers, position)?)),
        None => Ok(Dynamic::from(Steps { items, position })),
    }
}

/// Every list of `count` types of number.
fn signatures(count: usize) -> Vec<Vec<TypeId>> {
    let kinds = [
        TypeId::of::<INT>(),
        TypeId::of::<FLOAT>(),
        TypeId::of::<Signal>(),
    ];
    let longer = |lists: Vec<Vec<TypeId>>| {
        lists
            .iter()
            .flat_map(|list| kinds.map(|kind| [&list[..], &[kind]].concat()))
            .collect()
    };
    (0..count).fold(vec![Vec::new()], |lists, _| longer(lists))
}

fn has_signal(types: &[TypeId]) -> bool {
    types.contains(&TypeId::of::<Signal>())
}

pub fn register(engine: &mut Engine) {
    engine.register_type_with_name::<Signal>("signal");
    engine
        .register_fn("to_string", |signal: Signal| signal.to_string())
        .register_fn("to_debug", |signal: Signal| signal.to_string());
    for operator in OPERATORS {
        for types in signatures(operator.arguments.len()) {
            if has_signal(&types) || !KEPT_FOR_NUMBERS.contains(&operator.name) {
                engine.register_raw_fn(operator.name, types, move |_, arguments| {
                    apply(operator, arguments)
                });
            }
        }
    }
    for (name, holds) in COMPARISONS {
        let (signal, any) = (TypeId::of::<Signal>(), TypeId::of::<Dynamic>());
        for types in [[signal, any], [any, signal]] {
            engine.register_raw_fn(name, types, move |call, arguments| {
                compare(&call, holds, arguments)
            });
        }
    }
    engine
        .register_fn("keys", |call: NativeCallContext, pairs: Array| {
            keys(&call, &pairs, None, None)
        })
        .register_fn(
            "keys",
            |call: NativeCallContext, pairs: Array, ease: &str| {
                keys(&call, &pairs, Some(ease), None)
            },
        )
        .register_fn(
            "keys",
            |call: NativeCallContext, pairs: Array, ease: &str, repeat: &str| {
                keys(&call, &pairs, Some(ease), Some(repeat))
            },
        );
    engine
        .register_type_with_name::<Steps>("steps")
        .register_fn("steps", |items: Array| steps(items, Signal::beat()));
    engine.register_fn("steps", |items: Array, position: Dynamic| {
        steps(
            items,
            to_signal(&position).ok_or("what chooses the step must be a number or a signal")?,
        )
    });
    engine.register_fn("/", divide).register_fn("**", power);
    engine.register_raw_fn("/=", [TypeId::of::<INT>(); 2], |_, arguments| {
        *arguments[0] = divide(arguments[0].as_int()?, arguments[1].as_int()?)?;
        Ok(())
    });
    #[expect(deprecated, reason = "Rhai marks its internal API so")]
    engine.on_var(|name, _, context| Ok(read_variable(name, &context)));
}

fn apply(operator: &'static Operator, arguments: &[&mut Dynamic]) -> RhaiResult<Dynamic> {
    if operator.remembers() && in_frame(|_| ()).is_some() {
        let name = operator.name;
        return Err(format!(
            "`{name}` goes by earlier frames, so it must be made outside the closure: let x = {name}(...);"
        )
        .into());
    }
    let result = to_dynamic(Signal::apply(
        operator,
        arguments
            .iter()
            .filter_map(|argument| to_signal(argument))
            .collect(),
    )?);
    let whole = result
        .as_float()
        .ok()
        .filter(|value| GIVE_INTEGERS.contains(&operator.name) && value.abs() < INT::MAX as FLOAT);
    Ok(whole.map_or(result, |value| (value as INT).into()))
}

/// Each key is a list of a time and then one number or several. Several give a list of signals.
fn keys(
    call: &NativeCallContext,
    given: &Array,
    ease: Option<&str>,
    repeat: Option<&str>,
) -> RhaiResult<Dynamic> {
    let number = |item: &Dynamic| {
        if let Signal::Constant(value) = to_signal(item)? {
            Some(value)
        } else {
            None
        }
    };
    let key = |item: &Dynamic| match &item.read_lock::<Array>()?[..] {
        [time, value @ ..] if !value.is_empty() => Some((
            number(time)?,
            value.iter().map(number).collect::<Option<_>>()?,
        )),
        _ => None,
    };
    let malformed = || {
        Diagnostic::error("each key must be a list of plain numbers: a time, and then a value")
            .hint("keys([[0, 1], [2.5, 4]]) goes from 1 to 4 in 2.5 seconds")
    };
    let parts = (given
        .iter()
        .map(key)
        .collect::<Option<Vec<_>>>()
        .ok_or_else(malformed))
    .and_then(|keys| Keys::for_each_part(&keys, ease, repeat))
    .map_err(|error| errors::raise(error, call.call_position()))?;
    let mut signals: Array = parts
        .into_iter()
        .map(|keys| to_dynamic(Signal::Keyed(keys.into())))
        .collect();
    Ok(if signals.len() == 1 {
        signals.remove(0)
    } else {
        signals.into()
    })
}

fn compare(
    call: &NativeCallContext,
    holds: Comparison,
    arguments: &[&mut Dynamic],
) -> RhaiResult<bool> {
    let values = |moment: Moment| {
        [0, 1].map(|i| to_signal(arguments[i]).map_or(f64::NAN, |signal| signal.at(moment)))
    };
    let Some([a, b]) = in_frame(values) else {
        let error = Diagnostic::error("a signal changes with time, so it cannot be compared here");
        return Err(errors::raise(
            error.hint("compare it inside a closure: || if time > 2 { 8 } else { 4 }"),
            call.call_position(),
        ));
    };

    Ok(holds(&a, &b))
}

/// An exact quotient stays an integer.
fn divide(a: INT, b: INT) -> RhaiResult<Dynamic> {
    match a.checked_rem(b) {
        Some(0) => Ok((a / b).into()),
        _ if b == 0 => Err("division by zero".into()),
        _ => Ok((a as FLOAT / b as FLOAT).into()),
    }
}

fn power(base: INT, exponent: INT) -> Dynamic {
    let whole = u32::try_from(exponent)
        .ok()
        .and_then(|exponent| base.checked_pow(exponent));
    whole.map_or_else(
        || (base as FLOAT).powf(exponent as FLOAT).into(),
        Dynamic::from,
    )
}

/// `None` leaves the variable to Rhai.
fn read_variable(name: &str, context: &EvalContext) -> Option<Dynamic> {
    let signal = match context.scope().get(name) {
        Some(held) => in_frame(|_| ())
            .and_then(|()| held.read_lock::<Signal>())?
            .clone(),
        None => VARIABLES
            .iter()
            .find(|variable| variable.name == name)?
            .signal(),
    };
    let (is_whole, value) = (
        matches!(signal, Signal::Named("index" | "copies", _)),
        named_dynamic(signal, name),
    );
    Some(
        value
            .as_float()
            .ok()
            .filter(|_| is_whole)
            .map_or(value, |whole| (whole as INT).into()),
    )
}
