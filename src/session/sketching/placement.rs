//! Places the drawn sketches, and those that scripts make, on their objects.

use std::sync::Arc;

use glam::{DVec3, Vec3Swizzles};

use super::brushes;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::lines::FixedLine;
use crate::engine::look::{Group, Look, LookNode, Moment, Name, PointLists, SketchStyle};
use crate::engine::marks::{MAX_FIT_DISTANCE, PlacedSketch, PlacementOptions, guide};
use crate::engine::scene::sketches::{
    IntendedView, Settings, Sketch, SketchKind, SketchPart, Sketchbook,
};
use crate::engine::scene::{Scene, SceneObject};

/// How far a script's points may lie from the surface, in radii of the mesh.
const SCRIPTED_REACH: f32 = 4.0;

/// Places every sketch on its object, and warns of each that does not wholly show.
/// A sketch in `previous` is reused if nothing about it has changed.
pub fn place_all(
    book: &Sketchbook,
    scene: &Scene,
    look: &Look,
    start: Moment,
    previous: &[Arc<PlacedSketch>],
    warnings: &mut Vec<Diagnostic>,
) -> Vec<Arc<PlacedSketch>> {
    let scripted = scripted_sketches(book, scene, look, start, warnings);
    let drawn = book
        .sketches
        .iter()
        .map(|sketch| (sketch, MAX_FIT_DISTANCE));
    let scripted = scripted.iter().map(|sketch| (sketch, SCRIPTED_REACH));
    let mut all_placed = Vec::new();
    for (sketch, reach) in drawn.chain(scripted) {
        let mut warn = |fault: String| {
            let message = format!("sketch({:?}) is kept, but {fault}", sketch.name);
            warnings.push(Diagnostic::warning(message));
        };
        let Some(object) = object_named(scene, &sketch.on) else {
            warn(format!("its object {:?} is not in the scene", sketch.on));
            continue;
        };
        let style: SketchStyle = look.read(Some(&sketch.name.as_str().into()), start);
        let options = PlacementOptions {
            max_distance: reach,
            spread_axis: style.spread.then(|| object.opening.up()),
        };
        let earlier = previous
            .iter()
            .find(|placed| placed.sketch.name == sketch.name);
        let placed = place(sketch, object, options, earlier);
        if placed.misfit_count > 0 {
            warn(format!(
                "the model is too far from {} of its strokes",
                placed.misfit_count
            ));
        }
        if !brushes::is_defined(&sketch.brush, look) {
            warn(format!("nothing defines its brush {:?}", sketch.brush));
        }
        all_placed.push(placed);
    }
    all_placed
}

fn place(
    sketch: &Arc<Sketch>,
    object: &SceneObject,
    options: PlacementOptions,
    earlier: Option<&Arc<PlacedSketch>>,
) -> Arc<PlacedSketch> {
    let mesh = object.part().mesh.rest();
    if let Some(earlier) = earlier
        && earlier.mesh_id == mesh.id
        && earlier.options == options
        && (Arc::ptr_eq(&earlier.sketch, sketch) || earlier.sketch == *sketch)
    {
        return earlier.clone();
    }
    PlacedSketch::new(sketch.clone(), mesh, options, earlier.map(Arc::as_ref)).into()
}

fn object_named<'a>(scene: &'a Scene, name: &str) -> Option<&'a SceneObject> {
    scene.objects.iter().find(|object| *object.name == *name)
}

/// The sketches that scripts make. Warns of each name that is neither drawn nor made.
fn scripted_sketches(
    book: &Sketchbook,
    scene: &Scene,
    look: &Look,
    start: Moment,
    warnings: &mut Vec<Diagnostic>,
) -> Vec<Arc<Sketch>> {
    let mut sketches = Vec::new();
    for name in look.defined_names(Group::Sketch) {
        if book.index_of(name).is_some() {
            continue;
        }
        let style: SketchStyle = look.read(Some(name), start);
        let on = look.setting(&LookNode::named(Group::Sketch, name).key("on"));
        // A sketch with strokes whose `on` was turned off is hidden on purpose.
        let is_hidden = on.span.is_some() && (style.strokes.is_some() || style.offsets.is_some());
        let made = match style.on.as_deref() {
            Some(object) => match object_named(scene, object) {
                Some(object) => scripted_sketch(name, &style, object, look, book),
                None => continue,
            },
            None if is_hidden => continue,
            None => Err(Diagnostic::warning(
                "it has no drawn strokes, and no `on` setting to name its object",
            )),
        };
        match made {
            Ok(sketch) => sketches.push(sketch.into()),
            Err(cause) => {
                let message = format!("sketch({name:?}) shows nothing: {}", cause.summary());
                let drawn_names = book.sketches.iter().map(|drawn| &*drawn.name);
                warnings.push(Diagnostic::warning(message).suggest(name, drawn_names));
            }
        }
    }
    sketches
}

