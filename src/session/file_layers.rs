//! Reads the files on the command line, and the built-in demo, into layers of settings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::blank_page;
use super::calibration::CalibrationFile;
use super::inputs::{Inputs, is_script};
use crate::assets::files::{FileSystem, parse_source};
use crate::assets::import;
use crate::base::diagnostic::{Diagnostic, Result, SourceText, Span};
use crate::engine::look::{Group, LookNode, Setting, SettingKey, SettingsLayer, Value};
use crate::engine::scene::file as scene_file;
use crate::script::lexer::Token;
use crate::script::{
    self, Environment, MAX_SOURCE_BYTES, ScriptOutput, TransitionRequest, blocks, lexer,
};

const DEMO_SCENE: &str = include_str!("../../scenes/demo.ron");
const DEMO_SCRIPT: &str = include_str!("../../scripts/demo.rhai");

/// All that the files have made. A reload replaces it as a whole.
#[derive(Clone, Default)]
pub struct FileLayers {
    /// From the lowest up: the demo if it is used, the scenes, the scripts, the screen's
    /// calibration, and the consoles that were saved as scripts.
    pub layers: Vec<SettingsLayer>,
    /// How many of the top layers are saved consoles.
    saved_console_count: usize,
    /// The scripts' variables and functions.
    pub environment: Environment,
    pub uses_demo: bool,
    /// The transition that the scripts ask for when they are saved.
    pub transition: TransitionRequest,
    pub warnings: Vec<Diagnostic>,
}

impl FileLayers {
    /// Reads the files of `inputs`, and also returns what the scripts printed.
    /// `tried` gets every file that was tried, even on failure.
    pub fn load(
        file_system: &Arc<dyn FileSystem>,
        inputs: &Inputs,
        tried: &mut BTreeSet<PathBuf>,
    ) -> Result<(Self, Vec<String>)> {
        let mut runner = FileRunner::default();
        let mut scenes = ScriptOutput::new(file_system.clone());
        let mut scripts = ScriptOutput::new(file_system.clone());
        let result = runner.run_inputs(inputs, &mut scenes, &mut scripts);
        tried.extend(inputs.files.iter().cloned());
        tried.append(&mut scenes.script_files);
        tried.append(&mut scripts.script_files);
        result?;

        // Each `as_console()` left one layer behind, and all that follows the first is a saved console.
        let saved_console_count = scripts.lower_layers.len();
        let mut layers = scenes.lower_layers;
        layers.push(scenes.layer);
        layers.extend(scripts.lower_layers);
        layers.push(scripts.layer);
        let calibration =
            CalibrationFile::beside(inputs, &**file_system).load(&**file_system, tried)?;
        layers.insert(layers.len() - saved_console_count, calibration);

        // A script that has a style but nothing to draw is tried out on the demo.
        let has_objects = layers
            .iter()
            .flat_map(SettingsLayer::defined)
            .any(|node| node.group == Group::Object);
        let has_only_scripts = inputs.files.iter().all(|path| is_script(path));
        let is_empty_start = has_only_scripts && !inputs.files.is_empty() && !runner.has_run_code;
        let is_only_style = !has_objects && !runner.has_muted_objects;
        let uses_demo =
            scripts.wants_demo || (is_only_style && has_only_scripts && !is_empty_start);
        if is_empty_start && inputs.code.is_empty() {
            scripts.printed.push(blank_page::EMPTY_SCRIPT_HINT.into());
        }
        if uses_demo {
            layers.insert(0, demo_layer()?);
        }

        let mut warnings: Vec<_> = scenes.missed_cues.into_values().collect();
        warnings.extend(scripts.missed_cues.into_values());
        warnings.extend(scenes.warnings.into_iter().chain(scripts.warnings));
        let files = Self {
            layers,
            saved_console_count,
            environment: runner.environment,
            uses_demo,
            transition: scripts.transition.over(scenes.transition),
            warnings,
        };
        Ok((files, [scenes.printed, scripts.printed].concat()))
    }

    /// The layers below the saved consoles, and the saved consoles.
    pub fn split_at_saved_consoles(&self) -> (&[SettingsLayer], &[SettingsLayer]) {
        self.layers
            .split_at(self.layers.len() - self.saved_console_count)
    }

    /// The setting for `key` in the highest layer that has one.
    pub fn setting(&self, key: &SettingKey) -> Option<&Setting> {
        let mut from_the_top = self.layers.iter().rev();
        from_the_top.find_map(|layer| layer.settings.get(key))
    }

    /// The settings that have a new value. One that was removed does not count.
    pub fn changes_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = SettingKey> + 'a {
        // Values are compared as they are written, because closures have no other equality.
        let written = |files: &Self, key: &SettingKey| {
            files.setting(key).map(|setting| setting.value.to_string())
        };
        self.layers
            .iter()
            .flat_map(|layer| layer.settings.keys())
            .filter(move |key| written(self, key) != written(earlier, key))
            .cloned()
    }
}

/// Runs files one after another. Each script sees the variables and functions of those before it.
#[derive(Default)]
struct FileRunner {
    environment: Environment,
    /// Whether any script had more than comments.
    has_run_code: bool,
    /// Whether a muted block of any script would make objects, which may be why there are none.
    has_muted_objects: bool,
}

