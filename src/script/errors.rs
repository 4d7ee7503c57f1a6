//! Turns Rhai's errors into diagnostics, with their span and a hint.

use rhai::{Dynamic, EvalAltResult, Position};

use super::FUNCTION_HELP;
use super::bindings::MAX_ARGUMENTS;
use super::interpreter::ENGINE;
use super::output::shortened;
use super::source_map::SourceMap;
use crate::base::diagnostic::{Diagnostic, Span};
use crate::engine::look::{Group, OPERATORS, SHAPE_CALLS};

const SETTER_HINT: &str = "a setting is changed by calling it: write .width(4), not .width = 4";
pub const POWER_HINT: &str = "for a power, write 2 ** 3 or pow(2, 3)";

/// What messages call the type of `value`.
pub fn type_in_words(value: &Dynamic) -> &str {
    match ENGINE.map_type_name(value.type_name()) {
        "i64" => "integer",
        "f64" => "float",
        name => name,
    }
}

/// Wraps a diagnostic in a Rhai error, from which [`to_diagnostic`] gets it back whole.
pub fn throw(diagnostic: Diagnostic, position: Position) -> Box<EvalAltResult> {
    EvalAltResult::ErrorRuntime(Dynamic::from(diagnostic), position).into()
}

/// The diagnostic for `error`. `source` names the text that was running, and `names` are the
/// script's own variables and functions, for suggestions.
pub fn to_diagnostic(
    error: &EvalAltResult,
    source: &str,
    sources: &SourceMap,
    names: &[String],
) -> Diagnostic {
    let span = sources.span(source, error.position());
    let diagnostic = match error {
        EvalAltResult::ErrorInFunctionCall(function, inner_source, inner, _) => {
            let defined_in = sources
                .closure_span(function)
                .map_or(inner_source, |span| &span.source.name);
            let source = if defined_in.is_empty() {
                source
            } else {
                defined_in
            };
            to_diagnostic(inner, source, sources, names)
        }
        EvalAltResult::ErrorInModule(inner_source, inner, _) => {
            to_diagnostic(inner, inner_source, sources, names)
        }
        EvalAltResult::ErrorRuntime(thrown, _) | EvalAltResult::ErrorTerminated(thrown, _) => {
            thrown
                .clone()
                .try_cast()
                .unwrap_or_else(|| Diagnostic::error(shortened(&thrown.to_string())))
        }
        EvalAltResult::ErrorFunctionNotFound(signature, _) => unknown_function(signature, names),
        EvalAltResult::ErrorVariableNotFound(name, _) => unknown_variable(name, names),
        EvalAltResult::ErrorParsing(cause, _) => syntax_error(&cause.to_string(), span.as_ref()),
        EvalAltResult::ErrorDotExpr(cause, _) if cause.contains("setting") => {
            Diagnostic::error("a setting is not a property").hint(SETTER_HINT)
        }
        other => Diagnostic::error(without_position(&other.to_string())),
    };
    diagnostic.or_at(span.as_ref())
}

fn without_position(message: &str) -> String {
    match message.rsplit_once(" (line ") {
        Some((cause, _)) => shortened(cause),
        None => shortened(message),
    }
}

/// A syntax error, with a hint for the usual slips.
fn syntax_error(cause: &str, span: Option<&Span>) -> Diagnostic {
    let error = Diagnostic::error(shortened(cause));
    let rest = span.map_or("", |span| &span.source.text[span.bytes.start..]);
    match rest.chars().take(2).collect::<Vec<char>>()[..] {
        ['.', digit] if digit.is_ascii_digit() => error.hint("write 0.5, not .5"),
        ['“' | '”' | '‘' | '’' | '\'', ..] => {
            error.hint("strings go in straight double quotes: \"ink\"")
        }
        ['\u{a0}', ..] => error.hint("this is a no-break space; type a plain one"),
        _ if cause.contains("cannot be assigned to") => error.hint(SETTER_HINT),
        _ => error,
    }
}

