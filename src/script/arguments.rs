//! Turns the arguments of a setter into the value of a setting: first [`expand`], and then [`to_value`].

use std::sync::Arc;

use rhai::{Array, Dynamic, EvalAltResult, FLOAT, FnPtr, NativeCallContext};

use super::closure::ScriptClosure;
use super::interpreter::{ENGINE, RhaiResult};
use super::signals::SteppedValues;
use super::source_map::SourceMap;
use super::{errors, signals};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{
    LookNode, MAX_ENTRIES, Name, Number, Param, ParamKind, PointLists, Signal, SignalColor, Value,
};

/// The number of intervals at which a closure is sampled, for a profile and for an offset list.
const PROFILE_INTERVALS: usize = 32;
const OFFSET_INTERVALS: usize = 128;

/// Resolves the lists and closures among `arguments`.
///
/// A list steps on the beat where one value will do, and otherwise stands for its items. A closure
/// that describes a table is run now, and gives way to that table.
pub fn expand(
    call: &NativeCallContext,
    param: &Param,
    arguments: &[&mut Dynamic],
) -> RhaiResult<Array> {
    let mut given: Array = arguments
        .iter()
        .map(|argument| argument.flatten_clone())
        .collect();
    if let [only] = &given[..]
        && let Some(items) = only.clone().try_cast::<Array>()
        && (!param.takes_one() || items.iter().all(is_keyframed))
    {
        given = items;
    }
    if param.takes_one() || matches!(param.kind, ParamKind::Numbers(_)) {
        given = given
            .into_iter()
            .map(stepping_if_list)
            .collect::<RhaiResult<_>>()?;
    }
    let to_closure = |item: &Dynamic| item.clone().try_cast::<FnPtr>();
    match (param.kind, &given[..]) {
        (ParamKind::Profile { .. }, [only]) if let Some(closure) = to_closure(only) => {
            sample(call, &closure, PROFILE_INTERVALS)
        }
        (ParamKind::Ramp, [only]) if let Some(closure) = to_closure(only) => {
            sample(call, &closure, MAX_ENTRIES - 1)
        }
        (ParamKind::Offsets, lists) => lists
            .iter()
            .map(|list| match to_closure(list) {
                Some(closure) => sample_offsets(call, &closure),
                None => Ok(list.clone()),
            })
            .collect(),
        _ => Ok(given),
    }
}

/// Whether `item` comes from `keys`, which gives a list of signals for a value of several parts.
fn is_keyframed(item: &Dynamic) -> bool {
    matches!(signals::to_signal(item), Some(Signal::Keyed(_)))
}

fn stepping_if_list(item: Dynamic) -> RhaiResult<Dynamic> {
    match item.try_cast_result::<Array>() {
        Ok(items) => signals::steps(items, Signal::beat()),
        Err(item) => Ok(item),
    }
}

/// The results of `closure` at even steps from 0 to 1, with both ends.
fn sample(call: &NativeCallContext, closure: &FnPtr, intervals: usize) -> RhaiResult<Array> {
    let explain_arity = |error: Box<EvalAltResult>| match &*error {
        EvalAltResult::ErrorFunctionNotFound(name, _) if name.starts_with(closure.fn_name()) => {
            let message = "this closure must take one argument, which runs from 0 to 1";
            errors::throw(Diagnostic::error(message), call.call_position())
        }
        _ => error,
    };
    let mut samples = Array::new();
    for index in 0..=intervals {
        let fraction = index as FLOAT / intervals as FLOAT;
        let result = closure.call_within_context(call, (fraction,));
        samples.push(result.map_err(explain_arity)?);
    }
    Ok(samples)
}

/// The offset list that `closure` describes. It gives a point, or only its offset. Nothing, or `false`, lifts the pen.
fn sample_offsets(call: &NativeCallContext, closure: &FnPtr) -> RhaiResult<Dynamic> {
    let mut points = Array::new();
    for (index, result) in sample(call, closure, OFFSET_INTERVALS)?
        .into_iter()
        .enumerate()
    {
        let fraction = index as FLOAT / OFFSET_INTERVALS as FLOAT;
        points.push(match result {
            point if point.is_array() => point,
            lift if lift.is_unit() || lift.as_bool() == Ok(false) => Array::new().into(),
            offset => vec![Dynamic::from(fraction), offset].into(),
        });
    }
    Ok(points.into())
}

