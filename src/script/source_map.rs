//! Compiles scripts, and traces Rhai's positions and closures back to their text.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rhai::{AST, ASTNode, Expr, FnPtr, Module, NativeCallContext, Position};
use rpds::RedBlackTreeMapSync;

use super::functions::function_names;
use super::interpreter::ENGINE;
use super::{errors, lexer};
use crate::base::diagnostic::{Result, SourceText, Span};
use crate::engine::look::Name;

/// The sources that have been compiled. Each run adds to a clone, so the maps are persistent.
#[derive(Clone, Default)]
pub struct SourceMap {
    by_name: RedBlackTreeMapSync<Name, Arc<CompiledSource>>,
    /// The text of each closure, by the name that Rhai made up for it.
    closures: RedBlackTreeMapSync<Name, Arc<Span>>,
    /// The functions of imported files, which their closures may call.
    pub imported_modules: Vec<Arc<Module>>,
}

struct CompiledSource {
    source: Arc<SourceText>,
    /// The folder that the files which it names are relative to.
    folder: PathBuf,
    /// The byte offset at which each line starts.
    line_starts: Vec<usize>,
}

impl SourceMap {
    /// Compiles `part` of a source, whose files are relative to `folder`.
    pub fn compile(&mut self, part: &Span, folder: &Path) -> Result<AST> {
        let source = &part.source;
        let after_newlines = source.text.match_indices('\n').map(|(at, _)| at + 1);
        let compiled = CompiledSource {
            source: source.clone(),
            folder: folder.into(),
            line_starts: std::iter::once(0).chain(after_newlines).collect(),
        };
        self.by_name
            .insert_mut(source.name.as_str().into(), Arc::new(compiled));

        // Empty lines stand in for what comes before the part, so that positions are those of the whole.
        let lines_before = source.text[..part.bytes.start].matches('\n').count();
        let text = "\n".repeat(lines_before) + &source.text[part.bytes.clone()];
        let mut ast = ENGINE
            .compile(text)
            .map_err(|error| errors::to_diagnostic(&error.into(), &source.name, self, &[]))?;
        ast.set_source(source.name.as_str());
        self.record_closures(&ast, source);
        Ok(ast)
    }

    fn record_closures(&mut self, ast: &AST, source: &Arc<SourceText>) {
        ast.walk(&mut |path| {
            if let Some(ASTNode::Expr(Expr::DynamicConstant(value, position))) = path.last()
                && let Some(pointer) = value.read_lock::<FnPtr>()
                && let Some(opening) = self.span(&source.name, *position)
            {
                let start = opening.bytes.start;
                let end = start + lexer::closure_length(&source.text[start..]);
                let span = Span::new(source, start..end);
                self.closures
                    .insert_mut(pointer.fn_name().into(), span.into());
            }
            true
        });
    }

    /// The word at `position` in the source with this name.
    pub fn span(&self, source_name: &str, position: Position) -> Option<Span> {
        let compiled = self.by_name.get(source_name)?;
        let text = &compiled.source.text;
        // Rhai counts lines and characters from 1.
        let line_index = position.line()? - 1;
        let char_index = position.position().unwrap_or(1) - 1;
        let line_start = compiled
            .line_starts
            .get(line_index)
            .copied()
            .unwrap_or(text.len());
        let line = text[line_start..].lines().next().unwrap_or_default();
        let offset_in_line = line
            .char_indices()
            .nth(char_index)
            .map_or(line.len(), |(at, _)| at);
        Some(Span::word_at(&compiled.source, line_start + offset_in_line))
    }

    /// The name of the function in `call`, where it is written.
    pub fn call_span(&self, call: &NativeCallContext) -> Option<Span> {
        self.span(call.call_source()?, call.call_position())
    }

    /// The whole text of the closure that Rhai calls `name`.
    pub fn closure_span(&self, name: &str) -> Option<&Span> {
        self.closures.get(name).map(Arc::as_ref)
    }

    /// The folder that a source's files are relative to. It is empty for an unknown source.
    pub fn folder(&self, source_name: Option<&str>) -> PathBuf {
        match source_name.and_then(|name| self.by_name.get(name)) {
            Some(compiled) => compiled.folder.clone(),
            None => PathBuf::new(),
        }
    }

    /// Adds the sources and closures of `other`, but not its imported modules.
    pub fn extend(&mut self, other: &Self) {
        for (name, compiled) in &other.by_name {
            self.by_name.insert_mut(name.clone(), compiled.clone());
        }
        for (name, span) in &other.closures {
            self.closures.insert_mut(name.clone(), span.clone());
        }
    }

    /// This map with only the sources and closures of `modules` and of the imported modules.
    pub fn restricted_to<'a>(&'a self, modules: impl Iterator<Item = &'a Arc<Module>>) -> Self {
        let mut kept = Self {
            imported_modules: self.imported_modules.clone(),
            ..Self::default()
        };
        let mut source_names = BTreeSet::new();
        for module in modules.chain(&self.imported_modules) {
            source_names.extend(module.id());
            for function in function_names(module) {
                if let Some((name, span)) = self.closures.get_key_value(function) {
                    kept.closures.insert_mut(name.clone(), span.clone());
                    // Equal closures have one name, so the span may be in another module's source.
                    source_names.insert(span.source.name.as_str());
                }
            }
        }
        for source_name in source_names {
            if let Some((name, compiled)) = self.by_name.get_key_value(source_name) {
                kept.by_name.insert_mut(name.clone(), compiled.clone());
            }
        }
        kept
    }
}
