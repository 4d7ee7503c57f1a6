//! Resolves the settings of objects, which many selectors can reach.
//!
//! The highest layer wins. Within a layer the order is, from the most specific:
//!
//! 1. The name of the part or node itself.
//! 2. The nodes above it, the deepest first, and the patterns and lists that select it or one of
//!    those nodes. Among those the later call wins.
//! 3. The name of its model, and then the patterns and lists that select the whole model.
//! 4. Its groups, the nearest first.
//! 5. `all()`.
//!
//! Parts that the same selectors reach share one resolved node, so the cost follows the number of
//! selectors and not that of parts.

use std::collections::BTreeSet;
use std::iter::successors;

use foldhash::HashMap;

use super::node::{GroupNodes, NodeRole, ResolvedNode};
use super::object_tree::{ObjectTree, TreeEntryKind};
use super::resolve::{Winner, higher, later, topmost};
use super::{Group, LookNode, ModelItem, Name, Scope, SettingsLayer};
use crate::base::diagnostic::{Diagnostic, Result};

/// The longest chain of parents.
const MAX_PARENT_DEPTH: usize = 64;

/// How the objects of a look stand to each other.
pub struct ObjectRelations {
    pub tree: ObjectTree,
    /// For each model, its parts and nodes that a selector reaches from within the model.
    pub selected_parts: HashMap<Name, Vec<Name>>,
    /// The parent of each thing that has one.
    pub parent_of: HashMap<Name, Name>,
    /// Every parent, after all those that it moves with.
    pub parents: Vec<Name>,
}

/// The selectors that select one entry of the tree directly, as indices of named nodes.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct DirectSelectors {
    exact: Option<usize>,
    /// The patterns and lists that select it, and nothing above it.
    matching: Vec<usize>,
}

impl DirectSelectors {
    fn is_empty(&self) -> bool {
        self.exact.is_none() && self.matching.is_empty()
    }
}

/// Resolves the nodes of [`Group::Object`].
pub fn resolve(
    layers: &[&SettingsLayer],
    items: &[ModelItem],
) -> Result<(GroupNodes, ObjectRelations)> {
    let named = layers.iter().flat_map(|layer| layer.named.keys());
    let named: BTreeSet<&LookNode> = named.filter(|it| it.group == Group::Object).collect();
    let named: Vec<&LookNode> = named.into_iter().collect();
    let tree = build_tree(layers, items, &named)?;

    let mut resolver = ObjectResolver::new(layers, &named, &tree);
    resolver.link_parents();
    let parents = resolver.parents_in_order()?;
    let mut parent_of = HashMap::default();
    for (entry, parent) in tree.entries.iter().zip(&resolver.parents) {
        if let Some(parent) = *parent {
            parent_of.insert(entry.name.clone(), tree.entries[parent].name.clone());
        }
    }
    let (nodes, selected_parts) = resolver.resolve_all(&named);
    let relations = ObjectRelations {
        tree,
        selected_parts,
        parent_of,
        parents,
    };
    Ok((nodes, relations))
}

fn build_tree(
    layers: &[&SettingsLayer],
    items: &[ModelItem],
    named: &[&LookNode],
) -> Result<ObjectTree> {
    let defined = layers.iter().flat_map(|layer| layer.defined());
    let models: BTreeSet<&Name> = defined
        .filter(|node| node.group == Group::Object)
        .filter_map(|node| node.name.as_ref())
        .collect();
    let mut groups = BTreeSet::new();
    for node in named.iter().filter(|node| !node.is_list()) {
        if let Some(name) = &node.name
            && let Some(call) = topmost(layers, &node.key("group"))
            && !call.setting.value.is_off()
        {
            if models.contains(name) {
                let error = Diagnostic::error(format!("{name:?} names both an object and a group"))
                    .hint("give the group a name of its own, and use .parent(name) to fill it");
                return Err(error.or_at(call.setting.span.as_ref()));
            }
            groups.insert(name);
        }
    }
    Ok(ObjectTree::new(&models, &groups, items, named))
}

