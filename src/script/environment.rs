//! The variables, functions, imports and cues that last from one evaluation to the next.
//!
//! An environment is a persistent value: running a script gives its next version, and undo keeps the
//! old ones. The console's environment inherits from a *base*: the script files' environment.
//!
//! Closures capture variables as shared cells, which all versions have in common. So each version also
//! keeps the values themselves, and [`Environment::restore`] writes them back into the cells.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rhai::{
    AST, Caches, Dynamic, EvalAltResult, EvalContext, Expr, GlobalRuntimeState, ImmutableString,
    Module, Position, Scope, StmtBlock,
};

use super::cues::CueCode;
use super::functions::{FunctionModules, HeldClosures, function_names, is_closure};
use super::interpreter::{ENGINE, RhaiResult};
use super::output::{self, ScriptOutput};
use super::source_map::SourceMap;
use super::value_text::comparison_text;
use super::{errors, limits};
use crate::base::diagnostic::{Result, Span};
use crate::engine::look::{LookNode, ShapeCode, Signal, SignalColor};

/// One version of all that scripts have declared.
#[derive(Clone, Default)]
pub struct Environment {
    variables: BTreeMap<String, ScriptVariable>,
    functions: FunctionModules,
    imports: BTreeMap<ImmutableString, Arc<Module>>,
    sources: Arc<SourceMap>,
    cues: CueCode,
}

#[derive(Clone)]
struct ScriptVariable {
    /// Shared with the closures that captured the variable, and with other versions of the environment.
    cell: Dynamic,
    /// The value in this version.
    value: Dynamic,
    is_constant: bool,
    /// The value last copied from the base's variable of this name, as [`comparison_text`] text. It is
    /// compared with both variables' current values to tell which of them has changed.
    inherited: Option<String>,
}

impl ScriptVariable {
    fn write_cell(&self, value: &Dynamic) {
        if self.is_constant {
            return;
        }
        if let Some(mut held) = self.cell.clone().write_lock::<Dynamic>() {
            *held = value.clone();
        }
    }

    /// Whether the variable still has the value that it took from the base.
    fn is_inherited(&self) -> bool {
        self.inherited
            .as_ref()
            .is_some_and(|text| *text == comparison_text(&self.value))
    }
}

/// The value of a script's last expression.
pub enum ScriptValue {
    Nothing,
    Selection(LookNode),
    Signal(Signal),
    /// Any other value, as Rhai prints it.
    Text(String),
}

impl From<Dynamic> for ScriptValue {
    fn from(value: Dynamic) -> Self {
        let value = value.flatten();
        if let Some(node) = value.clone().try_cast() {
            Self::Selection(node)
        } else if let Some(signal) = value.clone().try_cast() {
            Self::Signal(signal)
        } else if value.is::<ShapeCode>() || value.is::<SignalColor>() {
            Self::Text(output::shortened(&comparison_text(&value)))
        } else if value.is_unit() {
            Self::Nothing
        } else {
            Self::Text(output::shortened(&value.to_string()))
        }
    }
}

impl Environment {
    /// Runs `part` of a source, whose files are relative to `folder`, and returns the next version of
    /// this environment. `self` must already have been merged with `base` by [`Self::over`].
    pub fn run(
        &self,
        base: &Self,
        part: &Span,
        folder: &Path,
        output: &mut ScriptOutput,
    ) -> Result<(Self, ScriptValue)> {
        self.restore(base);
        let source_name = &part.source.name;
        let mut sources = SourceMap::clone(&self.sources);
        sources.extend(&base.sources);
        let ast = sources.compile(part, folder)?;
        let module_count_before = sources.imported_modules.len();
        output.sources = Arc::new(sources);
        output.earlier_cues = base.cues.clone();
        output.earlier_cues.extend(self.cues.clone());

        let mut next = self.clone();
        let own_functions: &Arc<Module> = ast.as_ref();
        if ast.has_functions() {
            next.functions.push(own_functions.clone());
        }
        let mut scope = self.scope();
        let mut global = next.runtime_state(base, source_name);
        let import_count_before = global.num_imports();
        let result = output.while_current(|| {
            limits::run_script(|| evaluate(&ast, &mut global, &mut scope).map(ScriptValue::from))
        });
        let value = result.map_err(|error| {
            let variables = scope.iter_raw().map(|(name, ..)| name.to_owned());
            let names: Vec<_> = variables.chain(base.names()).chain(next.names()).collect();
            errors::to_diagnostic(&error, source_name, &output.sources, &names).or_at(Some(part))
        })?;

        for (name, module) in global.scan_imports_raw().skip(import_count_before) {
            next.imports.insert(name.clone(), module.clone());
        }
        next.take_variables(&scope);
        next.take_assignments_in_base(self, base);
        // Every undo step keeps an environment, so drop this run's source and functions if nothing
        // can call them again. A closure stored in a setting keeps its own reference to its code.
        let has_imported = output.sources.imported_modules.len() > module_count_before;
        let has_new_cues = !output.new_cues.is_empty();
        next.cues.append(&mut output.new_cues);
        if has_new_cues || has_imported || next.can_call(own_functions, base) {
            next.sources = output.sources.clone();
            next.collect_garbage(base);
        } else {
            next.functions = self.functions.clone();
        }
        Ok((next, value))
    }

