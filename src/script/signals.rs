//! Arithmetic in scripts: on signals it builds signals, and inside a closure it gives this frame's floats.

use std::any::TypeId;

use rhai::{Array, Dynamic, Engine, EvalContext, FLOAT, INT, NativeCallContext};

use super::interpreter::RhaiResult;
use super::limits::{at_closure_moment, is_in_closure};
use super::{errors, feeds, output};
use crate::base::diagnostic::Diagnostic;
use crate::engine::look::{
    KeyframedNumber, MAX_STEPS, Moment, OPERATORS, Operator, Signal, VARIABLES, stepped,
};

/// Operators whose versions in Rhai keep integers whole, and so stay in use for plain numbers.
const KEPT_FOR_NUMBERS: &[&str] = &["+", "-", "*", "%", "**", "abs", "min", "max", "sign"];

/// Operators whose results are integers, so that `list[floor(beat) % 2]` works.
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

/// A number or a signal as a signal.
pub fn to_signal(value: &Dynamic) -> Option<Signal> {
    if let Some(number) = to_float(value) {
        return Some(Signal::Constant(number));
    }
    value.read_lock::<Signal>().map(|signal| signal.clone())
}

/// The value of a number, or of a signal that is constant.
pub fn to_constant(value: &Dynamic) -> Option<f64> {
    match to_signal(value)? {
        Signal::Constant(number) => Some(number),
        _ => None,
    }
}

fn to_float(value: &Dynamic) -> Option<FLOAT> {
    let from_integer = |_| value.as_int().map(|whole| whole as FLOAT);
    value.as_float().or_else(from_integer).ok()
}

/// Values other than numbers that take turns, as the whole part of `position` says.
#[derive(Clone)]
pub struct SteppedValues {
    pub items: Array,
    pub position: Signal,
}

/// `signal` as a script's value. Inside a closure that is this frame's float, and `name` is the key
/// under which the signal remembers earlier frames.
pub fn to_named_dynamic(signal: Signal, name: &str) -> Dynamic {
    match signal {
        Signal::Constant(value) => value.into(),
        signal => at_closure_moment(|moment| signal.at(moment.within_name(name)).into())
            .unwrap_or_else(|| Dynamic::from(signal)),
    }
}

/// Like [`to_named_dynamic`], for a signal that was just made. One that is made inside a closure has
/// no lasting name, so it remembers nothing.
fn to_dynamic(signal: Signal) -> Dynamic {
    match at_closure_moment(|moment| {
        signal.at(Moment {
            context: None,
            ..moment
        })
    }) {
        Some(value) => value.into(),
        None => to_named_dynamic(signal, ""),
    }
}

/// The item whose turn it is, if a closure's result is a list or steps. Otherwise the result itself.
pub fn current_step(value: &Dynamic, moment: Moment) -> Dynamic {
    let of_list = value.read_lock::<Array>().map(|items| SteppedValues {
        items: items.clone(),
        position: Signal::beat(),
    });
    match of_list.or_else(|| value.clone().try_cast()) {
        Some(steps) if !steps.items.is_empty() => {
            stepped(&steps.items, steps.position.at(moment)).clone()
        }
        _ => value.clone(),
    }
}

/// `steps(items, position)`. It is a signal if all the items are numbers, and inside a closure it is this frame's item.
pub fn steps(items: Array, position: Signal) -> RhaiResult<Dynamic> {
    if !(1..=MAX_STEPS).contains(&items.len()) {
        return Err(format!("a list of steps must have 1 to {MAX_STEPS} values").into());
    }
    if let Some(item) = at_closure_moment(|moment| stepped(&items, position.at(moment)).clone()) {
        return Ok(item);
    }
    match items.iter().map(to_signal).collect() {
        Some(numbers) => Ok(Dynamic::from(Signal::steps(numbers, position)?)),
        None => Ok(Dynamic::from(SteppedValues { items, position })),
    }
}

