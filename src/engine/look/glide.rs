//! Numbers and colours on their way from one look to the next.

use std::ops::Range;
use std::sync::Arc;

use glam::{FloatExt, Vec4};

use super::style::FromValue;
use super::{Closure, Color, Group, Key, Kind, Look, Moment, Number, Value};

/// These count things or choose them, so nothing lies between two of their values.
const ABRUPT: [&str; 6] = ["seed", "port", "monitor", "meter", "note", "dashes"];

/// A share that grows from 0 to 1 over these beats.
pub fn progress(beats: &Range<f64>, beat: f64) -> f64 {
    beat.smoothstep(beats.start, beats.end)
}

/// A setting that is on its way to `aim` until the beat `end`.
#[derive(Clone)]
pub struct Gliding {
    end: f64,
    depth: usize,
    aim: Value,
}

#[derive(Clone)]
struct Glide {
    /// One number or a colour each.
    ends: [Value; 2],
    kind: Kind,
    beats: Range<f64>,
}

impl Glide {
    /// The end is read last, so that it is what the place remembers.
    fn mixed<T>(
        &self,
        moment: Moment,
        read: impl Fn(&Value) -> Option<T>,
        mix: fn(T, T, f64) -> T,
    ) -> Option<T> {
        let share = progress(&self.beats, moment.clock.beat);
        match (
            (share < 1.0).then(|| read(&self.ends[0])).flatten(),
            read(&self.ends[1]),
        ) {
            (Some(from), Some(to)) => Some(mix(from, to, share)),
            (_, to) => to,
        }
    }
}

impl Closure for Glide {
    fn number(&self, moment: Moment) -> Option<f64> {
        let read = |end: &Value| {
            if let Value::Numbers(only) = end {
                only[0].at(moment)
            } else {
                None
            }
        };
        self.mixed(moment, read, f64::lerp)
    }

    fn color(&self, moment: Moment) -> Option<Color> {
        let read = |end: &Value| Color::from_value(end.step(moment), &self.kind, moment);
        self.mixed(moment, read, |from, to, share| {
            Color(Vec4::from(from.0).lerp(to.0.into(), share as f32).into())
        })
    }

    fn text(&self) -> String {
        self.ends[1].to_string()
    }

    fn frozen(&self) -> Arc<dyn Closure> {
        Arc::new(self.clone())
    }
}

/// `None` unless both are numbers, or both colours.
fn between(from: &Value, to: &Value, kind: Kind, beats: &Range<f64>) -> Option<Value> {
    let glide = |ends: [Value; 2]| {
        Arc::new(Glide {
            ends,
            kind,
            beats: beats.clone(),
        })
    };
    match (kind, from, to) {
        (Kind::Numbers(_) | Kind::Profile { .. }, Value::Numbers(from), Value::Numbers(to))
            if from.len() == to.len() =>
        {
            let part = |(from, to): (&Number, &Number)| {
                Number::Closure(glide(
                    [from, to].map(|end| Value::Numbers(vec![end.clone()])),
                ))
            };
            Some(Value::Numbers(from.iter().zip(to).map(part).collect()))
        }
        (Kind::Color(_) | Kind::ColorOrOff, ..) if !from.is_off() && !to.is_off() => {
            Some(Value::ColorClosure(glide([from.clone(), to.clone()])))
        }
        _ => None,
    }
}

impl Look {
    pub fn is_gliding(&self, beat: f64) -> bool {
        self.glides.values().any(|gliding| gliding.end > beat)
    }

    /// This look, with what differs from `old` moving over `beats`. What was still moving there goes on.
    pub fn gliding_from(&self, old: &Self, beats: Range<f64>) -> Self {
        /// A glide that is redirected starts from the one before, up to this many deep.
        const DEEPEST: usize = 16;
        let mut look = self.clone();
        for (node, settings) in look
            .nodes
            .iter_mut()
            .filter(|(node, _)| node.group != Group::Stage && old.nodes.contains_key(node))
        {
            for (index, (setting, before)) in settings.iter_mut().zip(&old.nodes[node]).enumerate()
            {
                let key = Key {
                    node: node.clone(),
                    index,
                };
                let known = old.glides.get(&key);
                let moving = known.filter(|gliding| gliding.end > beats.start);
                let depth = moving.map_or(0, |gliding| gliding.depth + 1);
                if setting.span.is_none() && before.span.is_none()
                    || setting.value.to_string() == before.value.to_string()
                {
                    let Some(moving) = moving else { continue };
                    setting.value = before.value.clone();
                    look.glides.insert(key, moving.clone());
                } else if !beats.is_empty()
                    && depth < DEEPEST
                    && !ABRUPT.contains(&key.param().name)
                {
                    let from = known
                        .filter(|_| moving.is_none())
                        .map_or(&before.value, |over| &over.aim);
                    let Some(glide) = between(from, &setting.value, key.param().kind, &beats)
                    else {
                        continue;
                    };
                    let aim = std::mem::replace(&mut setting.value, glide);
                    look.glides.insert(
                        key,
                        Gliding {
                            end: beats.end,
                            depth,
                            aim,
                        },
                    );
                }
            }
        }
        look
    }
}
