//! The brushes that sketches are drawn with, and copies of them that need no script.

use std::cell::RefCell;
use std::path::Path;

use crate::assets::atomic_write;
use crate::base::diagnostic::{Diagnostic, Result, printable};
use crate::engine::look::{
    Brush, Group, LineKind, Lod, Look, LookNode, Moment, Name, Param, ParamKind, Value,
};
use crate::engine::pipeline::Show;
use crate::engine::scene::sketches::{
    PlainValue, Settings, Sketch, SketchKind, SketchPart, Sketchbook,
};
use crate::script::lexer;
use crate::script::presets::built_in_style;
use crate::session::ChangeReport;

/// The smallest level-of-detail factor that is stored. Strokes are later divided by it.
const MIN_LOD_FACTOR: f32 = 0.01;

/// The brush for a new stroke: that of `pen`, or else the one that `object` has for such strokes.
pub fn for_new_stroke(
    look: &Look,
    book: &Sketchbook,
    object: &str,
    kind: SketchKind,
    line: Option<LineKind>,
) -> String {
    let name_in =
        |node: LookNode, param: &str| look.setting(&node.key(param)).value.text().cloned();
    let of_object = |param: &str| name_in(LookNode::named(Group::Object, object), param);
    let of_hatching = || {
        if kind != SketchKind::Structured {
            return None;
        }
        name_in(
            LookNode::named(Group::Hatching, &of_object("hatch")?),
            "brush",
        )
    };
    let brush = name_in(LookNode::defaults(Group::Page), "pen")
        .or_else(|| of_object(line?.setting()))
        .or_else(of_hatching)
        .or_else(|| of_object("crease"))
        .or_else(|| of_object("silhouette"));
    let brush = brush.as_deref().unwrap_or("ink");
    // A sketch's own brush would lay its strokes over the new ones, so the brush that drew it is used.
    match book.index_of(brush).map(|index| &book.sketches[index]) {
        Some(sketch) if sketch.kind.is_on_lines() => sketch.brush.clone(),
        _ => brush.into(),
    }
}

/// Stores in `part` the brush's level-of-detail factors at the size at which it is drawn, so that
/// the line can be repeated as large as it was drawn.
pub fn record_lod(part: &mut SketchPart, brush: &str, object: &str, show: &Show) {
    let Some(line) = &mut part.line else {
        return;
    };
    let Some(object) = show
        .scene
        .objects
        .iter()
        .find(|other| *other.name == *object)
    else {
        return;
    };
    let apparent_radius = (part.seen.scale * object.part().mesh.rest().source_sphere.radius) as f32;
    let ignored_errors = RefCell::default();
    let mut moment = Moment::new(0.0, &ignored_errors);
    moment.size = apparent_radius / object.opening.apparent_radius;
    moment.placement.size = moment.size;
    let brush: Brush = show.look.read(Some(&brush.into()), moment);
    let lod: Lod = show.look.read(brush.lod.as_ref(), moment);
    let to_thousandths = |factor: f32| (f64::from(factor.max(MIN_LOD_FACTOR)) * 1e3).round() / 1e3;
    line.lod = [lod.period, lod.offset].map(to_thousandths);
}

pub fn is_built_in(group: Group, name: &str) -> bool {
    built_in_style()
        .named
        .contains_key(&LookNode::named(group, name))
}

pub fn is_defined(brush: &str, look: &Look) -> bool {
    look.defined_names(Group::Brush)
        .any(|name| **name == *brush)
}

/// Puts a copy of `brush` in `book`, if it is one of the user's own.
pub fn store_copy(book: &mut Sketchbook, brush: &str, look: &Look) {
    if !is_built_in(Group::Brush, brush) && is_defined(brush, look) {
        book.brushes
            .insert(brush.into(), portable_settings(brush, look));
    }
}

/// `book` with fresh copies of the brushes that it uses, and of no others.
pub fn with_fresh_copies(book: &Sketchbook, look: &Look) -> Sketchbook {
    let mut fresh = book.clone();
    fresh
        .brushes
        .retain(|name, _| book.sketches.iter().any(|sketch| sketch.brush == *name));
    for sketch in &book.sketches {
        store_copy(&mut fresh, &sketch.brush, look);
    }
    fresh
}

/// Writes the brush of a sketch on lines as a script that needs nothing else. The file's stem names the brush.
pub fn write_preset(sketch: &Sketch, look: &Look, path: &Path) -> Result<ChangeReport> {
    let Some(line_kind) = sketch.line_kind() else {
        let error = Diagnostic::error(format!(
            "{:?} is not drawn for lines, so it cannot be saved as a brush",
            sketch.name
        ));
        return Err(error.hint("pick a line that has been drawn over"));
    };
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    if path.exists() || is_built_in(Group::Brush, &name) {
        let error = Diagnostic::error("a file or a brush with this name exists already");
        return Err(error.in_file(path).hint("choose another name"));
    }
    let quoted_name = lexer::quoted(&name);
    let mut script = format!("// A sketched line.\nbrush({quoted_name})");
    for (param, plain) in &portable_settings(&sketch.name, look) {
        script += &format!("\n    .{param}({})", plain.value());
    }
    let all_objects = LookNode::defaults(Group::Object);
    script += &format!(
        ";\n\n{all_objects}.{}({quoted_name});\n",
        line_kind.setting()
    );
    atomic_write::write(path, script.as_bytes())
        .map_err(|error| Diagnostic::error(format!("cannot write it: {error}")).in_file(path))?;
    let message = format!(
        "saved {}. Open it after a model, or import it.",
        path.display()
    );
    Ok(ChangeReport::line(printable(&message)))
}

/// A brush's settings at time 0, without the defaults, and without what needs a file or a name of the user's.
fn portable_settings(brush: &str, look: &Look) -> Settings {
    let ignored_errors = RefCell::default();
    let start = Moment::new(0.0, &ignored_errors);
    let node = LookNode::named(Group::Brush, brush);
    let mut portable = Settings::new();
    for (setting, param) in look.settings(&node).iter().zip(Group::Brush.params()) {
        let Some(plain) = to_plain(&setting.value, param, start) else {
            continue;
        };
        let is_default = plain.value().to_string() == param.default_value().to_string();
        if param.name != "like" && !is_default && param.accept(plain.value()).is_ok() {
            portable.insert(param.name.into(), plain);
        }
    }
    portable
}

/// `value` at `moment` as plain data, if it can be stored so.
fn to_plain(value: &Value, param: &Param, moment: Moment) -> Option<PlainValue> {
    let built_in_names = |group: Group| {
        let names = value.texts().iter();
        names
            .filter(move |name| is_built_in(group, name))
            .map(Name::to_string)
    };
    let plain = match (value, param.kind) {
        (_, ParamKind::Name(group)) => PlainValue::Text(built_in_names(group).next()?),
        (_, ParamKind::Names(group, _)) => PlainValue::Texts(built_in_names(group).collect()),
        (Value::Flag(flag), _) => PlainValue::Flag(*flag),
        (Value::Text(text), _) => PlainValue::Text(text.to_string()),
        (Value::Numbers(numbers), _) => {
            let values = numbers.iter().map(|number| number.at(moment));
            PlainValue::Numbers(values.collect::<Option<_>>()?)
        }
        (Value::Color(_), _) => PlainValue::Text(value.to_string().trim_matches('"').into()),
        (Value::ColorClosure(closure), _) => {
            to_plain(&Value::Color(closure.color(moment)?), param, moment)?
        }
        (Value::Lists(lists), _) => PlainValue::Lists(lists.0.to_vec()),
        _ => return None,
    };
    Some(plain)
}
