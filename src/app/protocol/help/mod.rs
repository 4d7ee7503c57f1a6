//! `:help`, from the tables.

mod keys;

use super::commands::COMMANDS;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{Group, Look, LookNode, OPERATORS, SHAPE_CALLS, SettingKey, VARIABLES};
use crate::script::{FUNCTION_HELP, presets};
use keys::KEYS;

const MOUSE_HELP: &str = "`mouse.x` and `mouse.y` follow the pointer across the window, from -1 to 1, to the right and upwards.";

/// How something is written, and what it does.
pub type HelpEntry = (String, &'static str);

fn entries(table: &[(&str, &'static str)]) -> Vec<HelpEntry> {
    table
        .iter()
        .map(|&(name, help)| (name.into(), help))
        .collect()
}

fn commands() -> Vec<HelpEntry> {
    COMMANDS
        .iter()
        .map(|command| {
            (
                format!("{} {}", command.name, command.argument)
                    .trim_end()
                    .into(),
                command.help,
            )
        })
        .collect()
}

fn calls() -> Vec<HelpEntry> {
    FUNCTION_HELP
        .iter()
        .map(|call| (call.usage.into(), call.help))
        .collect()
}

pub fn shapes() -> Vec<HelpEntry> {
    SHAPE_CALLS
        .iter()
        .map(|call| (call.usage(), call.help))
        .collect()
}

/// The variables and functions that signals are made of.
pub fn signals() -> Vec<HelpEntry> {
    let functions = OPERATORS.iter().filter(|operator| !operator.is_symbol());
    let functions = functions.map(|operator| {
        (
            format!("{}({})", operator.name, operator.arguments.join(", ")),
            operator.help,
        )
    });
    VARIABLES
        .iter()
        .map(|variable| (variable.name.into(), variable.help))
        .chain([("mouse".into(), MOUSE_HELP)])
        .chain(functions)
        .collect()
}

/// The name with which an entry starts.
pub fn name_of((usage, _): &HelpEntry) -> &str {
    usage
        .trim_start_matches(['.', ':'])
        .split(['(', ' '])
        .next()
        .unwrap_or_default()
}

/// Every word that `:help` explains, sorted.
pub fn topics() -> Vec<String> {
    let params = Group::ALL
        .iter()
        .flat_map(|group| group.params())
        .map(|param| param.name);
    let words = Group::ALL
        .map(Group::call)
        .into_iter()
        .chain(["calls", "signals", "shapes", "presets", "keys"])
        .chain(params)
        .map(String::from);
    let mut topics: Vec<String> = words
        .chain(
            [calls(), signals(), shapes(), commands()]
                .concat()
                .iter()
                .map(|entry| name_of(entry).into()),
        )
        .collect();
    topics.sort();
    topics.dedup();
    topics
}

/// Lays entries out in two aligned columns.
fn columns(entries: &[HelpEntry]) -> String {
    let width = entries
        .iter()
        .map(|(usage, _)| usage.len())
        .max()
        .unwrap_or_default();
    entries
        .iter()
        .map(|(usage, help)| format!("{usage:width$}  {help}"))
        .collect::<Vec<_>>()
        .join("\n")
}

fn preset_list() -> String {
    format!("Presets, for preset(name): {}", presets::NAMES.join(", "))
}

fn overview() -> String {
    let groups = Group::ALL.map(Group::call).join(" ");
    format!(
        "A call selects something, and each chained call sets one value:\n  brush(\"ink\").width(4 + sine(2)).color(\"teal\")\n\nTopics: {groups} calls signals shapes presets keys\n\n{}\n\n{}",
        preset_list(),
        columns(&commands())
    )
}

fn group_help(group: Group, look: &Look) -> String {
    let names: Vec<&str> = look.names(group).into_iter().map(|name| &**name).collect();
    let settings: Vec<HelpEntry> = group
        .params()
        .iter()
        .map(|param| (format!(".{}", param.name), param.help))
        .collect();
    let defined = if names.is_empty() {
        String::new()
    } else {
        format!("\nDefined: {}", names.join(", "))
    };
    format!(
        "{}(): {}\n{}{defined}",
        group.call(),
        group.help(),
        columns(&settings)
    )
}

fn param_help(key: &SettingKey, look: &Look) -> String {
    let param = key.param();
    let value = &look.setting(key).value;
    format!(
        "{}.{}({value})\n  {}\n  It takes {}.",
        key.node,
        param.name,
        param.help,
        param.takes()
    )
}

/// The reply to `:help`. The query may be a whole chain of calls, of which the last counts.
pub fn topic(query: &str, look: &Look) -> Result<String> {
    let last_call = query.rsplit(['.', ':']).next().unwrap_or_default();
    let word = last_call.split('(').next().unwrap_or_default().trim();
    match word {
        "" => return Ok(overview()),
        "keys" => return Ok(columns(&entries(&KEYS))),
        "calls" => return Ok(columns(&calls())),
        "signals" => return Ok(columns(&signals())),
        "presets" => return Ok(preset_list()),
        "shapes" => return Ok(columns(&shapes())),
        _ => {}
    }
    let mut found = Vec::new();
    if let Some(group) = Group::called(word) {
        found.push(group_help(group, look));
    }
    for group in Group::ALL {
        if let Some(index) = group.index_of(word) {
            let node = LookNode::defaults(group);
            found.push(param_help(&SettingKey { node, index }, look));
        }
    }
    for entry in [calls(), signals(), shapes(), commands()].concat() {
        if name_of(&entry) == word {
            found.push(columns(&[entry]));
        }
    }
    if word == "preset" {
        found.push(preset_list());
    }
    if found.is_empty() {
        return Err(Diagnostic::error(format!("there is no help on `{word}`"))
            .suggest(word, topics().iter().map(String::as_str)));
    }
    Ok(found.join("\n"))
}

#[cfg(test)]
mod reference;
