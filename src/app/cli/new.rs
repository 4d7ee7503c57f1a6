//! `inkloop new`: writes the files of a starter project.

use std::path::PathBuf;

use anyhow::Context;
use clap::Args;

use super::{CliError, print};
use crate::assets::output_paths;
use crate::base::diagnostic::{Diagnostic, printable};
use crate::render::gpu::HOOKS;
use crate::session::STARTER;

#[derive(Args)]
pub struct NewArgs {
    /// The folder to write to. No file in it is ever replaced
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl NewArgs {
    pub fn run(self) -> Result<(), CliError> {
        let mut files: Vec<(PathBuf, &str)> = Vec::new();
        for (name, text) in STARTER {
            files.push((self.folder.join(name), text));
        }
        for (name, text) in HOOKS {
            files.push((self.folder.join("shaders").join(name), text));
        }
        for (path, _) in &files {
            // Unlike `exists`, this also sees a link that leads nowhere.
            if path.symlink_metadata().is_ok() {
                let error = Diagnostic::error("this file exists already, so nothing was written");
                return Err(error.in_file(path).into());
            }
        }
        for (path, text) in &files {
            output_paths::make_folder_for(path)?;
            std::fs::write(path, text)
                .with_context(|| format!("{}: cannot write it", path.display()))?;
        }
        let folder = printable(&self.folder.to_string_lossy());
        print(&format!(
            "Wrote a scene, a script and four shader hooks to {folder}. In that folder, run:\n  inkloop scene.ron style.rhai --shaders shaders"
        ))
    }
}