/// The lists that are indexed by entry have the order of [`ObjectTree::entries`].
struct ObjectResolver<'a> {
    tree: &'a ObjectTree,
    /// The setting of each parameter on `all()`.
    on_all: Vec<Winner<'a>>,
    /// For each named node, the setting of each parameter on that very node.
    on_named: Vec<Vec<Winner<'a>>>,
    scopes: Vec<Scope>,
    present_index: usize,
    parent_index: usize,
    group_index: usize,
    /// By entry.
    direct: Vec<DirectSelectors>,
    /// By entry: the nearest node above it that has direct selectors.
    selected_above: Vec<Option<usize>>,
    /// By entry: its own parent.
    parents: Vec<Option<usize>>,
    /// By entry: the parent that it moves with, which is its own or that of what holds it.
    carriers: Vec<Option<usize>>,
}

impl<'a> ObjectResolver<'a> {
    fn new(layers: &[&'a SettingsLayer], named: &[&LookNode], tree: &'a ObjectTree) -> Self {
        let all = LookNode::defaults(Group::Object);
        let calls_on = |node: &LookNode| -> Vec<Winner<'a>> {
            node.keys().map(|key| topmost(layers, &key)).collect()
        };
        let mut resolver = Self {
            tree,
            on_all: calls_on(&all),
            on_named: named.iter().map(|node| calls_on(node)).collect(),
            scopes: all.keys().map(|key| key.scope()).collect(),
            present_index: all.key("present").index,
            parent_index: all.key("parent").index,
            group_index: all.key("group").index,
            direct: vec![DirectSelectors::default(); tree.entries.len()],
            selected_above: Vec::new(),
            parents: Vec::new(),
            carriers: Vec::new(),
        };
        resolver.match_selectors(named);
        resolver.keep_topmost_matches();
        resolver
    }

    fn match_selectors(&mut self, named: &[&LookNode]) {
        for (index, node) in named.iter().enumerate() {
            let name = node.name.as_deref().unwrap_or_default();
            if let Some(entry) = self.tree.index_of(name) {
                self.direct[entry].exact = Some(index);
                continue;
            }
            for entry in node.members().flat_map(|member| self.tree.select(member)) {
                let matching = &mut self.direct[entry].matching;
                if matching.last() != Some(&index) {
                    matching.push(index);
                }
            }
        }
    }

    /// Drops each match below another of the same selector, which would apply a transform twice.
    fn keep_topmost_matches(&mut self) {
        for (index, entry) in self.tree.entries.iter().enumerate() {
            let selected_above = entry.above.and_then(|above| {
                let is_selected_node = above != entry.root && !self.direct[above].is_empty();
                if is_selected_node {
                    Some(above)
                } else {
                    self.selected_above[above]
                }
            });
            self.selected_above.push(selected_above);
            if entry.above.is_none() {
                continue;
            }
            let mut matching = std::mem::take(&mut self.direct[index].matching);
            matching.retain(|selector| {
                let mut holders = self.selected_nodes_above(index).chain([entry.root]);
                holders.all(|above| self.direct[above].matching.binary_search(selector).is_err())
            });
            self.direct[index].matching = matching;
        }
    }

    /// The nodes above `entry` that have direct selectors, the deepest first.
    fn selected_nodes_above(&self, entry: usize) -> impl Iterator<Item = usize> {
        successors(self.selected_above[entry], |&node| {
            self.selected_above[node]
        })
    }

    /// Fills in `parents` and `carriers`. A name that nothing has gives no parent, and is reported
    /// with the other unknown names.
    fn link_parents(&mut self) {
        for (index, entry) in self.tree.entries.iter().enumerate() {
            let call = self.own(index, self.parent_index);
            let name = call.and_then(|call| call.setting.value.text());
            // The joints of a model that is not loaded are not known, so the model stands in.
            let parent = name.and_then(|name| {
                let exact = self.tree.index_of(name);
                exact.or_else(|| self.tree.model_before_slash(name))
            });
            let carrier = parent.or_else(|| self.carriers[entry.above?]);
            self.parents.push(parent);
            self.carriers.push(carrier);
        }
    }

