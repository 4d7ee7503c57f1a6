//! The settings that sketches bring with them.
//!
//! What they define lies under the files, so that scripts can restyle it. Which lines they draw lies over the
//! files, since a drawn prototype must show whatever style it was drawn in.

use std::cell::RefCell;

use super::examples::examples;
use super::pad::SketchBuffer;
use super::pens::is_built_in;
use crate::base::diagnostic::Result;
use crate::engine::look::{Brush, Group, Key, Kind, Layer, Look, Moment, Node, Setting, Value};
use crate::engine::scene::sketches::{PlainValue, Settings, Sketch, SketchKind, Sketchbook, store};

/// The sketches' names and settings, and the remembered brushes that none of `files` defines.
pub fn defined(pad: &SketchBuffer, files: &[Layer]) -> Result<Layer> {
    let mut layer = Layer::default();
    for (name, settings) in pad.remembered.iter() {
        let node = Node::named(Group::Brush, name);
        if !is_built_in(Group::Brush, name)
            && files.iter().all(|file| !file.named.contains_key(&node))
        {
            layer.named.insert(node, None);
            store(settings, &[Group::Brush], name, &mut layer)?;
        }
    }
    for sketch in &pad.book.sketches {
        layer.named.extend(
            sketch
                .groups()
                .iter()
                .map(|&group| (Node::named(group, &sketch.name), None)),
        );
        let synthesis = if sketch.kind == SketchKind::Prototype && sketch.parts.len() > 1 {
            "shuffle"
        } else {
            "stamp"
        };
        let mut settings = Settings::new();
        if sketch.kind.is_on_lines() {
            settings.insert(
                "spread".into(),
                PlainValue::Flag(sketch.kind == SketchKind::Prototype),
            );
            settings.insert("synthesis".into(), PlainValue::Text(synthesis.into()));
            settings.insert("like".into(), PlainValue::Text(sketch.brush.clone()));
        }
        settings.extend(sketch.settings.clone());
        store(&settings, sketch.groups(), &sketch.name, &mut layer)?;
    }
    Ok(layer)
}

/// Gives each sketch's own brush its strokes. `look` has the brushes that they were drawn with.
pub fn add_examples(layer: &mut Layer, book: &Sketchbook, look: &Look) {
    let ignored = RefCell::default();
    for (sketch, (period, lists)) in book
        .sketches
        .iter()
        .filter_map(|sketch| Some((sketch, examples(sketch)?)))
    {
        let chosen = look.setting(&Node::named(Group::Sketch, &sketch.name).key("brush"));
        if chosen
            .value
            .text()
            .is_some_and(|name| **name != *sketch.name)
        {
            layer.settings.insert(
                Node::named(Group::Brush, &sketch.name).key("like"),
                chosen.clone(),
            );
        }
        let pen: Brush = look.read(
            Some(&sketch.brush.as_str().into()),
            Moment::new(0.0, &ignored),
        );
        // Dashes and textures keep their length.
        let dashes = (f64::from(pen.dashes / pen.period) * period)
            .round()
            .clamp(1.0, 255.0);
        let numbers = [
            ("period", period),
            ("dashes", dashes),
            ("wiggle", 0.0),
            ("straighten", 0.0),
            ("overshoot", 0.0),
        ];
        let numbers =
            numbers.map(|(param, number)| (param, PlainValue::Numbers(vec![number]).value()));
        for (param, value) in numbers
            .into_iter()
            .chain([("offsets", Value::Lists(lists))])
        {
            layer
                .settings
                .entry(Node::named(Group::Brush, &sketch.name).key(param))
                .or_insert(Setting { value, span: None });
        }
    }
}

/// The setting that has a sketch draw all lines of its kind on its object.
pub fn claim(sketch: &Sketch) -> Option<(Key, Setting)> {
    let key = Node::named(Group::Object, &sketch.on).key(sketch.line_kind()?.setting());
    Some((
        key,
        Setting {
            value: Value::Text(sketch.name.as_str().into()),
            span: None,
        },
    ))
}

/// The claims of the sketches that are spread. Of two on the same lines, the later wins.
pub fn claims(book: &Sketchbook, look: &Look) -> Layer {
    let is_spread = |sketch: &Sketch| {
        !look
            .setting(&Node::named(Group::Sketch, &sketch.name).key("spread"))
            .value
            .is_off()
    };
    let mut layer = Layer::default();
    for (key, setting) in book
        .sketches
        .iter()
        .filter(|sketch| is_spread(sketch))
        .filter_map(|sketch| claim(sketch))
    {
        // A part of a model has settings of its own only if a layer names it.
        layer.named.insert(key.node.clone(), None);
        layer.settings.insert(key, setting);
    }
    layer
}

/// Drawing makes a claim in the console's layer too, to win over what was typed before. It lasts as long as
/// `claims` has one for the same lines.
pub fn follow_claims(console: &mut Layer, claims: &Layer) {
    console.settings.retain(|key, setting| {
        let is_claim =
            setting.span.is_none() && matches!(key.param().kind, Kind::Name(Group::Brush));
        !is_claim
            || claims
                .settings
                .get(key)
                .map(|claim| *setting = claim.clone())
                .is_some()
    });
}
