//! `import`, relative to the importing file. Nothing is cached, so an edited file is never stale.

use std::sync::Arc;

use rhai::{Engine, EvalAltResult, Module, ModuleResolver, Position, Scope};

use super::engine::RhaiResult;
use super::{MAX_SOURCE_BYTES, draft, errors};
use crate::base::diagnostic::{Diagnostic, Span};

const MAX_DEPTH: usize = 32;

pub struct Resolver;

impl ModuleResolver for Resolver {
    fn resolve(
        &self,
        engine: &Engine,
        importer: Option<&str>,
        name: &str,
        position: Position,
    ) -> RhaiResult<Arc<Module>> {
        let (ast, source) = draft::with_open(|draft| {
            let mut path = draft.library.folder(importer).join(name);
            if crate::assets::import::extension(&path) != "rhai" {
                path.as_mut_os_string().push(".rhai");
            }
            let fail = |cause: String| {
                errors::raise(
                    Diagnostic::error(format!("cannot import {}: {cause}", path.display())),
                    position,
                )
            };
            draft.files.insert(path.clone());
            let files = draft.file_system();
            let source = files
                .read_source(&path, MAX_SOURCE_BYTES)
                .map_err(|error| fail(error.summary()))?;
            let identity = files.resolve(&path).canonicalize().unwrap_or(path.clone());
            if draft.importing.contains(&identity) || draft.importing.len() >= MAX_DEPTH {
                return Err(fail(format!(
                    "it imports itself, or imports nest more than {MAX_DEPTH} deep"
                )));
            }
            let library = Arc::make_mut(&mut draft.library);
            let ast = library
                .compile(&Span::whole(&source), path.parent().unwrap_or(&path))
                .inspect_err(|_| files.reject_source(&path))
                .map_err(|error| errors::raise(error, position))?;
            library
                .imported
                .push(AsRef::<Arc<Module>>::as_ref(&ast).clone());
            draft.importing.push(identity);
            Ok((ast, source))
        })?;
        let module = Module::eval_ast_as_new(Scope::new(), &ast, engine);
        draft::with_open(|draft| Ok(draft.importing.pop()))?;
        module.map(Arc::new).map_err(|error| {
            EvalAltResult::ErrorInModule(source.name.clone(), error, position).into()
        })
    }
}
