//! Checks the files that `render` is about to write, before it writes any.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::flags::RenderArgs;
use crate::assets::atomic_write::folder_of;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::export::{OutputKind, PictureFormat, check_replaceable, layers};

/// A file that exists, and that the run would replace.
pub(super) struct ReplacedFile {
    path: PathBuf,
    kind: OutputKind,
}

impl RenderArgs {
    /// Refuses the run if it would replace one of its `inputs`, or a file that inkloop did not write.
    pub(super) fn check_outputs(
        &self,
        replaced: &[ReplacedFile],
        inputs: impl IntoIterator<Item = PathBuf>,
    ) -> Result<()> {
        let inputs: BTreeSet<PathBuf> = inputs
            .into_iter()
            .filter_map(|input| input.canonicalize().ok())
            .collect();
        let refusal = |path: &Path, kind: OutputKind| {
            Diagnostic::error(format!("{} would replace this input", kind.noun()))
                .in_file(path)
                .hint("choose another name for the output")
        };
        // The names of mattes depend on the scene, so they are not among the replaced files.
        if let Some(input) = inputs.iter().find(|input| self.is_layer_of_out(input)) {
            return Err(refusal(input, OutputKind::Picture(PictureFormat::Png)));
        }
        for ReplacedFile { path, kind } in replaced {
            if inputs.contains(&canonical_path(path)) {
                return Err(refusal(path, *kind));
            }
            check_replaceable(path, *kind)?;
        }
        Ok(())
    }

    /// The outputs that exist already, apart from mattes.
    pub(super) fn replaced_files(&self) -> Vec<ReplacedFile> {
        let mut replaced = Vec::new();
        let mut add_if_present = |path: PathBuf, kind: OutputKind| {
            if path.exists() {
                replaced.push(ReplacedFile { path, kind });
            }
        };
        if let Some(out) = &self.out {
            let frames = self.frames();
            let numbers = if self.writes_sequence() {
                out.pattern.existing_numbers()
            } else {
                vec![frames.start]
            };
            for number in numbers {
                if frames.contains(&number) {
                    let path = out.pattern.frame(number);
                    if self.has_layers() && self.writes(PictureFormat::Png) {
                        for layer in layers::png_paths(&path, std::iter::empty()) {
                            add_if_present(layer, out.format.kind());
                        }
                    }
                    add_if_present(path, out.format.kind());
                }
            }
        }
        if let Some(path) = &self.trace {
            add_if_present(path.clone(), OutputKind::Trace);
        }
        if let Some(path) = &self.strokes {
            add_if_present(path.clone(), OutputKind::Strokes);
        }
        if let Some(path) = &self.save_solution {
            add_if_present(path.clone(), OutputKind::Solution);
        }
        replaced
    }

    /// Whether two of the outputs name one file.
    pub(super) fn outputs_collide(&self) -> bool {
        let others = [&self.trace, &self.strokes, &self.save_solution];
        let mut seen = BTreeSet::new();
        let mut paths = others
            .into_iter()
            .flatten()
            .map(|path| canonical_path(path));
        paths.any(|path| {
            self.is_written_by_out(&path) || self.is_layer_of_out(&path) || !seen.insert(path)
        })
    }

    /// Whether the canonical `path` may be one of the files of `--layers`.
    fn is_layer_of_out(&self, path: &Path) -> bool {
        self.has_layers()
            && layers::picture_of_layer(path)
                .is_some_and(|picture| self.is_written_by_out(&picture))
    }

    /// Whether the canonical `path` is one of the files of `--out`.
    fn is_written_by_out(&self, path: &Path) -> bool {
        let Some(out) = &self.out else {
            return false;
        };
        let frames = self.frames();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let number = match out.pattern.number_in(&name) {
            Some(number) if frames.contains(&number) => number,
            _ => frames.start,
        };
        canonical_path(&out.pattern.frame(number)) == path
    }

    /// A warning about the frames of an earlier run that lie outside this run's range. A tool that
    /// reads the sequence would take them for a part of it.
    pub(super) fn leftover_frames_warning(&self, fingerprint: &str) -> Option<Diagnostic> {
        if !self.writes_sequence() {
            return None;
        }
        let out = self.out.as_ref()?;
        let frames = self.frames();
        // Frames from other inputs, and frames from the same inputs that follow the range.
        let mut stale = Vec::new();
        let mut matching = Vec::new();
        for number in out.pattern.existing_numbers() {
            if frames.contains(&number) {
                continue;
            }
            let path = out.pattern.frame(number);
            if !out.format.kind().is_finished_frame(&path, fingerprint) {
                stale.push(number);
            } else if number >= frames.end {
                matching.push(number);
            }
        }
        let (leftovers, hint) = if stale.is_empty() {
            let hint = "they were made from the same files and flags, so they may be another part of this film";
            (matching, hint)
        } else {
            let hint =
                "they were made from other files or flags, so remove them or draw them again";
            (stale, hint)
        };
        let first = out.pattern.frame(*leftovers.first()?);
        let last = out.pattern.frame(*leftovers.last()?);
        let message = format!(
            "older frames are left outside this run's range: {} of them, from {} to {}",
            leftovers.len(),
            first.display(),
            last.display()
        );
        Some(Diagnostic::warning(message).hint(hint))
    }
}

/// One spelling for all the names of a file, which need not exist yet.
fn canonical_path(path: &Path) -> PathBuf {
    if let Ok(canonical) = path.canonicalize() {
        return canonical;
    }
    if let Ok(folder) = folder_of(path).canonicalize() {
        return folder.join(path.file_name().unwrap_or_default());
    }
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}
