//! Errors and warnings that name their file, place and cause.

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use unicode_width::UnicodeWidthStr;

use crate::base::raw_text;

/// The most characters that an excerpt quotes before a span, within it, and after it.
const MAX_QUOTED_CHARS: usize = 60;

/// A result whose error is a [`Diagnostic`].
pub type Result<T> = std::result::Result<T, Diagnostic>;

/// A named text that diagnostics can point into: a file, or one console input.
#[derive(Debug)]
pub struct SourceText {
    pub name: String,
    pub text: String,
    /// Whether the user of this run typed the text, sent it, or gave it with `-e`. Files and takes
    /// may come from other people.
    pub is_typed: bool,
}

impl SourceText {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            text: text.into(),
            is_typed: false,
        })
    }

    /// Decodes the contents of the file at `path`, and turns every line ending into `\n`.
    /// The encoding is UTF-8, unless a byte order mark names another.
    pub fn decode(path: &Path, bytes: &[u8]) -> Arc<Self> {
        let text = match encoding_rs::Encoding::for_bom(bytes) {
            Some((encoding, _)) if encoding != encoding_rs::UTF_8 => encoding.decode(bytes).0,
            Some((_, bom_length)) => raw_text::decode(&bytes[bom_length..]),
            None => raw_text::decode(bytes),
        };
        let text = if text.contains('\r') {
            text.replace("\r\n", "\n").replace('\r', "\n")
        } else {
            text.into()
        };
        Self::new(path.display().to_string(), text)
    }

    /// The byte offset of a line and a column in characters, both counted from 1.
    pub fn offset(&self, line: usize, column: usize) -> usize {
        let line_start: usize = self
            .text
            .split_inclusive('\n')
            .take(line.saturating_sub(1))
            .map(str::len)
            .sum();
        let line_text = self.text[line_start..].lines().next().unwrap_or_default();
        match line_text.char_indices().nth(column.saturating_sub(1)) {
            Some((offset_in_line, _)) => line_start + offset_in_line,
            None => line_start + line_text.len(),
        }
    }

    /// The offset at which the line that holds `offset` starts.
    fn line_start(&self, offset: usize) -> usize {
        self.text[..offset]
            .rfind('\n')
            .map_or(0, |newline| newline + 1)
    }
}

/// A range of bytes in a source text.
#[derive(Clone, Debug)]
pub struct Span {
    pub source: Arc<SourceText>,
    pub bytes: Range<usize>,
}

impl Span {
    pub fn new(source: &Arc<SourceText>, bytes: Range<usize>) -> Self {
        Self {
            source: source.clone(),
            bytes,
        }
    }

    pub fn whole(source: &Arc<SourceText>) -> Self {
        Self::new(source, 0..source.text.len())
    }

    /// The span of `slice`, which must be borrowed from the source's own text.
    pub fn of_slice(source: &Arc<SourceText>, slice: &str) -> Self {
        let start = slice.as_ptr() as usize - source.text.as_ptr() as usize;
        Self::new(source, start..start + slice.len())
    }

    /// The word that starts at `offset`.
    pub fn word_at(source: &Arc<SourceText>, offset: usize) -> Self {
        let rest = &source.text[offset..];
        let length = rest
            .find(|c: char| !c.is_alphanumeric() && c != '_')
            .unwrap_or(rest.len());
        Self::new(source, offset..offset + length)
    }

    /// The text that the span covers.
    pub fn text(&self) -> &str {
        &self.source.text[self.bytes.clone()]
    }

    /// The first string literal `"text"` from the span's start on, quotes included. If there is
    /// none, the span itself.
    pub fn narrowed_to_string(&self, text: &str) -> Self {
        let quoted = format!("\"{text}\"");
        let Some(distance) = self.source.text[self.bytes.start..].find(&quoted) else {
            return self.clone();
        };
        let start = self.bytes.start + distance;
        Self::new(&self.source, start..start + quoted.len())
    }

