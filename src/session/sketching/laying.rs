//! Lays the drawn sketches, and those that scripts make, on their objects.

use std::sync::Arc;

use glam::{DVec3, Vec3Swizzles};

use super::pens::pen_for;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::lines::FixedLine;
use crate::engine::look::{Group, Lists, Look, Moment, Name, Node, SketchStyle};
use crate::engine::marks::{FITTING_REACH, Laying, PlacedSketch, guide};
use crate::engine::scene::sketches::{
    IntendedView, Part, Settings, Sketch, SketchKind, Sketchbook,
};
use crate::engine::scene::{Object, Scene};

/// A script's places may lie anywhere within this many radii of the surface.
const SCRIPTED_REACH: f32 = 4.0;

/// An object's opening view, magnified.
fn opening_view(object: &Object, size: f32) -> IntendedView {
    IntendedView {
        scale: f64::from(size * object.opening.apparent_radius)
            / object.part().body.rest().fit.radius,
        eye: object
            .opening
            .view_from_mesh
            .inverse()
            .z_axis
            .normalize()
            .as_dvec3()
            .extend(0.0)
            .into(),
    }
}

fn runs(list: &[Vec<f64>]) -> impl Iterator<Item = &[Vec<f64>]> {
    list.split(Vec::is_empty).filter(|run| run.len() > 1)
}

fn levels(lists: &Lists, style: &SketchStyle, object: &Object) -> Vec<Part> {
    let level = |(index, list): (usize, &Vec<Vec<f64>>)| {
        let size = style
            .sizes
            .as_ref()
            .and_then(|sizes| sizes.0.get(index).copied())
            .unwrap_or((index as f32).exp2());
        let strokes = runs(list).map(|run| {
            run.iter()
                .map(|place| DVec3::from_slice(place).extend(1.0).into())
                .collect()
        });
        Part {
            seen: opening_view(object, size),
            line: None,
            strokes: strokes.collect(),
        }
    };
    lists.0.iter().enumerate().map(level).collect()
}

/// It is `None` if the object has no fixed lines.
fn over_line(near: DVec3, offsets: &Lists, object: &Object) -> Option<Part> {
    let rest = object.part().body.rest();
    let distances = FixedLine::all(rest)
        .map(|(line, curve)| (line.nearest(&curve, rest.fit.fitted(near)).1, line, curve));
    let (_, line, curve) = distances.min_by(|a, b| a.0.total_cmp(&b.0))?;
    let on_screen = curve.points.windows(2).map(|pair| {
        (object.opening.view_from_mesh * (pair[1].0 - pair[0].0))
            .xy()
            .length()
    });
    let point = |point: &Vec<f64>| {
        [
            point[0],
            point[1],
            0.0,
            point.get(2).copied().unwrap_or(1.0),
        ]
    };
    Some(Part {
        seen: opening_view(object, 1.0),
        line: Some(guide::stored(
            &line,
            &curve,
            rest,
            on_screen.sum::<f32>().max(1.0),
        )),
        strokes: offsets
            .0
            .iter()
            .flat_map(|list| runs(list))
            .map(|run| run.iter().map(point).collect())
            .collect(),
    })
}

/// One that a script draws is meant for its object's opening view. The error is what it lacks.
fn scripted(
    name: &Name,
    style: &SketchStyle,
    object: &Object,
    look: &Look,
    book: &Sketchbook,
) -> Result<Sketch> {
    let (kind, parts) = match (&style.strokes, style.over.zip(style.offsets.as_ref())) {
        (Some(lists), _) if style.structured => {
            (SketchKind::Structured, levels(lists, style, object))
        }
        (Some(lists), _) => (SketchKind::Detail, levels(lists, style, object)),
        (None, Some((near, offsets))) => {
            let part = over_line(near, offsets, object)
                .ok_or_else(|| Diagnostic::warning("its object has no crease or other fixed line"));
            (SketchKind::Lines, vec![part?])
        }
        (None, None) => {
            return Err(Diagnostic::warning(
                "it needs `strokes`, or `over` and `offsets`",
            ));
        }
    };
    let brush = pen_for(
        look,
        book,
        &object.name,
        kind,
        parts[0].line.as_ref().map(|line| line.kind),
    );
    Ok(Sketch {
        name: name.to_string(),
        on: object.name.to_string(),
        settings: Settings::new(),
        kind,
        brush,
        parts,
    })
}

