//! Spells out Rhai values in full. Rhai cannot compare closures or signals, so their texts are compared.

use rhai::{Array, Dynamic, FnPtr, Map};

use super::signals::SteppedValues;
use crate::engine::look::{Closure, LookNode, ShapeCode, Signal, SignalColor};

/// The most parts of one value that are spelt out. Closures can capture each other in a ring.
const MAX_PARTS: usize = 200_000;
const MAX_DEPTH: usize = 16;
/// Stands for the parts beyond those limits.
pub const ELLIPSIS: &str = "…";

/// A text for `value`, such that two values that differ read differently.
pub fn comparison_text(value: &Dynamic) -> String {
    let mut parts_left = MAX_PARTS;
    spell_out_within(value, MAX_DEPTH, &mut parts_left)
}

fn spell_out_within(value: &Dynamic, depth_left: usize, parts_left: &mut usize) -> String {
    if depth_left == 0 || *parts_left == 0 {
        return ELLIPSIS.into();
    }
    *parts_left -= 1;
    let mut list = |parts: &mut dyn Iterator<Item = &Dynamic>| {
        let texts: Vec<String> = parts
            .map(|part| spell_out_within(part, depth_left - 1, parts_left))
            .collect();
        texts.join(", ")
    };
    if let Some(signal) = value.read_lock::<Signal>() {
        signal.to_string()
    } else if let Some(steps) = value.read_lock::<SteppedValues>() {
        let items = list(&mut steps.items.iter());
        format!("steps([{items}], {})", steps.position)
    } else if let Some(shape) = value.read_lock::<ShapeCode>() {
        shape.to_string()
    } else if let Some(color) = value.read_lock::<SignalColor>() {
        color.text()
    } else if let Some(node) = value.read_lock::<LookNode>() {
        node.to_string()
    } else if let Some(pointer) = value.read_lock::<FnPtr>() {
        format!("{}({})", pointer.fn_name(), list(&mut pointer.iter_curry()))
    } else if let Some(array) = value.read_lock::<Array>() {
        format!("[{}]", list(&mut array.iter()))
    } else if let Some(map) = value.read_lock::<Map>() {
        format!("{:?}: [{}]", map.keys(), list(&mut map.values()))
    } else {
        format!("{:?}", value.flatten_clone())
    }
}
