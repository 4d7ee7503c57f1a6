//! Tells the user when an input changes a brush or a hatching that draws nothing. That happens most
//! after a preset, which brings its own.

use std::collections::BTreeSet;

use super::document::Document;
use crate::base::diagnostic::Diagnostic;
use crate::engine::look::{Group, LookNode};
use crate::engine::scene::sketches::Sketchbook;

/// The brushes that hand-drawn sketches use.
pub fn brushes_of_sketches(book: &Sketchbook) -> Vec<LookNode> {
    let mut brushes = Vec::new();
    for sketch in &book.sketches {
        brushes.push(LookNode::named(Group::Brush, &sketch.brush));
        if sketch.kind.is_on_lines() {
            brushes.push(LookNode::named(Group::Brush, &sketch.name));
        }
    }
    brushes
}

/// A warning for each of the `changed` brushes and hatchings that the present show does not use.
pub fn warnings(changed: &BTreeSet<LookNode>, document: &Document) -> Vec<Diagnostic> {
    let is_style = |node: &&LookNode| {
        node.name.is_some() && matches!(node.group, Group::Brush | Group::Hatching)
    };
    let changed: Vec<&LookNode> = changed.iter().filter(is_style).collect();
    if changed.is_empty() {
        return Vec::new();
    }
    let look = &document.show().look;
    let in_use = look.nodes_in_use(&brushes_of_sketches(document.sketchbook()));
    let warning = |node: &LookNode| {
        Diagnostic::warning(format!("nothing is drawn with {node} at present"))
            .hint("type all() to see what is in use")
    };
    let idle = changed.into_iter().filter(|node| !in_use.contains(node));
    idle.map(warning).collect()
}
