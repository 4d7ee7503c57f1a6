//! Errors and warnings that name their file, place and cause.

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use unicode_width::UnicodeWidthStr;

use crate::base::raw_text;

/// Characters of a long line that are quoted on each side of a span.
const EXCERPT_REACH: usize = 60;

pub type Result<T> = std::result::Result<T, Diagnostic>;

/// A named text: a file, or one console input.
#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
    /// Whether the user of this run typed it, sent it or gave it with `-e`. Files and takes may be other people's.
    pub is_typed: bool,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            text: text.into(),
            is_typed: false,
        })
    }

    /// The text of the file at `path`. It is UTF-8, unless a byte order mark names another encoding.
    pub fn decode(path: &Path, bytes: &[u8]) -> Arc<Self> {
        let text = match encoding_rs::Encoding::for_bom(bytes) {
            Some((encoding, _)) if encoding != encoding_rs::UTF_8 => encoding.decode(bytes).0,
            mark => raw_text::decode(&bytes[mark.map_or(0, |(_, length)| length)..]),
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
        let start: usize = self
            .text
            .split_inclusive('\n')
            .take(line.saturating_sub(1))
            .map(str::len)
            .sum();
        let rest = self.text[start..].lines().next().unwrap_or_default();
        start
            + rest
                .char_indices()
                .nth(column.saturating_sub(1))
                .map_or(rest.len(), |(at, _)| at)
    }
}

/// A stretch of a source, in bytes.
#[derive(Clone, Debug)]
pub struct Span {
    pub source: Arc<Source>,
    pub bytes: Range<usize>,
}

impl Span {
    pub fn new(source: &Arc<Source>, bytes: Range<usize>) -> Self {
        Self {
            source: source.clone(),
            bytes,
        }
    }

    pub fn whole(source: &Arc<Source>) -> Self {
        Self::new(source, 0..source.text.len())
    }

    /// `slice` must be a part of the source's own text.
    pub fn of_slice(source: &Arc<Source>, slice: &str) -> Self {
        let start = slice.as_ptr() as usize - source.text.as_ptr() as usize;
        Self::new(source, start..start + slice.len())
    }

    /// The word that starts at `offset`.
    pub fn word_at(source: &Arc<Source>, offset: usize) -> Self {
        let rest = &source.text[offset..];
        let length = rest
            .find(|c: char| !c.is_alphanumeric() && c != '_')
            .unwrap_or(rest.len());
        Self::new(source, offset..offset + length)
    }

    /// The first `"text"` from here on, quotes included, or else this span.
    pub fn narrowed_to_string(&self, text: &str) -> Self {
        let quoted = format!("\"{text}\"");
        match self.source.text[self.bytes.start..].find(&quoted) {
            Some(at) => Self::new(
                &self.source,
                self.bytes.start + at..self.bytes.start + at + quoted.len(),
            ),
            None => self.clone(),
        }
    }

    /// The text of the line that it starts in.
    pub fn line(&self) -> &str {
        let text = &self.source.text;
        let start = text[..text.floor_char_boundary(self.bytes.start)]
            .rfind('\n')
            .map_or(0, |at| at + 1);
        text[start..].lines().next().unwrap_or_default()
    }

    /// Its file and line, as `name:line`.
    pub fn place(&self) -> String {
        printable(&format!("{}:{}", self.source.name, self.excerpt().line))
    }

