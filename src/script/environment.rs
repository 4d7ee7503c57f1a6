//! The variables, functions and imports that last from one evaluation to the next.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rhai::{
    AST, Caches, Dynamic, EvalAltResult, EvalContext, Expr, GlobalRuntimeState, ImmutableString, Module,
    Position, Scope, StmtBlock,
};

use super::draft::{self, Draft, Library};
use super::engine::{self, ENGINE, RhaiResult};
use super::errors;
use crate::diagnostic::{Result, Source};
use crate::look::{Node, Signal};

#[derive(Clone)]
struct Variable {
    /// Shared with the closures that captured it, and with other versions of this environment.
    cell: Dynamic,
    /// What it holds in this version.
    value: Dynamic,
    is_constant: bool,
}

#[derive(Clone, Default)]
pub struct Environment {
    variables: BTreeMap<String, Variable>,
    /// Later ones replace the functions of earlier ones.
    functions: Vec<Arc<Module>>,
    imports: BTreeMap<ImmutableString, Arc<Module>>,
    library: Arc<Library>,
}

/// The value of a script's last expression.
pub enum Outcome {
    Nothing,
    Selected(Node),
    Signal(Signal),
    Shown(String),
}

impl Environment {
    /// Runs `source` on top of `base` and this environment, and returns the next version of this one.
    pub fn run(
        &self,
        base: &Self,
        source: &Arc<Source>,
        folder: &Path,
        draft: &mut Draft,
    ) -> Result<(Self, Outcome)> {
        base.restore();
        self.restore();
        let mut library = Library::clone(&self.library);
        library.extend(&base.library);
        let ast = library.compile(source, folder)?;
        draft.library = Arc::new(library);
        let mut scope = Scope::new();
        for (name, variable) in base.variables.iter().chain(&self.variables) {
            if variable.is_constant {
                scope.push_constant_dynamic(name, variable.value.clone());
            } else {
                scope.push_dynamic(name, variable.cell.clone());
            }
        }
        let mut next = self.clone();
        next.functions.extend(ast.has_functions().then(|| AsRef::<Arc<Module>>::as_ref(&ast).clone()));
        let mut global = ENGINE.new_global_runtime_state();
        global.source = Some(source.name.as_str().into());
        global.lib.extend(base.functions.iter().chain(&next.functions).cloned());
        base.imports
            .iter()
            .chain(&self.imports)
            .for_each(|(name, module)| global.push_import(name.clone(), module.clone()));
        let known_imports = global.num_imports();
        let result = draft.while_open(|| {
            engine::limited(None, || evaluate(&ast, &mut global, &mut scope).map(Outcome::from))
        });
        let outcome = result.map_err(|error| {
            let variables = scope.iter_raw().map(|(name, ..)| name.to_owned());
            errors::explain(
                &error,
                &source.name,
                &draft.library,
                &variables.chain(base.names()).chain(next.names()).collect::<Vec<_>>(),
            )
        })?;
        next.imports.extend(
            global
                .scan_imports_raw()
                .skip(known_imports)
                .map(|(name, module)| (name.clone(), module.clone())),
        );
        next.keep_variables(&scope, base);
        next.library = draft.library.clone();
        Ok((next, outcome))
    }

    /// Puts this version's values back in the variables. That undoes a failed or undone input.
    pub fn restore(&self) {
        for variable in self.variables.values().filter(|variable| !variable.is_constant) {
            if let Some(mut held) = variable.cell.clone().write_lock::<Dynamic>() {
                *held = variable.value.clone();
            }
        }
    }

    /// A variable of `base` becomes ours only once it is changed, so that reloads still reach it.
    fn keep_variables(&mut self, scope: &Scope, base: &Self) {
        // The scope lists the newest first, and the newest of a name must win.
        let entries: Vec<(&str, bool, &Dynamic)> = scope.iter_raw().collect();
        for (name, is_constant, cell) in entries.into_iter().rev() {
            let value = cell.flatten_clone();
            let is_unchanged = |inherited: &Variable| show(&inherited.value) == show(&value);
            if self.variables.contains_key(name) || !base.variables.get(name).is_some_and(is_unchanged) {
                self.variables
                    .insert(name.into(), Variable { cell: cell.clone().into_shared(), value, is_constant });
            }
        }
    }

    /// Whether a later version holds the same variables, functions and imports as `earlier`.
    pub fn is_like(&self, earlier: &Self) -> bool {
        let values = |environment: &Self| {
            environment
                .variables
                .iter()
                .map(|(name, variable)| (name.clone(), show(&variable.value)))
                .collect::<Vec<_>>()
        };
        let modules = |environment: &Self| {
            environment
                .functions
                .iter()
                .chain(environment.imports.values())
                .map(Arc::as_ptr)
                .collect::<Vec<_>>()
        };
        modules(self) == modules(earlier) && values(self) == values(earlier)
    }

    /// The names of the variables and functions.
    pub fn names(&self) -> impl Iterator<Item = String> {
        let functions = self
            .functions
            .iter()
            .flat_map(|module| module.iter_script_fn_info().map(|(_, _, name, ..)| name.to_owned()));
        self.variables.keys().cloned().chain(functions.filter(|name| !name.contains('$')))
    }
}

/// Rhai's own `eval_ast` starts from a fresh global state, which would forget the imports.
#[expect(deprecated, reason = "Rhai marks its internal API so")]
fn evaluate(ast: &AST, global: &mut GlobalRuntimeState, scope: &mut Scope) -> RhaiResult<Dynamic> {
    let block = Expr::Stmt(Box::new(StmtBlock::new(
        ast.statements().iter().cloned(),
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

/// A value as it would be typed.
pub fn show(value: &Dynamic) -> String {
    match (value.read_lock::<Signal>(), value.read_lock::<Node>()) {
        (Some(signal), _) => signal.to_string(),
        (_, Some(node)) => node.to_string(),
        _ if value.is_fnptr() => value.to_string(),
        _ => format!("{value:?}"),
    }
}

impl From<Dynamic> for Outcome {
    fn from(value: Dynamic) -> Self {
        let value = value.flatten();
        match (value.clone().try_cast(), value.clone().try_cast()) {
            (Some(node), _) => Self::Selected(node),
            (_, Some(signal)) => Self::Signal(signal),
            _ if value.is_unit() => Self::Nothing,
            _ => Self::Shown(draft::shortened(&value.to_string())),
        }
    }
}
