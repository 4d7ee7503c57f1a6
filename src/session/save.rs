//! `:save`: what was typed, as one script that restores it.

use std::path::{Path, PathBuf};

use super::Session;
use crate::diagnostic::{Diagnostic, Result, printable};
use crate::draft::write_whole;
use crate::script::{Relocated, lexer};

const HEADER: &str = "// Typed in the inkloop console.";

impl Session {
    /// Never replaces a loaded file, and without `overwrite` only one that `:save` wrote.
    pub fn save(&self, path: &Path, overwrite: bool) -> Result<()> {
        let fail = |cause: String| Diagnostic::error(cause).in_file(path);
        let target = path.canonicalize().unwrap_or(path.into());
        if self.reads(path) {
            return Err(fail("this file is loaded, and what it holds would be lost".into())
                .hint("save under another name"));
        }
        let is_ours = || std::fs::read(path).is_ok_and(|bytes| bytes.starts_with(HEADER.as_bytes()));
        if path.exists() && !overwrite && !is_ours() {
            return Err(fail("this file exists".into()).hint("`:save!` replaces it"));
        }
        self.give_sketches_to(path, overwrite)?;
        write_whole(&target, self.transcript(path).as_bytes())
            .map_err(|error| fail(format!("cannot write it: {error}")))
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
        let wants_demo = self.files.uses_demo && (!self.is_starting || self.inputs.files.is_empty());
        script += if wants_demo { "demo();\nas_console();\n\n" } else { "as_console();\n\n" };

        // Files were named from the working folder, and will be looked for beside the script.
        let is_elsewhere = path.parent().is_some_and(|folder| {
            !folder.as_os_str().is_empty() && folder.canonicalize().ok() != Path::new(".").canonicalize().ok()
        });
        let folder = std::env::current_dir().ok().filter(|_| is_elsewhere);
        for input in &self.typed.inputs {
            // In one script, a function would reach back to earlier inputs, and `return` would skip later ones.
            let mark_if = |words: &[&str]| {
                let is_needed = lexer::code_tokens(&input.text).any(|token| words.contains(&token.text));
                if is_needed { format!("{}\n", lexer::PART_MARK) } else { String::new() }
            };
            script += &[
                mark_if(&["fn"]),
                as_statements(input.text.trim(), folder.as_deref()),
                mark_if(&["return", "exit"]),
            ]
            .concat();
        }
        for key in self.typed.yielding(&self.files) {
            script +=
                &format!("{}.reset({:?}); // a file has changed this since\n", key.node, key.param().name);
        }
        script
    }
}

/// One input with its closing semicolon, and with the files that it names put under `folder`.
fn as_statements(input: &str, folder: Option<&Path>) -> String {
    let mut text = folder.map_or(input.into(), |folder| Relocated::new(input, folder).text);
    let last = lexer::code_tokens(&text).last().filter(|token| token.text != ";");
    if let Some(end) = last.map(|token| token.start + token.text.len()) {
        text.insert(end, ';');
    }
    text + "\n"
}
