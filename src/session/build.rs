//! From layers of settings to a validated show.

use std::cell::RefCell;
use std::sync::Arc;

use super::files::Files;
use super::models::Models;
use super::pictures::Album;
use super::{Errors, Typed, sketching};
use crate::diagnostic::Diagnostic;
use crate::look::{self, Group, Layer, Look, Moment, Name, Node, Setting, Value};
use crate::marks::Laid;
use crate::pipeline::Show;
use crate::scene::{Model, Scene};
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
    models: &mut Models,
    album: &mut Album,
    previous: &Scene,
    laid: &[Arc<Laid>],
) -> Result<Built, Errors> {
    typed.environment.over(&files.environment).restore(&files.environment);
    let mut console = typed.layer.clone();
    typed.yielding(files).for_each(|key| drop(console.settings.remove(key)));
    console
        .named
        .extend(typed.pad.book.0.iter().map(|sketch| (Node::named(Group::Sketch, &sketch.name), None)));
    let layers: Vec<&Layer> = [built_in_style()].into_iter().chain(&files.layers).chain([&console]).collect();
    let look = Look::new(&layers).map_err(|error| vec![error])?;
    // A closure that fails at time 0 is reported by the frames, if it still fails then.
    let ignored = RefCell::default();
    let start = Moment::new(0.0, &ignored);
    let (mut present, mut warnings) = (Vec::new(), Vec::new());
    for name in look.defined_names(Group::Object) {
        if let Some((model, slips)) = models.get(name, &look, start).map_err(|error| vec![error])? {
            warnings
                .extend(slips.iter().filter(|slip| !warnings.contains(*slip)).cloned().collect::<Errors>());
            present.push((name.clone(), model));
        }
    }
    let look = if files.uses_demo { without_idle_framing(look, &layers, &present)? } else { look };
    let look = look.offering(present.iter().flat_map(|(name, model)| model.offers(name)).collect());
    let check = |layers: &[&Layer]| {
        layers.iter().flat_map(|layer| look::check_names(layer, &look)).collect::<Errors>()
    };
    let (written, consoles) = layers.split_at(layers.len() - 1 - files.saved_layers);
    let (errors, unknown_names) = (check(written), check(consoles));
    if !errors.is_empty() {
        return Err(errors);
    }
    let drawn_with: Vec<Node> =
        typed.pad.book.0.iter().map(|sketch| Node::named(Group::Brush, &sketch.brush)).collect();
    let unused = layers[1..].iter().flat_map(|layer| look::unused_names(layer, &layers, &drawn_with));
    warnings.extend(unknown_names.iter().cloned().map(Diagnostic::into_warning).chain(unused));
    let pictures = album.named_in(&look).map_err(|error| vec![error])?;
    let scene = Scene::new(present, &look, start, previous);
    let (sketches, misfits) = sketching::lay(&typed.pad.book, &scene, &look, start, laid);
    warnings.extend(misfits);
    Ok(Built { show: Arc::new(Show { scene, look, pictures, sketches }), unknown_names, warnings })
}

/// The demo's camera is cropped to its own objects. Once they are all gone it would crop the user's.
fn without_idle_framing(
    look: Look,
    layers: &[&Layer],
    present: &[(Name, Arc<Model>)],
) -> Result<Look, Errors> {
    let mut demo = layers[1].clone();
    if present.iter().any(|(name, _)| demo.named.contains_key(&Node::named(Group::Object, name))) {
        return Ok(look);
    }
    demo.settings.retain(|key, _| key.node.group != Group::Camera || key.param().name == "orbit");
    Look::new(&[&[layers[0], &demo], &layers[2..]].concat()).map_err(|error| vec![error])
}

/// Runs new closures once, so that most mistakes are refused instead of showing up in a frame.
pub fn try_closures<'a>(settings: impl Iterator<Item = &'a Setting>, now: f64) -> Result<(), Errors> {
    let faults = RefCell::default();
    let moment = Moment::new(now, &faults);
    for setting in settings {
        match setting.value.frozen() {
            Value::Numbers(numbers) => numbers.iter().for_each(|number| _ = number.at(moment)),
            Value::ColorClosure(closure) => _ = closure.color(moment),
            _ => {}
        }
    }
    Some(faults.take()).filter(|faults| !faults.is_empty()).map_or(Ok(()), Err)
}
