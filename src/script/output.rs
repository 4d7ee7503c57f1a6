//! What a running script has made so far. If the script fails, it is thrown away.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use rhai::NativeCallContext;

use super::cues::CueCode;
use super::interpreter::RhaiResult;
use super::source_map::SourceMap;
use super::{TransitionRequest, errors};
use crate::assets::files::{Disk, FileSystem};
use crate::base::diagnostic::{Diagnostic, Result, printable_lines};
use crate::engine::look::{Name, SettingsLayer};

const MAX_PRINTED_LINES: usize = 200;
const MAX_PRINTED_CHARS: usize = 4000;

/// The settings and other results of a script, with the context that its calls need.
#[derive(Default)]
pub struct ScriptOutput {
    /// The layer that calls write to.
    pub layer: SettingsLayer,
    /// The layers that `as_console()` left behind, lowest first.
    pub lower_layers: Vec<SettingsLayer>,
    /// How many calls changed a setting.
    pub change_count: usize,
    /// Whether `demo()` was called.
    pub wants_demo: bool,
    /// Whether `blank()` has hidden any sketches.
    pub has_hidden_sketches: bool,
    pub printed: Vec<String>,
    /// What the script did that is allowed, but probably a mistake.
    pub warnings: Vec<Diagnostic>,
    pub transition: TransitionRequest,
    /// A warning for each cue that a saved console plays, but nothing defines.
    pub missed_cues: BTreeMap<Name, Diagnostic>,
    /// Every script that was read, or that could not be.
    pub script_files: BTreeSet<PathBuf>,
    /// The cues that this run has defined.
    pub(super) new_cues: CueCode,

    /// Where `import` finds files. `None` stands for the disk.
    file_system: Option<Arc<dyn FileSystem>>,
    pub(super) is_console: bool,
    /// The names of the drawn sketches that `blank()` would hide.
    pub(super) hideable_sketches: Vec<String>,
    /// The cues that earlier runs defined.
    pub(super) earlier_cues: CueCode,
    pub(super) sources: Arc<SourceMap>,
    /// The files that are being imported just now, the outermost first.
    pub(super) import_stack: Vec<PathBuf>,
}

thread_local! {
    /// The output of the script that this thread is running. Rhai's callbacks belong to the shared
    /// engine, so they find it here.
    static CURRENT: RefCell<Option<ScriptOutput>> = const { RefCell::new(None) };
}

impl ScriptOutput {
    /// An empty output, for scripts that import from `file_system`.
    pub fn new(file_system: Arc<dyn FileSystem>) -> Self {
        Self {
            file_system: Some(file_system),
            ..Self::default()
        }
    }

    /// The output of a console input, which goes on from the console's `layer`.
    pub fn for_console(
        file_system: Arc<dyn FileSystem>,
        layer: SettingsLayer,
        hideable_sketches: Vec<String>,
    ) -> Self {
        Self {
            layer,
            hideable_sketches,
            is_console: true,
            ..Self::new(file_system)
        }
    }

    pub fn file_system(&self) -> Arc<dyn FileSystem> {
        self.file_system.clone().unwrap_or_else(|| Arc::new(Disk))
    }

    /// Makes this the output that script calls on this thread write to, while `work` runs.
    pub(super) fn while_current<T>(&mut self, work: impl FnOnce() -> T) -> T {
        CURRENT.set(Some(std::mem::take(self)));
        let result = work();
        *self = CURRENT.take().unwrap_or_default();
        result
    }
}

/// Does `work` on the running script's output. It fails in a frame, where no script is running.
/// `work` must not run Rhai code.
pub fn with_current<T>(work: impl FnOnce(&mut ScriptOutput) -> RhaiResult<T>) -> RhaiResult<T> {
    CURRENT.with_borrow_mut(|current| match current {
        Some(output) => work(output),
        None => Err("a closure that computes a setting's value cannot change settings".into()),
    })
}

/// Like [`with_current`], and throws the error of `work` at `call`.
pub fn with_current_call<T>(
    call: &NativeCallContext,
    work: impl FnOnce(&mut ScriptOutput) -> Result<T>,
) -> RhaiResult<T> {
    with_current(|output| work(output).map_err(|error| errors::throw(error, call.call_position())))
}

/// Rhai's `print`. What a closure prints in a frame is dropped, since it runs on every frame.
pub fn print(text: &str) {
    CURRENT.with_borrow_mut(|current| {
        let Some(output) = current else {
            return;
        };
        match output.printed.len() {
            ..MAX_PRINTED_LINES => output.printed.push(shortened(text)),
            MAX_PRINTED_LINES => output
                .printed
                .push("(more was printed, and left out)".into()),
            _ => {}
        }
    });
}

/// A script's text as it is safe to show: of bounded length, and without control characters.
pub fn shortened(text: &str) -> String {
    match text.char_indices().nth(MAX_PRINTED_CHARS) {
        Some((end, _)) => printable_lines(&text[..end]) + "…",
        None => printable_lines(text),
    }
}
