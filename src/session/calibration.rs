//! The screen's set-up, as `:keep` stores it beside the first file. It is a scene with nothing else in it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::files::folder_of;
use super::hand_edits;
use super::{Errors, Inputs, Report, Session};
use crate::assets::atomic_write;
use crate::assets::files::{FileSystem, parse_source};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{Group, Key, Layer, Number, Value};
use crate::engine::scene::file::{self as scene_file, VERSION};
use crate::script::MAX_SOURCE_BYTES;

/// These serve to set a screen up, and a show must not open with them.
const AIDS: [&str; 3] = ["pattern", "simulate", "observer"];

fn path_for(inputs: &Inputs) -> PathBuf {
    inputs
        .files
        .first()
        .map_or(Path::new("demo"), PathBuf::as_path)
        .with_extension("screen.ron")
}

fn belongs(key: &Key) -> bool {
    matches!(key.node.group, Group::Screen | Group::Stereo) && !AIDS.contains(&key.param().name)
}

/// What was kept for these inputs. `read` gets the file, if there is one.
pub fn load(
    files: &dyn FileSystem,
    inputs: &Inputs,
    read: &mut BTreeSet<PathBuf>,
) -> Result<Layer> {
    let (path, mut kept) = (path_for(inputs), Layer::default());
    if files.has_source(&path) {
        read.insert(path.clone());
        let scene = parse_source(files, &path, MAX_SOURCE_BYTES, |source| {
            scene_file::parse(source, folder_of(&path))
        })?;
        kept.settings = scene.layer.settings;
    }
    Ok(kept)
}

/// As a scene has it. `None` for a signal or a closure, which only a script can hold.
fn written(value: &Value, folder: &Path) -> Option<String> {
    match value {
        Value::Flag(flag) => Some(flag.to_string()),
        Value::Text(text) => ron::to_string(&**text).ok(),
        Value::File(path) => {
            let [path, folder] = [path, &folder.join(".")]
                .map(|path| std::path::absolute(path).unwrap_or(path.clone()));
            ron::to_string(path.strip_prefix(folder).unwrap_or(&path)).ok()
        }
        Value::Numbers(numbers) => {
            let parts: Vec<String> = numbers
                .iter()
                .map(|it| Some(format!("{:?}", Number::as_constant(it)?)))
                .collect::<Option<_>>()?;
            Some(if parts.len() == 1 {
                parts.concat()
            } else {
                format!("({})", parts.join(", "))
            })
        }
        _ => None,
    }
}

fn text(layer: &Layer, folder: &Path) -> String {
    let entry = |(group, name): (Group, &str)| {
        let own = layer
            .settings
            .iter()
            .filter(|(key, _)| key.node.group == group);
        let fields = own.filter_map(|(key, setting)| {
            Some(format!(
                "        {}: {},\n",
                key.param().name,
                written(&setting.value, folder)?
            ))
        });
        format!(
            "    {}: {name}(\n{}    ),\n",
            group.call(),
            fields.collect::<String>()
        )
    };
    let entries = [(Group::Screen, "Screen"), (Group::Stereo, "Stereo")]
        .map(entry)
        .concat();
    format!(
        "// Written by :keep. It outranks the scene and its scripts.\nScene(\n    version: {VERSION},\n{entries})\n"
    )
}

impl Session {
    /// `:keep`.
    pub fn keep_all(&mut self) -> std::result::Result<Report, Errors> {
        let (lines, sketches) = (self.keep_screen().map_err(|error| vec![error]), self.keep());
        let (mut lines, sketches) = (lines?, sketches?);
        if lines.is_empty() || !self.typed.pad.book.sketches.is_empty() {
            lines.extend(sketches.lines);
        }
        Ok(Report {
            lines,
            warnings: sketches.warnings,
        })
    }

    /// Adds what was typed to what was kept before. Returns what to tell the user.
    fn keep_screen(&mut self) -> Result<Vec<String>> {
        let (path, yielding) = (
            path_for(&self.inputs),
            BTreeSet::from_iter(self.typed.yielding(&self.files)),
        );
        let typed = self
            .typed
            .layer
            .settings
            .iter()
            .filter(|(key, _)| belongs(key) && !yielding.contains(key));
        let (still, moving): (Vec<_>, Vec<_>) =
            typed.partition(|(_, setting)| written(&setting.value, folder_of(&path)).is_some());
        let mut lines: Vec<String> = moving
            .iter()
            .map(|(key, _)| {
                format!(
                    "{}.{} moves, so only :save can store it",
                    key.node,
                    key.param().name
                )
            })
            .collect();
        if !still.is_empty() {
            let mut kept = load(&*self.file_system, &self.inputs, &mut self.sources)?;
            lines.extend(hand_edits::copy_aside(
                &path,
                &text(&kept, folder_of(&path)),
            )?);
            kept.settings.extend(
                still
                    .into_iter()
                    .map(|(key, setting)| (key.clone(), setting.clone())),
            );
            atomic_write::write(&path, text(&kept, folder_of(&path)).as_bytes()).map_err(
                |error| Diagnostic::error(format!("cannot write it: {error}")).in_file(&path),
            )?;
            lines.insert(0, format!("kept the screen's set-up in {}", path.display()));
            self.sources.insert(path);
        }
        Ok(lines)
    }
}
