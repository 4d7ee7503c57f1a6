//! The value of one field in a scene file: plain, or keyframed.

use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use crate::engine::look::{KeyframedNumber, Number, PointLists, Signal, Value};

/// A setting's value, deserialized by its form alone. Its parameter checks it afterwards.
pub struct FieldValue(pub Value);

/// An animated value: `(keys: [(time, value), ...], ease: "...", repeat: "...")`.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Keyframes {
    keys: Vec<(f64, KeyframeValue)>,
    ease: Option<String>,
    repeat: Option<String>,
}

/// The value of one keyframe: a scalar or a vector.
#[derive(serde::Deserialize)]
#[serde(
    untagged,
    expecting = "a key's value must be a number, or numbers in brackets"
)]
enum KeyframeValue {
    One(f64),
    Several(Vec<f64>),
}

/// The contents of a pair of brackets.
#[derive(serde::Deserialize)]
#[serde(
    untagged,
    expecting = "the brackets must hold only numbers, only strings or only points"
)]
enum ListItems {
    Numbers(Vec<f64>),
    Texts(Vec<String>),
    Points(Vec<Vec<f64>>),
}

impl<'de> Deserialize<'de> for FieldValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(FieldValueVisitor).map(Self)
    }
}

struct FieldValueVisitor;

impl<'de> Visitor<'de> for FieldValueVisitor {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "a number, numbers in brackets, a string in quotes, true, false or (keys: [...])"
        )
    }

    fn visit_bool<E: Error>(self, flag: bool) -> Result<Value, E> {
        Ok(Value::Flag(flag))
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Value, E> {
        self.visit_f64(number as f64)
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Value, E> {
        self.visit_f64(number as f64)
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Value, E> {
        Ok(Value::Numbers(vec![Number::constant(number)]))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Value, E> {
        Ok(Value::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Value, A::Error> {
        let value = match ListItems::deserialize(SeqAccessDeserializer::new(items))? {
            ListItems::Numbers(numbers) => {
                Value::Numbers(numbers.into_iter().map(Number::constant).collect())
            }
            ListItems::Texts(texts) => Value::Texts(texts.into_iter().map(Into::into).collect()),
            ListItems::Points(points) => Value::Lists(PointLists([points].into())),
        };
        Ok(value)
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Value, A::Error> {
        let Keyframes { keys, ease, repeat } =
            Keyframes::deserialize(MapAccessDeserializer::new(fields))?;
        let keys: Vec<(f64, Vec<f64>)> = keys
            .into_iter()
            .map(|(time, value)| match value {
                KeyframeValue::One(number) => (time, vec![number]),
                KeyframeValue::Several(numbers) => (time, numbers),
            })
            .collect();
        // Each component of a vector is animated by a signal of its own.
        let components = KeyframedNumber::per_component(&keys, ease.as_deref(), repeat.as_deref())
            .map_err(|error| Error::custom(error.summary()))?;
        let signals = components
            .into_iter()
            .map(|keys| Number::Signal(Signal::Keyed(keys.into())));
        Ok(Value::Numbers(signals.collect()))
    }
}
