//! The names that models bring with them, and the checks on every use of a name.

use std::collections::BTreeSet;

use super::object_tree::TreeEntryKind;
use super::resolve::select_patches;
use super::selector::{has_wildcards, may_select_within};
use super::{
    FIRST_DEFORMER_SETTING, Group, Look, LookNode, Name, Param, ParamKind, Scope, SettingKey,
    SettingsLayer, Value,
};
use crate::base::diagnostic::{Diagnostic, Span};

/// A hint lists at most this many names.
const MAX_LISTED_NAMES: usize = 12;

/// The kinds of thing in a model that settings can name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ModelItemKind {
    Part,
    /// A named node of a file that is not a part, such as a joint.
    Node,
    Patch,
    Clip,
    Camera,
    Light,
}

impl ModelItemKind {
    /// What messages call this kind of item.
    pub fn word(self) -> &'static str {
        match self {
            Self::Part => "part",
            Self::Node => "node",
            Self::Patch => "material or group",
            Self::Clip => "clip",
            Self::Camera => "camera",
            Self::Light => "light",
        }
    }
}

/// One named thing in a model.
#[derive(Clone, PartialEq)]
pub struct ModelItem {
    pub kind: ModelItemKind,
    /// The name of the object whose model holds the item.
    pub owner: Name,
    pub name: Name,
    /// The part or the node that holds this part or node in the file. It is listed earlier.
    pub above: Option<Name>,
}

/// Which of a model's clips, cameras or lights a setting asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum ItemSelector {
    All,
    Named(Name),
    /// An index from 0, which wraps around after the last item.
    Numbered(f64),
}

impl ItemSelector {
    /// The selected ones of `items`: all, one or none.
    pub fn select<'a, T>(&self, items: &'a [T], name: impl Fn(&T) -> Option<&Name>) -> &'a [T] {
        let index = match self {
            Self::All => return items,
            Self::Named(wanted) => items.iter().position(|item| name(item) == Some(wanted)),
            Self::Numbered(number) => Some(number.floor().rem_euclid(items.len() as f64) as usize),
        };
        index
            .and_then(|index| items.get(index..=index))
            .unwrap_or_default()
    }
}

/// The nodes that a layer's settings refer to by name, and where each reference is.
fn references(layer: &SettingsLayer) -> Vec<(LookNode, Option<&Span>)> {
    let mut references = Vec::new();
    for (key, setting) in &layer.settings {
        for node in referenced_nodes(key.param(), &setting.value) {
            references.push((node, setting.span.as_ref()));
        }
    }
    references
}

/// The nodes that a value of `param` refers to by name.
pub(super) fn referenced_nodes(param: &Param, value: &Value) -> Vec<LookNode> {
    let (ParamKind::Name(group) | ParamKind::Names(group, _)) = param.kind else {
        return Vec::new();
    };
    let alternatives = value.alternatives();
    let names = alternatives.iter().flat_map(Value::texts);
    names.map(|name| LookNode::named(group, name)).collect()
}

impl LookNode {
    /// Whether the node has an effect even if no setting names it, as an object does and a brush does not.
    fn acts_on_its_own(&self) -> bool {
        use Group::*;
        self.name.is_none()
            || matches!(
                self.group,
                Object | Camera | Light | Patch | Param | Sketch | Cue
            )
    }
}

impl Look {
    /// The nodes that can affect the picture: those that act on their own or are `also_used`, and every
    /// brush, hatching and so on that those lead to.
    pub fn nodes_in_use(&self, also_used: &[LookNode]) -> BTreeSet<LookNode> {
        let all_nodes = self.groups.iter().flat_map(|group| &group.nodes);
        let roots = all_nodes
            .map(|it| &it.node)
            .filter(|it| it.acts_on_its_own());
        let mut pending: Vec<LookNode> = roots.chain(also_used).cloned().collect();
        let mut in_use = BTreeSet::new();
        while let Some(node) = pending.pop() {
            if !in_use.insert(node.clone()) {
                continue;
            }
            for (param, setting) in node.group.params().iter().zip(self.settings(&node)) {
                pending.extend(referenced_nodes(param, &setting.value));
            }
        }
        in_use
    }
}

/// An error for each use, in `layer`, of a name that nothing defines, and for each setting of a
/// whole model that is given to a part.
pub fn check_names(layer: &SettingsLayer, look: &Look) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let mut report = |error: Option<Diagnostic>, name: &str, span: Option<&Span>| {
        if let Some(error) = error {
            let name_span = span.map(|span| span.narrowed_to_string(name));
            errors.push(error.or_at(name_span.as_ref()));
        }
    };
    for (node, span) in references(layer) {
        let name = node.name.as_deref().unwrap_or_default();
        report(look.reference_error(&node, name), name, span);
    }
    for (node, span) in &layer.named {
        // One error is enough for a list.
        let error_in = |member| Some((look.selection_error(node.group, member)?, member));
        if let Some((error, member)) = node.members().find_map(error_in) {
            report(Some(error), member, span.as_ref());
        }
    }
    for (key, setting) in &layer.settings {
        for value in setting.value.alternatives() {
            if let Some(error) = look.value_error(key, value) {
                errors.push(error.or_at(setting.span.as_ref()));
            }
        }
    }
    errors
}