    /// The variables, as Rhai takes them.
    fn scope(&self) -> Scope<'static> {
        let mut scope = Scope::new();
        for (name, variable) in &self.variables {
            if variable.is_constant {
                scope.push_constant_dynamic(name, variable.value.clone());
            } else {
                scope.push_dynamic(name, variable.cell.clone());
            }
        }
        scope
    }

    /// The functions and imports of `base` and of this environment, as Rhai takes them.
    fn runtime_state(&self, base: &Self, source_name: &str) -> GlobalRuntimeState {
        let mut global = ENGINE.new_global_runtime_state();
        global.source = Some(source_name.into());
        global.lib.extend(base.functions.iter().cloned());
        global.lib.extend(self.functions.iter().cloned());
        for (name, module) in base.imports.iter().chain(&self.imports) {
            global.push_import(name.clone(), module.clone());
        }
        global
    }

    /// Whether `module` has a named function, or a closure that a variable or a cue may hold.
    fn can_call(&self, module: &Module, base: &Self) -> bool {
        let held = LazyCell::new(|| self.held_closures(base));
        function_names(module).any(|name| !is_closure(name) || held.can_call(name))
    }

    /// The closures that a later run can reach. Those in settings keep their own code.
    fn held_closures(&self, base: &Self) -> HeldClosures {
        let mut held = HeldClosures::default();
        for variable in self.variables.values() {
            held.add(&variable.value);
        }
        for code in self.cues.values().chain(base.cues.values()) {
            held.add(&code.clone().into());
        }
        held
    }

    /// Drops the functions that nothing can call, and their sources, once enough may have piled up.
    fn collect_garbage(&mut self, base: &Self) {
        if !self.functions.is_sweep_due() {
            return;
        }
        let held = self.held_closures(base);
        self.functions.sweep(&held);
        self.sources = Arc::new(self.sources.restricted_to(self.functions.iter()));
    }

    /// This environment, merged with the variables of `base`. A value assigned in the console
    /// overrides the base's until the base's value changes.
    pub fn merged_with_base(&self, base: &Self) -> Self {
        let mut next = self.clone();
        next.variables
            .retain(|name, variable| base.variables.contains_key(name) || !variable.is_inherited());
        for (name, of_base) in &base.variables {
            let inherited = Some(comparison_text(&of_base.value));
            let cell = match next.variables.get(name) {
                Some(own) if own.inherited == inherited => continue,
                // Closures that captured the variable must see its new value.
                Some(own) if !own.is_constant => own.cell.clone(),
                _ => of_base.value.clone().into_shared(),
            };
            let variable = ScriptVariable {
                cell,
                value: of_base.value.clone(),
                is_constant: of_base.is_constant,
                inherited,
            };
            next.variables.insert(name.clone(), variable);
        }
        next
    }

    /// Makes the closures of this version and of `base` see this version's values. That also undoes
    /// what a failed or undone input assigned.
    pub fn restore(&self, base: &Self) {
        for (name, variable) in &self.variables {
            if let Some(of_base) = base.variables.get(name) {
                of_base.write_cell(&variable.value);
            }
            variable.write_cell(&variable.value);
        }
    }

    /// Copies the variables that a run has left in `scope` into this environment.
    fn take_variables(&mut self, scope: &Scope) {
        // The scope lists the newest first, and the newest of a name must win.
        let entries: Vec<(&str, bool, &Dynamic)> = scope.iter_raw().collect();
        for (name, is_constant, cell) in entries.into_iter().rev() {
            let replaced = self.variables.remove(name);
            let variable = ScriptVariable {
                cell: cell.clone().into_shared(),
                value: cell.flatten_clone(),
                is_constant,
                inherited: replaced.and_then(|replaced| replaced.inherited),
            };
            self.variables.insert(name.into(), variable);
        }
    }

    /// Copies in the values that closures of `base`, such as cues, have assigned to its cells since
    /// the version `earlier`. If the code that just ran also changed a variable, its value wins.
    fn take_assignments_in_base(&mut self, earlier: &Self, base: &Self) {
        for (name, variable) in &mut self.variables {
            if !variable.is_constant
                && let Some(of_base) = base.variables.get(name)
                && !of_base.is_constant
                && let Some(before) = earlier.variables.get(name)
            {
                let assigned = of_base.cell.flatten_clone();
                let before = comparison_text(&before.value);
                if comparison_text(&assigned) != before
                    && comparison_text(&variable.value) == before
                {
                    variable.write_cell(&assigned);
                    variable.value = assigned;
                }
            }
        }
    }

    /// Whether this version holds the same variables, functions and imports as `earlier`, which
    /// it was made from.
    pub fn is_same_as(&self, earlier: &Self) -> bool {
        self.module_addresses().eq(earlier.module_addresses())
            && self.variable_texts().eq(earlier.variable_texts())
    }

    /// The newest module stands for all the functions, since a run can only add one after it.
    fn module_addresses(&self) -> impl Iterator<Item = *const Module> {
        let newest = self.functions.newest().into_iter();
        newest.chain(self.imports.values()).map(Arc::as_ptr)
    }

    fn variable_texts(&self) -> impl Iterator<Item = (&String, String)> {
        self.variables
            .iter()
            .map(|(name, variable)| (name, comparison_text(&variable.value)))
    }

    /// The names of the variables and functions.
    pub fn names(&self) -> impl Iterator<Item = String> {
        let functions = self
            .functions
            .iter()
            .flat_map(|module| function_names(module))
            .filter(|name| !is_closure(name))
            .map(String::from);
        self.variables.keys().cloned().chain(functions)
    }
}

