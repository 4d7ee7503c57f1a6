//! The value of one field in a scene file: plain, or keyframed.

use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use crate::engine::look::{Keys, Lists, Number, Signal, Value};

pub struct Given(pub Value);

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Keyframes {
    keys: Vec<(f64, Parts)>,
    ease: Option<String>,
    repeat: Option<String>,
}

#[derive(serde::Deserialize)]
#[serde(
    untagged,
    expecting = "a key's value must be a number, or numbers in brackets"
)]
enum Parts {
    One(f64),
    Several(Vec<f64>),
}

#[derive(serde::Deserialize)]
#[serde(
    untagged,
    expecting = "the brackets must hold only numbers, only strings or only points"
)]
enum Items {
    Numbers(Vec<f64>),
    Texts(Vec<String>),
    Points(Vec<Vec<f64>>),
}

impl<'de> Deserialize<'de> for Given {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        reader.deserialize_any(AnyValue).map(Self)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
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
        Ok(
            match Items::deserialize(SeqAccessDeserializer::new(items))? {
                Items::Numbers(numbers) => {
                    Value::Numbers(numbers.into_iter().map(Number::constant).collect())
                }
                Items::Texts(texts) => Value::Texts(texts.into_iter().map(Into::into).collect()),
                Items::Points(points) => Value::Lists(Lists([points].into())),
            },
        )
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Value, A::Error> {
        let Keyframes { keys, ease, repeat } =
            Keyframes::deserialize(MapAccessDeserializer::new(fields))?;
        let key = |(time, parts): (f64, Parts)| match parts {
            Parts::One(number) => (time, vec![number]),
            Parts::Several(numbers) => (time, numbers),
        };
        let keys: Vec<_> = keys.into_iter().map(key).collect();
        let parts = Keys::for_each_part(&keys, ease.as_deref(), repeat.as_deref())
            .map_err(|error| Error::custom(error.summary()))?;
        Ok(Value::Numbers(
            parts
                .into_iter()
                .map(|keys| Number::Signal(Signal::Keyed(keys.into())))
                .collect(),
        ))
    }
}
