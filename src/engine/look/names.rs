//! The names that models bring with them, and the checks on every use of a name.

use std::collections::BTreeSet;

use super::{Group, Key, Kind, Layer, Look, Name, Node, Scope, Value};
use crate::base::diagnostic::{Diagnostic, Span};

/// A hint lists at most this many names.
const MOST_LISTED: usize = 12;

/// The kinds of thing in a model that settings can name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    Part,
    Patch,
    Clip,
    Camera,
    Light,
}

impl Content {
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
    pub content: Content,
    /// The object that is made of that model.
    pub owner: Name,
    pub name: Name,
}

/// Which of a model's clips, cameras or lights a setting asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Pick {
    All,
    Named(Name),
    /// From 0, and around again after the last.
    Numbered(f64),
}

impl Pick {
    pub fn among<'a, T>(&self, items: &'a [T], name: impl Fn(&T) -> Option<&Name>) -> &'a [T] {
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

/// The nodes that a layer's settings refer to by name, and where.
fn references(layer: &Layer) -> impl Iterator<Item = (Node, &Option<Span>)> {
    let named = layer
        .settings
        .iter()
        .filter_map(|(key, setting)| match key.param().kind {
            Kind::Name(group) | Kind::Names(group, _) => Some((group, setting)),
            _ => None,
        });
    named.flat_map(|(group, setting)| {
        setting
            .value
            .alternatives()
            .iter()
            .flat_map(Value::texts)
            .map(move |name| (Node::named(group, name), &setting.span))
    })
}

/// An error for each use, in `layer`, of a name that nothing defines.
pub fn check_names(layer: &Layer, look: &Look) -> Vec<Diagnostic> {
    let selected = layer.named.iter().map(|(node, span)| (node.clone(), span));
    let of_nodes = references(layer)
        .chain(selected)
        .filter_map(|(node, span)| {
            let name = node.name.as_deref()?;
            Some(
                look.fault_in_node(&node, name)?.or_at(
                    span.as_ref()
                        .map(|span| span.narrowed_to_string(name))
                        .as_ref(),
                ),
            )
        });
    let values = layer.settings.iter().flat_map(|(key, setting)| {
        setting
            .value
            .alternatives()
            .iter()
            .map(move |value| (key, setting, value))
    });
    let of_settings = values.filter_map(|(key, setting, value)| {
        let error = match (key.param().kind, value.text()) {
            _ if value.is_off() => None,
            _ if key.scope() == Scope::Model && look.owners.contains_key(&key.node) => {
                Some(of_whole_model(key, look))
            }
            (Kind::Pick { of, .. }, name) => {
                let owner = key
                    .node
                    .name
                    .as_ref()
                    .filter(|_| key.node.group == Group::Object);
                look.fault_in_content(of, owner, name.map(|name| &**name))
            }
            _ => None,
        };
        Some(error?.or_at(setting.span.as_ref()))
    });
    of_nodes.chain(of_settings).collect()
}

fn of_whole_model(key: &Key, look: &Look) -> Diagnostic {
    Diagnostic::error(format!(
        "`{}` belongs to a whole model, not to a part",
        key.param().name
    ))
    .hint(format!("set it on {}", look.owners[&key.node]))
}

fn unknown(what: &str, name: &str, known: &[&str], if_none: String) -> Diagnostic {
    let more = if known.len() > MOST_LISTED {
        ", and more"
    } else {
        ""
    };
    let listed = format!(
        "there are: {}{more}",
        known[..known.len().min(MOST_LISTED)].join(", ")
    );
    let error = Diagnostic::error(format!("no {what} is named {name:?}"));
    error
        .hint(if known.is_empty() { if_none } else { listed })
        .suggest(name, known.iter().copied())
}

impl Look {
    fn fault_in_node(&self, node: &Node, name: &str) -> Option<Diagnostic> {
        if let Some(owner) = self.owners.get(node) {
            return self.fault_in_content(Content::Part, owner.name.as_ref(), Some(name));
        }
        if node.group == Group::Patch {
            return self.fault_in_content(Content::Patch, None, Some(name));
        }
        if self.nodes.contains_key(node) {
            return None;
        }
        let how = match node.group {
            Group::Object => format!("add({name:?}, \"sphere\") makes one"),
            _ => format!("{node} defines it"),
        };
        let known: Vec<&str> = self
            .names(node.group)
            .into_iter()
            .map(|name| &**name)
            .collect();
        let error = unknown(node.group.call(), name, &known, how);
        Some(
            match known
                .iter()
                .find(|known| known.split_once('/').is_some_and(|(_, part)| part == name))
            {
                Some(full) => error.hint(format!("a part has its model's name in front: {full:?}")),
                None => error,
            },
        )
    }

    /// With no `name`, any one will do. Nothing is known of a model that has been removed.
    fn fault_in_content(
        &self,
        content: Content,
        owner: Option<&Name>,
        name: Option<&str>,
    ) -> Option<Diagnostic> {
        let is_meant = |object: &Name| owner.is_none_or(|owner| owner == object);
        let is_removed = |node: &Node| {
            node.group == Group::Object
                && node.name.as_ref().is_some_and(is_meant)
                && !self.setting(&node.key("model")).value.is_off()
                && self.setting(&node.key("present")).value.is_off()
        };
        let offers = self
            .offers
            .iter()
            .filter(|offer| offer.content == content && is_meant(&offer.owner));
        let known: Vec<&str> = offers.map(|offer| &*offer.name).collect();
        let is_met = name.map_or(!known.is_empty() || content == Content::Clip, |name| {
            known.contains(&name)
        });
        let none = format!(
            "the {} no {}",
            if owner.is_some() {
                "model has"
            } else {
                "models have"
            },
            content.word()
        );
        (!is_met && !self.defined().any(is_removed)).then(|| match name {
            Some(name) => unknown(content.word(), name, &known, none),
            None => Diagnostic::error(none),
        })
    }
}

/// A warning for each name that `layer` defines and none of `layers` uses, unless it is `also_used`.
pub fn unused_names(layer: &Layer, layers: &[&Layer], also_used: &[Node]) -> Vec<Diagnostic> {
    let used: BTreeSet<Node> = layers
        .iter()
        .flat_map(|layer| references(layer))
        .map(|(node, _)| node)
        .chain(also_used.iter().cloned())
        .collect();
    let needs_use = |node: &Node| {
        !matches!(
            node.group,
            Group::Object | Group::Light | Group::Patch | Group::Param | Group::Sketch | Group::Cue
        )
    };
    let warning = |(node, span): (&Node, &Option<Span>)| {
        let others = used
            .iter()
            .filter(|other| other.group == node.group)
            .filter_map(|other| other.name.as_deref());
        let name = node.name.as_deref().unwrap_or_default();
        Diagnostic::warning(format!("nothing uses {node}"))
            .suggest(name, others)
            .or_at(span.as_ref())
    };
    layer
        .named
        .iter()
        .filter(|(node, _)| needs_use(node) && !used.contains(node))
        .map(warning)
        .collect()
}
