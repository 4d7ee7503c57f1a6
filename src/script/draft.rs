//! What a running script has made so far. If the script fails, the draft is thrown away.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rhai::{AST, ASTNode, Expr, FnPtr, Module, Position};

use super::engine::{ENGINE, RhaiResult};
use super::{TransitionRequest, errors, lexer};
use crate::assets::files::{Disk, FileSystem};
use crate::base::diagnostic::{Diagnostic, Result, Source, Span, printable_lines};
use crate::engine::look::{Layer, Name};

const MAX_PRINTED_LINES: usize = 200;
const MAX_PRINTED_CHARS: usize = 4000;

pub type Cues = BTreeMap<Name, FnPtr>;

/// A source that was compiled.
struct Unit {
    source: Arc<Source>,
    /// What the files that it names are relative to.
    folder: PathBuf,
    /// The offset at which each line starts.
    line_starts: Vec<usize>,
}

/// Everything that was compiled, so that errors and closures can be traced to their text.
#[derive(Clone, Default)]
pub struct Library {
    units: BTreeMap<Name, Arc<Unit>>,
    closures: BTreeMap<Name, Arc<Span>>,
    /// The functions of imported files, which their closures may call.
    pub imported: Vec<Arc<Module>>,
}

impl Library {
    pub fn compile(&mut self, part: &Span, folder: &Path) -> Result<AST> {
        let source = &part.source;
        // Empty lines stand in for what comes before, so that positions are those of the whole.
        let text = "\n".repeat(source.text[..part.bytes.start].matches('\n').count())
            + &source.text[part.bytes.clone()];
        let line_starts = std::iter::once(0)
            .chain(source.text.match_indices('\n').map(|(at, _)| at + 1))
            .collect();
        self.units.insert(
            source.name.as_str().into(),
            Arc::new(Unit {
                source: source.clone(),
                folder: folder.into(),
                line_starts,
            }),
        );
        let mut ast = ENGINE
            .compile(text)
            .map_err(|error| errors::explain(&error.into(), &source.name, self, &[]))?;
        ast.set_source(source.name.as_str());
        ast.walk(&mut |path| {
            if let Some(ASTNode::Expr(Expr::DynamicConstant(value, position))) = path.last()
                && let Some(pointer) = value.read_lock::<FnPtr>()
                && let Some(span) = self.span(&source.name, *position)
            {
                let end =
                    span.bytes.start + lexer::closure_length(&source.text[span.bytes.start..]);
                self.closures.insert(
                    pointer.fn_name().into(),
                    Span::new(source, span.bytes.start..end).into(),
                );
            }
            true
        });
        Ok(ast)
    }

    pub fn span(&self, source: &str, position: Position) -> Option<Span> {
        let unit = self.units.get(source)?;
        let start = unit
            .line_starts
            .get(position.line()? - 1)
            .copied()
            .unwrap_or(unit.source.text.len());
        let line = unit.source.text[start..].lines().next().unwrap_or_default();
        let column = line
            .char_indices()
            .nth(position.position().unwrap_or(1) - 1)
            .map_or(line.len(), |(at, _)| at);
        Some(Span::word_at(&unit.source, start + column))
    }

    pub fn closure(&self, name: &str) -> Option<&Span> {
        self.closures.get(name).map(|span| &**span)
    }

    pub fn folder(&self, source: Option<&str>) -> PathBuf {
        source
            .and_then(|name| self.units.get(name))
            .map(|unit| unit.folder.clone())
            .unwrap_or_default()
    }

    pub fn extend(&mut self, other: &Self) {
        self.units.extend(other.units.clone());
        self.closures.extend(other.closures.clone());
    }
}

#[derive(Default)]
pub struct Draft {
    /// Where `import` finds files. `None` stands for the disk.
    file_system: Option<Arc<dyn FileSystem>>,
    /// The layer that calls write to.
    pub layer: Layer,
    /// The layers that `as_console()` left behind, lowest first.
    pub lower_layers: Vec<Layer>,
    pub wants_demo: bool,
    pub is_console: bool,
    /// The names of the sketches that were drawn before this input, and whether `blank()` has hidden them.
    pub(super) drawn: Vec<String>,
    pub has_hidden_sketches: bool,
    /// How many calls changed a setting.
    pub changes: usize,
    pub printed: Vec<String>,
    pub manner: TransitionRequest,
    /// The code of the cues that earlier runs defined, and of those that this one has.
    pub(super) cues: Cues,
    pub(super) new_cues: Cues,
    /// A warning for each that a saved console plays, but nothing defines.
    pub missed_cues: BTreeMap<Name, Diagnostic>,
    /// Every file that was imported, or that could not be.
    pub files: BTreeSet<PathBuf>,
    pub(super) library: Arc<Library>,
    /// The files that are being imported just now.
    pub(super) importing: Vec<PathBuf>,
}

thread_local! {
    static OPEN: RefCell<Option<Draft>> = const { RefCell::new(None) };
}

impl Draft {
    pub fn new(file_system: Arc<dyn FileSystem>) -> Self {
        Self {
            file_system: Some(file_system),
            ..Self::default()
        }
    }

    pub fn file_system(&self) -> Arc<dyn FileSystem> {
        self.file_system.clone().unwrap_or_else(|| Arc::new(Disk))
    }

    pub fn for_console(file_system: Arc<dyn FileSystem>, layer: Layer, drawn: Vec<String>) -> Self {
        Self {
            layer,
            drawn,
            is_console: true,
            ..Self::new(file_system)
        }
    }

    /// Makes this the draft that script calls on this thread write to, while `work` runs.
    pub(super) fn while_open<T>(&mut self, work: impl FnOnce() -> T) -> T {
        OPEN.set(Some(std::mem::take(self)));
        let result = work();
        *self = OPEN.take().unwrap_or_default();
        result
    }
}

pub fn with_open<T>(change: impl FnOnce(&mut Draft) -> RhaiResult<T>) -> RhaiResult<T> {
    OPEN.with_borrow_mut(|draft| {
        change(
            draft
                .as_mut()
                .ok_or("a closure that gives a value cannot change settings")?,
        )
    })
}

/// Closures run on every frame, and what they print is dropped.
pub fn print(text: &str) {
    OPEN.with_borrow_mut(
        |draft| match draft.as_mut().map(|draft| &mut draft.printed) {
            Some(lines) if lines.len() < MAX_PRINTED_LINES => lines.push(shortened(text)),
            Some(lines) if lines.len() == MAX_PRINTED_LINES => {
                lines.push("(more was printed, and left out)".into())
            }
            _ => {}
        },
    );
}

pub fn shortened(text: &str) -> String {
    match text.char_indices().nth(MAX_PRINTED_CHARS) {
        Some((end, _)) => printable_lines(&text[..end]) + "…",
        None => printable_lines(text),
    }
}
