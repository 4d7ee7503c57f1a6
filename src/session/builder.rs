//! Builds a validated show from the layers of settings.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::asset_store::AssetStore;
use super::console::ConsoleState;
use super::file_layers::FileLayers;
use super::sketching::{layers as sketch_layers, placement};
use super::{Errors, blank_page, cue_keys};
use crate::assets::files::FileSystem;
use crate::base::diagnostic::Diagnostic;
use crate::engine::display::ScreenShape;
use crate::engine::look::{
    self, Group, Look, LookNode, ModelItem, Moment, Name, Screen, Setting, SettingsLayer, Value,
    WarpMethod,
};
use crate::engine::marks::PlacedSketch;
use crate::engine::pipeline::{Request, Show};
use crate::engine::scene::sketches::Sketchbook;
use crate::engine::scene::{Model, PosedScene, Scene};
use crate::script::presets::built_in_style;

/// A show, with what is doubtful about it.
pub struct BuiltShow {
    pub show: Arc<Show>,
    /// An error for each name in the console's layers that nothing defines.
    pub unknown_names: Errors,
    /// The nodes that the user has named, and that no setting or sketch refers to.
    pub unused_nodes: BTreeSet<LookNode>,
    /// All warnings: the unknown names again, unused names, faults in models and so on.
    pub warnings: Vec<Diagnostic>,
}

/// What one build needs besides the layers.
pub struct ShowBuilder<'a> {
    pub assets: &'a mut AssetStore,
    pub file_system: &'a dyn FileSystem,
    /// The scene whose opening view the new one keeps.
    pub previous_scene: &'a Scene,
    /// Sketches that need not be placed again if they have not changed.
    pub previous_sketches: &'a [Arc<PlacedSketch>],
}

/// The objects that are in the scene, by name.
type Models = Vec<(Name, Arc<Model>)>;

