//! A Rhai definitions file, from which an editor's language server completes and explains the calls.

use crate::engine::look::{Group, Kind, OPERATORS, Param, VARIABLES};
use crate::script::CALLS;

fn function(help: &str, name: &str, arguments: &[&str], gives: &str) -> String {
    let arguments: Vec<String> = arguments
        .iter()
        .map(|it| {
            if it.contains(':') {
                (*it).into()
            } else {
                format!("{it}: ?")
            }
        })
        .collect();
    format!(
        "/// {help}\nfn {name}({}) -> {gives};\n",
        arguments.join(", ")
    )
}

fn setter(group: Group, param: &Param) -> String {
    let parts = if let Kind::Numbers(numbers) = param.kind {
        numbers.parts
    } else {
        &["value"]
    };
    let (selection, help) = (
        format!("selection: {}", type_of(group)),
        format!("{} It takes {}.", param.help, param.takes()),
    );
    function(
        &help,
        param.name,
        &[&[&*selection], parts].concat(),
        &type_of(group),
    )
}

fn type_of(group: Group) -> String {
    format!("{group:?}")
}

/// Each way of writing a call, from its usage: `add(shape), add(name, shape)`.
fn forms(usage: &'static str) -> impl Iterator<Item = Vec<&'static str>> {
    let name = |argument: &'static str| {
        if argument.chars().all(char::is_alphabetic) {
            argument
        } else {
            "value"
        }
    };
    usage.split(')').filter_map(move |form| {
        let (_, list) = form.split_once('(')?;
        let (nested, rest) = list
            .rsplit_once(']')
            .map_or((None, list), |(_, rest)| (Some("list"), rest));
        Some(
            nested
                .into_iter()
                .chain(
                    rest.split(',')
                        .map(str::trim)
                        .filter(|it| !it.is_empty())
                        .map(name),
                )
                .collect(),
        )
    })
}

pub fn text() -> String {
    let mut parts = vec!["// Written by `inkloop definitions`.\nmodule static;\n".to_owned()];
    for group in Group::ALL {
        parts.push(function(group.help(), group.call(), &[], &type_of(group)));
        parts.push(function(
            group.help(),
            group.call(),
            &["name"],
            &type_of(group),
        ));
        parts.extend(group.params().iter().map(|param| setter(group, param)));
    }
    parts.extend(
        Group::Page
            .params()
            .iter()
            .map(|param| function(param.help, param.name, &["value"], "Page")),
    );
    for call in CALLS {
        let selection = call.is_method.then_some("selection");
        let gives = if matches!(call.name, "all" | "add" | "load") {
            "Object"
        } else {
            "?"
        };
        parts.extend(forms(call.usage).map(|arguments| {
            function(
                call.help,
                call.name,
                &[selection.as_slice(), &arguments].concat(),
                gives,
            )
        }));
    }
    parts.extend(
        OPERATORS
            .iter()
            .filter(|it| !it.is_symbol())
            .map(|it| function(it.help, it.name, it.arguments, "?")),
    );
    parts.extend(
        VARIABLES
            .iter()
            .map(|it| format!("/// {}\nconst {}: ?;\n", it.help, it.name)),
    );
    parts.dedup();
    parts.join("\n")
}
