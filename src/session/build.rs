//! From layers of settings to a validated show.

use std::cell::RefCell;
use std::sync::Arc;

use super::asset_store::AssetStore;
use super::files::Files;
use super::sketching::{layers, laying};
use super::{Errors, Typed, cue_keys};
use crate::assets::files::FileSystem;
use crate::base::diagnostic::Diagnostic;
use crate::engine::display::Shape;
use crate::engine::look::{self, Group, Layer, Look, Moment, Name, Node, Setting, Value};
use crate::engine::look::{Number, Screen, WarpMethod};
use crate::engine::marks::PlacedSketch;
use crate::engine::pipeline::Request;
use crate::engine::pipeline::Show;
use crate::engine::scene::{Model, Scene};
use crate::script::presets::built_in_style;

pub struct Built {
    pub show: Arc<Show>,
    /// Names in the console's layers that nothing defines.
    pub unknown_names: Errors,
    /// Those again, unused names, and the slips in models.
    pub warnings: Vec<Diagnostic>,
}

pub fn build(
    files: &Files,
    typed: &Typed,
    assets: &mut AssetStore,
    file_system: &dyn FileSystem,
    previous: &Scene,
    laid: &[Arc<PlacedSketch>],
) -> Result<Built, Errors> {
    typed
        .environment
        .over(&files.environment)
        .restore(&files.environment);
    let mut console = typed.layer.clone();
    typed
        .yielding(files)
        .for_each(|key| drop(console.settings.remove(key)));
    let (sketched, look) =
        with_sketches(files, typed, &mut console).map_err(|error| vec![error])?;
    let layers = stack(&sketched, files, &console);
    // A closure that fails at time 0 is reported by the frames, if it still fails then.
    let ignored = RefCell::default();
    let start = Moment::new(0.0, &ignored);
    let (mut present, mut warnings) = (Vec::new(), files.warnings.clone());
    for name in look.defined_names(Group::Object) {
        if let Some(loaded) = assets
            .model(file_system, name, &look, start)
            .map_err(|error| vec![error])?
        {
            warnings.extend(
                loaded
                    .warnings
                    .iter()
                    .filter(|slip| !warnings.contains(*slip))
                    .cloned()
                    .collect::<Errors>(),
            );
            present.push((name.clone(), loaded.model.clone()));
        }
    }
    let look = if files.uses_demo {
        without_idle_framing(look, &layers, &present)?
    } else {
        look
    };
    let look = look.offering(
        present
            .iter()
            .flat_map(|(name, model)| model.offers(name))
            .collect(),
    );
    let check = |layers: &[&Layer]| {
        layers
            .iter()
            .flat_map(|layer| look::check_names(layer, &look))
            .collect::<Errors>()
    };
    let (written, saved) = files
        .layers
        .split_at(files.layers.len() - files.saved_layers);
    let consoles: Vec<&Layer> = saved.iter().chain([&console]).collect();
    let (errors, unknown_names) = (check(&written.iter().collect::<Vec<_>>()), check(&consoles));
    if !errors.is_empty() {
        return Err(errors);
    }
    let brushes = typed.pad.book.sketches.iter().flat_map(|sketch| {
        [&sketch.brush]
            .into_iter()
            .chain(sketch.kind.is_on_lines().then_some(&sketch.name))
    });
    let drawn_with: Vec<Node> = brushes
        .map(|name| Node::named(Group::Brush, name))
        .collect();
    let unused = written
        .iter()
        .chain(consoles)
        .flat_map(|layer| look::unused_names(layer, &layers, &drawn_with));
    warnings.extend(
        unknown_names
            .iter()
            .cloned()
            .map(Diagnostic::into_warning)
            .chain(unused),
    );
    warnings.extend(cue_keys::conflicts(&look));
    let pictures = assets
        .pictures(file_system, &look)
        .map_err(|error| vec![error])?;
    let fittings = assets
        .projection(file_system, &look)
        .map_err(|error| vec![error])?;
    let scene = Scene::new(present, &look, start, previous).map_err(|error| vec![error])?;
    let track = assets
        .sound(file_system, &look)
        .map_err(|error| vec![error])?;
    let (sketches, misfits) = laying::lay(&typed.pad.book, &scene, &look, start, laid);
    warnings.extend(misfits);
    let current = typed.pad.current().cloned();
    let show = Arc::new(Show {
        scene,
        look,
        pictures,
        fittings,
        sketches,
        current,
        track,
        code: typed.recent.clone(),
        inputs: typed.inputs.len(),
        fade: None,
    });
    warnings.extend(check_screen(&show).map_err(|error| vec![error])?);
    Ok(Built {
        show,
        unknown_names,
        warnings,
    })
}

