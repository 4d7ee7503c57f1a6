//! A script's closure as the value of a setting.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rhai::{
    Array, Dynamic, EvalAltResult, FnPtr, GlobalRuntimeState, Map, NativeCallContext, Position,
};

use super::draft::Library;
use super::engine::{self, ENGINE};
use super::{environment, errors, signals};
use crate::base::diagnostic::{Diagnostic, Result, Span};
use crate::engine::look::{Closure, Color, Moment, VARIABLES};

/// The most captured variables that are copied when a closure is frozen. Closures can capture
/// each other in a ring.
const MOST_FROZEN: usize = 256;

/// For all the objects together.
const MOST_STEPS_A_FRAME: u64 = 500_000;

/// What a closure needs to run after its script has ended.
struct Home {
    global: GlobalRuntimeState,
    library: Arc<Library>,
    span: Span,
    takes_size: bool,
}

pub struct ScriptClosure {
    pointer: FnPtr,
    home: Arc<Home>,
    /// By the index of the copy.
    last_number: Mutex<BTreeMap<u32, f64>>,
    last_color: Mutex<BTreeMap<u32, Color>>,
    /// Set once it has run into a limit. Running it on every frame would stall the picture.
    overran: AtomicBool,
}

impl ScriptClosure {
    /// `call` is the call that the closure was given to, and `place` is where that stands.
    pub fn new(
        pointer: FnPtr,
        call: &NativeCallContext,
        place: &Span,
        library: &Arc<Library>,
    ) -> Result<Self> {
        let span = library.closure(pointer.fn_name()).unwrap_or(place).clone();
        let mut global = call.global_runtime_state().clone();
        global.lib.insert_many(0, library.imported.iter().cloned());
        (global.source, global.level, global.num_operations) =
            (Some(span.source.name.as_str().into()), 0, 0);
        let functions = global
            .lib
            .iter()
            .flat_map(|module| module.iter_script_fn_info());
        let counts: Vec<usize> = functions
            .filter(|info| info.2 == pointer.fn_name())
            .map(|info| info.3)
            .collect();
        let takes = |arguments: usize| counts.contains(&(pointer.curry().len() + arguments));
        if !takes(0) && !takes(1) {
            return Err(Diagnostic::error("a closure takes no argument, or `size`").at(&span));
        }
        let home = Home {
            takes_size: takes(1),
            global,
            library: library.clone(),
            span,
        };
        Ok(Self::fresh(pointer, Arc::new(home)))
    }

    fn fresh(pointer: FnPtr, home: Arc<Home>) -> Self {
        Self {
            pointer,
            home,
            last_number: Mutex::default(),
            last_color: Mutex::default(),
            overran: AtomicBool::new(false),
        }
    }

    fn call(&self, moment: Moment) -> Result<Dynamic> {
        let Home {
            global,
            library,
            span,
            takes_size,
        } = &*self.home;
        let overrun = || {
            Diagnostic::error("the closure runs for too long, and keeps its last value").at(span)
        };
        if self.overran.load(Ordering::Relaxed) {
            return Err(overrun());
        }
        let context = NativeCallContext::new_with_all_fields(
            &ENGINE,
            self.pointer.fn_name(),
            None,
            global,
            Position::NONE,
        );
        let arguments: Vec<Dynamic> = takes_size
            .then(|| f64::from(moment.size).into())
            .into_iter()
            .collect();
        let result = engine::limited(Some(moment), || {
            self.pointer.call_raw(&context, None, arguments)
        });
        if moment.present.is_some_and(|frame| {
            frame.spend(std::ptr::from_ref(self).addr(), engine::last_steps()) > MOST_STEPS_A_FRAME
        }) {
            self.overran.store(true, Ordering::Relaxed);
        }
        result.map_err(|error| {
            if matches!(error.unwrap_inner(), EvalAltResult::ErrorTerminated(..)) {
                self.overran.store(true, Ordering::Relaxed);
                return overrun();
            }
            errors::explain(&error, &span.source.name, library, &[]).or_at(Some(span))
        })
    }

    fn answer<T: Copy>(
        &self,
        moment: Moment,
        last: &Mutex<BTreeMap<u32, T>>,
        convert: impl Fn(&Dynamic) -> Result<T>,
    ) -> Option<T> {
        let mut last = last.lock();
        match self
            .call(moment)
            .and_then(|value| convert(&value).map_err(|error| error.at(&self.home.span)))
        {
            Ok(answer) => _ = last.insert(moment.instance.index, answer),
            Err(error) if moment.faults.borrow().contains(&error) => {}
            Err(error) => moment.faults.borrow_mut().push(error),
        }
        last.get(&moment.instance.index).copied()
    }
}

fn wrong_answer(value: &Dynamic, wanted: &str) -> Diagnostic {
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
            signals::to_signal(&signals::present_step(value, moment))
                .map(|signal| signal.at(moment))
                .ok_or_else(|| wrong_answer(value, "a number"))
        };
        self.answer(moment, &self.last_number, convert)
    }

    fn color(&self, moment: Moment) -> Option<Color> {
        let convert = |value: &Dynamic| {
            let value = signals::present_step(value, moment);
            Color::parse(
                &value
                    .as_immutable_string_ref()
                    .map_err(|_| wrong_answer(&value, "a colour"))?,
            )
        };
        self.answer(moment, &self.last_color, convert)
    }

    fn text(&self) -> String {
        let span = &self.home.span;
        let written = if self.pointer.is_anonymous() {
            &span.source.text[span.bytes.clone()]
        } else {
            self.pointer.fn_name()
        };
        let mut text = written.split_whitespace().collect::<Vec<_>>().join(" ");
        let captured: Vec<String> = self
            .pointer
            .iter_curry()
            .map(|value| environment::show(&value.flatten_clone()))
            .collect();
        if captured
            .iter()
            .any(|value| !VARIABLES.iter().any(|it| it.name == value))
        {
            text += &format!(" /* with {} */", captured.join(", "));
        }
        text
    }

    fn frozen(&self) -> Arc<dyn Closure> {
        let (mut pointer, mut budget) = (self.pointer.clone(), MOST_FROZEN);
        pointer
            .iter_curry_mut()
            .for_each(|captured| freeze(captured, &mut budget));
        Arc::new(Self::fresh(pointer, self.home.clone()))
    }
}

/// Replaces every shared value within `value` by a copy.
fn freeze(value: &mut Dynamic, budget: &mut usize) {
    if value.is_shared() {
        let Some(left) = budget.checked_sub(1) else {
            return;
        };
        (*value, *budget) = (value.flatten_clone(), left);
    }
    if let Some(mut pointer) = value.write_lock::<FnPtr>() {
        return pointer
            .iter_curry_mut()
            .for_each(|inner| freeze(inner, budget));
    }
    if let Some(mut array) = value.write_lock::<Array>() {
        return array.iter_mut().for_each(|inner| freeze(inner, budget));
    }
    if let Some(mut map) = value.write_lock::<Map>() {
        map.values_mut().for_each(|inner| freeze(inner, budget));
    }
}
