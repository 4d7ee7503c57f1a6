//! The screen's calibration, which `:keep` stores beside the first file as a scene with nothing else in it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::document::Document;
use super::file_layers::base_folder;
use super::{Inputs, hand_edits};
use crate::assets::atomic_write;
use crate::assets::files::{FileSystem, parse_source};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{Group, SettingKey, SettingsLayer, Value};
use crate::engine::scene::file::{self as scene_file, VERSION};
use crate::script::MAX_SOURCE_BYTES;

/// Settings that only help to calibrate a screen. They are not kept, since a show must not open with them.
const CALIBRATION_AIDS: [&str; 3] = ["pattern", "simulate", "observer"];

/// The `.screen.ron` file, which need not exist.
pub struct CalibrationFile {
    path: PathBuf,
}

impl CalibrationFile {
    /// The first such file that one of the inputs has, or else a new one for the first input.
    pub fn beside(inputs: &Inputs, files: &dyn FileSystem) -> Self {
        let mut candidates = inputs.sidecars("screen.ron");
        let existing = candidates.iter().position(|path| files.has_source(path));
        Self {
            path: candidates.swap_remove(existing.unwrap_or(0)),
        }
    }

    /// The settings that were kept. `tried` gets the file, if there is one.
    pub fn load(
        &self,
        files: &dyn FileSystem,
        tried: &mut BTreeSet<PathBuf>,
    ) -> Result<SettingsLayer> {
        let mut layer = SettingsLayer::default();
        if files.has_source(&self.path) {
            tried.insert(self.path.clone());
            let scene = parse_source(files, &self.path, MAX_SOURCE_BYTES, |source| {
                scene_file::parse(source, base_folder(&self.path))
            })?;
            layer.settings = scene.layer.settings;
        }
        Ok(layer)
    }

    /// Adds the console's calibration to what was kept before, and adds the file to `watched`.
    /// Returns what to tell the user.
    pub fn keep(
        &self,
        document: &Document,
        watched: &mut BTreeSet<PathBuf>,
    ) -> Result<Vec<String>> {
        let console = document.console();
        let overridden: BTreeSet<&SettingKey> = console.overridden_by(document.files()).collect();
        let mut constants = Vec::new();
        let mut lines = Vec::new();
        for (key, setting) in &console.layer.settings {
            if !is_calibration(key) || overridden.contains(key) {
                continue;
            }
            if to_ron(&setting.value, base_folder(&self.path)).is_some() {
                constants.push((key.clone(), setting.clone()));
            } else {
                let param = key.param().name;
                lines.push(format!(
                    "{}.{param} moves, so only :save can store it",
                    key.node
                ));
            }
        }
        if constants.is_empty() {
            return Ok(lines);
        }

        let mut kept = self.load(&*document.file_system, watched)?;
        lines.extend(hand_edits::copy_aside(&self.path, &self.text(&kept))?);
        kept.settings.extend(constants);
        atomic_write::write(&self.path, self.text(&kept).as_bytes()).map_err(|error| {
            Diagnostic::error(format!("cannot write it: {error}")).in_file(&self.path)
        })?;
        lines.insert(
            0,
            format!("kept the screen's set-up in {}", self.path.display()),
        );
        watched.insert(self.path.clone());
        Ok(lines)
    }

    /// The file's text for the settings in `layer`.
    fn text(&self, layer: &SettingsLayer) -> String {
        let mut text = format!(
            "// Written by :keep. It outranks the scene and its scripts.\nScene(\n    version: {VERSION},\n"
        );
        for (group, struct_name) in [(Group::Screen, "Screen"), (Group::Stereo, "Stereo")] {
            text += &format!("    {}: {struct_name}(\n", group.call());
            for (key, setting) in &layer.settings {
                if key.node.group == group
                    && let Some(value) = to_ron(&setting.value, base_folder(&self.path))
                {
                    text += &format!("        {}: {value},\n", key.param().name);
                }
            }
            text += "    ),\n";
        }
        text + ")\n"
    }
}

fn is_calibration(key: &SettingKey) -> bool {
    matches!(key.node.group, Group::Screen | Group::Stereo)
        && !CALIBRATION_AIDS.contains(&key.param().name)
}

/// `value` as a scene in `folder` has it. `None` for a signal or a closure, which only a script can hold.
fn to_ron(value: &Value, folder: &Path) -> Option<String> {
    match value {
        Value::Flag(flag) => Some(flag.to_string()),
        Value::Text(text) => ron::to_string(&**text).ok(),
        Value::File(path) => {
            let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.into());
            let path = absolute(path);
            let folder = absolute(&folder.join("."));
            ron::to_string(path.strip_prefix(folder).unwrap_or(&path)).ok()
        }
        Value::Numbers(numbers) => {
            let mut parts = Vec::new();
            for number in numbers {
                parts.push(format!("{:?}", number.as_constant()?));
            }
            match &parts[..] {
                [only] => Some(only.clone()),
                _ => Some(format!("({})", parts.join(", "))),
            }
        }
        _ => None,
    }
}
