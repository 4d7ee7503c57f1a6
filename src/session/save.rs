//! `:save`: writes the console's inputs as one script that restores them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rpds::VectorSync;

use super::Inputs;
use super::document::Document;
use crate::assets::{atomic_write, checksum};
use crate::base::diagnostic::{Diagnostic, Result, SourceText, printable};
use crate::script::{Relocated, lexer};

const HEADER: &str = "// Typed in the inkloop console.";

/// Writes scripts, and remembers which files and inputs it has written in this run.
#[derive(Default)]
pub struct ScriptSaver {
    /// The checksum of each file as it was written, by its canonical path.
    checksums: BTreeMap<PathBuf, String>,
    /// The inputs that a saved file or the command line holds, by their addresses. Holding each
    /// one keeps its address from being used again.
    saved_inputs: BTreeMap<usize, Arc<SourceText>>,
}

impl ScriptSaver {
    /// Notes that `input` would not be lost with this run.
    pub fn mark_saved(&mut self, input: &Arc<SourceText>) {
        self.saved_inputs.insert(address(input), input.clone());
    }

    pub fn count_unsaved(&self, inputs: &VectorSync<Arc<SourceText>>) -> usize {
        inputs
            .iter()
            .filter(|input| !self.saved_inputs.contains_key(&address(input)))
            .count()
    }

    /// Fails if `path` exists, unless this run saved it and nothing has changed it since.
    pub fn check_replaceable(&self, path: &Path) -> Result<()> {
        let Ok(target) = path.canonicalize() else {
            return Ok(());
        };
        let cause = match self.checksums.get(&target) {
            None => "this file exists, and this run did not write it",
            Some(saved) if checksum::of_file(&target).as_ref() == Some(saved) => return Ok(()),
            Some(_) => "this file has been changed since it was saved",
        };
        Err(Diagnostic::error(cause)
            .in_file(path)
            .hint("save under another name, or replace it with `:save!`"))
    }

    /// Writes the script to `path`, whatever is there.
    pub fn write(&mut self, document: &Document, inputs: &Inputs, path: &Path) -> Result<()> {
        let script = script_text(document, inputs, path);
        let target = atomic_write::write(path, script.as_bytes())
            .and_then(|()| path.canonicalize())
            .map_err(|error| {
                Diagnostic::error(format!("cannot write it: {error}")).in_file(path)
            })?;
        self.checksums
            .insert(target, checksum::of_bytes(script.as_bytes()));
        for input in &document.console().inputs {
            self.mark_saved(input);
        }
        Ok(())
    }
}

fn address(input: &Arc<SourceText>) -> usize {
    Arc::as_ptr(input).addr()
}

/// The text of the script that is to be saved at `path`.
fn script_text(document: &Document, inputs: &Inputs, path: &Path) -> String {
    let mut script = format!("{HEADER} Open it after the same files:\n//   inkloop");
    for file in inputs.files.iter().map(PathBuf::as_path).chain([path]) {
        script += &format!(" {}", printable(&file.to_string_lossy()));
    }
    script += "\n";
    // Until the scripts have loaded, the demo only stands in for them.
    if document.files().uses_demo && (!document.is_starting() || inputs.files.is_empty()) {
        script += "demo();\n";
    }
    script += "as_console();\n\n";

    let console = document.console();
    let folder = working_folder_if_elsewhere(path);
    let part_mark = format!("{}\n", lexer::PART_MARK);
    for input in &console.inputs {
        let has_word = |word: &str| lexer::code_tokens(&input.text).any(|token| token.text == word);
        // Within one part, a function would reach back to earlier inputs, and `return` would skip later ones.
        if has_word("fn") {
            script += &part_mark;
        }
        script += &as_statements(input.text.trim(), folder.as_deref());
        if has_word("return") || has_word("exit") {
            script += &part_mark;
        }
    }
    for key in console.overridden_by(document.files()) {
        script += &format!(
            "{}.reset({:?}); // a file has changed this since\n",
            key.node,
            key.param().name
        );
    }
    script
}

/// The working folder, if `script` is saved in another. Inputs named their files from the working
/// folder, but a script's files are looked for beside it.
fn working_folder_if_elsewhere(script: &Path) -> Option<PathBuf> {
    let folder = script.parent()?;
    let is_working_folder = folder.as_os_str().is_empty()
        || folder.canonicalize().ok() == Path::new(".").canonicalize().ok();
    if is_working_folder {
        return None;
    }
    std::env::current_dir().ok()
}

/// One input with its closing semicolon, and with the files that it names put under `folder`.
fn as_statements(input: &str, folder: Option<&Path>) -> String {
    let mut text = match folder {
        Some(folder) => Relocated::new(input, folder).text,
        None => input.into(),
    };
    if let Some(last) = lexer::code_tokens(&text).last()
        && last.text != ";"
    {
        let end = last.start + last.text.len();
        text.insert(end, ';');
    }
    text + "\n"
}
