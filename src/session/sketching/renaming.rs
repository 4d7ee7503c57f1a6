//! Carries what was typed about a sketch over to its new name.

use crate::base::diagnostic::SourceText;
use crate::engine::look::{Group, LookNode, ParamKind, Value};
use crate::engine::scene::sketches::Sketch;
use crate::script::lexer;
use crate::session::console::ConsoleState;

/// Renames the sketch `old` in the console's settings, and in the inputs that `:save` will write.
pub fn rename_in_console(console: &mut ConsoleState, old: &Sketch, new_name: &str) {
    let renamed = |node: LookNode| {
        if old.groups().contains(&node.group) && node.name.as_deref() == Some(&old.name) {
            LookNode::named(node.group, new_name)
        } else {
            node
        }
    };
    let old_layer = std::mem::take(&mut console.layer);
    for (node, span) in old_layer.named {
        console.layer.named.insert(renamed(node), span);
    }
    for (mut key, mut setting) in old_layer.settings {
        // A sketch on lines is a brush too, which other settings may name.
        let names_old = setting.value.text().is_some_and(|name| **name == *old.name);
        if names_old && old.kind.is_on_lines() && takes_brush(key.param().kind) {
            setting.value = Value::Text(new_name.into());
        }
        key.node = renamed(key.node);
        console.layer.settings.insert(key, setting);
    }
    let old_inputs = console.inputs.clone();
    for (index, input) in old_inputs.iter().enumerate() {
        let text = rename_in_code(&input.text, old, new_name);
        // A new source counts as unsaved, which is right only if its text is new.
        if text != input.text {
            console.inputs[index] = SourceText::new(&input.name, text);
        }
    }
}

/// `code` with the new name in each call whose first argument names the sketch.
fn rename_in_code(code: &str, old: &Sketch, new_name: &str) -> String {
    let can_name_sketch = |call: &str| {
        let selects_it = old.groups().iter().any(|group| group.call() == call);
        let mut params = Group::ALL.into_iter().flat_map(Group::params);
        let sets_brush = params.any(|param| param.name == call && takes_brush(param.kind));
        selects_it || (sets_brush && old.kind.is_on_lines())
    };
    let old_literal = lexer::quoted(&old.name);
    let tokens: Vec<_> = lexer::code_tokens(code).collect();
    let mut text = code.to_owned();
    // Going backwards keeps the offsets of the earlier tokens valid.
    for [call, bracket, argument] in tokens.array_windows().rev() {
        if bracket.text == "(" && argument.text == old_literal && can_name_sketch(call.text) {
            let bytes = argument.start..argument.start + argument.text.len();
            text.replace_range(bytes, &lexer::quoted(new_name));
        }
    }
    text
}

fn takes_brush(kind: ParamKind) -> bool {
    matches!(kind, ParamKind::Name(Group::Brush))
}
