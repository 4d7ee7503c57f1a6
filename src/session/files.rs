//! The files on the command line and the built-in ones, read into layers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::calibration;
use crate::assets::files::{FileSystem, parse_source};
use crate::assets::import;
use crate::base::diagnostic::{Diagnostic, Result, Source, Span};
use crate::engine::look::{Group, Key, Layer, Node, Setting, Value};
use crate::engine::scene::file as scene_file;
use crate::script::{Draft, Environment, MAX_SOURCE_BYTES, TransitionRequest, lexer};

const DEMO_SCENE: &str = include_str!("../../scenes/demo.ron");
const DEMO_SCRIPT: &str = include_str!("../../scripts/demo.rhai");

/// What `inkloop new` writes, besides the shader hooks.
pub const STARTER: [(&str, &str); 2] = [
    ("scene.ron", include_str!("../../scenes/starter.ron")),
    ("style.rhai", include_str!("../../scripts/starter.rhai")),
];

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Inputs {
    #[serde(with = "crate::base::raw_text::serde_paths")]
    pub files: Vec<PathBuf>,
    /// The `-e` arguments.
    pub code: Vec<String>,
}

fn is_script(path: &Path) -> bool {
    import::extension(path) == "rhai"
}

impl Inputs {
    pub(super) fn without_scripts(&self) -> Self {
        Self {
            files: self
                .files
                .iter()
                .filter(|path| !is_script(path))
                .cloned()
                .collect(),
            code: Vec::new(),
        }
    }

    /// The take that is to be replayed, if that is what was given.
    pub fn take(&self) -> Result<Option<&Path>> {
        match self
            .files
            .iter()
            .find(|path| import::extension(path) == "take")
        {
            Some(take) if self.files.len() > 1 || !self.code.is_empty() => Err(Diagnostic::error(
                "a take holds its own files and code, so it must be given alone",
            )
            .in_file(take)),
            take => Ok(take.map(PathBuf::as_path)),
        }
    }

    /// An error for the first file that is missing, or of no kind that we know.
    pub fn check(&self) -> Result<()> {
        for path in &self.files {
            let extension = import::extension(path);
            if extension == "take" {
                return Err(
                    Diagnostic::error("a take can only be played or rendered").in_file(path)
                );
            }
            if !matches!(extension.as_str(), "ron" | "rhai")
                && !import::EXTENSIONS.contains(&extension.as_str())
            {
                let error =
                    Diagnostic::error("its extension does not say what it is").in_file(path);
                let error = error
                    .hint("give a scene (.ron), a script (.rhai) or a model (.obj, .ply, .stl, .gltf, .glb)");
                return Err(error.suggest(
                    &path.to_string_lossy(),
                    [
                        "render", "check", "send", "new", "bench", "restore", "finish",
                    ],
                ));
            }
            if path
                .to_string_lossy()
                .to_lowercase()
                .ends_with(".sketches.ron")
            {
                let error = Diagnostic::error("this holds sketches, and is no scene").in_file(path);
                return Err(
                    error.hint("give the file that they were drawn on, and they open with it")
                );
            }
            if let Err(error) = path.metadata()
                && !import::is_sequence(path)
            {
                return Err(Diagnostic::error(format!("cannot read it: {error}")).in_file(path));
            }
        }
        Ok(())
    }
}

#[derive(Clone, Default)]
pub struct Files {
    /// The scene's layer, the scripts', and the screen's set-up that was kept.
    pub layers: Vec<Layer>,
    /// How many of the top layers are saved consoles.
    pub saved_layers: usize,
    pub environment: Environment,
    pub uses_demo: bool,
    /// How a save of them asks to arrive.
    pub manner: TransitionRequest,
    pub warnings: Vec<Diagnostic>,
}