/// The value of `param` for the expanded arguments. `to_number` converts an argument that can stand for a number.
pub fn to_value(
    param: &Param,
    given: &[Dynamic],
    to_number: &dyn Fn(&Dynamic) -> Result<Option<Number>>,
) -> Result<Value> {
    let usage = || format!("it takes {}", param.takes());
    let mismatch = |given: &Dynamic| {
        let kind = ENGINE.map_type_name(given.type_name());
        Diagnostic::error(format!("`{}` cannot take a {kind} here", param.name)).hint(usage())
    };
    match given {
        [] => Err(Diagnostic::error(format!("`{}` needs a value", param.name)).hint(usage())),
        [only] if let Some(SteppedValues { items, position }) = only.clone().try_cast() => {
            let mut steps = Vec::new();
            for item in items {
                let arguments = item.clone().try_cast::<Array>().unwrap_or(vec![item]);
                steps.push(to_value(param, &arguments, to_number)?);
            }
            Ok(Value::Steps(steps.into(), position))
        }
        [only] if let Some(shape) = only.clone().try_cast() => Ok(Value::Shape(shape)),
        [only] if let Some(color) = only.clone().try_cast::<SignalColor>() => {
            Ok(Value::ColorClosure(Arc::new(color)))
        }
        [only] if let Ok(flag) = only.as_bool() => Ok(Value::Flag(flag)),
        [only] if let Some(name) = to_name(only) => Ok(Value::Text(name)),
        _ if matches!(param.kind, ParamKind::Offsets | ParamKind::Positions) => {
            let lists = to_lists(given).map_err(|item| mismatch(&item))?;
            Ok(Value::Lists(lists))
        }
        [first, ..] if to_name(first).is_some() => {
            let names = given
                .iter()
                .map(|item| to_name(item).ok_or_else(|| mismatch(item)));
            Ok(Value::Texts(names.collect::<Result<_>>()?))
        }
        _ => {
            let numbers = given
                .iter()
                .map(|item| to_number(item)?.ok_or_else(|| mismatch(item)));
            Ok(Value::Numbers(numbers.collect::<Result<_>>()?))
        }
    }
}

/// An argument of `call` as a number: a constant, a signal or a closure. `None` if it is none of these.
pub fn to_number(
    given: &Dynamic,
    call: &NativeCallContext,
    sources: &Arc<SourceMap>,
) -> Result<Option<Number>> {
    if let Some(pointer) = given.clone().try_cast::<FnPtr>()
        && let Some(span) = sources.call_span(call)
    {
        let closure = ScriptClosure::new(pointer, call, &span, sources)?;
        return Ok(Some(Number::Closure(Arc::new(closure))));
    }
    Ok(signals::to_signal(given).map(Number::Signal))
}

/// A string, or the name of a selection.
pub fn to_name(given: &Dynamic) -> Option<Name> {
    if given.is_string() {
        return Some(given.to_string().into());
    }
    given.read_lock::<LookNode>()?.name.clone()
}

/// The result of a conversion. The error is the item that does not fit.
type Converted<T> = std::result::Result<T, Dynamic>;

/// Converts several lists, the points of one list, or the numbers of one point.
fn to_lists(given: &[Dynamic]) -> Converted<PointLists> {
    let is_list_of_points = |item: &Dynamic| {
        item.read_lock::<Array>()
            .is_some_and(|list| list.iter().any(Dynamic::is_array))
    };
    let lists = if given.iter().any(is_list_of_points) {
        convert_all(given, |list| convert_array(list, to_point))?
    } else if given[0].is_array() {
        vec![convert_all(given, to_point)?]
    } else {
        vec![vec![convert_all(given, to_coordinate)?]]
    };
    Ok(PointLists(lists.into()))
}

fn to_point(item: &Dynamic) -> Converted<Vec<f64>> {
    convert_array(item, to_coordinate)
}

fn to_coordinate(item: &Dynamic) -> Converted<f64> {
    signals::to_constant(item).ok_or_else(|| item.clone())
}

fn convert_array<T>(array: &Dynamic, convert: fn(&Dynamic) -> Converted<T>) -> Converted<Vec<T>> {
    let items = array.read_lock::<Array>().ok_or_else(|| array.clone())?;
    convert_all(&items, convert)
}

fn convert_all<T>(items: &[Dynamic], convert: fn(&Dynamic) -> Converted<T>) -> Converted<Vec<T>> {
    items.iter().map(convert).collect()
}
