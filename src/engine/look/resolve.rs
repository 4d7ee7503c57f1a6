//! Resolves layers into a [`Look`]: the precedence among layers, selectors and inherited brushes.

use std::collections::{BTreeMap, BTreeSet};

use super::node::{GroupNodes, ResolvedNode};
use super::{Group, Look, LookNode, Scope, Setting, SettingKey, SettingsLayer};
use crate::base::diagnostic::{Diagnostic, Result};

/// The longest chain of brushes that are `like` each other.
const MAX_ANCESTORS: usize = 32;
/// The index of the lowest layer, which holds the built-in style and its preset brushes.
const BUILT_IN_LAYER: usize = 0;

/// A setting that some layer has for a key.
#[derive(Clone, Copy)]
struct LayeredSetting<'a> {
    /// The index of that layer. Higher layers override lower ones.
    layer: usize,
    setting: &'a Setting,
}

/// One link in a chain of brushes that are `like` each other.
struct Ancestor {
    node: LookNode,
    /// The index of the layer whose `like` made this node an ancestor.
    linked_in_layer: usize,
}

/// Resolves `layers`, which run from the built-in style up to the console.
pub fn resolve(layers: &[&SettingsLayer]) -> Result<Look> {
    let mut defined = BTreeSet::from(Group::ALL.map(LookNode::defaults));
    for layer in layers {
        defined.extend(layer.defined().cloned());
    }

    // A name that no layer defines may be a part of a model, such as "car/wheel".
    let mut model_of_part = BTreeMap::new();
    for node in layers.iter().flat_map(|layer| layer.named.keys()) {
        let names = super::possible_models(node.group, node.name.as_deref());
        let mut models = names.map(|name| LookNode::named(Group::Object, name));
        if !defined.contains(node)
            && let Some(model) = models.find(|model| defined.contains(model))
        {
            model_of_part.insert(node.clone(), model);
        }
    }

    let mut nodes_by_group = vec![Vec::new(); Group::ALL.len()];
    for node in defined.iter().chain(model_of_part.keys()) {
        let model = model_of_part.get(node);
        let settings = resolve_node(layers, node, model)?;
        let resolved = ResolvedNode::new(node.clone(), settings, model.is_some());
        nodes_by_group[node.group as usize].push(resolved);
    }
    Ok(Look {
        groups: nodes_by_group.into_iter().map(GroupNodes::new).collect(),
        model_of_part,
        model_items: Vec::new(),
        glides: BTreeMap::new(),
    })
}

/// The winning setting for each parameter of `node`. If the node is a part, `model` is its model.
fn resolve_node(
    layers: &[&SettingsLayer],
    node: &LookNode,
    model: Option<&LookNode>,
) -> Result<Vec<Setting>> {
    let lineage = lineage(layers, node)?;
    let winner = |key: SettingKey| {
        let own = own_or_inherited(layers, &lineage, key.index);
        let Some(model) = model else {
            return with_defaults(layers, &key, own);
        };
        let of_model = with_defaults(layers, &key, topmost(layers, &model.key_at(key.index)));
        match key.scope() {
            Scope::Model => of_model,
            Scope::Transform => own,
            Scope::Inherited => higher(of_model, own),
        }
    };
    let mut winners: Vec<Option<LayeredSetting>> = node.keys().map(winner).collect();

    // Whoever sets a colour expects to see it, and not what a lower layer mixes into it.
    if node.group == Group::Object {
        let tint_index = node.key("tint").index;
        if let Some(tint) = winners[tint_index]
            && let Some(color) = winners[node.key("color").index]
            && color.layer > tint.layer
        {
            winners[tint_index] = None;
        }
    }

    let resolved = |(key, winner): (SettingKey, Option<LayeredSetting>)| match winner {
        Some(LayeredSetting { setting, .. }) => Setting {
            value: setting.value.frozen(),
            span: setting.span.clone(),
        },
        None => Setting {
            value: key.param().default_value(),
            span: None,
        },
    };
    Ok(node.keys().zip(winners).map(resolved).collect())
}

