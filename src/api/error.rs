//! The library's one error.

use std::fmt;

use crate::base::diagnostic::Diagnostic;

/// Why something failed.
///
/// It prints as the command line does: `file:line:column: error: cause`, then the line with the
/// place marked, and a hint. If there are several faults it prints them all, and its methods tell
/// of the first. The wording may change.
#[derive(Clone)]
pub struct Error {
    /// Never empty.
    faults: Vec<Diagnostic>,
}

impl Error {
    pub(super) fn all(faults: Vec<Diagnostic>) -> Self {
        Self { faults }
    }

    pub(super) fn one(fault: Diagnostic) -> Self {
        Self::all(vec![fault])
    }

    /// The alternate form has all the causes of an `anyhow` error.
    pub(super) fn saying(cause: impl fmt::Display) -> Self {
        Self::one(Diagnostic::error(format!("{cause:#}")))
    }

    /// The file at fault, as it was named. Code that was given as text has a name in angle brackets.
    pub fn file(&self) -> Option<&str> {
        self.faults[0].file()
    }

    /// The line in that file, counted from 1. A place in a binary file is part of the message.
    pub fn line(&self) -> Option<usize> {
        self.faults[0].line_and_column().map(|(line, _)| line)
    }

    /// The column in that line, in characters counted from 1.
    pub fn column(&self) -> Option<usize> {
        self.faults[0].line_and_column().map(|(_, column)| column)
    }

    /// The cause and any hint, without the file and the line.
    pub fn message(&self) -> String {
        self.faults[0].summary()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(
            &self
                .faults
                .iter()
                .map(Diagnostic::to_string)
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }
}

/// The same text, since this is what `unwrap` and a failed `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}
