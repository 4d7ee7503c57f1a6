//! The resolved settings of each node, and their evaluation.
//!
//! Most settings are constants. A node evaluates those once, and on each later reading only the
//! others.

use std::any::Any;
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::resolve::Winner;
use super::{LookNode, Moment, Name, Setting, Style};

/// What a resolved node stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum NodeRole {
    /// A group's defaults, or something that a layer defines.
    Defined,
    /// A part or a node of a model, which a name, a pattern or a list selects.
    SelectedPart,
    /// A part or a node that is only selected through a node above it.
    EnclosedPart,
    /// A pattern, a list, or a name that selects nothing. Nothing is drawn with these settings.
    Selector,
}

/// One node with the winning setting for each of its parameters.
#[derive(Clone)]
pub struct ResolvedNode {
    pub node: LookNode,
    /// In the order of the group's parameters.
    settings: Vec<Setting>,
    /// For each setting, the node on which it was set. `None` for the table's default.
    pub selectors: Arc<[Option<LookNode>]>,
    pub role: NodeRole,
    /// The indices of the settings that are not constants.
    varying: Vec<usize>,
    /// The node's [`Style`] as it was first read. Only its constant fields are used again.
    first_reading: OnceLock<Arc<dyn Any + Send + Sync>>,
}

impl ResolvedNode {
    /// `winners` are in the order of the group's parameters.
    pub fn from_winners(node: LookNode, winners: &[Winner], role: NodeRole) -> Self {
        let mut settings = Vec::with_capacity(winners.len());
        for (winner, param) in winners.iter().zip(node.group.params()) {
            settings.push(match winner {
                Some(winner) => Setting {
                    value: winner.setting.value.frozen(),
                    span: winner.setting.span.clone(),
                },
                None => Setting {
                    value: param.default_value(),
                    span: None,
                },
            });
        }
        let selectors = winners.iter().map(|it| it.map(|it| it.selector.clone()));
        let mut resolved = Self {
            node,
            settings: Vec::new(),
            selectors: selectors.collect(),
            role,
            varying: Vec::new(),
            first_reading: OnceLock::new(),
        };
        resolved.replace_settings(settings);
        resolved
    }

    pub fn replace_settings(&mut self, settings: Vec<Setting>) {
        let is_varying = |&index: &usize| !settings[index].value.is_constant();
        self.varying = (0..settings.len()).filter(is_varying).collect();
        self.first_reading = OnceLock::new();
        self.settings = settings;
    }

    pub fn settings(&self) -> &[Setting] {
        &self.settings
    }

    /// Evaluates the settings for the thing called `name`, which need not be the node's own name.
    pub fn read<S: Style>(&self, name: &str, moment: Moment) -> Cow<'_, S> {
        let own_moment = || moment.within(S::GROUP as usize).within_name(name);
        let Some(first) = self.first_reading.get() else {
            let style = S::read(&self.settings, own_moment());
            self.first_reading.get_or_init(|| Arc::new(style.clone()));
            return Cow::Owned(style);
        };
        let first: &S = first.downcast_ref().expect("a group has one style");
        if self.varying.is_empty() {
            return Cow::Borrowed(first);
        }
        let mut style = first.clone();
        style.read_again(&self.settings, &self.varying, own_moment());
        Cow::Owned(style)
    }
}

/// The nodes of one group.
#[derive(Clone)]
pub struct GroupNodes {
    /// The defaults, and then the named nodes in the order of their names.
    pub nodes: Vec<ResolvedNode>,
    /// The index in `nodes` of each name. Parts with equal settings share one node.
    indices: HashMap<Name, usize>,
}

impl GroupNodes {
    /// `nodes` are all of one group, with its defaults, in any order. Each of the `aliases` is a
    /// further name, and the name of the node that it shares.
    pub fn new(mut nodes: Vec<ResolvedNode>, aliases: Vec<(Name, Name)>) -> Self {
        nodes.sort_by(|a, b| a.node.cmp(&b.node));
        let names = nodes.iter().map(|resolved| resolved.node.name.clone());
        let mut indices: HashMap<Name, usize> = names
            .enumerate()
            .filter_map(|(index, name)| Some((name?, index)))
            .collect();
        for (alias, name) in aliases {
            let index = indices[&name];
            indices.entry(alias).or_insert(index);
        }
        Self { nodes, indices }
    }

    /// The node with exactly this name, or the defaults if there is no name.
    pub fn get(&self, name: Option<&str>) -> Option<&ResolvedNode> {
        let index = match name {
            Some(name) => *self.indices.get(name)?,
            None => 0,
        };
        Some(&self.nodes[index])
    }

    /// The node whose settings apply to `name`: its own, or else its model's, or else the defaults.
    pub fn find(&self, name: Option<&str>) -> &ResolvedNode {
        let defaults = &self.nodes[0];
        if let Some(own) = self.get(name) {
            return own;
        }
        let mut models = super::possible_models(defaults.node.group, name);
        let model = models.find_map(|model| self.get(Some(model)));
        model.unwrap_or(defaults)
    }
}
