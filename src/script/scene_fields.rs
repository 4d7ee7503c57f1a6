//! Evaluates the fields of a scene file that are written as code, such as `shape: "ball(1).shell(0.1)"`.

use rhai::{Array, Dynamic};

use super::interpreter::ENGINE;
use super::source_map::SourceMap;
use super::{arguments, errors, limits, signals};
use crate::base::diagnostic::{Result, Span};
use crate::engine::look::{Number, Param, Value};

/// The value that the expression `code` gives `param`. `span` is where the field is.
///
/// No script is running, so the code cannot change any setting.
pub fn evaluate_field(param: &Param, code: &str, span: &Span) -> Result<Value> {
    let result = limits::run_script(|| ENGINE.eval_expression::<Dynamic>(code));
    let value = result
        .map_err(|error| errors::to_diagnostic(&error, "", &SourceMap::default(), &[]).at(span))?;
    let given = value
        .try_cast_result::<Array>()
        .unwrap_or_else(|single| vec![single]);
    let to_number = |item: &Dynamic| Ok(signals::to_signal(item).map(Number::Signal));
    arguments::to_value(param, &given, &to_number).map_err(|error| error.at(span))
}
