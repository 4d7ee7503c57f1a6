//! The brushes that sketches are drawn with, and copies of them that need no script.

use std::cell::RefCell;

use crate::engine::look::{
    Brush, Group, Kind, LineKind, Lod, Look, Moment, Name, Node, Param, Setting, Value,
};
use crate::engine::pipeline::Show;
use crate::engine::scene::sketches::{Part, PlainValue, Settings, SketchKind, Sketchbook};
use crate::script::presets::built_in_style;

/// The brush for a new stroke: that of `pen`, or else the one that the object has for such strokes.
pub fn pen_for(
    look: &Look,
    book: &Sketchbook,
    on: &str,
    kind: SketchKind,
    line: Option<LineKind>,
) -> String {
    let named = |node: Node, param: &str| look.setting(&node.key(param)).value.text().cloned();
    let of_object = |param: &str| named(Node::named(Group::Object, on), param);
    let of_hatching = || {
        named(
            Node::named(
                Group::Hatching,
                &of_object("hatch").filter(|_| kind == SketchKind::Structured)?,
            ),
            "brush",
        )
    };
    let brush = named(Node::defaults(Group::Page), "pen")
        .or_else(|| of_object(line?.setting()))
        .or_else(of_hatching)
        .or_else(|| of_object("crease"))
        .or_else(|| of_object("silhouette"));
    let brush = brush.as_deref().unwrap_or("ink");
    // A sketch's own brush would lay its strokes over the new ones.
    let sketched = book
        .index_of(brush)
        .map(|index| &book.sketches[index])
        .filter(|sketch| sketch.kind.is_on_lines());
    sketched.map_or(brush, |sketch| &sketch.brush).into()
}

/// Notes what the brush does at this size, so that the line can be repeated as large as it was drawn.
pub fn note_lod(part: &mut Part, brush: &str, on: &str, Show { scene, look, .. }: &Show) {
    let (Some(line), Some(object)) = (
        &mut part.line,
        scene.objects.iter().find(|object| *object.name == *on),
    ) else {
        return;
    };
    let (size, ignored) = (
        (part.seen.scale * object.part().body.rest().fit.radius) as f32
            / object.opening.apparent_radius,
        RefCell::default(),
    );
    let moment = Moment {
        size,
        ..Moment::new(0.0, &ignored)
    };
    let lod: Lod = look.read(
        look.read::<Brush>(Some(&brush.into()), moment).lod.as_ref(),
        moment,
    );
    line.lod =
        [lod.period, lod.offset].map(|factor| (f64::from(factor.max(0.01)) * 1e3).round() / 1e3);
}

pub fn is_built_in(group: Group, name: &str) -> bool {
    built_in_style()
        .named
        .contains_key(&Node::named(group, name))
}

/// A brush's settings at time 0, without the defaults, and without what needs a file or a name of the user's.
pub fn portable(brush: &str, look: &Look) -> Settings {
    let ignored = RefCell::default();
    let plain = |(Setting { value, .. }, param): (&Setting, &Param)| {
        let plain = plain(value, param, Moment::new(0.0, &ignored))?;
        let is_needed =
            param.name != "like" && plain.value().to_string() != param.default_value().to_string();
        (is_needed && param.accept(plain.value()).is_ok()).then(|| (param.name.into(), plain))
    };
    look.settings(&Node::named(Group::Brush, brush))
        .iter()
        .zip(Group::Brush.params())
        .filter_map(plain)
        .collect()
}

fn plain(value: &Value, param: &Param, moment: Moment) -> Option<PlainValue> {
    let known = |group: Group| {
        value
            .texts()
            .iter()
            .filter(move |name| is_built_in(group, name))
            .map(Name::to_string)
    };
    Some(match (value, param.kind) {
        (_, Kind::Name(group)) => PlainValue::Text(known(group).next()?),
        (_, Kind::Names(group, _)) => PlainValue::Texts(known(group).collect()),
        (Value::Flag(flag), _) => PlainValue::Flag(*flag),
        (Value::Text(text), _) => PlainValue::Text(text.to_string()),
        (Value::Numbers(numbers), _) => PlainValue::Numbers(
            numbers
                .iter()
                .map(|number| number.at(moment))
                .collect::<Option<_>>()?,
        ),
        (Value::Color(_), _) => PlainValue::Text(value.to_string().trim_matches('"').into()),
        (Value::ColorClosure(closure), _) => {
            plain(&Value::Color(closure.color(moment)?), param, moment)?
        }
        (Value::Lists(lists), _) => PlainValue::Lists(lists.0.to_vec()),
        _ => return None,
    })
}

/// Puts a copy of one of the user's own brushes in the book.
pub fn remember(book: &mut Sketchbook, brush: &str, look: &Look) {
    if !is_built_in(Group::Brush, brush)
        && look
            .defined_names(Group::Brush)
            .any(|name| **name == *brush)
    {
        book.brushes.insert(brush.into(), portable(brush, look));
    }
}

/// The book with fresh copies of the brushes that it uses, and of no others.
pub fn refreshed(book: &Sketchbook, look: &Look) -> Sketchbook {
    let mut fresh = book.clone();
    fresh
        .brushes
        .retain(|name, _| book.sketches.iter().any(|sketch| sketch.brush == *name));
    book.sketches
        .iter()
        .for_each(|sketch| remember(&mut fresh, &sketch.brush, look));
    fresh
}