/// Every list of `count` argument types that are each an integer, a float or a signal.
fn signatures(count: usize) -> Vec<Vec<TypeId>> {
    let kinds = [
        TypeId::of::<INT>(),
        TypeId::of::<FLOAT>(),
        TypeId::of::<Signal>(),
    ];
    let mut lists: Vec<Vec<TypeId>> = vec![Vec::new()];
    for _ in 0..count {
        lists = lists
            .iter()
            .flat_map(|list| kinds.map(|kind| [&list[..], &[kind]].concat()))
            .collect();
    }
    lists
}

fn has_signal(types: &[TypeId]) -> bool {
    types.contains(&TypeId::of::<Signal>())
}

pub fn register(engine: &mut Engine) {
    engine.register_type_with_name::<Signal>("signal");
    engine
        .register_fn("to_string", |signal: Signal| signal.to_string())
        .register_fn("to_debug", |signal: Signal| signal.to_string());
    register_operators(engine);
    register_keys_and_steps(engine);
    register_integer_arithmetic(engine);
    #[expect(deprecated, reason = "Rhai marks its internal API so")]
    engine.on_var(|name, _, context| read_variable(name, &context));
}

fn register_operators(engine: &mut Engine) {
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
        let signal = TypeId::of::<Signal>();
        let any = TypeId::of::<Dynamic>();
        for types in [[signal, any], [any, signal]] {
            engine.register_raw_fn(name, types, move |call, arguments| {
                compare(&call, holds, arguments)
            });
        }
    }
}

fn register_keys_and_steps(engine: &mut Engine) {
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
        .register_type_with_name::<SteppedValues>("steps")
        .register_fn("steps", |items: Array| steps(items, Signal::beat()));
    engine.register_fn("steps", |items: Array, position: Dynamic| {
        let position = to_signal(&position)
            .ok_or("the second argument of `steps` must be a number or a signal")?;
        steps(items, position)
    });
}

/// Makes `1 / 2` and `2 ** -1` give 0.5, and `2 ^ 3` a warning.
fn register_integer_arithmetic(engine: &mut Engine) {
    engine
        .register_fn("/", divide)
        .register_fn("**", power)
        .register_fn("^", exclusive_or);
    engine.register_raw_fn("/=", [TypeId::of::<INT>(); 2], |_, arguments| {
        *arguments[0] = divide(arguments[0].as_int()?, arguments[1].as_int()?)?;
        Ok(())
    });
}

fn apply(operator: &'static Operator, arguments: &[&mut Dynamic]) -> RhaiResult<Dynamic> {
    if operator.is_stateful() && is_in_closure() {
        let name = operator.name;
        return Err(format!(
            "`{name}` depends on earlier frames, so it must be made outside the closure: let x = {name}(...);"
        )
        .into());
    }
    let operands = arguments.iter().filter_map(|argument| to_signal(argument));
    let result = to_dynamic(Signal::apply(operator, operands.collect())?);
    match result.as_float() {
        Ok(value) if GIVE_INTEGERS.contains(&operator.name) && value.abs() < INT::MAX as FLOAT => {
            Ok((value as INT).into())
        }
        _ => Ok(result),
    }
}

/// `keys(...)`: a keyframed signal, or a list of signals if each key has several numbers.
fn keys(
    call: &NativeCallContext,
    given: &Array,
    ease: Option<&str>,
    repeat: Option<&str>,
) -> RhaiResult<Dynamic> {
    let throw = |error| errors::throw(error, call.call_position());
    let Some(keyframes) = given.iter().map(to_keyframe).collect::<Option<Vec<_>>>() else {
        let error =
            Diagnostic::error("each key must be a list of plain numbers: a time, and then a value");
        return Err(throw(
            error.hint("keys([[0, 1], [2.5, 4]]) goes from 1 to 4 in 2.5 seconds"),
        ));
    };
    let mut signals: Array = KeyframedNumber::per_component(&keyframes, ease, repeat)
        .map_err(throw)?
        .into_iter()
        .map(|keys| to_dynamic(Signal::Keyed(keys.into())))
        .collect();
    if signals.len() == 1 {
        return Ok(signals.remove(0));
    }
    Ok(signals.into())
}

