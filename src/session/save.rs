//! `:save`: what was typed, as one script that restores it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Session;
use crate::assets::{atomic_write, checksum};
use crate::base::diagnostic::{Diagnostic, Result, Source, printable};
use crate::script::{Relocated, lexer};

const HEADER: &str = "// Typed in the inkloop console.";

/// What `:save` has written in this run.
#[derive(Default)]
pub struct Saves {
    /// The checksum of each file as it was written, by its canonical path.
    files: BTreeMap<PathBuf, String>,
    /// The inputs that a saved file or the command line holds, by their addresses.
    inputs: BTreeMap<usize, Arc<Source>>,
}

impl Saves {
    /// Notes that `input` would not be lost with this run.
    pub(super) fn add(&mut self, input: &Arc<Source>) {
        self.inputs.insert(Arc::as_ptr(input).addr(), input.clone());
    }

    fn holds(&self, input: &Arc<Source>) -> bool {
        self.inputs.contains_key(&Arc::as_ptr(input).addr())
    }
}

impl Session {
    /// Writes the inputs as a script. It never replaces a loaded file. Without `overwrite` it replaces
    /// only a file that this run saved, and that nothing has changed since.
    pub fn save(&mut self, path: &Path, overwrite: bool) -> Result<()> {
        let fail = |cause: &str| Diagnostic::error(cause).in_file(path);
        if self.reads(path) {
            return Err(fail("this file is loaded, and what it holds would be lost")
                .hint("save under another name"));
        }
        if !overwrite && let Ok(target) = path.canonicalize() {
            let refusal = |cause: &str| {
                fail(cause).hint("save under another name, or replace it with `:save!`")
            };
            let saved = self
                .saves
                .files
                .get(&target)
                .ok_or_else(|| refusal("this file exists, and this run did not write it"))?;
            if checksum::of_file(&target).as_ref() != Some(saved) {
                return Err(refusal("this file has been changed since it was saved"));
            }
        }
        self.give_sketches_to(path, overwrite)?;
        let script = self.transcript(path);
        let written =
            atomic_write::write(path, script.as_bytes()).and_then(|()| path.canonicalize());
        let target = written.map_err(|error| fail(&format!("cannot write it: {error}")))?;
        self.saves
            .files
            .insert(target, checksum::of_bytes(script.as_bytes()));
        for input in &self.typed.inputs {
            self.saves.add(input);
        }
        Ok(())
    }

    /// How many of the inputs that are in effect neither a `:save` nor the command line holds.
    pub fn unsaved_inputs(&self) -> usize {
        self.typed
            .inputs
            .iter()
            .filter(|input| !self.saves.holds(input))
            .count()
    }

    fn transcript(&self, path: &Path) -> String {
        let files = self
            .inputs
            .files
            .iter()
            .map(PathBuf::as_path)
            .chain([path])
            .map(|file| printable(&file.to_string_lossy()));
        let mut script = format!(
            "{HEADER} Open it after the same files:\n//   inkloop {}\n",
            files.collect::<Vec<_>>().join(" ")
        );
        // Until the scripts have loaded, the demo only stands in for them.
        let wants_demo =
            self.files.uses_demo && (!self.is_starting || self.inputs.files.is_empty());
        script += if wants_demo {
            "demo();\nas_console();\n\n"
        } else {
            "as_console();\n\n"
        };

        // Files were named from the working folder, and will be looked for beside the script.
        let is_elsewhere = path.parent().is_some_and(|folder| {
            !folder.as_os_str().is_empty()
                && folder.canonicalize().ok() != Path::new(".").canonicalize().ok()
        });
        let folder = std::env::current_dir().ok().filter(|_| is_elsewhere);
        for input in &self.typed.inputs {
            // In one script, a function would reach back to earlier inputs, and `return` would skip later ones.
            let mark_if = |words: &[&str]| {
                let is_needed =
                    lexer::code_tokens(&input.text).any(|token| words.contains(&token.text));
                if is_needed {
                    format!("{}\n", lexer::PART_MARK)
                } else {
                    String::new()
                }
            };
            script += &[
                mark_if(&["fn"]),
                as_statements(input.text.trim(), folder.as_deref()),
                mark_if(&["return", "exit"]),
            ]
            .concat();
        }
        for key in self.typed.yielding(&self.files) {
            script += &format!(
                "{}.reset({:?}); // a file has changed this since\n",
                key.node,
                key.param().name
            );
        }
        script
    }
}

/// One input with its closing semicolon, and with the files that it names put under `folder`.
fn as_statements(input: &str, folder: Option<&Path>) -> String {
    let mut text = folder.map_or(input.into(), |folder| Relocated::new(input, folder).text);
    let last = lexer::code_tokens(&text)
        .last()
        .filter(|token| token.text != ";");
    if let Some(end) = last.map(|token| token.start + token.text.len()) {
        text.insert(end, ';');
    }
    text + "\n"
}