/// The error for a name that is none of the `known` ones.
fn unknown_name(what: &str, name: &str, known: &[&str], hint_if_none_known: String) -> Diagnostic {
    let hint = if known.is_empty() {
        hint_if_none_known
    } else if known.len() > MAX_LISTED_NAMES {
        format!(
            "there are: {}, and more",
            known[..MAX_LISTED_NAMES].join(", ")
        )
    } else {
        format!("there are: {}", known.join(", "))
    };
    if has_wildcards(name) {
        return Diagnostic::error(format!("no {what} matches {name:?}")).hint(hint);
    }
    Diagnostic::error(format!("no {what} is named {name:?}"))
        .hint(hint)
        .suggest(name, known.iter().copied())
}

impl Look {
    /// The error if a setting refers to `node`, which is called `name`, and that does not exist.
    fn reference_error(&self, node: &LookNode, name: &str) -> Option<Diagnostic> {
        if node.group == Group::Object {
            return match self.objects.tree.get(name) {
                Some(entry) if entry.is_selectable() => None,
                _ => self.unknown_object(name, self.names(Group::Object)),
            };
        }
        if self.has(node) {
            return None;
        }
        let known: Vec<&str> = self.names(node.group).into_iter().map(|it| &**it).collect();
        let how_to_define = format!("{node} defines it");
        Some(unknown_name(node.group.call(), name, &known, how_to_define))
    }

    /// The error if `member`, a name or a pattern, selects nothing in `group`.
    fn selection_error(&self, group: Group, member: &str) -> Option<Diagnostic> {
        let tree = &self.objects.tree;
        match group {
            Group::Object if tree.select(member).is_empty() => match tree.get(member) {
                Some(entry) if entry.kind == TreeEntryKind::BareNode => {
                    let model = &tree.entries[entry.root].name;
                    let message = format!("the node {member:?} holds no separate part to select");
                    Some(Diagnostic::error(message).hint(format!(
                        "parent() and follow() take it, and object({model:?}) selects the whole model"
                    )))
                }
                _ => self.unknown_object(member, self.names(Group::Object)),
            },
            Group::Patch => {
                let patches = self.item_names(ModelItemKind::Patch);
                let patches = patches.into_iter().map(|name| &**name).collect();
                if !select_patches(member, &patches).is_empty() {
                    return None;
                }
                self.model_item_error(ModelItemKind::Patch, None, Some(member))
            }
            _ => None,
        }
    }

    /// The error for a name or a pattern that fits none of the `known` objects, parts and nodes.
    /// There is none if a removed model might hold it.
    fn unknown_object(&self, name: &str, known: BTreeSet<&Name>) -> Option<Diagnostic> {
        let may_hold_it = |model: &Name| {
            may_select_within(name, &format!("{model}/")) && self.is_removed_model(model)
        };
        if self.defined_names(Group::Object).any(may_hold_it) {
            return None;
        }
        let tree = &self.objects.tree;
        let mut known: Vec<&str> = known.into_iter().map(|name| &**name).collect();
        // What is highest in the tree comes first, since a hint has room for few names.
        known.sort_by_key(|name| tree.index_of(name));
        if let Some(model) = tree.model_before_slash(name) {
            let is_in_model = |name: &&str| {
                let entry = tree.get(name);
                entry.is_some_and(|entry| entry.root == model && entry.above.is_some())
            };
            known.retain(is_in_model);
            return Some(unknown_name(
                "part",
                name,
                &known,
                "the model has no part".into(),
            ));
        }

        let how_to_define = format!("create it with add({name:?}, \"sphere\")");
        let error = unknown_name("object", name, &known, how_to_define);
        let is_part_of_that_name =
            |full: &str| full.split_once('/').is_some_and(|(_, part)| part == name);
        match known.iter().find(|full| is_part_of_that_name(full)) {
            Some(full) => {
                Some(error.hint(format!("a part has its model's name in front: {full:?}")))
            }
            None => Some(error),
        }
    }

    /// Whether `object` is a model from a file that was removed. It is not loaded, so it might hold
    /// anything.
    fn is_removed_model(&self, object: &Name) -> bool {
        let node = LookNode::named(Group::Object, object);
        !self.setting(&node.key("model")).value.is_off()
            && self.setting(&node.key("present")).value.is_off()
    }

