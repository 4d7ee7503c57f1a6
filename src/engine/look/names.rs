//! The names that models bring with them, and the checks on every use of a name.

use std::collections::BTreeSet;

use super::{Group, Look, LookNode, Name, ParamKind, Scope, SettingKey, SettingsLayer, Value};
use crate::base::diagnostic::{Diagnostic, Span};

/// A hint lists at most this many names.
const MAX_LISTED_NAMES: usize = 12;

/// The kinds of thing in a model that settings can name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ModelItemKind {
    Part,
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
            Self::Patch => "material or group",
            Self::Clip => "clip",
            Self::Camera => "camera",
            Self::Light => "light",
        }
    }
}

/// One named thing in a model.
#[derive(Clone)]
pub struct ModelItem {
    pub kind: ModelItemKind,
    /// The name of the object whose model holds the item.
    pub owner: Name,
    pub name: Name,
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
        let (ParamKind::Name(group) | ParamKind::Names(group, _)) = key.param().kind else {
            continue;
        };
        for name in setting.value.alternatives().iter().flat_map(Value::texts) {
            references.push((LookNode::named(group, name), setting.span.as_ref()));
        }
    }
    references
}

/// An error for each use, in `layer`, of a name that nothing defines, and for each setting of a
/// whole model that is given to a part.
pub fn check_names(layer: &SettingsLayer, look: &Look) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let selected = layer
        .named
        .iter()
        .map(|(node, span)| (node.clone(), span.as_ref()));
    for (node, span) in references(layer).into_iter().chain(selected) {
        if let Some(name) = &node.name
            && let Some(error) = look.node_error(&node, name)
        {
            let name_span = span.map(|span| span.narrowed_to_string(name));
            errors.push(error.or_at(name_span.as_ref()));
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
    Diagnostic::error(format!("no {what} is named {name:?}"))
        .hint(hint)
        .suggest(name, known.iter().copied())
}

impl Look {
    /// The error if `node`, which is called `name`, does not exist.
    fn node_error(&self, node: &LookNode, name: &str) -> Option<Diagnostic> {
        if let Some(model) = self.model_of_part.get(node) {
            return self.model_item_error(ModelItemKind::Part, model.name.as_ref(), Some(name));
        }
        if node.group == Group::Patch {
            return self.model_item_error(ModelItemKind::Patch, None, Some(name));
        }
        if self.has(node) {
            return None;
        }

        let how_to_define = match node.group {
            Group::Object => format!("create it with add({name:?}, \"sphere\")"),
            _ => format!("{node} defines it"),
        };
        let known: Vec<&str> = self
            .names(node.group)
            .into_iter()
            .map(|name| &**name)
            .collect();
        let error = unknown_name(node.group.call(), name, &known, how_to_define);
        let is_part_of_that_name =
            |full: &str| full.split_once('/').is_some_and(|(_, part)| part == name);
        match known.iter().find(|full| is_part_of_that_name(full)) {
            Some(full) => {
                Some(error.hint(format!("a part has its model's name in front: {full:?}")))
            }
            None => Some(error),
        }
    }

    /// The error if `value` sets on a part what only a model has, or selects what no model holds.
    fn value_error(&self, key: &SettingKey, value: &Value) -> Option<Diagnostic> {
        if value.is_off() {
            return None;
        }
        if key.scope() == Scope::Model
            && let Some(model) = self.model_of_part.get(&key.node)
        {
            let message = format!(
                "`{}` belongs to a whole model, not to a part",
                key.param().name
            );
            return Some(Diagnostic::error(message).hint(format!("set it on {model}")));
        }
        let ParamKind::ModelItem { of: kind, .. } = key.param().kind else {
            return None;
        };
        let object = match key.node.group {
            Group::Object => key.node.name.as_ref(),
            _ => None,
        };
        self.model_item_error(kind, object, value.text().map(|name| &**name))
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
        // A removed model is not loaded, so it might hold anything.
        let is_removed_model = |node: &LookNode| {
            node.group == Group::Object
                && node.name.as_ref().is_some_and(is_searched)
                && !self.setting(&node.key("model")).value.is_off()
                && self.setting(&node.key("present")).value.is_off()
        };
        if is_found || self.defined().any(is_removed_model) {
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

/// A warning for each name that `layer` defines and none of `layers` uses, unless it is
/// `also_used`.
pub fn unused_names(
    layer: &SettingsLayer,
    layers: &[&SettingsLayer],
    also_used: &[LookNode],
) -> Vec<Diagnostic> {
    let mut used: BTreeSet<LookNode> = also_used.iter().cloned().collect();
    for layer in layers {
        used.extend(references(layer).into_iter().map(|(node, _)| node));
    }

    let mut warnings = Vec::new();
    for (node, span) in &layer.named {
        let acts_on_its_own = matches!(
            node.group,
            Group::Object | Group::Light | Group::Patch | Group::Param | Group::Sketch | Group::Cue
        );
        if acts_on_its_own || used.contains(node) {
            continue;
        }
        let used_in_group = used
            .iter()
            .filter(|other| other.group == node.group)
            .filter_map(|other| other.name.as_deref());
        let name = node.name.as_deref().unwrap_or_default();
        let warning =
            Diagnostic::warning(format!("nothing uses {node}")).suggest(name, used_in_group);
        warnings.push(warning.or_at(span.as_ref()));
    }
    warnings
}
