//! Tells the user when an input changes a brush or a hatching that draws nothing. That happens most
//! after a preset, which brings its own.

use std::collections::BTreeSet;

use crate::base::diagnostic::Diagnostic;
use crate::engine::look::{Group, LookNode};
use crate::engine::pipeline::Show;

/// A warning for each of the `changed` brushes and hatchings that `show` does not use.
pub fn warnings(changed: &BTreeSet<LookNode>, show: &Show) -> Vec<Diagnostic> {
    let is_style = |node: &&LookNode| {
        node.name.is_some() && matches!(node.group, Group::Brush | Group::Hatching)
    };
    let changed: Vec<&LookNode> = changed.iter().filter(is_style).collect();
    if changed.is_empty() {
        return Vec::new();
    }
    let in_use = show.nodes_in_use();
    let mut warnings = Vec::new();
    for node in changed {
        if !in_use.contains(node) {
            let warning = Diagnostic::warning(format!("nothing is drawn with {node} at present"));
            warnings.push(warning.hint("type all() to see what is in use"));
        }
    }
    warnings
}