impl Files {
    /// Also returns what the scripts printed. `read` gets every file that was tried, even on failure.
    pub fn load(
        file_system: &Arc<dyn FileSystem>,
        inputs: &Inputs,
        read: &mut BTreeSet<PathBuf>,
    ) -> Result<(Self, Vec<String>)> {
        let (mut scene, mut scripts) = (
            Draft::new(file_system.clone()),
            Draft::new(file_system.clone()),
        );
        let mut files = Self::default();
        let result = files.run_inputs(inputs, &mut scene, &mut scripts);
        read.extend(
            inputs
                .files
                .iter()
                .chain(&scene.files)
                .chain(&scripts.files)
                .cloned(),
        );
        result?;
        files.manner = scripts.manner.over(scene.manner);
        files.saved_layers = scripts.lower_layers.len();
        files.warnings = scene
            .missed_cues
            .into_values()
            .chain(scripts.missed_cues.into_values())
            .collect();
        let printed = [scene.printed, scripts.printed].concat();
        files.layers = [
            scene.lower_layers,
            vec![scene.layer],
            scripts.lower_layers,
            vec![scripts.layer],
        ]
        .concat();
        let written = files.layers.len() - files.saved_layers;
        files
            .layers
            .insert(written, calibration::load(&**file_system, inputs, read)?);
        let has_objects = files
            .layers
            .iter()
            .flat_map(Layer::defined)
            .any(|node| node.group == Group::Object);
        // A script that has nothing to draw is tried out on the demo.
        files.uses_demo =
            scripts.wants_demo || (!has_objects && inputs.files.iter().all(|path| is_script(path)));
        if files.uses_demo {
            files.layers.insert(0, demo()?);
        }
        Ok((files, printed))
    }

    fn run_inputs(
        &mut self,
        inputs: &Inputs,
        scene: &mut Draft,
        scripts: &mut Draft,
    ) -> Result<()> {
        for path in inputs.files.iter().filter(|path| !is_script(path)) {
            if import::extension(path) != "ron" {
                add_model(&mut scene.layer, path)?;
                continue;
            }
            let parse = |source: &Arc<Source>| {
                Ok((source.clone(), scene_file::parse(source, folder_of(path))?))
            };
            let (source, file) =
                parse_source(&*scene.file_system(), path, MAX_SOURCE_BYTES, parse)?;
            scene.layer.settings.extend(file.layer.settings);
            scene.layer.named.extend(file.layer.named);
            for script in &file.scripts {
                let place = Span::whole(&source).narrowed_to_string(&script.to_string_lossy());
                self.run_file(&folder_of(path).join(script), scene)
                    .map_err(|error| error.blamed_on(Some(&place)))?;
            }
        }
        inputs
            .files
            .iter()
            .filter(|path| is_script(path))
            .try_for_each(|script| self.run_file(script, scripts))
    }

    fn run_file(&mut self, path: &Path, draft: &mut Draft) -> Result<()> {
        if !is_script(path) {
            return Err(Diagnostic::error("only .rhai files are read as scripts").in_file(path));
        }
        draft.files.insert(path.into());
        parse_source(&*draft.file_system(), path, MAX_SOURCE_BYTES, |source| {
            self.run(source, folder_of(path), draft)
        })
    }

    fn run(&mut self, source: &Arc<Source>, folder: &Path, draft: &mut Draft) -> Result<()> {
        for part in lexer::parts(&source.text) {
            self.environment = self
                .environment
                .run(
                    &Environment::default(),
                    &Span::new(source, part),
                    folder,
                    draft,
                )?
                .0;
        }
        Ok(())
    }

    pub fn setting(&self, key: &Key) -> Option<&Setting> {
        self.layers
            .iter()
            .rev()
            .find_map(|layer| layer.settings.get(key))
    }

    /// The settings that have a new value. One that was removed does not count.
    pub fn changes_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = Key> + 'a {
        let text =
            |files: &Self, key: &Key| files.setting(key).map(|setting| setting.value.to_string());
        self.layers
            .iter()
            .flat_map(|layer| layer.settings.keys())
            .filter(move |key| text(self, key) != text(earlier, key))
            .cloned()
    }
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Names the object by the file's stem, with a number if that is taken.
fn add_model(layer: &mut Layer, path: &Path) -> Result<()> {
    let stem = import::name_of(path);
    let mut node = Node::named(Group::Object, &stem);
    for number in 2.. {
        if !layer.named.contains_key(&node) {
            break;
        }
        node = Node::named(Group::Object, &format!("{stem}-{number}"));
    }
    layer
        .name(&node, None)
        .map_err(|error| error.in_file(path))?;
    layer.insert(
        node.key("model"),
        Setting {
            value: Value::File(path.into()),
            span: None,
        },
    );
    Ok(())
}

fn demo() -> Result<Layer> {
    let mut draft = Draft::default();
    draft.layer = scene_file::parse(&Source::new("<demo scene>", DEMO_SCENE), Path::new(""))?.layer;
    Files::default().run(
        &Source::new("<demo script>", DEMO_SCRIPT),
        Path::new(""),
        &mut draft,
    )?;
    Ok(draft.layer)
}
