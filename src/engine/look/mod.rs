//! The tree of named settings that scenes and scripts describe, and its values at a moment.

mod curve;
pub mod feeds;
mod glide;
mod layer;
mod levels;
mod line_kind;
mod moment;
mod names;
mod operators;
mod param;
mod profiles;
mod resolve;
mod signal;
mod style;
mod table;
mod value;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use curve::{Curve, Interpolation, Keys};
pub use glide::progress;
pub use layer::{Key, Layer, Scope, Setting};
pub use levels::Levels;
pub use line_kind::LineKind;
pub use moment::{Clock, Feeds, Instance, Moment, SignalContext, SignalMemory};
pub use names::{Content, ModelItem, Pick, check_names, unused_names};
pub use operators::{JUMP, OPERATORS, Operator};
pub use param::{Kind, Param};
pub use profiles::{LARGEST_OFFSET, Lists, MAX_ENTRIES, MAX_LISTS, MAX_POINTS, Profile, Ramp};
pub use signal::{MAX_STEPS, Signal, VARIABLES, stepped};
pub use style::{Choice, Style, Texture};
pub use table::*;
pub use value::{Closure, Color, Number, Value};

use crate::base::diagnostic::Result;

pub type Name = Arc<str>;

/// A branch of the tree, such as one brush. With no name it holds the group's defaults.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node {
    pub group: Group,
    pub name: Option<Name>,
}

impl Node {
    pub fn defaults(group: Group) -> Self {
        Self { group, name: None }
    }

    pub fn named(group: Group, name: &str) -> Self {
        Self {
            group,
            name: Some(name.into()),
        }
    }

    /// The models that an object's name could make it a part of: all that comes before a slash.
    fn possible_owners(&self) -> impl Iterator<Item = Self> {
        let name = self
            .name
            .as_deref()
            .filter(|_| self.group == Group::Object)
            .unwrap_or_default();
        name.rmatch_indices('/')
            .map(|(end, _)| Self::named(Group::Object, &name[..end]))
    }

    /// One for each of its group's parameters, in the table's order.
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        (0..self.group.params().len()).map(|index| Key {
            node: self.clone(),
            index,
        })
    }

    /// The key of a parameter that the table is known to have.
    pub fn key(&self, param: &str) -> Key {
        let index = self
            .group
            .index_of(param)
            .expect("the table declares this parameter");
        Key {
            node: self.clone(),
            index,
        }
    }
}

/// The call that selects the node.
impl std::fmt::Display for Node {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (&self.name, self.group) {
            (None, Group::Object) => write!(out, "all()"),
            (None, group) => write!(out, "{}()", group.call()),
            (Some(name), group) => write!(out, "{}({name:?})", group.call()),
        }
    }
}

/// What wins among the layers, for every parameter of every node. It never changes.
#[derive(Clone)]
pub struct Look {
    nodes: BTreeMap<Node, Vec<Setting>>,
    /// For each part of a model that a layer names, that model.
    owners: BTreeMap<Node, Node>,
    offers: Vec<ModelItem>,
    glides: BTreeMap<Key, glide::Gliding>,
}

impl Look {
    /// `layers` run from the built-in style up to the console.
    pub fn new(layers: &[&Layer]) -> Result<Self> {
        resolve::resolve(layers)
    }

    /// Adds the names that the models turned out to hold.
    pub fn offering(self, offers: Vec<ModelItem>) -> Self {
        Self { offers, ..self }
    }

    /// A part that no layer names reads as its model, and a name that nothing defines any more as
    /// the defaults.
    pub fn settings(&self, node: &Node) -> &[Setting] {
        let of_owner = || {
            node.possible_owners()
                .find_map(|owner| self.nodes.get(&owner))
        };
        self.nodes
            .get(node)
            .or_else(of_owner)
            .unwrap_or_else(|| &self.nodes[&Node::defaults(node.group)])
    }

    pub fn setting(&self, key: &Key) -> &Setting {
        &self.settings(&key.node)[key.index]
    }

    pub fn read<S: Style>(&self, name: Option<&Name>, moment: Moment) -> S {
        let moment = moment
            .within(S::GROUP as usize)
            .within_name(name.map_or("", |name| name));
        S::read(
            self.settings(&Node {
                group: S::GROUP,
                name: name.cloned(),
            }),
            moment,
        )
    }

    /// One setting alone, which leaves the others' feeds unasked.
    pub fn read_one<T: style::FromValue>(&self, key: &Key, moment: Moment) -> T {
        let name = key.node.name.as_deref().unwrap_or_default();
        T::read(
            self.setting(key),
            key.param(),
            moment
                .within(key.node.group as usize)
                .within_name(name)
                .within(key.index),
        )
    }

    /// Whether a layer names this part of a model, so that it has settings of its own.
    pub fn selects_part(&self, name: &Name) -> bool {
        self.owners.contains_key(&Node {
            group: Group::Object,
            name: Some(name.clone()),
        })
    }

    /// The parts of the object `name` that a layer names.
    pub fn selected_parts(&self, name: &Name) -> impl Iterator<Item = &Name> {
        let parts = self
            .owners
            .iter()
            .filter(|(_, owner)| owner.name.as_ref() == Some(name));
        parts.filter_map(|(part, _)| part.name.as_ref())
    }

    /// The nodes that the layers bring into being.
    pub fn defined(&self) -> impl Iterator<Item = &Node> {
        self.nodes
            .keys()
            .filter(|node| !self.owners.contains_key(node))
    }

    pub fn defined_names(&self, group: Group) -> impl Iterator<Item = &Name> {
        self.defined()
            .filter(move |node| node.group == group)
            .filter_map(|node| node.name.as_ref())
    }

    pub fn offered(&self, content: Content) -> BTreeSet<&Name> {
        self.offers
            .iter()
            .filter(|offer| offer.content == content)
            .map(|offer| &offer.name)
            .collect()
    }

    /// Every name that the group's call can select.
    pub fn names(&self, group: Group) -> BTreeSet<&Name> {
        match group {
            Group::Patch => self.offered(Content::Patch),
            Group::Object => self
                .defined_names(group)
                .chain(self.offered(Content::Part))
                .collect(),
            _ => self.defined_names(group).collect(),
        }
    }
}