/// The error for a call that Rhai cannot resolve. `signature` is as in `widht (setting, i64)`.
fn unknown_function(signature: &str, names: &[String]) -> Diagnostic {
    let (name, arguments) = signature.split_once(" (").unwrap_or((signature, ""));
    let arguments = arguments.trim_end_matches(')');
    let is_method = arguments.starts_with("setting");
    if arguments.starts_with("shape") && Group::Object.index_of(name).is_some() {
        return Diagnostic::error(format!(
            "`{name}` is a setting of an object, and not of a shape"
        ))
        .hint(format!(
            "write add(\"s\", ball(1)).{name}(...); a shape has `at`, `rotate` and `scale`"
        ));
    }
    let known = if is_method {
        known_methods()
    } else {
        known_functions(names)
    };
    let is_operator = !name.starts_with(char::is_alphabetic);
    if is_operator || known.iter().any(|known| known == name) {
        return wrong_arguments(name, arguments, is_method);
    }
    if !is_method
        && let Some((_, solid)) = [("cube", "box"), ("sphere", "ball")]
            .iter()
            .find(|(word, _)| *word == name)
    {
        return Diagnostic::error(format!("there is no function `{name}`")).hint(format!(
            "the solid is `{solid}(1)`, and add(\"{name}\") adds the built-in model"
        ));
    }
    let noun = if is_method { "setting" } else { "function" };
    Diagnostic::error(format!("there is no {noun} `{name}`"))
        .suggest(name, known.iter().map(String::as_str))
}

fn wrong_arguments(name: &str, arguments: &str, is_method: bool) -> Diagnostic {
    let arguments = arguments
        .replace("&str | ImmutableString | String", "string")
        .replace("i64", "integer")
        .replace("f64", "float");
    let error = Diagnostic::error(format!("`{name}` does not take ({arguments})"));
    if name == "^" {
        return error.hint(POWER_HINT);
    }
    if arguments.contains("mouse") {
        return error.hint("the signals are mouse.x and mouse.y");
    }
    if is_method && arguments.matches(',').count() > MAX_ARGUMENTS {
        return error.hint(format!(
            "over {MAX_ARGUMENTS} values must go in one list: {name}([a, b, ...])"
        ));
    }
    error
}

/// All that can be called on a selection.
fn known_methods() -> Vec<String> {
    let methods = FUNCTION_HELP.iter().filter(|call| call.is_method);
    let params = Group::ALL.iter().flat_map(|group| group.params());
    let mut known: Vec<String> = methods.map(|call| call.name.into()).collect();
    known.extend(params.map(|param| param.name.into()));
    known
}

/// All that can be called without a selection, with the script's own `names`.
fn known_functions(names: &[String]) -> Vec<String> {
    let functions = FUNCTION_HELP.iter().filter(|call| !call.is_method);
    let mut known: Vec<String> = functions.map(|call| call.name.into()).collect();
    known.extend(Group::ALL.iter().map(|group| group.call().into()));
    known.extend(OPERATORS.iter().map(|operator| operator.name.into()));
    known.extend(Group::Page.params().iter().map(|param| param.name.into()));
    known.extend(SHAPE_CALLS.iter().map(|call| call.name.into()));
    known.extend_from_slice(names);
    known.extend(ENGINE.collect_fn_metadata(
        None,
        |function| Some(function.metadata.name.to_string()),
        true,
    ));
    known
}

fn unknown_variable(name: &str, names: &[String]) -> Diagnostic {
    let error = Diagnostic::error(format!("there is no variable `{name}`"));
    match name {
        "size" => error.hint("to use `size`, make it the argument of a closure: |size| size * 2"),
        _ => error
            .hint(format!("a name goes in quotes: \"{name}\""))
            .suggest(
                name,
                names.iter().map(String::as_str).chain(["time", "beat"]),
            ),
    }
}