fn object_named<'a>(scene: &'a Scene, name: &str) -> Option<&'a Object> {
    scene.objects.iter().find(|object| *object.name == *name)
}

/// The sketches that scripts make, and a warning for each name that is neither drawn nor made.
fn all_scripted(
    book: &Sketchbook,
    scene: &Scene,
    look: &Look,
    start: Moment,
) -> (Vec<Arc<Sketch>>, Vec<Diagnostic>) {
    let (mut sketches, mut warnings) = (Vec::new(), Vec::new());
    for name in look
        .defined_names(Group::Sketch)
        .filter(|name| book.index_of(name).is_none())
    {
        let style: SketchStyle = look.read(Some(name), start);
        let on = look.setting(&Node::named(Group::Sketch, name).key("on"));
        let is_masked = on.span.is_some() && (style.strokes.is_some() || style.offsets.is_some());
        let made = match style.on.as_deref().map(|on| object_named(scene, on)) {
            Some(Some(object)) => scripted(name, &style, object, look, book),
            None if !is_masked => Err(Diagnostic::warning("it was not drawn, and lacks `on`")),
            _ => continue,
        };
        match made {
            Ok(sketch) => sketches.push(sketch.into()),
            Err(lack) => warnings.push(
                Diagnostic::warning(format!(
                    "sketch({name:?}) shows nothing: {}",
                    lack.summary()
                ))
                .suggest(name, book.sketches.iter().map(|drawn| &*drawn.name)),
            ),
        }
    }
    (sketches, warnings)
}

/// Every sketch on its object, and a warning for each that does not wholly show. Those in `known` are not laid again.
pub fn lay(
    book: &Sketchbook,
    scene: &Scene,
    look: &Look,
    start: Moment,
    known: &[Arc<PlacedSketch>],
) -> (Vec<Arc<PlacedSketch>>, Vec<Diagnostic>) {
    let ((scripted, mut warnings), mut laid) = (all_scripted(book, scene, look, start), Vec::new());
    let drawn = book.sketches.iter().map(|sketch| (sketch, FITTING_REACH));
    for (sketch, reach) in drawn.chain(scripted.iter().map(|sketch| (sketch, SCRIPTED_REACH))) {
        let mut warn = |fault: String| {
            warnings.push(Diagnostic::warning(format!(
                "sketch({:?}) is kept, but {fault}",
                sketch.name
            )))
        };
        let Some(object) = object_named(scene, &sketch.on) else {
            warn(format!("its object {:?} is not in the scene", sketch.on));
            continue;
        };
        let (mesh, style) = (
            object.part().body.rest(),
            look.read::<SketchStyle>(Some(&sketch.name.as_str().into()), start),
        );
        let laying = Laying {
            reach,
            spread: style.spread.then(|| object.opening.up()),
        };
        let earlier = known.iter().find(|known| known.sketch.name == sketch.name);
        let same = earlier.filter(|it| {
            (it.mesh, it.laying) == (mesh.id, laying)
                && (Arc::ptr_eq(&it.sketch, sketch) || it.sketch == *sketch)
        });
        let fresh = same.cloned().unwrap_or_else(|| {
            PlacedSketch::new(sketch.clone(), mesh, laying, earlier.map(|it| &**it)).into()
        });
        if fresh.misfits > 0 {
            warn(format!(
                "the model is too far from {} of its strokes",
                fresh.misfits
            ));
        }
        if !look
            .defined_names(Group::Brush)
            .any(|brush| **brush == *sketch.brush)
        {
            warn(format!("nothing defines its brush {:?}", sketch.brush));
        }
        laid.push(fresh);
    }
    (laid, warnings)
}
