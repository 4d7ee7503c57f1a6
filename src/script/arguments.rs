//! From the arguments of a call to the value of a setting.

use rhai::{Array, Dynamic, EvalAltResult, FLOAT, FnPtr, NativeCallContext};

use super::engine::{ENGINE, RhaiResult};
use super::signals::Steps;
use super::{errors, signals};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{Kind, Lists, MAX_ENTRIES, Name, Node, Number, Param, Signal, Value};

/// The steps in which a closure is sampled, for a profile and for an offset list.
const PROFILE_STEPS: usize = 32;
const OFFSET_STEPS: usize = 128;

/// A list steps on the beat where one value will do, and otherwise stands for its items. A closure that describes a table is run now, and gives way to that table.
pub fn expanded(
    call: &NativeCallContext,
    param: &Param,
    arguments: &[&mut Dynamic],
) -> RhaiResult<Array> {
    let mut given: Array = arguments
        .iter()
        .map(|argument| argument.flatten_clone())
        .collect();
    let are_parts = |items: &Array| {
        !param.takes_one()
            || items
                .iter()
                .all(|item| matches!(signals::to_signal(item), Some(Signal::Keyed(_))))
    };
    if let [only] = &given[..] {
        given = only
            .clone()
            .try_cast::<Array>()
            .filter(are_parts)
            .unwrap_or(given);
    }
    if param.takes_one() || matches!(param.kind, Kind::Numbers(_)) {
        let stepping = |item: Dynamic| {
            item.try_cast_result::<Array>()
                .map_or_else(Ok, |items| signals::steps(items, Signal::beat()))
        };
        given = given.into_iter().map(stepping).collect::<RhaiResult<_>>()?;
    }
    let closure = |item: &Dynamic| item.clone().try_cast::<FnPtr>();
    match (param.kind, &given[..]) {
        (Kind::Profile { .. }, [only]) if let Some(closure) = closure(only) => {
            sampled(call, &closure, PROFILE_STEPS).collect()
        }
        (Kind::Ramp, [only]) if let Some(closure) = closure(only) => {
            sampled(call, &closure, MAX_ENTRIES - 1).collect()
        }
        (Kind::Offsets, lists) => {
            let list = |item: &Dynamic| {
                closure(item).map_or(Ok(item.clone()), |closure| offsets(call, &closure))
            };
            lists.iter().map(list).collect()
        }
        _ => Ok(given),
    }
}

fn sampled(
    call: &NativeCallContext,
    closure: &FnPtr,
    steps: usize,
) -> impl Iterator<Item = RhaiResult<Dynamic>> {
    let explained = |error: Box<EvalAltResult>| match &*error {
        EvalAltResult::ErrorFunctionNotFound(name, _) if name.starts_with(closure.fn_name()) => {
            errors::raise(
                Diagnostic::error("this closure must take one argument, which runs from 0 to 1"),
                call.call_position(),
            )
        }
        _ => error,
    };
    (0..=steps).map(move |step| {
        closure
            .call_within_context(call, (step as FLOAT / steps as FLOAT,))
            .map_err(explained)
    })
}

/// The closure gives a point, or only its offset. Nothing, or `false`, lifts the pen.
fn offsets(call: &NativeCallContext, closure: &FnPtr) -> RhaiResult<Dynamic> {
    let point = |(step, answer): (usize, RhaiResult<Dynamic>)| {
        answer.map(|answer| match answer {
            point if point.is_array() => point,
            lift if lift.is_unit() || lift.as_bool() == Ok(false) => Array::new().into(),
            offset => vec![(step as FLOAT / OFFSET_STEPS as FLOAT).into(), offset].into(),
        })
    };
    sampled(call, closure, OFFSET_STEPS)
        .enumerate()
        .map(point)
        .collect::<RhaiResult<Array>>()
        .map(Into::into)
}

/// `number` converts an argument that can stand for one.
pub fn value(
    param: &Param,
    given: &[Dynamic],
    number: &dyn Fn(&Dynamic) -> Result<Option<Number>>,
) -> Result<Value> {
    let takes = || format!("it takes {}", param.takes());
    let mismatch = |given: &Dynamic| {
        let kind = ENGINE.map_type_name(given.type_name());
        Diagnostic::error(format!("`{}` cannot take a {kind} here", param.name)).hint(takes())
    };
    match given {
        [] => Err(Diagnostic::error(format!("`{}` needs a value", param.name)).hint(takes())),
        [only] if let Some(Steps { items, position }) = only.clone().try_cast() => {
            let step = |item: &Dynamic| {
                value(
                    param,
                    &item
                        .clone()
                        .try_cast::<Array>()
                        .unwrap_or(vec![item.clone()]),
                    number,
                )
            };
            Ok(Value::Steps(
                items.iter().map(step).collect::<Result<_>>()?,
                position,
            ))
        }
        [flag] if flag.is_bool() => Ok(Value::Flag(flag.as_bool() == Ok(true))),
        [only] if let Some(text) = text(only) => Ok(Value::Text(text)),
        _ if matches!(param.kind, Kind::Offsets | Kind::Places) => lists(given)
            .map(Value::Lists)
            .map_err(|wrong| mismatch(&wrong)),
        [first, ..] if text(first).is_some() => given
            .iter()
            .map(|item| text(item).ok_or_else(|| mismatch(item)))
            .collect::<Result<_>>()
            .map(Value::Texts),
        _ => given
            .iter()
            .map(|item| number(item)?.ok_or_else(|| mismatch(item)))
            .collect::<Result<_>>()
            .map(Value::Numbers),
    }
}

/// A selection stands for its name.
pub fn text(given: &Dynamic) -> Option<Name> {
    given
        .is_string()
        .then(|| given.to_string().into())
        .or_else(|| given.read_lock::<Node>()?.name.clone())
}

/// `given` are several lists, the points of one, or the numbers of one point. The error is the item that does not fit.
fn lists(given: &[Dynamic]) -> std::result::Result<Lists, Dynamic> {
    fn each<T>(
        array: &Dynamic,
        read: impl Fn(&Dynamic) -> std::result::Result<T, Dynamic>,
    ) -> std::result::Result<Vec<T>, Dynamic> {
        array
            .read_lock::<Array>()
            .ok_or_else(|| array.clone())?
            .iter()
            .map(read)
            .collect()
    }
    let plain = |item: &Dynamic| match signals::to_signal(item) {
        Some(Signal::Constant(number)) => Ok(number),
        _ => Err(item.clone()),
    };
    let point = |item: &Dynamic| each(item, plain);
    let is_list = |item: &Dynamic| {
        item.read_lock::<Array>()
            .is_some_and(|list| list.iter().any(Dynamic::is_array))
    };
    if given.iter().any(is_list) {
        given
            .iter()
            .map(|list| each(list, point))
            .collect::<std::result::Result<_, _>>()
            .map(Lists)
    } else if !given[0].is_array() {
        given
            .iter()
            .map(plain)
            .collect::<std::result::Result<_, _>>()
            .map(|only| Lists([vec![only]].into()))
    } else {
        given
            .iter()
            .map(point)
            .collect::<std::result::Result<_, _>>()
            .map(|list| Lists([list].into()))
    }
}
