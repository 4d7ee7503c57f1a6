//! The files and the code that a session is given on the command line.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::assets::import;
use crate::base::diagnostic::{Diagnostic, Result};

/// The names and texts of the files that `inkloop new` writes, besides the shader hooks.
pub const STARTER: [(&str, &str); 2] = [
    ("scene.ron", include_str!("../../scenes/starter.ron")),
    ("style.rhai", include_str!("../../scripts/starter.rhai")),
];

/// A subcommand that is misspelt arrives as a file, so these are suggested for one of no known kind.
const SUBCOMMANDS: [&str; 9] = [
    "lsp", "render", "check", "export", "send", "new", "bench", "restore", "finish",
];

/// What a session is started with. A take's header stores it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Inputs {
    /// Scenes, models and scripts.
    #[serde(with = "crate::base::raw_text::serde_paths")]
    pub files: Vec<PathBuf>,
    /// The `-e` arguments.
    pub code: Vec<String>,
}

impl Inputs {
    /// The take that is to be replayed, if that is what was given.
    pub fn take(&self) -> Result<Option<&Path>> {
        let Some(take) = self
            .files
            .iter()
            .find(|path| import::extension(path) == "take")
        else {
            return Ok(None);
        };
        if self.files.len() > 1 || !self.code.is_empty() {
            let message = "a take holds its own files and code, so it must be given alone";
            return Err(Diagnostic::error(message).in_file(take));
        }
        Ok(Some(take))
    }

    /// Fails at the first file that is missing, or of no known kind.
    pub fn check(&self) -> Result<()> {
        self.files.iter().try_for_each(|path| check_file(path))
    }

    /// What messages call the `-e` argument at `index`.
    pub(super) fn code_name(index: usize) -> String {
        format!("<-e {}>", index + 1)
    }

    /// The paths that a file which belongs with these inputs may have: that of each input file, with
    /// another extension. There is at least one, and a new file gets the first.
    pub(super) fn sidecars(&self, extension: &str) -> Vec<PathBuf> {
        if self.files.is_empty() {
            return vec![Path::new("demo").with_extension(extension)];
        }
        self.files
            .iter()
            .map(|file| file.with_extension(extension))
            .collect()
    }

    /// The scenes and models alone.
    pub(super) fn without_scripts(&self) -> Self {
        let mut files = self.files.clone();
        files.retain(|path| !is_script(path));
        Self {
            files,
            code: Vec::new(),
        }
    }
}

pub(super) fn is_script(path: &Path) -> bool {
    import::extension(path) == "rhai"
}

fn check_file(path: &Path) -> Result<()> {
    let error = |message: &str| Diagnostic::error(message).in_file(path);
    let extension = import::extension(path);
    if extension == "take" {
        return Err(error("a take can only be played or rendered"));
    }
    let is_model = import::EXTENSIONS.contains(&extension.as_str());
    if !is_model && !matches!(extension.as_str(), "ron" | "rhai") {
        return Err(error("the file's extension is not one that inkloop can open")
            .hint(
                "give a scene (.ron), a script (.rhai) or a model (.obj, .ply, .stl, .gltf, .glb, .vrm, .fbx)",
            )
            .suggest(&path.to_string_lossy(), SUBCOMMANDS));
    }
    if path
        .to_string_lossy()
        .to_lowercase()
        .ends_with(".sketches.ron")
    {
        return Err(error("this file holds sketches, not a scene")
            .hint("open the file that the sketches were drawn on, and they load with it"));
    }
    if let Err(cause) = path.metadata()
        && !import::is_sequence(path)
    {
        return Err(error(&format!("cannot read it: {cause}")));
    }
    Ok(())
}
