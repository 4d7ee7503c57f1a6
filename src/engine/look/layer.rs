//! The settings from one origin: the built-in style, the scene, the scripts or the console.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{
    FIRST_OBJECT_STYLE, FIRST_PART_SETTING, FIRST_TRANSFORM_SETTING, Group, LookNode, Number,
    Param, Value,
};
use crate::base::diagnostic::{Diagnostic, Result, Span};

/// The most nodes in one layer, objects and brushes together.
const MAX_NODES: usize = 2000;
const MAX_NAME_BYTES: usize = 255;

/// One parameter of one node.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SettingKey {
    pub node: LookNode,
    /// The parameter's index in its group.
    pub index: usize,
}

/// How a setting of a model reaches its parts.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// Only the whole model has the setting.
    Model,
    /// The setting of a model or a node moves all its parts as one, and a part's own applies too.
    Transform,
    /// A part inherits the setting of its nodes, its model and its groups, unless it has its own.
    Inherited,
}

impl SettingKey {
    pub fn scope(&self) -> Scope {
        if self.node.group != Group::Object {
            return Scope::Inherited;
        }
        let is_before = |param: &str| {
            Group::Object
                .index_of(param)
                .is_some_and(|index| self.index < index)
        };
        if is_before(FIRST_PART_SETTING) {
            Scope::Model
        } else if !is_before(FIRST_TRANSFORM_SETTING) && is_before(FIRST_OBJECT_STYLE) {
            Scope::Transform
        } else {
            Scope::Inherited
        }
    }

    pub fn param(&self) -> &'static Param {
        &self.node.group.params()[self.index]
    }
}

/// A value, and where it came from.
#[derive(Clone)]
pub struct Setting {
    pub value: Value,
    /// The source text that set the value.
    pub span: Option<Span>,
}

impl Setting {
    /// Whether both settings come from the very same call, and not only from equal text.
    pub fn is_same_call(&self, other: &Self) -> bool {
        let call = |setting: &Self| {
            let span = setting.span.as_ref()?;
            Some((std::sync::Arc::as_ptr(&span.source), span.bytes.start))
        };
        call(self) == call(other) && self.value.to_string() == other.value.to_string()
    }
}

/// The settings from one source. A higher layer overrides a lower one.
#[derive(Clone, Default)]
pub struct SettingsLayer {
    pub settings: BTreeMap<SettingKey, Setting>,
    /// Every node that was named, and where it first was. Naming a node defines it, unless it is an
    /// object.
    pub named: BTreeMap<LookNode, Option<Span>>,
    /// The nodes that were named by settings which [`Self::blank`] has since dropped. They are no mistakes.
    pub(super) blanked_references: BTreeSet<LookNode>,
    /// The number of the call that made each setting, which decides among equally specific
    /// selectors.
    call_numbers: BTreeMap<SettingKey, u64>,
    call_count: u64,
}

