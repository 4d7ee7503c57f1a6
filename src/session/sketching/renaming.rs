//! Takes what was typed about a sketch along to its new name.

use crate::base::diagnostic::Source;
use crate::engine::look::{Group, Key, Kind, Node, Value};
use crate::engine::scene::sketches::Sketch;
use crate::script::lexer;
use crate::session::Typed;

fn takes_brush(kind: Kind) -> bool {
    matches!(kind, Kind::Name(Group::Brush))
}

pub fn follow(typed: &mut Typed, old: &Sketch, name: &str) {
    let moved = |node: Node| {
        let is_its = old.groups().contains(&node.group) && node.name.as_deref() == Some(&old.name);
        if is_its {
            Node::named(node.group, name)
        } else {
            node
        }
    };
    let layer = std::mem::take(&mut typed.layer);
    typed.layer.named = layer
        .named
        .into_iter()
        .map(|(node, span)| (moved(node), span))
        .collect();
    for (key, mut setting) in layer.settings {
        if old.kind.is_on_lines()
            && takes_brush(key.param().kind)
            && setting.value.text().is_some_and(|it| **it == *old.name)
        {
            setting.value = Value::Text(name.into());
        }
        typed.layer.settings.insert(
            Key {
                node: moved(key.node),
                index: key.index,
            },
            setting,
        );
    }
    typed
        .inputs
        .iter_mut()
        .for_each(|input| *input = Source::new(&input.name, reworded(&input.text, old, name)));
}

/// An input as `:save` should now write it.
fn reworded(input: &str, old: &Sketch, name: &str) -> String {
    let names_it = |call: &str| {
        let mut params = Group::ALL.into_iter().flat_map(Group::params);
        old.groups().iter().any(|group| group.call() == call)
            || old.kind.is_on_lines()
                && params.any(|param| param.name == call && takes_brush(param.kind))
    };
    let (mut text, tokens): (String, Vec<_>) = (input.into(), lexer::code_tokens(input).collect());
    for [call, bracket, argument] in tokens.array_windows().rev() {
        if bracket.text == "(" && argument.text == lexer::quoted(&old.name) && names_it(call.text) {
            text.replace_range(
                argument.start..argument.start + argument.text.len(),
                &lexer::quoted(name),
            );
        }
    }
    text
}
