//! The answer to a console input.

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::Diagnostic;
use crate::session::{ChangeReport, Errors};

/// The answer to an input. It goes to the console, and as JSON over the socket.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reply {
    /// The input, if the console did not see it typed.
    pub sent: Option<String>,
    pub lines: Vec<String>,
    pub warnings: Vec<String>,
    pub errors: Vec<String>,
    /// The name by which errors refer to the input.
    pub input: Option<String>,
    /// Code to put into the prompt, for the user to run or change.
    pub offer: Option<String>,
}

impl Reply {
    pub fn line(text: impl Into<String>) -> Self {
        Self::lines(vec![text.into()])
    }

    pub fn lines(lines: Vec<String>) -> Self {
        Self {
            lines,
            ..Self::default()
        }
    }

    pub fn warnings(warnings: Vec<String>) -> Self {
        Self {
            warnings,
            ..Self::default()
        }
    }

    /// A reply that only shows an input which was not typed in the console.
    pub fn echo(input: String) -> Self {
        Self {
            sent: Some(input),
            ..Self::default()
        }
    }

    /// An error with the chain of its causes.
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

impl From<Result<ChangeReport, Errors>> for Reply {
    fn from(result: Result<ChangeReport, Errors>) -> Self {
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
