//! Precedence among layers, selectors and inherited brushes.

use std::collections::{BTreeMap, BTreeSet};

use super::{Group, Key, Layer, Look, Node, Scope, Setting};
use crate::base::diagnostic::{Diagnostic, Result};

const MAX_ANCESTORS: usize = 32;

/// A setting, and the height of its layer.
type Found<'a> = (usize, &'a Setting);

fn find<'a>(layers: &[&'a Layer], key: &Key) -> Option<Found<'a>> {
    layers
        .iter()
        .enumerate()
        .rev()
        .find_map(|(height, layer)| Some((height, layer.settings.get(key)?)))
}

/// The highest layer wins, and within a layer the named node wins over the defaults.
fn over_defaults<'a>(
    layers: &[&'a Layer],
    key: &Key,
    specific: Option<Found<'a>>,
) -> Option<Found<'a>> {
    let general = find(
        layers,
        &Key {
            node: Node::defaults(key.node.group),
            index: key.index,
        },
    );
    [general, specific]
        .into_iter()
        .flatten()
        .max_by_key(|(height, _)| *height)
}

pub fn resolve(layers: &[&Layer]) -> Result<Look> {
    let defined = layers.iter().flat_map(|layer| layer.defined().cloned());
    let defined: BTreeSet<Node> = defined.chain(Group::ALL.map(Node::defaults)).collect();
    let named = layers
        .iter()
        .flat_map(|layer| layer.named.keys())
        .filter(|node| !defined.contains(node));
    let owners: BTreeMap<Node, Node> = named
        .filter_map(|node| {
            Some((
                node.clone(),
                node.possible_owners()
                    .find(|owner| defined.contains(owner))?,
            ))
        })
        .collect();
    let nodes = defined.iter().chain(owners.keys());
    let nodes = nodes.map(|node| Ok((node.clone(), settings_of(layers, node, owners.get(node))?)));
    Ok(Look {
        nodes: nodes.collect::<Result<_>>()?,
        owners,
        offers: Vec::new(),
        glides: BTreeMap::new(),
    })
}

/// `owner` is the model that the node is a part of.
fn settings_of(layers: &[&Layer], node: &Node, owner: Option<&Node>) -> Result<Vec<Setting>> {
    let lineage = lineage(layers, node)?;
    let winner = |key: Key| {
        let own = inherited(layers, &lineage, key.index);
        let Some(owner) = owner else {
            return over_defaults(layers, &key, own);
        };
        let of_model = over_defaults(
            layers,
            &key,
            find(
                layers,
                &Key {
                    node: owner.clone(),
                    index: key.index,
                },
            ),
        );
        match key.scope() {
            Scope::Model => of_model,
            Scope::Placing => own,
            Scope::Inherited => [of_model, own]
                .into_iter()
                .flatten()
                .max_by_key(|(height, _)| *height),
        }
    };
    let mut winners: Vec<Option<Found>> = node.keys().map(winner).collect();
    if node.group == Group::Object {
        // Whoever sets a colour expects to see it, and not what a lower layer mixes into it.
        let [color, tint] = ["color", "tint"].map(|param| node.key(param).index);
        winners[tint] = winners[tint]
            .filter(|(height, _)| winners[color].is_none_or(|color| color.0 <= *height));
    }
    let setting = |(key, winner): (Key, Option<Found>)| match winner {
        Some((_, setting)) => Setting {
            value: setting.value.frozen(),
            span: setting.span.clone(),
        },
        None => Setting {
            value: key.param().default_value(),
            span: None,
        },
    };
    Ok(node.keys().zip(winners).map(setting).collect())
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
        let is_by_default =
            lineage.len() == 1 && find(layers, &like).is_none_or(|(own, _)| own < height);
        if is_by_default {
            lineage.retain(|(_, known)| !is_ancestor(layers, known, &parent));
        }
        if lineage.iter().any(|(_, known)| *known == parent) || lineage.len() > MAX_ANCESTORS {
            let message =
                format!("{parent} would be like itself, or like more than {MAX_ANCESTORS} others");
            return Err(Diagnostic::error(message).or_at(span.as_ref()));
        }
        lineage.push((height, parent));
    }
    Ok(lineage)
}

/// Whether `brush` is `heir`, or one that `heir` is like.
fn is_ancestor(layers: &[&Layer], brush: &Node, heir: &Node) -> bool {
    let parent = |node: &Node| {
        Some(Node::named(
            Group::Brush,
            find(layers, &node.key("like"))?.1.value.text()?,
        ))
    };
    std::iter::successors(Some(heir.clone()), parent)
        .take(MAX_ANCESTORS)
        .any(|node| node == *brush)
}

/// A brush's own setting wins over what it inherits. A preset's does not, once a user has made the
/// preset like another brush: presets set nearly everything, so nothing would change.
fn inherited<'a>(
    layers: &[&'a Layer],
    lineage: &[(usize, Node)],
    index: usize,
) -> Option<Found<'a>> {
    let ((_, node), ancestors) = lineage.split_first()?;
    let own = find(
        layers,
        &Key {
            node: node.clone(),
            index,
        },
    );
    let preset_yields = own.is_some_and(|(height, _)| height == 0)
        && ancestors.first().is_some_and(|(height, _)| *height > 0);
    if own.is_some() && !preset_yields {
        own
    } else {
        inherited(layers, ancestors, index)
    }
}