/// The time and the numbers in a list such as `[2.5, 4]`.
fn to_keyframe(item: &Dynamic) -> Option<(f64, Vec<f64>)> {
    let list = item.read_lock::<Array>()?;
    let (time, values) = list.split_first()?;
    if values.is_empty() {
        return None;
    }
    let values = values.iter().map(to_constant).collect::<Option<_>>()?;
    Some((to_constant(time)?, values))
}

/// Compares a signal with something. That has an answer only inside a closure.
fn compare(
    call: &NativeCallContext,
    holds: Comparison,
    arguments: &[&mut Dynamic],
) -> RhaiResult<bool> {
    let values = |moment: Moment| {
        [0, 1].map(|i| to_signal(arguments[i]).map_or(f64::NAN, |signal| signal.at(moment)))
    };
    let Some([a, b]) = at_closure_moment(values) else {
        let is_formula =
            |it: &&mut Dynamic| to_signal(it).is_some_and(|signal| signal.coordinates() != 0);
        if arguments.iter().any(is_formula) {
            return Err("a formula varies over its shape, so it cannot be compared; use `step`, `smoothstep`, `min` or `max`".into());
        }
        let error = Diagnostic::error("a signal changes with time, so it cannot be compared here");
        return Err(errors::throw(
            error.hint("compare it inside a closure: || if time > 2 { 8 } else { 4 }"),
            call.call_position(),
        ));
    };

    Ok(holds(&a, &b))
}

/// Divides integers. An exact quotient stays an integer.
fn divide(a: INT, b: INT) -> RhaiResult<Dynamic> {
    match a.checked_rem(b) {
        Some(0) => Ok((a / b).into()),
        _ if b == 0 => Err("division by zero".into()),
        _ => Ok((a as FLOAT / b as FLOAT).into()),
    }
}

/// Rhai's `^`, which most people who type it take for a power.
fn exclusive_or(call: NativeCallContext, a: INT, b: INT) -> INT {
    const MAX_WARNINGS: usize = 10;
    // In a frame no script is running, and there is nobody to warn.
    _ = output::with_current(|output| {
        let warning =
            Diagnostic::warning("`^` is exclusive or, so 2 ^ 3 is 1").hint(errors::POWER_HINT);
        let warning = warning.or_at(output.sources.call_span(&call).as_ref());
        if output.warnings.len() < MAX_WARNINGS && !output.warnings.contains(&warning) {
            output.warnings.push(warning);
        }
        Ok(())
    });
    a ^ b
}

/// Raises an integer to a power. The result stays an integer if it can.
fn power(base: INT, exponent: INT) -> Dynamic {
    if let Ok(exponent) = u32::try_from(exponent)
        && let Some(whole) = base.checked_pow(exponent)
    {
        return whole.into();
    }
    (base as FLOAT).powf(exponent as FLOAT).into()
}

/// Resolves the built-in variables such as `time`, and inside a closure turns a variable's signal into
/// this frame's value. `None` leaves the variable to Rhai.
fn read_variable(name: &str, context: &EvalContext) -> RhaiResult<Option<Dynamic>> {
    let signal = match context.scope().get(name) {
        Some(held) if is_in_closure() => held.read_lock::<Signal>().map(|it| it.clone()),
        Some(_) => None,
        None if name == "mouse" => return Ok(Some(Dynamic::from(feeds::MouseFeeds))),
        None => VARIABLES
            .iter()
            .find(|variable| variable.name == name)
            .map(|it| it.signal()),
    };
    let Some(signal) = signal else {
        return Ok(None);
    };
    if signal.coordinates() != 0 && is_in_closure() {
        return Err(format!(
            "`{name}` varies over a shape, so it has no value in a closure; write the formula without `||`, or define `{name}` with `let`"
        ).into());
    }
    let is_integer = matches!(signal, Signal::BuiltIn("index" | "copies", _));
    let value = to_named_dynamic(signal, name);
    Ok(match value.as_float() {
        Ok(whole) if is_integer => Some((whole as INT).into()),
        _ => Some(value),
    })
}
