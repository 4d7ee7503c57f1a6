//! One script that an editor has open, and what the language server can say about it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::positions::{offset_of, range_of};
use crate::app::protocol::complete::{Candidate, complete};
use crate::app::protocol::help;
use crate::assets::files::{Disk, DraftDisk, FileSystem};
use crate::assets::import::extension;
use crate::base::diagnostic::{Diagnostic, SourceText};
use crate::engine::scene::file as scene_file;
use crate::script::lexer::TokenKind;
use crate::script::{MAX_SOURCE_BYTES, lexer};
use crate::session::{CameraAccess, Inputs, Session, SessionCommand};

/// The protocol's numbers for the severities of diagnostics.
const ERROR: u8 = 1;
const WARNING: u8 = 2;

pub struct EditedScript {
    pub path: PathBuf,
    /// With `\n` for every line ending.
    pub text: String,
    /// Whether it has changed since its diagnostics were last sent.
    pub needs_check: bool,
    /// It keeps the models, and the last look that loaded, whose names are completed.
    session: Session,
}

/// The files that a script is loaded with: a scene beside it that lists it, or else one that has its name or is
/// called `scene.ron`, as `inkloop new` makes it.
fn files_with(script: &Path) -> Vec<PathBuf> {
    let folder = script.parent().unwrap_or(script);
    let lists_script = |scene: &PathBuf| {
        let source = Disk.read_source(scene, MAX_SOURCE_BYTES);
        let parsed = source.and_then(|source| scene_file::parse(&source, folder));
        parsed.is_ok_and(|scene| {
            scene
                .scripts
                .iter()
                .any(|listed| folder.join(listed) == script)
        })
    };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let scenes = entries
        .map(|entry| entry.path())
        .filter(|path| extension(path) == "ron");
    if let Some(scene) = scenes.filter(lists_script).min() {
        return vec![scene];
    }
    let candidates = [script.with_extension("ron"), folder.join("scene.ron")];
    let scene = candidates.into_iter().find(|scene| scene.is_file());
    scene.into_iter().chain([script.into()]).collect()
}

impl EditedScript {
    pub fn new(path: PathBuf, text: &str) -> Self {
        let mut session = Session::new(Inputs {
            files: files_with(&path),
            code: Vec::new(),
        });
        // No frame is drawn here, so no camera is ever opened.
        session.document.assets.camera_access = CameraAccess::Allowed;
        let mut script = Self {
            path,
            text: String::new(),
            needs_check: true,
            session,
        };
        script.set_text(text);
        script
    }

    pub fn set_text(&mut self, text: &str) {
        self.text = SourceText::decode(&self.path, text.as_bytes()).text.clone();
        self.needs_check = true;
    }

    /// Loads the script, and returns its errors and warnings.
    pub fn check(&mut self) -> Vec<Value> {
        let mut disk = DraftDisk::default();
        disk.set_draft(&self.path, Some(self.text.as_str().into()));
        self.session.document.file_system = Arc::new(disk);
        let mut found = self.session.document.refresh_assets();
        match self.session.perform(SessionCommand::Load, 0.0) {
            Ok(_) => {
                found.extend_from_slice(self.session.document.warnings());
                found.extend(self.session.document.cue_warnings());
            }
            Err(errors) => found.extend(errors),
        }
        found.iter().filter_map(|it| self.to_protocol(it)).collect()
    }

    /// An error in another file is shown at the start of this one, and a warning there is left out.
    fn to_protocol(&self, diagnostic: &Diagnostic) -> Option<Value> {
        let is_here = diagnostic
            .file()
            .is_some_and(|file| Path::new(file) == self.path);
        let (bytes, message) = match diagnostic.line_and_column() {
            Some((line, column)) if is_here => {
                let start = SourceText::new("", self.text.as_str()).offset(line, column);
                let length = lexer::tokens(&self.text[start..])
                    .next()
                    .map_or(0, |token| token.text.len());
                (start..start + length, diagnostic.summary())
            }
            _ if diagnostic.is_warning() && diagnostic.file().is_some() && !is_here => return None,
            _ => (0..0, diagnostic.to_string()),
        };
        Some(json!({
            "range": range_of(&self.text, bytes),
            "severity": if diagnostic.is_warning() { WARNING } else { ERROR },
            "source": "inkloop",
            "message": message,
        }))
    }

    pub fn completions(&self, position: &Value) -> Value {
        let cursor = offset_of(&self.text, position);
        let list = complete(
            &self.text[..cursor],
            &self.session.show().look,
            &self.session.document.names(),
        );
        let range = range_of(&self.text, cursor - list.typed..cursor);
        let item = |candidate: &Candidate| {
            json!({
                "label": candidate.name,
                "detail": candidate.value,
                "documentation": candidate.help,
                "textEdit": {"range": range, "newText": candidate.name},
            })
        };
        // The list is only of the names that start with what has been typed.
        json!({"isIncomplete": true, "items": list.candidates.iter().map(item).collect::<Vec<_>>()})
    }

    /// The help for the word at `position`. For a setting, that is of the selection that it is called on.
    pub fn hover(&self, position: &Value) -> Option<Value> {
        let offset = offset_of(&self.text, position);
        let word = lexer::tokens(&self.text).find(|token| token.end() > offset)?;
        if word.kind != TokenKind::Word {
            return None;
        }
        let look = &self.session.show().look;
        let as_call = complete(&format!("{}(", &self.text[..word.end()]), look, &[]);
        let text = match as_call
            .hint
            .filter(|_| self.text[word.end()..].starts_with('('))
        {
            Some(setting) => format!("{} is {}. {}", setting.name, setting.value, setting.help),
            None => help::topic(word.text, look).ok()?,
        };
        let range = range_of(&self.text, word.start..word.end());
        Some(json!({"contents": {"kind": "plaintext", "value": text}, "range": range}))
    }
}
