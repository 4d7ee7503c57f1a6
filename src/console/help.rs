//! `:help`, and the reference page, both from the tables.

use super::commands::COMMANDS;
use crate::diagnostic::{Diagnostic, Result};
use crate::look::{Group, Key, Look, Node, OPERATORS, VARIABLES};
use crate::script::CALLS;

/// How something is written, and what it does.
pub type Entry = (String, &'static str);

const KEYS: [(&str, &str); 31] = [
    ("Enter", "Runs a complete input. Two empty lines run any input."),
    ("Alt+Enter", "Starts a new line."),
    ("Tab", "Completes. Up and Down choose."),
    ("Up, Down", "Walk through the history."),
    ("Esc", "Closes the completions, or clears the input."),
    ("PageUp, PageDown", "Scroll the log. Ctrl+L clears it."),
    ("F2, F3, F4", "Show or hide the inspector of a line, the charts, and the browser of settings."),
    ("F5, F6, F7", "Step back, pause, and step on."),
    ("F8, F9, F10", "Go to the last pop, replay, and pick the next path."),
    ("F1", "Shows or hides the meters."),
    ("Ctrl+O, Q, G", "Blackout, freeze, and back to the last good look."),
    ("Ctrl+T", "Taps the tempo."),
    ("Ctrl+N", "The tutorial's next step."),
    ("Alt and a key", "Plays that key's cue. In the window the key alone does."),
    ("Ctrl+C", "Leaves."),
    ("Window: B, Z, G", "With N: blackout, freeze, and back to the last good look."),
    ("Window: Enter, -, +", "With N: taps the tempo, and nudges the beat."),
    ("Window: drag", "Orbits. With Shift or the right button, pans."),
    ("Window: wheel", "Zooms. R drops what the mouse did."),
    ("Window: Space", "Pauses. S saves a screenshot."),
    (
        "Window: N, L, D, T, E",
        "The left button navigates, draws over lines, draws detail, draws tone, or erases.",
    ),
    ("Window: click", "Picks a sketch, an object or, with L, a line."),
    ("Window: B", "With L: shows a baseline to draw a prototype on."),
    ("Window: Tab", "Fixes a level of detail at this size, or starts another take of a prototype."),
    (
        "Window: A",
        "Spreads the sketch over its whole object. For lines, it steps through the kinds of synthesis.",
    ),
    ("Window: M, Q", "Makes marks or tone mobile, and lines squiggle."),
    ("Window: Enter, Del", "Finishes the sketch, or erases it."),
    ("Window: Ctrl+Z, Y, S", "Undoes, redoes, and keeps the sketches."),
    ("Window: I", "Inspects. A click picks a line, and the digits, X, K and H switch the overlays."),
    (
        "Window: B , . - + P Z Y V",
        "With I: back a second, back, step, slower, faster, last pop, zoom, replay, split.",
    ),
    ("Window: F, F11", "Full screen. Esc leaves it."),
];

fn entries(table: &[(&str, &'static str)]) -> Vec<Entry> {
    table.iter().map(|&(name, help)| (name.into(), help)).collect()
}

fn commands() -> Vec<Entry> {
    COMMANDS
        .iter()
        .map(|command| (format!("{} {}", command.name, command.argument).trim_end().into(), command.help))
        .collect()
}

fn calls() -> Vec<Entry> {
    CALLS.iter().map(|call| (call.usage.into(), call.help)).collect()
}

pub fn signals() -> Vec<Entry> {
    let functions = OPERATORS.iter().filter(|operator| !operator.is_symbol());
    let functions = functions
        .map(|operator| (format!("{}({})", operator.name, operator.arguments.join(", ")), operator.help));
    VARIABLES.iter().map(|variable| (variable.name.into(), variable.help)).chain(functions).collect()
}

/// The name with which an entry starts.
pub fn name_of((usage, _): &Entry) -> &str {
    usage.trim_start_matches(['.', ':']).split(['(', ' ']).next().unwrap_or_default()
}

pub fn topics() -> Vec<String> {
    let params = Group::ALL.iter().flat_map(|group| group.params()).map(|param| param.name);
    let words = Group::ALL
        .map(Group::call)
        .into_iter()
        .chain(["calls", "signals", "keys"])
        .chain(params)
        .map(String::from);
    let mut topics: Vec<String> = words
        .chain([calls(), signals(), commands()].concat().iter().map(|entry| name_of(entry).into()))
        .collect();
    topics.sort();
    topics.dedup();
    topics
}

fn columns(entries: &[Entry]) -> String {
    let width = entries.iter().map(|(usage, _)| usage.len()).max().unwrap_or_default();
    entries.iter().map(|(usage, help)| format!("{usage:width$}  {help}")).collect::<Vec<_>>().join("\n")
}

fn overview() -> String {
    let groups = Group::ALL.map(Group::call).join(" ");
    format!(
        "A call selects something, and each chained call sets one value:\n  brush(\"ink\").width(4 + sine(2)).color(\"teal\")\n\n{}\n\nTopics: {groups} calls signals keys",
        columns(&commands())
    )
}

fn group_help(group: Group, look: &Look) -> String {
    let names: Vec<&str> = look.names(group).into_iter().map(|name| &**name).collect();
    let settings: Vec<Entry> =
        group.params().iter().map(|param| (format!(".{}", param.name), param.help)).collect();
    let defined = if names.is_empty() { String::new() } else { format!("\nDefined: {}", names.join(", ")) };
    format!("{}(): {}\n{}{defined}", group.call(), group.help(), columns(&settings))
}

fn param_help(key: &Key, look: &Look) -> String {
    let (param, value) = (key.param(), &look.setting(key).value);
    format!("{}.{}({value})\n  {}\n  It takes {}.", key.node, param.name, param.help, param.takes())
}

pub fn topic(query: &str, look: &Look) -> Result<String> {
    let word =
        query.rsplit(['.', ':']).next().unwrap_or_default().split('(').next().unwrap_or_default().trim();
    match word {
        "" => return Ok(overview()),
        "keys" => return Ok(columns(&entries(&KEYS))),
        "calls" => return Ok(columns(&calls())),
        "signals" => return Ok(columns(&signals())),
        _ => {}
    }
    let keys = Group::ALL
        .into_iter()
        .filter_map(|group| Some(Key { node: Node::defaults(group), index: group.index_of(word)? }));
    let others = [calls(), signals(), commands()].concat().into_iter().filter(|entry| name_of(entry) == word);
    let found: Vec<String> = Group::called(word)
        .map(|group| group_help(group, look))
        .into_iter()
        .chain(keys.map(|key| param_help(&key, look)))
        .chain(others.map(|entry| columns(&[entry])))
        .collect();
    if found.is_empty() {
        return Err(Diagnostic::error(format!("there is no help on `{word}`"))
            .suggest(word, topics().iter().map(String::as_str)));
    }
    Ok(found.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(title: &str, entries: &[Entry]) -> String {
        let rows: String = entries.iter().map(|(usage, help)| format!("| `{usage}` | {help} |\n")).collect();
        format!("\n## {title}\n\n| | |\n| --- | --- |\n{rows}")
    }

    fn reference() -> String {
        let mut page = String::from(
            "# Reference\n\nGenerated from the program's own tables by `INKLOOP_BLESS=1 ./dev test`. ",
        );
        page += "[Scripts](scripts.md) explains how the calls combine.\n";
        for group in Group::ALL {
            page += &format!(
                "\n## `{}()`\n\n{}\n\n| Setting | Takes | Default | |\n| --- | --- | --- | --- |\n",
                group.call(),
                group.help()
            );
            for param in group.params() {
                page += &format!(
                    "| `{}` | {} | `{}` | {} |\n",
                    param.name,
                    param.takes(),
                    param.default_value(),
                    param.help.replace('|', "\\|")
                );
            }
        }
        let tables = [
            ("Other calls", calls()),
            ("Signals and functions", signals()),
            ("Console commands", commands()),
            ("Keys", entries(&KEYS)),
        ];
        tables.iter().fold(page, |page, (title, entries)| page + table(title, entries).as_str())
    }

    #[test]
    fn the_reference_page_is_up_to_date() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference.md");
        if std::env::var_os("INKLOOP_BLESS").is_some() {
            std::fs::write(path, reference()).unwrap();
        }
        assert!(std::fs::read_to_string(path).unwrap() == reference(), "run INKLOOP_BLESS=1 ./dev test");
    }

    #[test]
    fn every_parameter_is_in_completion_help_and_the_reference() {
        let (look, page) = (Look::new(&[]).unwrap(), reference());
        for (group, param) in
            Group::ALL.into_iter().flat_map(|group| group.params().iter().map(move |param| (group, param)))
        {
            let offered =
                crate::console::complete::complete(&format!("{}().", group.call()), &look, &[]).candidates;
            assert!(
                offered.iter().any(|it| it.name == param.name && it.help == param.help),
                "{}",
                param.name
            );
            assert!(
                [param.name, group.call()]
                    .iter()
                    .all(|word| topic(word, &look).unwrap().contains(param.help)),
                "{}",
                param.name
            );
            let (call, mut draft) = (format!("|| brush().{}(1)", param.name), Default::default());
            let (source, nothing) =
                (crate::diagnostic::Source::new("", call), crate::script::Environment::default());
            let ran =
                nothing.run(&nothing, &crate::diagnostic::Span::whole(&source), "".as_ref(), &mut draft);
            assert!(ran.is_ok(), "{} is a word of Rhai's own", param.name);
            assert!(page.contains(&format!("| `{}` | {} |", param.name, param.takes())), "{}", param.name);
        }
    }

    #[test]
    fn every_topic_has_help() {
        let look = Look::new(&[]).unwrap();
        for name in topics() {
            assert!(topic(&name, &look).unwrap().len() > name.len() + 5, "{name}");
        }
        assert!(topic("wigle", &look).unwrap_err().summary().contains("did you mean `wiggle`"));
    }
}