/// Runs `ast`. Rhai's own `eval_ast` starts from a fresh global state, which would forget the imports.
#[expect(deprecated, reason = "Rhai marks its internal API so")]
fn evaluate(ast: &AST, global: &mut GlobalRuntimeState, scope: &mut Scope) -> RhaiResult<Dynamic> {
    let statements = ast.statements().iter().cloned();
    let block = Expr::Stmt(Box::new(StmtBlock::new(
        statements,
        Position::NONE,
        Position::NONE,
    )));
    let mut caches = Caches::new();
    let result = EvalContext::new(&ENGINE, global, &mut caches, scope, None)
        .eval_expression_tree_raw(&(&block).into(), false);
    result.or_else(|error| match *error {
        EvalAltResult::Return(value, _) | EvalAltResult::Exit(value, _) => Ok(value),
        _ => Err(error),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::diagnostic::SourceText;

    #[test]
    fn redefinitions_do_not_pile_up() {
        for template in [
            "fn f(x) { x + # }",
            "fn f() { || # } let g = f();",
            "let g = || #;",
            "cue(\"c\", || #);",
        ] {
            let base = Environment::default();
            let mut environment = Environment::default();
            let mut sources = Vec::new();
            for number in 0..100 {
                let code = template.replace('#', &number.to_string());
                let source = SourceText::new(format!("<input {number}>"), code);
                let mut output = ScriptOutput::default();
                let result =
                    environment.run(&base, &Span::whole(&source), Path::new(""), &mut output);
                environment = result.ok().unwrap().0;
                sources.push(Arc::downgrade(&source));
            }
            // A sweep keeps the first module and the live one, and waits until they have doubled.
            assert!(environment.functions.iter().count() <= 4, "{template}");
            sources.retain(|source| source.strong_count() > 0);
            assert!(sources.len() <= 4, "{template}");
        }
    }
}
