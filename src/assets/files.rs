//! Reading a user's files, with a limit on their size.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::assets::archive;
use crate::base::diagnostic::{Diagnostic, Result, Source};

/// A console input. One that a take replays does not count as typed.
pub fn console_input(name: String, text: impl Into<String>) -> Arc<Source> {
    Arc::new(Source {
        name,
        text: text.into(),
        is_typed: !archive::is_replaying(),
    })
}

/// Reads a script, a scene, a shader or sketches of at most `limit` bytes.
pub fn read_source(path: &Path, limit: u64) -> Result<Arc<Source>> {
    let from_disk = || {
        check_link_target(path)?;
        Ok(Source::decode(path, &read_bytes(path, limit)?).text.clone())
    };
    Ok(Source::new(
        path.display().to_string(),
        archive::text(path, from_disk)?,
    ))
}

/// Reads a file and gives it to `accept`. A take keeps the text only if that succeeds.
pub fn read_source_with<T>(
    path: &Path,
    limit: u64,
    accept: impl FnOnce(&Arc<Source>) -> Result<T>,
) -> Result<T> {
    accept(&read_source(path, limit)?).inspect_err(|_| archive::forget(path))
}

/// Refuses a symbolic link to a file of another kind. Otherwise a link named `style.rhai` in someone's
/// project could have any file of the user's quoted in an error, or copied into a take.
fn check_link_target(path: &Path) -> Result<()> {
    let Ok(target) = path.canonicalize() else {
        return Ok(());
    };
    let extension = |path: &Path| path.extension().unwrap_or_default().to_ascii_lowercase();
    if extension(&target) == extension(path) {
        return Ok(());
    }
    let cause = format!(
        "cannot read it: it is a link to {}, which is not a .{} file",
        target.display(),
        extension(path).display()
    );
    Err(Diagnostic::error(cause).in_file(path))
}

pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let fail = |cause: &dyn fmt::Display| {
        Diagnostic::error(format!("cannot read it: {cause}")).in_file(path)
    };
    let metadata = std::fs::metadata(path).map_err(|error| fail(&error))?;
    if !metadata.is_file() {
        return Err(fail(&"it is not a regular file"));
    }
    if metadata.len() > limit {
        return Err(fail(&format!(
            "it is larger than the limit of {} MiB",
            limit >> 20
        )));
    }
    std::fs::read(path).map_err(|error| fail(&error))
}
