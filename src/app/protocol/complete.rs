//! What could be typed next, with each parameter's help and current value.

use super::commands::COMMANDS;
use super::help;
use crate::engine::look::{Group, Look, LookNode, ParamKind, SHAPE_CALLS, SettingKey, ShapeCall};
use crate::engine::mesh::built_in;
use crate::script::lexer::{Token, TokenKind};
use crate::script::{FUNCTION_HELP, FunctionHelp, lexer, presets};

/// One way to complete the word at the cursor.
#[derive(Clone)]
pub struct Candidate {
    pub name: String,
    /// What is typed after the name.
    pub ending: &'static str,
    /// The current value, if the candidate is a setting.
    pub value: String,
    pub help: String,
}

/// The candidates for the word at the cursor.
#[derive(Default)]
pub struct CompletionList {
    /// How many bytes of each name have been typed.
    pub typed: usize,
    pub candidates: Vec<Candidate>,
    /// The parameter whose arguments the cursor is in.
    pub hint: Option<Candidate>,
}

fn candidate(name: &str, ending: &'static str, help: &str) -> Candidate {
    Candidate {
        name: name.into(),
        ending,
        value: String::new(),
        help: help.into(),
    }
}

/// Candidates that have no help.
fn plain_candidates(names: &[String], ending: &'static str) -> Vec<Candidate> {
    names
        .iter()
        .map(|name| candidate(name, ending, ""))
        .collect()
}

fn from_call(call: &FunctionHelp) -> Candidate {
    candidate(
        call.name,
        if call.usage.ends_with("()") {
            "()"
        } else {
            "("
        },
        call.help,
    )
}

fn from_key(key: &SettingKey, look: &Look) -> Candidate {
    Candidate {
        value: look.setting(key).value.to_string(),
        ..candidate(key.param().name, "(", key.param().help)
    }
}

fn settings_of(node: &LookNode, look: &Look) -> Vec<Candidate> {
    node.keys().map(|key| from_key(&key, look)).collect()
}

/// Completes the input. `before` is its text up to the cursor, and `names` are the user's variables
/// and functions.
pub fn complete(before: &str, look: &Look, names: &[String]) -> CompletionList {
    let mut tokens: Vec<Token> = lexer::code_tokens(before).collect();
    let last = tokens.pop_if(|last| {
        last.start + last.text.len() == before.len()
            && (last.kind == TokenKind::Word || last.is_open)
    });
    let in_comment = lexer::tokens(before)
        .last()
        .is_some_and(|last| last.kind == TokenKind::Comment);
    let word = last.map_or("", |last| last.text);
    let (typed, mut candidates) = if in_comment {
        ("", Vec::new())
    } else if before.starts_with(":help ") {
        (word, plain_candidates(&help::topics(), ""))
    } else if before.starts_with(':') {
        let commands = COMMANDS
            .iter()
            .map(|command| candidate(command.name, "", command.help));
        (before, commands.collect())
    } else if let Some(text) = word.strip_prefix('"') {
        (text, plain_candidates(&words_for(&tokens, look), "\""))
    } else if let [chain @ .., dot] = &tokens[..]
        && dot.text == "."
    {
        (word, methods(chain, look))
    } else if word.is_empty() && !tokens.is_empty() {
        ("", Vec::new())
    } else {
        (word, globals(look, names))
    };
    candidates.retain(|candidate| {
        candidate.name.starts_with(typed) && !candidate.name.contains(['"', '\\'])
    });
    let enclosing_key = enclosing_call(&tokens).and_then(|at| key_at(&tokens, at));
    let hint = enclosing_key.map(|key| {
        let mut hint = from_key(&key, look);
        hint.help += &format!(" Takes {}.", key.param().takes());
        hint
    });
    CompletionList {
        typed: typed.len(),
        candidates,
        hint,
    }
}

/// What may start an expression.
fn globals(look: &Look, names: &[String]) -> Vec<Candidate> {
    let groups = Group::ALL.map(|group| {
        candidate(
            group.call(),
            if group.has_names() { "(" } else { "()" },
            group.help(),
        )
    });
    let calls = FUNCTION_HELP
        .iter()
        .filter(|call| !call.is_method)
        .map(from_call);
    let signals = help::signals().into_iter().map(|entry| {
        candidate(
            help::name_of(&entry),
            if entry.0.contains('(') { "(" } else { "" },
            entry.1,
        )
    });
    let own = names
        .iter()
        .map(|name| candidate(name, "", "Your own variable or function."));
    groups
        .into_iter()
        .chain(calls)
        .chain(settings_of(&LookNode::defaults(Group::Page), look))
        .chain(signals)
        .chain(shape_calls(|_| true))
        .chain(own)
        .collect()
}

/// One candidate for each name among the shape calls that are `wanted`.
fn shape_calls(wanted: impl Fn(&ShapeCall) -> bool) -> Vec<Candidate> {
    let mut calls: Vec<&ShapeCall> = SHAPE_CALLS.iter().filter(|call| wanted(call)).collect();
    calls.dedup_by_key(|call| call.name);
    calls
        .iter()
        .map(|call| candidate(call.name, "(", call.help))
        .collect()
}

/// The index of the name of the call that a chain of calls starts with.
fn first_call(mut chain: &[Token]) -> Option<usize> {
    loop {
        let (_, inside) = chain.split_last().filter(|(last, _)| last.text == ")")?;
        let at = enclosing_call(inside)?;
        if at == 0 || chain[at - 1].text != "." {
            return Some(at);
        }
        chain = &chain[..at - 1];
    }
}

