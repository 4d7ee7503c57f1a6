//! Resolves layers into a [`Look`]: the precedence among layers, selectors and inherited brushes.
//! Objects have more kinds of selector, and are left to `resolve_objects`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::node::{GroupNodes, NodeRole, ResolvedNode};
use super::selector::{has_wildcards, matches};
use super::{
    Group, Look, LookNode, ModelItem, ModelItemKind, Name, Setting, SettingKey, SettingsLayer,
    resolve_objects, shots,
};
use crate::base::diagnostic::{Diagnostic, Result};

/// The longest chain of brushes that are `like` each other.
const MAX_ANCESTORS: usize = 32;
/// The index of the lowest layer, which holds the built-in style and its preset brushes.
const BUILT_IN_LAYER: usize = 0;

/// A setting that some layer has for a key.
#[derive(Clone, Copy)]
pub struct LayeredSetting<'a> {
    /// The index of that layer. Higher layers override lower ones.
    pub layer: usize,
    /// The place of the setting's call among those of its layer.
    pub order: u64,
    /// The node on which it was set.
    pub selector: &'a LookNode,
    pub setting: &'a Setting,
}

/// The best setting so far for one parameter. With `None`, the table's default applies.
pub type Winner<'a> = Option<LayeredSetting<'a>>;

/// One link in a chain of brushes that are `like` each other.
struct Ancestor {
    node: LookNode,
    /// The index of the layer whose `like` made this node an ancestor.
    linked_in_layer: usize,
}

/// Resolves `layers`, which run from the built-in style up to the console.
pub fn resolve(layers: &[&SettingsLayer], model_items: Arc<[ModelItem]>) -> Result<Look> {
    let mut defined = BTreeSet::from(Group::ALL.map(LookNode::defaults));
    for layer in layers {
        defined.extend(layer.defined().cloned());
    }
    let (objects, relations) = resolve_objects::resolve(layers, &model_items)?;

    let mut groups = Vec::new();
    for group in Group::ALL {
        let nodes = defined.iter().filter(|node| node.group == group);
        let resolved = match group {
            Group::Object => continue,
            Group::Patch => resolve_patches(layers, nodes, &model_items),
            _ => nodes
                .map(|node| resolve_node(layers, node))
                .collect::<Result<_>>()?,
        };
        groups.push(GroupNodes::new(resolved, Vec::new()));
    }
    groups.insert(Group::Object as usize, objects);
    Ok(Look {
        shots: shots::in_order(&groups[Group::Camera as usize], layers),
        groups,
        objects: relations.into(),
        model_items,
        glides: BTreeMap::new(),
    })
}

fn resolve_node(layers: &[&SettingsLayer], node: &LookNode) -> Result<ResolvedNode> {
    let lineage = lineage(layers, node)?;
    let winner = |key: SettingKey| {
        with_defaults(layers, &key, own_or_inherited(layers, &lineage, key.index))
    };
    let winners: Vec<Winner> = node.keys().map(winner).collect();
    let role = NodeRole::Defined;
    Ok(ResolvedNode::from_winners(node.clone(), &winners, role))
}

/// Resolves the `named` nodes of patches, and one for each patch that a pattern or a list selects.
/// Within a layer, a patch's own name wins over those, and among them the later call wins.
fn resolve_patches<'a>(
    layers: &[&SettingsLayer],
    named: impl Iterator<Item = &'a LookNode>,
    items: &[ModelItem],
) -> Vec<ResolvedNode> {
    let patches = items.iter().filter(|it| it.kind == ModelItemKind::Patch);
    let patches: BTreeSet<&str> = patches.map(|item| &*item.name).collect();
    let is_selector = |node: &LookNode| {
        let is_pattern = |name: &Name| has_wildcards(name) && !patches.contains(&**name);
        node.is_list() || node.name.as_ref().is_some_and(is_pattern)
    };

    let mut selectors_of: BTreeMap<LookNode, Vec<&LookNode>> = BTreeMap::new();
    for node in named {
        selectors_of.entry(node.clone()).or_default();
        if !is_selector(node) {
            continue;
        }
        for name in node.members().flat_map(|it| select_patches(it, &patches)) {
            let patch = LookNode::named(Group::Patch, name);
            selectors_of.entry(patch).or_default().push(node);
        }
    }

    let mut resolved = Vec::new();
    for (node, selectors) in selectors_of {
        let winner = |key: SettingKey| {
            let calls = selectors
                .iter()
                .map(|it| topmost(layers, &it.key_at(key.index)));
            let specific = higher(calls.fold(None, later), topmost(layers, &key));
            with_defaults(layers, &key, specific)
        };
        let winners: Vec<Winner> = node.keys().map(winner).collect();
        let role = if is_selector(&node) {
            NodeRole::Selector
        } else {
            NodeRole::Defined
        };
        resolved.push(ResolvedNode::from_winners(node, &winners, role));
    }
    resolved
}

/// The `patches` that a name or a pattern selects. An exact name is never read as a pattern.
pub fn select_patches<'a>(member: &str, patches: &BTreeSet<&'a str>) -> Vec<&'a str> {
    match patches.get(member) {
        Some(&exact) => vec![exact],
        None => {
            let names = patches.iter().copied();
            names.filter(|name| matches(member, name)).collect()
        }
    }
}

/// The setting for exactly this key in the highest layer that has one.
pub fn topmost<'a>(layers: &[&'a SettingsLayer], key: &SettingKey) -> Winner<'a> {
    for (index, layer) in layers.iter().enumerate().rev() {
        if let Some((stored_key, setting)) = layer.settings.get_key_value(key) {
            return Some(LayeredSetting {
                layer: index,
                order: layer.order_of(key),
                selector: &stored_key.node,
                setting,
            });
        }
    }
    None
}

/// The setting from the higher layer. Within one layer, the later call wins.
pub fn later<'a>(first: Winner<'a>, second: Winner<'a>) -> Winner<'a> {
    let both = first.into_iter().chain(second);
    both.max_by_key(|it| (it.layer, it.order))
}

/// The setting from the higher layer. Within one layer, the `specific` setting wins.
pub fn higher<'a>(general: Winner<'a>, specific: Winner<'a>) -> Winner<'a> {
    match (general, specific) {
        (Some(general), Some(specific)) if general.layer > specific.layer => Some(general),
        _ => specific.or(general),
    }
}

/// The winner between a node's `specific` setting and the one on its group's defaults.
fn with_defaults<'a>(
    layers: &[&'a SettingsLayer],
    key: &SettingKey,
    specific: Winner<'a>,
) -> Winner<'a> {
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
) -> Winner<'a> {
    let (first, ancestors) = lineage.split_first()?;
    let has_parent_from_user = ancestors
        .first()
        .is_some_and(|parent| parent.linked_in_layer > BUILT_IN_LAYER);
    match topmost(layers, &first.node.key_at(index)) {
        Some(own) if own.layer > BUILT_IN_LAYER || !has_parent_from_user => Some(own),
        _ => own_or_inherited(layers, ancestors, index),
    }
}
