//! From layers of settings to a validated show.

use std::cell::RefCell;
use std::sync::Arc;

use super::files::{Files, built_in_style};
use super::models::Models;
use super::{Errors, Typed};
use crate::diagnostic::Diagnostic;
use crate::look::{self, Group, Layer, Look, Moment, Value};
use crate::pipeline::Show;
use crate::scene::Scene;

pub struct Built {
    pub show: Arc<Show>,
    /// Unknown names and failing closures in the console's layer.
    pub console_faults: Errors,
    /// Those again, and unused names.
    pub warnings: Vec<Diagnostic>,
}

pub fn build(
    files: &Files,
    typed: &Typed,
    models: &mut Models,
    previous: &Scene,
    now: f64,
) -> Result<Built, Errors> {
    files.environment.restore();
    typed.environment.restore();
    let mut console = typed.layer.clone();
    typed.yielding(files).for_each(|key| drop(console.settings.remove(key)));
    let layers: Vec<&Layer> = [built_in_style()].into_iter().chain(&files.layers).chain([&console]).collect();
    let look = Look::new(&layers).map_err(|error| vec![error])?;
    let check = |layer: &Layer| [look::check_names(layer, &look), try_closures(layer, now)].concat();
    let mut errors: Errors = files.layers.iter().flat_map(check).collect();
    errors.dedup();
    if !errors.is_empty() {
        return Err(errors);
    }
    let mut console_faults = check(&console);
    console_faults.dedup();
    let unused = layers[1..].iter().flat_map(|layer| look::unused_names(layer, &layers));
    let warnings = console_faults.iter().cloned().map(Diagnostic::into_warning).chain(unused).collect();
    // Closures were tried above, and any that fail at time 0 are reported by the frames.
    let ignored = RefCell::default();
    let start = Moment::new(0.0, &ignored);
    let mut present = Vec::new();
    for name in look.names(Group::Object) {
        let model = models.get(&look.read(Some(name), start)).map_err(|error| vec![error])?;
        present.extend(model.map(|model| (name.clone(), model)));
    }
    let scene = Scene::new(present, &look, start, previous);
    Ok(Built { show: Arc::new(Show { scene, look }), console_faults, warnings })
}

/// Runs each closure once, so that most mistakes are refused instead of showing up in a frame.
fn try_closures(layer: &Layer, now: f64) -> Errors {
    let faults = RefCell::default();
    let moment = Moment::new(now, &faults);
    for setting in layer.settings.values() {
        match setting.value.frozen() {
            Value::Numbers(numbers) => numbers.iter().for_each(|number| _ = number.at(moment)),
            Value::ColorClosure(closure) => _ = closure.color(moment),
            _ => {}
        }
    }
    faults.take()
}