impl SettingsLayer {
    /// Records that `node` was named at `span`, and checks the limits on names.
    pub fn record_name(&mut self, node: &LookNode, span: Option<Span>) -> Result<()> {
        if node.name.is_none() {
            return Ok(());
        }
        let is_valid = |name: &str| (1..=MAX_NAME_BYTES).contains(&name.len());
        if !node.members().all(is_valid) {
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
    pub fn set(
        &mut self,
        key: SettingKey,
        given: Value,
        span: Option<Span>,
        folder: &Path,
    ) -> Result<()> {
        let value = match key.param().accept(given)? {
            Value::File(path) => Value::File(folder.join(path)),
            Value::Shape(shape) => Value::Shape(shape.in_folder(folder)),
            value => value,
        };
        self.insert(key, Setting { value, span });
        Ok(())
    }

    /// Stores a setting that is already checked, and clears those in this layer that it supersedes.
    pub fn insert(&mut self, key: SettingKey, setting: Setting) {
        let off = Setting {
            value: Value::OFF,
            span: setting.span.clone(),
        };
        match key.param().name {
            // An object is made of one thing, so each of these replaces the other.
            "shape" if !setting.value.is_off() => {
                self.settings.insert(key.node.key("model"), off);
            }
            "model" if !setting.value.is_off() => {
                self.settings.insert(key.node.key("shape"), off);
            }
            // `all().remove()` must also reach the objects that this layer added.
            "present" if key.node.name.is_none() => self
                .settings
                .retain(|other, _| other.node.group != key.node.group || other.index != key.index),
            // What a sketch has claimed, and no call has set, gives way to a later call on `all()`.
            _ if key.node == LookNode::defaults(Group::Object) => {
                self.settings.retain(|other, old| {
                    let is_same_param =
                        other.node.group == Group::Object && other.index == key.index;
                    !is_same_param || old.span.is_some()
                })
            }
            _ => {}
        }
        self.call_count += 1;
        self.call_numbers.insert(key.clone(), self.call_count);
        self.settings.insert(key, setting);
    }

    /// The place of a setting's call among those of this layer. It is 0 if no call made it.
    pub(super) fn order_of(&self, key: &SettingKey) -> u64 {
        self.call_numbers.get(key).copied().unwrap_or(0)
    }

    /// Takes over the names and the settings of `later`, as if its calls came after this layer's.
    pub fn append(&mut self, later: Self) {
        for (key, number) in later.call_numbers {
            self.call_numbers.insert(key, self.call_count + number);
        }
        self.call_count += later.call_count;
        self.settings.extend(later.settings);
        self.named.extend(later.named);
        self.blanked_references.extend(later.blanked_references);
    }

    /// Drops one setting of a node, or all of them. In the latter case a group stays a group.
    pub fn reset(&mut self, node: &LookNode, index: Option<usize>) {
        let is_dropped = |key: &SettingKey| {
            key.node == *node
                && index.map_or(key.param().name != "group", |index| index == key.index)
        };
        self.settings.retain(|key, _| !is_dropped(key));
    }

    /// Sets the page and every object's style to their bare defaults, which masks lower layers. With
    /// `keeps_colors`, the colours that objects and patches were given stay.
    pub fn blank(&mut self, span: Option<Span>, keeps_colors: bool) {
        let is_kept = |key: &SettingKey| keeps_colors && key.param().name == "color";
        // A colour that an earlier style gave to everything belongs to that style.
        let is_of_style = |setting: &Setting| {
            setting
                .span
                .as_ref()
                .is_some_and(|span| matches!(span.text(), "blank" | "preset"))
        };
        let first_blanked = [
            (Group::Page, "background"),
            (Group::Patch, "color"),
            (Group::Object, FIRST_OBJECT_STYLE),
        ];
        for (group, first_param) in first_blanked {
            let defaults = LookNode::defaults(group);
            let first = defaults.key(first_param).index;
            let is_dropped = |key: &SettingKey, setting: &mut Setting| {
                key.node.group == group
                    && key.index >= first
                    && (!is_kept(key) || is_of_style(setting))
            };
            for (key, setting) in self.settings.extract_if(.., is_dropped) {
                let nodes = super::names::referenced_nodes(key.param(), &setting.value);
                self.blanked_references.extend(nodes);
            }
            for key in defaults.keys().skip(first).filter(|key| !is_kept(key)) {
                let value = key.param().default_value();
                self.store(key, value, &span);
            }
        }
    }

    /// Masks the sketches that scripts have made so far, and those of these names.
    pub fn hide_sketches(&mut self, drawn: &[String], span: Option<Span>) {
        let on = LookNode::defaults(Group::Sketch).key("on");
        self.settings
            .retain(|key, _| key.node.group != Group::Sketch || key.index != on.index);
        self.store(on, Value::OFF, &span);
        for node in drawn
            .iter()
            .map(|name| LookNode::named(Group::Sketch, name))
        {
            let zero = Value::Numbers(vec![Number::constant(0.0)]);
            self.store(node.key("weight"), zero, &span);
            self.named.entry(node).or_insert(span.clone());
        }
    }

    /// Stores a value with none of the side effects of [`Self::insert`].
    fn store(&mut self, key: SettingKey, value: Value, span: &Option<Span>) {
        let span = span.clone();
        self.settings.insert(key, Setting { value, span });
    }

    /// The nodes that this layer defines. An object is defined by a `shape` or a `model`.
    pub fn defined(&self) -> impl Iterator<Item = &LookNode> {
        let has_geometry = |node: &LookNode| {
            !node.is_list()
                && ["shape", "model"]
                    .iter()
                    .any(|source| self.settings.contains_key(&node.key(source)))
        };
        self.named
            .keys()
            .filter(move |node| node.group != Group::Object || has_geometry(node))
    }
}
