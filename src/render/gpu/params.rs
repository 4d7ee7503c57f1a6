//! The parameters that scripts pass to shader hooks, as `params.NAME` and `param_colors.NAME`.
//!
//! Hooks do not declare parameters. Their text is scanned for uses, and two uniform structs are
//! generated with a member for each name found.

use std::collections::BTreeSet;
use std::ops::Range;

use glam::Vec4;

use crate::engine::look::{HookParam, Name};

/// The variable name and the member type of each generated struct.
const STRUCTS: [(&str, &str); 2] = [("params", "f32"), ("param_colors", "vec4f")];
/// The first struct's binding in group 0, after the frame, the lights and the shadow maps.
const FIRST_BINDING: usize = 3;

/// The parameter names that the hooks use, in the order of the members of both structs.
#[derive(Clone, Default)]
pub struct ParamNames(pub BTreeSet<String>);

/// Finds the byte range of each parameter name in WGSL source, skipping comments.
pub fn uses(text: &str) -> Vec<Range<usize>> {
    let mut names = Vec::new();
    let mut cursor = 0;
    // WGSL's block comments nest.
    let mut comment_depth = 0_usize;
    while let Some(character) = text[cursor..].chars().next() {
        let rest = &text[cursor..];
        if rest.starts_with("/*") {
            comment_depth += 1;
            cursor += 2;
        } else if comment_depth > 0 && rest.starts_with("*/") {
            comment_depth -= 1;
            cursor += 2;
        } else if comment_depth == 0 && rest.starts_with("//") {
            cursor += rest.find('\n').unwrap_or(rest.len());
        } else if comment_depth > 0 || !is_identifier_char(character) {
            cursor += character.len_utf8();
        } else {
            let identifier = identifier_at(text, cursor);
            cursor = identifier.end;
            names.extend(param_after(text, identifier));
        }
    }
    names
}

fn is_identifier_char(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The range of the identifier that begins at byte `start`. It is empty if none begins there.
fn identifier_at(text: &str, start: usize) -> Range<usize> {
    let rest = &text[start..];
    let length = rest.find(|c| !is_identifier_char(c)).unwrap_or(rest.len());
    start..start + length
}

/// The range of `NAME`, if `identifier` is the start of `params.NAME` or `param_colors.NAME`.
fn param_after(text: &str, identifier: Range<usize>) -> Option<Range<usize>> {
    let word = &text[identifier.clone()];
    let is_param_struct = STRUCTS.iter().any(|(variable, _)| *variable == word);
    let is_itself_a_member = text[..identifier.start].ends_with('.');
    if !is_param_struct || is_itself_a_member || !text[identifier.end..].starts_with('.') {
        return None;
    }
    let name = identifier_at(text, identifier.end + 1);
    (!name.is_empty()).then_some(name)
}

impl ParamNames {
    /// The WGSL that declares both structs and their bindings, on one line.
    ///
    /// A WGSL struct cannot be empty, so each ends with a spare member.
    pub fn declarations(&self) -> String {
        let mut wgsl = String::new();
        for (binding, (variable, member_type)) in (FIRST_BINDING..).zip(STRUCTS) {
            let members: String = self
                .0
                .iter()
                .map(|name| format!("@size(16) {name}: {member_type}, "))
                .collect();
            wgsl += &format!(
                "struct Struct_{variable} {{ {members}last_member: vec4f }} @group(0) @binding({binding}) var<uniform> {variable}: Struct_{variable}; "
            );
        }
        wgsl
    }

    /// The contents of `params` and of `param_colors`. An undeclared parameter reads as zero.
    pub fn values(&self, declared: &[(Name, HookParam)]) -> [Vec<Vec4>; 2] {
        // One more for the spare member.
        let member_count = self.0.len() + 1;
        let mut numbers = vec![Vec4::ZERO; member_count];
        let mut colors = vec![Vec4::ZERO; member_count];
        for (index, name) in self.0.iter().enumerate() {
            if let Some((_, param)) = declared.iter().find(|(other, _)| **other == **name) {
                numbers[index] = Vec4::splat(param.value);
                colors[index] = param.color.0.into();
            }
        }
        [numbers, colors]
    }
}