    /// The text of the line in which the span starts.
    pub fn line(&self) -> &str {
        let text = &self.source.text;
        let start = text.floor_char_boundary(self.bytes.start);
        let line_start = self.source.line_start(start);
        text[line_start..].lines().next().unwrap_or_default()
    }

    /// The span's file and line, as `name:line`.
    pub fn file_and_line(&self) -> String {
        printable(&format!("{}:{}", self.source.name, self.excerpt().line))
    }

    /// Quotes the line in which the span starts.
    fn excerpt(&self) -> SourceExcerpt {
        let text = &self.source.text;
        let start = text.floor_char_boundary(self.bytes.start);
        let line_start = self.source.line_start(start);
        let line_end = match text[start..].find('\n') {
            Some(distance) => start + distance,
            None => text.len(),
        };
        let end = text.floor_char_boundary(self.bytes.end.clamp(start, line_end));

        let chars_before = text[line_start..start].chars().count();
        let skipped_chars = chars_before.saturating_sub(MAX_QUOTED_CHARS);
        let before = quote(text[line_start..start].chars().skip(skipped_chars));
        let marked = quote(text[start..end].chars());
        let after = quote(text[end..line_end].chars());
        let indent = " ".repeat(before.width());
        let carets = "^".repeat(marked.width().max(1));
        SourceExcerpt {
            line: text[..start].matches('\n').count() + 1,
            column: chars_before + 1,
            text: [before, marked, after].concat(),
            underline: [indent, carets].concat(),
        }
    }
}

/// The first [`MAX_QUOTED_CHARS`] of `characters`, made printable.
fn quote(characters: impl Iterator<Item = char>) -> String {
    characters
        .take(MAX_QUOTED_CHARS)
        .map(printable_char)
        .collect()
}

/// A quoted line of a source, and its position. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq)]
struct SourceExcerpt {
    line: usize,
    column: usize,
    text: String,
    /// The row of `^` that is printed below `text`.
    underline: String,
}

