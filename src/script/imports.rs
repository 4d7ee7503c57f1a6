//! `import`, relative to the importing file. Nothing is cached, so an edited file is never stale.

use std::sync::Arc;

use rhai::{AST, Engine, EvalAltResult, Module, ModuleResolver, Position, Scope};

use super::interpreter::RhaiResult;
use super::output::{self, ScriptOutput};
use super::{MAX_SOURCE_BYTES, errors};
use crate::assets::import::extension;
use crate::base::diagnostic::{Diagnostic, Result, SourceText, Span};

const MAX_DEPTH: usize = 32;

/// Finds imported scripts through the running script's file system.
pub struct ImportResolver;

impl ModuleResolver for ImportResolver {
    fn resolve(
        &self,
        engine: &Engine,
        importer: Option<&str>,
        name: &str,
        position: Position,
    ) -> RhaiResult<Arc<Module>> {
        let (ast, source) = output::with_current(|output| {
            begin_import(output, importer, name).map_err(|error| errors::throw(error, position))
        })?;
        let module = Module::eval_ast_as_new(Scope::new(), &ast, engine);
        output::with_current(|output| Ok(output.import_stack.pop()))?;
        match module {
            Ok(module) => Ok(Arc::new(module)),
            Err(error) => {
                Err(EvalAltResult::ErrorInModule(source.name.clone(), error, position).into())
            }
        }
    }
}

/// Reads and compiles the file that `importer` means by `name`, and pushes it on the import stack.
fn begin_import(
    output: &mut ScriptOutput,
    importer: Option<&str>,
    name: &str,
) -> Result<(AST, Arc<SourceText>)> {
    let mut path = output.sources.folder(importer).join(name);
    if extension(&path) != "rhai" {
        path.as_mut_os_string().push(".rhai");
    }
    let cannot_import =
        |cause: String| Diagnostic::error(format!("cannot import {}: {cause}", path.display()));
    output.script_files.insert(path.clone());
    let files = output.file_system();
    let source = files
        .read_source(&path, MAX_SOURCE_BYTES)
        .map_err(|error| cannot_import(error.summary()))?;

    let canonical = files.resolve(&path).canonicalize().unwrap_or(path.clone());
    if output.import_stack.contains(&canonical) || output.import_stack.len() >= MAX_DEPTH {
        let cause = format!("it imports itself, or imports nest more than {MAX_DEPTH} deep");
        return Err(cannot_import(cause));
    }
    let sources = Arc::make_mut(&mut output.sources);
    let ast = sources
        .compile(&Span::whole(&source), path.parent().unwrap_or(&path))
        .inspect_err(|_| files.reject_source(&path))?;
    let functions: &Arc<Module> = ast.as_ref();
    sources.imported_modules.push(functions.clone());
    output.import_stack.push(canonical);
    Ok((ast, source))
}
