//! The parameters that scripts give to the hooks, as `params.NAME` and `param_colors.NAME`.

use std::collections::BTreeSet;
use std::ops::Range;

use glam::Vec4;

use crate::engine::look::{HookParam, Name};

/// Each struct's variable and the type of its members. Their bindings follow those of the frame.
const STRUCTS: [(&str, &str); 2] = [("params", "f32"), ("param_colors", "vec4f")];
const FIRST_BINDING: usize = 3;

/// The names that the hooks use, in the order of the members of both structs.
#[derive(Clone, Default)]
pub struct ParamNames(pub BTreeSet<String>);

/// Where WGSL `text` names a parameter. Block comments nest there.
pub fn uses(text: &str) -> Vec<Range<usize>> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let word_end = |from: usize| {
        text[from..]
            .find(|c| !is_in_word(c))
            .map_or(text.len(), |length| from + length)
    };
    let (mut found, mut at, mut depth) = (Vec::new(), 0, 0_usize);
    while let Some(first) = text[at..].chars().next() {
        at = match text[at..].get(..2) {
            Some("/*") => {
                depth += 1;
                at + 2
            }
            Some("*/") if depth > 0 => {
                depth -= 1;
                at + 2
            }
            Some("//") if depth == 0 => text[at..]
                .find('\n')
                .map_or(text.len(), |length| at + length),
            _ if depth > 0 || !is_in_word(first) => at + first.len_utf8(),
            _ => {
                let end = word_end(at);
                let is_struct = STRUCTS.iter().any(|(name, _)| *name == &text[at..end])
                    && !text[..at].ends_with('.');
                let member = Some(end + 1).filter(|_| is_struct && text[end..].starts_with('.'));
                found.extend(
                    member
                        .map(|start| start..word_end(start))
                        .filter(|name| !name.is_empty()),
                );
                end
            }
        };
    }
    found
}

impl ParamNames {
    /// WGSL, on one line. A struct cannot be empty, so each has one member more.
    pub fn declarations(&self) -> String {
        let declare = |(index, (variable, kind)): (usize, (&str, &str))| {
            let members: String = self
                .0
                .iter()
                .map(|name| format!("@size(16) {name}: {kind}, "))
                .collect();
            let binding = FIRST_BINDING + index;
            format!(
                "struct Struct_{variable} {{ {members}last_member: vec4f }} @group(0) @binding({binding}) var<uniform> {variable}: Struct_{variable}; "
            )
        };
        STRUCTS.into_iter().enumerate().map(declare).collect()
    }

    /// The contents of both structs. What no script declares is zero.
    pub fn values(&self, params: &[(Name, HookParam)]) -> [Vec<Vec4>; 2] {
        let declared = self
            .0
            .iter()
            .map(|name| params.iter().find(|(known, _)| **known == **name))
            .chain([None]);
        let values = declared.map(|param| {
            param.map_or((Vec4::ZERO, Vec4::ZERO), |(_, it)| {
                (Vec4::splat(it.value), it.color.0.into())
            })
        });
        <(Vec<Vec4>, Vec<Vec4>)>::from_iter(values).into()
    }
}
