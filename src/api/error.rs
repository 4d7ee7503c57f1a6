//! The library's error type.

use std::fmt;

use crate::base::diagnostic::Diagnostic;

/// Why something failed.
///
/// It prints as the command line does: `file:line:column: error: cause`, then the line with the
/// place marked, and a hint. If there are several errors it prints them all, and its methods
/// describe the first. The wording may change.
#[derive(Clone)]
pub struct Error {
    /// At least one error.
    diagnostics: Vec<Diagnostic>,
}

impl Error {
    pub(super) fn from_diagnostics(diagnostics: Vec<Diagnostic>) -> Self {
        Self { diagnostics }
    }

    pub(super) fn from_diagnostic(diagnostic: Diagnostic) -> Self {
        Self::from_diagnostics(vec![diagnostic])
    }

    /// An error without a file. `cause` is printed with `{:#}`, which lists all the causes of an
    /// `anyhow` error.
    pub(super) fn from_message(cause: impl fmt::Display) -> Self {
        Self::from_diagnostic(Diagnostic::error(format!("{cause:#}")))
    }

    /// The file at fault, as it was named. Code that was given as text has a name in angle
    /// brackets.
    pub fn file(&self) -> Option<&str> {
        self.diagnostics[0].file()
    }

    /// The line in that file, counted from 1. A place in a binary file is part of the message.
    pub fn line(&self) -> Option<usize> {
        self.diagnostics[0].line_and_column().map(|(line, _)| line)
    }

    /// The column in that line, in characters counted from 1.
    pub fn column(&self) -> Option<usize> {
        self.diagnostics[0]
            .line_and_column()
            .map(|(_, column)| column)
    }

    /// The cause and any hint, without the file and the line.
    pub fn message(&self) -> String {
        self.diagnostics[0].summary()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let messages: Vec<String> = self.diagnostics.iter().map(Diagnostic::to_string).collect();
        out.write_str(&messages.join("\n"))
    }
}

/// Prints the same text as `Display`, since this is what `unwrap` and a failed `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}
