//! The settings from one origin: the built-in style, the scene, the scripts or the console.

use std::collections::BTreeMap;
use std::path::Path;

use super::{
    FIRST_OBJECT_STYLE, FIRST_PART_SETTING, FIRST_PLACING, Group, Node, Number, Param, Value,
};
use crate::base::diagnostic::{Diagnostic, Result, Span};

/// The most nodes in one layer, objects and brushes together.
const MAX_NODES: usize = 2000;
const MAX_NAME_BYTES: usize = 255;

/// One parameter of one node.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub node: Node,
    /// Its place among the group's parameters.
    pub index: usize,
}

/// How a setting of a model reaches its parts.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// Only the whole model has it.
    Model,
    /// The model's moves all the parts as one, and a part's own comes on top.
    Placing,
    /// A part has the model's, unless it has its own.
    Inherited,
}

impl Key {
    pub fn scope(&self) -> Scope {
        let is_before = |param: &str| Some(self.index) < self.node.group.index_of(param);
        match self.node.group {
            Group::Object if is_before(FIRST_PART_SETTING) => Scope::Model,
            Group::Object if !is_before(FIRST_PLACING) && is_before(FIRST_OBJECT_STYLE) => {
                Scope::Placing
            }
            _ => Scope::Inherited,
        }
    }

    pub fn param(&self) -> &'static Param {
        &self.node.group.params()[self.index]
    }
}

#[derive(Clone)]
pub struct Setting {
    pub value: Value,
    /// Where it was set.
    pub span: Option<Span>,
}

impl Setting {
    /// Whether both come from the very same call, and not only from equal text.
    pub fn is_same_call(&self, other: &Self) -> bool {
        let call = |setting: &Self| {
            setting
                .span
                .as_ref()
                .map(|span| (std::sync::Arc::as_ptr(&span.source), span.bytes.start))
        };
        call(self) == call(other) && self.value.to_string() == other.value.to_string()
    }
}

#[derive(Clone, Default)]
pub struct Layer {
    pub settings: BTreeMap<Key, Setting>,
    /// Every node that was named, and where it first was. That defines it, unless it is an object.
    pub named: BTreeMap<Node, Option<Span>>,
}

impl Layer {
    pub fn name(&mut self, node: &Node, span: Option<Span>) -> Result<()> {
        let Some(name) = &node.name else {
            return Ok(());
        };
        if name.is_empty() || name.len() > MAX_NAME_BYTES {
            return Err(Diagnostic::error(format!(
                "a name must be 1 to {MAX_NAME_BYTES} bytes long"
            )));
        }
        if self.named.len() >= MAX_NODES && !self.named.contains_key(node) {
            return Err(Diagnostic::error(format!(
                "there may be at most {MAX_NODES} objects, brushes and other names"
            )));
        }
        self.named.entry(node.clone()).or_insert(span);
        Ok(())
    }

    /// Checks `given` and stores it. A file is taken as relative to `folder`.
    pub fn set(&mut self, key: Key, given: Value, span: Option<Span>, folder: &Path) -> Result<()> {
        let value = match key.param().accept(given)? {
            Value::File(path) => Value::File(folder.join(path)),
            value => value,
        };
        self.insert(key, Setting { value, span });
        Ok(())
    }

    pub fn insert(&mut self, key: Key, setting: Setting) {
        let off = Setting {
            value: Value::OFF,
            span: setting.span.clone(),
        };
        match key.param().name {
            // An object is made of one thing, so each of these replaces the other.
            "shape" if !setting.value.is_off() => {
                drop(self.settings.insert(key.node.key("model"), off))
            }
            "model" if !setting.value.is_off() => {
                drop(self.settings.insert(key.node.key("shape"), off))
            }
            // `all().remove()` must also reach the objects that this layer added.
            "present" if key.node.name.is_none() => self
                .settings
                .retain(|other, _| other.param().name != "present"),
            // What a sketch has claimed, and no call has set, gives way to a later call on `all()`.
            _ if key.node == Node::defaults(Group::Object) => self.settings.retain(|other, old| {
                (other.node.group, other.index) != (Group::Object, key.index) || old.span.is_some()
            }),
            _ => {}
        }
        self.settings.insert(key, setting);
    }

    /// Drops one setting of a node, or all of them.
    pub fn reset(&mut self, node: &Node, index: Option<usize>) {
        self.settings
            .retain(|key, _| key.node != *node || index.is_some_and(|index| index != key.index));
    }

    /// Sets the page and every object's style to their bare defaults, which masks lower layers.
    pub fn blank(&mut self, span: Option<Span>) {
        for (group, first) in [
            (Group::Page, "background"),
            (Group::Patch, "color"),
            (Group::Object, FIRST_OBJECT_STYLE),
        ] {
            let first = Node::defaults(group).key(first);
            self.settings
                .retain(|key, _| key.node.group != group || key.index < first.index);
            for index in first.index..group.params().len() {
                let key = Key {
                    index,
                    ..first.clone()
                };
                self.settings.insert(
                    key.clone(),
                    Setting {
                        value: key.param().default_value(),
                        span: span.clone(),
                    },
                );
            }
        }
    }

    /// Masks the sketches that scripts have made so far, and those of these names.
    pub fn hide_sketches(&mut self, drawn: &[String], span: Option<Span>) {
        let on = Node::defaults(Group::Sketch).key("on");
        self.settings
            .retain(|key, _| key.node.group != Group::Sketch || key.index != on.index);
        self.settings.insert(
            on,
            Setting {
                value: Value::OFF,
                span: span.clone(),
            },
        );
        for node in drawn.iter().map(|name| Node::named(Group::Sketch, name)) {
            let value = Value::Numbers(vec![Number::constant(0.0)]);
            self.settings.insert(
                node.key("weight"),
                Setting {
                    value,
                    span: span.clone(),
                },
            );
            self.named.entry(node).or_insert(span.clone());
        }
    }

    /// The nodes that this layer brings into being.
    pub fn defined(&self) -> impl Iterator<Item = &Node> {
        let is_made = |node: &Node| {
            ["shape", "model"]
                .iter()
                .any(|source| self.settings.contains_key(&node.key(source)))
        };
        self.named
            .keys()
            .filter(move |node| node.group != Group::Object || is_made(node))
    }
}
