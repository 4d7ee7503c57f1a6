//! Selectors that stand for several names: patterns and lists.
//!
//! Either is the name of one [`LookNode`], so layers, undo and `reset` treat it as any other name.
//! What it selects is decided when the look is resolved.

use super::{Group, LookNode, Name};
use crate::base::diagnostic::{Diagnostic, Result};

/// Joins the members of a list in its node's name. It is ASCII's unit separator.
const SEPARATOR: &str = "\u{1f}";
const MAX_MEMBERS: usize = 10_000;
const WILDCARDS: [char; 2] = ['*', '?'];

impl Group {
    /// Whether the group's script call takes patterns and lists.
    pub fn has_selectors(self) -> bool {
        matches!(self, Self::Object | Self::Patch)
    }
}

impl LookNode {
    /// The node for a list of names and patterns. Their order does not matter, and a list of one is
    /// that name.
    pub fn list(group: Group, mut members: Vec<Name>) -> Result<Self> {
        members.sort();
        members.dedup();
        if !(1..=MAX_MEMBERS).contains(&members.len()) {
            return Err(Diagnostic::error(format!(
                "a list must have 1 to {MAX_MEMBERS} names"
            )));
        }
        Ok(Self::named(group, &members.join(SEPARATOR)))
    }

    pub fn is_list(&self) -> bool {
        self.members().nth(1).is_some()
    }

    /// The names and patterns in a list, or else the node's own name, if it has one.
    pub fn members(&self) -> impl Iterator<Item = &str> {
        let most = if self.group.has_selectors() {
            usize::MAX
        } else {
            1
        };
        let name = self.name.iter();
        name.flat_map(move |name| name.splitn(most, SEPARATOR))
    }
}

pub fn has_wildcards(name: &str) -> bool {
    name.contains(WILDCARDS)
}

/// Whether a name that starts with `prefix` could be selected by `member`, a name or a pattern.
pub fn may_select_within(member: &str, prefix: &str) -> bool {
    match member.split_once(WILDCARDS) {
        Some((literal, _)) => literal.starts_with(prefix) || prefix.starts_with(literal),
        None => member.starts_with(prefix),
    }
}

/// Whether `pattern` matches all of `name`. `*` stands for any text, with or without slashes, and
/// `?` for one character.
///
/// The crates for globs also give a meaning to brackets and to `**`, which names in models have.
/// Only the latest `*` ever needs to be tried again, so the time is at most the product of the two
/// lengths.
pub fn matches(pattern: &str, name: &str) -> bool {
    let mut pattern = pattern.chars();
    let mut name = name.chars();
    // The pattern after the latest `*`, and the name after what that `*` has taken.
    let mut retry = None;
    loop {
        let wanted = pattern.next();
        if wanted == Some('*') {
            retry = Some((pattern.clone(), name.clone()));
            continue;
        }
        match (wanted, name.next()) {
            (None, None) => return true,
            (Some(wanted), Some(found)) if wanted == '?' || wanted == found => continue,
            _ => {}
        }
        let Some((after_star, untaken)) = &mut retry else {
            return false;
        };
        if untaken.next().is_none() {
            return false;
        }
        pattern = after_star.clone();
        name = untaken.clone();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_whole_names() {
        for (pattern, name, expected) in [
            ("*Shield", "knight/Round_Shield", true),
            ("*Shield", "knight/Shields", false),
            ("a*b*c", "abbcbc", true),
            ("a*", "a", true),
            ("a?", "a", false),
            ("?ber", "über", true),
            ("tile[*]", "tile[12]", true),
            ("**a", "b", false),
        ] {
            assert_eq!(matches(pattern, name), expected, "{pattern} on {name}");
        }
    }

    #[test]
    fn a_list_is_the_same_in_any_order() {
        let list = |names: &[&str]| {
            LookNode::list(Group::Object, names.iter().map(|&it| it.into()).collect())
        };
        assert_eq!(list(&["b", "a*", "b"]), list(&["a*", "b"]));
        assert_eq!(list(&["a"]), Ok(LookNode::named(Group::Object, "a")));
        assert_eq!(
            list(&["b", "a*"]).unwrap().to_string(),
            r#"object(["a*", "b"])"#
        );
        assert!(list(&[]).is_err());
    }
}
