//! A script's closure as the value of a setting.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rhai::{
    Array, Dynamic, EvalAltResult, FnPtr, GlobalRuntimeState, Map, NativeCallContext, Position,
};

use super::interpreter::ENGINE;
use super::source_map::SourceMap;
use super::{errors, limits, signals, value_text};
use crate::base::diagnostic::{Diagnostic, Result, Span};
use crate::engine::look::{Closure, Color, MAX_SIZE, MIN_SIZE, Moment, VARIABLES};

/// The most captured variables that are copied when a closure is frozen. Closures can capture
/// each other in a ring.
const MAX_FROZEN_VALUES: usize = 256;

/// The most steps that one closure may take in a frame, for all the objects together.
const MAX_STEPS_PER_FRAME: u64 = 500_000;

/// What a closure needs to run after its script has ended.
struct ClosureOrigin {
    global: GlobalRuntimeState,
    sources: Arc<SourceMap>,
    span: Span,
    /// Whether the closure has the parameter `size`.
    takes_size: bool,
}

/// A Rhai closure that a frame can call. If it fails, it keeps its last result.
pub struct ScriptClosure {
    pointer: FnPtr,
    origin: Arc<ClosureOrigin>,
    /// The last good results, by the index of the object's copy.
    last_number: Mutex<BTreeMap<u32, f64>>,
    last_color: Mutex<BTreeMap<u32, Color>>,
    /// Set once the closure has run into a limit. Running it on every frame would stall the picture.
    has_overrun: AtomicBool,
}

impl ScriptClosure {
    /// Wraps `pointer`, which was given to `call`. `call_span` is where that call stands.
    pub fn new(
        pointer: FnPtr,
        call: &NativeCallContext,
        call_span: &Span,
        sources: &Arc<SourceMap>,
    ) -> Result<Self> {
        let span = sources
            .closure_span(pointer.fn_name())
            .unwrap_or(call_span)
            .clone();
        let mut global = call.global_runtime_state().clone();
        global
            .lib
            .insert_many(0, sources.imported_modules.iter().cloned());
        global.source = Some(span.source.name.as_str().into());
        global.level = 0;
        global.num_operations = 0;

        // A named function may have overloads. A closure has none, and is usually in the newest module.
        let max_overloads = if pointer.is_anonymous() {
            1
        } else {
            usize::MAX
        };
        let parameter_counts: Vec<usize> = global
            .lib
            .iter()
            .rev()
            .flat_map(|module| module.iter_script_fn_info())
            .filter(|(_, _, name, ..)| *name == pointer.fn_name())
            .map(|(_, _, _, count, ..)| count)
            .take(max_overloads)
            .collect();
        // Rhai passes captured variables as leading parameters.
        let captured = pointer.curry().len();
        let takes_size = parameter_counts.contains(&(captured + 1));
        if !takes_size && !parameter_counts.contains(&captured) {
            return Err(Diagnostic::error(
                "a closure takes no argument, or only `size`, as in |size| size * 2",
            )
            .at(&span));
        }
        let origin = ClosureOrigin {
            global,
            sources: sources.clone(),
            span,
            takes_size,
        };
        Ok(Self::fresh(pointer, Arc::new(origin)))
    }

    fn fresh(pointer: FnPtr, origin: Arc<ClosureOrigin>) -> Self {
        Self {
            pointer,
            origin,
            last_number: Mutex::default(),
            last_color: Mutex::default(),
            has_overrun: AtomicBool::new(false),
        }
    }

    fn call(&self, moment: Moment) -> Result<Dynamic> {
        let ClosureOrigin {
            global,
            sources,
            span,
            takes_size,
        } = &*self.origin;
        let overrun = || {
            Diagnostic::error("the closure runs for too long, so its setting keeps its last value")
                .at(span)
        };
        if self.has_overrun.load(Ordering::Relaxed) {
            return Err(overrun());
        }
        let context = NativeCallContext::new_with_all_fields(
            &ENGINE,
            self.pointer.fn_name(),
            None,
            global,
            Position::NONE,
        );
        let arguments: Vec<Dynamic> = if *takes_size {
            vec![f64::from(moment.size).clamp(MIN_SIZE, MAX_SIZE).into()]
        } else {
            Vec::new()
        };
        let result =
            limits::run_closure(moment, || self.pointer.call_raw(&context, None, arguments));
        if let Some(frame) = moment.context {
            let identity = std::ptr::from_ref(self).addr();
            let steps_in_frame = frame.add_closure_steps(identity, limits::last_step_count());
            if steps_in_frame > MAX_STEPS_PER_FRAME {
                self.has_overrun.store(true, Ordering::Relaxed);
            }
        }
        result.map_err(|error| {
            if matches!(error.unwrap_inner(), EvalAltResult::ErrorTerminated(..)) {
                self.has_overrun.store(true, Ordering::Relaxed);
                return overrun();
            }
            errors::to_diagnostic(&error, &span.source.name, sources, &[]).or_at(Some(span))
        })
    }