/// What may follow `chain` and a dot.
fn methods(chain: &[Token], look: &Look) -> Vec<Candidate> {
    let Some(node) = selection(chain) else {
        let is_shape = first_call(chain)
            .is_some_and(|at| SHAPE_CALLS.iter().any(|call| call.name == chain[at].text));
        return shape_calls(|call| is_shape && call.is_method());
    };
    let applies = |call: &&FunctionHelp| {
        call.is_method && (call.name != "remove" || node.group.index_of("present").is_some())
    };
    settings_of(&node, look)
        .into_iter()
        .chain(FUNCTION_HELP.iter().filter(applies).map(from_call))
        .collect()
}

/// The strings that the call around the cursor takes.
fn words_for(tokens: &[Token], look: &Look) -> Vec<String> {
    let Some(at) = enclosing_call(tokens).or_else(|| call_around_list(tokens)) else {
        return Vec::new();
    };
    let kind = if let Some(key) = key_at(tokens, at) {
        Some(key.param().kind)
    } else {
        match tokens[at].text {
            call if let Some(group) = Group::called(call) => Some(ParamKind::Name(group)),
            "shot" => Some(ParamKind::Name(Group::Camera)),
            "group" => return group_names(look),
            "add" => Some(ParamKind::Choice(built_in::NAMES)),
            "preset" => Some(ParamKind::Choice(presets::NAMES)),
            _ => None,
        }
    };
    match kind {
        Some(ParamKind::Name(group) | ParamKind::Names(group, _)) => {
            look.names(group).iter().map(ToString::to_string).collect()
        }
        Some(ParamKind::Anchor) => look.anchor_names().map(ToString::to_string).collect(),
        Some(ParamKind::ModelItem { of, .. }) => look
            .item_names(of)
            .iter()
            .map(ToString::to_string)
            .collect(),
        Some(
            ParamKind::Choice(words)
            | ParamKind::ChoiceOrOff(words)
            | ParamKind::Shape(words)
            | ParamKind::Picture(words),
        ) => words.iter().map(|&word| word.into()).collect(),
        Some(ParamKind::Color(_) | ParamKind::ColorOrOff | ParamKind::Ramp) => {
            let mut names: Vec<String> = csscolorparser::NAMED_COLORS
                .keys()
                .map(ToString::to_string)
                .collect();
            names.sort();
            names
        }
        _ => Vec::new(),
    }
}

fn group_names(look: &Look) -> Vec<String> {
    let groups = look.defined().filter(|node| look.is_group(node));
    groups.flat_map(LookNode::members).map(Into::into).collect()
}

/// The index of the innermost bracket that is still open.
fn open_bracket(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().rposition(|token| {
        depth += token.nesting();
        depth > 0
    })
}

/// Like [`enclosing_call`], if the cursor is in a list among the call's arguments.
fn call_around_list(tokens: &[Token]) -> Option<usize> {
    let bracket = open_bracket(tokens).filter(|&at| tokens[at].text == "[")?;
    enclosing_call(&tokens[..bracket])
}

/// The index of the name of the innermost call that is still open.
fn enclosing_call(tokens: &[Token]) -> Option<usize> {
    let bracket = open_bracket(tokens)?;
    bracket
        .checked_sub(1)
        .filter(|&at| tokens[bracket].text == "(" && tokens[at].kind == TokenKind::Word)
}

/// The parameter that the call named at `at` sets.
fn key_at(tokens: &[Token], at: usize) -> Option<SettingKey> {
    let node = match &tokens[..at] {
        [chain @ .., dot] if dot.text == "." => selection(chain)?,
        _ => LookNode::defaults(Group::Page),
    };
    Some(SettingKey {
        index: node.group.index_of(tokens[at].text)?,
        node,
    })
}

/// The node that a chain of calls, ending with these tokens, started from.
fn selection(chain: &[Token]) -> Option<LookNode> {
    let at = first_call(chain)?;
    let group = match chain[at].text {
        "all" | "add" | "load" | "group" => Group::Object,
        "shot" => Group::Camera,
        "paper" => Group::Sheet,
        call => Group::called(call)?,
    };
    if chain.get(at + 2).is_some_and(|first| first.text == "[") {
        let list = chain[at..].iter().take_while(|it| it.text != "]");
        let texts = list.filter(|it| it.kind == TokenKind::Text);
        let members = texts.map(|it| it.text.trim_matches('"').into());
        let list = LookNode::list(group, members.collect());
        return Some(list.unwrap_or(LookNode::defaults(group)));
    }
    let name = chain
        .get(at + 2)
        .filter(|first| first.kind == TokenKind::Text)
        .map(|first| first.text.trim_matches('"').into());
    Some(LookNode { group, name })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_groups_parents_and_shots_are_completed() {
        let show = crate::testing::show(r#"group("zoo"); add("zebra", "cube"); shot("zoom")"#);
        for (before, expected) in [
            (r#"object(["cup", "ze"#, "zebra"),
            (r#"object(["z*", "cup"]).piv"#, "pivot"),
            (r#"object("z*").parent("zo"#, "zoo"),
            (r#"group("z"#, "zoo"),
            (r#"shot("z"#, "zoom"),
            (r#"shot("zoom").follow("ze"#, "zebra"),
            (r#"patch("a*").rem"#, "remove"),
        ] {
            let candidates = complete(before, &show.look, &[]).candidates;
            let names: Vec<String> = candidates.into_iter().map(|it| it.name).collect();
            assert_eq!(names, [expected], "{before}");
        }
    }
}
