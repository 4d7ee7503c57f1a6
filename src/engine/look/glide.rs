//! Glides: numbers and colours that are interpolated from one look to the next over some beats.

use std::ops::Range;
use std::sync::Arc;

use glam::{FloatExt, Vec4};

use super::style::FromValue;
use super::{Closure, Color, Group, Look, Moment, Number, ParamKind, Setting, SettingKey, Value};

/// The parameters that count or choose things, so that nothing lies between two of their values.
const DISCRETE_PARAMS: [&str; 7] = [
    "start", "seed", "port", "monitor", "meter", "note", "dashes",
];
/// A glide that is redirected starts from the one before, up to this many deep.
const MAX_DEPTH: usize = 16;

/// A fraction that eases from 0 to 1 as `beat` runs through `beats`.
pub fn progress(beats: &Range<f64>, beat: f64) -> f64 {
    beat.smoothstep(beats.start, beats.end)
}

/// What a look records about one of its gliding settings.
#[derive(Clone)]
pub struct GlideState {
    end_beat: f64,
    /// How many interrupted glides are nested in this one.
    depth: usize,
    target: Value,
}

/// The value of a gliding setting. It acts as a closure, so it is evaluated like any other value.
#[derive(Clone)]
struct Glide {
    /// One number, or a colour.
    from: Value,
    to: Value,
    kind: ParamKind,
    beats: Range<f64>,
}

impl Glide {
    /// Evaluates both ends with `read`, and interpolates them with `lerp`.
    fn interpolate<T>(
        &self,
        moment: Moment,
        read: impl Fn(&Value) -> Option<T>,
        lerp: fn(T, T, f64) -> T,
    ) -> Option<T> {
        let fraction = progress(&self.beats, moment.clock.beat);
        let from = if fraction < 1.0 {
            read(&self.from)
        } else {
            None
        };
        // Both ends fraction one cell of signal memory. The target is read last, so its state is
        // kept.
        let to = read(&self.to)?;
        match from {
            Some(from) => Some(lerp(from, to, fraction)),
            None => Some(to),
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
        self.interpolate(moment, read, f64::lerp)
    }

    fn color(&self, moment: Moment) -> Option<Color> {
        let read = |end: &Value| Color::from_value(end.step(moment), &self.kind, moment);
        self.interpolate(moment, read, |from, to, fraction| {
            Color(Vec4::from(from.0).lerp(to.0.into(), fraction as f32).into())
        })
    }

    fn text(&self) -> String {
        self.to.to_string()
    }

    fn frozen(&self) -> Arc<dyn Closure> {
        Arc::new(self.clone())
    }
}

/// A value that glides between two others. It is `None` unless both are numbers, or both colours.
fn glide_between(from: &Value, to: &Value, kind: ParamKind, beats: &Range<f64>) -> Option<Value> {
    let glide = |from: Value, to: Value| {
        Arc::new(Glide {
            from,
            to,
            kind,
            beats: beats.clone(),
        })
    };
    match (kind, from, to) {
        (
            ParamKind::Numbers(_) | ParamKind::Profile { .. },
            Value::Numbers(from),
            Value::Numbers(to),
        ) if from.len() == to.len() => {
            let alone = |number: &Number| Value::Numbers(vec![number.clone()]);
            let component =
                |(from, to): (&Number, &Number)| Number::Closure(glide(alone(from), alone(to)));
            Some(Value::Numbers(from.iter().zip(to).map(component).collect()))
        }
        (ParamKind::Color(_) | ParamKind::ColorOrOff, ..) if !from.is_off() && !to.is_off() => {
            Some(Value::ColorClosure(glide(from.clone(), to.clone())))
        }
        _ => None,
    }
}

impl Look {
    /// Whether any setting is still gliding at `beat`.
    pub fn is_gliding(&self, beat: f64) -> bool {
        self.glides.values().any(|glide| glide.end_beat > beat)
    }

    /// This look, with each setting that differs from `old` gliding over `beats`. A setting that
    /// has not changed keeps the glide that it is in.
    pub fn gliding_from(&self, old: &Self, beats: Range<f64>) -> Self {
        let mut look = self.clone();
        for resolved in look.groups.iter_mut().flat_map(|group| &mut group.nodes) {
            let node = &resolved.node;
            if node.group == Group::Stage || !old.has(node) {
                continue;
            }
            let mut settings = resolved.settings().to_vec();
            for (key, setting) in node.keys().zip(&mut settings) {
                if let Some((value, state)) = old.glide_to(&key, setting, &beats) {
                    setting.value = value;
                    look.glides.insert(key, state);
                }
            }
            resolved.replace_settings(settings);
        }
        look
    }

    /// The glide that takes this look's setting for `key` to `new`, or `None` if `new` applies at
    /// once.
    fn glide_to(
        &self,
        key: &SettingKey,
        new: &Setting,
        beats: &Range<f64>,
    ) -> Option<(Value, GlideState)> {
        let old = self.setting(key);
        let old_glide = self.glides.get(key);
        let running_glide = old_glide.filter(|glide| glide.end_beat > beats.start);

        let are_both_defaults = new.span.is_none() && old.span.is_none();
        if are_both_defaults || new.value.to_string() == old.value.to_string() {
            return running_glide.map(|state| (old.value.clone(), state.clone()));
        }

        let depth = running_glide.map_or(0, |glide| glide.depth + 1);
        if beats.is_empty() || depth >= MAX_DEPTH || DISCRETE_PARAMS.contains(&key.param().name) {
            return None;
        }
        // A finished glide is replaced by its target, so that nesting starts over.
        let from = match old_glide {
            Some(finished) if running_glide.is_none() => &finished.target,
            _ => &old.value,
        };
        let value = glide_between(from, &new.value, key.param().kind, beats)?;
        let state = GlideState {
            end_beat: beats.end,
            depth,
            target: new.value.clone(),
        };
        Some((value, state))
    }
}