    /// The value of [`ObjectRelations::parents`]. It fails on a cycle.
    fn parents_in_order(&self) -> Result<Vec<Name>> {
        let parents: BTreeSet<usize> = self.parents.iter().flatten().copied().collect();
        let mut by_depth = Vec::new();
        for parent in parents {
            let mut chain = vec![parent];
            for carrier in self.carriers_of(parent) {
                if let Some(first) = chain.iter().position(|&known| known == carrier) {
                    return Err(self.cycle_error(&chain[first..]));
                }
                if chain.len() >= MAX_PARENT_DEPTH {
                    let message = format!("a chain of parents may be {MAX_PARENT_DEPTH} long");
                    return Err(self.at_parent_call(Diagnostic::error(message), parent));
                }
                chain.push(carrier);
            }
            by_depth.push((chain.len(), self.tree.entries[parent].name.clone()));
        }
        by_depth.sort();
        Ok(by_depth.into_iter().map(|(_, name)| name).collect())
    }

    /// The parents that `entry` moves with, the nearest first.
    fn carriers_of(&self, entry: usize) -> impl Iterator<Item = usize> {
        successors(self.carriers[entry], |&carrier| self.carriers[carrier])
    }

    /// The error for entries of which each moves with the next, and the last with the first.
    fn cycle_error(&self, cycle: &[usize]) -> Diagnostic {
        let quoted = |&entry: &usize| format!("{:?}", self.tree.entries[entry].name);
        let names: Vec<String> = cycle.iter().chain(&cycle[..1]).map(quoted).collect();
        let error = Diagnostic::error(format!("the parents form a cycle: {}", names.join(" under ")))
            .hint("nothing can be under itself, or under one of its own parts; .parent(false) takes a link out");
        self.at_parent_call(error, cycle[0])
    }

    /// Points `error` at the call that gives `entry` its carrier.
    fn at_parent_call(&self, error: Diagnostic, entry: usize) -> Diagnostic {
        let mut holders = successors(Some(entry), |&entry| self.tree.entries[entry].above);
        let child = holders.find(|&holder| self.parents[holder].is_some());
        let call = child.and_then(|child| self.own(child, self.parent_index));
        error.or_at(call.and_then(|call| call.setting.span.as_ref()))
    }

    /// The resolved nodes, and the value of [`ObjectRelations::selected_parts`].
    fn resolve_all(&self, named: &[&LookNode]) -> (GroupNodes, HashMap<Name, Vec<Name>>) {
        let all = LookNode::defaults(Group::Object);
        let mut nodes = vec![resolved(all, self.on_all.clone(), NodeRole::Defined)];
        let mut aliases = Vec::new();
        let mut selected_parts: HashMap<Name, Vec<Name>> = HashMap::default();
        // The first entry that has each combination of selectors, and that entry for every other.
        let mut firsts = HashMap::default();
        let mut first_alike = vec![0; self.tree.entries.len()];
        for (index, entry) in self.tree.entries.iter().enumerate() {
            let direct = &self.direct[index];
            let role = match (entry.above, self.selected_above[index]) {
                (None, _) => NodeRole::Defined,
                _ if !direct.is_empty() => NodeRole::SelectedPart,
                (_, Some(_)) => NodeRole::EnclosedPart,
                (_, None) => continue,
            };
            if entry.above.is_some() {
                let model = self.tree.entries[entry.root].name.clone();
                let parts = selected_parts.entry(model).or_default();
                parts.push(entry.name.clone());
                let above = self.selected_above[index].map(|above| first_alike[above]);
                let first = *firsts.entry((entry.root, above, direct)).or_insert(index);
                first_alike[index] = first;
                if first != index {
                    aliases.push((entry.name.clone(), self.tree.entries[first].name.clone()));
                    continue;
                }
            }
            let winners = (0..self.scopes.len()).map(|param| self.winner(index, param));
            let node = LookNode::named(Group::Object, &entry.name);
            nodes.push(resolved(node, winners.collect(), role));
        }

        // A pattern or a list shows its own settings in the console.
        for (node, calls) in named.iter().zip(&self.on_named) {
            let name = node.name.as_deref().unwrap_or_default();
            if self.tree.index_of(name).is_none() {
                let pairs = self.on_all.iter().zip(calls);
                let winners = pairs.map(|(&all, &own)| higher(all, own)).collect();
                nodes.push(resolved((*node).clone(), winners, NodeRole::Selector));
            }
        }
        (GroupNodes::new(nodes, aliases), selected_parts)
    }

