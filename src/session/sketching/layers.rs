//! The layers of settings that sketches bring with them.
//!
//! Their *definitions* lie under the files, so that scripts can restyle a sketch. Their *claims* say
//! which lines a sketch draws. Those lie over the files, since a drawn prototype must show whatever
//! style it was drawn in.

use std::cell::RefCell;

use super::brushes::is_built_in;
use super::buffer::SketchBuffer;
use super::offset_lists::SketchedPattern;
use crate::base::diagnostic::Result;
use crate::engine::look::{
    Brush, Group, Look, LookNode, Moment, ParamKind, Setting, SettingKey, SettingsLayer, Value,
};
use crate::engine::scene::sketches::{
    PlainValue, Settings, Sketch, SketchKind, Sketchbook, store_settings,
};

/// The most dashes that one period of a brush may have.
const MAX_DASHES: f64 = 255.0;

/// The sketches' names and settings, and the stored brushes that none of `files` defines.
pub fn definitions(buffer: &SketchBuffer, files: &[SettingsLayer]) -> Result<SettingsLayer> {
    let mut layer = SettingsLayer::default();
    for (name, settings) in buffer.stored_brushes.iter() {
        let node = LookNode::named(Group::Brush, name);
        let is_in_a_file = files.iter().any(|file| file.named.contains_key(&node));
        if !is_built_in(Group::Brush, name) && !is_in_a_file {
            layer.named.insert(node, None);
            store_settings(settings, &[Group::Brush], name, &mut layer)?;
        }
    }
    for sketch in &buffer.book.sketches {
        for &group in sketch.groups() {
            layer
                .named
                .insert(LookNode::named(group, &sketch.name), None);
        }
        let mut settings = default_settings(sketch);
        settings.extend(sketch.settings.clone());
        store_settings(&settings, sketch.groups(), &sketch.name, &mut layer)?;
    }
    Ok(layer)
}

/// The settings that follow from a sketch's kind.
fn default_settings(sketch: &Sketch) -> Settings {
    if !sketch.kind.is_on_lines() {
        return Settings::new();
    }
    let is_prototype = sketch.kind == SketchKind::Prototype;
    let synthesis = if is_prototype && sketch.parts.len() > 1 {
        "shuffle"
    } else {
        "stamp"
    };
    Settings::from([
        ("spread".into(), PlainValue::Flag(is_prototype)),
        ("synthesis".into(), PlainValue::Text(synthesis.into())),
        ("like".into(), PlainValue::Text(sketch.brush.clone())),
    ])
}

/// Gives the brush of each sketch on lines its strokes as offset lists. `look` has the brushes that
/// they were drawn with.
pub fn add_sketched_brushes(layer: &mut SettingsLayer, book: &Sketchbook, look: &Look) {
    let ignored_errors = RefCell::default();
    let start = Moment::new(0.0, &ignored_errors);
    for sketch in &book.sketches {
        let Some(SketchedPattern { period, offsets }) = SketchedPattern::of(sketch) else {
            continue;
        };
        let own_brush = LookNode::named(Group::Brush, &sketch.name);
        let chosen = look.setting(&LookNode::named(Group::Sketch, &sketch.name).key("brush"));
        if chosen
            .value
            .text()
            .is_some_and(|name| **name != *sketch.name)
        {
            layer.settings.insert(own_brush.key("like"), chosen.clone());
        }
        // Dashes and textures keep their length.
        let drawn_with: Brush = look.read(Some(&sketch.brush.as_str().into()), start);
        let dashes_per_point = f64::from(drawn_with.dashes / drawn_with.period);
        let dashes = (dashes_per_point * period).round().clamp(1.0, MAX_DASHES);
        let number = |number: f64| PlainValue::Numbers(vec![number]).value();
        let values = [
            ("period", number(period)),
            ("dashes", number(dashes)),
            ("wiggle", number(0.0)),
            ("straighten", number(0.0)),
            ("overshoot", number(0.0)),
            ("offsets", Value::Lists(offsets)),
        ];
        for (param, value) in values {
            let entry = layer.settings.entry(own_brush.key(param));
            entry.or_insert(Setting { value, span: None });
        }
    }
}

/// The setting that makes `sketch` draw all lines of its kind on its object.
pub fn claim(sketch: &Sketch) -> Option<(SettingKey, Setting)> {
    let key = LookNode::named(Group::Object, &sketch.on).key(sketch.line_kind()?.setting());
    let setting = Setting {
        value: Value::Text(sketch.name.as_str().into()),
        span: None,
    };
    Some((key, setting))
}

/// The claims of the sketches that are spread. Of two on the same lines, the later wins.
pub fn claims(book: &Sketchbook, look: &Look) -> SettingsLayer {
    let mut layer = SettingsLayer::default();
    for sketch in &book.sketches {
        let spread = look.setting(&LookNode::named(Group::Sketch, &sketch.name).key("spread"));
        if !spread.value.is_off()
            && let Some((key, setting)) = claim(sketch)
        {
            // A part of a model has settings of its own only if a layer names it.
            layer.named.insert(key.node.clone(), None);
            layer.settings.insert(key, setting);
        }
    }
    layer
}

/// Makes the claims in the console's layer follow `claims`. Drawing puts a claim there too, to win
/// over what was typed before. It lasts as long as `claims` has one for the same lines.
pub fn update_console_claims(console: &mut SettingsLayer, claims: &SettingsLayer) {
    console.settings.retain(|key, setting| {
        let is_claim =
            setting.span.is_none() && matches!(key.param().kind, ParamKind::Name(Group::Brush));
        if !is_claim {
            return true;
        }
        let Some(claim) = claims.settings.get(key) else {
            return false;
        };
        *setting = claim.clone();
        true
    });
}
