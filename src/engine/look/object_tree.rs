//! Everything that `object(...)` can name: models, groups, and the nodes and parts in the models'
//! files.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::selector::{has_wildcards, matches};
use super::{Group, LookNode, ModelItem, ModelItemKind, Name};

#[derive(Clone, Copy, PartialEq)]
pub enum TreeEntryKind {
    /// A model from a file, or a generated shape.
    Model,
    Group,
    /// A part, or a file's node that has a part below it.
    Branch,
    /// A file's node with no part below it, such as most joints. It can only be a parent.
    BareNode,
    /// A name within a model that a layer uses and no loaded file has. It is taken for a part,
    /// since the model may have yet to load.
    Missing,
}

/// One thing in the [`ObjectTree`].
pub struct TreeEntry {
    pub name: Name,
    pub kind: TreeEntryKind,
    /// The node or the model that holds it. Models and groups have none.
    pub above: Option<usize>,
    /// The model that it is in, or else its own index.
    pub root: usize,
}

impl TreeEntry {
    pub fn is_selectable(&self) -> bool {
        !matches!(self.kind, TreeEntryKind::BareNode | TreeEntryKind::Missing)
    }
}

/// The objects and what their files hold. The links that `parent` makes are not part of it.
#[derive(Default)]
pub struct ObjectTree {
    /// Each comes after the one that it is below.
    pub entries: Vec<TreeEntry>,
    indices: HashMap<Name, usize>,
}

impl ObjectTree {
    /// `named` are the object nodes that the layers name, whatever they stand for.
    pub fn new(
        models: &BTreeSet<&Name>,
        groups: &BTreeSet<&Name>,
        items: &[ModelItem],
        named: &[&LookNode],
    ) -> Self {
        let mut tree = Self::default();
        for &name in models {
            tree.push(name.clone(), TreeEntryKind::Model, None);
        }
        for &name in groups {
            tree.push(name.clone(), TreeEntryKind::Group, None);
        }
        tree.add_items(items);
        for node in named {
            if let Some(name) = &node.name
                && !node.is_list()
                && !has_wildcards(name)
                && tree.index_of(name).is_none()
                && let Some(model) = tree.model_before_slash(name)
            {
                tree.push(name.clone(), TreeEntryKind::Missing, Some(model));
            }
        }
        tree
    }

    fn push(&mut self, name: Name, kind: TreeEntryKind, above: Option<usize>) {
        let index = self.entries.len();
        let root = above.map_or(index, |above| self.entries[above].root);
        self.indices.entry(name.clone()).or_insert(index);
        self.entries.push(TreeEntry {
            name,
            kind,
            above,
            root,
        });
    }

    fn add_items(&mut self, items: &[ModelItem]) {
        let root_count = self.entries.len();
        for item in items {
            let kind = match item.kind {
                ModelItemKind::Part => TreeEntryKind::Branch,
                ModelItemKind::Node => TreeEntryKind::BareNode,
                _ => continue,
            };
            let Some(model) = self.index_of(&item.owner) else {
                continue;
            };
            // As in the scene, an item gets a prime if a separate object has its name.
            let unique = |name: &Name| match self.index_of(name) {
                Some(index) if index < root_count => Name::from(format!("{name}'")),
                _ => name.clone(),
            };
            let above = item.above.as_ref().map(unique);
            let above = above.and_then(|name| self.index_of(&name));
            let name = unique(&item.name);
            self.push(name, kind, above.or(Some(model)));
        }
        for index in (root_count..self.entries.len()).rev() {
            if self.entries[index].kind == TreeEntryKind::Branch
                && let Some(above) = self.entries[index].above
                && above >= root_count
            {
                self.entries[above].kind = TreeEntryKind::Branch;
            }
        }
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.indices.get(name).copied()
    }

    pub fn get(&self, name: &str) -> Option<&TreeEntry> {
        Some(&self.entries[self.index_of(name)?])
    }

    /// The model that `name` would be in, going by its slashes alone.
    pub fn model_before_slash(&self, name: &str) -> Option<usize> {
        super::possible_models(Group::Object, Some(name))
            .filter_map(|model| self.index_of(model))
            .find(|&index| self.entries[index].kind == TreeEntryKind::Model)
    }

    /// The entries that a name or a pattern selects. An exact name is never read as a pattern, and
    /// a pattern matches no group.
    pub fn select(&self, member: &str) -> Vec<usize> {
        match self.index_of(member) {
            Some(index) if self.entries[index].is_selectable() => vec![index],
            None if has_wildcards(member) => {
                let is_match = |&index: &usize| {
                    let entry = &self.entries[index];
                    matches!(entry.kind, TreeEntryKind::Model | TreeEntryKind::Branch)
                        && matches(member, &entry.name)
                };
                (0..self.entries.len()).filter(is_match).collect()
            }
            _ => Vec::new(),
        }
    }
}