impl ShowBuilder<'_> {
    pub fn build(
        mut self,
        files: &FileLayers,
        console: &ConsoleState,
    ) -> Result<BuiltShow, Errors> {
        console.restore_variables(files);
        let mut warnings = files.warnings.clone();
        let stack = LayerStack::new(files, console).map_err(|error| vec![error])?;
        let (look, models) = self
            .resolve(&stack, &mut warnings)
            .map_err(|error| vec![error])?;

        let unknown_names = stack.check_names(&look)?;
        warnings.extend(unknown_names.iter().cloned().map(Diagnostic::into_warning));
        let mut unused_nodes = BTreeSet::new();
        for (node, warning) in stack.unused_names(&console.sketches.book) {
            unused_nodes.insert(node);
            warnings.push(warning);
        }
        warnings.extend(cue_keys::conflicts(&look));

        let show = self
            .assemble(look, models, console, &mut warnings)
            .map_err(|error| vec![error])?;
        warnings.extend(check_screen(&show).map_err(|error| vec![error])?);
        warnings.extend(blank_page::warning(&show));
        Ok(BuiltShow {
            show: Arc::new(show),
            unknown_names,
            unused_nodes,
            warnings,
        })
    }

    /// Merges the layers into a look, and loads the models that it names.
    ///
    /// What a pattern or a node selects depends on what the models hold, and how a model is built
    /// depends on what is selected. So the two steps are repeated if the models hold other things
    /// than was expected. After most edits they do not.
    fn resolve(
        &mut self,
        stack: &LayerStack,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<(Look, Models), Diagnostic> {
        /// A second round learns of the parts, and a third of a model that a group brings back.
        const MAX_ROUNDS: usize = 3;
        let mut round = 1;
        loop {
            let expected = self.assets.model_items.clone();
            let mut look = Look::with_model_items(&stack.layers(), expected.clone())?;
            let (models, model_warnings) = self.load_models(&look)?;
            let items = models.iter().flat_map(|(name, model)| model.items(name));
            let items: Arc<[ModelItem]> = items.collect();
            if items != expected && round < MAX_ROUNDS {
                self.assets.model_items = items;
                round += 1;
                continue;
            }
            for warning in model_warnings {
                if !warnings.contains(&warning) {
                    warnings.push(warning);
                }
            }
            if stack.has_emptied_demo(&models) {
                look = stack.look_without_demo_framing(expected)?;
            }
            return Ok((look, models));
        }
    }

    /// The models of the objects that are present, and the warnings of their import.
    fn load_models(&mut self, look: &Look) -> Result<(Models, Vec<Diagnostic>), Diagnostic> {
        // A closure that fails at time 0 is reported by the frames, if it still fails then.
        let ignored_errors = RefCell::default();
        let start = Moment::new(0.0, &ignored_errors);
        let mut models = Models::new();
        let mut warnings = Vec::new();
        for name in look.defined_names(Group::Object) {
            if let Some(loaded) = self.assets.model(self.file_system, name, look, start)? {
                warnings.extend(loaded.warnings.iter().cloned());
                models.push((name.clone(), loaded.model.clone()));
            }
        }
        Ok((models, warnings))
    }

    /// Loads the other assets, builds the scene and places the sketches on it.
    fn assemble(
        &mut self,
        look: Look,
        models: Models,
        console: &ConsoleState,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Show, Diagnostic> {
        let ignored_errors = RefCell::default();
        let start = Moment::new(0.0, &ignored_errors);
        let pictures = self.assets.pictures(self.file_system, &look, warnings)?;
        let projection = self.assets.projection(self.file_system, &look)?;
        let scene = Scene::new(models, &look, start, self.previous_scene)?;
        let sound = self.assets.sound(self.file_system, &look)?;
        let book = &console.sketches.book;
        let sketches =
            placement::place_all(book, &scene, &look, start, self.previous_sketches, warnings);
        Ok(Show {
            scene,
            look,
            pictures,
            projection_assets: projection,
            sketches,
            current_sketch: console.sketches.current().cloned(),
            sound_track: sound,
            code: console.recent_code.clone(),
            input_count: console.inputs.len(),
            dissolve: None,
        })
    }
}

/// The layers of settings above the built-in style, from the lowest up.
struct LayerStack<'a> {
    /// What the sketches define, which scripts may restyle.
    sketch_definitions: SettingsLayer,
    files: &'a FileLayers,
    /// The lines that sketches have claimed.
    sketch_claims: SettingsLayer,
    /// The console's layer, without the settings that give way to a file's.
    console: SettingsLayer,
}

impl<'a> LayerStack<'a> {
    /// The place of the lowest of the files' layers in [`Self::layers`].
    const FIRST_FILE: usize = 2;

    fn new(files: &'a FileLayers, console: &ConsoleState) -> Result<Self, Diagnostic> {
        let mut stack = Self {
            sketch_definitions: sketch_layers::definitions(&console.sketches, &files.layers)?,
            files,
            sketch_claims: SettingsLayer::default(),
            console: console.layer.clone(),
        };
        for key in console.overridden_by(files) {
            stack.console.settings.remove(key);
        }
        let book = &console.sketches.book;
        if book.sketches.iter().any(|sketch| sketch.kind.is_on_lines()) {
            // The settings of sketches on lines depend on the look without them.
            let look = Look::new(&stack.layers())?;
            sketch_layers::add_sketched_brushes(&mut stack.sketch_definitions, book, &look);
            stack.sketch_claims = sketch_layers::claims(book, &look);
        }
        sketch_layers::update_console_claims(&mut stack.console, &stack.sketch_claims);
        Ok(stack)
    }

    /// All the layers, from the lowest up.
    fn layers(&self) -> Vec<&SettingsLayer> {
        let mut layers = vec![built_in_style(), &self.sketch_definitions];
        layers.extend(&self.files.layers);
        layers.extend([&self.sketch_claims, &self.console]);
        layers
    }

    /// Whether the demo is loaded, but none of its objects is left.
    fn has_emptied_demo(&self, models: &Models) -> bool {
        let is_of_demo = |name: &Name| {
            let demo = &self.files.layers[0];
            demo.named
                .contains_key(&LookNode::named(Group::Object, name))
        };
        self.files.uses_demo && !models.iter().any(|(name, _)| is_of_demo(name))
    }