/// The setting for exactly this key in the highest layer that has one.
fn topmost<'a>(layers: &[&'a SettingsLayer], key: &SettingKey) -> Option<LayeredSetting<'a>> {
    for (index, layer) in layers.iter().enumerate().rev() {
        if let Some(setting) = layer.settings.get(key) {
            return Some(LayeredSetting {
                layer: index,
                setting,
            });
        }
    }
    None
}

/// The setting from the higher layer. Within one layer, the `specific` setting wins.
fn higher<'a>(
    general: Option<LayeredSetting<'a>>,
    specific: Option<LayeredSetting<'a>>,
) -> Option<LayeredSetting<'a>> {
    match (general, specific) {
        (Some(general), Some(specific)) if general.layer > specific.layer => Some(general),
        _ => specific.or(general),
    }
}

/// The winner between a node's `specific` setting and the one on its group's defaults.
fn with_defaults<'a>(
    layers: &[&'a SettingsLayer],
    key: &SettingKey,
    specific: Option<LayeredSetting<'a>>,
) -> Option<LayeredSetting<'a>> {
    let defaults_key = LookNode::defaults(key.node.group).key_at(key.index);
    higher(topmost(layers, &defaults_key), specific)
}

/// A node, followed by the brushes that it is `like`, from its parent on.
fn lineage(layers: &[&SettingsLayer], node: &LookNode) -> Result<Vec<Ancestor>> {
    let mut lineage = vec![Ancestor {
        node: node.clone(),
        linked_in_layer: BUILT_IN_LAYER,
    }];
    if node.group != Group::Brush {
        return Ok(lineage);
    }
    let like = node.key("like");
    let own_link = topmost(layers, &like);
    let mut next_link = with_defaults(layers, &like, own_link);
    while let Some(link) = next_link
        && let Some(name) = link.setting.value.text()
    {
        let parent = LookNode::named(Group::Brush, name);
        next_link = topmost(layers, &parent.key("like"));

        // `brush().like("ink")` applies to "ink" and its ancestors too, and that is not a cycle.
        let is_from_defaults =
            lineage.len() == 1 && own_link.is_none_or(|own| own.layer < link.layer);
        if is_from_defaults {
            lineage.retain(|known| !is_ancestor(layers, &known.node, &parent));
        }
        if lineage.iter().any(|known| known.node == parent) || lineage.len() > MAX_ANCESTORS {
            let message = format!(
                "{parent} would be like itself, or inherit from more than {MAX_ANCESTORS} others; check the chain of .like() calls"
            );
            return Err(Diagnostic::error(message).or_at(link.setting.span.as_ref()));
        }
        lineage.push(Ancestor {
            node: parent,
            linked_in_layer: link.layer,
        });
    }
    Ok(lineage)
}

/// Whether `brush` is `descendant`, or a brush that `descendant` is `like`.
fn is_ancestor(layers: &[&SettingsLayer], brush: &LookNode, descendant: &LookNode) -> bool {
    let parent = |node: &LookNode| {
        let link = topmost(layers, &node.key("like"))?;
        Some(LookNode::named(Group::Brush, link.setting.value.text()?))
    };
    std::iter::successors(Some(descendant.clone()), parent)
        .take(MAX_ANCESTORS)
        .any(|node| node == *brush)
}

/// The setting of parameter `index` on the first node of `lineage`, or else on its nearest
/// ancestor.
///
/// A preset's own setting gives way once a user has made the preset like another brush: presets set
/// nearly everything, so nothing would change otherwise.
fn own_or_inherited<'a>(
    layers: &[&'a SettingsLayer],
    lineage: &[Ancestor],
    index: usize,
) -> Option<LayeredSetting<'a>> {
    let (first, ancestors) = lineage.split_first()?;
    let has_parent_from_user = ancestors
        .first()
        .is_some_and(|parent| parent.linked_in_layer > BUILT_IN_LAYER);
    match topmost(layers, &first.node.key_at(index)) {
        Some(own) if own.layer > BUILT_IN_LAYER || !has_parent_from_user => Some(own),
        _ => own_or_inherited(layers, ancestors, index),
    }
}