    fn winner(&self, entry: usize, param: usize) -> Winner<'a> {
        let root = self.tree.entries[entry].root;
        match self.scopes[param] {
            _ if param == self.group_index => self.by_name(root, param),
            Scope::Model => self.own(root, param),
            Scope::Transform => self.own(entry, param),
            Scope::Inherited => {
                higher(self.around_model(entry, param), self.in_model(entry, param))
            }
        }
    }

    fn by_name(&self, entry: usize, param: usize) -> Winner<'a> {
        self.on_named[self.direct[entry].exact?][param]
    }

    fn by_pattern_or_list(&self, entry: usize, param: usize) -> Winner<'a> {
        let matching = self.direct[entry].matching.iter();
        matching
            .map(|&it| self.on_named[it][param])
            .fold(None, later)
    }

    fn directly(&self, entry: usize, param: usize) -> Winner<'a> {
        higher(
            self.by_pattern_or_list(entry, param),
            self.by_name(entry, param),
        )
    }

    /// The winner for a parameter that is not inherited. `all()` stands for every model.
    fn own(&self, entry: usize, param: usize) -> Winner<'a> {
        match self.tree.entries[entry].kind {
            TreeEntryKind::Model => higher(self.on_all[param], self.directly(entry, param)),
            _ => self.directly(entry, param),
        }
    }

    /// The winner among the selectors of parts and nodes.
    fn in_model(&self, entry: usize, param: usize) -> Winner<'a> {
        self.tree.entries[entry].above?;
        let mut of_nodes = None;
        let mut of_patterns = self.by_pattern_or_list(entry, param);
        for node in self.selected_nodes_above(entry) {
            of_nodes = higher(self.by_name(node, param), of_nodes);
            of_patterns = later(of_patterns, self.by_pattern_or_list(node, param));
        }
        higher(later(of_nodes, of_patterns), self.by_name(entry, param))
    }

    /// The winner among the selectors of the model, of the groups and of all objects.
    fn around_model(&self, entry: usize, param: usize) -> Winner<'a> {
        let is_group = |&entry: &usize| self.tree.entries[entry].kind == TreeEntryKind::Group;
        let root = self.tree.entries[entry].root;
        let groups = self.carriers_of(entry).filter(is_group);
        let mut winner = None;
        for holder in [root].into_iter().chain(groups) {
            winner = if param == self.present_index {
                // `add` sets `present` on the object's own name, and a later `remove` on a pattern
                // or a group must still reach it.
                let named = later(winner, self.by_name(holder, param));
                later(named, self.by_pattern_or_list(holder, param))
            } else {
                higher(self.directly(holder, param), winner)
            };
        }
        if is_group(&root) && param == self.present_index {
            return winner;
        }
        higher(self.on_all[param], winner)
    }
}

fn resolved(node: LookNode, mut winners: Vec<Winner>, role: NodeRole) -> ResolvedNode {
    // Whoever sets a colour expects to see it, and not what a lower layer mixes into it.
    let tint_index = node.key("tint").index;
    if let Some(tint) = winners[tint_index]
        && let Some(color) = winners[node.key("color").index]
        && color.layer > tint.layer
    {
        winners[tint_index] = None;
    }
    ResolvedNode::from_winners(node, &winners, role)
}
