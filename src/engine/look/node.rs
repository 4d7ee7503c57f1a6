//! The resolved settings of each node, and their evaluation.
//!
//! Most settings are constants. A node evaluates those once, and on each later reading only the
//! others.

use std::any::Any;
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::{LookNode, Moment, Name, Setting, Style};

/// One node with the winning setting for each of its parameters.
#[derive(Clone)]
pub struct ResolvedNode {
    pub node: LookNode,
    /// In the order of the group's parameters.
    settings: Vec<Setting>,
    /// Whether it is a part of a model, which no layer defines.
    pub is_part: bool,
    /// The indices of the settings that are not constants.
    varying: Vec<usize>,
    /// The node's [`Style`] as it was first read. Only its constant fields are used again.
    first_reading: OnceLock<Arc<dyn Any + Send + Sync>>,
}

impl ResolvedNode {
    pub fn new(node: LookNode, settings: Vec<Setting>, is_part: bool) -> Self {
        let is_varying = |&index: &usize| !settings[index].value.is_constant();
        Self {
            varying: (0..settings.len()).filter(is_varying).collect(),
            first_reading: OnceLock::new(),
            node,
            settings,
            is_part,
        }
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
    /// The index in `nodes` of each name.
    indices: HashMap<Name, usize>,
}

impl GroupNodes {
    /// `nodes` are all of one group, with its defaults, in any order.
    pub fn new(mut nodes: Vec<ResolvedNode>) -> Self {
        nodes.sort_by(|a, b| a.node.cmp(&b.node));
        let names = nodes.iter().map(|resolved| resolved.node.name.clone());
        let indices = names
            .enumerate()
            .filter_map(|(index, name)| Some((name?, index)))
            .collect();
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
