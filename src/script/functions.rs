//! The functions that scripts have defined, and the garbage collection of those that were replaced.
//!
//! Rhai takes a function's source from the module that holds it, so modules cannot be merged: each
//! source has its own, and Rhai searches them from the newest. Every call pays for the length of
//! that list, so modules that nothing can call are swept out of it.

use std::collections::BTreeSet;
use std::sync::Arc;

use rhai::{Dynamic, Module};
use rpds::VectorSync;

use super::value_text::{ELLIPSIS, comparison_text};

/// A sweep is due when there are this many times the modules that the last one kept. Its cost for
/// each added module is then constant.
const GROWTH_BETWEEN_SWEEPS: usize = 2;

/// A module for each source that has functions. Later ones replace the functions of earlier ones.
/// A clone shares the list.
#[derive(Clone, Default)]
pub struct FunctionModules {
    modules: VectorSync<Arc<Module>>,
    count_after_sweep: usize,
}

impl FunctionModules {
    pub fn push(&mut self, module: Arc<Module>) {
        self.modules.push_back_mut(module);
    }

    /// The modules, oldest first.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Module>> {
        self.modules.iter()
    }

    pub fn newest(&self) -> Option<&Arc<Module>> {
        self.modules.last()
    }

    pub fn is_sweep_due(&self) -> bool {
        self.modules.len() > GROWTH_BETWEEN_SWEEPS * self.count_after_sweep
    }

    /// Drops each module whose functions have all been replaced, or are closures that are not `held`.
    pub fn sweep(&mut self, held: &HeldClosures) {
        let mut signatures = BTreeSet::new();
        let mut kept = Vec::new();
        for (index, module) in self.modules.iter().enumerate().rev() {
            // Rhai calls a pointer into the first module directly, without switching to its source
            // or looking for a later definition. No other module may move into that place.
            let mut is_live = index == 0;
            for (_, _, name, parameter_count, definition) in module.iter_script_fn_info() {
                let this_type = definition.this_type.as_deref();
                let is_newest = signatures.insert((name, parameter_count, this_type));
                is_live |= is_newest && held.can_call(name);
            }
            if is_live {
                kept.push(module.clone());
            }
        }
        self.count_after_sweep = kept.len();
        self.modules = kept.into_iter().rev().collect();
    }
}

/// The closures that some values hold, at any depth. They are found by name in the values' text.
#[derive(Default)]
pub struct HeldClosures {
    names: BTreeSet<String>,
    /// Whether a text was truncated, and so may hide any closure.
    is_incomplete: bool,
}

impl HeldClosures {
    /// Adds the closures in `value`.
    pub fn add(&mut self, value: &Dynamic) {
        let text = comparison_text(value);
        self.is_incomplete |= text.contains(ELLIPSIS);
        let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '$');
        let closures = words.filter(|word| is_closure(word));
        self.names.extend(closures.map(String::from));
    }

    /// Whether `function` has a name that scripts can write, or is a closure that may be held.
    pub fn can_call(&self, function: &str) -> bool {
        !is_closure(function) || self.is_incomplete || self.names.contains(function)
    }
}

/// The names of the functions and closures in `module`.
pub fn function_names(module: &Module) -> impl Iterator<Item = &str> {
    module.iter_script_fn_info().map(|(_, _, name, ..)| name)
}

/// Whether `function` is a name that Rhai made up for a closure.
pub fn is_closure(function: &str) -> bool {
    function.contains('$')
}
