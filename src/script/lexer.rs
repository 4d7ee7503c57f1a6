//! Splits Rhai text into tokens with their byte ranges, however broken the text is.
//!
//! Highlighting, completion and `:save` work on text that is half typed, which Rhai's own lexer
//! rejects, and need the ends of tokens, which it does not give.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenKind {
    /// An identifier or a keyword.
    Word,
    Number,
    /// A string or a character, with its quotes.
    Text,
    Comment,
    Space,
    /// One character of an operator or of punctuation.
    Symbol,
}

/// A slice of the source. The tokens of a source cover it without gaps.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    /// The byte offset in the source.
    pub start: usize,
    /// Whether a string or a block comment lacks its end.
    pub is_open: bool,
}

pub const KEYWORDS: &[&str] = &[
    "let", "const", "fn", "private", "if", "else", "switch", "for", "in", "while", "loop", "do",
    "until", "break", "continue", "return", "throw", "try", "catch", "import", "export", "as",
    "true", "false", "this",
];

/// All the tokens of `source`, with spaces and comments.
pub fn tokens(source: &str) -> impl Iterator<Item = Token<'_>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = &source[start..];
        let (kind, length) = first_token(rest)?;
        let token = Token {
            kind,
            text: &rest[..length.unwrap_or(rest.len())],
            start,
            is_open: length.is_none(),
        };
        start += token.text.len();
        Some(token)
    })
}

/// The kind and the length of the token that `rest` starts with. One that lacks its end has no length.
fn first_token(rest: &str) -> Option<(TokenKind, Option<usize>)> {
    let length_while =
        |goes_on: fn(char) -> bool| Some(rest.find(|c| !goes_on(c)).unwrap_or(rest.len()));
    Some(match rest.chars().next()? {
        '/' if rest.starts_with("//") => (TokenKind::Comment, length_while(|c| c != '\n')),
        '/' if rest.starts_with("/*") => (TokenKind::Comment, block_comment_length(rest)),
        quote @ ('"' | '`' | '\'') => (TokenKind::Text, string_length(rest, quote)),
        c if c.is_ascii_digit() => (TokenKind::Number, Some(number_length(rest))),
        c if is_word_part(c) => (TokenKind::Word, length_while(is_word_part)),
        c if c.is_whitespace() => (TokenKind::Space, length_while(char::is_whitespace)),
        c => (TokenKind::Symbol, Some(c.len_utf8())),
    })
}

/// The tokens without spaces and comments.
pub fn code_tokens(source: &str) -> impl Iterator<Item = Token<'_>> {
    tokens(source).filter(|token| !matches!(token.kind, TokenKind::Space | TokenKind::Comment))
}

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn number_length(rest: &str) -> usize {
    let is_decimal_point = |at: usize| {
        rest[at..]
            .strip_prefix('.')
            .is_some_and(|after| after.starts_with(|c: char| c.is_ascii_digit()))
    };
    rest.char_indices()
        .find(|&(at, c)| !is_word_part(c) && !is_decimal_point(at))
        .map_or(rest.len(), |(at, _)| at)
}

/// The length of the string that `rest` starts with, if it has an end. Backtick strings have no escapes.
fn string_length(rest: &str, quote: char) -> Option<usize> {
    let mut is_escaped = false;
    for (at, c) in rest.char_indices().skip(1) {
        if c == quote && !is_escaped {
            return Some(at + 1);
        }
        is_escaped = c == '\\' && !is_escaped && quote != '`';
    }
    None
}

/// The length of the block comment that `rest` starts with, if it has an end. Block comments nest.
fn block_comment_length(rest: &str) -> Option<usize> {
    let mut depth = 0;
    let mut at = 0;
    loop {
        match rest.as_bytes().get(at..at + 2)? {
            b"/*" => {
                depth += 1;
                at += 2;
            }
            b"*/" if depth == 1 => return Some(at + 2),
            b"*/" => {
                depth -= 1;
                at += 2;
            }
            _ => at += 1,
        }
    }
}

impl Token<'_> {
    /// The byte offset just past the token.
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// 1 for an opening bracket, and −1 for a closing one.
    pub fn nesting(&self) -> i32 {
        match self.text {
            "(" | "[" | "{" => 1,
            ")" | "]" | "}" => -1,
            _ => 0,
        }
    }
}

/// Whether more must be typed: a bracket, a block comment or a backtick string is open, or the
/// text ends in the middle of an expression. An open plain string is an error, not a reason to wait.
pub fn needs_more(source: &str) -> bool {
    if let Some(open) = tokens(source).find(|token| token.is_open) {
        return open.text.starts_with(['/', '`']);
    }
    let ends_in_operator = code_tokens(source)
        .last()
        .is_some_and(|last| last.kind == TokenKind::Symbol && ".,+-*/=".contains(last.text));
    let open_brackets: i32 = code_tokens(source).map(|token| token.nesting()).sum();
    ends_in_operator || open_brackets > 0
}

/// A line of a script that ends one part and starts the next. Parts run one after another, as
/// console inputs do, so a later one can define a function anew.
pub const PART_MARK: &str = "//% next input";

/// The byte ranges of a script's parts.
pub fn parts(source: &str) -> Vec<std::ops::Range<usize>> {
    let mut parts = Vec::new();
    let mut start = 0;
    for token in tokens(source) {
        if token.text == PART_MARK && source[..token.start].ends_with('\n') {
            parts.push(start..token.start);
            start = token.start;
        }
    }
    parts.push(start..source.len());
    parts
}

/// The length of the closure with which `source` starts.
pub fn closure_length(source: &str) -> usize {
    let mut depth = 0;
    let mut bars = 0;
    for token in code_tokens(source) {
        depth += token.nesting();
        bars += usize::from(token.text == "|");
        // A comma between the first two bars only separates parameters.
        let is_in_body = bars >= 2;
        if depth < 0 || (depth == 0 && is_in_body && matches!(token.text, "," | ";")) {
            return token.start;
        }
    }
    source.len()
}

/// A string literal that holds `text`. Rhai's escapes are not Rust's, so each awkward character goes by its number.
pub fn quoted(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        _ if letter.is_control() => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.into(),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_only_for_what_can_go_on() {
        for open in ["fn f() {", "brush(\"a\").", "[1,", "/* /* */", "`a"] {
            assert!(needs_more(open), "{open}");
        }
        for done in [
            "brush(\"(\")",
            "1 // (",
            "f(\"a",
            "x)",
            "'{'",
            "\"\\\"(\"",
            "",
        ] {
            assert!(!needs_more(done), "{done}");
        }
    }

    #[test]
    fn finds_the_end_of_a_closure() {
        let text = "|a, b| min(a, b) + \")\".len(), 15)";
        assert_eq!(
            &text[..closure_length(text)],
            "|a, b| min(a, b) + \")\".len()"
        );
    }
}