impl FileRunner {
    /// Scenes and models come first, and write to `scenes`, as do the scripts that a scene names.
    fn run_inputs(
        &mut self,
        inputs: &Inputs,
        scenes: &mut ScriptOutput,
        scripts: &mut ScriptOutput,
    ) -> Result<()> {
        for path in inputs.files.iter().filter(|path| !is_script(path)) {
            if import::extension(path) == "ron" {
                self.run_scene(path, scenes)?;
            } else {
                add_model(&mut scenes.layer, path)?;
            }
        }
        for path in inputs.files.iter().filter(|path| is_script(path)) {
            self.run_script(path, scripts)?;
        }
        Ok(())
    }

    fn run_scene(&mut self, path: &Path, output: &mut ScriptOutput) -> Result<()> {
        let folder = base_folder(path);
        let (source, scene) =
            parse_source(&*output.file_system(), path, MAX_SOURCE_BYTES, |source| {
                let mut scene = scene_file::parse(source, folder)?;
                for field in std::mem::take(&mut scene.code_fields) {
                    let value =
                        script::evaluate_field(field.key.param(), &field.code, &field.span)?;
                    let stored =
                        scene
                            .layer
                            .set(field.key, value, Some(field.span.clone()), folder);
                    stored.map_err(|error| error.at(&field.span))?;
                }
                Ok((source.clone(), scene))
            })?;
        output.layer.append(scene.layer);
        for script in &scene.scripts {
            let mention = Span::whole(&source).narrowed_to_string(&script.to_string_lossy());
            self.run_script(&folder.join(script), output)
                .map_err(|error| error.attributed_to(Some(&mention)))?;
        }
        Ok(())
    }

    fn run_script(&mut self, path: &Path, output: &mut ScriptOutput) -> Result<()> {
        if !is_script(path) {
            return Err(Diagnostic::error("only .rhai files are read as scripts").in_file(path));
        }
        output.script_files.insert(path.into());
        parse_source(&*output.file_system(), path, MAX_SOURCE_BYTES, |source| {
            self.run_source(source, base_folder(path), output)
        })
    }

    fn run_source(
        &mut self,
        source: &Arc<SourceText>,
        folder: &Path,
        output: &mut ScriptOutput,
    ) -> Result<()> {
        self.has_run_code |= lexer::code_tokens(&source.text).next().is_some();
        self.has_muted_objects |= has_muted_objects(&source.text);
        let no_base = Environment::default();
        for bytes in lexer::parts(&source.text) {
            let part = Span::new(source, bytes);
            let (environment, _) = self.environment.run(&no_base, &part, folder, output)?;
            self.environment = environment;
        }
        Ok(())
    }
}

/// Whether a script has muted lines, and may make objects once they run again.
///
/// The whole script is searched, because a muted line may call a function that makes the objects.
fn has_muted_objects(script: &str) -> bool {
    if !script.lines().any(blocks::is_muted_line) {
        return false;
    }
    let unmuted: Vec<&str> = script.lines().map(blocks::unmuted_line).collect();
    let is_maker = |token: Token| matches!(token.text, "add" | "load" | "demo" | "import");
    lexer::code_tokens(&unmuted.join("\n")).any(is_maker)
}

/// The folder that the names in the file at `path` are relative to. It is empty for a bare name.
pub(super) fn base_folder(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Adds an object for a model file. Its name is the file's stem, with a number if that is taken.
fn add_model(layer: &mut SettingsLayer, path: &Path) -> Result<()> {
    let stem = import::model_name(path);
    let mut node = LookNode::named(Group::Object, &stem);
    let mut number = 1;
    while layer.named.contains_key(&node) {
        number += 1;
        node = LookNode::named(Group::Object, &format!("{stem}-{number}"));
    }
    layer
        .record_name(&node, None)
        .map_err(|error| error.in_file(path))?;
    let setting = Setting {
        value: Value::File(path.into()),
        span: None,
    };
    layer.insert(node.key("model"), setting);
    Ok(())
}

fn demo_layer() -> Result<SettingsLayer> {
    let no_folder = Path::new("");
    let mut output = ScriptOutput::default();
    output.layer =
        scene_file::parse(&SourceText::new("<demo scene>", DEMO_SCENE), no_folder)?.layer;
    let script = SourceText::new("<demo script>", DEMO_SCRIPT);
    FileRunner::default().run_source(&script, no_folder, &mut output)?;
    Ok(output.layer)
}

#[cfg(test)]
mod tests {
    use crate::testing::{session, write};

    #[test]
    fn muting_a_scripts_only_object_does_not_bring_on_the_demo() {
        let has_objects = |text: &str| {
            let script = write(".rhai", text);
            !session(&[script.path().into()], "")
                .show()
                .scene
                .objects
                .is_empty()
        };
        assert!(!has_objects("blank();\n\n//~ add(\"cube\");"));
        assert!(!has_objects("blank();\n\n//~ add (\"cube\");"));
        assert!(!has_objects("blank();\n\n//~ import \"town\";"));
        assert!(!has_objects(
            "fn town() { add(\"cube\"); }\nblank();\n\n//~ town();"
        ));
        assert!(has_objects("blank();\n\n//~ paper(\"rough\");"));
        assert!(has_objects(
            "blank(); // add(\"cube\")\n\n//~ paper(\"rough\");"
        ));
    }
}