    /// Calls the closure and converts its result. On failure, `moment` gets the error, and the `last` result is returned.
    fn evaluate<T: Copy>(
        &self,
        moment: Moment,
        last: &Mutex<BTreeMap<u32, T>>,
        convert: impl Fn(&Dynamic) -> Result<T>,
    ) -> Option<T> {
        let mut last = last.lock();
        let result = self
            .call(moment)
            .and_then(|value| convert(&value).map_err(|error| error.at(&self.origin.span)));
        match result {
            Ok(value) => _ = last.insert(moment.instance.index, value),
            Err(error) if moment.errors.borrow().contains(&error) => {}
            Err(error) => moment.errors.borrow_mut().push(error),
        }
        last.get(&moment.instance.index).copied()
    }
}

fn wrong_type(value: &Dynamic, wanted: &str) -> Diagnostic {
    let error = Diagnostic::error(format!(
        "the closure must give {wanted}, but gave {}",
        ENGINE.map_type_name(value.type_name())
    ));
    if value.is_unit() {
        error.hint("an `if` needs an `else`")
    } else {
        error
    }
}

impl Closure for ScriptClosure {
    fn number(&self, moment: Moment) -> Option<f64> {
        let convert = |value: &Dynamic| {
            signals::to_signal(&signals::current_step(value, moment))
                .map(|signal| signal.at(moment))
                .ok_or_else(|| wrong_type(value, "a number"))
        };
        self.evaluate(moment, &self.last_number, convert)
    }

    fn color(&self, moment: Moment) -> Option<Color> {
        let convert = |value: &Dynamic| {
            let value = signals::current_step(value, moment);
            let text = value
                .as_immutable_string_ref()
                .map_err(|_| wrong_type(&value, "a colour"))?;
            Color::parse(&text)
        };
        self.evaluate(moment, &self.last_color, convert)
    }

    /// The closure as it was written, on one line, with the values that it captured.
    fn text(&self) -> String {
        let span = &self.origin.span;
        let written = if self.pointer.is_anonymous() {
            &span.source.text[span.bytes.clone()]
        } else {
            self.pointer.fn_name()
        };
        let mut text = written.split_whitespace().collect::<Vec<_>>().join(" ");
        let captured: Vec<String> = self
            .pointer
            .iter_curry()
            .map(|value| value_text::comparison_text(&value.flatten_clone()))
            .collect();
        let is_built_in = |value: &String| VARIABLES.iter().any(|variable| variable.name == value);
        if !captured.iter().all(is_built_in) {
            text += &format!(" /* with {} */", captured.join(", "));
        }
        text
    }

    fn frozen(&self) -> Arc<dyn Closure> {
        let mut pointer = self.pointer.clone();
        let mut budget = MAX_FROZEN_VALUES;
        freeze_all(pointer.iter_curry_mut(), &mut budget);
        Arc::new(Self::fresh(pointer, self.origin.clone()))
    }
}

/// Replaces every shared value within `value` by a copy.
fn freeze(value: &mut Dynamic, budget: &mut usize) {
    if value.is_shared() {
        let Some(left) = budget.checked_sub(1) else {
            return;
        };
        *value = value.flatten_clone();
        *budget = left;
    }
    if let Some(mut pointer) = value.write_lock::<FnPtr>() {
        return freeze_all(pointer.iter_curry_mut(), budget);
    }
    if let Some(mut array) = value.write_lock::<Array>() {
        return freeze_all(array.iter_mut(), budget);
    }
    if let Some(mut map) = value.write_lock::<Map>() {
        freeze_all(map.values_mut(), budget);
    }
}

fn freeze_all<'a>(values: impl Iterator<Item = &'a mut Dynamic>, budget: &mut usize) {
    for value in values {
        freeze(value, budget);
    }
}
