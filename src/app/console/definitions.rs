//! A Rhai definitions file, from which an editor's language server completes and explains the
//! calls.

use crate::engine::look::{Group, OPERATORS, Param, ParamKind, SHAPE_CALLS, VARIABLES};
use crate::script::FUNCTION_HELP;

/// The definition of one function. An argument with no type gets `?`.
fn function(help: &str, name: &str, arguments: &[&str], return_type: &str) -> String {
    let arguments: Vec<String> = arguments
        .iter()
        .map(|&argument| {
            if argument.contains(':') {
                argument.into()
            } else {
                format!("{argument}: ?")
            }
        })
        .collect();
    format!(
        "/// {help}\nfn {name}({}) -> {return_type};\n",
        arguments.join(", ")
    )
}

/// The definition of the method that sets `param`.
fn setter(group: Group, param: &Param) -> String {
    let parts = if let ParamKind::Numbers(numbers) = param.kind {
        numbers.components
    } else {
        &["value"]
    };
    let selection = format!("selection: {}", type_of(group));
    let help = format!("{} It takes {}.", param.help, param.takes());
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
        let plain = rest
            .split(',')
            .map(str::trim)
            .filter(|argument| !argument.is_empty());
        Some(nested.into_iter().chain(plain.map(name)).collect())
    })
}

/// The whole file, as `inkloop definitions` prints it.
pub fn text() -> String {
    let mut parts = vec!["// Written by `inkloop definitions`.\nmodule static;\n".to_owned()];
    for group in Group::ALL {
        let selection = type_of(group);
        parts.push(function(group.help(), group.call(), &[], &selection));
        parts.push(function(group.help(), group.call(), &["name"], &selection));
        parts.extend(group.params().iter().map(|param| setter(group, param)));
    }
    for param in Group::Page.params() {
        parts.push(function(param.help, param.name, &["value"], "Page"));
    }
    for call in FUNCTION_HELP {
        let return_type = match call.name {
            "all" | "add" | "load" | "group" => "Object",
            "shot" => "Camera",
            _ => "?",
        };
        for mut arguments in forms(call.usage) {
            if call.is_method {
                arguments.insert(0, "selection");
            }
            parts.push(function(call.help, call.name, &arguments, return_type));
        }
    }
    for operator in OPERATORS.iter().filter(|operator| !operator.is_symbol()) {
        parts.push(function(
            operator.help,
            operator.name,
            operator.arguments,
            "?",
        ));
    }
    for call in SHAPE_CALLS {
        let names: Vec<&str> = call.arguments.iter().map(|&(name, _)| name).collect();
        for count in (0..=names.len()).filter(|&count| call.takes(count)) {
            parts.push(function(call.help, call.name, &names[..count], "Shape"));
        }
    }
    for variable in VARIABLES.iter() {
        parts.push(format!(
            "/// {}\nconst {}: ?;\n",
            variable.help, variable.name
        ));
    }
    parts.dedup();
    parts.join("\n")
}
