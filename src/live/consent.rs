//! Holds ports to loopback, unless the user has agreed to more.

use std::collections::BTreeMap;

use super::Hub;
use crate::look::{Group, Listening, Look};
use crate::session::listening;

/// Decides how far the OSC port and the head tracker's port listen.
pub struct NetworkConsent {
    /// Whether `--allow network` was given.
    allows_files: bool,
    /// The last answer for each group of settings that asks for the network: `true` if it was granted.
    answers: BTreeMap<Group, bool>,
}

impl NetworkConsent {
    pub fn new(allows_files: bool) -> Self {
        Self { allows_files, answers: BTreeMap::new() }
    }

    /// How far the port of `group` may listen, if `look` has it as `wanted`. A refusal is told once.
    pub fn limit(&mut self, wanted: Listening, look: &Look, group: Group, hub: &Hub) -> Listening {
        if wanted == Listening::Loopback {
            self.answers.remove(&group);
            return wanted;
        }
        let is_granted = self.allows_files || !listening::needs_allowance(look, group);
        let is_news = self.answers.insert(group, is_granted) != Some(is_granted);
        if is_granted {
            return wanted;
        }
        if is_news {
            hub.warn(&listening::refusal(look, group));
        }
        Listening::Loopback
    }

    /// Whether any port may listen beyond loopback just now.
    pub fn is_granted(&self) -> bool {
        self.answers.values().any(|&is_granted| is_granted)
    }
}
