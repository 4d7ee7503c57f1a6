//! Precedence among layers, selectors and inherited brushes, and the checks on names.

use std::collections::{BTreeMap, BTreeSet};

use super::{Group, Key, Kind, Layer, Look, Node, Setting};
use crate::diagnostic::{Diagnostic, Result, Span};

const MAX_ANCESTORS: usize = 32;

/// A setting, and the height of its layer.
type Found<'a> = (usize, &'a Setting);

fn find<'a>(layers: &[&'a Layer], key: &Key) -> Option<Found<'a>> {
    layers.iter().enumerate().rev().find_map(|(height, layer)| Some((height, layer.settings.get(key)?)))
}

/// The highest layer wins, and within a layer the named node wins over the defaults.
fn over_defaults<'a>(layers: &[&'a Layer], key: &Key, specific: Option<Found<'a>>) -> Option<Found<'a>> {
    let general = find(layers, &Key { node: Node::defaults(key.node.group), index: key.index });
    [general, specific].into_iter().flatten().max_by_key(|(height, _)| *height)
}

pub fn resolve(layers: &[&Layer]) -> Result<BTreeMap<Node, Vec<Setting>>> {
    let defined = layers.iter().flat_map(|layer| layer.defined().cloned());
    let nodes: BTreeSet<Node> = defined.chain(Group::ALL.map(Node::defaults)).collect();
    let settings = |node: &Node| -> Result<Vec<Setting>> {
        let lineage = lineage(layers, node)?;
        let setting = |index: usize| {
            let key = Key { node: node.clone(), index };
            match over_defaults(layers, &key, inherited(layers, &lineage, index)) {
                Some((_, setting)) => Setting { value: setting.value.frozen(), span: setting.span.clone() },
                None => Setting { value: key.param().default_value(), span: None },
            }
        };
        Ok((0..node.group.params().len()).map(setting).collect())
    };
    nodes.into_iter().map(|node| settings(&node).map(|settings| (node, settings))).collect()
}

/// A node and the brushes that it is like, each with the height of the layer that made it an ancestor.
fn lineage(layers: &[&Layer], node: &Node) -> Result<Vec<(usize, Node)>> {
    let mut lineage = vec![(0, node.clone())];
    if node.group != Group::Brush {
        return Ok(lineage);
    }
    let like = node.key("like");
    let mut next = over_defaults(layers, &like, find(layers, &like));
    while let Some((height, Setting { value, span })) = next {
        let Some(name) = value.text() else { break };
        let parent = Node::named(Group::Brush, name);
        next = find(layers, &parent.key("like"));
        // `brush().like("ink")` reaches "ink" too, and that is no mistake.
        let is_by_default = lineage.len() == 1 && find(layers, &like).is_none_or(|(own, _)| own < height);
        if is_by_default {
            lineage.retain(|(_, known)| !is_ancestor(layers, known, &parent));
        }
        if lineage.iter().any(|(_, known)| *known == parent) || lineage.len() > MAX_ANCESTORS {
            let message = format!("{parent} would be like itself, or like more than {MAX_ANCESTORS} others");
            return Err(Diagnostic::error(message).or_at(span.as_ref()));
        }
        lineage.push((height, parent));
    }
    Ok(lineage)
}

/// Whether `brush` is `heir`, or one that `heir` is like.
fn is_ancestor(layers: &[&Layer], brush: &Node, heir: &Node) -> bool {
    let parent =
        |node: &Node| Some(Node::named(Group::Brush, find(layers, &node.key("like"))?.1.value.text()?));
    std::iter::successors(Some(heir.clone()), parent).take(MAX_ANCESTORS).any(|node| node == *brush)
}

/// A brush's own setting wins over what it inherits. A preset's does not, once a user has made the
/// preset like another brush: presets set nearly everything, so nothing would change.
fn inherited<'a>(layers: &[&'a Layer], lineage: &[(usize, Node)], index: usize) -> Option<Found<'a>> {
    let ((_, node), ancestors) = lineage.split_first()?;
    let own = find(layers, &Key { node: node.clone(), index });
    let preset_yields = own.is_some_and(|(height, _)| height == 0)
        && ancestors.first().is_some_and(|(height, _)| *height > 0);
    if own.is_some() && !preset_yields { own } else { inherited(layers, ancestors, index) }
}

/// The nodes that a layer's settings refer to by name, and where.
fn references(layer: &Layer) -> impl Iterator<Item = (Node, &Option<Span>)> {
    layer.settings.iter().filter_map(|(key, setting)| match key.param().kind {
        Kind::Name(group) => Some((Node::named(group, setting.value.text()?), &setting.span)),
        _ => None,
    })
}

/// An error for each use, in `layer`, of a name that nothing defines.
pub fn check_names(layer: &Layer, look: &Look) -> Vec<Diagnostic> {
    let selected = layer.named.iter().map(|(node, span)| (node.clone(), span));
    let unknown = references(layer).chain(selected).filter(|(node, _)| !look.nodes.contains_key(node));
    let error = |(node, span): (Node, &Option<Span>)| {
        let name = node.name.as_deref().unwrap_or_default();
        let known = || look.names(node.group).map(|name| &**name);
        let hint = match node.group {
            Group::Object if known().next().is_some() => {
                format!("there are: {}", known().take(12).collect::<Vec<_>>().join(", "))
            }
            Group::Object => format!("add({name:?}, \"sphere\") makes one"),
            _ => format!("{node} defines it"),
        };
        let error = Diagnostic::error(format!("no {} is named {name:?}", node.group.call())).hint(hint);
        error.suggest(name, known()).or_at(span.as_ref().map(|span| span.narrowed_to_string(name)).as_ref())
    };
    unknown.map(error).collect()
}

/// A warning for each name that `layer` defines and none of `layers` uses.
pub fn unused_names(layer: &Layer, layers: &[&Layer]) -> Vec<Diagnostic> {
    let used: BTreeSet<Node> =
        layers.iter().flat_map(|layer| references(layer)).map(|(node, _)| node).collect();
    let needs_use = |node: &Node| !matches!(node.group, Group::Object | Group::Light);
    let warning = |(node, span): (&Node, &Option<Span>)| {
        let others =
            used.iter().filter(|other| other.group == node.group).filter_map(|other| other.name.as_deref());
        let name = node.name.as_deref().unwrap_or_default();
        Diagnostic::warning(format!("nothing uses {node}")).suggest(name, others).or_at(span.as_ref())
    };
    layer.named.iter().filter(|(node, _)| needs_use(node) && !used.contains(node)).map(warning).collect()
}
