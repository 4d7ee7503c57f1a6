//! Protects what a user has written by hand into a file that `:keep` rewrites.

use std::path::Path;

use crate::assets::atomic_write;
use crate::assets::output_paths::unused_name;
use crate::base::diagnostic::{Diagnostic, Result, SourceText};

/// Copies the file at `path` to a free name, unless it reads as `regenerated`, which is how inkloop
/// would write the same content. Rewriting would otherwise drop comments, and fields that `:keep`
/// does not know. Returns what to tell the user.
pub fn copy_aside(path: &Path, regenerated: &str) -> Result<Option<String>> {
    let Ok(bytes) = std::fs::read(path) else {
        return Ok(None);
    };
    let source = SourceText::decode(path, &bytes);
    let words = source.text.split_whitespace();
    if words.eq(regenerated.split_whitespace()) {
        return Ok(None);
    }
    let copy = unused_name(&path.to_string_lossy(), "edited");
    atomic_write::write(&copy, &bytes)
        .map_err(|error| Diagnostic::error(format!("cannot write it: {error}")).in_file(&copy))?;
    Ok(Some(format!(
        "{} had been edited by hand; that version is now {}",
        path.display(),
        copy.display()
    )))
}
