//! Holds ports to loopback, unless the user has agreed to more.

use std::collections::BTreeMap;

use crate::app::live::Channels;
use crate::engine::look::{Group, Listening, Look};
use crate::session::listening;
use crate::session::take::NetworkPorts;

/// Decides how far the OSC port and the head tracker's port listen.
pub struct NetworkConsent {
    /// The ports that files may open to the network.
    allowed: NetworkPorts,
    /// The last answer for each group of settings that asks for the network: `true` if it was
    /// granted.
    answers: BTreeMap<Group, bool>,
}

impl NetworkConsent {
    pub fn new(allowed: NetworkPorts) -> Self {
        Self {
            allowed,
            answers: BTreeMap::new(),
        }
    }

    /// How far the port of `group` may listen, if `look` has it as `wanted`. A refusal is told
    /// once.
    pub fn limit(
        &mut self,
        wanted: Listening,
        look: &Look,
        group: Group,
        channels: &Channels,
    ) -> Listening {
        if wanted == Listening::Loopback {
            self.answers.remove(&group);
            return wanted;
        }
        let is_allowed = if group == Group::Screen {
            self.allowed.tracking
        } else {
            self.allowed.osc
        };
        let is_granted = is_allowed || !listening::needs_consent(look, group);
        let is_news = self.answers.insert(group, is_granted) != Some(is_granted);
        if is_granted {
            return wanted;
        }
        if is_news {
            channels.warn(&listening::loopback_warning(look, group));
        }
        Listening::Loopback
    }

    /// The ports that may listen beyond loopback just now.
    pub fn granted(&self) -> NetworkPorts {
        let is_granted = |group: Group| self.answers.get(&group) == Some(&true);
        NetworkPorts {
            osc: is_granted(Group::Stage),
            tracking: is_granted(Group::Screen),
        }
    }
}
