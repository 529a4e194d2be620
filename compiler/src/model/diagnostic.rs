//! One message about the user's code.

use std::fmt;

/// How serious a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// Information, such as ptxas's register counts.
    Note,
    /// A likely mistake.
    Warning,
    /// The reason for a failure.
    Error,
}

impl fmt::Display for Severity {
    /// `note`, `warning` or `error`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// One message from a compiler or a linker. `Display` shows it as rustc would.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How serious it is.
    pub severity: Severity,
    /// The message, with linker symbols demangled.
    pub message: String,
    /// The compiler's number for it: `177` for NVRTC's `#177-D`.
    pub code: Option<String>,
    /// The file, as the request named it.
    pub file: Option<String>,
    /// The line, from 1.
    pub line: Option<u32>,
    /// The character in that line, from 1. NVRTC 11.8 does not tell it.
    pub column: Option<u32>,
    /// The text of that line.
    pub source_line: Option<String>,
    /// The lines that the compiler added, such as a template's chain of instantiations.
    pub notes: Vec<String>,
    /// The way out of a known dead end.
    pub hint: Option<String>,
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, message: &str) -> Self {
        Self {
            severity,
            message: message.trim().to_owned(),
            code: None,
            file: None,
            line: None,
            column: None,
            source_line: None,
            notes: Vec::new(),
            hint: None,
        }
    }

    pub(crate) fn with_hint(mut self, hint: &str) -> Self {
        self.hint = Some(hint.to_owned());
        self
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
