//! Rhai's errors as diagnostics, with their span and a hint.

use rhai::{Dynamic, EvalAltResult, Position};

use super::CALLS;
use super::bindings::MOST_ARGUMENTS;
use super::draft::{Library, shortened};
use super::engine::ENGINE;
use crate::base::diagnostic::{Diagnostic, Span};
use crate::engine::look::{Group, OPERATORS};

const CALL_IT: &str = "a setting is changed by calling it: write .width(4), not .width = 4";

/// Sends a diagnostic up through Rhai whole.
pub fn raise(diagnostic: Diagnostic, position: Position) -> Box<EvalAltResult> {
    EvalAltResult::ErrorRuntime(Dynamic::from(diagnostic), position).into()
}

/// `source` names the text that was running, and `names` are the script's own.
pub fn explain(
    error: &EvalAltResult,
    source: &str,
    library: &Library,
    names: &[String],
) -> Diagnostic {
    let span = library.span(source, error.position());
    let diagnostic = match error {
        EvalAltResult::ErrorInFunctionCall(function, inner_source, inner, _) => {
            let defined_in = library
                .closure(function)
                .map_or(inner_source, |span| &span.source.name);
            explain(
                inner,
                if defined_in.is_empty() {
                    source
                } else {
                    defined_in
                },
                library,
                names,
            )
        }
        EvalAltResult::ErrorInModule(inner_source, inner, _) => {
            explain(inner, inner_source, library, names)
        }
        EvalAltResult::ErrorRuntime(thrown, _) | EvalAltResult::ErrorTerminated(thrown, _) => {
            thrown
                .clone()
                .try_cast()
                .unwrap_or_else(|| Diagnostic::error(shortened(&thrown.to_string())))
        }
        EvalAltResult::ErrorFunctionNotFound(signature, _) => unknown_function(signature, names),
        EvalAltResult::ErrorVariableNotFound(name, _) => unknown_variable(name, names),
        EvalAltResult::ErrorParsing(cause, _) => syntax(&cause.to_string(), span.as_ref()),
        EvalAltResult::ErrorDotExpr(cause, _) if cause.contains("setting") => {
            Diagnostic::error("a setting is not a property").hint(CALL_IT)
        }
        other => Diagnostic::error(without_position(&other.to_string())),
    };
    diagnostic.or_at(span.as_ref())
}

fn without_position(message: &str) -> String {
    shortened(
        message
            .rsplit_once(" (line ")
            .map_or(message, |(cause, _)| cause),
    )
}

fn syntax(cause: &str, span: Option<&Span>) -> Diagnostic {
    let error = Diagnostic::error(shortened(cause));
    let rest = span.map_or("", |span| &span.source.text[span.bytes.start..]);
    match rest.chars().take(2).collect::<Vec<char>>()[..] {
        ['.', digit] if digit.is_ascii_digit() => error.hint("write 0.5, not .5"),
        ['“' | '”' | '‘' | '’' | '\'', ..] => {
            error.hint("strings go in straight double quotes: \"ink\"")
        }
        ['\u{a0}', ..] => error.hint("this is a no-break space; type a plain one"),
        _ if cause.contains("cannot be assigned to") => error.hint(CALL_IT),
        _ => error,
    }
}

/// `signature` is as in `widht (setting, i64)`.
fn unknown_function(signature: &str, names: &[String]) -> Diagnostic {
    let (name, arguments) = signature
        .split_once(" (")
        .map_or((signature, ""), |(name, rest)| {
            (name, rest.trim_end_matches(')'))
        });
    let is_method = arguments.starts_with("setting");
    let mut known: Vec<String> = CALLS
        .iter()
        .filter(|call| call.is_method == is_method)
        .map(|call| call.name.into())
        .collect();
    if is_method {
        known.extend(
            Group::ALL
                .iter()
                .flat_map(|group| group.params())
                .map(|param| param.name.into()),
        );
    } else {
        known.extend(
            Group::ALL
                .iter()
                .map(|group| group.call().into())
                .chain(OPERATORS.iter().map(|operator| operator.name.into())),
        );
        known.extend(
            Group::Page
                .params()
                .iter()
                .map(|param| param.name.into())
                .chain(names.iter().cloned()),
        );
        known.extend(ENGINE.collect_fn_metadata(
            None,
            |function| Some(function.metadata.name.to_string()),
            true,
        ));
    }
    if known.iter().any(|known| known == name) || !name.starts_with(char::is_alphabetic) {
        let arguments = arguments
            .replace("&str | ImmutableString | String", "string")
            .replace("i64", "integer")
            .replace("f64", "float");
        let error = Diagnostic::error(format!("`{name}` does not take ({arguments})"));
        let is_too_long = is_method && arguments.matches(',').count() > MOST_ARGUMENTS;
        return if is_too_long {
            error.hint(format!(
                "over {MOST_ARGUMENTS} values must go in one list: {name}([a, b, ...])"
            ))
        } else {
            error
        };
    }
    let what = if is_method { "setting" } else { "function" };
    Diagnostic::error(format!("there is no {what} `{name}`"))
        .suggest(name, known.iter().map(String::as_str))
}

fn unknown_variable(name: &str, names: &[String]) -> Diagnostic {
    let error = Diagnostic::error(format!("there is no variable `{name}`"));
    match name {
        "size" => error.hint("a closure can ask for it: |size| size * 2"),
        _ => error
            .hint(format!("a name goes in quotes: \"{name}\""))
            .suggest(
                name,
                names.iter().map(String::as_str).chain(["time", "beat"]),
            ),
    }
}
