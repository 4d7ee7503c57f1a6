//! `inkloop new`.

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;

use super::{Failure, print};
use crate::assets::output_paths;
use crate::base::diagnostic::{Diagnostic, printable};
use crate::render::gpu::HOOKS;
use crate::session::STARTER;

#[derive(Args)]
pub struct New {
    /// The folder to write to. No file in it is ever replaced
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl New {
    pub fn run(self) -> Result<(), Failure> {
        let within = |folder: &Path, (name, text): (&str, &'static str)| (folder.join(name), text);
        let hooks = HOOKS.map(|hook| within(&self.folder.join("shaders"), hook));
        let files: Vec<(PathBuf, &str)> = STARTER
            .map(|file| within(&self.folder, file))
            .into_iter()
            .chain(hooks)
            .collect();
        if let Some((taken, _)) = files
            .iter()
            .find(|(path, _)| path.symlink_metadata().is_ok())
        {
            return Err(
                Diagnostic::error("it exists already, so nothing was written")
                    .in_file(taken)
                    .into(),
            );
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
