//! Checks the files that `render` is about to write, before it writes any.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::flags::{Format, Render};
use crate::assets::atomic_write::folder_of;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::export::{OutputKind, check_replaceable};

/// A file that exists, and that the run would replace.
pub struct Replaced {
    path: PathBuf,
    kind: OutputKind,
}

impl Render {
    /// The outputs that exist already.
    pub(super) fn replaced_files(&self) -> Vec<Replaced> {
        let mut outputs = Vec::new();
        if let Some(out) = &self.out {
            let frames = self.frames();
            let numbers = if self.writes_sequence() {
                out.pattern.existing_numbers()
            } else {
                vec![frames.start]
            };
            for number in numbers.into_iter().filter(|number| frames.contains(number)) {
                outputs.push(Replaced {
                    path: out.pattern.frame(number),
                    kind: out.format.kind(),
                });
            }
        }
        outputs.extend(self.trace.clone().map(|path| Replaced {
            path,
            kind: OutputKind::Trace,
        }));
        outputs.extend(self.save_solution.clone().map(|path| Replaced {
            path,
            kind: OutputKind::Solution,
        }));
        outputs.retain(|output| output.path.exists());
        outputs
    }

    /// Whether each frame goes to a file of its own.
    pub(super) fn writes_sequence(&self) -> bool {
        self.out
            .as_ref()
            .is_some_and(|out| out.pattern.is_numbered() && !matches!(out.format, Format::Film(_)))
    }

    /// Whether two of `--out`, `--trace` and `--save-solution` name one file.
    pub(super) fn outputs_collide(&self) -> bool {
        let others: Vec<PathBuf> = self
            .trace
            .iter()
            .chain(&self.save_solution)
            .map(|path| resolved(path))
            .collect();
        let is_picture = |path: &PathBuf| {
            let Some(out) = &self.out else { return false };
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let number = out
                .pattern
                .number_in(&name)
                .filter(|number| self.frames().contains(number));
            resolved(&out.pattern.frame(number.unwrap_or(self.frames().start))) == *path
        };
        matches!(&others[..], [trace, solution] if trace == solution)
            || others.iter().any(is_picture)
    }

    /// A warning about the frames of an earlier run that lie outside this run's range. A tool that
    /// reads the sequence would take them for a part of it.
    pub(super) fn frames_left_behind(&self, fingerprint: &str) -> Option<Diagnostic> {
        let out = self.out.as_ref().filter(|_| self.writes_sequence())?;
        let frames = self.frames();
        let mut outside = out.pattern.existing_numbers();
        outside.retain(|number| !frames.contains(number));
        let is_current = |number: &u64| {
            out.format
                .kind()
                .is_finished_frame(&out.pattern.frame(*number), fingerprint)
        };
        let (mut left, stale): (Vec<u64>, Vec<u64>) = outside.into_iter().partition(is_current);
        let hint = if stale.is_empty() {
            left.retain(|&number| number >= frames.end);
            "they were made from the same files and flags, so they may be another part of this film"
        } else {
            left = stale;
            "they were made from other files or flags, so remove them or draw them again"
        };
        let first = out.pattern.frame(*left.first()?);
        let last = out.pattern.frame(*left.last()?);
        let message = format!(
            "older frames are left outside this run's range: {} of them, from {} to {}",
            left.len(),
            first.display(),
            last.display()
        );
        Some(Diagnostic::warning(message).hint(hint))
    }
}

/// Refuses the run if it would replace one of its `inputs`, or a file that is no earlier output.
pub fn check(replaced: &[Replaced], inputs: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    let inputs: BTreeSet<PathBuf> = inputs
        .into_iter()
        .filter_map(|input| input.canonicalize().ok())
        .collect();
    for Replaced { path, kind } in replaced {
        if inputs.contains(&resolved(path)) {
            let error = Diagnostic::error(format!("{} would replace this input", kind.noun()));
            return Err(error
                .in_file(path)
                .hint("choose another name for the output"));
        }
        check_replaceable(path, *kind)?;
    }
    Ok(())
}

/// One spelling for all the names of a file, which need not exist yet.
fn resolved(path: &Path) -> PathBuf {
    let in_resolved_folder = |_| {
        Ok(folder_of(path)
            .canonicalize()?
            .join(path.file_name().unwrap_or_default()))
    };
    let found: std::io::Result<PathBuf> = path.canonicalize().or_else(in_resolved_folder);
    found
        .or_else(|_| std::path::absolute(path))
        .unwrap_or_else(|_| path.into())
}
