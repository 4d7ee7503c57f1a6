//! The answer to a console input.

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::Diagnostic;
use crate::session::{Errors, Report};

/// To the console, and over the socket.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reply {
    /// The input, if the console did not see it typed.
    pub sent: Option<String>,
    pub lines: Vec<String>,
    pub warnings: Vec<String>,
    pub errors: Vec<String>,
    /// The name that errors call that input by.
    pub input: Option<String>,
    /// Code for the prompt.
    pub offer: Option<String>,
}

impl Reply {
    pub fn line(text: impl Into<String>) -> Self {
        Self {
            lines: vec![text.into()],
            ..Self::default()
        }
    }

    pub fn failure(error: &anyhow::Error) -> Self {
        Self::error(&Diagnostic::error(format!("{error:#}")))
    }

    pub fn error(error: &Diagnostic) -> Self {
        Self {
            errors: vec![error.to_string()],
            ..Self::default()
        }
    }
}

impl From<Result<Report, Errors>> for Reply {
    fn from(result: Result<Report, Errors>) -> Self {
        let texts =
            |diagnostics: &[Diagnostic]| diagnostics.iter().map(Diagnostic::to_string).collect();
        match result {
            Ok(report) => Self {
                warnings: texts(&report.warnings),
                lines: report.lines,
                ..Self::default()
            },
            Err(errors) => Self {
                errors: texts(&errors),
                ..Self::default()
            },
        }
    }
}