/// From the lowest up. `sketched` is what the sketches define, and the lines that they claim.
fn stack<'a>(
    [defined, claims]: &'a [Layer; 2],
    files: &'a Files,
    console: &'a Layer,
) -> Vec<&'a Layer> {
    [built_in_style(), defined]
        .into_iter()
        .chain(&files.layers)
        .chain([claims, console])
        .collect()
}

/// The sketches' layers, and the look. Those for lines depend on the look without them.
fn with_sketches(
    files: &Files,
    typed: &Typed,
    console: &mut Layer,
) -> Result<([Layer; 2], Look), Diagnostic> {
    let (book, mut sketched) = (
        &typed.pad.book,
        [
            layers::defined(&typed.pad, &files.layers)?,
            Layer::default(),
        ],
    );
    if book.sketches.iter().any(|sketch| sketch.kind.is_on_lines()) {
        let look = Look::new(&stack(&sketched, files, console))?;
        layers::add_examples(&mut sketched[0], book, &look);
        sketched[1] = layers::claims(book, &look);
    }
    layers::follow_claims(console, &sketched[1]);
    Look::new(&stack(&sketched, files, console)).map(|look| (sketched, look))
}

/// The demo's camera is cropped to its own objects. Once they are all gone it would crop the user's.
fn without_idle_framing(
    look: Look,
    layers: &[&Layer],
    present: &[(Name, Arc<Model>)],
) -> Result<Look, Errors> {
    let mut demo = layers[2].clone();
    if present
        .iter()
        .any(|(name, _)| demo.named.contains_key(&Node::named(Group::Object, name)))
    {
        return Ok(look);
    }
    demo.settings
        .retain(|key, _| key.node.group != Group::Camera || key.param().name == "orbit");
    Look::new(&[&layers[..2], &[&demo], &layers[3..]].concat()).map_err(|error| vec![error])
}

/// Runs new closures once, so that most mistakes are refused instead of showing up in a frame.
pub fn try_closures<'a>(
    settings: impl Iterator<Item = &'a Setting>,
    now: f64,
) -> Result<(), Errors> {
    let faults = RefCell::default();
    let moment = Moment::new(now, &faults);
    for setting in settings {
        match setting.value.frozen() {
            Value::Numbers(numbers) => numbers.iter().for_each(|number| _ = number.at(moment)),
            Value::ColorClosure(closure) => _ = closure.color(moment),
            _ => {}
        }
    }
    Some(faults.take())
        .filter(|faults| !faults.is_empty())
        .map_or(Ok(()), Err)
}

/// Refuses a screen that can never work, and warns of a method that it does not have. One that
/// moves may come right, and is left to the frames.
fn check_screen(show: &Show) -> Result<Option<Diagnostic>, Diagnostic> {
    let (ignored, node) = (RefCell::default(), Node::defaults(Group::Screen));
    let (start, request) = (
        Moment::new(0.0, &ignored),
        Request::of_film(show, 0, 1.0, [1, 1]),
    );
    let (seating, misfits) = show.seating(&request, &[], start);
    let moves = |value: &Value| matches!(value, Value::Numbers(numbers) if numbers.iter().any(|it| Number::as_constant(it).is_none()));
    if let Some(misfit) = misfits
        .into_iter()
        .find(|misfit| !moves(&show.look.setting(&misfit.key).value))
    {
        return Err(misfit.blamed(&show.look));
    }
    let (venue, screen): (_, Screen) = (&seating.eyes[0].1.venue, show.look.read(None, start));
    let is_idle = screen.method == WarpMethod::Vertex
        && !venue.can_bend()
        && !matches!(venue.shape, Shape::Plane);
    let warning = Diagnostic::warning(
        "only the conCave and the cylinder have a vertex method, so the pixel method is used",
    );
    Ok(is_idle.then(|| warning.or_at(show.look.setting(&node.key("method")).span.as_ref())))
}