/// The sketch that a script describes. It is meant for its object's opening view. The error says what it lacks.
fn scripted_sketch(
    name: &Name,
    style: &SketchStyle,
    object: &SceneObject,
    look: &Look,
    book: &Sketchbook,
) -> Result<Sketch> {
    let (kind, parts) = if let Some(strokes) = &style.strokes {
        let kind = if style.structured {
            SketchKind::Structured
        } else {
            SketchKind::Detail
        };
        (kind, levels_of_detail(strokes, style, object))
    } else if let Some(near) = style.over
        && let Some(offsets) = &style.offsets
    {
        let part = part_over_line(near, offsets, object)
            .ok_or_else(|| Diagnostic::warning("its object has no crease or other fixed line"))?;
        (SketchKind::Lines, vec![part])
    } else {
        return Err(Diagnostic::warning(
            "it needs `strokes`, or `over` and `offsets`",
        ));
    };
    let line_kind = parts[0].line.as_ref().map(|line| line.kind);
    Ok(Sketch {
        name: name.to_string(),
        on: object.name.to_string(),
        settings: Settings::new(),
        kind,
        brush: brushes::for_new_stroke(look, book, &object.name, kind, line_kind),
        parts,
    })
}

/// A level for each list. Unless `sizes` says otherwise, each is meant for twice the size of the one before.
fn levels_of_detail(
    lists: &PointLists,
    style: &SketchStyle,
    object: &SceneObject,
) -> Vec<SketchPart> {
    let at_full_pressure = |point: &Vec<f64>| DVec3::from_slice(point).extend(1.0).into();
    let mut levels = Vec::new();
    for (index, list) in lists.0.iter().enumerate() {
        let given_size = style
            .sizes
            .as_ref()
            .and_then(|sizes| sizes.0.get(index).copied());
        let size = given_size.unwrap_or((index as f32).exp2());
        let strokes = strokes_in(list).map(|stroke| stroke.iter().map(at_full_pressure).collect());
        levels.push(SketchPart {
            seen: opening_view(object, size),
            line: None,
            strokes: strokes.collect(),
        });
    }
    levels
}

/// The part that lays `offsets` over the fixed line that is closest to `near`. `None` if the object has none.
fn part_over_line(near: DVec3, offsets: &PointLists, object: &SceneObject) -> Option<SketchPart> {
    let mesh = object.part().mesh.rest();
    let (_, line, curve) = FixedLine::all(mesh)
        .map(|(line, curve)| {
            let (_, distance) = line.nearest(&curve, mesh.source_sphere.to_unit(near));
            (distance, line, curve)
        })
        .min_by(|(a, ..), (b, ..)| a.total_cmp(b))?;
    let length_on_screen: f32 = curve
        .points
        .windows(2)
        .map(|pair| {
            let segment = object.opening.view_from_mesh * (pair[1].0 - pair[0].0);
            segment.xy().length()
        })
        .sum();
    let to_sketch_point = |point: &Vec<f64>| {
        let pressure = point.get(2).copied().unwrap_or(1.0);
        [point[0], point[1], 0.0, pressure]
    };
    let strokes = offsets.0.iter().flat_map(|list| strokes_in(list));
    Some(SketchPart {
        seen: opening_view(object, 1.0),
        line: Some(guide::stored_line(
            &line,
            &curve,
            mesh,
            length_on_screen.max(1.0),
        )),
        strokes: strokes
            .map(|stroke| stroke.iter().map(to_sketch_point).collect())
            .collect(),
    })
}

/// The strokes in a list of points. An empty point lifts the pen, and a single point is no stroke.
fn strokes_in(list: &[Vec<f64>]) -> impl Iterator<Item = &[Vec<f64>]> {
    list.split(Vec::is_empty).filter(|stroke| stroke.len() > 1)
}

/// The object's opening view, magnified by `size`.
fn opening_view(object: &SceneObject, size: f32) -> IntendedView {
    let apparent_radius = f64::from(size * object.opening.apparent_radius);
    let towards_eye = object.opening.view_from_mesh.inverse().z_axis.normalize();
    IntendedView {
        scale: apparent_radius / object.part().mesh.rest().source_sphere.radius,
        eye: towards_eye.as_dvec3().extend(0.0).into(),
    }
}
