//! The tree of named settings that scenes and scripts describe, and its values at a moment.

mod layer;
mod param;
mod resolve;
mod signal;
mod table;
mod value;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use layer::{Key, Layer, Setting};
pub use param::{Kind, Param, Style};
pub use signal::{Clock, OPERATORS, Operator, Signal};
pub use table::*;
pub use value::{Closure, Color, Moment, Number, Value};

use crate::diagnostic::Result;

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
        Self { group, name: Some(name.into()) }
    }

    /// The key of a parameter that the table is known to have.
    pub fn key(&self, param: &str) -> Key {
        let index = self.group.index_of(param).expect("the table declares this parameter");
        Key { node: self.clone(), index }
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
pub struct Look {
    nodes: BTreeMap<Node, Vec<Setting>>,
}

impl Look {
    /// `layers` run from the built-in style up to the console.
    pub fn new(layers: &[&Layer]) -> Result<Self> {
        Ok(Self { nodes: resolve::resolve(layers)? })
    }

    /// A name that nothing defines any more reads as the defaults.
    pub fn settings(&self, node: &Node) -> &[Setting] {
        self.nodes.get(node).unwrap_or_else(|| &self.nodes[&Node::defaults(node.group)])
    }

    pub fn setting(&self, key: &Key) -> &Setting {
        &self.settings(&key.node)[key.index]
    }

    pub fn read<S: Style>(&self, name: Option<&Name>, moment: Moment) -> S {
        S::read(self.settings(&Node { group: S::GROUP, name: name.cloned() }), moment)
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.nodes.keys()
    }

    pub fn names(&self, group: Group) -> impl Iterator<Item = &Name> {
        self.nodes().filter(move |node| node.group == group).filter_map(|node| node.name.as_ref())
    }
}

pub use resolve::{check_names, unused_names};
