//! Finds where a setting's value is written in a script, so that a nudged value can be written there.

use std::ops::Range;

use crate::base::diagnostic::{Diagnostic, Result, Span};
use crate::script::blocks;
use crate::script::lexer::{self, TokenKind};

/// The bytes of `edited` that hold the arguments of the call at `span`. That span is in an earlier version of
/// the text, so the call is looked for on the nearest line that starts alike.
pub fn arguments_of(span: &Span, edited: &str) -> Result<Range<usize>> {
    let old = &span.source.text;
    let old_line = blocks::lines_of(old, &span.bytes).start;
    let up_to_name = &old[blocks::line_start(old, old_line)..span.bytes.end];
    let alike = edited
        .lines()
        .enumerate()
        .filter(|(_, line)| line.starts_with(up_to_name));
    let Some((line, _)) = alike.min_by_key(|(line, _)| line.abs_diff(old_line)) else {
        return Err(
            Diagnostic::error("the line that set this has been edited since it was run").at(span),
        );
    };

    let after_name = blocks::line_start(edited, line) + up_to_name.len();
    let mut tokens = lexer::code_tokens(&edited[after_name..]);
    let opening = tokens.next().filter(|token| token.text == "(");
    let is_literal = |token: &lexer::Token| {
        matches!(token.kind, TokenKind::Number | TokenKind::Text)
            || matches!(token.text, "," | "-" | "true" | "false")
    };
    let closing = tokens
        .find(|token| !is_literal(token))
        .filter(|token| token.text == ")");
    match (opening, closing) {
        (Some(opening), Some(closing)) => {
            Ok(after_name + opening.end()..after_name + closing.start)
        }
        _ => Err(
            Diagnostic::error("this value is computed, so it is not replaced by a plain one")
                .at(span),
        ),
    }
}
