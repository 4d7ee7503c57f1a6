//! The variables, functions and imports that last from one evaluation to the next.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rhai::{
    AST, Array, Caches, Dynamic, EvalAltResult, EvalContext, Expr, FnPtr, GlobalRuntimeState,
    ImmutableString, Map, Module, Position, Scope, StmtBlock,
};

use super::draft::{self, Draft, Library};
use super::engine::{self, ENGINE, RhaiResult};
use super::errors;
use super::signals::Steps;
use crate::base::diagnostic::{Result, Span};
use crate::engine::look::{Node, Signal};

/// The most parts of one value that `show` spells out. Closures can capture each other in a ring.
const MOST_SHOWN: usize = 200_000;
const DEEPEST_SHOWN: usize = 16;
const LEFT_OUT: &str = "…";

#[derive(Clone)]
struct Variable {
    /// Shared with the closures that captured it, and with other versions of this environment.
    cell: Dynamic,
    /// What it holds in this version.
    value: Dynamic,
    is_constant: bool,
    /// What the scripts' variable of this name held when the console's last followed it.
    inherited: Option<String>,
}

impl Variable {
    fn write(&self, value: &Dynamic) {
        if let Some(mut held) = self
            .cell
            .clone()
            .write_lock::<Dynamic>()
            .filter(|_| !self.is_constant)
        {
            *held = value.clone();
        }
    }
}

#[derive(Clone, Default)]
pub struct Environment {
    variables: BTreeMap<String, Variable>,
    /// Later ones replace the functions of earlier ones.
    functions: Vec<Arc<Module>>,
    imports: BTreeMap<ImmutableString, Arc<Module>>,
    library: Arc<Library>,
    cues: draft::Cues,
}

/// The value of a script's last expression.
pub enum Outcome {
    Nothing,
    Selected(Node),
    Signal(Signal),
    Shown(String),
}

impl Environment {
    /// Runs a `part` of a source on top of `base` and this environment, which must be [`Self::over`]
    /// that base. Returns the next version of this one.
    pub fn run(
        &self,
        base: &Self,
        part: &Span,
        folder: &Path,
        draft: &mut Draft,
    ) -> Result<(Self, Outcome)> {
        self.restore(base);
        let (mut library, source) = (Library::clone(&self.library), &part.source);
        library.extend(&base.library);
        let ast = library.compile(part, folder)?;
        draft.library = Arc::new(library);
        draft.cues = base
            .cues
            .clone()
            .into_iter()
            .chain(self.cues.clone())
            .collect();
        let mut scope = Scope::new();
        for (name, variable) in &self.variables {
            if variable.is_constant {
                scope.push_constant_dynamic(name, variable.value.clone());
            } else {
                scope.push_dynamic(name, variable.cell.clone());
            }
        }
        let (mut next, known_files) = (self.clone(), draft.library.imported.len());
        let own: &Arc<Module> = ast.as_ref();
        next.functions
            .extend(ast.has_functions().then(|| own.clone()));
        let mut global = ENGINE.new_global_runtime_state();
        global.source = Some(source.name.as_str().into());
        global
            .lib
            .extend(base.functions.iter().chain(&next.functions).cloned());
        base.imports
            .iter()
            .chain(&self.imports)
            .for_each(|(name, module)| global.push_import(name.clone(), module.clone()));
        let known_imports = global.num_imports();
        let result = draft.while_open(|| {
            engine::limited(None, || {
                evaluate(&ast, &mut global, &mut scope).map(Outcome::from)
            })
        });
        let outcome = result.map_err(|error| {
            let variables = scope.iter_raw().map(|(name, ..)| name.to_owned());
            errors::explain(
                &error,
                &source.name,
                &draft.library,
                &variables
                    .chain(base.names())
                    .chain(next.names())
                    .collect::<Vec<_>>(),
            )
            .or_at(Some(part))
        })?;
        next.imports.extend(
            global
                .scan_imports_raw()
                .skip(known_imports)
                .map(|(name, module)| (name.clone(), module.clone())),
        );
        next.keep_variables(&scope);
        next.take_assignments(self, base);
        // Each step of undo has an environment, so code that nothing can call again must not pile up in them.
        // A setting's closure holds what it needs itself.
        if !draft.new_cues.is_empty()
            || draft.library.imported.len() > known_files
            || next.can_call(own)
        {
            next.library = draft.library.clone();
        } else {
            next.functions.truncate(self.functions.len());
        }
        next.cues.append(&mut draft.new_cues);
        Ok((next, outcome))
    }

    /// Whether `module` has a named function, or a closure that a variable may hold.
    fn can_call(&self, module: &Module) -> bool {
        let held = LazyCell::new(|| {
            self.variables
                .values()
                .map(|it| show(&it.value))
                .collect::<String>()
        });
        module.iter_script_fn_info().any(|(_, _, name, ..)| {
            !is_closure(name) || held.contains(name) || held.contains(LEFT_OUT)
        })
    }

