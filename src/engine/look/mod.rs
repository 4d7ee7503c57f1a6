//! The look: the tree of named settings that scenes and scripts describe, and its values at a
//! moment.
//!
//! 1. `table` declares every parameter ([`Param`]), in groups such as objects, brushes and lights.
//! 2. Each source of settings fills a layer, which maps a [`SettingKey`] (a node and a parameter) to a
//!    [`Value`]. A number may be a constant, a [`Signal`] or a script's [`Closure`].
//! 3. [`Look::new`] resolves the layers to one [`Setting`] for each key. Patterns, lists, groups and
//!    the nodes of files take part in that, so a frame never matches a name.
//! 4. [`Look::read`] evaluates one node at a [`Moment`], into a plain struct: a [`Style`].

mod curve;
pub mod feeds;
mod formula;
mod glide;
mod layer;
mod levels;
mod line_kind;
mod moment;
mod names;
mod node;
mod noise;
mod object_tree;
mod operators;
mod param;
mod profiles;
mod resolve;
mod resolve_objects;
mod selector;
mod shape;
mod shots;
mod signal;
mod signal_color;
mod style;
mod table;
mod value;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use curve::{Interpolation, KeyframeCurve, KeyframedNumber};
pub use formula::{Coordinate, Formula, FormulaInputs};
pub use glide::progress;
pub use layer::{Scope, Setting, SettingKey, SettingsLayer};
pub use levels::LodTable;
pub use line_kind::LineKind;
pub use moment::{Clock, CopyIndex, Feeds, Moment, ShotPlacement, SignalContext, SignalMemory};
pub use names::{ItemSelector, ModelItem, ModelItemKind, check_names, unused_names};
pub use noise::gradient_noise;
pub use operators::{OPERATORS, Operator, TRIGGER_RISE};
pub use param::{Param, ParamKind};
pub use profiles::{MAX_ENTRIES, MAX_LISTS, MAX_OFFSET, MAX_POINTS, PointLists, Profile, Ramp};
pub use selector::matches;
pub use shape::{
    ArgumentKind, SHAPE_CALLS, Shape, ShapeArgument, ShapeCall, ShapeCode, ShapeKind, ShapeOp,
};
pub use signal::{MAX_SIZE, MAX_STEPS, MIN_SIZE, Signal, VARIABLES, stepped};
pub use signal_color::{ColorRule, SignalColor};
pub use style::{BrushTexture, Choice, ObjectShape, Style};
pub use table::*;
pub use value::{Closure, Color, Number, Value};

use crate::base::diagnostic::Result;
use node::{GroupNodes, NodeRole};
use object_tree::TreeEntryKind;
use resolve_objects::ObjectRelations;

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

    /// The script function that selects the node by name. The camera's named nodes are shots.
    pub fn call(&self) -> &'static str {
        match self.group {
            Group::Camera if self.name.is_some() => "shot",
            group => group.call(),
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
            _ if self.is_list() => {
                let members: Vec<&str> = self.members().collect();
                write!(out, "{}({members:?})", self.call())
            }
            (Some(name), _) => write!(out, "{}({name:?})", self.call()),
        }
    }
}

/// The resolved settings: the winner among the layers for every parameter of every node. A look is
/// immutable.
#[derive(Clone)]
pub struct Look {
    /// In the order of [`Group::ALL`].
    groups: Vec<GroupNodes>,
    objects: Arc<ObjectRelations>,
    /// The shots that are present, in the order in which they come into use.
    shots: Vec<shots::ShotStart>,
    /// The named things in the loaded models.
    model_items: Arc<[ModelItem]>,
    /// The settings that glide from an earlier look.
    glides: BTreeMap<SettingKey, glide::GlideState>,
}

impl Look {
    /// Resolves `layers`, given from the lowest priority (built-in style) to the highest (console).
    pub fn new(layers: &[&SettingsLayer]) -> Result<Self> {
        Self::with_model_items(layers, Arc::default())
    }

    /// Like [`Self::new`], with the things that the loaded models hold. Without those, no pattern
    /// matches a part or a patch, and no node has anything below it.
    pub fn with_model_items(layers: &[&SettingsLayer], items: Arc<[ModelItem]>) -> Result<Self> {
        resolve::resolve(layers, items)
    }

    /// A node's settings, in the order of its group's parameters.
    ///
    /// A part that no selector reaches gets its model's settings, and an undefined name gets the
    /// defaults.
    pub fn settings(&self, node: &LookNode) -> &[Setting] {
        self.group(node.group).find(node.name.as_deref()).settings()
    }

