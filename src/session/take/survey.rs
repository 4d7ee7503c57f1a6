//! What a take holds, read without replaying it, and whether the files that it uses are still the same.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::TakeLine;
use super::reader::TakeReader;
use crate::assets::atomic_write::folder_of;
use crate::assets::checksum::{self, Checksums};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::raw_text;
use crate::session::Errors;

/// The length of a take, and the files that its frames use.
pub struct TakeSummary {
    pub frames: u64,
    /// The wall time of the last frame.
    pub seconds: f64,
    /// The size of the last frame, in pixels.
    pub size: [u32; 2],
    /// The folder that the take was played in.
    folder: PathBuf,
    /// Each file with its checksum. One that was saved anew during the take is there with each version.
    assets: BTreeSet<(String, Option<String>)>,
}

/// A take's files as they are now.
pub struct FoundFiles {
    /// The folder that holds them.
    pub folder: PathBuf,
    pub checksums: Checksums,
    /// A warning for each file that has changed.
    pub warnings: Vec<Diagnostic>,
}

impl TakeSummary {
    /// Reads through `take` once. It is an error if it has no frames.
    pub fn of(take: &Path) -> Result<Self> {
        let (mut reader, header) = TakeReader::open(take)?;
        let mut survey = Self {
            frames: 0,
            seconds: 0.0,
            size: [1, 1],
            folder: header.folder,
            assets: BTreeSet::new(),
        };
        // Item n lists the assets after n commands. Those of a show that no frame has do not matter.
        let mut assets_after: Vec<Rc<Checksums>> = vec![Rc::default()];
        let mut newly_staged = None;
        while let Some(line) = reader.next_line()? {
            match line {
                TakeLine::Command(record) => {
                    let unchanged = assets_after[assets_after.len() - 1].clone();
                    assets_after.push(record.assets.map_or(unchanged, Rc::new));
                }
                TakeLine::Enter {
                    command_count: commands,
                    ..
                } => newly_staged = assets_after.get(commands).cloned(),
                TakeLine::Frame { wall, request, .. } => {
                    survey.frames += 1;
                    survey.seconds = wall;
                    survey.size = request.size;
                    if let Some(assets) = newly_staged.take() {
                        survey.assets.extend(Checksums::clone(&assets));
                    }
                }
                _ => {}
            }
        }
        if survey.frames == 0 {
            return Err(Diagnostic::error("the take has no frames").in_file(take));
        }
        Ok(survey)
    }

    /// Whether the take has checksums. One of version 1 has none, and nor has one that uses no files.
    pub fn lists_files(&self) -> bool {
        !self.assets.is_empty()
    }

    /// Finds the folder that holds the take's files: the one that it was played in, or else its own.
    /// Files that have changed in both are errors, or only warnings if the user `allows_changes`.
    pub fn find_files(
        &self,
        take: &Path,
        allows_changes: bool,
    ) -> std::result::Result<FoundFiles, Errors> {
        let mut best: Option<FoundFiles> = None;
        for folder in candidate_folders(&self.folder, take) {
            let found = self.compare_in(&folder, take);
            let is_exact = found.warnings.is_empty();
            let is_better = best
                .as_ref()
                .is_none_or(|best| found.warnings.len() < best.warnings.len());
            if is_better {
                best = Some(found);
            }
            if is_exact {
                break;
            }
        }
        let found = best.ok_or_else(|| {
            vec![
                Diagnostic::error("the folder that this take was recorded in is gone")
                    .in_file(take),
            ]
        })?;
        if !found.warnings.is_empty() && !allows_changes {
            let hint = "restore the file as it was when the take was recorded, or continue with `--allow changed-files`";
            return Err(found
                .warnings
                .into_iter()
                .map(|warning| warning.into_error().hint(hint))
                .collect());
        }
        Ok(found)
    }

    /// Compares the files in `folder` with the take's checksums.
    fn compare_in(&self, folder: &Path, take: &Path) -> FoundFiles {
        let mut found = FoundFiles {
            folder: folder.into(),
            checksums: Checksums::new(),
            warnings: Vec::new(),
        };
        for (name, recorded) in &self.assets {
            let path = folder.join(raw_text::to_path(name));
            let present = found
                .checksums
                .entry(name.clone())
                .or_insert_with(|| checksum::of_file(&path));
            let message = match (recorded, &*present) {
                _ if recorded == present => continue,
                (None, _) => format!("this file was missing when {} was played", take.display()),
                (_, None) => format!("this file is missing, and {} uses it", take.display()),
                _ => format!("this file has changed since {} was played", take.display()),
            };
            found
                .warnings
                .push(Diagnostic::warning(message).in_file(&path));
        }
        found.warnings.dedup();
        found
    }
}

/// Where a take's files may be: in the folder that it was `played_in`, or beside the take.
pub(super) fn candidate_folders(
    played_in: &Path,
    take: &Path,
) -> impl Iterator<Item = PathBuf> + use<> {
    [played_in, folder_of(take)]
        .map(PathBuf::from)
        .into_iter()
        .filter(|folder| folder.is_dir())
}