/// An error or a warning for the user, with its file, position and hint where those are known.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    is_warning: bool,
    message: String,
    file: Option<String>,
    excerpt: Option<Box<SourceExcerpt>>,
    hint: Option<Box<str>>,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        Self {
            is_warning: false,
            message: message.into(),
            file: None,
            excerpt: None,
            hint: None,
        }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self::error(message).into_warning()
    }

    pub fn into_warning(self) -> Self {
        Self {
            is_warning: true,
            ..self
        }
    }

    pub fn into_error(self) -> Self {
        Self {
            is_warning: false,
            ..self
        }
    }

    /// The name of the file or console input that the diagnostic is about.
    pub fn file(&self) -> Option<&str> {
        self.file.as_deref()
    }

    /// The line and the column that the diagnostic points at, both counted from 1.
    pub fn line_and_column(&self) -> Option<(usize, usize)> {
        let excerpt = self.excerpt.as_ref()?;
        Some((excerpt.line, excerpt.column))
    }

    /// The part of its line that the diagnostic quotes.
    pub fn quoted_text(&self) -> Option<&str> {
        Some(&self.excerpt.as_ref()?.text)
    }

    pub fn is_warning(&self) -> bool {
        self.is_warning
    }

    /// Sets the file that the diagnostic is about.
    pub fn in_file(self, path: &Path) -> Self {
        Self {
            file: Some(path.display().to_string()),
            ..self
        }
    }

    /// Like [`Self::in_file`], unless the diagnostic already knows its file.
    pub fn or_in_file(self, path: &Path) -> Self {
        if self.file.is_none() {
            self.in_file(path)
        } else {
            self
        }
    }

    /// Prefixes the message with a location that is not a line of text, such as a byte offset or a
    /// path into JSON. Add the innermost location first.
    pub fn within(self, location: impl fmt::Display) -> Self {
        Self {
            message: format!("{location}: {}", self.message),
            ..self
        }
    }

    /// Points the diagnostic at `span`, whose line it then quotes.
    pub fn at(self, span: &Span) -> Self {
        Self {
            file: Some(span.source.name.clone()),
            excerpt: Some(Box::new(span.excerpt())),
            ..self
        }
    }

    /// Like [`Self::at`], unless the diagnostic already knows its file.
    pub fn or_at(self, span: Option<&Span>) -> Self {
        match span {
            Some(span) if self.file.is_none() => self.at(span),
            _ => self,
        }
    }

    /// Points an error about a whole file at `span`, the text that asked for that file. The file's
    /// name moves into the message. An error that has a position of its own is left as it is.
    pub fn attributed_to(mut self, span: Option<&Span>) -> Self {
        if let Some(span) = span
            && let Some(file) = &self.file
            && self.excerpt.is_none()
        {
            self.message = format!("{file}: {}", self.message);
            return self.at(span);
        }
        self
    }

    /// Sets the advice that is printed below the message.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into().into()),
            ..self
        }
    }

    /// Adds "did you mean" if one of `known` is close to `word`.
    pub fn suggest<'a>(self, word: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        /// Longer words are cut, since the edit distance takes quadratic time.
        const MAX_WORD_CHARS: usize = 64;
        const MIN_PREFIX_BYTES: usize = 4;
        let typed: String = word.to_lowercase().chars().take(MAX_WORD_CHARS).collect();
        // About one edit in three characters is allowed.
        let max_distance = ((typed.chars().count() + 1) / 3).max(1);
        let distance = |name: &str| strsim::damerau_levenshtein(&typed, &name.to_lowercase());
        let others: Vec<&str> = known.into_iter().filter(|name| *name != word).collect();
        let nearest = others.iter().min_by_key(|name| distance(name));
        let misspelt = nearest.filter(|name| distance(name) <= max_distance);
        // A name may be the start of a longer one, or lack its model's name before it.
        let extends = |name: &&&str| {
            let name = name.to_lowercase();
            typed.len() >= MIN_PREFIX_BYTES && name.split('/').any(|part| part.starts_with(&typed))
        };
        match misspelt.or_else(|| others.iter().find(extends)) {
            Some(name) => self.hint(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    /// The message and its hint on one line, for errors that pass through another library.
    pub fn summary(&self) -> String {
        match &self.hint {
            Some(hint) => format!("{}; {hint}", self.message),
            None => self.message.clone(),
        }
    }
}

/// Prints `file:line:column: error: cause`, which editors parse, then the excerpt and the hint.
impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(out, "{}", printable(file))?;
            if let Some((line, column)) = self.line_and_column() {
                write!(out, ":{line}:{column}")?;
            }
            write!(out, ": ")?;
        }
        let severity = if self.is_warning { "warning" } else { "error" };
        write!(out, "{severity}: {}", printable(&self.message))?;
        if let Some(excerpt) = &self.excerpt {
            write!(out, "\n  | {}\n  | {}", excerpt.text, excerpt.underline)?;
        }
        if let Some(hint) = &self.hint {
            write!(out, "\n  = {}", printable(hint))?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostic {}

/// A user's text on one line, without the control characters that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.chars().map(printable_char).collect()
}

fn printable_char(character: char) -> char {
    if matches!(character, '\t' | '\n') {
        ' '
    } else if character.is_control() || raw_text::escaped_byte(character).is_some() {
        char::REPLACEMENT_CHARACTER
    } else {
        character
    }
}

/// Like [`printable`], for text of several lines.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_at_the_span_and_keeps_escapes_out_of_the_terminal() {
        let source = SourceText::new("a.rhai", "one\n\"é\x1b\".widht(2)\n");
        let span = Span::word_at(&source, source.offset(2, 6));
        let shown = Diagnostic::error("no")
            .at(&span)
            .suggest("widht", ["color", "width"])
            .to_string();
        assert_eq!(
            shown,
            "a.rhai:2:6: error: no\n  | \"é\u{fffd}\".widht(2)\n  |      ^^^^^\n  = did you mean `width`?"
        );
    }

    #[test]
    fn suggests_nothing_far_off() {
        assert_eq!(
            Diagnostic::error("no")
                .suggest("banana", ["width"])
                .summary(),
            "no"
        );
    }
}