    fn group(&self, group: Group) -> &GroupNodes {
        &self.groups[group as usize]
    }

    /// Whether this node has settings of its own, and not only its model's or the defaults.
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
        node.is_some_and(|node| node.role == NodeRole::Defined)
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

    fn role_of_object(&self, name: &str) -> Option<NodeRole> {
        Some(self.group(Group::Object).get(Some(name))?.role)
    }

    /// Whether this part of a model has settings of its own, because it or a node above it is
    /// selected.
    pub fn selects_part(&self, name: &Name) -> bool {
        matches!(
            self.role_of_object(name),
            Some(NodeRole::SelectedPart | NodeRole::EnclosedPart)
        )
    }

    /// Whether this very part or node is selected, so that it may have a transform of its own.
    pub fn places_part(&self, name: &Name) -> bool {
        self.role_of_object(name) == Some(NodeRole::SelectedPart)
    }

    /// The parts and nodes of the object `name` that have settings of their own.
    pub fn selected_parts(&self, name: &Name) -> impl Iterator<Item = &Name> {
        self.objects.selected_parts.get(name).into_iter().flatten()
    }

    /// The group, object, part or node that `parent` has put `child` under.
    pub fn parent_of(&self, child: &str) -> Option<&Name> {
        self.objects.parent_of.get(child)
    }

    /// Everything that is a parent. Each comes after all those that it moves with.
    pub fn parents(&self) -> &[Name] {
        &self.objects.parents
    }

    /// The selector on which the winning value of an object's parameter was set: `all()`, a group,
    /// a model, a pattern, a list, a file's node or a part. `None` for the table's default.
    pub fn selector_of(&self, object_settings_name: &Name, param: &str) -> Option<&LookNode> {
        let node = self.group(Group::Object).find(Some(object_settings_name));
        node.selectors[Group::Object.index_of(param)?].as_ref()
    }

    /// Whether `node` is a group: a transform with no shape.
    pub fn is_group(&self, node: &LookNode) -> bool {
        let name = node.name.as_deref();
        let entry = name.and_then(|name| self.objects.tree.get(name));
        node.group == Group::Object && entry.is_some_and(|it| it.kind == TreeEntryKind::Group)
    }

    /// The settings of every node, with those of parts, patterns and lists.
    pub fn all_settings(&self) -> impl Iterator<Item = &Setting> {
        let nodes = self.groups.iter().flat_map(|group| &group.nodes);
        nodes.flat_map(|node| node.settings())
    }

    /// The setting `param` of every node of `group`, parts of models too.
    pub fn settings_of_all(
        &self,
        group: Group,
        param: &str,
    ) -> impl Iterator<Item = &Setting> + use<'_> {
        let index = LookNode::defaults(group).key(param).index;
        self.group(group)
            .nodes
            .iter()
            .map(move |node| &node.settings()[index])
    }

    /// The nodes that the layers define. Parts of models, patterns and lists are not among them.
    pub fn defined(&self) -> impl Iterator<Item = &LookNode> {
        Group::ALL
            .into_iter()
            .flat_map(|group| self.defined_in(group))
    }

    fn defined_in(&self, group: Group) -> impl Iterator<Item = &LookNode> {
        let nodes = self.group(group).nodes.iter();
        nodes
            .filter(|it| it.role == NodeRole::Defined)
            .map(|it| &it.node)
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

    /// The names of the patches in the model of `object`.
    pub fn patches_of(&self, object: &Name) -> impl Iterator<Item = &Name> {
        let items = self.model_items.iter();
        let patches =
            items.filter(move |it| it.kind == ModelItemKind::Patch && it.owner == *object);
        patches.map(|item| &item.name)
    }

    /// Every name that can be a parent or be followed.
    pub fn anchor_names(&self) -> impl Iterator<Item = &Name> {
        let entries = self.objects.tree.entries.iter();
        let existing = entries.filter(|entry| entry.kind != TreeEntryKind::Missing);
        existing.map(|entry| &entry.name)
    }

    /// Every name that the group's script function can select, such as `"ink"` in `brush("ink")`.
    pub fn names(&self, group: Group) -> BTreeSet<&Name> {
        match group {
            Group::Patch => self.item_names(ModelItemKind::Patch),
            Group::Object => {
                let entries = self.objects.tree.entries.iter();
                let selectable = entries.filter(|entry| entry.is_selectable());
                selectable.map(|entry| &entry.name).collect()
            }
            _ => self.defined_names(group).collect(),
        }
    }
}