    /// The look with no more of the demo's camera than its orbit. The rest frames the demo's own
    /// objects, and would crop the user's.
    fn look_without_demo_framing(&self, items: Arc<[ModelItem]>) -> Result<Look, Diagnostic> {
        let mut demo = self.files.layers[0].clone();
        demo.settings
            .retain(|key, _| key.node.group != Group::Camera || key.param().name == "orbit");
        let mut layers = self.layers();
        layers[Self::FIRST_FILE] = &demo;
        Look::with_model_items(&layers, items)
    }

    /// Fails if a scene or a script uses a name that nothing defines. Returns the errors for such
    /// names in the console and in saved consoles, which the caller may tolerate.
    fn check_names(&self, look: &Look) -> Result<Errors, Errors> {
        let check = |layer: &SettingsLayer| -> Errors {
            look::check_names(layer, look).into_iter().collect()
        };
        let (written, saved_consoles) = self.files.split_at_saved_consoles();
        let in_files: Errors = written.iter().flat_map(check).collect();
        if !in_files.is_empty() {
            return Err(in_files);
        }
        let consoles = saved_consoles.iter().chain([&self.console]);
        Ok(consoles.flat_map(check).collect())
    }

    /// Each node that the user has named and that no setting or sketch uses, with a warning about it.
    fn unused_names(&self, book: &Sketchbook) -> Vec<(LookNode, Diagnostic)> {
        let used_by_sketches: Vec<_> = book.sketches.iter().flat_map(|it| it.brushes()).collect();
        let layers = self.layers();
        let users_layers = self.files.layers.iter().chain([&self.console]);
        users_layers
            .flat_map(|layer| look::unused_names(layer, &layers, &used_by_sketches))
            .collect()
    }
}

/// Refuses a screen that can never work, and warns of a warp method that its shape does not have.
/// A screen that is animated may come right, and is left to the frames.
fn check_screen(show: &Show) -> Result<Option<Diagnostic>, Diagnostic> {
    let ignored_errors = RefCell::default();
    let start = Moment::new(0.0, &ignored_errors);
    let request = Request::of_film(show, 0, 1.0, [1, 1]);
    let (arrangement, faults) = show.arrange_eyes(&request, &PosedScene::default(), start);
    for fault in faults {
        if !is_animated(&show.look.setting(&fault.key).value) {
            return Err(fault.into_diagnostic(&show.look));
        }
    }
    let display = &arrangement.eyes[0].1.display;
    let screen: Screen = show.look.read(None, start);
    let lacks_method = screen.method == WarpMethod::Vertex
        && !display.supports_vertex_method()
        && !matches!(display.shape, ScreenShape::Plane);
    if !lacks_method {
        return Ok(None);
    }
    let method = show
        .look
        .setting(&LookNode::defaults(Group::Screen).key("method"));
    let warning = Diagnostic::warning(
        "only the conCave and the cylinder have a vertex method, so the pixel method is used",
    );
    Ok(Some(warning.or_at(method.span.as_ref())))
}

fn is_animated(value: &Value) -> bool {
    match value {
        Value::Numbers(numbers) => numbers.iter().any(|number| number.as_constant().is_none()),
        _ => false,
    }
}

/// Runs the closures in `settings` once, so that most mistakes are refused instead of showing up in a frame.
pub fn try_closures<'a>(
    settings: impl Iterator<Item = &'a Setting>,
    now: f64,
) -> Result<(), Errors> {
    let errors = RefCell::default();
    let moment = Moment::new(now, &errors);
    for setting in settings {
        match setting.value.frozen() {
            Value::Numbers(numbers) => {
                for number in &numbers {
                    number.at(moment);
                }
            }
            Value::ColorClosure(closure) => _ = closure.color(moment),
            Value::Shape(shape) => _ = shape.at(moment),
            _ => {}
        }
    }
    let errors: Errors = errors.take();
    if errors.is_empty() {
        Ok(())
    } else {
        Err(errors)
    }
}