    /// The error if `value` is set on something that cannot have it, or names what no model holds.
    fn value_error(&self, key: &SettingKey, value: &Value) -> Option<Diagnostic> {
        if value.is_off() {
            return None;
        }
        if let Some(error) = self.scope_error(key) {
            return Some(error);
        }
        let name = value.text().map(|name| &**name);
        match key.param().kind {
            ParamKind::Anchor => match self.objects.tree.get(name?) {
                Some(entry) if entry.kind != TreeEntryKind::Missing => None,
                _ if has_wildcards(name?) => Some(Diagnostic::error(format!(
                    "`{}` takes one name, and not a pattern",
                    key.param().name
                ))),
                _ => self.unknown_object(name?, self.anchor_names().collect()),
            },
            ParamKind::ModelItem { of: kind, .. } => {
                let is_one_object = |name: &&Name| {
                    key.node.group == Group::Object && self.defines(Group::Object, name)
                };
                self.model_item_error(kind, key.node.name.as_ref().filter(is_one_object), name)
            }
            _ => None,
        }
    }

    /// The error if `key` sets on parts what only a model has, or on a group what needs a shape.
    fn scope_error(&self, key: &SettingKey) -> Option<Diagnostic> {
        if key.node.group != Group::Object {
            return None;
        }
        let param = key.param().name;
        let scope = key.scope();
        if self.is_group(&key.node) {
            let first_deformer = key.node.key(FIRST_DEFORMER_SETTING).index;
            let needs_shape = match scope {
                Scope::Model => param != "group",
                Scope::Transform => key.index >= first_deformer,
                Scope::Inherited => false,
            };
            let message = format!("a group has no shape, so it has no `{param}`");
            return needs_shape.then(|| Diagnostic::error(message).hint("set it on its members"));
        }
        if scope != Scope::Model {
            return None;
        }
        let tree = &self.objects.tree;
        let selected = key.node.members().flat_map(|member| tree.select(member));
        let selected: Vec<_> = selected.map(|index| &tree.entries[index]).collect();
        if selected.iter().any(|entry| entry.above.is_none()) {
            return None;
        }
        let model = LookNode::named(Group::Object, &tree.entries[selected.first()?.root].name);
        let message = format!("`{param}` belongs to a whole model, not to a part");
        Some(Diagnostic::error(message).hint(format!("set it on {model}")))
    }

    /// The error if the model of `object` has no item of this kind and name. With no `object`, any
    /// model will do, and with no `name`, any item.
    fn model_item_error(
        &self,
        kind: ModelItemKind,
        object: Option<&Name>,
        name: Option<&str>,
    ) -> Option<Diagnostic> {
        let is_searched = |candidate: &Name| object.is_none_or(|object| object == candidate);
        let items = self
            .model_items
            .iter()
            .filter(|item| item.kind == kind && is_searched(&item.owner));
        let known: Vec<&str> = items.map(|item| &*item.name).collect();
        let is_found = match name {
            Some(name) => known.contains(&name),
            None => !known.is_empty() || kind == ModelItemKind::Clip,
        };
        let may_hold_it = |model: &Name| is_searched(model) && self.is_removed_model(model);
        if is_found || self.defined_names(Group::Object).any(may_hold_it) {
            return None;
        }

        let subject = if object.is_some() {
            "model has"
        } else {
            "models have"
        };
        let has_none = format!("the {subject} no {}", kind.word());
        Some(match name {
            Some(name) => unknown_name(kind.word(), name, &known, has_none),
            None => Diagnostic::error(has_none),
        })
    }
}

/// Each node that `layer` names and none of `layers` uses, unless it is `also_used`, with a warning
/// about it.
pub fn unused_names(
    layer: &SettingsLayer,
    layers: &[&SettingsLayer],
    also_used: &[LookNode],
) -> Vec<(LookNode, Diagnostic)> {
    let mut used: BTreeSet<LookNode> = also_used.iter().cloned().collect();
    for layer in layers {
        used.extend(references(layer).into_iter().map(|(node, _)| node));
        used.extend(layer.blanked_references.iter().cloned());
    }

    let mut unused = Vec::new();
    for (node, span) in &layer.named {
        if node.acts_on_its_own() || used.contains(node) {
            continue;
        }
        let used_in_group = used
            .iter()
            .filter(|other| other.group == node.group)
            .filter_map(|other| other.name.as_deref());
        let name = node.name.as_deref().unwrap_or_default();
        let warning =
            Diagnostic::warning(format!("nothing uses {node}")).suggest(name, used_in_group);
        unused.push((node.clone(), warning.or_at(span.as_ref())));
    }
    unused
}
