//! The look: the tree of named settings that scenes and scripts describe, and its values at a
//! moment.
//!
//! 1. `table` declares every parameter ([`Param`]), in groups such as objects, brushes and lights.
//! 2. Each source of settings fills a layer, which maps a [`SettingKey`] (a node and a parameter) to a
//!    [`Value`]. A number may be a constant, a [`Signal`] or a script's [`Closure`].
//! 3. [`Look::new`] resolves the layers to one [`Setting`] for each key.
//! 4. [`Look::read`] evaluates one node at a [`Moment`], into a plain struct: a [`Style`].

mod curve;
pub mod feeds;
mod glide;
mod layer;
mod levels;
mod line_kind;
mod moment;
mod names;
mod node;
mod operators;
mod param;
mod profiles;
mod resolve;
mod signal;
mod style;
mod table;
mod value;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use curve::{Interpolation, KeyframeCurve, KeyframedNumber};
pub use glide::progress;
pub use layer::{Scope, Setting, SettingKey, SettingsLayer};
pub use levels::LodTable;
pub use line_kind::LineKind;
pub use moment::{Clock, CopyIndex, Feeds, Moment, ShotPlacement, SignalContext, SignalMemory};
pub use names::{ItemSelector, ModelItem, ModelItemKind, check_names, unused_names};
pub use operators::{OPERATORS, Operator, TRIGGER_RISE};
pub use param::{Param, ParamKind};
pub use profiles::{MAX_ENTRIES, MAX_LISTS, MAX_OFFSET, MAX_POINTS, PointLists, Profile, Ramp};
pub use signal::{MAX_SIZE, MAX_STEPS, MIN_SIZE, Signal, VARIABLES, stepped};
pub use style::{BrushTexture, Choice, Style};
pub use table::*;
pub use value::{Closure, Color, Number, Value};

use crate::base::diagnostic::Result;
use node::GroupNodes;

/// The name of a node, a feed or an item in a model. It is cheap to clone.
pub type Name = Arc<str>;

/// Something that has settings, such as one brush or one object. The node with no name holds its
/// group's defaults.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LookNode {
    pub group: Group,
    pub name: Option<Name>,
}

impl LookNode {
    pub fn defaults(group: Group) -> Self {
        Self { group, name: None }
    }

    pub fn named(group: Group, name: &str) -> Self {
        Self {
            group,
            name: Some(name.into()),
        }
    }

    /// The key of each of the group's parameters, in the table's order.
    pub fn keys(&self) -> impl Iterator<Item = SettingKey> {
        (0..self.group.params().len()).map(|index| self.key_at(index))
    }

    /// The key of the parameter at `index` in the node's group.
    fn key_at(&self, index: usize) -> SettingKey {
        SettingKey {
            node: self.clone(),
            index,
        }
    }

    /// The key of the parameter with this name. Panics if the group has no such parameter.
    pub fn key(&self, param: &str) -> SettingKey {
        let index = self
            .group
            .index_of(param)
            .expect("the table declares this parameter");
        self.key_at(index)
    }
}

/// The models that an object could be a part of: each prefix of its name that ends before a slash,
/// the longest first. The nodes of other groups have none.
fn possible_models(group: Group, name: Option<&str>) -> impl Iterator<Item = &str> {
    let name = match name {
        Some(name) if group == Group::Object => name,
        _ => "",
    };
    name.rmatch_indices('/').map(move |(end, _)| &name[..end])
}

/// Writes the script call that selects the node.
impl std::fmt::Display for LookNode {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (&self.name, self.group) {
            (None, Group::Object) => write!(out, "all()"),
            (None, group) => write!(out, "{}()", group.call()),
            (Some(name), group) => write!(out, "{}({name:?})", group.call()),
        }
    }
}

/// The resolved settings: the winner among the layers for every parameter of every node. A look is
/// immutable.
#[derive(Clone)]
pub struct Look {
    /// In the order of [`Group::ALL`].
    groups: Vec<GroupNodes>,
    /// For each part that a layer names, such as `car/wheel`, the node of its model: `car`.
    model_of_part: BTreeMap<LookNode, LookNode>,
    /// The named things in the loaded models.
    model_items: Vec<ModelItem>,
    /// The settings that glide from an earlier look.
    glides: BTreeMap<SettingKey, glide::GlideState>,
}