    /// This environment with the variables of `base` too. As with settings, an assignment here lasts
    /// until `base` gives that variable a new value.
    pub fn over(&self, base: &Self) -> Self {
        let mut next = self.clone();
        let is_own = |variable: &Variable| {
            variable
                .inherited
                .as_ref()
                .is_none_or(|text| *text != show(&variable.value))
        };
        next.variables
            .retain(|name, variable| base.variables.contains_key(name) || is_own(variable));
        for (
            name,
            Variable {
                value, is_constant, ..
            },
        ) in &base.variables
        {
            let (inherited, known) = (Some(show(value)), next.variables.get(name));
            if known.is_none_or(|known| known.inherited != inherited) {
                let cell = known
                    .filter(|known| !known.is_constant)
                    .map_or_else(|| value.clone().into_shared(), |known| known.cell.clone());
                next.variables.insert(
                    name.clone(),
                    Variable {
                        cell,
                        value: value.clone(),
                        is_constant: *is_constant,
                        inherited,
                    },
                );
            }
        }
        next
    }

    /// Makes the closures of this version and of `base` see this version's values. That also undoes
    /// what a failed or undone input assigned.
    pub fn restore(&self, base: &Self) {
        for (name, variable) in &self.variables {
            base.variables
                .get(name)
                .into_iter()
                .chain([variable])
                .for_each(|holder| holder.write(&variable.value));
        }
    }

    fn keep_variables(&mut self, scope: &Scope) {
        // The scope lists the newest first, and the newest of a name must win.
        let entries: Vec<(&str, bool, &Dynamic)> = scope.iter_raw().collect();
        for (name, is_constant, cell) in entries.into_iter().rev() {
            let inherited = self
                .variables
                .remove(name)
                .and_then(|known| known.inherited);
            self.variables.insert(
                name.into(),
                Variable {
                    cell: cell.clone().into_shared(),
                    value: cell.flatten_clone(),
                    is_constant,
                    inherited,
                },
            );
        }
    }

    /// A closure of `base`, such as a cue's, assigns to the cells of `base`. An input's own assignment wins.
    fn take_assignments(&mut self, earlier: &Self, base: &Self) {
        for (name, variable) in self
            .variables
            .iter_mut()
            .filter(|(_, variable)| !variable.is_constant)
        {
            let shared = base
                .variables
                .get(name)
                .filter(|shared| !shared.is_constant);
            let Some((shared, before)) = shared.zip(earlier.variables.get(name)) else {
                continue;
            };
            let (assigned, before) = (shared.cell.flatten_clone(), show(&before.value));
            if show(&assigned) != before && show(&variable.value) == before {
                variable.write(&assigned);
                variable.value = assigned;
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
        let functions = self.functions.iter().flat_map(|module| {
            module
                .iter_script_fn_info()
                .map(|(_, _, name, ..)| name.to_owned())
        });
        self.variables
            .keys()
            .cloned()
            .chain(functions.filter(|name| !is_closure(name)))
    }
}

fn is_closure(function: &str) -> bool {
    function.contains('$')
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

/// A value in full, so that two that differ read differently.
pub fn show(value: &Dynamic) -> String {
    let mut budget = MOST_SHOWN;
    show_within(value, DEEPEST_SHOWN, &mut budget)
}

fn show_within(value: &Dynamic, depth: usize, budget: &mut usize) -> String {
    let (Some(depth), Some(left)) = (depth.checked_sub(1), budget.checked_sub(1)) else {
        return LEFT_OUT.into();
    };
    *budget = left;
    let mut list = |parts: &mut dyn Iterator<Item = &Dynamic>| {
        parts
            .map(|part| show_within(part, depth, budget))
            .collect::<Vec<_>>()
            .join(", ")
    };
    if let Some(signal) = value.read_lock::<Signal>() {
        signal.to_string()
    } else if let Some(steps) = value.read_lock::<Steps>() {
        format!(
            "steps([{}], {})",
            list(&mut steps.items.iter()),
            steps.position
        )
    } else if let Some(node) = value.read_lock::<Node>() {
        node.to_string()
    } else if let Some(pointer) = value.read_lock::<FnPtr>() {
        format!("{}({})", pointer.fn_name(), list(&mut pointer.iter_curry()))
    } else if let Some(array) = value.read_lock::<Array>() {
        format!("[{}]", list(&mut array.iter()))
    } else if let Some(map) = value.read_lock::<Map>() {
        format!("{:?}: [{}]", map.keys(), list(&mut map.values()))
    } else {
        format!("{:?}", value.flatten_clone())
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