    fn excerpt(&self) -> Excerpt {
        let text = &self.source.text;
        let start = text.floor_char_boundary(self.bytes.start);
        let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = text[start..].find('\n').map_or(text.len(), |at| start + at);
        let end = text.floor_char_boundary(self.bytes.end.clamp(start, line_end));
        let column = text[line_start..start].chars().count();
        let shown = |part: &str, skip: usize| {
            printable(
                &part
                    .chars()
                    .skip(skip)
                    .take(EXCERPT_REACH)
                    .collect::<String>(),
            )
        };
        let before = shown(
            &text[line_start..start],
            column.saturating_sub(EXCERPT_REACH),
        );
        let marked = shown(&text[start..end], 0);
        Excerpt {
            line: text[..start].matches('\n').count() + 1,
            column: column + 1,
            marker: [
                " ".repeat(before.width()),
                "^".repeat(marked.width().max(1)),
            ]
            .concat(),
            text: [before, marked, shown(&text[end..line_end], 0)].concat(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
struct Excerpt {
    line: usize,
    column: usize,
    text: String,
    marker: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    is_warning: bool,
    message: String,
    file: Option<String>,
    excerpt: Option<Box<Excerpt>>,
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

    /// The name of the file or console input that it is about.
    pub fn file(&self) -> Option<&str> {
        self.file.as_deref()
    }

    /// Both count from 1.
    pub fn line_and_column(&self) -> Option<(usize, usize)> {
        self.excerpt.as_ref().map(|at| (at.line, at.column))
    }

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

    /// Names a place that is no line of text, such as a byte or a path into JSON. The outermost comes last.
    pub fn within(self, place: impl fmt::Display) -> Self {
        Self {
            message: format!("{place}: {}", self.message),
            ..self
        }
    }

    pub fn at(self, span: &Span) -> Self {
        Self {
            file: Some(span.source.name.clone()),
            excerpt: Some(Box::new(span.excerpt())),
            ..self
        }
    }

    /// Like [`Self::at`], unless the diagnostic already knows a better place.
    pub fn or_at(self, span: Option<&Span>) -> Self {
        match span {
            Some(span) if self.file.is_none() => self.at(span),
            _ => self,
        }
    }

    /// Moves an error about a file as a whole to the place that asked for that file.
    pub fn blamed_on(self, span: Option<&Span>) -> Self {
        match (&self.file, &self.excerpt, span) {
            (Some(file), None, Some(span)) => Self {
                message: format!("{file}: {}", self.message),
                ..self
            }
            .at(span),
            _ => self,
        }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into().into()),
            ..self
        }
    }

    /// Adds "did you mean" if one of `known` is close to `word`.
    pub fn suggest<'a>(self, word: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let typed: String = word.to_lowercase().chars().take(64).collect();
        let allowed = (typed.chars().count() + 1).div_euclid(3).max(1);
        let distance = |name: &str| strsim::damerau_levenshtein(&typed, &name.to_lowercase());
        match known
            .into_iter()
            .filter(|name| *name != word)
            .min_by_key(|name| distance(name))
        {
            Some(name) if distance(name) <= allowed => self.hint(format!("did you mean `{name}`?")),
            _ => self,
        }
    }

    /// The message and its hint on one line, for errors that pass through another library.
    pub fn summary(&self) -> String {
        self.hint.as_ref().map_or_else(
            || self.message.clone(),
            |hint| format!("{}; {hint}", self.message),
        )
    }
}

/// `file:line:column: error: cause`, which editors parse, and then the line with its span marked.
impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(file) = &self.file {
            let place = self
                .excerpt
                .as_ref()
                .map(|at| format!(":{}:{}", at.line, at.column));
            write!(out, "{}{}: ", printable(file), place.unwrap_or_default())?;
        }
        let severity = if self.is_warning { "warning" } else { "error" };
        write!(out, "{severity}: {}", printable(&self.message))?;
        if let Some(excerpt) = &self.excerpt {
            write!(out, "\n  | {}\n  | {}", excerpt.text, excerpt.marker)?;
        }
        self.hint
            .iter()
            .try_for_each(|hint| write!(out, "\n  = {}", printable(hint)))
    }
}

impl std::error::Error for Diagnostic {}

/// One line of a user's text, without the control characters that a terminal would obey.
pub fn printable(text: &str) -> String {
    let visible = |c: char| match c {
        '\t' | '\n' => ' ',
        c if c.is_control() || raw_text::escaped_byte(c).is_some() => char::REPLACEMENT_CHARACTER,
        c => c,
    };
    text.chars().map(visible).collect()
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
        let source = Source::new("a.rhai", "one\n\"é\x1b\".widht(2)\n");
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