impl Look {
    /// Resolves `layers`, given from the lowest priority (built-in style) to the highest (console).
    pub fn new(layers: &[&SettingsLayer]) -> Result<Self> {
        resolve::resolve(layers)
    }

    /// This look, with the parts, patches, clips, cameras and lights found in the loaded models.
    pub fn with_model_items(self, model_items: Vec<ModelItem>) -> Self {
        Self {
            model_items,
            ..self
        }
    }

    /// A node's settings, in the order of its group's parameters.
    ///
    /// A part that no layer names gets its model's settings, and an undefined name gets the
    /// defaults.
    pub fn settings(&self, node: &LookNode) -> &[Setting] {
        self.group(node.group).find(node.name.as_deref()).settings()
    }

    fn group(&self, group: Group) -> &GroupNodes {
        &self.groups[group as usize]
    }

    /// Whether a layer defines or names exactly this node.
    fn has(&self, node: &LookNode) -> bool {
        self.group(node.group).get(node.name.as_deref()).is_some()
    }

    pub fn setting(&self, key: &SettingKey) -> &Setting {
        &self.settings(&key.node)[key.index]
    }

    /// Evaluates all the settings of a node at `moment`. With no `name`, it reads the group's
    /// defaults.
    pub fn read<S: Style>(&self, name: Option<&Name>, moment: Moment) -> S {
        self.read_shared::<S>(name, moment).into_owned()
    }

    /// Like [`Self::read`], but makes no copy if all the node's settings are constants.
    pub fn read_shared<S: Style>(&self, name: Option<&Name>, moment: Moment) -> Cow<'_, S> {
        let name = name.map(|name| &**name);
        let node = self.group(S::GROUP).find(name);
        node.read(name.unwrap_or_default(), moment)
    }

    /// Whether a layer defines this name in `group`.
    pub fn defines(&self, group: Group, name: &str) -> bool {
        let node = self.group(group).get(Some(name));
        node.is_some_and(|node| !node.is_part)
    }

    /// Evaluates one setting alone, so that the feeds of the node's other settings are not marked
    /// as read.
    pub fn read_one<T: style::FromValue>(&self, key: &SettingKey, moment: Moment) -> T {
        let name = key.node.name.as_deref().unwrap_or_default();
        let moment = moment
            .within(key.node.group as usize)
            .within_name(name)
            .within(key.index);
        T::read(self.setting(key), key.param(), moment)
    }

    /// Whether a layer names this part of a model, so that it has settings of its own.
    pub fn selects_part(&self, name: &Name) -> bool {
        let node = self.group(Group::Object).get(Some(name));
        node.is_some_and(|node| node.is_part)
    }

    /// The parts of the object `name` that a layer names.
    pub fn selected_parts(&self, name: &Name) -> impl Iterator<Item = &Name> {
        let parts = self
            .model_of_part
            .iter()
            .filter(|(_, model)| model.name.as_ref() == Some(name));
        parts.filter_map(|(part, _)| part.name.as_ref())
    }

    /// The nodes that the layers define. Parts of models are not among them.
    pub fn defined(&self) -> impl Iterator<Item = &LookNode> {
        Group::ALL
            .into_iter()
            .flat_map(|group| self.defined_in(group))
    }

    fn defined_in(&self, group: Group) -> impl Iterator<Item = &LookNode> {
        let nodes = self.group(group).nodes.iter();
        nodes.filter(|it| !it.is_part).map(|it| &it.node)
    }

    pub fn defined_names(&self, group: Group) -> impl Iterator<Item = &Name> {
        self.defined_in(group).filter_map(|node| node.name.as_ref())
    }

    /// The names of the things of one kind in the loaded models.
    pub fn item_names(&self, kind: ModelItemKind) -> BTreeSet<&Name> {
        self.model_items
            .iter()
            .filter(|item| item.kind == kind)
            .map(|item| &item.name)
            .collect()
    }

    /// Every name that the group's script function can select, such as `"ink"` in `brush("ink")`.
    pub fn names(&self, group: Group) -> BTreeSet<&Name> {
        match group {
            Group::Patch => self.item_names(ModelItemKind::Patch),
            Group::Object => self
                .defined_names(group)
                .chain(self.item_names(ModelItemKind::Part))
                .collect(),
            _ => self.defined_names(group).collect(),
        }
    }
}
